//! Each provider's wire format, and what a user is told when a provider says no.

use super::site::{REPAIR, VERIFIED, attempts, broken_site, events, right_edit, unsafe_edit};
use super::stand_in::{Answer, ModelServer};
use super::vendors::{INPUT_TOKENS, KEY, OUTPUT_TOKENS, Vendor};
use crate::support::Ran;

/// With a screenshot, so that the vendor's form for pictures is checked too.
fn is_refused_by_the_gate_and_then_verified(vendor: Vendor) -> ModelServer {
    let project = broken_site("model.screenshot = true\nmodel.effort = 'low'");
    let busy = Answer::Error { status: 429, message: "Slow down", retry_after: Some("0") };
    let model = ModelServer::start(vendor, [busy, unsafe_edit(), right_edit()]);

    let report = model.run(&project, REPAIR).exits(0).json();

    assert_eq!(report["status"], VERIFIED);
    assert_eq!(attempts(&report), ["model gate_refused", "model verified"]);
    assert!(model.requests()[0].to_string().contains("iVBORw0KGgo"), "no PNG was sent");
    assert!(model.requests()[0].to_string().contains(r#"effort":"low""#));
    let refusal = &events(&project, "run", "gate_refused")[0]["refusal"];
    assert!(model.prompts()[2].contains(refusal["message"].as_str().unwrap()));
    let reply = &events(&project, "run", "model_replied")[1];
    assert_eq!((&reply["input_tokens"], &reply["output_tokens"]), (&INPUT_TOKENS.into(), &OUTPUT_TOKENS.into()));
    assert_eq!(
        (&report["tokens"]["input"], &report["attempts"][1]["raw_reply"]),
        (&(2 * INPUT_TOKENS).into(), &reply["raw"])
    );
    assert!(reply["raw"].as_str().unwrap().contains("\"replace_text\":\"/help.html\""));
    assert!(project.read(format!("../run/{}", reply["prompt_file"].as_str().unwrap())).ends_with(&model.prompts()[2]));
    model
}

#[test]
fn anthropic_repairs_in_its_second_round() {
    is_refused_by_the_gate_and_then_verified(Vendor::Anthropic);
}

#[test]
fn bedrock_with_an_api_key_repairs_in_its_second_round() {
    is_refused_by_the_gate_and_then_verified(Vendor::BedrockKey);
}

#[test]
fn bedrock_with_a_signature_repairs_in_its_second_round() {
    is_refused_by_the_gate_and_then_verified(Vendor::BedrockSigned);
}

#[test]
fn openai_repairs_in_its_second_round() {
    let model = is_refused_by_the_gate_and_then_verified(Vendor::OpenAi);
    assert!(!model.requests()[0]["response_format"].to_string().contains("enum"));
}

#[test]
fn openrouter_with_a_pinned_provider_repairs_in_its_second_round() {
    is_refused_by_the_gate_and_then_verified(Vendor::OpenRouter);
}

#[test]
fn ollama_repairs_in_its_second_round() {
    is_refused_by_the_gate_and_then_verified(Vendor::Ollama);
}

#[test]
fn llama_cpp_chooses_among_real_lines_and_repairs_in_its_second_round() {
    let model = is_refused_by_the_gate_and_then_verified(Vendor::LlamaCpp);
    let schema = &model.requests()[0]["response_format"]["json_schema"]["schema"];
    let lines = schema["properties"]["find_text"]["enum"].as_array().unwrap();
    assert!(lines.contains(&"<a href=\"/hepl.html\">Help</a>".into()), "{lines:?}");
}

#[test]
fn a_model_that_takes_no_schema_is_given_it_in_the_prompt() {
    let no_schema =
        Answer::Error { status: 400, message: "This model does not support outputConfig.", retry_after: None };
    let Answer::Text(edit) = right_edit() else { unreachable!() };
    let model = ModelServer::start(Vendor::BedrockKey, [no_schema, Answer::Text(format!("```json\n{edit}\n```"))]);

    assert_eq!(model.run(&broken_site(""), REPAIR).exits(0).json()["status"], VERIFIED);

    let second = &model.requests()[1];
    assert!(second["outputConfig"].is_null());
    assert!(second["system"][0]["text"].as_str().unwrap().contains("\"additionalProperties\":false"));
}

#[test]
fn a_limit_that_the_model_cannot_reach_is_lowered_and_an_unknown_effort_is_named() {
    let message = "max_tokens: 16000 > 8192, which is the maximum allowed number of output tokens";
    let model = ModelServer::scripted([Answer::Error { status: 400, message, retry_after: None }, right_edit()]);
    model.run(&broken_site(""), REPAIR).exits(0);
    assert_eq!([&model.requests()[0]["max_tokens"], &model.requests()[1]["max_tokens"]], [16_000, 4096]);

    model.run(&broken_site("model.effort = 'minimal'"), REPAIR).exits(3).says("Change model.effort");
}

#[test]
fn a_model_that_declines_is_asked_once_and_its_cause_is_shown() {
    let project = broken_site("");
    (0..400).for_each(|number| project.write(&format!("archive/issue-{number}.txt"), ""));
    project.write("zone/hepl.htm", "");
    let model = ModelServer::start(Vendor::Ollama, [Answer::edit("", "", "")]);

    let report = model.run(&project, REPAIR).exits(1).json();

    assert_eq!(attempts(&report), ["model declined"]);
    assert!(report["summary"].as_str().unwrap().ends_with("gives this cause: A scripted cause."));
    assert!(model.prompts()[0].contains("zone/hepl.htm") && !model.prompts()[0].contains("issue-399"));
    assert_eq!(model.requests()[0]["reasoning_effort"], "none", "a small context has no room for reasoning");
}

#[test]
fn a_change_too_large_to_take_back_is_handed_to_the_model() {
    let project = broken_site("gate.max_chars = 20");
    project.replace("index.html", "/hepl.html", "/help.html");
    project.write(
        "help.html",
        "<!doctype html>\n<title>Help</title>\n<h1>How to order, from your first loaf to a standing order</h1>\n",
    );
    project.commit("good");
    project.write("help.html", "<!doctype html>\n<title>Help</title>\n<p>Soon</p>\n");
    let model = ModelServer::scripted([Answer::edit("", "", "")]);

    let report = model.run(&project, &[REPAIR, &["--base", "HEAD"]].concat()).exits(1).json();

    let first = &report["diagnosis"]["suspects"][0];
    assert!(first["file"] == "help.html" && first["first_line"] == 3, "{first}");
    assert!(model.prompts()[0].contains("undone: `") && model.prompts()[0].contains("from your first loaf"));
}

#[test]
fn a_refusal_and_a_truncated_reply_are_named_and_never_parsed() {
    let project = broken_site("");
    let model = ModelServer::scripted([Answer::Refusal, Answer::Truncated]);

    let report = model.run(&project, REPAIR).exits(1).says("refused to answer").says("raise model.reply_tokens").json();

    assert_eq!(report["status"], "not_fixed");
    assert_eq!(attempts(&report), ["model invalid_reply", "model invalid_reply"]);
}

#[test]
fn a_refused_key_is_named_but_never_shown_or_tried_again() {
    let project = broken_site("");
    let echo = Answer::Error { status: 401, message: "Incorrect key: stand-in-key-4f9a1c77", retry_after: None };
    let model = ModelServer::start(Vendor::OpenAi, [echo]);

    let ran = model.run(&project, REPAIR).exits(3).says("check OPENAI_API_KEY");

    assert_eq!(model.requests().len(), 1);
    assert!(![ran.stdout, ran.stderr, project.read("../run/events.jsonl")].concat().contains(KEY));
}

#[test]
fn a_missing_key_is_a_usage_error() {
    let model = ModelServer::scripted([]);
    let output = broken_site("").command(REPAIR).envs(model.env()).env_remove("ANTHROPIC_API_KEY").output();
    Ran::from(output.unwrap()).exits(2).says("set ANTHROPIC_API_KEY");
}

#[test]
fn a_key_in_dotenv_chooses_its_provider_only_when_a_model_is_asked_for() {
    let project = broken_site("");
    let model = ModelServer::scripted([Answer::Error { status: 402, message: "No credit", retry_after: None }]);
    let variables = model.env().into_iter().filter(|(name, _)| *name != "PROOFLOOP_MODEL");
    project.write(".env", variables.map(|(name, value)| format!("{name}={value}\n")).collect::<String>());

    project.run(&["repair", "--no-memory"]).exits(0);
    assert_eq!(model.requests().len(), 0);

    project.run(REPAIR).exits(3).says("anthropic:claude-").says("credit or spend limit");
}
