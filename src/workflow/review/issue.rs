//! Has a model or a coding agent turn a bug report into a failing journey.

use anyhow::Result;

use super::scripting::{self, Brief, DRAFTS, JOURNEY_PROMPT};
use crate::browser::{Pictures, RunOptions};
use crate::data::evidence::{FailureKind, JourneyResult};
use crate::data::journey::Journey;
use crate::explore::Outline;
use crate::llm::fence;
use crate::propose::{Proposers, command};
use crate::referee::BASELINE_PICTURE;
use crate::trial::Lab;
use crate::workflow::Run;

const TASK: &str = include_str!("../../../prompts/review_issue.md");
const NAME: &str = "reported_bug";

enum Author<'a> {
    Model(Brief<'a>),
    /// A command line, and the labelled, untrusted parts of its task.
    Agent(&'a str, Vec<(&'static str, String)>),
}

/// The journey, which is also saved with the run. The inner error says why there is none.
pub async fn reproduce_issue(
    run: &Run,
    lab: &Lab,
    proposers: &Proposers,
    issue: &str,
) -> Result<Result<Journey, String>> {
    let parts = async || {
        run.ledger.progress("walking the app, to describe its pages");
        let copy = lab.historical(&[]).await?.ok();
        let outline = Outline::of(lab, copy.as_ref().unwrap_or(lab.baseline())).await?;
        anyhow::Ok(vec![("bug report", issue.to_owned()), ("pages", outline.to_string())])
    };
    let mut author = match (proposers, proposers.model()) {
        (_, Some(model)) => Author::Model(Brief { model, ledger: &run.ledger, parts: parts().await? }),
        (Proposers::Command(line), _) => Author::Agent(line, parts().await?),
        _ => {
            let why = "No journey shows the reported bug. Write one, or have a model or --proposer command try to.";
            return Ok(Err(why.to_owned()));
        }
    };
    let mut last = "the model's tokens are used up".to_owned();
    for _ in 0..DRAFTS {
        run.ledger.progress("asking for a journey that shows the bug");
        let (why, result) = match author.draft(lab).await? {
            Some(Ok(journey)) => {
                let journey = Journey { name: NAME.into(), ..journey };
                match failure_of(lab, &journey).await? {
                    Ok(result) => return keep(run, journey, result).map(Ok),
                    Err((why, result)) => (why.to_owned(), Some(result)),
                }
            }
            Some(Err(why)) => (format!("its journey was refused: {why}"), None),
            None => break,
        };
        author.object(&why, result.as_ref());
        last = why.lines().next().unwrap_or_default().to_owned();
    }
    Ok(Err(format!("No journey fails, and none that was written reproduced the report: {last}.")))
}

impl Author<'_> {
    /// `None` once a model's tokens are used up.
    async fn draft(&mut self, lab: &Lab) -> Result<Option<Result<Journey, String>>> {
        let (line, parts) = match self {
            Author::Model(brief) => return brief.journey(lab, TASK).await,
            Author::Agent(line, parts) => (line, parts),
        };
        let (file, fenced) = (format!("{NAME}.toml"), parts.iter().map(|(label, text)| fence(label, text)));
        let task = format!(
            "{TASK}\n{JOURNEY_PROMPT}\nThe app is in the current folder. Write the journey to the file {file} there, and \
             change nothing else.\n\n{}\n",
            fenced.collect::<Vec<_>>().join("\n\n")
        );
        let text = command::ask(&lab.config, lab.suite.visible(), line, &task, &file).await?;
        parts.extend(text.clone().map(|text| ("your last journey", text)));
        Ok(Some(text.ok_or(format!("the agent wrote no {file}")).and_then(|text| scripting::read_test(lab, &text))))
    }

    fn object(&mut self, objection: &str, result: Option<&JourneyResult>) {
        match self {
            Author::Model(brief) => brief.object(objection, result),
            Author::Agent(_, parts) => parts.push(("what came of it", scripting::outcome(objection, result))),
        }
    }
}

/// The journey's failed run, or an objection and the run that it is about.
async fn failure_of(lab: &Lab, journey: &Journey) -> Result<Result<JourneyResult, (&'static str, JourneyResult)>> {
    let result = lab.baseline().run(journey, &RunOptions { pictures: Pictures::OnFailure, ..lab.options() }).await?;
    let _ = lab.baseline().refresh().await?;
    let Some(failure) = &result.failure else { return Ok(Err(("its journey passed", result))) };
    let is_action = journey.steps.get(failure.step).is_some_and(|step| step.action.acts());
    // A control that cannot be found is far more often the author's slip than the bug.
    if failure.kind == FailureKind::Ambiguous || (is_action && failure.kind == FailureKind::NotFound) {
        return Ok(Err(("its journey failed on the way, at a locator", result)));
    }
    Ok(Ok(result))
}

fn keep(run: &Run, journey: Journey, failed: JourneyResult) -> Result<Journey> {
    let remark = "A model wrote this from a bug report. Check that it says what the app should do.";
    let file = run.ledger.save_journey(NAME, &[remark], &journey)?;
    run.ledger.warn(format!("The bug report was turned into a failing journey, in the run's {file}."));
    if let Some(picture) = failed.picture {
        run.ledger.save(BASELINE_PICTURE, &picture.png)?;
    }
    Ok(journey)
}
