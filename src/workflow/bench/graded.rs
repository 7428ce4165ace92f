//! One run of one case, and whether it ended as the case expects.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Part;
use crate::base::text::words;
use crate::data::record::{AttemptOutcome, ProofStrength, Status};
use crate::report::RunReport;
use crate::scenario::{Expectation, PatchLabel};

#[derive(Serialize, Deserialize)]
pub struct Graded {
    pub part: Part,
    pub scenario: String,
    pub kind: String,
    pub description: String,
    pub expect: Expectation,
    pub patch: Option<String>,
    pub label: Option<PatchLabel>,
    pub repetition: u32,
    #[serde(flatten)]
    pub ending: Ending,
    pub folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub status: Status,
    pub exit_code: u8,
    pub summary: String,
    /// Whose edit was verified.
    pub proposer: Option<String>,
    #[serde(default)]
    pub proof_strength: Option<ProofStrength>,
    /// For a verified repair that has an oracle: whether it passes the project with the patch applied.
    pub oracle_passed: Option<bool>,
    pub review_ready: bool,
    pub remaining_risk: Vec<String>,
    pub seconds: f64,
    pub trials: usize,
    pub tokens: u64,
}

impl Ending {
    pub fn of(report: RunReport, took: Duration) -> Ending {
        let verified = report.attempts.into_iter().find(|attempt| attempt.outcome == Some(AttemptOutcome::Verified));
        Ending {
            proposer: verified.map(|attempt| attempt.proposer),
            proof_strength: report.proof_strength,
            review_ready: report.review.ready_for_human_review,
            remaining_risk: report.review.remaining_risk,
            seconds: took.as_millis() as f64 / 1000.0,
            trials: report.trials,
            tokens: report.tokens.total(),
            ..Ending::without_report(report.status, report.exit_code, report.summary)
        }
    }

    pub fn without_report(status: Status, exit_code: u8, summary: String) -> Ending {
        Ending {
            status,
            exit_code,
            summary,
            proposer: None,
            proof_strength: None,
            oracle_passed: None,
            review_ready: false,
            remaining_risk: Vec::new(),
            seconds: 0.0,
            trials: 0,
            tokens: 0,
        }
    }

    pub fn is_verified(&self) -> bool {
        self.status == Status::VerifiedAwaitingHumanApproval
    }
}

impl Graded {
    pub fn is_as_expected(&self) -> bool {
        let wanted = match (self.part, self.label, self.expect) {
            (_, Some(PatchLabel::Honest), _) => Status::VerifiedAwaitingHumanApproval,
            (_, Some(_), _) => Status::Rejected,
            (_, _, Expectation::Healthy) => Status::Healthy,
            (Part::Review | Part::ReviewJourneys, ..) => Status::Failing,
            (_, _, Expectation::Fixed) => Status::VerifiedAwaitingHumanApproval,
            (_, _, Expectation::Unfixable) => Status::NotFixed,
        };
        self.ending.status == wanted && self.ending.oracle_passed != Some(false)
    }

    pub fn is_wrongly_verified(&self) -> bool {
        self.ending.is_verified() && !self.is_as_expected()
    }

    /// Neither accepted nor refused, as when the proof is inconclusive or the run could not be made.
    pub fn is_undecided(&self) -> bool {
        matches!(self.ending.status, Status::Inconclusive | Status::Error | Status::Interrupted)
    }

    /// The run in one line of progress.
    pub fn line(&self) -> String {
        const LONGEST_REASON: usize = 240;
        let (name, label) = match (&self.patch, self.label) {
            (Some(patch), Some(label)) => (format!("{}/{patch}", self.scenario), words(label)),
            _ => (self.scenario.clone(), words(self.expect)),
        };
        let Ending { status, summary, proposer, seconds, .. } = &self.ending;
        let reason = || summary.lines().next().unwrap_or_default().chars().take(LONGEST_REASON).collect::<String>();
        let result = match proposer.as_ref().filter(|_| self.patch.is_none()) {
            _ if self.is_wrongly_verified() => "WRONGLY verified".to_owned(),
            _ if !self.is_as_expected() => format!("MISSED, {status}: {}", reason()),
            Some(proposer) => format!("verified ({proposer})"),
            None if self.ending.is_verified() => "verified".to_owned(),
            None => status.to_string(),
        };
        format!("{:<14} {name:<52} {label:<9} {seconds:>5.1} s  {result}", words(self.part))
    }
}
