//! Holds a patch to `max_edits` and `max_chars`. Both are measured on the files, so context never counts.

use super::{ChangedFile, Place};
use crate::data::config::Gate;
use crate::data::record::Refusal;

/// Changes with no more unchanged lines than this between them are one place, as far as `max_chars` allows.
const NEAR_LINES: usize = 2;

/// Unchanged text of up to this many bytes between changed words is a chance likeness, and counts as changed.
const CHANCE_BYTES: usize = 8;

#[derive(Clone, Copy, Default)]
struct Size {
    removed: usize,
    added: usize,
}

pub fn check(gate: &Gate, files: &[ChangedFile]) -> Vec<Refusal> {
    let located = files.iter().flat_map(|file| {
        let places = separate_places(file, gate.max_chars).into_iter();
        places.map(|(place, size)| (&file.after.path, file.after.line_of(place.added.start), size))
    });
    let places: Vec<(&String, usize, Size)> = located.collect();
    let largest = places.iter().rev().max_by_key(|(_, _, size)| size.larger());
    let too_large = largest.filter(|(_, _, size)| size.larger() > gate.max_chars).map(|(path, line, size)| {
        let verb = if size.added >= size.removed { "gains" } else { "loses" };
        let (count, limit) = (size.larger(), gate.max_chars);
        let fault = format!("{verb} {count} characters, and gate.max_chars (--max-chars) is {limit}");
        Refusal::at("max-chars", path, *line, &fault)
    });
    let too_many = places.get(gate.max_edits).map(|(path, line, _)| {
        let (count, limit) = (places.len(), gate.max_edits);
        let fault =
            format!("is one of {count} separate places that change, and gate.max_edits (--max-edits) is {limit}");
        Refusal::at("max-edits", path, *line, &fault)
    });
    too_large.into_iter().chain(too_many).collect()
}

pub fn size(file: &ChangedFile) -> usize {
    file.places.iter().map(|place| Size::of(file, place)).map(|size| size.removed + size.added).sum()
}

fn separate_places(file: &ChangedFile, max_chars: usize) -> Vec<(Place, Size)> {
    let mut separate: Vec<(Place, Size)> = Vec::new();
    for place in without_origins_of_moves(file) {
        let size = Size::of(file, place);
        match separate.last_mut() {
            Some((last, total)) if are_near(file, last, place) && total.plus(size).larger() <= max_chars => {
                (*last, *total) = (last.through(place), total.plus(size));
            }
            _ => separate.push((place.clone(), size)),
        }
    }
    separate
}

fn are_near(file: &ChangedFile, earlier: &Place, later: &Place) -> bool {
    let text = &file.after.text;
    let between = &text[earlier.added.end..later.added.start];
    let ends_in_line = earlier.added.end > 0 && !text[..earlier.added.end].ends_with('\n');
    between.matches('\n').count() <= NEAR_LINES + usize::from(ends_in_line)
}

/// Text that moves within its file is one change, counted where it arrives.
fn without_origins_of_moves(file: &ChangedFile) -> Vec<&Place> {
    let words = |text| str::split_whitespace(text).collect::<Vec<_>>();
    let insertions = file.places.iter().filter(|place| place.removed.is_empty());
    let mut arrivals: Vec<_> = insertions.map(|place| words(&file.after.text[place.added.clone()])).collect();
    let mut has_moved = |place: &Place| {
        let removed = words(&file.before.text[place.removed.clone()]);
        let arrival = arrivals.iter().position(|added| *added == removed && !added.is_empty());
        arrival.map(|index| arrivals.swap_remove(index)).is_some()
    };
    file.places.iter().filter(|place| !(place.added.is_empty() && has_moved(place))).collect()
}

impl Size {
    fn of(ChangedFile { before, after, .. }: &ChangedFile, place: &Place) -> Size {
        let count = |text: &str| text.chars().count() - text.matches("\r\n").count();
        let size =
            |run: Place| Size { removed: count(&before.text[run.removed]), added: count(&after.text[run.added]) };
        place.words(&before.text, &after.text, CHANCE_BYTES).into_iter().map(size).fold(Size::default(), Size::plus)
    }

    fn plus(self, other: Size) -> Size {
        Size { removed: self.removed + other.removed, added: self.added + other.added }
    }

    fn larger(self) -> usize {
        self.removed.max(self.added)
    }
}
