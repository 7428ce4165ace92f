//! Ways to vary a journey, read off the pages that it went through. A low rank goes first.

mod inputs;
pub mod mix;
mod surroundings;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::clues::Clues;
use super::entries::Fit;
use super::script::Script;
use super::seed::{Seed, asserted_text};
use crate::data::journey::{Action, Journey};
use crate::page::driver::MoveResult;
use crate::page::effects::expect;
use crate::page::moves::{self, Act, Intent, Move, MoveOptions};
use crate::page::values::Samples;
use crate::page::view::{Control, Kind, View};
use crate::page::words::quote;

/// The key of a move that changes a field and changes it back.
pub const THERE_AND_BACK: &str = "there and back";
const MOST_RECORDS: usize = 6;

#[derive(Clone)]
pub struct Variation {
    /// As in `Quantity "3" in place of "2"`.
    pub label: String,
    pub change: Change,
    pub script: Script,
    pub rank: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    None,
    Input(Input),
    /// The action that should bring about the failed step's outcome is left out.
    Dropped,
    Doubled,
    /// The page is loaded afresh before that action.
    Interrupted,
    /// The action is first taken on another record or with another value.
    AfterAnother,
    SignedOut,
    WithoutToken,
    /// Another user, period, width or clock, the keyboard, or an action many times over.
    Elsewhere,
    /// A move that the journey does not make.
    Onward,
    /// Pages that the journey's pages link to.
    Links,
}

/// Another value, option, record or address, in the script's first move.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// The same for all variations of one input.
    pub name: String,
    pub source: InputSource,
    /// Empty where the journey leaves the input alone.
    pub from: String,
    pub to: String,
    pub fit: Fit,
}

impl Input {
    pub fn is_wrong_password(&self) -> bool {
        self.source == InputSource::Password && !self.to.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputSource {
    Typed,
    Password,
    Chosen,
    Record,
}

#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub seed: &'a Seed<'a>,
    pub clues: &'a Clues,
    pub journeys: &'a [Journey],
}

impl Planner<'_> {
    pub fn variations(&self) -> Vec<Variation> {
        let mut all: Vec<Variation> = self.dropped().into_iter().chain(self.interrupted()).collect();
        for (index, result) in self.seed.control.moves().iter().enumerate() {
            let signs_in = result.made.sends_password() && index != self.seed.key_move();
            let distance = index.abs_diff(self.seed.key_move()).min(4) + if signs_in { 12 } else { 0 };
            let of_move = [
                Self::entered,
                Self::left_alone,
                Self::other_periods,
                Self::by_keyboard,
                Self::other_records,
                Self::repeated,
            ];
            let of_move = of_move.map(|vary| vary(self, index));
            all.extend(of_move.into_iter().flatten().map(|one| Variation { rank: one.rank + distance, ..one }));
        }
        all.extend(self.other_visitors().into_iter().chain(self.other_settings()).chain(self.links()));
        for (index, result) in self.seed.control.moves().iter().enumerate().rev() {
            all.extend(self.onward(&self.seed.script(index + 1, Vec::new()), &result.after, 7));
        }
        all
    }

    /// The moves that `view` offers, apart from its links, each after `way_there`.
    pub fn onward(&self, way_there: &Script, view: &Arc<View>, rank: usize) -> Vec<Variation> {
        let made_here = self.seed.control.moves().iter().filter(|result| result.before.page() == view.page());
        let own: Vec<&Control> = made_here.filter_map(|result| result.made.control()).collect();
        let is_new = |control: &Control| control.kind != Kind::Link && own.iter().all(|used| used.slot != control.slot);
        let mut offers = self.offers(view);
        offers.retain(|offer| offer.control().is_some_and(is_new));
        let variation = |(place, offer): (usize, Move)| {
            let is_near = offer.controls().any(|control| self.clues.mention(control));
            // A control that all pages share is tried once.
            let is_shared = offer.controls().all(|control| control.in_layout);
            let label = if is_shared { offer.to_string() } else { format!("{offer} on {}", view.page()) };
            let moves = way_there.moves.iter().cloned().chain([offer]).collect();
            let rank = if is_near { rank / 2 + place } else { rank + 2 * place };
            Variation { label, change: Change::Onward, script: Script { moves, ..way_there.clone() }, rank }
        };
        offers.into_iter().enumerate().map(variation).collect()
    }

    /// One move of each kind that the page offers, with values that are likely to pass.
    fn offers(&self, view: &Arc<View>) -> Vec<Move> {
        let (mut keys, samples) = (BTreeSet::new(), Samples::of(self.journeys));
        let mut offers = moves::offered(view, &MoveOptions { signed_in: true, ..MoveOptions::default() });
        offers.retain(|offer| keys.insert(offer.key.clone()));
        for Act { action, control, .. } in offers.iter_mut().flat_map(|offer| &mut offer.acts) {
            if let (Action::Fill { value, .. }, Some(control)) = (action, control) {
                *value = samples.likely(control, std::mem::take(value));
            }
        }
        offers
    }

