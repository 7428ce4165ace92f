//! Records what each part of a proof showed, and tells whether that settles the verdict.

use anyhow::Result;

use super::{Claim, HIDDEN_FAILURE, Verdict};
use crate::base::text::count;
use crate::data::record::{Counterexample, Event, Probe, ProbeOutcome, ProofRecord};
use crate::experiment::{Objection, Report, Witness};

pub struct Definition {
    name: &'static str,
    description: &'static str,
    /// What it means that nothing was found, and that there was nothing to try.
    passed: &'static str,
    idle: &'static str,
}

pub const PATCHED_CODE: Definition = Definition {
    name: "patched-code",
    description: "Checked that the patched files are what the candidate ran.",
    passed: "The patched code is what ran",
    idle: "No file was checked.",
};

pub const VARY_JOURNEY: Definition = Definition {
    name: "vary-journey",
    description: "Ran the journeys with other values, records and visitors, on the patched app and on another copy.",
    passed: "No variation told against the patch",
    idle: "The repaired tests have no steps that could be varied.",
};

pub const VARY_PATCH: Definition = Definition {
    name: "vary-patch",
    description: "Ran the journeys with parts of the patch undone, nudged or forced.",
    passed: "No neighbour of the patch told against it",
    idle: "A reference says what the patch must do, or it has no part that needs trying by itself.",
};

pub const COMPARE_COPIES: Definition = Definition {
    name: "compare-copies",
    description: "Walked on from the journeys, with and without the patch.",
    passed: "Nothing that worked before is broken or gone",
    idle: "There was no page to walk on from, or the patch changes only a control that the variations used.",
};

/// More risks than this from one probe would bury the others.
const MOST_RISKS: usize = 3;

pub struct Probes<'a> {
    claim: &'a Claim<'a>,
    pub record: ProofRecord,
    /// The first thing that would keep a guess from being proved.
    pub doubt: Option<String>,
}

impl<'a> Probes<'a> {
    pub fn new(claim: &'a Claim<'a>) -> Probes<'a> {
        let record = ProofRecord {
            patch_sha256: crate::base::hash::sha256(claim.candidate.patch().diff()),
            fixed: claim.targets.to_vec(),
            repeats: claim.lab.config.repair.repeats,
            evidence: [claim.baseline_evidence, std::slice::from_ref(&claim.first_run_evidence)].concat(),
            ..ProofRecord::default()
        };
        Probes { claim, record, doubt: None }
    }

    /// Returns the verdict if the probe refuses the patch or could not be run.
    pub fn record(&mut self, definition: &Definition, report: Report) -> Result<Option<Verdict>> {
        let Report { tried, objections, doubts, mut risks, unknown } = report;
        let Claim { lab, ledger, attempt, .. } = self.claim;
        let waiver = |objection: &Objection| objection.waiver(definition.name, &lab.config.proof.waive);
        let waived =
            objections.iter().filter_map(|one| Some(format!("{} (`{}` is waived.)", one.reason, waiver(one)?)));
        risks.splice(0..0, waived.chain(doubts.iter().cloned()).collect::<Vec<_>>());
        risks.truncate(MOST_RISKS);
        self.doubt = self.doubt.take().or(doubts.into_iter().next());

        let refusal = objections.into_iter().find(|objection| waiver(objection).is_none());
        let mut counterexample = None;
        let (outcome, result, verdict) = match (refusal, unknown) {
            (Some(Objection { reason, is_hidden, witness, .. }), _) => {
                counterexample = witness.map(|witness| self.save(&reason, witness)).transpose()?;
                let shown = counterexample.iter().map(|example| format!("\n{example}")).collect::<String>();
                let feedback = if is_hidden { HIDDEN_FAILURE.to_owned() } else { format!("{reason}{shown}") };
                (ProbeOutcome::Refused, reason, Some(Verdict::Refused { reason: feedback }))
            }
            (None, Some(why)) => (ProbeOutcome::Unknown, why.clone(), Some(Verdict::Inconclusive { reason: why })),
            (None, None) if !risks.is_empty() => (ProbeOutcome::Warned, risks.join(" "), None),
            (None, None) if tried.is_empty() => (ProbeOutcome::NotApplicable, definition.idle.to_owned(), None),
            (None, None) => {
                (ProbeOutcome::Passed, format!("{} ({}).", definition.passed, count(tried.len(), "check")), None)
            }
        };
        let (name, description) = (definition.name.to_owned(), definition.description.to_owned());
        let probe = Probe { name, outcome, description, result, tried, counterexample };
        self.record.evidence.push(ledger.record(Event::Probed { attempt: *attempt, probe })?);
        self.record.remaining_risk.extend(risks);
        Ok(verdict)
    }

    fn save(&self, reason: &str, witness: Witness) -> Result<Counterexample> {
        let Witness { journey, mut expected, mut actual } = witness;
        let Claim { ledger, attempt, .. } = self.claim;
        for picture in expected.picture.iter_mut().chain(&mut actual.picture) {
            ledger.save_picture(picture)?;
        }
        let journey_file = ledger.save_journey(&format!("attempt-{attempt}"), &[reason], &journey)?;
        let steps = journey.steps.iter().map(|step| step.action.to_string()).collect();
        Ok(Counterexample { steps, journey_file: Some(journey_file), expected, actual })
    }
}
