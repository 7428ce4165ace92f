//! The review page and the index of several runs. Each is one file that makes no request.

mod gallery;

use std::path::Path;

use anyhow::Result;
use base64::Engine;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Value};
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::run_report::{JourneyRun, RunReport};
use super::suite::{Scenario, SuiteSummary};
use super::tone::Tone;
use super::{BASELINE_PICTURE, CANDIDATE_PICTURE, LISTED_VARIATIONS, diff, evidence, explain};
use crate::base::text;
use crate::data::evidence::JourneyResult;
use crate::data::record::Side;
use gallery::Gallery;

const STYLE: &str = concat!(include_str!("base.css"), include_str!("parts.css"));
const SCRIPT: &str = include_str!("page.js");
const TEMPLATES: [(&str, &str); 7] = [
    ("layout.html", include_str!("layout.html")),
    ("macros.html", include_str!("macros.html")),
    ("proof.html", include_str!("proof.html")),
    ("run.html", include_str!("run.html")),
    ("overview.html", include_str!("overview.html")),
    ("details.html", include_str!("details.html")),
    ("index.html", include_str!("index.html")),
];

/// What `proofloop show` adds to a page.
#[derive(Default, Serialize)]
pub struct Served {
    /// Why the last decision could not be recorded.
    pub refusal: Option<String>,
}

/// A run as an index lists it. Its page is `<name>/report.html`.
pub struct Listed<'a> {
    pub name: &'a str,
    pub folder: &'a Path,
    pub report: &'a RunReport,
}

pub fn run_page(folder: &Path, report: &RunReport, served: Option<&Served>) -> Result<String> {
    let failed_first = report.baseline.failures().chain(report.baseline.journeys.iter().filter(|it| it.passed));
    let journeys: Vec<_> = failed_first
        .map(|before| {
            let after = report.candidate.as_ref().and_then(|run| run.journey(&before.name));
            let only_live = report.fails_only_live(&before.name);
            let after = after.filter(|_| !only_live).map(journey);
            json!({ "name": before.name, "before": journey(before), "after": after, "only_live": only_live })
        })
        .collect();
    let saved = |name: &str| report.files.iter().map(String::as_str).find(|file| *file == name);
    let attempt_tones: Vec<_> = report.attempts.iter().map(|it| it.outcome.map_or(Tone::Neutral, Tone::from)).collect();
    let context = json!({
        "run": report,
        "tone": Tone::from(report),
        "headline": report.headline(),
        "is_running": report.is_running,
        "choices": report.choices(),
        "action": served.map_or(report.review.human_review_action.clone(), |_| super::next_action(report, folder)),
        "started": report.started_at.format("%-d %b %Y, %H:%M UTC").to_string(),
        "place": evidence::place(report.baseline.side.unwrap_or(Side::Baseline)),
        "journeys": journeys,
        "summary": report.brief_summary(),
        "attempt": report.main_attempt(),
        "cause_from_history": super::review::cause_from_history(report),
        "attempt_tones": attempt_tones,
        "refusing_probe": report.counterexample().map(|(probe, _)| probe),
        "strength": report.strength(),
        "tried": report.tried(),
        "pinning_text": report.pinning_text(),
        "before": saved(BASELINE_PICTURE).or_else(|| failure_picture(&report.baseline)),
        "after": saved(CANDIDATE_PICTURE).filter(|_| report.proof.is_some()),
        "repeats": repeats(report),
        "served": served,
    });
    render("run.html", folder, &context)
}

pub fn suite_page(folder: &Path, summary: &SuiteSummary, runs: &[(String, RunReport)]) -> Result<String> {
    let folders: Vec<_> = runs.iter().map(|(name, _)| folder.join(name)).collect();
    let listed = runs.iter().zip(&folders).map(|((name, report), folder)| Listed { name, folder, report });
    index_page(&summary.headline(), Tone::of(summary.is_green()), listed)
}

