//! Runs a journey step by step and looks at the page on the way.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::browser::RunOptions;
use crate::data::evidence::JourneyResult;
use crate::data::journey::{Action, Journey, Locator, Step};
use crate::trial::{Subject, Visit};

const LOOK: &str = include_str!("look.js");
const SETTLE: Duration = Duration::from_secs(2);
/// For a page that has shown that it never comes to rest.
const SETTLE_RESTLESS: Duration = Duration::from_millis(300);

pub struct Trace {
    /// The page before each action, by the action's step, and at the end, by the number of steps that passed.
    pub looks: BTreeMap<usize, Look>,
    /// Whether every step passed.
    pub complete: bool,
    pub evidence: JourneyResult,
}

/// A page at rest. The run's `{{unique}}` token reads as that placeholder, so two runs can be compared.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Look {
    /// Relative to the app's base, as `goto` takes it.
    pub url: String,
    pub lines: Vec<String>,
    pub controls: Vec<Control>,
    pub choices: Vec<Choice>,
    /// The number of visible items in each list and table.
    pub lists: Vec<usize>,
    /// Web storage and the cookies that scripts can read.
    pub stored: String,
    /// Whether an element has a `data-proofloop` attribute, which only typed markup can give it.
    pub has_planted_element: bool,
    /// The element that the next step acts on.
    pub target: Option<Target>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Control {
    pub role: String,
    pub name: String,
    /// Enabled, and neither covered nor transparent.
    pub usable: bool,
    /// An overlay that fills most of the window lies over it.
    pub covered: bool,
}

/// A `<select>`.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Choice {
    pub name: String,
    pub options: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Target {
    /// Its name, or else its id.
    pub key: String,
    /// Whether it stands to submit a form that is declared as a POST.
    pub posts: bool,
    pub other_submitters: usize,
    /// Whether it says that it opens something.
    pub discloses: bool,
    /// Whether it is in something that stands over the page.
    pub floats: bool,
    /// Whether it has an on and an off.
    pub switches: bool,
    /// The values and labels that it offers.
    pub options: Vec<(String, String)>,
    /// The free-text fields of its form.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Field {
    pub key: String,
    pub value: String,
}

impl Trace {
    /// The page as `step` finds it. Expectations change nothing, so that is the first look from there on.
    pub fn at(&self, step: usize) -> Option<&Look> {
        self.looks.range(step..).next().map(|(_, look)| look)
    }

    /// The page at the end, if every step passed.
    pub fn end(&self) -> Option<&Look> {
        self.looks.values().next_back().filter(|_| self.complete)
    }

    pub fn target(&self, step: usize) -> Option<&Target> {
        self.looks.get(&step)?.target.as_ref()
    }
}

impl Look {
    pub fn shows(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.lines.iter().any(|line| line.to_lowercase().contains(&text))
    }

    /// Whether nothing that a user could notice or the page could keep has changed.
    pub fn is_like(&self, other: &Look) -> bool {
        self.url == other.url && self.lines == other.lines && self.stored == other.stored
    }

    pub fn path(&self) -> &str {
        super::words::path_of(&self.url)
    }
}

impl Control {
    pub fn locator(&self) -> Locator {
        Locator {
            role: Some(self.role.clone()),
            name: Some(self.name.clone()),
            exact: true,
            nth: Some(0),
            ..Locator::default()
        }
    }
}

/// A tab that is driven step by step. It takes one of the lab's jobs, so no other run may be awaited meanwhile.
pub struct Tour {
    visit: Visit,
    base: url::Url,
    patience: Duration,
}

impl Tour {
    /// Opens a tab with the journey's viewport, clock and storage.
    pub async fn open(subject: &Subject, journey: &Journey, options: &RunOptions) -> Result<Tour> {
        Ok(Tour { visit: subject.open(journey, options).await?, base: subject.url(), patience: SETTLE })
    }

    /// Returns whether the step passed.
    pub async fn take(&mut self, action: &Action) -> Result<bool> {
        Ok(self.visit.step(&Step { action: action.clone(), position: None }).await?.is_none())
    }

    /// Returns whether every step passed.
    pub async fn follow(&mut self, journey: &Journey) -> Result<bool> {
        for step in &journey.steps {
            if !self.take(&step.action).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Stops at the first step that fails. Looks at the page before each action from step `first_look` on.
    pub async fn trace(mut self, journey: &Journey, first_look: usize) -> Result<Trace> {
        let (mut looks, mut passed) = (BTreeMap::new(), 0);
        for Step { action, .. } in &journey.steps {
            if passed >= first_look.max(1) && action.acts() {
                looks.insert(passed, self.look(Some(action)).await?);
            }
            if !self.take(action).await? {
                break;
            }
            passed += 1;
        }
        if let Entry::Vacant(last) = looks.entry(passed) {
            last.insert(self.look(None).await?);
        }
        Ok(Trace { looks, complete: passed == journey.steps.len(), evidence: self.finish().await? })
    }

    pub async fn settle(&mut self) -> Result<()> {
        let started = Instant::now();
        self.visit.settle(self.patience).await?;
        if started.elapsed() >= self.patience {
            self.patience = SETTLE_RESTLESS;
        }
        Ok(())
    }

    /// Calls a script's function in the page at rest.
    pub async fn evaluate(&mut self, function: &str) -> Result<Option<Value>> {
        self.settle().await?;
        self.visit.evaluate(function, Value::Null).await
    }

    pub async fn finish(self) -> Result<JourneyResult> {
        self.visit.finish().await
    }

    /// Waits for the page to come to rest and describes it. A page that cannot answer looks empty.
    pub async fn look(&mut self, next: Option<&Action>) -> Result<Look> {
        self.settle().await?;
        let unique = self.visit.evidence().unique;
        let target = serde_json::to_value(next.and_then(|next| next.resolved(&unique).target().cloned()))?;
        let Some(answer) = self.visit.evaluate(LOOK, target).await? else { return Ok(Look::default()) };
        let json = answer.to_string().replace(&unique, "{{unique}}");
        let mut look: Look = serde_json::from_str(&json).unwrap_or_default();
        let base = self.base[..url::Position::AfterPath].trim_end_matches('/');
        look.url = look.url.strip_prefix(base).unwrap_or(&look.url).to_owned();
        Ok(look)
    }
}
