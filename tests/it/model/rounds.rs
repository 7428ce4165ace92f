//! What a model is told, and what becomes of its answers.

use serde_json::json;

use super::site::{REPAIR, VERIFIED, attempts, broken_site, events, right_edit, unsafe_edit, wrong_edit};
use super::stand_in::{Answer, ModelServer};
use super::vendors::Vendor;
use crate::support::Ran;

#[test]
fn a_retry_is_shown_the_real_line_that_find_text_missed() {
    let miss = Answer::edit("index.html", "<a href='/hepl.html'>Help</a>", "<a href='/help.html'>Help</a>");
    let model = ModelServer::scripted([miss, Answer::Text("I would fix the link.".into())]);

    let report = model.run(&broken_site(""), REPAIR).exits(1).json();

    assert_eq!(attempts(&report), ["model gate_refused", "model invalid_reply"]);
    let prompts = model.prompts();
    let (_, feedback) = prompts[1].split_once("# Your earlier answers").unwrap();
    assert!(feedback.contains("<a href=\"/hepl.html\">Help</a>"), "{feedback}");
}

#[test]
fn the_browser_chooses_the_smallest_working_sample() {
    let project = broken_site("model.samples = 5");
    let longer = Answer::edit("index.html", "/hepl.html", "/help.html?from=home");
    let model = ModelServer::scripted([wrong_edit(), longer, unsafe_edit(), right_edit(), right_edit()]);

    let report = model.run(&project, REPAIR).exits(0).json();

    assert_eq!(attempts(&report), ["model verified"]);
    assert!(project.read("../run/patch.diff").contains("+<a href=\"/help.html\">"));
    assert!(report["review"]["remaining_risk"].to_string().contains("from=home"));
    assert_eq!(events(&project, "run", "searched")[0]["candidates"], 4);
}

#[test]
fn one_answer_may_edit_several_files() {
    let project = broken_site("gate.max_edits = 2");
    project.replace("help.html", "<h1>", "<h1 hidden>");
    let edits = [("index.html", "/hepl.html", "/help.html"), ("help.html", " hidden", "")]
        .map(|(file, find, replace)| json!({ "file_path": file, "find_text": find, "replace_text": replace }));
    let answer = json!({ "root_cause": "Two slips.", "edits": edits, "reason": "Both are undone.", "confidence": 1 });
    let model = ModelServer::scripted([Answer::json(answer)]);

    let report = model.run(&project, REPAIR).exits(0).json();

    assert_eq!(report["status"], VERIFIED);
    assert_eq!(report["review"]["changed_files"].as_array().unwrap().len(), 2);
    assert_eq!(model.requests()[0]["output_config"]["format"]["schema"]["properties"]["edits"]["type"], "array");
}

#[test]
fn a_prompt_holds_no_secret_no_hidden_journey_and_no_unlisted_file() {
    let project = broken_site("journeys.hidden = [\"unseen\"]\napp.secrets = [\"TILL_CODE\"]");
    let steps = r#"[{ goto = "/" }, { expect_text = "Rye" }]"#;
    project.write("unseen/journeys.toml", format!("[[journey]]\nname = \"bread_is_listed\"\nsteps = {steps}"));
    project.write("prices.txt", "wholesale prices");
    project.replace("index.html", "<h1>Bakery</h1>", "<h1>Bakery</h1>\n<p>Sourdough till-code-5521</p>");
    project.replace("index.html", "Help</a>", "Help</a> Rye");
    let drops_the_bread = Answer::edit("index.html", "/hepl.html\">Help</a> Rye", "/help.html\">Help</a>");
    let model = ModelServer::scripted([drops_the_bread, wrong_edit()]);

    let output = project.command(REPAIR).envs(model.env()).env("TILL_CODE", "till-code-5521").output().unwrap();

    assert_eq!(output.status.code(), Some(1));
    let sent = json!(model.requests()).to_string();
    assert!(sent.contains("Sourdough [redacted]") && sent.contains("GET /hepl.html -> 404"), "{sent}");
    assert!(model.prompts()[1].contains("a hidden journey fails"), "{sent}");
    for withheld in ["till-code-5521", "bread_is_listed", "expect_text", "wholesale"] {
        assert!(!sent.contains(withheld), "{withheld} in {sent}");
    }
}

