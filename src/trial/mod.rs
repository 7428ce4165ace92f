//! Applies, builds, starts and runs: the means that search, proof and review share.

mod playwright;
mod pool;
mod recorded;
mod subject;
mod suites;
mod swap;
mod turn;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use self::pool::{Lease, Pool};
use self::recorded::Trusted;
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
use crate::sandbox::{Sandbox, Watch};
use crate::source::Source;

pub use recorded::{MOST_TURNED, Recorded};
pub use subject::Subject;
pub use suites::reconcile;
pub use turn::Visit;

/// A browser, a running baseline and a pool of candidate copies.
#[derive(Clone)]
pub struct Lab {
    pub config: Arc<Config>,
    pub suite: Arc<Suite>,
    /// How many journeys run at once. The lab enforces it, so callers may start more.
    pub jobs: usize,
    runner: Arc<Runner>,
    baseline: Subject,
    pool: Arc<Pool>,
    /// Changed lists of packages, and copies for which `setup` has installed from those.
    with_new_packages: Option<(Vec<Overwrite>, Arc<Pool>)>,
    swaps: Arc<Swaps>,
    trusted: Arc<Trusted>,
}

/// A running copy, or the command that kept it from starting.
pub type Started<Copy = Subject> = Result<Copy, CommandResult>;

/// A copy that was freshly built and started with a patch that the gate accepted. Only this can be proved.
pub struct Candidate {
    subject: Subject,
    patch: GatedPatch,
}

impl Candidate {
    pub fn patch(&self) -> &GatedPatch {
        &self.patch
    }
}

impl std::ops::Deref for Candidate {
    type Target = Subject;

    fn deref(&self) -> &Subject {
        &self.subject
    }
}

/// The browser, and how journeys are run in it.
pub struct Runner {
    pub browser: Browser,
    pub options: RunOptions,
    config: Arc<Config>,
    jobs: Arc<Semaphore>,
    /// What the user should hear, such as why runs had to be made again.
    notices: Mutex<BTreeSet<String>>,
    /// The results of the suites' tests on the baseline, once they are known.
    baseline_tests: Mutex<Vec<JourneyResult>>,
    /// The names of the tests that a change brought with it.
    added_tests: Mutex<BTreeSet<String>>,
    /// The longest that a test's step has taken to pass.
    slowest_step: Mutex<Duration>,
    unknown_runs: AtomicUsize,
}

impl Runner {
    pub async fn start(config: &Arc<Config>, settings: &Settings, cleanup: &Cleanup) -> Result<Arc<Runner>> {
        let headers = config.browser.headers.iter().map(|(name, value)| (name.clone(), placeholder::fill(value, "")));
        let options = RunOptions {
            timeout: Duration::from_millis(config.journeys.timeout_ms),
            patience: if settings.patient { Patience::Patient } else { Patience::Normal },
            pictures: Pictures::Never,
            headers: headers.collect(),
            allow_hosts: config.browser.allow_hosts.clone(),
            ignore_https_errors: config.browser.ignore_https_errors,
            ..RunOptions::default()
        };
        let jobs = Arc::new(Semaphore::new(settings.parallelism()));
        Ok(Arc::new(Runner {
            browser: Browser::start(settings, cleanup).await?,
            options,
            config: config.clone(),
            jobs,
            notices: Mutex::default(),
            baseline_tests: Mutex::default(),
            added_tests: Mutex::default(),
            slowest_step: Mutex::default(),
            unknown_runs: AtomicUsize::new(0),
        }))
    }

    /// What the user should hear of the runs since the last call.
    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut *self.notices.lock()).into_iter().collect()
    }

    fn note_pace(&self, results: &[JourneyResult]) {
        let steps = results.iter().flat_map(|result| &result.steps);
        let answers = steps.filter(|step| step.passed && !step.step.starts_with("{ wait_ms")).map(|it| it.duration_ms);
        let mut slowest = self.slowest_step.lock();
        *slowest = Duration::from_millis(answers.max().unwrap_or(0)).max(*slowest);
    }

    /// A step gets the config's time, or several times what a test's step has needed if that is more.
    fn measured_options(&self) -> RunOptions {
        let slowest_answer = *self.slowest_step.lock();
        RunOptions { timeout: self.options.timeout.max(slowest_answer * 3), slowest_answer, ..self.options.clone() }
    }
}

