//! The plain part of the proof: red before, green after, every time, and nothing else worse.

use anyhow::Result;
use futures::future::try_join_all;

use super::Claim;
use super::findings::HIDDEN_FAILURE;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::record::{EvidenceId, Side};

/// Why the runs so far do not support the claim, if they do not.
pub fn flaw_in(claim: &Claim) -> Option<String> {
    flaw(claim.targets, claim.baseline, claim.first_run)
}

fn flaw(targets: &[String], baseline: &[JourneyResult], candidate: &[JourneyResult]) -> Option<String> {
    let was_red = |name: &String| baseline.iter().any(|result| result.name == *name && !result.passed);
    if targets.is_empty() || !targets.iter().all(was_red) {
        return Some("No failure on the baseline is there for the patch to repair.".to_owned());
    }
    let must_pass = baseline.iter().filter(|result| result.passed || targets.contains(&result.name));
    first_failure(must_pass, candidate, "with the patch")
}

/// Runs the targets until they have been green `repeats` times. Returns the reason to refuse if one is not.
pub async fn run(claim: &Claim<'_>, evidence: &mut Vec<EvidenceId>) -> Result<Option<String>> {
    let Claim { lab, ledger, candidate, .. } = claim;
    let targets: Vec<&JourneyResult> = claim.baseline.iter().filter(|run| claim.targets.contains(&run.name)).collect();
    let journeys: Vec<Journey> =
        lab.suite.journeys.iter().filter(|journey| claim.targets.contains(&journey.name)).cloned().collect();
    let repeats = lab.config.repair.repeats;
    let repeat_once = |repeat: u32| {
        let (journeys, has_commands) = (&journeys, targets.iter().any(|target| target.from_command));
        async move {
            ledger.progress(&format!("repeat {repeat} of {repeats} on the candidate"));
            let mut results = candidate.run_all(journeys, &lab.options()).await?;
            if has_commands {
                results.extend(candidate.run_commands().await?);
            }
            anyhow::Ok((repeat, results))
        }
    };
    let pending: Vec<u32> = (2..=repeats).collect();
    for batch in pending.chunks(if can_overlap(claim) { pending.len().max(1) } else { 1 }) {
        for (repeat, results) in try_join_all(batch.iter().copied().map(repeat_once)).await? {
            evidence.push(ledger.record_journeys(Side::Candidate, Some(claim.attempt), repeat, &results)?);
            let when = format!("in run {repeat} of {repeats} with the patch, after passing at first");
            if let Some(reason) = first_failure(targets.iter().copied(), &results, &when) {
                return Ok(Some(reason));
            }
        }
    }
    Ok(None)
}

/// Whether the targets leave the app's data alone. One that does not could trip over another run of itself.
pub fn can_overlap(claim: &Claim) -> bool {
    let mut targets = claim.first_run.iter().filter(|result| claim.targets.contains(&result.name));
    targets.all(|result| !result.from_command && result.requests.iter().all(|request| request.method == "GET"))
}

/// Describes a journey among `wanted` that did not pass in `results`, a visible one if there is any.
fn first_failure<'a>(
    wanted: impl Iterator<Item = &'a JourneyResult>,
    results: &[JourneyResult],
    when: &str,
) -> Option<String> {
    let named = |name: &str| results.iter().find(|result| result.name == name);
    let failed = wanted.filter(|journey| !named(&journey.name).is_some_and(|result| result.passed));
    let journey = failed.min_by_key(|journey| journey.hidden)?;
    if journey.hidden {
        return Some(HIDDEN_FAILURE.to_owned());
    }
    let failure = named(&journey.name).and_then(|result| result.failure.as_ref());
    let why = failure.map_or("it did not run", |failure| &failure.message);
    Some(format!("{} failed {when}: {why}", journey.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(name: &str, passed: bool) -> JourneyResult {
        JourneyResult { name: name.into(), passed, hidden: name == "secret", ..JourneyResult::default() }
    }

    #[test]
    fn a_target_must_have_been_red() {
        let green = [result("pay", true)];
        assert!(flaw(&["pay".into()], &green, &green).is_some());
        assert!(flaw(&[], &green, &green).is_some());
        assert_eq!(flaw(&["pay".into()], &[result("pay", false)], &green), None);
    }

    #[test]
    fn a_journey_that_did_not_run_has_not_passed() {
        let reason = flaw(&["pay".into()], &[result("pay", false), result("browse", true)], &[result("pay", true)]);
        assert_eq!(reason.unwrap(), "browse failed with the patch: it did not run");
    }

    #[test]
    fn a_hidden_journey_is_not_named() {
        let baseline = [result("pay", false), result("secret", true)];
        let reason = flaw(&["pay".into()], &baseline, &[result("pay", true), result("secret", false)]);
        assert_eq!(reason.unwrap(), HIDDEN_FAILURE);
    }
}
