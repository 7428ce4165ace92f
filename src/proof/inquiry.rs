//! What the probes share: the claim, its journeys paired with their runs, and runs that several probes need.

use anyhow::Result;
use tokio::sync::OnceCell;

use super::change::{Change, Rewrite};
use super::trace::{Look, Tour, Trace};
use super::{Claim, steps};
use crate::coverage::Coverage;
use crate::data::evidence::{FailureKind, JourneyResult};
use crate::data::journey::{Action, Journey};
use crate::gate;
use crate::trial::Subject;

/// One fault often fails many journeys. Probes that need runs of their own take this many of them.
const MOST_SAMPLED: usize = 3;

pub struct Inquiry<'a> {
    pub claim: &'a Claim<'a>,
    pub change: Change<'a>,
    /// Every journey that has steps and passes with the patch.
    pub pairs: Vec<Pair<'a>>,
    execution: OnceCell<Coverage>,
}

/// A journey, with one run on the baseline and one on the candidate.
pub struct Pair<'a> {
    pub journey: &'a Journey,
    pub before: &'a JourneyResult,
    pub after: &'a JourneyResult,
    trace_before: OnceCell<Trace>,
    trace_after: OnceCell<Trace>,
}

/// A journey that the patch turns green.
#[derive(Clone, Copy)]
pub struct Repaired<'a> {
    pub pair: &'a Pair<'a>,
    pub journey: &'a Journey,
    /// The step at which it failed on the baseline.
    pub failed: usize,
}

impl<'a> Inquiry<'a> {
    pub fn new(claim: &'a Claim<'a>) -> Inquiry<'a> {
        let pairs = claim.lab.suite.journeys.iter().filter_map(|journey| {
            let find = |results: &'a [JourneyResult]| results.iter().find(|result| result.name == journey.name);
            Some(Pair::new(journey, find(claim.baseline)?, find(claim.first_run).filter(|after| after.passed)?))
        });
        let change = Change::new(claim.source, claim.candidate.patch().files());
        Inquiry { claim, change, pairs: pairs.collect(), execution: OnceCell::new() }
    }

    pub fn repaired(&self) -> Vec<Repaired<'_>> {
        self.pairs
            .iter()
            .filter(|pair| self.claim.targets.contains(&pair.journey.name))
            .filter_map(Pair::repaired)
            .collect()
    }

    /// A few of the repaired journeys that `wanted` takes, each of which failed in its own way.
    pub fn sample(&self, wanted: impl Fn(&Repaired) -> bool) -> Vec<Repaired<'_>> {
        let mut sample: Vec<Repaired> = Vec::new();
        for repaired in self.repaired().into_iter().filter(wanted) {
            if sample.len() < MOST_SAMPLED
                && sample.iter().all(|other| other.failed_action() != repaired.failed_action())
            {
                sample.push(repaired);
            }
        }
        sample
    }

    pub fn baseline(&self) -> &Subject {
        self.claim.lab.baseline()
    }

    pub fn candidate(&self) -> &Subject {
        self.claim.candidate
    }

    pub async fn run(&self, subject: &Subject, journey: &Journey) -> Result<JourneyResult> {
        subject.run(journey, &self.claim.lab.options()).await
    }

    pub async fn passes(&self, subject: &Subject, journey: &Journey) -> Result<bool> {
        Ok(self.run(subject, journey).await?.passed)
    }

    /// Runs a journey, and looks at the page before each action from step `first_look` on and at the end.
    pub async fn trace(&self, subject: &Subject, journey: &Journey, first_look: usize) -> Result<Trace> {
        self.tour(subject, journey).await?.trace(journey, first_look).await
    }

    pub async fn tour(&self, subject: &Subject, journey: &Journey) -> Result<Tour> {
        Tour::open(subject, journey, &self.claim.lab.options()).await
    }

    /// The page that a journey ends on, if it passes.
    pub async fn end_of(&self, subject: &Subject, journey: &Journey) -> Result<Option<Look>> {
        Ok(self.trace(subject, journey, usize::MAX).await?.end().cloned())
    }

    /// Whether the journey passes on the candidate, and `outcome` holds once the page has then come to rest.
    pub async fn holds_after(&self, journey: &Journey, outcome: &Action) -> Result<bool> {
        let mut tour = self.tour(self.candidate(), journey).await?;
        if !tour.follow(journey).await? {
            return Ok(false);
        }
        tour.settle().await?;
        tour.take(outcome).await
    }

    /// The journey on the baseline, up to the step that fails there. It is run once for all probes.
    pub async fn trace_before<'p>(&self, pair: &'p Pair<'_>) -> Result<&'p Trace> {
        let passing = steps::continued(pair.journey, pair.failed_step().unwrap_or(usize::MAX), []);
        pair.trace_before.get_or_try_init(|| self.trace(self.baseline(), &passing, 0)).await
    }

    /// The journey on the candidate. It is run once for all probes.
    pub async fn trace_after<'p>(&self, pair: &'p Pair<'_>) -> Result<&'p Trace> {
        pair.trace_after.get_or_try_init(|| self.trace(self.candidate(), pair.journey, 0)).await
    }

    pub async fn execution(&self) -> &Coverage {
        let Claim { candidate, first_run, .. } = self.claim;
        self.execution.get_or_init(|| Coverage::gather(candidate, first_run, candidate.patch().files())).await
    }

    /// The app with the patch and then `rewrite`, if the gate takes that and it starts.
    pub async fn variant(&self, rewrite: &Rewrite<'_>) -> Result<Option<Subject>> {
        let Claim { lab, source, .. } = self.claim;
        let Ok(patch) = gate::judge_part(&lab.config, source, &self.change.edits_with(rewrite)) else {
            return Ok(None);
        };
        // A team's own suite has its own browser, in which no response can be swapped.
        let started =
            if self.has_command_target() { lab.historical(&patch).await? } else { lab.quick_copy(&patch).await? };
        Ok(started.ok())
    }

    /// Whether the journey passes with `rewrite` on top of the patch, if that can be run.
    pub async fn passes_with(&self, rewrite: &Rewrite<'_>, journey: &Journey) -> Result<Option<bool>> {
        match self.variant(rewrite).await? {
            Some(variant) => Ok(Some(self.passes(&variant, journey).await?)),
            None => Ok(None),
        }
    }

    /// Runs what the patch is claimed to repair, the team's own test cases too.
    pub async fn run_targets(&self, subject: &Subject) -> Result<Vec<JourneyResult>> {
        let journeys: Vec<Journey> = self.repaired().iter().map(|repaired| repaired.journey.clone()).collect();
        let mut results = subject.run_all(&journeys, &self.claim.lab.options()).await?;
        if self.has_command_target() {
            results.extend(subject.run_commands().await?);
        }
        results.retain(|result| self.claim.targets.contains(&result.name));
        Ok(results)
    }

    fn has_command_target(&self) -> bool {
        self.claim.baseline.iter().any(|result| result.from_command && self.claim.targets.contains(&result.name))
    }
}

