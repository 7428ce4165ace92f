//! What a proof did and showed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::EvidenceId;
use crate::data::evidence::Picture;

/// The probes of a proof.
pub const PROBE_NAMES: &[&str] = &["patched-code", "vary-journey", "vary-patch", "compare-copies"];

/// The other probes of proofloop 0.1, which `proof.waive` still accepts.
pub const RETIRED_PROBE_NAMES: &[&str] = &[
    "errors",
    "references",
    "access",
    "branches",
    "announcement",
    "pinned-text",
    "silenced-code",
    "sums",
    "runaway",
    "orphans",
    "coverage",
    "early-outcome",
    "writes",
    "cause",
    "inputs",
    "pinned-values",
    "constants",
    "swallowed-errors",
    "validation",
    "escaping",
    "sessions",
    "forgery",
    "edits-kept",
    "other-items",
    "reload",
    "counts",
    "paging",
    "lost-controls",
    "obstacle",
    "parts",
    "walk",
];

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
    /// Absent in runs of proofloop 0.1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<ProofStrength>,
    /// The last good revision, if a reference was made from it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// Steps that would have pinned the patch down, each as a journey file has it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pinning_steps: Vec<String>,
}

/// What a proof rests on, weakest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProofStrength {
    /// The journeys went from red to green, and no experiment reached the changed code.
    #[default]
    Journeys,
    /// There was no reference. The journey and the patch were varied, and nothing told against the patch.
    Experiments,
    /// In every experiment, the patched app behaved like a reference made from the last good revision.
    Reference,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Probe {
    pub name: String,
    pub outcome: ProbeOutcome,
    /// What was done.
    pub description: String,
    /// What it showed.
    pub result: String,
    /// One short line for each variation that was run, such as `Quantity 3 in place of 2`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tried: Vec<String>,
    /// The run that told against the patch, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
}

/// One experiment on which the patched app did the wrong thing.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Counterexample {
    /// As a journey file has them.
    pub steps: Vec<String>,
    /// A journey to keep, relative to the run's folder.
    pub journey_file: Option<String>,
    /// What the patched app was held against.
    pub expected: Observation,
    pub actual: Observation,
}

/// What one copy did in an experiment.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Observation {
    /// The copy in plain words, such as "the patched app".
    pub copy: String,
    /// What it did, as a phrase that follows `copy`: `shows "Total 12"`.
    pub did: String,
    pub picture: Option<Picture>,
}

impl Counterexample {
    /// What each copy did, as a sentence: first the one that the patched app was held against.
    pub fn observed(&self) -> impl Iterator<Item = String> {
        [&self.expected, &self.actual].into_iter().filter_map(Observation::sentence)
    }
}

impl Observation {
    /// Absent if nothing was observed.
    pub fn sentence(&self) -> Option<String> {
        if self.did.is_empty() {
            return None;
        }
        let mut letters = self.copy.chars();
        let initial: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
        Some(format!("{initial}{} {}.", letters.as_str(), self.did.trim_end_matches('.')))
    }
}

/// The steps and what each copy did, a line each, as a proposer is told them.
impl std::fmt::Display for Counterexample {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let lines: Vec<_> = self.steps.iter().cloned().chain(self.observed()).collect();
        f.write_str(&lines.join("\n"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProbeOutcome {
    Passed,
    /// It suspects something that it cannot show, or its refusal was waived.
    Warned,
    Refused,
    NotApplicable,
    /// It could not be run. The probe's `result` says why.
    Unknown,
}
