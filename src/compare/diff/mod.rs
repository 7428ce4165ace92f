//! A change's hunks, and what they say about which differences their author meant.

mod focus;

use std::collections::{BTreeMap, BTreeSet};

use self::focus::Focus;
use crate::data::patch::{Overwrite, Place, changed_lines, splice};
use crate::page::words;
use crate::source::SourceFile;

const CONTEXT_LINES: usize = 3;

#[derive(Default)]
pub struct Diff {
    files: Vec<File>,
    pub hunks: Vec<Hunk>,
    removed: Side,
    added: Side,
    pub focus: Focus,
    removes_markup: bool,
    adds_markup: bool,
    changes_records: bool,
}

/// One file before and after. `None` where it does not exist.
pub struct File {
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

pub struct Hunk {
    pub path: String,
    /// The first changed line of the file as it is now.
    pub line: usize,
    /// As a unified diff has it.
    pub text: String,
    /// `None` for a file that is new, deleted or binary, which is one hunk.
    place: Option<Place>,
}

/// What only the removed lines have, or only the added ones.
#[derive(Default)]
struct Side {
    words: BTreeSet<String>,
    /// Those of the words that do not stand in code.
    prose: BTreeSet<String>,
    lines: String,
    /// The lines' words and numbers, each between spaces.
    tokens: String,
}

impl Diff {
    pub fn new(files: Vec<File>) -> Diff {
        let mut diff = Diff::default();
        for file in &files {
            let decode = |bytes: &Option<Vec<u8>>| SourceFile::decode(&file.path, bytes.as_deref().unwrap_or_default());
            match (decode(&file.before), decode(&file.after)) {
                (Some(before), Some(after)) => {
                    let is_whole = file.before.is_none() || file.after.is_none();
                    let places = changed_lines(&before.text, &after.text);
                    diff.changes_records |= !is_beside_the_app(&file.path) && only_reorders(&before, &after, &places);
                    for place in places {
                        diff.add_hunk(&before, &after, place, is_whole);
                    }
                }
                _ => diff.hunks.push(Hunk {
                    path: file.path.clone(),
                    line: 1,
                    text: "Binary file differs\n".into(),
                    place: None,
                }),
            }
        }
        Diff { files, ..diff }
    }

