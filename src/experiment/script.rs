//! Makes the same moves on whichever copy, each time from fresh data.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use crate::browser::RunOptions;
use crate::data::evidence::{JourneyResult, Picture};
use crate::data::journey::{Action, Journey, Step};
use crate::page::driver::{Driver, MoveResult, Recording};
use crate::page::moves::{Act, Move};
use crate::page::view::View;
use crate::trial::{self, Subject};

const BLANK_TOKENS: &str = include_str!("blank_tokens.js");

#[derive(Clone)]
pub struct Script {
    /// Gives the viewport, the clock and the storage. None of its steps is taken.
    pub journey: Journey,
    /// The journey's own steps up to the first that is varied, assertions included. They are the control: where one
    /// fails, the rest says nothing.
    pub opening: Vec<Action>,
    pub moves: Vec<Move>,
    /// Assertions to try, each after the move of that index.
    pub checks: Vec<(usize, Action)>,
    /// Where the app stores things, the pages that show afterwards what lasted.
    pub revisits: Option<Vec<String>>,
    /// Empty the hidden fields that hold a token, before the first move.
    pub blanks_tokens: bool,
    /// The moves were chosen on the reference, so the patched app may rightly lack a control of theirs. One that
    /// fails does not end the script.
    pub is_improvised: bool,
    /// The indexes of the results to take a picture of.
    pub pictures_at: BTreeSet<usize>,
}

/// By the index of the result that each one shows.
type Pictures = BTreeMap<usize, Picture>;

#[derive(Clone)]
pub struct Run {
    /// The moves as far as they could be made, and then the reload and the revisits.
    pub results: Vec<MoveResult>,
    /// How many of `results` are the script's own moves.
    pub made: usize,
    /// The page after the opening.
    pub start: Arc<View>,
    pub checks_hold: bool,
    pictures: Pictures,
    pub evidence: JourneyResult,
}

pub enum Outcome {
    Made(Box<Run>),
    /// The opening failed.
    NoStart(String),
    Unknown(String),
}

impl Run {
    /// Of a journey that was made move by move, with no opening and no checks.
    pub fn of(recording: Recording) -> Run {
        let Recording { results, evidence, .. } = recording;
        Run {
            made: results.len(),
            results,
            start: Arc::default(),
            checks_hold: true,
            pictures: Pictures::new(),
            evidence,
        }
    }

    pub fn moves(&self) -> &[MoveResult] {
        &self.results[..self.made]
    }

    pub fn revisits(&self) -> &[MoveResult] {
        &self.results[self.made..]
    }

    /// The result here of what `other` did at `index`.
    pub fn twin(&self, other: &Run, index: usize) -> Option<&MoveResult> {
        match index < other.made {
            true => self.moves().get(index),
            false => self.revisits().iter().find(|result| result.made.key == other.results[index].made.key),
        }
    }

    /// Whether both runs made the same moves, and failed at the same ones.
    pub fn went_like(&self, other: &Run) -> bool {
        let failures = |run: &Run| run.moves().iter().map(|result| result.failure.is_some()).collect::<Vec<_>>();
        failures(self) == failures(other)
    }

    /// The page at an index that the script asked for, or where the run ended if it did not get that far.
    pub fn picture(&self, index: usize) -> Option<Picture> {
        self.pictures.get(&index).cloned()
    }

    pub fn views(&self) -> impl Iterator<Item = &Arc<View>> {
        std::iter::once(&self.start).chain(self.results.iter().map(|result| &result.after))
    }
}

impl Outcome {
    pub fn run(self) -> Result<Run, String> {
        match self {
            Outcome::Made(run) => Ok(*run),
            Outcome::NoStart(why) | Outcome::Unknown(why) => Err(why),
        }
    }
}

impl Script {
    /// What stays unknown, or does not get through its opening, is tried once more at the usual patience.
    pub async fn perform(&self, copy: &Subject, hasty: &RunOptions, patient: &RunOptions) -> Result<Outcome> {
        // Boxed, since callers join several of these, and unoptimised builds keep each whole future on the stack.
        match Box::pin(self.improvise(copy, hasty, |_| None)).await? {
            Outcome::Made(run) => Ok(Outcome::Made(run)),
            _ => Box::pin(self.improvise(copy, patient, |_| None)).await,
        }
    }

    /// The journey that repeats `run` up to its result at `index`, and then expects something.
    pub fn as_journey(&self, run: &Run, index: usize, expectations: &[Action]) -> Journey {
        // The revisits go on after a move that failed, as a click on "Cart (1)" does with six items. A journey would stop.
        let is_kept = |(at, result): &(usize, &MoveResult)| *at == index || result.failure.is_none();
        let moves =
            run.results.iter().enumerate().take(index + 1).filter(is_kept).flat_map(|(_, it)| it.made.actions());
        let actions = self.opening.iter().cloned().chain(moves).chain(expectations.iter().cloned());
        let steps = actions.map(|action| Step { action, position: None }).collect();
        Journey { name: format!("{}_varied", self.journey.name), steps, position: None, ..self.journey.clone() }
    }

