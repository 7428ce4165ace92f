//! Many moves in a row, on data that builds up. One change at a time never books two periods that overlap, or fills a
//! limit with several entries.
//!
//! Each move is a slight change of the last such move that the app took, so a mix drifts away from the journey along
//! what is allowed, and keeps meeting the edge of that.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Change, Planner, Variation, is_radio, siblings};
use crate::data::journey::Action;
use crate::experiment::entries::Fit;
use crate::experiment::script::{Run, Script};
use crate::experiment::seed::Seed;
use crate::page::driver::MoveResult;
use crate::page::moves::{Act, Intent, Move};
use crate::page::view::{Control, Kind, View};
use crate::page::words::has_digit;

const MOST_MOVES: usize = 40;
const MOST_TIME: Duration = Duration::from_secs(9);
/// So many moves in a row that bring nothing new end a mix.
const MOST_STALE: usize = 6;

/// Mixes differ in kind, since many repeats of one move and a tour of the app seldom come about together.
#[derive(Clone, Copy)]
pub struct Style {
    /// How many inputs of a move change, on average.
    changes: f64,
    /// Whether it also makes the moves of other journeys, and those that no journey makes.
    roams: bool,
}

pub const STYLES: [Style; 3] =
    [Style { changes: 1.0, roams: true }, Style { changes: 1.6, roams: false }, Style { changes: 0.7, roams: false }];

pub struct Mix<'a> {
    planner: Planner<'a>,
    style: Style,
    /// Seeded, so that the same app gets the same moves.
    dice: fastrand::Rng,
    known: Vec<KnownMove>,
    /// Which of `known` was chosen last, and the form that it had before.
    last: Option<(usize, Move)>,
    /// To be made before any other choice, the last first.
    due: Vec<Move>,
    /// Each move so far, with the text that it brought.
    seen: HashSet<String>,
    stale: usize,
    count: usize,
    began: Option<Instant>,
}

/// A journey's move, as it was last made.
struct KnownMove {
    latest: Move,
    weight: usize,
    /// Whether it follows the one before it in its journey.
    follows: bool,
}

enum Choice {
    Known(usize, Move),
    Other(Move),
}

