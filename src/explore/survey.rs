//! Walks one copy, replays the walk on another, and gathers the suspicions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::keep::{features, title};
use super::outline::Outline;
use super::replay::{Comparison, FollowUp, Replay, Suspicion};
use super::route::{Draft, Test, Waypoint};
use super::walker::{WalkPlan, Walker};
use crate::browser::RunOptions;
use crate::compare::diff::Diff;
use crate::compare::judge::{Defect, Judge, Purpose};
use crate::data::evidence::JourneyResult;
use crate::page::driver::{Driver, MoveResult, Recording, hasty, is_write};
use crate::page::moves::Move;
use crate::page::view::as_journey_text;
use crate::page::words::{page_of, skeleton};
use crate::trial::{Lab, Subject};

/// How long a replay may go on after time is up, to get as far as the walk did.
const OVERTIME: Duration = Duration::from_secs(20);

/// The two copies that are compared.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub lab: &'a Lab,
    pub old: &'a Subject,
    pub new: &'a Subject,
}

/// What a replay does once the old copy has stored something that the new one has not. A walk still has other pages to
/// see, while a variation's later moves build on that one.
#[derive(PartialEq)]
enum Parting {
    GoOn,
    Stop,
}

/// What the walks so far have turned up.
pub struct Survey<'a> {
    diff: &'a Diff,
    /// What may show a difference to be meant. At first it is the whole diff.
    pub evidence: &'a Diff,
    purpose: Purpose,
    /// The moves that did something on the old copy, each with the way there and whether the diff names its controls.
    pub features: Vec<(bool, Draft)>,
    pub outline: Outline,
    pub actions: usize,
    pub changes: Vec<String>,
    /// Whether a move may have changed what a server holds.
    pub wrote: bool,
    /// Whether the latest walk left the copies with different data.
    pub data_differs: bool,
    /// Whether a walk ends at its first suspicion.
    pub halts: bool,
    /// Why one of the walks says nothing, such as an app that went down.
    pub unknown: Option<String>,
    /// If this is set, each tab on the new copy adds its evidence, with coverage.
    pub watched: Option<Vec<JourneyResult>>,
    suspicions: Vec<Suspicion>,
    told: BTreeSet<String>,
    explains_figures: bool,
    followed_up: BTreeSet<String>,
    /// See [`MoveOptions::picky`](crate::page::moves::MoveOptions::picky).
    picky: BTreeSet<String>,
    /// See [`Replayed::readdressed`](super::replay::Replayed::readdressed).
    readdressed: BTreeMap<String, String>,
}

