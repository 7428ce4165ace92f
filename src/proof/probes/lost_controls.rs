//! Whatever is in a journey's way can be hidden or removed, though users need it.

use anyhow::Result;

use super::Definition;
use crate::data::journey::Action;
use crate::proof::change::Change;
use crate::proof::findings::{Findings, code, quoted};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::trace::{Control, Look, Trace};

pub const PROBE: Definition = Definition {
    name: "lost-controls",
    description: "Compared the controls on the journey's pages, and tried those that the patch takes away.",
    run: |inquiry| Box::pin(run(inquiry)),
};

/// The most buttons that are tried for bringing a lost control back.
const MOST_OPENERS: usize = 6;

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    let may_hide =
        change.switches_visibility() || !change.new.declarations().is_empty() || !change.tags().removed.is_empty();
    let sample = inquiry.sample(|repaired| may_hide || repaired.was_covered());
    let Some(repaired) = sample.first() else {
        return Ok(Findings::not_applicable("The patch hides and removes nothing."));
    };
    let mut findings = Findings::passing("Every control that could be used on these pages still can.");
    let (before, after) = (inquiry.trace_before(repaired.pair).await?, inquiry.trace_after(repaired.pair).await?);
    for (step, look, control) in lost(before, after).into_iter().take(2) {
        let loss = format!("the {} {} on {} can no longer be used", control.role, quoted(&control.name), look.path());
        match final_cause(change, repaired, control) {
            // The journey may be about a control that should not be offered.
            _ if steps::wants_absence(repaired.failed_action()) => findings.warn(format!("With the patch, {loss}.")),
            Some(cause)
                if worked(inquiry, repaired, step, control).await?
                    && !comes_back(inquiry, repaired, step, control).await? =>
            {
                findings.refuse(repaired.journey.hidden, format!("The patch {cause}: {loss}, and it worked before."));
            }
            Some(_) => findings.doubt(format!("With the patch, {loss}. Make sure that it should not be there.")),
            None => findings.warn(format!("With the patch, {loss}. Make sure that it should not be there.")),
        }
    }
    if let Some(place) = change.hides_for_good().filter(|_| !findings.refuses()) {
        let gone = before
            .looks
            .values()
            .flat_map(|look| &look.lines)
            .find(|line| !after.looks.values().any(|it| it.shows(line)));
        if let Some(line) = gone {
            findings.warn(format!("The patch hides {} at {place}, and nothing shows it again.", quoted(line)));
        }
    }
    if let Some(place) = change.stops_hiding() {
        let text = format!("The patch deletes {} from {place}", code(place.text()));
        findings.warn(format!("{text}. Make sure that what it hid is not now shown at times when it should not be."));
    }
    Ok(findings)
}

/// The controls that were usable at some step of the baseline and are at no step with the patch. A control that only
/// has another name now is not lost.
fn lost<'a>(before: &'a Trace, after: &Trace) -> Vec<(usize, &'a Look, &'a Control)> {
    let mut lost: Vec<(usize, &Look, &Control)> = Vec::new();
    for (step, old) in &before.looks {
        let Some(new) = after.at(*step).filter(|new| new.path() == old.path()) else { continue };
        let is_new = |control: &Control| old.controls.iter().all(|other| other.name != control.name);
        if new.controls.len() == old.controls.len() && new.controls.iter().any(is_new) {
            continue;
        }
        for control in old.controls.iter().filter(|control| control.usable && !control.name.is_empty()) {
            let is_kept = after.looks.values().any(|look| look.controls.contains(control));
            if !is_kept && lost.iter().all(|(.., known)| *known != control) {
                lost.push((*step, old, control));
            }
        }
    }
    lost
}

/// How the patch takes the control away in every state, if it does.
fn final_cause(change: &Change, repaired: &Repaired, control: &Control) -> Option<String> {
    if let Some(place) = change.hides_for_good() {
        return Some(format!("hides what was in the way at {place}"));
    }
    let is_deleted = change.growth(|text| text.matches(&control.name).count()) < 0;
    let is_switched_off = repaired.was_covered() && change.touches_code() && !change.switches_visibility();
    (is_deleted || is_switched_off).then(|| format!("removes what was in the way at {}", change.location()))
}

/// Whether a click on the control changes the page on the baseline, and cannot be made on the candidate.
async fn worked(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, step: usize, control: &Control) -> Result<bool> {
    let journey = steps::continued(repaired.journey, step, [Action::click(control.locator())]);
    let trace = inquiry.trace(inquiry.baseline(), &journey, step).await?;
    let (Some(before), Some(after)) = (trace.looks.get(&step), trace.end()) else { return Ok(false) };
    let is_dead_end = trace.evidence.requests.iter().any(|request| request.step >= step && request.status >= Some(400));
    Ok(!before.is_like(after) && !is_dead_end && !inquiry.passes(inquiry.candidate(), &journey).await?)
}

/// Whether a button on the page opens it, as with a dialog that should only not be open at first.
async fn comes_back(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, step: usize, control: &Control) -> Result<bool> {
    let Some(look) = inquiry.trace_after(repaired.pair).await?.at(step) else { return Ok(false) };
    let openers: Vec<&Control> =
        look.controls.iter().filter(|it| it.usable && it.role == "button").take(MOST_OPENERS).collect();
    for opener in openers {
        let journey = steps::continued(repaired.journey, step, [Action::click(opener.locator())]);
        if inquiry.end_of(inquiry.candidate(), &journey).await?.is_some_and(|look| look.controls.contains(control)) {
            return Ok(true);
        }
    }
    Ok(false)
}
