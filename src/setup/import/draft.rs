//! A journey in the making, whose steps still know all that was recorded of their elements.

use super::element::Element;
use crate::data::journey::{Action, DEFAULT_VIEWPORT, Journey, Locator};

pub struct Draft {
    pub viewport: [u32; 2],
    pub steps: Vec<DraftStep>,
    /// What the user should know about the translation.
    pub notes: Vec<String>,
    /// Each step that a journey cannot do, and why.
    pub refusals: Vec<String>,
}

pub struct DraftStep {
    /// Its place in the recording, from 1.
    pub number: usize,
    /// It still holds any password that was typed.
    pub action: Action,
    /// The one element that the step is about.
    pub element: Option<Element>,
    pub types_a_secret: bool,
    /// A replay has found the element, so its kind is known.
    pub is_identified: bool,
}

impl Default for Draft {
    fn default() -> Draft {
        Draft { viewport: DEFAULT_VIEWPORT, steps: Vec::new(), notes: Vec::new(), refusals: Vec::new() }
    }
}

impl DraftStep {
    pub fn is_field(&self) -> bool {
        matches!(self.action, Action::Fill { .. } | Action::Select { .. })
    }

    /// The recorder notes a click on a checkbox or radio button as a change of its value.
    pub fn take_as_toggle(&mut self) {
        if let Action::Fill { target, .. } = &self.action {
            (self.action, self.types_a_secret) = (Action::click(target.clone()), false);
        }
    }

    pub fn aim_at(&mut self, locator: Locator) {
        use Action::*;
        if let Click { target, .. } | DoubleClick(target) | Hover(target) = &mut self.action {
            *target = locator;
        } else if let Fill { target, .. } | Select { target, .. } | Expect { target, .. } = &mut self.action {
            *target = locator;
        }
    }
}

impl Draft {
    /// The passwords that were typed, each once.
    pub fn secrets(&self) -> Vec<String> {
        let mut secrets = Vec::new();
        for step in self.steps.iter().filter(|step| step.types_a_secret) {
            match &step.action {
                Action::Fill { value, .. } if !value.is_empty() && !secrets.contains(value) => {
                    secrets.push(value.clone())
                }
                _ => {}
            }
        }
        secrets
    }

    /// The journey with variables in place of passwords, and the notes on it.
    pub fn finish(mut self, name: &str) -> (Journey, Vec<String>) {
        // "on" is the value of a box that names none.
        let boxes = self.steps.iter_mut().filter(|step| !step.is_identified && step.action.entry() == Some("on"));
        boxes.for_each(DraftStep::take_as_toggle);
        for (index, secret) in self.secrets().iter().enumerate() {
            let variable = if index == 0 { "PASSWORD".to_owned() } else { format!("PASSWORD_{}", index + 1) };
            let placeholder = format!("{{{{env.{variable}}}}}");
            self.steps.iter_mut().for_each(|step| conceal(step, secret, &placeholder));
            self.notes
                .push(format!("a typed secret became {placeholder}; set {variable} in the environment or in .env"));
        }
        let actions: Vec<Action> = self.steps.into_iter().map(|step| step.action).collect();
        let lacking = match actions.iter().rposition(Action::is_expectation) {
            None => Some("nothing is asserted"),
            Some(last) => {
                actions[last..].iter().any(Action::acts).then_some("nothing is asserted after the last action")
            }
        };
        self.notes
            .extend(lacking.map(|it| format!("{it}; end the journey with a step such as {{ expect_text = \"…\" }}")));
        (Journey { viewport: self.viewport, ..Journey::new(name, actions) }, self.notes)
    }
}

fn conceal(step: &mut DraftStep, secret: &str, placeholder: &str) {
    let is_field = step.is_field();
    if let Some(element) = &mut step.element
        && step.action.target().is_some_and(|target| target.text.is_some())
    {
        let before = element.locators(is_field).len();
        element.forget_text_with(secret);
        let others = element.locators(is_field);
        if let (true, Some(other)) = (others.len() < before, others.into_iter().next()) {
            step.aim_at(other);
        }
    }
    match &mut step.action {
        Action::Fill { value, .. } if value == secret => *value = placeholder.to_owned(),
        Action::Expect { conditions, .. } if conditions.value.as_deref() == Some(secret) => {
            conditions.value = Some(placeholder.to_owned());
        }
        Action::Goto(path) => {
            let encoded: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            *path = path.replace(&format!("={encoded}"), &format!("={placeholder}"));
        }
        _ => {}
    }
}
