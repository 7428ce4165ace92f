//! Finds the failures on the baseline, and makes sure that they happen every time.

use anyhow::Result;

use super::check::require_reset;
use super::{Run, listed};
use crate::browser::RunOptions;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::record::{Event, EvidenceId, Side, Stage};
use crate::referee::{Detection, save_baseline_picture};
use crate::trial::Lab;

pub enum Detected {
    NothingFails,
    /// Why the baseline cannot be trusted, as a sentence.
    Unsteady(String),
    Failures(Detection),
}

impl Run {
    pub(super) async fn detect(&self, lab: &Lab) -> Result<Detected> {
        self.ledger.timed(Stage::Detect, self.reproduce(lab)).await
    }

    async fn reproduce(&self, lab: &Lab) -> Result<Detected> {
        self.ledger.progress("running the journeys on the baseline");
        let (baseline, journeys) = (lab.baseline(), &lab.suite.journeys);
        let detailed = RunOptions { diagnostics: true, coverage: true, ..lab.options() };
        let mut results = baseline.run_each(journeys, |journey| self.pictured(&detailed, journey, journeys)).await?;
        results.extend(baseline.run_commands().await?);
        require_reset(&results)?;
        self.require_chosen_journeys(&results)?;
        lab.note_requests(&results);

        let chosen = &self.plan.settings.journeys;
        let is_target =
            |result: &&JourneyResult| !result.passed && (chosen.is_empty() || chosen.contains(&result.name));
        let targets: Vec<String> = results.iter().filter(is_target).map(|result| result.name.clone()).collect();
        let mut evidence = Vec::new();
        // A resumed run needs the pages' coverage again, but its recorded verdicts stand.
        match self.recorded(1) {
            Some((_, recorded)) if !verdicts(&recorded).eq(verdicts(&results)) => {
                return Ok(Detected::Unsteady("The baseline's verdicts differ from the recorded ones.".to_owned()));
            }
            Some((id, _)) => evidence.push(id),
            None => evidence.push(self.ledger.record_journeys(Side::Baseline, None, 1, &results)?),
        }
        save_baseline_picture(&self.ledger, baseline, &lab.options(), &results, &targets).await?;
        if targets.is_empty() {
            return Ok(Detected::NothingFails);
        }

        self.ledger.progress("making sure that the failure happens every time");
        let repeats = 2..=lab.config.repair.repeats;
        let reruns = repeats.clone().map(async |repeat| match self.recorded(repeat) {
            Some((id, results)) => Ok((Some(id), results)),
            None => anyhow::Ok((None, rerun(lab, &targets).await?)),
        });
        let mut unsteady = Vec::new();
        for (repeat, (id, again)) in repeats.zip(futures::future::try_join_all(reruns).await?) {
            evidence.push(id.map_or_else(|| self.ledger.record_journeys(Side::Baseline, None, repeat, &again), Ok)?);
            unsteady.extend(again.into_iter().filter(|result| result.passed).map(|result| result.name));
        }
        unsteady.sort();
        unsteady.dedup();
        if !unsteady.is_empty() {
            let why = "A failure that comes and goes can prove no fix";
            return Ok(Detected::Unsteady(format!(
                "{} failed, then passed on the same code. {why}.",
                listed(&unsteady)
            )));
        }
        Ok(Detected::Failures(Detection {
            results,
            targets,
            evidence,
            step_pictures: self.plan.settings.step_pictures,
        }))
    }

    /// A run of the baseline from before this run was resumed.
    fn recorded(&self, wanted: u32) -> Option<(EvidenceId, Vec<JourneyResult>)> {
        if !self.ledger.has(|event| matches!(event, Event::RunResumed)) {
            return None;
        }
        self.ledger.records().into_iter().find_map(|record| match record.event {
            Event::JourneysRun { side: Side::Baseline, repeat, results, .. } if repeat == wanted => {
                Some((record.id, results))
            }
            _ => None,
        })
    }
}

fn verdicts(results: &[JourneyResult]) -> impl Iterator<Item = bool> {
    results.iter().map(|result| result.passed)
}

async fn rerun(lab: &Lab, targets: &[String]) -> Result<Vec<JourneyResult>> {
    let journeys: Vec<Journey> = lab.suite.journeys.iter().filter(|it| targets.contains(&it.name)).cloned().collect();
    let mut results = lab.baseline().run_all(&journeys, &lab.options()).await?;
    if journeys.len() < targets.len() {
        results.extend(lab.baseline().run_commands().await?.into_iter().filter(|case| targets.contains(&case.name)));
    }
    Ok(results)
}
