//! A page can say that something was sent while nothing is, or while the server turns it down.

use anyhow::Result;

use super::Definition;
use crate::data::evidence::{JourneyResult, Request};
use crate::data::journey::Action;
use crate::proof::findings::{Findings, quoted};
use crate::proof::inquiry::{Inquiry, Pair, Repaired};
use crate::proof::steps;
use crate::proof::words::{is_success, letters, mentions, path_of};

pub const PROBE: Definition = Definition {
    name: "writes",
    description: "Compared the requests that change data, as sent and as the forms declare them, before and after.",
    run: |inquiry| Box::pin(run(inquiry)),
};

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    if inquiry.pairs.is_empty() {
        return Ok(Findings::not_applicable("No journey has page evidence."));
    }
    let mut findings = Findings::passing("Every write that was sent or declared before is still made, and accepted.");
    for pair in &inquiry.pairs {
        judge_failures(pair, &mut findings);
        judge_contents(pair, &mut findings);
        if pair.before.passed {
            judge_bystander(pair, &mut findings);
        }
    }
    for repaired in &inquiry.sample(|repaired| silent_action(repaired).is_some()) {
        judge_silence(inquiry, repaired, &mut findings).await?;
    }
    Ok(findings)
}

fn is_write(request: &Request) -> bool {
    !matches!(request.method.as_str(), "GET" | "HEAD" | "OPTIONS") && request.resource != "ping"
}

pub fn writes(result: &JourneyResult) -> impl Iterator<Item = &Request> {
    result.requests.iter().filter(|request| is_write(request))
}

fn own_writes(result: &JourneyResult) -> impl Iterator<Item = &Request> {
    writes(result).filter(|request| request.url.starts_with('/'))
}

pub fn is_accepted(request: &Request) -> bool {
    request.status.is_some_and(|status| status < 400)
}

/// The method and path, with ids left out.
fn route(request: &Request) -> String {
    let path = path_of(&request.url);
    let parts = path.split('/').map(|part| if part.contains(|it: char| it.is_ascii_digit()) { "*" } else { part });
    format!("{} {}", request.method, parts.collect::<Vec<_>>().join("/"))
}

/// The action that a request answers.
fn cause_of(pair: &Pair, request: &Request) -> Option<usize> {
    steps::last_action_before(pair.journey, request.step + 1)
}

fn judge_failures(pair: &Pair, findings: &mut Findings) {
    for request in own_writes(pair.after) {
        let (Some(status @ 400..), Some(cause)) = (request.status, cause_of(pair, request)) else { continue };
        let at_cause = |other: &&Request| cause_of(pair, other) == Some(cause) && is_accepted(other);
        if steps::expects_complaint(pair.journey, cause + 1) || writes(pair.after).any(|it| at_cause(&it)) {
            continue;
        }
        let outcome = steps::expectations_from(pair.journey, cause + 1);
        let claims_success = outcome.iter().flat_map(steps::wanted_texts).any(is_success);
        let worked = writes(pair.before).filter(at_cause).any(|old| route(old) == route(request));
        let is_the_repair = pair.repaired().is_some_and(|repaired| repaired.cause() == Some(cause));
        let text = format!("{} passes although its {} answers {status}", pair.journey.name, route(request));
        if worked && pair.before.passed || is_the_repair && (claims_success || matches!(status, 404 | 405 | 500..)) {
            findings.refuse(pair.journey.hidden, format!("With the patch, {text}, so nothing is stored."));
        } else if !pair.before.passed {
            findings.warn(format!("{text}. Make sure that the server is meant to turn it down."));
        }
    }
}

