//! Makes moves in one tab and notes what came of each.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;
use url::Url;

use super::effects::was_taken;
use super::moves::{Act, Intent, Move};
use super::view::{Control, View, as_journey_text};
use crate::browser::{Patience, RunOptions, Tab};
use crate::data::evidence::{Failure, JourneyResult, Request};
use crate::data::journey::{Action, Journey, Locator, Step};
use crate::trial::{Lab, Subject, Visit};

const LOOK: &str = include_str!("look.js");
const NAME: &str = include_str!("name.js");
/// Long enough for a debounce, and too short to wait until a passing message has gone again.
const SETTLE_LIMIT: Duration = Duration::from_millis(1400);

pub struct Driver {
    visit: Visit,
    base: Url,
    unique: String,
    /// How many requests, exceptions and dialogs belong to earlier moves.
    seen: [usize; 3],
    /// See `look.js`.
    watched: Vec<Value>,
    pub results: Vec<MoveResult>,
    /// Gets each result as it is made.
    pub listener: Option<UnboundedSender<MoveResult>>,
}

/// A move, and what came of it.
#[derive(Clone, Debug)]
pub struct MoveResult {
    pub made: Move,
    pub before: Arc<View>,
    pub after: Arc<View>,
    /// Those to the app. Their addresses are relative to its base URL.
    pub requests: Vec<Request>,
    pub exceptions: Vec<String>,
    pub dialogs: Vec<String>,
    pub failure: Option<Failure>,
    /// Whether the move's locators also hold in the run that it came from.
    pub portable: bool,
}

/// The moves made in one tab.
#[derive(Clone)]
pub struct Recording {
    /// Has the viewport, clock and storage, and no steps.
    pub setting: Journey,
    pub results: Vec<MoveResult>,
    /// All that the tab saw. If it is `unknown`, so are the results.
    pub evidence: JourneyResult,
}

/// Options for runs that only raise suspicions.
pub fn hasty(lab: &Lab) -> RunOptions {
    let options = lab.options();
    RunOptions {
        patience: if options.patience == Patience::Patient { options.patience } else { Patience::Hasty },
        ..options
    }
}

impl Driver {
    pub async fn open(lab: &Lab, subject: &Subject, setting: &Journey) -> Result<Driver> {
        Driver::open_with(subject, setting, &hasty(lab)).await
    }

    /// Opens a tab as `journey` would have it, and takes none of its steps. Views include what its assertions read.
    pub async fn open_with(subject: &Subject, journey: &Journey, options: &RunOptions) -> Result<Driver> {
        let visit = subject.open(journey, options).await?;
        let unique = visit.evidence().unique;
        let watched = journey.steps.iter().filter_map(|step| watched_by(&step.action.resolved(&unique))).collect();
        Ok(Driver { visit, base: subject.url(), unique, seen: [0; 3], watched, results: Vec::new(), listener: None })
    }

    pub fn tab(&mut self) -> &mut Tab {
        &mut self.visit
    }

    pub fn view(&self) -> Arc<View> {
        self.results.last().map(|result| result.after.clone()).unwrap_or_default()
    }

    /// Whether the listener has heard enough.
    pub fn is_abandoned(&self) -> bool {
        self.listener.as_ref().is_some_and(UnboundedSender::is_closed)
    }

    /// The page that a new tab shows after the journey's steps, or after the first of them that fails.
    pub async fn view_after(lab: &Lab, subject: &Subject, journey: &Journey) -> Result<Arc<View>> {
        let setting = Journey { steps: Vec::new(), ..journey.clone() };
        let mut driver = Driver::open(lab, subject, &setting).await?;
        for step in Move::scripted(journey.steps.iter().map(|step| &step.action)) {
            if driver.make(&step).await?.is_none_or(|result| result.failure.is_some()) {
                break;
            }
        }
        let view = driver.view();
        driver.finish(&setting).await?;
        Ok(view)
    }

