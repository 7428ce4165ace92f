//! Where the evidence points in the source.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
