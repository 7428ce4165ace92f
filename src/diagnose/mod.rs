//! Ranks the places in the source that the evidence points to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::JourneyResult;
use crate::journey::Journey;
use crate::source::Source;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Diagnosis {
    /// What the browser saw go wrong, in a sentence or two.
    pub summary: String,
    /// Most suspect first.
    pub suspects: Vec<Suspect>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Suspect {
    pub file: String,
    /// Counted from 1, both included.
    pub first_line: usize,
    pub last_line: usize,
    pub score: f64,
    pub reasons: Vec<String>,
    pub excerpt: String,
}

/// `results` are those of the visible journeys, passing ones too. `issue` is a bug report, and untrusted.
pub fn diagnose(source: &Source, journeys: &[Journey], results: &[JourneyResult], issue: Option<&str>) -> Diagnosis {
    Diagnosis::default()
}
