//! Private copies of the app, each served at its own preview URL.

use std::sync::Arc;

use anyhow::Result;
use url::Url;

use crate::cleanup::Cleanup;
use crate::config::{CommandSuite, Config};
use crate::evidence::{CommandResult, JourneyResult};
use crate::patch::Overwrite;
use crate::settings::Settings;

pub struct Sandbox {}

pub struct AppCopy {}

impl Sandbox {
    /// Takes a snapshot of the project and runs `setup` in it. `cleanup` removes everything again.
    pub async fn provision(config: Arc<Config>, settings: &Settings, cleanup: &Cleanup) -> Result<Sandbox> {
        unimplemented!()
    }

    /// Makes a copy that is not yet running. `name` is unique in this sandbox.
    pub async fn copy(&self, name: &str) -> Result<AppCopy> {
        unimplemented!()
    }

    pub fn provider(&self) -> &'static str {
        unimplemented!()
    }

    /// The confinement that was achieved, for the report.
    pub fn isolation(&self) -> String {
        unimplemented!()
    }

    /// What the user should hear once, such as weaker isolation or where a kept sandbox is. Asked at the run's end.
    pub fn notices(&self) -> Vec<String> {
        unimplemented!()
    }
}

impl AppCopy {
    /// Stops the app, restores the snapshot, writes `overwrites`, clears compiled caches, builds, starts and waits until
    /// the app answers. The inner error is the command that failed.
    pub async fn start(&self, overwrites: &[Overwrite]) -> Result<Result<(), CommandResult>> {
        unimplemented!()
    }

    /// The base URL. It stays the same across restarts.
    pub fn url(&self) -> Url {
        unimplemented!()
    }

    /// Headers that the browser must send to reach the preview.
    pub fn preview_headers(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Runs one of the config's fixed commands, such as `reset` or a check, confined like the app.
    pub async fn run(&self, command: &str) -> Result<CommandResult> {
        unimplemented!()
    }

    /// Runs a team's own suite against this copy. Each test case is a result.
    pub async fn run_suite(&self, suite: &CommandSuite) -> Result<Vec<JourneyResult>> {
        unimplemented!()
    }

    /// The present end of the app's log.
    pub async fn log_mark(&self) -> u64 {
        unimplemented!()
    }

    /// What the app wrote after `mark`, cut to a bounded length, with the copy's folder removed from paths.
    pub async fn log_since(&self, mark: u64) -> String {
        unimplemented!()
    }

    /// The file as this copy has it now. The path is relative to the project's folder.
    pub async fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        unimplemented!()
    }
}

/// Runs a team's own suite against a site that is already running, from a scratch copy of the project.
pub async fn run_suite_against(sandbox: &Sandbox, suite: &CommandSuite, url: &Url) -> Result<Vec<JourneyResult>> {
    unimplemented!()
}

/// Takes over the process if proofloop was started as one of its own helpers, such as a relay inside the sandbox.
pub fn run_helper_process() -> Option<std::process::ExitCode> {
    None
}

/// What `doctor` says about the chosen sandbox: what works, or an error that says how to mend it. With `fix` it also
/// deletes cloud sandboxes that were left behind.
pub async fn examine(settings: &Settings, fix: bool) -> Result<String> {
    unimplemented!()
}
