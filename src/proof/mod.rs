//! Decides whether a patch that turns the journeys green is a repair. Nothing else can make a [`Proof`].

mod change;
mod findings;
mod inquiry;
mod neighbour;
mod probes;
pub mod repeats;
mod scope;
mod steps;
mod trace;
mod words;

use anyhow::Result;
use futures::future::try_join_all;

use crate::data::evidence::JourneyResult;
use crate::data::record::{Event, EvidenceId};
use crate::data::record::{Probe, ProbeOutcome, ProofRecord};
use crate::ledger::Ledger;
use crate::source::Source;
use crate::trial::{Candidate, Lab};
use findings::HIDDEN_FAILURE;
use inquiry::Inquiry;
use probes::Definition;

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

/// Runs the remaining repeats and the probes, recording each in the ledger. Cheap refusals come first.
pub async fn prove(claim: &Claim<'_>) -> Result<Verdict> {
    if let Some(reason) = repeats::flaw_in(claim) {
        return Ok(Verdict::Refused { reason });
    }
    let inquiry = Inquiry::new(claim);
    let mut record = ProofRecord {
        patch_sha256: crate::base::hash::sha256(claim.candidate.patch().diff()),
        fixed: claim.targets.to_vec(),
        repeats: claim.lab.config.repair.repeats,
        evidence: [claim.baseline_evidence, std::slice::from_ref(&claim.first_run_evidence)].concat(),
        ..ProofRecord::default()
    };
    if let Some(reason) = run_probes(&inquiry, probes::ON_RECORD, &mut record).await? {
        return Ok(Verdict::Refused { reason });
    }
    let mut repeated = Vec::new();
    // The probes' runs may leave data in the app. Where that could matter, the repeats go first.
    let refusal = if repeats::can_overlap(claim) {
        let probes = run_probes(&inquiry, probes::WITH_RUNS, &mut record);
        let (unsteady, refusal) = tokio::try_join!(repeats::run(claim, &mut repeated), probes)?;
        unsteady.or(refusal.map(|reason| Verdict::Refused { reason }))
    } else {
        match repeats::run(claim, &mut repeated).await? {
            None => {
                run_probes(&inquiry, probes::WITH_RUNS, &mut record).await?.map(|reason| Verdict::Refused { reason })
            }
            unsteady => unsteady,
        }
    };
    record.evidence.extend(repeated);
    let refusal = match refusal {
        None => run_probes(&inquiry, probes::LAST, &mut record).await?.map(|reason| Verdict::Refused { reason }),
        refusal => refusal,
    };
    record.remaining_risk.extend(scope::untried(&inquiry));
    Ok(refusal.unwrap_or(Verdict::Proved(Proof(record))))
}

/// Runs the probes together and records them in order. Returns the reason to refuse, if one of them has any.
async fn run_probes(inquiry: &Inquiry<'_>, stage: &[Definition], record: &mut ProofRecord) -> Result<Option<String>> {
    let Claim { lab, ledger, attempt, is_guess, .. } = inquiry.claim;
    let has_hidden = inquiry.pairs.iter().any(|pair| pair.journey.hidden);
    ledger.progress("probing the patch");
    let runs: Vec<_> = stage.iter().map(|definition| (definition.run)(inquiry)).collect();
    let mut reasons = Vec::new();
    let mut refused = false;
    for (definition, findings) in stage.iter().zip(try_join_all(runs).await?) {
        let findings = if *is_guess { findings.without_benefit_of_doubt(has_hidden) } else { findings };
        let waived = lab.config.proof.waive.iter().any(|name| name == definition.name);
        let probe = Probe {
            name: definition.name.to_owned(),
            outcome: findings.outcome(waived),
            description: definition.description.to_owned(),
            result: findings.summary(),
            tried: Vec::new(),
            counterexample: None,
        };
        if probe.outcome == ProbeOutcome::Refused {
            refused = true;
            reasons.extend(findings.open_reason().map(|reason| format!("{}: {reason}", definition.name)));
        }
        record.remaining_risk.extend(findings.risks(definition.name));
        record.evidence.push(ledger.record(Event::Probed { attempt: *attempt, probe })?);
    }
    Ok(refused.then(|| if reasons.is_empty() { HIDDEN_FAILURE.to_owned() } else { reasons.join(" ") }))
}
