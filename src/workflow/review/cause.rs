//! Traces a difference to the hunks that cause it, by taking hunks back until its journey passes.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::browser::RunOptions;
use crate::compare::diff::{Diff, File};
use crate::coverage::Footprint;
use crate::data::config::Config;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::patch::Overwrite;
use crate::diagnose::diagnose;
use crate::history::{Answer, Cause, Changes, FEW_HUNKS, Hunk, Oracle};
use crate::page::driver::hasty;
use crate::source::Source;
use crate::trial::{Lab, Subject};

pub struct Tracer<'a> {
    pub lab: &'a Lab,
    pub source: &'a Source,
    changes: Changes,
}

struct Trials<'a> {
    lab: &'a Lab,
    changes: &'a Changes,
    journey: &'a Journey,
    failed: &'a JourneyResult,
    answers: HashMap<Vec<Overwrite>, Answer>,
    deadline: Instant,
    is_out_of_time: bool,
}

impl<'a> Tracer<'a> {
    pub fn new(lab: &'a Lab, source: &'a Source, to_base: &[Overwrite]) -> Tracer<'a> {
        Tracer { lab, source, changes: Changes::new(&lab.config, source, to_base) }
    }

    pub fn hunk_count(&self) -> usize {
        self.changes.hunks().len()
    }

    /// `journey` passes on the base and fails on `change`. `None` if the time did not suffice, which is
    /// `repair.budget_seconds` or what is `left`.
    pub async fn trace(&mut self, journey: &Journey, change: &Subject, left: Duration) -> Result<Option<Cause>> {
        let (lab, is_large) = (self.lab, self.hunk_count() > FEW_HUNKS);
        let deadline = Instant::now() + left.min(Duration::from_secs(lab.config.repair.budget_seconds));
        let failed = match self.hunk_count() {
            1 => JourneyResult::default(),
            _ => change.run(journey, &RunOptions { diagnostics: true, coverage: true, ..hasty(lab) }).await?,
        };
        let (journeys, results) = (std::slice::from_ref(journey), std::slice::from_ref(&failed));
        let footprint = if is_large { Footprint::take(lab, self.source, journeys, results).await? } else { None };
        let suspects = diagnose(self.source, journeys, results, None, footprint.as_ref()).suspects;
        self.changes.aim(&suspects, footprint.as_ref());
        let (changes, answers) = (&self.changes, HashMap::new());
        Cause::find(
            changes,
            &mut Trials { lab, changes, journey, failed: &failed, answers, deadline, is_out_of_time: false },
        )
        .await
    }

    pub fn paths(&self, hunks: &[Hunk]) -> Vec<&str> {
        hunks.iter().map(|hunk| self.changes.path(hunk)).collect()
    }

    /// What turns the project into one without these hunks.
    pub fn undoing(&self, hunks: &[Hunk]) -> Vec<Overwrite> {
        self.changes.overwrites(hunks)
    }

    /// The change that only these hunks make.
    pub fn diff_of(&self, hunks: &[Hunk]) -> Diff {
        read_diff(&self.lab.config, &self.undoing(hunks))
    }
}

impl Oracle<Hunk> for Trials<'_> {
    async fn try_out(&mut self, undone: &[Hunk]) -> Result<Answer> {
        self.is_out_of_time |= Instant::now() >= self.deadline;
        if self.is_out_of_time {
            return Ok(Answer::OutOfTime);
        }
        let overwrites = self.changes.overwrites(undone);
        if let Some(answer) = self.answers.get(&overwrites) {
            return Ok(*answer);
        }
        if self.changes.breaks_syntax(undone) {
            return Ok(Answer::Breaks);
        }
        let answer = match self.lab.warm_copy(&overwrites).await? {
            Ok(copy) => Answer::of(&copy.run_once(self.journey, &hasty(self.lab)).await?, self.failed),
            Err(_) => Answer::Breaks,
        };
        tracing::debug!("{answer:?}: {}", self.changes.describe(undone));
        self.answers.insert(overwrites, answer);
        Ok(answer)
    }

    fn is_out_of_time(&self) -> bool {
        self.is_out_of_time
    }
}

/// The change from what `to_base` makes of the project to what it is.
pub fn read_diff(config: &Config, to_base: &[Overwrite]) -> Diff {
    let file = |Overwrite { path, bytes }: &Overwrite| File {
        path: path.clone(),
        before: bytes.clone(),
        after: std::fs::read(config.folder.join(path)).ok(),
    };
    Diff::new(to_base.iter().map(file).collect())
}
