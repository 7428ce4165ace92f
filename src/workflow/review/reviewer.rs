//! Puts each claim of a regression to the test. Only what passes it becomes a finding.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::cause;
use super::copies::Copies;
use super::findings::{self, Proved, Runs};
use crate::browser::{Pictures, RunOptions};
use crate::compare::diff::Diff;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::record::{Review, Stage};
use crate::explore::{Shows, Suspicion};
use crate::ledger::Ledger;
use crate::page::driver::hasty;
use crate::page::view::Control;
use crate::page::words::identifier;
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
    /// See [`Symptom::unless_removed`](crate::compare::judge::Symptom::unless_removed).
    pub unless_removed: Option<Control>,
}

pub struct Reviewer<'a> {
    pub lab: &'a Lab,
    pub ledger: &'a Ledger,
    pub diff: &'a Diff,
    pub copies: Copies<'a>,
    pub withheld: Vec<String>,
    /// For each change that was traced to its cause, whether that shows it to be meant.
    pub rulings: BTreeMap<String, bool>,
    /// The `--journey` names.
    chosen: &'a [String],
    own: Vec<Runs>,
    proved: Vec<Proved>,
    names: BTreeSet<String>,
    tried: BTreeSet<String>,
    /// The change without the hunks that are known to be causes.
    cured: Option<Subject>,
}

impl<'a> Reviewer<'a> {
    pub async fn open(run: &'a Run, lab: &'a Lab, diff: &'a Diff, mut copies: Copies<'a>) -> Result<Reviewer<'a>> {
        run.ledger.timed(Stage::Provision, copies.level_pair()).await?;
        Ok(Reviewer {
            lab,
            ledger: &run.ledger,
            diff,
            copies,
            withheld: Vec::new(),
            rulings: BTreeMap::new(),
            chosen: &run.plan.settings.journeys,
            own: Vec::new(),
            proved: Vec::new(),
            names: lab.suite.journeys.iter().map(|journey| journey.name.clone()).collect(),
            tried: BTreeSet::new(),
            cured: None,
        })
    }

    fn known_causes(&self) -> Vec<usize> {
        self.proved.iter().flat_map(Proved::narrow_cause).copied().collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Whether any further finding would be merged with one that is already made.
    pub fn has_explained_every_hunk(&self) -> bool {
        !self.proved.is_empty() && self.known_causes().len() == self.diff.hunks.len()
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
                    let claim = SuspectedRegression {
                        description,
                        journey: journey.clone(),
                        first_blamed_step: 0,
                        unless_removed: None,
                    };
                    if !self.has_known_cause(journey).await?
                        && let Err(why) = self.prove(&claim).await?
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
        let mut trials = 0;
        for suspicion in suspicions {
            let description = &suspicion.symptom.description;
            if self.has_explained_every_hunk() {
                break;
            } else if trials == MAX_SUSPICIONS {
                self.withheld.push(format!("{description}; but it was not tried, as there were too many"));
                continue;
            }
            trials += 1;
            if !self.has_known_cause(&suspicion.draft.journey("suspicion")).await?
                && let Err(why) = self.try_suspicion(&suspicion).await?
            {
                self.withheld.push(format!("{description}; but {why}"));
            }
        }
        Ok(())
    }

    async fn try_suspicion(&mut self, suspicion: &Suspicion) -> Result<Result<(), String>> {
        self.ledger.progress(&format!("checking whether {}", suspicion.symptom.description));
        self.copies.wipe();
        let shows = Shows { suspicion, pair: self.copies.pair().await?, options: hasty(self.lab) };
        let Some(shrunk) = suspicion.draft.shrink(SHRINK_TRIALS, &shows).await? else {
            return Ok(Err("no journey showed it again".into()));
        };
        let shortest = shrunk.drop_fields(FIELD_TRIALS, &shows).await?;
        let name = self.name(&suspicion.title());
        let mut outcome = Ok(());
        // The shortest may lean on data that the trials left behind.
        for draft in [&shortest, &suspicion.draft].into_iter().take(if self.copies.keeps_data() { 2 } else { 1 }) {
            let (journey, first_blamed_step) = (draft.journey(&name), suspicion.first_blamed_step(draft));
            outcome = self
                .prove(&SuspectedRegression {
                    description: suspicion.symptom.description.clone(),
                    journey,
                    first_blamed_step,
                    unless_removed: suspicion.symptom.unless_removed.clone(),
                })
                .await?;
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
            self.cured = self.lab.historical(&self.diff.reverting(&causes)).await?.ok();
        }
        let Some(cured) = &self.cured else { return Ok(false) };
        Ok(cured.run(journey, &hasty(self.lab)).await?.passed)
    }

    /// Runs the claim's journey `repeats` times on both sides, from the same data. The inner error says why it is no
    /// finding. One that shares its cause with an earlier finding is merged into it.
    pub async fn prove(&mut self, claim: &SuspectedRegression) -> Result<Result<(), String>> {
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
        self.ledger.progress("looking for the hunk that causes it");
        let cause = cause::find(self.lab, self.diff, &claim.journey, &repeats[0].change).await?;
        if let Some(control) = &claim.unless_removed {
            let change = format!("{control} was removed");
            let is_meant = self.diff.only(&cause).removes(control);
            self.rulings.insert(change, is_meant);
            if is_meant {
                return Ok(Ok(()));
            }
        }
        let known = self.known_causes();
        if !cause.iter().all(|hunk| known.contains(hunk)) || self.proved.is_empty() {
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
    pub fn close(self, base: &str) -> Result<(Review, Vec<Journey>)> {
        let findings = findings::write(self.ledger, self.diff, base, &self.proved, &self.own)?;
        let reach = self.copies.reach.into_record();
        let review = Review { base: base.to_owned(), findings, withheld: self.withheld, changes: Vec::new(), reach };
        Ok((review, self.proved.into_iter().filter_map(|proved| proved.journey).collect()))
    }
}
