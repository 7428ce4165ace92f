//! Performs the steps of one journey.

mod drag;
mod engine;
mod expect;
mod explain;
mod forms;
mod inspect;
mod keyboard;
mod navigate;
mod near_miss;
mod obstruction;
mod pace;
mod pointer;
mod wait;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use super::cdp::CallError;
use super::context::{Context, Page, Setup};
use super::storage::StorageState;
use super::{ANSWER_LIMIT, Pace, Pictures, RunOptions, clip};
use crate::data::evidence::{Element, Failure, FailureKind, JourneyResult, Picture, StepResult};
use crate::data::journey::{Action, Journey, Locator, Step, unique_token};
use engine::World;
use obstruction::{Attempt, Obstruction, Stop};
use pointer::Clicks;
use wait::{Goal, WaitLog};

/// How long a page may take to give evidence, which is then left out.
const EVIDENCE_LIMIT: Duration = Duration::from_secs(10);
const LONGEST_PAGE_TEXT: usize = 20_000;

/// A fresh browser context with one page, driven step by step.
pub struct Tab {
    context: Context,
    setup: Arc<Setup>,
    /// The browser is one that proofloop started, with its flags and on its file system.
    is_local: bool,
    /// The index of the page that steps go to.
    active: usize,
    /// The pages from which the journey has followed a popup, the latest last.
    openers: Vec<usize>,
    /// The latest popup has closed itself, so the journey is back at its opener already.
    has_returned: bool,
    opened: Instant,
    /// When the latest action ended.
    acted: Instant,
    result: JourneyResult,
    /// The page has stopped answering, so it is not asked for evidence.
    is_hung: AtomicBool,
    has_given_input: bool,
    /// Why the page could not take a step or answer a question, if it ever could not.
    breakdown: Option<String>,
    /// The page's count of navigations at the latest pause.
    paused_after: u64,
    current: CurrentStep,
}

struct CurrentStep {
    deadline: Instant,
    log: WaitLog,
    /// Nothing was pending in the page when the step began.
    began_still: bool,
    /// Where the latest attempt looked, and for what.
    sought: Option<(World, Locator)>,
    element: Option<Element>,
}

impl CurrentStep {
    fn new(limit: Duration) -> CurrentStep {
        let deadline = Instant::now() + limit;
        CurrentStep { deadline, log: WaitLog::default(), began_still: false, sought: None, element: None }
    }
}

impl Tab {
    pub(super) async fn open(
        context: Context,
        journey: &Journey,
        base: &Url,
        options: &RunOptions,
        is_local: bool,
    ) -> Result<Tab> {
        let setup = Setup::new(journey, base, options);
        context.configure(setup.clone());
        let result = JourneyResult {
            name: journey.name.clone(),
            hidden: journey.hidden,
            unique: unique_token(),
            ..JourneyResult::default()
        };
        let (now, current) = (Instant::now(), CurrentStep::new(options.timeout));
        let mut tab = Tab {
            context,
            setup,
            is_local,
            active: 0,
            openers: Vec::new(),
            has_returned: false,
            opened: now,
            acted: now,
            result,
            is_hung: false.into(),
            has_given_input: false,
            breakdown: None,
            paused_after: 0,
            current,
        };
        // The page's process may still be starting, and that is not the first step's time.
        let started = tab.page().session.send("Page.getFrameTree", serde_json::json!({}));
        let _ = tokio::time::timeout(ANSWER_LIMIT, started).await;
        if let Some(path) = &journey.storage_state {
            let restored = tokio::time::timeout(ANSWER_LIMIT, tab.restore(StorageState::load(path, base)?)).await;
            if !tab.page().crashed {
                restored.context("the browser did not take the storage state in time")??;
            }
        }
        Ok(tab)
    }

