//! Other visitors, widths and clocks for a journey, and the pages around it.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::TimeDelta;

use super::{Change, Planner, Variation};
use crate::data::journey::{DEFAULT_VIEWPORT, Journey};
use crate::experiment::script::{Run, Script};
use crate::experiment::seed::unvaried;
use crate::page::moves::{self, Move, MoveOptions};
use crate::page::view::View;
use crate::page::words::page_of;

const PHONE: [u32; 2] = [375, 700];
/// Links are opened a few to a tab, since one of them may sign out.
const LINKS_AT_ONCE: usize = 4;

impl Planner<'_> {
    /// The journey's pages for someone who has not signed in, and the journey for the users of other journeys.
    pub(super) fn other_visitors(&self) -> Vec<Variation> {
        let Some(index) = self.seed.control.moves().iter().position(|result| result.made.sends_password()) else {
            return Vec::new();
        };
        let pages: Vec<Move> =
            self.seed.addresses().into_iter().chain(self.linked_pages()).take(8).map(|url| Move::goto(&url)).collect();
        let script = Script { revisits: None, ..self.seed.script(0, pages.clone()) };
        let mut found =
            vec![Variation { label: "its pages, signed out".into(), change: Change::SignedOut, script, rank: 2 }];
        let own = &self.seed.moves_from(index)[0];
        let has_same_fields = |other: &Move| {
            other
                .actions()
                .map(|action| action.target().cloned())
                .eq(own.actions().map(|action| action.target().cloned()))
        };
        let mut seen = vec![own.actions().collect::<Vec<_>>()];
        for other in self.journeys.iter().flat_map(|journey| unvaried(journey).moves).filter(has_same_fields) {
            if !seen.contains(&other.actions().collect()) {
                seen.push(other.actions().collect());
                let other = Move { key: own.key.clone(), ..other };
                for (label, rest, rank) in [
                    ("as another user", self.seed.moves_from(index + 1), 4),
                    ("its pages, as another user", pages.clone(), 5),
                ] {
                    let script = self.seed.script(index, [other.clone()].into_iter().chain(rest).collect());
                    found.push(Variation { label: label.into(), change: Change::Elsewhere, script, rank });
                }
            }
        }
        found
    }

    pub(super) fn other_settings(&self) -> Vec<Variation> {
        let own = self.seed.journey;
        let viewport = if own.viewport[0] > PHONE[0] * 2 { PHONE } else { DEFAULT_VIEWPORT };
        let rank = if self.clues.touches_style { 1 } else { 14 };
        let mut settings = vec![(format!("{} pixels wide", viewport[0]), Journey { viewport, ..own.clone() }, rank)];
        for (order, hours) in [13, 24, -24, 24 * 6, 24 * 30, 1].into_iter().enumerate().filter(|_| own.clock.is_some())
        {
            let clock = own.clock.map(|clock| clock + TimeDelta::hours(hours));
            settings.push((
                format!("with the clock moved by {hours} hours"),
                Journey { clock, ..own.clone() },
                2 + 2 * order,
            ));
        }
        let variation = |(label, journey, rank)| {
            let script = Script { journey, revisits: None, ..self.seed.script(0, self.seed.moves_from(0)) };
            Variation { label, change: Change::Elsewhere, script, rank }
        };
        settings.into_iter().map(variation).collect()
    }

    /// A link is opened before the next move that stores something, which may remove what it leads to.
    pub(super) fn links(&self) -> Vec<Variation> {
        let (moves, end) = (self.seed.control.moves(), self.seed.move_count());
        let mut by_move: BTreeMap<usize, Vec<String>> = BTreeMap::new();
        for url in self.linked_pages() {
            let offers = |view: &View| view.controls.iter().any(|control| control.href.as_ref() == Some(&url));
            let last_offer = moves.iter().rposition(|result| offers(&result.after)).unwrap_or(0);
            let mut later = self.seed.key_move().max(last_offer + 1)..moves.len();
            by_move.entry(later.find(|index| moves[*index].stored_something()).unwrap_or(end)).or_default().push(url);
        }
        let mut found = Vec::new();
        for (first, pages) in by_move {
            let rank = if first == end { 2 } else { 3 };
            for (order, pages) in pages.chunks(LINKS_AT_ONCE).enumerate() {
                let moves = pages.iter().map(|url| Move::goto(url)).collect();
                let script = Script { revisits: None, ..self.seed.script(first, moves) };
                let label = format!("going on to {}", pages.join(", "));
                found.push(Variation { label, change: Change::Links, script, rank: rank + 2 * order });
            }
        }
        found
    }

    /// The moves that each page of `links` offered in this run.
    pub fn on_linked_pages(&self, links: &Variation, run: &Run) -> Vec<Variation> {
        let opened = run.moves().iter().filter(|result| !result.is_plainly_refused());
        let onward = opened.flat_map(|result| {
            let (moves, revisits) = (vec![result.made.clone()], self.seed.stores.then(Vec::new));
            self.onward(&Script { moves, revisits, ..links.script.clone() }, &result.after, 9)
        });
        onward.map(|one| Variation { rank: one.rank + links.rank / 2, ..one }).collect()
    }

    /// One address of each kind first, then a second, and so on.
    fn linked_pages(&self) -> Vec<String> {
        let views: Vec<&Arc<View>> = self.seed.control.views().collect();
        let offers = views.into_iter().rev().flat_map(|view| moves::offered(view, &MoveOptions::default()));
        let mut pages: Vec<(usize, String)> = Vec::new();
        for url in offers.filter_map(|offer| offer.control()?.href.clone()) {
            if pages.iter().all(|(_, known)| *known != url) {
                pages.push((pages.iter().filter(|(_, known)| page_of(known) == page_of(&url)).count(), url));
            }
        }
        pages.sort_by_key(|(likes, _)| *likes);
        pages.into_iter().map(|(_, url)| url).take(5 * LINKS_AT_ONCE).collect()
    }
}
