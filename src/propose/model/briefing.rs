//! Fits a case into a prompt: each kind of evidence gets a share of the budget, and the source gets the rest.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use minijinja::{Environment, context};

use super::excerpts::Excerpts;
use super::{Setback, answer, clip, describe, observations};
use crate::base::address::path_of;
use crate::data::record::Outcome;
use crate::diagnose::symptom::is_lost;
use crate::llm::{BYTES_PER_TOKEN, Model, Prompt, fence};
use crate::propose::Case;

const SYSTEM: &str = include_str!("../../../prompts/repair-system.md");
const USER: &str = include_str!("../../../prompts/repair-user.md");
const SUSPECTS_NAMED: usize = 6;
const MOST_LOST: usize = 8;
const HINTS_SHOWN: usize = 5;
/// Bedrock's limit, which is the lowest.
const LARGEST_PICTURE: usize = 3_750_000;
/// However small the budget, an edit cannot be written without some source.
const LEAST_SOURCE: usize = 600;

pub fn prompt(case: &Case, model: &Model, setbacks: &[Setback]) -> Result<Prompt> {
    let budget = case.prompt_budget(model) as usize * BYTES_PER_TOKEN;
    let evidence = Evidence::gather(case, setbacks, budget);
    let mut prompt = Prompt {
        system: system(case, false)?,
        user: evidence.render(Vec::new())?,
        png: screenshot(case),
        schema: serde_json::Value::Null,
    };
    let room = budget.saturating_sub(prompt.tokens() as usize * BYTES_PER_TOKEN).max(LEAST_SOURCE);
    let excerpts = Excerpts::choose(case.source, &case.diagnosis.suspects, &evidence.failures, room);
    prompt.user = evidence.render(excerpts.render())?;

    // The suspect lines have had their chance once a round has failed.
    let lines = if model.constrains_find_text() { excerpts.choosable_lines(setbacks.is_empty()) } else { Vec::new() };
    prompt.system = system(case, !lines.is_empty())?;
    prompt.schema = answer::schema(case.config.gate.max_edits, &lines);
    Ok(prompt)
}

fn system(case: &Case, whole_lines: bool) -> Result<String> {
    let gate = &case.config.gate;
    Ok(Environment::new()
        .render_str(SYSTEM, context!(max_edits => gate.max_edits, max_chars => gate.max_chars, whole_lines))?)
}

/// Everything but the source, fenced. A part that has nothing to say is empty.
struct Evidence {
    failures: String,
    suspects: String,
    issue: String,
    hints: String,
    setbacks: String,
    files: String,
}

impl Evidence {
    fn gather(case: &Case, setbacks: &[Setback], budget: usize) -> Evidence {
        let share = |percent: usize| budget / 100 * percent;
        let part = |label, text: &str, percent| match text.trim() {
            "" => String::new(),
            text => fence(label, &clip(text, share(percent))),
        };
        let failures = observations::describe(case.journeys, case.results, !case.settings.no_detail, share(25));
        Evidence {
            failures: fence("what the browser saw", &failures),
            suspects: part("ranked places", &suspects(case), 6),
            issue: part("bug report", case.issue.unwrap_or_default(), 8),
            hints: part("memory", &hints(case), 6),
            setbacks: part("rejected answers", &newest_first(setbacks, share(12)), 15),
            files: part("file names", &file_names(case), 3),
        }
    }

    fn render(&self, excerpts: Vec<String>) -> Result<String> {
        let Evidence { failures, suspects, issue, hints, setbacks, files } = self;
        Ok(Environment::new()
            .render_str(USER, context!(excerpts, failures, suspects, issue, hints, setbacks, files))?)
    }
}

fn suspects(case: &Case) -> String {
    let readable = case.diagnosis.suspects.iter().filter(|suspect| case.source.is_readable(&suspect.file));
    let lines = readable.take(SUSPECTS_NAMED).map(|suspect| {
        let start = clip(suspect.excerpt.trim().lines().next().unwrap_or_default(), 100);
        format!("{}:{} `{start}`: {}\n", suspect.file, suspect.first_line, clip(&suspect.reasons.join("; "), 240))
    });
    lines.collect()
}

fn hints(case: &Case) -> String {
    let lines = case.hints.iter().filter(|hint| hint.bears_on_failure()).take(HINTS_SHOWN).map(|hint| {
        let outcome = match hint.outcome {
            Outcome::Verified => "Verified",
            Outcome::Failed => "Failed",
            Outcome::GateRefused => "Refused by the gate",
            Outcome::HumanRejected => "Rejected by a person",
        };
        let source = if hint.same_source { " on this very source" } else { "" };
        format!("{outcome}{source}: {}\n", clip(&describe(&hint.edits), 600))
    });
    lines.collect()
}

/// The newest matters most, so it is the oldest that a small budget cuts off.
fn newest_first(setbacks: &[Setback], limit: usize) -> String {
    let paragraphs = setbacks.iter().rev().map(|setback| {
        let edit =
            if setback.edits.is_empty() { "none".to_owned() } else { clip(&describe(&setback.edits), limit / 3) };
        format!("Edit: {edit}\nWhy: {}\n\n", clip(&setback.why, limit * 2 / 3))
    });
    paragraphs.collect()
}

/// A wrong path can only be mended by one who knows the right one. Names like that of an address that failed come
/// first, and then the neighbours of the top suspect.
fn file_names(case: &Case) -> String {
    let top = case.diagnosis.suspects.first().map_or("", |suspect| &suspect.file);
    let shared_folders = |path: &str| path.split('/').zip(top.split('/')).take_while(|(a, b)| a == b).count();
    let is_dotfile = |path: &str| path.split('/').any(|part| part.starts_with('.') && part != "..");
    let mut paths: Vec<&str> =
        case.source.paths().iter().map(String::as_str).filter(|path| !is_dotfile(path)).collect();
    let lost = case.failures().flat_map(|result| &result.requests).filter(|request| is_lost(request));
    let addresses: BTreeSet<&str> = lost.map(|request| path_of(&request.url)).take(MOST_LOST).collect();
    let nearness = |path: &str| addresses.iter().map(|address| likeness(path, address)).max();
    paths.sort_by_cached_key(|path| std::cmp::Reverse((nearness(path), shared_folders(path))));
    paths.join("\n")
}

/// In per cent, how like the last name in an address a file's is, and then how many other names the two share.
fn likeness(path: &str, address: &str) -> (usize, usize) {
    let stem = |path| Path::new(path).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let alike = strsim::normalized_damerau_levenshtein(&stem(path), &stem(address));
    let shared = path.split(['/', '.']).filter(|name| address.split(['/', '.']).any(|other| other == *name)).count();
    if alike >= 0.5 { ((alike * 100.0) as usize, shared) } else { (0, 0) }
}

fn screenshot(case: &Case) -> Option<Vec<u8>> {
    let picture =
        case.failures().find_map(|failure| failure.picture.as_ref()).filter(|_| case.config.model.screenshot)?;
    case.png(picture).filter(|png| png.len() <= LARGEST_PICTURE)
}