    /// What the last move of `variation` brought within reach, such as a form that it opened or a question's "OK".
    pub fn beyond(&self, variation: &Variation, result: &MoveResult) -> Vec<Variation> {
        let Variation { label, script, .. } = variation;
        if let Some(accepted) = result.made.accepting().filter(|_| !result.dialogs.is_empty()) {
            let mut script = script.clone();
            script.moves.pop();
            script.moves.push(accepted);
            return vec![Variation { label: format!("{label}, and saying yes"), script, ..variation.clone() }];
        }
        let is_new = |control: &Control| {
            result.before.counterpart(control, &result.after).is_none_or(|earlier| !earlier.is_usable())
        };
        let mut onward = self.onward(script, &result.after, variation.rank);
        onward.retain(|next| next.script.moves.last().and_then(Move::control).is_some_and(is_new));
        if result.made.intent == Intent::Submit && result.stores_data() && !result.is_plainly_refused() {
            let mut script = script.clone();
            script.moves.extend([Move::goto(&result.before.url), result.made.clone()]);
            onward
                .insert(0, Variation { label: format!("{label}, twice"), change: Change::Elsewhere, script, rank: 0 });
        }
        (onward.into_iter().enumerate())
            .map(|(place, next)| Variation { rank: variation.rank + place, ..next })
            .collect()
    }

    fn result(&self, index: usize) -> &MoveResult {
        &self.seed.control.moves()[index]
    }

    /// The journey with `first` in place of its move at `index`. Later steps that name `input.from` name `input.to`.
    fn with_input(&self, index: usize, first: Vec<Move>, input: Input, label: String, rank: usize) -> Variation {
        let mut later = self.seed.moves_from(index + 1);
        if input.from.chars().count() >= 3 && input.to.trim().chars().count() >= 3 {
            for act in later.iter_mut().flat_map(|later| &mut later.acts) {
                act.action = act.action.map_strings(&mut |text| text.replace(&input.from, input.to.trim()));
            }
        }
        let script = self.seed.script(index, first.into_iter().chain(later).collect());
        Variation { label, change: Change::Input(input), script, rank }
    }

    fn dropped(&self) -> Option<Variation> {
        let (index, failed) = (self.seed.key_move(), self.seed.failed_action()?);
        let mut shorter = self.seed.control.moves().get(index)?.made.clone();
        let label = format!("without {shorter}");
        let trigger = shorter.acts.pop()?.action;
        let outcome = match failed.target() {
            Some(target) if failed.acts() => expect(target.clone(), Default::default()),
            _ => failed.clone(),
        };
        let is_trigger = matches!(
            trigger,
            Action::Click { .. } | Action::DoubleClick(_) | Action::Drag { .. } | Action::Press { .. }
        );
        let is_presence = asserted_text(&outcome).is_some() || matches!(outcome, Action::Expect { .. });
        let script = Script { checks: vec![(0, outcome)], revisits: None, ..self.seed.script(index, vec![shorter]) };
        (is_trigger && is_presence).then_some(Variation { label, change: Change::Dropped, script, rank: 0 })
    }

    /// What an earlier move stored must still count after a reload.
    fn interrupted(&self) -> Option<Variation> {
        let key = self.seed.failed_step.map(|_| self.seed.key_move())?;
        let (earlier, own) = (self.result(key.checked_sub(1)?), &self.seed.control.moves().get(key)?.made);
        // A reload rightly empties a form that was not sent.
        let is_half_filled = (0..key).any(|index| self.result(index).made.only_enters());
        let can_reload = self.seed.addresses().contains(&earlier.after.url);
        let moves = [Move::load(Action::Reload)].into_iter().chain(self.seed.moves_from(key)).collect();
        let (label, script) = (format!("a reload before {own}"), self.seed.script(key, moves));
        (can_reload && earlier.stores_data() && !is_half_filled && !earlier.made.sends_password() && !own.navigates())
            .then_some(Variation { label, change: Change::Interrupted, script, rank: 2 })
    }

    /// The same move on a sibling row, button or address.
    fn other_records(&self, index: usize) -> Vec<Variation> {
        let MoveResult { made, before, .. } = self.result(index);
        let siblings = siblings(made, before).into_iter().enumerate();
        let variation = |(order, (varied, from, to)): (usize, (Move, String, String))| {
            let label = format!("{} in place of {}", quote(&to), quote(&from));
            let fit = if varied.navigates() { Fit::Edge } else { Fit::Alike };
            let input = Input { name: varied.key.clone(), source: InputSource::Record, from, to, fit };
            self.with_input(index, vec![varied], input, label, 1 + order)
        };
        siblings.map(variation).collect()
    }

