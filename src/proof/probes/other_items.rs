//! A journey that has one item cannot tell removing it from removing them all, nor adding it from starting anew.

use anyhow::Result;

use super::Definition;
use crate::data::journey::Action;
use crate::proof::change::freezing::Freezing;
use crate::proof::findings::{Findings, code};
use crate::proof::inquiry::Inquiry;
use crate::proof::neighbour::{Neighbour, removes_one};
use crate::proof::steps;
use crate::proof::trace::Look;

pub const PROBE: Definition = Definition {
    name: "other-items",
    description: "Made one more item before the journey's own, to see whether the repaired action leaves it alone.",
    run: |inquiry| Box::pin(run(inquiry)),
};

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    let no_item =
        Findings::not_applicable("The repair is not about removing or adding an item that the journey makes.");
    let empties = change.freezings().iter().any(Freezing::empties);
    let sample = inquiry.sample(|repaired| change.touches_code() && (empties || removes_one(repaired)));
    let Some(repaired) = sample.first() else { return Ok(no_item) };
    let Some(Neighbour { journey, name }) = Neighbour::of(repaired, inquiry.trace_after(repaired.pair).await?) else {
        return Ok(no_item);
    };
    let trace = inquiry.trace(inquiry.candidate(), &journey, 0).await?;
    let last = journey.steps.len() - 1;
    let (Some(before), Some(after)) = (trace.looks.get(&last), trace.end()) else { return Ok(no_item) };
    let has_it = |look: &Look| look.shows(&name) || look.stored.to_lowercase().contains(&name.to_lowercase());
    let mut findings = Findings::passing("The other item is still there afterwards.");
    if has_it(after) {
        return Ok(findings);
    }
    let is_lost = if before.url == after.url {
        has_it(before) && (removes_one(repaired) || !before.shows(&name))
    } else {
        let without = steps::continued(&journey, last, [Action::Goto(after.url.clone())]);
        removes_one(repaired) && inquiry.end_of(inquiry.candidate(), &without).await?.is_some_and(|look| has_it(&look))
    };
    if !is_lost {
        return Ok(no_item);
    }
    let step = code(&journey.steps[last].action.to_string());
    let text = format!("With the patch, the step {step} of {} also wipes out an item made before.", repaired.name());
    findings.refuse(repaired.journey.hidden, text);
    Ok(findings)
}
