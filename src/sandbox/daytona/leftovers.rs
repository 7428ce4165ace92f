//! Finds the sandboxes that earlier runs left behind, by the labels that each one carries.

use anyhow::Result;
use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::platform::{Platform, Record};
use crate::base::hash;

pub const RUN_LABEL: &str = "proofloop-run";
const TOOL_LABEL: (&str, &str) = ("created-by", "proofloop");
const MACHINE_LABEL: &str = "proofloop-machine";
const PROCESS_LABEL: &str = "proofloop-process";

pub fn labels(run: &str) -> Value {
    let process = std::process::id().to_string();
    json!({ TOOL_LABEL.0: TOOL_LABEL.1, RUN_LABEL: run, MACHINE_LABEL: machine(), PROCESS_LABEL: process })
}

/// What `doctor` says about Daytona.
pub async fn examine(fix: bool) -> Result<String> {
    let platform = Platform::from_environment()?;
    let mut findings = vec![format!("Daytona accepts the key {:?}", platform.key_name().await?)];
    let found = platform.find(TOOL_LABEL.0, TOOL_LABEL.1).await?;
    let (abandoned, others): (Vec<Record>, Vec<Record>) = found.into_iter().partition(is_abandoned);
    let (count, ids) = (abandoned.len(), abandoned.iter().map(|it| it.id.as_str()).collect::<Vec<_>>().join(", "));
    if count > 0 && fix {
        platform.delete_all(&abandoned).await?;
        findings.push(format!("deleted {count} left behind ({ids})"));
    } else if count > 0 {
        findings.push(format!("{count} left behind ({ids}), which `proofloop doctor --sandbox daytona --fix` deletes"));
    }
    if !others.is_empty() {
        findings.push(format!("{} in use or made on another machine, and left to expire", others.len()));
    }
    Ok(findings.join("; "))
}

/// Only on the machine that made a sandbox can it be known that its run is over.
fn is_abandoned(record: &Record) -> bool {
    let process = record.label(PROCESS_LABEL).and_then(|id| id.parse().ok()).filter(|id| *id > 0).map(Pid::from_raw);
    let has_exited = process.is_some_and(|process| kill(process, None) == Err(Errno::ESRCH));
    record.has_ended() || (record.label(MACHINE_LABEL) == Some(&machine()) && has_exited)
}

/// Tells machines apart without naming them. CI runners and containers often share a host name.
fn machine() -> String {
    let mut name = [0_u8; 256];
    // SAFETY: the call writes no more than the length that it is given.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    let (boot, processes) = (std::fs::read("/proc/sys/kernel/random/boot_id"), std::fs::read_link("/proc/self/ns/pid"));
    hash::sha256(format!("{name:?} {:?} {:?}", boot.ok(), processes.ok()))[..16].to_owned()
}
