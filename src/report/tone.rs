//! The marks and colours that tell good news from bad.

use console::Style;
use serde::Serialize;

use super::State;
use super::run_report::RunReport;
use crate::data::record::{AttemptOutcome, Decision, ProbeOutcome, Status};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Good,
    Bad,
    Doubtful,
    Neutral,
}

impl Tone {
    pub fn of(good: bool) -> Tone {
        if good { Tone::Good } else { Tone::Bad }
    }

    pub fn mark(self) -> &'static str {
        match self {
            Tone::Good => "✓",
            Tone::Bad => "✗",
            Tone::Doubtful => "!",
            Tone::Neutral => "·",
        }
    }

    pub fn style(self) -> Style {
        match self {
            Tone::Good => Style::new().green(),
            Tone::Bad => Style::new().red(),
            Tone::Doubtful => Style::new().yellow(),
            Tone::Neutral => Style::new().dim(),
        }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Tone {
        use Status::*;
        match status {
            Healthy | VerifiedAwaitingHumanApproval => Tone::Good,
            Failing | NotFixed | Rejected | Error => Tone::Bad,
            Inconclusive | Interrupted => Tone::Doubtful,
        }
    }
}

impl From<ProbeOutcome> for Tone {
    fn from(outcome: ProbeOutcome) -> Tone {
        match outcome {
            ProbeOutcome::Passed => Tone::Good,
            ProbeOutcome::Warned | ProbeOutcome::Unknown => Tone::Doubtful,
            ProbeOutcome::Refused => Tone::Bad,
            ProbeOutcome::NotApplicable => Tone::Neutral,
        }
    }
}

impl From<AttemptOutcome> for Tone {
    fn from(outcome: AttemptOutcome) -> Tone {
        use AttemptOutcome::*;
        match outcome {
            Verified | Harmless => Tone::Good,
            Partial | Declined | Unproved | Inconclusive | Interrupted => Tone::Doubtful,
            GateRefused | ChecksFailed | JourneysFailed | ProofRefused | InvalidReply | Repeated => Tone::Bad,
        }
    }
}

/// A verified status is good news only while its record holds up and nobody has rejected it.
impl From<&RunReport> for Tone {
    fn from(report: &RunReport) -> Tone {
        match report.state() {
            _ if report.is_doubted() => Tone::Doubtful,
            State::Applied(Decision::Rejected) => Tone::Doubtful,
            State::Running | State::Decided(Decision::Rejected) => Tone::Neutral,
            _ => Tone::from(report.status),
        }
    }
}
