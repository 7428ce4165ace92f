//! Varies a journey so that the app holds one more item than the journey knows of.

use super::inquiry::Repaired;
use super::steps::{self, Submission};
use super::trace::Trace;
use super::words::mentions;
use crate::data::journey::{Action, Journey};

const NAME: &str = "Bystander";

/// The journey's actions up to its cause, with another item made first.
pub struct Neighbour {
    pub journey: Journey,
    /// The text by which the other item is known.
    pub name: String,
}

/// Whether the action behind the repaired step removes one item.
pub fn removes_one(repaired: &Repaired) -> bool {
    repaired.cause().map(|cause| repaired.action(cause)).is_some_and(|action| {
        let label = steps::label(action);
        steps::operates(action)
            && mentions(label, "delete|remove|destroy|trash")
            && !mentions(label, "all|everything|completed|selected|checked|done|finished|account|history")
    })
}

impl Neighbour {
    /// `trace` is the journey on the candidate.
    pub fn of(repaired: &Repaired, trace: &Trace) -> Option<Neighbour> {
        let cause = repaired.cause()?;
        // An action on the first or last of its kind would meet the neighbour by right.
        let mut locators = std::iter::successors(repaired.action(cause).target(), |it| it.within.as_deref());
        if locators.any(|locator| locator.nth.is_some()) {
            return None;
        }
        let (start, making, name) = picked(repaired, trace, cause).or_else(|| typed(repaired, trace, cause))?;
        let mut actions = steps::actions(repaired.journey);
        actions.truncate(cause + 1);
        actions.splice(start..start, making);
        actions.retain(Action::acts);
        Some(Neighbour { journey: steps::varied(repaired.journey, actions), name })
    }
}

/// Where the neighbour is made, the steps that make it, and its name.
type Making = (usize, Vec<Action>, String);

/// An item that was chosen from a list, as by "Add Pears" before "Remove Pears".
fn picked(repaired: &Repaired, trace: &Trace, cause: usize) -> Option<Making> {
    let (_, item) = steps::label(repaired.action(cause)).split_once(' ')?;
    (0..cause).find_map(|step| {
        let action = repaired.action(step);
        let verb =
            steps::label(action).strip_suffix(item).filter(|verb| !verb.is_empty() && steps::operates(action))?;
        let mut controls = trace.looks.get(&step)?.controls.iter().filter(|it| it.usable && !it.name.contains(item));
        let (control, name) = controls.find_map(|it| Some((it, it.name.strip_prefix(verb)?)))?;
        Some((step, vec![Action::click(control.locator())], name.to_owned()))
    })
}

/// An item that was made with a form.
fn typed(repaired: &Repaired, trace: &Trace, cause: usize) -> Option<Making> {
    let is_sign_in = |form: &Submission| form.entries.clone().any(|step| steps::is_password(repaired.action(step)));
    let forms = steps::submissions(repaired.journey);
    let form = forms.iter().find(|form| form.submit <= cause && !is_sign_in(form))?;
    let is_prose = |value: &str| steps::fixed_part(value).contains(char::is_alphabetic) && !value.contains('@');
    let title = form
        .entries
        .clone()
        .find(|it| matches!(repaired.action(*it), Action::Fill { value, .. } if is_prose(value)))?;
    // All that leads to the form is done again, since it may open a dialog or fill a basket.
    let start = forms.iter().rfind(|it| it.submit < form.submit).map_or(1, |previous| previous.submit + 1);
    let named = steps::with_input(repaired.journey, title, &format!("{NAME} {}", fastrand::u16(..)));
    let mut making = steps::actions(&named)[start.min(form.entries.start)..=form.submit].to_vec();
    let (from, to) = (trace.at(start)?, trace.at(form.submit + 1)?);
    if from.url != to.url {
        making.push(Action::Goto(from.url.clone()));
    }
    Some((start, making, NAME.to_owned()))
}
