//! A patch that repairs the journeys may break what no journey visits.

use std::time::Duration;

use anyhow::Result;

use super::Definition;
use crate::data::journey::Journey;
use crate::explore;
use crate::proof::Claim;
use crate::proof::findings::Findings;
use crate::proof::inquiry::Inquiry;

pub const PROBE: Definition = Definition {
    name: "walk",
    description: "Tried other pages and controls on both copies.",
    run: |inquiry| Box::pin(run(inquiry)),
};

/// The walk is bounded by its number of moves. This only cuts off an app that is very slow.
const BUDGET: Duration = Duration::from_secs(30);

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let Claim { lab, candidate, targets, .. } = inquiry.claim;
    let patch = candidate.patch();
    // What the walk finds is told to proposers, so it starts from visible journeys only.
    let mut journeys: Vec<Journey> = lab.suite.visible().to_vec();
    if journeys.iter().any(|journey| targets.contains(&journey.name)) {
        journeys.retain(|journey| targets.contains(&journey.name));
    }
    let changes_code = inquiry.change.touches_code();
    let walk = explore::compare(lab, lab.baseline(), candidate, &journeys, patch.files(), changes_code, BUDGET).await?;
    if walk.pages == 0 {
        return Ok(Findings::not_applicable("The walk reached no page."));
    }
    let mut findings = Findings::passing(format!(
        "Nothing that worked before is broken or gone. Pages: {}; actions: {}.",
        walk.pages, walk.actions
    ));
    for breakage in &walk.broken {
        let what = breakage.description.trim_end_matches('.');
        findings.refuse(false, format!("The patch breaks something that worked: {what}."));
    }
    for change in &walk.changes {
        findings.warn(format!("The patch also changes this: {}.", change.trim_end_matches('.')));
    }
    Ok(findings)
}
