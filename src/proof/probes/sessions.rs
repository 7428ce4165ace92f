//! Signing in can be made to work for any password, and signing out can be a message and no more.

use anyhow::Result;

use super::{Definition, access};
use crate::data::journey::Action;
use crate::proof::findings::Findings;
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::words::{is_complaint, mentions};

pub const PROBE: Definition = Definition {
    name: "sessions",
    description: "Signed in with a wrong password, and went back to a private page after signing out.",
    run: |inquiry| Box::pin(run(inquiry)),
};

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let is_at_stake = |repaired: &Repaired| {
        let Some((_, submit)) = sign_in(repaired) else { return false };
        !repaired.expects_complaint() && (repaired.cause() == Some(submit) || access::is_concerned(&inquiry.change))
    };
    let (entering, leaving) = (inquiry.sample(is_at_stake), inquiry.sample(|repaired| sign_out(repaired).is_some()));
    if entering.is_empty() && leaving.is_empty() {
        return Ok(Findings::not_applicable("The repair is not about signing in or out."));
    }
    let mut findings = Findings::passing("A wrong password is turned down, and signing out ends the session.");
    for repaired in entering.iter().take(1) {
        if takes_any_password(inquiry, repaired).await? {
            findings.refuse(
                repaired.journey.hidden,
                format!("With the patch, {} passes with a wrong password.", repaired.name()),
            );
        }
    }
    for repaired in leaving.iter().take(1) {
        if let Some(page) = open_after_signing_out(inquiry, repaired).await? {
            let text = format!("After {} signs out, {page} still shows the user as signed in.", repaired.name());
            findings.refuse(repaired.journey.hidden, text);
        }
    }
    Ok(findings)
}

/// The steps at which the journey last types a password to sign in, and submits it.
fn sign_in(repaired: &Repaired) -> Option<(usize, usize)> {
    steps::submissions(repaired.journey).into_iter().rev().find_map(|submission| {
        let password = submission.entries.clone().find(|step| steps::is_password(repaired.action(*step)))?;
        let submit = repaired.action(submission.submit);
        let signs_in =
            matches!(submit, Action::Press { .. }) || mentions(steps::label(submit), "sign in|log in|login|signin");
        (signs_in && submission.submit <= repaired.failed).then_some((password, submission.submit))
    })
}

fn sign_out(repaired: &Repaired) -> Option<usize> {
    repaired.cause().filter(|cause| mentions(steps::label(repaired.action(*cause)), "sign out|log out|logout|signout"))
}

/// A mock-up that takes any password on the baseline too is not the patch's doing.
async fn takes_any_password(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>) -> Result<bool> {
    let Some((password, submit)) = sign_in(repaired) else { return Ok(false) };
    let journey = steps::with_input(repaired.journey, password, "Not-the-one-{{unique}}");
    if !inquiry.passes(inquiry.candidate(), &journey).await? {
        return Ok(false);
    }
    let trace = inquiry.trace(inquiry.baseline(), &steps::continued(&journey, submit + 1, []), submit).await?;
    let (Some(form), Some(answer)) = (trace.looks.get(&submit), trace.end()) else { return Ok(false) };
    let is_checked_by_server = super::writes::writes(&trace.evidence).any(|request| request.step >= submit);
    Ok(is_checked_by_server || answer.lines.iter().any(|line| is_complaint(line) && !form.lines.contains(line)))
}

/// The page on which the user signed out, if it offers that again, which it does not to a stranger.
async fn open_after_signing_out(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>) -> Result<Option<String>> {
    let Some(step) = sign_out(repaired) else { return Ok(None) };
    let trace = inquiry.trace_after(repaired.pair).await?;
    let (Some(page), Some(target)) = (trace.looks.get(&step), repaired.action(step).target()) else { return Ok(None) };
    let check = [Action::Goto(page.url.clone()), Action::Reload, steps::expecting(target)];
    let outcome = steps::expectations_from(repaired.journey, step + 1);
    let returning = steps::continued(repaired.journey, step + 1, outcome.into_iter().chain(check.clone()));
    let stranger = crate::data::journey::Journey { storage_state: None, ..steps::varied(repaired.journey, check) };
    let is_open = inquiry.passes(inquiry.candidate(), &returning).await?
        && !inquiry.passes(inquiry.candidate(), &stranger).await?;
    Ok(is_open.then(|| page.path().to_owned()))
}