#[test]
fn a_large_project_and_a_long_report_fit_a_small_budget() {
    let project = broken_site("model.prompt_tokens = 2000\nrepair.attempts = 1");
    let filler: String = (0..3000).map(|number| format!("<!-- note {number} -->\n")).collect();
    project.replace("index.html", "<h1>", &format!("{filler}<h1>"));
    for number in 0..200 {
        project.write(&format!("page-{number}.html"), &filler[..900]);
    }
    project.write("../issue.md", "The help link is dead. ".repeat(2000));
    let model = ModelServer::scripted([Answer::Refusal]);

    model.run(&project, &[REPAIR, &["--issue", "../issue.md"]].concat()).exits(1);

    let (system, user) = (model.requests()[0]["system"].as_str().unwrap().to_owned(), &model.prompts()[0]);
    assert!(system.len() + user.len() <= 2000 * 3, "{} bytes", system.len() + user.len());
    assert!(user.contains("<h1>Bakery</h1>\n<a href=\"/hepl.html\">Help</a>"), "{user}");
    assert!(user.contains("what=\"bug report\">\nThe help link is dead."), "{user}");
}

#[test]
fn a_prompt_that_overflows_the_context_is_written_again_to_fit() {
    let project = broken_site("repair.attempts = 1");
    let filler: String = (0..600).map(|number| format!("<!-- note {number} -->\n")).collect();
    project.replace("index.html", "<h1>", &format!("{filler}<h1>"));
    let message = "request (5100 tokens) exceeds the available context size (2048 tokens), try increasing it";
    let overflow = Answer::Error { status: 400, message, retry_after: None };
    let model = ModelServer::start(Vendor::LlamaCpp, [overflow, right_edit()]);

    model.run(&project, REPAIR).exits(0).says("so it was shortened");

    let tokens = |request: &serde_json::Value| {
        let bytes = |index: usize| request["messages"][index]["content"].as_str().unwrap().len() as u64;
        (bytes(0) + bytes(1)) / 3 + request["max_tokens"].as_u64().unwrap()
    };
    let asked: Vec<u64> = model.requests().iter().map(tokens).collect();
    assert!(asked[0] > 2048 && asked[1] <= 2048, "{asked:?}");
}

#[test]
fn a_sample_that_fails_does_not_waste_those_that_arrived() {
    let spent = Answer::Error { status: 402, message: "No credit", retry_after: None };
    let model = ModelServer::start(Vendor::LlamaCpp, [right_edit(), spent, wrong_edit()]);

    model.run(&broken_site("model.samples = 3"), REPAIR).exits(0).says("Only 1 of 3 samples arrived");

    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_placeholder_for_a_key_is_not_masked_in_the_source() {
    let project = broken_site("");
    project.replace("index.html", "/hepl.html\"", "/help.html\" style=\"display: none\"");
    let model = ModelServer::start(Vendor::LlamaCpp, [Answer::edit("index.html", " style=\"display: none\"", "")]);

    let output = project.command(REPAIR).envs(model.env()).env("OPENAI_API_KEY", "none").output();

    Ran::from(output.unwrap()).exits(0);
    assert!(model.prompts()[0].contains("style=\"display: none\""));
}

#[test]
fn the_model_is_not_asked_once_the_runs_tokens_are_spent() {
    let project = broken_site("model.max_tokens = 2600\nrepair.attempts = 9");
    let model = ModelServer::scripted(vec![Answer::Refusal; 9]);

    model.run(&project, REPAIR).exits(1).says("model.max_tokens (2600)");

    assert_eq!(model.requests().len(), 2);
}
