//! The supervisor's children: each in a process group of its own, and none left at the end.

use std::collections::HashMap;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use parking_lot::{Mutex, MutexGuard};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

use super::protocol::Plan;
use crate::sandbox::commands::Variables;

/// How long a process has to end by itself.
const GRACE: Duration = Duration::from_millis(300);
const KILL_TIMEOUT: Duration = Duration::from_secs(3);

/// The process groups that may still have members, each with whoever waits for its leader.
#[derive(Clone, Default)]
pub struct Processes(Arc<Mutex<Groups>>);

type Groups = HashMap<Pid, Option<oneshot::Sender<Ending>>>;

pub struct Process {
    group: Pid,
    pub ended: oneshot::Receiver<Ending>,
}

pub struct Ending {
    pub success: bool,
    pub words: String,
}

impl Processes {
    /// Starts to collect children as they end, orphans included.
    pub fn adopt() -> io::Result<Processes> {
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true)?;
        let processes = Processes::default();
        let (reaper, mut child_ended) = (processes.clone(), signal(SignalKind::child())?);
        tokio::spawn(async move {
            while child_ended.recv().await.is_some() {
                reaper.reap();
            }
        });
        Ok(processes)
    }

    pub fn spawn(&self, plan: &Plan, command: &str, variables: &Variables, output: OwnedFd) -> io::Result<Process> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command]).current_dir(&plan.folder).env_clear().envs(&plan.variables).envs(variables);
        shell.process_group(0).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let group = Pid::from_raw(shell.spawn()?.id().cast_signed());
        let (tell, ended) = oneshot::channel();
        self.groups().insert(group, Some(tell));
        Ok(Process { group, ended })
    }

    pub async fn end_all(&self) {
        // When the first process of a namespace ends, the system ends the rest.
        if std::process::id() == 1 {
            return;
        }
        let began = Instant::now();
        self.signal_all(Signal::SIGTERM);
        while self.reap() && began.elapsed() < KILL_TIMEOUT {
            tokio::time::sleep(Duration::from_millis(2)).await;
            if began.elapsed() > GRACE {
                self.signal_all(Signal::SIGKILL);
            }
        }
    }

    fn signal_all(&self, signal: Signal) {
        for group in self.groups().keys() {
            killpg(*group, signal).ok();
        }
        for child in children() {
            kill(child, signal).ok();
        }
    }

    /// Collects the children that have ended, and says whether any process is left.
    fn reap(&self) -> bool {
        let mut groups = self.groups();
        let has_children = loop {
            let (child, success, words) = match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::Exited(child, code)) => (child, code == 0, format!("exited with {code}")),
                Ok(WaitStatus::Signaled(child, signal, _)) => (child, false, format!("was ended by {signal}")),
                other => break other.is_ok(),
            };
            if let Some(tell) = groups.get_mut(&child).and_then(Option::take) {
                tell.send(Ending { success, words }).ok();
            }
        };
        // The number of an empty group may be given to a stranger.
        groups.retain(|group, waiting| waiting.is_some() || killpg(*group, None).is_ok());
        has_children || !groups.is_empty()
    }

    fn groups(&self) -> MutexGuard<'_, Groups> {
        self.0.lock()
    }
}

impl Process {
    pub fn kill(&self) {
        killpg(self.group, Signal::SIGKILL).ok();
    }
}

/// This process's children, among them daemons that left their group. Only Linux lists them.
fn children() -> Vec<Pid> {
    let me = std::process::id().to_string();
    let child = |process: std::fs::DirEntry| {
        let id = process.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read_to_string(process.path().join("stat")).ok()?;
        let parent = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?;
        (parent == me).then(|| Pid::from_raw(id))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}
