//! Finds the cause among the changes of a whole release. Half of a release seldom runs, so halving tells nothing there.
//!
//! Instead it undoes the likeliest changes first, in pieces that can stand alone, and twice as many with each trial.

use std::collections::{HashSet, VecDeque};

use anyhow::Result;

use super::changes::{Changes, Hunk};
use super::dependencies::Dependencies;
use super::narrow::{self, Answer, Oracle};
use super::related;

/// More hunks than this are sifted again, function by function.
pub const MOST_IN_A_PIECE: usize = 12;
/// When so many of a file's functions cannot stand alone, the file was rewritten.
const MOST_BREAKS_IN_A_FILE: usize = 5;
/// The pieces of the first three trials.
const FIRST_GUESSES: usize = 7;

/// What is undone together.
#[derive(Clone)]
enum Piece {
    File(Vec<Hunk>),
    /// The functions that these hunks are in, with the definitions that their earlier code needs.
    Functions(Vec<Hunk>),
}

/// The fewest hunks found that suffice. `None` if no pieces that can stand alone do.
pub async fn sift(changes: &Changes, oracle: &mut impl Oracle<Hunk>) -> Result<Option<Vec<Hunk>>> {
    let mut dependencies = Dependencies::new(changes);
    let found = among(pieces(changes), usize::MAX, changes, &mut dependencies, oracle).await?;
    let Some(found) = found.as_ref().filter(|found| found.len() > MOST_IN_A_PIECE) else { return Ok(found) };
    let parts = related::by_file(found).into_iter().flat_map(|hunks| parts_of(changes, &hunks)).collect();
    let fewer = among(parts, MOST_BREAKS_IN_A_FILE, changes, &mut dependencies, oracle).await?;
    Ok(Some(fewer.filter(|fewer| fewer.len() < found.len()).unwrap_or_else(|| found.clone())))
}

async fn among(
    pieces: Vec<Piece>,
    mut breaks_left: usize,
    changes: &Changes,
    dependencies: &mut Dependencies<'_>,
    oracle: &mut impl Oracle<Hunk>,
) -> Result<Option<Vec<Hunk>>> {
    let mut batches = doubling(pieces);
    // These were undone to no effect. They stay so, in case the cause has two parts.
    let mut harmless: Vec<Vec<Hunk>> = Vec::new();
    while let Some(mut batch) = batches.pop_front() {
        let mut groups: Vec<Vec<Hunk>> = Vec::new();
        for piece in &batch {
            groups.push(match piece {
                Piece::File(hunks) => hunks.clone(),
                Piece::Functions(hunks) => dependencies.with_definitions(hunks),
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
            Answer::Breaks if breaks_left == 0 => break,
            Answer::Breaks => {
                breaks_left -= 1;
                let smaller = match &batch[..] {
                    [Piece::File(hunks)] if !changes.is_on_server(&hunks[0]) => doubling(parts_of(changes, hunks)),
                    [_] => VecDeque::new(),
                    _ => {
                        let later = batch.split_off(batch.len() / 2);
                        [batch, later].into()
                    }
                };
                batches = smaller.into_iter().chain(batches).collect();
            }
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
    let mut pieces: Vec<Piece> = pieces.into_iter().map(|(_, piece)| piece).collect();
    // Every request runs hundreds of changed functions, but uses few templates and scripts. Those are soon ruled out.
    let is_sent = |hunk: &Hunk| !changes.is_on_server(hunk) && changes.lead(hunk).used.is_in_failure();
    if let Some(rest) = pieces.get_mut(FIRST_GUESSES..) {
        rest.sort_by_key(|piece| !is_sent(&piece.hunks()[0]));
    }
    pieces
}

fn parts_of(changes: &Changes, of_file: &[Hunk]) -> Vec<Piece> {
    functions(changes, of_file).into_iter().filter(|part| part.hunks().len() < of_file.len()).collect()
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
