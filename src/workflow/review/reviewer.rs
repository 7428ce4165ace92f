//! Puts each claim of a regression to the test. Only what passes it becomes a finding.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::cause::Tracer;
use super::copies::Copies;
use super::findings::{self, Proved, Runs};
use super::precedent;
use crate::browser::{Pictures, RunOptions};
use crate::compare::diff::Diff;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::record::{Review, Stage};
use crate::explore::{Shows, Suspicion};
use crate::history::Hunk;
use crate::ledger::Ledger;
use crate::page::driver::hasty;
use crate::page::words::identifier;
use crate::source::Source;
use crate::trial::{Lab, Subject};
use crate::workflow::Run;

/// Suspicions that one round may try. Each costs several runs.
const MAX_SUSPICIONS: usize = 8;
const SHRINK_TRIALS: usize = 14;
const FIELD_TRIALS: usize = 4;

/// That `journey` passes on the base and fails on the change.
pub struct SuspectedRegression {
    pub description: String,
    pub journey: Journey,
    /// A failure before this step is not the one that is claimed.
    pub first_blamed_step: usize,
}

pub struct Reviewer<'a> {
    pub lab: &'a Lab,
    pub ledger: &'a Ledger,
    pub diff: &'a Diff,
    pub copies: Copies<'a>,
    pub withheld: Vec<String>,
    /// The differences that their causes show to be meant.
    pub meant: Vec<String>,
    pub source: &'a Source,
    base: &'a str,
    tracer: Tracer<'a>,
    /// For trying suspicions. One that is begun is finished.
    time_left: Duration,
    /// The `--journey` names.
    chosen: &'a [String],
    own: Vec<Runs>,
    proved: Vec<Proved>,
    names: BTreeSet<String>,
    tried: BTreeSet<String>,
    /// The subjects of differences that were meant or could not be traced. On another page they would be so again.
    set_aside: BTreeSet<String>,
    /// The change without the hunks that are known to be causes.
    cured: Option<Subject>,
}

