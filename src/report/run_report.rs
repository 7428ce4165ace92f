//! The shape of `run_report.json`. Scripts rely on it: add fields, but never rename or remove one.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::evidence::{CommandResult, JourneyResult, OutsideHost};
use crate::data::patch::Proposal;
use crate::data::record::{
    AttemptOutcome, Decision, Diagnosis, EvidenceId, Probe, ProofRecord, ProofStrength, Recalled, Refusal, Reply, Side,
    Status,
};
use crate::data::settings::Shard;

/// What one run did and found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunReport {
    pub schema_version: u32,
    pub run_id: String,
    pub status: Status,
    pub exit_code: u8,
    pub summary: String,
    /// False if the run was killed or is still going.
    pub finished: bool,
    pub command: String,
    pub scenario: Option<String>,
    pub shard: Option<Shard>,
    /// The revision that the project was compared with.
    pub base: Option<String>,
    /// The commit that the working tree was judged against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The running site that was checked.
    pub url: Option<String>,
    pub inputs: Inputs,
    pub started_at: DateTime<Utc>,
    pub duration_ms: u64,
    /// The first run of the journeys, on the project as it is or on the running site.
    pub baseline: JourneyRun,
    /// The first run with the verified patch, or else with the last patch that ran.
    pub candidate: Option<JourneyRun>,
    /// Every recorded run of the journeys, repeats included.
    pub runs: Vec<Cited<RunOutcome>>,
    pub diagnosis: Option<Cited<Diagnosis>>,
    pub memory_hits: Vec<Cited<Recalled>>,
    pub searches: Vec<Cited<Search>>,
    /// How many candidate edits the searches ran in the browser.
    pub trials: usize,
    pub model_replies: Vec<Cited<Reply>>,
    pub tokens: Tokens,
    pub attempts: Vec<Attempt>,
    /// The probes of the attempt that `candidate` belongs to.
    pub probes: Vec<Cited<Probe>>,
    /// Present only with the status `verified_awaiting_human_approval`.
    pub proof: Option<Cited<ProofRecord>>,
    /// What the proof rests on. Present only for a verified patch, and absent in runs of proofloop 0.1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof_strength: Option<ProofStrength>,
    /// Present only with the status `not_fixed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unproved_suggestion: Option<Cited<UnprovedSuggestion>>,
    /// What `proofloop review` found.
    pub change_review: Option<Cited<crate::data::record::Review>>,
    pub baseline_copy_modified: bool,
    pub original_modified: bool,
    pub browser_provider: String,
    pub browser_version: String,
    pub sandbox_provider: String,
    pub isolation: String,
    /// Every host outside the app that a page contacted or was refused.
    pub outside_hosts: Vec<OutsideHost>,
    pub timings_ms: Timings,
    pub warnings: Vec<String>,
    pub review: Review,
    /// The latest decision.
    pub decision: Option<Cited<HumanDecision>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_decisions: Vec<Cited<HumanDecision>>,
    /// Known only to `show`, since a record alone cannot tell a live run from a killed one.
    #[serde(skip)]
    pub is_running: bool,
    /// What a working tree edits or deletes of the config, the journeys and the tests' files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_tests: Vec<String>,
    /// Why the change's author holds that a journey is wrong, for a person to decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dispute: Option<String>,
    /// The files that the run saved and recorded the hashes of, relative to its folder.
    pub files: Vec<String>,
    /// Every record of `events.jsonl`, in a line each.
    pub evidence: Vec<Evidence>,
}

/// A fact, with the id of the record that holds it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cited<T> {
    #[serde(flatten)]
    pub fact: T,
    pub evidence_id: EvidenceId,
}

/// What the run's results are bound to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Inputs {
    pub proofloop_version: String,
    pub source_sha256: String,
    pub journeys_sha256: String,
    pub config_sha256: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct JourneyRun {
    pub passed: usize,
    pub total: usize,
    /// Absent if no journey ran.
    pub side: Option<Side>,
    pub evidence_id: Option<EvidenceId>,
    pub journeys: Vec<JourneyResult>,
}

/// Which journeys passed in one run, by name.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunOutcome {
    pub side: Side,
    pub attempt: Option<u32>,
    pub repeat: u32,
    pub passed: Vec<String>,
    pub failed: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    pub proposer: String,
    pub candidates: usize,
    pub trials: usize,
    pub summary: String,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

/// One proposal on its way through the gate, the journeys and the proof.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    pub number: u32,
    pub proposer: String,
    /// Absent if the run stopped during the attempt.
    pub outcome: Option<AttemptOutcome>,
    /// Why it ended so.
    pub detail: String,
    pub proposal: Option<Proposal>,
    /// The record that holds the proposal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal_evidence_id: Option<EvidenceId>,
    /// The model's reply that the proposal was read from, as it came.
    pub raw_reply: Option<String>,
    pub tokens: Option<Tokens>,
    pub refusal: Option<Refusal>,
    /// The patch as the gate accepted it.
    pub patch: Option<Cited<Patch>>,
    pub checks: Vec<Cited<CommandResult>>,
    /// The journeys that failed with the patch in any repeat.
    pub failed_journeys: Vec<String>,
    pub probes: Vec<Cited<Probe>>,
    /// The attempt's latest record.
    pub evidence_id: EvidenceId,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Patch {
    pub diff: String,
    pub sha256: String,
    pub changed_files: Vec<String>,
}

