//! Why an attempt did not succeed.

use serde::Deserialize;

use crate::browser::cdp::CallError;
use crate::browser::clip;
use crate::data::evidence::{Element, FailureKind};
use crate::data::journey::Locator;

pub type Attempt<T = ()> = Result<T, Stop>;

pub enum Stop {
    Obstructed(Box<Obstruction>),
    /// proofloop cannot go on.
    Error(anyhow::Error),
}

/// Why a step does not hold. Its text comes from the page, and is neither masked nor cut yet.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Obstruction {
    pub kind: FailureKind,
    pub why: String,
    /// Waiting cannot help.
    pub fatal: bool,
    pub expected: String,
    pub actual: String,
    /// The elements that `why` ends by speaking of.
    pub elements: Vec<Element>,
    #[serde(skip)]
    pub about: About,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum About {
    /// `why` goes on from the name of the element that was sought.
    #[default]
    Target,
    Page,
    /// The page was between documents, so the attempt says nothing about it.
    Nothing,
}

impl Obstruction {
    pub fn target(kind: FailureKind, why: impl Into<String>) -> Obstruction {
        Obstruction { kind, why: why.into(), ..Obstruction::default() }
    }

    pub fn page(kind: FailureKind, why: impl Into<String>) -> Obstruction {
        Obstruction { about: About::Page, ..Obstruction::target(kind, why) }
    }

    pub fn between_documents() -> Obstruction {
        Obstruction {
            about: About::Nothing,
            ..Obstruction::target(FailureKind::Navigation, "the page keeps navigating")
        }
    }

    pub fn fatal(self) -> Obstruction {
        Obstruction { fatal: true, ..self }
    }

    pub fn comparing(self, expected: impl Into<String>, actual: impl Into<String>) -> Obstruction {
        Obstruction { expected: expected.into(), actual: actual.into(), ..self }
    }

    pub fn sentence(&self, sought: Option<&Locator>) -> String {
        let subject = sought.filter(|_| self.about == About::Target).map(|locator| format!("{} ", in_words(locator)));
        let elements = self.elements.iter().map(markup).collect::<Vec<_>>().join(", ");
        clip(format!("{}{} {elements}", subject.unwrap_or_default(), self.why).trim_end(), 800)
    }
}

impl From<Obstruction> for Stop {
    fn from(obstruction: Obstruction) -> Stop {
        Stop::Obstructed(Box::new(obstruction))
    }
}

impl From<CallError> for Stop {
    fn from(error: CallError) -> Stop {
        match error {
            CallError::Disconnected => Stop::Error(error.into()),
            CallError::Refused(_) => Obstruction::between_documents().into(),
        }
    }
}

/// A locator as a person would say it.
pub fn in_words(locator: &Locator) -> String {
    let Locator { role, name, label, placeholder, text, test_id, css, has_text, nth, within, frame, .. } = locator;
    let say = |words: &str, value: &Option<String>| value.as_ref().map(|value| format!("{words}{}", quoted(value)));
    let parts = [
        role.as_ref().map(|role| format!("the {role}")),
        say("", name),
        say("the field labelled ", label),
        say("the field with the placeholder ", placeholder),
        say("the text ", text),
        say("the element with the test id ", test_id),
        say("the element ", css),
        say("the element ", &locator.selector),
        say("with the text ", has_text),
        nth.map(|nth| format!("(nth = {nth})")),
        within.as_ref().map(|outer| format!("in {}", in_words(outer))),
        say("in the frame ", frame),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", clip(text, 120).replace('\n', " "))
}

/// An element's start tag with the attributes that identify it, and the beginning of its text.
pub fn markup(element: &Element) -> String {
    let attributes: String = ["id", "class", "name", "type", "role", "aria-label", "data-testid", "href"]
        .iter()
        .filter_map(|name| Some(format!(" {name}=\"{}\"", clip(element.attributes.get(*name)?, 60))))
        .take(3)
        .collect();
    match element.text.as_str() {
        "" => format!("<{}{attributes}>", element.tag),
        text => format!("<{0}{attributes}>{1}</{0}>", element.tag, clip(text, 50)),
    }
}
