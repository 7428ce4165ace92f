//! Searches small edits that the evidence points to, with no model.
//!
//! [`rules`] derive candidates from the source and the evidence, [`search`] screens them best first, and [`choice`]
//! decides which survivor, if any, goes to the referee.

mod candidate;
mod catalogue;
mod choice;
mod facts;
mod knowledge;
mod mirror;
mod offer;
mod rewrite;
mod rules;
mod search;

use anyhow::Result;

use self::choice::Choice;
use self::search::Search;
use super::Case;
use crate::data::config::Config;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::patch::{Edit, Proposer};
use crate::diagnose::Observations;
use crate::referee::Ruling;
use crate::source::Source;

const PROPOSER: Proposer = Proposer::Builtin;
/// Each refusal tells a little about the hidden journeys, and enough of them would fit a patch to those too.
const MAX_SUBMISSIONS: usize = 3;

pub async fn repair(case: &Case<'_>) -> Result<bool> {
    let mut search = Search::new(case);
    for submitted in 0..MAX_SUBMISSIONS {
        search.run().await?;
        let choice = choice::choose(&mut search.survivors, &mut search.partial, submitted > 0);
        let (candidates, trials) = (search.candidates, std::mem::take(&mut search.trials));
        let summary = search.ending().into_iter().chain(choice.summary()).collect::<Vec<_>>().join(" ");
        case.note_search(PROPOSER, candidates, trials, summary)?;
        let Choice::Submit(proposal) = choice else { break };
        if let Ruling::Accepted = case.submit(proposal).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The edits that the search would start with, the likeliest first.
pub fn guesses(config: &Config, source: &Source, journeys: &[Journey], results: &[JourneyResult]) -> Vec<Vec<Edit>> {
    let mut candidates = rules::candidates(config, &Observations::new(source, journeys, results, None), || true);
    candidates.sort_by(|one, other| other.score.total_cmp(&one.score));
    candidates.iter().map(|candidate| candidate.rewrite.edits(source)).collect()
}
