//! Runs journeys in Chromium and returns evidence. No other module sees CDP.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use url::Url;

use crate::cleanup::Cleanup;
use crate::evidence::{Failure, JourneyResult, Picture};
use crate::journey::{Journey, Step};
use crate::settings::Settings;

pub struct Browser {}

/// A fresh browser context with one page, driven step by step.
pub struct Tab {}

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The time for one step.
    pub timeout: Duration,
    pub patience: Patience,
    /// Sent to the app's origin only.
    pub headers: Vec<(String, String)>,
    pub allow_hosts: Option<Vec<String>>,
    pub pictures: Pictures,
    /// Collect elements, listeners, style rules and missed lookups.
    pub diagnostics: bool,
    pub coverage: bool,
    /// Bodies to serve instead of the app's own, by URL path. Status and headers stay the app's.
    pub swapped_responses: Vec<(String, Arc<Vec<u8>>)>,
}

/// When a step that does not hold has failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Patience {
    /// Once the page has been still for a moment. Only for screening, since it can be wrong.
    Hasty,
    /// Once the page can no longer change.
    #[default]
    Normal,
    /// At the timeout.
    Patient,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pictures {
    #[default]
    Never,
    OnFailure,
    AtEnd,
    EveryStep,
}

impl Browser {
    /// Launches or connects to the chosen browser. `cleanup` ends it.
    pub async fn start(settings: &Settings, cleanup: &Cleanup) -> Result<Browser> {
        unimplemented!()
    }

    /// The provider that is really in use.
    pub fn provider(&self) -> &'static str {
        unimplemented!()
    }

    pub fn version(&self) -> String {
        unimplemented!()
    }

    /// What the user should hear once, such as a fall back to the local browser.
    pub fn notices(&self) -> Vec<String> {
        unimplemented!()
    }

    /// An error means that the browser itself is gone. Anything that a page does is a failed journey.
    pub async fn run(&self, journey: &Journey, base: &Url, options: &RunOptions) -> Result<JourneyResult> {
        unimplemented!()
    }

    /// Opens a blank page with the journey's viewport, clock and storage, and runs none of its steps.
    pub async fn open(&self, journey: &Journey, base: &Url, options: &RunOptions) -> Result<Tab> {
        unimplemented!()
    }
}

impl Tab {
    /// Performs a step, filling in its placeholders. The tab stays usable after a failure.
    pub async fn step(&mut self, step: &Step) -> Result<Option<Failure>> {
        unimplemented!()
    }

    /// Waits until the page has stopped changing, or `limit` has passed.
    pub async fn settle(&mut self, limit: Duration) -> Result<()> {
        unimplemented!()
    }

    /// Calls `function`, the source of a JavaScript function, in the main frame as `function(engine, argument)`.
    /// `engine` has `role(element)`, `name(element)`, `isVisible(element)`, `isEnabled(element)` and
    /// `locate(locator)`, which returns the matching elements. `None` means that the page could not answer.
    pub async fn evaluate(&mut self, function: &str, argument: serde_json::Value) -> Result<Option<serde_json::Value>> {
        unimplemented!()
    }

    pub async fn picture(&mut self) -> Result<Option<Picture>> {
        unimplemented!()
    }

    /// The evidence so far: steps, requests, console, exceptions and dialogs, and the `unique` token.
    pub fn evidence(&self) -> JourneyResult {
        unimplemented!()
    }

    /// Closes the context. Dropping the tab closes it too.
    pub async fn finish(self) -> Result<JourneyResult> {
        unimplemented!()
    }
}

/// What `doctor` says about the chosen browser: what works, or an error that says how to mend it.
pub async fn examine(settings: &Settings) -> Result<String> {
    unimplemented!()
}
