//! Runs journeys on the project with some of its changes undone.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::changes::{Changes, Piece};
use super::narrow::Oracle;
use crate::data::patch::Overwrite;
use crate::propose::Case;

type Names = BTreeSet<String>;

pub struct Trials<'a> {
    case: &'a Case<'a>,
    changes: &'a Changes,
    /// The journeys that every trial must pass. At first these are the ones that the changes broke.
    watched: Names,
    /// The other journeys that pass both today and at the revision.
    unharmed: Names,
    verdicts: HashMap<u64, bool>,
    count: usize,
    began: Instant,
    ran_out_of_time: bool,
}

impl<'a> Trials<'a> {
    pub fn new(case: &'a Case<'a>, changes: &'a Changes) -> Trials<'a> {
        Trials {
            case,
            changes,
            watched: Names::new(),
            unharmed: Names::new(),
            verdicts: HashMap::new(),
            count: 0,
            began: Instant::now(),
            ran_out_of_time: false,
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn ran_out_of_time(&self) -> bool {
        self.ran_out_of_time
    }

    /// Learns which journeys pass at the revision. The inner error says why history cannot help.
    pub async fn run_base(&mut self, to_base: &[Overwrite]) -> Result<Result<(), String>> {
        let all = self.case.results.iter().map(|result| result.name.clone()).collect();
        let green = match self.run(to_base, &all).await? {
            Ok(green) => green,
            Err(failure) => return Ok(Err(format!("the app does not start: {failure}"))),
        };
        let is_failing = |name: &String| self.case.failures().any(|failure| failure.name == *name);
        (self.watched, self.unharmed) = green.into_iter().partition(is_failing);
        Ok(if self.watched.is_empty() { Err("the same journeys fail, so the bug is older".into()) } else { Ok(()) })
    }

    /// Watches from now on the journeys that undoing these pieces would break, and says whether there are any.
    pub async fn watch_what_breaks(&mut self, pieces: &[Piece]) -> Result<bool> {
        if self.unharmed.is_empty() || self.is_late() {
            return Ok(false);
        }
        let unharmed = self.unharmed.clone();
        let green = self.run(&self.changes.overwrites(pieces), &unharmed).await?.unwrap_or_default();
        self.watched.extend(unharmed.difference(&green).cloned());
        self.verdicts.retain(|_, sufficed| !*sufficed);
        self.unharmed = green;
        Ok(self.unharmed != unharmed)
    }

    fn is_late(&mut self) -> bool {
        self.ran_out_of_time = self.began.elapsed() > Duration::from_secs(self.case.config.repair.budget_seconds);
        self.ran_out_of_time
    }

    /// Those of `names` that pass. The inner error is why the app did not start.
    async fn run(&mut self, overwrites: &[Overwrite], names: &Names) -> Result<Result<Names, String>> {
        self.count += 1;
        self.case.progress(&format!("searching the history: trial {}", self.count));
        let ran = self.case.run_with(overwrites, &Vec::from_iter(names.iter().cloned())).await?;
        Ok(ran.map(|results| results.into_iter().filter(|it| it.passed).map(|it| it.name).collect()))
    }
}

impl Oracle<Piece> for Trials<'_> {
    async fn suffices(&mut self, pieces: &[Piece]) -> Result<bool> {
        let overwrites = self.changes.overwrites(pieces);
        let mut hasher = DefaultHasher::new();
        overwrites.hash(&mut hasher);
        if let Some(verdict) = self.verdicts.get(&hasher.finish()) {
            return Ok(*verdict);
        }
        if self.is_late() || self.changes.breaks_syntax(pieces) {
            return Ok(false);
        }
        let watched = self.watched.clone();
        let verdict = self.run(&overwrites, &watched).await? == Ok(watched);
        self.verdicts.insert(hasher.finish(), verdict);
        Ok(verdict)
    }
}
