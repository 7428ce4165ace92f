//! The report's `review` block: what a person needs in order to decide, with the record behind each claim.

use super::assemble::attempt_of;
use super::run_report::{Attempt, Cited, Observed, Performed, Review, RunReport, Search};
use super::{evidence, readiness};
use crate::base::text::some_of;
use crate::data::patch::Proposer;
use crate::data::record::{AttemptOutcome, Event, ProbeOutcome, Side, Status};
use crate::ledger::Record;

/// Where a run keeps the journey that a model or agent wrote from a bug report.
const REPORTED_BUG_FILE: &str = "findings/reported_bug.toml";

pub fn block(report: &RunReport, records: &[Record], discrepancies: &[String]) -> Review {
    let attempt = report.verified_attempt().or(report.attempts.last()).map(|attempt| attempt.number);
    let (verification_performed, verification_results) = records
        .iter()
        .filter(|record| verifies(&record.event, attempt))
        .map(evidence::describe)
        .map(|line| {
            let performed = Performed { evidence_id: line.id.clone(), description: line.description };
            (performed, Observed { evidence_id: line.id, result: line.result })
        })
        .unzip();
    let mut review = Review {
        root_cause: root_cause(report),
        changed_files: report.verified_patch().map(|patch| patch.changed_files.clone()).unwrap_or_default(),
        behavior_fixed: report.proof.as_ref().map(|proof| proof.fixed.clone()).unwrap_or_default(),
        verification_performed,
        verification_results,
        remaining_risk: remaining_risk(report),
        ..Review::default()
    };
    review.conditions = readiness::conditions(report, &review, records, discrepancies);
    review.ready_for_human_review = review.conditions.iter().all(|condition| condition.holds);
    review.human_review_action = action(report, review.ready_for_human_review).to_owned();
    review
}

/// Whether the event is a check of the project, or of the patch of `attempt`.
fn verifies(event: &Event, attempt: Option<u32>) -> bool {
    match event {
        Event::JourneysRun { side: Side::Baseline | Side::Live | Side::Base, .. }
        | Event::Reviewed(_)
        | Event::IntegrityChecked { .. } => true,
        Event::JourneysRun { .. }
        | Event::GateRefused { .. }
        | Event::GatePassed { .. }
        | Event::Checked { .. }
        | Event::Probed { .. }
        | Event::Proved { .. } => attempt_of(event) == attempt,
        _ => false,
    }
}

/// The attempts whose edits make up the verified patch.
fn accepted(report: &RunReport) -> impl Iterator<Item = &Attempt> {
    report.attempts.iter().filter(|attempt| {
        report.proof.is_some() && matches!(attempt.outcome, Some(AttemptOutcome::Partial | AttemptOutcome::Verified))
    })
}

/// A diff states no cause, but the search that found its reference has named the breaking change.
pub fn cause_from_history(report: &RunReport) -> Option<&Cited<Search>> {
    let is_diff = report.verified_attempt()?.proposal.as_ref()?.proposer == Proposer::Patch;
    report.proof.as_ref()?.reference.as_ref().filter(|_| is_diff)?;
    report.searches.iter().find(|search| search.proposer == Proposer::History.to_string())
}

/// A proposer's account counts only once its patch is proved. Until then, the cause is what the browser saw.
fn root_cause(report: &RunReport) -> String {
    if let Some(search) = cause_from_history(report) {
        return search.summary.clone();
    }
    let mut stated: Vec<&str> =
        accepted(report).filter_map(|attempt| Some(attempt.proposal.as_ref()?.root_cause.trim())).collect();
    stated.dedup();
    let diagnosed = report.diagnosis.as_ref().map(|diagnosis| diagnosis.summary.clone());
    let found = report.findings().first().map(|finding| finding.description.clone());
    let seen = report.baseline.failures().find_map(|journey| Some(journey.failure.as_ref()?.message.clone()));
    let mut causes = [Some(stated.join(" ").trim().to_owned()), diagnosed, found, seen].into_iter().flatten();
    causes.find(|cause| !cause.is_empty()).unwrap_or_default()
}