impl<'a> Survey<'a> {
    pub fn new(diff: &'a Diff, purpose: Purpose) -> Survey<'a> {
        Survey {
            diff,
            evidence: diff,
            purpose,
            features: Vec::new(),
            outline: Outline::default(),
            actions: 0,
            changes: Vec::new(),
            wrote: false,
            data_differs: false,
            halts: false,
            unknown: None,
            watched: None,
            suspicions: Vec::new(),
            told: BTreeSet::new(),
            explains_figures: false,
            followed_up: BTreeSet::new(),
            picky: BTreeSet::new(),
            readdressed: BTreeMap::new(),
        }
    }

    /// Walks the old copy while the new one follows, then follows up on at most `follow_ups` controls.
    pub async fn walk(&mut self, pair: Pair<'_>, mut plan: WalkPlan, follow_ups: usize) -> Result<()> {
        self.data_differs = false;
        plan.options.picky = std::mem::take(&mut self.picky);
        let mut walker = Walker::new(pair.lab, pair.old, self.diff, plan.clone());
        let (mut planned, mut made) = (Vec::<FollowUp>::new(), BTreeSet::<(String, String)>::new());
        while !self.has_halted() {
            // The walker never waits for the replay, so the two also work with one tab between them.
            let (listener, results) = unbounded_channel();
            let (recording, more) = tokio::try_join!(
                walker.next_tour(Some(listener)),
                self.replay(pair, &plan, Vec::new(), results, Parting::GoOn)
            )?;
            let Some(recording) = recording else { break };
            self.unknown = self.unknown.take().or(recording.evidence.unknown.clone());
            let features = features(std::slice::from_ref(&recording)).into_iter().map(|feature| feature.draft);
            self.features.extend(features.map(|draft| (self.diff.focus.touches(&draft.last.made), draft)));
            self.wrote |= recording.results.iter().flat_map(|result| &result.requests).any(is_write);
            made.extend(recording.results.iter().map(|result| (result.made.key.clone(), result.before.page())));
            planned.extend(more);
        }
        self.picky = walker.plan.options.picky;
        let is_made = |trial: &Move| made.contains(&(trial.key.clone(), trial.home.page()));
        planned.retain(|follow_up| !follow_up.trials.iter().all(is_made));
        let mut left = follow_ups;
        for FollowUp { key, route, trials } in planned {
            // Once something is out of reach, the controls beside it would only tell the same story.
            let blocked = self.suspicions.iter().filter(|found| found.symptom.defect == Defect::Unreachable);
            let blocked =
                blocked.filter(|found| found.draft.last.made.control().is_none_or(|it| !self.diff.removes(it))).count();
            if left == 0 || blocked >= 2 || self.has_halted() || Instant::now() >= plan.deadline {
                break;
            } else if !self.followed_up.insert(key) {
                continue;
            }
            left -= 1;
            let mut driver = Driver::open(pair.lab, pair.old, &plan.setting).await?;
            for step in route.iter().chain(&trials) {
                driver.make(step).await?;
            }
            let (recording, (_, no_more)) = (driver.finish(&plan.setting).await?, unbounded_channel());
            self.unknown = self.unknown.take().or(recording.evidence.unknown);
            self.replay(pair, &plan, recording.results, no_more, Parting::GoOn).await?;
        }
        Ok(())
    }

    /// Makes the moves that `next` chooses on the old copy, given the results so far, while the new one follows.
    pub async fn follow(
        &mut self,
        pair: Pair<'_>,
        plan: &WalkPlan,
        mut next: impl FnMut(&[MoveResult]) -> Option<Move>,
    ) -> Result<Recording> {
        self.data_differs = false;
        let (listener, results) = unbounded_channel();
        let lead = async {
            let mut driver = Driver::open(pair.lab, pair.old, &plan.setting).await?;
            driver.listener = Some(listener);
            while let Some(wanted) =
                next(&driver.results).filter(|_| !driver.is_abandoned() && Instant::now() < plan.deadline)
            {
                driver.make(&wanted).await?;
            }
            driver.finish(&plan.setting).await
        };
        let (recording, _) = tokio::try_join!(lead, self.replay(pair, plan, Vec::new(), results, Parting::Stop))?;
        self.unknown = self.unknown.take().or(recording.evidence.unknown.clone());
        Ok(recording)
    }

    pub fn has_halted(&self) -> bool {
        self.suspicions.iter().any(|suspicion| self.halts_at(suspicion))
    }

    /// New wording further on may yet explain another figure.
    fn halts_at(&self, suspicion: &Suspicion) -> bool {
        self.halts && !(suspicion.symptom.rests_on_figures && (self.explains_figures || self.diff.adds_markup()))
    }

    /// Repeats `results` on the new copy, and then those that are `coming`. It sees no further ahead than that, so that
    /// its rulings do not depend on which copy is faster.
    async fn replay(
        &mut self,
        pair: Pair<'_>,
        plan: &WalkPlan,
        results: Vec<MoveResult>,
        mut coming: UnboundedReceiver<MoveResult>,
        parting: Parting,
    ) -> Result<Vec<FollowUp>> {
        let mut recording = Recording { setting: plan.setting.clone(), results, evidence: Default::default() };
        recording.results.extend(coming.recv().await);
        if recording.results.is_empty() {
            return Ok(Vec::new());
        }
        let options = RunOptions { coverage: self.watched.is_some(), ..hasty(pair.lab) };
        let mut replay = Replay::new(Driver::open_with(pair.new, &recording.setting, &options).await?, &plan.options);
        replay.found.readdressed = std::mem::take(&mut self.readdressed);
        let mut index = 0;
        while index < recording.results.len() && Instant::now() < plan.deadline + OVERTIME {
            replay.repeat(&Judge { diff: self.evidence, purpose: &self.purpose, recording: &recording }, index).await?;
            index += 1;
            self.explains_figures |= replay.found.explains_figures;
            let has_parted = parting == Parting::Stop && replay.found.data_differs;
            if has_parted || replay.found.suspicions.iter().any(|suspicion| self.halts_at(suspicion)) {
                break;
            }
            recording.results.extend(coming.recv().await);
        }
        drop(coming);
        let replayed = replay.finish(&recording.setting).await?;
        self.unknown = self.unknown.take().or(replayed.evidence.unknown.clone());
        if let Some(watched) = &mut self.watched {
            watched.push(replayed.evidence);
        }
        self.readdressed = replayed.readdressed;
        self.outline.add(&recording);
        self.actions += index;
        self.data_differs |= replayed.data_differs;
        self.wrote |= recording.results.iter().flat_map(|result| &result.requests).any(is_write);
        replayed.changes.into_iter().for_each(|change| self.note_change(change));
        let tour = Arc::new(Comparison { recording, answers: replayed.answers });
        for mut suspicion in replayed.suspicions {
            suspicion.tour = Some(tour.clone());
            self.suspicions.push(suspicion);
        }
        Ok(replayed.follow_ups)
    }

    pub fn note_change(&mut self, change: String) {
        // One that differs only in its numbers tells nothing new.
        if self.told.insert(skeleton(&change)) {
            self.changes.push(change);
        }
    }

    /// The suspicions since the last call: the first of each symptom, the surest kinds first.
    pub fn take_suspicions(&mut self) -> Vec<Suspicion> {
        let mut seen = BTreeSet::new();
        let mut suspicions = std::mem::take(&mut self.suspicions);
        suspicions.retain(|suspicion| seen.insert(suspicion.symptom.signature.clone()));
        let is_explained = self.explains_figures;
        for explained in suspicions.extract_if(.., |suspicion| is_explained && suspicion.symptom.rests_on_figures) {
            self.note_change(explained.symptom.description);
        }
        // The first that was seen is the likeliest to be a cause of the others, unless it is only a difference in text.
        suspicions.sort_by_key(|Suspicion { symptom, draft, .. }| {
            symptom.defect > Defect::WrongPlace && draft.waypoints.len() > 12
        });
        suspicions
    }
}

impl Suspicion {
    /// What the journey checks, as a phrase to name it by.
    pub fn title(&self) -> String {
        let Waypoint { made, to, .. } = &self.draft.last;
        title(made, &made.home.url, to)
    }