impl<'a> Mix<'a> {
    pub fn new(planner: Planner<'a>, others: &[Seed], style: Style) -> Mix<'a> {
        let (own, key) = (planner.seed.control.moves().iter().enumerate(), planner.seed.key_move());
        let mut known: Vec<KnownMove> = own
            .map(|(index, result)| {
                let weight = if index == key { 8 } else { 3 };
                KnownMove { latest: result.made.clone(), weight, follows: index > 0 }
            })
            .collect();
        for seed in others.iter().filter(|seed| style.roams && !seed.journey.hidden) {
            known.extend(seed.control.moves().iter().enumerate().map(|(index, result)| {
                let latest = Move { key: format!("{} {}", seed.journey.name, result.made.key), ..result.made.clone() };
                KnownMove { latest, weight: 3, follows: index > 0 }
            }));
        }
        let dice = fastrand::Rng::with_seed(style.changes.to_bits());
        Mix {
            planner,
            style,
            dice,
            known,
            last: None,
            due: Vec::new(),
            seen: HashSet::new(),
            stale: 0,
            count: 0,
            began: None,
        }
    }

    /// The journey up to the move that went wrong.
    pub fn opening(&self) -> Script {
        Script { is_improvised: true, ..self.planner.seed.script(self.planner.seed.key_move(), Vec::new()) }
    }

    /// The move to make after `latest`, if there is to be one more.
    pub fn next(&mut self, latest: Option<&MoveResult>) -> Option<Move> {
        self.count += 1;
        let outcome = latest.map(|it| format!("{:?} {}", it.made.actions().collect::<Vec<_>>(), it.after.all_text));
        self.stale = if self.seen.insert(outcome.unwrap_or_default()) { 0 } else { self.stale + 1 };
        if self.count > MOST_MOVES
            || self.stale >= MOST_STALE
            || self.began.get_or_insert_with(Instant::now).elapsed() > MOST_TIME
        {
            return None;
        }
        if let Some(latest) = latest.filter(|_| self.due.is_empty()) {
            self.answer(latest);
        }
        if let Some(due) = self.due.pop() {
            return Some(due);
        }
        let view = latest.map(|result| result.after.clone()).unwrap_or_default();
        let choices = self.choices(&view, latest);
        let mut throw = self.dice.usize(..choices.iter().map(|(weight, _)| weight).sum::<usize>().max(1));
        let (_, choice) =
            choices.into_iter().find(|(weight, _)| throw.checked_sub(*weight).map(|rest| throw = rest).is_none())?;
        self.last = None;
        Some(match choice {
            Choice::Known(index, made) => {
                let changed = self.changed(made, &view);
                self.last = Some((index, std::mem::replace(&mut self.known[index].latest, changed.clone())));
                changed
            }
            Choice::Other(made) => self.changed(made, &view),
        })
    }

    /// Says yes to a question. After a refusal the page is loaded afresh, since each copy may refuse in its own way.
    fn answer(&mut self, latest: &MoveResult) {
        if let Some(accepted) = latest.made.accepting().filter(|_| !latest.dialogs.is_empty()) {
            self.due.push(accepted);
        } else if latest.is_turned_down(self.planner.seed.usual(latest)) {
            if let Some((index, earlier)) = self.last.take() {
                self.known[index].latest = earlier;
            }
            let addresses = self.planner.seed.addresses();
            let back = addresses.iter().find(|url| **url == latest.before.url).or(addresses.last());
            if let Some(url) = back.filter(|_| !latest.made.navigates()) {
                self.due.push(Move::goto(url));
                // Going to another `#fragment` loads nothing.
                self.due.extend(url.contains('#').then(|| Move::load(Action::Reload)));
            }
        }
    }

    /// What can be done on the page, each with its weight.
    fn choices(&mut self, view: &Arc<View>, latest: Option<&MoveResult>) -> Vec<(usize, Choice)> {
        let mut choices = Vec::new();
        for (index, known) in self.known.iter().enumerate() {
            // After a detour, what counts is whether the move that went wrong still goes right.
            let is_next = match &self.last {
                Some((last, _)) => known.follows && last + 1 == index,
                None => index == self.planner.seed.key_move() && known.latest.intent != Intent::Load,
            };
            // A record that is gone has siblings.
            let on_sibling = || siblings(&known.latest, view).into_iter().find_map(|(other, ..)| rebound(&other, view));
            let Some(here) = rebound(&known.latest, view).or_else(on_sibling) else { continue };
            // An address can be opened from anywhere, so at its full weight it would crowd out what the page offers.
            let weight = if here.intent == Intent::Load { known.weight / 3 } else { known.weight };
            if is_next || here.intent != Intent::Load || matches!(here.acts[0].action, Action::Goto(_)) {
                choices.push((weight + if is_next { 10 } else { 0 }, Choice::Known(index, here)));
            }
        }
        let seed = self.planner.seed;
        let key_page = seed.control.moves().get(seed.key_move()).map(|result| &result.before.url);
        if let Some(url) = key_page.filter(|url| **url != view.url && seed.addresses().contains(url)) {
            choices.push((6, Choice::Other(Move::goto(url))));
        }
        if self.style.roams {
            let mut offers = self.planner.offers(view);
            offers.retain(|offer| offer.intent != Intent::SignOut);
            // What the last move brought within reach, such as "Cancel", may be gone after the next.
            let is_new = |offer: &mut Move| {
                let before = latest.filter(|latest| latest.before.url == view.url).map(|latest| &latest.before);
                before.is_some_and(|before| {
                    offer.control().is_some_and(|it| it.item.is_none()) && rebound(offer, before).is_none()
                })
            };
            let new: Vec<Move> = offers.extract_if(.., is_new).collect();
            let (links, actions): (Vec<_>, Vec<_>) = offers.into_iter().partition(Move::navigates);
            for (weight, offers) in [(3, links), (10, actions), (30, new)] {
                choices.extend(self.dice.choice(offers).map(|offer| (weight, Choice::Other(offer))));
            }
        }
        choices
    }

    /// The move, perhaps on another record, and with some of its inputs changed, also those that it left alone.
    fn changed(&mut self, mut made: Move, view: &Arc<View>) -> Move {
        let others = siblings(&made, view).into_iter().filter_map(|(other, ..)| rebound(&other, view));
        if let Some(other) = self.dice.choice(others.collect::<Vec<_>>())
            && self.dice.f64() < self.style.changes / 3.0
        {
            made = other;
        }
        let Some(trigger) = made.control().filter(|trigger| trigger.kind != Kind::Link).cloned() else { return made };
        let is_used = |control: &Control| made.controls().any(|used| used.css == control.css);
        let belongs = |control: &&Control| is_used(control) || (control.form.is_some() && control.form == trigger.form);
        let inputs = view.controls.iter().filter(|control| control.takes_input() && control.is_usable());
        let inputs: Vec<(f64, &Control)> = inputs.filter(belongs).map(|it| (self.promise(it, &made), it)).collect();
        let total = inputs.iter().map(|(promise, _)| promise).sum::<f64>();
        let mut step = self.step();
        for (promise, input) in inputs {
            if self.dice.f64() >= (self.style.changes * promise / total).min(self.style.changes / 2.0) {
                continue;
            }
            // Numbers that go together, such as a start and an end, sometimes move together.
            if self.dice.bool() {
                step = self.step();
            }
            let is_on_it = |act: &Act| act.control.as_ref().is_some_and(|used| used.css == input.css);
            let (last, own) = (made.acts.len() - 1, made.acts.iter().position(is_on_it));
            match (own, self.other_act(input, own.map(|place| &made.acts[place].action), step, view)) {
                (Some(place), Some(act)) if made.acts[place].action.enters() => made.acts[place] = act,
                (Some(place), None) if input.kind == Kind::Toggle && place < last => drop(made.acts.remove(place)),
                (None, Some(act)) => made.acts.insert(last, act),
                _ => {}
            }
        }
        made
    }

    /// Amounts, days and choices decide more than a name or a note does, and most so where the change names them.
    fn promise(&self, input: &Control, made: &Move) -> f64 {
        let own = made.acts.iter().find(|act| act.control.as_ref().is_some_and(|used| used.css == input.css));
        let value = own.and_then(|act| act.action.entry()).unwrap_or(&input.value);
        let kind = match input.kind {
            Kind::Field if whole_number(value).is_some() => 4.0,
            Kind::Field if !has_digit(value) => 1.0,
            _ => 2.0,
        };
        if self.planner.clues.mention(input) { 2.0 * kind } else { kind }
    }

    fn step(&mut self) -> i64 {
        [1, 1, 2, 2, 3, 4, 7][self.dice.usize(..7)] * if self.dice.bool() { 1 } else { -1 }
    }

    /// Another entry that the input may well take. For a box that is ticked, that is to leave it alone.
    fn other_act(&mut self, input: &Control, own: Option<&Action>, step: i64, view: &View) -> Option<Act> {
        let stepped = own.and_then(Action::entry).and_then(whole_number).map(|own| i64::from(own) + step);
        match input.kind {
            Kind::Field if stepped.is_some_and(|number| number > 0) && self.dice.f64() < 0.7 => {
                Some(Act::fill(input, stepped?.to_string()))
            }
            Kind::Select => Some(Act::fill(input, self.dice.choice(&input.field.options)?.clone())),
            Kind::Toggle if !is_radio(input) => own.is_none().then(|| Act::click(input)),
            _ => {
                let mut others = self.planner.alternatives(input, own, view);
                // An odd text has had a variation of its own, and would stay on every later page.
                others.retain(|(_, other)| match other.fit {
                    Fit::Alike => true,
                    Fit::Edge => !other.to.contains(|c: char| c.is_alphabetic() || c == ' '),
                    Fit::Invalid => false,
                });
                // The most telling come first.
                let place = [(); 2].map(|()| self.dice.usize(..others.len().max(1))).into_iter().min()?;
                others.into_iter().nth(place)?.0
            }
        }
    }
}

/// One that is small enough for a step to matter. A larger one is a price or a code.
fn whole_number(text: &str) -> Option<u8> {
    text.parse().ok()
}

/// The move with this page's controls, if the page has them within reach.
fn rebound(made: &Move, view: &Arc<View>) -> Option<Move> {
    let mut here = Move { home: view.clone(), ..made.clone() };
    let used = here.acts.iter_mut().filter(|act| !matches!(act.action, Action::Hover(_)));
    for control in used.filter_map(|act| act.control.as_mut()) {
        *control = view.counterpart(control, &made.home)?.clone();
    }
    let is_possible = match here.controls().next() {
        Some(first) => first.is_usable(),
        None => made.intent == Intent::Load || made.home.page() == view.page(),
    };
    is_possible.then_some(here)
}

/// The moves that were improvised in `run`, as a variation that any copy can be given.
pub fn as_variation(opening: Script, run: &Run) -> Variation {
    in_a_row(Script { moves: run.moves().iter().map(|result| result.made.clone()).collect(), ..opening })
}

/// The last few moves up to the result at `index`, the fewest first. One of them may tell as much as the whole mix.
pub fn endings(mix: &Variation, run: &Run, index: usize) -> Vec<Variation> {
    let moves = &run.moves()[..run.made.min(index + 1)];
    let ending = |length: usize| {
        let rest = &moves[moves.len().checked_sub(length).filter(|first| *first > 0)?..];
        let is_there = rest[0].before.url == run.start.url || rest[0].made.intent == Intent::Load;
        let way_there = (!is_there).then(|| Move::goto(&rest[0].before.url));
        let moves = way_there.into_iter().chain(rest.iter().map(|result| result.made.clone())).collect();
        Some(in_a_row(Script { moves, ..mix.script.clone() }))
    };
    [1, 2, 4, 8].into_iter().filter_map(ending).collect()
}

fn in_a_row(script: Script) -> Variation {
    let label = match script.moves.as_slice() {
        [only] => format!("{only}, with other entries"),
        moves => format!("a mix of {} moves", moves.len()),
    };
    Variation { label, change: Change::Elsewhere, script, rank: 0 }
}