    /// Performs the steps up to the first that fails.
    pub(super) async fn run(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            if self.step(step).await?.is_some() {
                return Ok(());
            }
        }
        let flaw = self.flaw_of_ending().await;
        if let (Some(flaw), Some(step), Some(last)) = (flaw, steps.last(), self.result.steps.last_mut()) {
            last.passed = false;
            self.result.failure = Some(self.explain(steps.len() - 1, step, flaw).await?);
        }
        Ok(())
    }

    /// Steps about an address, a request or an absence also hold on a page that is of no use to anyone.
    async fn flaw_of_ending(&mut self) -> Option<Obstruction> {
        if let Page { error: Some(error), url, .. } = self.page() {
            let url = clip(&self.setup.base.shorten(&url), 300);
            let message = format!("the journey ended on an error page, {url} ({error}), which proves nothing");
            return Some(Obstruction::page(FailureKind::ErrorPage, message).comparing("a working page", error));
        }
        self.lifelessness(self.options().timeout).await
    }

    /// Performs a step, filling in its placeholders. The tab stays usable after a failure.
    pub async fn step(&mut self, step: &Step) -> Result<Option<Failure>> {
        if self.options().pace == Pace::Person && step.action.acts() {
            self.pause().await;
        }
        let (began, index) = (Instant::now(), self.result.steps.len());
        let action = step.action.resolved(&self.result.unique);
        self.context.state().step = index;
        self.is_hung = false.into();
        let failure = match self.perform(&action).await {
            Ok(()) => None,
            Err(Stop::Obstructed(obstruction)) => Some(self.explain(index, step, *obstruction).await?),
            Err(Stop::Error(error)) => return Err(error),
        };
        let (duration_ms, element) = (began.elapsed().as_millis() as u64, self.current.element.take());
        let picture = if self.options().pictures == Pictures::EveryStep { self.picture().await? } else { None };
        let passed = failure.is_none();
        self.result.steps.push(StepResult { step: step.action.to_string(), passed, duration_ms, element, picture });
        self.result.failure.clone_from(&failure);
        Ok(failure)
    }

    async fn perform(&mut self, action: &Action) -> Attempt {
        let is_navigation = matches!(action, Action::Goto(_) | Action::Reload | Action::Back);
        let has_begun = !self.result.steps.is_empty();
        self.return_if_closed();
        let began_still = has_begun && (action.acts() || expect::is_absence(action)) && self.catch_up().await;
        self.current = CurrentStep { began_still, ..CurrentStep::new(self.options().timeout) };
        if action.acts() {
            let mut state = self.context.state();
            state.network.answers.clear();
            state.downloads.begin_action();
            state.log.dialog_answer = if let Action::Click { dialog, .. } = action { *dialog } else { None };
            state.log.means_to_leave = is_navigation;
            drop(state);
            self.read_coverage();
            self.context.state().scripts.note_action();
        }
        self.has_given_input |= action.acts() && !is_navigation;
        let popups_from = self.context.state().pages.count();
        let outcome = match action {
            Action::WaitMs(milliseconds) => {
                tokio::time::sleep(Duration::from_millis(*milliseconds)).await;
                return Ok(());
            }
            Action::Opener => self.return_to_opener(),
            _ if is_navigation => self.navigate(action).await,
            _ => self.reach(Goal::Step(action)).await,
        };
        let outcome = match outcome {
            Ok(()) if action.acts() && !is_navigation => self.follow(action, popups_from).await,
            outcome => outcome,
        };
        if action.acts() {
            self.acted = Instant::now();
        } else if outcome.is_ok() && expect::finds_something(action) {
            self.context.state().pages.get(self.active).error = None;
        }
        outcome
    }

    /// Waits for what an action set off: a navigation, and the dialog or popup that the step asks for.
    async fn follow(&mut self, action: &Action, popups_from: usize) -> Attempt {
        let committed = self.reach(Goal::Committed).await;
        let Action::Click { dialog, popup, .. } = action else {
            // Playwright waits for a navigation only after these; after others it delays the next step.
            let waits = matches!(action, Action::Press { on: Some(_), .. } | Action::Check(_) | Action::Uncheck(_));
            return if waits { committed } else { Ok(()) };
        };
        committed?;
        if *popup {
            self.reach(Goal::Popup(popups_from)).await?;
            self.openers.push(std::mem::replace(&mut self.active, popups_from));
            self.has_returned = false;
        }
        if dialog.is_some() {
            self.current.deadline = Instant::now() + self.options().timeout;
            self.reach(Goal::Dialog).await?;
            self.reach(Goal::Committed).await?;
        }
        Ok(())
    }

    /// Tries a step once.
    async fn attempt(&mut self, action: &Action, round: usize) -> Attempt {
        match action {
            Action::Resize(size) => self.resize(*size).await,
            Action::Click { target, position, modifiers, .. } => {
                self.click(target, Clicks { count: 1, position: *position, modifiers }, round).await
            }
            Action::DoubleClick(target) => self.click(target, Clicks::plain(2), round).await,
            Action::Hover(target) => self.click(target, Clicks::plain(0), round).await,
            Action::Drag { target, to } => self.drag(target, to, round).await,
            Action::Check(target) => self.set_checked(target, true, round).await,
            Action::Uncheck(target) => self.set_checked(target, false, round).await,
            Action::Fill { target, value } => self.fill(target, value).await,
            Action::Select { target, value } => self.select(target, value).await,
            Action::Press { key, on } => self.press(key, on.as_ref()).await,
            Action::Upload { target, files } => self.upload(target, files).await,
            Action::Expect { target, conditions } => self.expect_element(target, conditions).await,
            Action::ExpectText(text) => self.expect_text("expectText", text).await,
            Action::ExpectNoText(text) => self.expect_text("expectNoText", text).await,
            Action::ExpectUrl(wanted) => self.expect_url(wanted),
            Action::ExpectTitle(wanted) => self.expect_title(wanted).await,
            Action::ExpectRequest { method, path, status } => self.expect_request(method, path, *status),
            Action::ExpectDownload { name, text } => self.expect_download(name, text.as_deref()),
            Action::ExpectNoErrors => self.expect_no_errors(),
            Action::Goto(_) | Action::Reload | Action::Back | Action::Opener | Action::WaitMs(_) => Ok(()),
        }
    }

    /// Waits until the page has stopped changing, or `limit` has passed. The time that a slow app takes to answer is
    /// not counted.
    pub async fn settle(&mut self, limit: Duration) -> Result<()> {
        let last = Instant::now() + self.options().slowest_answer * 2;
        loop {
            let began = Instant::now();
            self.wait_for_lull(began + limit).await;
            if self.return_if_closed() {
                continue;
            }
            let is_awaited = self.context.state().network.has_fresh_request(self.acted.elapsed() + limit);
            if !is_awaited || began.elapsed() < limit || Instant::now() > last {
                break;
            }
        }
        self.summarise().await
    }

    /// Calls `function`, the source of a JavaScript function, in the main frame as `function(engine, argument)`.
    /// `engine` has `role(element)`, `name(element)`, `isVisible(element)`, `isEnabled(element)` and
    /// `locate(locator)`, which returns the matching elements. `None` means that the page could not answer.
    pub async fn evaluate(&mut self, function: &str, argument: Value) -> Result<Option<Value>> {
        let function = function.trim_end().trim_end_matches(';');
        let expression = format!("({function}\n)(proofloop.toolkit, {argument})");
        let answer = self.gather(async { self.main_world().await?.evaluate(&expression).await }).await?;
        if self.is_hung.load(Relaxed) {
            self.breakdown = Some(wait::HUNG.to_owned());
        }
        Ok(answer)
    }

    pub async fn picture(&mut self) -> Result<Option<Picture>> {
        self.gather(self.screenshot()).await
    }

    /// The evidence so far: steps, requests, console, exceptions and dialogs, and the `unique` token.
    pub fn evidence(&self) -> JourneyResult {
        let url = clip(&self.setup.base.shorten(&self.page().url), 2000);
        let state = self.context.state();
        JourneyResult {
            passed: self.result.failure.is_none(),
            duration_ms: self.opened.elapsed().as_millis() as u64,
            url,
            requests: state.network.requests.clone(),
            outside_hosts: state.network.outside_hosts.iter().cloned().collect(),
            console: state.log.console.clone(),
            exceptions: state.log.exceptions.clone(),
            dialogs: state.log.dialogs.clone(),
            missed_lookups: state.log.missed_lookups.clone(),
            ..self.result.clone()
        }
    }

    /// Closes the context, as dropping the tab does. The result is unknown if the page broke down or the browser is lost.
    pub async fn finish(mut self) -> Result<JourneyResult> {
        let gathered = self.gather_last_evidence().await;
        let mut result = self.evidence();
        if self.is_disconnected() {
            result.note_crash(&CallError::Disconnected.to_string());
            // No page can be blamed for this.
            result.crashed = false;
            return Ok(result);
        }
        gathered?;
        let has_failed = result.steps.iter().any(|step| !step.passed);
        if self.page().crashed || (has_failed && self.context.state().has_crashed) {
            result.note_crash(wait::CRASHED);
        } else if let Some(why) = &self.breakdown {
            result.note_crash(why);
        }
        Ok(result)
    }

    async fn gather_last_evidence(&mut self) -> Result<()> {
        self.summarise().await?;
        self.result.picture = match self.options().pictures {
            Pictures::Never => None,
            Pictures::OnFailure if self.result.failure.is_none() => None,
            _ => self.picture().await?,
        };
        if self.options().coverage {
            self.read_coverage();
            let scripts = std::mem::take(&mut self.context.state().scripts);
            self.result.coverage = self.gather(async { Ok(scripts.into_coverage().await) }).await?.unwrap_or_default();
        }
        Ok(())
    }

    pub(super) fn is_disconnected(&self) -> bool {
        self.context.browser.connection().is_closed()
    }

    /// Whether the page may have changed anything on a server. Input counts, since its request may have gone unseen.
    pub(super) fn may_have_written(&self) -> bool {
        self.has_given_input || self.context.state().network.requests.iter().any(|request| request.method != "GET")
    }

    async fn summarise(&mut self) -> Result<()> {
        #[derive(Deserialize)]
        struct Summary {
            title: String,
            text: String,
        }
        let summary = self.gather(async { self.main_world().await?.call::<Summary>("summary", ()).await }).await?;
        if let Some(Summary { title, text }) = summary {
            self.result.title = clip(&title, 500);
            self.result.page_text = clip(&text, LONGEST_PAGE_TEXT);
        }
        Ok(())
    }

    fn read_coverage(&self) {
        if self.options().coverage {
            let mut state = self.context.state();
            for session in state.documents().cloned().collect::<Vec<_>>() {
                state.scripts.read(&session);
            }
        }
    }

    /// Runs a request for evidence, which a page in any state may fail to give.
    async fn gather<T>(&self, request: impl Future<Output = Attempt<T>>) -> Result<Option<T>> {
        if self.is_disconnected() {
            return Err(CallError::Disconnected.into());
        }
        if self.is_hung.load(Relaxed) || self.page().crashed {
            return Ok(None);
        }
        match tokio::time::timeout(EVIDENCE_LIMIT, request).await {
            Ok(Ok(evidence)) => Ok(Some(evidence)),
            Ok(Err(Stop::Error(error))) => Err(error),
            Ok(Err(Stop::Obstructed(_))) => Ok(None),
            Err(_) => {
                self.is_hung.store(true, Relaxed);
                Ok(None)
            }
        }
    }

    fn page(&self) -> Page {
        self.context.state().pages.get(self.active).clone()
    }

    fn options(&self) -> &RunOptions {
        &self.setup.options
    }
}
