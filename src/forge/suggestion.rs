//! Turns a proved patch into suggestions that a person applies with a click.
//!
//! A click must yield exactly what was proved. So a patch is offered whole or not at all, and only where the pull
//! request has the very lines that it replaces.

use crate::base::hash::sha256;
use crate::base::redact::MASK;
use crate::base::text::visible;
use crate::report::diff::{self, Line};
use crate::report::markdown::fence;

/// Leaves room in a comment for the words above the suggestion.
const LONGEST: usize = super::COMMENT_LIMIT - 4096;

/// A file in a pull request's diff.
pub struct ChangedFile {
    path: String,
    old_path: String,
    hunks: Vec<Vec<Line>>,
}

/// New text for whole lines of the pull request's latest commit.
#[derive(Debug, PartialEq, Eq)]
pub struct Suggestion {
    pub path: String,
    pub old_path: String,
    pub first_line: usize,
    pub last_line: usize,
    /// The last line's number before the pull request, unless that added it.
    pub last_line_on_base: Option<usize>,
    replaced: Vec<String>,
    replacement: Vec<String>,
}

impl ChangedFile {
    pub fn new(path: String, old_path: Option<String>, hunks: &str) -> ChangedFile {
        let hunks = diff::numbered(hunks).into_iter().flat_map(|file| file.hunks).collect();
        ChangedFile { old_path: old_path.unwrap_or_else(|| path.clone()), path, hunks }
    }
}

/// One suggestion for each hunk of `patch`, or why there can be none. `prefix` leads from the repository's root to the
/// folder that the patch's paths start from.
pub fn plan(patch: &str, prefix: &str, changed: &[ChangedFile]) -> Result<Vec<Suggestion>, &'static str> {
    let mut suggestions = Vec::new();
    for file in diff::numbered(patch) {
        let path = from_root(prefix, &file.path);
        let changed = changed.iter().find(|changed| changed.path == path).ok_or(OUTSIDE)?;
        for hunk in &file.hunks {
            let suggestion = line_ranges(hunk).find_map(|lines| suggestion_for(lines, changed)).ok_or(OUTSIDE)?;
            let text = suggestion.replacement.join("\n");
            if text.contains(MASK) || text.contains('\u{fffd}') || visible(&text) != text || text.len() > LONGEST {
                return Err("its text cannot be written faithfully in a comment");
            }
            suggestions.push(suggestion);
        }
    }
    Ok(suggestions)
}

const OUTSIDE: &str = "it changes lines outside the diff of this request";

/// A path from the project's folder as a path from the repository's root.
pub fn from_root(prefix: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in prefix.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The hunk from its first change to its last; then, since an insertion has no line of its own to sit on, the same
/// with the line above and with the line below.
fn line_ranges(hunk: &[Line]) -> impl Iterator<Item = &[Line]> {
    let first = hunk.iter().position(|line| !line.is_context()).unwrap_or(0);
    let end = hunk.iter().rposition(|line| !line.is_context()).map_or(0, |last| last + 1);
    [first..end, first.saturating_sub(1)..end, first..end + 1].into_iter().filter_map(|range| hunk.get(range))
}

fn suggestion_for(lines: &[Line], changed: &ChangedFile) -> Option<Suggestion> {
    let replaced: Vec<&Line> = lines.iter().filter(|line| line.old.is_some()).collect();
    let shown = changed.hunks.iter().find_map(|hunk| {
        let same = |ours: &&Line| hunk.iter().find(|theirs| theirs.new == ours.old && theirs.text == ours.text);
        replaced.iter().map(same).collect::<Option<Vec<_>>>()
    })?;
    Some(Suggestion {
        path: changed.path.clone(),
        old_path: changed.old_path.clone(),
        first_line: shown.first()?.new?,
        last_line: shown.last()?.new?,
        last_line_on_base: shown.last()?.old,
        replaced: replaced.iter().map(|line| line.text.clone()).collect(),
        replacement: lines.iter().filter(|line| line.new.is_some()).map(|line| line.text.clone()).collect(),
    })
}

impl Suggestion {
    /// The same for the same change, wherever later pushes move its lines.
    pub fn marker(&self) -> String {
        let change = format!("{}\0{}\0{}", self.path, self.replaced.join("\n"), self.replacement.join("\n"));
        format!("<!-- proofloop-suggestion {} -->", &sha256(change)[..16])
    }

    pub fn fenced(&self, label: &str) -> String {
        fence(label, &self.replacement.iter().map(|line| format!("{line}\n")).collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PULL: &str = "@@ -1,3 +1,4 @@\n one\n-two\n+too\n+extra\n three\n";

    fn planned(hunks: &str) -> Result<Vec<Suggestion>, &'static str> {
        let changed = [ChangedFile::new("web/a.md".into(), None, PULL)];
        plan(&format!("--- a/a.md\n+++ b/a.md\n{hunks}"), "web/", &changed)
    }

    #[test]
    fn a_change_inside_the_diff_replaces_just_its_lines() {
        let [suggestion] = &planned("@@ -1,4 +1,3 @@\n one\n-too\n-extra\n+```two\n three\n").unwrap()[..] else {
            panic!("one hunk makes one suggestion")
        };
        assert_eq!((&*suggestion.path, suggestion.first_line, suggestion.last_line), ("web/a.md", 2, 3));
        assert_eq!(suggestion.last_line_on_base, None);
        assert_eq!(suggestion.fenced("suggestion"), "````suggestion\n```two\n````");
    }

    #[test]
    fn an_insertion_sits_on_the_line_above_and_keeps_it() {
        let suggestion = planned("@@ -4,2 +4,3 @@\n three\n+new\n four\n").unwrap().remove(0);
        assert_eq!((suggestion.first_line, suggestion.last_line, suggestion.last_line_on_base), (4, 4, Some(3)));
        assert_eq!(suggestion.replacement, ["three", "new"]);
    }

    #[test]
    fn a_removal_is_an_empty_suggestion() {
        assert_eq!(planned("@@ -3 +2,0 @@\n-extra\n").unwrap()[0].fenced("suggestion"), "```suggestion\n```");
    }

    #[test]
    fn a_patch_that_is_partly_outside_the_diff_is_not_offered_at_all() {
        assert_eq!(planned("@@ -2 +2 @@\n-too\n+two\n@@ -30 +30 @@\n-far\n+away\n"), Err(OUTSIDE));
    }

    #[test]
    fn lines_that_read_otherwise_in_the_pull_request_are_not_replaced() {
        assert_eq!(planned("@@ -2 +2 @@\n-to\n+two\n"), Err(OUTSIDE));
    }

    #[test]
    fn a_masked_secret_is_never_suggested() {
        assert!(planned("@@ -2 +2 @@\n-too\n+two [redacted]\n").unwrap_err().contains("faithfully"));
    }

    #[test]
    fn a_path_may_climb_out_of_the_project_in_a_monorepo() {
        assert_eq!(from_root("apps/web/", "../../lib/a.js"), "lib/a.js");
    }
}
