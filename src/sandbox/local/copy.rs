//! One copy of the app on this machine, with its preview.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use url::Url;

use super::confined_folder::{ConfinedFolder, Network};
use super::files::Files;
use super::supervisor_handle::SupervisorHandle;
use super::{Local, Shared};
use crate::data::config::App;
use crate::data::evidence::CommandResult;
use crate::data::patch::Overwrite;
use crate::sandbox::collector::{self, Collector, ServerCoverage};
use crate::sandbox::commands::{self, Variables};
use crate::sandbox::project::{self, APP};
use crate::sandbox::static_site::{self, StaticSite};
use crate::sandbox::supervisor::protocol::{Launch, Task};
use crate::sandbox::{Watch, relay};

/// Below the ports that systems hand out by themselves, so that none is taken between our look and the app's start.
const APP_PORTS: std::ops::Range<u16> = 20_000..32_000;

pub struct LocalCopy {
    shared: Arc<Shared>,
    app: App,
    name: String,
    files: Arc<Files>,
    confined: Arc<ConfinedFolder>,
    /// Held for the whole run, so that the URL never passes to another program.
    preview: TcpListener,
    url: Url,
    /// The further ports that a config names. The app is up only when they are open too.
    other_ports: Vec<u16>,
    /// For each further port that the app has opened in its own network, the port of this machine that leads there.
    routes: Mutex<BTreeMap<u16, u16>>,
    /// The value of `$PORT`.
    port: AtomicU16,
    has_started: AtomicBool,
    /// The requests that the static server has had.
    static_visits: Arc<AtomicU64>,
    collector: Mutex<Option<Arc<Collector>>>,
}

impl LocalCopy {
    pub async fn new(local: &Local, name: &str) -> Result<Arc<LocalCopy>> {
        let shared = local.shared.clone();
        let app = local.app()?;
        let name = commands::unique_name(name);
        let files = Arc::new(local.files(&name, local.snapshot.listing.clone()));
        let preview = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot open a port for the preview")?;
        preview.set_nonblocking(true)?;
        let address = preview.local_addr()?;
        // A dev server may refuse its scripts to a page under another name than the one that the team uses.
        let mut named = local.inventories.iter().filter_map(|inventory| inventory.main_url());
        let host = if named.any(|url| url.host_str() == Some("localhost")) { "localhost" } else { "127.0.0.1" };
        let url = Url::parse(&format!("http://{host}:{}", address.port()))?.join(&static_site::base_path(&app))?;
        let of_suites = local.inventories.iter().flat_map(|inventory| inventory.other_ports());
        let other_ports = of_suites.chain(app.other_ports.iter().copied()).collect();
        let (mut services, static_visits) = (app.services.clone(), Arc::<AtomicU64>::default());
        if let Some(folder) = &app.static_folder {
            let served = files.folder.join(project::locate(&shared.config, folder)?);
            let site = StaticSite::new(files.folder.join(APP), served, &app, static_visits.clone());
            let serving = tokio::spawn(site.serve(tokio::net::TcpListener::from_std(preview.try_clone()?)?));
            shared.cleanup.defer(async move {
                serving.abort();
                Ok(())
            });
            services.push(address.to_string());
        }
        let confined =
            ConfinedFolder::new(shared.clone(), files.folder.clone(), files.overlays(), Network::Only(services));
        let (port, has_started) = (address.port().into(), false.into());
        let collector = Mutex::default();
        let copy = LocalCopy {
            shared,
            app,
            name,
            files,
            confined,
            preview,
            url,
            other_ports,
            routes: Mutex::default(),
            port,
            has_started,
            static_visits,
            collector,
        };
        let copy = Arc::new(copy);
        local.shared.cleanup.defer(copy.clone().tear_down());
        copy.restore(&[]).await?;
        Ok(copy)
    }

    pub fn url(&self) -> Url {
        let mut url = self.url.clone();
        if self.shared.speaks_tls.load(Relaxed) {
            url.set_scheme("https").ok();
        }
        url
    }

    pub fn routes(&self) -> BTreeMap<u16, u16> {
        self.routes.lock().clone()
    }

