//! The commands that make a run, or work on one's folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use url::Url;

use super::args::{DecisionArgs, VerifyArgs, WhichRun};
use super::say;
use crate::base::input::{self, MEGABYTE};
use crate::base::redact;
use crate::base::text;
use crate::data::record::Decision;
use crate::data::settings::Settings;
use crate::report;
use crate::workflow::{self, Finished, Plan, Session, Since};

const LARGEST_ISSUE: u64 = MEGABYTE;
const LARGEST_DIFF: u64 = 16 * MEGABYTE;

pub async fn check(settings: Settings, url: Option<Url>) -> Result<u8> {
    if let Some(password) = url.as_ref().and_then(Url::password) {
        redact::register(&percent_encoding::percent_decode_str(password).decode_utf8_lossy());
    }
    let plan = Plan { command: "check", settings: settings.clone(), url, ..Plan::default() };
    Ok(printed(&workflow::execute(plan, workflow::check).await?, &settings))
}

pub async fn repair(settings: Settings, base: Option<String>, issue: Option<PathBuf>) -> Result<u8> {
    let issue = issue.map(|file| input::read_text(&stdin_or(&file), "bug report", LARGEST_ISSUE)).transpose();
    let journeys_optional = !matches!(issue, Ok(None));
    let plan = Plan { command: "repair", settings: settings.clone(), base, journeys_optional, ..Plan::default() };
    Ok(printed(&workflow::execute(plan, async |run| workflow::repair(run, issue?.as_deref()).await).await?, &settings))
}

pub async fn verify(settings: Settings, args: VerifyArgs) -> Result<u8> {
    let plan = Plan { command: "verify", settings: settings.clone(), base: args.base, ..Plan::default() };
    let finished = match &args.patch {
        Some(patch) => {
            let diff = input::read_bytes(&stdin_or(patch), "patch", LARGEST_DIFF);
            Box::pin(workflow::execute(plan, async |run| workflow::verify(run, &diff?).await)).await?
        }
        None => {
            let since = Since::new(&settings, args.since.as_deref().unwrap_or("HEAD"), args.accept_test_changes)?;
            Box::pin(workflow::verify_tree(Session::default(), plan, since)).await?
        }
    };
    Ok(printed(&finished, &settings))
}

pub fn dispute(settings: &Settings, which: &WhichRun, reason: &str) -> Result<u8> {
    say(workflow::dispute(&workflow::find_run(settings, which.run.as_deref())?, reason)?);
    Ok(0)
}

pub async fn resume(settings: Settings, which: WhichRun) -> Result<u8> {
    let folder = workflow::find_run(&settings, which.run.as_deref())?;
    Ok(printed(&workflow::resume::resume(&folder, &settings).await?, &settings))
}

pub async fn audit(settings: Settings, which: WhichRun, rerun: bool) -> Result<u8> {
    let folder = workflow::find_run(&settings, which.run.as_deref())?;
    let faults = workflow::audit::audit(&folder)?;
    if rerun && faults.is_empty() {
        return Ok(printed(&workflow::audit::rerun(&folder, &settings).await?, &settings));
    }
    match (settings.json, &faults[..]) {
        (true, _) => say(format_args!("{:#}", json!({ "run": folder, "intact": faults.is_empty(), "faults": faults }))),
        (false, []) => say(format_args!("The files in {} match their record.", folder.display())),
        (false, _) => {
            say(format_args!("The files in {} do not match their record:", folder.display()));
            faults.iter().for_each(|fault| say(format_args!("  {}", text::printable(fault))));
        }
    }
    Ok(u8::from(!faults.is_empty()))
}

pub async fn decide(settings: Settings, args: DecisionArgs, decision: Decision, apply: bool) -> Result<u8> {
    let folder = workflow::find_run(&settings, args.run.run.as_deref())?;
    let told = workflow::decide_for(&folder, settings.config.as_deref(), decision, args.note, apply).await?;
    match settings.json {
        true => say(std::fs::read_to_string(folder.join(report::JSON_FILE))?.trim_end()),
        false => say(text::printable(&told)),
    }
    Ok(0)
}

/// Prints the run and returns its exit code.
fn printed(Finished { folder, report }: &Finished, settings: &Settings) -> u8 {
    report::print(folder, report, settings);
    report.exit_code
}

fn stdin_or(file: &Path) -> PathBuf {
    if file == Path::new("-") { "/dev/stdin".into() } else { file.to_owned() }
}
