//! All that a proposer may know and do. The lab, the ledger and hidden journeys are out of its reach.

use anyhow::Result;

use crate::browser::RunOptions;
use crate::coverage::Footprint;
use crate::data::config::Config;
use crate::data::evidence::{JourneyResult, Picture};
use crate::data::journey::Journey;
use crate::data::patch::{Edit, Proposal, Proposer};
use crate::data::record::{Diagnosis, Event, Recalled, Refusal, Reply};
use crate::data::settings::Settings;
use crate::gate::GatedPatch;
use crate::history::History;
use crate::ledger::Ledger;
use crate::llm::{Model, Prompt};
use crate::referee::{Referee, Ruling, Screening};
use crate::source::Source;
use crate::trial::Lab;

/// A failure to repair.
pub struct Case<'a> {
    pub config: &'a Config,
    pub settings: &'a Settings,
    /// The project, with any repair that was accepted earlier in this run.
    pub source: &'a Source,
    pub journeys: &'a [Journey],
    /// One run of the visible journeys on `source`, with diagnostics and coverage. The failed ones are to be repaired.
    pub results: &'a [JourneyResult],
    /// What those that failed use of `source`, in a large project.
    pub footprint: Option<&'a Footprint>,
    pub diagnosis: &'a Diagnosis,
    /// A bug report. Untrusted.
    pub issue: Option<&'a str>,
    pub hints: &'a [Recalled],
    pub means: Means<'a>,
}

/// What a case's verbs work with. Only this file can look inside.
pub struct Means<'a> {
    referee: &'a Referee<'a>,
    lab: &'a Lab,
    ledger: &'a Ledger,
}

impl<'a> Means<'a> {
    pub fn new(referee: &'a Referee<'a>, lab: &'a Lab, ledger: &'a Ledger) -> Means<'a> {
        Means { referee, lab, ledger }
    }
}

impl Case<'_> {
    pub fn failures(&self) -> impl Iterator<Item = &JourneyResult> {
        self.results.iter().filter(|result| !result.passed)
    }

    /// How many trials are worth running at once.
    pub fn jobs(&self) -> usize {
        self.means.lab.jobs.max(1)
    }

    /// See [`Referee::screen`].
    pub async fn screen(&self, edits: &[Edit]) -> Result<Screening> {
        self.means.referee.screen(edits).await
    }

    /// See [`Referee::submit`].
    pub async fn submit(&self, proposal: Proposal) -> Result<Ruling> {
        self.means.referee.submit(proposal).await
    }

    /// See [`Referee::refuse`].
    pub fn refuse(&self, proposal: Proposal, refusal: Refusal) -> Result<Ruling> {
        self.means.referee.refuse(proposal, refusal)
    }

    /// See [`Referee::invalid_reply`].
    pub fn invalid_reply(&self, proposer: Proposer, detail: &str) -> Result<()> {
        self.means.referee.invalid_reply(proposer, detail)
    }

    /// See [`Referee::decline`].
    pub fn decline(&self, proposal: Proposal) -> Result<()> {
        self.means.referee.decline(proposal)
    }

    /// With the patch: fresh evidence for the journeys that failed, beside the old evidence for those that passed.
    pub async fn observe(&self, patch: &GatedPatch) -> Result<Option<Vec<JourneyResult>>> {
        let lab = self.means.lab;
        let Ok(subject) = lab.quick_copy(&patch.overwrites()).await? else { return Ok(None) };
        let failed = |journey: &&Journey| self.failures().any(|result| result.name == journey.name);
        let journeys: Vec<Journey> = lab.journeys_with_recorded().iter().filter(failed).cloned().collect();
        let options = RunOptions { diagnostics: true, coverage: true, ..lab.options() };
        let mut results = subject.run_all(&journeys, &options).await?;
        results.extend(self.results.iter().filter(|result| result.passed).cloned());
        Ok(Some(results))
    }

    /// What changed since the journeys last passed.
    pub fn history(&self) -> &History<'_> {
        self.means.referee.history()
    }

    /// See [`Model::sample`].
    pub async fn ask(&self, model: &Model, write: impl Fn() -> Result<Prompt>, count: usize) -> Result<Vec<Reply>> {
        model.sample(write, count, self.means.ledger).await
    }

    /// See [`Model::prompt_budget`].
    pub fn prompt_budget(&self, model: &Model) -> u64 {
        model.prompt_budget(self.means.ledger)
    }

    /// The bytes of a result's picture, which may by now be only in the run's folder.
    pub fn png(&self, picture: &Picture) -> Option<Vec<u8>> {
        if picture.png.is_empty() {
            return std::fs::read(self.means.ledger.folder().join(picture.file.as_ref()?)).ok();
        }
        Some(picture.png.to_vec())
    }

    pub fn progress(&self, text: &str) {
        self.means.ledger.progress(text);
    }

    pub fn warn(&self, message: String) {
        self.means.ledger.warn(message);
    }

    /// Records that a search has ended. `trials` counts the candidates that were run.
    pub fn note_search(&self, proposer: Proposer, candidates: usize, trials: usize, summary: String) -> Result<()> {
        self.means.ledger.record(Event::Searched { proposer, candidates, trials, summary }).map(drop)
    }

    /// Keeps what a coding agent wrote in the run's folder.
    pub fn save_agent_log(&self, output: &str) -> Result<()> {
        let ledger = self.means.ledger;
        ledger.save(&format!("agent-{}.log", ledger.records().len()), output.as_bytes()).map(drop)
    }
}
