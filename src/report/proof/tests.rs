use std::path::Path;

use serde_json::{Value, json};

use crate::report::sample::{self, finished};
use crate::report::suite::{self, SuiteSummary};
use crate::report::{RunReport, assemble, html, markdown, summary};

const REVISION: &str = "0123456789abcdef0123456789abcdef01234567";
const FILL: &str = r#"{ fill = { label = "Quantity" }, value = "3" }"#;

fn report(events: &[Value]) -> RunReport {
    assemble::report(&sample::records(events), &[])
}

fn event<'a>(events: &'a mut [Value], kind: &str) -> &'a mut Value {
    events.iter_mut().find(|event| event["type"] == kind).unwrap()
}

fn terminal(report: &RunReport) -> String {
    console::strip_ansi_codes(&summary::render(Path::new("out"), report)).into_owned()
}

fn comment(report: &RunReport) -> String {
    markdown::render(report, &Default::default(), 60_000)
}

fn page(report: &RunReport) -> String {
    html::run_page(Path::new("."), report, None).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part}\nis not in\n{text}");
}

fn verified(strength: &str, reference: Option<&str>) -> Vec<Value> {
    let mut events = sample::verified();
    event(&mut events, "probed")["probe"]["tried"] = (3..9).map(|number| format!("Quantity {number}")).collect();
    let proof = &mut event(&mut events, "proved")["proof"];
    proof["strength"] = json!(strength);
    proof["reference"] = json!(reference);
    proof["pinning_steps"] = json!([FILL, r#"{ expect_text = "Total 12" }"#]);
    events
}

/// A run whose one attempt is green but ends without a proof.
fn unverified(probe: Value, outcome: &str, detail: &str, status: &str) -> Vec<Value> {
    let mut events: Vec<_> = sample::verified().into_iter().take_while(|event| event["type"] != "probed").collect();
    events.push(json!({ "type": "probed", "attempt": 1, "probe": probe }));
    events.push(json!({ "type": "attempt_ended", "attempt": 1, "outcome": outcome, "detail": detail }));
    events.push(finished(status, 1));
    events
}

fn probe(outcome: &str, result: &str) -> Value {
    json!({ "name": "vary-journey", "outcome": outcome, "description": "Varied the journey.", "result": result })
}

fn refused() -> Vec<Value> {
    let mut probe = probe("refused", "The total ignores the quantity.");
    probe["counterexample"] = json!({
        "steps": [r#"{ goto = "/" }"#, FILL],
        "journey_file": "findings/quantity.toml",
        "expected": { "copy": "the reference", "did": "shows \"Total 12\"", "picture": { "file": "pictures/a.png" } },
        "actual": { "copy": "the patched app", "did": "shows \"Total 8\"", "picture": { "file": "pictures/b.png" } },
    });
    let mut events = unverified(probe, "proof_refused", "The feedback, with the steps again.", "rejected");
    events[0]["command"] = json!("verify");
    events
}

#[test]
fn every_summary_says_how_strong_the_proof_is() {
    let varied = "The journey and the patch were varied, and nothing told against the patch.";
    let cases = [
        ("reference", Some(REVISION), "behaved like a reference made from the last good revision, `0123456`.".into()),
        ("experiments", None, format!("{varied} There was no last good revision to compare with.")),
        ("experiments", Some("v1"), format!("{varied} It is not proved to behave like the last good revision, `v1`.")),
        ("journeys", None, "but no experiment reached the changed code.".into()),
    ];
    for (strength, reference, words) in cases {
        let report = report(&verified(strength, reference));
        assert_eq!(json!(report)["proof_strength"], strength);
        let runs = [("shop".to_owned(), report.clone())];
        let summary = SuiteSummary::of(&runs);
        assert_eq!(json!(summary)["scenarios"][0]["proof_strength"], strength);
        for text in [terminal(&report), comment(&report), suite::table(Path::new("out"), &summary)] {
            assert_has(&text, &words);
        }
        for text in [page(&report), html::suite_page(Path::new("."), &summary, &runs).unwrap()] {
            assert_has(&text.replace("<code>", "`").replace("</code>", "`"), &words);
        }
    }
}

#[test]
fn an_old_run_and_a_doubted_one_claim_no_strength() {
    let doubted = assemble::report(&sample::records(&verified("reference", None)), &["patch.diff was changed".into()]);
    for report in [report(&sample::verified()), doubted] {
        assert!(json!(report).get("proof_strength").is_none());
        assert!(!page(&report).contains("Proved by") && !comment(&report).contains("**Proof:**"));
    }
}

#[test]
fn a_verified_patch_lists_what_was_tried_and_offers_steps_to_paste() {
    let report = report(&verified("experiments", None));
    let on_terminal = r#"
What was tried
  · Quantity 3
  · Quantity 4
  · Quantity 5
  · Quantity 6
  ·  and 2 more variations in the report

Remaining risk
  ! Another edit passes the same journeys: link to /z

Steps that would pin this fix down, to paste into the journey
  { fill = { label = "Quantity" }, value = "3" },
  { expect_text = "Total 12" },
"#;
    assert_has(&terminal(&report), on_terminal);
    let in_comment = r#"- Quantity 6

<details><summary>and 2 more</summary>

- Quantity 7
- Quantity 8

</details>

To pin this fix down, paste these steps into the journey:

```toml
{ fill = { label = "Quantity" }, value = "3" },
{ expect_text = "Total 12" },
```"#;
    assert_has(&comment(&report), in_comment);
    assert_has(&page(&report), "<summary>and 2 more</summary>");
    let steps = report.pinning_text().unwrap();
    crate::data::journey::parse(&format!("[[journey]]\nname = 'a'\nsteps = [\n{steps}\n]"), Path::new("a.toml"))
        .unwrap();
}

#[test]
fn a_refusal_starts_with_the_experiment_that_told() {
    let report = report(&refused());
    let on_terminal = r#"
The experiment that refused the patch
  steps      { goto = "/" }
             { fill = { label = "Quantity" }, value = "3" }
  ✓ The reference shows "Total 12".
  picture    out/pictures/a.png
  ✗ The patched app shows "Total 8".
  picture    out/pictures/b.png
  keep       out/findings/quantity.toml

Journeys: 1/2 passed without the patch
"#;
    assert!(terminal(&report).starts_with(on_terminal), "{}", terminal(&report));
    let in_comment = r#"### ❌ proofloop: Patch rejected

The total ignores the quantity.

**The experiment that refused the patch**

```toml
{ goto = "/" }
{ fill = { label = "Quantity" }, value = "3" }
```

- The reference shows "Total 12". Picture: `pictures/a.png`
- The patched app shows "Total 8". Picture: `pictures/b.png`

Journey to keep: `findings/quantity.toml` in the run's folder.
"#;
    assert!(comment(&report).starts_with(in_comment), "{}", comment(&report));
    let page = page(&report);
    let (above, _) = page.split_once("<div class=\"overview").unwrap();
    for part in ["The total ignores", "Quantity", "Total 12", "Total 8", "findings/quantity.toml"] {
        assert_has(above, part);
    }
    let told =
        format!("{{ goto = \"/\" }}\n{FILL}\nThe reference shows \"Total 12\".\nThe patched app shows \"Total 8\".");
    assert_eq!(report.counterexample().unwrap().1.to_string(), told);
}

#[test]
fn an_unproved_guess_is_shown_with_its_reason_and_is_no_verified_patch() {
    let why = "Two other edits pass too.";
    let report = report(&unverified(probe("warned", why), "unproved", why, "not_fixed"));
    let suggestion =
        json!({ "attempt": 1, "proposer": "builtin", "diff": sample::DIFF, "reason": why, "evidence_id": "e9" });
    assert_eq!(json!(report.unproved_suggestion), suggestion);
    assert!(report.verified_patch().is_none() && report.review.changed_files.is_empty());
    for text in [terminal(&report), comment(&report), page(&report)] {
        for part in ["Unproved suggestion", why, "page.html"] {
            assert_has(&text, part);
        }
        assert!(!text.contains("patch.diff") && !text.contains("proofloop approve"), "{text}");
    }
    assert_has(&comment(&report), &format!("**Unproved suggestion:** {why}\n\n```diff\n{}```", sample::DIFF));
}

#[test]
fn an_inconclusive_attempt_says_why() {
    let why = "The server stopped twice.";
    let report = report(&unverified(probe("unknown", "No answer."), "inconclusive", why, "inconclusive"));
    assert_has(&terminal(&report), &format!("  ! 1. inconclusive from builtin\n      {why}\n"));
    assert_has(&comment(&report), &format!("**A patch was neither proved nor refused:** {why}"));
    assert_has(&page(&report), &format!("<p class=\"cause\">{why}</p>"));
    assert_has(&page(&report), "<b>vary-journey</b> could not be run");
}

#[test]
fn a_patch_has_only_the_risks_that_its_record_shows() {
    let mut events = verified("reference", Some(REVISION));
    event(&mut events, "proposed")["proposal"]["rivals"] = json!([]);
    let clean = report(&events);
    assert!([terminal(&clean), comment(&clean), page(&clean)].iter().all(|text| !text.contains("emaining risk")));

    event(&mut events, "probed")["probe"] = probe("unknown", "No answer.");
    assert_eq!(report(&events).review.remaining_risk, ["The probe vary-journey could not be run: No answer."]);
}

/// A run of backticks opens code, and the next run of the same length closes it.
fn without_code(markdown: &str) -> String {
    let (mut outside, mut open) = (String::new(), None);
    for piece in regex::Regex::new("`+|[^`]+").unwrap().find_iter(markdown).map(|found| found.as_str()) {
        match open {
            Some(backticks) if backticks == piece => open = None,
            Some(_) => {}
            None if piece.starts_with('`') => open = Some(piece),
            None => outside += piece,
        }
    }
    assert_eq!(open, None, "{markdown}");
    outside
}

#[test]
fn what_an_experiment_saw_stays_text() {
    let hostile = "\"></code><script>x()</script> @team \x1b[2J\n::error::y\n```\n/merge";
    let mut refused = refused();
    let seen = json!({ "copy": hostile, "did": hostile, "picture": { "file": hostile } });
    let refusing = &mut event(&mut refused, "probed")["probe"];
    refusing["result"] = json!(hostile);
    refusing["counterexample"] =
        json!({ "steps": [hostile], "journey_file": hostile, "expected": seen, "actual": seen });
    let mut verified = verified("reference", Some(hostile));
    event(&mut verified, "probed")["probe"]["tried"] = json!([hostile]);
    event(&mut verified, "proved")["proof"]["pinning_steps"] = json!([hostile]);
    let unproved = unverified(probe("warned", hostile), "unproved", hostile, "not_fixed");

    for report in [refused, verified, unproved].map(|events| report(&events)) {
        assert_eq!(page(&report).matches("<script>").count(), 1);
        let terminal = summary::render(Path::new("out"), &report);
        assert!(!terminal.contains("\x1b[2J"), "{terminal}");
        assert!(terminal.lines().all(|line| !line.trim_start().starts_with("::")), "{terminal}");
        let comment = comment(&report);
        let outside_code = without_code(&comment);
        assert!(["<script", "@team", "/merge"].iter().all(|word| !outside_code.contains(word)), "{comment}");
    }
}
