//! The proof's short walk: does a change break something else?

use std::time::{Duration, Instant};

use anyhow::Result;

use super::route::Test;
use super::survey::{Pair, Shows, Survey};
use super::walker::{Breadth, WalkPlan};
use crate::compare::diff::{Diff, File};
use crate::compare::judge::Purpose;
use crate::data::journey::{Action, Journey};
use crate::gate::ChangedFile;
use crate::page::driver::hasty;
use crate::page::moves::{Move, MoveOptions};

const FOLLOW_UPS: usize = 3;
const MAX_SUSPICIONS: usize = 3;

/// Something that worked before and is broken or gone after, as a journey has shown.
pub struct Breakage {
    pub description: String,
    pub journey: Journey,
}

/// How far a walk goes. The counts bound the work, and `budget` only cuts off a slow app.
#[derive(Clone, Copy)]
pub struct Reach {
    pub journeys: usize,
    /// After each journey.
    pub moves: usize,
    pub budget: Duration,
}

pub struct Walk {
    pub pages: usize,
    pub actions: usize,
    pub broken: Option<Breakage>,
    /// Why a part of the walk says nothing.
    pub unknown: Option<String>,
    /// Differences that may be intended, in words.
    pub changes: Vec<String>,
}

/// What may be held against a fix of these journeys.
pub fn as_a_fix(journeys: &[Journey], changes_code: bool) -> Purpose {
    let actions = || journeys.iter().flat_map(|journey| &journey.steps).map(|step| &step.action);
    Purpose::Fix {
        repaired: actions().filter_map(Action::target).cloned().collect(),
        hides: actions().any(expects_absence),
        changes_code,
    }
}

/// Tries pages and controls on the old copy, starting from the states that the `journeys` reach and favouring what
/// `changed_files` touch, and replays them on the new one.
pub async fn compare(
    pair: Pair<'_>,
    journeys: &[Journey],
    changed_files: &[ChangedFile],
    purpose: Purpose,
    reach: Reach,
) -> Result<Walk> {
    let lab = pair.lab;
    let deadline = Instant::now() + reach.budget;
    let files = changed_files.iter().map(|file| File {
        path: file.after.path.clone(),
        before: Some(file.before.text.clone().into_bytes()),
        after: Some(file.after.text.clone().into_bytes()),
    });
    let diff = Diff::new(files.collect());
    let mut survey = Survey::new(&diff, purpose);
    let home = [super::rounds::setting(lab, [Action::Goto("/".into())])];
    let mut starts: Vec<&Journey> = if journeys.is_empty() { &home } else { journeys }.iter().collect();
    starts.sort_by_key(|journey| std::cmp::Reverse(journey.steps.iter().filter(|step| step.action.acts()).count()));
    for journey in starts.into_iter().take(reach.journeys).take_while(|_| Instant::now() < deadline) {
        let plan = WalkPlan {
            setting: Journey { steps: Vec::new(), position: None, ..journey.clone() },
            opening: Move::scripted(journey.steps.iter().map(|step| &step.action)),
            entries: diff.entries(&lab.config).into_iter().take(2).collect(),
            max_moves: reach.moves,
            options: MoveOptions { signed_in: true, ..MoveOptions::default() },
            breadth: Breadth::LinksFirst,
            deadline,
        };
        survey.walk(pair, plan, FOLLOW_UPS).await?;
    }

    let mut broken = None;
    for suspicion in survey.take_suspicions().into_iter().take(MAX_SUSPICIONS) {
        let shrunk = suspicion.draft.shrink(0, &Shows { suspicion: &suspicion, pair, options: hasty(lab) }).await?;
        if let Some(draft) = shrunk
            && (Shows { suspicion: &suspicion, pair, options: lab.options() }).holds(&draft).await?
        {
            broken =
                Some(Breakage { description: suspicion.symptom.description, journey: draft.journey("what_worked") });
            break;
        }
    }
    Ok(Walk {
        pages: survey.outline.page_count(),
        actions: survey.actions,
        broken,
        unknown: survey.unknown,
        changes: survey.changes,
    })
}

fn expects_absence(action: &Action) -> bool {
    match action {
        Action::ExpectNoText(_) => true,
        Action::Expect { conditions, .. } => {
            conditions.count == Some(0) || conditions.visible == Some(false) || conditions.enabled == Some(false)
        }
        _ => false,
    }
}
