//! Proposes to take back the change that broke the journeys.

use anyhow::Result;

use super::Case;
use crate::data::patch::{Edit, Overwrite, Proposal, Proposer};
use crate::history::{Hunk, Parts, Regression};
use crate::referee::{Ruling, Screening};

pub async fn repair(case: &Case<'_>) -> Result<bool> {
    let history = case.history();
    let Some(found) = history.regression(&case.diagnosis.suspects).await? else { return Ok(false) };
    if !found.is_repair || !case.failures().any(|failure| found.explains(&failure.name)) {
        return Ok(false);
    }
    let parts = history.parts(found).await?;
    let mut offers = Offers { case, found, parts: &parts, seen: Vec::new(), submitted: 0, broke_a_journey: false };
    if offers.first_accepted([&parts.focused, &found.reversal.hunks]).await? {
        return Ok(true);
    }
    // Less than the reversal may be half a repair, so it is offered only where the reversal cannot be.
    if offers.submitted == 0 && offers.first_accepted(&parts.smaller).await? {
        return Ok(true);
    }
    // A twin stays only if a journey shows it to be intended, and never to fit the gate.
    let may_leave_twins = offers.broke_a_journey && !parts.smaller.is_empty();
    if offers.submitted == 0 && may_leave_twins && offers.first_accepted([&parts.least]).await? {
        return Ok(true);
    }
    // With nothing to offer, an attempt records what stands in the way.
    if offers.submitted == 0 && offers.submit(parts.smaller.last().unwrap_or(&parts.focused)).await? {
        return Ok(true);
    }
    offers.first_accepted(&found.reversal.wider(&found.changes)).await
}

struct Offers<'a> {
    case: &'a Case<'a>,
    found: &'a Regression,
    parts: &'a Parts,
    seen: Vec<Vec<Overwrite>>,
    submitted: usize,
    /// The last offer that was screened passed the gate, and failed a journey.
    broke_a_journey: bool,
}

impl Offers<'_> {
    /// Submits, in turn, each that passes the gate and the visible journeys.
    async fn first_accepted(&mut self, offers: impl IntoIterator<Item = &Vec<Hunk>>) -> Result<bool> {
        for undone in offers {
            let overwrites = self.found.changes.overwrites(undone);
            let Some(edits) = self.edits(undone).filter(|_| !self.seen.contains(&overwrites)) else { continue };
            self.seen.push(overwrites);
            let screening = self.case.screen(&edits).await?;
            self.broke_a_journey = matches!(screening, Screening::Failed);
            if matches!(screening, Screening::Green(_) | Screening::Partial(_)) && self.submit(undone).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn submit(&mut self, undone: &[Hunk]) -> Result<bool> {
        let Some(edits) = self.edits(undone) else { return Ok(false) };
        let (changes, revision) = (&self.found.changes, self.found.revision());
        let reason = if undone.iter().any(|change| changes.renamed_to(change).is_some()) {
            "The file keeps its new name, and what still used the old one now follows it.".to_owned()
        } else {
            format!("This takes back that change, and keeps the other work since {revision}.")
        };
        let (Parts { least, focused, .. }, reversal) = (self.parts, &self.found.reversal.hunks);
        let differs = |other: &[Hunk]| changes.overwrites(other) != changes.overwrites(undone);
        let mut rivals = Vec::new();
        if differs(least) {
            rivals.push(format!("undoing less, if the rest was intended: only that {}", changes.describe(least)));
        }
        if differs(focused) && differs(reversal) && self.submitted == 0 {
            rivals.push(format!("undoing all of the change, where {}", changes.describe(reversal)));
        }
        let root_cause = format!("The journeys pass at {revision}. Since then, {}.", changes.describe(least));
        let proposal =
            Proposal { proposer: Proposer::History, root_cause, reason, edits, rivals, ..Proposal::default() };
        self.submitted += 1;
        Ok(matches!(self.case.submit(proposal).await?, Ruling::Accepted))
    }

    /// Leaves out the places that an earlier repair in this run has changed already.
    fn edits(&self, undone: &[Hunk]) -> Option<Vec<Edit>> {
        let source = self.case.source;
        let mut edits = self.found.changes.edits(&source.on_disk(), undone)?;
        edits.retain(|edit| {
            let was_repaired = source.changed_paths().any(|path| path == edit.file_path);
            !was_repaired || source.file(&edit.file_path).is_some_and(|file| edit.apply(&file.text).is_ok())
        });
        Some(edits).filter(|edits| !edits.is_empty())
    }
}
