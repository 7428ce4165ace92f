//! Decides whether a patch that turns the journeys green is a repair. Nothing else can make a [`Proof`].

mod compare_copies;
mod patched_code;
mod probes;
mod recorded;
pub mod repeats;

use anyhow::Result;

use self::probes::Probes;
use crate::base::text::words;
use crate::coverage::{Coverage, Ran};
use crate::data::evidence::JourneyResult;
use crate::data::record::{Event, EvidenceId, ProofRecord, ProofStrength};
use crate::experiment::{PatchText, Report, Setup, Varied, vary_journey, vary_patch};
use crate::ledger::Ledger;
use crate::source::Source;
use crate::trial::{Candidate, Lab};

/// All that a proposer learns from a fault that only a hidden journey shows.
const HIDDEN_FAILURE: &str = "A hidden journey failed.";

/// The claim that a patch repairs `targets`, with what has been run so far.
pub struct Claim<'a> {
    pub lab: &'a Lab,
    pub ledger: &'a Ledger,
    pub attempt: u32,
    /// The project without the patch.
    pub source: &'a Source,
    /// The patch is one of many mutations that were tried until one was green, so it gets no benefit of the doubt.
    pub is_guess: bool,
    /// It has passed the project's `checks`.
    pub candidate: &'a Candidate,
    /// The app as it last worked, if history has that.
    pub reference: Option<&'a crate::history::Reference>,
    /// The names of the journeys that were red on the baseline in each of `repeats` runs, and must now be green.
    pub targets: &'a [String],
    /// One run of every journey on the baseline, hidden and command ones too, with diagnostics and coverage.
    pub baseline: &'a [JourneyResult],
    /// The recorded runs on the baseline.
    pub baseline_evidence: &'a [EvidenceId],
    /// The same on the candidate, where all `targets` passed and no journey got worse.
    pub first_run: &'a [JourneyResult],
    pub first_run_evidence: EvidenceId,
}

pub enum Verdict {
    Proved(Proof),
    /// `reason` may be shown to a proposer, so it says nothing of hidden journeys beyond that one failed.
    Refused {
        reason: String,
    },
    /// A guess that nothing refutes, but that the journeys do not single out.
    Unproved {
        reason: String,
    },
    /// A run that the verdict needs stayed unknown, or the proof is weaker than `proof.require` asks.
    Inconclusive {
        reason: String,
    },
}

/// The witness that a verified status needs.
pub struct Proof(ProofRecord);

impl Proof {
    /// The proof that a run had recorded whole before it was killed. The ledger has checked its hash chain.
    pub fn from_ledger(ledger: &Ledger) -> Option<Proof> {
        let records = ledger.records();
        let proof = records.iter().rev().find_map(|record| match &record.event {
            Event::Proved { proof, .. } => Some(proof),
            _ => None,
        })?;
        let is_recorded = |id: &EvidenceId| records.iter().any(|record| record.id == *id);
        let has_patch = crate::ledger::saved_files(&records).values().any(|sha256| *sha256 == proof.patch_sha256);
        (has_patch && proof.evidence.iter().all(is_recorded)).then(|| Proof(proof.clone()))
    }

    pub fn record(&self) -> &ProofRecord {
        &self.0
    }
}

/// Runs the remaining repeats and then the experiments, the most telling first, and records each in the ledger.
pub async fn prove(claim: &Claim<'_>) -> Result<Verdict> {
    if let Some(reason) = repeats::flaw_in(claim) {
        return Ok(Verdict::Refused { reason });
    }
    let Claim { lab, ledger, candidate, .. } = claim;
    let mut probes = Probes::new(claim);
    let coverage = Coverage::gather(candidate, claim.first_run, candidate.patch().files()).await;
    let (unsteady, served) =
        tokio::try_join!(repeats::run(claim, &mut probes.record.evidence), patched_code::check(claim, &coverage))?;
    if let Some(verdict) = unsteady {
        return Ok(verdict);
    }
    if let Some(verdict) = probes.record(&probes::PATCHED_CODE, served)? {
        return Ok(verdict);
    }

    let material = Box::pin(recorded::material(claim)).await?;
    let setup = Setup {
        lab: &material.lab,
        ledger,
        candidate,
        source: claim.source.on_disk(),
        patch: PatchText::new(candidate.patch().files()),
        reference: claim.reference,
        is_guess: claim.is_guess,
        targets: &material.targets,
        before: &material.before,
        after: &material.after,
    };
    let mut varied = Box::pin(vary_journey(&setup, coverage)).await?;
    let strength = if material.not_turned.is_empty() { strength(&setup, &varied) } else { ProofStrength::Journeys };
    let mut report = std::mem::take(&mut varied.report);
    report.risks.splice(0..0, material.not_turned.iter().cloned());
    report.risks.extend(code_not_run(&setup, &varied.coverage));
    if let Some(verdict) = probes.record(&probes::VARY_JOURNEY, report)? {
        return Ok(verdict);
    }
    let (report, pinning_steps) = Box::pin(vary_patch(&setup, &varied)).await?;
    if let Some(verdict) = probes.record(&probes::VARY_PATCH, report)? {
        return Ok(verdict);
    }
    let report =
        if varied.covers(&setup.patch) { Report::default() } else { Box::pin(compare_copies::walk(&setup)).await? };
    if let Some(verdict) = probes.record(&probes::COMPARE_COPIES, report)? {
        return Ok(verdict);
    }

    if let Some(reason) = probes.doubt.or(material.not_turned.first().cloned()).filter(|_| claim.is_guess) {
        return Ok(Verdict::Unproved { reason });
    }
    if let Some(required) = lab.config.proof.require.filter(|required| strength < *required) {
        let (required, strength) = (words(required), words(strength));
        let reason = format!("`proof.require` asks for a proof by {required}, and this one rests on {strength} only.");
        return Ok(Verdict::Inconclusive { reason });
    }
    Ok(Verdict::Proved(Proof(ProofRecord {
        strength: Some(strength),
        reference: varied.reference.filter(|_| strength == ProofStrength::Reference),
        pinning_steps: pinning_steps.iter().map(ToString::to_string).collect(),
        ..probes.record
    })))
}

fn strength(setup: &Setup, varied: &Varied) -> ProofStrength {
    let ran = setup.patch.places().map(|(file, place)| varied.coverage.ran(&file.after.path, place.after.clone()));
    let was_reached = ran.into_iter().any(|ran| ran != Ran::No);
    match varied.reference {
        Some(_) => ProofStrength::Reference,
        None if varied.has_variations() && was_reached => ProofStrength::Experiments,
        None => ProofStrength::Journeys,
    }
}

fn code_not_run(setup: &Setup, coverage: &Coverage) -> Vec<String> {
    let of_file = |file: &crate::experiment::PatchedFile| {
        let lines = file.places.iter().flat_map(|place| coverage.lines_not_run(&file.after.path, place.after.clone()));
        let lines: Vec<String> = lines.map(|line| line.to_string()).collect();
        let sentence = format!("Nothing ran the changed code at {}:{}.", file.after.path, lines.join(", "));
        (!lines.is_empty()).then_some(sentence)
    };
    setup.patch.files.iter().filter_map(of_file).collect()
}
