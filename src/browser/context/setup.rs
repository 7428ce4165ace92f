//! What each page, frame and worker is told before it runs, and the answers to intercepted requests.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use chromiumoxide::cdp::browser_protocol::emulation::{
    SetDeviceMetricsOverrideParams, SetFocusEmulationEnabledParams, SetTimezoneOverrideParams,
};
use chromiumoxide::cdp::browser_protocol::fetch::{
    ContinueRequestParams, FailRequestParams, FulfillRequestParams, HeaderEntry,
};
use chromiumoxide::cdp::browser_protocol::network::{ErrorReason, SetCacheDisabledParams};
use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::{Position, Url};

use super::log::LOOKUP_MARKER;
use super::{TargetKind, text};
use crate::base::http;
use crate::browser::RunOptions;
use crate::browser::address::{Base, host_matches};
use crate::browser::cdp::Session;
use crate::data::journey::Journey;

const DOCUMENT_SCRIPT: &str = concat!(include_str!("../page/activity.js"), include_str!("../page/environment.js"));

const THIS_MACHINE: [&str; 2] = ["localhost", "127.0.0.1"];
/// Headers that describe the body which a swap replaces.
const BODY_HEADERS: &[&str] = &["content-length", "content-encoding", "transfer-encoding", "etag", "last-modified"];

pub struct Setup {
    pub base: Base,
    pub options: RunOptions,
    viewport: [u32; 2],
    document_script: String,
}

/// Turns on the events that every journey needs.
pub(super) fn observe(session: &Session, kind: TargetKind) {
    let has_document = matches!(kind, TargetKind::Page | TargetKind::Frame);
    if has_document {
        session.post("Page.enable", json!({}));
    }
    session.post("Runtime.enable", json!({}));
    // Bodies are never read back, so the browser need keep none.
    let buffers = json!({ "maxPostDataSize": 64 << 10, "maxTotalBufferSize": 0, "maxResourceBufferSize": 0 });
    session.post("Network.enable", buffers);
    session.post("Emulation.setUserAgentOverride", json!({ "userAgent": "", "acceptLanguage": "en-US" }));
    if kind != TargetKind::Background {
        let filter = json!([{ "type": "iframe" }, { "type": "worker" }]);
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
        session.post("Target.setAutoAttach", attach);
    }
    if has_document {
        session.order(SetFocusEmulationEnabledParams::new(true));
        session.order(SetTimezoneOverrideParams::new("UTC"));
        session.post("Emulation.setLocaleOverride", json!({ "locale": "en-US" }));
        let features = json!([
            { "name": "prefers-color-scheme", "value": "light" },
            { "name": "prefers-reduced-motion", "value": "no-preference" },
        ]);
        session.post("Emulation.setEmulatedMedia", json!({ "features": features }));
    }
}

pub fn viewport([width, height]: [u32; 2]) -> SetDeviceMetricsOverrideParams {
    let (screen_width, screen_height) = (Some(width.into()), Some(height.into()));
    SetDeviceMetricsOverrideParams {
        screen_width,
        screen_height,
        ..SetDeviceMetricsOverrideParams::new(width, height, 1, false)
    }
}

pub(super) fn serve_blank(from: &Session, paused: &Value) {
    from.order(fulfilment(paused, 200, vec![HeaderEntry::new("content-type", "text/html")], b"<html></html>"));
}

impl Setup {
    pub fn new(journey: &Journey, base: &Url, options: &RunOptions) -> Arc<Setup> {
        let own_host = base[Position::BeforeHost..Position::AfterPort].to_owned();
        let allowed_hosts = options
            .allow_hosts
            .as_ref()
            .map(|hosts| hosts.iter().map(|host| host.to_lowercase()).chain([own_host]).collect::<Vec<_>>());
        let document_options = json!({
            "clockOffset": journey.clock.map(|start| (start - chrono::Utc::now()).num_milliseconds()),
            "allowedHosts": allowed_hosts,
            "routes": options.routes,
            "lookupMarker": options.diagnostics.then_some(LOOKUP_MARKER),
            "pausesOnLeaving": options.coverage,
        });
        Arc::new(Setup {
            base: Base::new(base),
            options: options.clone(),
            viewport: journey.viewport,
            document_script: format!(
                "(() => {{ 'use strict'; {DOCUMENT_SCRIPT}\nprepareDocument({document_options}) }})()"
            ),
        })
    }

    pub fn allows(&self, url: &Url) -> bool {
        let is_listed = |hosts: &Vec<String>| hosts.iter().any(|entry| host_matches(url, entry));
        self.base.owns(url) || self.rerouted(url).is_some() || self.options.allow_hosts.as_ref().is_none_or(is_listed)
    }

    /// Where a request for one of the app's further servers really goes.
    fn rerouted(&self, url: &Url) -> Option<Url> {
        let is_here = url.host_str().is_some_and(|host| THIS_MACHINE.contains(&host)) && !self.base.owns(url);
        let outside = self.options.routes.get(&url.port_or_known_default()?).filter(|_| is_here)?;
        let mut url = url.clone();
        url.set_port(Some(*outside)).ok().map(|()| url)
    }

