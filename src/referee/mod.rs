//! Takes a proposal through the gate, the journeys and the proof, and records the attempt.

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
use crate::data::patch::{Edit, Proposal, Proposer};
use crate::data::record::{AttemptOutcome, Event, EvidenceId, Recalled, Refusal, Side, Stage};
use crate::gate::{self, GatedPatch};
use crate::history::History;
use crate::ledger::{Ledger, PATCH_FILE};
use crate::proof::{self, Claim, Proof, Verdict};
use crate::source::Source;
use crate::trial::{self, Candidate, Lab};

pub use earlier::close_open_attempt;
pub use pictures::save_baseline_picture;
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
        if self.earlier.lock().replay(&[]).is_some() {
            return Ok(());
        }
        let attempt = self.begin(Proposal { proposer, ..Proposal::default() })?;
        self.end(attempt, (AttemptOutcome::InvalidReply, detail.to_owned())).map(drop)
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
        if let Some(feedback) = self.earlier.lock().replay(&proposal.edits) {
            return Ok(Ruling::Rejected { feedback });
        }
        let patch = match gated {
            Ok(patch) => patch,
            Err(refusal) => return self.refuse(proposal, refusal),
        };
        let attempt = self.begin(proposal.clone())?;
        let diff = patch.diff();
        let patch_sha256 = hash::sha256(&diff);
        self.ledger.record(Event::GatePassed {
            attempt,
            diff: String::from_utf8_lossy(&diff).into_owned(),
            patch_sha256: patch_sha256.clone(),
            changed_files: patch.files().iter().map(|file| file.after.path.clone()).collect(),
        })?;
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

    async fn try_patch(&self, attempt: u32, proposal: Proposal, patch: GatedPatch) -> Result<Ending> {
        let (candidate, results, evidence) = match self.ledger.timed(Stage::Test, self.test(attempt, &patch)).await? {
            Ok(tested) => tested,
            Err(failure) => return Ok((AttemptOutcome::ChecksFailed, failure)),
        };
        if let Some(why) = trial::first_unknown(&results) {
            return Ok((AttemptOutcome::Inconclusive, format!("The journeys could not be run with the patch: {why}")));
        }
        let tally = Tally::of(&self.detection.targets, self.results(), &results);
        if self.takes_partial && tally.is_partial() {
            let detail = tally.describe();
            *self.accepted.lock() = Some(Accepted::Partial(Progress { patch, proposal, results }));
            return Ok((AttemptOutcome::Partial, detail));
        }
        if !tally.is_green() {
            return Ok((AttemptOutcome::JourneysFailed, tally.describe()));
        }
        let claim = Claim {
            lab: self.lab,
            ledger: self.ledger,
            attempt,
            source: self.original,
            is_guess: proposal.is_guess(),
            candidate: &candidate,
            reference: self.history.reference().await?,
            targets: &self.detection.targets,
            baseline: &self.detection.results,
            baseline_evidence: &self.detection.evidence,
            first_run: &results,
            first_run_evidence: evidence,
        };
        let unknown_before = self.lab.unknown_runs();
        match self.ledger.timed(Stage::Verify, Box::pin(proof::prove(&claim))).await? {
            Verdict::Refused { reason } => Ok((AttemptOutcome::ProofRefused, reason)),
            Verdict::Unproved { reason } => Ok((AttemptOutcome::Unproved, reason)),
            Verdict::Inconclusive { reason } => Ok((AttemptOutcome::Inconclusive, reason)),
            Verdict::Proved(proof) => {
                if let Some(reason) = proof::repeats::last_doubt(&claim, unknown_before).await? {
                    return Ok((AttemptOutcome::Inconclusive, reason));
                }
                self.ledger.save(PATCH_FILE, &patch.diff())?;
                pictures::save_comparison(&claim).await?;
                self.ledger.record(Event::Proved { attempt, proof: proof.record().clone() })?;
                *self.accepted.lock() = Some(Accepted::Proved(proof));
                Ok((AttemptOutcome::Verified, tally.describe()))
            }
        }
    }

    /// Starts the candidate, runs the checks, then runs every journey once. The inner error describes a failed command.
    async fn test(
        &self,
        attempt: u32,
        patch: &GatedPatch,
    ) -> Result<Result<(Candidate, Vec<JourneyResult>, EvidenceId), String>> {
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
            _ => return Ok(Err(failure.unwrap_or_default())),
        };
        let options = |journey: &crate::data::journey::Journey| {
            let pictures = match self.detection.targets.contains(&journey.name) {
                _ if self.detection.step_pictures => Pictures::EveryStep,
                true => Pictures::AtEnd,
                false => Pictures::OnFailure,
            };
            RunOptions { pictures, diagnostics: true, coverage: true, ..self.lab.options() }
        };
        let mut results = candidate.run_each(&self.lab.suite.journeys, options).await?;
        let covered = RunOptions { coverage: true, ..self.lab.options() };
        results.extend(candidate.run_suites(&self.detection.targets, &covered).await?);
        results.iter_mut().for_each(JourneyResult::count_crash_as_failure);
        let evidence = self.ledger.record_journeys(Side::Candidate, Some(attempt), 1, &results)?;
        Ok(Ok((candidate, results, evidence)))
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
