//! Makes and applies find-and-replace edits. LF and CRLF match each other, and no edit changes a line end that stays.

use std::borrow::Cow;
use std::ops::Range;

use super::{Edit, Place, places};

/// Context goes on to the ends of its lines if they are this near, so that an edit is readable.
const LINE_REACH: usize = 120;

/// Each edit is looked for in the whole text, so more places than this become one edit.
const MOST_EDITS: usize = 200;

/// Why an edit does not apply.
#[derive(Debug, PartialEq, Eq)]
pub enum Miss {
    Absent,
    /// Where the first few matches start.
    Ambiguous(Vec<usize>),
}

impl Edit {
    /// The edit that replaces the bytes `range` of `text`, with just enough context to match once.
    pub fn at(path: &str, text: &str, range: Range<usize>, replacement: &str) -> Edit {
        let context = unique_context(text, &range, &(0..text.len()), &[text]).unwrap_or(0..text.len());
        Edit::within(path, text, context, range, replacement)
    }

    /// The edits that turn `before` into `after`, one for each changed place.
    pub fn between(path: &str, before: &str, after: &str) -> Vec<Edit> {
        Edit::for_places(path, before, after, &places(before, after))
    }

    /// One edit for each of some places, in order. Where the text allows it, no edit's context reaches into another
    /// place, so that each also applies without the others.
    pub fn for_places(path: &str, before: &str, after: &str, places: &[Place]) -> Vec<Edit> {
        if let [first, .., last] = places
            && places.len() > MOST_EDITS
        {
            return Edit::for_places(path, before, after, &[first.through(last)]);
        }
        let mut text = before.to_owned();
        let mut edits = Vec::new();
        let mut free_from = 0;
        for (index, place) in places.iter().enumerate() {
            let shifted = |offset: usize| offset + text.len() - before.len();
            let range = shifted(place.removed.start)..shifted(place.removed.end);
            let free = free_from..shifted(places.get(index + 1).map_or(before.len(), |next| next.removed.start));
            let replacement = &after[place.added.clone()];
            edits.push(match unique_context(&text, &range, &free, &[&text, before]) {
                Some(context) => Edit::within(path, &text, context, range.clone(), replacement),
                None => Edit::at(path, &text, range.clone(), replacement),
            });
            free_from = range.start + replacement.len();
            text.replace_range(range, replacement);
        }
        edits
    }

    /// The text after the edit.
    pub fn apply(&self, text: &str) -> Result<String, Miss> {
        let found = match &matches(text, &self.find_text)[..] {
            [] => return Err(Miss::Absent),
            [only] => only.clone(),
            several => return Err(Miss::Ambiguous(several.iter().map(|found| found.start).collect())),
        };
        let replacement = with_line_ends(&self.replace_text, &text[found.clone()], line_end_near(text, found.start));
        Ok([&text[..found.start], &replacement, &text[found.end..]].concat())
    }

    fn within(path: &str, text: &str, context: Range<usize>, range: Range<usize>, replacement: &str) -> Edit {
        Edit {
            file_path: path.to_owned(),
            find_text: text[context.clone()].to_owned(),
            replace_text: [&text[context.start..range.start], replacement, &text[range.end..context.end]].concat(),
        }
    }
}

/// The least stretch of `text` around `range`, within `bounds`, that occurs once in each of `texts`.
fn unique_context(text: &str, range: &Range<usize>, bounds: &Range<usize>, texts: &[&str]) -> Option<Range<usize>> {
    let mut margin = 0;
    loop {
        let wanted = text.floor_char_boundary(range.start.saturating_sub(margin))
            ..text.ceil_char_boundary(range.end.saturating_add(margin));
        let lines = to_line_ends(text, wanted);
        let context = lines.start.max(bounds.start)..lines.end.min(bounds.end);
        if texts.iter().all(|other| matches(other, &text[context.clone()]).len() == 1) {
            return Some(context);
        }
        if context == *bounds {
            return None;
        }
        margin = (margin * 2).max(8);
    }
}

fn to_line_ends(text: &str, Range { start, end }: Range<usize>) -> Range<usize> {
    let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
    let line_end = text[end..].find('\n').map_or(text.len(), |at| end + at);
    let start = if start - line_start <= LINE_REACH { line_start } else { text.floor_char_boundary(start - 24) };
    let end = if line_end - end <= LINE_REACH { line_end } else { text.ceil_char_boundary(end + 24) };
    // Half of a CRLF would match nothing.
    start..end + usize::from(text[..end].ends_with('\r') && text[end..].starts_with('\n'))
}

