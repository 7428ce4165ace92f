//! A running app that journeys can be run on.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::Result;
use futures::future::try_join_all;
use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit};
use url::Url;

use super::pool::{Lease, Served};
use super::swap::Responses;
use super::{Driver, describe};
use crate::base::redact;
use crate::browser::{Browser, RunOptions, Tab};
use crate::data::evidence::{CommandResult, Failure, FailureKind, JourneyResult};
use crate::data::journey::Journey;

const LARGEST_FETCH: usize = 32 * 1024 * 1024;

/// A candidate's copy goes back to the pool when this is dropped.
#[derive(Clone)]
pub struct Subject {
    driver: Arc<Driver>,
    url: Url,
    headers: Vec<(String, String)>,
    /// Absent for a site that was already running.
    lease: Option<Arc<Lease>>,
    swapped: Responses,
}

/// A tab on a subject. It dereferences to [`Tab`].
pub struct Visit {
    tab: Tab,
    admission: Admission,
}

/// The right to drive one tab, and where the server's log stood when it was given.
struct Admission {
    lease: Option<Arc<Lease>>,
    log_mark: u64,
    failed_reset: Option<CommandResult>,
    turn: Option<OwnedMutexGuard<()>>,
    _slot: OwnedSemaphorePermit,
}

impl Subject {
    /// A site that proofloop did not start.
    pub fn live(driver: &Arc<Driver>, url: &Url, headers: &[(String, String)]) -> Subject {
        Subject {
            driver: driver.clone(),
            url: url.clone(),
            headers: headers.to_vec(),
            lease: None,
            swapped: Vec::new(),
        }
    }

    pub(super) fn served(driver: &Arc<Driver>, lease: Lease, swapped: Responses) -> Subject {
        let (url, headers) = (lease.served.copy.url(), lease.served.copy.preview_headers());
        Subject { driver: driver.clone(), url, headers, lease: Some(Arc::new(lease)), swapped }
    }

    pub(super) fn with_swapped(&self, swapped: Responses) -> Subject {
        Subject { swapped, ..self.clone() }
    }

    pub fn browser(&self) -> &Browser {
        &self.driver.browser
    }

    pub fn url(&self) -> Url {
        self.url.clone()
    }

    /// Runs `reset`, then the journey. The result has the server's log, and its secrets are masked.
    pub async fn run(&self, journey: &Journey, options: &RunOptions) -> Result<JourneyResult> {
        let admission = self.admit().await?;
        if let Some(reset) = &admission.failed_reset {
            return Ok(not_run(journey, reset));
        }
        let result = self.driver.browser.run(journey, &self.url, &self.options(options)).await?;
        admission.close(JourneyResult { hidden: journey.hidden, ..result }).await
    }

    /// Runs the journeys in parallel where the app allows it. The results are in the same order.
    pub async fn run_all(&self, journeys: &[Journey], options: &RunOptions) -> Result<Vec<JourneyResult>> {
        self.run_each(journeys, |_| options.clone()).await
    }

    /// Like [`Subject::run_all`], with options for each journey. Hidden ones run apart, so that the server's log tells
    /// nothing of them to a visible one.
    pub async fn run_each(
        &self,
        journeys: &[Journey],
        options: impl Fn(&Journey) -> RunOptions,
    ) -> Result<Vec<JourneyResult>> {
        let mut results = Vec::new();
        for group in journeys.chunk_by(|a, b| a.hidden == b.hidden) {
            let runs = group.iter().map(|journey| {
                let options = options(journey);
                async move { self.run(journey, &options).await }
            });
            results.extend(try_join_all(runs).await?);
        }
        Ok(results)
    }

    /// Runs the config's `[[journeys.command]]` suites.
    pub async fn run_commands(&self) -> Result<Vec<JourneyResult>> {
        let Some(Served { copy, .. }) = self.copy() else { return Ok(Vec::new()) };
        let mut results = Vec::new();
        for suite in &self.driver.config.journeys.command {
            let admission = self.admit().await?;
            if let Some(reset) = &admission.failed_reset {
                results.push(JourneyResult { from_command: true, ..not_run(&Journey::new(&suite.run, []), reset) });
                continue;
            }
            let cases = copy.run_suite(suite).await?;
            let log = copy.log_since(admission.log_mark).await;
            for case in cases {
                let server_log = if case.passed { String::new() } else { log.clone() };
                results.push(masked(JourneyResult { server_log, ..case })?);
            }
        }
        Ok(results)
    }

    /// Runs the config's `checks` until one fails.
    pub async fn run_checks(&self) -> Result<Vec<CommandResult>> {
        let Some(Served { copy, .. }) = self.copy() else { return Ok(Vec::new()) };
        let mut results: Vec<CommandResult> = Vec::new();
        for check in &self.driver.config.app.checks {
            if results.iter().all(|result| result.passed) {
                results.push(copy.run(check).await?);
            }
        }
        Ok(results)
    }

