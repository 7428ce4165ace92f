//! The conditions for `ready_for_human_review`.
//!
//! They are worked out again from the raw records rather than taken from the status, so that a fault in a workflow
//! cannot make a patch ready. Whatever is missing or contradictory fails.

use std::collections::BTreeSet;

use super::assemble::{self, RecordedRun, journey_runs};
use super::evidence;
use super::run_report::{Attempt, Cited, Condition, Review, RunReport};
use crate::base::text::{count, some_of};
use crate::data::record::{Event, EvidenceId, ProbeOutcome, ProofRecord, RunStart, Side};
use crate::ledger::PATCH_FILE;
use crate::ledger::Record;

/// Why a condition holds and the records that show it, or why it does not.
type Judgement = Result<(String, Vec<EvidenceId>), String>;
type Judge = fn(&Facts) -> Judgement;

const CONDITIONS: [(&str, Judge); 6] = [
    ("correctness", correctness),
    ("regression", regression),
    ("patch_policy", patch_policy),
    ("independent_verification", independent_verification),
    ("evidence_integrity", evidence_integrity),
    ("complete_review", complete_review),
];

struct Facts<'a> {
    proof: &'a Cited<ProofRecord>,
    attempt: &'a Attempt,
    review: &'a Review,
    records: &'a [Record],
    discrepancies: &'a [String],
}

pub fn conditions(report: &RunReport, review: &Review, records: &[Record], discrepancies: &[String]) -> Vec<Condition> {
    let proved = report.proof.as_ref().zip(report.verified_attempt());
    let facts = proved.map(|(proof, attempt)| Facts { proof, attempt, review, records, discrepancies });
    let judged = CONDITIONS.into_iter().map(|(name, judge)| {
        let judgement = facts.as_ref().map_or_else(|| Err("No patch was proved.".to_owned()), judge);
        let holds = judgement.is_ok();
        let (detail, evidence) = judgement.unwrap_or_else(|why| (why, Vec::new()));
        Condition { name: name.to_owned(), holds, detail, evidence }
    });
    judged.collect()
}

impl Facts<'_> {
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
            if result.unknown.is_some() {
                continue;
            }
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

fn correctness(facts: &Facts) -> Judgement {
    require(!facts.proof.fixed.is_empty(), || "The proof names no repaired journey.".into())?;
    let mut cited = Vec::new();
    for name in &facts.proof.fixed {
        for id in [facts.steady(name, Side::Baseline, false)?, facts.steady(name, Side::Candidate, true)?].concat() {
            if !cited.contains(&id) {
                cited.push(id);
            }
        }
    }
    let runs = count(facts.proof.repeats as usize, "run");
    Ok((
        format!("{} failed in {runs} without the patch and passed in {runs} with it.", some_of(&facts.proof.fixed)),
        cited,
    ))
}

fn regression(facts: &Facts) -> Judgement {
    let first_run = |side| facts.runs(side).rfind(|run| run.repeat == 1);
    let (before, after) =
        first_run(Side::Baseline).zip(first_run(Side::Candidate)).ok_or("A whole run of the journeys is missing.")?;
    let RunStart { settings, since, .. } = assemble::start(facts.records);
    // These runs may leave a failure as it was.
    let narrowed = !settings.journeys.is_empty() || settings.shard.is_some() || since.is_some();
    for journey in before.results.iter().filter(|journey| journey.passed || !narrowed) {
        let name = &journey.name;
        require(after.results.iter().any(|result| result.name == *name), || format!("{name} was not run again."))?;
        require(!facts.attempt.failed_journeys.contains(name), || format!("{name} fails with the patch."))?;
    }
    let detail = match before.results.iter().filter(|journey| journey.passed).count() {
        0 => "No journey got worse; none passed before the patch.".to_owned(),
        green => format!("No journey got worse: the {} that passed before still did.", count(green, "journey")),
    };
    Ok((detail, vec![before.id.clone(), after.id.clone()]))
}

fn patch_policy(facts: &Facts) -> Judgement {
    let Attempt { patch, refusal, checks, .. } = facts.attempt;
    let patch = patch.as_ref().filter(|_| refusal.is_none()).ok_or("The gate did not accept the patch.")?;
    require(!patch.sha256.is_empty() && patch.sha256 == facts.proof.patch_sha256, || {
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

fn independent_verification(facts: &Facts) -> Judgement {
    let probes = &facts.attempt.probes;
    if let Some(probe) = probes.iter().find(|probe| probe.outcome == ProbeOutcome::Refused) {
        return Err(format!("The probe {} refused the patch.", probe.name));
    }
    let could_look = |outcome| !matches!(outcome, ProbeOutcome::NotApplicable | ProbeOutcome::Unknown);
    let applied = probes.iter().filter(|probe| could_look(probe.outcome)).count();
    if applied == 0 {
        // Such a proof is weak, and its strength says so. `proof.require` decides whether it is enough.
        require(facts.proof.strength.is_some(), || "No probe looked for a fake fix.".into())?;
        let detail = "No experiment could be made, so the proof rests on the journeys alone.";
        return Ok((detail.to_owned(), vec![facts.proof.evidence_id.clone()]));
    }
    let warned = match probes.iter().filter(|probe| probe.outcome == ProbeOutcome::Warned).count() {
        0 => String::new(),
        warned => format!("; {warned} warned"),
    };
    let detail = format!("{} looked for a fake fix, and none refused it{warned}.", count(applied, "probe"));
    Ok((detail, vec![facts.proof.evidence_id.clone()]))
}

fn evidence_integrity(facts: &Facts) -> Judgement {
    if let Some(discrepancy) = facts.discrepancies.first() {
        return Err(format!("The run's files do not match its record: {discrepancy}"));
    }
    require(!facts.proof.evidence.is_empty(), || "The proof cites no evidence.".into())?;
    if let Some(id) = facts.unrecorded(facts.proof.evidence.iter()) {
        return Err(format!("The proof cites {id}, which is not recorded."));
    }
    let saved = facts.last(|event| match event {
        Event::FileSaved { file, sha256 } if file == PATCH_FILE => Some(*sha256 == facts.proof.patch_sha256),
        _ => None,
    });
    let (_, saved) =
        saved.filter(|(same, _)| *same).ok_or(format!("{PATCH_FILE} is not the patch that was proved."))?;
    // Only a check made after the proof vouches for the sources that it ran on.
    let checked = facts.last(|event| match event {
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

fn complete_review(facts: &Facts) -> Judgement {
    let review = facts.review;
    let parts = [
        ("cause", review.root_cause.is_empty()),
        ("changed files", review.changed_files.is_empty()),
        ("repaired behaviour", review.behavior_fixed.is_empty()),
        ("verification", review.verification_performed.is_empty()),
    ];
    if let Some((part, _)) = parts.iter().find(|(_, missing)| *missing) {
        return Err(format!("The review lacks its {part}."));
    }
    let finished = facts.last(|event| matches!(event, Event::RunFinished { .. }).then_some(()));
    let (_, finished) = finished.ok_or("The run did not finish.")?;
    let claims = count(review.verification_performed.len(), "check");
    Ok((format!("The cause and the change are stated, and each of {claims} cites its record."), vec![finished.clone()]))
}
