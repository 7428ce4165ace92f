//! Cuts changes into the units that the search undoes or keeps as a whole.

use std::collections::{HashMap, HashSet};

use super::changes::{Changes, Piece, Versions};
use crate::data::patch::Place;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    Hunks,
    Lines,
    Words,
    /// Words again, no longer held together by the names that they share.
    LooseWords,
}

pub const GRAINS: [Grain; 4] = [Grain::Hunks, Grain::Lines, Grain::Words, Grain::LooseWords];

/// A line with more changed runs than this was rewritten, and a mix of its two versions would be nonsense.
const MOST_RUNS_IN_A_LINE: usize = 6;

/// Aligning more pairs of lines than this would take longer than it saves.
const MOST_PAIRS: usize = 40_000;

/// The pieces, cut to the grain and in their order. Those that work only together are one unit: the two ends of a
/// move, and the uses of a name that exists on only one side.
pub fn of(changes: &Changes, pieces: &[Piece], grain: Grain) -> Vec<Vec<Piece>> {
    let pieces: Vec<Piece> = pieces.iter().flat_map(|piece| cut(changes, piece, grain)).collect();
    let one_sided = if grain == Grain::LooseWords { HashSet::new() } else { one_sided_names(changes) };
    let texts: Vec<_> =
        pieces.iter().map(|it| changes.texts(it).map(|(now, then)| (now.trim(), then.trim()))).collect();
    let swaps: HashSet<(&str, &str)> = texts.iter().flatten().map(|(now, then)| (*then, *now)).collect();

    let mut unit_of: Vec<usize> = (0..pieces.len()).collect();
    let mut first_with: HashMap<(&str, &str), usize> = HashMap::new();
    for (index, (piece, texts)) in pieces.iter().zip(texts).enumerate() {
        let (now, then) = texts.unwrap_or((changes.path(piece), ""));
        let mut ties: Vec<_> =
            names(now).chain(names(then)).filter(|it| one_sided.contains(it)).map(|it| (it, it)).collect();
        if now != then && swaps.contains(&(now, then)) {
            ties.push((now.min(then), now.max(then)));
        }
        for tie in ties {
            let (theirs, ours) = (unit_of[*first_with.entry(tie).or_insert(index)], unit_of[index]);
            if theirs != ours {
                unit_of.iter_mut().filter(|unit| **unit == theirs.max(ours)).for_each(|unit| *unit = theirs.min(ours));
            }
        }
    }
    let mut units = vec![Vec::new(); pieces.len()];
    pieces.into_iter().zip(unit_of).for_each(|(piece, unit)| units[unit].push(piece));
    units.retain(|unit| !unit.is_empty());
    units
}

fn cut(changes: &Changes, piece: &Piece, grain: Grain) -> Vec<Piece> {
    let (Some(versions), Some(place)) = (changes.versions(piece.file), &piece.place) else {
        return vec![piece.clone()];
    };
    let places = match grain {
        Grain::Lines => lines(versions, place),
        Grain::Words => words(versions, place),
        Grain::Hunks | Grain::LooseWords => vec![place.clone()],
    };
    places.into_iter().map(|place| Piece { file: piece.file, place: Some(place) }).collect()
}

/// Pairs each of today's lines with the earlier line that it most likely came from.
fn lines(versions: &Versions, hunk: &Place) -> Vec<Place> {
    let now: Vec<&str> = versions.now.text[hunk.removed.clone()].split_inclusive('\n').collect();
    let then: Vec<&str> = versions.then.text[hunk.added.clone()].split_inclusive('\n').collect();
    if now.len() * then.len() > MOST_PAIRS {
        return vec![hunk.clone()];
    }
    // Even unlike lines are better paired than not: one has replaced the other.
    let likeness = |row: usize, column: usize| strsim::sorensen_dice(now[row], then[column]).powi(2) + 0.001;
    let mut best = vec![vec![0.0_f64; then.len() + 1]; now.len() + 1];
    for (row, column) in (0..now.len()).rev().flat_map(|row| (0..then.len()).rev().map(move |column| (row, column))) {
        let paired = best[row + 1][column + 1] + likeness(row, column);
        best[row][column] = paired.max(best[row + 1][column]).max(best[row][column + 1]);
    }
    let mut places = Vec::new();
    let (mut row, mut column, mut now_at, mut then_at) = (0, 0, hunk.removed.start, hunk.added.start);
    while row < now.len() || column < then.len() {
        let only_now = row < now.len() && best[row + 1][column] >= best[row][column];
        let only_then = !only_now && best[row][column + 1] >= best[row][column];
        let (now_line, then_line) = (if only_then { "" } else { now[row] }, if only_now { "" } else { then[column] });
        places.push(Place { removed: now_at..now_at + now_line.len(), added: then_at..then_at + then_line.len() });
        (now_at, then_at) = (now_at + now_line.len(), then_at + then_line.len());
        (row, column) = (row + usize::from(!only_then), column + usize::from(!only_now));
    }
    places
}

fn words(Versions { now, then }: &Versions, line: &Place) -> Vec<Place> {
    let mut runs: Vec<Place> = Vec::new();
    for run in line.words(&now.text, &then.text, 0) {
        match runs.last_mut() {
            // Words with only a space between them are one phrase.
            Some(last)
                if is_phrase_gap(&now.text[..run.removed.start], last.removed.end, &now.text[run.removed.clone()]) =>
            {
                *last = last.through(&run);
            }
            _ => runs.push(run),
        }
    }
    if (1..=MOST_RUNS_IN_A_LINE).contains(&runs.len()) { runs } else { vec![line.clone()] }
}

fn is_phrase_gap(before: &str, gap_start: usize, next: &str) -> bool {
    let (earlier, gap) = before.split_at(gap_start);
    gap == " " && earlier.ends_with(char::is_alphanumeric) && next.starts_with(char::is_alphanumeric)
}

/// The names that the changed files have today but lacked at the revision, or the other way round.
fn one_sided_names(changes: &Changes) -> HashSet<&str> {
    let now: HashSet<&str> = changes.all_versions().flat_map(|versions| names(&versions.now.text)).collect();
    let then: HashSet<&str> = changes.all_versions().flat_map(|versions| names(&versions.then.text)).collect();
    now.symmetric_difference(&then).copied().collect()
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    let words =
        text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-')).map(|word| word.trim_matches('-'));
    words.filter(|word| word.starts_with(|c: char| !c.is_numeric()))
}
