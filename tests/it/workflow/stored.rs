//! A run folder that format version 1 wrote, which every later release must still open. Never write it anew.
//!
//! `audit` wants the very same reports from the release that wrote them, so a change of their wording needs a new
//! version number in Cargo.toml.

use serde_json::Value;

use crate::support::Project;

/// Asserts that `now` has all that `stored` has. Objects may have gained fields.
fn assert_holds(now: &Value, stored: &Value, path: &str) {
    match stored {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| assert_holds(&now[name], value, &format!("{path}/{name}")));
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| assert_holds(&now[at], item, &format!("{path}/{at}")));
        }
        _ => assert_eq!(now, stored, "{path}"),
    }
}

#[test]
fn a_version_1_run_is_audited_and_decided_on_with_nothing_lost() {
    let run = Project::copy_of("tests/stored/version-1");
    let stored: Value = serde_json::from_str(&run.read("run_report.json")).unwrap();
    assert_eq!(stored["status"], "verified_awaiting_human_approval");
    run.run(&["audit", "."]).exits(0);

    let now = run.run(&["reject", ".", "--json"]).exits(0).json();

    for field in ["run_id", "inputs", "baseline", "candidate", "attempts", "probes", "diagnosis", "timings_ms"] {
        assert!(!stored[field].is_null(), "{field}");
        assert_holds(&now[field], &stored[field], field);
    }
    run.run(&["audit", "."]).exits(0);
}