/// The first few occurrences, overlapping ones too. Nothing occurs only in an empty text.
fn matches(text: &str, wanted: &str) -> Vec<Range<usize>> {
    const ENOUGH: usize = 6;
    if wanted.is_empty() {
        return if text.is_empty() { vec![Range::default()] } else { Vec::new() };
    }
    let (plain, wanted) = (with_lf(text), with_lf(wanted));
    let dropped: Vec<usize> = text.match_indices("\r\n").enumerate().map(|(count, (at, _))| at - count).collect();
    let original = |offset: usize| offset + dropped.partition_point(|at| *at < offset);
    let next = |from: usize| plain[from..].find(&*wanted).map(|at| from + at);
    std::iter::successors(next(0), |last| next(plain.ceil_char_boundary(last + 1)))
        .take(ENOUGH)
        .map(|start| original(start)..original(start + wanted.len()))
        .collect()
}

pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// Splits a line into its content and its line end.
fn split_line_end(line: &str) -> (&str, &str) {
    line.split_at(line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line).len())
}

fn line_end_near(text: &str, offset: usize) -> &'static str {
    let line_feed = text[offset..].find('\n').map(|at| offset + at).or_else(|| text.rfind('\n'));
    if line_feed.is_some_and(|at| text[..at].ends_with('\r')) { "\r\n" } else { "\n" }
}

/// `new`, with each line ending as its counterpart in `old` does, or else with `usual`.
pub fn with_line_ends(new: &str, old: &str, usual: &str) -> String {
    let lines = |text| str::split_inclusive(text, '\n').map(split_line_end).unzip::<_, _, Vec<_>, Vec<_>>();
    let ((old_lines, old_ends), (new_lines, new_ends)) = (lines(old), lines(new));
    let mut text = String::with_capacity(new.len());
    for step in places::compare(&old_lines, &new_lines) {
        let mut counterparts = old_ends[step.old_range()].iter();
        for index in step.new_range() {
            let end = counterparts.next().filter(|end| !end.is_empty()).unwrap_or(&usual);
            text.push_str(new_lines[index]);
            text.push_str(if new_ends[index].is_empty() { "" } else { end });
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::data::patch::testing::{lines, seeded};

    fn edit(find: &str, replace: &str) -> Edit {
        Edit { file_path: "a.js".into(), find_text: find.into(), replace_text: replace.into() }
    }

    #[test]
    fn an_edit_matches_across_line_ends_and_keeps_those_of_the_file() {
        assert_eq!(edit("a\nb", "a\nnew\nb").apply("a\r\nb\r\n").unwrap(), "a\r\nnew\r\nb\r\n");
        assert_eq!(edit("a\r\nb", "a\r\nB").apply("a\nb\n").unwrap(), "a\nB\n");
        assert_eq!(edit("a\nb\nc\nd", "a\nb\nC\nd").apply("a\r\nb\nc\r\nd\n").unwrap(), "a\r\nb\nC\r\nd\n");
        assert_eq!(edit("\nb", "").apply("a\r\nb\r\n").unwrap(), "a\r\n");
    }

    #[test]
    fn text_that_occurs_twice_or_never_is_a_miss() {
        assert_eq!(edit("aa", "b").apply("aaa"), Err(Miss::Ambiguous(vec![0, 1])));
        assert_eq!(edit("a\nb", "").apply("a\nb a\r\nb"), Err(Miss::Ambiguous(vec![0, 4])));
        assert_eq!(edit("c", "b").apply("aaa"), Err(Miss::Absent));
        assert_eq!(edit("", "b").apply("aaa"), Err(Miss::Absent));
    }

    #[test]
    fn each_edit_between_two_texts_also_applies_alone() {
        let edits = Edit::between("a.js", "x = 1\nkeep\nx = 1\nend\n", "x = 2\nkeep\nx = 3\nend\n");
        assert_eq!(edits[1].apply("x = 1\nkeep\nx = 1\nend\n").unwrap(), "x = 1\nkeep\nx = 3\nend\n");
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn the_edits_between_two_texts_turn_one_into_the_other(before in lines(), after in lines(), crlf: bool) {
            let end = if crlf && before.contains('\n') { "\r\n" } else { "\n" };
            let (before, after) = (before.replace('\n', end), after.replace('\n', end));
            let edits = Edit::between("a.js", &before, &after);
            let edited = edits.iter().try_fold(before, |text, edit| edit.apply(&text)).unwrap();
            prop_assert_eq!(with_lf(&edited), with_lf(&after));
        }

        #[test]
        fn an_edit_leaves_every_other_byte_alone(
            head in "([ab é]{0,3}\r?\n){0,8}[ab]{0,2}",
            old in "[ab é]{0,3}",
            tail in "([ab é]{0,3}\r?\n){0,8}",
        ) {
            let text = format!("{head}{old}{tail}");
            let edit = Edit::at("a.js", &text, head.len()..head.len() + old.len(), "new");
            prop_assert_eq!(edit.apply(&text), Ok(format!("{head}new{tail}")));
        }
    }
}
