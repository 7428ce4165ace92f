//! Several runs together: `suite_summary.json`, its page and its closing table.

use std::path::Path;

use anyhow::{Context, Result};
use console::{Alignment, Style, measure_text_width, pad_str};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::proof::Strength;
use super::run_report::{RunReport, Tokens};
use super::tone::Tone;
use super::{JUNIT_FILE, html, junit, replace_file, say};
use crate::base::text::{self, count, duration, nearby, one_line, printable};
use crate::data::record::{ProofStrength, Status};
use crate::data::settings::Shard;
use crate::ledger::{self, SCHEMA_VERSION};

pub const SUMMARY_FILE: &str = "suite_summary.json";
const INDEX_FILE: &str = "index.html";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SuiteSummary {
    pub schema_version: u32,
    pub total: usize,
    pub verified: usize,
    pub healthy: usize,
    pub shard: Option<Shard>,
    /// After `merge`: the shards that were not among its inputs.
    pub missing_shards: Vec<usize>,
    pub scenarios: Vec<Scenario>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Scenario {
    /// Also the name of the run's folder, beside the summary.
    pub name: String,
    pub status: Status,
    pub exit_code: u8,
    pub run_id: String,
    pub summary: String,
    pub baseline: Score,
    pub candidate: Option<Score>,
    /// Who proposed the verified patch.
    pub proposer: Option<String>,
    /// What its proof rests on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof_strength: Option<ProofStrength>,
    /// The last good revision that it was compared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    pub root_cause: String,
    pub changed_files: Vec<String>,
    pub ready_for_human_review: bool,
    pub attempts: usize,
    pub trials: usize,
    pub tokens: Tokens,
    pub duration_ms: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    pub passed: usize,
    pub total: usize,
}

/// Writes `suite_summary.json`, `junit.xml` and `index.html` into `folder` for the named runs in its subfolders, and
/// prints the summary on stdout: as JSON, or as a table.
pub fn finish_suite(folder: &Path, runs: &[(String, RunReport)], shard: Option<Shard>, json: bool) -> Result<()> {
    publish(folder, &SuiteSummary { shard, ..SuiteSummary::of(runs) }, runs, json)
}

pub fn publish(folder: &Path, summary: &SuiteSummary, runs: &[(String, RunReport)], json: bool) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let summary_json = text::json(summary);
    replace_file(folder, SUMMARY_FILE, &summary_json)?;
    replace_file(folder, JUNIT_FILE, &junit::render(runs.iter().map(|(name, report)| (format!("{name}/"), report)))?)?;
    replace_file(folder, INDEX_FILE, &html::suite_page(folder, summary, runs)?)?;
    say(if json { summary_json } else { table(folder, summary) });
    Ok(())
}

pub fn is_suite(folder: &Path) -> bool {
    folder.join(SUMMARY_FILE).is_file()
}

/// Draws the index again of the suite that the run in `run_folder` belongs to, if there is one.
pub fn refresh_suite(run_folder: &Path) -> Result<()> {
    let Some(folder) = run_folder.parent().filter(|folder| is_suite(folder)) else { return Ok(()) };
    let summary: SuiteSummary = serde_json::from_slice(&std::fs::read(folder.join(SUMMARY_FILE))?)?;
    let run = |Scenario { name, .. }: &Scenario| {
        let records = ledger::read(&folder.join(name)).ok()?;
        Some((name.clone(), super::build(&folder.join(name), &records)))
    };
    let runs: Vec<_> = summary.scenarios.iter().filter_map(run).collect();
    replace_file(folder, INDEX_FILE, &html::suite_page(folder, &summary, &runs)?)
}

impl SuiteSummary {
    pub fn of(runs: &[(String, RunReport)]) -> SuiteSummary {
        let with_status = |status| runs.iter().filter(|(_, report)| report.status == status).count();
        SuiteSummary {
            schema_version: SCHEMA_VERSION,
            total: runs.len(),
            verified: with_status(Status::VerifiedAwaitingHumanApproval),
            healthy: with_status(Status::Healthy),
            shard: None,
            missing_shards: Vec::new(),
            scenarios: runs.iter().map(|(name, report)| Scenario::of(name, report)).collect(),
        }
    }