impl<'a> Reviewer<'a> {
    pub async fn open(
        run: &'a Run,
        base: &'a str,
        tracer: Tracer<'a>,
        diff: &'a Diff,
        mut copies: Copies<'a>,
        time: Duration,
    ) -> Result<Reviewer<'a>> {
        let (lab, source) = (tracer.lab, tracer.source);
        run.ledger.timed(Stage::Provision, copies.level_pair()).await?;
        Ok(Reviewer {
            lab,
            ledger: &run.ledger,
            diff,
            copies,
            withheld: Vec::new(),
            meant: Vec::new(),
            source,
            base,
            tracer,
            time_left: time,
            chosen: &run.plan.settings.journeys,
            own: Vec::new(),
            proved: Vec::new(),
            names: lab.suite.journeys.iter().map(|journey| journey.name.clone()).collect(),
            tried: BTreeSet::new(),
            set_aside: BTreeSet::new(),
            cured: None,
        })
    }

    fn known_causes(&self) -> Vec<Hunk> {
        let mut known = Vec::new();
        for hunk in self.proved.iter().flat_map(|proved| &proved.cause) {
            known.extend(Some(hunk.clone()).filter(|hunk| !known.contains(hunk)));
        }
        known
    }

    /// The project's visible journeys that pass on both sides.
    pub fn green_journeys(&self) -> Vec<Journey> {
        let is_green = |journey: &&Journey| {
            self.own.iter().any(|runs| runs.change.name == journey.name && runs.base.passed && runs.change.passed)
        };
        let of_tests = self.own.iter().filter(|runs| runs.base.passed && runs.change.passed && !runs.change.hidden);
        let of_tests = of_tests.filter_map(|runs| Some(runs.base.recording.as_ref()?.to_journey(None)));
        self.lab.suite.visible().iter().filter(is_green).cloned().chain(of_tests).collect()
    }

    /// Whether any further finding would be merged with one that is already made.
    pub fn has_explained_every_hunk(&self) -> bool {
        !self.proved.is_empty() && self.known_causes().len() == self.tracer.hunk_count()
    }

    pub fn descriptions(&self) -> Vec<&str> {
        self.proved.iter().map(|proved| proved.description.as_str()).collect()
    }

    /// A journey's name that no other has.
    pub fn name(&mut self, phrase: &str) -> String {
        identifier(phrase, &mut self.names)
    }

    pub async fn try_own_journeys(&mut self) -> Result<()> {
        let lab = self.lab;
        if lab.suite.journeys.is_empty() && !lab.config.journeys.has_suites() {
            return Ok(());
        }
        self.ledger.progress("running the project's journeys on both sides");
        self.own = self.run_own(&lab.suite.journeys).await?;
        self.copies.note_writes(true);
        let is_chosen = |runs: &&Runs| self.chosen.is_empty() || self.chosen.contains(&runs.change.name);
        let red = self.own.iter().filter(is_chosen).filter(|runs| !runs.change.passed);
        let red: Vec<_> = red.map(|runs| (runs.base.passed, runs.change.clone())).collect();
        let mut cases = Vec::new();
        for (passed_on_base, JourneyResult { name, failure, .. }) in red {
            let failure = failure.unwrap_or_default();
            let description = format!("the journey {name} now fails: {}", failure.message);
            match lab.suite.journeys.iter().find(|journey| journey.name == name) {
                _ if !passed_on_base => self.withheld.push(format!("the journey {name} fails on the base too")),
                Some(journey) => {
                    let claim = SuspectedRegression { description, journey: journey.clone(), first_blamed_step: 0 };
                    if !self.has_known_cause(journey).await?
                        && let Err(why) = self.prove(&claim, None).await?
                    {
                        self.withheld.push(format!("{}; but {why}", claim.description));
                    }
                }
                None => cases.push((name, description)),
            }
        }
        self.prove_test_cases(cases).await
    }

    async fn run_own(&mut self, journeys: &[Journey]) -> Result<Vec<Runs>> {
        let (options, watches) = (self.lab.options(), self.copies.reach.needs_the_browser());
        let pair = self.copies.pair().await?;
        let run = async |subject: &Subject, coverage| {
            let mut results = subject.run_all(journeys, &RunOptions { coverage, ..options.clone() }).await?;
            results.extend(subject.run_suites(&[], &options).await?);
            anyhow::Ok(results)
        };
        let (base, mut change) = tokio::try_join!(run(pair.old, false), run(pair.new, watches))?;
        self.copies.note_coverage(&change).await;
        crate::trial::reconcile(&base, &mut change, |_| true);
        let with_base = |change: JourneyResult| {
            let missing = || JourneyResult { name: change.name.clone(), ..JourneyResult::default() };
            Runs { base: base.iter().find(|base| base.name == change.name).cloned().unwrap_or_else(missing), change }
        };
        Ok(change.into_iter().map(with_base).collect())
    }

    /// A team's own suite runs as a whole, so its failing cases are repeated together.
    async fn prove_test_cases(&mut self, cases: Vec<(String, String)>) -> Result<()> {
        let mut repeats = Vec::new();
        for _ in (0..self.lab.config.repair.repeats).filter(|_| !cases.is_empty()) {
            repeats.push(self.run_own(&[]).await?);
        }
        for (name, description) in cases {
            let take =
                |all: &mut Vec<Runs>| Some(all.swap_remove(all.iter().position(|runs| runs.change.name == name)?));
            let own: Option<Vec<Runs>> = repeats.iter_mut().map(take).collect();
            match own.filter(|own| own.iter().all(|runs| runs.base.passed && !runs.change.passed)) {
                Some(repeats) => self.proved.push(Proved { description, journey: None, repeats, cause: Vec::new() }),
                None => self.withheld.push(format!("{description}; but not in every run")),
            }
        }
        Ok(())
    }

    pub async fn try_suspicions(&mut self, mut suspicions: Vec<Suspicion>) -> Result<()> {
        suspicions.retain(|suspicion| self.tried.insert(suspicion.symptom.signature.clone()));
        // What no part of the diff could excuse is the surest.
        suspicions.sort_by_cached_key(|suspicion| suspicion.as_meant_by(self.diff).is_some());
        let mut trials = 0;
        for suspicion in suspicions {
            let (description, began) = (&suspicion.symptom.description, Instant::now());
            if self.has_explained_every_hunk() {
                break;
            } else if self.set_aside.contains(&suspicion.symptom.subject) {
                continue;
            } else if trials == MAX_SUSPICIONS || self.time_left.is_zero() {
                let why = if trials == MAX_SUSPICIONS { "there were too many" } else { "the time had run out" };
                self.withheld.push(format!("{description}; but it was not tried, as {why}"));
                continue;
            }
            trials += 1;
            if !self.has_known_cause(&suspicion.draft.journey("suspicion")).await?
                && let Err(why) = self.try_suspicion(&suspicion).await?
            {
                self.withheld.push(format!("{description}; but {why}"));
            }
            self.time_left = self.time_left.saturating_sub(began.elapsed());
        }
        Ok(())
    }

    /// Whether a difference was meant is for the hunks that cause it to say, so it is traced before it is proved.
    async fn try_suspicion(&mut self, suspicion: &Suspicion) -> Result<Result<(), String>> {
        self.ledger.progress(&format!("checking whether {}", suspicion.symptom.description));
        self.copies.wipe();
        let shows = Shows { suspicion, pair: self.copies.pair().await?, options: hasty(self.lab) };
        let Some(shrunk) = suspicion.draft.shrink(SHRINK_TRIALS, &shows).await? else {
            return Ok(Err("no journey showed it again".into()));
        };
        self.ledger.progress("looking for the hunk that causes it");
        let cause = self.tracer.trace(&shrunk.journey("suspicion"), shows.pair.new, self.time_left).await?;
        match cause.as_ref().map(|cause| suspicion.as_meant_by(&self.tracer.diff_of(&cause.work))) {
            Some(Some(change)) => {
                self.set_aside.insert(suspicion.symptom.subject.clone());
                self.meant.push(change);
                return Ok(Ok(()));
            }
            None if suspicion.as_meant_by(self.diff).is_some() => {
                self.set_aside.insert(suspicion.symptom.subject.clone());
                return Ok(Err("it may be meant, and its cause was not found in time".into()));
            }
            _ => {}
        }
        let cause = cause.map(|cause| cause.hunks).unwrap_or_default();
        let shortest = shrunk.drop_fields(FIELD_TRIALS, &shows).await?;
        let changed = (self.base, &self.tracer.paths(&cause)[..]);
        if let Some(revision) =
            Box::pin(precedent::find(self.lab, &mut self.copies, changed, suspicion, &shortest)).await?
        {
            self.set_aside.insert(suspicion.symptom.subject.clone());
            return Ok(Err(format!("it did the same at {revision}, so the change may be a fix that brings that back")));
        }
        let name = self.name(&suspicion.title());
        let mut outcome = Ok(());
        // The shortest may lean on data that the trials left behind.
        for draft in [&shortest, &suspicion.draft].into_iter().take(if self.copies.keeps_data() { 2 } else { 1 }) {
            let (journey, first_blamed_step) = (draft.journey(&name), suspicion.first_blamed_step(draft));
            let claim =
                SuspectedRegression { description: suspicion.symptom.description.clone(), journey, first_blamed_step };
            outcome = self.prove(&claim, Some(&cause)).await?;
            if outcome.is_ok() {
                break;
            }
        }
        Ok(outcome)
    }

    /// Whether the journey passes once the known causes are taken back.
    pub async fn has_known_cause(&mut self, journey: &Journey) -> Result<bool> {
        let causes = self.known_causes();
        if causes.is_empty() || self.has_explained_every_hunk() {
            return Ok(!causes.is_empty());
        }
        if self.cured.is_none() || self.copies.keeps_data() {
            self.cured = None;
            self.cured = self.lab.historical(&self.tracer.undoing(&causes)).await?.ok();
        }
        let Some(cured) = &self.cured else { return Ok(false) };
        Ok(cured.run(journey, &hasty(self.lab)).await?.passed)
    }

    /// Runs the claim's journey `repeats` times on both sides, from the same data. The inner error says why it is no
    /// finding. Its `cause` is traced unless it is given. One that shares it with an earlier finding is merged into that.
    pub async fn prove(&mut self, claim: &SuspectedRegression, cause: Option<&[Hunk]>) -> Result<Result<(), String>> {
        self.ledger.progress(&format!("proving that {}", claim.description));
        self.copies.wipe();
        let total = self.lab.config.repair.repeats;
        let mut repeats = Vec::new();
        for repeat in 1..=total {
            let pictures = if repeat == 1 { Pictures::AtEnd } else { Pictures::Never };
            let mut runs = self.run_on_both(&claim.journey, pictures).await?;
            let wrote = runs.base.requests.iter().any(|request| request.method != "GET");
            self.copies.note_writes(wrote);
            // A journey that uses up a record, or counts those that it makes, can only pass on fresh data.
            if !runs.base.passed && repeat > 1 && wrote && self.copies.keeps_data() {
                self.copies.wipe();
                runs = self.run_on_both(&claim.journey, pictures).await?;
            }
            let why = match &runs.change.failure {
                _ if !runs.base.passed => "its journey failed on the base",
                None => "its journey passed on the change",
                Some(failure) if failure.step < claim.first_blamed_step => "its journey failed before that step",
                Some(_) => "",
            };
            if !why.is_empty() {
                return Ok(Err(format!("{why} in run {repeat} of {total}")));
            }
            repeats.push(runs);
        }
        let cause = match cause {
            Some(cause) => cause.to_vec(),
            None => {
                self.ledger.progress("looking for the hunk that causes it");
                let traced = self.tracer.trace(&claim.journey, self.copies.pair().await?.new, self.time_left).await?;
                traced.map(|cause| cause.hunks).unwrap_or_default()
            }
        };
        let known = self.known_causes();
        if cause.is_empty() || !cause.iter().all(|hunk| known.contains(hunk)) {
            let (description, journey) = (claim.description.clone(), Some(claim.journey.clone()));
            self.proved.push(Proved { description, journey, repeats, cause });
            self.cured = None;
        }
        Ok(Ok(()))
    }

    async fn run_on_both(&mut self, journey: &Journey, pictures: Pictures) -> Result<Runs> {
        let options = RunOptions { pictures, ..self.lab.options() };
        let pair = self.copies.pair().await?;
        let (base, change) = tokio::try_join!(pair.old.run(journey, &options), pair.new.run(journey, &options))?;
        Ok(Runs { base, change })
    }

    /// Records the runs and writes the findings' files. Returns the review and the findings' journeys.
    pub fn close(self) -> Result<(Review, Vec<Journey>)> {
        let base = self.base;
        let findings = findings::write(self.ledger, &self.tracer, base, &self.proved, &self.own)?;
        let reach = self.copies.reach.into_record();
        let review = Review { base: base.to_owned(), findings, withheld: self.withheld, changes: self.meant, reach };
        Ok((review, self.proved.into_iter().filter_map(|proved| proved.journey).collect()))
    }
}
