//! Private copies of the app, each served at its own preview URL.

mod collector;
mod commands;
mod daytona;
mod junit;
mod local;
mod log;
pub mod playwright;
mod project;
mod relay;
mod relocate;
mod static_site;
mod supervisor;
mod tree;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::OnceCell;
use url::Url;

#[cfg(test)]
pub use self::collector::Collector;
pub use self::collector::{LineRange, Report, ServerCoverage, can_watch};
use self::daytona::{Daytona, DaytonaCopy};
pub use self::junit::explained as explain_test_failure;
use self::local::{Local, LocalCopy};
use crate::base::cleanup::Cleanup;
use crate::base::scratch;
use crate::data::config::{CommandSuite, Config};
use crate::data::evidence::{CommandResult, JourneyResult};
use crate::data::patch::Overwrite;
use crate::data::settings::{SandboxChoice, Settings};

type Headers = [(String, String)];

/// What a copy is to report of its app. Watching slows the app down, so the default is nothing.
#[derive(Clone, Default)]
pub struct Watch {
    /// The files for [`AppCopy::coverage`].
    pub code: Vec<String>,
    /// Whether [`AppCopy::take_reads`] will be asked.
    pub reads: bool,
}

pub struct Sandbox {
    here: Arc<ThisMachine>,
    daytona: Option<Arc<Daytona>>,
}

/// The local sandbox. Beside a cloud sandbox it only runs suites, and so is made when first needed.
struct ThisMachine {
    config: Arc<Config>,
    settings: Settings,
    cleanup: Cleanup,
    local: OnceCell<Local>,
}

pub struct AppCopy {
    here: Arc<ThisMachine>,
    place: Place,
}

enum Place {
    Local(Arc<LocalCopy>),
    Daytona(Arc<DaytonaCopy>),
}

impl ThisMachine {
    async fn local(&self) -> Result<&Local> {
        self.local.get_or_try_init(|| Local::provision(self.config.clone(), &self.settings, &self.cleanup)).await
    }
}

impl Sandbox {
    /// Takes a snapshot of the project and runs `setup` in it. `cleanup` removes everything again.
    pub async fn provision(config: Arc<Config>, settings: &Settings, cleanup: &Cleanup) -> Result<Sandbox> {
        let here = ThisMachine { config, settings: settings.clone(), cleanup: cleanup.clone(), local: OnceCell::new() };
        let daytona = match settings.sandbox {
            SandboxChoice::Local => {
                here.local().await?;
                None
            }
            SandboxChoice::Daytona if here.config.app.start.is_none() && here.config.app.static_folder.is_none() => {
                return Err(here.config.error_at("app", "on Daytona, [app] needs `static` or `start`"));
            }
            SandboxChoice::Daytona => Some(Arc::new(Daytona::provision(here.config.clone(), settings, cleanup).await?)),
        };
        Ok(Sandbox { here: Arc::new(here), daytona })
    }

    /// Makes a copy that is not yet running. `$PROOFLOOP_COPY` begins with `name`.
    pub async fn copy(&self, name: &str) -> Result<AppCopy> {
        let place = match &self.daytona {
            Some(daytona) => Place::Daytona(DaytonaCopy::new(daytona.clone(), name).await?),
            None => Place::Local(LocalCopy::new(self.here.local().await?, name).await?),
        };
        Ok(AppCopy { here: self.here.clone(), place })
    }

    /// What each of the config's Playwright suites holds.
    pub async fn inventories(&self) -> Result<&[playwright::Inventory]> {
        if self.here.config.journeys.playwright.is_empty() {
            return Ok(&[]);
        }
        Ok(self.here.local().await?.inventories())
    }

    /// Runs a suite against a site that is already running, from a scratch copy of the project.
    pub async fn run_suite(&self, suite: &CommandSuite, url: &Url, headers: &Headers) -> Result<Vec<JourneyResult>> {
        let port = url.port_or_known_default().unwrap_or_default();
        let variables = commands::copy_variables(&commands::unique_name("site"), port, url);
        self.here.local().await?.run_suite(suite, url, headers.to_vec(), variables).await
    }

    /// Like [`Sandbox::run_suite`].
    pub async fn run_playwright(&self, request: &playwright::Request, url: &Url) -> Result<playwright::Output> {
        self.here.local().await?.run_playwright_on_site(request, url).await
    }

    /// Writes a file that no copy can see, and that goes when the sandbox does.
    pub async fn keep_private(&self, name: &str, bytes: &[u8]) -> Result<std::path::PathBuf> {
        let file = self.here.local().await?.scratch().join(name);
        std::fs::write(&file, bytes)?;
        Ok(file)
    }

    pub fn provider(&self) -> &'static str {
        if self.daytona.is_some() { "daytona" } else { "local" }
    }

    /// The confinement that was achieved, for the report.
    pub fn isolation(&self) -> String {
        match (&self.daytona, self.here.local.get()) {
            (None, Some(local)) => local.isolation().to_owned(),
            _ => daytona::ISOLATION.to_owned(),
        }
    }

    /// What the user should hear once, such as weaker isolation or where a kept sandbox is. Asked at the run's end.
    pub fn notices(&self) -> Vec<String> {
        let local = self.here.local.get().into_iter().flat_map(Local::notices);
        self.daytona.iter().flat_map(|daytona| daytona.notices()).chain(local).collect()
    }
}

