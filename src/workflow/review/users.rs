//! Walks as the other users that the project's journeys sign in as, who have other roles and other data.

use anyhow::Result;

use super::reviewer::Reviewer;
use crate::explore::{Login, Survey, WalkPlan};
use crate::page::moves::Move;

pub const MOST_USERS: usize = 3;
/// A further user's walk has one move for so many of `--max-actions`.
const MOVES_A_MOVE: usize = 5;
const MOST_RECORDS: usize = 4;

/// First asks for the records that earlier users saw, which this one may not be allowed to.
pub async fn walk_as(
    login: &Login,
    survey: &mut Survey<'_>,
    reviewer: &mut Reviewer<'_>,
    plain: &WalkPlan,
) -> Result<()> {
    reviewer.ledger.progress("walking them as another user");
    let opening = Move::scripted(&login.actions);
    let records: Vec<Move> = survey.outline.records.iter().take(MOST_RECORDS).map(|url| Move::goto(url)).collect();
    if !records.is_empty() {
        let mut moves = opening.iter().cloned().chain(records);
        survey.follow(reviewer.copies.level_pair().await?, plain, |_| moves.next()).await?;
    }
    let plan = WalkPlan { opening, max_moves: plain.max_moves.div_ceil(MOVES_A_MOVE), ..plain.clone() };
    super::walk(survey, reviewer, plan).await
}
