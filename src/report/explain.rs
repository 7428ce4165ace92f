//! Why a journey failed, as labelled facts that the terminal, JUnit and Markdown all show alike.

use crate::base::text::{cut, one_line};
use crate::data::evidence::{Failure, JourneyResult};

const LINE: usize = 400;
const MOST_OF_A_KIND: usize = 4;

/// Such as `acceptance/shop.toml:12`.
pub fn position(journey: &JourneyResult) -> Option<String> {
    let position = journey.failure.as_ref()?.position.as_ref()?;
    Some(format!("{}:{}", position.file, position.line))
}

pub fn message(journey: &JourneyResult) -> String {
    journey.failure.as_ref().map_or_else(|| "It failed.".to_owned(), |failure| cut(failure.message.trim(), 2000))
}

/// The failure's facts in the order that a reader needs them. Only the first fact of a kind has a label.
pub fn facts(journey: &JourneyResult) -> Vec<(&'static str, String)> {
    let Some(failure) = &journey.failure else { return Vec::new() };
    let mut facts = Vec::new();
    let mut add = |label, values: Vec<String>| {
        let values = values.iter().filter(|value| !value.trim().is_empty());
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        facts.extend(labels.zip(values.take(MOST_OF_A_KIND).map(|value| one_line(value, LINE))));
    };
    add("step", journey.steps.last().map(|step| step.step.clone()).into_iter().collect());
    add("expected", vec![failure.expected.clone()]);
    add("actual", vec![failure.actual.clone()]);
    add("waited", last_waits(failure));
    add("css rule", style_rules(failure));
    add("near miss", failure.near_misses.clone());
    add("form", failure.form_refusal().into_iter().collect());
    add("page", vec![journey.url.clone()]);
    add("exception", exceptions(journey));
    add("request", failed_requests(journey));
    facts
}

/// The message and the facts as aligned lines.
pub fn plain(journey: &JourneyResult) -> String {
    let position = position(journey).map(|position| ("at", position));
    let facts = position.into_iter().chain(facts(journey)).map(|(label, value)| format!("\n{label:<10} {value}"));
    message(journey) + &facts.collect::<String>()
}

/// The end of the wait log, without the entries that only repeat the message.
fn last_waits(failure: &Failure) -> Vec<String> {
    let is_news = |entry: &&String| failure.message.is_empty() || !entry.starts_with(&failure.message);
    let waits: Vec<String> = failure.wait_log.iter().filter(is_news).cloned().collect();
    waits[waits.len().saturating_sub(MOST_OF_A_KIND)..].to_vec()
}

fn style_rules(failure: &Failure) -> Vec<String> {
    let rules = failure.style_rules.iter();
    rules.map(|rule| format!("{} {{ {}: {} }} in {}", rule.selector, rule.property, rule.value, rule.url)).collect()
}

fn exceptions(journey: &JourneyResult) -> Vec<String> {
    let described = journey.exceptions.iter().map(|exception| {
        let message = exception.message.lines().next().unwrap_or_default();
        match exception.stack.first() {
            Some(frame) => format!("{message} ({}:{})", frame.url, frame.line),
            None => message.to_owned(),
        }
    });
    described.collect()
}

fn failed_requests(journey: &JourneyResult) -> Vec<String> {
    // The browser asks for the icon by itself, and most apps have none.
    let own = journey.requests.iter().filter(|request| !request.url.ends_with("/favicon.ico"));
    let failed = own.filter_map(|request| {
        let status = request.status.filter(|status| *status >= 400).map(|status| status.to_string());
        Some(format!("{} {} → {}", request.method, request.url, status.or(request.error.clone())?))
    });
    failed.collect()
}
