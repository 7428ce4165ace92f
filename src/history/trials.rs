//! Runs journeys on the project with some of its changes undone.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Question;
use super::cache::Cache;
use super::changes::{Changes, Hunk};
use super::narrow::{Answer, Oracle};
use crate::data::evidence::{JourneyResult, RunOutcome};
use crate::data::patch::Overwrite;
use crate::ledger::{self, Ledger};
use crate::trial::{self, Lab, MOST_TURNED};

pub type Names = BTreeSet<String>;

pub struct Trials<'a> {
    lab: &'a Lab,
    ledger: &'a Ledger,
    /// One run of every journey on the project as it is.
    today: &'a [JourneyResult],
    cache: Cache,
    has_seen_green: bool,
    count: usize,
    spent: Duration,
}

/// A journey that is in neither set is unknown.
#[derive(Default)]
pub struct Outcomes {
    pub green: Names,
    pub red: Names,
    /// Why one of those is.
    pub unknown: Option<String>,
    /// See [`Answer::Breaks`].
    pub is_worse: bool,
}

impl<'a> Trials<'a> {
    pub fn new(lab: &'a Lab, ledger: &'a Ledger, question: &Question<'a>) -> Trials<'a> {
        let (config, today) = (&lab.config, question.results);
        // Another failure today may mean other surroundings, such as a backend that has come back.
        let outcomes: Vec<_> = today.iter().map(|result| (&result.name, result.outcome())).collect();
        let folder = config.in_working_tree(&config.folder);
        let circumstances = (env!("CARGO_PKG_VERSION"), folder, &config.sha256, &lab.suite.sha256, outcomes);
        let cache = Cache::new(format!("{circumstances:?}"));
        Trials { lab, ledger, today, cache, has_seen_green: false, count: 0, spent: Duration::ZERO }
    }

    /// For trials that go on from an earlier search.
    pub fn after_good_revision(self) -> Trials<'a> {
        Trials { has_seen_green: true, ..self }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether one more trial of the usual length would end in time.
    pub fn has_time_until(&self, deadline: Instant) -> bool {
        Instant::now() + self.spent / self.count.max(1) as u32 <= deadline
    }

    /// Whether the journeys passed in an earlier run, on the content that `tree` stands for.
    pub fn recall(&self, tree: &str, names: &Names) -> Option<bool> {
        self.cache.get(&format!("{tree} {names:?}"))
    }

    pub fn remember(&self, tree: &str, names: &Names, passed: bool) {
        self.cache.put(&format!("{tree} {names:?}"), passed);
    }

    pub async fn run(&mut self, overwrites: &[Overwrite], names: &Names) -> Result<Outcomes> {
        let began = Instant::now();
        self.count += 1;
        self.ledger.progress(&format!("searching the history: trial {}", self.count));
        let outcomes = match self.lab.warm_copy(overwrites).await? {
            Ok(copy) => {
                let wanted: Vec<_> = self.today.iter().filter(|result| names.contains(&result.name)).cloned().collect();
                // Until a revision is known to be good, only a test can tell that it passes there.
                let journeys = if self.has_seen_green {
                    self.lab.journeys_with_recorded()
                } else {
                    self.lab.suite.journeys.clone()
                };
                let results = copy.run_again(&journeys, &wanted, &self.lab.options()).await?;
                if !self.has_seen_green {
                    for test in results.iter().filter(|it| it.passed && it.recording.is_some()).take(MOST_TURNED) {
                        let _ = self.lab.turn_pass(test, &copy).await?;
                    }
                    self.has_seen_green = results.iter().any(|result| result.passed);
                }
                let breaks = |result: &JourneyResult| {
                    wanted.iter().any(|today| today.name == result.name && Answer::of(result, today) == Answer::Breaks)
                };
                Outcomes { is_worse: results.iter().any(breaks), ..Outcomes::of(names, &results) }
            }
            Err(failure) => {
                let unknown = Some(format!("the app does not start: {}", trial::describe(&failure)));
                Outcomes { unknown, is_worse: true, ..Outcomes::default() }
            }
        };
        self.spent += began.elapsed();
        Ok(outcomes)
    }
}

impl Outcomes {
    fn of(names: &Names, results: &[JourneyResult]) -> Outcomes {
        let mut outcomes = Outcomes::default();
        for name in names {
            match results.iter().find(|result| result.name == *name).map(JourneyResult::outcome) {
                Some(RunOutcome::Holds) => outcomes.green.extend([name.clone()]),
                Some(RunOutcome::FailsAt(_)) => outcomes.red.extend([name.clone()]),
                Some(RunOutcome::Unknown(why)) => outcomes.unknown = Some(why),
                None => outcomes.unknown = Some("a test case is missing from its suite's results".into()),
            }
        }
        outcomes
    }
}

/// Asks the browser whether undoing some changes is enough, for as long as the budget lasts.
pub struct Narrowing<'a, 'b> {
    trials: &'a mut Trials<'b>,
    changes: &'a Changes,
    /// The journeys that every trial must pass. At first these are the ones that the changes broke.
    pub watched: Names,
    pub ran_out_of_time: bool,
    deadline: Instant,
    /// The hash of the project as it is.
    source_sha256: String,
    answers: HashMap<String, Answer>,
    believes_cache: bool,
}

impl<'a, 'b> Narrowing<'a, 'b> {
    pub fn new(trials: &'a mut Trials<'b>, changes: &'a Changes, watched: Names, deadline: Instant) -> Self {
        let records = trials.ledger.records();
        Narrowing {
            deadline,
            source_sha256: ledger::start_of(&records).map(|start| start.source_sha256.clone()).unwrap_or_default(),
            trials,
            changes,
            watched,
            ran_out_of_time: false,
            answers: HashMap::new(),
            believes_cache: true,
        }
    }