    /// `uses_first_document` is false for the blank page that a journey starts from, and leaves at once.
    pub(super) fn apply(&self, session: &Session, kind: TargetKind, uses_first_document: bool) {
        if kind != TargetKind::Worker {
            self.intercept(session);
        }
        if kind == TargetKind::Page && http::takes_any_certificate(self.base.url(), self.options.ignore_https_errors) {
            session.post("Security.setIgnoreCertificateErrors", json!({ "ignore": true }));
        }
        if kind == TargetKind::Page {
            session.order(viewport(self.viewport));
        }
        if !matches!(kind, TargetKind::Page | TargetKind::Frame) {
            return;
        }
        let script = AddScriptToEvaluateOnNewDocumentParams::new(self.document_script.clone());
        session.order(AddScriptToEvaluateOnNewDocumentParams { run_immediately: Some(uses_first_document), ..script });
        if self.options.diagnostics || self.options.coverage {
            session.post("Debugger.enable", json!({}));
        }
        if self.options.coverage {
            session.post("Profiler.enable", json!({}));
            session.post("Profiler.startPreciseCoverage", json!({ "callCount": true, "detailed": true }));
        }
    }

    /// Intercepts no more than the options need, since each interception is a round trip.
    pub fn intercept(&self, session: &Session) {
        let own = format!("{}/*", self.base.url().origin().ascii_serialization());
        let mut patterns = Vec::new();
        if self.options.allow_hosts.is_some() {
            patterns.push(json!({ "urlPattern": "*" }));
        } else if !self.options.headers.is_empty() {
            patterns.push(json!({ "urlPattern": own }));
        }
        for port in self.options.routes.keys() {
            patterns.extend(THIS_MACHINE.map(|host| json!({ "urlPattern": format!("*://{host}:{port}/*") })));
        }
        if !self.options.swapped_responses.is_empty() {
            patterns.push(json!({ "urlPattern": own, "requestStage": "Response" }));
            session.order(SetCacheDisabledParams::new(true));
        }
        if !patterns.is_empty() {
            session.post("Fetch.enable", json!({ "patterns": patterns }));
        }
    }

    pub(super) fn answer(&self, from: &Session, paused: &Value) {
        let mut proceed = ContinueRequestParams::new(text(&paused["requestId"]).to_owned());
        let Ok(url) = Url::parse(text(&paused["request"]["url"])) else { return from.order(proceed) };
        if let Some(status) = paused["responseStatusCode"].as_i64() {
            let swap = self.swapped_body(&url).filter(|_| !(300..400).contains(&status));
            return match swap {
                Some(body) if status == 404 => {
                    let kind = mime_guess::from_path(url.path()).first_or_octet_stream();
                    from.order(fulfilment(paused, 200, vec![HeaderEntry::new("content-type", kind.as_ref())], body));
                }
                Some(body) => from.order(fulfilment(paused, status, kept_headers(paused), body)),
                None => from.order(proceed),
            };
        }
        if !self.allows(&url) {
            return from.order(FailRequestParams::new(proceed.request_id, ErrorReason::BlockedByClient));
        }
        proceed.url = self.rerouted(&url).map(String::from);
        // These last for one hop, so a redirect does not carry them to another origin.
        if self.base.owns(&url) && !self.options.headers.is_empty() && paused["responseErrorReason"].is_null() {
            proceed.headers = Some(self.with_own_headers(&paused["request"]["headers"]));
        }
        from.order(proceed);
    }

    fn with_own_headers(&self, sent: &Value) -> Vec<HeaderEntry> {
        let own = &self.options.headers;
        let kept = sent.as_object().into_iter().flatten();
        let kept = kept.filter(|(name, _)| !own.iter().any(|(other, _)| other.eq_ignore_ascii_case(name)));
        let kept = kept.map(|(name, value)| HeaderEntry::new(name, text(value)));
        kept.chain(own.iter().map(|(name, value)| HeaderEntry::new(name, value))).collect()
    }

    fn swapped_body(&self, url: &Url) -> Option<&[u8]> {
        let is_asked = |path: &str| percent_decode_str(path).eq(percent_decode_str(url.path()));
        let swap = self.options.swapped_responses.iter().find(|(path, _)| is_asked(path));
        swap.map(|(_, body)| body.as_slice())
    }
}

fn kept_headers(paused: &Value) -> Vec<HeaderEntry> {
    let headers = paused["responseHeaders"].as_array().into_iter().flatten();
    let headers = headers.map(|header| HeaderEntry::new(text(&header["name"]), text(&header["value"])));
    headers.filter(|header| !BODY_HEADERS.contains(&header.name.to_lowercase().as_str())).collect()
}

fn fulfilment(paused: &Value, status: i64, headers: Vec<HeaderEntry>, body: &[u8]) -> FulfillRequestParams {
    FulfillRequestParams {
        response_headers: Some(headers),
        body: Some(BASE64.encode(body).into()),
        ..FulfillRequestParams::new(text(&paused["requestId"]).to_owned(), status)
    }
}
