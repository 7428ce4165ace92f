//! The lines that failing journeys run and passing ones do not.

use std::collections::BTreeMap;

use crate::diagnose::reading::Project;
use crate::diagnose::served::{Lines, Served};
use crate::diagnose::suspicion::{Signal, Suspicion};
use crate::evidence::JourneyResult;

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
        for (path, lines) in lines_of(served, result) {
            for (line, ran) in lines {
                let runs = tally.entry(path).or_default().entry(line).or_default();
                *if result.passed { &mut runs.passing } else { &mut runs.failing } += usize::from(ran);
            }
        }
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

fn lines_of<'a>(served: &Served<'a>, result: &JourneyResult) -> Lines<'a> {
    let mut all = Lines::new();
    for (path, lines) in result.coverage.iter().flat_map(|script| served.lines(script)) {
        for (line, ran) in lines {
            *all.entry(path).or_default().entry(line).or_default() |= ran;
        }
    }
    all
}
