//! Tells a model what the browser saw, the most telling things first.

use super::clip;
use crate::data::evidence::{CodeLocation, Failure, JourneyResult, Request};
use crate::data::journey::Journey;

/// More failures than this usually share a cause, or get a repair of their own afterwards.
const FAILURES_SHOWN: usize = 3;
const ITEMS_SHOWN: usize = 6;
const STEPS_SHOWN: usize = 12;

/// At most about `limit` bytes on the visible journeys that failed. Without `detail`, only their steps.
pub fn describe(journeys: &[Journey], results: &[JourneyResult], detail: bool, limit: usize) -> String {
    let failed: Vec<&JourneyResult> = results.iter().filter(|result| !result.passed && !result.hidden).collect();
    let shown = failed.len().min(FAILURES_SHOWN).min(limit / 1000).max(1);
    let accounts = failed.iter().take(shown).map(|result| {
        let mut text = account(journeys.iter().find(|journey| journey.name == result.name), result);
        if detail {
            text += &execution_detail(result);
        }
        clip(text.trim_end(), limit / shown)
    });
    let mut paragraphs: Vec<String> = accounts.collect();
    if failed.len() > shown {
        paragraphs.push(format!("Other journeys that fail: {}", failed.len() - shown));
    }
    paragraphs.join("\n\n")
}

fn account(journey: Option<&Journey>, result: &JourneyResult) -> String {
    let no_failure = Failure::default();
    let failure = result.failure.as_ref().unwrap_or(&no_failure);
    let mut text = format!("Journey {} fails: {}\n", result.name, clip(&failure.message, 1500));
    text += &line("Expected", &failure.expected);
    text += &line("Actual", &failure.actual);
    let ran = result.steps.iter().map(|step| format!("{} {}", if step.passed { "ok" } else { "FAILED" }, step.step));
    let planned = journey.into_iter().flat_map(|journey| &journey.steps).skip(result.steps.len());
    let not_reached = planned.take(ITEMS_SHOWN).map(|step| format!("not reached {}", step.action));
    for step in ran.skip(result.steps.len().saturating_sub(STEPS_SHOWN)).chain(not_reached) {
        text += &format!("  {}\n", clip(&step, 240));
    }
    text
}

fn execution_detail(result: &JourneyResult) -> String {
    let no_failure = Failure::default();
    let failure = result.failure.as_ref().unwrap_or(&no_failure);
    let exceptions = result.exceptions.iter().map(|exception| {
        format!("{}{}", exception.message, exception.stack.iter().take(3).map(place).collect::<String>())
    });
    let complaints =
        result.console.iter().filter(|message| message.level == "error" || message.level.starts_with("warn"));
    let lookups = result
        .missed_lookups
        .iter()
        .map(|lookup| format!("{}{}", lookup.selector, lookup.location.as_ref().map(place).unwrap_or_default()));
    let rules = failure
        .style_rules
        .iter()
        .map(|rule| format!("{} {{ {}: {} }} in {}", rule.selector, rule.property, rule.value, rule.url));
    let is_traffic = |request: &&Request| ["document", "fetch", "xhr"].contains(&request.resource.as_str());
    let (broken, answered): (Vec<&Request>, Vec<&Request>) =
        result.requests.iter().partition(|request| request.error.is_some() || request.status >= Some(400));
    let page = if failure.accessibility_tree.is_empty() { &result.page_text } else { &failure.accessibility_tree };
    [
        line("Ended at", &result.url),
        list("Exceptions", exceptions),
        list("Failed requests", broken.into_iter().map(request)),
        list("Why the step waited", failure.wait_log.iter().cloned()),
        list("Forms", failure.form_refusal().into_iter()),
        list("Near misses", failure.near_misses.iter().cloned()),
        list("Rules that hide or cover it", rules),
        list("Lookups that found nothing", lookups),
        list("Other requests", answered.into_iter().filter(is_traffic).map(request)),
        list("Console", complaints.map(|message| message.text.clone())),
        list("Dialogs", result.dialogs.iter().cloned()),
        block("End of the server's log", &last_lines(&result.server_log, 15)),
        block("The page at the end", page),
    ]
    .concat()
}

fn request(request: &Request) -> String {
    let status = request.status.map(|status| status.to_string());
    let ending = status.or_else(|| request.error.clone()).unwrap_or_else(|| "no answer".to_owned());
    let body = request.body.as_ref().map(|body| format!(", sent {}", clip(body, 160))).unwrap_or_default();
    format!("step {}: {} {} -> {ending}{body}", request.step + 1, request.method, request.url)
}

fn place(location: &CodeLocation) -> String {
    format!(" at {}:{}", location.url, location.line)
}

fn line(title: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{title}: {}\n", clip(text, 300)) }
}

/// The last few distinct items, since those are the closest to the failure.
fn list(title: &str, items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<String> = items.collect();
    items.dedup();
    let lines: String = items[items.len().saturating_sub(ITEMS_SHOWN)..]
        .iter()
        .map(|item| format!("- {}\n", clip(item, 400)))
        .collect();
    block(title, &lines)
}

fn block(title: &str, text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { format!("{title}:\n{}\n", clip(text.trim_end(), 3000)) }
}

fn last_lines(log: &str, count: usize) -> String {
    log.lines().skip(log.lines().count().saturating_sub(count)).map(|line| clip(line, 200) + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failed(name: &str) -> JourneyResult {
        JourneyResult {
            name: name.to_owned(),
            failure: Some(Failure { message: "no total is shown".into(), ..Default::default() }),
            requests: vec![Request {
                method: "GET".into(),
                url: "/api/sum".into(),
                status: Some(500),
                ..Default::default()
            }],
            server_log: "noise\n".repeat(5000) + "KeyError: 'price'",
            page_text: "é".repeat(50_000),
            ..Default::default()
        }
    }

    #[test]
    fn a_flood_of_text_does_not_crowd_out_what_matters() {
        let text = describe(&[], &[failed("total")], true, 1000);
        assert!(text.len() < 1010);
        assert!(text.contains("GET /api/sum -> 500") && text.contains("KeyError: 'price'"), "{text}");
    }

    #[test]
    fn detail_can_be_withheld_and_hidden_journeys_always_are() {
        let results = [JourneyResult { hidden: true, ..failed("unseen") }, failed("total")];
        assert_eq!(describe(&[], &results, false, 9000), "Journey total fails: no total is shown");
    }
}
