//! One supervisor process, seen from outside. Everything that it starts ends with it.

use std::collections::HashMap;
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::process::Child;
use tokio::sync::{Mutex, oneshot};

use super::services::Services;
use crate::sandbox::log::Log;
use crate::sandbox::supervisor::protocol::{self, Plan, Reply, Request, Task};

/// The time that a supervisor may take beyond what it was given.
const SLACK: Duration = Duration::from_secs(20);

/// Who waits for which reply. `None` once the supervisor has gone.
type Waiting = Arc<parking_lot::Mutex<Option<HashMap<u64, oneshot::Sender<Reply>>>>>;

pub struct SupervisorHandle {
    process: Mutex<Child>,
    control: Mutex<Option<OwnedWriteHalf>>,
    waiting: Waiting,
    log: Log,
    log_start: u64,
    _services: Option<Services>,
}

impl SupervisorHandle {
    /// Starts `supervisor`. A launched app is served on `preview` and writes to `log`.
    pub async fn open(
        supervisor: Command,
        plan: &Plan,
        preview: Option<OwnedFd>,
        services: Option<Services>,
        log: &Log,
    ) -> Result<SupervisorHandle> {
        let (near, far) = std::os::unix::net::UnixStream::pair()?;
        near.set_nonblocking(true)?;
        let log_start = log.mark();
        let mut supervisor = tokio::process::Command::from(supervisor);
        supervisor.stdin(OwnedFd::from(far)).stdout(preview.map_or_else(Stdio::null, Stdio::from)).stderr(log.pipe()?);
        // In a group of its own, it outlives a Ctrl-C for long enough to clean up.
        let process = supervisor.env_clear().process_group(0).spawn().context("cannot start the sandbox")?;
        drop(supervisor);
        let (replies, mut control) = UnixStream::from_std(near)?.into_split();
        let waiting = Arc::new(parking_lot::Mutex::new(Some(HashMap::new())));
        tokio::spawn(deliver(replies, waiting.clone()));
        // If the supervisor has already failed, the first request says why.
        protocol::send(&mut control, plan).await.ok();
        Ok(SupervisorHandle {
            process: process.into(),
            control: Some(control).into(),
            waiting,
            log: log.clone(),
            log_start,
            _services: services,
        })
    }

    pub async fn ask(&self, command: &str, timeout: Duration, task: Task) -> Result<Reply> {
        let request = Request { id: fastrand::u64(..), command: command.to_owned(), timeout, task };
        let (tell, reply) = oneshot::channel();
        // If the supervisor has gone, `tell` is dropped here, which ends the wait at once.
        self.waiting.lock().as_mut().map(|all| all.insert(request.id, tell));
        if let Some(control) = &mut *self.control.lock().await {
            protocol::send(control, &request).await.ok();
        }
        match tokio::time::timeout(timeout.saturating_add(SLACK), reply).await {
            Ok(Ok(reply)) => Ok(reply),
            _ => bail!("the sandbox stopped while running `{command}`\n{}", self.output().trim_end()),
        }
    }

    /// What the launched app, or a supervisor that failed, has written.
    pub fn output(&self) -> String {
        self.log.since(self.log_start)
    }

    /// Returns once it and all its processes have ended.
    pub async fn close(&self) -> Result<()> {
        self.control.lock().await.take();
        let mut process = self.process.lock().await;
        if tokio::time::timeout(SLACK, process.wait()).await.is_err() {
            process.kill().await?;
            bail!("the app's processes did not end");
        }
        Ok(())
    }
}

async fn deliver(replies: OwnedReadHalf, waiting: Waiting) {
    let mut lines = BufReader::new(replies).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        let Ok(reply) = serde_json::from_str::<Reply>(&line) else { break };
        let mut waiting = waiting.lock();
        if let Some(tell) = waiting.as_mut().and_then(|all| all.remove(&reply.id)) {
            tell.send(reply).ok();
        }
    }
    waiting.lock().take();
}
