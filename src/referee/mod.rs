//! Takes a proposal through the gate, the journeys and the proof, and records the attempt.

mod change;
mod earlier;
mod pictures;
mod screen;
mod tally;

use anyhow::Result;
use parking_lot::Mutex;

use self::earlier::Earlier;
use self::tally::Tally;
use crate::base::{hash, redact};
use crate::browser::{Pictures, RunOptions};
use crate::data::evidence::JourneyResult;
use crate::data::journey::{Journey, Suite};
use crate::data::patch::{Edit, Proposal, Proposer};
use crate::data::record::{AttemptOutcome, Event, EvidenceId, Recalled, Refusal, Side, Stage};
use crate::diagnose::diagnose;
use crate::gate::{self, GatedPatch};
use crate::history::History;
use crate::ledger::{Ledger, PATCH_FILE};
use crate::proof::{self, Claim, Proof, Verdict};
use crate::source::Source;
use crate::trial::{self, Candidate, Lab};

pub use change::ChangeVerdict;
pub use earlier::close_open_attempt;
pub use pictures::{BASELINE as BASELINE_PICTURE, save_baseline_picture};
pub use screen::Screening;

/// The failures that reproduce on the baseline.
#[derive(Default)]
pub struct Detection {
    /// One run of every journey, hidden and command ones too.
    pub results: Vec<JourneyResult>,
    /// The journeys that were red in every repeat, and must become green.
    pub targets: Vec<String>,
    pub evidence: Vec<EvidenceId>,
    pub step_pictures: bool,
}

/// A repair of some of the failures, which the next attempts build on.
pub struct Progress {
    pub patch: GatedPatch,
    pub proposal: Proposal,
    /// One run of every journey with the patch.
    pub results: Vec<JourneyResult>,
}

pub enum Accepted {
    Proved(Proof),
    Partial(Progress),
}

/// How a recorded attempt ended.
pub enum Ruling {
    /// It is proved, or it repairs some failures and is kept as the start of the next repair. The proposer is done.
    Accepted,
    /// `feedback` says exactly why, and is safe to show to a proposer.
    Rejected { feedback: String },
}

pub struct Referee<'a> {
    lab: &'a Lab,
    ledger: &'a Ledger,
    detection: &'a Detection,
    original: &'a Source,
    history: &'a History<'a>,
    progress: Option<&'a Progress>,
    /// `original` with `progress`.
    source: Source,
    takes_partial: bool,
    earlier: Mutex<Earlier>,
    accepted: Mutex<Option<Accepted>>,
}

type Ending = (AttemptOutcome, String);

/// A running candidate, and one recorded run of the journeys on it.
struct Tested {
    candidate: Candidate,
    results: Vec<JourneyResult>,
    evidence: EvidenceId,
}

/// Records the gate's refusal of a run's only patch, for which nothing need be started. Returns the reason.
pub fn refuse_at_once(ledger: &Ledger, proposal: Proposal, refusal: Refusal) -> Result<String> {
    let (attempt, detail) = (Earlier::in_run(&ledger.records()).next_attempt(), refusal.to_string());
    ledger.record(Event::Proposed { attempt, proposal })?;
    ledger.record(Event::GateRefused { attempt, refusal })?;
    ledger.record(Event::AttemptEnded { attempt, outcome: AttemptOutcome::GateRefused, detail: detail.clone() })?;
    Ok(detail)
}

/// Records where to look in `source` for the cause of the visible failures among `results`, if there are any.
pub fn record_diagnosis(ledger: &Ledger, source: &Source, suite: &Suite, results: &[JourneyResult]) -> Result<()> {
    let results: Vec<JourneyResult> = results.iter().filter(|result| !result.hidden).cloned().collect();
    let of_tests = results.iter().filter_map(|result| Some(result.recording.as_ref()?.journey.clone()));
    let journeys: Vec<Journey> = suite.visible().iter().cloned().chain(of_tests).collect();
    if results.iter().any(|result| !result.passed) {
        ledger.record(Event::Diagnosed(diagnose(source, &journeys, &results, None, None)))?;
    }
    Ok(())
}