impl<'a> Pair<'a> {
    pub fn new(journey: &'a Journey, before: &'a JourneyResult, after: &'a JourneyResult) -> Pair<'a> {
        Pair { journey, before, after, trace_before: OnceCell::new(), trace_after: OnceCell::new() }
    }

    /// The step at which the journey failed on the baseline.
    pub fn failed_step(&self) -> Option<usize> {
        self.before.failure.as_ref().map(|failure| failure.step.min(self.journey.steps.len().saturating_sub(1)))
    }

    pub fn repaired(&self) -> Option<Repaired<'_>> {
        Some(Repaired { pair: self, journey: self.journey, failed: self.failed_step()? })
    }
}

impl<'a> Repaired<'a> {
    pub fn name(&self) -> &'a str {
        &self.journey.name
    }

    pub fn action(&self, step: usize) -> &'a Action {
        &self.journey.steps[step].action
    }

    pub fn failed_action(&self) -> &'a Action {
        self.action(self.failed)
    }

    /// The action whose outcome the failed step depends on.
    pub fn cause(&self) -> Option<usize> {
        steps::last_action_before(self.journey, self.failed)
    }

    pub fn was_covered(&self) -> bool {
        self.pair.before.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::Covered)
    }

    /// The failed step as an expectation. An action expects its element to be there.
    pub fn outcome(&self) -> Option<Action> {
        match self.failed_action() {
            expectation if expectation.is_expectation() => Some(expectation.clone()),
            action => Some(steps::expecting(action.target()?)),
        }
    }

    /// The texts that the failed step and the expectations right after it want on the page.
    pub fn wanted_texts(&self) -> Vec<&'a str> {
        let later = self.journey.steps[self.failed + 1..].iter().map(|step| &step.action);
        let wanting = std::iter::once(self.failed_action()).chain(later.take_while(|action| !action.acts()));
        wanting.flat_map(steps::wanted_texts).collect()
    }

    /// Whether the journey is about the app refusing something or reporting a failure.
    pub fn expects_complaint(&self) -> bool {
        steps::expects_complaint(self.journey, self.cause().map_or(0, |cause| cause + 1))
    }
}
