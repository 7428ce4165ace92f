//! Takes a proposal through the gate, the journeys and the proof, and records the attempt.

use anyhow::Result;

use crate::gate::{GatedPatch, Refusal};
use crate::patch::{Edit, Proposal};

pub struct Referee<'a> {
    lab: &'a crate::trial::Lab,
}

/// What a quick, unrecorded trial of some edits showed.
pub enum Screening {
    Refused(Refusal),
    /// It fixes nothing, breaks something, or is known to have failed on this source.
    Failed,
    /// Nothing is fixed, but a failing journey now fails at a later step.
    Further(GatedPatch),
    /// Some failing journeys pass, and no visible journey got worse.
    Partial(GatedPatch),
    /// Every visible journey that should pass does.
    Green(GatedPatch),
}

/// How a recorded attempt ended.
pub enum Ruling {
    /// It is proved, or it repairs some failures and is kept as the start of the next repair. The proposer is done.
    Accepted,
    /// `feedback` says exactly why, and is safe to show to a proposer.
    Rejected { feedback: String },
}

impl Referee<'_> {
    /// Gates the edits and runs the journeys hastily, the first failing one first. Many may run at once.
    pub async fn screen(&self, edits: &[Edit]) -> Result<Screening> {
        unimplemented!()
    }

    /// Gates, tests and proves a proposal as a recorded attempt. One at a time.
    pub async fn submit(&self, proposal: Proposal) -> Result<Ruling> {
        unimplemented!()
    }
}
