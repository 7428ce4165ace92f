//! Reads unified diffs. Whatever surrounds them, such as a mail or a Markdown fence, is passed over.

use std::borrow::Cow;

use anyhow::Result;

use crate::base::error::usage;
use crate::base::input;

#[derive(Default)]
pub struct FileDiff {
    /// `None` for `/dev/null`.
    pub old_name: Option<String>,
    pub new_name: Option<String>,
    /// Whether it has git's own header, whose paths start at the repository's root.
    pub is_git: bool,
    /// What it does besides changing text, to follow the file's name in a sentence.
    pub operation: Option<&'static str>,
    pub hunks: Vec<Hunk>,
}

pub struct Hunk {
    /// The index of its first line in the old file.
    pub start: usize,
    /// The same in the new file.
    pub new_start: usize,
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub struct Line {
    pub in_old: bool,
    pub in_new: bool,
    /// Without its line feed.
    pub content: Vec<u8>,
    pub has_end: bool,
}

impl FileDiff {
    /// `diff -N` names both sides of a new file.
    pub fn creates(&self) -> bool {
        matches!(&self.hunks[..], [only] if only.start == 0 && only.lines.iter().all(|line| !line.in_old))
    }

    pub fn first_changed_line(&self) -> Option<usize> {
        let hunk = self.hunks.first()?;
        Some(hunk.start + hunk.lines.iter().take_while(|line| line.in_old && line.in_new).count() + 1)
    }
}

/// Reads a diff that someone hands in, and refuses one that is damaged.
pub fn read(diff: &[u8]) -> Result<Vec<FileDiff>> {
    let diff = plain(diff)?;
    let mut parser = Parser::new(&diff, Damage::Refuse);
    let mut files = Vec::new();
    while let Some(line) = parser.text(0) {
        if line.starts_with("diff --git ") {
            files.push(parser.git_file()?);
        } else if parser.at_names() {
            files.push(parser.file(FileDiff::default())?);
        } else if line.starts_with("@@ -") || line.starts_with("@@@ ") {
            return Err(parser.fault("is a hunk that follows neither a `---` and `+++` header nor another hunk"));
        } else if let Some(names) = pattern!(r"^Binary files (.+) and (.+) differ$").captures(&line) {
            let (old_name, new_name) = (name(&names[1]), name(&names[2]));
            files.push(FileDiff { old_name, new_name, operation: Some("is binary"), ..FileDiff::default() });
            parser.at += 1;
        } else {
            parser.at += 1;
        }
    }
    match files.is_empty() {
        true if diff.trim_ascii().is_empty() => Err(usage!("the patch is empty")),
        true => Err(usage!("the patch is not a unified diff: make one with `git diff` or `diff -u`")),
        false => Ok(files),
    }
}

/// Reads as much as it can of a diff that is only to be shown, which redaction or a forge may have cut short. Hunks
/// without a header belong to a file without a name.
pub fn read_recorded(diff: &str) -> Vec<FileDiff> {
    let mut parser = Parser::new(diff.as_bytes(), Damage::PassOver);
    let mut files = Vec::new();
    while parser.at < parser.lines.len() {
        let start = parser.at;
        if parser.at_names() {
            files.extend(parser.file(FileDiff::default()));
        } else if parser.starts(0, "@@ ") {
            let mut file = files.pop().unwrap_or_default();
            file.hunks.extend(parser.hunk());
            files.push(file);
        }
        parser.at = parser.at.max(start + 1);
    }
    files
}

/// Undoes what shells and editors do to a diff: UTF-16, a byte order mark, colours and old Mac line ends.
fn plain(diff: &[u8]) -> Result<Cow<'_, [u8]>> {
    let is_wide =
        diff.starts_with(&[0xFF, 0xFE]) || diff.starts_with(&[0xFE, 0xFF]) || diff.iter().take(2).any(|it| *it == 0);
    let mut diff: Cow<[u8]> = match is_wide {
        true => input::decode(diff).map_err(|cause| usage!("cannot read the patch: {cause}"))?.into_bytes().into(),
        false => diff.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(diff).into(),
    };
    if diff.starts_with(b"\x1b[") {
        diff = regex::bytes::Regex::new(r"\x1b\[[0-9;]*m")?.replace_all(&diff, &b""[..]).into_owned().into();
    }
    if !diff.contains(&b'\n') {
        diff = diff.iter().map(|byte| if *byte == b'\r' { b'\n' } else { *byte }).collect();
    }
    Ok(diff)
}

struct Parser<'a> {
    lines: Vec<&'a [u8]>,
    at: usize,
    damage: Damage,
}

/// What to do about a hunk that has other lines than its header counts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Damage {
    Refuse,
    PassOver,
}