    fn repeated(&self, index: usize) -> Vec<Variation> {
        let result = self.result(index);
        if result.is_navigation() {
            return Vec::new();
        }
        // From `?page=2` the same button goes on to page 3, so there is no going back in between.
        let goes_on =
            result.made.acts.len() == 1 && !result.stored_something() && result.after.page() == result.before.page();
        let has_left = result.after.url != result.before.url && !goes_on;
        let back = || has_left.then(|| Move::goto(&result.before.url));
        let before_own = |first: &Move, times: usize, label: String, change, rank| {
            let earlier = std::iter::repeat_n(first, times).flat_map(|first| [first.clone()].into_iter().chain(back()));
            let moves = earlier.chain([result.made.clone()]).chain(self.seed.moves_from(index + 1)).collect();
            Variation { label, change, script: self.seed.script(index, moves), rank }
        };
        let own = &result.made;
        let mut found = vec![before_own(own, 1, format!("{own} twice"), Change::Doubled, 2)];
        if let Some(switch) = own.control().filter(|control| own.acts.len() == 1 && control.field.r#type == "checkbox")
        {
            // Checking what is checked does nothing.
            found[0].script.moves[1 + usize::from(has_left)].acts = vec![Act::click(switch)];
        }
        let rank = if goes_on { 3 } else { 8 };
        found.push(before_own(own, 5, format!("{own} six times"), Change::Elsewhere, rank));
        // Typing what a field already holds changes nothing.
        found.retain(|_| !own.actions().all(|action| matches!(action, Action::Fill { .. })));
        let other_value = self
            .entered(index)
            .into_iter()
            .find(|one| matches!(&one.change, Change::Input(input) if input.fit == Fit::Alike));
        let other_record = siblings(own, &result.before).into_iter().map(|(varied, ..)| varied);
        let others = other_record.take(2).chain(other_value.map(|mut one| one.script.moves.remove(0)));
        let label = || format!("{own} after another one");
        found.extend(
            others
                .enumerate()
                .map(|(order, other)| before_own(&other, 1, label(), Change::AfterAnother, 3 + 3 * order)),
        );
        if result.writes().any(|write| write.resource == "document") {
            let script = Script { blanks_tokens: true, revisits: None, ..self.seed.script(index, vec![own.clone()]) };
            let label = format!("{own} without the form's hidden token");
            let sent = result.writes().filter_map(|write| write.body.as_deref());
            let has_token = sent.flat_map(|body| body.split('&')).any(|field| field.len() >= 20);
            found.extend(has_token.then_some(Variation { label, change: Change::WithoutToken, script, rank: 6 }));
        }
        found
    }
}

fn is_radio(control: &Control) -> bool {
    control.field.r#type == "radio"
}

/// The move as it would be on each sibling, with the names of the journey's record and of that one.
fn siblings(made: &Move, before: &View) -> Vec<(Move, String, String)> {
    if let [Act { action: Action::Goto(url), .. }] = made.acts.as_slice() {
        let Some(id) = pattern!("[0-9]+").find_iter(url).last() else { return Vec::new() };
        let Ok(own) = id.as_str().parse::<u32>() else { return Vec::new() };
        let at = |other: u32| format!("{}{other:0width$}{}", &url[..id.start()], &url[id.end()..], width = id.len());
        let goto = |other| (Move { key: made.key.clone(), ..Move::goto(&at(other)) }, url.clone(), at(other));
        let others =
            [own.checked_add(1), own.checked_sub(1), own.checked_add(2), own.checked_add(3), own.checked_add(999)];
        return others.into_iter().flatten().map(goto).collect();
    }
    let Some(own) = made.control().filter(|own| !own.in_layout && !is_radio(own)) else { return Vec::new() };
    let parent = |control: &Control| control.css.rsplit_once(" > ").map(|(parent, _)| parent.to_owned());
    let is_sibling = |other: &&Control| match own.item {
        Some(_) => other.slot == own.slot,
        None => made.acts.len() == 1 && other.kind == own.kind && parent(own).is_some() && parent(other) == parent(own),
    };
    let mut others: Vec<&Control> =
        before.controls.iter().filter(is_sibling).filter(|other| other.css != own.css).collect();
    // The last of a list is as telling as the first.
    if others.len() > 2 {
        others.rotate_right(1);
    }
    let title = |control: &Control| control.item.clone().unwrap_or_else(|| control.name.clone());
    let on_sibling = |sibling: &Control| {
        let mut varied = made.clone();
        for act in &mut varied.acts {
            let Some(control) = act.control.as_ref().filter(|control| control.item == own.item) else { continue };
            let in_its_item =
                before.controls.iter().find(|other| other.slot == control.slot && other.item == sibling.item);
            let twin = if control.css == own.css { Some(sibling) } else { in_its_item };
            *act = Act { control: twin.cloned(), locators: Vec::new(), action: act.action.clone() };
        }
        (varied, title(own), title(sibling))
    };
    others.into_iter().take(MOST_RECORDS).map(on_sibling).collect()
}
