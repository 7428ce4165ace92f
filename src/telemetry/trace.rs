//! Turns a run's records into spans with OpenInference attributes. Records have their secrets masked already.

use std::path::Path;

use super::span::FinishedSpan;
use crate::base::text::words;
use crate::data::evidence::{CommandResult, JourneyResult};
use crate::data::patch::Proposal;
use crate::data::record::{AttemptOutcome, Event, Probe, Recalled, Reply, Side, Stage, Status};
use crate::ledger::{Record, start_of};
use crate::llm::transcript_messages;

/// The run's span, with one below it for each stage. Prompts, replies and diffs are left out unless `content_from`
/// gives the run's folder.
pub fn of_run(records: &[Record], content_from: Option<&Path>) -> Option<FinishedSpan> {
    let mut root = run_span(records)?;
    let mut stages: Vec<(Stage, FinishedSpan)> = records.iter().filter_map(stage_span).collect();
    for record in records {
        let Some(stage) = stage_of(&record.event) else { continue };
        let mut spans = stages.iter_mut().filter(|(it, _)| *it == stage).map(|(_, span)| span);
        // A stage may occur many times, and its result may be recorded just after it has ended. The time given for
        // `patch` leaves out the tests within it, so only its end can be relied on.
        let owner = match stage {
            Stage::Patch => spans.find(|span| span.end >= record.at),
            _ => spans.min_by_key(|span| (span.start - record.at).max(record.at - span.end)),
        };
        describe(owner.unwrap_or(&mut root), record, content_from);
    }
    stages.into_iter().for_each(|(_, span)| root.adopt(span));
    Some(root)
}

fn run_span(records: &[Record]) -> Option<FinishedSpan> {
    let start = start_of(records).ok()?;
    let mut span = FinishedSpan::new(format!("proofloop {}", start.command), "AGENT", records.last()?.at, 0);
    span.start = records[0].at;
    span.text("session.id", &start.run_id).text("proofloop.run_id", &start.run_id);
    span.value("input", start.scenario.as_ref().unwrap_or(&start.command));
    let (mut input_tokens, mut output_tokens, mut has_baseline) = (0_u64, 0_u64, false);
    let (mut last_proposal, mut last_candidate) = (None, None);
    for record in records {
        match &record.event {
            Event::JourneysRun { side: Side::Baseline | Side::Live, results, .. } if !has_baseline => {
                has_baseline = true;
                pass_counts(&mut span, "proofloop.baseline", results);
            }
            Event::JourneysRun { side: Side::Candidate, repeat: 1, results, .. } => last_candidate = Some(results),
            Event::Proposed { proposal, .. } => last_proposal = Some(proposal),
            Event::AttemptEnded { attempt, outcome, .. } => {
                span.count("proofloop.attempts", *attempt).note("attempt", record.at, &words(outcome));
                if let (AttemptOutcome::Verified, Some(proposal), Some(results)) =
                    (outcome, last_proposal, last_candidate)
                {
                    describe_proposal(&mut span, proposal);
                    pass_counts(&mut span, "proofloop.candidate", results);
                }
            }
            Event::ModelReplied(reply) => {
                input_tokens = input_tokens.saturating_add(reply.input_tokens);
                output_tokens = output_tokens.saturating_add(reply.output_tokens);
            }
            Event::Warning { message } => span.note("warning", record.at, message),
            Event::RunFinished { status, summary, .. } => conclude(&mut span, *status, summary),
            _ => {}
        }
    }
    // Not under `llm.token_count`, which viewers add up over a trace.
    span.count("proofloop.tokens.input", input_tokens).count("proofloop.tokens.output", output_tokens);
    Some(span)
}

fn conclude(span: &mut FinishedSpan, status: Status, summary: &str) {
    span.set("proofloop.status", status.to_string()).value("output", summary);
    if matches!(status, Status::Error | Status::Interrupted) {
        span.fail(summary);
    }
}

