//! Chooses the journeys to vary, and keeps the queue of their variations.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::Session;
use crate::data::journey::{Action, Journey};
use crate::experiment::script::Run;
use crate::experiment::variations::{Change, Planner, Variation};
use crate::experiment::{Setup, nearness_to, relations};
use crate::page::words::exact_tokens;

/// One fault often fails many journeys, and a few of them tell as much as all.
const MOST_TARGETS: usize = 3;
const MOST_OTHERS: usize = 4;

impl<'a> Session<'a> {
    /// The repaired journeys, each of which failed in its own way, and then those that passed all along.
    pub(super) fn journeys(&self, is_slight: bool) -> Vec<&'a Journey> {
        let Setup { lab, targets, after, .. } = self.setup;
        let passes = |journey: &&Journey| after.iter().any(|result| result.name == journey.name && result.passed);
        let green = lab
            .suite
            .journeys
            .iter()
            .filter(passes)
            .filter(|journey| journey.steps.iter().any(|step| step.action.acts()));
        let (mut repaired, mut others): (Vec<&Journey>, Vec<&Journey>) =
            green.partition(|journey| targets.contains(&journey.name));
        let mut failures = BTreeSet::new();
        repaired.retain(|journey| {
            failures.insert(
                self.failed_step(journey).and_then(|step| journey.steps.get(step)).map(|step| step.action.to_string()),
            )
        });
        repaired.truncate(if is_slight { 1 } else { MOST_TARGETS });
        let result_of = |journey: &Journey| after.iter().find(|result| result.name == journey.name);
        let nearness = nearness_to(&repaired.iter().copied().filter_map(result_of).collect::<Vec<_>>());
        others.sort_by_cached_key(|journey| Reverse(result_of(journey).map(&nearness)));
        others.truncate(if is_slight || repaired.is_empty() { 0 } else { MOST_OTHERS });
        [repaired, others].concat()
    }

    /// A word of markup is no slight change if it is one that a journey enters or chooses.
    pub(super) fn writes_an_entry(&self) -> bool {
        let steps = self.setup.lab.suite.journeys.iter().flat_map(|journey| &journey.steps);
        let entries = steps.filter_map(|step| match &step.action {
            Action::Check(target) => target.label.as_deref().or(target.name.as_deref()),
            action => action.entry(),
        });
        entries.flat_map(exact_tokens).any(|word| self.setup.patch.writes(word))
    }

    /// Moves that several journeys share, such as signing in, are varied once.
    pub(super) fn enqueue(&mut self, seed: usize, variations: Vec<Variation>, delay: usize) {
        for mut variation in variations {
            // An onward move is the same one by whichever way its page was reached.
            let way_there = if variation.change == Change::Onward { &[] } else { &variation.script.opening[..] };
            let ways = self.planned.entry(variation.label.clone()).or_default();
            if !ways.insert(format!("{way_there:?}")) {
                continue;
            }
            // The same thing from another state seldom tells more, so what is new goes before it.
            variation.rank += 8 * (ways.len() - 1);
            if self.standard.is_none() && !relations::looks_at_revisits(&variation) {
                variation.script.revisits = None;
            }
            variation.rank += delay;
            self.queue.push((seed, variation));
        }
    }

    /// Plans the moves that a variation has brought within reach.
    pub(super) fn plan_further(&mut self, seed: usize, variation: &Variation, run: &Run) {
        let planner =
            Planner { seed: &self.varied.seeds[seed], clues: &self.clues, journeys: &self.setup.lab.suite.journeys };
        let further = match (&variation.change, run.moves().get(variation.script.moves.len().saturating_sub(1))) {
            (Change::Links, _) => planner.on_linked_pages(variation, run),
            (Change::Onward, Some(last)) => planner.beyond(variation, last),
            _ => Vec::new(),
        };
        self.enqueue(seed, further, 0);
    }

    /// A word of markup can plant a text, switch a form's checks off, or be an address or a style that other pages and
    /// widths share. It can hardly do sums.
    pub(super) fn keep_what_a_word_can_break(&mut self) {
        let mut lines = self
            .setup
            .patch
            .files
            .iter()
            .flat_map(|file| file.places.iter().map(|place| &file.after.text[place.after.clone()]));
        let is_shared = self.clues.touches_style || lines.any(|text| text.contains(['/', '.']));
        self.queue.sort_by_key(|(_, variation)| variation.rank);
        let first = |count: usize, is_of_kind: fn(&Change) -> bool| {
            self.queue.iter().filter(move |(_, variation)| is_of_kind(&variation.change)).take(count).cloned()
        };
        let mut kept: Vec<_> = first(1, |change| *change == Change::Dropped).collect();
        kept.extend(first(1, |change| matches!(change, Change::Input(input) if input.to.is_empty())));
        kept.extend(first(1, |change| matches!(change, Change::Input(input) if input.is_wrong_password())));
        if is_shared {
            kept.extend(first(2, |change| *change == Change::Links));
        }
        if self.clues.touches_style {
            kept.extend(first(1, |change| *change == Change::Elsewhere));
        }
        if kept.is_empty() {
            self.queue.truncate(1);
        } else {
            self.queue = kept;
        }
    }
}
