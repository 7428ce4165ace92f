//! Copies of the app in one Daytona sandbox, each behind a signed preview URL.

mod client;
mod copy;
mod lease;
mod leftovers;
mod platform;
mod toolbox;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU16;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use tokio::task::spawn_blocking;

pub use self::copy::DaytonaCopy;
use self::lease::Previews;
pub use self::lease::{JANITOR_ARGUMENT, janitor};
pub use self::leftovers::examine;
use self::platform::Platform;
use self::toolbox::{Job, Process, Toolbox};
use super::commands::{self, Variables};
use super::project::{self, APP, Contents};
use crate::base::cleanup::Cleanup;
use crate::base::error::usage;
use crate::base::scratch::Scratch;
use crate::data::config::Config;
use crate::data::evidence::CommandResult;
use crate::data::settings::Settings;

pub const ISOLATION: &str = "daytona: a machine of its own, with the network closed after setup";

/// Without it, browsers get a warning page in place of the app.
pub const SKIP_WARNING: (&str, &str) = ("X-Daytona-Skip-Preview-Warning", "true");

const COPIES_SCRIPT: &str = "copies.sh";
const STATIC_SCRIPT: &str = "static_site.py";
const LINUX_EXE: &str = "PROOFLOOP_LINUX_EXE";
const CHORE_TIMEOUT: Duration = Duration::from_secs(600);
const LIFETIME_MINUTES: u32 = 60;
/// Daytona can tell whether a port is in use only from 3000 to 9999. Few programs take those that follow this one.
const FIRST_PORT: u16 = 7300;

pub struct Daytona {
    config: Arc<Config>,
    platform: Platform,
    id: String,
    toolbox: Toolbox,
    /// The folder in the sandbox that holds everything.
    base: String,
    variables: Variables,
    next_port: AtomicU16,
    kept: Option<Previews>,
    cleanup: Cleanup,
}

impl Daytona {
    pub async fn provision(config: Arc<Config>, settings: &Settings, cleanup: &Cleanup) -> Result<Daytona> {
        if config.app.port.is_some() {
            return Err(usage!("app.port cannot work on Daytona, where the copies share a network; listen on $PORT"));
        }
        let platform = Platform::from_environment()?;
        let (variables, executable) = (commands::configured_variables(&config.app)?, executable_for(&config)?);
        let policy = platform::policy_for(&config.app.services)?;
        let seconds = u64::from(config.daytona.lifetime_minutes.unwrap_or(LIFETIME_MINUTES)) * 60;
        let mut body = json!({ "lifecycle_policy": { "timeout_seconds": seconds, "on_timeout": "delete" } });
        if let Some(image) = &config.daytona.image {
            body["image"] = platform.image(image).await?.into();
        }
        if config.app.setup.is_none() {
            body["network_policy"] = policy.clone();
        }
        let kept = settings.keep_sandbox.then(Previews::default);
        let record = platform.wait_until_running(lease::take(&platform, body, kept.clone(), cleanup).await?).await?;
        let (id, toolbox) = (record.id.clone(), Toolbox::connect(&platform, record).await?);
        let base = make_base(&toolbox).await?;
        let (next_port, cleanup) = (FIRST_PORT.into(), cleanup.clone());
        let sandbox = Daytona { config, platform, id, toolbox, base, variables, next_port, kept, cleanup };
        sandbox.upload_project(executable).await?;
        sandbox.set_up().await?;
        if sandbox.config.app.setup.is_some() {
            sandbox.platform.restrict_network(&sandbox.id, &policy).await?;
        }
        Ok(sandbox)
    }

    pub fn notices(&self) -> Vec<String> {
        let kept = format!("Daytona sandbox {} is kept until its lifetime ends.", self.id);
        self.kept.iter().map(|_| kept.clone()).collect()
    }

    async fn upload_project(&self, executable: Option<PathBuf>) -> Result<()> {
        let (config, inside) = (self.config.clone(), self.place("setup"));
        let archive = spawn_blocking(move || pack(&config, Path::new(&inside))).await??;
        let mut files = vec![
            ("project.tar.gz", archive),
            (COPIES_SCRIPT, include_bytes!("copies.sh").into()),
            (STATIC_SCRIPT, include_bytes!("static_site.py").into()),
        ];
        if let Some(path) = &executable {
            let program = tokio::fs::read(path).await.with_context(|| format!("cannot read {}", path.display()))?;
            files.push(("proofloop", program));
        }
        let uploads = files.into_iter().map(async |(name, bytes)| self.toolbox.upload(&self.place(name), bytes).await);
        futures::future::try_join_all(uploads).await?;
        self.chore(vec!["unpack".into()]).await?;
        if executable.is_some() {
            let (_, tried) = self.run("setup", "\"$PROOFLOOP_EXE\" --version", Variables::new()).await?;
            let remedy =
                format!("choose a newer daytona.image, or set {LINUX_EXE} to a build for its processor and libc");
            ensure!(tried.passed, "proofloop does not run in the sandbox; {remedy}\n{}", tried.log);
        }
        Ok(())
    }

