//! Walks one copy, replays the walk on another, and gathers the suspicions.

use std::collections::BTreeSet;

use anyhow::Result;

use super::diff::Diff;
use super::driver::{Driver, Tour};
use super::judge::{Charter, Defect, Judge};
use super::keep::title;
use super::outline::Outline;
use super::replay::{FollowUp, Suspicion, replay};
use super::route::{Draft, Leg, Test};
use super::view::as_journey_text;
use super::walker::{Itinerary, Walker};
use super::words::page_of;
use crate::browser::RunOptions;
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
    pub outline: Outline,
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
        self.outline.add(judge.tour);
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
    /// What the journey checks, as a phrase to name it by.
    pub fn title(&self) -> String {
        let Leg { made, from, to, .. } = &self.draft.last;
        title(made, from.as_deref().unwrap_or_default(), to)
    }

    /// The first step of `draft`'s journey at which a failure is this symptom, and not a mishap on the way to it.
    pub fn first_blamed_step(&self, draft: &Draft) -> usize {
        let acts = if self.symptom.defect == Defect::Unreachable { draft.last.made.acts.len() } else { 0 };
        draft.journey("").steps.len() - draft.expectations.len() - acts
    }
}

/// Holds for a draft that passes on the old copy and fails on the new one by the suspected symptom.
pub struct Shows<'a> {
    pub suspicion: &'a Suspicion,
    pub pair: Pair<'a>,
    pub options: RunOptions,
}

impl Test for Shows<'_> {
    async fn holds(&self, draft: &Draft) -> Result<bool> {
        let Shows { suspicion, pair, options } = self;
        let journey = draft.journey("suspicion");
        let (old, new) = tokio::try_join!(pair.old.run(&journey, options), pair.new.run(&journey, options))?;
        let url = new.url.strip_prefix(pair.new.url().path().trim_end_matches('/')).unwrap_or(&new.url);
        let page = page_of(&as_journey_text(url, &new.unique));
        // A single-page app's route depends on the moves before, which shrinking may leave out.
        let is_in_place = page.split('#').next() == suspicion.page.split('#').next();
        let is_blamed = new.failure.is_some_and(|failure| failure.step >= suspicion.first_blamed_step(draft));
        Ok(old.passed && is_blamed && is_in_place)
    }
}
