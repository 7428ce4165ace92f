//! Remembers what the browser, the gate and people said of earlier edits. It is only ever a hint.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::evidence::JourneyResult;
use crate::ledger::{Ledger, Record};
use crate::patch::Edit;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Recalled {
    pub outcome: Outcome,
    pub edits: Vec<Edit>,
    pub symptom: String,
    /// How like the present symptom it is, from 0 to 1.
    pub score: f64,
    pub run_id: String,
    /// Whether it was judged on the very source, journeys and config that this run has.
    pub same_source: bool,
    /// `local` or `surrealdb`.
    pub store: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Verified,
    Failed,
    GateRefused,
    HumanRejected,
}

/// Outcomes with a similar symptom, best first. A store that fails is a warning in the ledger.
pub async fn recall(config: &Config, failures: &[JourneyResult], ledger: &Ledger) -> Vec<Recalled> {
    Vec::new()
}

/// Stores a run's attempts and decision. Storing the same run again adds nothing twice. Returns warnings.
pub async fn remember(config: &Config, records: &[Record]) -> Vec<String> {
    Vec::new()
}

/// What `doctor` says about the stores: what works, or an error that says how to mend it.
pub async fn examine() -> Result<String> {
    unimplemented!()
}
