//! A changed line that no journey executed is not proved by them.

use super::Definition;
use crate::coverage::{Coverage, Ran};
use crate::proof::change::Change;
use crate::proof::change::tokens::Kind;
use crate::proof::findings::Findings;

pub const PROBE: Definition = Definition {
    name: "coverage",
    description: "Checked in the browser's coverage which changed lines the journeys executed.",
    run: |inquiry| Box::pin(async { Ok(judge(&inquiry.change, inquiry.execution().await)) }),
};

fn judge(change: &Change, execution: &Coverage) -> Findings {
    let lines = changed_lines(change, execution);
    if lines.is_empty() {
        return Findings::not_applicable("The patch adds no code.");
    }
    let mut findings = match &lines[..] {
        [Line { ran: None, .. }] => Findings::not_applicable("The changed line is not one that the browser runs."),
        _ => Findings::passing("Every changed line was executed."),
    };
    for file in change.files.iter().map(|file| file.after.path.as_str()) {
        let numbers = |ran: Option<bool>| {
            let matching = lines.iter().filter(|line| line.path == file && line.ran == ran);
            matching.map(|line| line.number.to_string()).collect::<Vec<_>>().join(", ")
        };
        let (idle, unseen) = (numbers(Some(false)), numbers(None));
        if !idle.is_empty() {
            findings.warn(format!("No journey executed the changed code at {file}:{idle}."));
        }
        // If the patch is a single line, the journeys turning green shows that it ran.
        if !unseen.is_empty() && lines.len() > 1 {
            findings.warn(format!("The browser's coverage does not show whether {file}:{unseen} was executed."));
        }
    }
    findings
}

struct Line<'a> {
    path: &'a str,
    number: usize,
    ran: Option<bool>,
}

/// A line ran if any of the code that the patch put on it did.
fn changed_lines<'a>(change: &Change<'a>, execution: &Coverage) -> Vec<Line<'a>> {
    let mut lines: Vec<Line> = Vec::new();
    for token in change.new.tokens() {
        let is_punctuation = token.kind == Kind::Symbol && "(){}[];,".contains(token.span.text());
        let (file, range) = (token.span.file, &token.span.range);
        let overlaps = |place: &crate::proof::change::Span| {
            place.file.path == file.path && place.range.start < range.end && range.start < place.range.end
        };
        if is_punctuation || !change.new.places.iter().any(overlaps) {
            continue;
        }
        let ran = Some(execution.ran(&file.path, range.clone())).filter(|ran| *ran != Ran::Unknown);
        let (number, ran) = (file.line_of(range.start), ran.map(|ran| ran == Ran::Yes));
        match lines.last_mut() {
            Some(line) if line.path == file.path && line.number == number => line.ran = line.ran.max(ran),
            _ => lines.push(Line { path: &file.path, number, ran }),
        }
    }
    lines
}
