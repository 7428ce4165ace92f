//! Gives the experiments journeys in place of the project's Playwright tests.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Claim;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Suite;
use crate::experiment::nearness_to;
use crate::trial::{Lab, MOST_TURNED, Recorded};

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
    // A new test of something that the reference never did cannot be held against it.
    let is_beyond_reference =
        |name: &String| targets.contains(name) && claim.reference.is_some_and(|it| !it.repairs.contains(name));
    material.targets.retain(|name| !is_beyond_reference(name));
    material.after.retain(|result| !is_beyond_reference(&result.name));
    let tests = first_run.iter().filter(|it| it.passed && it.recording.is_some() && !is_beyond_reference(&it.name));
    let (mut repaired, mut others): (Vec<_>, Vec<_>) = tests.partition(|test| targets.contains(&test.name));
    if repaired.is_empty() && (others.is_empty() || !targets.is_empty()) {
        return Ok(material);
    }
    claim.ledger.progress("turning the tests into journeys");
    let did_not_run = |test: &JourneyResult| baseline.iter().any(|it| it.name == test.name && it.did_not_run());
    repaired.sort_by_key(|test| did_not_run(test));
    for spare in repaired.split_off(repaired.len().min(MOST_TURNED)) {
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
    let nearness = nearness_to(&repaired);
    others.sort_by_cached_key(|test| Reverse((nearness(test), test.steps.len())));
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
    /// The results on the candidate that tell what ran. A test's own browser misses some of it, so with one among them
    /// no code is known not to have run. That is accepted only for a repaired test that no journey stands in for.
    pub fn watched(&self) -> Vec<JourneyResult> {
        self.after
            .iter()
            .filter(|result| !result.from_command || self.targets.contains(&result.name))
            .cloned()
            .collect()
    }

    fn replace(&mut self, (Recorded { journey, on_baseline }, on_candidate): (Recorded, JourneyResult)) {
        for (results, result) in [(&mut self.before, on_baseline), (&mut self.after, on_candidate)] {
            results.iter_mut().filter(|it| it.name == journey.name).for_each(|it| *it = result.clone());
        }
        let mut suite = Suite::clone(&self.lab.suite);
        suite.journeys.insert(suite.visible().len(), journey);
        self.lab.suite = Arc::new(suite);
    }
}
