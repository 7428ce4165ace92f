//! Everything that can be recorded about a run.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Diagnosis, Probe, ProofRecord, Recalled, Refusal, Reply, Review};
use crate::data::evidence::{CommandResult, JourneyResult};
use crate::data::patch::{Proposal, Proposer};
use crate::data::settings::Settings;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    RunStarted(Box<RunStart>),
    RunResumed,
    Provisioned {
        sandbox_provider: String,
        isolation: String,
        browser_provider: String,
        browser_version: String,
    },
    /// A stage may occur many times. It began `duration_ms` before this record.
    StageEnded {
        stage: Stage,
        duration_ms: u64,
    },
    /// Repeat 1 of a side has every journey; later repeats may have only those that matter.
    JourneysRun {
        side: Side,
        attempt: Option<u32>,
        repeat: u32,
        results: Vec<JourneyResult>,
    },
    Diagnosed(Diagnosis),
    MemoryRecalled {
        hits: Vec<Recalled>,
    },
    ModelReplied(Reply),
    /// A search ended. `trials` counts the candidates that were run.
    Searched {
        proposer: Proposer,
        candidates: usize,
        trials: usize,
        summary: String,
    },
    Proposed {
        attempt: u32,
        proposal: Proposal,
    },
    GateRefused {
        attempt: u32,
        refusal: Refusal,
    },
    GatePassed {
        attempt: u32,
        diff: String,
        patch_sha256: String,
        changed_files: Vec<String>,
    },
    Checked {
        attempt: u32,
        result: CommandResult,
    },
    Probed {
        attempt: u32,
        probe: Probe,
    },
    Proved {
        attempt: u32,
        proof: ProofRecord,
    },
    AttemptEnded {
        attempt: u32,
        outcome: AttemptOutcome,
        detail: String,
    },
    Reviewed(Review),
    /// `file` is relative to the run's folder.
    FileSaved {
        file: String,
        sha256: String,
    },
    IntegrityChecked {
        baseline_copy_modified: bool,
        original_modified: bool,
    },
    Warning {
        message: String,
    },
    RunFinished {
        status: Status,
        summary: String,
        exit_code: u8,
    },
    Decided {
        decision: Decision,
        by: String,
        note: Option<String>,
        applied: bool,
    },
    /// The change edits or deletes these of the config, the journeys and the tests' files.
    TestsChanged {
        names: Vec<String>,
    },
    /// Whoever made the change holds that a journey is wrong, and asks a person to decide.
    Disputed {
        reason: String,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStart {
    pub schema_version: u32,
    pub proofloop_version: String,
    pub run_id: String,
    /// `check`, `repair`, `verify`, `review`, `explore` or `ci`.
    pub command: String,
    /// The scenario's name, if the project is one.
    pub scenario: Option<String>,
    pub config_path: PathBuf,
    pub settings: Settings,
    pub base: Option<String>,
    pub url: Option<String>,
    /// Empty if the project could not be read.
    pub source_sha256: String,
    pub journeys_sha256: String,
    pub config_sha256: String,
    /// Files in the project that took the run's own output, and so are no part of the source.
    pub output_files: Vec<PathBuf>,
    /// The patch that this run proves again was a guess of the built-in search.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub patch_is_guess: bool,
    /// The commit that the working tree is judged against. The three hashes above are then that commit's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The hash of that commit, the working tree and the flags, by which the verdict can be found again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree_sha256: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Provision,
    Detect,
    Memory,
    Diagnose,
    /// Proposing, less the tests and proofs that it asked for.
    Patch,
    Test,
    Verify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The project as it is, in the sandbox. For `review`, the change.
    Baseline,
    Candidate,
    /// A site that was already running, such as a preview deploy.
    Live,
    /// The project at an earlier revision.
    Base,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AttemptOutcome {
    Verified,
    /// It repairs some of the failures, and the next attempts build on it.
    Partial,
    /// It repairs nothing, and nothing was found that it makes worse.
    Harmless,
    GateRefused,
    /// The app did not build or start, or one of its `checks` failed.
    ChecksFailed,
    JourneysFailed,
    ProofRefused,
    /// A guess that is green, but that the journeys do not single out. It is shown as a suggestion.
    Unproved,
    /// A run that the verdict needs stayed unknown, or the proof is weaker than `proof.require` asks.
    Inconclusive,
    /// The proposer names a cause, and says that no edit which it may make is right.
    Declined,
    /// The proposer's answer could not be read as a proposal.
    InvalidReply,
    /// The same edit had already failed on this source.
    Repeated,
    /// The run was killed before the attempt had a result.
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Healthy,
    VerifiedAwaitingHumanApproval,
    Failing,
    NotFixed,
    Rejected,
    Inconclusive,
    Error,
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approved,
    Rejected,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Status::Healthy | Status::VerifiedAwaitingHumanApproval => 0,
            Status::Failing | Status::NotFixed | Status::Rejected | Status::Inconclusive => 1,
            Status::Error => 3,
            Status::Interrupted => crate::base::interrupt::EXIT_CODE,
        }
    }
}

/// The word that reports use.
impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
