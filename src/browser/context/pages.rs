//! The pages and frames of a context, and how far their navigations have come.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::text;
use crate::browser::address::Base;
use crate::browser::cdp::Session;

/// How long a navigation or popup that the page asked for may take to begin. Some never do.
const START_LIMIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Pages {
    /// In the order they opened.
    pages: Vec<Page>,
    pub frames: HashMap<String, Frame>,
    /// When the page last asked for a popup that has not appeared, and whether it is to load anything.
    announced_popup: Option<(Instant, bool)>,
}

#[derive(Clone)]
pub struct Page {
    /// Also the id of its main frame.
    pub id: String,
    pub session: Session,
    pub url: String,
    /// Counts navigations, those within a document too.
    pub navigations: u64,
    pub loaded: bool,
    pub closed: bool,
    pub crashed: bool,
    /// Why the page is an error page, until a step shows that the journey meant to be here.
    pub error: Option<String>,
    navigation: Navigation,
}

#[derive(Clone)]
enum Navigation {
    None,
    Asked(Instant),
    /// With the id of the document's request.
    Loading(String),
}

pub struct Frame {
    pub session: Session,
    /// The unique ids of its execution contexts.
    pub page_world: String,
    pub engine_world: Option<String>,
    pub has_engine: bool,
    /// When a refresh header or tag is due.
    pub refresh: Option<Instant>,
}

impl Page {
    pub fn is_navigating(&self) -> bool {
        match self.navigation {
            _ if self.closed => false,
            Navigation::None => false,
            Navigation::Asked(at) => at.elapsed() < START_LIMIT,
            Navigation::Loading(_) => true,
        }
    }

    pub fn awaits_document(&self) -> bool {
        matches!(self.navigation, Navigation::Loading(_))
    }

    fn apply(&mut self, method: &str, params: &Value) {
        let request = text(&params["requestId"]);
        let is_main_frame = params["frameId"] == *self.id;
        let is_loading = self.awaits_document();
        match method {
            "Page.frameRequestedNavigation" if is_main_frame && params["disposition"] == "currentTab" => {
                self.navigation = Navigation::Asked(Instant::now());
            }
            "Page.frameStartedNavigating" if is_main_frame && !is_loading => {
                self.navigation = Navigation::Asked(Instant::now());
            }
            "Network.requestWillBeSent" if is_main_frame && params["type"] == "Document" => {
                self.navigation = Navigation::Loading(request.to_owned());
            }
            "Network.loadingFailed" if matches!(&self.navigation, Navigation::Loading(id) if id == request) => {
                // Any other failure goes on to show the browser's error page.
                let was_given_up = params["canceled"] == true;
                self.navigation = if was_given_up { Navigation::None } else { Navigation::Asked(Instant::now()) };
            }
            "Page.frameNavigated" if params["frame"]["id"] == *self.id => {
                let frame = &params["frame"];
                let url = frame["unreachableUrl"].as_str().unwrap_or(text(&frame["url"]));
                self.url = format!("{url}{}", text(&frame["urlFragment"]));
                self.navigations += 1;
                self.loaded = params["type"] == "BackForwardCacheRestore";
                self.navigation = Navigation::None;
            }
            "Page.navigatedWithinDocument" if is_main_frame => {
                self.url = text(&params["url"]).to_owned();
                self.navigations += 1;
                if !is_loading {
                    self.navigation = Navigation::None;
                }
            }
            "Page.javascriptDialogClosed" if params["result"] == false && !is_loading => {
                self.navigation = Navigation::None;
            }
            "Page.loadEventFired" => self.loaded = true,
            "Inspector.targetCrashed" => self.crashed = true,
            _ => {}
        }
    }
}

impl Pages {
    /// The name of the isolated world that the engine runs in.
    pub const ENGINE_WORLD: &str = "proofloop";

    pub fn count(&self) -> usize {
        self.pages.len()
    }

    pub fn open_count(&self) -> usize {
        self.pages.iter().filter(|page| !page.closed).count()
    }

    pub fn has_frame(&self, id: &str) -> bool {
        self.frames.contains_key(id) || self.pages.iter().any(|page| page.id == id)
    }

