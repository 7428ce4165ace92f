//! Lends out copies of the app, making one only when all are in use.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::data::evidence::CommandResult;
use crate::data::patch::Overwrite;
use crate::sandbox::{AppCopy, Sandbox, Watch};

/// More than ever run at once on a copy. A run that must be alone takes them all.
const SHARES: u32 = 1 << 20;

/// How many idle copies are kept running. A dev server takes much memory.
const MOST_WARM: usize = 2;
/// The time that a dev server gets to notice that files have changed.
const WATCH_DELAY: Duration = Duration::from_millis(400);

type Idle = Arc<Mutex<Vec<Arc<Served>>>>;

pub struct Pool {
    sandbox: Arc<Sandbox>,
    idle: Idle,
    /// Idle copies are worth keeping as they run, since they can be given other files.
    keeps_warm: bool,
    made: AtomicUsize,
    slowest_start: Mutex<Duration>,
}

pub struct Served {
    pub copy: AppCopy,
    /// A cloud sandbox's proxy stands before the app, and answers in its place when it is down.
    pub is_proxied: bool,
    shares: Arc<Semaphore>,
    /// How its files differ from the project's.
    overwrites: Mutex<Vec<Overwrite>>,
    watch: Mutex<Watch>,
    /// The app is down, or a run that was cut short may have left its data half changed.
    spoilt: AtomicBool,
    /// Journeys since its start that may have changed its data. One counts until it is known to have only read.
    pub writers: AtomicUsize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    WithOthers,
    Alone,
}

/// A copy in use. It goes back to the pool when dropped.
pub struct Lease {
    pub served: Arc<Served>,
    idle: Idle,
}

impl Pool {
    pub fn new(sandbox: Sandbox, keeps_warm: bool) -> Pool {
        Pool {
            keeps_warm,
            sandbox: Arc::new(sandbox),
            idle: Idle::default(),
            made: AtomicUsize::new(0),
            slowest_start: Mutex::default(),
        }
    }

    pub fn sandbox(&self) -> &Arc<Sandbox> {
        &self.sandbox
    }

    /// Starts a copy afresh with these files. A new one is named after `role`.
    pub async fn start(&self, role: &str, overwrites: &[Overwrite]) -> Result<Result<Lease, CommandResult>> {
        self.start_within(Duration::MAX, role, overwrites, Watch::default()).await
    }

    pub async fn start_watched(&self, overwrites: &[Overwrite], watch: Watch) -> Result<Result<Lease, CommandResult>> {
        self.start_within(Duration::MAX, "candidate", overwrites, watch).await
    }

    /// Gives up on an app that takes far longer to answer than it ever has, as one does that an edit has wrecked.
    pub async fn start_hastily(&self, overwrites: &[Overwrite]) -> Result<Result<Lease, CommandResult>> {
        let patience = (*self.slowest_start.lock() * 4).max(Duration::from_secs(5));
        self.start_within(patience, "candidate", overwrites, Watch::default()).await
    }

    async fn start_within(
        &self,
        patience: Duration,
        role: &str,
        overwrites: &[Overwrite],
        watch: Watch,
    ) -> Result<Result<Lease, CommandResult>> {
        let reused = {
            let mut idle = self.idle.lock();
            let is_spare = |served: &Arc<Served>| !self.keeps_warm || served.needs_restart() || idle.len() > MOST_WARM;
            idle.iter().rposition(is_spare).map(|index| idle.remove(index))
        };
        let served = match reused {
            Some(served) => served,
            None => {
                let name = match self.made.fetch_add(1, Ordering::Relaxed) {
                    0 | 1 => role.to_owned(),
                    number => format!("{role}{number}"),
                };
                let copy = self.sandbox.copy(&name).await?;
                Arc::new(Served {
                    copy,
                    is_proxied: self.sandbox.provider() != "local",
                    shares: Arc::new(Semaphore::new(SHARES as usize)),
                    overwrites: Mutex::default(),
                    watch: Mutex::default(),
                    spoilt: true.into(),
                    writers: 0.into(),
                })
            }
        };
        let lease = Lease { served, idle: self.idle.clone() };
        *lease.served.overwrites.lock() = overwrites.to_vec();
        *lease.served.watch.lock() = watch;
        let began = Instant::now();
        if let Err(failure) = lease.served.start(patience).await? {
            return Ok(Err(failure));
        }
        let mut slowest = self.slowest_start.lock();
        *slowest = began.elapsed().max(*slowest);
        Ok(Ok(lease))
    }

    /// Gives an idle, running copy these files, if one has fresh data and differs only in files that it `reloads`.
    pub async fn reload(&self, overwrites: &[Overwrite], reloads: impl Fn(&str) -> bool) -> Result<Option<Lease>> {
        let differences = |served: &Served| {
            let former = served.overwrites.lock();
            let all = former.iter().chain(overwrites).filter(|it| !(former.contains(it) && overwrites.contains(it)));
            all.map(|it| reloads(&it.path).then_some(1)).sum::<Option<usize>>()
        };
        let (served, count) = {
            let mut idle = self.idle.lock();
            let usable = idle.iter().enumerate().filter(|(_, it)| it.has_fresh_data());
            let nearest = usable.filter_map(|(index, it)| Some((differences(it)?, index))).min();
            let Some((count, index)) = nearest else { return Ok(None) };
            (idle.remove(index), count)
        };
        let lease = Lease { served, idle: self.idle.clone() };
        let former = std::mem::replace(&mut *lease.served.overwrites.lock(), overwrites.to_vec());
        if !lease.served.copy.swap_files(&former, overwrites)? {
            lease.served.spoil();
            return Ok(None);
        }
        if count > 0 {
            tokio::time::sleep(WATCH_DELAY).await;
        }
        Ok(Some(lease))
    }

    /// An idle copy that is as good as a freshly started, unpatched one.
    pub fn take_pristine(&self) -> Option<Lease> {
        let mut idle = self.idle.lock();
        let index = idle.iter().position(|served| served.is_pristine())?;
        Some(Lease { served: idle.swap_remove(index), idle: self.idle.clone() })
    }
}

impl Served {
    /// Waits until a run may use the copy in this way.
    pub async fn share(&self, sharing: Sharing) -> Result<OwnedSemaphorePermit> {
        let count = if sharing == Sharing::Alone { SHARES } else { 1 };
        Ok(self.shares.clone().acquire_many_owned(count).await?)
    }

    /// Has the app restarted before its next run.
    pub fn spoil(&self) {
        self.spoilt.store(true, Ordering::Relaxed);
    }

    pub fn needs_restart(&self) -> bool {
        self.spoilt.load(Ordering::Relaxed)
    }

    /// The caller must have the copy alone.
    pub async fn restart(&self) -> Result<Result<(), CommandResult>> {
        self.start(Duration::MAX).await
    }

    async fn start(&self, patience: Duration) -> Result<Result<(), CommandResult>> {
        self.spoil();
        let (overwrites, watch) = (self.overwrites.lock().clone(), self.watch.lock().clone());
        let started = self.copy.start(&overwrites, &watch, patience).await?;
        self.writers.store(0, Ordering::Relaxed);
        self.spoilt.store(started.is_err(), Ordering::Relaxed);
        Ok(started)
    }

    fn is_pristine(&self) -> bool {
        self.has_fresh_data() && self.overwrites.lock().is_empty()
    }

    fn has_fresh_data(&self) -> bool {
        // A copy whose reads were taken is no longer as the snapshot has it.
        !self.needs_restart() && !self.watch.lock().reads && self.writers.load(Ordering::Relaxed) == 0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.idle.lock().push(self.served.clone());
    }
}
