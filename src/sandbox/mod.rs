//! Private copies of the app, each served at its own preview URL.

mod commands;
mod junit;
mod local;
mod log;
mod project;
mod relay;
mod relocate;
pub mod scratch;
mod static_site;
mod supervisor;
mod tree;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use url::Url;

use self::local::{Local, LocalCopy};
use crate::cleanup::Cleanup;
use crate::config::{CommandSuite, Config};
use crate::evidence::{CommandResult, JourneyResult};
use crate::patch::Overwrite;
use crate::settings::Settings;

pub struct Sandbox {
    local: Arc<Local>,
}

pub struct AppCopy {
    local: Arc<Local>,
    copy: Arc<LocalCopy>,
}

impl Sandbox {
    /// Takes a snapshot of the project and runs `setup` in it. `cleanup` removes everything again.
    pub async fn provision(config: Arc<Config>, settings: &Settings, cleanup: &Cleanup) -> Result<Sandbox> {
        Ok(Sandbox { local: Arc::new(Local::provision(config, settings, cleanup).await?) })
    }

    /// Makes a copy that is not yet running. `name` is unique in this sandbox.
    pub async fn copy(&self, name: &str) -> Result<AppCopy> {
        let copy = LocalCopy::new(&self.local, name)?;
        copy.restore(&[]).await?;
        Ok(AppCopy { local: self.local.clone(), copy })
    }

    pub fn provider(&self) -> &'static str {
        "local"
    }

    /// The confinement that was achieved, for the report.
    pub fn isolation(&self) -> String {
        self.local.isolation()
    }

    /// What the user should hear once, such as weaker isolation or where a kept sandbox is. Asked at the run's end.
    pub fn notices(&self) -> Vec<String> {
        self.local.notices()
    }
}

impl AppCopy {
    /// Stops the app, restores the snapshot, writes `overwrites`, clears compiled caches, builds, starts and waits until
    /// the app answers. The inner error is the command that failed.
    pub async fn start(&self, overwrites: &[Overwrite]) -> Result<Result<(), CommandResult>> {
        self.copy.start(overwrites).await
    }

    /// The base URL. It stays the same across restarts.
    pub fn url(&self) -> Url {
        self.copy.url().clone()
    }

    /// Headers that the browser must send to reach the preview.
    pub fn preview_headers(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Runs one of the config's fixed commands, such as `reset` or a check, confined like the app.
    pub async fn run(&self, command: &str) -> Result<CommandResult> {
        self.copy.run(command).await
    }

    /// Runs a team's own suite against this copy. Each test case is a result.
    pub async fn run_suite(&self, suite: &CommandSuite) -> Result<Vec<JourneyResult>> {
        self.local.run_suite(suite, self.copy.url(), self.copy.variables()).await
    }

    /// The present end of the app's log.
    pub async fn log_mark(&self) -> u64 {
        self.copy.log_mark()
    }

    /// What the app wrote after `mark`, cut to a bounded length, with the copy's folder removed from paths.
    pub async fn log_since(&self, mark: u64) -> String {
        self.copy.log_since(mark)
    }

    /// The file as this copy has it now. The path is relative to the project's folder.
    pub async fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.copy.read(path)
    }
}

/// Runs a team's own suite against a site that is already running, from a scratch copy of the project.
pub async fn run_suite_against(sandbox: &Sandbox, suite: &CommandSuite, url: &Url) -> Result<Vec<JourneyResult>> {
    let variables =
        commands::copy_variables(&commands::unique_name("site"), url.port_or_known_default().unwrap_or_default(), url);
    sandbox.local.run_suite(suite, url, variables).await
}

/// Takes over the process if proofloop was started as one of its own helpers, such as a relay inside the sandbox.
pub fn run_helper_process() -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|argument| argument == supervisor::ARGUMENT)?;
    Some(supervisor::main().map_or_else(
        |error| {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    ))
}

/// What `doctor` says about the chosen sandbox: what works, or an error that says how to mend it. With `fix` it also
/// deletes cloud sandboxes that were left behind.
pub async fn examine(settings: &Settings, fix: bool) -> Result<String> {
    local::examine(settings).await
}
