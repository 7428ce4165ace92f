//! Applies, builds, starts and runs: the means that search, proof and review share.

mod pool;
mod subject;
mod swap;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::sync::Semaphore;

use self::pool::Pool;
use self::swap::Swaps;
use crate::base::cleanup::Cleanup;
use crate::base::placeholder;
use crate::browser::{self, Browser, Patience, Pictures, RunOptions};
use crate::data::config::Config;
use crate::data::evidence::{CommandResult, JourneyResult};
use crate::data::journey::Suite;
use crate::data::patch::Overwrite;
use crate::data::settings::{SandboxChoice, Settings};
use crate::gate::GatedPatch;
use crate::sandbox::Sandbox;

pub use subject::{RESET_FAILED, Subject, Visit};

/// A browser, a running baseline and a pool of candidate copies.
pub struct Lab {
    pub config: Arc<Config>,
    pub suite: Arc<Suite>,
    /// How many journeys run at once. The lab enforces it, so callers may start more.
    pub jobs: usize,
    driver: Arc<Driver>,
    baseline: Subject,
    pool: Pool,
    swaps: Swaps,
}

/// A running subject, or the command that kept it from starting.
pub type Started = Result<Subject, CommandResult>;

/// The browser, and how this run drives it.
pub struct Driver {
    pub browser: Browser,
    pub options: RunOptions,
    config: Arc<Config>,
    slots: Arc<Semaphore>,
}

impl Driver {
    pub async fn start(config: &Arc<Config>, settings: &Settings, cleanup: &Cleanup) -> Result<Arc<Driver>> {
        let headers = config.browser.headers.iter().map(|(name, value)| (name.clone(), placeholder::fill(value, "")));
        let options = RunOptions {
            timeout: Duration::from_millis(config.journeys.timeout_ms),
            patience: if settings.patient { Patience::Patient } else { Patience::Normal },
            pictures: Pictures::Never,
            headers: headers.collect(),
            allow_hosts: config.browser.allow_hosts.clone(),
            ..RunOptions::default()
        };
        let slots = Arc::new(Semaphore::new(settings.parallelism()));
        Ok(Arc::new(Driver {
            browser: Browser::start(settings, cleanup).await?,
            options,
            config: config.clone(),
            slots,
        }))
    }
}

impl Lab {
    /// Starts the browser and the baseline side by side.
    pub async fn open(config: &Arc<Config>, suite: &Arc<Suite>, settings: &Settings, cleanup: &Cleanup) -> Result<Lab> {
        if settings.sandbox == SandboxChoice::Local {
            browser::refuse_local_preview(settings)?;
        }
        let serve = async {
            let pool = Pool::new(Sandbox::provision(config.clone(), settings, cleanup).await?);
            match pool.start("baseline", &[]).await? {
                Ok(baseline) => Ok((pool, baseline)),
                Err(failure) => bail!("the app did not start: {}", describe(&failure)),
            }
        };
        let (driver, (pool, baseline)) = tokio::try_join!(Driver::start(config, settings, cleanup), serve)?;
        Ok(Lab {
            config: config.clone(),
            suite: suite.clone(),
            jobs: settings.parallelism(),
            baseline: Subject::served(&driver, baseline, Vec::new()),
            driver,
            pool,
            swaps: Swaps::default(),
        })
    }

    pub fn baseline(&self) -> &Subject {
        &self.baseline
    }

    pub fn sandbox(&self) -> &Arc<Sandbox> {
        self.pool.sandbox()
    }

    pub fn browser(&self) -> &Browser {
        &self.driver.browser
    }

    /// The config's timeout, headers and hosts, with no pictures, diagnostics or coverage.
    pub fn options(&self) -> RunOptions {
        self.driver.options.clone()
    }

    /// Learns from the baseline's results which URLs the app serves.
    pub fn note_requests(&self, results: &[JourneyResult]) {
        self.swaps.note(results);
    }

    /// A copy with the patch applied, freshly built and started.
    pub async fn candidate(&self, patch: &GatedPatch) -> Result<Started> {
        self.restarted(&patch.overwrites()).await
    }

    /// Like [`Lab::candidate`], but files that the app serves as they are may be swapped in the browser instead of
    /// restarting. Good for screening and probing, never for a verdict.
    pub async fn quick_candidate(&self, patch: &GatedPatch) -> Result<Started> {
        let overwrites = patch.overwrites();
        let Some(responses) = self.swaps.responses(&self.config, &self.baseline, &overwrites).await else {
            let lease = self.pool.start_hastily(&overwrites).await?;
            return Ok(lease.map(|lease| Subject::served(&self.driver, lease, Vec::new())));
        };
        if self.config.app.static_folder.is_some() {
            return Ok(Ok(self.baseline.with_swapped(responses)));
        }
        // A wrong candidate may wreck the server's data, so it never runs on the baseline's.
        let lease = match self.pool.take_pristine() {
            Some(lease) => Ok(lease),
            None => self.pool.start("candidate", &[]).await?,
        };
        Ok(lease.map(|lease| Subject::served(&self.driver, lease, responses)))
    }

    /// A copy with files as the project's own history has them, or with none, a fresh baseline. It proves no patch.
    pub async fn historical(&self, overwrites: &[Overwrite]) -> Result<Started> {
        self.restarted(overwrites).await
    }

    async fn restarted(&self, overwrites: &[Overwrite]) -> Result<Started> {
        Ok(self
            .pool
            .start("candidate", overwrites)
            .await?
            .map(|lease| Subject::served(&self.driver, lease, Vec::new())))
    }
}

/// A failed command and its last output.
pub fn describe(failure: &CommandResult) -> String {
    let CommandResult { command, ending, log, .. } = failure;
    match log.trim() {
        "" => format!("`{command}` {ending}, and wrote nothing"),
        log => format!("`{command}` {ending}. Its last lines:\n{log}"),
    }
}
