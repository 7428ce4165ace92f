//! `audit`, `approve` and `reject`.

use std::fs;

use crate::model::site::{VERIFIED, attempts, broken_site};
use crate::support::Project;

fn repaired() -> Project {
    let project = broken_site("");
    project.commit("first");
    project.run(&["repair", "--out", "../run"]).exits(0);
    project
}

#[test]
fn audit_notices_any_change_to_a_run_and_can_prove_it_again() {
    let project = repaired();
    project.run(&["audit", "../run"]).exits(0);
    let ledger = project.read("../run/events.jsonl");
    let lines: Vec<&str> = ledger.split_inclusive('\n').collect();
    for (file, forged) in [
        ("events.jsonl", ledger.replacen("\"passed\":false", "\"passed\":true", 1)),
        ("events.jsonl", [&lines[..2], &lines[3..]].concat().concat()),
        ("events.jsonl", lines[..lines.len() - 1].concat()),
        ("patch.diff", project.read("../run/patch.diff").replace("/help.html", "/other.html")),
        ("run_report.json", project.read("../run/run_report.json").replace("index.html", "other.html")),
        ("report.html", project.read("../run/report.html").replace("/help.html", "/other.html")),
        ("candidate.png", String::new()),
    ] {
        let path = project.beside("run").join(file);
        let original = fs::read(&path).unwrap();
        fs::write(&path, forged).unwrap();
        project.run(&["audit", "../run"]).exits(1);
        project.run(&["approve", "../run", "--apply"]).exits(2);
        fs::write(&path, original).unwrap();
    }
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    let again = project.run(&["audit", "../run", "--rerun", "--json"]).exits(0).json();
    assert_eq!((again["status"].as_str(), attempts(&again)), (Some(VERIFIED), vec!["patch verified".to_owned()]));
}

#[test]
fn only_approve_with_apply_writes_and_only_to_the_source_that_was_proved() {
    let project = repaired();
    project.run(&["approve", "../run"]).exits(0).says("Nothing was applied");
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    project.write("help.html", "changed");
    project.run(&["approve", "../run", "--apply"]).exits(2).says("help.html changed since");
    project.git(&["checkout", "help.html"]);

    project.run(&["approve", "../run", "--apply"]).exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), " M index.html\n");
    assert!(project.read("index.html").contains("href=\"/help.html\""));
    project.run(&["approve", "../run", "--apply"]).exits(2).says("already been applied");
    project.run(&["audit", "../run"]).exits(0);
    project.run(&["repair", "--out", "../healthy"]).exits(0).says("No journey fails");
    project.run(&["approve", "../healthy"]).exits(2).says("ended as healthy");
}

#[test]
fn a_rejected_patch_is_not_verified_again() {
    let project = repaired();
    let report = project.run(&["reject", "../run", "--note", "wrong page", "--json"]).exits(0).json();
    assert!(report.to_string().contains("wrong page"));
    project.run(&["repair", "--out", "../second"]);
    let second = fs::read_to_string(project.beside("second/patch.diff")).unwrap_or_default();
    assert_ne!(second, project.read("../run/patch.diff"));
}
