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

impl Diagnosis {
    /// A known suspect that overlaps one of these gives way to it, and leaves it its reasons.
    pub fn put_first(&mut self, mut surest: Vec<Suspect>) {
        for sure in &mut surest {
            let overlaps = |it: &mut Suspect| {
                it.file == sure.file && it.first_line <= sure.last_line && sure.first_line <= it.last_line
            };
            let reasons: Vec<String> = self.suspects.extract_if(.., overlaps).flat_map(|it| it.reasons).collect();
            sure.reasons.extend(reasons);
        }
        self.suspects.splice(0..0, surest);
    }
}
