//! `--scenario`: the repair loop on projects that were broken on purpose, each in a fresh sandbox.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, future, stream};

use super::{Plan, execute, folders, repair};
use crate::base::interrupt;
use crate::data::record::Status;
use crate::data::settings::{SandboxChoice, Settings};
use crate::report::{self, RunReport};
use crate::scenario::Scenario;

/// Runs the scenario called `name`, or all the bundled ones, and returns the exit code.
pub async fn run(name: &str, settings: &Settings) -> Result<u8> {
    let mut scenarios = if name == "all" { Scenario::bundled()? } else { vec![Scenario::find(name)?] };
    if let Some(shard) = settings.shard {
        scenarios = shard.take(scenarios);
    }
    let folder = settings.out.clone().unwrap_or_else(|| folders::SUITE.into());
    if settings.out.is_none() {
        folders::create_ignored(&folder)?;
    }
    // One local run already keeps the cores busy; cloud sandboxes bring their own.
    let default_jobs = if settings.sandbox == SandboxChoice::Local { 1 } else { scenarios.len().max(1) };
    let runs = stream::iter(&scenarios).take_while(|_| future::ready(!interrupt::token().is_cancelled()));
    let runs = runs.map(async |scenario| {
        let copy = scenario.broken_copy()?;
        let (config, out) = (Some(copy.config()), Some(folder.join(&scenario.name)));
        let plan = Plan {
            command: "repair",
            settings: Settings { config, out, ..settings.clone() },
            scenario: Some(scenario.name.clone()),
            ..Plan::default()
        };
        let finished = execute(plan, async |run| repair(run, None).await).await?;
        anyhow::Ok((scenario.name.clone(), finished.report))
    });
    let runs: Vec<(String, RunReport)> =
        runs.buffered(settings.jobs.map_or(default_jobs, usize::from)).try_collect().await?;
    report::finish_suite(&folder, &runs, settings.shard, settings.json)?;
    let worst = runs.iter().map(|(_, report)| report.exit_code).max().unwrap_or(0);
    Ok(if interrupt::token().is_cancelled() { Status::Interrupted.exit_code() } else { worst })
}
