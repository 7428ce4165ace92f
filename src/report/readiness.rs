//! The conditions for `ready_for_human_review`.
//!
//! They are worked out again from the raw records rather than taken from the status, so that a fault in a workflow
//! cannot make a patch ready. Whatever is missing or contradictory fails.

use std::collections::BTreeSet;

use super::assemble::{self, RecordedRun, journey_runs};
use super::evidence;
use super::run_report::{Attempt, Cited, Condition, Review, RunReport};
use crate::base::text::{count, some_of};
use crate::data::record::{Event, EvidenceId, ProbeOutcome, ProofRecord, Side};
use crate::ledger::PATCH_FILE;
use crate::ledger::Record;

/// Why a condition holds and the records that show it, or why it does not.
type Judgement = Result<(String, Vec<EvidenceId>), String>;
type Judge = fn(&Case) -> Judgement;

const CONDITIONS: [(&str, Judge); 6] = [
    ("correctness", correctness),
    ("regression", regression),
    ("patch_policy", patch_policy),
    ("independent_verification", independent_verification),
    ("evidence_integrity", evidence_integrity),
    ("complete_review", complete_review),
];

struct Case<'a> {
    proof: &'a Cited<ProofRecord>,
    attempt: &'a Attempt,
    review: &'a Review,
    records: &'a [Record],
    discrepancies: &'a [String],
}

pub fn conditions(report: &RunReport, review: &Review, records: &[Record], discrepancies: &[String]) -> Vec<Condition> {
    let proved = report.proof.as_ref().zip(report.verified_attempt());
    let case = proved.map(|(proof, attempt)| Case { proof, attempt, review, records, discrepancies });
    let judged = CONDITIONS.into_iter().map(|(name, judge)| {
        let judgement = case.as_ref().map_or_else(|| Err("No patch was proved.".to_owned()), judge);
        let holds = judgement.is_ok();
        let (detail, evidence) = judgement.unwrap_or_else(|why| (why, Vec::new()));
        Condition { name: name.to_owned(), holds, detail, evidence }
    });
    judged.collect()
}

impl Case<'_> {
    fn runs(&self, side: Side) -> impl DoubleEndedIterator<Item = RecordedRun<'_>> {
        let patched_alike =
            move |run: &RecordedRun| side != Side::Candidate || run.attempt == Some(self.attempt.number);
        journey_runs(self.records).filter(move |run| run.side == side && patched_alike(run))
    }

    /// The runs of `name` on one side, if there are enough of them and all ended as `passed` says.
    fn steady(&self, name: &str, side: Side, passed: bool) -> Result<Vec<EvidenceId>, String> {
        let (mut repeats, mut ids) = (BTreeSet::new(), Vec::new());
        for run in self.runs(side) {
            let Some(result) = run.results.iter().find(|result| result.name == name) else { continue };
            if result.passed != passed {
                let did = if result.passed { "passed" } else { "failed" };
                return Err(format!("{name} {did} on {} in {}.", evidence::place(side), run.id));
            }
            repeats.insert(run.repeat);
            ids.push(run.id.clone());
        }
        let needed = self.proof.repeats.max(1) as usize;
        require(repeats.len() >= needed, || {
            format!("{name} has {} of {needed} recorded runs on {}.", repeats.len(), evidence::place(side))
        })?;
        Ok(ids)
    }

    fn last<T>(&self, pick: impl Fn(&Event) -> Option<T>) -> Option<(T, &EvidenceId)> {
        self.records.iter().rev().find_map(|record| Some((pick(&record.event)?, &record.id)))
    }

    fn unrecorded<'a>(&self, mut ids: impl Iterator<Item = &'a EvidenceId>) -> Option<&'a EvidenceId> {
        ids.find(|id| !self.records.iter().any(|record| record.id == **id))
    }
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn correctness(case: &Case) -> Judgement {
    require(!case.proof.fixed.is_empty(), || "The proof names no repaired journey.".into())?;
    let mut cited = Vec::new();
    for name in &case.proof.fixed {
        for id in [case.steady(name, Side::Baseline, false)?, case.steady(name, Side::Candidate, true)?].concat() {
            if !cited.contains(&id) {
                cited.push(id);
            }
        }
    }
    let runs = count(case.proof.repeats as usize, "run");
    Ok((
        format!("{} failed in {runs} without the patch and passed in {runs} with it.", some_of(&case.proof.fixed)),
        cited,
    ))
}

