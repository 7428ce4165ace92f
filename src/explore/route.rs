//! Ways back to a state that a recording reached, with as few of its moves as will do.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::data::journey::{Action, Journey};
use crate::page::driver::MoveResult;
use crate::page::moves::{Act, Intent, Move};
use crate::page::words::{UNIQUE, page_of};

/// A move with the pages that it starts and ends on, so that the moves between can be left out.
#[derive(Clone, Debug)]
pub struct Waypoint {
    pub made: Move,
    /// `None` if the address would show something else in another run.
    pub from: Option<String>,
    pub to: String,
    /// Whether it may have done more than loading `to` would.
    matters: bool,
    /// Whether what it did may outlast the page.
    lasts: bool,
    /// Whether it loaded a document, which undoes what the waypoints before did to the page alone.
    loads: bool,
    /// Whether it sent the server anything but a password.
    writes: bool,
}

/// Whether the address shows the same in every run. Once the server has been written to, an id may be of a new record.
pub fn is_lasting(url: &str, earlier: &[MoveResult]) -> bool {
    !(url.is_empty() || url.contains(UNIQUE) || (page_of(url).contains('*') && earlier.iter().any(wrote)))
}

/// Whether the move sent data, and the server accepted it.
fn wrote(result: &MoveResult) -> bool {
    result.sent_data() && result.writes().next().is_some()
}

impl Waypoint {
    /// The waypoint for the last of `results`.
    pub fn ending(results: &[MoveResult]) -> Waypoint {
        let (result, earlier) = results.split_last().expect("a waypoint has a result");
        let redirected = result.requests.iter().any(|request| matches!(request.status, Some(301..=303 | 307 | 308)));
        let matters = match result.made.intent {
            Intent::Load => !is_lasting(&result.after.url, results),
            Intent::Follow => {
                redirected || result.before.url == result.after.url || !is_lasting(&result.after.url, results)
            }
            Intent::Misfill(_) => result.stored_something(),
            Intent::Press | Intent::Adjust | Intent::Submit => true,
            _ => result.had_effect(),
        };
        Waypoint {
            made: result.made.clone(),
            from: is_lasting(&result.before.url, earlier).then(|| result.before.url.clone()),
            to: result.after.url.clone(),
            matters,
            lasts: matters && (result.stored_something() || !result.stayed_on_document()),
            loads: !result.stayed_on_document(),
            writes: wrote(result),
        }
    }

    /// The waypoints of the results that went through.
    fn all(results: &[MoveResult]) -> Vec<Waypoint> {
        (1..=results.len())
            .filter(|end| results[end - 1].went_through())
            .map(|end| Waypoint::ending(&results[..end]))
            .collect()
    }

    /// Waits for `expectation` before the next waypoint, as a journey must where the walk waited for the page to settle.
    pub fn awaiting(mut self, expectation: Option<Action>) -> Waypoint {
        self.made.acts.extend(expectation.map(Act::plain));
        self
    }
}

/// The waypoints' moves, with a page load wherever one does not start where the last ended.
pub fn stitch<'a>(waypoints: impl IntoIterator<Item = &'a Waypoint>) -> Vec<Move> {
    let (mut moves, mut at) = (Vec::new(), "");
    for waypoint in waypoints {
        let loads_anyway = matches!(waypoint.made.acts.first().map(|act| &act.action), Some(Action::Goto(_)));
        if let Some(from) = waypoint.from.as_deref().filter(|from| *from != at && !loads_anyway) {
            moves.push(Move::goto(from));
        }
        moves.push(waypoint.made.clone());
        at = &waypoint.to;
    }
    moves
}

/// The waypoints whose effects may still be there after the last.
fn likely_needed(waypoints: &[Waypoint]) -> Vec<usize> {
    let loaded = waypoints.iter().rposition(|waypoint| waypoint.loads).unwrap_or(0);
    (0..waypoints.len())
        .filter(|index| waypoints[*index].lasts || (waypoints[*index].matters && *index >= loaded))
        .collect()
}

/// The moves that lead to where `results` ended, without the detours.
pub fn route(results: &[MoveResult]) -> Vec<Move> {
    let all = Waypoint::all(results);
    let waypoints: Vec<&Waypoint> = likely_needed(&all).into_iter().map(|index| &all[index]).collect();
    let mut moves = stitch(waypoints.iter().copied());
    let end = results.last().map(|result| result.after.url.as_str());
    moves.extend(end.filter(|end| waypoints.last().is_none_or(|waypoint| waypoint.to != *end)).map(Move::goto));
    moves
}

/// A journey in the making: the waypoints that lead up to one move, and what is expected of it.
#[derive(Clone)]
pub struct Draft {
    /// Has the viewport, clock and storage.
    pub setting: Journey,
    pub waypoints: Vec<Waypoint>,
    pub last: Waypoint,
    pub expectations: Vec<Action>,
}

/// What must stay true while a draft is shrunk.
pub trait Test {
    fn holds(&self, draft: &Draft) -> impl Future<Output = Result<bool>> + Send;
}

impl Draft {
    pub fn journey(&self, name: &str) -> Journey {
        let moves = stitch(self.waypoints.iter().chain([&self.last]));
        let actions = moves.iter().flat_map(Move::actions).chain(self.expectations.iter().cloned());
        Journey { name: name.to_owned(), steps: Journey::new(name, actions).steps, ..self.setting.clone() }
    }

