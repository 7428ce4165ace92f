//! What is known of each byte of one file.

use std::ops::Range;
use std::sync::Arc;

use super::Ran;
use crate::source::SourceFile;

/// Where two observations of a byte differ, the greater holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seen {
    Nothing,
    Loaded,
    Run,
}

#[derive(Clone)]
pub struct FileCoverage {
    pub source: Arc<SourceFile>,
    pub before: Arc<SourceFile>,
    /// What was compiled can only have come from this text, and not from the one before the patch.
    pub is_loaded: bool,
    /// A page loaded some of it.
    pub is_in_browser: bool,
    /// More may have run than was seen.
    pub is_partial: bool,
    bytes: Vec<Seen>,
}

/// The words and operators of a file, in order. Runtimes count comments and the like with whatever surrounds them.
struct Code(Vec<Range<usize>>);

impl FileCoverage {
    pub fn new(before: &Arc<SourceFile>, source: &Arc<SourceFile>) -> FileCoverage {
        let bytes = vec![Seen::Nothing; source.text.len()];
        let (source, before) = (source.clone(), before.clone());
        FileCoverage { source, before, is_loaded: false, is_in_browser: false, is_partial: false, bytes }
    }

    pub fn was_seen(&self) -> bool {
        self.is_loaded || self.bytes.iter().any(|seen| *seen != Seen::Nothing)
    }

    pub fn has_run(&self) -> bool {
        self.bytes.contains(&Seen::Run)
    }

    pub fn note(&mut self, range: Range<usize>, seen: Seen) {
        let end = range.end.min(self.bytes.len());
        for byte in &mut self.bytes[range.start.min(end)..end] {
            *byte = seen.max(*byte);
        }
    }

    pub fn merge(&mut self, other: &FileCoverage) {
        if other.source.text == self.source.text {
            self.is_loaded |= other.is_loaded;
            self.is_in_browser |= other.is_in_browser;
            self.is_partial |= other.is_partial;
            for (byte, seen) in self.bytes.iter_mut().zip(&other.bytes) {
                *byte = (*byte).max(*seen);
            }
        }
    }

    /// What is known of each byte of code in the range.
    fn code_in(&self, range: Range<usize>) -> Vec<Seen> {
        let Code(tokens) = &*self.source.derived(Code::of);
        let from_start = &tokens[tokens.partition_point(|token| token.end <= range.start)..];
        let within = from_start.iter().take_while(|token| token.start < range.end);
        within.flat_map(Range::clone).filter(|offset| range.contains(offset)).map(|offset| self.bytes[offset]).collect()
    }

    /// Whether the lines that the range touches hold code that was loaded and has not run.
    pub fn has_code_left(&self, range: &Range<usize>) -> bool {
        let line = |offset| self.source.line_range(self.source.line_of(offset));
        self.code_in(line(range.start).start..line(range.end).end).contains(&Seen::Loaded)
    }

    pub fn ran(&self, range: Range<usize>) -> Ran {
        let seen = self.code_in(range);
        if seen.contains(&Seen::Run) {
            Ran::Yes
        } else if seen.is_empty() || seen.contains(&Seen::Nothing) || self.is_partial {
            Ran::Unknown
        } else {
            Ran::No
        }
    }

    pub fn lines_not_run(&self, range: Range<usize>) -> Vec<usize> {
        let did_not_run = |line: &usize| {
            let whole = self.source.line_range(*line);
            self.ran(whole.start.max(range.start)..whole.end.min(range.end)) == Ran::No
        };
        (self.source.line_of(range.start)..=self.source.line_of(range.end)).filter(did_not_run).collect()
    }
}

impl Code {
    fn of(file: &SourceFile) -> Code {
        let mut is_comment = vec![false; file.text.len()];
        for node in file.syntax().iter().flat_map(|syntax| syntax.nodes()) {
            if node.kind().contains("comment")
                && let Some(bytes) = is_comment.get_mut(node.byte_range())
            {
                bytes.fill(true);
            }
        }
        let tokens = pattern!(r"\w+|[^\s\w(){}\[\],;:]").find_iter(&file.text).filter(|token| token.as_str() != "else");
        Code(tokens.map(|token| token.range()).filter(|token| !is_comment[token.start]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "if (a) {\n  b(); // why\n} else {\n  c(1,\n    2);\n}\n";

    fn place(part: &str) -> Range<usize> {
        let start = TEXT.find(part).unwrap();
        start..start + part.len()
    }

    #[test]
    fn only_code_that_was_watched_is_said_not_to_have_run() {
        let source = Arc::new(SourceFile::new("a.js", TEXT.into()));
        let mut file = FileCoverage::new(&source, &source);
        file.note(place("if (a) {\n  b(); // why\n} else {"), Seen::Run);
        file.note(place("c(1,"), Seen::Loaded);
        assert_eq!(file.ran(0..TEXT.len()), Ran::Yes);
        assert_eq!(file.ran(place("// why\n} else {\n  c(1,")), Ran::No);
        for part in ["// why", "} else {", "2)", "c(1,\n    2)"] {
            assert_eq!(file.ran(place(part)), Ran::Unknown, "{part}");
        }
        assert_eq!(file.lines_not_run(0..TEXT.len()), [4]);
        file.is_partial = true;
        assert_eq!([file.ran(place("b()")), file.ran(place("c(1"))], [Ran::Yes, Ran::Unknown]);
    }
}
