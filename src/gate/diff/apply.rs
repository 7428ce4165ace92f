//! Finds where hunks fit, and applies them.

use encoding_rs::WINDOWS_1252;

use crate::data::patch::unified::{Hunk, Line};
use crate::data::record::Refusal;
use crate::source::SourceFile;

/// How many lines of context at each end may have changed since the diff was made.
const FUZZ: usize = 2;

/// The file after the hunks. Its line ends are not to be relied on.
pub fn apply(file: &SourceFile, hunks: &[Hunk]) -> Result<SourceFile, Refusal> {
    let decoded: Vec<Hunk> = hunks.iter().map(decode).collect();
    let missed = match apply_to_bytes(file.text.as_bytes(), &decoded) {
        Ok(text) => return Ok(file.with_text(String::from_utf8_lossy(&text).into_owned())),
        Err(missed) => missed,
    };
    // A diff of a UTF-16 file, or of one that mixes encodings, makes sense only as bytes.
    let raw = file.bytes().and_then(|bytes| apply_to_bytes(&bytes, hunks).ok());
    raw.and_then(|bytes| SourceFile::decode(&file.path, &bytes)).ok_or_else(|| {
        let lines: Vec<&[u8]> = file.text.lines().map(str::as_bytes).collect();
        let result = side(&missed.lines, |line| line.in_new);
        let fault = match !result.is_empty() && !fits(&lines, &result, 0).is_empty() {
            true => {
                "already has the change that the hunk makes. To judge what is in the working tree, leave --patch out"
            }
            false => "does not have the lines that the hunk expects; make the diff against the project as it is now",
        };
        Refusal::at("does-not-apply", &file.path, missed.start + 1, fault)
    })
}

fn decode(hunk: &Hunk) -> Hunk {
    let decode = |line: &Line| {
        let text = match std::str::from_utf8(&line.content) {
            Ok(text) => text.into(),
            Err(_) => WINDOWS_1252.decode_without_bom_handling(&line.content).0,
        };
        Line { content: text.trim_start_matches('\u{feff}').trim_end_matches('\r').into(), ..line.clone() }
    };
    Hunk { lines: hunk.lines.iter().map(decode).collect(), ..*hunk }
}

fn apply_to_bytes<'a>(bytes: &[u8], hunks: &'a [Hunk]) -> Result<Vec<u8>, &'a Hunk> {
    let lines: Vec<&[u8]> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
    let mut patched = Vec::with_capacity(bytes.len());
    let mut append = |content: &[u8]| {
        if patched.last().is_some_and(|last| *last != b'\n') {
            patched.push(b'\n');
        }
        patched.extend_from_slice(content);
    };
    let (mut next, mut shift) = (0, 0);
    for hunk in hunks {
        let (start, skipped, body) = locate(&lines, hunk, next, shift).ok_or(hunk)?;
        shift = start.cast_signed() - (hunk.start + skipped).cast_signed();
        lines[next..start].iter().for_each(|line| append(line));
        next = start;
        for line in body {
            match (line.in_old, line.in_new) {
                (true, true) => append(lines[next]),
                (false, true) => append(&[&line.content[..], if line.has_end { &b"\n"[..] } else { b"" }].concat()),
                _ => {}
            }
            next += usize::from(line.in_old);
        }
    }
    lines[next..].iter().for_each(|line| append(line));
    Ok(patched)
}

/// Where a hunk fits, how many lines of its leading context had to go, and what is left of it. With all its context
/// the nearest fit wins, as in git. With less, there must be only one.
fn locate<'a>(lines: &[&[u8]], hunk: &'a Hunk, from: usize, shift: isize) -> Option<(usize, usize, &'a [Line])> {
    let expected = hunk.start.saturating_add_signed(shift);
    let old = side(&hunk.lines, |line| line.in_old);
    if old.is_empty() {
        return (from..=lines.len()).contains(&expected).then_some((expected, 0, &hunk.lines));
    }
    if let Some(start) = fits(lines, &old, from).into_iter().min_by_key(|start| start.abs_diff(expected)) {
        return Some((start, 0, &hunk.lines));
    }
    let is_context = |line: &&Line| line.in_old && line.in_new;
    let leading = hunk.lines.iter().take_while(is_context).count();
    let trailing = hunk.lines[leading..].iter().rev().take_while(is_context).count();
    (1..=FUZZ).find_map(|fuzz| {
        // One line of context always stays, or a change that is already there could be made twice.
        let (head, tail) = (fuzz.min(leading.saturating_sub(1)), fuzz.min(trailing.saturating_sub(1)));
        let body = &hunk.lines[head..hunk.lines.len() - tail];
        match fits(lines, &side(body, |line| line.in_old), from)[..] {
            [only] => Some((only, head, body)),
            _ => None,
        }
    })
}

fn side(lines: &[Line], belongs: impl Fn(&Line) -> bool) -> Vec<&[u8]> {
    lines.iter().filter(|line| belongs(line)).map(|line| &line.content[..]).collect()
}

/// Every index from `from` on where `wanted` stands, whatever white space ends the lines.
fn fits(lines: &[&[u8]], wanted: &[&[u8]], from: usize) -> Vec<usize> {
    let is_at = |start: &usize| {
        wanted.iter().zip(&lines[*start..]).all(|(wanted, line)| wanted.trim_ascii_end() == line.trim_ascii_end())
    };
    (from..(lines.len() + 1).saturating_sub(wanted.len())).filter(is_at).collect()
}