    /// Runs `reset` and opens a tab. It takes one of the lab's `jobs` until dropped, so never hold one visit while
    /// waiting for another.
    pub async fn open(&self, journey: &Journey, options: &RunOptions) -> Result<Visit> {
        let admission = self.admit().await?;
        Ok(Visit { tab: self.driver.browser.open(journey, &self.url, &self.options(options)).await?, admission })
    }

    /// The file as this subject's copy has it now.
    pub async fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.copy() {
            Some(served) => served.copy.read(path).await,
            None => Ok(None),
        }
    }

    /// The body that the app answers with for a URL from evidence, if it answers with success.
    pub async fn fetch(&self, url: &str) -> Option<Vec<u8>> {
        let url = self.url.join(url).ok().filter(|url| url.origin() == self.url.origin())?;
        let options = self.options(&self.driver.options);
        let mut client =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(options.timeout);
        if url.scheme() == "http" {
            // Loading the system's certificates takes longer than the request.
            client = client.no_proxy().tls_certs_only([]);
        }
        let request = client.build().ok()?.get(url);
        let request = options.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let mut response = request.send().await.ok().filter(|response| response.status().is_success())?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.ok().filter(|_| body.len() < LARGEST_FETCH)? {
            body.extend_from_slice(&chunk);
        }
        Some(body)
    }

    fn copy(&self) -> Option<&Served> {
        self.lease.as_ref().map(|lease| &*lease.served)
    }

    fn options(&self, options: &RunOptions) -> RunOptions {
        let mut options = options.clone();
        options.headers.extend_from_slice(&self.headers);
        options.swapped_responses.extend_from_slice(&self.swapped);
        options
    }

    async fn admit(&self) -> Result<Admission> {
        let reset = self.copy().zip(self.driver.config.app.reset.as_ref());
        // The turn comes before the slot, so that a queue for one copy does not hold up the others.
        let turn = match reset {
            Some((served, _)) => Some(served.turn.clone().lock_owned().await),
            None => None,
        };
        let slot = self.driver.slots.clone().acquire_owned().await?;
        let mut admission = Admission { lease: self.lease.clone(), log_mark: 0, failed_reset: None, turn, _slot: slot };
        if let Some((served, command)) = reset {
            admission.failed_reset = Some(served.copy.run(command).await?).filter(|result| !result.passed);
        }
        if let Some(served) = self.copy() {
            served.writers.fetch_add(1, Ordering::Relaxed);
            admission.log_mark = served.copy.log_mark().await;
        }
        Ok(admission)
    }
}

impl Admission {
    async fn close(self, mut result: JourneyResult) -> Result<JourneyResult> {
        if let Some(Lease { served, .. }) = self.lease.as_deref() {
            result.server_log = served.copy.log_since(self.log_mark).await;
            let is_reset_next_time = self.turn.is_some();
            if is_reset_next_time || result.requests.iter().all(|request| request.method == "GET") {
                served.writers.fetch_sub(1, Ordering::Relaxed);
            }
        }
        masked(result)
    }
}

impl Visit {
    pub async fn finish(self) -> Result<JourneyResult> {
        self.admission.close(self.tab.finish().await?).await
    }
}

impl std::ops::Deref for Visit {
    type Target = Tab;

    fn deref(&self) -> &Tab {
        &self.tab
    }
}

impl std::ops::DerefMut for Visit {
    fn deref_mut(&mut self) -> &mut Tab {
        &mut self.tab
    }
}

/// A patch can break `reset`, which is then the patch's failure and not proofloop's.
fn not_run(journey: &Journey, reset: &CommandResult) -> JourneyResult {
    let message = redact::text(&format!("{RESET_FAILED}: {}", describe(reset)));
    let failure = Failure { kind: FailureKind::NotRun, message, ..Failure::default() };
    JourneyResult { name: journey.name.clone(), hidden: journey.hidden, failure: Some(failure), ..Default::default() }
}

/// How the failure begins of a journey that could not run for that reason.
pub const RESET_FAILED: &str = "the app's reset failed";

/// The name is kept, since results are matched by it. The ledger masks it when it is written.
fn masked(result: JourneyResult) -> Result<JourneyResult> {
    if !redact::is_active() {
        return Ok(result);
    }
    let mut masked = redact::data(&result)?;
    for (step, original) in masked.steps.iter_mut().zip(result.steps) {
        step.picture = original.picture;
    }
    Ok(JourneyResult { name: result.name, coverage: result.coverage, picture: result.picture, ..masked })
}
