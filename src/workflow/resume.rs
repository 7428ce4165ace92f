//! `resume`: goes on with a run that was killed or could not go on, from its record.

use std::path::Path;

use anyhow::{Context, Result};

use super::repair::ISSUE_FILE;
use super::run::Inputs;
use super::session::Session;
use super::verify::SUBMITTED_FILE;
use super::{Finished, Plan, Run, integrity, repair, verify};
use crate::base::error::usage;
use crate::data::record::{Event, RunStart, Status};
use crate::data::settings::Settings;
use crate::ledger::{self, Ledger, Record};
use crate::scenario::{Scenario, ScenarioCopy};

/// `now` are this invocation's flags. Only those that no run records are used.
pub async fn resume(folder: &Path, now: &Settings) -> Result<Finished> {
    let records = ledger::read(folder)?;
    let start = ledger::start_of(&records)?;
    // A full disk or a browser that died can be mended. Mending a usage error makes it another run.
    let could_not_run = |record: &Record| matches!(record.event, Event::RunFinished { exit_code: 3, .. });
    let is_final = |status: &Status| *status != Status::Interrupted && !records.last().is_some_and(could_not_run);
    if let Some(status) = ledger::status_of(&records).filter(is_final) {
        return Err(usage!("run {} has already finished, as {status}", start.run_id));
    }
    let command = ["repair", "verify"].into_iter().find(|command| *command == start.command).ok_or_else(|| {
        usage!("only `repair` and `verify` can be resumed; run `proofloop {}` again instead", start.command)
    })?;
    if let Some(fault) = ledger::discrepancies(folder)?.first() {
        return Err(usage!("run {} does not match its record: {fault}", start.run_id));
    }
    let (plan, _scenario) = recorded_plan(start, command, now)?;
    let ledger = Ledger::reopen(folder, plan.observer())?;
    let inputs = unchanged_inputs(&plan, start, folder)?;
    let saved = |file| ledger::saved_files(&records).contains_key(file).then(|| std::fs::read(folder.join(file)));
    let issue = saved(ISSUE_FILE).transpose()?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let diff = saved(SUBMITTED_FILE).transpose()?;
    if command == "verify" && diff.is_none() {
        return Err(usage!("run {} stopped before it had kept its patch; run `proofloop verify` again", start.run_id));
    }
    crate::base::interrupt::token();
    ledger.record(Event::RunResumed)?;
    let story = async |run: &Run| match &diff {
        Some(diff) => verify(run, diff).await,
        None => repair(run, issue.as_deref()).await,
    };
    Run::new(Session::default(), plan, inputs, ledger).tell(story).await
}

/// The plan that a run began with. A bundled scenario is unpacked again, and lasts as long as the second value.
pub(super) fn recorded_plan(
    start: &RunStart,
    command: &'static str,
    now: &Settings,
) -> Result<(Plan, Option<ScenarioCopy>)> {
    if let Some(since) = &start.since {
        return Err(usage!("run {} judged a working tree; run `proofloop verify --since {since}` again", start.run_id));
    }
    let copy = match (&start.scenario, &now.config) {
        (Some(name), None) => {
            Some(Scenario::find(name).context("cannot set up the run's scenario again")?.broken_copy()?)
        }
        _ => None,
    };
    let config = now.config.clone().or(copy.as_ref().map(ScenarioCopy::config)).unwrap_or(start.config_path.clone());
    let settings =
        Settings { config: Some(config), cdp_url: now.cdp_url.clone(), brief: now.brief, ..start.settings.clone() };
    let (scenario, base) = (start.scenario.clone(), start.base.clone());
    let patch_is_guess = start.patch_is_guess;
    Ok((Plan { command, settings, scenario, base, patch_is_guess, journeys_optional: true, ..Plan::default() }, copy))
}

/// The project, if it is what the run began with.
pub(super) fn unchanged_inputs(plan: &Plan, start: &RunStart, folder: &Path) -> Result<Inputs> {
    let outputs = [start.output_files.clone(), integrity::output_files(), vec![folder.to_owned()]].concat();
    let inputs = Inputs::load(plan, &outputs)?;
    let parts = [
        ("config has", inputs.config.sha256 != start.config_sha256),
        ("journeys have", inputs.suite.sha256 != start.journeys_sha256),
        ("source has", inputs.manifest.sha256() != start.source_sha256),
    ];
    match parts.into_iter().find(|(_, changed)| *changed) {
        Some((what, _)) => Err(usage!("the {what} changed since run {} began; start a new run", start.run_id)),
        None => Ok(inputs),
    }
}
