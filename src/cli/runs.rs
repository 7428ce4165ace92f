//! The commands that make a run, or work on one's folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use url::Url;

use super::args::{DecisionArgs, WhichRun};
use super::say;
use crate::base::input::{self, MEGABYTE};
use crate::base::redact;
use crate::base::text;
use crate::data::record::Decision;
use crate::data::settings::Settings;
use crate::report;
use crate::workflow::{self, Finished, Plan};

const LARGEST_ISSUE: u64 = MEGABYTE;
const LARGEST_DIFF: u64 = 16 * MEGABYTE;

pub async fn check(settings: Settings, url: Option<Url>) -> Result<u8> {
    if let Some(password) = url.as_ref().and_then(Url::password) {
        redact::register(&percent_encoding::percent_decode_str(password).decode_utf8_lossy());
    }
    let json = settings.json;
    let plan = Plan { command: "check", settings, url, ..Plan::default() };
    Ok(printed(&workflow::execute(plan, workflow::check).await?, json))
}

pub async fn repair(settings: Settings, base: Option<String>, issue: Option<PathBuf>) -> Result<u8> {
    let issue = issue.map(|file| input::read_text(&stdin_or(&file), "bug report", LARGEST_ISSUE)).transpose();
    let json = settings.json;
    let journeys_optional = !matches!(issue, Ok(None));
    let plan = Plan { command: "repair", settings, base, journeys_optional, ..Plan::default() };
    Ok(printed(&workflow::execute(plan, async |run| workflow::repair(run, issue?.as_deref()).await).await?, json))
}

pub async fn verify(settings: Settings, patch: &Path, base: Option<String>) -> Result<u8> {
    let diff = input::read_bytes(&stdin_or(patch), "patch", LARGEST_DIFF);
    let json = settings.json;
    let plan = Plan { command: "verify", settings, base, ..Plan::default() };
    Ok(printed(&workflow::execute(plan, async |run| workflow::verify(run, &diff?).await).await?, json))
}

pub async fn resume(settings: Settings, which: WhichRun) -> Result<u8> {
    let folder = workflow::find_run(&settings, which.run.as_deref())?;
    Ok(printed(&workflow::resume::resume(&folder, &settings).await?, settings.json))
}

pub async fn audit(settings: Settings, which: WhichRun, rerun: bool) -> Result<u8> {
    let folder = workflow::find_run(&settings, which.run.as_deref())?;
    let faults = workflow::audit::audit(&folder)?;
    if rerun && faults.is_empty() {
        return Ok(printed(&workflow::audit::rerun(&folder, &settings).await?, settings.json));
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
fn printed(Finished { folder, report }: &Finished, json: bool) -> u8 {
    report::print(folder, report, json);
    report.exit_code
}

fn stdin_or(file: &Path) -> PathBuf {
    if file == Path::new("-") { "/dev/stdin".into() } else { file.to_owned() }
}
