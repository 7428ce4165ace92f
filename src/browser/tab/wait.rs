//! Tries again until a step holds, and knows when it no longer can.

use std::time::Duration;

use futures::future::join_all;
use serde::Deserialize;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Tab;
use super::engine::World;
use super::obstruction::{About, Attempt, Obstruction, Stop};
use crate::browser::cdp::CallError;
use crate::browser::{Patience, clip};
use crate::data::evidence::FailureKind;
use crate::data::journey::Action;

/// See page/activity.js.
const ACTIVITY: &str = "window[Symbol.for('proofloop')]";

/// How long nothing must happen, with nothing pending, before the page counts as unable to change.
const LULL: Duration = Duration::from_millis(40);
/// How long hasty waiting lasts for what has no end, such as an interval or a socket.
const HASTE: Duration = Duration::from_millis(700);
/// Playwright takes about this long between two steps, and more on a page that is loading. Journeys that pass there
/// rely on it unawares, so a page that has work in hand gets the same time here.
const GRACE: Duration = Duration::from_millis(80);
const LOADING_GRACE: Duration = Duration::from_millis(400);
/// The longest pause between attempts: not every change is announced.
const POLL: Duration = Duration::from_millis(100);
/// A page that takes longer than this to answer at all has hung.
const HANG: Duration = Duration::from_secs(3);
pub const CRASHED: &str = "the page crashed";
pub const HUNG: &str = "the page stopped responding";

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    Step(&'a Action),
    /// No navigation is under way.
    Committed,
    /// The page has navigated more often than this, and has loaded.
    Loaded(u64),
    /// The page with this index has opened.
    Popup(usize),
    Dialog,
}

/// Why a step waited, with repeats folded.
#[derive(Default)]
pub struct WaitLog(Vec<(String, usize)>);

/// One frame's account of itself. Times are milliseconds from now.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    turns: u64,
    scrolled: f64,
    timer: Option<f64>,
    interval: Option<f64>,
    work: Option<String>,
    live: Option<String>,
    loading: bool,
    observes_layout: bool,
}

/// What could still change any page of the context.
#[derive(Default)]
pub struct Outlook {
    /// Something that will end by itself.
    finite: Option<String>,
    pub endless: Option<String>,
    /// Equal at two moments only if nothing happened between them.
    history: (u64, u64, i64),
}

/// Watches for a stretch in which nothing is pending and nothing happens.
#[derive(Default)]
struct Lull(Option<(Instant, (u64, u64, i64))>);

impl WaitLog {
    pub fn note(&mut self, line: String) {
        match self.0.last_mut() {
            Some((last, count)) if *last == line => *count += 1,
            _ => self.0.push((line, 1)),
        }
        if self.0.len() > 12 {
            self.0.remove(4);
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let fold =
            |(line, count): &(String, usize)| if *count > 1 { format!("{line} ({count} times)") } else { line.clone() };
        self.0.iter().map(fold).collect()
    }
}

impl Report {
    fn is_due(due: Option<f64>, within: Duration) -> bool {
        due.is_some_and(|due| due <= within.as_secs_f64() * 1000.0)
    }
}

impl Outlook {
    pub fn pending(&self) -> Option<&String> {
        self.finite.as_ref().or(self.endless.as_ref())
    }
}

impl Lull {
    /// Whether the lull has lasted long enough.
    fn observe(&mut self, outlook: &Outlook) -> bool {
        match self.0 {
            _ if outlook.pending().is_some() => self.0 = None,
            Some((since, history)) if history == outlook.history => return since.elapsed() >= LULL,
            _ => self.0 = Some((Instant::now(), outlook.history)),
        }
        false
    }

    fn has_begun(&self) -> bool {
        self.0.is_some()
    }
}

impl Tab {
    /// Tries until the goal is reached, the page can no longer change, or the step's time is up.
    pub(super) async fn reach(&mut self, goal: Goal<'_>) -> Attempt {
        let (mut last, mut pending) = (None, None);
        if let Ok(outcome) = timeout_at(self.current.deadline, self.keep_trying(goal, &mut last, &mut pending)).await {
            return outcome;
        }
        let busy = pending.map(|pending| format!(", while the page was waiting for {pending}")).unwrap_or_default();
        self.current.log.note(format!("timed out after {} ms{busy}", self.options().timeout.as_millis()));
        Err(self.diagnose_timeout(last).await.into())
    }

