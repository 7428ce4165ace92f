//! A two-page site whose one link is broken, and the answers that a model may give about it.

use serde_json::Value;

use super::stand_in::Answer;
use crate::support::Project;

pub const VERIFIED: &str = "verified_awaiting_human_approval";
pub const REPAIR: &[&str] = &["repair", "--proposer", "model", "--json", "--out", "../run"];

const CONFIG: &str = r#"
app.static = "."
gate.allow = ["*.html"]
repair.repeats = 1
"#;

const JOURNEYS: &str = r#"
[[journey]]
name = "help_is_reachable"
steps = [
  { goto = "/" },
  { click = { role = "link", name = "Help" } },
  { expect = { role = "heading", name = "How to order" } },
]
"#;

const HOME: &str = "<!doctype html>\n<title>Bakery</title>\n<h1>Bakery</h1>\n<a href=\"/hepl.html\">Help</a>\n";

/// `more_config` is added to the config, and must use dotted keys.
pub fn broken_site(more_config: &str) -> Project {
    Project::new(&[
        ("proofloop.toml", &format!("{CONFIG}{more_config}\n")),
        ("acceptance/journeys.toml", JOURNEYS),
        ("index.html", HOME),
        ("help.html", "<!doctype html>\n<title>Help</title>\n<h1>How to order</h1>\n"),
    ])
}

pub fn right_edit() -> Answer {
    Answer::edit("index.html", "/hepl.html", "/help.html")
}

pub fn wrong_edit() -> Answer {
    Answer::edit("index.html", "/hepl.html", "/faq.html")
}

pub fn unsafe_edit() -> Answer {
    Answer::edit("index.html", "href=\"/hepl.html\"", "href=\"#\" onclick=\"location='/help.html'\"")
}

/// Each attempt of a report, as `PROPOSER OUTCOME`.
pub fn attempts(report: &Value) -> Vec<String> {
    let words = |attempt: &Value| Some(format!("{} {}", attempt["proposer"].as_str()?, attempt["outcome"].as_str()?));
    report["attempts"].as_array().unwrap().iter().map(|attempt| words(attempt).unwrap()).collect()
}

/// The records of one type in the run whose folder is beside the project.
pub fn events(project: &Project, run: &str, kind: &str) -> Vec<Value> {
    let ledger = project.read(format!("../{run}/events.jsonl"));
    let records = ledger.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    records.filter(|record| record["type"] == kind).collect()
}
