//! Writes a changed file as a unified diff of its bytes.
//!
//! The headers are the plain ones. With a `diff --git` line, `git apply` would look for the paths at the repository's
//! root, and below it skip them without a word.

use std::ops::Range;

use similar::DiffTag;

use crate::base::redact;
use crate::data::patch::places::{Place, compare};

const CONTEXT: usize = 3;

/// Lines of the old file, and those of the new one that replace them.
struct ChangedLines {
    old: Range<usize>,
    new: Range<usize>,
}

/// `before` is `None` for a new file, and `after` for a deleted one.
pub fn write(path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> Vec<u8> {
    let (old, new) = (lines(before.unwrap_or_default()), lines(after.unwrap_or_default()));
    let name = |side, bytes: Option<_>| bytes.map_or("/dev/null".to_owned(), |_| header_name(side, path));
    let mut diff = format!("--- {}\n+++ {}\n", name("a", before), name("b", after)).into_bytes();

    let changes = changes(&old, &new);
    let is_showable = |index: &usize| !redact::holds_secret(&String::from_utf8_lossy(old[*index]));
    let are_close = |a: &ChangedLines, b: &ChangedLines| {
        let mut between = a.old.end..b.old.start;
        between.len() <= 2 * CONTEXT && between.all(|index| is_showable(&index))
    };
    let mut written = 0;
    let mut hunks = changes.chunk_by(are_close).peekable();
    while let Some(hunk) = hunks.next() {
        let (start, end) = (hunk[0].old.start, hunk[hunk.len() - 1].old.end);
        let limit = hunks.peek().map_or(old.len(), |next| next[0].old.start);
        let leading = (written..start).rev().take(CONTEXT).take_while(is_showable).count();
        // Git takes a hunk without trailing context to be at the end of the file, so one line must stay.
        let trailing = (end..limit).take(CONTEXT).take_while(is_showable).count().max(usize::from(end < limit));
        written = end + trailing;
        write_hunk(&mut diff, &old, &new, hunk, start - leading..written);
    }
    diff
}

/// One run of changed lines, as the diff that leads to `after` from a file that lacks only this change.
pub fn write_hunk_alone(before: &str, after: &str, hunk: &Place) -> String {
    let (above, added) = (lines(&after.as_bytes()[..hunk.added.start]), lines(&after.as_bytes()[hunk.added.clone()]));
    let (removed, below) =
        (lines(&before.as_bytes()[hunk.removed.clone()]), lines(&after.as_bytes()[hunk.added.end..]));
    let below = &below[..below.len().min(CONTEXT)];
    let (old, new) = ([&above[..], &removed, below].concat(), [&above[..], &added, below].concat());
    let start = above.len();
    let change = ChangedLines { old: start..start + removed.len(), new: start..start + added.len() };
    let mut diff = Vec::new();
    write_hunk(&mut diff, &old, &new, &[change], start.saturating_sub(CONTEXT)..old.len());
    String::from_utf8_lossy(&diff).replace("\r\n", "\n")
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

fn changes(old: &[&[u8]], new: &[&[u8]]) -> Vec<ChangedLines> {
    let mut changes: Vec<ChangedLines> = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for step in compare(old, new) {
        let change =
            ChangedLines { old: old_at..old_at + step.old_range().len(), new: new_at..new_at + step.new_range().len() };
        (old_at, new_at) = (change.old.end, change.new.end);
        match changes.last_mut() {
            _ if step.tag() == DiffTag::Equal => {}
            Some(last) if last.old.end == change.old.start => (last.old.end, last.new.end) = (old_at, new_at),
            _ => changes.push(change),
        }
    }
    changes
}

fn write_hunk(diff: &mut Vec<u8>, old: &[&[u8]], new: &[&[u8]], changes: &[ChangedLines], shown: Range<usize>) {
    let (first, last) = (&changes[0], &changes[changes.len() - 1]);
    let shown_new = first.new.start - (first.old.start - shown.start)..last.new.end + (shown.end - last.old.end);
    let numbers = |lines: &Range<usize>| format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len());
    diff.extend(format!("@@ -{} +{} @@\n", numbers(&shown), numbers(&shown_new)).bytes());
    let mut write_lines = |sign: u8, lines: &[&[u8]]| {
        for line in lines {
            diff.push(sign);
            diff.extend_from_slice(line);
            if !line.ends_with(b"\n") {
                diff.extend_from_slice(b"\n\\ No newline at end of file\n");
            }
        }
    };
    let mut next = shown.start;
    for change in changes {
        write_lines(b' ', &old[next..change.old.start]);
        write_lines(b'-', &old[change.old.clone()]);
        write_lines(b'+', &new[change.new.clone()]);
        next = change.old.end;
    }
    write_lines(b' ', &old[next..shown.end]);
}

fn header_name(side: &str, path: &str) -> String {
    // The tab tells `patch` where a name with spaces ends.
    format!("{side}/{path}{}", if path.contains(' ') { "\t" } else { "" })
}
