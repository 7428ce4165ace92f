//! The proof's short walk: does a fix break something else?

use std::time::{Duration, Instant};

use anyhow::Result;

use super::route::Test;
use super::survey::{Pair, Shows, Survey};
use super::walker::WalkPlan;
use crate::compare::diff::{Diff, File};
use crate::compare::judge::Purpose;
use crate::data::journey::{Action, Journey};
use crate::gate::ChangedFile;
use crate::page::driver::hasty;
use crate::page::moves::{Move, MoveOptions};

const MAX_JOURNEYS: usize = 1;
const FOLLOW_UPS: usize = 3;
const MAX_SUSPICIONS: usize = 3;

/// Something that worked before and is broken or gone after, as a journey has shown.
pub struct Breakage {
    pub description: String,
    pub journey: Journey,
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

/// Tries pages and controls on the old copy, starting from the states that the repaired `journeys` reach and favouring what
/// `changed_files` touch, and replays them on the new one. Counts bound the work; `budget` only cuts off a slow app.
pub async fn compare(
    pair: Pair<'_>,
    journeys: &[Journey],
    changed_files: &[ChangedFile],
    changes_code: bool,
    max_moves: usize,
    budget: Duration,
) -> Result<Walk> {
    let lab = pair.lab;
    let deadline = Instant::now() + budget;
    let files = changed_files.iter().map(|file| File {
        path: file.after.path.clone(),
        before: Some(file.before.text.clone().into_bytes()),
        after: Some(file.after.text.clone().into_bytes()),
    });
    let diff = Diff::new(files.collect());
    let actions = || journeys.iter().flat_map(|journey| &journey.steps).map(|step| &step.action);
    let purpose = Purpose::Fix {
        repaired: actions().filter_map(Action::target).cloned().collect(),
        hides: actions().any(expects_absence),
        changes_code,
    };

    let mut survey = Survey::new(&diff, purpose);
    let home = [super::rounds::setting(lab, [Action::Goto("/".into())])];
    let mut starts: Vec<&Journey> = if journeys.is_empty() { &home } else { journeys }.iter().collect();
    starts.sort_by_key(|journey| std::cmp::Reverse(journey.steps.iter().filter(|step| step.action.acts()).count()));
    for journey in starts.into_iter().take(MAX_JOURNEYS) {
        let plan = WalkPlan {
            setting: Journey { steps: Vec::new(), position: None, ..journey.clone() },
            opening: Move::scripted(journey.steps.iter().map(|step| &step.action)),
            entries: diff.entries(&lab.config).into_iter().take(2).collect(),
            max_moves,
            options: MoveOptions { signed_in: true, ..MoveOptions::default() },
            links_first: true,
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
