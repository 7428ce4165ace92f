//! What is already known about edits: from this run, from its record before a kill, and from memory.

use std::collections::HashMap;

use anyhow::Result;

use super::Ending;
use crate::data::patch::{Edit, Proposal};
use crate::data::record::{AttemptOutcome, Event, Outcome, ProbeOutcome, Recalled, Side};
use crate::ledger::{Ledger, Record};
use crate::trial;

#[derive(Default)]
pub struct Earlier {
    attempts: u32,
    /// Why each patch failed, by the hash of its diff.
    failures: HashMap<String, String>,
    /// Attempts that failed before the run was resumed. Proposers will make them again, and get the recorded ruling.
    to_replay: Vec<(Vec<Edit>, String)>,
}

impl Earlier {
    pub fn in_run(records: &[Record]) -> Earlier {
        let resumed_at = records.iter().rposition(|record| matches!(record.event, Event::RunResumed)).unwrap_or(0);
        let mut earlier = Earlier::default();
        let (mut edits, mut patch, mut began_at) = (&[][..], None, 0);
        for (index, record) in records.iter().enumerate() {
            match &record.event {
                Event::Proposed { attempt, proposal } => {
                    (earlier.attempts, edits, patch, began_at) = (*attempt, &proposal.edits, None, index);
                }
                Event::GatePassed { patch_sha256, .. } => patch = Some(patch_sha256),
                Event::AttemptEnded { outcome, detail, .. } if is_failure(*outcome) => {
                    if let Some(patch) = patch {
                        earlier.add(patch.clone(), &(*outcome, detail.clone()));
                    }
                    if began_at < resumed_at {
                        earlier.to_replay.push((edits.to_vec(), detail.clone()));
                    }
                }
                _ => {}
            }
        }
        earlier
    }

    pub fn next_attempt(&mut self) -> u32 {
        self.attempts += 1;
        self.attempts
    }

    pub fn add(&mut self, patch_sha256: String, (outcome, detail): &Ending) {
        if is_failure(*outcome) {
            self.failures.entry(patch_sha256).or_insert_with(|| detail.clone());
        }
    }

    pub fn add_recalled(&mut self, hints: &[Recalled], patch_sha256: impl Fn(&[Edit]) -> Option<String>) {
        for hint in hints {
            let reason = match hint.outcome {
                Outcome::Failed if hint.same_source => format!("run {} tried it on this source", hint.run_id),
                Outcome::HumanRejected => format!("a person rejected it in run {}", hint.run_id),
                // The gate is cheap to ask again, and its limits may have been raised.
                Outcome::Verified | Outcome::Failed | Outcome::GateRefused => continue,
            };
            self.failures.extend(patch_sha256(&hint.edits).map(|patch| (patch, reason)));
        }
    }

    pub fn failure_of(&self, patch_sha256: &str) -> Option<String> {
        self.failures.get(patch_sha256).cloned()
    }

    /// The recorded feedback, the first time that these edits come again.
    pub fn replay(&mut self, edits: &[Edit]) -> Option<String> {
        let index = self.to_replay.iter().position(|(recorded, _)| recorded == edits)?;
        Some(self.to_replay.remove(index).1)
    }
}

/// An unproved guess is no failure: the same edit from a proposer that has reasons for it may yet be proved.
fn is_failure(outcome: AttemptOutcome) -> bool {
    use AttemptOutcome::*;
    !matches!(outcome, Verified | Partial | Harmless | Interrupted | Unproved | Inconclusive)
}

/// Ends the attempt that a kill left open, by what it had recorded: a red result stands. Returns its proposal if
/// nothing was decided, so that it can be made again.
pub fn close_open_attempt(ledger: &Ledger) -> Result<Option<Proposal>> {
    let records = ledger.records();
    let mut open = None;
    let mut ending = (AttemptOutcome::Interrupted, String::new());
    let mut red_on_baseline = Vec::new();
    for Record { event, .. } in &records {
        match event {
            Event::Proposed { attempt, proposal } => {
                open = Some((*attempt, proposal));
                ending = (AttemptOutcome::Interrupted, "the run was stopped during this attempt".to_owned());
            }
            Event::AttemptEnded { .. } => open = None,
            Event::GateRefused { refusal, .. } => ending = (AttemptOutcome::GateRefused, refusal.to_string()),
            Event::Checked { result, .. } if !result.passed => {
                ending = (AttemptOutcome::ChecksFailed, trial::describe(result));
            }
            Event::JourneysRun { side: Side::Baseline, repeat: 1, results, .. } => {
                red_on_baseline = results.iter().filter(|it| !it.passed).map(|it| &it.name).collect();
            }
            Event::JourneysRun { side: Side::Candidate, repeat, results, .. }
                if trial::first_unknown(results).is_none() =>
            {
                let mut red = results.iter().filter(|result| !result.passed);
                let fixed_none = red_on_baseline.iter().all(|name| red.clone().any(|it| it.name == **name));
                let got_worse = red.any(|result| *repeat > 1 || !red_on_baseline.contains(&&result.name));
                if fixed_none || got_worse {
                    ending = (AttemptOutcome::JourneysFailed, "a journey failed with the patch".to_owned());
                }
            }
            Event::Probed { probe, .. } if probe.outcome == ProbeOutcome::Refused => {
                ending = (AttemptOutcome::ProofRefused, format!("the probe {} refused the patch", probe.name));
            }
            Event::Proved { .. } => ending = (AttemptOutcome::Verified, "it was proved before the run stopped".into()),
            _ => {}
        }
    }
    let Some((attempt, proposal)) = open else { return Ok(None) };
    let (outcome, detail) = ending;
    ledger.record(Event::AttemptEnded { attempt, outcome, detail })?;
    Ok((outcome == AttemptOutcome::Interrupted && !proposal.edits.is_empty()).then(|| proposal.clone()))
}
