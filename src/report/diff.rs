//! Numbers the lines of a recorded diff, to show them and to offer them as suggestions.

use serde::Serialize;

use crate::data::patch::{Place, unified};

#[derive(Debug, Serialize)]
pub struct NumberedFile {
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

pub fn numbered(diff: &str) -> Vec<NumberedFile> {
    let number = |file: unified::FileDiff| {
        let name = file.new_name.unwrap_or_default();
        let path = name.strip_prefix("b/").unwrap_or(&name).to_owned();
        NumberedFile { path, hunks: file.hunks.iter().map(numbered_lines).collect() }
    };
    unified::read_recorded(diff).into_iter().map(number).collect()
}

fn numbered_lines(hunk: &unified::Hunk) -> Vec<Line> {
    let (mut old, mut new) = (hunk.start, hunk.new_start);
    let number = |line: &unified::Line| {
        old += usize::from(line.in_old);
        new += usize::from(line.in_new);
        let text = String::from_utf8_lossy(&line.content).trim_end_matches('\r').to_owned();
        Line { old: line.in_old.then_some(old), new: line.in_new.then_some(new), text, emphasis: None }
    };
    let mut hunk: Vec<Line> = hunk.lines.iter().map(number).collect();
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
    let whole = Place { removed: 0..old.text.len(), added: 0..new.text.len() };
    let Place { removed, added } = whole.trimmed(&old.text, &new.text);
    for (line, middle) in [(old, removed), (new, added)] {
        let text = &line.text;
        line.emphasis = Some([&text[..middle.start], &text[middle.clone()], &text[middle.end..]].map(String::from));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_numbered_and_the_changed_word_stands_out() {
        let files = numbered("--- a/é.css\n+++ b/é.css\n@@ -4,2 +4,2 @@\n a {\r\n-top: médium;\n+top: médiane;\n");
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
        let files = numbered(diff);
        assert_eq!(files.iter().map(|file| &*file.path).collect::<Vec<_>>(), ["q", "r s"]);
        assert_eq!(files[0].hunks[0].iter().map(|line| &*line.text).collect::<Vec<_>>(), ["-- x", "++ y"]);
    }

    #[test]
    fn a_hunk_needs_no_file_header_and_may_be_cut_short() {
        assert_eq!(numbered("@@ -2,9 +2,9 @@\n-a\n+b\n@@ -20 +20 @@\n-c")[0].hunks.len(), 2);
        assert_eq!(numbered("@@ -2 +2 @@\n-a\n+b")[0].hunks[0].len(), 2);
    }
}
