//! Folds a run's records into its report.

use std::collections::BTreeSet;

use super::run_report::*;
use super::{evidence, review};
use crate::data::evidence::JourneyResult;
use crate::data::patch::{Proposal, Proposer};
use crate::data::record::{AttemptOutcome, Event, Reply, RunStart, Side, Stage, Status};
use crate::ledger::{Record, SCHEMA_VERSION};

/// `discrepancies` say where the run's files do not match its record.
pub fn report(records: &[Record], discrepancies: &[String]) -> RunReport {
    let mut report = unfinished(records);
    for record in records {
        note_run(&mut report, record);
        note_attempt(&mut report, record);
    }
    report.trials = report.searches.iter().map(|search| search.trials).sum();
    report.tokens = report.model_replies.iter().map(|reply| Tokens::from(&reply.fact)).sum();
    report.outside_hosts = journey_runs(records)
        .flat_map(|run| run.results.iter().flat_map(|result| result.outside_hosts.iter().cloned()))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    choose_sides(&mut report, records);
    report.unproved_suggestion = unproved_suggestion(&report);
    report.review = review::block(&report, records, discrepancies);
    if report.review.ready_for_human_review {
        report.proof_strength = report.proof.as_ref().and_then(|proof| proof.strength);
    }
    report
}

fn unproved_suggestion(report: &RunReport) -> Option<Cited<UnprovedSuggestion>> {
    let attempt = report.main_attempt()?;
    if report.status != Status::NotFixed || attempt.outcome != Some(AttemptOutcome::Unproved) {
        return None;
    }
    let suggestion = UnprovedSuggestion {
        attempt: attempt.number,
        proposer: attempt.proposer.clone(),
        diff: attempt.patch.as_ref()?.diff.clone(),
        reason: attempt.detail.clone(),
    };
    Some(Cited { fact: suggestion, evidence_id: attempt.evidence_id.clone() })
}

/// A `JourneysRun` record.
#[derive(Clone, Copy)]
pub struct RecordedRun<'a> {
    pub id: &'a String,
    pub side: Side,
    pub attempt: Option<u32>,
    pub repeat: u32,
    pub results: &'a [JourneyResult],
}

pub fn journey_runs(records: &[Record]) -> impl DoubleEndedIterator<Item = RecordedRun<'_>> {
    records.iter().filter_map(|record| match &record.event {
        Event::JourneysRun { side, attempt, repeat, results } => {
            Some(RecordedRun { id: &record.id, side: *side, attempt: *attempt, repeat: *repeat, results })
        }
        _ => None,
    })
}

/// The attempt that a record is part of.
pub fn attempt_of(event: &Event) -> Option<u32> {
    match event {
        Event::JourneysRun { attempt, .. } => *attempt,
        Event::Proposed { attempt, .. }
        | Event::GateRefused { attempt, .. }
        | Event::GatePassed { attempt, .. }
        | Event::Checked { attempt, .. }
        | Event::Probed { attempt, .. }
        | Event::Proved { attempt, .. }
        | Event::AttemptEnded { attempt, .. } => Some(*attempt),
        _ => None,
    }
}

pub fn start(records: &[Record]) -> RunStart {
    let recorded = records.iter().find_map(|record| match &record.event {
        Event::RunStarted(start) => Some(RunStart::clone(start)),
        _ => None,
    });
    recorded.unwrap_or_default()
}

const KILLED: &str = "The run has no recorded ending: it was killed, or is still going.";

fn unfinished(records: &[Record]) -> RunReport {
    let start = start(records);
    RunReport {
        schema_version: SCHEMA_VERSION,
        run_id: start.run_id,
        status: Status::Interrupted,
        exit_code: Status::Interrupted.exit_code(),
        summary: KILLED.to_owned(),
        finished: false,
        command: start.command,
        scenario: start.scenario,
        shard: start.settings.shard,
        base: start.base,
        since: start.since,
        url: start.url,
        inputs: Inputs {
            proofloop_version: start.proofloop_version,
            source_sha256: start.source_sha256,
            journeys_sha256: start.journeys_sha256,
            config_sha256: start.config_sha256,
        },
        started_at: records.first().map(|record| record.at).unwrap_or_default(),
        duration_ms: working_time(records),
        baseline: JourneyRun::default(),
        candidate: None,
        runs: Vec::new(),
        diagnosis: None,
        memory_hits: Vec::new(),
        searches: Vec::new(),
        trials: 0,
        model_replies: Vec::new(),
        tokens: Tokens::default(),
        attempts: Vec::new(),
        probes: Vec::new(),
        proof: None,
        proof_strength: None,
        unproved_suggestion: None,
        change_review: None,
        baseline_copy_modified: false,
        original_modified: false,
        browser_provider: String::new(),
        browser_version: String::new(),
        sandbox_provider: String::new(),
        isolation: String::new(),
        outside_hosts: Vec::new(),
        timings_ms: Timings::default(),
        warnings: Vec::new(),
        review: Review::default(),
        decision: None,
        earlier_decisions: Vec::new(),
        is_running: false,
        changed_tests: Vec::new(),
        dispute: None,
        files: Vec::new(),
        evidence: records.iter().map(evidence::describe).collect(),
    }
}

