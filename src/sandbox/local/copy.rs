//! One copy of the app on this machine, with its preview.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::task::spawn_blocking;
use url::Url;

use super::cell::Cell;
use super::files::Files;
use super::workshop::{Network, Workshop};
use super::{Ground, Local};
use crate::data::evidence::CommandResult;
use crate::data::patch::Overwrite;
use crate::sandbox::commands::{self, Variables};
use crate::sandbox::project::{self, APP};
use crate::sandbox::static_site::{self, StaticSite};
use crate::sandbox::supervisor::protocol::{Launch, Task};

/// Below the ports that systems hand out by themselves, so that none is taken between our look and the app's start.
const APP_PORTS: std::ops::Range<u16> = 20_000..32_000;

pub struct LocalCopy {
    ground: Arc<Ground>,
    name: String,
    files: Arc<Files>,
    workshop: Arc<Workshop>,
    /// Held for the whole run, so that the URL never passes to another program.
    preview: TcpListener,
    url: Url,
    /// The value of `$PORT`.
    port: AtomicU16,
    has_started: AtomicBool,
    /// The requests that the static server has had.
    static_visits: Arc<AtomicU64>,
}

impl LocalCopy {
    pub async fn new(local: &Local, name: &str) -> Result<Arc<LocalCopy>> {
        let ground = local.ground.clone();
        let app = &ground.config.app;
        let name = commands::unique_name(name);
        let files = Arc::new(local.files(&name, local.snapshot.listing.clone()));
        let preview = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot open a port for the preview")?;
        preview.set_nonblocking(true)?;
        let address = preview.local_addr()?;
        let url = Url::parse(&format!("http://{address}"))?.join(&static_site::base_path(app))?;
        let (mut services, static_visits) = (app.services.clone(), Arc::<AtomicU64>::default());
        if let Some(folder) = &app.static_folder {
            let served = files.folder.join(project::locate(&ground.config, folder)?);
            let site = StaticSite::new(files.folder.join(APP), served, app, static_visits.clone());
            let serving = tokio::spawn(site.serve(tokio::net::TcpListener::from_std(preview.try_clone()?)?));
            ground.cleanup.defer(async move {
                serving.abort();
                Ok(())
            });
            services.push(address.to_string());
        }
        let workshop = Workshop::new(ground.clone(), files.folder.clone(), files.overlays(), Network::Only(services));
        let (port, has_started) = (address.port().into(), false.into());
        let copy =
            Arc::new(LocalCopy { ground, name, files, workshop, preview, url, port, has_started, static_visits });
        local.ground.cleanup.defer(copy.clone().tear_down());
        copy.restore(&[]).await?;
        Ok(copy)
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub async fn start(&self, overwrites: &[Overwrite], patience: Duration) -> Result<Result<(), CommandResult>> {
        self.restore(overwrites).await?;
        self.has_started.store(true, Relaxed);
        let app = &self.ground.config.app;
        if app.start.is_some() && self.ground.confinement.bubblewrap().is_none() {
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
            (None, None) => Err(crate::base::error::usage!("[app] needs `static` or `start`")),
        }
    }

    async fn restore(&self, overwrites: &[Overwrite]) -> Result<()> {
        let locate = |it: &Overwrite| Ok((project::locate(&self.ground.config, it.path.as_ref())?, it.bytes.clone()));
        let edits = overwrites.iter().map(locate).collect::<Result<Vec<_>>>()?;
        self.workshop.close().await?;
        let files = self.files.clone();
        spawn_blocking(move || files.restore(&edits)).await?
    }

    pub async fn run(&self, command: &str) -> Result<CommandResult> {
        self.workshop.run(&*self.cell().await?, command).await
    }

    /// A number that grows whenever something comes in through the preview.
    pub async fn visits(&self) -> Result<u64> {
        if self.ground.config.app.static_folder.is_some() {
            return Ok(self.static_visits.load(Relaxed));
        }
        Ok(self.cell().await?.ask("", Duration::ZERO, Task::CountVisits).await?.visits)
    }

    pub fn log_mark(&self) -> u64 {
        self.workshop.log.mark()
    }

    pub fn log_since(&self, mark: u64) -> String {
        self.workshop.tidy(&self.workshop.log.since(mark))
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.files.read(&project::locate(&self.ground.config, path.as_ref())?)
    }

    pub fn variables(&self) -> Variables {
        commands::copy_variables(&self.name, self.port.load(Relaxed), &self.url)
    }

    async fn cell(&self) -> Result<Arc<Cell>> {
        self.workshop.cell(self.variables(), Some(self.preview.try_clone()?.into())).await
    }

    async fn launch(&self, start: &str, patience: Duration) -> Result<Result<(), CommandResult>> {
        let app = &self.ground.config.app;
        let fixed_port = app.port.or(self.ground.found_port.get().copied());
        let launch =
            Launch { port: self.port.load(Relaxed), fixed_port, readiness: commands::readiness(app, &self.url)? };
        let cell = self.cell().await?;
        let reply = cell.ask(start, commands::ready_timeout(app).min(patience), Task::Launch(launch)).await?;
        if let Some(port) = reply.fixed_port {
            self.ground.found_port.get_or_init(|| port);
        }
        if reply.passed {
            return Ok(Ok(()));
        }
        let hint = project::missing_packages_hint(&self.ground.config).unwrap_or_default();
        let output = format!("{}\n{hint}", self.workshop.tidy(&cell.output()).trim_end());
        Ok(Err(commands::result(start, false, reply.ending, &output)))
    }

    fn check_served(&self, folder: &Path) -> Result<Result<(), CommandResult>> {
        if self.files.folder.join(project::locate(&self.ground.config, folder)?).is_dir() {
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
        if let Some(port) = self.ground.config.app.port.filter(|port| !is_free(port)) {
            bail!(
                "port {port} is taken. Copies share a fixed port only under bubblewrap; make the app listen on $PORT"
            );
        }
        let port = std::iter::repeat_with(|| fastrand::u16(APP_PORTS)).take(100).find(is_free);
        self.port.store(port.context("cannot find a free port for the app")?, Relaxed);
        Ok(())
    }

    async fn tear_down(self: Arc<Self>) -> Result<()> {
        match self.ground.config.app.teardown.as_ref().filter(|_| self.has_started.load(Relaxed)) {
            Some(command) => commands::require("teardown", &self.workshop.run_alone(command, self.variables()).await?),
            None => Ok(()),
        }
    }
}
