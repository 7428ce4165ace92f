//! Proposers guess at edits. Each hands its guesses to the referee, and returns whether one was accepted.

pub mod builtin;
pub mod command;
pub mod history;
pub mod model;
mod order;

use crate::data::config::Config;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::record::{Diagnosis, Recalled};
use crate::data::settings::Settings;
use crate::ledger::Ledger;
use crate::referee::Referee;
use crate::source::Source;
use crate::trial::Lab;

pub use order::Proposers;

/// All that a proposer may know about a failure. Hidden journeys are not part of it.
pub struct Case<'a> {
    pub config: &'a Config,
    pub settings: &'a Settings,
    /// The project, with any repair that was accepted earlier in this run.
    pub source: &'a Source,
    pub journeys: &'a [Journey],
    /// One run of the visible journeys on `source`, with diagnostics and coverage. The failed ones are to be repaired.
    pub results: &'a [JourneyResult],
    pub diagnosis: &'a Diagnosis,
    /// A bug report. Untrusted.
    pub issue: Option<&'a str>,
    pub hints: &'a [Recalled],
    pub referee: &'a Referee<'a>,
    pub lab: &'a Lab,
    pub ledger: &'a Ledger,
}

impl Case<'_> {
    pub fn failures(&self) -> impl Iterator<Item = &JourneyResult> {
        self.results.iter().filter(|result| !result.passed)
    }
}