    async fn set_up(&self) -> Result<()> {
        if let Some(command) = &self.config.app.setup {
            let (process, result) = self.run("setup", command, commands::setup_variables()?).await?;
            commands::require("setup", &result)?;
            self.toolbox.stop(&process).await?;
        }
        self.chore(["freeze"].iter().chain(project::COMPILED_CACHES).map(ToString::to_string).collect()).await
    }

    /// Runs one of the config's commands to its end, in the folder `copy`.
    async fn run(&self, copy: &str, command: &str, variables: Variables) -> Result<(Process, CommandResult)> {
        let folders = self.folders(copy)?;
        let timeout = Some(commands::command_timeout(&self.config.app));
        let job = Job { timeout, ..self.job(copy, &folders[0], shell(command), variables) };
        let (process, output) = self.toolbox.run(&job).await?;
        let result = process.result(command, &commands::tidy(&output, &folders));
        Ok((process, result))
    }

    fn job<'a>(&self, copy: &str, folder: &'a str, arguments: Vec<String>, own: Variables) -> Job<'a> {
        let places = [("PROOFLOOP_EXE", self.place("proofloop")), ("TMPDIR", self.place(&format!("{copy}/tmp")))];
        let places = places.map(|(name, place)| (name.to_owned(), place));
        let variables = places.into_iter().chain(self.variables.clone()).chain(own).collect();
        Job { arguments, folder: Some(folder), variables, timeout: None }
    }

    /// The project's folder in a copy, and its root.
    fn folders(&self, copy: &str) -> Result<[String; 2]> {
        Ok([project::folder(&self.config)?, APP.into()].map(|path| self.place(&format!("{copy}/{}", path.display()))))
    }

    /// Runs an action of the script that keeps the copies.
    async fn chore(&self, arguments: Vec<String>) -> Result<()> {
        let action = arguments[0].clone();
        let arguments = ["sh".into(), self.place(COPIES_SCRIPT)].into_iter().chain(arguments).collect();
        let job = Job { arguments, timeout: Some(CHORE_TIMEOUT), ..Job::default() };
        let (process, output) = self.toolbox.run(&job).await?;
        commands::require("the sandbox's step", &process.result(&action, &output))
    }

    fn place(&self, path: &str) -> String {
        format!("{}/{path}", self.base)
    }
}

fn shell(command: &str) -> Vec<String> {
    ["sh", "-c", command].map(String::from).into()
}

async fn make_base(toolbox: &Toolbox) -> Result<String> {
    let name = commands::unique_name("proofloop");
    let command = format!("mkdir {name} && cd {name} && pwd -P");
    let job = Job { arguments: shell(&command), timeout: Some(CHORE_TIMEOUT), ..Job::default() };
    let (made, output) = toolbox.run(&job).await?;
    ensure!(made.succeeded(), "cannot make a folder in the Daytona sandbox: {output}");
    Ok(output.trim().to_owned())
}

/// The program to upload, if a command of the config calls for it, as the bundled demo's does.
fn executable_for(config: &Config) -> Result<Option<PathBuf>> {
    if !commands::all(config).any(|command| command.contains("PROOFLOOP_EXE")) {
        return Ok(None);
    }
    match std::env::var_os(LINUX_EXE) {
        Some(path) => Ok(Some(path.into())),
        None if cfg!(target_os = "linux") => Ok(Some(std::env::current_exe()?)),
        None => Err(usage!("this app is served by proofloop itself, so Daytona needs a Linux build: set {LINUX_EXE}")),
    }
}

/// The project as an archive, ready to be unpacked at `inside`.
fn pack(config: &Config, inside: &Path) -> Result<Vec<u8>> {
    let scratch = Scratch::new()?;
    let folder = scratch.path().join("project");
    Contents::list(config, &|_| false)?.write(config, &folder, inside)?;
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    archive.follow_symlinks(false);
    archive.sparse(false);
    archive.append_dir_all(APP, folder.join(APP)).context("cannot pack the project")?;
    Ok(archive.into_inner()?.finish()?)
}
