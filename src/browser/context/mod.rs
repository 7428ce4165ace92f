//! One browser context, and what its events have said so far.

mod coverage;
mod downloads;
mod log;
mod network;
mod pages;
mod setup;

use std::path::PathBuf;
use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::target::{
    CreateBrowserContextParams, CreateTargetParams, DisposeBrowserContextParams,
};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::cdp::{CallError, Listener, Session};
use coverage::Scripts;
pub use coverage::{executed_bytes, merged};
use downloads::Downloads;
pub use downloads::{Download, Progress};
use log::Log;
pub use network::Answer;
use network::Network;
pub use pages::{Page, Pages};
pub use setup::{Setup, viewport};

/// Further popups are closed at once.
const MOST_PAGES: usize = 20;
/// A worker that has logged more than this is no longer listened to. Pages limit themselves.
const MOST_WORKER_MESSAGES: usize = 2000;

/// Dropping it closes the context.
pub struct Context {
    pub browser: Session,
    pub id: String,
    observer: Arc<Observer>,
}

struct Observer {
    state: Mutex<State>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
pub struct State {
    /// Absent while the context is waiting for a journey.
    setup: Option<Arc<Setup>>,
    targets: Vec<(Session, TargetKind)>,
    worker_messages: usize,
    /// The index of the current step.
    pub step: usize,
    /// Counts the events that show the page at work.
    pub events: u64,
    /// Answer every request with an empty page, to reach an origin's storage without its server.
    pub serves_blanks: bool,
    /// The process of some page or frame has died.
    pub has_crashed: bool,
    /// What the browser would be dragging, since it was told to hand drags over.
    pub dragged: Option<Value>,
    pub downloads: Downloads,
    pub pages: Pages,
    pub network: Network,
    pub log: Log,
    pub scripts: Scripts,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TargetKind {
    Page,
    Frame,
    Worker,
    /// A service worker or shared worker, which makes requests apart from any page.
    Background,
}

impl Context {
    /// Makes a context with one blank page. Its downloads are kept below `downloads`.
    pub async fn create(browser: Session, downloads: Option<PathBuf>) -> Result<Context, CallError> {
        let create = CreateBrowserContextParams { dispose_on_detach: Some(true), ..Default::default() };
        let id = browser.call(create).await?.browser_context_id;
        let observer = Arc::new(Observer { state: Mutex::default(), changed: watch::Sender::new(()) });
        browser.connection().listen(id.as_ref(), observer.clone());
        let context = Context { browser, id: id.as_ref().to_owned(), observer };
        context.state().downloads = Downloads::watch(&context.browser, &context.id, downloads);
        let mut changes = context.changes();
        let page = CreateTargetParams { browser_context_id: Some(id), ..CreateTargetParams::new("about:blank") };
        context.browser.call(page).await?;
        while context.state().pages.count() == 0 {
            let _ = changes.changed().await;
        }
        Ok(context)
    }

    pub fn configure(&self, setup: Arc<Setup>) {
        let mut state = self.state();
        for (session, kind) in &state.targets {
            setup.apply(session, *kind, false);
        }
        state.setup = Some(setup);
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.observer.state()
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.observer.changed.subscribe()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.browser.order(DisposeBrowserContextParams::new(self.id.clone()));
        self.browser.connection().stop_listening(&self.id);
    }
}

impl Observer {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}

impl Listener for Observer {
    fn event(&self, from: &Session, method: &str, params: &Value) {
        self.state().apply(from, method, params);
        // With the debugger on, every question put to the page is announced as a new script.
        if !method.starts_with("Debugger.") {
            self.changed.send_replace(());
        }
    }
}

impl State {
    /// The sessions of the pages and of their out-of-process frames.
    pub fn documents(&self) -> impl Iterator<Item = &Session> {
        let holds_document = |kind: &TargetKind| matches!(kind, TargetKind::Page | TargetKind::Frame);
        self.targets.iter().filter(move |(_, kind)| holds_document(kind)).map(|(session, _)| session)
    }

    fn apply(&mut self, from: &Session, method: &str, params: &Value) {
        match method {
            "Target.attachedToTarget" => self.attach(from, params),
            "Target.detachedFromTarget" => self.detach(text(&params["sessionId"])),
            "Input.dragIntercepted" => self.dragged = Some(params["data"].clone()),
            "Browser.downloadWillBegin" | "Browser.downloadProgress" => {
                return self.downloads.apply(from, method, params, &self.pages);
            }
            "Inspector.targetCrashed" if self.documents().any(|document| document.id == from.id) => {
                self.has_crashed = true;
            }
            "Runtime.consoleAPICalled" if self.documents().all(|document| document.id != from.id) => {
                self.worker_messages += 1;
                if self.worker_messages.is_multiple_of(MOST_WORKER_MESSAGES) {
                    from.post("Runtime.disable", json!({}));
                }
            }
            _ => {}
        }
        self.pages.apply(from, method, params);
        let Some(setup) = &self.setup else { return };
        match method.split_once('.').map_or(method, |(domain, _)| domain) {
            "Fetch" if self.serves_blanks => setup::serve_blank(from, params),
            "Fetch" => setup.answer(from, params),
            "Debugger" => self.scripts.apply(from, method, params, setup),
            "Network" | "Page" => {
                self.events += 1;
                self.network.apply(from, method, params, setup, self.step);
                self.pages.note_outcome(method, params, &setup.base);
            }
            _ => {}
        }
        self.log.apply(from, method, params, &setup.base, self.step);
    }

    fn attach(&mut self, parent: &Session, params: &Value) {
        let session = parent.connection().session(text(&params["sessionId"]));
        let kind = match text(&params["targetInfo"]["type"]) {
            "page" if self.pages.open_count() >= MOST_PAGES => {
                session.post("Runtime.runIfWaitingForDebugger", json!({}));
                return parent.post("Target.closeTarget", json!({ "targetId": params["targetInfo"]["targetId"] }));
            }
            "page" => TargetKind::Page,
            "iframe" => TargetKind::Frame,
            "worker" => TargetKind::Worker,
            "service_worker" | "shared_worker" => TargetKind::Background,
            _ => return session.post("Runtime.runIfWaitingForDebugger", json!({})),
        };
        setup::observe(&session, kind);
        if let Some(setup) = &self.setup {
            setup.apply(&session, kind, true);
        }
        session.post("Runtime.runIfWaitingForDebugger", json!({}));
        if kind == TargetKind::Page {
            self.pages.add(text(&params["targetInfo"]["targetId"]), session.clone());
        }
        self.targets.push((session, kind));
        self.events += 1;
    }

    fn detach(&mut self, session: &str) {
        self.targets.retain(|(other, _)| &*other.id != session);
        self.network.abandon_session(session);
        self.events += 1;
    }
}

/// The string in an event's field, or nothing.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
