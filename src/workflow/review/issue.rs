//! Turns a bug report into a failing journey. Only a person can say that the journey is right.

use anyhow::Result;

use super::scripting::{Brief, DRAFTS};
use crate::browser::{Pictures, RunOptions};
use crate::data::evidence::{FailureKind, JourneyResult};
use crate::data::journey::Journey;
use crate::data::record::Side;
use crate::explore::Outline;
use crate::llm::Model;
use crate::trial::Lab;
use crate::workflow::{Conclusion, Run};

const TASK: &str = include_str!("../../../prompts/review_issue.md");
const NAME: &str = "reported_bug";

/// Has the model turn a bug report into a journey that fails, and saves it for a person to confirm.
pub async fn reproduce_issue(run: &Run, lab: &Lab, model: &Model, issue: &str) -> Result<Conclusion> {
    run.ledger.progress("walking the app, to tell the model its pages");
    let copy = lab.historical(&[]).await?.ok();
    let outline = Outline::of(lab, copy.as_ref().unwrap_or(lab.baseline())).await?;
    let parts = vec![("bug report", issue.to_owned()), ("pages", outline.to_string())];
    let mut brief = Brief { model, ledger: &run.ledger, parts };
    let mut last = "the model's tokens are used up".to_owned();
    for _ in 0..DRAFTS {
        run.ledger.progress("asking the model for a journey that shows the bug");
        let (why, result) = match brief.journey(lab, TASK).await? {
            Some(Ok(journey)) => {
                let journey = Journey { name: NAME.into(), ..journey };
                match fail_every_time(lab, &journey).await? {
                    Ok(results) => return present(run, &journey, results),
                    Err((why, result)) => (why.to_owned(), Some(result)),
                }
            }
            Some(Err(why)) => (format!("its journey was refused: {why}"), None),
            None => break,
        };
        brief.object(&why, result.as_ref());
        last = why.lines().next().unwrap_or_default().to_owned();
    }
    Ok(Conclusion::inconclusive(format!("No journey fails, and the model did not reproduce the report: {last}.")))
}

/// The journey's failed runs, or an objection and the run that it is about.
async fn fail_every_time(
    lab: &Lab,
    journey: &Journey,
) -> Result<Result<Vec<JourneyResult>, (&'static str, JourneyResult)>> {
    let options = RunOptions { pictures: Pictures::OnFailure, ..lab.options() };
    let mut results = Vec::new();
    for _ in 0..lab.config.repair.repeats {
        let result = lab.baseline().run(journey, &options).await?;
        let Some(failure) = &result.failure else { return Ok(Err(("its journey passed", result))) };
        let is_action = journey.steps.get(failure.step).is_some_and(|step| step.action.acts());
        // A control that cannot be found is far more often the model's slip than the bug.
        if failure.kind == FailureKind::Ambiguous || (is_action && failure.kind == FailureKind::NotFound) {
            return Ok(Err(("its journey failed on the way, at a locator", result)));
        }
        results.push(result);
    }
    Ok(Ok(results))
}

fn present(run: &Run, journey: &Journey, results: Vec<JourneyResult>) -> Result<Conclusion> {
    for (repeat, result) in (1..).zip(&results) {
        run.ledger.record_journeys(Side::Baseline, None, repeat, std::slice::from_ref(result))?;
    }
    let remark = "A model wrote this from a bug report. Check that it says what the app should do.";
    let file = run.ledger.folder().join(run.ledger.save_journey(NAME, &[remark], journey)?);
    let (runs, file) = (results.len(), file.display());
    let next = "If it says what the app should do, add it to your journeys and repair again.";
    Ok(Conclusion::not_fixed(format!("The model wrote a journey that fails in {runs} of {runs} runs: {file}. {next}")))
}
