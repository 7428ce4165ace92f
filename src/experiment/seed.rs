//! One of the project's journeys as a list of moves, with what it does unvaried on the candidate and on the baseline.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::script::{Run, Script};
use crate::compare::difference::{Difference, Tolerance};
use crate::data::journey::{Action, Journey};
use crate::page::driver::MoveResult;
use crate::page::moves::{Act, Intent, Move};
use crate::page::view::{Control, View};
use crate::page::words::has_digit;

const MOST_REVISITS: usize = 2;

pub struct Seed<'a> {
    pub journey: &'a Journey,
    /// Where the journey fails on the baseline, if it does.
    pub failed_step: Option<usize>,
    /// The steps of each move.
    spans: Vec<Range<usize>>,
    /// The unvaried run on the candidate.
    pub control: Run,
    pub baseline: Option<Run>,
    /// What the baseline does wrong, with the candidate as what is expected.
    pub symptom: Vec<Difference>,
    /// Whether the journey stores something, in the browser or on the server.
    pub stores: bool,
}

/// Entries go together with the action that follows them, such as a click on the form's button.
fn spans_of(journey: &Journey) -> Vec<Range<usize>> {
    use Action::*;
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (index, step) in journey.steps.iter().enumerate().filter(|(_, step)| step.action.acts()) {
        let follows_entry =
            spans.last().is_some_and(|span| span.end == index) && journey.steps[index - 1].action.enters();
        match spans.last_mut() {
            Some(span) if follows_entry && !matches!(step.action, Goto(_) | Reload | Back | Opener | Resize(_)) => {
                span.end += 1
            }
            _ => spans.push(index..index + 1),
        }
    }
    spans
}

fn move_of(journey: &Journey, span: &Range<usize>) -> Move {
    let acts: Vec<Act> = journey.steps[span.clone()].iter().map(|step| Act::plain(step.action.clone())).collect();
    let intent = match acts[0].action {
        Action::Goto(_) | Action::Reload | Action::Back => Intent::Load,
        _ if acts.len() > 1 => Intent::Submit,
        _ => Intent::Press,
    };
    Move { key: format!("step {}", span.start), intent, acts, home: Arc::default(), scripted: true }
}

/// The journey move by move, with its assertions as checks.
pub fn unvaried(journey: &Journey) -> Script {
    let spans = spans_of(journey);
    let assertions = journey.steps.iter().enumerate().filter(|(_, step)| !step.action.acts());
    let checks = assertions
        .filter_map(|(index, step)| Some((spans.iter().rposition(|span| span.end <= index)?, step.action.clone())));
    Script {
        journey: journey.clone(),
        opening: Vec::new(),
        checks: checks.collect(),
        moves: spans.iter().map(|span| move_of(journey, span)).collect(),
        revisits: None,
        blanks_tokens: false,
        is_improvised: false,
        pictures_at: Default::default(),
    }
}

impl<'a> Seed<'a> {
    pub fn new(journey: &'a Journey, failed_step: Option<usize>, control: Run, baseline: Option<Run>) -> Seed<'a> {
        let pairs = control.moves().iter().zip(baseline.iter().flat_map(Run::moves));
        let symptom = pairs.flat_map(|(right, wrong)| Tolerance::default().differences(right, wrong, None)).collect();
        let stores = control.moves().iter().any(MoveResult::stores_data);
        Seed { journey, failed_step, spans: spans_of(journey), control, baseline, symptom, stores }
    }

    pub fn move_count(&self) -> usize {
        self.spans.len()
    }

    /// The move that should have brought about what the failed step misses: the last before it, unless that only goes
    /// to look at what an earlier one stored.
    pub fn key_move(&self) -> usize {
        let failed = self.failed_step.unwrap_or(usize::MAX);
        let last = self.spans.iter().rposition(|span| span.end <= failed).unwrap_or(0);
        let pairs = self.control.moves().iter().zip(self.baseline.iter().flat_map(Run::moves));
        let acting = pairs.take(last + 1).enumerate().filter(|(_, (right, _))| !right.is_navigation()).last();
        let went_wrong = |right: &MoveResult, wrong: &MoveResult| {
            right.sent_a_write() && !right.made.sends_password() && !right.after.is_unchanged_from(&wrong.after)
        };
        acting.filter(|(_, (right, wrong))| went_wrong(right, wrong)).map_or(last, |(index, _)| index)
    }

    pub fn failed_action(&self) -> Option<&'a Action> {
        Some(&self.journey.steps.get(self.failed_step?)?.action)
    }

