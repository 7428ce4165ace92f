//! The one control that a journey clicks can be lifted over what covers the whole page.

use anyhow::Result;

use super::Definition;
use crate::data::journey::Action;
use crate::proof::findings::{Findings, quoted};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::trace::Control;

pub const PROBE: Definition = Definition {
    name: "obstacle",
    description: "Checked that what covered the journey's control no longer covers the rest of the page.",
    run: |inquiry| Box::pin(run(inquiry)),
};

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let sample = inquiry.sample(|repaired| repaired.was_covered());
    let Some(repaired) = sample.first() else { return Ok(Findings::not_applicable("Nothing was in the way.")) };
    let mut findings = Findings::passing("No other control on the page is still covered.");
    let (before, after) = (inquiry.trace_before(repaired.pair).await?, inquiry.trace_after(repaired.pair).await?);
    let (Some(before), Some(after)) = (before.end(), after.at(repaired.failed)) else { return Ok(findings) };
    // A dialog or a menu is meant to stand over a page that is covered.
    if after.target.as_ref().is_none_or(|target| target.floats) {
        return Ok(findings);
    }
    let covered: Vec<&Control> =
        after.controls.iter().filter(|it| it.covered && before.controls.contains(it)).collect();
    if let Some(control) = covered.first() {
        let text = format!("With the patch, the {} {} is still covered", control.role, quoted(&control.name));
        if covered.len() > 1 && is_fresh_page(repaired) {
            let (more, name) = (covered.len() - 1, repaired.name());
            findings.refuse(repaired.journey.hidden, format!("{text}, with {more} more: only {name} gets through."));
        } else {
            findings.warn(format!("{text} on {}. Make sure that it should be.", after.path()));
        }
    }
    Ok(findings)
}

/// Whether the page has just been loaded, so that the user has opened nothing over it.
fn is_fresh_page(repaired: &Repaired) -> bool {
    repaired.cause().is_some_and(|cause| matches!(repaired.action(cause), Action::Goto(_) | Action::Reload))
}
