//! A change's hunks, and what they say about which differences their author meant.

mod focus;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::focus::Focus;
use super::wording;
use crate::base::multiset::surplus;
use crate::data::patch::{Place, unified};
use crate::page::view::Control;
use crate::page::words;
use crate::source::change::Change;
use crate::source::{Language, SourceFile};

/// A change of more hunks than this, such as a release, has nearly every name and number somewhere.
const MOST_TELLING_HUNKS: usize = 100;

#[derive(Default)]
pub struct Diff {
    files: Vec<File>,
    pub hunks: Vec<Hunk>,
    removed: Wording,
    added: Wording,
    pub focus: Focus,
    removes_markup: bool,
    adds_markup: bool,
    adds_condition: bool,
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
}

/// What only the removed lines have, or only the added ones.
#[derive(Default)]
struct Wording {
    words: BTreeSet<String>,
    /// Those of the words that do not stand in code.
    prose: BTreeSet<String>,
    lines: String,
    /// The lines' words and numbers, each between spaces.
    tokens: String,
    /// Where these are given, only they count as prose.
    phrases: Option<wording::Wording>,
}

impl Diff {
    pub fn new(files: Vec<File>) -> Diff {
        let mut diff = Diff::default();
        for file in &files {
            let decode = |bytes: &Option<Vec<u8>>| SourceFile::decode(&file.path, bytes.as_deref().unwrap_or_default());
            match (decode(&file.before), decode(&file.after)) {
                (Some(before), Some(after)) if !after.is_minified() || after.language == Language::Css => {
                    let change = Change::between(Some(&before), &after);
                    diff.changes_records |=
                        !is_beside_the_app(&file.path) && only_reorders(&before, &after, change.hunks());
                    for place in change.hunks() {
                        let text = unified::write_hunk_alone(&before.text, &after.text, place);
                        if !is_beside_the_app(&file.path) {
                            diff.read_hunk(&before, &after, place, &text);
                        }
                        let line = after.line_of(place.added.start);
                        diff.hunks.push(Hunk { path: file.path.clone(), line, text });
                    }
                }
                _ => diff.hunks.push(Hunk {
                    path: file.path.clone(),
                    line: 1,
                    text: "Binary or minified file differs\n".into(),
                }),
            }
        }
        if diff.is_sweeping() {
            diff.focus.forget_names();
        }
        Diff { files, ..diff }
    }

    /// Whether it is too large to point anywhere.
    pub fn is_sweeping(&self) -> bool {
        self.hunks.len() > MOST_TELLING_HUNKS
    }

