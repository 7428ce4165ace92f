//! A folder with the cell that runs commands in it.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Mutex;

use super::cell::Cell;
use super::overlay::{self, Overlay};
use super::services::Services;
use super::{Ground, bubblewrap, host};
use crate::data::evidence::CommandResult;
use crate::sandbox::commands::{self, Variables};
use crate::sandbox::log::Log;
use crate::sandbox::project::APP;
use crate::sandbox::supervisor;
use crate::sandbox::supervisor::protocol::{Plan, Task};

pub struct Workshop {
    ground: Arc<Ground>,
    folder: PathBuf,
    overlays: Vec<Overlay>,
    network: Network,
    cell: Mutex<Option<Arc<Cell>>>,
    pub log: Log,
}

pub enum Network {
    Open,
    /// These addresses alone, where the confinement can see to that.
    Only(Vec<String>),
}

impl Workshop {
    /// Its processes end when the run does, if not before.
    pub fn new(ground: Arc<Ground>, folder: PathBuf, overlays: Vec<Overlay>, network: Network) -> Arc<Workshop> {
        let cleanup = ground.cleanup.clone();
        let workshop = Arc::new(Workshop { ground, folder, overlays, network, cell: None.into(), log: Log::default() });
        let closing = workshop.clone();
        cleanup.defer(async move { closing.close().await });
        workshop
    }

    /// The cell that is open, or else a new one with these variables, whose app is served on `preview`.
    pub async fn cell(&self, variables: Variables, preview: Option<OwnedFd>) -> Result<Arc<Cell>> {
        let mut slot = self.cell.lock().await;
        if let Some(cell) = &*slot {
            return Ok(cell.clone());
        }
        let Ground { config, confinement, folder, .. } = &*self.ground;
        let services = match &self.network {
            Network::Only(addresses) if confinement.bubblewrap().is_some() => {
                Some(Services::open(self.folder.with_extension("services"), addresses, config.app.port)?)
            }
            _ => None,
        };
        let ports = self.ports(&variables)?;
        let mut command = confinement.confine(&self.folder, services.as_ref(), ports.as_deref())?;
        let plan = Plan {
            grants: confinement.grants(&self.folder, ports),
            folder: self.inside().join(folder),
            variables: self.common_variables().into_iter().chain(variables).collect(),
            own_network: services.is_some(),
            services: services.iter().flat_map(|it| it.routes(Path::new(bubblewrap::SERVICES))).collect(),
        };
        overlay::mount_before(command.arg(supervisor::ARGUMENT), &self.overlays)?;
        let cell = Cell::open(command, &plan, preview, services, &self.log).await?;
        Ok(slot.insert(Arc::new(cell)).clone())
    }

    pub async fn run(&self, cell: &Cell, command: &str) -> Result<CommandResult> {
        let reply = cell.ask(command, commands::command_timeout(&self.ground.config.app), Task::Run).await?;
        Ok(commands::result(command, reply.passed, reply.ending, &self.tidy(&reply.log)))
    }

    /// Runs one command in a cell of its own. Whatever it leaves running has ended when this returns.
    pub async fn run_alone(&self, command: &str, variables: Variables) -> Result<CommandResult> {
        self.close().await?;
        let cell = self.cell(variables, None).await?;
        let result = self.run(&cell, command).await;
        self.close().await?;
        result
    }

    /// Ends every process.
    pub async fn close(&self) -> Result<()> {
        let mut slot = self.cell.lock().await;
        let closed = if let Some(cell) = &*slot { cell.close().await } else { Ok(()) };
        *slot = None;
        closed
    }

    pub fn tidy(&self, output: &str) -> String {
        let folders = [&*self.ground.folder, Path::new(APP)].map(|it| self.inside().join(it).display().to_string());
        commands::tidy(output, &folders)
    }

    /// Where commands see the folder.
    pub fn inside(&self) -> &Path {
        self.ground.confinement.inside(&self.folder)
    }

    /// The ports that commands have reason to connect to: the services', the app's own and its preview's.
    fn ports(&self, variables: &Variables) -> Result<Option<Vec<u16>>> {
        let Network::Only(services) = &self.network else { return Ok(None) };
        let services = services.iter().map(|address| Ok(commands::split_service(address)?.1));
        let own =
            variables.get("PORT").and_then(|port| port.parse().ok()).into_iter().chain(self.ground.config.app.port);
        let preview = variables.get("PROOFLOOP_URL").and_then(|url| url::Url::parse(url).ok()?.port());
        own.chain(preview).map(Ok).chain(services).collect::<Result<_>>().map(Some)
    }

    fn common_variables(&self) -> Variables {
        let Ground { config, confinement, variables: configured, .. } = &*self.ground;
        let mut variables = host::inherited_variables(&config.root(), &self.inside().join(APP));
        let temp = confinement.temp_folder(&self.folder);
        // Download caches would only swell the snapshot.
        let places = [
            ("HOME", self.inside().join("home")),
            ("PIP_CACHE_DIR", temp.join("pip")),
            ("UV_CACHE_DIR", temp.join("uv")),
            ("npm_config_cache", temp.join("npm")),
            ("PROOFLOOP_EXE", confinement.executable().to_owned()),
            ("TMPDIR", temp),
        ];
        variables.extend(places.map(|(name, place)| (name.to_owned(), place.display().to_string())));
        // Without a network, npm's look for a newer npm would only be a wait.
        variables.insert("npm_config_update_notifier".to_owned(), "false".to_owned());
        if matches!(self.network, Network::Open) {
            variables.extend(host::network_variables());
        }
        variables.extend(configured.clone());
        variables
    }
}