pub fn index_page<'a>(headline: &str, tone: Tone, runs: impl Iterator<Item = Listed<'a>>) -> Result<String> {
    let gallery = Gallery::default();
    let cards = runs.map(|Listed { name, folder, report }| {
        let picture = |file| gallery.embed(folder, file);
        json!({
            "run": Scenario::of(name, report),
            "title": report.scenario.as_deref().unwrap_or(name),
            "link": format!("{}/{}", text::url_segment(name), super::HTML_FILE),
            "command": report.command,
            "started": report.started_at.format("%-d %b, %H:%M UTC").to_string(),
            "tone": Tone::from(report),
            "headline": report.headline(),
            "strength": report.strength(),
            "before": picture(BASELINE_PICTURE),
            "after": report.proof.as_ref().and_then(|_| picture(CANDIDATE_PICTURE)),
        })
    });
    let context = json!({ "headline": headline, "tone": tone, "cards": cards.collect::<Vec<_>>() });
    render("index.html", Path::new(""), &context)
}

fn journey(result: &JourneyResult) -> serde_json::Value {
    json!({
        "result": result,
        "position": explain::position(result),
        "message": explain::message(result),
        "facts": explain::facts(result),
    })
}

fn failure_picture(run: &JourneyRun) -> Option<&str> {
    run.failures().find_map(|journey| journey.picture.as_ref()?.file.as_deref())
}

/// For each journey that the proof is about, its verdict in every run without the patch and with it.
fn repeats(report: &RunReport) -> Vec<serde_json::Value> {
    let attempt = report.verified_attempt().map(|attempt| attempt.number);
    let verdicts = |name: &String, side: Side| -> Vec<_> {
        let runs =
            report.runs.iter().filter(|run| run.side == side && (side == Side::Baseline || run.attempt == attempt));
        runs.filter(|run| run.passed.contains(name) || run.failed.contains(name))
            .map(|run| json!({ "passed": run.passed.contains(name), "repeat": run.repeat, "id": run.evidence_id }))
            .collect()
    };
    let row =
        |name| json!({ "name": name, "sides": [verdicts(name, Side::Baseline), verdicts(name, Side::Candidate)] });
    report.review.behavior_fixed.iter().map(row).collect()
}

fn render(template: &str, folder: &Path, context: &serde_json::Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    environment.set_formatter(|out, _, value| match value {
        _ if value.is_none() || value.is_undefined() => Ok(()),
        _ if value.is_safe() => Ok(write!(out, "{value}")?),
        _ => Ok(out.write_str(&escape(&value.to_string()))?),
    });
    environment.add_filter("duration", text::duration);
    environment.add_filter("counted", |number: usize, noun: &str| text::count(number, noun));
    environment.add_filter("words", |name: &str| name.replace('_', " "));
    environment.add_filter("cut", |long: &str, limit: usize| text::cut(long, limit));
    environment.add_filter("prose", prose);
    environment.add_filter("diff", |diff: &str| value(&json!(diff::numbered(diff))));
    let (gallery, folder) = (Gallery::default(), folder.to_owned());
    environment.add_function("picture", move |file: Option<&str>| {
        value(&json!(file.and_then(|file| gallery.embed(&folder, file))))
    });
    environment.add_global("listed_variations", LISTED_VARIATIONS);
    environment.add_global("style", Value::from_safe_string(STYLE.to_owned()));
    environment.add_global("script", Value::from_safe_string(SCRIPT.to_owned()));
    environment.add_global("script_hash", base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT)));
    Ok(environment.get_template(template)?.render(value(context))? + "\n")
}

/// Unlike the template engine's own escaping, it leaves slashes, so that a page can be searched for a path.
fn escape(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.iter().fold(text::visible(text), |text, (c, entity)| text.replace(*c, entity))
}

/// A sentence with its `quoted code` set as code.
fn prose(sentence: &str) -> Value {
    let escaped = escape(sentence);
    if !escaped.matches('`').count().is_multiple_of(2) || escaped.contains("``") {
        return Value::from_safe_string(escaped);
    }
    let parts = escaped.split('`').enumerate();
    let marked = parts.map(|(index, part)| if index % 2 == 1 { format!("<code>{part}</code>") } else { part.into() });
    Value::from_safe_string(marked.collect())
}

fn value(json: &serde_json::Value) -> Value {
    match json {
        serde_json::Value::Null => Value::from(()),
        serde_json::Value::Bool(flag) => Value::from(*flag),
        serde_json::Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::from),
        serde_json::Value::String(text) => Value::from(text),
        serde_json::Value::Array(items) => items.iter().map(value).collect(),
        serde_json::Value::Object(fields) => Value::from_pairs(fields.iter().map(|(key, field)| (key, value(field)))),
    }
}
