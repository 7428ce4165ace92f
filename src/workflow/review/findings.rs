//! Records what was proved, and writes each finding's journey into the run's folder.

use std::collections::BTreeSet;

use anyhow::Result;

use super::cause::Tracer;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::record::{EvidenceId, Finding, Side};
use crate::history::Hunk;
use crate::ledger::Ledger;
use crate::page::words::identifier;

/// One run on each side.
pub struct Runs {
    pub base: JourneyResult,
    pub change: JourneyResult,
}

pub struct Proved {
    pub description: String,
    /// `None` for a test case of the team's own suite.
    pub journey: Option<Journey>,
    /// Never empty. The first has the pictures.
    pub repeats: Vec<Runs>,
    /// The hunks whose reversal makes the journey pass, the likeliest first. Empty if they were not found.
    pub cause: Vec<Hunk>,
}

impl Proved {
    fn name(&self) -> &str {
        &self.repeats[0].change.name
    }
}

/// `own` are the first runs of the project's journeys.
pub fn write(ledger: &Ledger, tracer: &Tracer, base: &str, proved: &[Proved], own: &[Runs]) -> Result<Vec<Finding>> {
    let evidence = record_runs(ledger, proved, own)?;
    let (mut findings, mut files) = (Vec::new(), BTreeSet::new());
    for proved in proved {
        let likeliest = tracer.diff_of(&proved.cause[..proved.cause.len().min(1)]);
        let hunk = likeliest.hunks.first();
        let mut finding = Finding {
            name: proved.name().to_owned(),
            description: sentence(&proved.description),
            before: proved.repeats[0].base.picture.clone(),
            after: proved.repeats[0].change.picture.clone(),
            file: hunk.map(|hunk| hunk.path.clone()),
            line: hunk.map(|hunk| hunk.line),
            hunk: hunk.map(|hunk| hunk.text.clone()),
            evidence: evidence.clone(),
            ..Finding::default()
        };
        for picture in finding.before.iter_mut().chain(&mut finding.after) {
            ledger.save_picture(picture)?;
        }
        if let Some(journey) = &proved.journey {
            let remarks = [&finding.description, &format!("This passes at {base} and fails on the change.")];
            finding.journey_file =
                ledger.save_journey(&identifier(&journey.name, &mut files), &remarks.map(String::as_str), journey)?;
            finding.steps = journey.steps.iter().map(|step| step.action.to_string()).collect();
        }
        findings.push(finding);
    }
    Ok(findings)
}

/// One record for each side and repeat. The first repeat has every journey.
fn record_runs(ledger: &Ledger, proved: &[Proved], own: &[Runs]) -> Result<Vec<EvidenceId>> {
    let mut evidence = Vec::new();
    for repeat in 0..proved.first().map_or(usize::from(!own.is_empty()), |first| first.repeats.len()) {
        let others = own.iter().filter(|runs| repeat == 0 && proved.iter().all(|one| one.name() != runs.change.name));
        let runs = proved.iter().map(|one| &one.repeats[repeat]).chain(others);
        let (base, change): (Vec<_>, Vec<_>) = runs.map(|runs| (runs.base.clone(), runs.change.clone())).unzip();
        evidence.push(ledger.record_journeys(Side::Base, None, repeat as u32 + 1, &base)?);
        evidence.push(ledger.record_journeys(Side::Baseline, None, repeat as u32 + 1, &change)?);
    }
    Ok(evidence)
}

fn sentence(clause: &str) -> String {
    let mut letters = clause.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
