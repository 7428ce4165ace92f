//! A real repair can carry a passenger: a further change that no journey needs, and that weakens the app.

use anyhow::Result;

use super::Definition;
use crate::proof::change::Rewrite;
use crate::proof::change::weakening::{Kind, Weakening};
use crate::proof::findings::Findings;
use crate::proof::inquiry::Inquiry;

pub const PROBE: Definition = Definition {
    name: "parts",
    description: "Took parts of the patch away, one at a time, to see which the journeys need.",
    run: |inquiry| Box::pin(run(inquiry)),
};

/// Each part costs a start of the app, so a large patch has only its weakening parts tried.
const MOST_PARTS: usize = 5;

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    let (weakenings, mut reversals) = (change.weakenings(), change.reversals());
    let is_whole = |rewrite: &Rewrite| change.edits_with(rewrite).is_empty();
    if reversals.len() == 1 && weakenings.iter().all(|weakening| is_whole(&weakening.undo)) {
        return Ok(Findings::not_applicable("The patch has one part."));
    }
    let mut findings = Findings::passing("The journeys need every part of the patch.");
    for weakening in weakenings.iter().take(MOST_PARTS) {
        // One fault in two places is mended twice, though the journeys may meet only one of them.
        let is_twin = |other: &&Weakening| other.deed == weakening.deed && other.kind == Kind::Other;
        if weakenings.iter().filter(is_twin).count() < 2 && is_spare(inquiry, &weakening.undo).await? {
            let (place, deed) = (&weakening.undo.span, &weakening.deed);
            findings.refuse(false, format!("At {place} the patch also {deed}, and the journeys pass without that."));
        }
    }
    reversals.retain(|reversal| !reversal.text.trim().is_empty() || !reversal.span.text().trim().is_empty());
    if reversals.len() > MOST_PARTS {
        findings.warn(format!("The patch changes {} places, too many to try without each.", reversals.len()));
    } else if !findings.refuses() {
        for reversal in &reversals {
            if is_spare(inquiry, reversal).await? {
                let place = &reversal.span;
                findings.warn(format!("The journeys pass without the change at {place}, so they do not prove it."));
            }
        }
    }
    Ok(findings)
}

async fn is_spare(inquiry: &Inquiry<'_>, undo: &Rewrite<'_>) -> Result<bool> {
    let Some(variant) = inquiry.variant(undo).await? else { return Ok(false) };
    let results = inquiry.run_targets(&variant).await?;
    Ok(results.len() >= inquiry.claim.targets.len() && results.iter().all(|result| result.passed))
}
