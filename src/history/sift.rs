//! Finds the cause among the changes of a whole release. Half of a release seldom runs, so halving tells nothing there.
//!
//! Instead it undoes the likeliest changes first, in pieces that can stand alone, and twice as many with each trial.

use std::collections::{HashSet, VecDeque};

use anyhow::Result;

use super::changes::{Changes, Hunk};
use super::narrow::{self, Answer, Oracle};
use super::related::{self, Definitions};

/// What is undone together.
#[derive(Clone)]
enum Piece {
    File(Vec<Hunk>),
    /// The functions that these hunks are in, with the definitions that their earlier code needs.
    Functions(Vec<Hunk>),
}

/// The fewest hunks found that suffice, in groups that belong together. `None` if no piece that can stand alone does.
pub async fn sift(changes: &Changes, oracle: &mut impl Oracle<Hunk>) -> Result<Option<Vec<Hunk>>> {
    let mut definitions = Definitions::new(changes);
    let mut batches = doubling(pieces(changes));
    // These were undone to no effect. They stay so, in case the cause has two parts.
    let mut harmless: Vec<Vec<Hunk>> = Vec::new();
    while let Some(mut batch) = batches.pop_front() {
        let mut groups: Vec<Vec<Hunk>> = Vec::new();
        for piece in &batch {
            groups.push(match piece {
                Piece::File(hunks) => hunks.clone(),
                Piece::Functions(hunks) => definitions.with_needed(hunks),
            });
        }
        match oracle.try_out(&[groups.concat(), harmless.concat()].concat()).await? {
            Answer::Enough => {
                let mut found = narrow::smallest(&[], [groups, harmless].concat(), oracle).await?;
                let mut seen = HashSet::new();
                found.retain(|hunk| seen.insert(hunk.clone()));
                return Ok(Some(found));
            }
            Answer::NotEnough => harmless.extend(groups),
            Answer::OutOfTime => break,
            Answer::Breaks => match &batch[..] {
                [Piece::File(hunks)] if !changes.is_on_server(&hunks[0]) => {
                    let parts = functions(changes, hunks);
                    let is_smaller = |part: &Piece| part.hunks().len() < hunks.len();
                    batches =
                        doubling(parts.into_iter().filter(is_smaller).collect()).into_iter().chain(batches).collect();
                }
                [_] => {}
                _ => {
                    batches.push_front(batch.split_off(batch.len() / 2));
                    batches.push_front(batch);
                }
            },
        }
    }
    Ok(None)
}

impl Piece {
    fn hunks(&self) -> &[Hunk] {
        let (Piece::File(hunks) | Piece::Functions(hunks)) = self;
        hunks
    }
}

/// The likeliest first. A template or a page's script is often rewritten whole, and runs in either version. A module of
/// the server imports from others that have changed too, so its functions go before it.
fn pieces(changes: &Changes) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for hunks in related::by_file(changes.hunks()) {
        let likelihood = |piece: &Piece| changes.lead(&piece.hunks()[0]).likelihood;
        if changes.is_on_server(&hunks[0]) {
            pieces.extend(functions(changes, &hunks).into_iter().map(|piece| (likelihood(&piece), piece)));
            let whole = Piece::File(hunks);
            pieces.push((0.2 * likelihood(&whole), whole));
        } else {
            let whole = Piece::File(hunks);
            pieces.push((likelihood(&whole), whole));
        }
    }
    pieces.sort_by(|one, other| other.0.total_cmp(&one.0));
    pieces.into_iter().map(|(_, piece)| piece).collect()
}

/// One piece for each function of a file in which the failure uses a change.
fn functions(changes: &Changes, of_file: &[Hunk]) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    for hunk in of_file.iter().filter(|hunk| changes.lead(hunk).used.is_in_failure()) {
        if pieces.iter().all(|piece| !piece.hunks().contains(hunk)) {
            let around = changes.functions_around(hunk);
            let is_inside = |other: &&Hunk| *other != hunk && around.iter().any(|it| changes.is_inside(other, it));
            pieces
                .push(Piece::Functions([hunk].into_iter().chain(of_file.iter().filter(is_inside)).cloned().collect()));
        }
    }
    pieces
}

fn doubling(mut pieces: Vec<Piece>) -> VecDeque<Vec<Piece>> {
    let mut batches = VecDeque::new();
    while !pieces.is_empty() {
        let rest = pieces.split_off(pieces.len().min(1 << batches.len()));
        batches.push_back(std::mem::replace(&mut pieces, rest));
    }
    batches
}
