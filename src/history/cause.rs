//! Finds the changes that a failing journey needs undone.

use anyhow::Result;

use super::changes::{Changes, FEW_HUNKS, Hunk, without};
use super::narrow::{self, Oracle};
use super::{related, sift};

/// What the budget left in more files than this is no cause to name or to undo.
const MOST_UNNARROWED_FILES: usize = 4;

pub struct Cause {
    /// The fewest hunks found, the likeliest first.
    pub hunks: Vec<Hunk>,
    /// Those and the rest of the same piece of work, going by the names that came or went with it.
    pub work: Vec<Hunk>,
}

impl Cause {
    /// Undoing all of `changes` must be known to suffice. `None` if the time did not.
    pub async fn find(changes: &Changes, oracle: &mut impl Oracle<Hunk>) -> Result<Option<Cause>> {
        let needed = needed_beside(&[], changes, oracle).await?;
        let mut hunks = narrow::smallest(&[], related::moves(changes, &needed), oracle).await?;
        hunks.sort_by(|one, other| changes.lead(other).likelihood.total_cmp(&changes.lead(one).likelihood));
        let is_found = is_narrow(&hunks, oracle.is_out_of_time());
        Ok(is_found.then(|| Cause { work: related::with_ties(changes, &hunks, changes.hunks()), hunks }))
    }
}

pub fn is_narrow(needed: &[Hunk], ran_out_of_time: bool) -> bool {
    !ran_out_of_time || related::file_count(needed) <= MOST_UNNARROWED_FILES
}

/// The groups of hunks that must be undone beside `given`.
pub async fn needed_beside(given: &[Hunk], changes: &Changes, oracle: &mut impl Oracle<Hunk>) -> Result<Vec<Hunk>> {
    let rest = without(changes.hunks(), given);
    let is_large = rest.len() > FEW_HUNKS && rest.iter().any(|hunk| changes.lead(hunk).used.is_in_failure());
    let sifted = if is_large && given.is_empty() { Box::pin(sift::sift(changes, oracle)).await? } else { None };
    let suspects = match sifted {
        // No function of it can stand alone, so it is a rewrite, and any part of that is code that no one wrote.
        Some(sifted) if sifted.len() > sift::MOST_IN_A_PIECE => return Ok(sifted),
        Some(sifted) => sifted,
        None => narrow::smallest(given, related::by_file(&rest), oracle).await?,
    };
    if oracle.is_out_of_time() {
        return Ok(suspects);
    }
    narrow::smallest(given, related::groups(changes, &suspects), oracle).await
}
