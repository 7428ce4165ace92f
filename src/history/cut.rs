//! Cuts changes into smaller ones. What was rewritten stays whole, since a mix of its two versions would be nonsense.

use super::changes::{Changes, Hunk, Versions};
use crate::data::patch::Place;

/// Two lines that are less alike than this are not versions of one line.
const LIKENESS: f64 = 0.5;
/// A line with more changed runs than this was rewritten.
const MOST_RUNS_IN_A_LINE: usize = 6;
/// Aligning more pairs of lines than this would take longer than it saves.
const MOST_PAIRS: usize = 10_000;

/// One change for each line that was edited, added or removed, and one for each rewritten stretch.
pub fn into_lines(changes: &Changes, hunks: &[Hunk]) -> Vec<Hunk> {
    cut(changes, hunks, lines)
}

/// One change for each run of tokens that differs.
pub fn into_runs(changes: &Changes, lines: &[Hunk]) -> Vec<Hunk> {
    cut(changes, lines, runs)
}

/// Like [`into_runs`], but the runs of one phrase or operation stay together, unless one of them is a rename.
pub fn into_tokens(changes: &Changes, lines: &[Hunk]) -> Vec<Hunk> {
    cut(changes, lines, |versions, line| {
        let (now, then) = (&versions.now.text, &versions.then.text);
        let is_rename = |run: &Place| {
            changes.is_one_sided(&now[run.removed.clone()]) && changes.is_one_sided(&then[run.added.clone()])
        };
        let are_joined = |earlier: &Place, later: &Place| {
            let between = &now[earlier.removed.end..later.removed.start];
            let is_apart = between.contains(|c: char| c.is_alphanumeric() || c == ';' || c == ',');
            !is_apart && is_rename(earlier) == is_rename(later)
        };
        let runs = runs(versions, line);
        runs.chunk_by(are_joined).map(|joined| joined[0].through(&joined[joined.len() - 1])).collect()
    })
}

fn cut(changes: &Changes, some: &[Hunk], places: impl Fn(&Versions, &Place) -> Vec<Place>) -> Vec<Hunk> {
    let parts = |change: &Hunk| match (changes.versions(change), &change.place) {
        (Some(versions), Some(place)) => {
            places(versions, place).into_iter().map(|place| Hunk { place: Some(place), ..change.clone() }).collect()
        }
        _ => vec![change.clone()],
    };
    some.iter().flat_map(parts).collect()
}

fn lines(versions: &Versions, hunk: &Place) -> Vec<Place> {
    let now: Vec<&str> = versions.now.text[hunk.removed.clone()].split_inclusive('\n').collect();
    let then: Vec<&str> = versions.then.text[hunk.added.clone()].split_inclusive('\n').collect();
    if now.len() * then.len() > MOST_PAIRS {
        return vec![hunk.clone()];
    }
    let mut places = Vec::new();
    let (mut now_at, mut then_at) = (hunk.removed.start, hunk.added.start);
    let mut add = |now: &[&str], then: &[&str]| {
        let (now_end, then_end) = (now_at + now.concat().len(), then_at + then.concat().len());
        places.push(Place { removed: now_at..now_end, added: then_at..then_end });
        (now_at, then_at) = (now_end, then_end);
    };
    let (mut next_row, mut next_column) = (0, 0);
    for (row, column) in like_lines(&now, &then).into_iter().chain([(now.len(), then.len())]) {
        match (&now[next_row..row], &then[next_column..column]) {
            (added, []) => added.chunks(1).for_each(|line| add(line, &[])),
            ([], removed) => removed.chunks(1).for_each(|line| add(&[], line)),
            (added, removed) => add(added, removed),
        }
        if row < now.len() {
            add(&now[row..=row], &then[column..=column]);
        }
        (next_row, next_column) = (row + 1, column + 1);
    }
    places
}

/// Pairs today's lines with the earlier lines that they most likely came from, in order.
fn like_lines(now: &[&str], then: &[&str]) -> Vec<(usize, usize)> {
    // The greatest sum of likenesses that the lines from this row and column on can reach.
    let mut best = vec![vec![0.0_f64; then.len() + 1]; now.len() + 1];
    for row in (0..now.len()).rev() {
        for column in (0..then.len()).rev() {
            let likeness = strsim::sorensen_dice(now[row], then[column]);
            let paired = if likeness >= LIKENESS { best[row + 1][column + 1] + likeness } else { 0.0 };
            best[row][column] = paired.max(best[row + 1][column]).max(best[row][column + 1]);
        }
    }
    let (mut pairs, mut row, mut column) = (Vec::new(), 0, 0);
    while row < now.len() && column < then.len() {
        if best[row + 1][column] >= best[row][column] {
            row += 1;
        } else if best[row][column + 1] >= best[row][column] {
            column += 1;
        } else {
            pairs.push((row, column));
            (row, column) = (row + 1, column + 1);
        }
    }
    pairs
}

fn runs(Versions { now, then }: &Versions, line: &Place) -> Vec<Place> {
    let (new, old) = (&now.text[line.removed.clone()], &then.text[line.added.clone()]);
    if new.lines().count() > 1 || old.lines().count() > 1 {
        return vec![line.clone()];
    }
    let runs = line.words(&now.text, &then.text, 0);
    let kept = new.trim().len().saturating_sub(runs.iter().map(|run| run.removed.len()).sum());
    let is_edited = runs.len() <= MOST_RUNS_IN_A_LINE && 2 * kept >= new.trim().len().min(old.trim().len());
    if runs.len() == 1 || runs.len() > 1 && is_edited { runs } else { vec![line.clone()] }
}
