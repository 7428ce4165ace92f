//! Copies of the app on this machine.
//!
//! The project is copied once into a snapshot, where `setup` runs. Every start of a copy restores its folder to that
//! snapshot and starts a new confined supervisor, which runs the copy's commands and relays its preview.

mod bubblewrap;
mod cache;
mod confined_folder;
mod confinement;
mod copy;
mod files;
mod host;
mod overlay;
mod seatbelt;
mod services;
mod setup;
mod snapshot;
mod suite;
mod supervisor_handle;

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use self::confinement::Confinement;
pub use self::copy::LocalCopy;
use self::files::Files;
use self::snapshot::{Draft, Snapshot};
use self::suite::SuiteRunner;
use super::commands::{self, Variables};
use super::project;
use super::tree::Listing;
use crate::base::cleanup::Cleanup;
use crate::base::scratch::{self, Scratch};
use crate::data::config::Config;
use crate::data::settings::Settings;

pub struct Local {
    shared: Arc<Shared>,
    snapshot: Arc<Snapshot>,
    idle_runners: Mutex<Vec<SuiteRunner>>,
    /// What to say about a suite that did not test the copy.
    stray_suite: OnceLock<String>,
    kept: bool,
}

/// What everything in one sandbox has in common.
struct Shared {
    config: Arc<Config>,
    /// The project's folder in a copy.
    folder: PathBuf,
    variables: Variables,
    confinement: Confinement,
    scratch: Arc<Scratch>,
    cleanup: Cleanup,
    /// The port that the app was found on, if it ignores `$PORT`.
    found_port: OnceLock<u16>,
    /// Keeps the cached outcome of `setup` in place while copies show it.
    cache_lock: OnceLock<std::fs::File>,
}

impl Local {
    pub async fn provision(config: Arc<Config>, settings: &Settings, cleanup: &Cleanup) -> Result<Local> {
        let (folder, variables) = (project::folder(&config)?, commands::configured_variables(&config.app)?);
        let confinement = detect_confinement(config.clone(), settings).await?;
        let scratch = open_scratch(settings, cleanup)?;
        let (cleanup, found_port, cache_lock) = (cleanup.clone(), OnceLock::new(), OnceLock::new());
        let shared =
            Arc::new(Shared { config, folder, variables, confinement, scratch, cleanup, found_port, cache_lock });
        let mut draft = shared.blocking(|it| Draft::take(&it.config, &it.confinement, it.scratch.path())).await?;
        if let Some(command) = &shared.config.app.setup {
            draft = setup::set_up(&shared, draft, command).await?;
        }
        let inside = shared.confinement.inside(&draft.folder).to_owned();
        let snapshot = Arc::new(spawn_blocking(move || draft.finish(&inside)).await??);
        let (idle_runners, stray_suite) = Default::default();
        Ok(Local { shared, snapshot, idle_runners, stray_suite, kept: settings.keep_sandbox })
    }

    pub fn isolation(&self) -> &'static str {
        self.shared.confinement.describe()
    }

    pub fn notices(&self) -> Vec<String> {
        let Shared { config, confinement, scratch, .. } = &*self.shared;
        let shortfall = confinement.shortfall.as_ref().filter(|_| commands::all(config).next().is_some());
        let weaker =
            shortfall.map(|reason| format!("The app ran with weaker isolation ({}): {reason}.", self.isolation()));
        let kept = self.kept.then(|| format!("The sandbox's files are kept in {}", scratch.path().display()));
        weaker.into_iter().chain(self.stray_suite.get().cloned()).chain(kept).collect()
    }

    fn files(&self, name: &str, listing: Arc<Listing>) -> Files {
        let moved = self.shared.confinement.bubblewrap().is_none();
        Files::new(self.shared.scratch.path().join(name), self.snapshot.clone(), listing, moved)
    }
}

impl Shared {
    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Shared) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let shared = self.clone();
        spawn_blocking(move || work(&shared)).await?
    }
}

/// What `doctor` says about local sandboxes.
pub async fn examine(settings: &Settings) -> Result<String> {
    let folder = std::env::current_dir()?;
    let confinement = detect_confinement(Arc::new(Config { folder, ..Config::default() }), settings).await?;
    let scratch = Scratch::new()?;
    Ok(match (confinement.shortfall.as_ref(), confinement.bubblewrap()) {
        (Some(reason), _) => format!("{}. For full isolation: {reason}", confinement.describe()),
        (_, Some(it)) if overlay::is_supported(it.trial(), scratch.path()) => confinement.describe().to_owned(),
        _ => format!("{}; without overlays, so packages are copied", confinement.describe()),
    })
}

async fn detect_confinement(config: Arc<Config>, settings: &Settings) -> Result<Confinement> {
    let confinement = spawn_blocking(move || Confinement::detect(&config)).await??;
    if let Some(reason) = confinement.shortfall.as_ref().filter(|_| settings.require_isolation) {
        bail!("--require-isolation was given, but {reason}");
    }
    Ok(confinement)
}

fn open_scratch(settings: &Settings, cleanup: &Cleanup) -> Result<Arc<Scratch>> {
    let scratch = Arc::new(Scratch::new()?);
    let janitor = if settings.keep_sandbox {
        scratch.keep()?;
        None
    } else {
        Some(hire_janitor(&scratch)?)
    };
    let sweeping = spawn_blocking(|| scratch::sweep(&std::env::temp_dir()));
    let removed = scratch.clone();
    cleanup.defer(async move {
        let removal = spawn_blocking(move || removed.remove()).await;
        if let Some(mut janitor) = janitor {
            janitor.kill().await?;
        }
        sweeping.await?;
        removal?
    });
    Ok(scratch)
}

/// Starts the process that removes the folder if this one is killed.
fn hire_janitor(scratch: &Scratch) -> Result<tokio::process::Child> {
    let mut janitor = tokio::process::Command::new(std::env::current_exe()?);
    janitor.arg(scratch::JANITOR_ARGUMENT).arg(scratch.path()).env_clear().current_dir("/").process_group(0);
    Ok(janitor.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)
}
