//! One remembered outcome, and how a run's records become such outcomes.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::symptom;
use crate::base::hash::sha256;
use crate::base::redact;
use crate::data::patch::{Edit, Proposal, Proposer};
use crate::data::record::Outcome;
use crate::data::record::{AttemptOutcome, Decision, Event, RunStart, Side, Status};
use crate::ledger::{Record, start_of};

const ARCHIVE_VERSION: u32 = 1;

/// It has no place for a proposer's prose: a model's own lessons mislead the next model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub symptom: String,
    pub outcome: Outcome,
    /// Whether a person approved the verified edit.
    #[serde(default)]
    pub approved: bool,
    pub edits: Vec<Edit>,
    /// Whether the built-in search first found the edits. See [`Entry::is_guess`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guess: bool,
    pub project: String,
    pub run_id: String,
    pub attempt: u32,
    /// When the outcome was settled.
    pub at: DateTime<Utc>,
    /// A hash of everything that the verdict depended on, but for the edits.
    pub inputs: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
}

/// Outcomes as a file, to carry from one machine to another.
#[derive(Serialize, Deserialize)]
pub struct Archive {
    schema_version: u32,
    pub outcomes: Vec<Entry>,
}

impl Entry {
    /// The same on every machine.
    pub fn id(&self) -> String {
        sha256(format!("{}\n{}\n{}", self.project, self.run_id, self.attempt))[..12].to_owned()
    }

    /// Entries of proofloop 0.1 say so only in a label.
    pub fn is_guess(&self) -> bool {
        self.guess || self.labels.get("proposer") == Some(&Proposer::Builtin.to_string())
    }

    pub fn is_human_decision(&self) -> bool {
        self.approved || self.outcome == Outcome::HumanRejected
    }

    /// The share of the query's words that the entry holds.
    pub fn relevance(&self, query: &str) -> f64 {
        let outcome = self.outcome.to_string();
        let edits = self.edits.iter().flat_map(|edit| [&edit.file_path, &edit.find_text, &edit.replace_text]);
        let parts = [&self.symptom, &self.run_id, &outcome].into_iter().chain(edits).chain(self.labels.values());
        let text = parts.map(|part| part.to_lowercase()).collect::<Vec<_>>().join("\n");
        let words = symptom::words(query);
        words.iter().filter(|word| text.contains(*word)).count() as f64 / words.len().max(1) as f64
    }
}

impl Archive {
    pub fn new(outcomes: Vec<Entry>) -> Archive {
        Archive { schema_version: ARCHIVE_VERSION, outcomes }
    }

    pub fn parse(text: &str) -> Result<Archive> {
        let document: serde_json::Value = serde_json::from_str(text)?;
        match document["schema_version"].as_u64() {
            Some(version) if version > ARCHIVE_VERSION.into() => bail!("a newer proofloop wrote it; upgrade this one"),
            Some(_) if document["outcomes"].is_array() => Ok(serde_json::from_str(text)?),
            _ => bail!("it is not a file from `proofloop memory export`"),
        }
    }
}

/// The hash that [`Entry::inputs`] has for this run. Flags and releases change verdicts too, so they count.
pub fn inputs_of(records: &[Record]) -> Option<String> {
    let start = start_of(records).ok()?;
    let settings = &start.settings;
    let inputs = serde_json::json!([
        [&start.source_sha256, &start.journeys_sha256, &start.config_sha256, &start.proofloop_version],
        [settings.max_edits, settings.max_chars],
        settings.journeys,
        settings.shard,
        settings.patient,
    ]);
    Some(sha256(inputs.to_string())[..16].to_owned())
}

/// One entry for each attempt that was judged.
pub fn from_run(project: &str, records: &[Record]) -> Vec<Entry> {
    let (Ok(start), Some(inputs)) = (start_of(records), inputs_of(records)) else { return Vec::new() };
    let symptom = symptom_of(records);
    let mut proposals: BTreeMap<u32, &Proposal> = BTreeMap::new();
    let mut follows_partial = false;
    let mut entries = Vec::new();
    for record in records {
        if let Event::Proposed { attempt, proposal } = &record.event {
            proposals.insert(*attempt, proposal);
        }
        let Event::AttemptEnded { attempt, outcome: ending, .. } = record.event else { continue };
        let Some(proposal) = proposals.remove(&attempt).filter(|proposal| is_replayable(&proposal.edits)) else {
            continue;
        };
        follows_partial |= ending == AttemptOutcome::Partial;
        // What the gate refuses after a partial repair is recorded as an edit of that repair, not of the project.
        if follows_partial && ending == AttemptOutcome::GateRefused {
            continue;
        }
        if let Some(outcome) = outcome_of(ending, records) {
            entries.push(Entry {
                symptom: symptom.clone(),
                outcome,
                approved: false,
                edits: proposal.edits.clone(),
                guess: proposal.is_guess(),
                project: project.to_owned(),
                run_id: start.run_id.clone(),
                attempt,
                at: record.at,
                inputs: inputs.clone(),
                labels: labels(start, proposal, attempt, records),
            });
        }
    }
    entries.into_iter().map(|entry| with_decision(entry, records)).collect()
}

/// With a secret masked in it, an edit is no longer the one that was judged.
fn is_replayable(edits: &[Edit]) -> bool {
    let is_masked = |edit: &Edit| edit.find_text.contains(redact::MASK) || edit.replace_text.contains(redact::MASK);
    !edits.is_empty() && !edits.iter().any(is_masked)
}