    pub fn get(&mut self, index: usize) -> &mut Page {
        &mut self.pages[index]
    }

    /// Whether a page is on its way to another document, or will set out before `deadline`.
    pub fn will_navigate(&self, deadline: Instant) -> bool {
        self.pages.iter().any(Page::is_navigating)
            || self.announced_popup.is_some_and(|(at, _)| at.elapsed() < START_LIMIT)
            || self.frames.values().any(|frame| frame.refresh.is_some_and(|due| due < deadline))
    }

    pub(super) fn add(&mut self, id: &str, session: Session) {
        let will_load = self.announced_popup.take().is_some_and(|(_, will_load)| will_load);
        self.pages.push(Page {
            id: id.to_owned(),
            session,
            url: "about:blank".to_owned(),
            navigations: 0,
            loaded: true,
            closed: false,
            crashed: false,
            error: None,
            navigation: if will_load { Navigation::Asked(Instant::now()) } else { Navigation::None },
        });
    }

    pub(super) fn apply(&mut self, from: &Session, method: &str, params: &Value) {
        if let Some(page) = self.pages.iter_mut().find(|page| page.session.id == from.id) {
            page.apply(method, params);
        }
        let frame = text(&params["frameId"]);
        match method {
            "Runtime.executionContextCreated" => self.add_world(from, &params["context"]),
            "Runtime.executionContextDestroyed" => {
                let gone = params["executionContextUniqueId"].as_str();
                self.frames.retain(|_, frame| Some(frame.page_world.as_str()) != gone);
            }
            "Runtime.executionContextsCleared" | "Inspector.targetCrashed" => self.forget_frames(&from.id),
            "Target.detachedFromTarget" => {
                let session: Arc<str> = text(&params["sessionId"]).into();
                self.forget_frames(&session);
                self.pages.iter_mut().filter(|page| page.session.id == session).for_each(|page| page.closed = true);
            }
            "Page.frameDetached" if params["reason"] != "swap" => drop(self.frames.remove(frame)),
            "Page.frameScheduledNavigation" | "Page.frameClearedScheduledNavigation" => {
                let delay = params["delay"].as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                if let Some(frame) = self.frames.get_mut(frame) {
                    frame.refresh = delay.and_then(|delay| Instant::now().checked_add(delay));
                }
            }
            "Page.windowOpen" => {
                self.announced_popup = Some((Instant::now(), text(&params["url"]).starts_with("http")));
            }
            _ => {}
        }
    }

    /// Notes whether the document that a page is getting is an error page.
    pub(super) fn note_outcome(&mut self, method: &str, params: &Value, base: &Base) {
        let (frame, error) = match method {
            "Network.responseReceived" if params["type"] == "Document" => {
                let status = params["response"]["status"].as_u64().filter(|status| *status >= 400);
                (&params["frameId"], status.map(|status| format!("status {status}")))
            }
            "Page.frameNavigated"
                if text(&params["frame"]["unreachableUrl"]).parse().is_ok_and(|it| base.owns(&it)) =>
            {
                (&params["frame"]["id"], Some("it could not be loaded".to_owned()))
            }
            _ => return,
        };
        if let Some(page) = self.pages.iter_mut().find(|page| *frame == *page.id) {
            page.error = error;
        }
    }

    fn add_world(&mut self, from: &Session, context: &Value) {
        let id = text(&context["auxData"]["frameId"]);
        let world = text(&context["uniqueId"]).to_owned();
        if context["auxData"]["isDefault"] == true {
            let session = from.clone();
            let frame = Frame { session, page_world: world, engine_world: None, has_engine: false, refresh: None };
            self.frames.insert(id.to_owned(), frame);
        } else if let Some(frame) = self.frames.get_mut(id).filter(|_| context["name"] == Self::ENGINE_WORLD) {
            frame.engine_world = Some(world);
            frame.has_engine = false;
        }
    }

    fn forget_frames(&mut self, session: &Arc<str>) {
        self.frames.retain(|_, frame| frame.session.id != *session);
    }
}
