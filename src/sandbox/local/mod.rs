//! Copies of the app on this machine.
//!
//! The project is copied once into a snapshot, where `setup` runs. Every start of a copy restores its folder to that
//! snapshot and opens a new cell: a confined supervisor that runs the copy's commands and relays its preview.

mod bubblewrap;
mod cell;
mod confinement;
mod copy;
mod files;
mod host;
mod overlay;
mod services;
mod setup;
mod snapshot;
mod suite;
mod workshop;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, bail};
use tokio::task::spawn_blocking;

use self::confinement::Confinement;
pub use self::copy::LocalCopy;
use self::files::Files;
use self::snapshot::{Draft, Snapshot};
use self::suite::SuiteRunner;
use super::commands::{self, Variables};
use super::project;
use super::scratch::{self, Scratch};
use super::tree::Listing;
use crate::cleanup::Cleanup;
use crate::config::Config;
use crate::settings::Settings;

pub struct Local {
    ground: Arc<Ground>,
    snapshot: Arc<Snapshot>,
    idle_runners: Mutex<Vec<SuiteRunner>>,
    kept: bool,
}

/// What everything in one sandbox has in common.
struct Ground {
    config: Arc<Config>,
    /// The project's folder in a copy.
    folder: PathBuf,
    variables: Variables,
    confinement: Confinement,
    scratch: Arc<Scratch>,
    cleanup: Cleanup,
    /// The port that the app was found on, if it ignores `$PORT`.
    found_port: OnceLock<u16>,
}

impl Local {
    pub async fn provision(config: Arc<Config>, settings: &Settings, cleanup: &Cleanup) -> Result<Local> {
        let (folder, variables) = (project::folder(&config)?, commands::configured_variables(&config.app)?);
        let confinement = detect_confinement(config.clone(), settings).await?;
        let scratch = open_scratch(settings, cleanup)?;
        let (cleanup, found_port) = (cleanup.clone(), OnceLock::new());
        let ground = Arc::new(Ground { config, folder, variables, confinement, scratch, cleanup, found_port });
        let mut draft = ground.blocking(|it| Draft::take(&it.config, &it.confinement, it.scratch.path())).await?;
        if let Some(command) = &ground.config.app.setup {
            draft = setup::set_up(&ground, draft, command).await?;
        }
        let inside = ground.confinement.inside(&draft.folder).to_owned();
        let snapshot = Arc::new(spawn_blocking(move || draft.finish(&inside)).await??);
        Ok(Local { ground, snapshot, idle_runners: Mutex::default(), kept: settings.keep_sandbox })
    }

    pub fn isolation(&self) -> String {
        self.ground.confinement.describe().to_owned()
    }

    pub fn notices(&self) -> Vec<String> {
        let Ground { config, confinement, scratch, .. } = &*self.ground;
        let shortfall = confinement.shortfall().filter(|_| commands_of(config).next().is_some());
        let weaker =
            shortfall.map(|reason| format!("The app ran with weaker isolation ({}): {reason}.", self.isolation()));
        let kept = self.kept.then(|| format!("The sandbox's files are kept in {}", scratch.path().display()));
        weaker.into_iter().chain(kept).collect()
    }

    fn files(&self, name: &str, listing: Arc<Listing>) -> Files {
        let moved = self.ground.confinement.bubblewrap().is_none();
        Files::new(self.ground.scratch.path().join(name), self.snapshot.clone(), listing, moved)
    }
}

impl Ground {
    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Ground) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let ground = self.clone();
        spawn_blocking(move || work(&ground)).await?
    }
}

/// What `doctor` says about local sandboxes.
pub async fn examine(settings: &Settings) -> Result<String> {
    let folder = std::env::current_dir()?;
    let confinement = detect_confinement(Arc::new(Config { folder, ..Config::default() }), settings).await?;
    let scratch = Scratch::new()?;
    Ok(match (confinement.shortfall(), confinement.bubblewrap()) {
        (Some(reason), _) => format!("{}. For full isolation: {reason}", confinement.describe()),
        (_, Some(it)) if overlay::is_supported(it.trial(), scratch.path()) => confinement.describe().to_owned(),
        _ => format!("{}; without overlays, so packages are copied", confinement.describe()),
    })
}

async fn detect_confinement(config: Arc<Config>, settings: &Settings) -> Result<Confinement> {
    let confinement = spawn_blocking(move || Confinement::detect(&config)).await??;
    if let Some(reason) = confinement.shortfall().filter(|_| settings.require_isolation) {
        bail!("--require-isolation was given, but {reason}");
    }
    Ok(confinement)
}

fn open_scratch(settings: &Settings, cleanup: &Cleanup) -> Result<Arc<Scratch>> {
    let scratch = Arc::new(Scratch::new()?);
    if settings.keep_sandbox {
        scratch.keep()?;
    }
    let sweeping = spawn_blocking(|| scratch::sweep(&std::env::temp_dir()));
    let removed = scratch.clone();
    cleanup.defer(async move {
        spawn_blocking(move || removed.remove()).await??;
        Ok(sweeping.await?)
    });
    Ok(scratch)
}

/// Every command in the config that runs in the sandbox.
fn commands_of(config: &Config) -> impl Iterator<Item = &String> {
    let app = &config.app;
    let single = [&app.setup, &app.build, &app.start, &app.reset, &app.teardown].into_iter().flatten();
    single.chain(&app.checks).chain(config.journeys.command.iter().map(|suite| &suite.run))
}
