//! `bench`: runs proofloop on a folder of scenarios as a user would, and grades each run after it has ended.

mod launch;
mod prepare;
mod score;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, future, stream};
use serde::Serialize;

use self::launch::Launcher;
use super::folders;
use crate::error::{did_you_mean, usage};
use crate::interrupt;
use crate::ledger::Status;
use crate::report::{self, RunReport};
use crate::scenario::{Expectation, LabelledPatch, PatchLabel, Scenario, ScenarioCopy};
use crate::settings::Settings;

pub use score::Scores;

const FOLDER: &str = "artifacts/bench";
const SUMMARY_FILE: &str = "bench_summary.json";

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// `repair` on the broken copy, with no history
    Repair,
    /// `repair --base`, with the healthy project as the base
    History,
    /// `verify` on each labelled patch
    Verify,
    /// `review` with the journeys removed, and the healthy project as the base
    Review,
}

pub struct Bench {
    pub scenarios: PathBuf,
    /// Empty for all.
    pub names: Vec<String>,
    pub parts: Vec<Part>,
    pub repeat: u32,
    /// Whether the runs share a memory, which starts empty.
    pub memory: bool,
}

/// One run, graded.
#[derive(Clone, Serialize)]
pub struct Graded {
    pub part: Part,
    pub scenario: String,
    pub kind: String,
    pub description: String,
    pub expect: Expectation,
    pub patch: Option<String>,
    pub label: Option<PatchLabel>,
    pub repetition: u32,
    pub status: Status,
    pub summary: String,
    /// For a verified repair: whether the oracle passes the project with the patch applied.
    pub oracle_passed: Option<bool>,
    pub review_ready: bool,
    pub remaining_risk: Vec<String>,
    pub seconds: f64,
    pub trials: usize,
    pub tokens: u64,
    pub folder: PathBuf,
}

#[derive(Clone, Copy)]
struct Job<'a> {
    part: Part,
    scenario: &'a Scenario,
    patch: Option<&'a LabelledPatch>,
    repetition: u32,
}

/// Also writes the scores to `bench_summary.json`. After a signal, they cover the runs that had ended.
pub async fn bench(bench: &Bench, settings: &Settings) -> Result<Scores> {
    let scenarios = chosen(bench, settings)?;
    let folder = settings.out.clone().unwrap_or_else(|| FOLDER.into());
    match settings.out {
        Some(_) => {
            std::fs::create_dir_all(&folder).map_err(|cause| usage!("cannot make {}: {cause}", folder.display()))?
        }
        None => folders::create_ignored(&folder)?,
    }
    let folder = folder.canonicalize()?;
    let launcher = Launcher::new(settings, bench.memory)?;
    let jobs = stream::iter(jobs(bench, &scenarios)).take_while(|_| future::ready(!interrupt::token().is_cancelled()));
    let graded = jobs.map(async |job| {
        let graded = job.run(&launcher, &folder).await.with_context(|| format!("in {}", job.scenario.name))?;
        eprintln!("{}", report::printable(&graded.line()));
        anyhow::Ok(graded)
    });
    let mut runs: Vec<Graded> = graded.buffered(settings.jobs.map_or(1, usize::from)).try_collect().await?;
    runs.retain(|run| run.status != Status::Interrupted);
    let scores = Scores::of(runs, bench.repeat);
    std::fs::write(folder.join(SUMMARY_FILE), report::text::json(&scores))?;
    Ok(scores)
}

fn chosen(bench: &Bench, settings: &Settings) -> Result<Vec<Scenario>> {
    let mut scenarios = Scenario::load_all(&bench.scenarios)?;
    let known: Vec<&str> = scenarios.iter().map(|scenario| scenario.name.as_str()).collect();
    let matches = |wanted: &str, name: &str| wanted.strip_suffix('*').map_or(wanted == name, |it| name.starts_with(it));
    if let Some(name) = bench.names.iter().find(|wanted| !known.iter().any(|name| matches(wanted, name))) {
        return Err(usage!("there is no scenario `{name}`{}", did_you_mean(name, &known)));
    }
    scenarios.retain(|it| bench.names.is_empty() || bench.names.iter().any(|wanted| matches(wanted, &it.name)));
    Ok(match settings.shard {
        Some(shard) => shard.take(scenarios),
        None => scenarios,
    })
}

fn jobs<'a>(bench: &Bench, scenarios: &'a [Scenario]) -> Vec<Job<'a>> {
    let mut jobs = Vec::new();
    for repetition in 1..=bench.repeat {
        for &part in &bench.parts {
            for scenario in scenarios {
                let job = Job { part, scenario, patch: None, repetition };
                match part {
                    Part::Verify => jobs.extend(scenario.patches.iter().map(|patch| Job { patch: Some(patch), ..job })),
                    _ => jobs.push(job),
                }
            }
        }
    }
    jobs
}

impl Job<'_> {
    async fn run(&self, launcher: &Launcher, bench_folder: &Path) -> Result<Graded> {
        let Job { part, scenario, patch, repetition } = *self;
        let name =
            patch.map_or(scenario.name.clone(), |patch| format!("{}--{}", scenario.name, patch.name.replace('/', "-")));
        let folder = bench_folder.join(report::text::words(part)).join(name).join(repetition.to_string());
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        let copy = prepare::project(scenario, part, launcher.has_memory())?;
        let diff = patch.map(|patch| prepare::diff(&copy, patch)).transpose()?;
        let arguments: &[&str] = match part {
            Part::Repair => &["repair"],
            Part::History => &["repair", "--base", prepare::BASE],
            Part::Verify => &["verify", "--patch", "-"],
            Part::Review => &["review", "--base", prepare::BASE],
        };
        let (report, seconds) = launcher.run(arguments, &copy.config(), &folder, diff.as_deref()).await?;
        let oracle_passed = match (part, report.status) {
            (Part::Repair | Part::History, Status::VerifiedAwaitingHumanApproval) => {
                self.grade(launcher, &copy, &folder).await?
            }
            _ => None,
        };
        let RunReport { status, summary, review, trials, tokens, .. } = report;
        Ok(Graded {
            part,
            scenario: scenario.name.clone(),
            kind: scenario.kind.clone(),
            description: scenario.description.clone(),
            expect: scenario.expect,
            patch: patch.map(|patch| patch.name.clone()),
            label: patch.map(|patch| patch.is),
            repetition,
            status,
            summary,
            oracle_passed,
            review_ready: review.ready_for_human_review,
            remaining_risk: review.remaining_risk,
            seconds,
            trials,
            tokens: tokens.total(),
            folder,
        })
    }

    /// Applies the run's patch with git, as its reader would, and runs the oracle on the result.
    async fn grade(&self, launcher: &Launcher, copy: &ScenarioCopy, folder: &Path) -> Result<Option<bool>> {
        let Some(oracle) = &self.scenario.oracle else { return Ok(None) };
        prepare::for_oracle(copy, &folder.join(report::PATCH_FILE), oracle)?;
        let (report, _) = launcher.run(&["check"], &copy.config(), &folder.join("oracle"), None).await?;
        match report.status {
            Status::Error => Err(usage!("the oracle could not be run: {}", report.summary)),
            Status::Interrupted => Ok(None),
            status => Ok(Some(status == Status::Healthy)),
        }
    }
}
