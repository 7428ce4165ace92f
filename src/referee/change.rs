//! Judges a working tree's change, which may repair some failures or none, and may have edited the tests.

use anyhow::Result;

use super::tally::Tally;
use super::{Accepted, Ending, Referee, Tested, ending_of, record_diagnosis};
use crate::base::text::some_of;
use crate::data::evidence::JourneyResult;
use crate::data::patch::Proposal;
use crate::data::record::{AttemptOutcome, Stage};
use crate::gate::GatedPatch;
use crate::proof::{self, Proof, Verdict};
use crate::trial::Subject;

/// A shorter name of a file, such as `app`, is in too many addresses to tell anything.
const SHORTEST_TELLING_NAME: usize = 4;

/// Each reason is safe to show to the change's author.
pub enum ChangeVerdict {
    Proved(Proof),
    /// Nothing was red, and nothing got worse.
    Harmless,
    StillRed(String),
    Rejected(String),
    Inconclusive(String),
}

impl Referee<'_> {
    pub async fn judge_change(&self, proposal: Proposal, patch: &GatedPatch) -> Result<ChangeVerdict> {
        if patch.overwrites().is_empty() {
            // The app is the baseline itself.
            let tally = Tally::of(&self.detection.targets, self.results(), self.results());
            record_diagnosis(self.ledger, self.original, &self.lab.suite, self.results())?;
            return Ok(self.against(&tally, self.lab.baseline()).await?.unwrap_or(ChangeVerdict::Harmless));
        }
        let attempt = self.begin(proposal)?;
        self.record_passed(attempt, patch)?;
        let (ending, verdict) =
            match self.ledger.timed(Stage::Test, self.test(attempt, patch, &self.nearest(patch))).await? {
                Ok(tested) => self.weigh(attempt, &tested).await?,
                Err(ending) => (ending, None),
            };
        self.end(attempt, ending.clone())?;
        Ok(match (verdict, self.accepted.lock().take(), ending) {
            (Some(verdict), ..) => verdict,
            (_, Some(Accepted::Proved(proof)), _) => ChangeVerdict::Proved(proof),
            (.., (AttemptOutcome::Harmless, _)) => ChangeVerdict::Harmless,
            (.., (AttemptOutcome::Inconclusive, reason)) => ChangeVerdict::Inconclusive(reason),
            (.., (_, reason)) => ChangeVerdict::Rejected(reason),
        })
    }

    /// The passing journeys that met an address or script which is named like a changed file. If they are few, they
    /// run first, so that a change which breaks one is refused soon.
    fn nearest(&self, patch: &GatedPatch) -> Vec<JourneyResult> {
        let paths = patch.overwrites().into_iter().map(|overwrite| overwrite.path);
        let stems = paths.filter_map(|path| Some(std::path::Path::new(&path).file_stem()?.to_str()?.to_owned()));
        let stems: Vec<String> = stems.filter(|stem| stem.len() >= SHORTEST_TELLING_NAME).collect();
        let is_near = |result: &&JourneyResult| {
            let mut urls = result.requests.iter().map(|it| &it.url).chain(result.coverage.iter().map(|it| &it.url));
            result.passed && urls.any(|url| stems.iter().any(|stem| url.contains(stem)))
        };
        let near: Vec<JourneyResult> = self.results().iter().filter(is_near).cloned().collect();
        if near.len() * 2 <= self.results().len() { near } else { Vec::new() }
    }

    /// How the attempt ends, and the verdict if that does not tell it.
    async fn weigh(&self, attempt: u32, tested: &Tested) -> Result<(Ending, Option<ChangeVerdict>)> {
        let tally = Tally::of(&self.detection.targets, self.results(), &tested.results);
        let against = self.against(&tally, &tested.candidate).await?;
        let failed = (AttemptOutcome::JourneysFailed, tally.describe());
        if against.is_some() {
            self.diagnose(tested)?;
        }
        match against {
            Some(ChangeVerdict::Rejected(_)) => return Ok((failed, against)),
            None if !tally.fixed.is_empty() => {
                let fixed: Vec<String> = tally.fixed.iter().map(|result| result.name.clone()).collect();
                return Ok((self.prove(self.claim(attempt, tested, &fixed).await?, tally.describe()).await?, None));
            }
            _ => {}
        }
        // A failure that stays as it was says nothing of what else the change may have broken.
        let claim = self.claim(attempt, tested, &[]).await?;
        Ok(match (self.ledger.timed(Stage::Verify, Box::pin(proof::compare(&claim))).await?, against) {
            (Err(verdict @ Verdict::Refused { .. }), _) | (Err(verdict), None) => (ending_of(verdict), None),
            (_, Some(still_red)) => (failed, Some(still_red)),
            (Ok(risks), None) => {
                risks.into_iter().for_each(|risk| self.ledger.warn(risk));
                ((AttemptOutcome::Harmless, "no journey got worse".to_owned()), None)
            }
        })
    }

    /// The verdict if these results on `copy` leave nothing to prove.
    async fn against(&self, tally: &Tally<'_>, copy: &Subject) -> Result<Option<ChangeVerdict>> {
        let red: Vec<&JourneyResult> = [&tally.still_red[..], &tally.broken].concat();
        let red_tests = names(red.iter().copied().filter(|it| it.from_command && !self.lab.is_added(&it.name)));
        let as_edited = copy.failing_as_edited(&red_tests, &self.lab.options()).await?;
        let mut silenced = names(red.iter().copied().filter(|it| self.lab.suite.edited.contains(&it.name)));
        silenced.extend(red_tests.into_iter().filter(|name| as_edited.as_ref().is_some_and(|it| !it.contains(name))));
        let mut newly_red = as_edited.unwrap_or_default();
        newly_red.retain(|name| red.iter().all(|result| result.name != *name));
        // A change claims to make its own tests pass, and a hidden journey is there to catch half a fix.
        let must_pass = |result: &&JourneyResult| result.hidden || self.lab.is_added(&result.name);
        Ok(if !silenced.is_empty() {
            Some(ChangeVerdict::Rejected(format!(
                "The change edits, skips or deletes what fails as it was written: {}. Fix the app instead. Only a \
                 person can accept a changed test, with --accept-test-changes.",
                some_of(&silenced)
            )))
        } else if !tally.broken.is_empty() {
            let broken = names(tally.broken.iter().copied());
            Some(ChangeVerdict::Rejected(format!("The change breaks {}, which passed before.", some_of(&broken))))
        } else if !newly_red.is_empty() {
            Some(ChangeVerdict::StillRed(format!("Failing as the change has edited it: {}.", some_of(&newly_red))))
        } else if tally.still_red.iter().any(must_pass) || tally.fixed.is_empty() && !tally.still_red.is_empty() {
            let red = names(tally.still_red.iter().copied());
            Some(ChangeVerdict::StillRed(format!("Failing with and without the change: {}.", some_of(&red))))
        } else {
            None
        })
    }
}

fn names<'a>(results: impl Iterator<Item = &'a JourneyResult>) -> Vec<String> {
    results.map(|result| if result.hidden { "a hidden journey".to_owned() } else { result.name.clone() }).collect()
}
