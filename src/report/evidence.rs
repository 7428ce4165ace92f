//! Says in a line what each record is of, and what it showed.

use super::run_report::Evidence;
use crate::base::text::{count, duration, some_of, words};
use crate::data::evidence::JourneyResult;
use crate::data::record::{Event, Side};
use crate::ledger::Record;

pub fn describe(record: &Record) -> Evidence {
    let (description, result) = match &record.event {
        Event::RunStarted(start) => (format!("Started `{}`", start.command), format!("run {}", start.run_id)),
        Event::RunResumed => ("Resumed the run".into(), String::new()),
        Event::Provisioned { sandbox_provider, isolation, browser_provider, browser_version } => (
            "Provisioned".into(),
            format!(
                "{browser_provider} browser {browser_version}; sandbox: {sandbox_provider}; isolation: {isolation}"
            ),
        ),
        Event::StageEnded { stage, duration_ms } => {
            (format!("Ended the {} stage", words(stage)), duration(*duration_ms))
        }
        Event::JourneysRun { side, repeat, results, .. } => {
            (format!("Ran {} on {}, run {repeat}", count(results.len(), "journey"), place(*side)), tally(results))
        }
        Event::Diagnosed(diagnosis) => {
            (format!("Ranked {}", count(diagnosis.suspects.len(), "suspect place")), diagnosis.summary.clone())
        }
        Event::MemoryRecalled { hits } => ("Searched earlier outcomes".into(), count(hits.len(), "hit")),
        Event::ModelReplied(reply) => (
            format!("Asked {}", reply.model),
            reply.fault.clone().unwrap_or(format!("{} tokens in, {} out", reply.input_tokens, reply.output_tokens)),
        ),
        Event::Searched { proposer, summary, .. } => (format!("Ended the {proposer} search"), summary.clone()),
        Event::Proposed { attempt, proposal } => {
            (format!("Took attempt {attempt} from {}", proposal.proposer), proposal.root_cause.clone())
        }
        Event::GateRefused { refusal, .. } => (GATED.into(), format!("refused by {refusal}")),
        Event::GatePassed { changed_files, .. } => {
            (GATED.into(), format!("accepted; it changes {}", some_of(changed_files)))
        }
        Event::Checked { result, .. } => (
            format!("Ran `{}` on the patched copy", result.command),
            if result.passed { "passed".into() } else { format!("failed: it {}", result.ending) },
        ),
        Event::Probed { probe, .. } => {
            (probe.description.clone(), format!("{}: {}", words(probe.outcome), probe.result))
        }
        Event::Proved { proof, .. } => {
            let (fixed, runs) = (some_of(&proof.fixed), count(proof.repeats as usize, "run"));
            let strength = proof.strength.map(|it| format!("; strength: {}", words(it))).unwrap_or_default();
            ("Weighed the runs and probes".into(), format!("proved for {fixed}, in {runs} on each side{strength}"))
        }
        Event::AttemptEnded { attempt, outcome, detail } => {
            (format!("Ended attempt {attempt} as {}", words(outcome)), detail.clone())
        }
        Event::Reviewed(review) => {
            (format!("Reviewed the change since {}", review.base), count(review.findings.len(), "proved regression"))
        }
        Event::FileSaved { file, sha256 } => (format!("Saved {file}"), format!("SHA-256 {sha256}")),
        Event::IntegrityChecked { baseline_copy_modified, original_modified } => (
            "Compared the project and its baseline copy with their state at the start".into(),
            integrity(*baseline_copy_modified, *original_modified).into(),
        ),
        Event::Warning { message } => ("Warned".into(), message.clone()),
        Event::RunFinished { status, summary, .. } => (format!("Finished as {}", words(status)), summary.clone()),
        Event::TestsChanged { names } => ("Set edits of the config and tests aside".into(), some_of(names)),
        Event::Disputed { reason } => ("Recorded that a journey is disputed".into(), reason.clone()),
        Event::Decided { decision, by, applied, .. } => (
            format!("Recorded the decision of {by}"),
            format!("{}{}", words(decision), if *applied { " and applied" } else { "" }),
        ),
    };
    Evidence { id: record.id.clone(), at: record.at, description, result }
}

const GATED: &str = "Put the patch through the safety gate";

pub fn place(side: Side) -> &'static str {
    match side {
        Side::Baseline => "the baseline",
        Side::Candidate => "the patched copy",
        Side::Live => "the running site",
        Side::Base => "the base revision",
    }
}

/// Such as `2/3 passed; failed: checkout`.
pub fn tally(results: &[JourneyResult]) -> String {
    let failed: Vec<&str> = results.iter().filter(|result| !result.passed).map(|result| &*result.name).collect();
    let score = format!("{}/{} passed", results.len() - failed.len(), results.len());
    if failed.is_empty() { score } else { format!("{score}; failed: {}", some_of(&failed)) }
}

pub fn integrity(baseline_copy_modified: bool, original_modified: bool) -> &'static str {
    match (baseline_copy_modified, original_modified) {
        (false, false) => "neither changed",
        (true, false) => "the baseline copy changed during the run",
        (false, true) => "the project changed during the run",
        (true, true) => "the project and its baseline copy changed during the run",
    }
}