/// An edit that makes the journeys pass but was not proved. No command applies it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UnprovedSuggestion {
    pub attempt: u32,
    pub proposer: String,
    pub diff: String,
    /// Why it is unproved.
    pub reason: String,
}

/// The time spent in each stage.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Timings {
    pub provision: u64,
    pub detect: u64,
    pub memory: u64,
    pub diagnose: u64,
    pub patch: u64,
    pub test: u64,
    pub verify: u64,
}

/// What a person needs in order to decide.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub root_cause: String,
    pub changed_files: Vec<String>,
    /// The journeys that went from red to green.
    pub behavior_fixed: Vec<String>,
    pub verification_performed: Vec<Performed>,
    pub verification_results: Vec<Observed>,
    pub remaining_risk: Vec<String>,
    pub human_review_action: String,
    /// True only when every one of `conditions` holds.
    pub ready_for_human_review: bool,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Performed {
    pub evidence_id: EvidenceId,
    pub description: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Observed {
    pub evidence_id: EvidenceId,
    pub result: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    /// `correctness`, `regression`, `patch_policy`, `independent_verification`, `evidence_integrity` or
    /// `complete_review`.
    pub name: String,
    pub holds: bool,
    pub detail: String,
    pub evidence: Vec<EvidenceId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct HumanDecision {
    pub decision: Decision,
    pub by: String,
    pub note: Option<String>,
    /// Whether the patch has been written to the project, with this decision or an earlier one.
    pub applied: bool,
    pub at: DateTime<Utc>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub id: EvidenceId,
    pub at: DateTime<Utc>,
    pub description: String,
    pub result: String,
}

impl RunReport {
    pub fn verified_attempt(&self) -> Option<&Attempt> {
        self.proof.as_ref()?;
        self.attempts.iter().rfind(|attempt| attempt.outcome == Some(AttemptOutcome::Verified))
    }

    /// The patch that the proof is about.
    pub fn verified_patch(&self) -> Option<&Cited<Patch>> {
        self.verified_attempt()?.patch.as_ref()
    }

    /// Whether the status says verified although the record does not meet the conditions for review.
    pub fn is_doubted(&self) -> bool {
        self.status == Status::VerifiedAwaitingHumanApproval && !self.review.ready_for_human_review
    }

    /// The status as a heading.
    pub fn headline(&self) -> &'static str {
        if let Some(headline) = self.headline_of_state().filter(|_| !self.is_doubted()) {
            return headline;
        }
        match self.status {
            _ if self.is_doubted() => "The record does not support this fix",
            Status::Healthy if self.change_review.is_some() => "No regression proved",
            Status::Healthy if self.since.is_some() => "Nothing got worse",
            Status::Healthy => "Healthy",
            Status::VerifiedAwaitingHumanApproval => "Fix verified, awaiting your approval",
            Status::Failing if !self.findings().is_empty() => "Regression proved",
            Status::Failing => "Failing",
            Status::NotFixed => "Not fixed",
            Status::Rejected if self.since.is_some() => "Change rejected",
            Status::Rejected => "Patch rejected",
            Status::Inconclusive => "Inconclusive",
            Status::Error => "Could not run",
            Status::Interrupted => "Interrupted",
        }
    }

    /// Whether the journey failed on the running site, and passed whenever it ran on the project's own copy.
    pub fn fails_only_live(&self, name: &String) -> bool {
        let on = |side| self.runs.iter().filter(move |run| run.side == side);
        on(Side::Live).any(|run| run.failed.contains(name))
            && on(Side::Baseline).any(|run| run.passed.contains(name))
            && !on(Side::Baseline).any(|run| run.failed.contains(name))
    }

    pub fn is_finding(&self, journey: &str) -> bool {
        self.findings().iter().any(|finding| finding.name == journey)
    }

    pub fn findings(&self) -> &[crate::data::record::Finding] {
        self.change_review.as_ref().map_or(&[], |review| &review.findings)
    }
}

impl JourneyRun {
    pub fn new(side: Option<Side>, evidence_id: Option<EvidenceId>, journeys: Vec<JourneyResult>) -> JourneyRun {
        let passed = journeys.iter().filter(|journey| journey.passed).count();
        JourneyRun { passed, total: journeys.len(), side, evidence_id, journeys }
    }

    pub fn failures(&self) -> impl Iterator<Item = &JourneyResult> {
        self.journeys.iter().filter(|journey| !journey.passed)
    }

    pub fn journey(&self, name: &str) -> Option<&JourneyResult> {
        self.journeys.iter().find(|journey| journey.name == name)
    }

    /// Such as `2/3`.
    pub fn score(&self) -> String {
        format!("{}/{}", self.passed, self.total)
    }
}

impl Tokens {
    pub fn total(self) -> u64 {
        self.input + self.output
    }
}

impl std::iter::Sum for Tokens {
    fn sum<I: Iterator<Item = Tokens>>(all: I) -> Tokens {
        all.fold(Tokens::default(), |sum, next| Tokens {
            input: sum.input + next.input,
            output: sum.output + next.output,
        })
    }
}

impl From<&Reply> for Tokens {
    fn from(reply: &Reply) -> Tokens {
        Tokens { input: reply.input_tokens, output: reply.output_tokens }
    }
}

impl<T> std::ops::Deref for Cited<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.fact
    }
}
