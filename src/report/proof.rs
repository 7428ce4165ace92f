//! What every format says of a proof: how strong it is, what it tried, and why a patch did not get one.

use serde::Serialize;

use super::run_report::{Attempt, Cited, RunReport};
use super::tone::Tone;
use crate::data::record::{AttemptOutcome, Counterexample, Probe, ProbeOutcome, ProofStrength, Status};

/// A proof's strength in plain words.
#[derive(Serialize)]
pub struct Strength {
    /// What it rests on, for a table.
    pub label: &'static str,
    pub sentence: String,
    pub tone: Tone,
}

impl Strength {
    pub fn new(strength: ProofStrength, reference: Option<&str>) -> Strength {
        let revision = reference.map(|revision| format!(", `{}`", short_revision(revision))).unwrap_or_default();
        let (label, tone, mut sentence) = match strength {
            ProofStrength::Reference => (
                "reference",
                Tone::Good,
                format!(
                    "In every experiment, the patched app behaved like a reference made from the last good \
                     revision{revision}."
                ),
            ),
            ProofStrength::Experiments => (
                "experiments",
                Tone::Good,
                "The journey and the patch were varied, and nothing told against the patch.".to_owned(),
            ),
            ProofStrength::Journeys => (
                "journeys only",
                Tone::Doubtful,
                "The journeys went from red to green, but no experiment reached the changed code.".to_owned(),
            ),
        };
        match (strength, reference) {
            (ProofStrength::Reference, _) | (ProofStrength::Journeys, None) => {}
            (ProofStrength::Experiments, None) => sentence += " There was no last good revision to compare with.",
            (_, Some(_)) => sentence += &format!(" It is not proved to behave like the last good revision{revision}."),
        }
        Strength { label, sentence, tone }
    }
}

/// A commit's hash as git abbreviates it. A branch or tag stays whole.
fn short_revision(revision: &str) -> &str {
    let is_hash = revision.len() >= 40 && revision.chars().all(|c| c.is_ascii_hexdigit());
    if is_hash { &revision[..7] } else { revision }
}

impl Attempt {
    /// The experiment that the proof refused the patch on, with its probe.
    pub fn counterexample(&self) -> Option<(&Cited<Probe>, &Counterexample)> {
        let mut refusing = self.probes.iter().filter(|probe| probe.outcome == ProbeOutcome::Refused);
        refusing.find_map(|probe| Some((probe, probe.counterexample.as_ref()?)))
    }
}

impl RunReport {
    /// The last good revision that the verified patch was compared with.
    pub fn reference(&self) -> Option<&str> {
        self.proof.as_ref()?.reference.as_deref()
    }

    pub fn strength(&self) -> Option<Strength> {
        Some(Strength::new(self.proof_strength?, self.reference()))
    }

    /// The variations that were run on the verified patch.
    pub fn tried(&self) -> Vec<&str> {
        let probes = self.verified_attempt().into_iter().flat_map(|attempt| &attempt.probes);
        probes.flat_map(|probe| &probe.tried).map(String::as_str).collect()
    }

    /// The steps that would pin the verified patch down, as lines of a journey's `steps`.
    pub fn pinning_text(&self) -> Option<String> {
        let steps = &self.proof.as_ref()?.pinning_steps;
        let lines: Vec<_> = steps.iter().map(|step| format!("{},", step.trim().trim_end_matches(','))).collect();
        if lines.is_empty() { None } else { Some(lines.join("\n")) }
    }

    /// The attempt that a reader meets first: the verified one, or else the one that came closest.
    pub fn main_attempt(&self) -> Option<&Attempt> {
        let last_with = |outcome| self.attempts.iter().rfind(|attempt| attempt.outcome == Some(outcome));
        match self.status {
            _ if self.proof.is_some() => self.verified_attempt(),
            _ if self.command == "verify" => self.attempts.last(),
            Status::Inconclusive => last_with(AttemptOutcome::Inconclusive),
            Status::NotFixed => last_with(AttemptOutcome::Unproved)
                .or(last_with(AttemptOutcome::Inconclusive))
                .or(last_with(AttemptOutcome::ProofRefused)),
            _ => None,
        }
    }

    pub fn counterexample(&self) -> Option<(&Cited<Probe>, &Counterexample)> {
        self.main_attempt()?.counterexample()
    }

    /// The summary, unless that retells the refusing experiment, which is shown beside it anyway.
    pub fn brief_summary(&self) -> &str {
        match self.counterexample() {
            Some((probe, _)) if self.status == Status::Rejected => &probe.result,
            _ => &self.summary,
        }
    }
}

#[cfg(test)]
mod tests;
