//! Varies the team's journeys, and what the walks found, on both copies. Those that run the changed code go first.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::Result;

use super::reviewer::Reviewer;
use crate::coverage::Coverage;
use crate::data::journey::Journey;
use crate::experiment::{Itinerary, Tour};
use crate::explore::{Passes, Survey, WalkPlan};
use crate::page::driver::Recording;
use crate::page::moves::Intent;

const MOST_OWN_JOURNEYS: usize = 6;
const MOST_FEATURES: usize = 5;
/// `--max-actions` allows one variation for so many of a walk's moves.
const MOVES_A_VARIATION: usize = 4;
/// How many ranks the variations of each journey wait for those of a nearer one.
const DELAY: usize = 3;

pub async fn vary(survey: &mut Survey<'_>, reviewer: &mut Reviewer<'_>, plain: &WalkPlan) -> Result<()> {
    let journeys = starting_points(survey, reviewer, plain).await?;
    let mut seeds = Vec::new();
    for journey in journeys.iter().take_while(|_| Instant::now() < plain.deadline) {
        let (recording, places) = make(Tour::unvaried(journey), true, survey, reviewer, plain).await?;
        // What now takes another step or field would part the copies in every variation too.
        seeds.extend((!survey.data_differs).then_some((journey, recording, places)));
    }
    // A changed place that every journey runs tells nothing of any one of them.
    let runners = |place: &usize| seeds.iter().filter(|(.., places)| places.contains(place)).count();
    let nearness: Vec<f64> =
        seeds.iter().map(|(.., places)| places.iter().map(|it| 1.0 / runners(it) as f64).sum()).collect();
    let mut seeds: Vec<_> = nearness.iter().zip(seeds).collect();
    seeds.sort_by(|one, other| other.0.total_cmp(one.0));

    let mut itinerary = Itinerary::new(reviewer.source, reviewer.copies.reach.files(), &journeys);
    for (own, (journey, recording, _)) in seeds {
        itinerary.add(journey, recording, DELAY * nearness.iter().filter(|other| *other > own).count());
    }
    let has_time = || Instant::now() < plain.deadline;
    for _ in 0..plain.max_moves / MOVES_A_VARIATION {
        let Some(tour) = itinerary.next_variation().filter(|_| has_time()) else { break };
        make(tour, false, survey, reviewer, plain).await?;
    }
    for tour in itinerary.mixes().into_iter().take_while(|_| has_time()) {
        make(tour, false, survey, reviewer, plain).await?;
    }
    Ok(())
}

/// The team's journeys that pass on both copies, and the shortest ways to what the walks entered or pressed.
async fn starting_points(
    survey: &mut Survey<'_>,
    reviewer: &mut Reviewer<'_>,
    plain: &WalkPlan,
) -> Result<Vec<Journey>> {
    let mut journeys = reviewer.green_journeys();
    journeys.truncate(MOST_OWN_JOURNEYS);
    let mut features = std::mem::take(&mut survey.features);
    features.retain(|(_, draft)| {
        matches!(draft.last.made.intent, Intent::Submit | Intent::Press | Intent::Adjust | Intent::Destroy)
    });
    features.sort_by_key(|(is_named, draft)| (!is_named, draft.last.made.intent.clone()));
    let mut keys = BTreeSet::new();
    features.retain(|(_, draft)| !draft.last.made.sends_password() && keys.insert(draft.last.made.key.clone()));
    for (_, draft) in features.iter().take(MOST_FEATURES).take_while(|_| Instant::now() < plain.deadline) {
        let pair = reviewer.copies.fresh_pair(true).await?;
        if let Some(shortest) = draft.shrink(0, &Passes(pair.lab, pair.old)).await? {
            journeys.push(shortest.journey(&draft.last.made.to_string()));
        }
        reviewer.copies.note_tour(draft.writes());
    }
    Ok(journeys)
}

/// Returns what the old copy did, and the changed places that the new one was seen to run.
async fn make(
    mut tour: Tour<'_>,
    is_watched: bool,
    survey: &mut Survey<'_>,
    reviewer: &mut Reviewer<'_>,
    plain: &WalkPlan,
) -> Result<(Recording, BTreeSet<usize>)> {
    reviewer.ledger.progress(&format!("trying on both sides: {}", tour.label));
    let plan = WalkPlan { setting: tour.setting(), ..plain.clone() };
    survey.watched = (is_watched || reviewer.copies.reach.needs_the_browser()).then(Vec::new);
    let pair = reviewer.copies.fresh_pair(is_watched).await?;
    let (change, mark) = (pair.new.clone(), Coverage::mark(pair.new).await);
    let recording = survey.follow(pair, &plan, |results| tour.next(results)).await?;
    let places = reviewer.copies.reach.add(mark, &change, &survey.watched.take().unwrap_or_default()).await;
    reviewer.copies.note_tour(recording.results.iter().any(|result| result.sent_data()) || survey.data_differs);
    Ok((recording, places))
}