fn stage_span(record: &Record) -> Option<(Stage, FinishedSpan)> {
    let Event::StageEnded { stage, duration_ms } = record.event else { return None };
    let kind = match stage {
        Stage::Memory => "RETRIEVER",
        Stage::Verify => "EVALUATOR",
        Stage::Provision | Stage::Detect | Stage::Diagnose | Stage::Patch | Stage::Test => "CHAIN",
    };
    Some((stage, FinishedSpan::new(words(stage), kind, record.at, duration_ms)))
}

fn stage_of(event: &Event) -> Option<Stage> {
    Some(match event {
        Event::Provisioned { .. } => Stage::Provision,
        Event::JourneysRun { side: Side::Candidate, repeat: 1, .. } | Event::Checked { .. } => Stage::Test,
        Event::JourneysRun { side: Side::Candidate, .. } | Event::Probed { .. } | Event::Proved { .. } => Stage::Verify,
        Event::JourneysRun { .. } => Stage::Detect,
        Event::MemoryRecalled { .. } => Stage::Memory,
        Event::Diagnosed(_) => Stage::Diagnose,
        Event::ModelReplied(_) | Event::Searched { .. } | Event::Proposed { .. } => Stage::Patch,
        Event::GateRefused { .. } | Event::GatePassed { .. } => Stage::Patch,
        _ => return None,
    })
}

/// Adds what a record says to its stage's span, as attributes or as a child.
fn describe(stage: &mut FinishedSpan, record: &Record, content_from: Option<&Path>) {
    match &record.event {
        Event::Provisioned { sandbox_provider, isolation, browser_provider, .. } => {
            stage.text("proofloop.sandbox", sandbox_provider).text("proofloop.isolation", isolation);
            stage.text("proofloop.browser", browser_provider);
        }
        Event::JourneysRun { side, repeat, results, .. } => {
            if *repeat == 1 {
                pass_counts(stage, "proofloop.journeys", results);
            }
            stage.adopt(journeys_span(record, *side, *repeat, results));
        }
        Event::Diagnosed(diagnosis) => {
            stage.value("output", &diagnosis.summary).count("proofloop.suspects", diagnosis.suspects.len());
        }
        Event::Searched { candidates, trials, .. } => {
            stage.count("proofloop.search.candidates", *candidates).count("proofloop.search.trials", *trials);
        }
        Event::Proved { proof, .. } => {
            stage.count("proofloop.journeys.fixed", proof.fixed.len()).count("proofloop.repeats", proof.repeats);
            stage.count("proofloop.remaining_risks", proof.remaining_risk.len());
        }
        Event::MemoryRecalled { hits } => describe_hits(stage, hits),
        Event::Proposed { proposal, .. } => describe_proposal(stage, proposal),
        Event::ModelReplied(reply) => stage.adopt(model_span(record, reply, content_from)),
        Event::GateRefused { refusal, .. } => {
            let detail = content_from.map(|_| refusal.message.as_str());
            stage.adopt(gate_span(record, &format!("refused: {}", refusal.rule), detail));
        }
        Event::GatePassed { diff, .. } => stage.adopt(gate_span(record, "passed", content_from.map(|_| diff.as_str()))),
        Event::Checked { result, .. } => stage.adopt(check_span(record, result)),
        Event::Probed { probe, .. } => stage.adopt(probe_span(record, probe)),
        _ => {}
    }
}

fn pass_counts(span: &mut FinishedSpan, prefix: &str, results: &[JourneyResult]) {
    span.count(format!("{prefix}.passed"), results.iter().filter(|result| result.passed).count());
    span.count(format!("{prefix}.total"), results.len());
}

fn describe_proposal(span: &mut FinishedSpan, proposal: &Proposal) {
    span.text("proofloop.proposer", &proposal.proposer.to_string()).text("proofloop.root_cause", &proposal.root_cause);
    if let Some(confidence) = proposal.confidence {
        span.set("proofloop.confidence", confidence);
    }
}