    pub fn is_green(&self) -> bool {
        self.verified + self.healthy == self.total && self.missing_shards.is_empty()
    }

    /// Such as `3 of 3 scenarios verified`.
    pub fn headline(&self) -> String {
        let mut headline = format!("{} of {} verified", self.verified, count(self.total, "scenario"));
        if self.healthy > 0 {
            headline += &format!(", {} healthy", self.healthy);
        }
        for index in &self.missing_shards {
            headline += &format!("; shard {index} is missing");
        }
        headline
    }
}

impl Scenario {
    pub fn of(name: &str, report: &RunReport) -> Scenario {
        Scenario {
            name: name.to_owned(),
            status: report.status,
            exit_code: report.exit_code,
            run_id: report.run_id.clone(),
            summary: report.summary.clone(),
            baseline: Score { passed: report.baseline.passed, total: report.baseline.total },
            candidate: report.candidate.as_ref().map(|run| Score { passed: run.passed, total: run.total }),
            proposer: report.verified_attempt().map(|attempt| attempt.proposer.clone()),
            proof_strength: report.proof_strength,
            reference: report.reference().map(str::to_owned),
            root_cause: report.review.root_cause.clone(),
            changed_files: report.review.changed_files.clone(),
            ready_for_human_review: report.review.ready_for_human_review,
            attempts: report.attempts.len(),
            trials: report.trials,
            tokens: report.tokens,
            duration_ms: report.duration_ms,
        }
    }

    fn strength(&self) -> Option<Strength> {
        Some(Strength::new(self.proof_strength?, self.reference.as_deref()))
    }

    fn cells(&self) -> [String; 8] {
        let score = |score: Score| format!("{}/{}", score.passed, score.total);
        let cells = [
            self.name.clone(),
            score(self.baseline),
            self.candidate.map(score).unwrap_or_default(),
            self.proposer.clone().unwrap_or_default(),
            self.changed_files.join(", "),
            self.strength().map(|strength| strength.label.to_owned()).unwrap_or_default(),
            duration(self.duration_ms),
            self.status.to_string(),
        ];
        cells.map(|cell| if cell.is_empty() { "-".to_owned() } else { one_line(&printable(&cell), 48) })
    }
}

pub(super) fn table(folder: &Path, summary: &SuiteSummary) -> String {
    let header =
        ["Scenario", "Before", "After", "Proposer", "Changed", "Proved by", "Time", "Status"].map(String::from);
    let rows: Vec<_> = summary.scenarios.iter().map(Scenario::cells).collect();
    let width = |column: usize| rows.iter().chain([&header]).map(|row| measure_text_width(&row[column])).max();
    let widths: Vec<usize> = (0..header.len()).filter_map(width).collect();
    let aligned = |row: &[String]| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| pad_str(cell, *width, Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };

    let mut lines = vec![String::new(), format!("  {}", Style::new().dim().apply_to(aligned(&header)))];
    for (scenario, row) in summary.scenarios.iter().zip(&rows) {
        let tone = Tone::from(scenario.status);
        lines.push(format!("{} {}", tone.style().apply_to(tone.mark()), aligned(row)));
    }
    lines.push(String::new());
    for strength in summary.scenarios.iter().filter_map(Scenario::strength) {
        let meaning = printable(&format!("Proved by {}: {}", strength.label, strength.sentence));
        if !lines.contains(&meaning) {
            lines.push(meaning);
        }
    }
    for scenario in summary.scenarios.iter().filter(|scenario| Tone::from(scenario.status) != Tone::Good) {
        lines.push(printable(&format!("{}: {}", scenario.name, scenario.summary)));
    }
    lines.push(Tone::of(summary.is_green()).style().bold().apply_to(summary.headline()).to_string());
    lines.push(format!("Nothing was applied. Evidence: {}\n", printable(&nearby(&folder.join(INDEX_FILE)))));
    lines.join("\n")
}
