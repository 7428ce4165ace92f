//! What is recorded on the way to an edit: what memory recalled, what a model replied, what the gate refused.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::patch::Edit;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Recalled {
    pub outcome: Outcome,
    /// Applied in order to the project as it is on disk.
    pub edits: Vec<Edit>,
    pub symptom: String,
    /// How like the present symptom it is, from 0 to 1.
    pub score: f64,
    pub run_id: String,
    /// Whether it was judged on the very source, journeys and config that this run has.
    pub same_source: bool,
    /// `local` or `surrealdb`.
    pub store: String,
    /// Whether the built-in search first found the edits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guess: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Verified,
    Failed,
    GateRefused,
    HumanRejected,
}

/// The word that reports use.
impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reply {
    /// `PROVIDER:ID`.
    pub model: String,
    /// The text as it came.
    pub raw: String,
    /// Why the text is no answer, if the model refused or was cut off.
    pub fault: Option<String>,
    /// Why the model stopped, in its provider's word.
    pub stop_reason: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub duration_ms: u64,
    /// The run's file that holds the prompt.
    pub prompt_file: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Refusal {
    pub rule: String,
    pub file: String,
    pub line: Option<usize>,
    /// What is wrong. When `find_text` missed, it quotes the nearest real lines.
    pub message: String,
    /// The other rules that the patch breaks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub further: Vec<Refusal>,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.rule, self.message)?;
        self.further.iter().try_for_each(|other| write!(f, "\n{other}"))
    }
}
