//! `proofloop memory`.

use serde_json::{Value, json};

use super::repair;
use crate::model::site::{attempts, broken_site, right_edit, unsafe_edit};
use crate::model::stand_in::ModelServer;
use crate::support::Project;

fn listed(project: &Project, args: &[&str]) -> Vec<Value> {
    project.run(&[&["memory", "--json"], args].concat()).exits(0).json().as_array().unwrap().clone()
}

fn import(project: &Project, outcomes: &[(&str, &str, &str)]) {
    let outcome = |(project, run_id, symptom): &(&str, &str, &str)| {
        json!({
            "project": project, "run_id": run_id, "symptom": symptom, "attempt": 1, "outcome": "failed", "inputs": "",
            "at": "2026-01-01T00:00:00Z", "edits": [{ "file_path": "a.js", "find_text": "a", "replace_text": "b" }],
        })
    };
    let archive = json!({ "schema_version": 1, "outcomes": outcomes.iter().map(outcome).collect::<Vec<_>>() });
    project.write("../archive.json", format!("\u{feff}{archive:#}").replace('\n', "\r\n"));
    project.run(&["memory", "import", "../archive.json"]).exits(0);
}

#[test]
fn an_export_carries_outcomes_to_a_fresh_clone_on_another_machine() {
    let (here, there) = (broken_site(""), broken_site(""));
    here.commit("Start");
    std::fs::remove_dir_all(there.folder()).unwrap();
    here.git(&["clone", "-q", ".", there.folder().to_str().unwrap()]);
    let model = ModelServer::scripted([unsafe_edit(), right_edit()]);
    repair(&here, &model, "run", &[]).exits(0);
    let file = here.beside("outcomes.json");
    let file = file.to_str().unwrap();

    here.run(&["memory", "export", file]).exits(0).says("2 outcomes exported");
    there.run(&["memory", "import", file]).exits(0).says("2 outcomes imported");
    there.run(&["memory", "import", file]).exits(0).says("0 outcomes imported");

    let outcomes = listed(&there, &[]);
    assert_eq!((&outcomes[0]["outcome"], &outcomes[1]["outcome"]), (&"verified".into(), &"gate_refused".into()));
    assert_eq!(attempts(&repair(&there, &model, "run", &[]).exits(0).json()), ["memory verified"]);
}

#[test]
fn list_search_and_forget_keep_to_the_project() {
    let project = broken_site("memory.project = \"ours\"");
    import(
        &project,
        &[("ours", "r1", "login: no heading \u{1b}[2J"), ("ours", "r2", "totals: NaN"), ("theirs", "r3", "login")],
    );

    let shown = project.run(&["memory", "list"]).exits(0).says("totals: NaN").stdout;
    assert!(!shown.contains('\u{1b}') && !shown.contains("theirs"), "{shown}");
    let found = listed(&project, &["search", "LOGIN"]);
    assert_eq!(found.len(), 1);
    assert_eq!(listed(&project, &["search", "login", "--all-projects"]).len(), 2);

    project.run(&["memory", "forget", "r2", "r9"]).exits(2).says("`r9`");
    project.run(&["memory", "forget", found[0]["id"].as_str().unwrap()]).exits(0).says("1 outcome forgotten");
    project.run(&["memory", "forget", "--all"]).exits(0).says("1 outcome forgotten");
    assert_eq!(listed(&project, &["--all-projects"])[0]["project"], "theirs");

    std::fs::remove_file(project.folder().join("proofloop.toml")).unwrap();
    project.run(&["memory", "forget", "--all"]).exits(2).says("--all-projects");
    assert_eq!(listed(&project, &[]).len(), 1);
}

#[test]
fn a_file_that_is_no_export_is_neither_imported_nor_overwritten() {
    let project = broken_site("");
    for (text, cause) in [
        ("{\"name\": \"app\"}", "not a file from `proofloop memory export`"),
        ("{\"schema_version\": 2, \"outcomes\": []}", "a newer proofloop"),
        ("{\"schema_version\": 1, \"outcomes\": [{\"symptom\":", "line 1"),
    ] {
        project.write("other.json", text);
        project.run(&["memory", "import", "other.json"]).exits(2).says(cause);
        project.run(&["memory", "export", "other.json"]).exits(2).says("not overwritten");
        assert_eq!(project.read("other.json"), text);
    }
}
