//! The records of a made-up repair, for tests to bend.

use serde_json::{Value, json};

use crate::ledger::Record;

pub const DIFF: &str =
    "--- a/page.html\n+++ b/page.html\n@@ -1,2 +1,2 @@\n <h1>Hi</h1>\n-<a href=\"/x\">\n+<a href=\"/y\">\n";

/// Their ids count from `e1`, and they are a second apart.
pub fn records(events: &[Value]) -> Vec<Record> {
    let record = |(index, event): (usize, &Value)| {
        let mut record = event.clone();
        record["id"] = format!("e{}", index + 1).into();
        record["at"] = json!(chrono::DateTime::from_timestamp(index as i64, 0));
        serde_json::from_value(record).unwrap()
    };
    events.iter().enumerate().map(record).collect()
}

pub fn journeys(side: &str, repeat: u32, link_passes: bool) -> Value {
    let failure = json!({
        "message": "no link \"Next\"", "expected": "a link", "actual": "none", "near_misses": ["a button \"Next\""],
        "wait_log": ["waiting for the link"], "position": { "file": "acceptance/a.toml", "line": 9 },
    });
    let link = json!({ "name": "link", "passed": link_passes, "failure": (!link_passes).then_some(failure) });
    json!({
        "type": "journeys_run", "side": side, "attempt": (side == "candidate").then_some(1), "repeat": repeat,
        "results": [{ "name": "home", "passed": true }, link],
    })
}

pub fn finished(status: &str, exit_code: u8) -> Value {
    json!({ "type": "run_finished", "status": status, "summary": "It ended.", "exit_code": exit_code })
}

pub fn verified() -> Vec<Value> {
    let proposal = json!({ "proposer": "builtin", "root_cause": "The link is wrong.", "rivals": ["link to /z"] });
    let probe = json!({ "name": "requests", "outcome": "passed", "description": "Compared.", "result": "The same." });
    let proof = json!({ "patch_sha256": "p", "fixed": ["link"], "repeats": 2, "evidence": ["e2", "e6"] });
    vec![
        json!({ "type": "run_started", "run_id": "r1", "command": "repair" }),
        journeys("baseline", 1, false),
        journeys("baseline", 2, false),
        json!({ "type": "proposed", "attempt": 1, "proposal": proposal }),
        json!({ "type": "gate_passed", "attempt": 1, "diff": DIFF, "patch_sha256": "p", "changed_files": ["page.html"] }),
        journeys("candidate", 1, true),
        journeys("candidate", 2, true),
        json!({ "type": "probed", "attempt": 1, "probe": probe }),
        json!({ "type": "proved", "attempt": 1, "proof": proof }),
        json!({ "type": "attempt_ended", "attempt": 1, "outcome": "verified", "detail": "" }),
        json!({ "type": "file_saved", "file": "patch.diff", "sha256": "p" }),
        json!({ "type": "integrity_checked", "baseline_copy_modified": false, "original_modified": false }),
        finished("verified_awaiting_human_approval", 0),
    ]
}