    /// Like [`LocalCopy::routes`], with the named ports of an app that shares this machine's network.
    pub fn further_servers(&self) -> BTreeMap<u16, u16> {
        self.other_ports.iter().map(|port| (*port, *port)).chain(self.routes()).collect()
    }

    pub fn ready_path(&self) -> Option<&str> {
        self.app.ready.as_deref()
    }

    pub(super) fn files(&self) -> &Files {
        &self.files
    }

    pub fn swap_files(&self, former: &[Overwrite], overwrites: &[Overwrite]) -> Result<bool> {
        let config = &self.shared.config;
        let new: Vec<Overwrite> = overwrites.iter().filter(|it| !former.contains(it)).cloned().collect();
        let undone = former.iter().filter(|it| overwrites.iter().all(|new| new.path != it.path));
        let undone = undone.map(|it| project::locate(config, it.path.as_ref())).collect::<Result<Vec<_>>>()?;
        self.files.edit_live(&project::locate_all(config, &new)?, &undone)
    }

    pub async fn start(
        &self,
        overwrites: &[Overwrite],
        watch: &Watch,
        patience: Duration,
    ) -> Result<Result<(), CommandResult>> {
        let (mark, told_url) = (self.log_mark(), self.url());
        let mut started = self.start_once(overwrites, watch, patience).await?;
        // The app turned out to speak TLS, so its `$PROOFLOOP_URL` was wrong.
        if self.url() != told_url {
            started = self.start_once(overwrites, watch, patience).await?;
        }
        // A runtime that cannot load a collector, being too old or forbidden to read it, names it in its complaint.
        let collector = self.collector.lock().clone();
        if collector.is_some_and(|collector| collector.is_named_in(&self.confined.log.since(mark))) {
            return self.start_once(overwrites, &Watch { code: Vec::new(), reads: watch.reads }, patience).await;
        }
        Ok(started)
    }

    async fn start_once(
        &self,
        overwrites: &[Overwrite],
        watch: &Watch,
        patience: Duration,
    ) -> Result<Result<(), CommandResult>> {
        self.restore(overwrites).await?;
        self.install_collector(&watch.code)?;
        if watch.reads {
            self.files.take_reads();
        }
        self.has_started.store(true, Relaxed);
        let app = &self.app;
        if app.start.is_some() && self.shared.confinement.bubblewrap().is_none() {
            self.choose_port()?;
        }
        if let Some(build) = &app.build {
            let built = self.run(build).await?;
            if !built.passed {
                return Ok(Err(built));
            }
        }
        match (&app.static_folder, &app.start) {
            (Some(folder), _) => self.check_served(folder),
            (None, Some(start)) => self.launch(start, patience).await,
            (None, None) => {
                Err(crate::base::error::usage!("[app] needs `static` or `start`, or Playwright's config a `webServer`"))
            }
        }
    }

    async fn restore(&self, overwrites: &[Overwrite]) -> Result<()> {
        let edits = project::locate_all(&self.shared.config, overwrites)?;
        self.confined.close().await?;
        let files = self.files.clone();
        spawn_blocking(move || files.restore(&edits)).await?
    }

    fn install_collector(&self, paths: &[String]) -> Result<()> {
        let (config, inside) = (&self.shared.config, self.confined.inside());
        let mut watched = Vec::new();
        for path in paths.iter().filter(|path| self.app.start.is_some() && collector::can_watch(path)) {
            watched.push((path.to_string(), inside.join(project::locate(config, path.as_ref())?)));
        }
        let collector =
            if watched.is_empty() { None } else { Some(Collector::install(&self.files.folder, inside, watched)?) };
        *self.collector.lock() = collector.map(Arc::new);
        Ok(())
    }

    pub async fn coverage(&self) -> ServerCoverage {
        let Some(collector) = self.collector.lock().clone() else { return ServerCoverage::default() };
        collector.read().await
    }

    pub fn take_reads(&self) -> Vec<String> {
        let Ok(folder) = project::locate(&self.shared.config, Path::new("")) else { return Vec::new() };
        let in_app = self.files.take_reads().into_iter().filter(|path| path.starts_with(APP));
        in_app.filter_map(|path| crate::source::relative(&folder, &path)).collect()
    }

    pub async fn run(&self, command: &str) -> Result<CommandResult> {
        self.confined.run(&*self.supervisor().await?, command).await
    }

