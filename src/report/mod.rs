//! Terminal output and report files, all made from the ledger.

mod assemble;
pub mod brief;
pub mod diff;
mod evidence;
pub mod explain;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod merge;
mod progress;
mod proof;
mod readiness;
mod review;
mod run_report;
#[cfg(test)]
mod sample;
mod state;
mod suite;
mod summary;
#[cfg(test)]
mod tests;
pub mod tone;

use std::io::{IsTerminal, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::text;
use crate::data::record::{Event, Status};
use crate::data::settings::Settings;
use crate::ledger::{self, Record};

pub use progress::progress;
pub use run_report::*;
pub use state::{Choice, NOT_APPLIED, State};
pub use suite::{finish_suite, is_suite, refresh_suite};

pub const JSON_FILE: &str = "run_report.json";
pub const JUNIT_FILE: &str = "junit.xml";
pub const HTML_FILE: &str = "report.html";
const BASELINE_PICTURE: &str = "baseline.png";
const CANDIDATE_PICTURE: &str = "candidate.png";
/// The variations that are listed before the rest is folded.
const LISTED_VARIATIONS: usize = 4;

/// The report that a run's records amount to. Where they hold a proof, the run's files are checked against them.
pub fn build(folder: &Path, records: &[Record]) -> RunReport {
    let proved = records.iter().any(|record| matches!(record.event, Event::Proved { .. }));
    let discrepancies = if proved {
        ledger::discrepancies(folder).unwrap_or_else(|error| vec![format!("{error:#}")])
    } else {
        Vec::new()
    };
    assemble::report(records, &discrepancies)
}

/// Why the run has no patch that is ready for a person's decision, if it has none. The status, the exit code and
/// `approve` all go by this.
pub fn why_not_ready(folder: &Path, records: &[Record]) -> Option<String> {
    let conditions = build(folder, records).review.conditions;
    conditions.into_iter().find(|condition| !condition.holds).map(|condition| condition.detail)
}

/// The text of `run_report.json`, `junit.xml` and `report.html`, by file name. The same records and saved files always
/// give the same text, so that `audit` can compare.
pub fn render(folder: &Path, records: &[Record]) -> Result<Vec<(&'static str, String)>> {
    files(folder, &build(folder, records))
}

/// Writes the rendered files into the run's folder.
pub fn write(folder: &Path, records: &[Record]) -> Result<RunReport> {
    let report = build(folder, records);
    write_files(folder, &report)?;
    Ok(report)
}

/// What to do next, with the run's folder named as a shell needs it.
pub fn next_action(report: &RunReport, folder: &Path) -> String {
    report.review.human_review_action.replace(" RUN`", &format!(" {}`", text::quoted(&text::nearby(folder))))
}

/// Prints a finished run on stdout: as JSON, as a brief, or as a summary with what to do next.
pub fn print(folder: &Path, report: &RunReport, settings: &Settings) {
    // A script that keeps stdout would otherwise fail without a word.
    let is_in_sight = std::io::stdout().is_terminal() && !settings.json;
    if report.status == Status::Error && !is_in_sight {
        eprintln!("error: {}", text::printable(&report.summary));
    }
    say(match settings {
        Settings { json: true, .. } => text::json(report),
        Settings { brief: true, .. } => brief::render(folder, report, brief::SHORT),
        _ => summary::render(folder, report),
    });
}

fn files(folder: &Path, report: &RunReport) -> Result<Vec<(&'static str, String)>> {
    Ok(vec![
        (JSON_FILE, text::json(report)),
        (JUNIT_FILE, junit::render([("", report)])?),
        (HTML_FILE, html::run_page(folder, report, None)?),
    ])
}

fn write_files(folder: &Path, report: &RunReport) -> Result<()> {
    files(folder, report)?.into_iter().try_for_each(|(name, text)| replace_file(folder, name, &text))
}

/// Writes by renaming, so that a reader or a kill never meets half a report.
pub fn replace_file(folder: &Path, name: &str, text: &str) -> Result<()> {
    let (draft, path) = (folder.join(format!(".{name}.{}", std::process::id())), folder.join(name));
    std::fs::write(&draft, text)
        .and_then(|()| std::fs::rename(&draft, &path))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The file that a report names, if it is an ordinary file inside the run's folder. A folder may have come from
/// someone else's CI job, so its record is not trusted to stay inside it.
fn saved_file(folder: &Path, file: &str) -> Option<PathBuf> {
    if !Path::new(file).components().all(|part| matches!(part, Component::Normal(_))) {
        return None;
    }
    let (folder, path) = (folder.canonicalize().ok()?, folder.join(file).canonicalize().ok()?);
    if path.starts_with(folder) && path.is_file() { Some(path) } else { None }
}

/// Prints the text on stdout and ends its last line. A reader that has gone, as after `| head`, is no error.
pub fn say(text: impl std::fmt::Display) {
    let text = text.to_string();
    let _ = writeln!(std::io::stdout(), "{}", text.strip_suffix('\n').unwrap_or(&text));
}