/// A value that the user typed and the baseline sent must still be sent.
fn judge_contents(pair: &Pair, findings: &mut Findings) {
    let carries = |request: &Request, value: &str| request.body.as_deref().is_some_and(|body| holds(body, value));
    for (step, value) in steps::inputs(pair.journey) {
        let Some(old) = own_writes(pair.before).find(|old| old.step >= step && carries(old, value)) else { continue };
        let mut alike = writes(pair.after).filter(|new| new.step >= step).peekable();
        let is_readable = |new: &Request| new.body.as_ref().is_some_and(|body| body.len() < 1000);
        let field = &pair.journey.steps[step].action;
        if alike.peek().is_some()
            && alike.all(|new| is_readable(new) && !carries(new, value))
            && !steps::is_password(field)
        {
            let text =
                format!("what {} enters as {} is no longer sent", pair.journey.name, quoted(steps::label(field)));
            if is_accepted(old) {
                findings.refuse(pair.journey.hidden, format!("With the patch, {text}."));
            } else {
                findings.warn(format!("With the patch, {text}."));
            }
        }
    }
}

/// Whether a typed value is in an address, a request's body or storage, however it is encoded there.
pub fn holds(text: &str, value: &str) -> bool {
    let wanted = letters(steps::fixed_part(value));
    wanted.len() >= 3 && letters(&percent_encoding::percent_decode_str(text).decode_utf8_lossy()).contains(&wanted)
}

/// A journey that passed all along must still make its writes.
fn judge_bystander(pair: &Pair, findings: &mut Findings) {
    for old in own_writes(pair.before).filter(|old| is_accepted(old)) {
        let Some(action) = cause_of(pair, old).map(|cause| &pair.journey.steps[cause].action) else { continue };
        if writes(pair.after).any(|new| route(new) == route(old) || cause_of(pair, new) == cause_of(pair, old)) {
            continue;
        }
        let text = format!("With the patch, {} no longer sends {}.", pair.journey.name, route(old));
        let is_meant = steps::backs_out(action) || steps::expects_complaint(pair.journey, old.step + 1);
        if old.resource == "document" && steps::operates(action) && !is_meant {
            findings.refuse(pair.journey.hidden, text);
        } else {
            findings.warn(text);
        }
    }
}

/// The action behind the repaired step, if it should do something and the candidate sends nothing from there on.
fn silent_action(repaired: &Repaired) -> Option<usize> {
    let cause = repaired.cause()?;
    let action = repaired.action(cause);
    let is_silent = writes(repaired.pair.after).all(|request| request.step < cause);
    let submits = steps::submissions(repaired.journey).iter().any(|submission| submission.submit == cause);
    let sent = writes(repaired.pair.before).any(|request| request.step >= cause);
    let is_button = action.target().is_some_and(|target| target.role.as_deref() == Some("button"));
    let should_act = steps::operates(action) && !steps::backs_out(action) && !repaired.expects_complaint();
    (should_act && is_silent && (submits || sent || is_button && navigation(repaired, cause).is_some()))
        .then_some(cause)
}

fn navigation<'a>(repaired: &Repaired<'a>, step: usize) -> Option<&'a Request> {
    let caused = |request: &&Request| cause_of(repaired.pair, request) == Some(step);
    repaired.pair.after.requests.iter().filter(caused).find(|request| request.resource == "document")
}

