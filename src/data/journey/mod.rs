//! Journeys: what a user does and what they should then see.

mod check;
mod file;
mod load;
mod recording;
mod step;
mod write;

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use file::JourneyFile;
pub use load::{files_in, parse};
pub use recording::Recording;
pub use step::{Action, Conditions, DialogAnswer, Locator, Modifier};

pub const DEFAULT_VIEWPORT: [u32; 2] = [1280, 720];

/// A journey with its flows spliced in. Its strings may still hold `{{unique}}` and `{{env.NAME}}`.
#[derive(Clone, Debug, PartialEq)]
pub struct Journey {
    pub name: String,
    pub viewport: [u32; 2],
    pub clock: Option<DateTime<Utc>>,
    /// The absolute path of a Playwright `storageState` file.
    pub storage_state: Option<PathBuf>,
    pub steps: Vec<Step>,
    /// Part of the proof, and never shown to a proposer.
    pub hidden: bool,
    pub position: Option<Position>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    /// Absent in journeys that proofloop made up.
    pub position: Option<Position>,
}

/// A line in a journey file, whose path is relative to the project's folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    pub file: String,
    pub line: usize,
}

impl Journey {
    pub fn new(name: impl Into<String>, actions: impl IntoIterator<Item = Action>) -> Self {
        Journey {
            name: name.into(),
            viewport: DEFAULT_VIEWPORT,
            clock: None,
            storage_state: None,
            steps: actions.into_iter().map(|action| Step { action, position: None }).collect(),
            hidden: false,
            position: None,
        }
    }
}

/// A project's journeys and the flows that they share.
#[derive(Clone, Debug, Default)]
pub struct Suite {
    /// Visible journeys first, then hidden ones.
    pub journeys: Vec<Journey>,
    pub flows: std::collections::BTreeMap<String, Vec<Step>>,
    pub sha256: String,
    /// The names of the journeys that a change brought with it.
    pub added: Vec<String>,
    /// The names of those that it edited or deleted. They are run as they were.
    pub edited: Vec<String>,
}

/// A token that is new for each run of a journey.
pub fn unique_token() -> String {
    format!("{:08x}", fastrand::u32(..))
}