    /// Makes a move, which may come from another run or copy. `None` means that a control or option of it is not here.
    pub async fn make(&mut self, wanted: &Move) -> Result<Option<&MoveResult>> {
        let before = self.view();
        let mut made = self.bind(wanted).await?;
        let Some(portable) = self.aim(&mut made).await? else { return Ok(None) };
        let mut failure = None;
        for action in made.actions() {
            failure = self.visit.step(&Step { action, position: None }).await?;
            if failure.is_some() {
                break;
            }
        }
        self.visit.settle(SETTLE_LIMIT).await?;
        let after = Arc::new(self.look(&[]).await?);

        let evidence = self.visit.evidence();
        let [requests, exceptions, dialogs] = self.seen;
        self.seen = [evidence.requests.len(), evidence.exceptions.len(), evidence.dialogs.len()];
        let requests =
            evidence.requests.into_iter().skip(requests).filter_map(|request| self.to_app(request)).collect();
        let exceptions =
            evidence.exceptions.iter().skip(exceptions).map(|thrown| self.clean(&thrown.message)).collect();
        let dialogs = evidence.dialogs.iter().skip(dialogs).map(|message| self.clean(message)).collect();
        let fault = failure.as_ref().map(|failure| &failure.message);
        tracing::debug!(copy = self.base.port(), intent = ?made.intent, to = after.url, fault, "{made}");
        let result = MoveResult { made, before, after, requests, exceptions, dialogs, failure, portable };
        // A listener that has gone shows in `is_abandoned`.
        if let Some(listener) = &self.listener {
            let _ = listener.send(result.clone());
        }
        self.results.push(result);
        Ok(self.results.last())
    }

    pub async fn finish(self, setting: &Journey) -> Result<Recording> {
        let evidence = self.visit.finish().await?;
        Ok(Recording { setting: setting.clone(), results: self.results, evidence })
    }

    /// Finds the controls that a scripted move's locators mean, so that it can be made on a copy that renames them.
    async fn bind(&mut self, wanted: &Move) -> Result<Move> {
        let mut made = wanted.clone();
        let unbound =
            |act: &&mut Act| act.control.is_none() && act.action.target().is_some_and(|target| target.frame.is_none());
        let mut acts: Vec<_> = made.acts.iter_mut().filter(unbound).collect();
        if acts.is_empty() || !wanted.home.url.is_empty() || wanted.intent == Intent::Load {
            return Ok(made);
        }
        let resolved = acts.iter().filter_map(|act| act.action.resolved(&self.unique).target().cloned());
        let view = self.look(&resolved.collect::<Vec<_>>()).await?;
        for (index, act) in acts.iter_mut().enumerate() {
            act.control = view.controls.iter().find(|control| control.targets.contains(&index)).cloned();
        }
        made.home = Arc::new(view);
        Ok(made)
    }

    /// Gives each act a locator that finds its control here, and tells whether all of those were known already.
    async fn aim(&mut self, made: &mut Move) -> Result<Option<bool>> {
        let view = self.view();
        let host = made.control().and_then(|control| view.counterpart(control, &made.home)?.hover.clone());
        let mut questions = Vec::new();
        for act in &mut made.acts {
            let Some(control) = &mut act.control else { continue };
            match (&act.action, view.counterpart(control, &made.home)) {
                (Action::Hover(_), _) if control.slot.is_empty() => {
                    control.css = host.clone().unwrap_or(control.css.clone())
                }
                (Action::Select { value, .. }, Some(here))
                    if control.field.options.contains(value) && !here.field.options.contains(value) =>
                {
                    return Ok(None);
                }
                (_, Some(here)) => *control = Control::clone(here),
                (_, None) => return Ok(None),
            }
            let question = json!({ "css": control.css, "item": control.item, "known": act.locators });
            questions.push(serde_json::from_str(&question.to_string().replace(super::words::UNIQUE, &self.unique))?);
        }
        if questions.is_empty() {
            return Ok(Some(true));
        }
        made.home = view;
        let answer = self.evaluate(NAME, Value::Array(questions)).await?;
        let Ok(answers) = serde_json::from_str::<Vec<Vec<Locator>>>(&answer) else { return Ok(None) };
        let mut portable = true;
        for (act, locators) in made.acts.iter_mut().filter(|act| act.control.is_some()).zip(answers) {
            let Some(first) = locators.first() else { return Ok(None) };
            portable &= act.locators.is_empty() || act.locators.contains(first);
            act.aim(locators);
        }
        Ok(Some(portable))
    }

