//! Finds the failures on the baseline, and makes sure that they happen every time.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::check::known;
use super::{Run, listed};
use crate::browser::{Pace, RunOptions};
use crate::data::evidence::JourneyResult;
use crate::data::record::{Event, EvidenceId, Side, Stage};
use crate::referee::{Detection, save_baseline_picture};
use crate::trial::Lab;

pub enum Detected {
    /// Why the baseline cannot be trusted, as a sentence.
    Unsteady(String),
    /// With no targets if nothing fails.
    Steady(Detection),
}

/// The runs on a baseline, by their number from 1.
pub type BaselineRuns = BTreeMap<u32, Vec<JourneyResult>>;

impl Run {
    pub(super) async fn detect(&self, lab: &Lab) -> Result<Detected> {
        self.ledger.timed(Stage::Detect, self.reproduce(lab)).await
    }

    async fn reproduce(&self, lab: &Lab) -> Result<Detected> {
        self.ledger.progress("running the journeys on the baseline");
        let (baseline, journeys) = (lab.baseline(), &lab.suite.journeys);
        let detailed = RunOptions { diagnostics: true, coverage: true, ..lab.options() };
        let mut runs = self.session.baseline_runs(lab, &self.plan.settings.journeys);
        let mut results = match runs.get(&1) {
            Some(results) => {
                self.ledger.warn("The baseline has not changed, so its earlier runs in this session were used again.");
                results.clone()
            }
            None => {
                let mut results = baseline.run_each(journeys, |it| self.pictured(&detailed, it, journeys)).await?;
                results.extend(baseline.run_suites(&[], &detailed).await?);
                known(results)?
            }
        };
        runs.insert(1, results.clone());
        self.require_chosen_journeys(&results)?;
        lab.note_baseline(&results);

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

        let failures: Vec<JourneyResult> = results.iter().filter(is_target).cloned().collect();
        let mut again = Vec::new();
        if let Some(failure) = failures.first() {
            self.ledger.progress("making sure that the failure happens every time");
            // A red run spends much of its time waiting, and history or the search will need a second copy.
            let warm_up = async { if runs.len() == 1 { lab.warm_up(failure).await } else { Ok(()) } };
            let (repeats, ()) = tokio::try_join!(self.repeat(lab, &failures, &runs, &mut evidence), warm_up)?;
            again = repeats.values().flatten().cloned().collect();
            runs.extend(repeats);
        }
        if let Some(why) = doubt_about(&again) {
            return Ok(Detected::Unsteady(why));
        }
        self.session.keep_baseline_runs(lab, chosen, runs);
        // Which tests are worth the cost of coverage is known only once they have failed.
        for covered in again.into_iter().filter(|result| result.from_command && !result.coverage.is_empty()) {
            let first = results.iter_mut().find(|result| result.name == covered.name);
            first.into_iter().for_each(|first| first.coverage.clone_from(&covered.coverage));
        }
        Ok(Detected::Steady(Detection { results, targets, evidence, step_pictures: self.plan.settings.step_pictures }))
    }

    /// Runs the failures until there are `repeats` runs of each. The last is at a person's pace, so there are at least two.
    async fn repeat(
        &self,
        lab: &Lab,
        failures: &[JourneyResult],
        earlier: &BaselineRuns,
        evidence: &mut Vec<EvidenceId>,
    ) -> Result<BaselineRuns> {
        let has_steps = failures.iter().any(|failure| !failure.from_command || failure.recording.is_some());
        let last = lab.config.repair.repeats.max(if has_steps { 2 } else { 1 });
        let runs = (2..=last).map(async |repeat| {
            if let Some((id, results)) = self.recorded(repeat) {
                return Ok((repeat, Some(id), results));
            }
            if let Some(results) = earlier.get(&repeat) {
                return Ok((repeat, None, results.clone()));
            }
            let pace = if repeat == last { Pace::Person } else { Pace::Machine };
            let coverage = repeat == 2 && failures.iter().any(|failure| failure.recording.is_some());
            let options = RunOptions { pace, coverage, ..lab.options() };
            anyhow::Ok((repeat, None, known(lab.baseline().run_again(&lab.suite.journeys, failures, &options).await?)?))
        });
        let mut all = BaselineRuns::new();
        for (repeat, recorded, results) in futures::future::try_join_all(runs).await? {
            evidence.push(match recorded {
                Some(id) => id,
                None => self.ledger.record_journeys(Side::Baseline, None, repeat, &results)?,
            });
            all.insert(repeat, results);
        }
        Ok(all)
    }

    /// A run of the baseline from before this run was resumed.
    fn recorded(&self, wanted: u32) -> Option<(EvidenceId, Vec<JourneyResult>)> {
        if !self.ledger.has(|event| matches!(event, Event::RunResumed)) {
            return None;
        }
        self.ledger.records().into_iter().find_map(|record| match record.event {
            Event::JourneysRun { side: Side::Baseline, attempt: None, repeat, results } if repeat == wanted => {
                Some((record.id, results))
            }
            _ => None,
        })
    }
}

fn verdicts(results: &[JourneyResult]) -> impl Iterator<Item = bool> {
    results.iter().map(|result| result.passed)
}

/// Why no fix can be proved, if a journey that had failed passed in one of these runs.
fn doubt_about(again: &[JourneyResult]) -> Option<String> {
    let passed = again.iter().filter(|result| result.passed);
    let unsteady: BTreeSet<String> =
        passed.clone().filter(|it| it.pauses.is_empty()).map(|it| it.name.clone()).collect();
    if !unsteady.is_empty() {
        let names = listed(&Vec::from_iter(unsteady));
        return Some(format!(
            "{names} failed, then passed on the same code. A failure that comes and goes can prove no fix."
        ));
    }
    let JourneyResult { name, pauses, steps, from_command, .. } = passed.min_by_key(|result| result.hidden)?;
    let describe = |(index, pending): &(usize, String)| format!("{pending} before {}", steps[*index].step);
    let advice = match from_command {
        true => "Make the test wait there, with an `expect` of what shows that the page is ready.",
        false => {
            "Make the journey wait there, with an `expect` of what shows that the page is ready, or with `wait_ms`. If \
             acting at once is the point, put `{ wait_ms = 0 }` before that step."
        }
    };
    Some(format!(
        "{name} acts before the page is ready: it passes at a person's pace, having waited for {}. {advice}",
        listed(&pauses.iter().map(describe).collect::<Vec<_>>())
    ))
}
