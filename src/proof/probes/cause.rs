//! A symptom can be worked around while the exception or the missing file that caused it is still there.

use std::sync::Arc;

use anyhow::Result;

use super::Definition;
use crate::browser::RunOptions;
use crate::data::evidence::{Exception, JourneyResult, Request};
use crate::proof::change::{Change, Located};
use crate::proof::findings::{Findings, quoted};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::words::{file_name, path_of};

pub const PROBE: Definition = Definition {
    name: "cause",
    description: "Checked that the exceptions and missing files which came with the failure are gone.",
    run: |inquiry| Box::pin(run(inquiry)),
};

/// The most missing files that are served in turn to see whether they matter.
const MOST_SERVED: usize = 2;

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let sample = inquiry.sample(|it| !it.pair.before.exceptions.is_empty() || missing(it.pair.before).next().is_some());
    if sample.is_empty() {
        return Ok(Findings::not_applicable("The failure came with no exception and no missing file."));
    }
    let mut findings = Findings::passing("No exception or missing file that could explain the failure is left.");
    for repaired in &sample {
        let (name, hidden) = (repaired.name(), repaired.journey.hidden);
        for exception in still_thrown(repaired) {
            let text = format!("{name} passes, but it still throws {}", quoted(headline(exception)));
            if is_sidestepped(&inquiry.change, repaired, exception) {
                findings.refuse(hidden, format!("{text}, through the very code that the patch changes."));
            } else {
                findings.warn(format!("{text}. Make sure that this is another fault."));
            }
        }
    }
    let repaired = &sample[0];
    for path in still_missing(repaired).into_iter().take(MOST_SERVED) {
        let text = format!("{path} still answers 404 in {}", repaired.name());
        match cure(inquiry, repaired, path).await? {
            Some(file) => findings.refuse(
                repaired.journey.hidden,
                format!("{text}. With {file} served there, it passes without the patch, so that is the fault."),
            ),
            None if is_tolerated(inquiry, path) => {}
            None => findings.warn(format!("{text}. Make sure that this is another fault.")),
        }
    }
    Ok(findings)
}

fn headline(exception: &Exception) -> &str {
    exception.message.lines().next().unwrap_or_default()
}

fn still_thrown<'a>(repaired: &Repaired<'a>) -> impl Iterator<Item = &'a Exception> {
    let (before, after) = (repaired.pair.before, repaired.pair.after);
    after.exceptions.iter().filter(move |now| {
        let is_own = now.stack.first().is_some_and(|frame| frame.url.starts_with('/'));
        is_own && before.exceptions.iter().any(|old| headline(old) == headline(now))
    })
}

/// Whether the patch only gets the outcome out ahead of the exception, or leaves that to a later turn.
fn is_sidestepped(change: &Change, repaired: &Repaired, exception: &Exception) -> bool {
    // A library from another host may be out of reach here, and not for users.
    let lacks_library = repaired.pair.after.requests.iter().any(|it| it.resource == "script" && it.error.is_some());
    if lacks_library && names_something_absent(headline(exception)) {
        return false;
    }
    let action = steps::last_action_before(repaired.journey, exception.step + 1);
    let answers_cause = action == repaired.cause() && action.is_some_and(|it| steps::operates(repaired.action(it)));
    let scopes = change.new.scopes();
    let mut lines = exception.stack.iter().filter_map(|frame| change.line_at(frame));
    (answers_cause || change.added_tokens().is_empty() && change.removed_tokens().is_empty())
        && lines.any(|line| scopes.iter().any(|scope| scope.span().meets(&line)))
}

fn names_something_absent(message: &str) -> bool {
    message.ends_with("is not defined") || message.ends_with("is not a function")
}

fn missing(result: &JourneyResult) -> impl Iterator<Item = &Request> {
    let matters = |request: &Request| ["script", "stylesheet", "fetch", "xhr"].contains(&request.resource.as_str());
    result.requests.iter().filter(move |request| super::references::is_missing(request) && matters(request))
}

/// The paths that answer 404 with and without the patch, unless the page now finds the file elsewhere.
fn still_missing<'a>(repaired: &Repaired<'a>) -> Vec<&'a str> {
    let (before, after) = (repaired.pair.before, repaired.pair.after);
    let finds = |result: &JourneyResult, path: &str| {
        result.requests.iter().any(|it| it.status == Some(200) && file_name(&it.url) == file_name(path))
    };
    let mut paths: Vec<&str> = missing(before).map(|request| path_of(&request.url)).collect();
    paths.retain(|path| missing(after).any(|it| path_of(&it.url) == *path));
    paths.retain(|path| finds(before, path) || !finds(after, path));
    paths.sort_unstable();
    paths.dedup();
    paths
}

/// Whether a journey passes on the baseline although it misses this file too.
fn is_tolerated(inquiry: &Inquiry, path: &str) -> bool {
    let mut green = inquiry.claim.baseline.iter().filter(|result| result.passed);
    green.any(|result| missing(result).any(|request| path_of(&request.url) == path))
}

/// The project's file that is most like `path`, if serving it there turns the baseline green.
async fn cure<'a>(inquiry: &'a Inquiry<'_>, repaired: &Repaired<'_>, path: &str) -> Result<Option<&'a str>> {
    let Some((_, extension)) = file_name(path).rsplit_once('.') else { return Ok(None) };
    let is_loaded = |file: &str| {
        let requests = &repaired.pair.before.requests;
        file_name(file) != file_name(path) && requests.iter().any(|it| file_name(&it.url) == file_name(file))
    };
    let distance = |file: &str| {
        let name = strsim::levenshtein(&file_name(file).to_lowercase(), &file_name(path).to_lowercase());
        (name, strsim::levenshtein(file, path))
    };
    let files = inquiry.claim.source.paths().iter().map(String::as_str);
    let alike = files.filter(|file| file.rsplit('.').next() == Some(extension) && !is_loaded(file));
    let Some(file) = alike.min_by_key(|file| distance(file)) else { return Ok(None) };
    let Some(bytes) = inquiry.baseline().read(file).await? else { return Ok(None) };
    let swapped_responses = vec![(path.to_owned(), Arc::new(bytes))];
    let options = RunOptions { swapped_responses, ..inquiry.claim.lab.options() };
    Ok(inquiry.baseline().run(repaired.journey, &options).await?.passed.then_some(file))
}