    fn tree(&self, overwrites: &[Overwrite]) -> String {
        let mut hasher = DefaultHasher::new();
        overwrites.hash(&mut hasher);
        format!("{} {}", self.source_sha256, hasher.finish())
    }
}

impl Oracle<Hunk> for Narrowing<'_, '_> {
    async fn try_out(&mut self, undone: &[Hunk]) -> Result<Answer> {
        if self.ran_out_of_time {
            return Ok(Answer::OutOfTime);
        }
        let overwrites = self.changes.overwrites(undone);
        let tree = self.tree(&overwrites);
        let cached = || {
            let passed = self.trials.recall(&tree, &self.watched).filter(|_| self.believes_cache)?;
            Some(if passed { Answer::Enough } else { Answer::NotEnough })
        };
        if let Some(answer) = self.answers.get(&tree).copied().or_else(cached) {
            return Ok(answer);
        }
        if self.changes.breaks_syntax(undone) {
            return Ok(Answer::Breaks);
        }
        self.ran_out_of_time = !self.trials.has_time_until(self.deadline);
        if self.ran_out_of_time {
            return Ok(Answer::OutOfTime);
        }
        let outcomes = self.trials.run(&overwrites, &self.watched).await?;
        let answer = match () {
            _ if outcomes.green == self.watched => Answer::Enough,
            _ if outcomes.is_worse => Answer::Breaks,
            _ => Answer::NotEnough,
        };
        tracing::debug!("{answer:?}: {}", self.changes.describe(undone));
        if outcomes.unknown.is_none() && answer != Answer::Breaks {
            self.trials.remember(&tree, &self.watched, answer == Answer::Enough);
        }
        self.answers.insert(tree, answer);
        Ok(answer)
    }

    fn is_out_of_time(&self) -> bool {
        self.ran_out_of_time
    }

    /// Also watches from now on each journey that passes today and at the revision, but not with these undone.
    async fn confirms(&mut self, undone: &[Hunk]) -> Result<bool> {
        // A whole suite takes too long for a trial. It is run on whatever is then offered.
        let is_quick =
            |result: &&JourneyResult| result.recording.is_none() || self.trials.lab.recorded(&result.name).is_some();
        let green_today = self.trials.today.iter().filter(|it| it.outcome() == RunOutcome::Holds).filter(is_quick);
        let all = green_today.map(|result| result.name.clone()).chain(self.watched.clone()).collect();
        let outcomes = self.trials.run(&self.changes.overwrites(undone), &all).await?;
        let broken = &outcomes.red - &self.watched;
        if !broken.is_empty() {
            let whole = self.changes.overwrites(self.changes.hunks());
            self.watched.extend(self.trials.run(&whole, &broken).await?.green);
        }
        let holds = self.watched.is_subset(&outcomes.green);
        if !holds {
            self.believes_cache = false;
            self.answers.clear();
        }
        Ok(holds)
    }
}
