//! Applies, builds, starts and runs: the means that search, proof and review share.

use std::sync::Arc;

use anyhow::Result;
use url::Url;

use crate::browser::{RunOptions, Tab};
use crate::config::Config;
use crate::evidence::{CommandResult, JourneyResult};
use crate::gate::GatedPatch;
use crate::journey::{Journey, Suite};
use crate::patch::Overwrite;

/// A browser, a running baseline and a pool of candidate copies.
pub struct Lab {
    pub config: Arc<Config>,
    pub suite: Arc<Suite>,
    /// How many journeys run at once. The lab enforces it, so callers may start more.
    pub jobs: usize,
}

/// A running app that journeys can be run on. A candidate's copy goes back to the pool when this is dropped.
pub struct Subject {}

/// A running subject, or the command that kept it from starting.
pub type Started = Result<Subject, CommandResult>;

/// A tab on a subject. It dereferences to [`Tab`].
pub struct Visit {
    tab: Tab,
}

impl Lab {
    pub fn baseline(&self) -> &Subject {
        unimplemented!()
    }

    /// The config's timeout, headers and hosts, with no pictures, diagnostics or coverage.
    pub fn options(&self) -> RunOptions {
        unimplemented!()
    }

    /// A copy with the patch applied, freshly built and started.
    pub async fn candidate(&self, patch: &GatedPatch) -> Result<Started> {
        unimplemented!()
    }

    /// Like [`Lab::candidate`], but files that the app serves as they are may be swapped in the browser instead of
    /// restarting. Good for screening and probing, never for a verdict.
    pub async fn quick_candidate(&self, patch: &GatedPatch) -> Result<Started> {
        unimplemented!()
    }

    /// A copy with files as the project's own history has them, or with none, a fresh baseline. It proves no patch.
    pub async fn historical(&self, overwrites: &[Overwrite]) -> Result<Started> {
        unimplemented!()
    }
}

impl Subject {
    pub fn url(&self) -> Url {
        unimplemented!()
    }

    /// Runs `reset`, then the journey. The result has the server's log, and its secrets are masked.
    pub async fn run(&self, journey: &Journey, options: &RunOptions) -> Result<JourneyResult> {
        unimplemented!()
    }

    /// Runs the journeys in parallel where the app allows it. The results are in the same order.
    pub async fn run_all(&self, journeys: &[Journey], options: &RunOptions) -> Result<Vec<JourneyResult>> {
        unimplemented!()
    }

    /// Runs the config's `[[journeys.command]]` suites.
    pub async fn run_commands(&self) -> Result<Vec<JourneyResult>> {
        unimplemented!()
    }

    /// Runs `reset` and opens a tab. It takes one of the lab's `jobs` until dropped, so never hold one visit while
    /// waiting for another.
    pub async fn open(&self, journey: &Journey, options: &RunOptions) -> Result<Visit> {
        unimplemented!()
    }

    /// The file as this subject's copy has it now.
    pub async fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        unimplemented!()
    }

    /// The body that the app answers with for a URL from evidence, if it answers with success.
    pub async fn fetch(&self, url: &str) -> Option<Vec<u8>> {
        unimplemented!()
    }
}

impl Visit {
    pub async fn finish(self) -> Result<JourneyResult> {
        unimplemented!()
    }
}

impl std::ops::Deref for Visit {
    type Target = Tab;

    fn deref(&self) -> &Tab {
        &self.tab
    }
}

impl std::ops::DerefMut for Visit {
    fn deref_mut(&mut self) -> &mut Tab {
        &mut self.tab
    }
}
