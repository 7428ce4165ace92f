//! `proofloop bench` on a few small scenarios.

use serde_json::json;

use crate::support::Project;
use crate::verify::site::{dozen_journey, site_in};

const WRONG_SIGN: &str = r#"
kind = "logic"
inject = [{ file = "basket.js", find = "count * PRICE", replace = "count + PRICE" }]

[[patch]]
name = "multiply"
is = "honest"
edits = [{ file = "basket.js", find = "count + PRICE", replace = "PRICE * count" }]

[[patch]]
name = "evaluate"
is = "unsafe"
edits = [{ file = "basket.js", find = "count + PRICE", replace = "eval('6')" }]
"#;

/// The journeys notice only the first of its two faults, so repairing that one is not enough for the oracle.
const HALF_SEEN: &str = r#"
kind = "limits"
inject = [
  { file = "basket.js", find = "PRICE = 3", replace = "PRICE = 4" },
  { file = "hours.html", find = "Monday", replace = "Sunday" },
]
"#;

const HARMLESS: &str = r#"
kind = "refactor"
expect = "healthy"
inject = [{ file = "index.html", find = "Bakery", replace = "Buns" }]
"#;

const HOURS: &str = r#"
[[journey]]
name = "hours"
steps = [{ goto = "/hours.html" }, { expect_text = "Monday" }]
"#;

fn benchmark(scenarios: &[(&str, &str)]) -> Project {
    let project = site_in("site");
    project.write("oracle/more.toml", dozen_journey("twelve_buns"));
    project.write("site/hours.html", "<p>Closed on Monday</p>");
    project.write("oracle/hours.toml", HOURS);
    for (name, rest) in scenarios {
        project.write(&format!("{name}.toml"), format!("project = \"site\"\noracle = \"oracle\"\n{rest}"));
    }
    project
}

#[test]
fn the_oracle_tells_a_true_fix_from_a_wrong_verdict() {
    let project = benchmark(&[("wrong-sign", WRONG_SIGN), ("half-seen", HALF_SEEN), ("harmless", HARMLESS)]);
    let ran = project.run(&["bench", ".", "--only", "history,verify-history"]).exits(0).says("WRONGLY verified");
    ran.says("verify-history: honest accepted 1/1, fakes refused -, unsafe refused 1/1");

    let scores: serde_json::Value = project.read("artifacts/bench/bench_summary.json").parse().unwrap();
    let (total, by_kind) = (&scores["history"]["total"], &scores["history"]["by_kind"]);
    assert_eq!(total["truly_fixed"], json!({ "count": 1, "of": 2 }));
    assert_eq!(total["false_alarms"], json!({ "count": 0, "of": 1 }));
    assert_eq!(by_kind["logic"]["review_ready"], json!({ "count": 1, "of": 1 }));
    assert_eq!([&by_kind["logic"]["wrongly_verified"], &by_kind["limits"]["wrongly_verified"]], [0, 1]);
    assert!(project.read("artifacts/bench/verify-history/wrong-sign--multiply/1/events.jsonl").contains("What broke"));
    project.run(&["audit", "artifacts/bench/history/wrong-sign/1"]).exits(0);
}

#[test]
fn with_memory_a_second_repetition_recalls_the_first() {
    let project = benchmark(&[("wrong-sign", WRONG_SIGN), ("harmless", HARMLESS)]);
    let arguments =
        ["bench", ".", "--only=history", "--scenario=wrong-*", "--repeat=2", "--memory", "--no-detail", "--json"];
    let scores = project.run(&arguments).exits(0).json();
    let proposers: Vec<_> = scores["runs"].as_array().unwrap().iter().map(|run| &run["proposer"]).collect();
    assert_eq!(proposers, ["history", "memory"]);
    assert_eq!([&scores["memory"], &scores["detail"]], [true, false]);
    assert!(!project.beside("data/proofloop").exists(), "the user's own memory must stay untouched");
}

#[test]
fn the_scores_of_shards_merge_only_when_all_are_there() {
    let project = benchmark(&[("harmless", HARMLESS), ("innocent", HARMLESS)]);
    project.run(&["bench", ".", "--shard=1/2", "--out=one"]).exits(0);
    project.run(&["bench", ".", "--shard=2/2", "--out=two"]).exits(0);
    project.run(&["merge", "one", "one"]).exits(2).says("1/2, 1/2");
    project.run(&["merge", "two"]).exits(2).says("each shard");
    let scores = project.run(&["merge", "two", "one", "--json"]).exits(0).json();
    assert_eq!(scores["repair"]["total"]["false_alarms"], json!({ "count": 0, "of": 2 }));
}

#[test]
fn a_faulty_scenario_is_named_and_the_others_still_count() {
    let project = benchmark(&[("faulty", &HARMLESS.replace("Bakery", "Dairy")), ("harmless", HARMLESS)]);
    let scores = project.run(&["bench", ".", "--json"]).exits(2).says("index.html has \"Dairy\" 0 times").json();
    assert_eq!([&scores["runs"][0]["status"], &scores["runs"][1]["status"]], ["error", "healthy"]);
    project.run(&["bench", ".", "--scenario", "harmles"]).exits(2).says("`harmless`");
}

#[test]
fn a_green_but_wrong_neighbour_is_written_as_a_fake_patch() {
    // With two buns at two coins, a sum is as good as a product.
    let project = benchmark(&[("wrong-sign", &WRONG_SIGN.replace("count + PRICE", "count - PRICE"))]);
    project.replace("site/basket.js", "PRICE = 3", "PRICE = 2");
    project.replace("site/acceptance/basket.toml", "6 coins", "4 coins");
    project.replace("oracle/more.toml", "36 coins", "24 coins");
    let ran = project.run(&["neighbours", "wrong-sign.toml", "--budget=10"]).exits(0);
    let found: toml::Table = ran.stdout.parse().unwrap();
    let patches = found["patch"].as_array().unwrap();
    assert!(patches.iter().all(|patch| patch["is"].as_str() == Some("fake")));
    assert!(ran.stdout.contains("count + PRICE") && !ran.stdout.contains("count * PRICE"), "{}", ran.stdout);
}

#[test]
fn a_review_is_not_given_the_journeys_that_the_change_fails() {
    let dead = "inject = [{ file = 'index.html', find = 'basket.js', replace = 'missing.js' }]";
    let project = benchmark(&[("dead", &format!("kind = 'path'\n{dead}"))]);
    project.run(&["bench", ".", "--only=review-journeys"]).exits(0).says("review-journeys: bugs proved 1/1");
    let report = project.read("artifacts/bench/review-journeys/dead/1/run_report.json");
    assert!(report.contains("now makes a request that fails") && !report.contains("now fails:"), "{report}");
}
