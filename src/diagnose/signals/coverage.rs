//! The lines that failing journeys run and passing ones do not, and those that their last actions set off.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::data::evidence::{JourneyResult, ScriptCoverage};
use crate::diagnose::served::{Lines, Served};
use crate::diagnose::suspicion::{Signal, Suspicion};
use crate::source::reading::Project;

/// An action that sets off more new lines than this, as a page load does, says less about each.
const FOCUSED_LINES: f64 = 30.0;

/// How many failing and passing journeys ran a line.
#[derive(Clone, Copy, Default, PartialEq)]
struct Runs {
    failing: usize,
    passing: usize,
}

pub fn mark(project: &Project, served: &Served, results: &[JourneyResult], suspicion: &mut Suspicion) {
    let measured = || results.iter().filter(|result| !result.coverage.is_empty());
    let failures = measured().filter(|result| !result.passed).count();
    let mut tally: BTreeMap<&str, BTreeMap<usize, Runs>> = BTreeMap::new();
    for result in measured().filter(|_| failures > 0) {
        for (path, lines) in lines_of(served, result, |script| &script.executed) {
            for (line, ran) in lines {
                let runs = tally.entry(path).or_default().entry(line).or_default();
                let count = if result.passed { &mut runs.passing } else { &mut runs.failing };
                *count += usize::from(ran);
            }
        }
    }
    for result in measured().filter(|result| !result.passed) {
        mark_reaction(project, served, result, suspicion);
    }
    for (path, lines) in tally {
        let Some(document) = project.document(path) else { continue };
        let lines: Vec<(usize, Runs)> = lines.into_iter().collect();
        for stretch in lines.chunk_by(|one, other| one.1 == other.1) {
            let (first, last) = (document.line(stretch[0].0), document.line(stretch[stretch.len() - 1].0));
            let Some(span) = first.zip(last).map(|(first, last)| first.through(last)) else { continue };
            match stretch[0].1 {
                Runs { failing: 0, .. } => suspicion.excuse(span),
                Runs { failing, passing } => {
                    // Ochiai's coefficient, the usual measure in spectrum-based fault localisation.
                    let ochiai = failing as f64 / ((failures * (failing + passing)) as f64).sqrt();
                    let reason = format!("runs in {failing} failing and {passing} passing journeys");
                    suspicion.mark(Signal::Coverage, span, 0.1 + 0.25 * ochiai * ochiai, reason);
                }
            }
        }
    }
}

/// Follows an action through callbacks and layers that no name connects. What it alone ran counts most.
fn mark_reaction(project: &Project, served: &Served, result: &JourneyResult, suspicion: &mut Suspicion) {
    let before = lines_of(served, result, |script| &script.before_last_action);
    let mut reaction = Vec::new();
    for (path, lines) in lines_of(served, result, |script| &script.since_last_action) {
        let is_new = |line: usize| before.get(path).and_then(|lines| lines.get(&line)) != Some(&true);
        let lines: Vec<_> = lines.into_iter().map(|(line, ran)| (line, ran.then(|| is_new(line)))).collect();
        for stretch in lines.chunk_by(|one, other| one.1 == other.1) {
            let (Some(document), Some(is_new)) = (project.document(path), stretch[0].1) else { continue };
            let (first, last) = (document.line(stretch[0].0), document.line(stretch[stretch.len() - 1].0));
            reaction.extend(first.zip(last).map(|(first, last)| (first.through(last), stretch.len(), is_new)));
        }
    }
    let new_lines: usize = reaction.iter().filter(|(.., is_new)| *is_new).map(|(_, lines, _)| lines).sum();
    let focus = (FOCUSED_LINES / new_lines.max(1) as f64).min(1.0).sqrt();
    for (span, _, is_new) in reaction {
        let (weight, how) = if is_new { (0.4, "runs only") } else { (0.12, "runs") };
        suspicion.mark(
            Signal::Reaction,
            span,
            weight * focus,
            format!("{how} after the last action of {}", result.name),
        );
    }
}

fn lines_of<'a>(
    served: &Served<'a>,
    result: &JourneyResult,
    period: fn(&ScriptCoverage) -> &[Range<usize>],
) -> Lines<'a> {
    let mut all = Lines::new();
    for (path, lines) in result.coverage.iter().flat_map(|script| served.lines(script, period(script))) {
        for (line, ran) in lines {
            *all.entry(path).or_default().entry(line).or_default() |= ran;
        }
    }
    all
}
