//! Files that version 1 wrote, which every later release must still open. Never write them anew: add a new folder.

use serde_json::Value;

use super::{hits, repair};
use crate::model::site::{attempts, broken_site};
use crate::model::stand_in::ModelServer;
use crate::support::{Project, repository};

const VERSION_1: &str = "tests/it/memory/version-1";

fn project() -> Project {
    broken_site("memory.project = \"bakery\"")
}

/// Asserts that the project's store holds the outcomes of the version 1 export, with every field that it has.
fn assert_holds_the_outcomes(project: &Project) {
    let written = std::fs::read(repository(VERSION_1).join("export.json")).unwrap();
    let written: Value = serde_json::from_slice(&written).unwrap();
    let read = project.run(&["memory", "export"]).exits(0).json();
    let [written, read] = [&written, &read].map(|archive| archive["outcomes"].as_array().unwrap());

    let kinds: Vec<&str> = read.iter().map(|outcome| outcome["outcome"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["verified", "human_rejected", "failed", "gate_refused"]);
    for (written, read) in written.iter().zip(read) {
        for (field, value) in written.as_object().unwrap() {
            assert_eq!(&read[field], value, "{field}");
        }
    }
}

#[test]
fn a_version_1_store_is_read_recalled_from_and_added_to() {
    let project = project();
    project
        .write("../data/proofloop/memory.sqlite", std::fs::read(repository(VERSION_1).join("memory.sqlite")).unwrap());
    assert_holds_the_outcomes(&project);

    let report = repair(&project, &ModelServer::scripted([]), "run", &[]).exits(0).json();

    assert_eq!(attempts(&report), ["memory verified"]);
    assert!(hits(&project, "run").iter().any(|hit| hit["outcome"] == "human_rejected"));
    assert_eq!(project.run(&["memory", "--json"]).exits(0).json().as_array().unwrap().len(), 5);
}

#[test]
fn a_version_1_export_is_imported_whole() {
    let project = project();
    let export = repository(VERSION_1).join("export.json");

    project.run(&["memory", "import", export.to_str().unwrap()]).exits(0).says("4 outcomes imported");

    assert_holds_the_outcomes(&project);
}