fn symptom_of(records: &[Record]) -> String {
    let mut symptoms = records.iter().filter_map(|record| match &record.event {
        Event::JourneysRun { side: Side::Baseline, results, .. } => Some(symptom::of(results)),
        _ => None,
    });
    symptoms.find(|symptom| !symptom.is_empty()).unwrap_or_default()
}

fn outcome_of(ending: AttemptOutcome, records: &[Record]) -> Option<Outcome> {
    // A run can still withdraw a proof at its end, if a copy turns out to have been modified.
    let stands = |record: &Record| matches!(record.event, Event::RunFinished { status, .. } if matches!(status, Status::VerifiedAwaitingHumanApproval | Status::Failing));
    match ending {
        AttemptOutcome::Verified => records.iter().any(stands).then_some(Outcome::Verified),
        AttemptOutcome::GateRefused => Some(Outcome::GateRefused),
        AttemptOutcome::ChecksFailed | AttemptOutcome::JourneysFailed | AttemptOutcome::ProofRefused => {
            Some(Outcome::Failed)
        }
        AttemptOutcome::Partial
        | AttemptOutcome::Harmless
        | AttemptOutcome::Declined
        | AttemptOutcome::InvalidReply
        | AttemptOutcome::Repeated
        | AttemptOutcome::Interrupted
        | AttemptOutcome::Unproved
        | AttemptOutcome::Inconclusive => None,
    }
}

fn labels(start: &RunStart, proposal: &Proposal, attempt: u32, records: &[Record]) -> BTreeMap<String, String> {
    let rule = records.iter().find_map(|record| match &record.event {
        Event::GateRefused { attempt: refused, refusal } if *refused == attempt => Some(&refusal.rule),
        _ => None,
    });
    [
        ("command", Some(&start.command)),
        ("proposer", Some(&proposal.proposer.to_string())),
        ("scenario", start.scenario.as_ref()),
        ("rule", rule),
    ]
    .into_iter()
    .filter_map(|(name, value)| Some((name.to_owned(), value?.clone())))
    .collect()
}

fn with_decision(entry: Entry, records: &[Record]) -> Entry {
    let last_decision = records.iter().rev().find_map(|record| match record.event {
        Event::Decided { decision, .. } if entry.outcome == Outcome::Verified => Some((decision, record.at)),
        _ => None,
    });
    match last_decision {
        Some((Decision::Approved, at)) => Entry { approved: true, at, ..entry },
        Some((Decision::Rejected, at)) => Entry { outcome: Outcome::HumanRejected, at, ..entry },
        None => entry,
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn edit(replacement: &str) -> Edit {
        Edit { file_path: "a.js".into(), find_text: "old".into(), replace_text: replacement.into() }
    }

    /// An outcome of a run of its own at `second`.
    pub fn entry(outcome: Outcome, replacement: &str, second: i64) -> Entry {
        Entry {
            symptom: "totals: expected the sum 12 and saw NaN".into(),
            outcome,
            approved: false,
            edits: vec![edit(replacement)],
            guess: false,
            project: "ours".into(),
            run_id: format!("run-{second}"),
            attempt: 1,
            at: DateTime::from_timestamp(second, 0).unwrap(),
            inputs: "earlier".into(),
            labels: BTreeMap::new(),
        }
    }

    fn run(attempts: &[(&str, AttemptOutcome)], status: Status) -> Vec<Record> {
        let attempts = (1..).zip(attempts).flat_map(|(attempt, (replacement, outcome))| {
            let proposal = Proposal { edits: vec![edit(replacement)], reason: "prose".into(), ..Proposal::default() };
            [
                Event::Proposed { attempt, proposal },
                Event::AttemptEnded { attempt, outcome: *outcome, detail: "prose".into() },
            ]
        });
        let end = Event::RunFinished { status, summary: String::new(), exit_code: 0 };
        let events = [Event::RunStarted(Box::default())].into_iter().chain(attempts).chain([end]);
        events.map(|event| Record { id: String::new(), at: Utc::now(), event }).collect()
    }

    #[test]
    fn only_verdicts_on_whole_edits_of_the_project_are_kept() {
        use AttemptOutcome::*;
        let attempts =
            [("a", ProofRefused), ("[redacted]", JourneysFailed), ("b", Partial), ("c", GateRefused), ("d", Verified)];
        let entries = from_run("ours", &run(&attempts, Status::VerifiedAwaitingHumanApproval));

        let outcomes: Vec<_> = entries.iter().map(|entry| (entry.outcome, entry.edits.clone())).collect();
        assert_eq!(outcomes, [(Outcome::Failed, vec![edit("a")]), (Outcome::Verified, vec![edit("d")])]);
        assert!(!serde_json::to_string(&entries).unwrap().contains("prose"));
    }

    #[test]
    fn a_proof_that_the_run_withdrew_is_not_remembered() {
        assert_eq!(from_run("ours", &run(&[("a", AttemptOutcome::Verified)], Status::Error)), []);
    }

    #[test]
    fn a_raised_limit_makes_a_refusal_no_longer_binding() {
        let mut records = run(&[], Status::NotFixed);
        let before = inputs_of(&records);
        let Event::RunStarted(start) = &mut records[0].event else { unreachable!() };
        start.settings.max_chars = Some(900);
        assert_ne!(inputs_of(&records), before);
    }
}
