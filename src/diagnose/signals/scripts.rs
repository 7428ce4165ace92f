//! What the page's scripts did: their exceptions, their complaints, their listeners and their lookups in vain.

use crate::data::evidence::{Element, JourneyResult};
use crate::diagnose::served::Served;
use crate::diagnose::suspicion::{Signal, Suspicion, THROWN};
use crate::diagnose::symptom::{Symptom, missed_names};
use crate::source::reading::words::brief;
use crate::source::reading::{Node, Project, Span};

pub fn mark(
    project: &Project,
    served: &Served,
    symptom: &Symptom,
    results: &[JourneyResult],
    suspicion: &mut Suspicion,
) {
    for exception in symptom.result.exceptions.iter().take(10) {
        let message = brief(exception.message.lines().next().unwrap_or_default());
        let frames = exception.stack.iter().filter_map(|frame| served.locate(frame));
        mark_stack(frames, &message, suspicion);
        mark_quoted_names(project, &message, suspicion);
    }
    for message in symptom.result.console.iter().filter(|message| message.level != "log").take(20) {
        if let Some(at) = message.location.as_ref().and_then(|location| served.locate(location)) {
            suspicion.mark(Signal::Error, at.lines(), 0.4, format!("logs \"{}\"", brief(&message.text)));
            mark_function(Signal::Error, at, 0.3, "logs an error", suspicion);
        }
        if !message.text.starts_with("Failed to load resource") {
            mark_quoted_names(project, &message.text, suspicion);
        }
    }
    for lookup in symptom.telling_lookups(results) {
        if let Some(at) = lookup.location.as_ref().and_then(|location| served.locate(location)) {
            let reason = format!("looks up `{}`, which matches nothing", brief(&lookup.selector));
            // A passing journey on the same page may only have left the broken part alone, but mostly the element is optional.
            let mut usual = results.iter().filter(|result| result.passed).flat_map(|result| &result.missed_lookups);
            let trust = if usual.any(|other| other.selector == lookup.selector) { 0.3 } else { 1.0 };
            // The lookup may go through a helper, and then the selector itself stands elsewhere.
            let name = lookup.selector.trim_start_matches(['#', '.']);
            let written = project.containing(name).into_iter().filter(|document| !document.is_style_sheet());
            let literals = written.take(10).flat_map(|document| document.code()).filter_map(Node::string);
            let is_it = |literal: &Span| !name.is_empty() && literal.text().trim_start_matches(['#', '.']) == name;
            for span in literals.filter(is_it).take(6) {
                suspicion.mark(Signal::Error, span.lines(), 0.6 * trust, &reason);
            }
            suspicion.mark(Signal::Error, at.lines(), 0.2 * trust, reason);
        }
    }
    for (step, element) in symptom.elements() {
        mark_listeners(served, element, symptom.recency(step), suspicion);
    }
}

/// `frames` are those in the project, innermost first.
pub fn mark_stack<'a>(frames: impl Iterator<Item = Span<'a>>, message: &str, suspicion: &mut Suspicion) {
    for (depth, at) in frames.take(5).enumerate() {
        let weight = THROWN * 0.65_f64.powi(depth as i32);
        let reason =
            if depth == 0 { format!("throws {message}") } else { format!("calls the code that throws {message}") };
        suspicion.mark(Signal::Error, at.lines(), weight, reason);
        mark_function(
            Signal::Error,
            at,
            0.45 * weight,
            &format!("is in the function that fails with {message}"),
            suspicion,
        );
    }
}

/// An error that has no useful stack, such as a framework's warning, still quotes the name that it missed.
pub fn mark_quoted_names(project: &Project, message: &str, suspicion: &mut Suspicion) {
    for name in missed_names(message).filter(|name| name.len() > 2).take(3) {
        let mentions = project.containing(name).into_iter().flat_map(|document| document.mentions(name));
        let mentions: Vec<Span> = mentions.take(9).collect();
        for mention in mentions.iter().filter(|_| mentions.len() < 9) {
            let weight = 0.6 / (mentions.len() as f64).sqrt();
            suspicion.mark(Signal::Error, mention.lines(), weight, format!("has `{name}`, which an error names"));
        }
    }
}

fn mark_listeners(served: &Served, element: &Element, recency: f64, suspicion: &mut Suspicion) {
    for listener in &element.listeners {
        let Some(at) = served.locate(&listener.location) else { continue };
        let nearness = if listener.distance == 0 || listener.event == "submit" { 0.55 } else { 0.35 };
        let reason = format!("handles `{}` for the <{}> that the journey uses", listener.event, element.tag);
        mark_function(Signal::Listener, at, nearness * recency, &reason, suspicion);
        suspicion.mark(Signal::Listener, at.lines(), nearness * recency, reason);
    }
}

/// Marks the function at a point. The longer it is, the less that says about each of its lines.
pub fn mark_function(signal: Signal, at: Span, weight: f64, reason: &str, suspicion: &mut Suspicion) {
    let node = at.document.node_at(at.document.span(at.start..(at.start + 1).min(at.document.text().len())));
    if let Some(function) = node.and_then(|node| if node.is_function() { Some(node) } else { node.function() }) {
        suspicion.mark(signal, function.span(), weight * dilution(function.span()), reason);
    }
}

pub fn dilution(span: Span) -> f64 {
    (15.0 / span.text().lines().count() as f64).sqrt().min(1.0)
}
