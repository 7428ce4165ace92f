//! Reviews a change: reports only the regressions that a browser has proved.

mod cause;
mod copies;
mod explore;
mod findings;
mod hypotheses;
mod issue;
mod precedent;
mod reach;
mod reviewer;
mod scripting;
mod users;
mod vary;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use self::cause::{Tracer, read_diff};
use self::copies::Copies;
use self::reach::Watch;
use self::reviewer::Reviewer;
use super::{Conclusion, Run};
use crate::base::text::some_of;
use crate::compare::diff::Diff;
use crate::compare::judge::Purpose;
use crate::data::journey::{Journey, Suite};
use crate::data::record::{Event, Review, Stage, Status};
use crate::explore::{Limits, Login, Round, Survey, WalkPlan, plain_walk};
use crate::propose::Proposers;
use crate::source::Source;
use crate::trial::Lab;

pub use explore::explore;
pub use issue::reproduce_issue;
pub use scripting::read_journey;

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
    let to_base = crate::history::overwrites_to(&run.config, base)?;
    if to_base.is_empty() {
        run.ledger.record(Event::Reviewed(Review { base: base.to_owned(), ..Review::default() }))?;
        return Ok(Conclusion::healthy(format!("No file of the app differs from {base}: nothing proved.")));
    }
    let (source, diff) = (Source::load(&run.config)?, read_diff(&run.config, &to_base));
    // In a change of one hunk, all of the diff is the cause.
    let wording = (diff.hunks.len() > 1).then(|| diff.wording_alone());
    let (tracer, watch) = (Tracer::new(&lab, &source, &to_base), Watch::new(&lab, &source, &diff));
    let (copies, time) = (Copies::new(&lab, to_base, watch, repair), Duration::from_secs(limits.max_seconds));
    let mut reviewer = Reviewer::open(run, base, tracer, &diff, copies, time).await?;
    let investigation = investigate(run, &mut reviewer, wording.as_ref().unwrap_or(&diff), limits);
    let mut survey = run.ledger.timed(Stage::Detect, Box::pin(investigation)).await?;
    let (mut review, journeys) = reviewer.close()?;
    std::mem::take(&mut review.changes).into_iter().for_each(|change| survey.note_change(change));
    let (actions, pages, changes) = (survey.actions, survey.outline.page_count(), survey.changes);
    let is_cause = |path: &String| review.findings.iter().any(|finding| finding.file.as_ref() == Some(path));
    let restyled: Vec<String> = diff.focus.style_sheets.iter().filter(|path| !is_cause(path)).cloned().collect();
    let restyled = (!restyled.is_empty()).then(|| format!("the styles in {} changed", some_of(&restyled)));
    review.changes = restyled.into_iter().chain(changes).collect();
    if review.changes.len() > MAX_CHANGES {
        let more = review.changes.split_off(MAX_CHANGES).len();
        review.changes.push(format!("and {more} more"));
    }
    let (proved, reach) = (review.findings.len(), review.reach.clone());
    run.ledger.record(Event::Reviewed(review))?;

    let repeats = run.config.repair.repeats;
    if proved == 0 {
        let tried = format!("Actions tried: {actions}; pages: {pages}.");
        return Ok(match reach {
            Some(reach) if reach.is_nil() => Conclusion::inconclusive(format!(
                "The review reached none of the code that changed since {base}: {}. {tried} Add a journey that gets \
                 there, or raise --max-actions.",
                some_of(&reach.not_run)
            )),
            _ => Conclusion::healthy(format!(
                "Nothing proved against the change since {base}. {tried} {}What was not tried may still be broken.",
                reach.map(|reach| format!("{reach} ")).unwrap_or_default()
            )),
        });
    }
    let noun = if proved == 1 { "1 regression".to_owned() } else { format!("{proved} regressions") };
    let proof = format!("Proved {noun} since {base}: green there and red here in {repeats} of {repeats} runs.");
    if !repair {
        return Ok(Conclusion::failing(proof));
    }
    lab.suite = Arc::new(with_findings(&lab.suite, journeys));
    let conclusion = run.repair(&lab, Some(base), None).await?;
    // A proved regression stands, even if it does not show on the copy that the repair starts from.
    Ok(if conclusion.status() == Status::Healthy { Conclusion::failing(proof) } else { conclusion })
}