    /// A number that grows whenever something comes in through the preview.
    pub async fn visits(&self) -> Result<u64> {
        if self.app.static_folder.is_some() {
            return Ok(self.static_visits.load(Relaxed));
        }
        Ok(self.supervisor().await?.ask("", Duration::ZERO, Task::CountVisits).await?.visits)
    }

    pub fn log_mark(&self) -> u64 {
        self.confined.log.mark()
    }

    pub fn log_since(&self, mark: u64) -> String {
        self.confined.tidy(&self.confined.log.since(mark))
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.files.read(&project::locate(&self.shared.config, path.as_ref())?)
    }

    pub fn variables(&self) -> Variables {
        commands::copy_variables(&self.name, self.port.load(Relaxed), &self.url())
    }

    fn app_variables(&self) -> Variables {
        let of_web_server = self.app.env.iter().filter(|(name, _)| !self.shared.variables.contains_key(*name));
        of_web_server.map(|(name, value)| (name.clone(), value.clone())).chain(self.variables()).collect()
    }

    async fn supervisor(&self) -> Result<Arc<SupervisorHandle>> {
        self.confined.supervisor(self.app_variables(), Some(self.preview.try_clone()?.into())).await
    }

    async fn launch(&self, start: &str, patience: Duration) -> Result<Result<(), CommandResult>> {
        let app = &self.app;
        let fixed_port = app.port.or(self.shared.found_port.get().copied());
        let collector = self.collector.lock().clone();
        let variables = collector.map(|it| it.variables(&self.confined.common_variables())).unwrap_or_default();
        let readiness = commands::readiness(app, &self.url())?;
        let other_ports = self.other_ports.clone();
        let launch = Launch { port: self.port.load(Relaxed), fixed_port, other_ports, readiness, variables };
        let supervisor = self.supervisor().await?;
        let reply = supervisor.ask(start, commands::ready_timeout(app).min(patience), Task::Launch(launch)).await?;
        if let Some(port) = reply.fixed_port {
            self.shared.found_port.get_or_init(|| port);
        }
        if reply.passed {
            self.shared.speaks_tls.fetch_or(reply.speaks_tls, Relaxed);
            let (preview, known) = (self.preview.local_addr()?, self.routes());
            for port in reply.other_ports.into_iter().filter(|port| !known.contains_key(port)) {
                let outside = relay::through_preview(preview, port, &self.shared.cleanup).await?;
                self.routes.lock().insert(port, outside);
            }
            return Ok(Ok(()));
        }
        let hint = project::missing_packages_hint(&self.shared.config).unwrap_or_default();
        let output = format!("{}\n{hint}", self.confined.tidy(&supervisor.output()).trim_end());
        Ok(Err(commands::result(start, false, reply.ending, &output)))
    }

    fn check_served(&self, folder: &Path) -> Result<Result<(), CommandResult>> {
        if self.files.folder.join(project::locate(&self.shared.config, folder)?).is_dir() {
            return Ok(Ok(()));
        }
        let hint = "If git ignores the folder, name it in app.include or make it with app.build.";
        let command = format!("static = \"{}\"", folder.display());
        Ok(Err(commands::result(&command, false, "found no such folder in the copy".to_owned(), hint)))
    }

    /// Without a network of its own, the app needs a port that is free on this machine.
    fn choose_port(&self) -> Result<()> {
        let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
        // Whatever holds the port would answer in this copy's place.
        if let Some(port) = self.app.port.iter().chain(&self.other_ports).find(|port| !is_free(port)) {
            bail!(
                "port {port} is taken. Copies share a fixed port only under bubblewrap; make the app listen on $PORT"
            );
        }
        let port = std::iter::repeat_with(|| fastrand::u16(APP_PORTS)).take(100).find(is_free);
        self.port.store(port.context("cannot find a free port for the app")?, Relaxed);
        Ok(())
    }

    async fn tear_down(self: Arc<Self>) -> Result<()> {
        match self.app.teardown.as_ref().filter(|_| self.has_started.load(Relaxed)) {
            Some(command) => {
                commands::require("teardown", &self.confined.run_alone(command, self.app_variables()).await?)
            }
            None => Ok(()),
        }
    }
}
