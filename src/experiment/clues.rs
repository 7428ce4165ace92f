//! The names, numbers and strings near the changed lines, and the records that the project comes with. A limit or a day
//! that is written there is a value worth entering.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use chrono::NaiveDate;

use super::Setup;
use super::patch_text::{names_in, own_files};
use crate::data::patch::changed_lines;
use crate::page::view::Control;
use crate::source::change::Change;
use crate::source::{Source, SourceFile};

/// How many lines around a change count as near it.
const NEAR: usize = 4;
/// How many words on either side of an edit come before the rest of its line, as `LIMIT` does in `size >= LIMIT`.
const BESIDE: usize = 1;
/// A release has thousands of numbers and strings, and only the first few are ever entered.
const MOST: usize = 100;

#[derive(Default)]
pub struct Clues {
    /// The nearest first.
    pub numbers: Vec<f64>,
    pub strings: Vec<String>,
    /// In lower case.
    text: String,
    files: Vec<Arc<SourceFile>>,
    days: OnceLock<BTreeSet<NaiveDate>>,
    pub touches_style: bool,
    /// The breaking change is one of code, so even a slight patch may have missed a part of it.
    pub breaks_code: bool,
}

impl Clues {
    /// From the patch, and from the change that broke the app where that is known.
    pub fn gather(setup: &Setup) -> Clues {
        let good = setup.reference.map(|reference| setup.source.with(&reference.reversal));
        let reversed = setup.reference.iter().flat_map(|reference| &reference.reversal);
        let versions = reversed.filter_map(|file| setup.source.file(&file.path).zip(good.as_ref()?.file(&file.path)));
        let versions: Vec<_> = versions.filter(|(broken, _)| !broken.is_minified()).collect();
        let breaks_code = versions
            .iter()
            .any(|(broken, good)| Change::between(Some(broken), good).places().iter().any(|place| place.touches_code));
        let patched = setup.patch.files.iter().map(|file| (file.before, file.after));
        let changes = versions.iter().map(|(broken, good)| (&**broken, &**good)).chain(patched);
        Clues { breaks_code, ..Clues::of(&setup.source, changes) }
    }

    /// From files before and after a change.
    pub fn of<'f>(source: &Source, changes: impl Iterator<Item = (&'f SourceFile, &'f SourceFile)>) -> Clues {
        let [mut beside, mut changed, mut near] = [const { String::new() }; 3];
        let mut clues = Clues::default();
        for (before, after) in changes {
            clues.touches_style |= after.path.ends_with("css");
            for hunk in changed_lines(&before.text, &after.text) {
                let edited = hunk.trimmed(&before.text, &after.text).added;
                let words_before = after.text[hunk.added.start..edited.start].split_whitespace().rev().take(BESIDE);
                let words_after = after.text[edited.start..hunk.added.end].split_whitespace().take(BESIDE + 1);
                beside.extend(words_after.chain(words_before).flat_map(|word| [word, " "]));
                changed += &format!("{}\n{}\n", &after.text[hunk.added.clone()], &before.text[hunk.removed]);
                let (first, last) = (after.line_of(hunk.added.start), after.line_of(hunk.added.end));
                near +=
                    &after.text[after.line_range(first.saturating_sub(NEAR)).start..after.line_range(last + NEAR).end];
                near.push('\n');
            }
        }

        let files = own_files(source);
        let definition = pattern!(r#"([A-Za-z_][A-Za-z0-9_]{2,})["']?\s*(?:=>|=|:|,)\s*([0-9]+(?:\.[0-9]+)?)(?-u:\b)"#);
        let definitions = files.iter().flat_map(|file| definition.captures_iter(&file.text));
        let definitions: Vec<[&str; 2]> = definitions.map(|found| found.extract().1).collect();
        for code in [&beside, &changed, &near] {
            let names: BTreeSet<&str> = names_in(code).collect();
            let named = definitions.iter().filter(|[name, _]| names.contains(name)).map(|[_, number]| *number);
            let written = pattern!(r"(?-u:\b)[0-9]+(?:\.[0-9]+)?(?-u:\b)").find_iter(code).map(|found| found.as_str());
            for number in written.chain(named).filter_map(|number| number.parse().ok()) {
                if number > 1.0 && clues.numbers.len() < MOST && !clues.numbers.contains(&number) {
                    clues.numbers.push(number);
                }
            }
            for found in pattern!(r#"["']([^"'\s<>{}/$]{2,30})["']"#).captures_iter(code).take(MOST) {
                super::add_once(&mut clues.strings, found[1].to_owned());
            }
        }
        Clues { text: format!("{changed}{near}").to_lowercase(), files, ..clues }
    }

    /// The days that the project's data and code name, such as those of a booking that is already there.
    pub fn days(&self) -> &BTreeSet<NaiveDate> {
        let written = self.files.iter().flat_map(|file| pattern!("[0-9]{4}-[0-9]{2}-[0-9]{2}").find_iter(&file.text));
        self.days.get_or_init(|| written.filter_map(|day| day.as_str().parse().ok()).collect())
    }

    /// The codes that the project lists beside this one, the nearest first: `SPRING-5` beside `WELCOME-10`.
    pub fn codes_beside(&self, own: &str) -> Vec<String> {
        let code = pattern!(r"(?-u:\b)[A-Z][A-Z0-9-]{2,}(?-u:\b)");
        let mut found = Vec::new();
        for file in self.files.iter().filter(|file| file.text.contains(own)) {
            let Some(home) = code.find_iter(&file.text).find(|other| other.as_str() == own) else { continue };
            let others = code.find_iter(&file.text).filter(|other| other.as_str() != own);
            found.extend(others.map(|other| (other.start().abs_diff(home.start()), other.as_str().to_owned())));
        }
        found.sort();
        found.into_iter().map(|(_, code)| code).collect()
    }

    /// Whether the code near the change has the control's `name`, id or class, or the address that it leads to.
    pub fn mention(&self, control: &Control) -> bool {
        let address = control.href.as_deref().unwrap_or_default();
        let marks = format!("{} {} {} {address}", control.field.key, control.id, control.class).to_lowercase();
        names_in(&marks).any(|mark| mark.len() >= 4 && self.text.contains(mark))
    }
}

#[cfg(test)]
impl Clues {
    pub fn of_file(text: &str) -> Clues {
        Clues { files: vec![Arc::new(SourceFile::new("data.json", text.to_owned()))], ..Clues::default() }
    }
}
