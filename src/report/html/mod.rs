//! The review page and the suite's index.

use std::path::Path;

use anyhow::Result;

use super::run_report::RunReport;
use super::suite::SuiteSummary;

pub fn run_page(_folder: &Path, report: &RunReport) -> Result<String> {
    page(&format!("{}\n{}", report.status, report.summary))
}

pub fn suite_page(_folder: &Path, summary: &SuiteSummary, _runs: &[(String, RunReport)]) -> Result<String> {
    page(&summary.headline())
}

fn page(text: &str) -> Result<String> {
    let template = "<!doctype html><meta charset=utf-8><title>proofloop</title><pre>{{ text }}</pre>";
    Ok(minijinja::Environment::new().render_named_str("page.html", template, minijinja::context!(text => text))?)
}