    async fn keep_trying(
        &mut self,
        goal: Goal<'_>,
        last: &mut Option<Obstruction>,
        pending: &mut Option<String>,
    ) -> Attempt {
        let (began, mut lull, mut changes) = (Instant::now(), Lull::default(), self.context.changes());
        let mut has_caught_up = false;
        for round in 0.. {
            changes.mark_unchanged();
            let tried = Instant::now();
            let obstruction = match self.try_goal(goal, round).await {
                Err(Stop::Obstructed(obstruction)) => *obstruction,
                outcome => return outcome,
            };
            let cost = tried.elapsed();
            self.current.began_still = false;
            if self.return_if_closed() {
                match goal {
                    Goal::Loaded(_) => return Ok(()),
                    _ => continue,
                }
            }
            self.check_page()?;
            if obstruction.about == About::Nothing {
                last.get_or_insert(obstruction);
                lull = Lull::default();
                let _ = timeout(POLL / 4, changes.changed()).await;
                continue;
            }
            // Two matches may be a change half made, which Playwright would have been too slow to see.
            if obstruction.kind == FailureKind::Ambiguous && !std::mem::replace(&mut has_caught_up, true) {
                if round > 0 {
                    self.acted = Instant::now();
                }
                if self.acted.elapsed() < LOADING_GRACE {
                    self.catch_up().await;
                    continue;
                }
            }
            if obstruction.fatal {
                return Err(obstruction.into());
            }
            if !matches!(goal, Goal::Committed | Goal::Loaded(_)) {
                self.current.log.note(obstruction.sentence(self.current.sought.as_ref().map(|(_, locator)| locator)));
            }
            *last = Some(obstruction.clone());
            // The browser announces all that these goals wait for, and asking the page would only delay them.
            let is_announced = matches!(goal, Goal::Committed | Goal::Loaded(_));
            if is_announced && timeout(POLL, changes.changed()).await.is_ok() {
                continue;
            }
            let mut outlook = self.outlook(self.current.deadline).await;
            // The browser says nothing of a download until its server has answered.
            if matches!(goal, Goal::Step(Action::ExpectDownload { .. })) {
                outlook.finite = Some("a download".to_owned());
            }
            *pending = outlook.pending().cloned();
            if let Some(reason) = self.reason_to_give_up(lull.observe(&outlook), &outlook, began) {
                if changes.has_changed().unwrap_or(false) && self.options().patience != Patience::Hasty {
                    continue;
                }
                self.current.log.note(reason.to_owned());
                return Err(obstruction.into());
            }
            if lull.has_begun() && self.options().patience != Patience::Patient {
                tokio::join!(self.drawn(), sleep(LULL));
            } else if !changes.has_changed().unwrap_or(false) {
                tokio::select! { _ = changes.changed() => {}, () = self.change() => {} }
            }
            // A page that never rests still gets most of the processor.
            if round > 2 {
                sleep(cost.clamp(POLL / 10, POLL)).await;
            }
        }
        unreachable!("the rounds do not end")
    }

    async fn try_goal(&mut self, goal: Goal<'_>, round: usize) -> Attempt {
        let page = self.page();
        let awaited = match goal {
            Goal::Step(action) => return self.attempt(action, round).await,
            Goal::Committed if page.is_navigating() => "the next page did not arrive",
            Goal::Loaded(before) if page.navigations <= before || page.awaits_document() => "the page did not navigate",
            Goal::Loaded(_) if !page.loaded => "the page did not finish loading",
            Goal::Popup(index) => {
                let mut state = self.context.state();
                if index < state.pages.count() && !state.pages.get(index).is_navigating() {
                    return Ok(());
                }
                return Err(Obstruction::page(FailureKind::Mismatch, "no popup opened").into());
            }
            Goal::Dialog if self.context.state().log.dialog_answer.is_some() => {
                return Err(Obstruction::page(FailureKind::Mismatch, "no dialog appeared").into());
            }
            Goal::Committed | Goal::Loaded(_) | Goal::Dialog => return Ok(()),
        };
        Err(Obstruction::page(FailureKind::Navigation, awaited).into())
    }

