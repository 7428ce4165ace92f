//! Journeys that a model writes, for `review` and for `repair --issue`.

use std::fs;

use serde_json::json;

use super::{listed, picnic};
use crate::model::stand_in::{Answer, ModelServer};

fn hypotheses(titles: &[&str]) -> Answer {
    let guesses: Vec<_> = titles.iter().map(|title| json!({ "reasoning": "From the diff.", "title": title })).collect();
    Answer::json(json!({ "hypotheses": guesses }))
}

/// A journey that opens the list and goes on with `steps`.
fn journey(steps: &str) -> Answer {
    Answer::json(json!({ "journey": format!("[[journey]]\nname = \"guess\"\nsteps = [{{ goto = \"/\" }}, {steps}]") }))
}

fn pack(dish: &str) -> String {
    format!(
        r#"{{ fill = {{ label = "Dish" }}, value = "{dish}" }}, {{ click = {{ role = "button", name = "Pack" }} }}"#
    )
}

#[test]
fn only_the_runs_decide_on_a_models_hypotheses() {
    let project = picnic();
    project.replace("list.js", "dishes.push(dish)", "dishes.push(dish.split(\"+\")[0])");
    project.replace("index.html", "Packing list", "Hamper contents");
    let server = ModelServer::scripted([
        hypotheses(&["The page is renamed", "A dish is cut off at a plus sign"]),
        journey(r#"{ expect_text = "served from localhost:4000" }"#),
        journey(r#"{ expect_text = "Weight: 200 g" }"#),
        journey(r#"{ expect_text = "Packing list" }"#),
        journey(r#"{ expect_text = "No such text" }"#),
        journey(&format!(r#"{{ reload = true }}, {}, {{ expect_text = "Fish + chips" }}"#, pack("Fish + chips"))),
    ]);
    let report = server.run(&project, &["review", "--base", "HEAD", "--json", "--max-actions", "2"]).exits(1).json();

    let [finding] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };
    assert_eq!(finding["description"], "A dish is cut off at a plus sign.");
    assert_eq!(finding["file"], "list.js");
    assert!(!finding["steps"].to_string().contains("reload"), "{finding}");
    let [withheld] = listed(&report, "withheld") else { panic!("{}", report["change_review"]) };
    assert!(withheld.as_str().unwrap().contains("fails only on wording"), "{withheld}");
    let prompts = server.prompts();
    assert!(prompts[0].contains("+  dishes.push(dish.split") && prompts[0].contains(r#"the field "Dish""#));
    for (prompt, objection) in [(2, "tell the copies apart"), (3, "passed on the change"), (5, "failed on the base")] {
        assert!(prompts[prompt].contains(objection), "{}", prompts[prompt]);
    }
}

#[test]
fn no_hypothesis_is_nothing_proved() {
    let project = picnic();
    project.replace("index.html", "Packing list", "Hamper contents");
    let server = ModelServer::scripted([hypotheses(&[])]);
    let ran = server.run(&project, &["review", "--base", "HEAD", "--max-actions", "1"]).exits(0).says("Nothing proved");
    assert!(!ran.stdout.contains("safe"));
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_bug_report_becomes_a_failing_journey_that_is_kept_if_no_fix_is_found() {
    let project = picnic();
    let (issue, out) = (project.beside("issue.md"), project.beside("out"));
    fs::write(&issue, "Packing soup twice lists it twice.").unwrap();
    let twice = format!(r#"{0}, {0}, {{ expect = {{ role = "listitem" }}, count = 1 }}"#, pack("Soup"));
    let lost = journey(r#"{ click = { text = "Add" } }, { expect_text = "Soup" }"#);
    let useless = || Answer::edit("list.js", "no such text", "");
    let server = ModelServer::scripted([lost, journey(&twice), useless(), useless()]);
    let arguments = ["repair", "--proposer=model", "--issue", issue.to_str().unwrap(), "--out", out.to_str().unwrap()];
    server.run(&project, &arguments).exits(1).says("No edit was proved for reported_bug");

    assert!(fs::read_to_string(out.join("findings/reported_bug.toml")).unwrap().contains("count = 1"));
    assert!(!out.join("patch.diff").exists());
    let prompts = server.prompts();
    assert!(prompts[0].contains("Packing soup twice") && prompts[1].contains("at a locator"), "{prompts:?}");
}