impl<'a> Parser<'a> {
    fn new(diff: &'a [u8], damage: Damage) -> Parser<'a> {
        let lines = diff.strip_suffix(b"\n").unwrap_or(diff).split(|it| *it == b'\n').collect();
        Parser { lines, at: 0, damage }
    }

    fn git_file(&mut self) -> Result<FileDiff> {
        let header = self.text(0).unwrap_or_default();
        let names = &header["diff --git ".len()..];
        // Both names are the same but for a rename, which is refused under its first name.
        let split = names.find(" b/").or(names.find(" \"b/")).or(names.find(' ')).unwrap_or(names.len());
        let (old_name, new_name) = (name(&names[..split]), name(names[split..].trim_start()));
        let mut file = FileDiff { old_name, new_name, is_git: true, ..FileDiff::default() };
        self.at += 1;
        while let Some(line) = self.text(0) {
            let operation = match line.split(' ').collect::<Vec<_>>()[..] {
                ["new", "file", "mode", "100644"] | ["index" | "similarity" | "dissimilarity", ..] => None,
                ["new", "file", "mode", _] => Some("would be a link or a program"),
                ["deleted", "file", ..] => Some("would be deleted"),
                ["old" | "new", "mode", _] => Some("would change its mode"),
                ["rename" | "copy", "from" | "to", ..] => Some("would be renamed or copied"),
                ["Binary", "files", ..] | ["GIT", "binary", "patch"] => Some("is binary"),
                _ => break,
            };
            file.operation = file.operation.or(operation);
            self.at += 1;
        }
        if self.at_names() {
            return self.file(file);
        }
        let is_new_and_empty = self.lines[..self.at].iter().rev().take(2).any(|line| line.starts_with(b"new file"));
        match file.operation.or(is_new_and_empty.then_some("would be an empty file")) {
            None => Err(self.fault("should begin the changes to a file, but the patch is cut off or damaged there")),
            operation => Ok(FileDiff { operation, ..file }),
        }
    }

    fn file(&mut self, mut file: FileDiff) -> Result<FileDiff> {
        let named = |offset| name(&self.text(offset).unwrap_or_default()["--- ".len()..]);
        (file.old_name, file.new_name) = (named(0), named(1));
        if file.new_name.is_none() {
            file.operation = Some("would be deleted");
        }
        self.at += 2;
        while self.starts(0, "@@ ") {
            file.hunks.push(self.hunk()?);
            while self.text(0).is_some_and(|line| line.is_empty()) {
                self.at += 1;
            }
        }
        Ok(file)
    }

    fn hunk(&mut self) -> Result<Hunk> {
        let header = self.text(0).unwrap_or_default();
        let numbers = pattern!(r"^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
            .captures(&header)
            .ok_or_else(|| self.fault("is not a hunk header of the form `@@ -1,2 +1,2 @@`"))?;
        let number = |group| numbers.get(group).and_then(|it| it.as_str().parse::<usize>().ok()).unwrap_or(1);
        let (mut old_left, mut new_left) = (number(2), number(4));
        // An empty side is numbered by the line before it.
        let index = |group, length: usize| number(group).saturating_sub(usize::from(length > 0));
        let mut hunk = Hunk { start: index(1, old_left), new_start: index(3, new_left), lines: Vec::new() };
        self.at += 1;
        while old_left + new_left > 0 || self.starts(0, "\\") {
            let (in_old, in_new, content) = match self.lines.get(self.at).copied() {
                Some([b'\\', ..]) => {
                    hunk.lines.last_mut().into_iter().for_each(|line| line.has_end = false);
                    self.at += 1;
                    continue;
                }
                Some([b'-', content @ ..]) if old_left > 0 => (true, false, content),
                Some([b'+', content @ ..]) if new_left > 0 => (false, true, content),
                // Editors strip the space from an empty line of context.
                Some([b' ', content @ ..] | content @ ([] | [b'\r'])) if old_left.min(new_left) > 0 => {
                    (true, true, content)
                }
                _ if self.damage == Damage::PassOver => break,
                _ => return Err(self.fault("comes before its hunk has the lines that its header counts")),
            };
            (old_left, new_left) = (old_left - usize::from(in_old), new_left - usize::from(in_new));
            hunk.lines.push(Line { in_old, in_new, content: content.to_vec(), has_end: true });
            self.at += 1;
        }
        while self.starts(0, " ") {
            self.at += 1;
        }
        let is_signature = self.text(0).is_some_and(|line| matches!(line.trim_end(), "--" | "---"));
        let goes_on = (self.starts(0, "+") || self.starts(0, "-")) && !is_signature && !self.at_names();
        if goes_on && self.damage == Damage::Refuse {
            return Err(self.fault("is a change beyond the lines that its hunk's header counts"));
        }
        Ok(hunk)
    }

    fn at_names(&self) -> bool {
        self.starts(0, "--- ") && self.starts(1, "+++ ") && self.starts(2, "@@ ")
    }

    fn starts(&self, offset: usize, prefix: &str) -> bool {
        self.lines.get(self.at + offset).is_some_and(|line| line.starts_with(prefix.as_bytes()))
    }

    fn text(&self, offset: usize) -> Option<String> {
        Some(String::from_utf8_lossy(self.lines.get(self.at + offset)?).trim_end_matches('\r').to_owned())
    }

    fn fault(&self, fault: &str) -> anyhow::Error {
        match self.at < self.lines.len() {
            true => usage!("line {} of the patch {fault}", self.at + 1),
            false => usage!("the patch is cut off after line {}", self.at),
        }
    }
}

/// A file's name in a header, without its time and git's quoting.
fn name(field: &str) -> Option<String> {
    let name = match pattern!(r#"^"((?:[^"\\]|\\.)*)""#).captures(field) {
        Some(quoted) => unquote(&quoted[1]),
        None => pattern!(r"\t.*| +\d{4}-\d\d-\d\d \d\d:.*").replace(field, "").trim_end().to_owned(),
    };
    (name != "/dev/null").then_some(name)
}

fn unquote(quoted: &str) -> String {
    let mut bytes = Vec::new();
    for piece in pattern!(r"\\[0-3][0-7]{2}|\\.|[^\\]+").find_iter(quoted).map(|piece| piece.as_str()) {
        match piece.strip_prefix('\\') {
            Some("t") => bytes.push(b'\t'),
            Some("n") => bytes.push(b'\n'),
            Some(octal) if octal.len() == 3 && octal.is_ascii() => bytes.extend(u8::from_str_radix(octal, 8)),
            other => bytes.extend(other.unwrap_or(piece).bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
