//! Runs proofloop as a process of its own, so that a run can see nothing of its scenario and its time is the whole time.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::AsyncWriteExt;

use crate::interrupt;
use crate::report::{self, RunReport};
use crate::sandbox::scratch::Scratch;
use crate::settings::Settings;

pub struct Launcher {
    flags: Vec<String>,
    cdp_url: Option<String>,
    /// Holds the runs' store, so that a benchmark neither reads nor fills the user's.
    memory: Option<Scratch>,
}

impl Launcher {
    pub fn new(settings: &Settings, memory: bool) -> Result<Launcher> {
        let passed_on = Settings { jobs: None, shard: None, no_memory: !memory, ..settings.clone() };
        let memory = memory.then(Scratch::new).transpose()?;
        Ok(Launcher { flags: flags(&passed_on)?, cdp_url: settings.cdp_url.clone(), memory })
    }

    pub fn has_memory(&self) -> bool {
        self.memory.is_some()
    }

    /// The run's report, and the seconds that the process took.
    pub async fn run(
        &self,
        arguments: &[&str],
        config: &Path,
        out: &Path,
        stdin: Option<&str>,
    ) -> Result<(RunReport, f64)> {
        let mut command = tokio::process::Command::new(std::env::current_exe()?);
        command.args(arguments).args(&self.flags).arg("--json").arg("--config").arg(config).arg("--out").arg(out);
        command.envs(self.cdp_url.iter().map(|url| ("PROOFLOOP_CDP_URL", url)));
        command.envs(self.memory.iter().map(|store| ("PROOFLOOP_MEMORY", store.path().join("memory.sqlite"))));
        // In a group of its own it gets one signal, from here, and has the time to clean up.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let started = Instant::now();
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
        let seconds = started.elapsed().as_secs_f64();
        let report = std::fs::read(out.join(report::JSON_FILE))
            .with_context(|| format!("the run left no report: {}", String::from_utf8_lossy(&output.stderr)))?;
        Ok((serde_json::from_slice(&report)?, seconds))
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
