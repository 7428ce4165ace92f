//! Every type that a ledger stores. Stored runs must stay readable: add fields and variants, never rename or remove.

mod attempt;
mod diagnosis;
mod event;
mod proof;
mod review;

pub use attempt::*;
pub use diagnosis::*;
pub use event::*;
pub use proof::*;
pub use review::*;

/// The file of a run's folder that holds its records.
pub const EVENTS_FILE: &str = "events.jsonl";

/// A record's id, such as `e12`.
pub type EvidenceId = String;