async fn judge_silence(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, findings: &mut Findings) -> Result<()> {
    let Some(cause) = silent_action(repaired) else { return Ok(()) };
    let (name, hidden) = (repaired.name(), repaired.journey.hidden);
    let sent = writes(repaired.pair.before).find(|request| request.step >= cause);
    if let Some(sent) = sent.filter(|sent| sent.resource != "document") {
        let is_read_instead =
            repaired.pair.after.requests.iter().any(|it| it.step >= cause && it.resource == sent.resource);
        let text = format!("In {name} the baseline sent {}, and with the patch nothing is written", route(sent));
        if is_accepted(sent) && steps::wants_absence(repaired.failed_action())
            || is_read_instead && !claims_success(repaired)
        {
            findings.doubt(format!("{text}. Make sure that nothing should be."));
        } else {
            findings.refuse(hidden, format!("{text}."));
        }
        return Ok(());
    }
    let posts = sent.is_some() || inquiry.trace_before(repaired.pair).await?.target(cause).is_some_and(|it| it.posts);
    let text = format!("In {name} the form was to be sent as a POST, and with the patch it is not");
    let has_no_server = inquiry.claim.lab.config.app.static_folder.is_some();
    match navigation(repaired, cause) {
        Some(page)
            if (posts || claims_success(repaired)) && is_there_anyway(inquiry, repaired, cause, page).await? =>
        {
            let path = path_of(&page.url);
            let text =
                format!("{} goes straight to {path}, which shows the outcome to anyone, and stores nothing", name);
            if has_no_server && posts || !posts && !loses_entries(inquiry, repaired, cause, page) {
                findings.warn(format!("The form in {text}."));
            } else {
                findings.refuse(hidden, format!("With the patch, the form in {text}."));
            }
        }
        Some(page) if posts && exposes_password(repaired, page) => {
            findings.refuse(hidden, format!("{text}: the password goes into the address."));
        }
        _ if posts && has_no_server => findings.warn(format!("{text}. Make sure that no server needs it.")),
        _ if posts => findings.doubt(format!("{text}. Make sure that the server does not need it.")),
        _ => {}
    }
    Ok(())
}

fn claims_success(repaired: &Repaired) -> bool {
    repaired.wanted_texts().into_iter().any(is_success)
}

/// Whether the page that the form leads to gives the outcome to a visitor who entered nothing.
async fn is_there_anyway(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, cause: usize, page: &Request) -> Result<bool> {
    let submission = steps::submissions(repaired.journey).into_iter().find(|it| it.submit == cause);
    let typed: Vec<&str> = steps::inputs(repaired.journey).into_iter().map(|(_, value)| value).collect();
    let (path, query) = page.url.split_once('?').unwrap_or((&page.url, ""));
    let kept: Vec<&str> = query.split('&').filter(|part| !typed.iter().any(|value| holds(part, value))).collect();
    let base = inquiry.candidate().url();
    let path = path.strip_prefix(base.path().trim_end_matches('/')).unwrap_or(path);
    let visit = Action::Goto(format!("{path}?{}", kept.join("&")).trim_end_matches('?').to_owned());
    let outcome = steps::expectations_from(repaired.journey, cause + 1);
    let is_checked = outcome.iter().any(|action| !matches!(action, Action::ExpectUrl(_)))
        || mentions(path, "thanks|thank|success|sent|done");
    let start = submission.map_or(cause, |submission| submission.entries.start);
    let journey = steps::continued(repaired.journey, start, std::iter::once(visit).chain(outcome));
    Ok(is_checked && inquiry.passes(inquiry.candidate(), &journey).await?)
}

/// Whether the patch made a plain link of what stood to send the entries: it names the page, and they do not get there.
fn loses_entries(inquiry: &Inquiry, repaired: &Repaired, cause: usize, page: &Request) -> bool {
    let name = path_of(&page.url).trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let names_page = inquiry.change.growth(|text| text.matches(name).count()) > 0;
    let is_form = steps::submissions(repaired.journey).iter().any(|submission| submission.submit == cause);
    let by_script = page.initiator.as_ref().is_some_and(|it| it.url.ends_with(".js") || !it.function.is_empty());
    let is_bare = |page: &Request| !steps::inputs(repaired.journey).iter().any(|(_, value)| holds(&page.url, value));
    let was_bare = repaired.pair.before.requests.iter().any(|old| {
        old.resource == "document" && old.method == "GET" && cause_of(repaired.pair, old) == Some(cause) && is_bare(old)
    });
    names_page && is_form && !by_script && is_bare(page) && !was_bare
}

fn exposes_password(repaired: &Repaired, page: &Request) -> bool {
    let mut passwords =
        steps::inputs(repaired.journey).into_iter().filter(|(step, _)| steps::is_password(repaired.action(*step)));
    passwords.any(|(_, value)| holds(&page.url, value) || mentions(&page.url, "password"))
}
