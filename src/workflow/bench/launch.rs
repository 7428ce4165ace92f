//! Runs proofloop as a process of its own, so that a run can see nothing of its scenario and its time is the whole time.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::{Part, prepare};
use crate::base::interrupt;
use crate::base::scratch::Scratch;
use crate::base::text;
use crate::data::settings::Settings;
use crate::report::{self, RunReport};

pub struct Launcher {
    flags: Vec<String>,
    oracle_flags: Vec<String>,
    cdp_url: Option<String>,
    /// Holds the runs' stores, so that a benchmark neither reads nor fills the user's.
    memory: Option<Scratch>,
}

impl Launcher {
    pub fn new(settings: &Settings, memory: bool) -> Result<Launcher> {
        let passed_on = Settings { jobs: None, shard: None, no_memory: !memory, ..settings.clone() };
        let memory = memory.then(Scratch::new).transpose()?;
        let oracle_flags = flags(&Settings { journeys: Vec::new(), ..passed_on.clone() })?;
        Ok(Launcher { flags: flags(&passed_on)?, oracle_flags, cdp_url: settings.cdp_url.clone(), memory })
    }

    pub fn has_memory(&self) -> bool {
        self.memory.is_some()
    }

    pub async fn run(&self, part: Part, config: &Path, out: &Path, diff: Option<&str>) -> Result<RunReport> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(match part {
            Part::Repair => &["repair"][..],
            Part::History => &["repair", "--base", prepare::BASE],
            Part::Verify | Part::VerifyHistory => &["verify", "--patch", "-"],
            Part::Review | Part::ReviewJourneys => &["review", "--base", prepare::BASE],
        });
        // Each part has its own store, or an honest patch would hand `repair` the answer.
        let store = |folder: &Scratch| folder.path().join(text::words(part)).with_extension("sqlite");
        command.args(&self.flags).envs(self.memory.iter().map(|folder| ("PROOFLOOP_MEMORY", store(folder))));
        self.finish(command, config, out, diff).await
    }

    /// Runs every journey of the config.
    pub async fn check(&self, config: &Path, out: &Path) -> Result<RunReport> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("check").args(&self.oracle_flags);
        self.finish(command, config, out, None).await
    }

    async fn finish(&self, mut command: Command, config: &Path, out: &Path, stdin: Option<&str>) -> Result<RunReport> {
        command.arg("--json").arg("--config").arg(config).arg("--out").arg(out);
        command.envs(self.cdp_url.iter().map(|url| ("PROOFLOOP_CDP_URL", url)));
        // In a group of its own it gets one signal, from here, and has the time to clean up.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().context("cannot start proofloop")?;
        if let Some(mut pipe) = child.stdin.take() {
            // A run that refuses its flags exits without reading.
            let _ = pipe.write_all(stdin.unwrap_or_default().as_bytes()).await;
        }
        let pid = child.id().and_then(|id| i32::try_from(id).ok()).map(Pid::from_raw);
        let mut ending = std::pin::pin!(child.wait_with_output());
        let output = tokio::select! {
            output = &mut ending => output?,
            () = interrupt::token().cancelled() => {
                pid.map(|pid| kill(pid, Signal::SIGTERM));
                ending.await?
            }
        };
        let report = std::fs::read(out.join(report::JSON_FILE))
            .with_context(|| format!("the run left no report: {}", String::from_utf8_lossy(&output.stderr)))?;
        Ok(serde_json::from_str(str::from_utf8(&report)?)?)
    }
}

/// The recorded settings as flags again. Each field is named as its flag is, but for `journeys`.
fn flags(settings: &Settings) -> Result<Vec<String>> {
    use serde_json::Value;
    let mut flags: Vec<String> = settings.journeys.iter().map(|name| format!("--journey={name}")).collect();
    for (field, value) in serde_json::to_value(settings)?.as_object().into_iter().flatten() {
        let flag = format!("--{}", field.replace('_', "-"));
        match value {
            Value::Bool(true) => flags.push(flag),
            Value::String(text) => flags.push(format!("{flag}={text}")),
            Value::Number(number) => flags.push(format!("{flag}={number}")),
            _ => {}
        }
    }
    Ok(flags)
}