    /// A page that cannot answer, or that is not the app's, has an empty view.
    async fn look(&mut self, targets: &[Locator]) -> Result<View> {
        let question = json!({ "basePath": self.base_path(), "targets": targets, "watched": self.watched });
        let answer = self.evaluate(LOOK, question).await?;
        let origin = self.base.origin().ascii_serialization();
        Ok(View::read(&answer).filter(|view| view.origin == self.clean(&origin)).unwrap_or_default())
    }

    async fn evaluate(&mut self, script: &str, argument: Value) -> Result<String> {
        let answer = self.visit.evaluate(script, argument).await?;
        Ok(self.clean(answer.as_ref().and_then(Value::as_str).unwrap_or_default()))
    }

    fn clean(&self, text: &str) -> String {
        as_journey_text(text, &self.unique)
    }

    fn base_path(&self) -> String {
        format!("{}/", self.base.path().trim_end_matches('/'))
    }

    fn to_app(&self, request: Request) -> Option<Request> {
        let path = request.url.strip_prefix(&self.base_path())?;
        (!path.ends_with("favicon.ico")).then(|| Request { url: self.clean(&format!("/{path}")), ..request.clone() })
    }
}

fn watched_by(action: &Action) -> Option<Value> {
    let Action::Expect { target, conditions } = action else { return None };
    let attributes: Vec<&String> = conditions.attribute.keys().collect();
    let styles: Vec<&String> = conditions.style.keys().collect();
    let reads_more_than_text = !(attributes.is_empty() && styles.is_empty()) && target.frame.is_none();
    reads_more_than_text.then(|| json!({ "locator": target, "attributes": attributes, "styles": styles }))
}

impl MoveResult {
    /// The status of the document that the move loaded.
    pub fn status(&self) -> Option<u16> {
        let here = self.after.url.split('#').next().unwrap_or_default();
        let mut documents = self.requests.iter().rev().filter(|request| request.resource == "document");
        documents.find(|request| here.is_empty() || request.url.trim_end_matches('?') == here)?.status
    }

    pub fn is_error_page(&self) -> bool {
        self.status().is_some_and(|status| status >= 400)
    }

    /// Whether the move was made and led to a page of the app that is no error page.
    pub fn went_through(&self) -> bool {
        self.failure.is_none() && !self.is_error_page() && !self.after.url.is_empty()
    }

    /// The requests that may have changed something on the server.
    pub fn writes(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| is_write(request) && request.status.is_some_and(|status| status < 400))
    }

    pub fn failed_requests(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| request.status.is_some_and(|status| status >= 400))
    }

    pub fn stayed_on_document(&self) -> bool {
        self.status().is_none() && self.made.intent != Intent::Load
    }

    /// Whether the app may have stored something, on its server or in the browser.
    pub fn stored_something(&self) -> bool {
        let is_sent = matches!(self.made.intent, Intent::Submit | Intent::Destroy) && self.had_effect();
        let in_browser = !self.made.navigates() && self.before.storage != self.after.storage;
        match self.made.intent {
            Intent::Misfill(_) => in_browser || was_taken(self),
            _ => is_sent || in_browser || self.writes().next().is_some(),
        }
    }

    /// Whether anything happened that a user or the server could notice.
    pub fn had_effect(&self) -> bool {
        !self.after.is_unchanged_from(&self.before)
            || !self.after.flips.is_empty()
            || !self.dialogs.is_empty()
            || self.writes().next().is_some()
    }
}

pub fn is_write(request: &Request) -> bool {
    !matches!(request.method.as_str(), "GET" | "HEAD" | "OPTIONS") && request.resource != "ping"
}
