//! Tells a defect from a difference, given one move as it went on each copy.

mod content;
mod faults;
mod forms;

use std::collections::BTreeSet;

use super::diff::Diff;
use crate::data::evidence::{FailureKind, Request};
use crate::data::journey::{Action, Locator};
use crate::page::driver::{MoveResult, Recording};
use crate::page::effects::{arrival, effects, was_taken};
use crate::page::moves::{Intent, key_of};
use crate::page::view::{Control, State, TextBlock, View};
use crate::page::words::{self, page_of};

/// Kinds of defect, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Defect {
    ErrorPage,
    Exception,
    FailedRequest,
    Unreachable,
    NoEffect,
    Unguarded,
    Refused,
    WrongPlace,
    LostData,
    WrongResult,
}

#[derive(Clone, Debug)]
pub struct Symptom {
    pub defect: Defect,
    /// A clause, such as `clicking the button "Save" no longer does anything`.
    pub description: String,
    /// The same wherever one symptom is met.
    pub signature: String,
    /// What is wrong, without the page and the move.
    pub subject: String,
    /// They hold after the move on the old copy, and not on the new one.
    pub expectations: Vec<Action>,
    /// It would also come of a price, a limit or the like that was changed on purpose.
    pub rests_on_figures: bool,
}

#[derive(Default)]
pub struct Ruling {
    pub symptoms: Vec<Symptom>,
    /// Differences that fail nothing.
    pub changes: Vec<String>,
    /// The move was meant to work differently, so no journey may count on it.
    pub redesigned: bool,
    /// The page shows that figures were meant to change: it has a new one, or states a new rate or limit.
    pub explains_figures: bool,
}

/// What may be held against the new copy.
pub enum Purpose {
    /// Whatever the diff does not show to be meant.
    Review,
    /// A fix is meant to change behaviour, and its copy has other data. Only what plainly worked and plainly broke.
    Fix {
        /// The controls that the repaired journeys use, which those journeys judge.
        repaired: BTreeSet<Locator>,
        /// Whether those journeys expect something to go away.
        hides: bool,
        /// Whether the fix changes code, and so the state in which those journeys leave the app.
        changes_code: bool,
    },
}

pub struct Judge<'a> {
    pub diff: &'a Diff,
    pub purpose: &'a Purpose,
    /// The recording on the old copy.
    pub recording: &'a Recording,
}

impl Ruling {
    fn defect(defect: Defect, description: String, expectations: Vec<Action>) -> Ruling {
        let symptom = Symptom {
            defect,
            signature: description.clone(),
            subject: description.clone(),
            description,
            expectations,
            rests_on_figures: false,
        };
        Ruling { symptoms: vec![symptom], ..Ruling::default() }
    }

    pub fn redesign(change: String) -> Ruling {
        Ruling { changes: vec![change], redesigned: true, ..Ruling::default() }
    }

    fn about(mut self, signature: &str) -> Ruling {
        self.symptoms.iter_mut().for_each(|symptom| symptom.signature = signature.to_owned());
        self
    }
}

