//! The life of a Daytona sandbox: made once, and deleted however the run ends.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};
use tokio::sync::oneshot;

use super::client::{Refusal, is_in_doubt};
use super::leftovers::{self, RUN_LABEL};
use super::platform::{Platform, Record};
use crate::base::cleanup::Cleanup;

pub const JANITOR_ARGUMENT: &str = "__daytona-janitor";

/// A search lags some seconds behind a sandbox's creation.
const SEARCHES: usize = 5;
const SEARCH_PAUSE: Duration = Duration::from_secs(2);

/// Lines that describe a kept sandbox's previews.
pub type Previews = Arc<Mutex<Vec<String>>>;

/// Creates a sandbox from `body`. With `kept`, it is described at the end instead of deleted.
pub async fn take(platform: &Platform, mut body: Value, kept: Option<Previews>, cleanup: &Cleanup) -> Result<Record> {
    let run = uuid::Uuid::new_v4().to_string();
    body["labels"] = leftovers::labels(&run);
    let mut janitor = if kept.is_none() { Some(hire_janitor(&run)?) } else { None };
    let (tell, created) = oneshot::channel();
    let platform = platform.clone();
    // An interrupt must not cut this request short, or the sandbox would exist with nobody knowing its id.
    let creating = tokio::spawn({
        let (platform, run) = (platform.clone(), run.clone());
        async move {
            let record = platform.create(&run, &body).await;
            let id = record.as_ref().map(|record| record.id.clone()).map_err(may_have_created);
            if let (Ok(id), Some(orders)) = (&id, janitor.as_mut().and_then(|janitor| janitor.stdin.as_mut())) {
                orders.write_all(id.as_bytes()).await.ok();
            }
            tell.send(record).ok();
            (id, janitor)
        }
    });
    cleanup.defer(async move {
        let (id, janitor) = creating.await?;
        let released = match (id, kept) {
            (Ok(id), Some(previews)) => {
                describe_kept(&id, &previews);
                Ok(())
            }
            (Ok(id), None) => platform.delete(&id).await,
            (Err(true), _) => delete_by_label(&platform, &run).await,
            (Err(false), _) => Ok(()),
        };
        if let Some(mut janitor) = janitor {
            janitor.kill().await?;
        }
        released.context("a sandbox may live on until its lifetime ends; see `proofloop doctor --sandbox daytona`")
    });
    created.await.context("the request for a sandbox was lost")?
}

/// Starts the process that deletes the sandbox if this one is killed.
fn hire_janitor(run: &str) -> Result<Child> {
    let mut janitor = Command::new(std::env::current_exe()?);
    janitor.args([JANITOR_ARGUMENT, run]).process_group(0);
    Ok(janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)
}

/// The body of that process. Its input is the sandbox's id, if that became known, and ends when the owner does.
pub fn janitor(run: &str) -> Result<()> {
    let id = std::io::read_to_string(std::io::stdin())?;
    crate::base::http::install_tls();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let platform = Platform::from_environment()?;
        if id.is_empty() { delete_by_label(&platform, run).await } else { platform.delete(&id).await }
    })
}

async fn delete_by_label(platform: &Platform, run: &str) -> Result<()> {
    for _ in 0..SEARCHES {
        let found = platform.find(RUN_LABEL, run).await?;
        if !found.is_empty() {
            return platform.delete_all(&found).await;
        }
        tokio::time::sleep(SEARCH_PAUSE).await;
    }
    Ok(())
}

fn may_have_created(error: &anyhow::Error) -> bool {
    is_in_doubt(error)
        || error.is::<serde_json::Error>()
        || error.downcast_ref().is_some_and(|it: &Refusal| it.status.is_server_error())
}

/// Each URL holds its own key, so it goes to the terminal alone and into no report.
fn describe_kept(id: &str, previews: &Previews) {
    eprintln!("Daytona sandbox {id} is kept. Anyone who has one of these URLs can open it:");
    for line in previews.lock().iter() {
        eprintln!("  {line}");
    }
}
