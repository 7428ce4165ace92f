//! Finds the last revision where the failing journeys pass.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::revision::{commits_that_touch_the_app, overwrites_to, tree_id};
use super::trials::{Names, Trials};
use super::{Question, Scope};
use crate::base::text::{count, one_line};
use crate::data::config::Config;
use crate::data::patch::Overwrite;
use crate::git;

/// How many commits back the search may go.
const FARTHEST: usize = 64;
/// So many revisions are run however slow the app is.
const FEWEST_TRIALS: usize = 2;
const LONGEST_REASON: usize = 300;

pub struct GoodRevision {
    /// As git shows it to people.
    pub revision: String,
    pub overwrites: Vec<Overwrite>,
    /// The targets that pass there: at least one.
    pub passing: Names,
}

/// The inner error is why there is none, as a sentence without its full stop.
type Answer = Result<Result<GoodRevision, String>>;

pub async fn last_good(config: &Config, question: &Question<'_>, trials: &mut Trials<'_>) -> Answer {
    let mut search = Search { config, targets: question.targets.iter().cloned().collect(), trials };
    match &question.scope {
        Scope::Nowhere => Ok(Err("History was left out with --no-history".into())),
        Scope::Base(commit) => search.try_commit(commit, overwrites_to(config, commit)?).await,
        Scope::LookBack => search.look_back().await,
    }
}

struct Search<'a, 'b> {
    config: &'a Config,
    targets: Names,
    trials: &'a mut Trials<'b>,
}

impl Search<'_, '_> {
    /// Doubles the distance until the journeys pass, then halves the gap to the nearest commit where they do not.
    async fn look_back(&mut self) -> Answer {
        let commits = commits_that_touch_the_app(self.config, FARTHEST + 1);
        let Some(oldest) = commits.len().checked_sub(1) else {
            return Ok(Err("The app has no git history".into()));
        };
        let deadline = Instant::now() + Duration::from_secs(self.config.repair.budget_seconds) / 2;
        let mut best: Option<(usize, GoodRevision)> = None;
        let mut tried: Vec<usize> = Vec::new();
        let mut last_obstacle = String::new();
        while self.trials.count() < FEWEST_TRIALS || self.trials.has_time_until(deadline) {
            let complete = best.as_ref().filter(|(_, good)| good.passing == self.targets);
            let Some(next) = next_distance(&tried, complete.map(|(distance, _)| *distance), oldest) else { break };
            tried.push(next);
            let answer = match overwrites_to(self.config, &commits[next]) {
                Ok(overwrites) => self.try_commit(&commits[next], overwrites).await?,
                Err(cause) => Err(format!("An earlier revision cannot be read: {cause:#}")),
            };
            let is_better = |good: &GoodRevision| {
                let most = best.as_ref().map_or(0, |(_, best)| best.passing.len());
                good.passing == self.targets || good.passing.len() > most
            };
            match answer {
                Ok(good) if is_better(&good) => best = Some((next, good)),
                Ok(_) => {}
                Err(obstacle) => last_obstacle = obstacle,
            }
        }
        let looked_at = count(tried.len(), "revision");
        Ok(best.map(|(_, good)| good).ok_or(format!("Looked at {looked_at} and found no good one. {last_obstacle}")))
    }

    async fn try_commit(&mut self, commit: &str, overwrites: Vec<Overwrite>) -> Answer {
        let revision = git::abbreviated(&self.config.folder, commit);
        if overwrites.is_empty() {
            return Ok(Err(format!("The app has not changed since {revision}")));
        }
        let tree = tree_id(self.config, commit);
        // The nearest revision is the likeliest, so the cache is never believed about it.
        if self.trials.count() > 0 && self.trials.recall(&tree, &self.targets) == Some(false) {
            return Ok(Err(format!("At {revision} the same journeys failed in an earlier run")));
        }
        let outcomes = self.trials.run(&overwrites, &self.targets).await?;
        if !outcomes.green.is_empty() {
            return Ok(Ok(GoodRevision { revision, overwrites, passing: outcomes.green }));
        }
        if let Some(why) = outcomes.unknown {
            return Ok(Err(format!(
                "At {revision} the journeys could not be run ({})",
                one_line(&why, LONGEST_REASON)
            )));
        }
        self.trials.remember(&tree, &self.targets, false);
        Ok(Err(format!("At {revision} the same journeys fail, so the bug is older")))
    }
}

/// How many commits back to look next. `good` is the nearest distance at which all targets are known to pass.
fn next_distance(tried: &[usize], good: Option<usize>, oldest: usize) -> Option<usize> {
    let next = match good {
        Some(good) => tried.iter().filter(|bad| **bad < good).max()?.midpoint(good),
        None => tried.last().map_or(0, |last| (last * 2).max(1).min(oldest)),
    };
    Some(next).filter(|next| !tried.contains(next))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distances(oldest: usize, first_good: usize) -> Vec<usize> {
        let (mut tried, mut good) = (Vec::new(), None);
        while let Some(next) = next_distance(&tried, good, oldest) {
            tried.push(next);
            good = if next >= first_good { Some(next) } else { good };
        }
        tried
    }

    #[test]
    fn the_distance_doubles_and_then_closes_in_on_the_last_good_commit() {
        assert_eq!(distances(64, 0), [0]);
        assert_eq!(distances(64, 11), [0, 1, 2, 4, 8, 16, 12, 10, 11]);
        assert_eq!(distances(5, usize::MAX), [0, 1, 2, 4, 5]);
        assert_eq!(distances(0, usize::MAX), [0]);
    }
}
