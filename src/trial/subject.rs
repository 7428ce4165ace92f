//! A running app that journeys can be run on.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use url::Url;

use super::Runner;
use super::pool::{Lease, Served, Sharing};
use super::swap::Responses;
use super::turn::{Turn, Visit, may_have_written};
use crate::base::http;
use crate::browser::{Browser, RunOptions};
use crate::data::config::CommandSuite;
use crate::data::evidence::{CommandResult, JourneyResult};
use crate::data::journey::Journey;
use crate::sandbox::{Sandbox, ServerCoverage, playwright};

/// However short a step's time is, a busy app gets this long to show that it lives.
const LEAST_ANSWER_TIME: Duration = Duration::from_secs(2);
const LARGEST_FETCH: usize = 32 * 1024 * 1024;

/// A candidate's copy goes back to the pool when this is dropped.
#[derive(Clone)]
pub struct Subject {
    pub(super) runner: Arc<Runner>,
    url: Url,
    pub(super) headers: Vec<(String, String)>,
    /// Where the project's own suites run. A running site needs none if there are no suites.
    pub(super) sandbox: Option<Arc<Sandbox>>,
    /// Absent for a site that was already running.
    lease: Option<Arc<Lease>>,
    swapped: Responses,
}

#[derive(Clone, Copy)]
pub(super) enum Work<'a> {
    Journey(&'a Journey, &'a RunOptions),
    Suite(&'a CommandSuite),
    Playwright(&'a playwright::Request),
}

impl Subject {
    /// A site that proofloop did not start.
    pub fn live(runner: &Arc<Runner>, url: &Url, headers: &[(String, String)], sandbox: Option<Sandbox>) -> Subject {
        Subject {
            runner: runner.clone(),
            url: url.clone(),
            headers: headers.to_vec(),
            sandbox: sandbox.map(Arc::new),
            lease: None,
            swapped: Vec::new(),
        }
    }

    pub(super) fn served(runner: &Arc<Runner>, sandbox: &Arc<Sandbox>, lease: Lease, swapped: Responses) -> Subject {
        let (url, headers) = (lease.served.copy.url(), lease.served.copy.preview_headers());
        Subject {
            runner: runner.clone(),
            url,
            headers,
            sandbox: Some(sandbox.clone()),
            lease: Some(Arc::new(lease)),
            swapped,
        }
    }

    pub(super) fn with_swapped(&self, swapped: Responses) -> Subject {
        Subject { swapped, ..self.clone() }
    }

    pub fn browser(&self) -> &Browser {
        &self.runner.browser
    }

    pub fn url(&self) -> Url {
        self.url.clone()
    }

    /// Runs `reset`, then the journey. The result has the server's log, and its secrets are masked. A run that is
    /// unknown is made once more, alone on the copy, with fresh data.
    pub async fn run(&self, journey: &Journey, options: &RunOptions) -> Result<JourneyResult> {
        Ok(self.do_with_retry(Work::Journey(journey, options)).await?.remove(0))
    }

    /// Like [`Subject::run`], without the retry.
    pub async fn run_once(&self, journey: &Journey, options: &RunOptions) -> Result<JourneyResult> {
        Ok(self.do_once(Work::Journey(journey, options), Sharing::WithOthers).await?.remove(0))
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

    /// Runs those of `journeys` that `earlier` has results of, and then its tests for which none of them stands in.
    pub async fn run_again(
        &self,
        journeys: &[Journey],
        earlier: &[JourneyResult],
        options: &RunOptions,
    ) -> Result<Vec<JourneyResult>> {
        let is_wanted = |name: &String| earlier.iter().any(|result| result.name == *name);
        let journeys: Vec<Journey> = journeys.iter().filter(|journey| is_wanted(&journey.name)).cloned().collect();
        let mut results = self.run_all(&journeys, options).await?;
        let tests = earlier.iter().filter(|it| it.from_command && journeys.iter().all(|own| own.name != it.name));
        let tests: Vec<String> = tests.map(|test| test.name.clone()).collect();
        if !tests.is_empty() {
            let ran = self.run_tests_for(&tests, options).await?.into_iter();
            // A suite that could not be run has one result, under its own name.
            results.extend(ran.filter(|it| tests.contains(&it.name) || (it.unknown.is_some() && !it.crashed)));
        }
        Ok(results)
    }

    /// Runs a command in the copy, confined like the app. A running site has no copy.
    pub async fn run_command(&self, command: &str) -> Result<Option<CommandResult>> {
        let Some(served) = self.copy() else { return Ok(None) };
        served.copy.run(command).await.map(Some)
    }

    /// Runs the config's `checks` until one fails.
    pub async fn run_checks(&self) -> Result<Vec<CommandResult>> {
        let Some(Served { copy, .. }) = self.copy() else { return Ok(Vec::new()) };
        let mut results: Vec<CommandResult> = Vec::new();
        for check in &self.runner.config.app.checks {
            if results.iter().all(|result| result.passed) {
                results.push(copy.run(check).await?);
            }
        }
        Ok(results)
    }

    /// Runs `reset` and opens a tab. It takes one of the lab's `jobs` until dropped, so never hold one visit while
    /// waiting for another. [`Visit::finish`] tells whether what the tab showed is unknown; there is no retry.
    pub async fn open(&self, journey: &Journey, options: &RunOptions) -> Result<Visit> {
        let turn = Turn::take(self, Sharing::WithOthers).await?;
        Ok(Visit { tab: self.runner.browser.open(journey, &self.url, &self.options(options)).await?, turn })
    }

    /// A fresh process with fresh data, and the same files. It waits for the copy's runs and visits to end, so never
    /// hold a visit meanwhile. The inner error is the command that failed.
    pub async fn restart(&self) -> Result<Result<(), CommandResult>> {
        let Some(served) = self.copy() else { return Ok(Ok(())) };
        let _alone = served.share(Sharing::Alone).await?;
        served.restart().await
    }

    /// Restarts the app if a run may have left data in it that no `reset` will clear.
    pub async fn refresh(&self) -> Result<Result<(), CommandResult>> {
        match self.copy() {
            Some(served) if served.writers.load(Relaxed) > 0 => self.restart().await,
            _ => Ok(Ok(())),
        }
    }

    /// How the app is down, unless a run has already found it so.
    pub async fn unnoticed_outage(&self) -> Option<String> {
        if self.copy()?.needs_restart() { None } else { self.outage().await }
    }

    /// How the app is down, if it is.
    pub(super) async fn outage(&self) -> Option<String> {
        let (served, app) = (self.copy()?, &self.runner.config.app);
        if app.static_folder.is_some() && !served.is_proxied {
            return None;
        }
        let (limit, ready) = (self.runner.measured_options().timeout.max(LEAST_ANSWER_TIME), served.copy.ready_path());
        // From a home page that the app itself serves, such a status may be the bug.
        let heeds_status = ready.is_some() || served.is_proxied;
        let why = match self.get(ready.unwrap_or_default(), limit)?.send().await {
            Ok(answer) if heeds_status && (502..=504).contains(&answer.status().as_u16()) => {
                format!("the app was no longer ready: it answered {}", answer.status())
            }
            Ok(answer) => {
                // Hanging up early would put a broken pipe in the app's log.
                tokio::spawn(answer.bytes());
                return None;
            }
            Err(error) if error.is_timeout() => format!("the app stalled: it gave no answer in {} s", limit.as_secs()),
            Err(_) => "the app had exited".to_owned(),
        };
        served.spoil();
        Some(why)
    }

    /// What the server has run so far of the files that it was started to watch.
    pub async fn server_coverage(&self) -> ServerCoverage {
        match self.copy() {
            Some(served) => served.copy.coverage().await,
            None => ServerCoverage::default(),
        }
    }

    /// See [`AppCopy::take_reads`](crate::sandbox::AppCopy::take_reads).
    pub fn take_reads(&self) -> Vec<String> {
        self.copy().map(|served| served.copy.take_reads()).unwrap_or_default()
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
        let request = self.get(url, self.runner.options.timeout)?;
        let mut response = request.send().await.ok().filter(|response| response.status().is_success())?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.ok().filter(|_| body.len() < LARGEST_FETCH)? {
            body.extend_from_slice(&chunk);
        }
        Some(body)
    }

    pub(super) fn copy(&self) -> Option<&Served> {
        self.lease.as_ref().map(|lease| &*lease.served)
    }

    fn options(&self, options: &RunOptions) -> RunOptions {
        let mut options = options.clone();
        options.headers.extend_from_slice(&self.headers);
        options.routes.extend(self.copy().into_iter().flat_map(|served| served.copy.routes()));
        options.swapped_responses.extend_from_slice(&self.swapped);
        options
    }

    /// A request for one of the app's own URLs, with the headers that a page's would have.
    fn get(&self, url: &str, limit: Duration) -> Option<reqwest::RequestBuilder> {
        let url = self.url.join(url).ok().filter(|url| url.origin() == self.url.origin())?;
        let mut client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(limit);
        if url.scheme() == "http" {
            // Loading the system's certificates takes longer than the request.
            client = client.no_proxy().tls_certs_only([]);
        }
        let takes_any = http::takes_any_certificate(&url, self.runner.options.ignore_https_errors);
        let client = http::resolving_localhost(client.tls_danger_accept_invalid_certs(takes_any), &url);
        let headers = self.runner.options.headers.iter().chain(&self.headers);
        Some(headers.fold(client.build().ok()?.get(url), |request, (name, value)| request.header(name, value)))
    }

    pub(super) async fn do_with_retry(&self, work: Work<'_>) -> Result<Vec<JourneyResult>> {
        let mut results = self.do_once(work, Sharing::WithOthers).await?;
        let Some(why) = results.iter().find_map(|result| result.unknown.clone()) else { return Ok(results) };
        let crashed_at_first = results.iter().any(|result| result.crashed);
        match self.copy() {
            // The run may have left a write half done.
            Some(served) if self.runner.config.app.reset.is_none() => served.spoil(),
            Some(_) => {}
            // Someone else's site is never written to twice, and a lost browser may have missed a write.
            None if !crashed_at_first || results.iter().any(may_have_written) => return Ok(results),
            None => {}
        }
        self.runner.notices.lock().insert(format!("A journey was run again, because {why}"));
        results = self.do_once(work, Sharing::Alone).await?;
        results.iter_mut().for_each(|result| result.crashed &= crashed_at_first);
        Ok(results)
    }

    async fn do_once(&self, work: Work<'_>, sharing: Sharing) -> Result<Vec<JourneyResult>> {
        let turn = Turn::take(self, sharing).await?;
        let test = |name: String| vec![JourneyResult { name, from_command: true, ..JourneyResult::default() }];
        let results = match (work, self.copy()) {
            (Work::Journey(Journey { name, hidden, .. }, _), _) if !turn.is_fit() => {
                vec![JourneyResult { name: name.clone(), hidden: *hidden, ..JourneyResult::default() }]
            }
            (Work::Suite(suite), _) if !turn.is_fit() => test(suite.run.clone()),
            (Work::Playwright(request), _) if !turn.is_fit() => {
                test(self.runner.config.journeys.playwright[request.suite].label())
            }
            (Work::Journey(journey, options), _) => {
                vec![self.runner.browser.run(journey, &self.url, &self.options(options)).await?]
            }
            (Work::Suite(suite), Some(served)) => served.copy.run_suite(suite).await?,
            (Work::Suite(suite), None) => match &self.sandbox {
                Some(sandbox) => sandbox.run_suite(suite, &self.url, &self.headers).await?,
                None => Vec::new(),
            },
            (Work::Playwright(request), _) => Box::pin(self.run_playwright(request)).await?,
        };
        turn.end(results).await
    }
}
