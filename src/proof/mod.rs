//! Decides whether a patch that turns the journeys green is a repair. Nothing else can make a [`Proof`].

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::JourneyResult;
use crate::gate::GatedPatch;
use crate::ledger::{EvidenceId, Ledger};
use crate::source::Source;
use crate::trial::{Lab, Subject};

/// The names that `proof.waive` takes.
pub const PROBE_NAMES: &[&str] = &[];

/// The claim that a patch repairs `targets`, with what has been run so far.
pub struct Claim<'a> {
    pub lab: &'a Lab,
    pub ledger: &'a Ledger,
    pub attempt: u32,
    /// The project without the patch.
    pub source: &'a Source,
    pub patch: &'a GatedPatch,
    /// Started with the patch. It has passed the project's `checks`.
    pub candidate: &'a Subject,
    /// The names of the journeys that were red on the baseline in each of `repeats` runs, and must now be green.
    pub targets: &'a [String],
    /// One run of every journey on the baseline, hidden and command ones too, with diagnostics and coverage.
    pub baseline: &'a [JourneyResult],
    /// The recorded runs on the baseline.
    pub baseline_evidence: &'a [EvidenceId],
    /// The same on the candidate, where all `targets` passed and no journey got worse.
    pub first_run: &'a [JourneyResult],
    pub first_run_evidence: EvidenceId,
}

pub enum Verdict {
    Proved(Proof),
    /// `reason` may be shown to a proposer, so it says nothing of hidden journeys beyond that one failed.
    Refused {
        reason: String,
    },
}

/// The witness that a verified status needs.
pub struct Proof(ProofRecord);

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProofRecord {
    pub patch_sha256: String,
    /// The journeys that went from red to green.
    pub fixed: Vec<String>,
    pub repeats: u32,
    /// The runs and probes that the proof rests on.
    pub evidence: Vec<EvidenceId>,
    pub remaining_risk: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Probe {
    pub name: String,
    pub outcome: ProbeOutcome,
    /// What was done.
    pub description: String,
    /// What it showed.
    pub result: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProbeOutcome {
    Passed,
    /// It suspects something that it cannot show, or its refusal was waived.
    Warned,
    Refused,
    NotApplicable,
}

impl Proof {
    pub fn record(&self) -> &ProofRecord {
        &self.0
    }
}

/// Runs the remaining repeats and the probes, recording each in the ledger.
pub async fn prove(claim: &Claim<'_>) -> Result<Verdict> {
    unimplemented!()
}