    /// Whether running it may leave data on the server, beyond a session.
    pub fn writes(&self) -> bool {
        self.waypoints.iter().chain([&self.last]).any(|waypoint| waypoint.writes)
    }

    fn keeping(&self, kept: &[usize]) -> Draft {
        Draft { waypoints: kept.iter().map(|index| self.waypoints[*index].clone()).collect(), ..self.clone() }
    }

    /// Whether each move starts on a page that can be loaded, or where the one before ended.
    fn hangs_together(&self) -> bool {
        let ends = std::iter::once(None).chain(self.waypoints.iter().map(|waypoint| Some(page_of(&waypoint.to))));
        self.waypoints.iter().chain([&self.last]).zip(ends).all(|(waypoint, end)| {
            waypoint.from.is_some() || waypoint.made.intent == Intent::Load || end == Some(waypoint.made.home.page())
        })
    }

    /// The shortest draft found for which the test holds, in at most `trials` runs after the first that does.
    pub async fn shrink(&self, trials: usize, test: &impl Test) -> Result<Option<Draft>> {
        let needed = likely_needed(&self.waypoints);
        // Most moves need nothing, or a sign-in, or the move just before.
        let ends = needed.first().into_iter().chain(needed.last().filter(|_| needed.len() > 1));
        let guesses = [
            vec![],
            needed[..needed.len().min(1)].to_vec(),
            ends.copied().collect(),
            needed,
            (0..self.waypoints.len()).collect(),
        ];
        let mut tried = BTreeSet::new();
        for guess in guesses {
            let is_worth_a_run = guess.len() == self.waypoints.len() || self.keeping(&guess).hangs_together();
            if is_worth_a_run && tried.insert(guess.clone()) && test.holds(&self.keeping(&guess)).await? {
                return self.drop_legs(guess, tried, trials, test).await.map(Some);
            }
        }
        Ok(None)
    }

    /// Takes away runs of the `kept` waypoints, from a third of them down to one at a time.
    async fn drop_legs(
        &self,
        mut kept: Vec<usize>,
        mut tried: BTreeSet<Vec<usize>>,
        trials: usize,
        test: &impl Test,
    ) -> Result<Draft> {
        let (mut size, limit) = ((kept.len() / 3).max(1), tried.len() + trials);
        while size > 0 {
            let mut end = kept.len();
            while end > 0 && tried.len() < limit {
                let start = end.saturating_sub(size);
                let shorter = [&kept[..start], &kept[end..]].concat();
                let draft = self.keeping(&shorter);
                // The first guess has shown that signing in is needed, or something that it leads to.
                let signs_in = kept[start..end].iter().any(|index| self.waypoints[*index].made.sends_password());
                let is_worth_a_run = !signs_in && !shorter.is_empty() && draft.hangs_together();
                if is_worth_a_run && tried.insert(shorter.clone()) && test.holds(&draft).await? {
                    kept = shorter;
                }
                end = start;
            }
            size /= 2;
        }
        Ok(self.keeping(&kept))
    }

    /// Leaves out each field that need not be filled in, in at most `trials` runs.
    pub async fn drop_fields(mut self, mut trials: usize, test: &impl Test) -> Result<Draft> {
        for waypoint in (0..=self.waypoints.len()).rev() {
            let acts = self.waypoints.get(waypoint).unwrap_or(&self.last).made.acts.clone();
            let sent = acts.iter().rposition(|act| act.action.acts()).unwrap_or(0);
            for index in (0..sent).rev() {
                let optional = acts[index]
                    .control
                    .as_ref()
                    .is_some_and(|control| control.takes_input() && !control.field.required);
                if optional && trials > 0 {
                    trials -= 1;
                    let mut shorter = self.clone();
                    shorter.waypoints.get_mut(waypoint).unwrap_or(&mut shorter.last).made.acts.remove(index);
                    if test.holds(&shorter).await? {
                        self = shorter;
                    }
                }
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::moves::css;

    fn waypoint(button: &str, from: &str, to: &str) -> Waypoint {
        let made = Move::scripted([&Action::click(css(button))]).remove(0);
        Waypoint {
            made,
            from: Some(from.into()),
            to: to.into(),
            matters: true,
            lasts: true,
            loads: false,
            writes: false,
        }
    }

    struct Needs(&'static [&'static str]);

    impl Test for Needs {
        async fn holds(&self, draft: &Draft) -> Result<bool> {
            Ok(self.0.iter().all(|page| draft.waypoints.iter().any(|waypoint| waypoint.from.as_deref() == Some(page))))
        }
    }

    #[tokio::test]
    async fn shrinking_keeps_the_needed_legs_and_loads_the_pages_between() {
        let waypoints = ["a", "b", "c", "d", "e", "f", "g"].map(|name| waypoint(name, &format!("/{name}"), "/next"));
        let draft = Draft {
            setting: Journey::new("", []),
            waypoints: waypoints.into(),
            last: waypoint("z", "/next", "/"),
            expectations: vec![],
        };
        let shrunk = draft.shrink(20, &Needs(&["/b", "/e"])).await.unwrap().unwrap();
        let steps: Vec<Action> = shrunk.journey("").steps.into_iter().map(|step| step.action).collect();
        let (goto, click) = (|url: &str| Action::Goto(url.into()), |name| Action::click(css(name)));
        assert_eq!(steps, [goto("/b"), click("b"), goto("/e"), click("e"), click("z")]);
        assert!(draft.shrink(20, &Needs(&["/absent"])).await.unwrap().is_none());
    }
}
