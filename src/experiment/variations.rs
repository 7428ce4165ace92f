//! Ways to vary a journey, read off the pages that it went through. A low rank goes first.

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::TimeDelta;

use super::clues::Clues;
use super::entries::{self, Fit};
use super::script::Script;
use super::seed::{Seed, asserted_text};
use crate::data::journey::{Action, DEFAULT_VIEWPORT, Journey};
use crate::page::driver::MoveResult;
use crate::page::effects::expect;
use crate::page::moves::{self, Act, Move, MoveOptions};
use crate::page::values::fitting;
use crate::page::view::{Control, Kind, View};
use crate::page::words::{has_digit, page_of, quote};

const PHONE: [u32; 2] = [375, 700];
const MOST_RECORDS: usize = 6;
/// Links are opened a few to a tab, since one of them may sign out.
const LINKS_AT_ONCE: usize = 4;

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
    /// The action is first taken on another record or with another value.
    AfterAnother,
    SignedOut,
    WithoutToken,
    /// Another user, width or clock, or the action many times over.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputSource {
    Typed,
    Password,
    Chosen,
    Record,
}

pub struct Planner<'a> {
    pub seed: &'a Seed<'a>,
    pub clues: &'a Clues,
    pub journeys: &'a [Journey],
}

impl Planner<'_> {
    pub fn variations(&self) -> Vec<Variation> {
        let mut all: Vec<Variation> = self.dropped().into_iter().collect();
        for (index, result) in self.seed.control.moves().iter().enumerate() {
            let signs_in = result.made.sends_password() && index != self.seed.key_move();
            let distance = index.abs_diff(self.seed.key_move()).min(4) + if signs_in { 12 } else { 0 };
            let of_move =
                [self.entered(index), self.left_alone(index), self.other_records(index), self.repeated(index)];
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
        let own: Vec<&Control> = self.seed.control.moves().iter().filter_map(|result| result.made.control()).collect();
        let is_new = |control: &Control| control.kind != Kind::Link && own.iter().all(|used| used.slot != control.slot);
        let mut keys = BTreeSet::new();
        let mut offers = moves::offered(view, &MoveOptions { signed_in: true, ..MoveOptions::default() });
        offers.retain(|offer| offer.control().is_some_and(is_new) && keys.insert(offer.key.clone()));
        let variation = |(place, offer): (usize, Move)| {
            let is_near = offer.controls().any(|control| self.clues.mention(control));
            let label = format!("{offer} on {}", view.page());
            let moves = way_there.moves.iter().cloned().chain([offer]).collect();
            let rank = if is_near { rank / 2 + place } else { rank + 2 * place };
            Variation { label, change: Change::Onward, script: Script { moves, ..way_there.clone() }, rank }
        };
        offers.into_iter().enumerate().map(variation).collect()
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
        let is_trigger = matches!(trigger, Action::Click { .. } | Action::DoubleClick(_) | Action::Press { .. });
        let is_presence = asserted_text(&outcome).is_some() || matches!(outcome, Action::Expect { .. });
        let script = Script { checks: vec![(0, outcome)], revisits: None, ..self.seed.script(index, vec![shorter]) };
        (is_trigger && is_presence).then_some(Variation { label, change: Change::Dropped, script, rank: 0 })
    }

    /// Other values for what the move enters.
    fn entered(&self, index: usize) -> Vec<Variation> {
        let MoveResult { made, before, .. } = self.result(index);
        let mut found = Vec::new();
        for (place, act) in made.acts.iter().enumerate() {
            let Some(control) = &act.control else { continue };
            let spacing = if self.clues.mention(control) || made.acts.len() <= 2 { 1 } else { 3 };
            for (order, (other, input)) in self.alternatives(control, Some(&act.action), before).into_iter().enumerate()
            {
                let mut varied = made.clone();
                varied.acts.splice(place..=place, other);
                let label = label_of(control, &input);
                // Another name or address in a field that the change has nothing to do with seldom tells.
                let is_prose = spacing > 1 && input.source == InputSource::Typed && !has_digit(&input.from);
                let delay = if is_prose && input.fit != Fit::Invalid { 4 } else { 0 };
                found.push(self.with_input(index, vec![varied], input, label, 1 + order * spacing + delay));
            }
        }
        found
    }

    /// Values for the inputs that the move leaves alone: those of its form, or else those beside it.
    fn left_alone(&self, index: usize) -> Vec<Variation> {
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
                let mut varied = made.clone();
                let place = varied.acts.len() - 1;
                varied.acts.splice(place..place, other);
                let label = label_of(control, &input);
                found.push(self.with_input(index, vec![varied], input, label, 2 + order * spacing));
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

    /// The same move on a sibling row, button or address.
    fn other_records(&self, index: usize) -> Vec<Variation> {
        let siblings = siblings(self.result(index)).into_iter().enumerate();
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
        let has_left = result.after.url != result.before.url;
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
        found.push(before_own(own, 5, format!("{own} six times"), Change::Elsewhere, 8));
        let other_value = self
            .entered(index)
            .into_iter()
            .find(|one| matches!(&one.change, Change::Input(input) if input.fit == Fit::Alike));
        let other_record = siblings(result).into_iter().map(|(varied, ..)| varied);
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

    /// The journey's pages for someone who has not signed in, and the journey for the users of other journeys.
    fn other_visitors(&self) -> Vec<Variation> {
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
        for other in
            self.journeys.iter().flat_map(|journey| super::seed::unvaried(journey).moves).filter(has_same_fields)
        {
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

    fn other_settings(&self) -> Vec<Variation> {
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

    /// A link that only an earlier page had is opened before the key move, which may remove what it leads to.
    fn links(&self) -> Vec<Variation> {
        let key = self.seed.key_move();
        let later = self.seed.control.moves().iter().skip(key).flat_map(|result| &result.after.controls);
        let is_still_offered = |url: &String| later.clone().any(|control| control.href.as_ref() == Some(url));
        let (lasting, passing): (Vec<String>, Vec<String>) =
            self.linked_pages().into_iter().partition(is_still_offered);
        let mut found = Vec::new();
        for (pages, first, rank) in [(lasting, self.seed.move_count(), 2), (passing, key, 3)] {
            for (order, pages) in pages.chunks(LINKS_AT_ONCE).enumerate() {
                let moves = pages.iter().map(|url| Move::goto(url)).collect();
                let script = Script { revisits: None, ..self.seed.script(first, moves) };
                let label = format!("going on to {}", pages.join(", "));
                found.push(Variation { label, change: Change::Links, script, rank: rank + 2 * order });
            }
        }
        found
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

fn is_radio(control: &Control) -> bool {
    control.field.r#type == "radio"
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

/// The move as it would be on each sibling, with the names of the journey's record and of that one.
fn siblings(result: &MoveResult) -> Vec<(Move, String, String)> {
    let MoveResult { made, before, .. } = result;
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
