//! Where a run stands: running, ended, decided or applied. Pages and messages say so only through this.

use serde::{Deserialize, Serialize};

use super::run_report::RunReport;
use crate::data::record::Decision;

/// How a verified run's summary ends, for as long as it is true.
pub const NOT_APPLIED: &str = " Nothing was applied.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    Ended,
    Decided(Decision),
    /// The patch was written to the project. This is the latest decision, which may be a rejection since.
    Applied(Decision),
}

/// What a person can do with a verified run on its page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Apply,
    Approve,
    Reject,
}

impl RunReport {
    pub fn state(&self) -> State {
        match &self.decision {
            Some(decided) if decided.applied => State::Applied(decided.decision),
            Some(decided) => State::Decided(decided.decision),
            None if self.is_running => State::Running,
            None => State::Ended,
        }
    }

    /// A scenario is a temporary copy, and a working tree has its change already.
    fn can_be_applied(&self) -> bool {
        self.scenario.is_none() && self.since.is_none()
    }

    pub fn choices(&self) -> Vec<Choice> {
        let mut choices = match self.state() {
            State::Ended => vec![Choice::Apply, Choice::Approve, Choice::Reject],
            State::Decided(Decision::Approved) => vec![Choice::Apply],
            _ => Vec::new(),
        };
        choices
            .retain(|choice| self.review.ready_for_human_review && (*choice != Choice::Apply || self.can_be_applied()));
        choices
    }

    /// The heading, where the status alone would mislead.
    pub(super) fn headline_of_state(&self) -> Option<&'static str> {
        Some(match self.state() {
            State::Running => "Still running",
            State::Ended => return None,
            State::Decided(Decision::Approved) => "Fix approved",
            State::Decided(Decision::Rejected) => "Fix rejected",
            State::Applied(Decision::Approved) => "Fix approved and applied",
            State::Applied(Decision::Rejected) => "Fix rejected after it was applied",
        })
    }

    /// Where the patch is and what is left to do, unless the status says that. `RUN` stands for the run's folder.
    pub(super) fn action_of_state(&self) -> Option<&'static str> {
        let is_in_working_tree = self.since.is_some();
        Some(match self.state() {
            State::Running => "Wait for the run to end.",
            State::Ended => return None,
            State::Decided(Decision::Approved) if is_in_working_tree => {
                "The change is approved. Commit it when you are ready."
            }
            State::Decided(Decision::Rejected) if is_in_working_tree => {
                "The change was rejected, and is still in the working tree."
            }
            State::Decided(Decision::Approved) if !self.can_be_applied() => "The patch is approved.",
            State::Decided(Decision::Approved) => {
                "The patch is approved. Nothing was applied; `proofloop approve --apply RUN` does that."
            }
            State::Decided(Decision::Rejected) => "The patch was rejected. The project was not changed.",
            State::Applied(Decision::Approved) => "The patch is in the working tree. Commit it when you are ready.",
            State::Applied(Decision::Rejected) => {
                "The patch was rejected, but it had been applied and is still in the working tree. To take it out, give \
                 the run's patch.diff to `git apply --reverse`."
            }
        })
    }

    /// For a run that has not ended, and whose process still holds its folder.
    pub fn mark_as_running(&mut self) {
        self.is_running = true;
        self.summary = "This is what the run has recorded so far.".to_owned();
        self.review.human_review_action = self.action_of_state().unwrap_or_default().to_owned();
    }
}
