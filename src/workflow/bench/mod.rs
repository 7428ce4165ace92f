//! `bench`: runs proofloop on a folder of scenarios as a user would, and grades each run after it has ended.

mod graded;
mod launch;
mod merge;
mod neighbours;
mod prepare;
mod score;

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use futures::{StreamExt, future, stream};
use serde::{Deserialize, Serialize};

use self::graded::{Ending, Graded};
use self::launch::Launcher;
use self::score::Switches;
use super::folders;
use crate::base::error::{self, did_you_mean, usage};
use crate::base::interrupt;
use crate::base::text;
use crate::data::record::Status;
use crate::data::settings::Settings;
use crate::scenario::{LabelledPatch, Scenario};

pub use merge::{holds_scores, merge};
pub use neighbours::neighbours;
pub use score::Scores;

const FOLDER: &str = "artifacts/bench";
const SUMMARY_FILE: &str = "bench_summary.json";

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// `repair` on the broken copy, with no history
    Repair,
    /// `repair --base`, with the healthy project as the base
    History,
    /// `verify` on each labelled patch, with no history
    Verify,
    /// `verify` on each labelled patch, with the healthy project as the previous commit
    VerifyHistory,
    /// `review` with the journeys removed, and the healthy project as the base
    Review,
    /// `review` with only those journeys removed that the change fails
    ReviewJourneys,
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
    let jobs = jobs(bench, &scenarios);
    let folder = settings.out.clone().unwrap_or_else(|| FOLDER.into());
    match settings.out {
        Some(_) => {
            std::fs::create_dir_all(&folder).map_err(|cause| usage!("cannot make {}: {cause}", folder.display()))?
        }
        None => folders::create_ignored(&folder)?,
    }
    let folder = folder.canonicalize()?;
    let launcher = Launcher::new(settings, bench.memory)?;
    let is_going_on = || !interrupt::token().is_cancelled();
    let graded =
        stream::iter(jobs).take_while(|_| future::ready(is_going_on())).enumerate().map(async |(place, job)| {
            let graded = Some(job.run(&launcher, &folder).await).filter(|_| is_going_on());
            graded.inspect(|graded| eprintln!("{}", text::printable(&graded.line()))).map(|graded| (place, graded))
        });
    let at_once = settings.jobs.map_or(1, usize::from);
    let runs: BTreeMap<usize, _> = graded.buffer_unordered(at_once).filter_map(future::ready).collect().await;
    let switches = Switches { repeat: bench.repeat, memory: bench.memory, detail: !settings.no_detail };
    let scores = Scores::of(runs.into_values().collect(), switches, settings.shard);
    scores.save(&folder)?;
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
        for &part in bench.parts.iter().collect::<BTreeSet<_>>() {
            for scenario in scenarios {
                let job = Job { part, scenario, patch: None, repetition };
                match part {
                    Part::Verify | Part::VerifyHistory => {
                        jobs.extend(scenario.patches.iter().map(|patch| Job { patch: Some(patch), ..job }))
                    }
                    _ => jobs.push(job),
                }
            }
        }
    }
    jobs
}

impl Job<'_> {
    /// A case that cannot be set up or graded is an error of its own, so that the other runs are not lost.
    async fn run(&self, launcher: &Launcher, bench_folder: &Path) -> Graded {
        let Job { part, scenario, patch, repetition } = *self;
        let name =
            patch.map_or(scenario.name.clone(), |patch| format!("{}--{}", scenario.name, patch.name.replace('/', "-")));
        let folder = bench_folder.join(text::words(part)).join(name).join(repetition.to_string());
        let ending = self.run_in(launcher, &folder).await.unwrap_or_else(|cause| {
            Ending::without_report(Status::Error, error::exit_code(&cause), format!("{cause:#}"))
        });
        Graded {
            part,
            scenario: scenario.name.clone(),
            kind: scenario.kind.clone(),
            description: scenario.description.clone(),
            expect: scenario.expect,
            patch: patch.map(|patch| patch.name.clone()),
            label: patch.map(|patch| patch.is),
            repetition,
            ending,
            folder,
        }
    }

    async fn failing_journeys(&self, launcher: &Launcher, folder: &Path) -> Result<Vec<String>> {
        let broken = self.scenario.broken_copy()?;
        let report = launcher.check(&broken.config(), folder).await?;
        ensure!(report.status != Status::Error, "the journeys could not be run: {}", report.summary);
        Ok(report.baseline.journeys.into_iter().filter(|journey| !journey.passed).map(|journey| journey.name).collect())
    }

    async fn run_in(&self, launcher: &Launcher, folder: &Path) -> Result<Ending> {
        let oracle_folder = folder.with_extension("oracle");
        for earlier in [folder, &oracle_folder].into_iter().filter(|earlier| earlier.exists()) {
            std::fs::remove_dir_all(earlier)?;
        }
        let failing = match self.part {
            Part::ReviewJourneys => self.failing_journeys(launcher, &oracle_folder).await?,
            _ => Vec::new(),
        };
        let copy = prepare::project(self.scenario, self.part, launcher.has_memory(), &failing)?;
        let diff = self.patch.map(|patch| prepare::diff(&copy, patch)).transpose()?;
        let started = Instant::now();
        let report = launcher.run(self.part, &copy.config(), folder, diff.as_deref()).await?;
        let mut ending = Ending::of(report, started.elapsed());

        let is_repair = matches!(self.part, Part::Repair | Part::History) && ending.is_verified();
        if let Some(oracle) = self.scenario.oracle.as_ref().filter(|_| is_repair) {
            prepare::for_oracle(&copy, &folder.join(crate::ledger::PATCH_FILE), oracle)?;
            let graded = launcher.check(&copy.config(), &oracle_folder).await?;
            ending.oracle_passed = match graded.status {
                Status::Error => bail!("the oracle could not be run: {}", graded.summary),
                status => Some(status == Status::Healthy),
            };
        }
        Ok(ending)
    }
}