/// The time from start to finish, less any wait for `resume`.
fn working_time(records: &[Record]) -> u64 {
    let working = records.windows(2).filter(|pair| {
        !matches!(pair[0].event, Event::RunFinished { .. })
            && !matches!(pair[1].event, Event::RunResumed | Event::Decided { .. } | Event::Disputed { .. })
    });
    let total: chrono::TimeDelta = working.map(|pair| pair[1].at - pair[0].at).sum();
    total.num_milliseconds().try_into().unwrap_or(0)
}

fn cite<T>(record: &Record, fact: T) -> Cited<T> {
    Cited { fact, evidence_id: record.id.clone() }
}

/// A float may differ in its last digit once read back from JSON, and a report must not.
fn rounded(score: f64) -> f64 {
    (score * 1000.0).round() / 1000.0
}

fn note_run(report: &mut RunReport, record: &Record) {
    match &record.event {
        Event::RunResumed => {
            report.status = Status::Interrupted;
            report.exit_code = Status::Interrupted.exit_code();
            report.summary = KILLED.to_owned();
            report.finished = false;
        }
        Event::RunFinished { status, summary, exit_code } => {
            report.status = *status;
            report.exit_code = *exit_code;
            report.summary.clone_from(summary);
            report.finished = true;
        }
        Event::Provisioned { sandbox_provider, isolation, browser_provider, browser_version } => {
            report.sandbox_provider.clone_from(sandbox_provider);
            report.isolation.clone_from(isolation);
            report.browser_provider.clone_from(browser_provider);
            report.browser_version.clone_from(browser_version);
        }
        Event::StageEnded { stage, duration_ms } => *stage_time(&mut report.timings_ms, *stage) += duration_ms,
        Event::JourneysRun { side, attempt, repeat, results } => {
            let outcome = RunOutcome {
                side: *side,
                attempt: *attempt,
                repeat: *repeat,
                passed: results.iter().filter(|result| result.passed).map(|result| result.name.clone()).collect(),
                failed: results.iter().filter(|result| !result.passed).map(|result| result.name.clone()).collect(),
            };
            report.runs.push(cite(record, outcome));
        }
        // Later diagnoses are of the project with a partial repair, whose lines are not those on disk.
        Event::Diagnosed(diagnosis) if report.diagnosis.is_none() => {
            let mut diagnosis = diagnosis.clone();
            diagnosis.suspects.iter_mut().for_each(|suspect| suspect.score = rounded(suspect.score));
            report.diagnosis = Some(cite(record, diagnosis));
        }
        Event::MemoryRecalled { hits } => report.memory_hits.extend(hits.iter().cloned().map(|mut hit| {
            hit.score = rounded(hit.score);
            cite(record, hit)
        })),
        Event::ModelReplied(reply) => report.model_replies.push(cite(record, reply.clone())),
        Event::Searched { proposer, candidates, trials, summary } => {
            let (proposer, summary) = (proposer.to_string(), summary.clone());
            report.searches.push(cite(record, Search { proposer, candidates: *candidates, trials: *trials, summary }));
        }
        Event::Reviewed(review) => report.change_review = Some(cite(record, review.clone())),
        Event::FileSaved { file, .. } if !report.files.contains(file) => report.files.push(file.clone()),
        Event::IntegrityChecked { baseline_copy_modified, original_modified } => {
            report.baseline_copy_modified |= baseline_copy_modified;
            report.original_modified |= original_modified;
        }
        Event::Warning { message } => report.warnings.push(message.clone()),
        Event::TestsChanged { names } => report.changed_tests.clone_from(names),
        Event::Disputed { reason } => report.dispute = Some(reason.clone()),
        Event::Decided { decision, by, note, applied } => {
            let (by, note) = (by.clone(), note.clone());
            let applied = *applied || report.decision.as_ref().is_some_and(|earlier| earlier.applied);
            let decision = HumanDecision { decision: *decision, by, note, applied, at: record.at };
            report.earlier_decisions.extend(report.decision.replace(cite(record, decision)));
            if applied {
                report.summary = report.summary.replace(super::NOT_APPLIED, "");
            }
        }
        _ => {}
    }
}

fn stage_time(timings: &mut Timings, stage: Stage) -> &mut u64 {
    match stage {
        Stage::Provision => &mut timings.provision,
        Stage::Detect => &mut timings.detect,
        Stage::Memory => &mut timings.memory,
        Stage::Diagnose => &mut timings.diagnose,
        Stage::Patch => &mut timings.patch,
        Stage::Test => &mut timings.test,
        Stage::Verify => &mut timings.verify,
    }
}

