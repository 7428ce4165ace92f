//! What the text of a patch says, for the experiments to aim at.

use crate::base::multiset::surplus;
use crate::gate::ChangedFile;
use crate::page::words::{exact_tokens, has_digit};
use crate::source::change::{Change, ChangedPlace};
use crate::source::{Source, SourceFile};

pub struct PatchText<'a> {
    pub files: Vec<PatchedFile<'a>>,
    /// The words and numbers that the changed lines have more often than before, and less often, in lower case.
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

pub struct PatchedFile<'a> {
    pub before: &'a SourceFile,
    pub after: &'a SourceFile,
    pub change: Change<'a>,
    pub places: Vec<ChangedPlace>,
}

impl PatchedFile<'_> {
    /// A place in the patched file, as people write it.
    pub fn location(&self, offset: usize) -> String {
        format!("{}:{}", self.after.path, self.after.line_of(offset))
    }
}

impl<'a> PatchText<'a> {
    pub fn new(changed: &'a [ChangedFile]) -> PatchText<'a> {
        let (mut files, mut old, mut new) = (Vec::new(), Vec::new(), Vec::new());
        for ChangedFile { before, after, is_new, .. } in changed {
            let change = Change::between((!is_new).then_some(&**before), after);
            for hunk in change.hunks() {
                old.extend(tokens(&before.text[hunk.removed.clone()]));
                new.extend(tokens(&after.text[hunk.added.clone()]));
            }
            files.push(PatchedFile { before, after, places: change.places(), change });
        }
        let added = surplus(new.clone(), old.clone(), String::clone);
        PatchText { files, added, removed: surplus(old, new, String::clone) }
    }

    pub fn places(&self) -> impl Iterator<Item = (&PatchedFile<'a>, &ChangedPlace)> {
        self.files.iter().flat_map(|file| file.places.iter().map(move |place| (file, place)))
    }

    pub fn touches_code(&self) -> bool {
        self.places().any(|(_, place)| place.touches_code)
    }

    /// Whether it changes a word or two of markup or style, and no value. Such a patch has few ways to be wrong.
    pub fn is_slight(&self) -> bool {
        let is_short = self.added.len() <= 2 && self.removed.len() <= 2;
        is_short && !self.touches_code() && !self.added.iter().any(|token| has_digit(token))
    }

    /// Whether the patch writes all of this text's words and numbers.
    pub fn spells(&self, text: &str) -> bool {
        let wanted = tokens(text);
        !wanted.is_empty() && wanted.iter().all(|token| self.writes(token))
    }

    /// A number counts in any unit: a patch that adds `200` writes `2.00`.
    pub fn writes(&self, token: &str) -> bool {
        let is_same = |added: &String| match has_digit(token) {
            true => has_digit(added) && significant_digits(added) == significant_digits(token),
            false => *added == token.to_lowercase(),
        };
        self.added.iter().any(is_same)
    }

    /// The conditions that the patch writes, with their places.
    fn conditions(&self) -> Vec<(String, &'a str)> {
        let of = |file: &PatchedFile<'a>| {
            let conditions = file.change.changed_conditions().into_iter();
            conditions
                .map(|condition| (file.location(condition.range.start), &file.after.text[condition.range]))
                .collect::<Vec<_>>()
        };
        self.files.iter().flat_map(of).collect()
    }

    /// Those conditions, and any other comparison for equality that the patch writes.
    pub fn comparisons(&self) -> Vec<(String, &'a str)> {
        let written = self
            .places()
            .map(|(file, place)| (file.location(place.after.start), &file.after.text[place.after.clone()]));
        self.conditions()
            .into_iter()
            .chain(written.filter(|(_, code)| code.contains("==") || code.contains("!=")))
            .collect()
    }

