//! Which changes of a release cannot be undone without which others. Nearly all of them share some name, so unlike in
//! `related` the direction counts: a function may stop using a new helper, but the helper cannot go while others use it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::changes::{Changes, Hunk, names};
use super::structure;
use crate::source::SourceFile;

/// A name in more changes than this is a word of the release's language.
const MOST_USERS: usize = 12;

pub struct Dependencies<'a> {
    changes: &'a Changes,
    /// The hunks whose earlier text has a name, and those whose text today has it.
    had: HashMap<&'a str, Vec<&'a Hunk>>,
    have: HashMap<&'a str, Vec<&'a Hunk>>,
    /// The names that each file has today.
    in_file: HashMap<usize, HashSet<&'a str>>,
}

/// One version of a hunk.
type Side<'a> = (&'a SourceFile, Range<usize>);

impl<'a> Dependencies<'a> {
    pub fn new(changes: &'a Changes) -> Dependencies<'a> {
        let (mut had, mut have) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for hunk in changes.hunks().iter().filter(|hunk| !changes.is_aside(hunk)) {
            let Some((now, then)) = changes.texts(hunk) else { continue };
            for (text, holders) in [(now, &mut have), (then, &mut had)] {
                names(text)
                    .collect::<HashSet<_>>()
                    .into_iter()
                    .for_each(|name| holders.entry(name).or_default().push(hunk));
            }
        }
        Dependencies { changes, had, have, in_file: HashMap::new() }
    }

    /// `some`, and the hunks that bring back the imports, functions and constants which their earlier code uses.
    pub fn with_definitions(&mut self, some: &[Hunk]) -> Vec<Hunk> {
        let (changes, mut all, mut next) = (self.changes, some.to_vec(), 0);
        while let Some(user) = all.get(next).cloned() {
            next += 1;
            let [(now, _), then] = &changes.sides(&user)[..] else { continue };
            let today = self.in_file.entry(user.file).or_insert_with(|| names(&now.text).collect());
            for name in names_in_code(then, |name| !today.contains(name)) {
                let is_in_reach = |other: &&&Hunk| other.file == user.file || changes.is_one_sided(name);
                for other in self.had.get(name).into_iter().flatten().filter(is_in_reach) {
                    if !all.contains(other) && !defined(&changes.sides(other)[1], |own| own == name).is_empty() {
                        all.push((*other).clone());
                    }
                }
            }
        }
        all
    }

    /// `some`, and the hunks that use a new name which one of those may define.
    pub fn with_users(&self, some: &[Hunk]) -> Vec<Hunk> {
        let (changes, mut all) = (self.changes, some.to_vec());
        let sides = some.iter().filter_map(|hunk| changes.sides(hunk).into_iter().next());
        for name in sides.flat_map(|now| defined(&now, |name| changes.is_one_sided(name))) {
            for user in self.have.get(name).filter(|users| users.len() <= MOST_USERS).into_iter().flatten() {
                if !all.contains(user) {
                    all.push((*user).clone());
                }
            }
        }
        all
    }
}

/// The `wanted` names that the text may give to other code.
fn defined<'a>(side: &Side<'a>, wanted: impl Fn(&str) -> bool) -> Vec<&'a str> {
    let mut found = names_in_code(side, wanted);
    found.retain(|name| !structure::is_in_function_body(side.0, place_of(name, side.0)));
    found
}

/// The `wanted` names outside comments and strings.
fn names_in_code<'a>((file, range): &Side<'a>, wanted: impl Fn(&str) -> bool) -> Vec<&'a str> {
    let found = names(&file.text[range.clone()]).filter(|name| wanted(name));
    found.filter(|name| !structure::is_prose(file, place_of(name, file))).collect()
}

fn place_of(part: &str, file: &SourceFile) -> Range<usize> {
    let start = part.as_ptr().addr() - file.text.as_ptr().addr();
    start..start + part.len()
}