fn note_attempt(report: &mut RunReport, record: &Record) {
    let Some(number) = attempt_of(&record.event) else { return };
    let index = report.attempts.iter().position(|attempt| attempt.number == number).unwrap_or_else(|| {
        report.attempts.push(Attempt { number, ..Attempt::default() });
        report.attempts.len() - 1
    });
    let attempt = &mut report.attempts[index];
    attempt.evidence_id.clone_from(&record.id);
    match &record.event {
        Event::Proposed { proposal, .. } => {
            // A resumed run starts an unfinished attempt over.
            *attempt = Attempt { number, evidence_id: record.id.clone(), ..Attempt::default() };
            attempt.proposer = proposal.proposer.to_string();
            attempt.proposal_evidence_id = Some(record.id.clone());
            attempt.proposal = Some(Proposal { confidence: proposal.confidence.map(rounded), ..proposal.clone() });
            if proposal.proposer == Proposer::Model {
                attach_reply(attempt, source_reply(&report.model_replies, proposal));
            }
        }
        Event::GateRefused { refusal, .. } => attempt.refusal = Some(refusal.clone()),
        Event::GatePassed { diff, patch_sha256, changed_files, .. } => {
            let patch =
                Patch { diff: diff.clone(), sha256: patch_sha256.clone(), changed_files: changed_files.clone() };
            attempt.patch = Some(cite(record, patch));
        }
        Event::Checked { result, .. } => attempt.checks.push(cite(record, result.clone())),
        Event::JourneysRun { side: Side::Candidate, results, .. } => {
            for result in results.iter().filter(|result| !result.passed) {
                if !attempt.failed_journeys.contains(&result.name) {
                    attempt.failed_journeys.push(result.name.clone());
                }
            }
        }
        Event::Probed { probe, .. } => attempt.probes.push(cite(record, probe.clone())),
        Event::AttemptEnded { outcome, detail, .. } => {
            (attempt.outcome, attempt.detail) = (Some(*outcome), detail.clone());
            if attempt.proposal.is_none() {
                let reply = report.model_replies.last().map(|reply| &reply.fact);
                attempt.proposer = if reply.is_some() { "model" } else { "command" }.to_owned();
                attach_reply(attempt, reply);
            }
        }
        _ => {}
    }
}

/// Several replies may be sampled at once: the proposal's is the latest that spells out its edits.
fn source_reply<'a>(replies: &'a [Cited<Reply>], proposal: &Proposal) -> Option<&'a Reply> {
    let spells_edits = |reply: &&Cited<Reply>| {
        let mut texts = proposal.edits.iter().flat_map(|edit| [&edit.find_text, &edit.replace_text]);
        texts.all(|text| reply.raw.contains(&serde_json::Value::from(text.as_str()).to_string()))
    };
    replies.iter().rfind(spells_edits).or(replies.last()).map(|reply| &reply.fact)
}

fn attach_reply(attempt: &mut Attempt, reply: Option<&Reply>) {
    attempt.raw_reply = reply.map(|reply| reply.raw.clone());
    attempt.tokens = reply.map(Tokens::from);
}

/// Picks the runs that stand for before and after, and the proof and probes that go with them.
fn choose_sides(report: &mut RunReport, records: &[Record]) {
    let first_runs = || journey_runs(records).filter(|run| run.repeat == 1);
    let whole = |run: RecordedRun| JourneyRun::new(Some(run.side), Some(run.id.clone()), run.results.to_vec());
    let mut unpatched =
        first_runs().filter(|it| matches!(it.side, Side::Baseline | Side::Live) && !it.results.is_empty());
    // A repair from a bug report starts over once a journey shows the bug.
    let starts_over = report.command == "repair" && report.diagnosis.is_some();
    let baseline = if starts_over { unpatched.next_back() } else { unpatched.next() };
    report.baseline = baseline.map(whole).unwrap_or_default();

    let verified = report.attempts.iter().rfind(|attempt| attempt.outcome == Some(AttemptOutcome::Verified));
    let verified = verified.map(|attempt| attempt.number);
    let candidate =
        first_runs().rfind(|run| run.side == Side::Candidate && (verified.is_none() || run.attempt == verified));
    let attempt = candidate.and_then(|run| report.attempts.iter().find(|attempt| Some(attempt.number) == run.attempt));
    report.probes = attempt.map(|attempt| attempt.probes.clone()).unwrap_or_default();
    report.candidate = candidate.map(whole);

    if report.status == Status::VerifiedAwaitingHumanApproval {
        report.proof = records.iter().rev().find_map(|record| match &record.event {
            Event::Proved { attempt, proof } if Some(*attempt) == verified => Some(cite(record, proof.clone())),
            _ => None,
        });
    }
}
