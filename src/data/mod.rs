//! The plain data that the other layers pass around: config, journeys, evidence, edits and the ledger's records.

pub mod config;
pub mod evidence;
pub mod journey;
pub mod patch;
pub mod record;
pub mod settings;
