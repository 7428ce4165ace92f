//! A stretch of a document.

use std::ops::Range;

use super::Document;

#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub document: &'a Document,
    pub start: usize,
    pub end: usize,
}

impl<'a> Span<'a> {
    pub fn text(self) -> &'a str {
        self.document.text().get(self.range()).unwrap_or_default()
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn path(self) -> &'a str {
        self.document.path()
    }

    pub fn line_number(self) -> usize {
        self.document.file.line_of(self.start)
    }

    /// The whole lines that it touches, without the last line end.
    pub fn lines(self) -> Span<'a> {
        let text = self.document.text();
        let start = text[..self.start].rfind('\n').map_or(0, |at| at + 1);
        let end = text[self.end..].find(['\r', '\n']).map_or(text.len(), |at| self.end + at);
        self.document.span(start..end)
    }

    /// The white space that its first line starts with.
    pub fn indent(self) -> &'a str {
        let lines = self.lines().text();
        &lines[..lines.len() - lines.trim_start_matches([' ', '\t']).len()]
    }

    /// Whether nothing else stands on its lines.
    pub fn stands_alone(self) -> bool {
        self.lines().text().trim() == self.text().trim()
    }

    /// A part of it, by offsets into its own text.
    pub fn slice(self, range: Range<usize>) -> Span<'a> {
        self.document.span(self.start + range.start..self.start + range.end)
    }

    pub fn find(self, needle: &str) -> Option<Span<'a>> {
        self.text().find(needle).map(|at| self.slice(at..at + needle.len()))
    }

    /// The first group of each match, or the whole match if the pattern has no group.
    pub fn captures(self, pattern: &regex::Regex) -> Vec<Span<'a>> {
        let groups = pattern.captures_iter(self.text());
        groups
            .filter_map(|found| found.iter().skip(1).flatten().next().or(found.get(0)))
            .map(|group| self.slice(group.range()))
            .collect()
    }

    pub fn trimmed(self) -> Span<'a> {
        let start = self.text().len() - self.text().trim_start().len();
        self.slice(start..start + self.text().trim().len())
    }

    /// From its start to the end of `last`.
    pub fn through(self, last: Span) -> Span<'a> {
        self.document.span(self.start..last.end)
    }

    pub fn contains(self, other: Span) -> bool {
        std::ptr::eq(self.document, other.document) && self.start <= other.start && other.end <= self.end
    }

    pub fn preceding(self) -> &'a str {
        &self.document.text()[..self.start]
    }

    /// What stands before it on its first line.
    pub fn lead(self) -> &'a str {
        self.preceding().rsplit('\n').next().unwrap_or_default()
    }

    pub fn following(self) -> &'a str {
        &self.document.text()[self.end..]
    }
}

impl PartialEq for Span<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.document, other.document) && self.range() == other.range()
    }
}

impl std::fmt::Display for Span<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.text())
    }
}
