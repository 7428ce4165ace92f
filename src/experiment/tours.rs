//! The same variations and mixes for a review, which has two copies and no failure.

use std::collections::{BTreeSet, VecDeque};

use super::clues::Clues;
use super::script::{Run, Script, afresh};
use super::seed::{Seed, unvaried};
use super::variations::mix::{Mix, STYLES};
use super::variations::{Change, Planner, Variation};
use crate::data::journey::Journey;
use crate::gate::ChangedFile;
use crate::page::driver::{MoveResult, Recording};
use crate::page::moves::Move;
use crate::source::Source;

/// Plans tours from journeys that pass on the old copy.
pub struct Itinerary<'a> {
    clues: Clues,
    /// Their values are worth entering in other places too.
    journeys: &'a [Journey],
    seeds: Vec<Seed<'a>>,
    queue: Vec<Variation>,
    planned: BTreeSet<String>,
}

/// The moves for one tab.
pub struct Tour<'a> {
    pub label: String,
    script: Script,
    due: VecDeque<Move>,
    mix: Option<Mix<'a>>,
    has_revisited: bool,
}

impl<'a> Itinerary<'a> {
    pub fn new(source: &Source, changed: &[ChangedFile], journeys: &'a [Journey]) -> Itinerary<'a> {
        let clues = Clues::of(source, changed.iter().map(|file| (&*file.before, &*file.after)));
        Itinerary { clues, journeys, seeds: Vec::new(), queue: Vec::new(), planned: BTreeSet::new() }
    }

    /// Plans the variations of a journey, given its [`Tour::unvaried`]. With a `delay`, those of others go first.
    pub fn add(&mut self, journey: &'a Journey, recording: Recording, delay: usize) {
        let seed = Seed::new(journey, None, Run::of(recording), None);
        if seed.control.made != seed.move_count() || seed.control.moves().iter().any(|it| it.failure.is_some()) {
            return;
        }
        let mut planned = Planner { seed: &seed, clues: &self.clues, journeys: self.journeys }.variations();
        let (label, script) = (format!("{}, and a reload", journey.name), seed.script(0, seed.moves_from(0)));
        planned.extend(seed.stores.then_some(Variation { label, change: Change::Elsewhere, script, rank: 0 }));
        planned.retain(|variation| {
            variation.change != Change::WithoutToken && self.planned.insert(variation.label.clone())
        });
        self.queue.extend(planned.into_iter().map(|variation| Variation { rank: variation.rank + delay, ..variation }));
        self.seeds.push(seed);
    }

    pub fn next_variation(&mut self) -> Option<Tour<'static>> {
        let next = (0..self.queue.len()).min_by_key(|place| self.queue[*place].rank)?;
        let Variation { label, script, .. } = self.queue.remove(next);
        Some(Tour::new(label, script))
    }

    /// One of each style, around the journey that was added first.
    pub fn mixes(&self) -> Vec<Tour<'_>> {
        let [seed, others @ ..] = &self.seeds[..] else { return Vec::new() };
        let tour = |style| {
            let mix = Mix::new(Planner { seed, clues: &self.clues, journeys: self.journeys }, others, style);
            let opening = mix.opening();
            Tour { mix: Some(mix), ..Tour::new("a mix of many moves".into(), opening) }
        };
        STYLES.into_iter().map(tour).collect()
    }
}

impl Tour<'_> {
    pub fn unvaried(journey: &Journey) -> Tour<'static> {
        Tour::new(journey.name.clone(), unvaried(journey))
    }

    fn new(label: String, script: Script) -> Tour<'static> {
        let due = Move::scripted(&script.opening).into_iter().chain(script.moves.iter().cloned()).collect();
        Tour { label, script, due, mix: None, has_revisited: false }
    }

    /// Has the viewport, clock and storage.
    pub fn setting(&self) -> Journey {
        Journey { steps: Vec::new(), position: None, ..self.script.journey.clone() }
    }

    /// The move to make after `results`. After one that failed, only what lasted is still looked at.
    pub fn next(&mut self, results: &[MoveResult]) -> Option<Move> {
        if !self.has_revisited && results.last().is_some_and(|last| last.failure.is_some()) {
            self.due.clear();
        }
        if self.due.is_empty() {
            self.due.extend(self.mix.as_mut().and_then(|mix| mix.next(results.last())));
        }
        if self.due.is_empty() && !std::mem::replace(&mut self.has_revisited, true) {
            self.mix = None;
            self.due.extend(self.script.revisits_after(results));
        }
        let next = afresh(&self.due.pop_front()?);
        // With no view of its own, a journey's step has its controls looked up, which a review's rules go by.
        let is_unbound = next.acts.iter().all(|act| act.control.is_none());
        Some(if is_unbound { Move { home: Default::default(), ..next } } else { next })
    }
}
