//! Lends out copies of the app, making one only when all are in use.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};

use crate::data::evidence::CommandResult;
use crate::data::patch::Overwrite;
use crate::sandbox::{AppCopy, Sandbox};

type Idle = Arc<Mutex<Vec<Arc<Served>>>>;

pub struct Pool {
    sandbox: Arc<Sandbox>,
    idle: Idle,
    made: AtomicUsize,
    slowest_start: Mutex<Duration>,
}

pub struct Served {
    pub copy: AppCopy,
    /// Held by the one journey that may run, where the app has a `reset`.
    pub turn: Arc<tokio::sync::Mutex<()>>,
    /// It is running, with no file changed.
    unpatched: AtomicBool,
    /// Journeys since its start that may have changed its data. One counts until it is known to have only read.
    pub writers: AtomicUsize,
}

/// A copy in use. It goes back to the pool when dropped.
pub struct Lease {
    pub served: Arc<Served>,
    idle: Idle,
}

impl Pool {
    pub fn new(sandbox: Sandbox) -> Pool {
        Pool {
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
        self.start_within(Duration::MAX, role, overwrites).await
    }

    /// Gives up on an app that takes far longer to answer than it ever has, as one does that an edit has wrecked.
    pub async fn start_hastily(&self, overwrites: &[Overwrite]) -> Result<Result<Lease, CommandResult>> {
        let patience = (*lock(&self.slowest_start) * 4).max(Duration::from_secs(5));
        self.start_within(patience, "candidate", overwrites).await
    }

    async fn start_within(
        &self,
        patience: Duration,
        role: &str,
        overwrites: &[Overwrite],
    ) -> Result<Result<Lease, CommandResult>> {
        let reused = lock(&self.idle).pop();
        let served = match reused {
            Some(served) => served,
            None => {
                let name = match self.made.fetch_add(1, Ordering::Relaxed) {
                    0 | 1 => role.to_owned(),
                    number => format!("{role}{number}"),
                };
                let copy = self.sandbox.copy(&name).await?;
                Arc::new(Served { copy, turn: Arc::default(), unpatched: false.into(), writers: 0.into() })
            }
        };
        let lease = Lease { served, idle: self.idle.clone() };
        lease.served.unpatched.store(false, Ordering::Relaxed);
        let began = Instant::now();
        if let Err(failure) = lease.served.copy.start(overwrites, patience).await? {
            return Ok(Err(failure));
        }
        let mut slowest = lock(&self.slowest_start);
        *slowest = began.elapsed().max(*slowest);
        lease.served.unpatched.store(overwrites.is_empty(), Ordering::Relaxed);
        lease.served.writers.store(0, Ordering::Relaxed);
        Ok(Ok(lease))
    }

    /// An idle copy that is as good as a freshly started, unpatched one.
    pub fn take_pristine(&self) -> Option<Lease> {
        let mut idle = lock(&self.idle);
        let index = idle.iter().position(|served| served.is_pristine())?;
        Some(Lease { served: idle.swap_remove(index), idle: self.idle.clone() })
    }
}

impl Served {
    fn is_pristine(&self) -> bool {
        self.unpatched.load(Ordering::Relaxed) && self.writers.load(Ordering::Relaxed) == 0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&self.idle).push(self.served.clone());
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock()
}
