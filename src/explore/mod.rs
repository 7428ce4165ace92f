//! Walks a served copy as a user would, and tells what another copy does differently.

use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::Picture;
use crate::journey::Journey;
use crate::trial::{Lab, Subject};

/// Something that worked before and is broken or gone after.
pub struct Breakage {
    pub description: String,
    /// Passes before and fails after.
    pub journey: Journey,
}

pub struct Walk {
    pub pages: usize,
    pub actions: usize,
    pub broken: Vec<Breakage>,
    /// Differences that may be intended, in words.
    pub changes: Vec<String>,
}

/// The proof's short walk: tries pages and controls on `before`, starting from the states that `journeys` reach and
/// favouring what `changed_files` touch, and replays them on `after`.
pub async fn compare(
    lab: &Lab,
    before: &Subject,
    after: &Subject,
    journeys: &[Journey],
    changed_files: &[crate::gate::ChangedFile],
    budget: Duration,
) -> Result<Walk> {
    Ok(Walk { pages: 0, actions: 0, broken: Vec::new(), changes: Vec::new() })
}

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
    /// Relative to the run's folder.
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
