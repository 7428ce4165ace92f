//! What `review` found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::EvidenceId;
use crate::data::evidence::Picture;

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
    pub evidence: Vec<EvidenceId>,
}
