//! Finds the hunks that cause a regression, by taking hunks back until its journey passes.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;

use crate::base::text::split_words;
use crate::compare::diff::Diff;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::page::driver::hasty;
use crate::trial::Lab;

/// Each trial builds and starts the app. A large change gets two more for each time that it can be halved.
const MAX_TRIALS: usize = 12;

/// The fewest hunks found whose reversal makes `journey` pass, the likeliest first. `failed` is its run on the change.
pub async fn find(lab: &Lab, diff: &Diff, journey: &Journey, failed: &JourneyResult) -> Result<Vec<usize>> {
    let mut cause = by_likelihood(diff, journey, failed);
    let (mut tried, most_trials) =
        (BTreeSet::new(), MAX_TRIALS + 2 * (cause.len() / MAX_TRIALS).max(1).ilog2() as usize);
    'narrowing: while cause.len() > 1 {
        let (front, back) = cause.split_at(cause.len() / 2);
        let without_one = (0..cause.len()).rev().map(|skip| [&cause[..skip], &cause[skip + 1..]].concat());
        let parts: Vec<Vec<usize>> =
            [&cause[..1], front, back].map(<[usize]>::to_vec).into_iter().chain(without_one).take(MAX_TRIALS).collect();
        for part in parts {
            if tried.len() < most_trials && tried.insert(part.clone()) && cures(lab, diff, &part, journey).await? {
                cause = part;
                continue 'narrowing;
            }
        }
        break;
    }
    Ok(cause)
}

async fn cures(lab: &Lab, diff: &Diff, hunks: &[usize], journey: &Journey) -> Result<bool> {
    let Ok(subject) = lab.historical(&diff.reverting(hunks)).await? else { return Ok(false) };
    Ok(subject.run(journey, &hasty(lab)).await?.passed)
}

/// All hunks, those first that share the most words with the journey and its errors.
fn by_likelihood(diff: &Diff, journey: &Journey, failed: &JourneyResult) -> Vec<usize> {
    let thrown = failed
        .exceptions
        .iter()
        .flat_map(|thrown| thrown.stack.iter().map(|frame| &frame.url).chain([&thrown.message]));
    let refused = failed.requests.iter().filter(|request| request.status.is_some_and(|status| status >= 400));
    let clues: Vec<&str> = thrown.chain(refused.map(|request| &request.url)).map(String::as_str).collect();
    let words = |text: &str| -> BTreeSet<String> { split_words(text).filter(|word| word.len() > 3).collect() };
    let (errors, steps) = (words(&clues.join(" ")), words(&journey.to_toml()));
    let mut hunks: Vec<usize> = (0..diff.hunks.len()).collect();
    hunks.sort_by_cached_key(|index| {
        let hunk = &diff.hunks[*index];
        let own = words(&format!("{} {}", hunk.path, hunk.text));
        Reverse(3 * own.intersection(&errors).count() + own.intersection(&steps).count())
    });
    hunks
}
