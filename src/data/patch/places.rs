//! Finds the places where two texts differ.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::{DiffOp, DiffTag};

/// One changed place, trimmed to what differs: bytes of the text before and after.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub removed: Range<usize>,
    pub added: Range<usize>,
}

/// One place for each run of changed lines, trimmed to the words that differ.
pub fn places(before: &str, after: &str) -> Vec<Place> {
    changed_lines(before, after).iter().map(|place| place.trimmed(before, after)).collect()
}

/// One place for each run of changed lines, whole.
pub fn changed_lines(before: &str, after: &str) -> Vec<Place> {
    let lines = |text| str::split_inclusive(text, '\n').collect::<Vec<_>>();
    differing(&lines(before), &lines(after), (0, 0))
}

/// `before` with only these places changed as they are in `after`. They must be in order.
pub fn splice<'a>(before: &str, after: &str, places: impl IntoIterator<Item = &'a Place>) -> String {
    let mut text = String::with_capacity(after.len());
    let mut copied = 0;
    for place in places {
        text.push_str(&before[copied..place.removed.start]);
        text.push_str(&after[place.added.clone()]);
        copied = place.removed.end;
    }
    text + &before[copied..]
}

impl Place {
    /// The runs of words and signs that differ within this place. Runs with at most `gap` bytes between them are one.
    pub fn words(&self, before: &str, after: &str, gap: usize) -> Vec<Place> {
        let (old, new) = (tokens(&before[self.removed.clone()]), tokens(&after[self.added.clone()]));
        let mut runs: Vec<Place> = Vec::new();
        for run in differing(&old, &new, (self.removed.start, self.added.start)) {
            match runs.last_mut() {
                Some(last) if run.removed.start - last.removed.end <= gap => *last = last.through(&run),
                _ => runs.push(run),
            }
        }
        runs
    }

    /// The place from the start of this one to the end of a later one.
    pub fn through(&self, later: &Place) -> Place {
        Place { removed: self.removed.start..later.removed.end, added: self.added.start..later.added.end }
    }

    /// Without the words at its ends that both sides have.
    pub fn trimmed(&self, before: &str, after: &str) -> Place {
        let (old, new) = (tokens(&before[self.removed.clone()]), tokens(&after[self.added.clone()]));
        let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
        let (head, tail) = (length(&old[..head]), length(&old[old.len() - tail..]));
        Place {
            removed: self.removed.start + head..self.removed.end - tail,
            added: self.added.start + head..self.added.end - tail,
        }
    }
}

/// How to turn one sequence into the other. Huge rewrites get a coarser answer, never a slow one.
pub(super) fn compare<T: AsRef<[u8]>>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    let [old, new] = [old, new].map(|parts| parts.iter().map(AsRef::as_ref).collect::<Vec<&[u8]>>());
    // `similar::capture_diff` would compile each of its algorithms for each type, which is a tenth of this crate's code.
    let mut steps = Compact::new(Replace::new(Capture::new()), &old, &new);
    let deadline = Some(Instant::now() + Duration::from_secs(2));
    let Ok(()) = myers::diff_deadline(&mut steps, &old, 0..old.len(), &new, 0..new.len(), deadline);
    steps.into_inner().into_inner().into_ops()
}

fn differing(old: &[&str], new: &[&str], (mut old_at, mut new_at): (usize, usize)) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::new();
    for step in compare(old, new) {
        let place = Place {
            removed: old_at..old_at + length(&old[step.old_range()]),
            added: new_at..new_at + length(&new[step.new_range()]),
        };
        (old_at, new_at) = (place.removed.end, place.added.end);
        match places.last_mut() {
            _ if step.tag() == DiffTag::Equal => {}
            Some(last) if last.removed.end == place.removed.start => *last = last.through(&place),
            _ => places.push(place),
        }
    }
    places
}

fn length(parts: &[&str]) -> usize {
    parts.iter().map(|part| part.len()).sum()
}

/// Words, line ends and single other characters.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\r' if rest.starts_with("\r\n") => 2,
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        tokens.push(&rest[..length]);
        rest = &rest[length..];
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled<'a>(before: &'a str, after: &'a str, places: &[Place]) -> Vec<(&'a str, &'a str)> {
        places.iter().map(|place| (&before[place.removed.clone()], &after[place.added.clone()])).collect()
    }

    #[test]
    fn a_place_is_a_run_of_lines_trimmed_to_whole_words() {
        let (before, after) = ("<a href=\"/contacts\">\nsame\nend\n", "<a href=\"/contact\">\nsame\nnew\nend\n");
        assert_eq!(spelled(before, after, &places(before, after)), [("contacts", "contact"), ("", "new\n")]);
    }

    #[test]
    fn a_place_splits_into_the_words_that_differ() {
        let (before, after) = ("if (count > 0 && open) show();\n", "if (count >= 0 && open) hide();\n");
        let words = places(before, after)[0].words(before, after, 0);
        assert_eq!(spelled(before, after, &words), [("", "="), ("show", "hide")]);
        assert_eq!(splice(before, after, &words[1..]), "if (count > 0 && open) hide();\n");
    }
}