impl<'a> Referee<'a> {
    pub fn new(
        lab: &'a Lab,
        ledger: &'a Ledger,
        detection: &'a Detection,
        original: &'a Source,
        history: &'a History<'a>,
    ) -> Referee<'a> {
        Referee {
            lab,
            ledger,
            detection,
            original,
            history,
            progress: None,
            source: original.clone(),
            takes_partial: false,
            earlier: Mutex::new(Earlier::in_run(&ledger.records())),
            accepted: Mutex::new(None),
        }
    }

    /// Judges edits of the project with `progress` applied, and accepts a repair of only some failures.
    pub fn one_failure_at_a_time(self, progress: Option<&'a Progress>) -> Referee<'a> {
        let source = progress.map_or(self.source, |progress| self.original.with(&progress.patch.overwrites()));
        Referee { progress, source, takes_partial: true, ..self }
    }

    /// Refuses from now on the edits that memory knows to have failed on this very source, or a person to have rejected.
    pub fn rule_out(&self, hints: &[Recalled]) {
        let patch_of = |edits: &[Edit]| gate::judge(&self.lab.config, self.original, edits).ok();
        self.earlier.lock().add_recalled(hints, |edits| patch_of(edits).map(|patch| hash::sha256(patch.diff())));
    }

    /// What proposals are edits of.
    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn history(&self) -> &'a History<'a> {
        self.history
    }

    /// One run of every journey on [`Referee::source`].
    pub fn results(&self) -> &'a [JourneyResult] {
        self.progress.map_or(&self.detection.results, |progress| &progress.results)
    }

    /// Whether [`Referee::source`] is the project as it is, with no repair yet.
    pub fn is_on_baseline(&self) -> bool {
        self.progress.is_none()
    }

    pub fn into_accepted(self) -> Option<Accepted> {
        self.accepted.lock().take()
    }

    /// Records an answer that is no proposal as a failed attempt.
    pub fn invalid_reply(&self, proposer: Proposer, detail: &str) -> Result<()> {
        let ending = (AttemptOutcome::InvalidReply, detail.to_owned());
        self.without_edits(Proposal { proposer, ..Proposal::default() }, ending)
    }

    /// Records a proposer's word that the cause lies where no edit of its own may go.
    pub fn decline(&self, proposal: Proposal) -> Result<()> {
        let ending = (AttemptOutcome::Declined, proposal.root_cause.clone());
        self.without_edits(proposal, ending)
    }

    fn without_edits(&self, proposal: Proposal, ending: Ending) -> Result<()> {
        if self.earlier.lock().replay(&[]).is_some() {
            return Ok(());
        }
        self.end(self.begin(proposal)?, ending).map(drop)
    }

    /// Records a proposal that was refused before it could be read as edits.
    pub fn refuse(&self, proposal: Proposal, refusal: Refusal) -> Result<Ruling> {
        let (attempt, detail) = (self.begin(proposal)?, refusal.to_string());
        self.ledger.record(Event::GateRefused { attempt, refusal })?;
        self.end(attempt, (AttemptOutcome::GateRefused, detail))
    }

    /// Gates, tests and proves a proposal as a recorded attempt. One at a time.
    pub async fn submit(&self, proposal: Proposal) -> Result<Ruling> {
        let gated = self.gate(&proposal.edits);
        let proposal = match (&gated, self.progress) {
            (Ok(patch), Some(progress)) => joined(&progress.proposal, proposal, patch),
            _ => proposal,
        };
        self.submit_gated(proposal, gated).await
    }

    /// The same for a proposal that the gate has already judged.
    pub async fn submit_gated(&self, proposal: Proposal, gated: Result<GatedPatch, Refusal>) -> Result<Ruling> {
        if let Some(feedback) = self.earlier.lock().replay(&proposal.edits) {
            return Ok(Ruling::Rejected { feedback });
        }
        let patch = match gated {
            Ok(patch) => patch,
            Err(refusal) => return self.refuse(proposal, refusal),
        };
        let attempt = self.begin(proposal.clone())?;
        let patch_sha256 = self.record_passed(attempt, &patch)?;
        let known = self.earlier.lock().failure_of(&patch_sha256);
        let ending = match known {
            Some(reason) => (AttemptOutcome::Repeated, format!("this edit has already failed: {reason}")),
            None => self.try_patch(attempt, proposal, patch).await?,
        };
        self.earlier.lock().add(patch_sha256, &ending);
        self.end(attempt, ending)
    }

    fn gate(&self, edits: &[Edit]) -> Result<GatedPatch, Refusal> {
        gate::judge(&self.lab.config, &self.source, edits)
    }

    /// Returns the patch's hash.
    fn record_passed(&self, attempt: u32, patch: &GatedPatch) -> Result<String> {
        let diff = patch.diff();
        let patch_sha256 = hash::sha256(&diff);
        self.ledger.record(Event::GatePassed {
            attempt,
            diff: String::from_utf8_lossy(&diff).into_owned(),
            patch_sha256: patch_sha256.clone(),
            changed_files: patch.changed_paths(),
        })?;
        Ok(patch_sha256)
    }

    async fn try_patch(&self, attempt: u32, proposal: Proposal, patch: GatedPatch) -> Result<Ending> {
        let tested = match self.ledger.timed(Stage::Test, self.test(attempt, &patch, &[])).await? {
            Ok(tested) => tested,
            Err(ending) => return Ok(ending),
        };
        let tally = Tally::of(&self.detection.targets, self.results(), &tested.results);
        let detail = tally.describe();
        if self.takes_partial && tally.is_partial() {
            *self.accepted.lock() = Some(Accepted::Partial(Progress { patch, proposal, results: tested.results }));
            return Ok((AttemptOutcome::Partial, detail));
        }
        if !tally.is_green() {
            if !self.takes_partial {
                self.diagnose(&tested)?;
            }
            return Ok((AttemptOutcome::JourneysFailed, detail));
        }
        let claim = self.claim(attempt, &tested, &self.detection.targets).await?;
        self.prove(Claim { is_guess: proposal.is_guess(), long_shot: proposal.long_shot, ..claim }, detail).await
    }

    /// For whoever wrote a patch with which journeys fail.
    fn diagnose(&self, Tested { candidate, results, .. }: &Tested) -> Result<()> {
        record_diagnosis(self.ledger, &self.original.with(&candidate.patch().overwrites()), &self.lab.suite, results)
    }

    async fn claim<'c>(&'c self, attempt: u32, tested: &'c Tested, targets: &'c [String]) -> Result<Claim<'c>> {
        Ok(Claim {
            lab: self.lab,
            ledger: self.ledger,
            attempt,
            source: self.original,
            is_guess: false,
            long_shot: None,
            candidate: &tested.candidate,
            reference: self.history.reference(targets, tested.candidate.patch().files()).await?,
            targets,
            baseline: &self.detection.results,
            baseline_evidence: &self.detection.evidence,
            first_run: &tested.results,
            first_run_evidence: tested.evidence.clone(),
        })
    }

    /// `detail` says what the patch repairs.
    async fn prove(&self, claim: Claim<'_>, detail: String) -> Result<Ending> {
        let unknown_before = self.lab.unknown_runs();
        let proof = match self.ledger.timed(Stage::Verify, Box::pin(proof::prove(&claim))).await? {
            Verdict::Proved(proof) => proof,
            other => return Ok(ending_of(other)),
        };
        if let Some(reason) = proof::repeats::last_doubt(&claim, unknown_before).await? {
            return Ok((AttemptOutcome::Inconclusive, reason));
        }
        self.ledger.save(PATCH_FILE, &claim.candidate.patch().diff())?;
        pictures::save_comparison(&claim).await?;
        self.ledger.record(Event::Proved { attempt: claim.attempt, proof: proof.record().clone() })?;
        *self.accepted.lock() = Some(Accepted::Proved(proof));
        Ok((AttemptOutcome::Verified, detail))
    }

    /// Starts the candidate, runs the checks, then runs every journey once. It stops early if one of those that run
    /// `first` fails. The inner error is how the attempt ends where no journey can tell.
    async fn test(&self, attempt: u32, patch: &GatedPatch, first: &[JourneyResult]) -> Result<Result<Tested, Ending>> {
        self.ledger.progress("running the journeys on the patched copy");
        let started = self.lab.candidate(patch).await?;
        let checks = match &started {
            Ok(candidate) => candidate.run_checks().await?,
            Err(failure) => vec![failure.clone()],
        };
        let failure = checks.iter().find(|check| !check.passed).map(trial::describe);
        for result in checks {
            self.ledger.record(Event::Checked { attempt, result })?;
        }
        let candidate = match started {
            Ok(candidate) if failure.is_none() => candidate,
            _ => return Ok(Err((AttemptOutcome::ChecksFailed, failure.unwrap_or_default()))),
        };
        let options = |journey: &Journey| {
            let pictures = match self.detection.targets.contains(&journey.name) {
                _ if self.detection.step_pictures => Pictures::EveryStep,
                true => Pictures::AtEnd,
                false => Pictures::OnFailure,
            };
            RunOptions { pictures, diagnostics: true, coverage: true, ..self.lab.options() }
        };
        let covered = RunOptions { coverage: true, ..self.lab.options() };
        let detailed = RunOptions { pictures: Pictures::OnFailure, diagnostics: true, ..covered.clone() };
        let mut results = candidate.run_again(&self.lab.suite.journeys, first, &detailed).await?;
        if results.iter().all(|result| result.passed) {
            if !first.is_empty() {
                let _ = candidate.refresh().await?;
            }
            results = candidate.run_each(&self.lab.suite.journeys, options).await?;
            results.extend(candidate.run_suites(&self.detection.targets, &covered).await?);
        }
        results.iter_mut().for_each(JourneyResult::count_crash_as_failure);
        let evidence = self.ledger.record_journeys(Side::Candidate, Some(attempt), 1, &results)?;
        Ok(match trial::first_unknown(&results) {
            Some(why) => {
                Err((AttemptOutcome::Inconclusive, format!("The journeys could not be run with the patch: {why}")))
            }
            None => Ok(Tested { candidate, results, evidence }),
        })
    }

    fn begin(&self, proposal: Proposal) -> Result<u32> {
        let attempt = self.earlier.lock().next_attempt();
        self.ledger.record(Event::Proposed { attempt, proposal })?;
        Ok(attempt)
    }

    fn end(&self, attempt: u32, (outcome, detail): Ending) -> Result<Ruling> {
        let feedback = redact::text(&detail);
        self.ledger.record(Event::AttemptEnded { attempt, outcome, detail })?;
        Ok(match outcome {
            AttemptOutcome::Verified | AttemptOutcome::Partial => Ruling::Accepted,
            _ => Ruling::Rejected { feedback },
        })
    }
}

fn ending_of(verdict: Verdict) -> Ending {
    match verdict {
        Verdict::Refused { reason } => (AttemptOutcome::ProofRefused, reason),
        Verdict::Unproved { reason } => (AttemptOutcome::Unproved, reason),
        Verdict::Inconclusive { reason } => (AttemptOutcome::Inconclusive, reason),
        Verdict::Proved(_) => (AttemptOutcome::Verified, String::new()),
    }
}

/// Two repairs as one proposal, whose edits are of the project on disk.
fn joined(first: &Proposal, second: Proposal, patch: &GatedPatch) -> Proposal {
    Proposal {
        root_cause: format!("{} {}", first.root_cause, second.root_cause),
        reason: format!("{} {}", first.reason, second.reason),
        edits: patch.edits(),
        rests_on_guess: first.is_guess() || second.rests_on_guess,
        rivals: [first.rivals.clone(), second.rivals].concat(),
        ..second
    }
}
