//! What the probes share: the claim, and its journeys paired with their runs.

use super::Claim;
use crate::evidence::JourneyResult;
use crate::journey::Journey;

pub struct Inquiry<'a> {
    pub claim: &'a Claim<'a>,
    /// Every journey that has steps and passes with the patch.
    pub pairs: Vec<Pair<'a>>,
}

/// A journey, with one run on the baseline and one on the candidate.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub journey: &'a Journey,
    pub before: &'a JourneyResult,
    pub after: &'a JourneyResult,
}

impl<'a> Inquiry<'a> {
    pub fn new(claim: &'a Claim<'a>) -> Inquiry<'a> {
        let pairs = claim.lab.suite.journeys.iter().filter_map(|journey| {
            let find = |results: &'a [JourneyResult]| results.iter().find(|result| result.name == journey.name);
            let pair = Pair { journey, before: find(claim.baseline)?, after: find(claim.first_run)? };
            pair.after.passed.then_some(pair)
        });
        Inquiry { claim, pairs: pairs.collect() }
    }
}

impl Pair<'_> {
    /// The step at which the journey failed on the baseline.
    pub fn failed_step(&self) -> Option<usize> {
        self.before.failure.as_ref().map(|failure| failure.step)
    }
}
