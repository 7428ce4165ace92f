//! Gives a test's result what its pages did and showed.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::events::{Seen, TestEvents};
use crate::base::text::cut;
use crate::base::{placeholder, redact};
use crate::browser::executed_bytes;
use crate::data::evidence::{CodeLocation, ConsoleMessage, Exception, JourneyResult, Picture, Request, ScriptCoverage};
use crate::sandbox::playwright::Addresses;
use crate::trial::Subject;

const MOST_REQUESTS: usize = 1000;
const MOST_MESSAGES: usize = 200;
const LONGEST_TEXT: usize = 2000;
const LONGEST_PAGE_TEXT: usize = 20_000;
const DEEPEST_STACK: usize = 10;

/// `step_after` has the step that was under way once so many calls had begun.
pub fn add(result: &mut JourneyResult, test: &TestEvents, step_after: &[usize], addresses: &Addresses) {
    let clip = |text: &str, limit| cut(&redact::text(text), limit);
    let address = |url: &str| clip(&addresses.shorten(url), LONGEST_TEXT);
    let mut places = HashMap::new();
    for (calls, seen) in &test.seen {
        let step = step_after.get(*calls).or(step_after.last()).copied().unwrap_or_default();
        match seen {
            Seen::Request { id, method, url, resource, body } if result.requests.len() < MOST_REQUESTS => {
                places.insert(id, result.requests.len());
                let body = body.as_ref().map(|body| cut(&placeholder::without_passwords(body), LONGEST_TEXT));
                let (method, url, resource) = (method.clone(), address(url), resource.clone());
                result.requests.push(Request { step, method, url, resource, body, ..Request::default() });
            }
            Seen::Response { id, status, mime_type, error } => {
                let Some(request) = places.get(id).map(|place| &mut result.requests[*place]) else { continue };
                let mime_type = mime_type.as_deref().and_then(|it| it.split(';').next()).unwrap_or_default();
                (request.status, request.error, request.mime_type) = (*status, error.clone(), mime_type.to_owned());
            }
            Seen::Console { level, text, url, line_number, column_number } if result.console.len() < MOST_MESSAGES => {
                let (line, column) = (line_number + 1, column_number + 1);
                let location = CodeLocation { url: address(url), line, column, function: String::new() };
                let (level, text) = (level.clone(), clip(text, LONGEST_TEXT));
                result.console.push(ConsoleMessage {
                    step,
                    level,
                    text,
                    location: (!url.is_empty()).then_some(location),
                });
            }
            Seen::Exception { message, stack } if result.exceptions.len() < MOST_MESSAGES => {
                let frames = stack.iter().flat_map(|stack| stack.lines()).filter_map(CodeLocation::in_stack_line);
                let stack = frames.take(DEEPEST_STACK).map(|at| CodeLocation { url: address(&at.url), ..at }).collect();
                result.exceptions.push(Exception { step, message: clip(message, LONGEST_TEXT), stack });
            }
            Seen::Page { url, title, text, tree, picture } => {
                let [title, text, tree] = [title, text, tree].map(|it| it.as_deref().unwrap_or_default());
                (result.url, result.title) = (address(url), clip(title, LONGEST_TEXT));
                result.page_text = clip(text, LONGEST_PAGE_TEXT);
                if let Some(failure) = &mut result.failure {
                    failure.accessibility_tree = cut(&placeholder::without_passwords(tree), LONGEST_PAGE_TEXT);
                }
                let safe = picture.iter().find(|shot| !redact::holds_secret(&shot.texts));
                let png = safe.and_then(|shot| BASE64.decode(&shot.png).ok());
                result.picture = png.map(|png| Picture { file: None, png: Arc::new(png) });
            }
            Seen::Breakdown { why } if !result.passed => {
                result.note_crash(why);
                // A browser that never started says nothing of the app, however often.
                result.crashed = !test.calls.is_empty();
            }
            _ => {}
        }
    }
    result.dialogs = test.dialogs.iter().map(|message| clip(message, LONGEST_TEXT)).collect();
}

/// What ran of the scripts that the app serves at an address of their own.
pub async fn coverage(test: &TestEvents, addresses: &Addresses, subject: &Subject) -> Vec<ScriptCoverage> {
    let mut readings: BTreeMap<String, Vec<&serde_json::Value>> = BTreeMap::new();
    for (_, seen) in &test.seen {
        let Seen::Coverage { scripts } = seen else { continue };
        scripts.iter().for_each(|it| readings.entry(addresses.shorten(&it.url)).or_default().push(&it.functions));
    }
    let is_script = |address: &String| {
        let requested = |(_, seen): &(usize, Seen)| matches!(seen, Seen::Request { url, resource, .. } if resource == "script" && addresses.shorten(url) == *address);
        test.seen.iter().any(requested)
    };
    let mut coverage = Vec::new();
    for (url, readings) in readings.into_iter().filter(|(url, _)| is_script(url)) {
        let Some(source) = subject.fetch(&url).await.and_then(|body| String::from_utf8(body).ok()) else { continue };
        let ran = |readings: &[&serde_json::Value]| executed_bytes_in_all(&source, readings);
        // A reading is taken before each action, and one at the end.
        let (before, since) = readings.split_at(readings.len() - 1);
        let map = pattern!(r"//# sourceMappingURL=(\S+)\s*$").captures(&source).map(|found| found[1].to_owned());
        coverage.push(ScriptCoverage {
            url,
            source_map_url: map,
            executed: ran(&readings),
            before_last_action: ran(before),
            since_last_action: ran(since),
            source: source.into(),
        });
    }
    coverage
}

fn executed_bytes_in_all(source: &str, readings: &[&serde_json::Value]) -> Vec<std::ops::Range<usize>> {
    crate::browser::merged(readings.iter().filter_map(|reading| executed_bytes(source, reading)).flatten().collect())
}
