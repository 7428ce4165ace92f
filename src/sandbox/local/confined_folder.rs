//! A folder with the supervisor that runs commands in it.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Mutex;

use super::overlay::{self, Overlay};
use super::services::Services;
use super::supervisor_handle::SupervisorHandle;
use super::{Shared, bubblewrap, host, php};
use crate::data::evidence::CommandResult;
use crate::sandbox::commands::{self, Variables};
use crate::sandbox::log::Log;
use crate::sandbox::project::APP;
use crate::sandbox::supervisor::ARGUMENT;
use crate::sandbox::supervisor::protocol::{Plan, Task};

pub struct ConfinedFolder {
    shared: Arc<Shared>,
    folder: PathBuf,
    overlays: Vec<Overlay>,
    network: Network,
    /// See [`ConfinedFolder::show`].
    mounts: parking_lot::Mutex<Vec<(PathBuf, PathBuf)>>,
    supervisor: Mutex<Option<Arc<SupervisorHandle>>>,
    pub log: Log,
}

pub enum Network {
    Open,
    /// These addresses alone, where the confinement can see to that.
    Only(Vec<String>),
}

impl ConfinedFolder {
    /// Its processes end when the run does, if not before.
    pub fn new(shared: Arc<Shared>, folder: PathBuf, overlays: Vec<Overlay>, network: Network) -> Arc<ConfinedFolder> {
        let cleanup = shared.cleanup.clone();
        let confined = Arc::new(ConfinedFolder {
            shared,
            folder,
            overlays,
            network,
            mounts: Vec::new().into(),
            supervisor: None.into(),
            log: Log::default(),
        });
        let closing = confined.clone();
        cleanup.defer(async move { closing.close().await });
        confined
    }

    /// Under bubblewrap, the next supervisor sees each place of this machine at a path of the folder, in this order.
    pub fn show(&self, mounts: Vec<(PathBuf, PathBuf)>) {
        *self.mounts.lock() = mounts;
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The supervisor that is running, or else a new one with these variables, whose app is served on `preview`.
    pub async fn supervisor(&self, variables: Variables, preview: Option<OwnedFd>) -> Result<Arc<SupervisorHandle>> {
        let mut slot = self.supervisor.lock().await;
        if let Some(supervisor) = &*slot {
            return Ok(supervisor.clone());
        }
        let Shared { config, confinement, folder, .. } = &*self.shared;
        let services = match &self.network {
            Network::Only(addresses) if confinement.bubblewrap().is_some() => {
                Some(Services::open(self.folder.with_extension("services"), addresses, config.app.port)?)
            }
            _ => None,
        };
        let ports = self.ports(&variables)?;
        php::write_settings(&self.folder.join("tmp"))?;
        let mut command =
            confinement.confine(&self.folder, services.as_ref(), ports.as_deref(), &self.mounts.lock())?;
        let plan = Plan {
            grants: confinement.grants(&self.folder, ports),
            folder: self.inside().join(folder),
            variables: self.common_variables().into_iter().chain(variables).collect(),
            own_network: services.is_some(),
            services: services.iter().flat_map(|it| it.routes(Path::new(bubblewrap::SERVICES))).collect(),
        };
        overlay::mount_before(command.arg(ARGUMENT), &self.overlays)?;
        let supervisor = SupervisorHandle::open(command, &plan, preview, services, &self.log).await?;
        Ok(slot.insert(Arc::new(supervisor)).clone())
    }

    pub async fn run(&self, supervisor: &SupervisorHandle, command: &str) -> Result<CommandResult> {
        let reply = supervisor.ask(command, commands::command_timeout(&self.shared.config.app), Task::Run).await?;
        Ok(commands::result(command, reply.passed, reply.ending, &self.tidy(&reply.log)))
    }

    /// Runs one command under a supervisor of its own. Whatever it leaves running has ended when this returns.
    pub async fn run_alone(&self, command: &str, variables: Variables) -> Result<CommandResult> {
        self.close().await?;
        let supervisor = self.supervisor(variables, None).await?;
        let result = self.run(&supervisor, command).await;
        self.close().await?;
        result
    }

    /// Ends every process.
    pub async fn close(&self) -> Result<()> {
        let mut slot = self.supervisor.lock().await;
        let closed = if let Some(supervisor) = &*slot { supervisor.close().await } else { Ok(()) };
        *slot = None;
        closed
    }

    pub fn tidy(&self, output: &str) -> String {
        let folders = [&*self.shared.folder, Path::new(APP)].map(|it| self.inside().join(it).display().to_string());
        commands::tidy(output, &folders)
    }

    /// Where commands see the folder.
    pub fn inside(&self) -> &Path {
        self.shared.confinement.inside(&self.folder)
    }

    /// The ports that commands have reason to connect to: the services', the app's own and its preview's.
    fn ports(&self, variables: &Variables) -> Result<Option<Vec<u16>>> {
        let Network::Only(services) = &self.network else { return Ok(None) };
        let given = variables.get("PORT").and_then(|port| port.parse().ok());
        let preview = variables.get("PROOFLOOP_URL").and_then(|url| url::Url::parse(url).ok()?.port());
        let mut ports: Vec<u16> = [given, self.shared.config.app.port, preview].into_iter().flatten().collect();
        for address in services {
            ports.push(commands::split_service(address)?.1);
        }
        Ok(Some(ports))
    }

    /// What every command here gets, whichever copy it belongs to.
    pub fn common_variables(&self) -> Variables {
        let Shared { config, confinement, variables: configured, .. } = &*self.shared;
        let root = config.in_working_tree(&config.root());
        let mut variables = host::inherited_variables(&root, &self.inside().join(APP));
        let temp = confinement.temp_folder(&self.folder);
        php::load_settings(&mut variables, &temp);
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
