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
mod php;
mod playwright;
mod seatbelt;
mod services;
mod setup;
mod snapshot;
mod suite;
mod supervisor_handle;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::AtomicBool;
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
use super::playwright::Inventory;
use super::project;
use super::tree::Listing;
use crate::base::cleanup::Cleanup;
use crate::base::scratch::{self, Scratch};
use crate::base::text::some_of;
use crate::data::config::{App, Config};
use crate::data::settings::Settings;

pub struct Local {
    shared: Arc<Shared>,
    snapshot: Arc<Snapshot>,
    idle_runners: Mutex<Vec<SuiteRunner>>,
    inventories: Vec<Inventory>,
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
    /// The app was found to answer only over TLS.
    speaks_tls: AtomicBool,
    /// Keeps the cached outcome of `setup` in place while copies show it.
    cache_lock: OnceLock<std::fs::File>,
}

impl Local {
    pub async fn provision(config: Arc<Config>, settings: &Settings, cleanup: &Cleanup) -> Result<Local> {
        let (folder, variables) = (project::folder(&config)?, commands::configured_variables(&config.app)?);
        let confinement = detect_confinement(config.clone(), settings).await?;
        let scratch = open_scratch(settings, cleanup)?;
        let (cleanup, found_port, cache_lock) = (cleanup.clone(), OnceLock::new(), OnceLock::new());
        let shared = Arc::new(Shared {
            config,
            folder,
            variables,
            confinement,
            scratch,
            cleanup,
            found_port,
            speaks_tls: false.into(),
            cache_lock,
        });
        let mut draft = shared.blocking(|it| Draft::take(&it.config, &it.confinement, it.scratch.path())).await?;
        if let Some(command) = &shared.config.app.setup {
            draft = setup::set_up(&shared, draft, command).await?;
        }
        let inside = shared.confinement.inside(&draft.folder).to_owned();
        let snapshot = Arc::new(spawn_blocking(move || draft.finish(&inside)).await??);
        let (idle_runners, inventories, stray_suite) = Default::default();
        let local = Local { shared, snapshot, idle_runners, inventories, stray_suite, kept: settings.keep_sandbox };
        Ok(Local { inventories: local.take_inventories().await?, ..local })
    }

    pub fn inventories(&self) -> &[Inventory] {
        &self.inventories
    }

    /// The config's `[app]`. Where that does not say how to serve the app, a Playwright suite's `webServer` does.
    fn app(&self) -> Result<App> {
        let Shared { config, folder, confinement, .. } = &*self.shared;
        let app = config.app.clone();
        let to_root: PathBuf = folder.iter().skip(1).map(|_| "..").collect();
        let shares_ports = confinement.bubblewrap().is_none();
        for inventory in self.inventories.iter().filter(|_| app.start.is_none() && app.static_folder.is_none()) {
            if let Some(server) = inventory.server(&to_root, shares_ports)? {
                let patience = commands::ready_timeout(&app).max(server.patience).as_secs();
                return Ok(App {
                    start: Some(server.command),
                    env: server.env.into_iter().chain(app.env.clone()).collect(),
                    port: app.port.or(server.port),
                    ready: app.ready.clone().or(server.ready),
                    ready_timeout_seconds: app.ready_timeout_seconds.or(Some(patience)),
                    ..app
                });
            }
        }
        Ok(app)
    }

    pub fn scratch(&self) -> &std::path::Path {
        self.shared.scratch.path()
    }

    pub fn isolation(&self) -> &'static str {
        self.shared.confinement.describe()
    }

    pub fn notices(&self) -> Vec<String> {
        let Shared { config, confinement, scratch, .. } = &*self.shared;
        let shortfall = confinement.shortfall.as_ref().filter(|_| commands::has_any(config));
        let weaker =
            shortfall.map(|reason| format!("The app ran with weaker isolation ({}): {reason}.", self.isolation()));
        let kept = self.kept.then(|| format!("The sandbox's files are kept in {}", scratch.path().display()));
        let others: BTreeSet<&String> = self.inventories.iter().flat_map(|it| &it.other_browsers).collect();
        let others = Vec::from_iter(others);
        let left_out = (!others.is_empty())
            .then(|| format!("Playwright projects that do not use Chromium were left out: {}.", some_of(&others)));
        weaker.into_iter().chain(left_out).chain(self.stray_suite.get().cloned()).chain(kept).collect()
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
    let sweeping = spawn_blocking(|| scratch::sweep(&scratch::parent()));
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
