//! Walks one copy, replays the walk on another, and gathers the suspicions.

use std::collections::BTreeSet;

use anyhow::Result;

use super::diff::Diff;
use super::driver::{Driver, Tour};
use super::judge::{Charter, Defect, Judge};
use super::replay::{FollowUp, Suspicion, replay};
use super::route::Draft;
use super::walker::{Itinerary, Walker};
use super::words::page_of;
use crate::browser::RunOptions;
use crate::evidence::JourneyResult;
use crate::trial::{Lab, Subject};

/// The two copies that are compared.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub lab: &'a Lab,
    pub old: &'a Subject,
    pub new: &'a Subject,
}

/// What the walks so far have turned up.
#[derive(Default)]
pub struct Survey {
    pub pages: BTreeSet<String>,
    pub actions: usize,
    pub changes: Vec<String>,
    /// Whether a move may have changed what a server holds.
    pub wrote: bool,
    suspicions: Vec<Suspicion>,
    followed_up: BTreeSet<String>,
}

impl Survey {
    /// Walks the old copy and replays each tour on the new one, then follows up on at most `follow_ups` controls.
    pub async fn walk(
        &mut self,
        pair: Pair<'_>,
        diff: &Diff,
        charter: &Charter,
        itinerary: Itinerary,
        follow_ups: usize,
    ) -> Result<()> {
        let mut walker = Walker::new(pair.lab, pair.old, diff, itinerary);
        let mut planned: Vec<FollowUp> = Vec::new();
        let mut next = walker.next_tour().await?;
        while let Some(tour) = next {
            let itinerary = walker.itinerary.clone();
            let judge = Judge { diff, charter, tour: &tour };
            let more;
            (more, next) = tokio::try_join!(self.replay(pair, &judge, &itinerary), walker.next_tour())?;
            planned.extend(more);
        }
        let itinerary = walker.itinerary;
        planned.retain(|follow_up| self.followed_up.insert(follow_up.key.clone()));
        // Once something is out of reach, the controls beside it would only tell the same story.
        for follow_up in planned.iter().take(follow_ups) {
            if std::time::Instant::now() >= itinerary.deadline
                || self.suspicions.iter().filter(|found| found.symptom.defect == Defect::Unreachable).count() >= 2
            {
                break;
            }
            let mut driver = Driver::open(pair.lab, pair.old, &itinerary.setting).await?;
            for step in &follow_up.moves {
                driver.make(step).await?;
            }
            let tour = driver.finish(&itinerary.setting).await?;
            self.replay(pair, &Judge { diff, charter, tour: &tour }, &itinerary).await?;
        }
        Ok(())
    }

    async fn replay(&mut self, pair: Pair<'_>, judge: &Judge<'_>, itinerary: &Itinerary) -> Result<Vec<FollowUp>> {
        let Tour { stops, .. } = judge.tour;
        self.pages.extend(stops.iter().filter(|stop| stop.went_through()).map(|stop| stop.after.page()));
        self.actions += stops.len();
        self.wrote |= stops.iter().flat_map(|stop| &stop.requests).any(super::driver::is_write);
        // What was walked is replayed even when time is up, within reason.
        let deadline = itinerary.deadline.max(std::time::Instant::now() + std::time::Duration::from_secs(20));
        let replayed = replay(pair.lab, pair.new, judge, &itinerary.appetite, deadline).await?;
        for change in replayed.changes {
            if !self.changes.contains(&change) {
                self.changes.push(change);
            }
        }
        self.suspicions.extend(replayed.suspicions);
        Ok(replayed.follow_ups)
    }

    /// The suspicions since the last call: each symptom's first sighting, the surest kinds first.
    pub fn take_suspicions(&mut self) -> Vec<Suspicion> {
        let mut seen = BTreeSet::new();
        let mut suspicions = std::mem::take(&mut self.suspicions);
        suspicions.retain(|suspicion| seen.insert(suspicion.symptom.signature.clone()));
        // The first that was seen is the likeliest to be a cause of the others, unless it is only a difference in text.
        suspicions
            .sort_by_key(|suspicion| suspicion.symptom.defect > Defect::WrongPlace && suspicion.draft.legs.len() > 12);
        suspicions
    }
}

impl Suspicion {
    /// Whether `result`, a run of `draft` on the new copy, fails by this symptom and not on the way to it.
    pub fn explains(&self, draft: &Draft, result: &JourneyResult, base_path: &str) -> bool {
        let steps = draft.journey("").steps.len();
        let blamed = draft.expectations.len()
            + if self.symptom.defect == Defect::Unreachable { draft.last.made.acts.len() } else { 0 };
        let url = result.url.strip_prefix(base_path.trim_end_matches('/')).unwrap_or(&result.url);
        let page = page_of(&super::view::as_journey_text(url, &result.unique));
        // A single-page app's route depends on the moves before, which shrinking may leave out.
        let document = |page: &str| page.split('#').next().map(str::to_owned);
        result.failure.as_ref().is_some_and(|failure| failure.step + blamed >= steps)
            && document(&page) == document(&self.page)
    }

    /// Whether `draft` passes on the old copy and fails on the new one by this symptom.
    pub async fn shows(&self, draft: &Draft, pair: Pair<'_>, options: &RunOptions) -> Result<bool> {
        let journey = draft.journey("suspicion");
        let (old, new) = tokio::try_join!(pair.old.run(&journey, options), pair.new.run(&journey, options))?;
        Ok(old.passed && self.explains(draft, &new, pair.new.url().path()))
    }
}
