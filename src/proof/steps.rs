//! Reads what a journey means to do, and makes the variations of it that probes run.

use std::ops::Range;

use super::words::{is_complaint, mentions};
use crate::data::journey::{Action, Conditions, DialogAnswer, Journey, Locator};

/// A form as a journey uses it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Submission {
    /// The steps that come between the previous action and `submit`.
    pub entries: Range<usize>,
    pub submit: usize,
}

pub fn actions(journey: &Journey) -> Vec<Action> {
    journey.steps.iter().map(|step| step.action.clone()).collect()
}

/// The journey's viewport, clock and storage with other steps.
pub fn varied(journey: &Journey, actions: impl IntoIterator<Item = Action>) -> Journey {
    Journey { steps: Journey::new("", actions).steps, ..journey.clone() }
}

/// The journey's steps before `end`, and then `more`.
pub fn continued(journey: &Journey, end: usize, more: impl IntoIterator<Item = Action>) -> Journey {
    varied(journey, actions(journey).into_iter().take(end).chain(more))
}

/// The journey with another value typed or chosen at `step`.
pub fn with_input(journey: &Journey, step: usize, other: &str) -> Journey {
    let mut journey = journey.clone();
    if let Action::Fill { value, .. } | Action::Select { value, .. } = &mut journey.steps[step].action {
        *value = other.to_owned();
    }
    journey
}

/// The expectation that an element is visible.
pub fn expecting(target: &Locator) -> Action {
    Action::Expect { target: target.clone(), conditions: Conditions::default() }
}

pub fn last_action_before(journey: &Journey, step: usize) -> Option<usize> {
    journey.steps.iter().take(step).rposition(|step| step.action.acts())
}

/// The expectations from `step` up to the next action.
pub fn expectations_from(journey: &Journey, step: usize) -> Vec<Action> {
    actions(journey).into_iter().skip(step).take_while(|action| !action.acts()).filter(Action::is_expectation).collect()
}

/// The value that a step types or chooses.
pub fn input(action: &Action) -> Option<&str> {
    match action {
        Action::Fill { value, .. } | Action::Select { value, .. } => Some(value),
        _ => None,
    }
}

/// What a journey types or chooses, each value with its step.
pub fn inputs(journey: &Journey) -> Vec<(usize, &str)> {
    journey.steps.iter().enumerate().filter_map(|(index, step)| Some((index, input(&step.action)?))).collect()
}

/// The longest part of a value that is the same in every run.
pub fn fixed_part(value: &str) -> &str {
    let parts = pattern!(r"\{\{.*?\}\}").split(value);
    parts.map(str::trim).max_by_key(|part| part.len()).unwrap_or_default()
}

pub fn submissions(journey: &Journey) -> Vec<Submission> {
    let (mut found, mut first_entry) = (Vec::new(), None);
    for (index, step) in journey.steps.iter().enumerate() {
        match &step.action {
            Action::Fill { .. } | Action::Select { .. } | Action::Check(_) | Action::Upload { .. } => {
                first_entry.get_or_insert(index);
            }
            Action::Click { .. } | Action::Press { .. } => {
                found.extend(first_entry.take().map(|first| Submission { entries: first..index, submit: index }));
            }
            action if action.acts() => first_entry = None,
            _ => {}
        }
    }
    found
}

/// Whether a step works a control, unlike one that moves about or enters a value.
pub fn operates(action: &Action) -> bool {
    use Action::*;
    matches!(action, Click { .. } | DoubleClick(_) | Press { .. } | Hover(_) | Check(_) | Uncheck(_))
}

/// The words by which a step finds its element.
pub fn label(action: &Action) -> &str {
    let words = action.target().and_then(|Locator { name, label, text, placeholder, test_id, css, .. }| {
        [name, label, text, placeholder, test_id, css].into_iter().flatten().next()
    });
    words.map_or("", String::as_str)
}

/// The texts that must be on the page for a step to pass.
pub fn wanted_texts(action: &Action) -> Vec<&str> {
    let located = action.target().into_iter().flat_map(|target| [&target.name, &target.text, &target.has_text]);
    let located = located.flatten().map(String::as_str);
    match action {
        Action::ExpectText(text) | Action::ExpectTitle(text) => vec![text],
        action if wants_absence(action) => Vec::new(),
        Action::Expect { conditions, .. } => {
            let stated = [&conditions.text, &conditions.exact_text, &conditions.value];
            stated.into_iter().flatten().map(String::as_str).chain(located).collect()
        }
        _ => located.collect(),
    }
}

pub fn wants_absence(action: &Action) -> bool {
    match action {
        Action::ExpectNoText(_) => true,
        Action::Expect { conditions, .. } => conditions.visible == Some(false) || conditions.count == Some(0),
        _ => false,
    }
}

/// Whether the expectations from `step` up to the next action want the app to refuse or to report a failure.
pub fn expects_complaint(journey: &Journey, step: usize) -> bool {
    expectations_from(journey, step).iter().any(|action| match action {
        Action::ExpectRequest { status, .. } => status.is_some_and(|status| status >= 400),
        action if wants_absence(action) => false,
        action => wanted_texts(action).into_iter().chain([label(action)]).any(is_complaint),
    })
}

/// Whether a step backs out of something, so that nothing should be sent.
pub fn backs_out(action: &Action) -> bool {
    matches!(action, Action::Click { dialog: Some(DialogAnswer::Dismiss), .. })
        || mentions(label(action), "cancel|back|close|discard|dismiss|clear|reset|preview|show|keep|no")
}

pub fn is_password(action: &Action) -> bool {
    matches!(action, Action::Fill { .. }) && mentions(label(action), "password|passphrase|passcode|pass|pwd|pin")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Locator {
        Locator { name: Some(name.into()), ..Locator::default() }
    }

    fn fill(name: &str) -> Action {
        Action::Fill { target: named(name), value: "x".into() }
    }

    #[test]
    fn a_submission_is_a_run_of_entries_and_the_click_after_it() {
        let goto = || Action::Goto("/".into());
        let steps = [
            goto(),
            fill("Lost"),
            goto(),
            fill("A"),
            fill("B"),
            Action::click(named("Go")),
            Action::click(named("On")),
        ];
        assert_eq!(submissions(&Journey::new("j", steps)), [Submission { entries: 3..5, submit: 5 }]);
    }

    #[test]
    fn expecting_no_error_is_not_expecting_a_complaint() {
        let journey = |action| Journey::new("j", [action]);
        assert!(expects_complaint(&journey(Action::ExpectText("Invalid date".into())), 0));
        assert!(!expects_complaint(&journey(Action::ExpectNoText("Invalid date".into())), 0));
    }

    #[test]
    fn placeholders_are_no_part_of_a_fixed_value() {
        assert_eq!(fixed_part("Trip {{unique}}"), "Trip");
        assert_eq!(fixed_part("{{env.PASSWORD}}"), "");
    }
}
