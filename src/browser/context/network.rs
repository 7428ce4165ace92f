//! The requests of a context: those still open, those answered since the last action, and the record of them all.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;
use url::{Position, Url};

use super::log::locations;
use super::{Setup, text};
use crate::browser::cdp::Session;
use crate::browser::clip;
use crate::data::evidence::{OutsideHost, Request};

/// Past this many, only documents and calls are recorded: a dev server's modules must not crowd them out.
const MOST_ASSETS: usize = 600;
const MOST_RECORDED: usize = 1500;
const MOST_TRACKED: usize = 2000;
const LONGEST_URL: usize = 2000;
const LONGEST_BODY: usize = 4000;

/// The streams over which dev servers tell a page to reload.
const RELOAD_STREAMS: &[&str] = &["/__webpack_hmr", "/_next/webpack-hmr", "/esbuild", "/__reload__/events/"];

#[derive(Default)]
pub struct Network {
    pub requests: Vec<Request>,
    pub outside_hosts: BTreeSet<OutsideHost>,
    pub answers: VecDeque<Answer>,
    open: HashMap<String, Open>,
}

pub struct Answer {
    pub method: String,
    pub url: String,
    pub status: u16,
}

struct Open {
    method: String,
    url: String,
    /// Its place in `requests`.
    record: Option<usize>,
    session: Arc<str>,
    frame: String,
    loader: String,
    began: Instant,
    /// False once nothing is left to hear its answer.
    matters: bool,
    is_stream: bool,
    /// The body of a fetch may never end unless it is read, and page/activity.js knows when that is.
    is_fetch: bool,
}

impl Network {
    /// The address of a request that has not ended, streams aside.
    pub fn pending(&self) -> Option<&str> {
        self.open.values().find(|open| open.matters && !open.is_stream).map(|open| open.url.as_str())
    }

    /// Like `pending`, but for long polls and other requests older than `age`.
    pub fn has_fresh_request(&self, age: Duration) -> bool {
        self.open.values().any(|open| open.matters && !open.is_stream && open.began.elapsed() < age)
    }

    pub fn has_stream(&self) -> bool {
        self.open.values().any(|open| open.matters && open.is_stream)
    }

    pub(super) fn abandon_session(&mut self, session: &str) {
        self.abandon(|open| &*open.session == session);
    }

    pub(super) fn apply(&mut self, from: &Session, method: &str, params: &Value, setup: &Setup, step: usize) {
        let id = text(&params["requestId"]);
        match method {
            "Network.requestWillBeSent" => {
                if params["redirectResponse"].is_object() {
                    self.answer(id, &params["redirectResponse"]);
                }
                self.open.remove(id);
                self.begin(from, params, setup, step);
            }
            "Network.responseReceived" => self.answer(id, &params["response"]),
            "Network.loadingFinished" => drop(self.open.remove(id)),
            "Network.loadingFailed" => {
                let record = self.open.remove(id).and_then(|open| self.requests.get_mut(open.record?));
                // A page may well drop an answer unread.
                if let Some(request) = record.filter(|request| request.status.is_none() || params["canceled"] != true) {
                    request.error = Some(text(&params["errorText"]).to_owned());
                }
            }
            "Network.webSocketCreated" => self.note_host(&text(&params["url"]).replacen("ws", "http", 1), setup),
            "Page.frameNavigated" => {
                let Value::Object(frame) = &params["frame"] else { return };
                let is_top = !frame.contains_key("parentId");
                self.abandon(|open| {
                    let is_inside = frame["id"] == *open.frame || is_top && open.session == from.id;
                    is_inside && frame["loaderId"] != *open.loader
                });
            }
            "Page.frameDetached" if params["reason"] != "swap" => self.abandon(|open| params["frameId"] == *open.frame),
            _ => {}
        }
    }

    fn begin(&mut self, from: &Session, params: &Value, setup: &Setup, step: usize) {
        let (request, resource) = (&params["request"], text(&params["type"]).to_lowercase());
        let url = text(&request["url"]);
        let is_browsers_own = resource == "preflight" || resource == "other" && url.ends_with("/favicon.ico");
        if is_browsers_own || !url.starts_with("http") || self.open.len() >= MOST_TRACKED {
            return;
        }
        self.note_host(url, setup);
        let method = text(&request["method"]).to_owned();
        let is_stream = resource == "eventsource";
        let is_call = method != "GET" || ["document", "fetch", "xhr"].contains(&resource.as_str());
        let has_room = self.requests.len() < if is_call { MOST_RECORDED } else { MOST_ASSETS };
        let open = Open {
            method: method.clone(),
            url: url.chars().take(2 * LONGEST_URL).collect(),
            record: has_room.then_some(self.requests.len()),
            session: from.id.clone(),
            frame: text(&params["frameId"]).to_owned(),
            loader: text(&params["loaderId"]).to_owned(),
            began: Instant::now(),
            matters: !(is_stream && RELOAD_STREAMS.iter().any(|path| url.contains(path))),
            is_stream,
            is_fetch: resource == "fetch",
        };
        self.open.insert(text(&params["requestId"]).to_owned(), open);
        if has_room {
            self.requests.push(Request {
                step,
                method,
                url: clip(&setup.base.shorten(url), LONGEST_URL),
                resource,
                body: request["postData"].as_str().map(|body| clip(body, LONGEST_BODY)),
                initiator: locations(&params["initiator"]["stack"], &setup.base).into_iter().next(),
                ..Request::default()
            });
        }
    }

    fn answer(&mut self, id: &str, response: &Value) {
        let Some(open) = self.open.get_mut(id) else { return };
        let status = response["status"].as_u64().and_then(|status| u16::try_from(status).ok()).unwrap_or_default();
        let mime_type = text(&response["mimeType"]);
        open.is_stream |= mime_type == "text/event-stream";
        open.matters &= !open.is_fetch;
        if let Some(request) = open.record.and_then(|index| self.requests.get_mut(index)) {
            request.status = Some(status);
            request.mime_type = mime_type.to_owned();
        }
        if self.answers.len() >= MOST_TRACKED {
            self.answers.pop_front();
        }
        self.answers.push_back(Answer { method: open.method.clone(), url: open.url.clone(), status });
    }

    fn note_host(&mut self, url: &str, setup: &Setup) {
        let Some(url) = Url::parse(url).ok().filter(|url| !setup.base.owns(url)) else { return };
        if self.outside_hosts.len() < 200 {
            let host = url[Position::BeforeHost..Position::AfterPort].to_owned();
            self.outside_hosts.insert(OutsideHost { host, blocked: !setup.allows(&url) });
        }
    }

    /// The browser does not always report the end of a request whose document has gone.
    fn abandon(&mut self, is_orphan: impl Fn(&Open) -> bool) {
        self.open.values_mut().filter(|open| is_orphan(open)).for_each(|open| open.matters = false);
    }
}
