//! `audit`: checks a run's folder against its record, and can prove its patch again from scratch.

use std::path::Path;

use anyhow::Result;

use super::resume::{recorded_plan, unchanged_inputs};
use super::{Finished, Plan, execute, folders, verify};
use crate::base::error::usage;
use crate::data::record::{AttemptOutcome, Event, Status};
use crate::data::settings::Settings;
use crate::ledger::{self, PATCH_FILE, Record};
use crate::{git, report};

/// Files that vouch for a fix, so that one which no record covers is a fault.
const VERDICT_FILES: [&str; 4] = [PATCH_FILE, "baseline.png", "candidate.png", "before_after.png"];

/// Each way in which the run's files do not match its record.
pub fn audit(folder: &Path) -> Result<Vec<String>> {
    let mut faults = ledger::discrepancies(folder)?;
    let records = ledger::read(folder)?;
    let Ok(start) = ledger::start_of(&records) else {
        faults.push(format!("{} does not say how the run started", ledger::FILE_NAME));
        return Ok(faults);
    };
    let saved = ledger::saved_files(&records);
    let unrecorded = VERDICT_FILES.iter().filter(|file| folder.join(file).exists() && !saved.contains_key(*file));
    faults.extend(unrecorded.map(|file| format!("{file} is not in the record")));
    match ledger::status_of(&records) {
        None => faults.push("the record has no ending: the run was killed, is still going, or lines were cut".into()),
        Some(Status::VerifiedAwaitingHumanApproval)
            if proved_patch(&records).is_none_or(|proved| saved.get(PATCH_FILE) != Some(&proved)) =>
        {
            faults.push(format!("{PATCH_FILE} is not the patch that was proved"));
        }
        Some(_) => {}
    }
    if faults.is_empty() {
        for (file, text) in report::render(folder, &records)? {
            let Ok(found) = std::fs::read_to_string(folder.join(file)) else {
                faults.push(format!("{file} is missing"));
                continue;
            };
            // Another release words its reports differently, but must agree on the facts.
            let matches =
                found == text || (start.proofloop_version != env!("CARGO_PKG_VERSION") && same_facts(&found, &text));
            if !matches {
                faults.push(format!("{file} is not what the record gives"));
            }
        }
    }
    Ok(faults)
}

/// Proves the run's patch again, as a new run.
pub async fn rerun(folder: &Path, now: &Settings) -> Result<Finished> {
    let records = ledger::read(folder)?;
    let start = ledger::start_of(&records)?;
    if ledger::status_of(&records) != Some(Status::VerifiedAwaitingHumanApproval) {
        return Err(usage!("run {} has no verified patch to prove again", start.run_id));
    }
    let diff = std::fs::read(folder.join(PATCH_FILE))?;
    let (plan, _scenario) = recorded_plan(start, "verify", now)?;
    let project = unchanged_inputs(&plan, start, folder)?.config.folder;
    let runs = folder.join("reruns");
    let out = now.out.clone().filter(|out| out.canonicalize().ok().as_deref() != Some(folder));
    let settings = Settings { out: out.or(Some(runs.join(folders::new_run_id()))), no_memory: true, ..plan.settings };
    let patch_is_guess = proved_a_guess(&records);
    // A name such as `main` may have moved since, and this clone may lack the commit.
    let mut bases = proved_reference(&records).into_iter().chain(plan.base.clone());
    let base = bases.find(|base| git::resolve(&project, base).is_ok());
    execute(Plan { settings, base, patch_is_guess, ..plan }, async |run| verify(run, &diff).await).await
}

/// The last good revision that the run's proof rests on.
fn proved_reference(records: &[Record]) -> Option<String> {
    records.iter().rev().find_map(|record| match &record.event {
        Event::Proved { proof, .. } => proof.reference.clone(),
        _ => None,
    })
}

/// The hash of the patch that the run's proof is about.
fn proved_patch(records: &[Record]) -> Option<&str> {
    records.iter().rev().find_map(|record| match &record.event {
        Event::Proved { proof, .. } => Some(proof.patch_sha256.as_str()),
        _ => None,
    })
}

/// Whether any of the attempts that make up the proved patch was a guess.
fn proved_a_guess(records: &[Record]) -> bool {
    let mut is_guess = false;
    records.iter().any(|record| match &record.event {
        Event::Proposed { proposal, .. } => {
            is_guess = proposal.is_guess();
            false
        }
        Event::AttemptEnded { outcome: AttemptOutcome::Partial | AttemptOutcome::Verified, .. } => is_guess,
        _ => false,
    })
}

fn same_facts(found: &str, rendered: &str) -> bool {
    const FACTS: [&str; 5] = ["/run_id", "/status", "/baseline/passed", "/candidate/passed", "/review/changed_files"];
    let [found, rendered] =
        [found, rendered].map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap_or_default());
    FACTS.iter().all(|fact| found.pointer(fact) == rendered.pointer(fact))
}
