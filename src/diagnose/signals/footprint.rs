//! What the server ran and read for the failing journeys and not for passing ones, and what it never touched.

use std::collections::BTreeSet;

use crate::coverage::{Footprint, Use};
use crate::diagnose::suspicion::{Signal, Suspicion};
use crate::source::reading::{Document, Project, Span};

/// A last action that alone uses more lines or files than this says less about each.
const FOCUSED_LINES: f64 = 30.0;
const FOCUSED_FILES: f64 = 3.0;

/// Comes after the other signals, since it excuses only the files that they have marked.
pub fn mark(project: &Project, footprint: &Footprint, suspicion: &mut Suspicion) {
    let marked: BTreeSet<String> = suspicion.marks().map(|(path, _)| path.to_owned()).collect();
    let (mut stretches, mut files) = (Vec::new(), Vec::new());
    for path in project.source.paths() {
        let used = footprint.of_file(path);
        let is_of_interest = used.in_last_action || marked.contains(path);
        let Some(document) = is_of_interest.then(|| project.document(path)).flatten().filter(|it| it.authored) else {
            continue;
        };
        if footprint.is_on_server(path) {
            stretches.extend(stretches_of(document, footprint));
        } else if used.is_idle() {
            suspicion.excuse(document.whole());
        } else if used.in_last_action && !footprint.is_watched(path) && !document.is_style_sheet() {
            files.push((document.whole(), used));
        }
    }
    for (span, _) in stretches.iter().filter(|(_, used)| used.is_idle()) {
        suspicion.excuse(*span);
    }
    let is_telling = |used: Use| used.in_last_action && !used.earlier && !used.when_passing;
    stretches.retain(|(_, used)| is_telling(*used));
    files.retain(|(_, used)| is_telling(*used));
    let lines: usize = stretches.iter().map(|(span, _)| span.text().lines().count()).sum();
    let shares = [FOCUSED_LINES / lines as f64, FOCUSED_FILES / files.len() as f64];
    for (places, share) in [stretches, files].into_iter().zip(shares) {
        for (span, used) in places {
            suspicion.mark(Signal::Reaction, span, used.weight() * share.min(1.0).sqrt(), used.to_string());
        }
    }
}

/// The runs of lines that are used alike.
fn stretches_of<'a>(document: &'a Document, footprint: &Footprint) -> Vec<(Span<'a>, Use)> {
    let lines =
        (1..).map_while(|number| document.line(number)).filter(|line| line.text().contains(char::is_alphanumeric));
    let lines: Vec<(Span, Use)> = lines.map(|line| (line, footprint.of(document.path(), line.range()))).collect();
    let stretches = lines.chunk_by(|one, other| one.1 == other.1);
    stretches.map(|stretch| (stretch[0].0.through(stretch[stretch.len() - 1].0), stretch[0].1)).collect()
}
