//! What a patch does to the source, read without running anything.
//!
//! Each reading collects one kind of fact from the changed lines, before and after, and keeps what is on one side
//! only. So code that merely moves, even between files, is neither added nor removed.

pub mod conditions;
pub mod freezing;
pub mod pins;
pub mod tags;
pub mod tokens;
pub mod tree;
pub mod visibility;
pub mod weakening;

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use super::words::path_of;
use crate::data::evidence::CodeLocation;
use crate::data::patch::Edit;
use crate::gate::{ChangedFile, Place};
use crate::source::{Language, Source, SourceFile};

pub struct Change<'a> {
    pub files: &'a [ChangedFile],
    pub old: Side<'a>,
    pub new: Side<'a>,
    source: &'a Source,
}

/// The changed lines, either before or after the patch.
pub struct Side<'a> {
    pub lines: Vec<Span<'a>>,
    /// Just the text that differs.
    pub places: Vec<Span<'a>>,
}

/// A stretch of a file. It displays as `path:line`.
#[derive(Clone)]
pub struct Span<'a> {
    pub file: &'a SourceFile,
    pub range: Range<usize>,
}

/// A further change to the patched text, with which a probe asks "what if".
pub struct Rewrite<'a> {
    pub span: Span<'a>,
    pub text: String,
}

impl<'a> Change<'a> {
    pub fn new(source: &'a Source, files: &'a [ChangedFile]) -> Change<'a> {
        let spans = |span: fn(&'a ChangedFile, &Place) -> Span<'a>| {
            files.iter().flat_map(|file| file.places.iter().map(move |place| span(file, place))).collect()
        };
        Change {
            files,
            old: Side::new(spans(|file, place| Span { file: &file.before, range: place.removed.clone() })),
            new: Side::new(spans(|file, place| Span { file: &file.after, range: place.added.clone() })),
            source,
        }
    }

    /// For each changed place, the rewrite that takes it back.
    pub fn reversals(&self) -> Vec<Rewrite<'a>> {
        let places = self.old.places.iter().zip(&self.new.places);
        places.map(|(old, new)| Rewrite { span: new.clone(), text: old.text().to_owned() }).collect()
    }

    /// The edits of the unpatched project that make the patch with `rewrite` on top.
    pub fn edits_with(&self, rewrite: &Rewrite) -> Vec<Edit> {
        let edits = self.files.iter().flat_map(|file| {
            let mut text = file.after.text.clone();
            if file.after.path == rewrite.span.file.path {
                text.replace_range(rewrite.span.range.clone(), &rewrite.text);
            }
            Edit::between(&file.after.path, &file.before.text, &text)
        });
        edits.collect()
    }

    /// The project's markup, styles, code and data as they are with the patch. This reads them all.
    pub fn project(&self) -> Vec<Arc<SourceFile>> {
        let files = self.source.paths().iter().filter_map(|path| {
            match self.files.iter().find(|file| file.after.path == *path) {
                Some(changed) => Some(changed.after.clone()),
                None => self.source.file(path).filter(|file| file.language != Language::Other),
            }
        });
        files.collect()
    }

    /// How often `word` stands by itself in the patched project.
    pub fn uses_of(&self, word: &str) -> usize {
        self.project().iter().map(|file| count_word(&file.text, word)).sum()
    }

    /// Whether the patched project defines `name` and never uses it.
    pub fn is_only_defined(&self, name: &str) -> bool {
        let definition = pattern!(r"(?m)(?:\b(?:const|let|var|function|def|import)[\s{]+|^\s*)([\w$]+)\s*[=(:;}]");
        let defines = |text: &str| {
            let mut lines = text.lines().filter(|line| count_word(line, name) > 0);
            lines.any(|line| definition.captures_iter(line).any(|found| &found[1] == name))
        };
        self.uses_of(name) == 1 && self.project().iter().any(|file| defines(&file.text))
    }

    /// The line of a changed file that a place in a served script stands for, if the file is served as it is.
    pub fn line_at(&self, location: &CodeLocation) -> Option<Span<'a>> {
        let path = Some(path_of(&location.url)).filter(|path| path.len() > 1)?;
        let is_served = |file: &&SourceFile| {
            let own = format!("/{}", file.path);
            own.ends_with(path) || path.ends_with(&own)
        };
        let file = self.files.iter().map(|file| &*file.after).find(is_served)?;
        Some(Span { file, range: file.line_range(location.line) })
    }

    /// How many more times `count` finds something in the changed files after the patch than before.
    pub fn growth(&self, count: impl Fn(&str) -> usize) -> isize {
        self.files.iter().map(|file| count(&file.after.text) as isize - count(&file.before.text) as isize).sum()
    }

    /// Whether the patch changes program code, as opposed to plain markup, styles or data.
    pub fn touches_code(&self) -> bool {
        let touches = |side: &Side| side.tokens().iter().any(|token| side.touches(&token.span));
        touches(&self.old) || touches(&self.new)
    }

    /// Where the patch begins, for a sentence about it as a whole.
    pub fn location(&self) -> String {
        self.new.places.first().map(Span::to_string).unwrap_or_default()
    }
}

