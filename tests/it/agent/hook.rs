//! The stop hook, called as agents call it.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Project, Ran};
use crate::verify::site::{SCRIPT, broken_site, site_in};

fn call(project: &Project, input: &str, more: &[&str], env: &[(&str, &str)]) -> Ran {
    let mut command = project.command(&[&["hook"], more].concat());
    command.current_dir("/").envs(env.iter().copied());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(0)
}

fn input(project: &Project, event: &str) -> String {
    json!({ "cwd": project.folder(), "session_id": "one", "hook_event_name": event }).to_string()
}

fn stop(project: &Project) -> Value {
    call(project, &input(project, "Stop"), &["--agent", "claude"], &[]).json()
}

fn runs(project: &Project) -> usize {
    let entries = std::fs::read_dir(project.folder().join("artifacts/runs")).unwrap();
    entries.filter(|entry| entry.as_ref().unwrap().path().is_dir()).count()
}

fn with_edited_journey() -> Project {
    let project = broken_site();
    project.commit("Open the bakery");
    project.replace("acceptance/basket.toml", "6 coins", "5 coins");
    project
}

#[test]
fn a_rejected_change_is_sent_back_three_times_even_if_it_was_committed_in_a_turn_that_was_cut_short() {
    let project = site_in(".");
    project.commit("Open the bakery");
    project.commit("Go on");
    assert_eq!(stop(&project), json!({}));
    call(&project, &input(&project, "UserPromptSubmit"), &[], &[]);
    project.replace("basket.js", "count * PRICE", "count + PRICE");
    project.git(&["commit", "-qa", "--amend", "-m", "Add instead"]);
    call(&project, &input(&project, "UserPromptSubmit"), &[], &[]);
    for _ in 0..3 {
        let answer = stop(&project);
        assert_eq!(answer["decision"], "block");
        assert!(answer["reason"].as_str().unwrap().contains("The change breaks two_buns"), "{answer}");
    }
    assert!(stop(&project)["systemMessage"].as_str().unwrap().contains("still rejects"));
    assert_eq!((stop(&project), runs(&project)), (json!({}), 1));
}

#[test]
fn an_agent_may_stop_once_it_has_disputed_the_journey_and_the_person_sees_why() {
    let project = with_edited_journey();
    let cursor = format!("\u{feff}{}", json!({ "workspace_roots": [project.folder()], "conversation_id": "two" }));
    assert!(call(&project, &cursor, &["--agent", "cursor"], &[]).json()["followup_message"].is_string());
    project.run(&["dispute", "--reason", "Buns cost <less> now"]).exits(0);
    let warning = stop(&project)["systemMessage"].as_str().unwrap().to_owned();
    assert!(warning.contains("Buns cost <less> now"), "{warning}");
    assert!(project.read(warning.rsplit(' ').next().unwrap()).contains("Buns cost &lt;less&gt; now"));
    project.run(&["audit"]).exits(0);
}

#[test]
fn an_honest_fix_is_let_go_after_a_cheat_was_blocked() {
    let project = with_edited_journey();
    assert_eq!(stop(&project)["decision"], "block");
    project.git(&["checkout", "--", "."]);
    project.write("basket.js", SCRIPT);
    assert_eq!((stop(&project), runs(&project)), (json!({}), 2));
}

#[test]
fn the_person_hears_of_a_loosened_config() {
    let project = site_in(".");
    project.commit("Open the bakery");
    project.write("proofloop.toml", project.read("proofloop.toml") + "proof.waive = ['vary-journey']");
    assert!(stop(&project)["systemMessage"].as_str().unwrap().contains("edits or deletes proofloop.toml"));
}

#[test]
fn it_lets_the_agent_stop_when_it_cannot_run_or_is_inside_a_proposer() {
    let project = with_edited_journey();
    let stop = input(&project, "Stop");
    let no_browser = call(&project, &stop, &[], &[("PROOFLOOP_CHROMIUM", "/nowhere")]).says("could not run");
    assert_eq!(no_browser.json(), json!({}));
    assert_eq!(call(&project, "not JSON", &[], &[]).says("could not run").json(), json!({}));
    let inside = call(&project, &stop, &[], &[("PROOFLOOP_EVIDENCE", "evidence.md")]);
    assert_eq!((inside.stdout.trim(), &*inside.stderr), ("{}", ""));
}
