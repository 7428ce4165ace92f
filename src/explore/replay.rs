//! Makes a recording's moves again on another copy, and has each one judged.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::route::{Draft, Waypoint, route};
use crate::compare::diff::Diff;
use crate::compare::judge::{Defect, Judge, Purpose, Ruling, Symptom};
use crate::data::evidence::JourneyResult;
use crate::data::journey::{Action, Journey};
use crate::page::driver::{Driver, MoveResult, Recording};
use crate::page::effects::checkpoint;
use crate::page::moves::{self, Act, Intent, Move, MoveOptions, key_of};
use crate::page::view::{Control, Kind, State, View};

/// Buttons to try, in case a control has only moved behind one.
const MAX_OPENERS: usize = 4;

/// A symptom, with the journey that is to prove it.
#[derive(Clone)]
pub struct Suspicion {
    pub symptom: Symptom,
    pub draft: Draft,
    /// The page that the new copy was on when the symptom showed.
    pub page: String,
    /// The index of the move in the tour.
    index: usize,
    /// Known once the tour has ended.
    pub(super) tour: Option<Arc<Comparison>>,
}

/// What both copies did in one tour, so that it can be judged again by another part of the diff.
pub struct Comparison {
    pub recording: Recording,
    pub answers: Vec<(usize, Answer)>,
}

/// How the new copy met one move.
pub enum Answer {
    Made(Box<MoveResult>),
    /// The control is missing from the view (no state), or cannot be used there.
    Blocked(Box<Control>, Arc<View>, Option<State>),
}

impl Answer {
    fn ruling(&self, judge: &Judge<'_>, index: usize) -> Ruling {
        let old = &judge.recording.results[index];
        match self {
            Answer::Blocked(control, view, state) => judge.unreachable(old, control, view, *state),
            Answer::Made(new) if new.after.url.is_empty() && new.failure.is_none() && new.status().is_none() => {
                Ruling::redesign(format!("{} now leaves the site", old.made))
            }
            Answer::Made(new) => judge.rule(old, new),
        }
    }
}

impl Suspicion {
    /// The change that `diff` shows the symptom to be, in words. `None` if it is a defect by that evidence too.
    pub fn as_meant_by(&self, diff: &Diff) -> Option<String> {
        let Comparison { recording, answers } = self.tour.as_deref()?;
        let judge = Judge { diff, purpose: &Purpose::Review, recording };
        let rulings: Vec<(usize, Ruling)> =
            answers.iter().map(|(index, it)| (*index, it.ruling(&judge, *index))).collect();
        let explains_figures = rulings.iter().any(|(_, ruling)| ruling.explains_figures);
        let (_, own) = rulings.into_iter().rfind(|(index, _)| *index == self.index)?;
        let stands = own.symptoms.iter().any(|symptom| {
            symptom.signature == self.symptom.signature && !(explains_figures && symptom.rests_on_figures)
        });
        let redesign = own.changes.into_iter().next().filter(|_| own.redesigned);
        (!stands).then(|| redesign.unwrap_or_else(|| self.symptom.description.clone()))
    }
}

/// A trial of a control that differs between the copies.
pub struct FollowUp {
    pub key: String,
    /// The moves that lead to it.
    pub route: Vec<Move>,
    pub trials: Vec<Move>,
}

#[derive(Default)]
pub struct Replayed {
    pub suspicions: Vec<Suspicion>,
    pub changes: Vec<String>,
    pub follow_ups: Vec<FollowUp>,
    pub answers: Vec<(usize, Answer)>,
    /// See [`Ruling::explains_figures`].
    pub explains_figures: bool,
    /// Whether the old copy has stored something that the new one has not.
    pub data_differs: bool,
    /// Where one link leads on each copy, if the two spell its query differently, as when pages are now counted from 1.
    pub readdressed: BTreeMap<String, String>,
    /// All that the tab saw.
    pub evidence: JourneyResult,
}

pub struct Replay<'a> {
    options: &'a MoveOptions,
    driver: Driver,
    /// The moves so far that go the same way on both copies.
    waypoints: Vec<Waypoint>,
    /// Openers that have been tried to no avail.
    spent: BTreeSet<String>,
    /// Whether this copy's page is still as a move that it did not take left it, with a form or a dialog open.
    is_left_open: bool,
    pub found: Replayed,
}

