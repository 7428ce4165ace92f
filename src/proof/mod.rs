//! Decides whether a patch that turns the journeys green is a repair. Nothing else can make a [`Proof`].

mod compare_copies;
mod patched_code;
mod probes;
mod recorded;
pub mod repeats;

use anyhow::Result;

use self::probes::Probes;
use crate::base::text::{some_of, words};
use crate::coverage::{Coverage, Ran};
use crate::data::evidence::JourneyResult;
use crate::data::record::{Event, EvidenceId, ProofRecord, ProofStrength};
use crate::experiment::{PatchText, PatchedFile, Report, Setup, Varied, vary_journey, vary_patch};
use crate::ledger::Ledger;
use crate::source::Source;
use crate::source::change::ChangedPlace;
use crate::trial::{Candidate, Lab};

/// All that a proposer learns from a fault that only a hidden journey shows.
pub const HIDDEN_FAILURE: &str = "A hidden journey failed.";

/// The claim that a patch repairs `targets`, with what has been run so far.
pub struct Claim<'a> {
    pub lab: &'a Lab,
    pub ledger: &'a Ledger,
    pub attempt: u32,
    /// The project without the patch.
    pub source: &'a Source,
    /// The patch is one of many mutations that were tried until one was green, so it gets no benefit of the doubt.
    pub is_guess: bool,
    /// Why that guess may be green by chance.
    pub long_shot: Option<String>,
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
    let Claim { lab, candidate, .. } = claim;
    let mut probes = Probes::new(claim);
    let mut coverage = Coverage::gather(candidate, claim.first_run, candidate.patch().files()).await;
    let (unsteady, served) =
        tokio::try_join!(repeats::run(claim, &mut probes.record.evidence), patched_code::check(claim, &coverage))?;
    if let Some(verdict) = unsteady {
        return Ok(verdict);
    }
    if let Some(verdict) = probes.record(&probes::PATCHED_CODE, served)? {
        return Ok(verdict);
    }

    let has_tests = claim.first_run.iter().any(|result| result.from_command);
    // Turning a test restarts the app, which clears what its server has run.
    let on_server =
        if has_tests { Some(Coverage::gather(candidate, &[], candidate.patch().files()).await) } else { None };
    let material = Box::pin(recorded::material(claim)).await?;
    if let Some(on_server) = on_server {
        coverage = Coverage::gather(candidate, &material.watched(), candidate.patch().files()).await;
        coverage.merge(on_server);
    }
    let setup = claim.setup(&material);
    let mut varied = Box::pin(vary_journey(&setup, coverage)).await?;
    let strength = if material.not_turned.is_empty() { strength(&setup, &varied) } else { ProofStrength::Journeys };
    let mut report = std::mem::take(&mut varied.report);
    report.risks.splice(0..0, material.not_turned.iter().cloned());
    report.risks.extend(not_seen_to_run(&setup, |file, place| {
        varied.coverage.lines_not_run(&file.after.path, place.after.clone())
    }));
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

    let long_shot = claim.long_shot.clone().filter(|_| strength < ProofStrength::Reference);
    let doubt = probes.doubt.or(material.not_turned.first().cloned()).or(long_shot);
    if let Some(reason) = doubt.filter(|_| claim.is_guess) {
        return Ok(Verdict::Unproved { reason });
    }
    if let Some(required) = lab.config.proof.require.filter(|required| strength < *required) {
        let (required, strength) = (words(required), words(strength));
        let reason = format!("`proof.require` asks for a proof by {required}, and this one rests on {strength} only.");
        return Ok(Verdict::Inconclusive { reason });
    }
    Ok(Verdict::Proved(Proof(ProofRecord {
        strength: Some(strength),
        reference: varied.reference.filter(|_| strength == ProofStrength::Reference || varied.has_other_fault),
        pinning_steps: pinning_steps.iter().map(ToString::to_string).collect(),
        ..probes.record
    })))
}

/// Compares the copies for a change that repairs nothing, and so has no `targets`. Returns what is left to weigh, or
/// else the verdict against it.
pub async fn compare(claim: &Claim<'_>) -> Result<Result<Vec<String>, Verdict>> {
    let (mut probes, candidate) = (Probes::new(claim), claim.candidate);
    let material = Box::pin(recorded::material(claim)).await?;
    let setup = claim.setup(&material);
    // The walk may restart the app, which clears what its server has run.
    let mut coverage = Coverage::gather(candidate, &material.after, candidate.patch().files()).await;
    let report = Box::pin(compare_copies::walk(&setup)).await?;
    if let Some(verdict) = probes.record(&probes::COMPARE_COPIES, report)? {
        return Ok(Err(verdict));
    }
    coverage.merge(Coverage::gather(candidate, &[], candidate.patch().files()).await);
    let unseen = not_seen_to_run(&setup, |file, place| match coverage.ran(&file.after.path, place.after.clone()) {
        _ if !place.touches_code => Vec::new(),
        Ran::Unknown if !place.after.is_empty() => vec![file.after.line_of(place.after.start)],
        _ => coverage.lines_not_run(&file.after.path, place.after.clone()),
    });
    Ok(Ok([unseen, probes.record.remaining_risk].concat()))
}

impl<'a> Claim<'a> {
    fn setup(&self, material: &'a recorded::Material) -> Setup<'a> {
        Setup {
            lab: &material.lab,
            ledger: self.ledger,
            candidate: self.candidate,
            source: self.source.on_disk(),
            patch: PatchText::new(self.candidate.patch().files()),
            reference: self.reference,
            is_guess: self.is_guess,
            targets: &material.targets,
            before: &material.before,
            after: &material.after,
        }
    }
}

/// A sentence for each file in whose changed places `unseen` finds lines.
fn not_seen_to_run(setup: &Setup, unseen: impl Fn(&PatchedFile, &ChangedPlace) -> Vec<usize>) -> Vec<String> {
    let of_file = |file: &PatchedFile| {
        let lines = file.places.iter().flat_map(|place| unseen(file, place));
        let (path, lines) = (&file.after.path, lines.map(|line| line.to_string()).collect::<Vec<_>>());
        (!lines.is_empty()).then(|| format!("Nothing was seen to run the changed code at {path}:{}.", some_of(&lines)))
    };
    setup.patch.files.iter().filter_map(of_file).collect()
}

fn strength(setup: &Setup, varied: &Varied) -> ProofStrength {
    let ran = setup.patch.places().map(|(file, place)| varied.coverage.ran(&file.after.path, place.after.clone()));
    let was_reached = ran.into_iter().any(|ran| ran != Ran::No);
    match varied.reference {
        Some(_) if !varied.has_other_fault => ProofStrength::Reference,
        _ if varied.has_variations() && was_reached => ProofStrength::Experiments,
        _ => ProofStrength::Journeys,
    }
}
