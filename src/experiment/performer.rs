//! Performs scripts with the patience that the app needs.

use anyhow::Result;

use super::Setup;
use super::script::{Outcome, Script};
use super::variations::mix::Mix;
use crate::browser::RunOptions;
use crate::coverage::{Coverage, Left};
use crate::page::driver::hasty;
use crate::trial::Subject;

pub struct Performer<'a> {
    hasty: RunOptions,
    patient: RunOptions,
    setup: &'a Setup<'a>,
}

impl<'a> Performer<'a> {
    pub fn new(setup: &'a Setup<'a>) -> Performer<'a> {
        Performer { hasty: hasty(setup.lab), patient: setup.lab.options(), setup }
    }

    /// For an app that takes its time, as with a message that a timer shows.
    pub fn slow_down(&mut self) {
        self.hasty = self.patient.clone();
    }

    pub async fn perform(&self, script: &Script, copy: &Subject) -> Result<Outcome> {
        script.perform(copy, &self.hasty, &self.patient).await
    }

    pub async fn improvise(&self, mix: &mut Mix<'_>, copy: &Subject) -> Result<Outcome> {
        Box::pin(mix.opening().improvise(copy, &self.hasty, |latest| mix.next(latest))).await
    }

    /// Performs the script on the candidate, and sees what of the patched files it runs where something is `left`.
    pub async fn watch(&self, script: &Script, left: Left) -> Result<(Outcome, Coverage)> {
        let candidate = self.setup.candidate;
        if left == Left::Nowhere || !self.setup.patch.touches_code() {
            return Ok((self.perform(script, candidate).await?, Coverage::default()));
        }
        // A restart clears the server's coverage, so it comes before the mark.
        let _ = candidate.refresh().await?;
        let mark = Coverage::mark(candidate).await;
        let [hasty, patient] = [&self.hasty, &self.patient]
            .map(|options| RunOptions { coverage: left == Left::Anywhere, ..options.clone() });
        let outcome = script.perform(candidate, &hasty, &patient).await?;
        let results = if let Outcome::Made(run) = &outcome { std::slice::from_ref(&run.evidence) } else { &[] };
        let coverage = Coverage::since(mark, candidate, results, candidate.patch().files()).await;
        Ok((outcome, coverage))
    }
}