fn regression(case: &Case) -> Judgement {
    let first_run = |side| case.runs(side).rfind(|run| run.repeat == 1);
    let (before, after) =
        first_run(Side::Baseline).zip(first_run(Side::Candidate)).ok_or("A whole run of the journeys is missing.")?;
    let settings = assemble::start(case.records).settings;
    let narrowed = !settings.journeys.is_empty() || settings.shard.is_some();
    for journey in before.results.iter().filter(|journey| journey.passed || !narrowed) {
        let name = &journey.name;
        require(after.results.iter().any(|result| result.name == *name), || format!("{name} was not run again."))?;
        require(!case.attempt.failed_journeys.contains(name), || format!("{name} fails with the patch."))?;
    }
    let detail = match before.results.iter().filter(|journey| journey.passed).count() {
        0 => "No journey got worse; none passed before the patch.".to_owned(),
        green => format!("No journey got worse: the {} that passed before still did.", count(green, "journey")),
    };
    Ok((detail, vec![before.id.clone(), after.id.clone()]))
}

fn patch_policy(case: &Case) -> Judgement {
    let Attempt { patch, refusal, checks, .. } = case.attempt;
    let patch = patch.as_ref().filter(|_| refusal.is_none()).ok_or("The gate did not accept the patch.")?;
    require(!patch.sha256.is_empty() && patch.sha256 == case.proof.patch_sha256, || {
        "The patch that was proved is not the one that the gate accepted.".into()
    })?;
    if let Some(check) = checks.iter().find(|check| !check.passed) {
        return Err(format!("`{}` {}.", check.command, check.ending));
    }
    let checked = if checks.is_empty() { "" } else { ", and the project's checks passed" };
    let cited = std::iter::once(&patch.evidence_id).chain(checks.iter().map(|check| &check.evidence_id));
    Ok((
        format!("The gate accepted the change to {}{checked}.", some_of(&patch.changed_files)),
        cited.cloned().collect(),
    ))
}

fn independent_verification(case: &Case) -> Judgement {
    let probes = &case.attempt.probes;
    if let Some(probe) = probes.iter().find(|probe| probe.outcome == ProbeOutcome::Refused) {
        return Err(format!("The probe {} refused the patch.", probe.name));
    }
    let applied = probes.iter().filter(|probe| probe.outcome != ProbeOutcome::NotApplicable).count();
    require(applied > 0, || "No probe looked for a fake fix.".into())?;
    let warned = match probes.iter().filter(|probe| probe.outcome == ProbeOutcome::Warned).count() {
        0 => String::new(),
        warned => format!("; {warned} warned"),
    };
    let detail = format!("{} looked for a fake fix, and none refused it{warned}.", count(applied, "probe"));
    Ok((detail, vec![case.proof.evidence_id.clone()]))
}

fn evidence_integrity(case: &Case) -> Judgement {
    if let Some(discrepancy) = case.discrepancies.first() {
        return Err(format!("The run's files do not match its record: {discrepancy}"));
    }
    require(!case.proof.evidence.is_empty(), || "The proof cites no evidence.".into())?;
    if let Some(id) = case.unrecorded(case.proof.evidence.iter()) {
        return Err(format!("The proof cites {id}, which is not recorded."));
    }
    let saved = case.last(|event| match event {
        Event::FileSaved { file, sha256 } if file == PATCH_FILE => Some(*sha256 == case.proof.patch_sha256),
        _ => None,
    });
    let (_, saved) =
        saved.filter(|(same, _)| *same).ok_or(format!("{PATCH_FILE} is not the patch that was proved."))?;
    // Only a check made after the proof vouches for the sources that it ran on.
    let checked = case.last(|event| match event {
        Event::IntegrityChecked { baseline_copy_modified, original_modified } => {
            Some(Some((*baseline_copy_modified, *original_modified)))
        }
        Event::Proved { .. } => Some(None),
        _ => None,
    });
    let Some((Some((copy_modified, original_modified)), checked)) = checked else {
        return Err("The sources were not checked after the proof.".into());
    };
    require(!copy_modified && !original_modified, || {
        format!("The proof may be of other code: {}.", evidence::integrity(copy_modified, original_modified))
    })?;
    let detail = "The hash chain and saved files match, and neither the project nor its baseline copy changed.";
    Ok((detail.to_owned(), vec![saved.clone(), checked.clone()]))
}

fn complete_review(case: &Case) -> Judgement {
    let review = case.review;
    let parts = [
        ("cause", review.root_cause.is_empty()),
        ("changed files", review.changed_files.is_empty()),
        ("repaired behaviour", review.behavior_fixed.is_empty()),
        ("verification", review.verification_performed.is_empty()),
    ];
    if let Some((part, _)) = parts.iter().find(|(_, missing)| *missing) {
        return Err(format!("The review lacks its {part}."));
    }
    let finished = case.last(|event| matches!(event, Event::RunFinished { .. }).then_some(()));
    let (_, finished) = finished.ok_or("The run did not finish.")?;
    let claims = count(review.verification_performed.len(), "check");
    Ok((format!("The cause and the change are stated, and each of {claims} cites its record."), vec![finished.clone()]))
}