impl AppCopy {
    /// Stops the app, restores the snapshot, writes `overwrites`, clears compiled caches, builds, starts and waits until
    /// the app answers, for no longer than `patience` and the config allow. The inner error is the command that failed.
    pub async fn start(
        &self,
        overwrites: &[Overwrite],
        watch: &Watch,
        patience: Duration,
    ) -> Result<Result<(), CommandResult>> {
        match &self.place {
            Place::Local(copy) => copy.start(overwrites, watch, patience).await,
            Place::Daytona(copy) => copy.start(overwrites, patience).await,
        }
    }

    /// Gives the running app other files, for one that takes them up by itself. `former` are the overwrites that it has.
    /// False if only a start can do that.
    pub fn swap_files(&self, former: &[Overwrite], overwrites: &[Overwrite]) -> Result<bool> {
        match &self.place {
            Place::Local(copy) => copy.swap_files(former, overwrites),
            Place::Daytona(_) => Ok(false),
        }
    }

    /// The path that shows the app to be up, if one was chosen for that.
    pub fn ready_path(&self) -> Option<&str> {
        match &self.place {
            Place::Local(copy) => copy.ready_path(),
            Place::Daytona(_) => self.here.config.app.ready.as_deref(),
        }
    }

    /// The base URL. It stays the same across restarts.
    pub fn url(&self) -> Url {
        match &self.place {
            Place::Local(copy) => copy.url(),
            Place::Daytona(copy) => copy.url().clone(),
        }
    }

    /// For each further port that the app listens on in its own network, the port of this machine that leads there.
    pub fn routes(&self) -> BTreeMap<u16, u16> {
        match &self.place {
            Place::Local(copy) => copy.routes(),
            Place::Daytona(_) => BTreeMap::new(),
        }
    }

    /// Headers that the browser must send to reach the preview.
    pub fn preview_headers(&self) -> Vec<(String, String)> {
        match &self.place {
            Place::Local(_) => Vec::new(),
            Place::Daytona(_) => vec![(daytona::SKIP_WARNING.0.to_owned(), daytona::SKIP_WARNING.1.to_owned())],
        }
    }

    /// Runs one of the config's fixed commands, such as `reset` or a check, confined like the app.
    pub async fn run(&self, command: &str) -> Result<CommandResult> {
        match &self.place {
            Place::Local(copy) => copy.run(command).await,
            Place::Daytona(copy) => copy.run(command).await,
        }
    }

    /// Runs a team's own suite against this copy. Each test case is a result.
    pub async fn run_suite(&self, suite: &CommandSuite) -> Result<Vec<JourneyResult>> {
        let (local, url, headers) = (self.here.local().await?, self.url(), self.preview_headers());
        let copy = match &self.place {
            Place::Local(copy) => copy,
            Place::Daytona(copy) => return local.run_suite(suite, &url, headers, copy.variables()).await,
        };
        let visits = copy.visits().await?;
        let results = local.run_suite(suite, &url, headers, copy.variables()).await?;
        if copy.visits().await? == visits {
            local.note_stray_suite(suite);
        }
        Ok(results)
    }

    pub async fn run_playwright(&self, request: &playwright::Request) -> Result<playwright::Output> {
        let local = self.here.local().await?;
        match &self.place {
            Place::Local(copy) => local.run_playwright_on_copy(request, copy).await,
            Place::Daytona(copy) => local.run_playwright_on_site(request, copy.url()).await,
        }
    }

    /// The present end of the app's log.
    pub async fn log_mark(&self) -> u64 {
        match &self.place {
            Place::Local(copy) => copy.log_mark(),
            Place::Daytona(copy) => copy.log_mark().await,
        }
    }

    /// What the app wrote after `mark`, cut to a bounded length, with the copy's folder removed from paths.
    pub async fn log_since(&self, mark: u64) -> String {
        match &self.place {
            Place::Local(copy) => copy.log_since(mark),
            Place::Daytona(copy) => copy.log_since(mark).await,
        }
    }

    /// What the server has run of the files that it was started to watch. Daytona reports nothing.
    pub async fn coverage(&self) -> ServerCoverage {
        match &self.place {
            Place::Local(copy) => copy.coverage().await,
            Place::Daytona(_) => ServerCoverage::default(),
        }
    }

    /// The project's files that the app has read since its start or the last call. Daytona reports none, and neither
    /// does a file system that keeps no access times.
    pub fn take_reads(&self) -> Vec<String> {
        match &self.place {
            Place::Local(copy) => copy.take_reads(),
            Place::Daytona(_) => Vec::new(),
        }
    }

    /// The file as this copy has it now. The path is relative to the project's folder.
    pub async fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match &self.place {
            Place::Local(copy) => copy.read(path),
            Place::Daytona(copy) => copy.read(path).await,
        }
    }
}

/// Takes over the process if proofloop was started as one of its own helpers.
pub fn run_helper_process() -> Option<ExitCode> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = match &arguments[..] {
        [role] if role == supervisor::ARGUMENT => supervisor::main(),
        [role, folder] if role == scratch::JANITOR_ARGUMENT => scratch::janitor(folder.as_ref()),
        [role, run] if role == daytona::JANITOR_ARGUMENT => daytona::janitor(&run.to_string_lossy()),
        _ => return None,
    };
    if let Err(error) = &outcome {
        eprintln!("{error:#}");
    }
    Some(if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// What `doctor` says about the chosen sandbox: what works, or an error that says how to mend it. With `fix` it also
/// deletes cloud sandboxes that were left behind.
pub async fn examine(settings: &Settings, fix: bool) -> Result<String> {
    match settings.sandbox {
        SandboxChoice::Local => local::examine(settings).await,
        SandboxChoice::Daytona => daytona::examine(fix).await,
    }
}
