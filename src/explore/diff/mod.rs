//! A change's hunks, and what they say about which differences their author meant.

use std::collections::{BTreeMap, BTreeSet};

use super::moves::Move;
use super::words::{self, pattern};
use crate::config::Config;
use crate::patch::{Overwrite, Place, changed_lines, splice};
use crate::source::SourceFile;

const CONTEXT_LINES: usize = 3;
const MAX_ENTRIES: usize = 8;

#[derive(Default)]
pub struct Diff {
    files: Vec<File>,
    pub hunks: Vec<Hunk>,
    removed: Side,
    added: Side,
    /// The hunks with their context, in lower case.
    surroundings: String,
    removes_markup: bool,
    adds_records: bool,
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
                    for place in changed_lines(&before.text, &after.text) {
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
            self.surroundings += &format!("{}\n{}", after.path, text).to_lowercase();
            let markup = |text| {
                pattern!(r"<[A-Za-z]|\{% *(include|block)|\{\{ *>|@include|(?m:^\s*import )").find_iter(text).count()
            };
            self.removes_markup |= markup(removed) > markup(added);
            let is_data = pattern!(r"(?i)\.(json|csv|tsv|ya?ml|toml|sql|mdx?)$").is_match(&after.path);
            let records = |text| pattern!(r#"\{\s*"?[A-Za-z_]+"?\s*:\s*["'0-9]"#).find_iter(text).count();
            self.adds_records |=
                records(added) > records(removed) || (is_data && added.lines().count() > removed.lines().count());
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

    /// Whether the hunks name one of the move's controls, or the page that it leads to.
    pub fn touches(&self, offer: &Move) -> bool {
        offer.controls().any(|control| {
            let page =
                control.href.as_deref().map(|href| words::path_pattern(href).replace(".html", "")).unwrap_or_default();
            let names = [control.id.as_str(), &control.name, &control.field.key, &page]
                .into_iter()
                .filter(|name| name.len() >= 4);
            let classes = control.class.split_whitespace().filter(|class| class.len() >= 8);
            names.chain(classes).any(|name| self.surroundings.contains(&name.to_lowercase()))
        })
    }

    /// Addresses of the changed pages, and those that the hunks mention.
    pub fn entries(&self, config: &Config) -> Vec<String> {
        let folder = config
            .app
            .static_folder
            .as_ref()
            .map(|folder| folder.to_string_lossy().trim_matches(['.', '/']).to_owned());
        let pages = self
            .files
            .iter()
            .filter(|file| file.path.ends_with(".html") && file.before.is_some() && file.after.is_some());
        let served = pages.filter_map(|file| {
            Some(format!("/{}", file.path.strip_prefix(folder.as_deref()?)?.trim_start_matches('/')))
        });
        let routes = pattern!(r#"(?m)^[ -].*?(?:route|get|path)\W{1,3}(/[A-Za-z][A-Za-z/_-]*)["']"#);
        let mentioned =
            self.hunks.iter().flat_map(|hunk| routes.captures_iter(&hunk.text).map(|found| found[1].to_owned()));
        let mut seen = BTreeSet::new();
        let is_page = |url: &String| !pattern!("(?i)^/api/|out$|delete").is_match(url);
        served.chain(mentioned.filter(is_page)).filter(|url| seen.insert(url.clone())).take(MAX_ENTRIES).collect()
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

    /// Whether the numbers that `new` has and `old` lacks are spelt out in the added lines, and so are not computed.
    pub fn spells_out(&self, old: &str, new: &str) -> bool {
        let (old_tokens, tokens) = (words::tokens(old), words::tokens(new));
        let is_new_number =
            |token: &String| token.starts_with(|c: char| c.is_ascii_digit()) && !old_tokens.contains(token);
        let in_a_phrase = tokens.windows(2).any(|pair| {
            pair.iter().any(is_new_number) && self.added.tokens.contains(&format!(" {} {} ", pair[0], pair[1]))
        });
        let squeezed: String = self.added.lines.split_whitespace().collect();
        let text: String = new.split_whitespace().collect();
        let quoted = text.parse::<f64>().is_err()
            && ['"', '\''].iter().any(|mark| squeezed.contains(&format!("{mark}{text}{mark}")));
        in_a_phrase
            || quoted
            || squeezed.contains(&format!(">{text}<"))
            || self.added.lines.lines().any(|line| line.trim() == new)
    }

    /// Whether elements, includes or imports were taken out, as when a feature is removed.
    pub fn removes_markup(&self) -> bool {
        self.removes_markup
    }

    /// Whether data was added, which rightly changes counts and lists.
    pub fn adds_records(&self) -> bool {
        self.adds_records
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
        assert!(!diff("a.js", "count += 1;\n", "count += 2;\n").spells_out("1 seat", "2 seats"));
    }

    #[test]
    fn a_name_in_code_is_not_wording() {
        let code = diff("a.py", "entry.update(text=text)\n", "pass\n");
        assert!(!code.removes_text("Entry saved"));
        assert!(diff("a.py", "flash(f'Hello {user}')\n", "pass\n").removes_text("Hello Kim"));
    }
}