    fn add_hunk(&mut self, before: &SourceFile, after: &SourceFile, place: Place, is_whole: bool) {
        let (removed, added) = (&before.text[place.removed.clone()], &after.text[place.added.clone()]);
        let text = unified(&before.text, &after.text, &place);
        if !is_beside_the_app(&after.path) {
            self.removed.add(removed, added);
            self.added.add(added, removed);
            self.focus.add(&after.path, &after.text[..place.added.start], [removed, added], &text);
            let markup = |text| {
                pattern!(r"<[A-Za-z]|\{% *(include|block)|\{\{ *>|@include|(?m:^\s*import )").find_iter(text).count()
            };
            self.removes_markup |= markup(removed) > markup(added);
            self.adds_markup |= markup(added) > markup(removed);
            let records = |text| pattern!(r#"\{\s*"?[A-Za-z_]+"?\s*:\s*["'0-9]"#).find_iter(text).count();
            self.changes_records |= records(added) > records(removed)
                || (is_data(&after.path) && added.lines().count() > removed.lines().count());
        }
        let line = after.text[..place.added.start].matches('\n').count() + 1;
        self.hunks.push(Hunk { path: after.path.clone(), line, text, place: (!is_whole).then_some(place) });
    }

    /// What turns the changed project into one without the hunks at `indices`.
    pub fn reverting(&self, indices: &[usize]) -> Vec<Overwrite> {
        let revert = |file: &File| {
            let hunks = self.hunks.iter().enumerate().filter(|(_, hunk)| hunk.path == file.path);
            let (reverted, kept): (Vec<_>, Vec<_>) = hunks.partition(|(index, _)| indices.contains(index));
            let partly = || {
                let decode = |bytes: &Option<Vec<u8>>| SourceFile::decode(&file.path, bytes.as_deref()?);
                let (before, after) = (decode(&file.before)?, decode(&file.after)?);
                after
                    .with_text(splice(
                        &before.text,
                        &after.text,
                        kept.iter().filter_map(|(_, hunk)| hunk.place.as_ref()),
                    ))
                    .bytes()
            };
            let bytes = if kept.is_empty() { file.before.clone() } else { partly() };
            (!reverted.is_empty()).then(|| Overwrite { path: file.path.clone(), bytes })
        };
        self.files.iter().filter_map(revert).collect()
    }

    /// Whether the author took out one of the words that a text lost, or put in one of those that it gained.
    pub fn rewords(&self, old: &str, new: &str) -> bool {
        let (old, new) = (words::word_set(old), words::word_set(new));
        old.difference(&new).any(|word| self.removed.words.contains(word))
            || new.difference(&old).any(|word| self.added.words.contains(word))
    }

    /// Whether the author took out this text, or part of it.
    pub fn removes_text(&self, text: &str) -> bool {
        self.removed.has_prose(text)
    }

    pub fn adds_text(&self, text: &str) -> bool {
        self.added.has_prose(text)
    }

    /// Whether a changed line holds the words of `name` in a row.
    pub fn edits_near(&self, name: &str) -> bool {
        let phrase = words::tokens(name).join(" ");
        !phrase.is_empty() && self.removed.tokens.contains(&format!(" {phrase} "))
    }

    /// Whether the numbers in which two texts differ stand in the changed lines as wording, and so were not computed.
    pub fn spells_out(&self, old: &str, new: &str) -> bool {
        // What stands on both sides merely shares a line with the edit.
        let (added, removed) = (&self.added, &self.removed);
        (added.spells_out(new, old) && !removed.spells_out(new, old))
            || (removed.spells_out(old, new) && !added.spells_out(old, new))
    }

    /// Whether a number that the wording gained was also put in elsewhere, as when a price and its mention change.
    pub fn repeats_number(&self, old: &str, new: &str) -> bool {
        let digits = |number: &String| number.replace('.', "").trim_matches('0').to_owned();
        let (known, added) = (words::numbers(old), words::numbers(&self.added.lines));
        let mut gained = words::numbers(new).into_iter().filter(|number| !known.contains(number));
        gained.any(|number| added.iter().filter(|other| digits(other) == digits(&number)).count() > 1)
    }

    /// Whether a list went from one length to another because the author changed its limit.
    pub fn resizes_list(&self, old: usize, new: usize) -> bool {
        let has = |side: &Side, number: usize| side.tokens.contains(&format!(" {number} "));
        // A list that now fits on one page is shorter than the new limit.
        has(&self.removed, old) && !has(&self.added, old) && (has(&self.added, new) || old < new)
    }

    /// Whether elements, includes or imports were taken out, as when a feature is removed.
    pub fn removes_markup(&self) -> bool {
        self.removes_markup
    }

    pub fn adds_markup(&self) -> bool {
        self.adds_markup
    }

    /// Whether data was added or put in another order, which rightly changes counts, lists and defaults.
    pub fn changes_records(&self) -> bool {
        self.changes_records
    }
}

impl Side {
    fn add(&mut self, lines: &str, other: &str) {
        self.words.extend(surplus(words::words(lines), words::words(other)));
        self.prose.extend(surplus(prose(lines), prose(other)));
        self.lines += lines;
        let untagged = pattern!("</?[A-Za-z][^<>]*>").replace_all(lines, " ");
        self.tokens += &format!(" {} | {} ", words::tokens(lines).join(" "), words::tokens(&untagged).join(" "));
    }