    fn read_hunk(&mut self, before: &SourceFile, after: &SourceFile, place: &Place, unified: &str) {
        let (removed, added) = (&before.text[place.removed.clone()], &after.text[place.added.clone()]);
        self.removed.add(removed, added);
        self.added.add(added, removed);
        self.focus.add(&after.path, &after.text[..place.added.start], [removed, added], unified);
        let markup = |text| {
            pattern!(r"<[A-Za-z]|\{% *(include|block)|\{\{ *>|@include|(?m:^\s*import )").find_iter(text).count()
        };
        self.removes_markup |= markup(removed) > markup(added);
        self.adds_markup |= markup(added) > markup(removed);
        let records = |text| pattern!(r#"\{\s*"?[A-Za-z_]+"?\s*:\s*["'0-9]"#).find_iter(text).count();
        let conditions = |text| pattern!(r"(?-u:\b)(if|unless)(?-u:\b)|&&").find_iter(text).count();
        self.adds_condition |= conditions(added) > conditions(removed);
        // Code that is rewritten has objects too.
        self.changes_records |= (records(added) > records(removed) && removed.lines().count() <= 2)
            || (is_data(&after.path) && added.lines().count() > removed.lines().count());
    }

    /// The evidence that holds wherever in the change it stands: phrases that only one side has, and numbers that are
    /// written as wording. All else, such as markup that was taken out, speaks only for what that very hunk causes.
    pub fn wording_alone(&self) -> Diff {
        let side = |bytes: fn(&File) -> &Option<Vec<u8>>| -> Vec<Arc<SourceFile>> {
            let files = self.app_files().filter_map(|file| SourceFile::decode(&file.path, bytes(file).as_deref()?));
            files.filter(|file| !file.is_minified()).map(Arc::new).collect()
        };
        let (before, after) = (side(|file| &file.before), side(|file| &file.after));
        let [gone, new] = wording::Wording::of_each(&before, &after);
        let wording = |all: &Wording, phrases| {
            let kept = |text: &String| if self.is_sweeping() { String::new() } else { text.clone() };
            Wording { lines: kept(&all.lines), tokens: kept(&all.tokens), phrases: Some(phrases), ..Wording::default() }
        };
        Diff { removed: wording(&self.removed, gone), added: wording(&self.added, new), ..Diff::default() }
    }

    /// The changed files, apart from tests and the like.
    pub fn app_files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| !is_beside_the_app(&file.path))
    }

    /// Whether the author took the control out.
    pub fn removes(&self, control: &Control) -> bool {
        let names = [&control.name, &control.id, &control.field.key];
        let is_edited = || self.removed.phrases.is_none() && names.iter().any(|name| self.edits_near(name));
        self.removes_markup() || self.removes_text(&control.name) || is_edited()
    }

    /// Whether the author took out one of the words that a text lost, or put in one of those that it gained.
    pub fn rewords(&self, old: &str, new: &str) -> bool {
        if self.removed.phrases.is_some() {
            return self.removes_text(old) || self.adds_text(new);
        }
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
        self.removed.holds(name)
    }

    /// Whether the changed lines hold the word both before and after.
    pub fn keeps_word(&self, word: &str) -> bool {
        self.removed.holds(word) && self.added.holds(word)
    }

    /// Whether the changed lines of one side hold the value, and those of the other do not.
    pub fn edits_value(&self, value: &str) -> bool {
        self.removed.holds(value) != self.added.holds(value)
    }

    /// Whether the author has written the way from one page to the other: the new address, or a word of either one.
    pub fn redirects(&self, was: &str, is: &str) -> bool {
        let spells = |side: &Wording| ['"', '\'', '`'].iter().any(|mark| side.lines.contains(&format!("{is}{mark}")));
        let names = |side: &Wording, page, other| {
            let (own, other) = (words::word_set(page), words::word_set(other));
            own.difference(&other).any(|word| side.words.iter().any(|edited| edited.starts_with(word.as_str())))
        };
        (spells(&self.added) && !spells(&self.removed)) || names(&self.added, is, was) || names(&self.removed, was, is)
    }

    /// Whether a changed line held this text, and one now holds its words with another number.
    pub fn restates(&self, text: &str) -> bool {
        let has_its_words = |line: &str| words::words(line).join(" ").contains(&words::words(text).join(" "));
        self.edits_near(text) && self.added.lines.lines().any(has_its_words) && !self.added.holds(text)
    }

    /// Whether an added line spells the address, or the other host that it is on.
    pub fn adds_address(&self, address: &str) -> bool {
        let host = address.split_once("//").and_then(|(_, rest)| rest.split('/').next());
        host.is_some_and(|host| self.added.lines.contains(&format!("//{host}"))) || self.added.lines.contains(address)
    }

    /// Whether the author has written this text under a new condition.
    pub fn makes_conditional(&self, text: &str) -> bool {
        self.adds_condition && self.added.holds(text)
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
        let has = |side: &Wording, number: usize| side.tokens.contains(&format!(" {number} "));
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

impl Wording {
    fn add(&mut self, lines: &str, other: &str) {
        self.words.extend(surplus(words::words(lines), words::words(other), String::clone));
        self.prose.extend(surplus(prose(lines), prose(other), String::clone));
        self.lines += lines;
        let untagged = pattern!("</?[A-Za-z][^<>]*>").replace_all(lines, " ");
        self.tokens += &format!(" {} | {} ", words::tokens(lines).join(" "), words::tokens(&untagged).join(" "));
    }

    fn holds(&self, text: &str) -> bool {
        let phrase = words::tokens(text).join(" ");
        !phrase.is_empty() && self.tokens.contains(&format!(" {phrase} "))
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
        if let Some(phrases) = &self.phrases {
            return phrases.spells(&text.replace(words::UNIQUE, ""));
        }
        let words = words::word_set(&text.replace(words::UNIQUE, ""));
        // "The" or "to" in a changed line says nothing about a longer text.
        let telling = |word: &&String| word.chars().count() > 3 || words.len() <= 2;
        words.iter().filter(telling).any(|word| self.prose.contains(word))
            || (words.len() > 1 && self.tokens.contains(&format!(" {} ", words::tokens(text).join(" "))))
    }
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

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn diff(path: &str, before: &str, after: &str) -> Diff {
        Diff::new(vec![File { path: path.into(), before: Some(before.into()), after: Some(after.into()) }])
    }

    #[test]
    fn a_hunk_has_its_line_and_its_context() {
        let diff = diff("a.js", "one\r\ntwo\r\nthree\r\n", "ONE\r\ntwo\r\nTHREE\r\n");
        assert_eq!(diff.hunks[1].line, 3);
        assert_eq!(diff.hunks[1].text, "@@ -1,3 +1,3 @@\n ONE\n two\n-three\n+THREE\n");
    }

    #[test]
    fn only_whole_phrases_speak_for_a_change_wherever_they_stand() {
        let whole = diff("a.html", "<p><b>Order history</b></p>\n<p>Your order</p>\n", "<p>Your order</p>\n");
        let wording = whole.wording_alone();
        assert!(whole.removes_markup() && whole.removes_text("Cancel this order"));
        assert!(!wording.removes_markup() && !wording.removes_text("Cancel this order"));
        assert!(wording.removes_text("Order history (3)") && !wording.removes_text("Your order"));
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