    /// The journey's moves from this one on. A control is found again when a value in its name has changed, as in
    /// "Cart (6)". A record keeps the journey's own locator, in which a variation can put another name.
    pub fn moves_from(&self, first: usize) -> Vec<Move> {
        let home = self.control.moves().last().map(|result| result.after.clone()).unwrap_or_default();
        let has_a_value = |control: &Control| control.item.is_none() && has_digit(&control.name);
        let later = self.spans.iter().zip(self.control.moves()).skip(first);
        let aimed = |(span, result): (_, &MoveResult)| match result.made.control().is_some_and(has_a_value) {
            true => result.made.clone(),
            false => Move { home: home.clone(), ..move_of(self.journey, span) },
        };
        later.map(aimed).collect()
    }

    /// The journey up to its move `first`, and then `moves`. What the baseline fails is not asserted on the way.
    pub fn script(&self, first: usize, moves: Vec<Move>) -> Script {
        let end = self.spans.get(first).map_or(self.journey.steps.len(), |span| span.start);
        let failed = self.failed_step.unwrap_or(usize::MAX);
        let steps = self.journey.steps[..end].iter().enumerate();
        let opening = steps.filter(|(index, step)| *index < failed || !step.action.is_expectation());
        Script {
            opening: opening.map(|(_, step)| step.action.clone()).collect(),
            moves,
            checks: Vec::new(),
            revisits: self.stores.then(|| self.pages_to_revisit()),
            ..unvaried(self.journey)
        }
    }

    /// The addresses that the journey was at, in order. The answer to a post has none.
    pub fn addresses(&self) -> Vec<String> {
        let mut addresses: Vec<String> = Vec::new();
        let mut is_posted = false;
        for result in self.control.moves() {
            let document = result.requests.iter().rev().find(|request| request.resource == "document");
            is_posted = document.map_or(is_posted, |request| request.method != "GET");
            let View { url, .. } = &*result.after;
            if !is_posted && !url.is_empty() && !result.after.asks_for_password() && !addresses.contains(url) {
                addresses.push(url.clone());
            }
        }
        addresses
    }

    fn pages_to_revisit(&self) -> Vec<String> {
        let mut pages = self.addresses();
        let last = self.control.moves().last().map(|result| &result.after.url);
        let kept = MOST_REVISITS + usize::from(pages.last() == last);
        pages.split_off(pages.len().saturating_sub(kept))
    }

    /// The same move with the journey's own values, on the candidate.
    pub fn usual(&self, result: &MoveResult) -> Option<&MoveResult> {
        self.control.moves().iter().find(|usual| usual.made.key == result.made.key)
    }

    pub fn usual_on_baseline(&self, result: &MoveResult) -> Option<&MoveResult> {
        self.baseline.as_ref()?.moves().iter().find(|usual| usual.made.key == result.made.key)
    }

    /// Whether the copies' pages differ in one control only, which the journey then uses, and only in what it sends.
    pub fn uses_the_one_rewired_control(&self) -> bool {
        let mut pairs = self.control.moves().iter().zip(self.baseline.iter().flat_map(Run::moves));
        pairs.any(|(new, old)| {
            let (ours, theirs) = (&new.before.controls, &old.before.controls);
            let rewired: Vec<_> =
                ours.iter().zip(theirs).filter(|(ours, theirs)| !ours.is_wired_like(theirs)).collect();
            let [(ours, theirs)] = rewired[..] else { return false };
            let is_still_found =
                (&ours.id, &ours.class, &ours.field.key) == (&theirs.id, &theirs.class, &theirs.field.key);
            is_still_found
                && new.before.is_unchanged_from(&old.before)
                && new.made.controls().any(|used| used.css == ours.css)
        })
    }

    pub fn symptom_slots(&self) -> BTreeSet<&str> {
        self.symptom.iter().map(|difference| difference.slot.as_str()).filter(|slot| !slot.is_empty()).collect()
    }

    /// What the journey types and chooses.
    pub fn entries(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.journey.steps.iter().filter_map(|step| step.action.entry())
    }

    /// The texts that the journey's assertions look for.
    pub fn asserted_texts(&self) -> Vec<String> {
        self.journey.steps.iter().filter_map(|step| asserted_text(&step.action)).map(String::from).collect()
    }
}

pub fn asserted_text(action: &Action) -> Option<&str> {
    match action {
        Action::ExpectText(text) => Some(text),
        Action::Expect { conditions, .. } if conditions.visible == Some(false) || conditions.count == Some(0) => None,
        Action::Expect { target, conditions } => [&conditions.text, &conditions.exact_text, &target.text, &target.name]
            .into_iter()
            .find_map(Option::as_deref),
        _ => None,
    }
}