    /// A condition that the patch takes away, in whole or in part, or makes constant, with nothing in its place.
    pub fn dropped_condition(&self) -> Option<&'a str> {
        let names = |text: &str| names_in(text).map(String::from).collect::<Vec<_>>();
        let old: Vec<&str> = (self.files.iter())
            .flat_map(|file| file.change.removed_conditions().into_iter().map(|old| &file.before.text[old.range]))
            .collect();
        let new: Vec<&str> = self.conditions().into_iter().map(|(_, text)| text).collect();
        let is_constant = |name: &String| name.eq_ignore_ascii_case("true") || name.eq_ignore_ascii_case("false");
        let (old_names, mut new_names) = (names(&old.join(" ")), names(&new.join(" ")));
        let is_forced = new_names.iter().any(is_constant) && !old_names.iter().any(is_constant);
        new_names.retain(|name| !is_constant(name));
        let only_shrinks = surplus(new_names.clone(), old_names.clone(), String::clone).is_empty();
        let is_dropped = only_shrinks && (is_forced || new_names.len() < old_names.len());
        // A check need not stand in a branch, as in `return is_active and is_paid`.
        let mut deleted = self.places().map(|(file, place)| &file.before.text[place.before.clone()]);
        let operand =
            deleted.find(|code| self.added.is_empty() && pattern!(r"&&|\|\||(?-u:\b)(and|or)(?-u:\b)").is_match(code));
        old.first().copied().filter(|_| is_dropped).or(operand)
    }

    /// A name from the changed lines that the patched project still defines, and no longer uses.
    pub fn orphan(&self, patched: &Source) -> Option<&'a str> {
        let lines = |text: &'a str, range: &std::ops::Range<usize>| names_in(&text[range.clone()]);
        let hunks = || self.files.iter().flat_map(|file| file.change.hunks().iter().map(move |hunk| (file, hunk)));
        let kept: Vec<&str> = hunks().flat_map(|(file, hunk)| lines(&file.after.text, &hunk.added)).collect();
        let removed = hunks().flat_map(|(file, hunk)| lines(&file.before.text, &hunk.removed));
        let removed: Vec<&str> =
            removed.filter(|name| name.len() > 3 && !has_digit(name) && !kept.contains(name)).collect();
        let files = own_files(patched);
        removed.into_iter().find(|name| {
            let holders = files.iter().filter(|file| file.text.contains(name));
            let (data, code): (Vec<_>, Vec<_>) = holders.partition(|file| file.path.ends_with(".json"));
            let uses: Vec<&str> = (code.iter())
                .flat_map(|file| file.text.lines())
                .filter(|line| names_in(line).any(|other| other == *name))
                .collect();
            match uses[..] {
                [] => data.iter().any(|file| file.text.contains(&format!("\"{name}\":"))),
                [line] => defines(line, name),
                _ => false,
            }
        })
    }
}

/// Whether the line gives the name a value or a body, as in `LIMIT = 5`, `"limit": 5` and `def limit(day):`.
fn defines(line: &str, name: &str) -> bool {
    let (before, after) = line.split_once(name).unwrap_or_default();
    let is_function = after.starts_with('(') && matches!(before.split_whitespace().last(), Some("function" | "def"));
    is_function || pattern!(r#"^["']?\s*(?:=[^=]|:|,\s*[0-9])"#).is_match(after)
}

fn tokens(text: &str) -> Vec<String> {
    let words = exact_tokens(text).into_iter().filter(|token| token.contains(char::is_alphanumeric));
    words.map(|token| token.trim_start_matches('-').to_lowercase()).collect()
}

/// A number whatever its unit and format: `47040` and `470,40` are both `4704`.
pub fn significant_digits(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_digit(), "").trim_matches('0').to_owned()
}

/// Identifiers and numbers.
pub fn names_in(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

/// The files that the gate lets a proposer read, and the project's data. Large ones are vendored or generated.
pub fn own_files(source: &Source) -> Vec<std::sync::Arc<SourceFile>> {
    const LARGEST: usize = 100_000;
    const MOST: usize = 2000;
    let paths = source.paths().iter().filter(|path| source.is_readable(path) || path.ends_with(".json"));
    paths.take(MOST).filter_map(|path| source.file(path)).filter(|file| file.text.len() <= LARGEST).collect()
}