fn describe_hits(span: &mut FinishedSpan, hits: &[Recalled]) {
    span.count("proofloop.memory.hits", hits.len());
    for (index, hit) in hits.iter().enumerate() {
        let key = |field| format!("retrieval.documents.{index}.document.{field}");
        let metadata =
            serde_json::json!({ "outcome": hit.outcome, "store": hit.store, "same_source": hit.same_source });
        span.text(key("id"), &hit.run_id).text(key("content"), &hit.symptom);
        span.set(key("score"), hit.score).set(key("metadata"), metadata.to_string());
    }
}

/// A span for one record. It carries the record's id, by which the run's report cites the same evidence.
fn evidence_span(record: &Record, name: impl Into<String>, kind: &'static str, duration_ms: u64) -> FinishedSpan {
    let mut span = FinishedSpan::new(name, kind, record.at, duration_ms);
    span.text("proofloop.evidence_id", &record.id);
    span
}

fn journeys_span(record: &Record, side: Side, repeat: u32, results: &[JourneyResult]) -> FinishedSpan {
    let longest = results.iter().map(|result| result.duration_ms).max().unwrap_or(0);
    let mut span = evidence_span(record, format!("{} journeys", words(side)), "TOOL", longest);
    let failed: Vec<&str> = results.iter().filter(|result| !result.passed).map(|result| result.name.as_str()).collect();
    let output = if failed.is_empty() { "all passed".to_owned() } else { format!("failed: {}", failed.join(", ")) };
    span.set("tool.name", "browser").count("proofloop.repeat", repeat).value("output", &output);
    pass_counts(&mut span, "proofloop.journeys", results);
    span
}

fn gate_span(record: &Record, verdict: &str, detail: Option<&str>) -> FinishedSpan {
    let mut span = evidence_span(record, "gate", "GUARDRAIL", 0);
    span.value("output", &detail.map_or_else(|| verdict.to_owned(), |detail| format!("{verdict}\n{detail}")));
    span
}

fn check_span(record: &Record, result: &CommandResult) -> FinishedSpan {
    let mut span = evidence_span(record, "check", "TOOL", 0);
    span.set("tool.name", "command").value("input", &result.command).value("output", &result.ending);
    span
}

fn probe_span(record: &Record, probe: &Probe) -> FinishedSpan {
    let mut span = evidence_span(record, format!("probe {}", probe.name), "EVALUATOR", 0);
    let key = |field| format!("evaluations.0.evaluation.{field}");
    span.value("input", &probe.description).value("output", &probe.result);
    span.text(key("name"), &probe.name).set(key("label"), words(probe.outcome)).set(key("annotator_kind"), "CODE");
    span
}

fn model_span(record: &Record, reply: &Reply, content_from: Option<&Path>) -> FinishedSpan {
    let mut span = evidence_span(record, "model", "LLM", reply.duration_ms);
    let (provider, model) = reply.model.split_once(':').unwrap_or(("", &reply.model));
    span.text("llm.provider", if provider == "bedrock" { "aws" } else { provider }).text("llm.model_name", model);
    span.text("llm.finish_reason", &reply.stop_reason);
    span.count("llm.token_count.prompt", reply.input_tokens).count("llm.token_count.completion", reply.output_tokens);
    span.count("llm.token_count.total", reply.input_tokens.saturating_add(reply.output_tokens));
    if let Some(fault) = &reply.fault {
        span.fail(fault);
    }
    if let Some(folder) = content_from {
        let transcript = reply.prompt_file.as_ref().and_then(|file| std::fs::read_to_string(folder.join(file)).ok());
        let (system, user) = transcript.as_deref().and_then(transcript_messages).unwrap_or_default();
        for (message, role, content) in [
            ("input_messages.0", "system", system),
            ("input_messages.1", "user", user),
            ("output_messages.0", "assistant", &reply.raw),
        ] {
            span.set(format!("llm.{message}.message.role"), role)
                .text(format!("llm.{message}.message.content"), content);
        }
        span.value("input", user).value("output", &reply.raw);
    }
    span
}
