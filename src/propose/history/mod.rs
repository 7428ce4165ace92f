//! Finds the smallest part of the changes since a good revision whose reversal repairs the journeys.

mod changes;
mod narrow;
mod renames;
#[cfg(test)]
mod tests;
mod trials;
mod units;

use anyhow::Result;

use self::changes::{Changes, Piece};
use self::narrow::Oracle;
use self::trials::Trials;
use super::Case;
use crate::data::patch::{Edit, Proposal, Proposer};
use crate::git;
use crate::referee::{Ruling, Screening};

const PROPOSER: Proposer = Proposer::History;

pub async fn repair(case: &Case<'_>, base: &str) -> Result<bool> {
    let overwrites = crate::history::overwrites_to(case.config, base)?;
    let base = git::abbreviated(&case.config.folder, base);
    let base = base.as_str();
    let changes = Changes::new(case.config, case.source, &overwrites);
    let hunks = changes.hunks(&case.diagnosis.suspects);
    let mut trials = Trials::new(case, &changes);
    let found = match hunks.is_empty() {
        true => Err(format!("The app has not changed since {base}.")),
        false => match trials.run_base(&overwrites).await? {
            Ok(()) => Ok(search(&changes, &hunks, &mut trials).await?),
            Err(obstacle) => Err(format!("At {base}, {obstacle}.")),
        },
    };
    let summary = match &found {
        Ok(reversals) => summary(&changes, &reversals[0], base, trials.ran_out_of_time()),
        Err(obstacle) => obstacle.clone(),
    };
    case.note_search(PROPOSER, hunks.len(), trials.count(), summary)?;
    submit(case, &changes, &found.unwrap_or_default(), base).await
}

/// Reversals that repair the failures and break no journey that passes on both sides, the smallest first.
async fn search(changes: &Changes, hunks: &[Piece], trials: &mut Trials<'_>) -> Result<Vec<Vec<Piece>>> {
    loop {
        let reversals = narrow_down(changes, hunks, trials).await?;
        if !trials.watch_what_breaks(&reversals[0]).await? {
            return Ok(reversals);
        }
    }
}

/// Narrows the hunks down to lines and then to words. Returns what was left after each step, the last first.
async fn narrow_down(changes: &Changes, hunks: &[Piece], oracle: &mut impl Oracle<Piece>) -> Result<Vec<Vec<Piece>>> {
    let mut reversals: Vec<Vec<Piece>> = Vec::new();
    for grain in units::GRAINS {
        let left = reversals.first().map_or(hunks, Vec::as_slice);
        let smallest = narrow::smallest(units::of(changes, left, grain), oracle).await?;
        reversals.insert(0, smallest);
    }
    reversals.dedup_by_key(|pieces| changes.overwrites(pieces));
    Ok(reversals)
}

/// Submits the smallest reversal. If the gate or the proof refuses it, a larger one may be the whole repair.
async fn submit(case: &Case<'_>, changes: &Changes, reversals: &[Vec<Piece>], base: &str) -> Result<bool> {
    for (index, pieces) in reversals.iter().enumerate() {
        let Some(proposal) = proposal(case, changes, pieces, base) else { continue };
        if index > 0 && !is_promising(case, &proposal.edits).await? {
            continue;
        }
        // The journeys may need only half of what a line lost, so the reader hears of the other half.
        let whole = reversals[index + 1..].iter().rfind(|larger| changes.are_on_same_lines(pieces, larger));
        let rivals = whole.map(|whole| format!("undoing all of the line's change, where {}", changes.describe(whole)));
        if let Ruling::Accepted = case.submit(Proposal { rivals: Vec::from_iter(rivals), ..proposal }).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn is_promising(case: &Case<'_>, edits: &[Edit]) -> Result<bool> {
    Ok(matches!(case.screen(edits).await?, Screening::Green(_) | Screening::Partial(_)))
}

fn proposal(case: &Case<'_>, changes: &Changes, pieces: &[Piece], base: &str) -> Option<Proposal> {
    let reason = match pieces.iter().any(|piece| changes.renamed_to(piece).is_some()) {
        true => "The file keeps its new name, and what still used the old one now follows it.".to_owned(),
        false => format!("This undoes only that change, and keeps all other work since {base}."),
    };
    Some(Proposal {
        proposer: PROPOSER,
        root_cause: format!("The journeys pass at {base}. Since then, {}.", changes.describe(pieces)),
        reason,
        edits: changes.edits(case.source, pieces)?,
        ..Proposal::default()
    })
}

fn summary(changes: &Changes, pieces: &[Piece], base: &str, ran_out_of_time: bool) -> String {
    let mut summary = format!("What broke the journeys since {base}: {}.", changes.describe(pieces));
    if !pieces.iter().all(|piece| changes.can_undo(piece)) {
        summary.push_str(" No edit that the gate allows can undo that.");
    }
    if ran_out_of_time {
        summary.push_str(" A longer repair.budget_seconds may narrow it down further.");
    }
    summary
}