    /// The first step of `draft`'s journey at which a failure is this symptom, and not a mishap on the way to it.
    pub fn first_blamed_step(&self, draft: &Draft) -> usize {
        let acts = if self.symptom.defect == Defect::Unreachable { draft.last.made.acts.len() } else { 0 };
        draft.journey("").steps.len() - draft.expectations.len() - acts
    }
}

/// Holds for a draft that passes on the old copy and fails on the new one by the suspected symptom.
pub struct Shows<'a> {
    pub suspicion: &'a Suspicion,
    pub pair: Pair<'a>,
    pub options: RunOptions,
}

impl Test for Shows<'_> {
    async fn holds(&self, draft: &Draft) -> Result<bool> {
        let Shows { suspicion, pair, options } = self;
        let journey = draft.journey("suspicion");
        // Most drafts that are too short fail on the old copy, which spares the second run.
        if !pair.old.run(&journey, options).await?.passed {
            return Ok(false);
        }
        let new = pair.new.run(&journey, options).await?;
        let url = new.url.strip_prefix(pair.new.url().path().trim_end_matches('/')).unwrap_or(&new.url);
        let page = page_of(&as_journey_text(url, &new.unique));
        // A single-page app's route depends on the moves before, which shrinking may leave out.
        let is_in_place = page.split('#').next() == suspicion.page.split('#').next();
        let is_blamed = new.failure.is_some_and(|failure| failure.step >= suspicion.first_blamed_step(draft));
        Ok(is_blamed && is_in_place)
    }
}