    fn check_page(&self) -> Attempt {
        let page = self.page();
        if self.is_disconnected() {
            Err(CallError::Disconnected.into())
        } else if page.crashed {
            Err(Obstruction::page(FailureKind::Unresponsive, CRASHED).into())
        } else if page.closed {
            Err(Obstruction::page(FailureKind::Navigation, "the page has closed itself").into())
        } else {
            Ok(())
        }
    }

    fn reason_to_give_up(&self, is_lull: bool, outlook: &Outlook, began: Instant) -> Option<&'static str> {
        let allowed = if outlook.finite.is_some() {
            HASTE.max(self.options().timeout / 2).max(self.options().slowest_answer * 2)
        } else {
            HASTE
        };
        match self.options().patience {
            Patience::Patient => None,
            _ if is_lull => Some("stopped waiting: the page could no longer change"),
            Patience::Hasty if began.elapsed() > allowed => Some("stopped waiting: this was only a screening"),
            _ => None,
        }
    }

    /// Tells a step that never held from a page that has stopped answering.
    pub(super) async fn diagnose_timeout(&mut self, last: Option<Obstruction>) -> Obstruction {
        let page = self.page();
        if page.is_navigating() {
            let awaited = self.context.state().network.pending().map(|url| self.setup.base.shorten(url));
            // Until the navigation is given up, the page cannot be asked for evidence.
            page.session.post("Page.stopLoading", serde_json::json!({}));
            let address = awaited.map(|url| format!(" {}", clip(&url, 300))).unwrap_or_default();
            return Obstruction::page(FailureKind::Navigation, format!("the page{address} did not arrive in time"));
        }
        let too_busy =
            || Obstruction::page(FailureKind::Unresponsive, "the page was too busy to take the step in time");
        self.lifelessness(HANG).await.or(last).unwrap_or_else(too_busy)
    }

    /// Says so if the page has crashed, or does not answer within `limit`.
    pub(super) async fn lifelessness(&mut self, limit: Duration) -> Option<Obstruction> {
        let page = self.page();
        // The browser holds questions back while a navigation is under way.
        if !page.crashed && !page.is_navigating() {
            let answer = page.session.send("Runtime.evaluate", serde_json::json!({ "expression": "0" }));
            self.is_hung = (timeout(limit.max(HANG), answer).await.is_err() && !self.page().is_navigating()).into();
        }
        let why = match (self.page().crashed, *self.is_hung.get_mut()) {
            (true, _) => CRASHED,
            (false, true) => HUNG,
            (false, false) => return None,
        };
        Some(Obstruction::page(FailureKind::Unresponsive, why))
    }

    /// Gives the page a moment for the work that the last action left it. Returns whether it is then quite still.
    pub(super) async fn catch_up(&self) -> bool {
        timeout(LOADING_GRACE + GRACE * 4, self.finish_short_work()).await.unwrap_or(false)
    }

    async fn finish_short_work(&self) -> bool {
        let (mut until, mut is_drawn, mut changes) = (self.acted + GRACE, false, self.context.changes());
        loop {
            let report = match self.page_world() {
                Some(world) => report_of(&world).await,
                None => None,
            };
            let is_loading = report.as_ref().is_none_or(|report| report.loading);
            if is_loading {
                until = (Instant::now() + GRACE).min(self.acted + LOADING_GRACE);
            }
            let left = until.saturating_duration_since(Instant::now());
            let is_fetching = self.context.state().network.has_fresh_request(LOADING_GRACE);
            match report
                .filter(|it| !it.loading && !is_fetching && it.work.is_none() && !Report::is_due(it.timer, left))
            {
                Some(report) if report.observes_layout && !is_drawn => {
                    self.drawn().await;
                    is_drawn = true;
                }
                Some(Report { live, timer, interval, .. }) => {
                    let is_ticking = Report::is_due(timer, GRACE) || Report::is_due(interval, GRACE);
                    return live.is_none() && !is_ticking && self.context.state().network.pending().is_none();
                }
                None if left.is_zero() => return false,
                None => drop(timeout(left.min(GRACE / 10), changes.changed()).await),
            }
        }
    }

