//! Lines that hold the text that a step waited for, or share rare words with the step or with a bug report.

use std::collections::{BTreeMap, BTreeSet};

use super::scripts::{dilution, mark_function};
use crate::data::journey::Action;
use crate::diagnose::suspicion::{Signal, Suspicion};
use crate::diagnose::symptom::{Symptom, locator_texts};
use crate::source::reading::words::{self, brief};
use crate::source::reading::{Project, Span};

/// A word or a text on more lines than this points nowhere.
const MAX_LINES: usize = 60;
const MAX_WORDS: usize = 60;
const COMMON: &[&str] = &[
    "the", "and", "for", "are", "was", "were", "has", "have", "had", "not", "but", "you", "your", "our", "its", "this",
    "that", "with", "from", "when", "then", "than", "into", "after", "before", "does", "did", "doesn", "don", "can",
    "cannot", "should", "would", "will", "there", "their", "they", "them", "what", "which", "while", "only", "also",
    "just", "any", "all", "one", "get", "got", "unique", "env", "works", "work", "shows", "show", "see", "click",
    "clicks", "expected", "actual", "test",
];

pub fn mark(project: &Project, symptom: &Symptom, suspicion: &mut Suspicion) {
    let name = &symptom.result.name;
    for text in symptom.sought_texts() {
        mark_text(project, text, 0.5, &format!("writes \"{}\", which {name} looks for", brief(text)), suspicion);
    }
    let alarms = ["error", "invalid", "wrong", "incorrect", "failed", "required", "must", "cannot", "unknown", "sorry"];
    let alerts = symptom.result.page_text.lines().filter(|line| line.len() < 120 && words::has_word(line, &alarms));
    for text in alerts.take(3).chain(symptom.result.dialogs.iter().map(String::as_str)) {
        mark_text(project, text, 0.45, &format!("writes \"{}\", which the page shows", brief(text)), suspicion);
    }
    let last_action = symptom.actions.iter().take(symptom.failure.step).rfind(|action| action.acts());
    let locators = symptom.failed_action().into_iter().chain(last_action.copied()).filter_map(Action::target);
    let said = locators
        .flat_map(|locator| locator_texts(locator).chain(locator.css.as_deref()).chain(locator.test_id.as_deref()));
    let said: Vec<&str> = said.chain(symptom.sought_texts()).chain([name.as_str()]).collect();
    mark_words(project, &said.join(" "), Signal::Words, 0.4, name, suspicion);
}

pub fn mark_report(project: &Project, issue: &str, suspicion: &mut Suspicion) {
    for (depth, line) in super::server::frames(project, issue).into_iter().take(3).enumerate() {
        suspicion.mark(Signal::Report, line, 0.55 / (depth + 1) as f64, "is a line that the bug report names");
    }
    mark_words(project, issue, Signal::Report, 0.5, "the bug report", suspicion);
}

/// Marks where the text is written, whole or around placeholders, and the conditions that lead there.
fn mark_text(project: &Project, text: &str, weight: f64, reason: &str, suspicion: &mut Suspicion) {
    let whole = project.containing(text).into_iter().flat_map(|document| document.occurrences(text));
    let mut places: Vec<Span> = whole.take(MAX_LINES).collect();
    if places.is_empty() {
        let parts = pattern!(r"\p{Alphabetic}{3,}").find_iter(text).take(4);
        let documents = parts.map(|part| project.containing(part.as_str())).filter(|holders| holders.len() < 30);
        let renders = |literal: &Span| {
            let fixed = words::skeleton(literal.text());
            fixed.chars().filter(|letter| letter.is_alphabetic()).count() > 2
                && (words::can_render(literal.text(), text) || (fixed.trim().len() > 3 && text.contains(fixed.trim())))
        };
        places = documents.flatten().flat_map(|document| document.literals()).filter(renders).take(12).collect();
    }
    let weight = weight / (places.len() as f64 / 2.0).max(1.0).sqrt();
    for place in places.into_iter().filter(|_| weight > 0.15) {
        suspicion.mark(Signal::Text, place.lines(), weight, reason);
        mark_function(Signal::Text, place, 0.6 * weight, &format!("is in the function that {reason}"), suspicion);
        let outer = place.document.node_at(place).into_iter().flat_map(|node| node.ancestors());
        for condition in outer.filter_map(|node| node.field("condition")).take(2) {
            suspicion.mark(Signal::Text, condition.span(), weight, format!("decides whether the code {reason}"));
        }
        if let Some(tag) = place.document.tag_at(place) {
            for holder in std::iter::once(tag).chain(tag.ancestors()).take(2) {
                let span = holder.whole();
                suspicion.mark(
                    Signal::Text,
                    span,
                    0.6 * weight * dilution(span),
                    format!("is the element that {reason}"),
                );
            }
        }
    }
}

/// Weighs each line by the words that it shares with `said`, and each word by how rare it is.
fn mark_words(project: &Project, said: &str, signal: Signal, most: f64, whose: &str, suspicion: &mut Suspicion) {
    let words = words::split(said);
    let telling =
        words.iter().filter(|word| word.len() > 2 && !COMMON.contains(&word.as_str()) && word.parse::<f64>().is_err());
    let stems: BTreeSet<&str> = telling.map(|word| words::stem(word)).take(MAX_WORDS).collect();
    let mut shared: BTreeMap<(&str, usize), (Span, f64, Vec<&str>)> = BTreeMap::new();
    for stem in stems {
        let lines = lines_with(project, stem);
        for line in lines.iter().filter(|_| lines.len() <= MAX_LINES) {
            let entry = shared.entry((line.path(), line.start)).or_insert((*line, 0.0, Vec::new()));
            entry.1 += 1.0 / (1.0 + (lines.len() as f64).ln() / 2.0);
            entry.2.extend(words.iter().map(String::as_str).find(|word| word.starts_with(stem)));
        }
    }
    for (line, rarity, found) in shared.into_values() {
        let weight = most * (1.0 - (-1.2 * rarity).exp());
        let reason = format!("shares \"{}\" with {whose}", found.join("\", \""));
        suspicion.mark(signal, line, weight, &reason);
        // A function that is named for the action is where the action is done.
        if pattern!(r"\b(function|def)\b|=>\s*\{\s*$|\)\s*\{\s*$").is_match(line.text())
            && !line.document.is_style_sheet()
        {
            let end = line.trimmed();
            mark_function(signal, end.document.span(end.end - 1..end.end), 0.7 * weight, &reason, suspicion);
        }
    }
}

/// The lines with a word that begins with the stem, up to one more than [`MAX_LINES`].
fn lines_with<'a>(project: &'a Project, stem: &str) -> Vec<Span<'a>> {
    let mut lines: Vec<Span> = Vec::new();
    for document in project.authored().filter(|document| document.may_hold(stem)) {
        for (at, _) in document.text().to_ascii_lowercase().match_indices(stem) {
            let found = document.span(at..at + stem.len());
            let begins =
                !found.preceding().ends_with(char::is_alphabetic) || found.text().starts_with(char::is_uppercase);
            if begins && lines.last().is_none_or(|last| !last.contains(found)) {
                lines.push(found.lines());
            }
            if lines.len() > MAX_LINES {
                return lines;
            }
        }
    }
    lines
}
