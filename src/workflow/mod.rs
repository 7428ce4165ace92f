//! Each command's whole story, and the frame that every run shares.

pub mod ci;
pub mod review;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use url::Url;

use crate::cleanup::Cleanup;
use crate::config::Config;
use crate::evidence::JourneyResult;
use crate::journey::Suite;
use crate::ledger::{Decision, Ledger, Status};
use crate::report::RunReport;
use crate::settings::Settings;
use crate::trial::Lab;

/// What a run is asked to do.
#[derive(Clone, Default)]
pub struct Plan {
    pub command: &'static str,
    pub settings: Settings,
    pub scenario: Option<String>,
    pub base: Option<String>,
    pub url: Option<Url>,
    /// Whether a project without journeys is in order.
    pub journeys_optional: bool,
    /// The exit code for a verified fix.
    pub verified_exit_code: u8,
    /// Show no progress.
    pub quiet: bool,
}

pub struct Run {
    pub plan: Plan,
    pub config: Arc<Config>,
    pub suite: Arc<Suite>,
    pub ledger: Ledger,
    pub cleanup: Cleanup,
}

/// How a workflow ended.
pub struct Conclusion {
    status: Status,
    summary: String,
}

pub struct Finished {
    pub folder: PathBuf,
    pub report: RunReport,
}

impl Conclusion {
    /// Any ending but a verified one, which only a proof can make.
    pub fn new(status: Status, summary: impl Into<String>) -> Conclusion {
        unimplemented!()
    }

    pub fn status(&self) -> Status {
        self.status
    }
}

/// Loads the project, opens a ledger and tells the `story`. However that ends, by error or signal too, it cleans up,
/// writes the reports, remembers the outcomes and exports the trace. It prints nothing on stdout.
pub async fn execute(plan: Plan, story: impl AsyncFnOnce(&Run) -> Result<Conclusion>) -> Result<Finished> {
    unimplemented!()
}

impl Run {
    /// Starts the browser and the baseline side by side.
    pub async fn open_lab(&self) -> Result<Lab> {
        unimplemented!()
    }

    /// Runs and records the visible journeys on a site that is already running.
    pub async fn check_live(&self, url: &Url, extra_headers: &[(String, String)]) -> Result<Vec<JourneyResult>> {
        unimplemented!()
    }

    /// Detects, diagnoses, proposes and proves for the journeys of `lab.suite`. With `base`, history is searched too.
    pub async fn repair(&self, lab: &Lab, base: Option<&str>, issue: Option<&str>) -> Result<Conclusion> {
        unimplemented!()
    }
}

/// The folder that `run` names, as a path or a run id; by default the latest.
pub fn find_run(settings: &Settings, run: Option<&Path>) -> Result<PathBuf> {
    unimplemented!()
}

/// The folders of the project's runs, newest first.
pub fn list_runs(settings: &Settings) -> Result<Vec<PathBuf>> {
    unimplemented!()
}

/// Records a person's decision on a verified run, and with `apply` writes the patch to the project. Returns what to
/// tell them.
pub async fn decide(folder: &Path, decision: Decision, note: Option<String>, apply: bool) -> Result<String> {
    unimplemented!()
}