    /// Waits until only endless things are pending and they change nothing for a moment, or until `deadline`.
    pub(super) async fn wait_for_lull(&self, deadline: Instant) {
        let watch = async {
            let (mut lull, mut changes, mut calm_since) = (Lull::default(), self.context.changes(), Instant::now());
            while self.check_page().is_ok() {
                let outlook = self.outlook(deadline).await;
                if outlook.finite.is_some() {
                    calm_since = Instant::now();
                }
                if lull.observe(&outlook) || calm_since.elapsed() > HASTE / 2 {
                    return;
                }
                match outlook.finite {
                    Some(_) => drop(tokio::join!(timeout(POLL / 4, changes.changed()), sleep(POLL / 20))),
                    None => drop(tokio::join!(self.drawn(), sleep(LULL))),
                }
            }
        };
        let _ = timeout_at(deadline, watch).await;
    }

    pub(super) async fn outlook(&self, deadline: Instant) -> Outlook {
        let worlds: Vec<World> = self.page_worlds(|_| true);
        // A frame in another process may be hung while the page is well.
        let reports = join_all(worlds.iter().map(|world| timeout(POLL * 5, report_of(world)))).await;
        let left = deadline.saturating_duration_since(Instant::now());
        let state = self.context.state();
        let request =
            state.network.pending().map(|url| format!("the request {}", clip(&self.setup.base.shorten(url), 200)));
        let mut outlook = Outlook {
            finite: request.or_else(|| state.pages.will_navigate(deadline).then(|| "a navigation".to_owned())),
            endless: state.network.has_stream().then(|| "an event stream".to_owned()),
            history: (state.events, 0, 0),
        };
        for report in reports {
            let Ok(Some(report)) = report else {
                outlook.finite.get_or_insert_with(|| "a frame that does not answer".to_owned());
                continue;
            };
            let named = |is_pending: bool, name: &str| is_pending.then(|| name.to_owned());
            let timer = named(Report::is_due(report.timer, left), "a timer");
            let interval = named(Report::is_due(report.interval, left), "an interval");
            outlook.finite = outlook.finite.or(timer).or(report.work).or(named(report.loading, "its own loading"));
            outlook.endless = outlook.endless.or(interval).or(report.live);
            outlook.history.1 = outlook.history.1.wrapping_add(report.turns);
            outlook.history.2 = outlook.history.2.wrapping_add(report.scrolled as i64);
        }
        outlook
    }

    /// Waits until the page has been drawn.
    pub(super) async fn drawn(&self) {
        if let Some(world) = self.page_world() {
            let _ = world.run(&format!("{ACTIVITY}.drawn()"), true).await;
        }
    }

    /// Waits until the document changes, but no longer than `POLL`.
    async fn change(&self) {
        let call = format!("{ACTIVITY}.change({})", POLL.as_millis());
        let heard = async { self.page_world()?.evaluate(&call).await.ok() };
        if matches!(timeout(POLL, heard).await, Ok(None)) {
            sleep(POLL / 4).await;
        }
    }

    fn page_world(&self) -> Option<World> {
        let main_frame = self.page().id;
        self.page_worlds(|frame| frame == main_frame).pop()
    }

    /// The worlds in which the chosen frames' own scripts run.
    fn page_worlds(&self, is_chosen: impl Fn(&str) -> bool) -> Vec<World> {
        let state = self.context.state();
        let frames = state.pages.frames.iter().filter(|(id, _)| is_chosen(id));
        frames.map(|(_, frame)| World { session: frame.session.clone(), id: frame.page_world.clone() }).collect()
    }
}

async fn report_of(world: &World) -> Option<Report> {
    serde_json::from_value(world.evaluate(&format!("{ACTIVITY}.report()")).await.ok()?).ok()
}
