//! Quick, unrecorded trials that tell which edits are worth an attempt.

use std::cmp::Reverse;

use anyhow::Result;
use futures::future::try_join_all;

use super::Referee;
use super::tally::Tally;
use crate::base::hash;
use crate::browser::{Patience, RunOptions};
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::patch::Edit;
use crate::data::record::Refusal;
use crate::diagnose::symptom::is_lost;
use crate::gate::GatedPatch;
use crate::trial::Subject;

/// What a quick, unrecorded trial of some edits showed.
pub enum Screening {
    Refused(Refusal),
    /// It fixes nothing, breaks something, or is known to have failed on this source.
    Failed,
    /// Nothing is fixed, but a failing journey now fails at a later step, or with fewer errors on the way.
    Further(GatedPatch),
    /// Some failing journeys pass, and no visible journey got worse.
    Partial(GatedPatch),
    /// Every visible journey that should pass does.
    Green(GatedPatch),
}

impl Referee<'_> {
    /// Gates the edits and runs the journeys hastily, the first failing one first. Many may run at once.
    pub async fn screen(&self, edits: &[Edit]) -> Result<Screening> {
        let patch = match self.gate(edits) {
            Ok(patch) => patch,
            Err(refusal) => return Ok(Screening::Refused(refusal)),
        };
        if self.earlier.lock().failure_of(&hash::sha256(patch.diff())).is_some() {
            return Ok(Screening::Failed);
        }
        let Some((journey, before)) = self.first_failure() else { return self.screen_with_tests(patch).await };
        let (journey, before) = (&journey, &before);
        let Ok(candidate) = self.lab.quick_copy(&patch.overwrites()).await? else { return Ok(Screening::Failed) };
        let first = candidate.run_once(journey, &self.hasty()).await?;
        if first.unknown.is_some() {
            return Ok(Screening::Failed);
        }
        if !first.passed {
            return Ok(if gets_further(&first, before) { Screening::Further(patch) } else { Screening::Failed });
        }
        let mut results = vec![first];
        let mut others = self.lab.journeys_with_recorded();
        others.retain(|other| !other.hidden && other.name != journey.name);
        for batch in others.chunks(self.lab.jobs.max(1)) {
            results.extend(try_join_all(batch.iter().map(|other| self.run_with_care(&candidate, other))).await?);
            let tally = Tally::of(&self.detection.targets, self.results(), &results);
            if !tally.is_green() && !tally.is_partial() {
                return Ok(Screening::Failed);
            }
        }
        Ok(self.screening(patch, &results))
    }

    /// For failing tests that no journey stands in for. The team's own browser cannot be given swapped responses.
    async fn screen_with_tests(&self, patch: GatedPatch) -> Result<Screening> {
        let Ok(candidate) = self.lab.warm_copy(&patch.overwrites()).await? else { return Ok(Screening::Failed) };
        let failing: Vec<String> = self.failing().map(|result| result.name.clone()).collect();
        let results = candidate.run_tests_for(&failing, &self.lab.options()).await?;
        Ok(if results.is_empty() { Screening::Failed } else { self.screening(patch, &results) })
    }

    /// A hasty red would throw away an edit that has just repaired something, so a journey that was green gets its full time.
    async fn run_with_care(&self, candidate: &Subject, journey: &Journey) -> Result<JourneyResult> {
        let options = self.lab.options();
        let was_green = self.results().iter().any(|result| result.name == journey.name && result.passed);
        candidate.run(journey, &if was_green { options } else { self.hasty() }).await
    }

    fn screening(&self, patch: GatedPatch, results: &[JourneyResult]) -> Screening {
        match Tally::of(&self.detection.targets, self.results(), results) {
            tally if tally.is_green() => Screening::Green(patch),
            tally if tally.is_partial() => Screening::Partial(patch),
            _ => Screening::Failed,
        }
    }

    /// The visible target that is cheapest to try: the one that fails soonest.
    fn first_failure(&self) -> Option<(Journey, JourneyResult)> {
        let with_journey = |result: &JourneyResult| match self.lab.recorded(&result.name) {
            Some(recorded) => Some((recorded.journey, recorded.on_baseline)),
            None => Some((self.lab.suite.visible().iter().find(|it| it.name == result.name)?.clone(), result.clone())),
        };
        self.failing().filter_map(with_journey).min_by_key(|(_, result)| result.steps.len())
    }

    fn failing(&self) -> impl Iterator<Item = &JourneyResult> {
        self.results().iter().filter(|it| !it.passed && !it.hidden && self.detection.targets.contains(&it.name))
    }

    fn hasty(&self) -> RunOptions {
        let options = self.lab.options();
        let patience = if options.patience == Patience::Patient { Patience::Patient } else { Patience::Hasty };
        RunOptions { patience, ..options }
    }
}

fn gets_further(after: &JourneyResult, before: &JourneyResult) -> bool {
    let progress = |result: &JourneyResult| {
        let errors = result.requests.iter().filter(|request| is_lost(request)).count() + result.exceptions.len();
        (result.failure.as_ref().map(|failure| failure.step), Reverse(errors))
    };
    progress(after) > progress(before)
}
