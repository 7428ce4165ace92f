//! Outcomes that one run leaves for the next.

mod agent_memory;
mod command;
mod formats;

use serde_json::Value;

use crate::model::site::{attempts, broken_site, events, right_edit, wrong_edit};
use crate::model::stand_in::ModelServer;
use crate::support::{Project, Ran};

/// Repairs with the scripted model, into a folder beside the project.
fn repair(project: &Project, model: &ModelServer, run: &str, env: &[(&str, &str)]) -> Ran {
    let mut command = project.command(&["repair", "--json", "--out", &format!("../{run}")]);
    command.envs(model.env()).envs(env.iter().copied()).output().unwrap().into()
}

fn hits(project: &Project, run: &str) -> Vec<Value> {
    events(project, run, "memory_recalled").iter().flat_map(|event| event["hits"].as_array().unwrap().clone()).collect()
}

#[test]
fn a_verified_edit_is_tried_first_and_proved_again_until_a_person_rejects_it() {
    let project = broken_site("repair.attempts = 1");
    let model = ModelServer::scripted([right_edit(), right_edit()]);
    let first = repair(&project, &model, "first", &[]).exits(0).json();
    project.replace("index.html", "<h1>Bakery</h1>", "<h1>The bakery</h1>");

    let second = repair(&project, &model, "second", &[]).exits(0).json();

    assert_eq!(attempts(&second), ["memory verified"]);
    assert_eq!(model.requests().len(), 1);
    assert_eq!(events(&project, "second", "proved").len(), 1);
    let hit = &hits(&project, "second")[0];
    assert_eq!((&hit["run_id"], &hit["score"], &hit["same_source"]), (&first["run_id"], &1.0.into(), &false.into()));

    project.run(&["reject", "../second"]).exits(0);
    let third = repair(&project, &model, "third", &[]).json();

    assert_eq!(attempts(&third)[0], "model repeated");
    assert!(model.prompts()[1].contains("what=\"memory\">\nRejected by a person"));
}

#[test]
fn a_failed_edit_is_a_hint_and_is_not_run_again_on_the_same_source() {
    let project = broken_site("repair.attempts = 1");
    let model = ModelServer::scripted([wrong_edit(), wrong_edit()]);
    // A store that a CI cache keeps in the project must not count as a change of its source.
    project.write(".env", "PROOFLOOP_MEMORY=cache/memory.sqlite");
    let repair = |run| model.run(&project, &["repair", "--proposer", "model", "--json", "--out", run]).exits(1).json();

    assert_eq!(attempts(&repair("../first")), ["model journeys_failed"]);
    assert_eq!(attempts(&repair("../second")), ["model repeated"]);

    let hint = &model.prompts()[1];
    assert!(hint.contains("Failed on this very source: in index.html, `/hepl.html` to `/faq.html`"), "{hint}");
    assert!(!hint.contains("A scripted"));
}

#[test]
fn runs_at_once_all_leave_their_outcomes_in_one_new_store() {
    let project = broken_site("");
    let model = ModelServer::scripted(vec![right_edit(); 3]);
    let run = |folder| model.run(&project, &["repair", "--proposer", "model", "--json", "--out", folder]).exits(0);

    let runs = std::thread::scope(|scope| {
        ["../a", "../b", "../c"].map(|folder| scope.spawn(move || run(folder))).map(|thread| thread.join().unwrap())
    });

    let listed = project.run(&["memory"]).exits(0).stdout;
    for ran in runs {
        assert!(listed.contains(ran.json()["run_id"].as_str().unwrap()), "{listed}\n{}", ran.stderr);
    }
}

#[test]
fn a_broken_store_is_a_warning_and_is_left_as_it_is() {
    let project = broken_site("");
    let notes = "These notes are not a database.";
    project.write("../store", notes);
    let env = [("PROOFLOOP_MEMORY", "../store")];

    repair(&project, &ModelServer::scripted([right_edit()]), "run", &env)
        .exits(0)
        .says("The local memory was left out");

    project.run_with(&["memory"], &env).exits(3).says("not a database");
    assert_eq!(project.read("../store"), notes);
}

#[test]
fn no_memory_writes_no_store() {
    let project = broken_site("");
    ModelServer::scripted([right_edit()]).run(&project, &["repair", "--no-memory"]).exits(0);
    assert!(!project.beside("data/proofloop/memory.sqlite").exists());
}
