//! The lines of `events.jsonl`. Each ends with the hash of its own text, which includes the hash of the line before.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::{Event, FILE_NAME, Record, SCHEMA_VERSION};
use crate::base::error::usage;
use crate::base::hash;

const HASH_KEY: &str = ",\"hash\":\"";

#[derive(Default)]
pub(super) struct Chain {
    pub records: Vec<Record>,
    /// The last line's hash.
    pub head: String,
    /// The bytes of whole lines. A killed run may leave part of one more.
    pub length: u64,
    /// Where the chain breaks.
    pub faults: Vec<String>,
}

/// The line for a record, and its hash.
pub(super) fn link(mut record: Value, previous: &str) -> (String, String) {
    record["prev"] = previous.into();
    let text = record.to_string();
    let open = &text[..text.len() - 1];
    let hash = hash::sha256(open);
    (format!("{open}{HASH_KEY}{hash}\"}}\n"), hash)
}

pub(super) fn read(folder: &Path) -> Result<Chain> {
    let bytes = std::fs::read(folder.join(FILE_NAME))
        .map_err(|cause| usage!("{} is not a run's folder: cannot read its {FILE_NAME}: {cause}", folder.display()))?;
    let mut chain = Chain::default();
    for (index, line) in bytes.split_inclusive(|byte| *byte == b'\n').enumerate() {
        let Some(text) = line.strip_suffix(b"\n").map(String::from_utf8_lossy) else {
            if matches!(
                chain.records.last().map(|it| &it.event),
                Some(Event::RunFinished { .. } | Event::Decided { .. })
            ) {
                chain.faults.push(format!("{FILE_NAME} has text after its last record"));
            }
            break;
        };
        chain.length += line.len() as u64;
        let value: Value = serde_json::from_str(&text).unwrap_or_default();
        let place = format!("line {} of {FILE_NAME}", index + 1);
        let hash = value["hash"].as_str().unwrap_or_default().to_owned();
        let hashed = text.strip_suffix(&format!("{HASH_KEY}{hash}\"}}")).map(hash::sha256);
        if hashed.as_ref() != Some(&hash) {
            chain.faults.push(format!("{place} was changed after it was recorded"));
        } else if value["prev"] != chain.head.as_str() {
            chain.faults.push(format!("{place} does not follow the line before it"));
        } else if index == 0 && value["schema_version"].as_u64() > Some(SCHEMA_VERSION.into()) {
            return Err(usage!("the run in {} was made by a newer proofloop; upgrade to open it", folder.display()));
        }
        chain.head = hash;
        match serde_json::from_value(value) {
            Ok(record) => chain.records.push(record),
            Err(cause) => chain.faults.push(format!("{place} is not a record: {cause}")),
        }
    }
    Ok(chain)
}
