//! Terminal output and report files, all made from the ledger.

use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ledger::{Observer, Record, Status};

/// `run_report.json`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunReport {
    pub run_id: String,
    pub status: Status,
    pub exit_code: u8,
}

/// The text of `run_report.json`, `junit.xml` and `report.html`, by file name. The same records and saved files always
/// give the same text, so that `audit` can compare.
pub fn render(folder: &Path, records: &[Record]) -> Result<Vec<(&'static str, String)>> {
    unimplemented!()
}

/// Writes the rendered files into the run's folder.
pub fn write(folder: &Path, records: &[Record]) -> Result<RunReport> {
    unimplemented!()
}

/// Live progress on stderr. `label` tells apart runs that share the terminal.
pub fn progress(label: Option<&str>) -> Box<dyn Observer> {
    unimplemented!()
}

/// Prints a finished run on stdout: as JSON, or as a summary with what to do next.
pub fn print(folder: &Path, report: &RunReport, json: bool) {
    unimplemented!()
}

/// Writes `suite_summary.json` and `index.html` into `folder` for the named runs in its subfolders, and prints the
/// summary on stdout: as JSON, or as a table.
pub fn finish_suite(folder: &Path, runs: &[(String, RunReport)], json: bool) -> Result<()> {
    unimplemented!()
}

/// Two screenshots side by side, labelled.
pub fn before_after(before: &[u8], before_label: &str, after: &[u8], after_label: &str) -> Result<Vec<u8>> {
    unimplemented!()
}

/// Text from a page, a model or a user, without secrets and without anything that a terminal or CI log would obey.
pub fn printable(text: &str) -> String {
    crate::redact::text(text)
}
