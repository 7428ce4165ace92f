//! One copy of the app in a Daytona sandbox.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};
use url::Url;

use super::toolbox::Process;
use super::{Daytona, SKIP_WARNING, STATIC_SCRIPT, client, shell};
use crate::data::evidence::CommandResult;
use crate::data::patch::Overwrite;
use crate::sandbox::commands::{self, Variables};
use crate::sandbox::log::Log;
use crate::sandbox::project::{self, APP};
use crate::sandbox::static_site;

const POLL_PAUSE: Duration = Duration::from_millis(100);

pub struct DaytonaCopy {
    sandbox: Arc<Daytona>,
    name: String,
    port: u16,
    url: Url,
    visitor: reqwest::Client,
    app: Mutex<Option<Running>>,
    log: Log,
    has_started: AtomicBool,
}

struct Running {
    process: Process,
    /// How far its output has been read.
    cursor: Option<String>,
}

impl DaytonaCopy {
    pub async fn new(sandbox: Arc<Daytona>, name: &str) -> Result<Arc<DaytonaCopy>> {
        let mut port = sandbox.next_port.fetch_add(1, Relaxed);
        while sandbox.toolbox.is_port_in_use(port).await? {
            port = sandbox.next_port.fetch_add(1, Relaxed);
        }
        let preview = sandbox.platform.preview(&sandbox.id, port).await?;
        let url = preview.url.join(&static_site::base_path(&sandbox.config.app))?;
        let (visitor, app, has_started) = (client::new(&url)?, None.into(), false.into());
        let unique = commands::unique_name(name);
        let copy =
            Arc::new(DaytonaCopy { sandbox, name: unique, port, url, visitor, app, log: Log::default(), has_started });
        match &copy.sandbox.kept {
            Some(previews) => {
                let line = format!("{name}: {} (expires {})", copy.url, preview.expires_at);
                previews.lock().push(line);
            }
            None => copy.sandbox.cleanup.defer(copy.clone().tear_down()),
        }
        copy.restore(&[]).await?;
        Ok(copy)
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub async fn start(&self, overwrites: &[Overwrite], patience: Duration) -> Result<Result<(), CommandResult>> {
        if self.has_started.swap(true, Relaxed) || !overwrites.is_empty() {
            self.restore(overwrites).await?;
        }
        if let Some(build) = &self.sandbox.config.app.build {
            let (_, built) = self.sandbox.run(&self.name, build, self.variables()).await?;
            if !built.passed {
                return Ok(Err(built));
            }
        }
        self.launch(patience).await
    }

    /// With the network closed, these commands can reach the app only at its own port.
    pub async fn run(&self, command: &str) -> Result<CommandResult> {
        let url = Url::parse(&format!("http://127.0.0.1:{}", self.port))?.join(self.url.path())?;
        let (_, result) =
            self.sandbox.run(&self.name, command, commands::copy_variables(&self.name, self.port, &url)).await?;
        Ok(result)
    }

    pub async fn log_mark(&self) -> u64 {
        // A log that cannot be read costs some evidence, not the run.
        if let Some(Running { process, cursor }) = &mut *self.app.lock().await
            && let Err(error) = self.sandbox.toolbox.read_log(&process.id, cursor, &self.log).await
        {
            self.log.add(format!("[cannot read the app's log: {error:#}]\n").as_bytes());
        }
        self.log.mark()
    }

    pub async fn log_since(&self, mark: u64) -> String {
        self.log_mark().await;
        commands::tidy(&self.log.since(mark), &self.sandbox.folders(&self.name).unwrap_or_default())
    }

    pub async fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.sandbox.toolbox.download(&self.place(&project::locate(&self.sandbox.config, path.as_ref())?)).await
    }

    pub fn variables(&self) -> Variables {
        let mut variables = commands::copy_variables(&self.name, self.port, &self.url);
        // Vite refuses a host name that it has not been told of.
        let host = self.url.host_str().unwrap_or_default().to_owned();
        variables.insert("__VITE_ADDITIONAL_SERVER_ALLOWED_HOSTS".to_owned(), host);
        variables
    }

