//! What `review` found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::EvidenceId;
use crate::base::text::{count, some_of};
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
    /// Absent if no code changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<Reach>,
}

/// The places where a change differs in code, by whether the review ran them. Each is named as `FILE:LINE`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reach {
    pub ran: usize,
    pub not_run: Vec<String>,
    /// Coverage cannot be taken there, as in a template or in a bundle without a source map.
    pub unknown: Vec<String>,
}

impl Reach {
    /// Whether it is known that none of the changed code ran.
    pub fn is_nil(&self) -> bool {
        self.ran == 0 && self.unknown.is_empty()
    }
}

/// As sentences.
impl std::fmt::Display for Reach {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Reach { ran, not_run, unknown } = self;
        write!(f, "Changed code was seen to run in {ran} of {}.", count(ran + not_run.len() + unknown.len(), "place"))?;
        for (heading, places) in [("Not run", not_run), ("Cannot be watched", unknown)] {
            if !places.is_empty() {
                write!(f, " {heading}: {}.", some_of(places))?;
            }
        }
        Ok(())
    }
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
