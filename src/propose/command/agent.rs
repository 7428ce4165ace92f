//! Runs the agent's command line. It is the user's own tool and needs its network and keys, so it is not confined.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::workspace::Workspace;
use crate::base::error::usage;
use crate::base::redact;
use crate::data::config::Config;
use crate::git;

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;
const KEPT_OUTPUT_BYTES: u64 = 256 * 1024;

/// Variables that begin like this are the agent's own way to its model, even if proofloop knows them as secrets.
const MODEL_VARIABLES: &[&str] = &["ANTHROPIC_", "AWS_", "OPENAI_", "OPENROUTER_"];

pub struct Work {
    /// How the command ended, to follow "the agent".
    pub ending: String,
    pub output: String,
}

/// Ends whatever the command started, also when the run is interrupted.
struct ProcessGroup(Pid);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        killpg(self.0, Signal::SIGKILL).ok();
    }
}

pub async fn run(config: &Config, command: &str, workspace: &Workspace) -> Result<Work> {
    let mut log = tempfile::tempfile_in(workspace.outside())?;
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell.args(["-c", command]).current_dir(workspace.folder()).process_group(0);
    shell.stdin(File::open(workspace.evidence())?).stdout(log.try_clone()?).stderr(log.try_clone()?);
    for (name, value) in std::env::vars_os() {
        if is_withheld(config, &name.to_string_lossy(), &value.to_string_lossy()) {
            shell.env_remove(name);
        }
    }
    shell.env("PROOFLOOP_EVIDENCE", workspace.evidence()).env("GIT_CEILING_DIRECTORIES", workspace.outside());
    let mut child = shell.spawn().context("cannot start the coding agent")?;
    let group = child.id().map(|id| ProcessGroup(Pid::from_raw(id.cast_signed())));

    let seconds = config.app.command_timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    let status = tokio::time::timeout(Duration::from_secs(seconds), child.wait()).await.ok().transpose()?;
    drop(group);
    let output = tail(&mut log)?;
    let ending = match status.map(|status| status.code()) {
        Some(Some(126 | 127)) => return Err(usage!("cannot run the coding agent `{command}`: {}", output.trim())),
        Some(Some(code)) => format!("exited with {code}"),
        Some(None) => "was ended by a signal".to_owned(),
        None => format!("was stopped after {seconds} s (app.command_timeout_seconds)"),
    };
    Ok(Work { ending, output })
}

impl Work {
    /// The end of the last paragraph that the agent wrote.
    pub fn last_words(&self) -> String {
        const LONGEST: usize = 600;
        let output = redact::text(&console::strip_ansi_codes(&self.output));
        let paragraph = output.trim().rsplit("\n\n").next().unwrap_or_default();
        paragraph[paragraph.ceil_char_boundary(paragraph.len().saturating_sub(LONGEST))..].to_owned()
    }
}

/// The app's and the journeys' secrets, and whatever points at the original project.
fn is_withheld(config: &Config, name: &str, value: &str) -> bool {
    let is_secret = redact::text(value.trim()) == redact::MASK;
    config.app.secrets.iter().any(|secret| secret == name)
        || is_secret && !MODEL_VARIABLES.iter().any(|prefix| name.starts_with(prefix))
        || git::REPOSITORY_VARIABLES.contains(&name)
        || matches!(name, "PWD" | "OLDPWD")
}

fn tail(log: &mut File) -> Result<String> {
    let start = log.metadata()?.len().saturating_sub(KEPT_OUTPUT_BYTES);
    log.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    log.take(KEPT_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    // Half of a secret on the line that was cut would not be recognised.
    Ok(if start == 0 { &text } else { text.split_once('\n').unwrap_or_default().1 }.to_owned())
}
