//! A run's typed events, appended to `events.jsonl` and chained by hash.

mod event;

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::evidence::{JourneyResult, Picture};

pub use event::{AttemptOutcome, Decision, Event, RunStart, Side, Stage, Status};

pub const SCHEMA_VERSION: u32 = 1;
pub const FILE_NAME: &str = "events.jsonl";

/// A record's id, such as `e12`.
pub type EvidenceId = String;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub id: EvidenceId,
    pub at: DateTime<Utc>,
    #[serde(flatten)]
    pub event: Event,
}

/// Shows a run as it goes.
pub trait Observer: Send + Sync {
    fn recorded(&self, record: &Record);
    /// What is happening right now. It is not recorded.
    fn progress(&self, text: &str);
}

pub struct Ledger {}

impl Ledger {
    pub fn folder(&self) -> &Path {
        unimplemented!()
    }

    /// Appends the event with its secrets masked.
    pub fn record(&self, event: Event) -> Result<EvidenceId> {
        unimplemented!()
    }

    /// Saves the results' pictures and records the results.
    pub fn record_journeys(
        &self,
        side: Side,
        attempt: Option<u32>,
        repeat: u32,
        results: &[JourneyResult],
    ) -> Result<EvidenceId> {
        unimplemented!()
    }

    /// Writes a file into the run's folder and records its hash. The caller masks secrets.
    pub fn save(&self, file: &str, bytes: &[u8]) -> Result<EvidenceId> {
        unimplemented!()
    }

    /// Saves the picture under a name made from its hash, and notes that in it.
    pub fn save_picture(&self, picture: &mut Picture) -> Result<()> {
        unimplemented!()
    }

    /// Records a warning, unless the same one is already recorded.
    pub fn warn(&self, message: impl Into<String>) {
        unimplemented!()
    }

    pub fn progress(&self, text: &str) {
        unimplemented!()
    }

    /// Everything recorded so far. In a resumed run it begins with what was recorded before.
    pub fn records(&self) -> Vec<Record> {
        unimplemented!()
    }
}

/// Reads a run's records without judging them.
pub fn read(folder: &Path) -> Result<Vec<Record>> {
    unimplemented!()
}

/// What is wrong with a run's hash chain or its saved files. Empty if they match their record.
pub fn discrepancies(folder: &Path) -> Result<Vec<String>> {
    unimplemented!()
}
