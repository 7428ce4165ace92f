//! Other values and choices for a move's inputs.

use std::ops::Range;

use chrono::{Days, NaiveDate, TimeDelta};

use super::{Change, Input, InputSource, Planner, THERE_AND_BACK, Variation, is_radio};
use crate::data::journey::{Action, Journey};
use crate::experiment::entries::{self, Fit, day_in};
use crate::page::driver::MoveResult;
use crate::page::moves::{Act, Move};
use crate::page::values::{Samples, fitting};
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
                let label = label_of(control, &input);
                // Two filters together may leave too little to go on with.
                if made.acts.len() == 2 && !made.only_enters() && control.kind == Kind::Select && order < 4 {
                    let (instead, label) = (self.with_entry(index, 0..1, other.clone()), format!("only {label}"));
                    found.push(self.with_input(index, instead, input.clone(), label, 2 + order));
                }
                let varied = self.with_entry(index, place..place, other);
                found.push(self.with_input(index, varied, input, label, 2 + order * spacing));
            }
        }
        found
    }

    /// Two days in one move are a period. With one end moved at a time it never gets round another, or far away.
    pub(super) fn other_periods(&self, index: usize) -> Vec<Variation> {
        let made = &self.result(index).made;
        let days = made.acts.iter().enumerate().filter_map(|(place, act)| Some((place, day_in(act.action.entry()?)?)));
        let days: Vec<_> = days.collect();
        let [(_, (first, _)), (_, (last, _))] = &days[..] else { return Vec::new() };
        let shifted = |from: i64, to: i64| [*first + TimeDelta::days(from), *last + TimeDelta::days(to)];
        let mut recorded = self.clues.days().range(*first - TimeDelta::days(7)..);
        let around = recorded.next().zip(recorded.next()).map(|(from, to)| [*from - Days::new(1), *to + Days::new(1)]);
        let periods = around.into_iter().chain([shifted(-3, -3), shifted(-2, 2), shifted(3, 3), shifted(31, 33)]);
        let variation = |(order, period): (usize, [NaiveDate; 2])| {
            let mut varied = made.clone();
            for ((place, (_, write)), day) in days.iter().zip(period) {
                if let Action::Fill { value, .. } = &mut varied.acts[*place].action {
                    *value = write(day);
                }
            }
            let script = self.seed.script(index, [varied].into_iter().chain(self.seed.moves_from(index + 1)).collect());
            let label = format!("the days {} to {}", period[0], period[1]);
            Variation { label, change: Change::Elsewhere, script, rank: 3 + order }
        };
        periods.enumerate().map(variation).collect()
    }

    /// Enter sends a form by its first button, which need not be the one that the journey clicks.
    pub(super) fn by_keyboard(&self, index: usize) -> Vec<Variation> {
        let mut varied = self.result(index).made.clone();
        let [.., last_entry, click] = &mut varied.acts[..] else { return Vec::new() };
        let is_line = |field: &&Control| field.kind == Kind::Field && field.field.r#type != "textarea";
        let field = last_entry.control.as_ref().filter(is_line);
        let Some(field) = field.filter(|_| click.control.as_ref().is_some_and(|button| button.submits)) else {
            return Vec::new();
        };
        *click = Act::enter(field);
        let label = varied.to_string();
        let script = self.seed.script(index, [varied].into_iter().chain(self.seed.moves_from(index + 1)).collect());
        vec![Variation { label, change: Change::Elsewhere, script, rank: 6 }]
    }

    /// What to do in place of `action` on an input. No act means that it is left as the page has it.
    pub(super) fn alternatives(
        &self,
        control: &Control,
        action: Option<&Action>,
        view: &View,
    ) -> Vec<(Option<Act>, Input)> {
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
        let sample = sample.map(|word| Samples::of(self.journeys).likely(control, word));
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