/// Tries the project's journeys, then its own walks, then variations of both, then a model's guesses.
async fn investigate<'a>(
    run: &Run,
    reviewer: &mut Reviewer<'a>,
    evidence: &'a Diff,
    limits: &Limits,
) -> Result<Survey<'a>> {
    let (lab, diff) = (reviewer.lab, reviewer.diff);
    let proposers = Proposers::chosen(&run.plan.settings, &run.config)?;
    reviewer.try_own_journeys().await?;
    let base = reviewer.copies.pair().await?.old;
    let logins = Login::of_users(lab, base, limits.login.as_deref(), users::MOST_USERS).await?;
    let mut plain = plain_walk(lab, diff, logins.first(), limits);
    let mut survey = Survey::new(diff, Purpose::Review);
    survey.evidence = evidence;
    // Findings with one cause are merged, so one hunk can have only one.
    survey.halts = diff.hunks.len() == 1;
    let is_over =
        |reviewer: &Reviewer, plain: &WalkPlan| reviewer.has_explained_every_hunk() || Instant::now() >= plain.deadline;
    for round in Round::called_for(diff, &plain) {
        let mut is_walked = !round.is_needed(&survey.outline);
        while !is_walked && !is_over(reviewer, &plain) {
            run.ledger.progress(&round.to_string());
            let plan = round.plan(&plain, diff, &survey.outline);
            walk(&mut survey, reviewer, plan).await?;
            is_walked = !try_suspicions(&mut survey, reviewer, &mut plain).await?;
        }
    }
    survey.halts = false;
    // The rest takes longer than all those walks, and one finding is enough to stop a change.
    let goes_on =
        |reviewer: &Reviewer, plain: &WalkPlan| reviewer.descriptions().is_empty() && !is_over(reviewer, plain);
    for login in logins.iter().skip(1) {
        if goes_on(reviewer, &plain) {
            Box::pin(users::walk_as(login, &mut survey, reviewer, &plain)).await?;
            try_suspicions(&mut survey, reviewer, &mut plain).await?;
        }
    }
    if diff.focus.logic && goes_on(reviewer, &plain) {
        Box::pin(vary::vary(&mut survey, reviewer, &plain)).await?;
        try_suspicions(&mut survey, reviewer, &mut plain).await?;
    }
    if Instant::now() >= plain.deadline && !reviewer.has_explained_every_hunk() {
        let seconds = limits.max_seconds;
        run.ledger.warn(format!("The walk was cut off after {seconds} s; --max-seconds gives it longer."));
    }
    if let Some(model) = proposers.model().filter(|_| !reviewer.has_explained_every_hunk()) {
        hypotheses::pursue(model, reviewer, &survey.outline).await?;
        reviewer.copies.note_coverage(&[]).await;
    }
    Ok(survey)
}

async fn walk(survey: &mut Survey<'_>, reviewer: &mut Reviewer<'_>, plan: WalkPlan) -> Result<()> {
    survey.watched = reviewer.copies.reach.needs_the_browser().then(Vec::new);
    survey.walk(reviewer.copies.level_pair().await?, plan, FOLLOW_UPS).await?;
    reviewer.copies.note_coverage(&survey.watched.take().unwrap_or_default()).await;
    Ok(())
}

/// The time that this takes is not the walks'. True if the walk halted at its first suspicion, as no later one will.
async fn try_suspicions(survey: &mut Survey<'_>, reviewer: &mut Reviewer<'_>, plain: &mut WalkPlan) -> Result<bool> {
    let (began, has_halted) = (Instant::now(), survey.has_halted());
    survey.halts &= !has_halted;
    reviewer.copies.note_writes(survey.wrote);
    if survey.data_differs || has_halted {
        reviewer.copies.wipe();
    }
    reviewer.try_suspicions(survey.take_suspicions()).await?;
    plain.deadline += began.elapsed();
    Ok(has_halted)
}

fn with_findings(suite: &Suite, mut journeys: Vec<Journey>) -> Suite {
    journeys.retain(|finding| suite.journeys.iter().all(|own| own.name != finding.name));
    journeys.extend(suite.journeys.iter().cloned());
    Suite { journeys, ..suite.clone() }
}
