use std::path::Path;

use serde_json::{Value, json};

use super::sample::{self, finished, journeys, verified};
use super::*;
use crate::data::record::Status;

fn report(events: &[Value]) -> RunReport {
    assemble::report(&sample::records(events), &[])
}

fn unmet(report: &RunReport) -> Vec<&str> {
    report.review.conditions.iter().filter(|condition| !condition.holds).map(|condition| &*condition.name).collect()
}

/// The verified run with one value replaced. `pointer` starts with the index of an event.
fn bent(pointer: &str, value: Value) -> RunReport {
    let mut events = Value::from(verified());
    *events.pointer_mut(pointer).unwrap() = value;
    report(events.as_array().unwrap())
}

fn page(report: &RunReport) -> String {
    html::run_page(Path::new("."), report, None).unwrap()
}

#[test]
fn a_whole_record_is_ready_and_every_claim_cites_a_record() {
    let report = report(&verified());
    assert!(report.review.ready_for_human_review, "{:?}", report.review.conditions);
    assert_eq!((report.baseline.score(), report.candidate.as_ref().unwrap().score()), ("1/2".into(), "2/2".into()));
    assert_eq!((&*report.review.root_cause, &*report.review.behavior_fixed[0]), ("The link is wrong.", "link"));
    assert!(report.review.remaining_risk[0].ends_with("link to /z"));
    let cited: Vec<_> = report.review.verification_results.iter().map(|result| &*result.evidence_id).collect();
    assert_eq!(cited, ["e2", "e3", "e5", "e6", "e7", "e8", "e9", "e12"]);
}

#[test]
fn each_gap_or_contradiction_in_the_record_fails_its_condition() {
    let nothing = json!({ "type": "warning", "message": "" });
    let flaws = [
        ("/2", journeys("baseline", 2, true), "correctness"),
        ("/6", nothing.clone(), "correctness"),
        ("/6/repeat", json!(1), "correctness"),
        ("/6/attempt", json!(2), "correctness"),
        ("/6/results/0/passed", json!(false), "regression"),
        ("/5/results/0/name", json!("another"), "regression"),
        ("/4/patch_sha256", json!("q"), "patch_policy"),
        ("/7/probe/outcome", json!("refused"), "independent_verification"),
        ("/7", nothing.clone(), "independent_verification"),
        ("/8/proof/evidence/0", json!("e99"), "evidence_integrity"),
        ("/10/sha256", json!("q"), "evidence_integrity"),
        ("/11/original_modified", json!(true), "evidence_integrity"),
        ("/11", nothing, "evidence_integrity"),
        ("/4/changed_files", json!([]), "complete_review"),
    ];
    for (pointer, value, condition) in flaws {
        let report = bent(pointer, value);
        assert_eq!(unmet(&report), [condition], "{pointer}");
        assert!(!report.review.ready_for_human_review && report.review.human_review_action.starts_with("Do not apply"));
    }
}

#[test]
fn files_that_differ_from_the_record_are_not_ready() {
    let report = assemble::report(&sample::records(&verified()), &["patch.diff was changed".into()]);
    assert_eq!(unmet(&report), ["evidence_integrity"]);
    assert!(page(&report).contains("The record does not support this fix"));
}

#[test]
fn a_verified_status_without_a_recorded_proof_draws_no_proof() {
    let report = bent("/8", json!({ "type": "run_resumed" }));
    assert_eq!(unmet(&report).len(), 6);
    assert!(report.review.changed_files.is_empty() && !page(&report).contains("id=\"proof\""));
}

#[test]
fn a_run_that_was_killed_after_its_proof_is_interrupted_and_not_ready() {
    let report = report(&verified()[..12]);
    assert_eq!((report.status, report.exit_code, report.finished), (Status::Interrupted, 130, false));
    assert!(report.proof.is_none() && !report.review.ready_for_human_review);
}

#[test]
fn only_the_ending_after_the_last_resume_counts_and_the_pause_is_not_timed() {
    let mut events = verified()[..2].to_vec();
    events.extend([finished("interrupted", 130), json!({ "type": "run_resumed" })]);
    assert!(!report(&events).finished);
    events.push(finished("not_fixed", 1));
    assert_eq!((report(&events).status, report(&events).duration_ms), (Status::NotFixed, 3000));
}

