//! A patch that repairs the journeys may break what no journey visits.

use std::time::Duration;

use anyhow::Result;

use crate::base::text::count;
use crate::browser::{Pictures, RunOptions};
use crate::compare::judge::Purpose;
use crate::data::journey::Journey;
use crate::data::record::Observation;
use crate::experiment::{Objection, Report, Setup, Witness};
use crate::explore::{self, Breakage, Pair, Reach};

const FOR_FIX: Reach = Reach { journeys: 1, moves: 6, budget: Duration::from_secs(30) };
const FOR_SLIGHT_FIX: Reach = Reach { moves: 2, ..FOR_FIX };
/// For a change that repairs nothing, the walk is the only experiment.
const FOR_OTHER_CHANGE: Reach = Reach { journeys: 3, moves: 16, budget: Duration::from_secs(60) };

pub async fn walk(setup: &Setup<'_>) -> Result<Report> {
    let Setup { lab, candidate, targets, .. } = setup;
    setup.ledger.progress("comparing the copies");
    // What the walk finds is told to proposers, so it starts from visible journeys only.
    let mut journeys: Vec<Journey> = lab.suite.visible().to_vec();
    if journeys.iter().any(|journey| targets.contains(&journey.name)) {
        journeys.retain(|journey| targets.contains(&journey.name));
    }
    let pair = Pair { lab, old: lab.baseline(), new: candidate };
    let walk_once = async || {
        let (purpose, reach) = match targets {
            [] if setup.before.iter().all(|result| result.passed) => {
                // Whatever differs must be the change's doing, so both begin with fresh data.
                let _ = tokio::try_join!(pair.old.refresh(), pair.new.refresh())?;
                (Purpose::Review, FOR_OTHER_CHANGE)
            }
            _ => {
                let reach = if setup.patch.is_slight() { FOR_SLIGHT_FIX } else { FOR_FIX };
                (explore::as_a_fix(&journeys, setup.patch.touches_code()), reach)
            }
        };
        explore::compare(pair, &journeys, candidate.patch().files(), purpose, reach).await
    };
    let mut walk = walk_once().await?;
    if walk.unknown.is_some() && walk.broken.is_none() {
        walk = walk_once().await?;
    }

    let mut report = Report::default();
    match (walk.broken, walk.unknown) {
        (Some(breakage), _) => report.objections.push(objection(pair, breakage).await?),
        // Where going down is the very bug, the baseline cannot be walked.
        (None, Some(why)) if setup.before.iter().any(|result| result.crashed) => {
            report.risks.push(format!("The copies could not be compared: {why}."));
        }
        (None, Some(why)) => report.unknown = Some(format!("The copies could not be compared: {why}")),
        (None, None) => {}
    }
    if walk.pages > 0 {
        report.tried.push(format!("a walk of {} over {}", count(walk.actions, "move"), count(walk.pages, "page")));
    }
    report.risks.extend(walk.changes.iter().map(|change| format!("The patch also changes this: {change}.")));
    Ok(report)
}

async fn objection(pair: Pair<'_>, Breakage { description, journey }: Breakage) -> Result<Objection> {
    let options = RunOptions { pictures: Pictures::AtEnd, ..pair.lab.options() };
    let (old, new) = tokio::try_join!(pair.old.run(&journey, &options), pair.new.run(&journey, &options))?;
    let fails = new.failure.map_or("fails them".to_owned(), |failure| format!("fails them: {}", failure.message));
    let expected = Observation {
        copy: "the app without the patch".into(),
        did: "passes these steps".into(),
        picture: old.picture,
    };
    let actual = Observation { copy: "the patched app".into(), did: fails, picture: new.picture };
    Ok(Objection {
        reason: format!("The patch breaks something that worked: {}.", description.trim_end_matches('.')),
        is_hidden: false,
        formerly: &["walk"],
        witness: Some(Witness { journey, expected, actual }),
    })
}