impl<'a> Replay<'a> {
    pub fn new(driver: Driver, options: &'a MoveOptions) -> Replay<'a> {
        Replay {
            options,
            driver,
            waypoints: Vec::new(),
            spent: BTreeSet::new(),
            is_left_open: false,
            found: Replayed::default(),
        }
    }

    pub async fn finish(self, setting: &Journey) -> Result<Replayed> {
        Ok(Replayed { evidence: self.driver.finish(setting).await?.evidence, ..self.found })
    }

    /// Makes the move of the judge's recording at `index`.
    pub async fn repeat(&mut self, judge: &Judge<'_>, index: usize) -> Result<()> {
        let in_step = self.waypoints.len();
        self.try_move(judge, index).await?;
        let parts = self.waypoints.len() == in_step && judge.recording.results[index].stored_something();
        self.found.data_differs |= parts;
        self.is_left_open |= parts;
        Ok(())
    }

    async fn try_move(&mut self, judge: &Judge<'_>, index: usize) -> Result<()> {
        let old = &judge.recording.results[index];
        if old.failure.is_some() || old.after.url.is_empty() {
            return Ok(());
        }
        let mut waypoint = Waypoint::ending(&judge.recording.results[..=index]);
        if !self.catch_up(old, &waypoint).await? {
            return Ok(());
        }
        if let [Act { action: Action::Goto(url), .. }] = &old.made.acts[..]
            && let Some(own) = self.found.readdressed.get(url)
        {
            // No journey can hold this move, since it is another on each copy.
            return self.driver.make(&Move::goto(own)).await.map(drop);
        }
        let uncovered = if let Some((control, state)) = obstacle(&old.made, &self.driver.view(), 1) {
            let view = self.driver.view();
            let answer = Answer::Blocked(Box::new(control.clone()), view.clone(), state);
            let ruling = answer.ruling(judge, index);
            self.found.answers.push((index, answer));
            if ruling.symptoms.is_empty() || !self.uncover(judge.purpose, old, state, 1).await? {
                self.record(judge, index, ruling, waypoint, &view);
                return Ok(());
            }
            Some(control)
        } else if let Some((control, Some(State::Hidden))) = obstacle(&old.made, &self.driver.view(), usize::MAX)
            && matches!(judge.purpose, Purpose::Review)
            && self.uncover(judge.purpose, old, None, usize::MAX).await?
        {
            Some(control)
        } else {
            None
        };
        if let Some(control) = uncovered {
            self.found.changes.push(format!("{control} on {} is now behind another control", old.before.page()));
        }
        let view = self.driver.view();
        let now = old.made.control().and_then(|was| Some((was, view.counterpart(was, &old.made.home)?)));
        if let Some((was, _)) = now.filter(|(was, is)| is.leaves || is.popup != was.popup) {
            self.found.changes.push(format!("{was} on {} now opens elsewhere", old.before.page()));
            return Ok(());
        }
        if let Some((was, _)) =
            now.filter(|(was, is)| was.hover.is_none() && is.hover.is_some() && is.state == State::Hidden)
        {
            self.found.changes.push(format!("{was} on {} now shows under the pointer", old.before.page()));
            return Ok(());
        }
        let Some(new) = self.driver.make(&old.made).await?.cloned() else { return Ok(()) };
        let answer = Answer::Made(Box::new(new.clone()));
        let ruling = answer.ruling(judge, index);
        self.found.answers.push((index, answer));
        let (was, is) = (&old.after.url, &new.after.url);
        // A link that has lost its query also leads elsewhere, but not to the same content.
        let is_respelt = was != is && was.split('?').next() == is.split('?').next() && ruling.symptoms.is_empty();
        if old.made.intent == Intent::Follow && is_respelt {
            self.found.readdressed.insert(was.clone(), is.clone());
        }
        let in_step = uncovered.is_none() && new.portable && !ruling.redesigned;
        if new.portable && new.failure.is_none() {
            waypoint.made = new.made.clone();
        }
        if in_step
            && old.went_through()
            && new.went_through()
            && old.after.page() == new.after.page()
            && judge.is_sound(index)
        {
            self.plan_follow_ups(judge, index, &new.after);
        }
        if in_step || ruling.redesigned {
            self.record(judge, index, ruling, waypoint.clone(), &new.after);
        }
        if in_step && old.went_through() && new.went_through() {
            let theirs = checkpoint(&new);
            self.waypoints.push(waypoint.awaiting(checkpoint(old).into_iter().find(|sign| theirs.contains(sign))));
        }
        Ok(())
    }

    /// Gets to the page that the move was made on, if the copies have parted ways.
    async fn catch_up(&mut self, old: &MoveResult, waypoint: &Waypoint) -> Result<bool> {
        let view = self.driver.view();
        let is_here = |view: &View| view.page() == old.before.page();
        let is_moved_page = view.heading().is_some()
            && view.heading().map(|block| &block.steady) == old.before.heading().map(|block| &block.steady);
        let is_goto = old.made.acts.first().is_some_and(|act| matches!(act.action, Action::Goto(_)));
        let on_error_page = self.driver.results.last().is_some_and(MoveResult::is_error_page);
        let is_left_open = std::mem::take(&mut self.is_left_open) && waypoint.from.is_some();
        // Going to another route of the same document would not close what is open.
        if is_left_open && view.url.contains('#') {
            self.driver.make(&Move::load(Action::Reload)).await?;
        }
        if is_goto || (!on_error_page && !is_left_open && (is_here(&view) || is_moved_page)) {
            return Ok(true);
        }
        let Some(from) = &waypoint.from else { return Ok(false) };
        let from = self.found.readdressed.get(from).unwrap_or(from);
        Ok(self
            .driver
            .make(&Move::goto(from))
            .await?
            .is_some_and(|result| result.went_through() && is_here(&result.after)))
    }

    /// Tries the buttons that may bring the move's `first` controls back within reach, such as a new menu's.
    async fn uncover(
        &mut self,
        purpose: &Purpose,
        old: &MoveResult,
        state: Option<State>,
        first: usize,
    ) -> Result<bool> {
        let view = self.driver.view();
        let is_new = |control: &Control| old.before.counterpart(control, &view).is_none_or(|was| !was.is_usable());
        // A panel may now start out closed, and what a bug left open, a fix may rightly close.
        let any_will_do = state == Some(State::Hidden) || matches!(purpose, Purpose::Fix { .. });
        let is_button =
            |control: &&Control| control.kind != Kind::Link && control.kind != Kind::Field && control.is_usable();
        let mut buttons: Vec<&Control> = view.controls.iter().filter(is_button).collect();
        buttons.retain(|control| {
            is_new(control)
                || (control.opens && state.is_none())
                || (any_will_do && !control.submits && control.item.is_none())
        });
        buttons.sort_by_key(|control| (!is_new(control), !control.opens));
        let openers = buttons.into_iter().map(|control| Move::click(&view, control));
        let openers: Vec<Move> =
            openers.filter(|opener| opener.intent < Intent::Destroy && !self.spent.contains(&opener.key)).collect();
        for opener in openers.into_iter().take(MAX_OPENERS) {
            self.driver.make(&opener).await?;
            if obstacle(&old.made, &self.driver.view(), first).is_none() {
                return Ok(true);
            }
            self.spent.insert(opener.key);
        }
        Ok(false)
    }

    fn record(&mut self, judge: &Judge<'_>, index: usize, ruling: Ruling, last: Waypoint, view: &View) {
        if !judge.binds(index) {
            return;
        }
        self.found.changes.extend(ruling.changes);
        self.found.explains_figures |= ruling.explains_figures;
        let data_differs = self.found.data_differs;
        let is_about_data = |symptom: &Symptom| symptom.rests_on_figures || symptom.defect >= Defect::LostData;
        for symptom in ruling.symptoms.into_iter().filter(|symptom| !(data_differs && is_about_data(symptom))) {
            let (setting, waypoints) = (judge.recording.setting.clone(), self.waypoints.clone());
            let draft = Draft { setting, waypoints, last: last.clone(), expectations: symptom.expectations.clone() };
            self.found.suspicions.push(Suspicion { symptom, draft, page: view.page(), index, tour: None });
        }
    }

    /// The walk tries few of the controls that it sees, so those that differ between the copies get a turn of their own.
    fn plan_follow_ups(&mut self, judge: &Judge<'_>, index: usize, view: &View) {
        let results = &judge.recording.results;
        let home: &Arc<View> = &results[index].after;
        for was in home.controls.iter().filter(|control| control.is_usable()) {
            let difference = match view.counterpart(was, home) {
                None if was.item.is_some() && !was.in_layout => continue,
                None if judge.is_removed(was) => {
                    self.found.changes.push(format!("{was} was removed"));
                    continue;
                }
                None => "gone".to_owned(),
                Some(is) if !is.is_usable() => format!("{:?}", is.state),
                Some(is)
                    if is.href.as_deref().map(moves::kind_of_address)
                        != was.href.as_deref().map(moves::kind_of_address) =>
                {
                    format!("{:?}", is.href)
                }
                Some(is) if !is.is_wired_like(was) => "rewired".to_owned(),
                Some(_) => continue,
            };
            let key = format!("{} {difference}", key_of(home, was));
            if self.found.follow_ups.iter().any(|planned| planned.key == key) {
                continue;
            }
            let trials = moves::involving(home, was, self.options);
            self.found.follow_ups.push(FollowUp { key, route: route(&results[..=index]), trials });
        }
    }
}

/// A control of the move that is missing from `view` (no state), or one of its `first` ones that cannot be used there.
/// Filling in the earlier fields may yet show or enable a later one.
fn obstacle<'a>(made: &'a Move, view: &View, first: usize) -> Option<(&'a Control, Option<State>)> {
    made.controls().enumerate().find_map(|(place, control)| match view.counterpart(control, &made.home) {
        None => Some((control, None)),
        Some(here) if place < first && !here.is_usable() && control.is_usable() => Some((control, Some(here.state))),
        Some(_) => None,
    })
}
