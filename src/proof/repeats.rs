//! The plain part of the proof: red before, green after, every time, and nothing else worse.

use anyhow::Result;
use futures::future::try_join_all;

use super::{Claim, HIDDEN_FAILURE, Verdict};
use crate::data::evidence::JourneyResult;
use crate::data::record::{EvidenceId, Side};
use crate::trial::{self, Subject};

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

/// Runs the targets on the candidate until they have been green `repeats` times, and once more on the baseline, where
/// they must still be red. Returns the verdict if that settles it against the patch.
pub async fn run(claim: &Claim<'_>, evidence: &mut Vec<EvidenceId>) -> Result<Option<Verdict>> {
    let mut on_baseline = Vec::new();
    let (green, red) = tokio::try_join!(stays_green(claim, evidence), is_still_red(claim, &mut on_baseline))?;
    evidence.extend(on_baseline);
    // With the baseline in doubt, a refusal would blame the patch for what may not be its doing.
    Ok(red.or(green))
}

async fn stays_green(claim: &Claim<'_>, evidence: &mut Vec<EvidenceId>) -> Result<Option<Verdict>> {
    let Claim { lab, ledger, candidate, .. } = claim;
    let repeats = lab.config.repair.repeats;
    let repeat_once = |repeat: u32| async move {
        ledger.progress(&format!("repeat {repeat} of {repeats} on the candidate"));
        anyhow::Ok((repeat, run_targets(claim, candidate).await?))
    };
    let pending: Vec<u32> = (2..=repeats).collect();
    for batch in pending.chunks(if can_overlap(claim) { pending.len().max(1) } else { 1 }) {
        for (repeat, results) in try_join_all(batch.iter().copied().map(repeat_once)).await? {
            evidence.push(ledger.record_journeys(Side::Candidate, Some(claim.attempt), repeat, &results)?);
            if let Some(why) = trial::first_unknown(&results) {
                let reason = format!("Run {repeat} of {repeats} with the patch could not be made: {why}");
                return Ok(Some(Verdict::Inconclusive { reason }));
            }
            let when = format!("in run {repeat} of {repeats} with the patch, after passing at first");
            if let Some(reason) = first_failure(targets(claim), &results, &when) {
                return Ok(Some(Verdict::Refused { reason }));
            }
        }
    }
    Ok(None)
}

/// The baseline may have been red for a reason that has passed, such as a backend that was down.
async fn is_still_red(claim: &Claim<'_>, evidence: &mut Vec<EvidenceId>) -> Result<Option<Verdict>> {
    let Claim { lab, ledger, .. } = claim;
    // If going down is the failure, it must be the code's doing, and not that one copy's.
    let baseline = if is_about_a_crash(claim) { lab.historical(&[]).await? } else { Ok(lab.baseline().clone()) };
    let results = match baseline {
        Ok(baseline) => run_targets(claim, &baseline).await?,
        Err(failure) => {
            let reason = format!("A copy without the patch did not start: {}", trial::describe(&failure));
            return Ok(Some(Verdict::Inconclusive { reason }));
        }
    };
    let repeat = claim.baseline_evidence.len() as u32 + 1;
    evidence.push(ledger.record_journeys(Side::Baseline, Some(claim.attempt), repeat, &results)?);
    let is_red = |target: &JourneyResult| results.iter().any(|result| result.name == target.name && !result.passed);
    let no_longer_red = targets(claim).filter(|target| !is_red(target)).min_by_key(|target| target.hidden);
    let reason = match (trial::first_unknown(&results), no_longer_red) {
        (Some(why), _) => format!("The baseline could not be run again after the patch was green: {why}"),
        (None, Some(target)) => {
            let name = if target.hidden { "A hidden journey" } else { &target.name };
            format!("{name} no longer fails without the patch, so something else made it fail at first.")
        }
        (None, None) => return Ok(None),
    };
    Ok(Some(Verdict::Inconclusive { reason }))
}

/// The last check of a proof: why all that was seen is in doubt, if it is. `unknown_before` is
/// [`trial::Lab::unknown_runs`] from when the proof began.
pub async fn last_doubt(claim: &Claim<'_>, unknown_before: usize) -> Result<Option<String>> {
    let (candidate, baseline) =
        tokio::join!(claim.candidate.unnoticed_outage(), claim.lab.baseline().unnoticed_outage());
    if let Some(why) = candidate {
        return Ok(Some(format!("On the patched copy at the end of the proof, {why}.")));
    }
    if let Some(why) = baseline {
        return Ok(Some(format!("On the baseline at the end of the proof, {why}.")));
    }
    if claim.lab.unknown_runs() == unknown_before {
        return Ok(None);
    }
    // An experiment that brought a copy down is that experiment's to judge. But if the journeys themselves can no
    // longer pass, then neither could a cheat.
    if let Err(failure) = claim.candidate.restart().await? {
        return Ok(Some(format!("The patched app did not start again: {}", trial::describe(&failure))));
    }
    let results = run_targets(claim, claim.candidate).await?;
    Ok(first_failure(targets(claim), &results, "with the patch at the end of the proof"))
}

fn targets<'a>(claim: &Claim<'a>) -> impl Iterator<Item = &'a JourneyResult> + use<'a> {
    let names = claim.targets;
    claim.baseline.iter().filter(move |result| names.contains(&result.name))
}

fn is_about_a_crash(claim: &Claim) -> bool {
    targets(claim).any(|target| target.crashed)
}

pub(super) async fn run_targets(claim: &Claim<'_>, subject: &Subject) -> Result<Vec<JourneyResult>> {
    let targets: Vec<JourneyResult> = targets(claim).cloned().collect();
    let mut results = subject.run_again(&claim.lab.suite.journeys, &targets, &claim.lab.options()).await?;
    results.iter_mut().for_each(JourneyResult::count_crash_as_failure);
    Ok(results)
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