impl Lab {
    /// Starts the browser and the baseline side by side.
    pub async fn open(config: &Arc<Config>, suite: &Arc<Suite>, settings: &Settings, cleanup: &Cleanup) -> Result<Lab> {
        if settings.sandbox == SandboxChoice::Local {
            browser::refuse_local_preview(settings)?;
        }
        let serve = async {
            let pool = Pool::new(Sandbox::provision(config.clone(), settings, cleanup).await?, config.app.hot_reload);
            match pool.start("baseline", &[]).await? {
                Ok(baseline) => Ok((pool, baseline)),
                Err(failure) => bail!("the app did not start: {}", describe(&failure)),
            }
        };
        let (runner, (pool, baseline)) = tokio::try_join!(Runner::start(config, settings, cleanup), serve)?;
        Ok(Lab {
            config: config.clone(),
            suite: suite.clone(),
            jobs: settings.parallelism(),
            baseline: Subject::served(&runner, pool.sandbox(), baseline, Vec::new()),
            runner,
            pool: Arc::new(pool),
            with_new_packages: None,
            swaps: Arc::default(),
            trusted: Arc::default(),
        })
    }

    /// From now on, a copy that has the changed `lists` of packages is made from the project at `config`, which has them.
    pub async fn install_packages(
        &mut self,
        lists: Vec<Overwrite>,
        config: Arc<Config>,
        settings: &Settings,
        cleanup: &Cleanup,
    ) -> Result<()> {
        let pool = Pool::new(Sandbox::provision(config, settings, cleanup).await?, self.config.app.hot_reload);
        self.with_new_packages = Some((lists, Arc::new(pool)));
        Ok(())
    }

    fn pool_for(&self, overwrites: &[Overwrite]) -> &Pool {
        let suits = |(lists, _): &&(Vec<Overwrite>, _)| lists.iter().any(|list| overwrites.contains(list));
        self.with_new_packages.as_ref().filter(suits).map_or(&self.pool, |(_, pool)| pool)
    }

    /// Whether a change brought this journey or test with it.
    pub fn is_added(&self, name: &String) -> bool {
        self.suite.added.contains(name) || self.runner.added_tests.lock().contains(name)
    }

    /// Starts a second dev server and has it compile the pages of a failed run, for whoever needs a warm copy next.
    pub async fn warm_up(&self, failed: &JourneyResult) -> Result<()> {
        let own = self.suite.journeys.iter().find(|journey| journey.name == failed.name).cloned();
        let journey = own.or_else(|| Some(failed.recording.as_ref()?.to_journey(None)));
        if let Some(journey) = journey.filter(|_| self.can_reload())
            && let Ok(copy) = self.warm_copy(&[]).await?
        {
            copy.run_once(&journey, &RunOptions { patience: Patience::Hasty, ..self.options() }).await?;
        }
        Ok(())
    }

    pub fn baseline(&self) -> &Subject {
        &self.baseline
    }

    pub fn sandbox(&self) -> &Arc<Sandbox> {
        self.pool.sandbox()
    }

    pub fn browser(&self) -> &Browser {
        &self.runner.browser
    }

    /// The config's timeout, headers and hosts, with no pictures, diagnostics or coverage.
    pub fn options(&self) -> RunOptions {
        self.runner.measured_options()
    }

    /// Learns from the baseline's results which URLs the app serves, and which tests the suites have.
    pub fn note_baseline(&self, results: &[JourneyResult]) {
        self.swaps.note(results);
        *self.runner.baseline_tests.lock() = results.iter().filter(|result| result.from_command).cloned().collect();
    }

