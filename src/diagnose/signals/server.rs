//! Tracebacks and compile errors in the server's log, or in a failed test's message.

use super::scripts::{mark_quoted_names, mark_stack};
use crate::diagnose::address::file_for;
use crate::diagnose::suspicion::Suspicion;
use crate::diagnose::symptom::Symptom;
use crate::source::reading::words::brief;
use crate::source::reading::{Project, Span};

pub fn mark(project: &Project, symptom: &Symptom, suspicion: &mut Suspicion) {
    for log in [&symptom.result.server_log, &symptom.failure.message] {
        let log = console::strip_ansi_codes(log);
        let error_line = pattern!(
            r"(?mx) (?:^|\s) ((?: [\w.]*(?:Error|Exception|NotFound|DoesNotExist|NoReverseMatch)\b:
            | Internal\ server\ error: | thread\ '.*panicked ).*)"
        );
        let Some(error) = error_line.captures_iter(&log).last() else { continue };
        mark_stack(frames(project, &log).into_iter(), &brief(&error[1]), suspicion);
        mark_quoted_names(project, &error[1], suspicion);
    }
}

/// The lines of the project that a log names, innermost first.
pub fn frames<'a>(project: &'a Project, log: &str) -> Vec<Span<'a>> {
    let line = |found: regex::Captures| {
        let foreign = ["site-packages/", "node_modules/", "/lib/python"].iter().any(|part| found[1].contains(part));
        let file = file_for(project.source.paths(), &found[1]).filter(|_| !foreign)?;
        Some(project.document(file)?.line(found[2].parse().ok()?)?.trimmed())
    };
    // Python prints the innermost frame last, and everything else prints it first.
    let mut frames: Vec<Span> = pattern!(r#"File "([^"]+)", line (\d+)"#).captures_iter(log).filter_map(line).collect();
    frames.reverse();
    frames.extend(pattern!(r"([^\s():]+\.\w{2,6}):(\d+)").captures_iter(log).filter_map(line));
    frames
}
