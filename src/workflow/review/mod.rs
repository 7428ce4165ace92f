//! Reviews a change: reports only the regressions that a browser has proved.

mod cause;
mod copies;
mod explore;
mod findings;
mod hypotheses;
mod inquest;
mod issue;
mod scripting;

use std::sync::Arc;

use anyhow::Result;

use self::inquest::Inquest;
use super::{Conclusion, Run};
use crate::explore::{Charter, Diff, File, Limits, Login, Review, Survey, rounds};
use crate::git;
use crate::journey::{Journey, Suite};
use crate::ledger::{Event, Stage, Status};
use crate::patch::Overwrite;
use crate::propose::Proposers;
use crate::trial::Lab;

pub use explore::explore;
pub use issue::reproduce_issue;

/// Controls that differ between the copies and get a turn of their own, in each round.
const FOLLOW_UPS: usize = 6;
const MAX_CHANGES: usize = 30;

/// Compares `lab`'s baseline with the project at `base`. With `repair`, it goes on to a proved fix.
pub async fn review(run: &Run, lab: Lab, base: &str, repair: bool) -> Result<Conclusion> {
    review_within(run, lab, base, repair, &Limits::default()).await
}

pub async fn review_within(run: &Run, mut lab: Lab, base: &str, repair: bool, limits: &Limits) -> Result<Conclusion> {
    if repair {
        run.config.require_allowlist()?;
    }
    let to_base = git::overwrites_to(&run.config, base)?;
    if to_base.is_empty() {
        run.ledger.record(Event::Reviewed(Review { base: base.to_owned(), ..Review::default() }))?;
        return Ok(Conclusion::new(
            Status::Healthy,
            format!("No file of the app differs from {base}: nothing proved."),
        ));
    }
    let diff = read_diff(run, &to_base);
    let mut inquest = Inquest::open(run, &lab, &diff, to_base).await?;
    let survey = run.ledger.timed(Stage::Detect, investigate(run, &lab, &diff, &mut inquest, limits)).await?;
    let (mut review, journeys) = inquest.close(base)?;
    review.changes.extend(survey.changes);
    if review.changes.len() > MAX_CHANGES {
        let more = review.changes.split_off(MAX_CHANGES).len();
        review.changes.push(format!("and {more} more"));
    }
    let proved = review.findings.len();
    run.ledger.record(Event::Reviewed(review))?;

    let repeats = run.config.repair.repeats;
    if proved == 0 {
        let (actions, pages) = (survey.actions, survey.outline.page_count());
        let reach = format!("Actions tried: {actions}; pages: {pages}. What was not tried may still be broken.");
        return Ok(Conclusion::new(
            Status::Healthy,
            format!("Nothing proved against the change since {base}. {reach}"),
        ));
    }
    let noun = if proved == 1 { "1 regression".to_owned() } else { format!("{proved} regressions") };
    let proof = format!("Proved {noun} since {base}: green there and red here in {repeats} of {repeats} runs.");
    if !repair {
        return Ok(Conclusion::new(Status::Failing, proof));
    }
    lab.suite = Arc::new(with_findings(&lab.suite, journeys));
    let conclusion = run.repair(&lab, Some(base), None).await?;
    // A proved regression stands, even if it does not show on the copy that the repair starts from.
    Ok(if conclusion.status() == Status::Healthy { Conclusion::new(Status::Failing, proof) } else { conclusion })
}

/// Tries the project's journeys, then its own walks, then a model's guesses.
async fn investigate(run: &Run, lab: &Lab, diff: &Diff, inquest: &mut Inquest<'_>, limits: &Limits) -> Result<Survey> {
    let proposers = Proposers::chosen(&run.plan.settings, &run.config)?;
    inquest.try_own_journeys().await?;
    let login = Login::find(lab, inquest.copies.pair().await?.old, limits.login.as_deref()).await?;
    inquest.copies.note_writes(login.is_some());
    let mut survey = Survey::default();
    for itinerary in rounds(lab, diff, login.as_ref(), limits) {
        if inquest.has_explained_every_hunk() || std::time::Instant::now() >= itinerary.deadline {
            break;
        }
        run.ledger.progress("walking the base and replaying it on the change");
        survey.walk(inquest.copies.level_pair().await?, diff, &Charter::Review, itinerary, FOLLOW_UPS).await?;
        inquest.copies.note_writes(survey.wrote);
        inquest.try_suspicions(survey.take_suspicions()).await?;
    }
    if let Some(model) = proposers.model() {
        hypotheses::pursue(model, inquest, &survey.outline).await?;
    }
    Ok(survey)
}

fn read_diff(run: &Run, to_base: &[Overwrite]) -> Diff {
    let file = |Overwrite { path, bytes }: &Overwrite| File {
        path: path.clone(),
        before: bytes.clone(),
        after: std::fs::read(run.config.folder.join(path)).ok(),
    };
    Diff::new(to_base.iter().map(file).collect())
}

fn with_findings(suite: &Suite, mut journeys: Vec<Journey>) -> Suite {
    journeys.retain(|finding| suite.journeys.iter().all(|own| own.name != finding.name));
    journeys.extend(suite.journeys.iter().cloned());
    Suite { journeys, ..suite.clone() }
}
