//! Where a request came from, and the handler or the file that answered it.

use std::collections::BTreeMap;

use super::scripts::{dilution, mark_function};
use crate::data::evidence::Request;
use crate::diagnose::address::{decoded_path, file_for, literals_spelling};
use crate::diagnose::served::Served;
use crate::diagnose::suspicion::{Signal, Suspicion};
use crate::diagnose::symptom::{Symptom, describe_request, is_lost};
use crate::source::reading::{Node, Project, Span};

const MAX_REQUESTS: usize = 12;
/// The calls that tie an address to its handler.
const ROUTERS: &[&str] =
    &["get", "post", "put", "patch", "delete", "all", "use", "route", "path", "re_path", "add_url_rule"];

pub fn mark(project: &Project, served: &Served, symptom: &Symptom, suspicion: &mut Suspicion) {
    let own = || symptom.result.requests.iter().filter(|request| request.url.starts_with('/'));
    for request in own().filter(|request| ["document", "script", "stylesheet"].contains(&request.resource.as_str())) {
        let document = file_for(project.source.paths(), &request.url).and_then(|file| project.document(file));
        if let Some(document) = document.filter(|document| document.authored) {
            let weight = 0.1 * symptom.recency(request.step);
            suspicion.mark(Signal::Coverage, document.whole(), weight, format!("is loaded by {}", symptom.result.name));
        }
    }
    let telling = own().filter(|r| is_refused(r) || ["document", "fetch", "xhr"].contains(&r.resource.as_str()));
    let latest: BTreeMap<_, _> =
        telling.map(|request| ((decoded_path(&request.url), &request.method), request)).collect();
    let mut latest: Vec<_> = latest.into_iter().collect();
    latest.sort_by_key(|(_, request)| std::cmp::Reverse((is_refused(request), request.step)));
    for ((path, _), request) in latest.into_iter().take(MAX_REQUESTS) {
        // What a write does wrong often shows only some steps later.
        let recency = symptom.recency(request.step).powf(if request.method == "GET" { 1.0 } else { 0.3 });
        let weight = match request.resource.as_str() {
            "image" | "font" | "media" => 0.35,
            _ if is_lost(request) => 0.85,
            _ if is_refused(request) => 0.65,
            _ => 0.4 * recency,
        };
        mark_address(project, request, &path, weight, suspicion);
        let initiator = request.initiator.as_ref().filter(|_| request.resource != "document");
        if let Some(at) = initiator.and_then(|location| served.locate(location)) {
            let reason = format!("starts a request: {}", describe_request(request));
            suspicion.mark(Signal::Request, at.lines(), 0.6 * weight, &reason);
            mark_function(Signal::Request, at, 0.4 * weight, &reason, suspicion);
        }
    }
}

fn is_refused(request: &Request) -> bool {
    is_lost(request) || (request.status.is_some_and(|status| status >= 400) && !request.url.ends_with("/favicon.ico"))
}

fn mark_address(project: &Project, request: &Request, path: &str, weight: f64, suspicion: &mut Suspicion) {
    let outcome = describe_request(request);
    for (literal, share) in literals_spelling(project, path).into_iter().take(15) {
        match handler(literal) {
            Some(handler) => {
                let weight = weight.min(0.55) * share.max(0.8) * dilution(handler);
                suspicion.mark(Signal::Request, handler, weight, format!("handles a request: {outcome}"));
            }
            None => {
                let weight = weight * share * if is_refused(request) { 1.0 } else { 0.6 };
                suspicion.mark(Signal::Request, literal.lines(), weight, format!("spells an address: {outcome}"));
            }
        }
    }
}

/// The code that a route's literal selects: a decorated function, a registration, or the branch of a comparison.
fn handler(literal: Span) -> Option<Span> {
    let node = literal.document.node_at(literal).filter(|_| !literal.document.is_markup())?;
    let selects = |outer: &Node| match outer.kind {
        "decorated_definition" | "switch_case" | "case_clause" => true,
        "if_statement" | "elif_clause" => outer.field("condition").is_some_and(|test| test.span().contains(literal)),
        _ => outer.call().is_some_and(|call| call.is(ROUTERS) && call.arguments.len() > 1),
    };
    let outer = node.ancestors().take_while(|outer| !outer.is_block()).filter(selects).last()?;
    Some(outer.field("consequence").map_or(outer.span(), |branch| outer.span().through(branch.span())))
}