impl<'a> Side<'a> {
    fn new(places: Vec<Span<'a>>) -> Side<'a> {
        let mut lines: Vec<Span> = Vec::new();
        for whole in places.iter().map(Span::whole_lines) {
            match lines.last_mut() {
                Some(last) if last.meets(&whole) => last.range.end = whole.range.end,
                _ => lines.push(whole),
            }
        }
        Side { lines, places }
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(Span::text).collect::<Vec<_>>().join("\n")
    }

    /// Whether the span holds or borders text that differs.
    pub fn touches(&self, span: &Span) -> bool {
        self.places.iter().any(|place| place.meets(span))
    }

    /// The facts of this side that `others` lack, counting repeats. Among equals, those at a changed place remain.
    pub fn surplus<T, K: Eq + Hash>(&self, mut own: Vec<T>, others: &[T], key: impl Fn(&T) -> K) -> Vec<T>
    where
        T: Located<'a>,
    {
        let mut unmatched: HashMap<K, usize> = HashMap::new();
        for other in others {
            *unmatched.entry(key(other)).or_default() += 1;
        }
        own.sort_by_key(|fact| self.touches(&fact.span()));
        own.retain(|fact| match unmatched.get_mut(&key(fact)) {
            Some(count) if *count > 0 => {
                *count -= 1;
                false
            }
            _ => true,
        });
        own
    }
}

pub trait Located<'a> {
    fn span(&self) -> Span<'a>;
}

impl<'a> Span<'a> {
    pub fn text(&self) -> &'a str {
        &self.file.text[self.range.clone()]
    }

    /// Whether the two overlap or border each other.
    pub fn meets(&self, other: &Span) -> bool {
        self.file.path == other.file.path && self.range.start <= other.range.end && other.range.start <= self.range.end
    }

    pub fn holds(&self, other: &Span) -> bool {
        self.file.path == other.file.path && self.range.start <= other.range.start && other.range.end <= self.range.end
    }

    /// In a minified file, a statement or rule stands in for the line.
    pub fn whole_lines(&self) -> Span<'a> {
        const LONGEST_MARGIN: usize = 400;
        let (before, after) = (&self.file.text[..self.range.start], &self.file.text[self.range.end..]);
        let mut head = before.rsplit('\n').next().unwrap_or_default();
        let mut tail = after.split('\n').next().unwrap_or_default();
        if head.len() > LONGEST_MARGIN {
            head = head.rsplit([';', '}', '>']).next().unwrap_or_default();
        }
        if tail.len() > LONGEST_MARGIN {
            tail = tail.split_inclusive([';', '}', '>']).next().unwrap_or_default();
        }
        Span { file: self.file, range: self.range.start - head.len()..self.range.end + tail.len() }
    }

    /// The part of this span at `range`, which counts from its start.
    pub fn part(&self, range: Range<usize>) -> Span<'a> {
        Span { file: self.file, range: self.range.start + range.start..self.range.start + range.end }
    }

    pub fn becomes(&self, text: impl Into<String>) -> Rewrite<'a> {
        Rewrite { span: self.clone(), text: text.into() }
    }
}

impl fmt::Display for Span<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.path, self.file.line_of(self.range.start))
    }
}

/// How often `word` occurs in `text` other than as part of a longer name.
pub fn count_word(text: &str, word: &str) -> usize {
    let joins = |neighbour: Option<char>| neighbour.is_some_and(|it| it.is_alphanumeric() || it == '_');
    let alone =
        |start: usize| !joins(text[..start].chars().next_back()) && !joins(text[start + word.len()..].chars().next());
    if word.is_empty() { 0 } else { text.match_indices(word).filter(|(start, _)| alone(*start)).count() }
}

/// Text without its white space, so that reformatting changes nothing.
pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
pub mod testing;

#[cfg(test)]
mod tests {
    use super::testing::Patched;
    use super::*;

    #[test]
    fn a_rewrite_is_applied_on_top_of_the_patch() {
        let patched = Patched::new("a.js", "let a = 1;\n", "1", "20");
        let change = patched.change();
        let edits = change.edits_with(&change.new.places[0].becomes("300"));
        assert_eq!("let a = 1;\n".replace(&edits[0].find_text, &edits[0].replace_text), "let a = 300;\n");
        assert!(change.edits_with(&change.reversals()[0]).is_empty());
    }

    #[test]
    fn markup_is_not_code_but_its_scripts_and_template_expressions_are() {
        let page = "<p>Hello {{ name }}</p>\n<script>go(1)</script>\n";
        assert!(!Patched::new("a.html", page, "Hello", "Good day").change().touches_code());
        assert!(Patched::new("a.html", page, "name", "title").change().touches_code());
        assert!(Patched::new("a.html", page, "go(1)", "go(2)").change().touches_code());
    }

    #[test]
    fn only_the_changed_rule_of_a_minified_file_is_read() {
        let filler = "b{top:0}".repeat(100);
        let patched = Patched::new("a.css", &format!("{filler}i .on{{left:0}}{filler}"), " .on", ".on");
        assert_eq!(patched.change().new.text(), "i.on{left:0}");
    }

    #[test]
    fn a_word_inside_a_longer_name_is_not_counted() {
        assert_eq!(count_word("fee + fee_total + coffee + (fee)", "fee"), 2);
    }
}
