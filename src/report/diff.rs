//! Reads the unified diffs that a run recorded, to show them with line numbers and to offer them as suggestions.

use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct FileDiff {
    /// Empty for hunks that came without a header.
    pub path: String,
    pub hunks: Vec<Vec<Line>>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Line {
    /// The line's number before and after. A removed line has only the first, an added one only the second.
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub text: String,
    /// The text cut in three, where a removed and an added line differ only in the middle part.
    pub emphasis: Option<[String; 3]>,
}

pub fn parse(diff: &str) -> Vec<FileDiff> {
    let mut files: Vec<FileDiff> = Vec::new();
    let mut lines = diff.lines();
    while let Some(line) = lines.next() {
        if let Some(name) = line.strip_prefix("+++ ") {
            files.push(FileDiff { path: path(name), hunks: Vec::new() });
        } else if let Some((old, new)) = ranges(line) {
            let mut file = files.pop().unwrap_or_default();
            file.hunks.push(hunk(&mut lines, old, new));
            files.push(file);
        }
    }
    files
}

fn path(header: &str) -> String {
    let name = header.split('\t').next().unwrap_or(header).trim_matches('"');
    name.strip_prefix("b/").unwrap_or(name).to_owned()
}

type Numbers = std::ops::Range<usize>;

fn ranges(header: &str) -> Option<(Numbers, Numbers)> {
    let range = |text: &str| {
        let (first, length) = text.split_once(',').unwrap_or((text, "1"));
        let first: usize = first.parse().ok()?;
        Some(first..first.checked_add(length.parse().ok()?)?)
    };
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    range(old).zip(range(new))
}

/// Reads as many lines as the header counts, since a removed `-- x` looks just like the next file's header.
fn hunk<'a>(lines: &mut impl Iterator<Item = &'a str>, mut old: Numbers, mut new: Numbers) -> Vec<Line> {
    let mut hunk = Vec::new();
    while !(old.is_empty() && new.is_empty())
        && let Some(line) = lines.next()
    {
        let (old, new) = match line.chars().next() {
            Some('-') => (old.next(), None),
            Some('+') => (None, new.next()),
            Some(' ') | None => (old.next(), new.next()),
            Some(_) => continue,
        };
        hunk.push(Line { old, new, text: line.get(1..).unwrap_or_default().to_owned(), emphasis: None });
    }
    for change in hunk.split_mut(Line::is_context) {
        let removed = change.iter().take_while(|line| line.new.is_none()).count();
        let (removed, added) = change.split_at_mut(removed);
        if removed.len() == added.len() {
            removed.iter_mut().zip(added).for_each(|(old, new)| emphasise(old, new));
        }
    }
    hunk
}

impl Line {
    pub fn is_context(&self) -> bool {
        self.old.is_some() && self.new.is_some()
    }
}

fn emphasise(old: &mut Line, new: &mut Line) {
    let (before, after) = (tokens(&old.text), tokens(&new.text));
    let start = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let end = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let parts = |tokens: &[&str]| {
        let stop = tokens.len() - end;
        Some([tokens[..start].concat(), tokens[start..stop].concat(), tokens[stop..].concat()])
    };
    (old.emphasis, new.emphasis) = (parts(&before), parts(&after));
}

/// Whole words, and each other character by itself.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let word = text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len());
        let (token, rest) = text.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        text = rest;
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_numbered_and_the_changed_word_stands_out() {
        let files = parse("--- a/é.css\n+++ b/é.css\n@@ -4,2 +4,2 @@\n a {\r\n-top: médium;\n+top: médiane;\n");
        let hunk = &files[0].hunks[0];
        assert_eq!(files[0].path, "é.css");
        let numbers: Vec<_> = hunk.iter().map(|line| (line.old, line.new)).collect();
        assert_eq!(numbers, [(Some(4), Some(4)), (Some(5), None), (None, Some(5))]);
        assert_eq!(hunk[2].emphasis, Some(["top: ", "médiane", ";"].map(String::from)));
    }

    #[test]
    fn lines_that_look_like_headers_stay_in_their_hunk() {
        let diff = "--- a/q\n+++ b/q\n@@ -1 +1 @@\n--- x\n\\ No newline at end of file\n+++ y\n\
                    --- a/r s\t\n+++ b/r s\t\n@@ -0,0 +1 @@\n+z\n";
        let files = parse(diff);
        assert_eq!(files.iter().map(|file| &*file.path).collect::<Vec<_>>(), ["q", "r s"]);
        assert_eq!(files[0].hunks[0].iter().map(|line| &*line.text).collect::<Vec<_>>(), ["-- x", "++ y"]);
    }

    #[test]
    fn a_hunk_needs_no_file_header() {
        assert_eq!(parse("@@ -2 +2 @@\n-a\n+b")[0].hunks[0].len(), 2);
    }
}