#[test]
fn an_attempt_keeps_the_reply_that_it_was_read_from() {
    let reply = |raw: &str| json!({ "type": "model_replied", "raw": raw, "input_tokens": 10, "output_tokens": 2 });
    let edit = json!({ "file_path": "a", "find_text": "x", "replace_text": "y" });
    let proposed = json!({ "type": "proposed", "attempt": 1, "proposal": { "proposer": "model", "edits": [edit] } });
    let report = report(&[reply(r#"["x", "y"]"#), reply(r#"["x", "z"]"#), proposed]);
    assert_eq!(report.attempts[0].raw_reply.as_deref(), Some(r#"["x", "y"]"#));
    assert_eq!((report.attempts[0].tokens.unwrap().total(), report.tokens.total()), (12, 24));
}

#[test]
fn a_failure_explains_itself_in_the_summary() {
    let report = report(&[verified().remove(0), journeys("baseline", 1, false), finished("failing", 1)]);
    let summary = console::strip_ansi_codes(&summary::render(Path::new("out"), &report)).into_owned();
    let explained = "  ✗ link acceptance/a.toml:9\n      no link \"Next\"\n      expected   a link\n      actual     none\n      \
                     waited     waiting for the link\n      near miss  a button \"Next\"\n";
    assert!(summary.contains(explained), "{summary}");
}

#[test]
fn a_run_that_could_not_start_is_an_error_in_every_report() {
    let report = report(&[verified().remove(0), finished("error", 2)]);
    assert!(junit::render([("", &report)]).unwrap().contains("errors=\"1\""));
    assert!(page(&report).contains("Could not run") && report.candidate.is_none());
}

#[test]
fn text_from_a_page_stays_text_in_every_format() {
    let hostile = "</pre><script>x()</script>\x1b[2J\u{0}]]>\n::error::y\n```\n[[ATTACHMENT|/a]]";
    let report = bent("/1/results/1/failure/message", hostile.into());
    let page = page(&report);
    assert!(page.contains("&lt;script&gt;x()") && page.matches("<script>").count() == 1);
    let junit = junit::render([("", &report)]).unwrap();
    let failure = roxmltree::Document::parse(&junit).unwrap().descendants().any(|node| node.has_tag_name("failure"));
    assert!(failure && !junit.contains("[[ATTACHMENT|/a"), "{junit}");
    let summary = summary::render(Path::new("out"), &report);
    assert!(!summary.contains("\x1b[2J") && !summary.contains("::error"), "{summary}");
    assert!(markdown::render(&report, &Default::default(), 9000).contains("````text\n</pre>"));
}

#[test]
fn a_models_account_of_the_cause_stays_text() {
    let report = bent("/3/proposal/root_cause", "Ask @team\n# <img src=x> `<b>`".into());
    let markdown = markdown::render(&report, &Default::default(), 9000);
    assert!(markdown.contains("**Cause:** Ask `@team` `#` `<img` `src=x>` `<b>`\n"), "{markdown}");
    assert!(page(&report).contains("# &lt;img src=x&gt; <code>&lt;b&gt;</code>"));
}

#[test]
fn a_probe_that_warned_stands_open_and_one_that_passed_is_folded() {
    assert!(page(&report(&verified())).contains("1 probe found nothing wrong"));
    let warned = page(&bent("/7/probe/outcome", json!("warned")));
    assert!(warned.contains("rows flagged doubtful") && !warned.contains("found nothing wrong"));
}

#[test]
fn markdown_leaves_out_a_patch_that_does_not_fit_rather_than_cut_it() {
    let report = bent("/4/diff", format!("{}{}", sample::DIFF, "+é\n".repeat(2000)).into());
    let markdown = markdown::render(&report, &Default::default(), 3000);
    assert!(markdown.len() <= 3000 && !markdown.contains("```diff"));
    assert!(markdown.contains("too long to show") && markdown.contains("The link is wrong."));
}

#[test]
fn a_record_cannot_put_a_file_from_outside_its_folder_on_the_page() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("run");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(scratch.path().join("private.png"), "").unwrap();
    std::fs::write(folder.join("own.png"), "").unwrap();
    std::os::unix::fs::symlink("../private.png", folder.join("link.png")).unwrap();
    let found = ["own.png", "../private.png", "link.png"].map(|file| saved_file(&folder, file).is_some());
    assert_eq!(found, [true, false, false]);
}
