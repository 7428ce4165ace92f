//! The life of a Daytona sandbox: made once, and deleted however the run ends.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::unistd::Pid;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::client::{Refusal, is_in_doubt};
use super::platform::{Platform, Record};
use crate::cleanup::Cleanup;
use crate::hash;

const TOOL_LABEL: (&str, &str) = ("created-by", "proofloop");
const RUN_LABEL: &str = "proofloop-run";
const MACHINE_LABEL: &str = "proofloop-machine";
const PROCESS_LABEL: &str = "proofloop-process";

/// Lines that describe a kept sandbox's previews.
pub type Previews = Arc<Mutex<Vec<String>>>;

/// Creates a sandbox from `body`. With `kept`, it is described at the end instead of deleted.
pub async fn take(platform: &Platform, mut body: Value, kept: Option<Previews>, cleanup: &Cleanup) -> Result<Record> {
    let run = uuid::Uuid::new_v4().to_string();
    let process = std::process::id().to_string();
    body["labels"] =
        json!({ TOOL_LABEL.0: TOOL_LABEL.1, RUN_LABEL: run, MACHINE_LABEL: machine(), PROCESS_LABEL: process });
    let (tell, created) = oneshot::channel();
    let platform = platform.clone();
    // An interrupt must not cut this request short, or the sandbox would exist with nobody knowing its id.
    let creating = tokio::spawn({
        let (platform, run) = (platform.clone(), run.clone());
        async move {
            let record = platform.create(&run, &body).await;
            let id = record.as_ref().map(|record| record.id.clone()).map_err(may_have_created);
            tell.send(record).ok();
            id
        }
    });
    cleanup.defer(async move {
        match (creating.await?, kept) {
            (Ok(id), Some(previews)) => describe_kept(&id, &previews),
            (Ok(id), None) => platform.delete(&id).await?,
            (Err(true), _) => delete_all(&platform, &platform.find(RUN_LABEL, &run).await?).await?,
            (Err(false), _) => {}
        }
        Ok(())
    });
    created.await.context("the request for a sandbox was lost")?
}

fn may_have_created(error: &anyhow::Error) -> bool {
    is_in_doubt(error)
        || error.is::<serde_json::Error>()
        || error.downcast_ref().is_some_and(|it: &Refusal| it.status.is_server_error())
}

/// Each URL holds its own key, so it goes to the terminal alone and into no report.
fn describe_kept(id: &str, previews: &Previews) {
    eprintln!("Daytona sandbox {id} is kept. Anyone who has one of these URLs can open it:");
    for line in previews.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        eprintln!("  {line}");
    }
}

/// What `doctor` says about Daytona.
pub async fn examine(fix: bool) -> Result<String> {
    let platform = Platform::from_environment()?;
    let mut findings = vec![format!("Daytona accepts the key {:?}", platform.key_name().await?)];
    let found = platform.find(TOOL_LABEL.0, TOOL_LABEL.1).await?;
    let (abandoned, others): (Vec<Record>, Vec<Record>) = found.into_iter().partition(is_abandoned);
    let ids = abandoned.iter().map(|record| record.id.as_str()).collect::<Vec<_>>().join(", ");
    if fix && !abandoned.is_empty() {
        delete_all(&platform, &abandoned).await?;
        findings.push(format!("deleted {} left behind ({ids})", abandoned.len()));
    } else if !abandoned.is_empty() {
        findings.push(format!(
            "{} left behind ({ids}), which `proofloop doctor --sandbox daytona --fix` deletes",
            abandoned.len()
        ));
    }
    if !others.is_empty() {
        findings.push(format!("{} in use or made on another machine, and left to expire", others.len()));
    }
    Ok(findings.join("; "))
}

async fn delete_all(platform: &Platform, records: &[Record]) -> Result<()> {
    let deletions = futures::future::join_all(records.iter().map(|record| platform.delete(&record.id)));
    deletions.await.into_iter().collect()
}

/// Only on the machine that made a sandbox can it be known that its run is over.
fn is_abandoned(record: &Record) -> bool {
    let label = |name: &str| record.labels.as_ref().and_then(|labels| labels.get(name));
    let process = label(PROCESS_LABEL).and_then(|id| id.parse().ok()).filter(|id| *id > 0).map(Pid::from_raw);
    let has_exited = process.is_some_and(|process| kill(process, None) == Err(Errno::ESRCH));
    record.has_ended() || (label(MACHINE_LABEL) == Some(&machine()) && has_exited)
}

/// Tells machines apart without naming them.
fn machine() -> String {
    let mut name = [0_u8; 256];
    // SAFETY: the call writes no more than the length that it is given.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    hash::sha256(name)[..16].to_owned()
}