    async fn restore(&self, overwrites: &[Overwrite]) -> Result<()> {
        self.stop().await?;
        let mut arguments = vec!["restore".to_owned(), self.name.clone()];
        for (index, Overwrite { path, bytes }) in overwrites.iter().enumerate() {
            let path = project::locate(&self.sandbox.config, path.as_ref())?.display().to_string();
            let upload = self.sandbox.place(&format!("{}.edit{index}", self.name));
            if let Some(bytes) = bytes {
                self.sandbox.toolbox.upload(&upload, bytes.clone()).await?;
            }
            arguments.extend([if bytes.is_some() { upload } else { String::new() }, path]);
        }
        self.sandbox.chore(arguments).await
    }

    async fn stop(&self) -> Result<()> {
        let mut app = self.app.lock().await;
        if let Some(running) = &*app {
            self.sandbox.toolbox.stop(&running.process).await?;
        }
        *app = None;
        Ok(())
    }

    async fn launch(&self, patience: Duration) -> Result<Result<(), CommandResult>> {
        let Daytona { toolbox, config, .. } = &*self.sandbox;
        ensure!(!toolbox.is_port_in_use(self.port).await?, "a process of the app's last start still holds its port");
        let (folders, mark) = (self.sandbox.folders(&self.name)?, self.log.mark());
        let job = self.sandbox.job(&self.name, &folders[0], self.server()?, self.variables());
        let process = toolbox.start(&job).await?;
        let id = process.id.clone();
        *self.app.lock().await = Some(Running { process, cursor: None });
        let Some(ending) = self.why_not_ready(&id, patience).await? else { return Ok(Ok(())) };
        let command = config.app.start.as_deref().unwrap_or("python3, which serves static sites on Daytona,");
        Ok(Err(commands::result(command, false, ending, &self.log_since(mark).await)))
    }

    fn server(&self) -> Result<Vec<String>> {
        let config = &self.sandbox.config;
        let Some(folder) = &config.app.static_folder else {
            return Ok(shell(config.app.start.as_deref().unwrap_or_default()));
        };
        let arguments = [
            "sh".to_owned(),
            self.sandbox.place(STATIC_SCRIPT),
            self.place(APP.as_ref()),
            self.place(&project::locate(config, folder)?),
            static_site::base_path(&config.app),
            config.app.fallback.clone().unwrap_or_default(),
        ];
        Ok(shell("exec python3 \"$@\"").into_iter().chain(arguments).collect())
    }

    /// Waits for the app to answer through its preview. `None` once it does.
    async fn why_not_ready(&self, id: &str, patience: Duration) -> Result<Option<String>> {
        let Daytona { toolbox, config, .. } = &*self.sandbox;
        let (readiness, limit) =
            (commands::readiness(&config.app, &self.url)?, commands::ready_timeout(&config.app).min(patience));
        let (ready_url, deadline) = (self.url.join(&readiness.path)?, Instant::now() + limit);
        let mut daemon_deadline = None;
        while Instant::now() < deadline {
            if toolbox.is_port_in_use(self.port).await? {
                let answer = self.visitor.get(ready_url.clone()).header(SKIP_WARNING.0, SKIP_WARNING.1).send().await;
                // These two are also how Daytona's proxy says that it did not reach the app.
                let not_yet = |status: u16| matches!(status, 502 | 504) || readiness.warming_up.contains(&status);
                if answer.is_ok_and(|answer| !not_yet(answer.status().as_u16())) {
                    return Ok(None);
                }
            }
            let process = toolbox.process(id).await?;
            if process.has_ended() {
                let patience = if process.succeeded() { commands::DAEMON_PATIENCE } else { Duration::ZERO };
                if *daemon_deadline.get_or_insert(Instant::now() + patience) <= Instant::now() {
                    return Ok(Some(format!("{} before it answered", process.ending())));
                }
            }
            sleep(POLL_PAUSE).await;
        }
        Ok(Some(format!("did not answer at {} on $PORT within {} s", readiness.path, limit.as_secs())))
    }

    async fn tear_down(self: Arc<Self>) -> Result<()> {
        let Some(command) = self.sandbox.config.app.teardown.as_ref().filter(|_| self.has_started.load(Relaxed)) else {
            return Ok(());
        };
        self.stop().await?;
        commands::require("teardown", &self.run(command).await?)
    }

    fn place(&self, path: &std::path::Path) -> String {
        self.sandbox.place(&format!("{}/{}", self.name, path.display()))
    }
}
