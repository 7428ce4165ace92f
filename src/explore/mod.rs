//! Walks a served copy as a user would, and tells what another copy does differently.
//!
//! The `walker` chooses `moves` from each `view` of a page, and the `driver` makes them. A `replay` makes them again
//! on another copy, where the `judge` tells defects from what the `diff` shows to be meant. A suspicion counts only
//! once its journey, shrunk by `route`, has passed on one copy and failed on the other.

mod diff;
mod driver;
mod effects;
mod judge;
mod keep;
mod moves;
mod outline;
mod replay;
mod rounds;
mod route;
mod short;
mod survey;
mod values;
mod view;
mod walker;
mod words;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::Picture;

pub use diff::{Diff, File};
pub use driver::hasty;
pub use judge::Charter;
pub use keep::{first_journeys, journey_file};
pub use outline::Outline;
pub use replay::Suspicion;
pub use rounds::{Limits, Login, Round, plain_walk, setting};
pub use short::compare;
pub use survey::{Pair, Shows, Survey};
pub use walker::Itinerary;
pub use words::identifier;

/// What `review` found.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Review {
    pub base: String,
    /// Regressions, each proved in every repeat.
    pub findings: Vec<Finding>,
    /// Differences that are not defects.
    pub changes: Vec<String>,
    /// Suspicions that the runs did not bear out.
    pub withheld: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Finding {
    pub name: String,
    pub description: String,
    /// Relative to the run's folder. Empty for a test case of the team's own suite.
    pub journey_file: String,
    pub steps: Vec<String>,
    pub before: Option<Picture>,
    pub after: Option<Picture>,
    /// The file, line and diff of the hunk that causes it, where one was found.
    pub file: Option<String>,
    pub line: Option<usize>,
    pub hunk: Option<String>,
    pub evidence: Vec<crate::ledger::EvidenceId>,
}