impl Judge<'_> {
    /// Whether the new copy can be held to the move at `index`.
    pub fn binds(&self, index: usize) -> bool {
        let old = &self.recording.results[index];
        let Purpose::Fix { repaired, .. } = self.purpose else { return old.went_through() || old.was_denied() };
        let is_repaired = |control: &Control| repaired.iter().any(|locator| control.answers_to(locator));
        old.went_through()
            && self.is_sound(index)
            && self.is_sound(index.saturating_sub(1))
            && !old.made.scripted
            && !old.made.control().is_some_and(is_repaired)
    }

    /// Whether the page after the move at `index` is a fair model. One that a bug has broken is none for its fix.
    pub fn is_sound(&self, index: usize) -> bool {
        let results = &self.recording.results[..=index];
        let breaks_page = |request: &Request| !matches!(request.resource.as_str(), "image" | "font" | "media");
        let is_faulty =
            |result: &MoveResult| !result.exceptions.is_empty() || result.failed_requests().any(breaks_page);
        let loaded = results.iter().rposition(|result| !result.stayed_on_document()).unwrap_or(0);
        matches!(self.purpose, Purpose::Review) || !results[loaded..].iter().any(is_faulty)
    }

    pub fn rule(&self, old: &MoveResult, new: &MoveResult) -> Ruling {
        if old.is_error_page() {
            return self.lets_through(old, new).unwrap_or_default();
        }
        if let Some(ruling) = self.failure(old, new).or_else(|| self.errors(old, new)) {
            return ruling;
        }
        let rules = [Self::guards, Self::new_steps, Self::out_of_sight, Self::no_effect];
        if let Some(ruling) = rules.iter().find_map(|rule| rule(self, old, new)) {
            return ruling;
        }
        if matches!(self.purpose, Purpose::Fix { .. }) {
            return Ruling::default();
        }
        let rules = [Self::open_door, Self::lets_through, Self::refused, Self::lost_write, Self::destination];
        rules.iter().find_map(|rule| rule(self, old, new)).unwrap_or_else(|| content::compare(self.diff, old, new))
    }

    /// Rules on a move that the new copy cannot make, because `control` is missing from `view` or cannot be used there.
    pub fn unreachable(&self, old: &MoveResult, control: &Control, view: &View, state: Option<State>) -> Ruling {
        match state.is_none() && self.is_removed(control) {
            true => Ruling::redesign(format!("{control} was removed")),
            false => self.out_of_reach(old, control, view, state),
        }
    }

    fn out_of_reach(&self, old: &MoveResult, control: &Control, view: &View, state: Option<State>) -> Ruling {
        let place = old.before.page();
        let has_double =
            control.href.is_some() && view.controls.iter().any(|other| other.is_usable() && other.href == control.href);
        let is_data = state.is_none() && control.item.is_some() && !control.in_layout;
        let may_be_meant = matches!(self.purpose, Purpose::Fix { hides: true, .. });
        let mattered = old.had_effect() && !matches!(old.made.intent, Intent::Misfill(_));
        let row_is_left =
            || matches!(self.purpose, Purpose::Review) && control.item.as_ref().is_some_and(|title| view.shows(title));
        if has_double || may_be_meant || !mattered || (is_data && !row_is_left()) {
            return Ruling { redesigned: true, ..Ruling::default() };
        }
        let how = match state {
            None => "is gone",
            Some(State::Hidden) => "is now hidden",
            Some(State::Disabled) => "is now disabled",
            Some(State::Covered | State::Usable) => "can no longer be used, since something is in the way",
        };
        let width = self.recording.setting.viewport[0];
        let screen = if width < 600 { format!(" at a width of {width} pixels") } else { String::new() };
        let description = format!("{control} on {place} {how}{screen}");
        // A list that now fits needs no "Previous", and one that is no longer empty no "Add your first".
        let is_other_state = old.before.url != view.url || !view.blocks_not_in(&old.before).is_empty();
        let follows_from_fix = matches!(self.purpose, Purpose::Fix { changes_code: true, .. }) && is_other_state;
        if follows_from_fix && state != Some(State::Covered) {
            return Ruling::redesign(description);
        }
        let mut ruling = Ruling::defect(Defect::Unreachable, description, self.unworded_effects(old));
        // A button that pages through a list has nothing to do once the list fits.
        let pages =
            control.skeleton.is_empty() || pattern!("next|prev|more|page|older|newer").is_match(&control.skeleton);
        ruling.symptoms[0].rests_on_figures =
            state != Some(State::Covered) && (pages || state == Some(State::Disabled));
        ruling.symptoms[0].subject = format!("{control} {how}");
        ruling.about(&format!("{} {how}", key_of(&old.before, control)))
    }

    /// Whether the author meant the control to go. A fix has no business taking one out.
    pub fn is_removed(&self, control: &Control) -> bool {
        matches!(self.purpose, Purpose::Review) && self.diff.removes(control)
    }

    /// What the move caused on the old copy, less the wording that the author changed.
    fn unworded_effects(&self, old: &MoveResult) -> Vec<Action> {
        let is_reworded = |effect: &Action| matches!(effect, Action::ExpectText(text) if self.diff.removes_text(text));
        effects(old).into_iter().filter(|effect| !is_reworded(effect)).collect()
    }

    fn failure(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        let failure = new.failure.as_ref()?;
        let state = match failure.kind {
            FailureKind::Hidden => State::Hidden,
            FailureKind::Disabled => State::Disabled,
            FailureKind::Covered => State::Covered,
            FailureKind::Unresponsive => {
                return Some(Ruling::defect(
                    Defect::Unreachable,
                    format!("{} now hangs the page", old.made),
                    effects(old),
                ));
            }
            _ => return Some(self.guards(old, new).unwrap_or(Ruling { redesigned: true, ..Ruling::default() })),
        };
        let is_stuck =
            |control: &&Control| new.after.counterpart(control, &old.before).is_none_or(|here| !here.is_usable());
        let control = old.made.controls().find(is_stuck).or(old.made.control())?;
        Some(self.unreachable(old, control, &new.after, Some(state)))
    }

    /// The move now raises a question or a step that the author added.
    fn new_steps(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        let asks = old.dialogs.is_empty() && !new.dialogs.is_empty();
        let appeared = new.after.blocks_not_in(&new.before);
        let is_new = |control: &Control| {
            control.is_usable()
                && self.diff.adds_text(&control.name)
                && old.after.counterpart(control, &new.after).is_none()
                && new.before.counterpart(control, &new.after).is_none_or(|earlier| !earlier.is_usable())
        };
        let opens_more =
            !old.made.navigates() && old.made.intent != Intent::Press && new.after.controls.iter().any(is_new);
        let stalls = effects(old).first().is_some_and(|effect| !effects(new).contains(effect));
        let says_why =
            was_taken(old) && !was_taken(new) && appeared.iter().any(|block| self.diff.adds_text(&block.text));
        let holds_back = stalls && new.stayed_on_document() && new.after.controls.iter().any(is_new);
        (asks || says_why || holds_back || (opens_more && stalls))
            .then(|| Ruling::redesign(format!("{} now leads to a new step or message", old.made)))
    }

    /// The move still updates what it did, in a part of the page that was already tucked away, as in a closed menu.
    fn out_of_sight(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        let is_tucked_away = |block: &&TextBlock| {
            let earlier = old.before.blocks.iter().find(|earlier| earlier.css == block.css);
            earlier.is_some_and(|earlier| new.before.holds(&earlier.text) && !new.before.shows(&earlier.text))
                && new.after.holds(&block.text)
        };
        let appeared = old.after.blocks_not_in(&old.before);
        (!appeared.is_empty() && appeared.iter().all(is_tucked_away)).then(Ruling::default)
    }

    fn no_effect(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        let is_idle =
            new.after.is_unchanged_from(&new.before) && new.writes().next().is_none() && new.dialogs.is_empty();
        let only_restyled = old.after.is_unchanged_from(&old.before) && old.writes().next().is_none();
        if !is_idle
            || !old.had_effect()
            || old.made.intent == Intent::Load
            || (only_restyled && !new.after.flips.is_empty())
        {
            return None;
        }
        // It has nothing to do where the copies already differed, or where a fix has done it beforehand.
        let is_there_already = old.after.page() == new.after.page()
            && old.after.blocks_not_in(&new.after).is_empty()
            && new.after.blocks_not_in(&old.after).is_empty();
        let differed = !old
            .before
            .blocks_not_in(&new.before)
            .iter()
            .all(|block| block.item.is_none() || self.diff.removes_text(&block.text));
        let is_fix = matches!(self.purpose, Purpose::Fix { .. });
        if (is_there_already && !only_restyled && old.writes().next().is_none())
            || (differed && old.stayed_on_document() && (is_fix || old.made.intent == Intent::Adjust))
        {
            return Some(Ruling::default());
        }
        if let Some(change) = self.stricter_form(old, new) {
            return Some(Ruling::redesign(change));
        }
        let expectations = self.unworded_effects(old);
        if expectations.is_empty() {
            return Some(Ruling::redesign(format!("{} no longer shows what it did", old.made)));
        }
        let description = format!("{} on {} no longer does anything", old.made, old.before.page());
        Some(Ruling::defect(Defect::NoEffect, description, expectations))
    }

    /// Another button of the move's form that led to `page` on the old copy. Two that did different things now do the same.
    fn other_button_to(&self, old: &MoveResult, page: &str) -> Option<&Control> {
        let own = old.made.control().filter(|own| own.submits)?;
        let led_there = |result: &&MoveResult| result.before.page() == old.before.page() && result.after.page() == page;
        let buttons = self.recording.results.iter().filter(led_there).filter(|result| result.is_taken());
        buttons
            .filter_map(|result| result.made.control())
            .find(|it| it.submits && it.form == own.form && it.skeleton != own.skeleton)
    }

    fn destination(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        let (was, is) = (old.after.page(), new.after.page());
        let heading = |view: &View| view.heading().map(|block| block.steady.clone());
        let shared = old.after.blocks.len() - old.after.blocks_not_in(&new.after).len();
        if was == is || (heading(&old.after) == heading(&new.after) && shared * 10 >= old.after.blocks.len() * 8) {
            return None;
        }
        let change = format!("{} now leads to {is}, not to {was}", old.made);
        let (link, now) = (old.made.control(), new.made.control());
        if let Some(other) = self.other_button_to(old, &is).filter(|_| !self.diff.adds_address(&is)) {
            return Some(Ruling::defect(
                Defect::WrongPlace,
                format!("{change}, just as {other} does"),
                self.unworded_effects(old),
            ));
        }
        if old.made.intent == Intent::Submit && !self.diff.redirects(&was, &is) && !self.diff.adds_markup() {
            return Some(Ruling::defect(Defect::WrongPlace, change, vec![arrival(&old.after.url)]));
        }
        let Some(link) = link
            .filter(|link| old.made.intent == Intent::Follow && now.is_some_and(|now| now.skeleton == link.skeleton))
        else {
            return Some(Ruling::redesign(change));
        };
        // The link was not renamed, and it now leads to another page that the site already had.
        let links = || self.recording.results.iter().flat_map(|result| &result.after.controls);
        let was_known = links().any(|other| other.href.as_deref().map(page_of).as_ref() == Some(&is));
        let describes = |view: &View| {
            let about = words::words(&format!("{} {}", view.url, heading(view).unwrap_or_default())).concat();
            about.contains(&link.skeleton.replace(' ', ""))
                || link.skeleton.split(' ').any(|word| word.len() > 3 && about.contains(word))
        };
        if !was_known || !describes(&old.after) || describes(&new.after) || self.diff.removes_markup() {
            return Some(Ruling::redesign(change));
        }
        Some(Ruling::defect(Defect::WrongPlace, change, self.unworded_effects(old)))
    }
}
