//! One step of a journey, and the locators that steps use.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Goto(String),
    Reload,
    Back,
    /// Goes on in the tab that opened this popup.
    Opener,
    Resize([u32; 2]),
    WaitMs(u64),
    Click {
        target: Locator,
        position: Option<[f64; 2]>,
        dialog: Option<DialogAnswer>,
        popup: bool,
        modifiers: Vec<Modifier>,
    },
    Drag {
        target: Locator,
        to: Locator,
    },
    DoubleClick(Locator),
    Hover(Locator),
    Check(Locator),
    Uncheck(Locator),
    Fill {
        target: Locator,
        value: String,
    },
    Select {
        target: Locator,
        value: String,
    },
    Press {
        key: String,
        on: Option<Locator>,
    },
    /// The paths are absolute.
    Upload {
        target: Locator,
        files: Vec<PathBuf>,
    },
    Expect {
        target: Locator,
        conditions: Conditions,
    },
    ExpectText(String),
    ExpectNoText(String),
    ExpectUrl(String),
    ExpectTitle(String),
    ExpectRequest {
        method: String,
        path: String,
        status: Option<u16>,
    },
    ExpectDownload {
        name: String,
        text: Option<String>,
    },
    ExpectNoErrors,
}

/// A key that is held down during a click. The names are Playwright's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Modifier {
    Alt,
    Control,
    ControlOrMeta,
    Meta,
    Shift,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DialogAnswer {
    Accept,
    Dismiss,
}

/// Finds elements by exactly one of `role`, `label`, `placeholder`, `text`, `test_id`, `css` and `selector`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Locator {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// With `role`: the accessible name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placeholder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub css: Option<String>,
    /// In the syntax of Playwright's selector engines, for what the other keys cannot say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// Match the whole string, case included.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exact: bool,
    /// Keep only matches that contain this text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_text: Option<String>,
    /// Pick one match, from 0; -1 is the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<i64>,
    /// Search inside this element.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<Box<Locator>>,
    /// Search inside the iframe that this CSS selector finds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<String>,
}

/// What `expect` asks of an element, all holding together. None at all means visible.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visible: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clipped: Option<bool>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attribute: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub style: BTreeMap<String, String>,
}

impl Action {
    pub fn click(target: Locator) -> Self {
        Action::Click { target, position: None, dialog: None, popup: false, modifiers: Vec::new() }
    }

    pub fn is_expectation(&self) -> bool {
        use Action::*;
        matches!(
            self,
            Expect { .. }
                | ExpectText(_)
                | ExpectNoText(_)
                | ExpectUrl(_)
                | ExpectTitle(_)
                | ExpectRequest { .. }
                | ExpectDownload { .. }
                | ExpectNoErrors
        )
    }

    /// Whether the step does something to the page, unlike an expectation or a wait.
    pub fn acts(&self) -> bool {
        !self.is_expectation() && !matches!(self, Action::WaitMs(_))
    }

    /// Whether the step sets a field.
    pub fn enters(&self) -> bool {
        use Action::*;
        matches!(self, Fill { .. } | Select { .. } | Check(_) | Uncheck(_) | Upload { .. })
    }

    /// What the step types or chooses.
    pub fn entry(&self) -> Option<&str> {
        match self {
            Action::Fill { value, .. } | Action::Select { value, .. } => Some(value),
            _ => None,
        }
    }

    pub fn target(&self) -> Option<&Locator> {
        use Action::*;
        match self {
            DoubleClick(target) | Hover(target) | Check(target) | Uncheck(target) => Some(target),
            Click { target, .. } | Fill { target, .. } | Select { target, .. } => Some(target),
            Upload { target, .. } | Drag { target, .. } | Expect { target, .. } => Some(target),
            Press { on, .. } => on.as_ref(),
            _ => None,
        }
    }

    /// The same step with `change` applied to each of its strings, those of its locators too.
    pub fn map_strings(&self, change: &mut impl FnMut(&str) -> String) -> Action {
        use Action::*;
        let mut action = self.clone();
        let (target, strings): (Option<&mut Locator>, Vec<&mut String>) = match &mut action {
            Goto(text) | ExpectText(text) | ExpectNoText(text) | ExpectUrl(text) | ExpectTitle(text) => {
                (None, vec![text])
            }
            ExpectRequest { path, .. } => (None, vec![path]),
            ExpectDownload { name, text } => (None, [name].into_iter().chain(text).collect()),
            Drag { target, to } => (Some(target), to.strings_mut()),
            DoubleClick(target) | Hover(target) | Check(target) | Uncheck(target) => (Some(target), vec![]),
            Click { target, .. } | Upload { target, .. } => (Some(target), vec![]),
            Fill { target, value } | Select { target, value } => (Some(target), vec![value]),
            Press { key, on } => (on.as_mut(), vec![key]),
            Expect { target, conditions: Conditions { text, exact_text, value, attribute, style, .. } } => {
                let single = [text, exact_text, value].into_iter().flatten();
                (Some(target), single.chain(attribute.values_mut()).chain(style.values_mut()).collect())
            }
            Reload | Back | Opener | Resize(_) | WaitMs(_) | ExpectNoErrors => (None, vec![]),
        };
        for string in strings.into_iter().chain(target.into_iter().flat_map(Locator::strings_mut)) {
            *string = change(string);
        }
        action
    }

    /// The step with `{{unique}}` and `{{env.NAME}}` filled in. It may hold secrets, so reports show the original.
    pub fn resolved(&self, unique: &str) -> Action {
        self.map_strings(&mut |text| crate::base::placeholder::fill(text, unique))
    }
}

impl Locator {
    fn strings_mut(&mut self) -> Vec<&mut String> {
        let Locator { name, label, placeholder, text, test_id, css, selector, has_text, frame, within, .. } = self;
        let own = [name, label, placeholder, text, test_id, css, selector, has_text, frame].into_iter().flatten();
        own.chain(within.iter_mut().flat_map(|outer| outer.strings_mut())).collect()
    }
}
