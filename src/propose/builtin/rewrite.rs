//! Changes to the source, as rules write them.

use std::ops::Range;

use crate::data::patch::Edit;
use crate::source::Source;
use crate::source::reading::words::brief;
use crate::source::reading::{Attribute, Span, Tag};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    pub path: String,
    pub line: usize,
    pub range: Range<usize>,
    pub old: String,
    pub new: String,
}

/// Changes that belong together and do not overlap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rewrite(pub Vec<Change>);

impl Rewrite {
    pub fn and(mut self, other: Rewrite) -> Rewrite {
        for change in other.0 {
            let Range { start, end } = change.range;
            let clashes = |own: &Change| own.path == change.path && own.range.start < end && start < own.range.end;
            if !self.0.iter().any(clashes) {
                self.0.push(change);
            }
        }
        self
    }

    pub fn overlaps(&self, other: &Rewrite) -> bool {
        self.pairs(other).any(|(one, other)| one.range.start <= other.range.end && other.range.start <= one.range.end)
    }

    pub fn shares_a_line_with(&self, other: &Rewrite) -> bool {
        self.pairs(other).any(|(one, other)| one.line == other.line)
    }

    pub fn only_adds(&self) -> bool {
        self.0.iter().all(|change| change.old.is_empty())
    }

    fn pairs<'a>(&'a self, other: &'a Rewrite) -> impl Iterator<Item = (&'a Change, &'a Change)> {
        self.0.iter().flat_map(|one| other.0.iter().map(move |other| (one, other))).filter(|(a, b)| a.path == b.path)
    }

    /// Later changes come first, so that the offsets of the others still hold.
    pub fn edits(&self, source: &Source) -> Vec<Edit> {
        let mut changes: Vec<&Change> = self.0.iter().collect();
        changes.sort_by_key(|change| (&change.path, std::cmp::Reverse(change.range.start)));
        let mut edits = Vec::new();
        for changes in changes.chunk_by(|one, other| one.path == other.path) {
            let mut text = source.file(&changes[0].path).map(|file| file.text.clone()).unwrap_or_default();
            for change in changes {
                edits.push(Edit::at(&change.path, &text, change.range.clone(), &change.new));
                text.replace_range(change.range.clone(), &change.new);
            }
        }
        edits
    }
}

impl FromIterator<Rewrite> for Rewrite {
    fn from_iter<T: IntoIterator<Item = Rewrite>>(parts: T) -> Self {
        parts.into_iter().fold(Rewrite::default(), Rewrite::and)
    }
}

impl std::fmt::Display for Rewrite {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let describe = |Change { path, line, old, new, .. }: &Change| match (brief(old), brief(new)) {
            (old, new) if old.is_empty() => format!("add `{new}` at {path}:{line}"),
            (old, new) if new.is_empty() => format!("remove `{old}` at {path}:{line}"),
            (old, new) => format!("change `{old}` to `{new}` at {path}:{line}"),
        };
        f.write_str(&self.0.iter().map(describe).collect::<Vec<_>>().join(" and "))
    }
}

/// The ways to change a span or a node.
pub trait Rewritable<'a>: Into<Span<'a>> + Copy {
    fn becomes(self, new: impl std::fmt::Display) -> Rewrite {
        let span: Span = self.into();
        let (path, old) = (span.path().to_owned(), span.text().to_owned());
        Rewrite(vec![Change { path, line: span.line_number(), range: span.range(), old, new: new.to_string() }])
    }

    fn wrapped(self, before: &str, after: &str) -> Rewrite {
        self.becomes(format!("{before}{}{after}", self.into()))
    }

    fn preceded_by(self, text: impl std::fmt::Display) -> Rewrite {
        self.into().slice(0..0).becomes(text)
    }

    fn followed_by(self, text: impl std::fmt::Display) -> Rewrite {
        let span: Span = self.into();
        span.document.span(span.end..span.end).becomes(text)
    }

    /// Takes the white space before it too, and so its line if it stands alone.
    fn removed(self) -> Rewrite {
        let span: Span = self.into();
        let before = span.preceding().trim_end_matches([' ', '\t']);
        let before = if span.stands_alone() { before.strip_suffix('\n').unwrap_or(before) } else { before };
        span.document.span(before.trim_end_matches('\r').len()..span.end).becomes("")
    }

    /// Adds a statement or an element after it, on a line of its own if that is how it stands.
    fn add_below(self, text: impl std::fmt::Display) -> Rewrite {
        self.followed_by(format!("{}{text}", separator(self.into())))
    }

    /// The same before it.
    fn add_above(self, text: impl std::fmt::Display) -> Rewrite {
        self.preceded_by(format!("{text}{}", separator(self.into())))
    }

    /// Exchanges it with a later span, as one change.
    fn swapped_with(self, later: impl Into<Span<'a>>) -> Rewrite {
        let (first, later): (Span, Span) = (self.into(), later.into());
        first.through(later).becomes(format!("{later}{}{first}", first.document.span(first.end..later.start)))
    }
}

impl<'a, T: Into<Span<'a>> + Copy> Rewritable<'a> for T {}

fn separator(span: Span) -> String {
    let starts_line = span.preceding().trim_end_matches([' ', '\t']).ends_with('\n') || span.start == 0;
    let line_end = if span.document.text().contains("\r\n") { "\r\n" } else { "\n" };
    if starts_line { format!("{line_end}{}", span.indent()) } else { " ".to_owned() }
}

pub fn add_attribute(tag: Tag, attribute: &str) -> Rewrite {
    tag.attributes().last().map_or(tag.name(), |last| last.whole).followed_by(format!(" {attribute}"))
}

/// Adds a word to an attribute that holds several, such as `class`.
pub fn extend_attribute(tag: Tag, name: &str, word: &str) -> Rewrite {
    tag.attribute(name).map_or_else(|| set_attribute(tag, name, word), |it| it.value.followed_by(format!(" {word}")))
}

pub fn set_attribute(tag: Tag, name: &str, value: &str) -> Rewrite {
    match tag.attribute(name) {
        Some(Attribute { name, whole, .. }) if name == whole => whole.followed_by(format!("=\"{value}\"")),
        Some(attribute) => attribute.value.becomes(value),
        // Markup inside a double-quoted string has single quotes.
        None if tag.open().text().contains("='") => add_attribute(tag, &format!("{name}='{value}'")),
        None => add_attribute(tag, &format!("{name}=\"{value}\"")),
    }
}