/// The proof's own risks, and what else the record shows of this patch that they do not name.
fn remaining_risk(report: &RunReport) -> Vec<String> {
    let Some(proof) = &report.proof else { return Vec::new() };
    let mut risks = proof.remaining_risk.clone();
    let is_unnamed = |subject: &&String| !proof.remaining_risk.iter().any(|risk| risk.contains(subject.as_str()));

    for probe in report.probes.iter().filter(|probe| probe.outcome == ProbeOutcome::Unknown) {
        if is_unnamed(&&probe.result) {
            risks.push(format!("The probe {} could not be run: {}", probe.name, probe.result));
        }
    }
    if report.files.iter().any(|file| file == REPORTED_BUG_FILE) {
        risks.push(format!(
            "No person wrote the journey in {REPORTED_BUG_FILE}. Check that it says what the app should do."
        ));
    }
    let proposals = accepted(report).filter_map(|attempt| attempt.proposal.as_ref());
    let mut rivals: Vec<_> = proposals.flat_map(|proposal| &proposal.rivals).filter(is_unnamed).collect();
    rivals.dedup();
    match rivals.len() {
        0 => {}
        1 => risks.push(format!("Another edit passes the same journeys: {}", rivals[0])),
        _ => risks.push(format!("Other edits pass the same journeys: {}", some_of(&rivals))),
    }
    let failures = report.candidate.iter().flat_map(|candidate| candidate.failures());
    let still_red: Vec<_> = failures.map(|journey| &journey.name).filter(is_unnamed).collect();
    match still_red.len() {
        0 => {}
        1 => risks.push(format!("{} still fails, as it did without the patch.", still_red[0])),
        _ => risks.push(format!("{} still fail, as they did without the patch.", some_of(&still_red))),
    }
    risks
}

/// `RUN` stands for the run's folder, which may move. The terminal and the page put in where it is.
fn action(report: &RunReport, ready: bool) -> &'static str {
    let only_live = || report.baseline.failures().all(|journey| report.fails_only_live(&journey.name));
    let is_undecided = report.main_attempt().is_some_and(|it| it.outcome == Some(AttemptOutcome::Inconclusive));
    if let Some(action) = report.action_of_state() {
        return action;
    }
    match report.status {
        Status::VerifiedAwaitingHumanApproval if ready && report.since.is_some() => {
            "Read the change and its proof, and commit it when you are ready."
        }
        Status::Rejected if report.dispute.is_some() => {
            "Decide whether the disputed journey is wrong. If it is, change it and run `proofloop verify \
             --accept-test-changes`."
        }
        Status::Rejected if report.since.is_some() => {
            "Mend the app in the light of the refusal, and run `proofloop verify` again."
        }
        Status::VerifiedAwaitingHumanApproval if ready && report.scenario.is_some() => {
            "Read the patch and its proof, then run `proofloop approve RUN` or `proofloop reject RUN`. A \
             scenario is a temporary copy, so there is nothing to apply it to."
        }
        Status::VerifiedAwaitingHumanApproval if ready => {
            "Read the patch and its proof, then run `proofloop approve --apply RUN` or \
             `proofloop reject RUN`. Nothing has been applied."
        }
        Status::VerifiedAwaitingHumanApproval => {
            "Do not apply this patch yet: the record does not meet every condition for review. Run \
             `proofloop audit RUN`, or prove it again with `proofloop verify`."
        }
        Status::Healthy => "Nothing needs a decision.",
        Status::Failing if !report.findings().is_empty() => {
            "Read the findings, and keep their journeys as tests. `proofloop review --repair` looks for a fix."
        }
        Status::Failing if report.baseline.side == Some(Side::Live) && only_live() => {
            "Look at the deploy's build, settings and data. The source passes, so there is no patch to prove."
        }
        Status::Failing if report.baseline.side == Some(Side::Live) => {
            "Read the failures. If they also show in the source, `proofloop repair` looks for a fix."
        }
        Status::Failing => "Read the failures, then fix the app or let `proofloop repair` look for a fix.",
        Status::NotFixed if report.unproved_suggestion.is_some() => {
            "The suggestion is not proved, so do not take it on trust. Add a step to the journey that only the right \
             fix passes, and run `proofloop repair` again."
        }
        Status::NotFixed | Status::Inconclusive if is_undecided => {
            "The patch was neither proved nor refused. Mend what kept the proof from a verdict, and run it again."
        }
        Status::NotFixed if report.diagnosis.as_ref().is_none_or(|diagnosis| diagnosis.suspects.is_empty()) => {
            "No patch was proved. Start from the failure, and prove your own fix with `proofloop verify --patch`."
        }
        Status::NotFixed => {
            "No patch was proved. Start from the suspect lines, and prove your own fix with `proofloop verify --patch`."
        }
        Status::Rejected => "Do not apply this patch. Change it in the light of the refusal, and verify it again.",
        Status::Inconclusive if report.change_review.is_some() && report.findings().is_empty() => {
            "Nothing was proved either way. Write a journey that reaches the changed code, and review again."
        }
        Status::Inconclusive => {
            "Nothing was proved either way. A repair needs a journey that fails on the project every time."
        }
        Status::Error => "The run could not be completed. Mend the cause and run it again.",
        Status::Interrupted => "The run was stopped. Run it again, or go on with `proofloop resume RUN`.",
    }
}