    /// Performs the script once. After its own moves come those that `next` chooses, given the latest result.
    pub async fn improvise(
        &self,
        copy: &Subject,
        options: &RunOptions,
        mut next: impl FnMut(Option<&MoveResult>) -> Option<Move>,
    ) -> Result<Outcome> {
        if let Err(failure) = copy.refresh().await? {
            return Ok(Outcome::Unknown(format!("the app did not start again: {}", trial::describe(&failure))));
        }
        let mut driver = Driver::open_with(copy, &self.journey, options).await?;
        let opening = Move { acts: self.opening.iter().cloned().map(Act::plain).collect(), ..Move::goto("") };
        let mut obstacle = None;
        if !self.opening.is_empty() {
            obstacle = driver.make(&opening).await?.and_then(|result| result.failure.clone());
        }
        let (start, skipped) = (driver.view(), driver.results.len());
        let (mut checks_hold, mut pictures, mut made) = (true, Pictures::new(), 0);
        if obstacle.is_none() {
            checks_hold = self.make_moves(&mut driver, skipped, &mut pictures).await?;
            while let Some(wanted) = next(driver.results.last()) {
                driver.make(&afresh(&wanted)).await?;
            }
            made = driver.results.len() - skipped;
            for revisit in self.revisits_after(&driver.results) {
                driver.make(&revisit).await?;
                self.take_pictures(&mut driver, Some(skipped), &mut pictures).await?;
            }
        }
        self.take_pictures(&mut driver, None, &mut pictures).await?;
        let mut recording = driver.finish(&self.journey).await?;
        let (results, evidence) = (recording.results.split_off(skipped), recording.evidence);
        Ok(match (evidence.unknown.clone(), obstacle) {
            (Some(why), _) => Outcome::Unknown(why),
            (None, Some(failure)) => Outcome::NoStart(failure.message),
            (None, None) => Outcome::Made(Box::new(Run { results, made, start, checks_hold, pictures, evidence })),
        })
    }

    /// Stops at a move that cannot be made. Returns whether all the checks held.
    async fn make_moves(&self, driver: &mut Driver, skipped: usize, pictures: &mut Pictures) -> Result<bool> {
        if self.blanks_tokens {
            driver.tab().evaluate(BLANK_TOKENS, Value::Null).await?;
        }
        let mut checks_hold = true;
        for (index, wanted) in self.moves.iter().enumerate() {
            let result = driver.make(&afresh(wanted)).await?;
            let went_through = result.is_some_and(|result| result.failure.is_none() || self.is_improvised);
            self.take_pictures(driver, Some(skipped), pictures).await?;
            if !went_through {
                return Ok(false);
            }
            for (_, check) in self.checks.iter().filter(|(after, _)| *after == index) {
                let step = Step { action: check.clone(), position: None };
                checks_hold = checks_hold && driver.tab().step(&step).await?.is_none();
            }
        }
        Ok(checks_hold)
    }

    pub fn revisits_after(&self, results: &[MoveResult]) -> Vec<Move> {
        let (Some(pages), Some(last)) = (&self.revisits, results.last()) else { return Vec::new() };
        // Reloading the answer to a post would send it again.
        let requests = results.iter().flat_map(|result| &result.requests);
        let document = requests.rev().find(|request| request.resource == "document");
        let reload = document.is_none_or(|request| request.method == "GET").then(|| Move::load(Action::Reload));
        let others = pages.iter().filter(|url| reload.is_none() || **url != last.after.url).map(|url| Move::goto(url));
        reload.iter().cloned().chain(others).collect()
    }

    /// Takes those that are due, given how many of the driver's results are the opening's, or else all that are left.
    async fn take_pictures(&self, driver: &mut Driver, skipped: Option<usize>, pictures: &mut Pictures) -> Result<()> {
        let reached = skipped.map_or(usize::MAX, |skipped| driver.results.len() - skipped);
        let due: Vec<usize> =
            self.pictures_at.range(..reached).copied().filter(|at| !pictures.contains_key(at)).collect();
        if !due.is_empty()
            && let Some(picture) = driver.tab().picture().await?
        {
            pictures.extend(due.into_iter().map(|index| (index, picture.clone())));
        }
        Ok(())
    }
}

/// Each copy names the controls in its own words. The one locator that two copies share may be a row's position, and
/// after a filter that is another record's.
pub fn afresh(wanted: &Move) -> Move {
    let acts = wanted.acts.iter().map(|act| Act { locators: Vec::new(), ..act.clone() });
    Move { acts: acts.collect(), ..wanted.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::evidence::Failure;
    use crate::experiment::seed::unvaried;

    #[test]
    fn a_journey_to_keep_leaves_out_a_move_that_failed_on_the_way() {
        let result = |url: &str, fails: bool| MoveResult {
            made: Move::goto(url),
            before: Arc::default(),
            after: Arc::default(),
            requests: Vec::new(),
            exceptions: Vec::new(),
            dialogs: Vec::new(),
            failure: fails.then(Failure::default),
            portable: true,
        };
        let results = vec![result("/a", false), result("/b", true), result("/c", false)];
        let run = Run {
            results,
            made: 2,
            start: Arc::default(),
            checks_hold: false,
            pictures: Pictures::new(),
            evidence: Default::default(),
        };
        let visits = |index| {
            let journey = unvaried(&Journey::new("j", [])).as_journey(&run, index, &[]);
            journey.steps.into_iter().map(|step| step.action).collect::<Vec<_>>()
        };
        assert_eq!(visits(2), ["/a", "/c"].map(|url| Action::Goto(url.into())));
        assert_eq!(visits(1), ["/a", "/b"].map(|url| Action::Goto(url.into())));
    }
}
