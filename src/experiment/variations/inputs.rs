//! Other values and choices for a move's inputs.

use std::ops::Range;

use super::{Input, InputSource, Planner, THERE_AND_BACK, Variation, is_radio};
use crate::data::journey::{Action, Journey};
use crate::experiment::entries::{self, Fit};
use crate::page::driver::MoveResult;
use crate::page::moves::{Act, Move};
use crate::page::values::fitting;
use crate::page::view::{Control, Kind, View};
use crate::page::words::{has_digit, quote};

impl Planner<'_> {
    /// The move at `index` with `other` in place of its acts at `places`. Where the page answers as one types, `other`
    /// comes last, and then another field is changed and changed back: a page that missed the entry now catches up.
    fn with_entry(&self, index: usize, places: Range<usize>, other: Option<Act>) -> Vec<Move> {
        let MoveResult { made, before, .. } = self.result(index);
        let mut varied = made.clone();
        if !made.only_enters() || other.is_none() {
            varied.acts.splice(places, other);
            return vec![varied];
        }
        varied.acts.drain(places);
        let there_and_back = varied.acts.iter().rev().find_map(|act| {
            let control = act.control.as_ref().filter(|control| control.kind == Kind::Field)?;
            let away = self.alternatives(control, Some(&act.action), before).into_iter().next()?.0?;
            Some(Move { key: THERE_AND_BACK.into(), acts: vec![away, act.clone()], ..made.clone() })
        });
        varied.acts.extend(other);
        [varied].into_iter().chain(there_and_back).collect()
    }

    /// Other values for what the move enters.
    pub(super) fn entered(&self, index: usize) -> Vec<Variation> {
        let MoveResult { made, before, .. } = self.result(index);
        let mut found = Vec::new();
        for (place, act) in made.acts.iter().enumerate() {
            let Some(control) = &act.control else { continue };
            let spacing = if self.clues.mention(control) || made.acts.len() <= 2 { 1 } else { 3 };
            for (order, (other, input)) in self.alternatives(control, Some(&act.action), before).into_iter().enumerate()
            {
                let varied = self.with_entry(index, place..place + 1, other);
                let label = label_of(control, &input);
                // Another name or address in a field that the change has nothing to do with seldom tells.
                let is_prose = spacing > 1 && input.source == InputSource::Typed && !has_digit(&input.from);
                let delay = if is_prose && input.fit != Fit::Invalid { 4 } else { 0 };
                found.push(self.with_input(index, varied, input, label, 1 + order * spacing + delay));
            }
        }
        found
    }

    /// Values for the inputs that the move leaves alone: those of its form, or else those beside it.
    pub(super) fn left_alone(&self, index: usize) -> Vec<Variation> {
        let MoveResult { made, before, .. } = self.result(index);
        let Some(trigger) = made.control().filter(|trigger| trigger.kind != Kind::Link) else { return Vec::new() };
        let is_used = |control: &Control| {
            let on_this_page = self.seed.control.moves().iter().filter(|other| other.before.url == before.url);
            let mut used = on_this_page.flat_map(|other| other.made.controls());
            used.any(|used| used.css == control.css || (is_radio(used) && used.field.key == control.field.key))
        };
        let mut beside: Vec<&Control> = before.controls.iter().filter(|control| control.takes_input()).collect();
        beside.retain(|control| {
            control.is_usable() && !is_used(control) && (control.item.is_none() || control.item == trigger.item)
        });
        beside.retain(|control| control.form == trigger.form || trigger.form.is_none());
        let mut found = Vec::new();
        for control in beside {
            let spacing = if self.clues.mention(control) { 1 } else { 4 };
            let mut others = self.alternatives(control, None, before);
            if is_radio(control) {
                others.truncate(1);
            }
            for (order, (other, input)) in others.into_iter().enumerate() {
                let place = made.acts.len() - 1;
                let varied = self.with_entry(index, place..place, other);
                let label = label_of(control, &input);
                found.push(self.with_input(index, varied, input, label, 2 + order * spacing));
            }
        }
        found
    }

    /// What to do in place of `action` on an input. No act means that it is left as the page has it.
    fn alternatives(&self, control: &Control, action: Option<&Action>, view: &View) -> Vec<(Option<Act>, Input)> {
        let input = |source, from: &str, to: &str, fit| Input {
            name: control.css.clone(),
            source,
            from: from.to_owned(),
            to: to.to_owned(),
            fit,
        };
        let own = match (control.kind, action) {
            (Kind::Field | Kind::Select, Some(Action::Fill { value, .. } | Action::Select { value, .. })) => {
                value.as_str()
            }
            (Kind::Field | Kind::Select, None) if control.field.r#type != "file" => "",
            (Kind::Toggle, Some(_)) if is_radio(control) => {
                let group =
                    view.controls.iter().filter(|other| is_radio(other) && other.field.key == control.field.key);
                let choice = |other: &Control| input(InputSource::Chosen, &control.name, &other.name, Fit::Alike);
                let others = group.filter(|other| other.css != control.css);
                return others.map(|other| (Some(Act::on(other, Action::Check)), choice(other))).collect();
            }
            (Kind::Toggle, Some(_)) if control.form.is_some() && control.item.is_none() => {
                let fit = if control.field.required { Fit::Invalid } else { Fit::Edge };
                return vec![(None, input(InputSource::Chosen, "on", "off", fit))];
            }
            (Kind::Toggle, None) if !(is_radio(control) && control.value == "true") => {
                return vec![(Some(Act::click(control)), input(InputSource::Chosen, "", "switched", Fit::Alike))];
            }
            _ => return Vec::new(),
        };
        // A blank value has no shape, so one that fits the field stands in for it.
        let model = [own, &control.value].into_iter().find(|value| !value.trim().is_empty()).map(String::from);
        let sample = model.is_none().then(|| fitting(control, 0)).flatten();
        let known: Vec<String> = self.journeys.iter().flat_map(|journey| values_in(journey, action)).collect();
        let others = entries::others(
            control,
            model.as_ref().or(sample.as_ref()).map_or("", String::as_str),
            view,
            self.clues,
            &known,
        );
        let source = match control.kind {
            Kind::Select => InputSource::Chosen,
            _ if control.is_password() => InputSource::Password,
            _ => InputSource::Typed,
        };
        let entries = sample.map(|sample| (sample, Fit::Alike)).into_iter().chain(others);
        let entries = entries.filter(|(value, _)| value != own || (action.is_none() && *value != control.value));
        entries.map(|(value, fit)| (Some(Act::fill(control, value.clone())), input(source, own, &value, fit))).collect()
    }
}

fn label_of(control: &Control, input: &Input) -> String {
    match (input.source, input.from.is_empty()) {
        (InputSource::Password, _) if input.to.is_empty() => "an empty password".to_owned(),
        (InputSource::Password, _) => "a wrong password".to_owned(),
        (_, true) => format!("{} {}", control.caption(), quote(&input.to)),
        (_, false) => format!("{} {} in place of {}", control.caption(), quote(&input.to), quote(&input.from)),
    }
}

/// What the journey types into the field that `action` fills, and then into any other. Never a secret.
fn values_in(journey: &Journey, action: Option<&Action>) -> Vec<String> {
    let fills = journey.steps.iter().filter_map(|step| match &step.action {
        Action::Fill { target, value } if !journey.hidden && !value.contains("{{env") => Some((target, value)),
        _ => None,
    });
    let is_date = |value: &str| pattern!("^[0-9]{4}-[0-9]{2}-[0-9]{2}$|^[0-9]{2}:[0-9]{2}$").is_match(value);
    let is_own = |target| action.and_then(Action::target) == Some(target);
    fills.filter(|(target, value)| is_own(*target) || is_date(value)).map(|(_, value)| value.clone()).collect()
}