    /// Forgets what an earlier run learned of the tests.
    pub fn begin_run(&mut self, config: &Arc<Config>, suite: &Arc<Suite>) {
        (self.config, self.suite, self.trusted) = (config.clone(), suite.clone(), Arc::default());
        self.note_baseline(&[]);
    }

    /// How many runs and visits have been unknown so far.
    pub fn unknown_runs(&self) -> usize {
        self.runner.unknown_runs.load(Ordering::Relaxed)
    }

    pub fn take_notices(&self) -> Vec<String> {
        self.runner.take_notices()
    }

    pub async fn candidate(&self, patch: &GatedPatch) -> Result<Started<Candidate>> {
        let code = patch.files().iter().map(|file| file.after.path.clone()).collect();
        let started = self.watched(&patch.overwrites(), Watch { code, reads: false }).await?;
        Ok(started.map(|subject| Candidate { subject, patch: patch.clone() }))
    }

    /// A copy with these files, for screening and experiments. Those that the app serves as they are may be swapped in
    /// the browser instead of restarting, which a team's own suite would not see.
    pub async fn quick_copy(&self, overwrites: &[Overwrite]) -> Result<Started> {
        let Some(responses) = self.swaps.responses(&self.config, &self.baseline, overwrites).await else {
            let lease = match self.reload(overwrites).await? {
                Some(lease) => Ok(lease),
                None => self.pool_for(overwrites).start_hastily(overwrites).await?,
            };
            return Ok(lease.map(|lease| self.subject(lease, Vec::new())));
        };
        if self.config.app.static_folder.is_some() {
            return Ok(Ok(self.baseline.with_swapped(responses)));
        }
        // A wrong candidate may wreck the server's data, so it never runs on the baseline's.
        let lease = match self.pool.take_pristine() {
            Some(lease) => Ok(lease),
            None => self.pool.start("candidate", &[]).await?,
        };
        Ok(lease.map(|lease| self.subject(lease, responses)))
    }

    /// A freshly started copy with these files, such as an earlier revision's. With none, it is a fresh baseline.
    pub async fn historical(&self, overwrites: &[Overwrite]) -> Result<Started> {
        let lease = self.pool_for(overwrites).start("candidate", overwrites).await?;
        Ok(lease.map(|lease| self.subject(lease, Vec::new())))
    }

    /// Like [`Lab::historical`], for a copy that is to report what its app uses.
    pub async fn watched(&self, overwrites: &[Overwrite], watch: Watch) -> Result<Started> {
        let lease = self.pool_for(overwrites).start_watched(overwrites, watch).await?;
        Ok(lease.map(|lease| self.subject(lease, Vec::new())))
    }

    /// Like [`Lab::historical`], but an app that reloads by itself may be given the files as it runs. So it is not for
    /// a copy on which a patch is judged.
    pub async fn warm_copy(&self, overwrites: &[Overwrite]) -> Result<Started> {
        match self.reload(overwrites).await? {
            Some(lease) => Ok(Ok(self.subject(lease, Vec::new()))),
            None => self.historical(overwrites).await,
        }
    }

    fn can_reload(&self) -> bool {
        self.config.app.hot_reload && self.config.app.build.is_none()
    }

    async fn reload(&self, overwrites: &[Overwrite]) -> Result<Option<Lease>> {
        if !self.can_reload() {
            return Ok(None);
        }
        // A server does not take up a change to its settings or packages, and those are not among the editable files.
        let source = Source::load(&self.config)?;
        self.pool_for(overwrites).reload(overwrites, |path| source.is_editable(path)).await
    }

    fn subject(&self, lease: Lease, swapped: swap::Responses) -> Subject {
        Subject::served(&self.runner, self.sandbox(), lease, swapped)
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

/// Why one of the results says nothing of the app, if any does not.
pub fn first_unknown(results: &[JourneyResult]) -> Option<&str> {
    results.iter().find_map(|result| result.unknown.as_deref())
}