    /// Whether these lines hold `text`, or a phrase of it with a number that `other` lacks.
    fn spells_out(&self, text: &str, other: &str) -> bool {
        let known = words::tokens(other);
        let is_own_number = |token: &String| token.starts_with(|c: char| c.is_ascii_digit()) && !known.contains(token);
        let in_a_phrase = words::tokens(text)
            .windows(2)
            .any(|pair| pair.iter().any(is_own_number) && self.tokens.contains(&format!(" {} {} ", pair[0], pair[1])));
        let squeezed: String = self.lines.split_whitespace().collect();
        let whole: String = text.split_whitespace().collect();
        let quoted = whole.parse::<f64>().is_err()
            && ['"', '\''].iter().any(|mark| squeezed.contains(&format!("{mark}{whole}{mark}")));
        in_a_phrase
            || quoted
            || squeezed.contains(&format!(">{whole}<"))
            || self.lines.lines().any(|line| line.trim() == text)
    }

    fn has_prose(&self, text: &str) -> bool {
        let words = words::word_set(&text.replace(words::UNIQUE, ""));
        // "The" or "to" in a changed line says nothing about a longer text.
        let telling = |word: &&String| word.chars().count() > 3 || words.len() <= 2;
        words.iter().filter(telling).any(|word| self.prose.contains(word))
            || (words.len() > 1 && self.tokens.contains(&format!(" {} ", words::tokens(text).join(" "))))
    }
}

/// The words that occur more often in `ours`.
fn surplus(ours: Vec<String>, theirs: Vec<String>) -> impl Iterator<Item = String> {
    let mut counts: BTreeMap<String, i32> = BTreeMap::new();
    for (word, sign) in ours.into_iter().map(|word| (word, 1)).chain(theirs.into_iter().map(|word| (word, -1))) {
        *counts.entry(word).or_default() += sign;
    }
    counts.into_iter().filter(|(_, count)| *count > 0).map(|(word, _)| word)
}

/// The words that are not part of a call, an assignment, a member or a tag's name, in any language.
fn prose(lines: &str) -> Vec<String> {
    let code = pattern!(
        r"[A-Za-z_$]+(\.[A-Za-z_]+)+|[A-Za-z_]+( ?=[A-Za-z_]*|[(\[])|[A-Za-z]*_[A-Za-z_]*|</?[A-Za-z]+|\([a-z]+[,)]"
    );
    words::words(&code.replace_all(lines, " "))
}

fn is_data(path: &str) -> bool {
    pattern!(r"(?i)\.(json|csv|tsv|ya?ml|toml|sql|mdx?)$").is_match(path) && !path.ends_with("package.json")
}

/// Whether a file has the same records or elements as before, in another order.
fn only_reorders(before: &SourceFile, after: &SourceFile, places: &[Place]) -> bool {
    let pieces = |lines: Vec<&str>| {
        let text = pattern!("</[A-Za-z0-9]+>").replace_all(&lines.concat(), "").replace('<', "\n<");
        let pieces = text.lines().map(|piece| piece.trim_matches([' ', '\t', ',']).to_owned());
        pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>()
    };
    let mut removed = pieces(places.iter().map(|place| &before.text[place.removed.clone()]).collect());
    let mut added = pieces(places.iter().map(|place| &after.text[place.added.clone()]).collect());
    let has_moved = removed != added;
    removed.sort();
    added.sort();
    let is_statement = |piece: &String| !piece.starts_with(['<', '{', '[', '(', '"', '\'']);
    has_moved && removed == added && (is_data(&after.path) || !added.iter().any(is_statement))
}

/// Tests, notes and generated files, whose words never reach a page.
fn is_beside_the_app(path: &str) -> bool {
    pattern!(r"(?i)(^|/)(tests?|__tests__|\.github)/|[._](test|spec)\.|(^|/)(readme|changelog|changes)|lock(\.json|\.yaml)?$|\.map$")
        .is_match(path)
}

fn unified(before: &str, after: &str, place: &Place) -> String {
    let above: Vec<&str> = after[..place.added.start].lines().collect();
    let lead = &above[above.len().saturating_sub(CONTEXT_LINES)..];
    let tail: Vec<&str> = after[place.added.end..].lines().take(CONTEXT_LINES).collect();
    let removed: Vec<&str> = before[place.removed.clone()].lines().collect();
    let added: Vec<&str> = after[place.added.clone()].lines().collect();
    let range = |above: usize, changed: usize| {
        format!("{},{}", above.saturating_sub(lead.len()) + 1, lead.len() + changed + tail.len())
    };
    let old_above = before[..place.removed.start].lines().count();
    let mut text = format!("@@ -{} +{} @@\n", range(old_above, removed.len()), range(above.len(), added.len()));
    for (mark, lines) in [(' ', lead), ('-', &removed), ('+', &added), (' ', &tail)] {
        text.extend(lines.iter().map(|line| format!("{mark}{line}\n")));
    }
    text
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn diff(path: &str, before: &str, after: &str) -> Diff {
        Diff::new(vec![File { path: path.into(), before: Some(before.into()), after: Some(after.into()) }])
    }

    #[test]
    fn one_hunk_can_be_reverted_alone() {
        let diff = diff("a.js", "one\r\ntwo\r\nthree\r\n", "ONE\r\ntwo\r\nTHREE\r\n");
        assert_eq!(diff.hunks[1].line, 3);
        assert_eq!(diff.hunks[1].text, "@@ -1,3 +1,3 @@\n ONE\n two\n-three\n+THREE\n");
        assert_eq!(diff.reverting(&[1])[0].bytes.as_deref(), Some(&b"ONE\r\ntwo\r\nthree\r\n"[..]));
    }

    #[test]
    fn reverting_a_new_file_removes_it() {
        let diff = Diff::new(vec![File { path: "new.html".into(), before: None, after: Some(b"<p>\n".into()) }]);
        assert_eq!(diff.reverting(&[0]), [Overwrite { path: "new.html".into(), bytes: None }]);
    }

    #[test]
    fn a_number_in_the_copy_is_told_from_a_computed_one() {
        assert!(
            diff("a.html", "<p>Open <b>5</b> days</p>\n", "<p>Open <b>6</b> days</p>\n")
                .spells_out("Open 5 days", "Open 6 days")
        );
        assert!(!diff("a.js", "a.x ?? 'None'\n", "a.y ?? 'None'\n").spells_out("Kim", "None"));
        assert!(!diff("a.js", "count += 1;\n", "count += 2;\n").spells_out("1 seat", "2 seats"));
    }

    #[test]
    fn a_figure_that_changes_together_with_its_mention_is_meant() {
        let both = diff("a.html", "<p>Only $2.50 each\n<script>fee = 250\n", "<p>Only $3.20 each\n<script>fee = 320\n");
        assert!(both.repeats_number("Only $2.50 each", "Only $3.20 each"));
        let mention = diff("a.html", "<p>Only $2.50 each\n", "<p>Only $3.20 each\n");
        assert!(!mention.repeats_number("Only $2.50 each", "Only $3.20 each"));
    }

    #[test]
    fn moved_elements_are_told_from_swapped_values_and_statements() {
        let list = "<option value=1>S</option><option value=2>M</option>\n";
        assert!(diff("a.html", list, "<option value=2>M</option><option value=1>S</option>\n").changes_records());
        assert!(!diff("a.html", list, "<option value=2>S</option><option value=1>M</option>\n").changes_records());
        assert!(!diff("a.js", "save();\nclear();\n", "clear();\nsave();\n").changes_records());
    }

    #[test]
    fn a_name_in_code_is_not_wording() {
        let code = diff("a.py", "entry.update(text=text)\n", "pass\n");
        assert!(!code.removes_text("Entry saved"));
        assert!(diff("a.py", "flash(f'Hello {user}')\n", "pass\n").removes_text("Hello Kim"));
    }
}
