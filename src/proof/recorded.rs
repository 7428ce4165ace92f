//! Gives the experiments journeys in place of the project's Playwright tests.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Claim;
use crate::data::evidence::{FailureKind, JourneyResult};
use crate::data::journey::Suite;
use crate::page::words::path_pattern;
use crate::trial::{Lab, Recorded};

/// One fault often fails many tests, and a few of them tell as much as all.
const MOST_TARGETS: usize = 4;
/// Tests that passed all along are turned for as long as it has taken no more than this.
const TIME_FOR_OTHERS: Duration = Duration::from_secs(6);
const MOST_OTHERS: usize = 6;

/// A claim's journeys and results, with each test that could be turned replaced by its journey.
pub struct Material {
    pub lab: Lab,
    pub targets: Vec<String>,
    pub before: Vec<JourneyResult>,
    pub after: Vec<JourneyResult>,
    /// For each repaired test that could not be turned, a sentence that says why.
    pub not_turned: Vec<String>,
}

pub async fn material(claim: &Claim<'_>) -> Result<Material> {
    let Claim { lab, candidate, targets, baseline, first_run, .. } = *claim;
    let (before, after) = (baseline.to_vec(), first_run.to_vec());
    let mut material = Material { lab: lab.clone(), targets: targets.to_vec(), before, after, not_turned: Vec::new() };
    let tests = first_run.iter().filter(|result| result.passed && result.recording.is_some());
    let (mut repaired, mut others): (Vec<_>, Vec<_>) = tests.partition(|test| targets.contains(&test.name));
    if repaired.is_empty() {
        return Ok(material);
    }
    claim.ledger.progress("turning the tests into journeys");
    let did_not_run = |test: &JourneyResult| {
        let failure = baseline.iter().find(|it| it.name == test.name).and_then(|it| it.failure.as_ref());
        failure.is_some_and(|failure| failure.kind == FailureKind::NotRun)
    };
    repaired.sort_by_key(|test| did_not_run(test));
    for spare in repaired.split_off(repaired.len().min(MOST_TARGETS)) {
        material.targets.retain(|name| *name != spare.name);
    }
    let began = Instant::now();
    for test in &repaired {
        match lab.turn_pass(test, candidate).await? {
            Ok(turned) => material.replace(turned),
            Err(_) if did_not_run(test) => material.targets.retain(|name| *name != test.name),
            Err(why) => material.not_turned.push(format!("{} was not varied: {why}.", test.name)),
        }
    }
    // Those that meet the most of the same addresses are the likeliest to share code.
    let addresses =
        |test: &JourneyResult| test.requests.iter().map(|it| path_pattern(&it.url)).collect::<BTreeSet<_>>();
    let of_repaired: BTreeSet<String> = repaired.iter().flat_map(|test| addresses(test)).collect();
    others.sort_by_cached_key(|test| Reverse(addresses(test).intersection(&of_repaired).count()));
    for test in others.into_iter().take(MOST_OTHERS) {
        if began.elapsed() < TIME_FOR_OTHERS
            && let Ok(turned) = lab.turn_pass(test, candidate).await?
        {
            material.replace(turned);
        }
    }
    Ok(material)
}

impl Material {
    fn replace(&mut self, (Recorded { journey, on_baseline }, on_candidate): (Recorded, JourneyResult)) {
        for (results, result) in [(&mut self.before, on_baseline), (&mut self.after, on_candidate)] {
            results.iter_mut().filter(|it| it.name == journey.name).for_each(|it| *it = result.clone());
        }
        let mut suite = Suite::clone(&self.lab.suite);
        suite.journeys.insert(suite.visible().len(), journey);
        self.lab.suite = Arc::new(suite);
    }
}
