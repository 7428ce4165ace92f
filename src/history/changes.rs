//! The changes since a revision, and the project with some of them undone.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::{renames, structure};
use crate::base::{redact, text};
use crate::coverage::{Footprint, Use};
use crate::data::config::Config;
use crate::data::patch::{self, Edit, Overwrite, Place};
use crate::data::record::Suspect;
use crate::gate;
use crate::source::{Language, Source, SourceFile};

/// Up to so many hunks are simply halved. More are sifted first, which needs a footprint.
pub const FEW_HUNKS: usize = 40;
const FEW_FILES: usize = 12;

pub struct Changes {
    files: Vec<File>,
    hunks: Vec<Hunk>,
    /// The names that the changed files have today but lacked at the revision, or the other way round.
    one_sided: HashSet<String>,
    /// By the number of the hunk.
    leads: Vec<Lead>,
}

/// What speaks for a hunk as the cause.
#[derive(Clone, Copy, Default)]
pub struct Lead {
    /// From 0 to 1.
    pub likelihood: f64,
    pub used: Use,
}

struct File {
    path: String,
    is_editable: bool,
    /// It is neither code nor markup, and the failure does not use it. Its words tie it to no other change.
    is_aside: bool,
    is_on_server: bool,
    difference: Difference,
}

enum Difference {
    Text(Versions),
    Added,
    /// `bytes` are the earlier ones, as in `Binary`.
    Deleted {
        bytes: Vec<u8>,
        renamed_to: Option<String>,
    },
    Binary {
        bytes: Vec<u8>,
    },
}

pub struct Versions {
    pub now: Arc<SourceFile>,
    pub then: SourceFile,
}

/// A function of a changed file, in one of the file's two versions.
#[derive(PartialEq, Eq, Hash)]
pub struct Function {
    file: usize,
    /// 0 for today's, 1 for the revision's.
    version: usize,
    range: Range<usize>,
}

/// A run of changed lines, or a part that was cut from one. It can be undone alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Hunk {
    pub(super) file: usize,
    /// Parts have the number of the hunk that they were cut from.
    pub(super) number: usize,
    /// Undoing it removes text of today and adds that of the revision. `None` stands for the whole file.
    pub(super) place: Option<Place>,
}

impl Changes {
    /// `to_base` turns the project on disk back into the revision.
    pub fn new(config: &Config, source: &Source, to_base: &[Overwrite]) -> Changes {
        let renames = renames::find(source, to_base);
        let file = |Overwrite { path, bytes }: &Overwrite| {
            let renamed_from = renames.iter().find(|rename| rename.new_path == path);
            let earlier = bytes.as_deref().or(renamed_from.map(|rename| rename.old_bytes));
            let difference = match (earlier, source.file(path)) {
                (None, _) => Difference::Added,
                (Some(bytes), _) if !source.contains(path) => {
                    let rename = renames.iter().find(|rename| rename.old_path == path);
                    Difference::Deleted { bytes: bytes.to_vec(), renamed_to: rename.map(|it| it.new_path.to_owned()) }
                }
                (Some(_), None) if renamed_from.is_some() => Difference::Added,
                (Some(bytes), now) => match now.zip(SourceFile::decode(path, bytes)) {
                    Some((now, then)) if !is_bundle(&now) => Difference::Text(Versions::new(now, &then.text)),
                    _ => Difference::Binary { bytes: bytes.to_vec() },
                },
            };
            let is_editable = gate::may_edit(config, source, path);
            File { path: path.clone(), is_editable, is_aside: false, is_on_server: false, difference }
        };
        let files: Vec<File> = to_base.iter().map(file).collect();
        let hunks = hunks_of(&files);
        Changes { leads: vec![Lead::default(); hunks.len()], hunks, one_sided: HashSet::new(), files }
    }

    /// Puts the hunks in the order in which they are worth trying for one failure, and learns which belong together.
    pub fn aim(&mut self, suspects: &[Suspect], footprint: Option<&Footprint>) {
        for file in &mut self.files {
            let is_idle = footprint.is_some_and(|footprint| footprint.of_file(&file.path).is_idle());
            file.is_aside = is_idle && Language::of(&file.path) == Language::Other;
            file.is_on_server = footprint.is_some_and(|footprint| footprint.is_on_server(&file.path));
        }
        self.one_sided = one_sided_names(&self.files);
        let mut hunks = std::mem::take(&mut self.hunks);
        for hunk in &hunks {
            let used = footprint.map(|footprint| self.use_of(hunk, footprint)).unwrap_or_default();
            let (first, last) = self.lines(hunk).unwrap_or((0, usize::MAX));
            let in_file = suspects.iter().filter(|suspect| suspect.file == self.path(hunk));
            let share =
                |suspect: &Suspect| if suspect.first_line <= last && first <= suspect.last_line { 1.0 } else { 0.3 };
            let suspicion = in_file.map(|suspect| suspect.score * share(suspect)).fold(0.0, f64::max);
            let suspicion = if footprint.is_some() && used.is_idle() { 0.3 * suspicion } else { suspicion };
            // Of all that a build reads, templates and data are nearer to the page than the program that reads them.
            let is_material = used.at_start && !Language::of(self.path(hunk)).is_code();
            let weight = used.weight().max(if is_material { 0.1 } else { 0.0 });
            self.leads[hunk.number] = Lead { likelihood: 1.0 - (1.0 - suspicion) * (1.0 - weight), used };
        }
        let order = |hunk: &Hunk| (!self.can_undo(hunk), -self.lead(hunk).likelihood, hunk.number);
        hunks.sort_by(|one, other| order(one).partial_cmp(&order(other)).unwrap_or(Ordering::Equal));
        self.hunks = hunks;
    }

    /// Code that was only removed has nothing left to run, so the lines on either side stand for it.
    fn use_of(&self, hunk: &Hunk, footprint: &Footprint) -> Use {
        let (path, of_file) = (self.path(hunk), footprint.of_file(self.path(hunk)));
        match (self.versions(hunk), &hunk.place) {
            (Some(Versions { now, .. }), Some(Place { removed, .. })) if !of_file.is_idle() => {
                let beside = |offset: usize| now.line_range(now.line_of(offset));
                let around = beside(removed.start.saturating_sub(1)).start..beside(removed.end).end;
                footprint.of(path, if removed.is_empty() { around } else { removed.clone() })
            }
            // A file that is missing cannot be seen to be read.
            _ if matches!(self.files[hunk.file].difference, Difference::Deleted { .. }) => {
                Use { at_start: true, ..of_file }
            }
            _ => of_file,
        }
    }

    /// Whether it is the work of many hands and days, in which changes that look alike mostly have nothing in common.
    pub fn is_release(&self) -> bool {
        self.hunks.len() > FEW_HUNKS && self.files.len() > FEW_FILES
    }

    pub fn lead(&self, change: &Hunk) -> Lead {
        self.leads[change.number]
    }

    pub fn is_aside(&self, change: &Hunk) -> bool {
        self.files[change.file].is_aside
    }

    pub fn is_on_server(&self, change: &Hunk) -> bool {
        self.files[change.file].is_on_server
    }

    /// Every hunk: those that an edit can undo first, and among them the most suspect.
    pub fn hunks(&self) -> &[Hunk] {
        &self.hunks
    }

    pub fn is_one_sided(&self, name: &str) -> bool {
        self.one_sided.contains(name)
    }

    pub fn path(&self, change: &Hunk) -> &str {
        &self.files[change.file].path
    }

    pub fn versions(&self, change: &Hunk) -> Option<&Versions> {
        self.files[change.file].versions()
    }

    /// Its text today and at the revision.
    pub fn texts(&self, change: &Hunk) -> Option<(&str, &str)> {
        let (Versions { now, then }, place) = (self.versions(change)?, change.place.as_ref()?);
        Some((&now.text[place.removed.clone()], &then.text[place.added.clone()]))
    }

    /// The names in its two texts. One that it changes only a part of, as `nav-` before `menu`, is there whole.
    pub fn names_in(&self, change: &Hunk) -> Vec<&str> {
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '-';
        let mut found = Vec::new();
        for (file, Range { mut start, mut end }) in self.sides(change) {
            let own = &file.text[start..end];
            if own.starts_with(is_in_name) {
                start = file.text[..start].trim_end_matches(is_in_name).len();
            }
            if own.ends_with(is_in_name) {
                end = file.text.len() - file.text[end..].trim_start_matches(is_in_name).len();
            }
            found.extend(names(&file.text[start..end]));
        }
        found
    }

    /// The lines that they add and remove.
    pub fn line_count(&self, some: &[Hunk]) -> usize {
        some.iter()
            .filter_map(|change| self.texts(change))
            .map(|(now, then)| now.lines().count() + then.lines().count())
            .sum()
    }

    pub fn renamed_to(&self, change: &Hunk) -> Option<&str> {
        match &self.files[change.file].difference {
            Difference::Deleted { renamed_to, .. } => renamed_to.as_deref(),
            _ => None,
        }
    }

    /// Whether edits of files that the gate allows can stand for undoing the change.
    pub fn can_undo(&self, change: &Hunk) -> bool {
        let File { is_editable, difference, .. } = &self.files[change.file];
        self.renamed_to(change).is_some()
            || *is_editable && matches!(difference, Difference::Text(_) | Difference::Deleted { .. })
    }

    /// What turns the project on disk into the one with these changes undone.
    pub fn overwrites(&self, undone: &[Hunk]) -> Vec<Overwrite> {
        let overwrite = |(file, places): (&File, Vec<&Place>)| {
            let bytes = match &file.difference {
                Difference::Text(versions) => {
                    let undone = versions.undone(&places);
                    Some(undone.bytes().unwrap_or_else(|| undone.text.into_bytes()))
                }
                Difference::Added => None,
                Difference::Deleted { bytes, .. } | Difference::Binary { bytes } => Some(bytes.clone()),
            };
            Overwrite { path: file.path.clone(), bytes }
        };
        self.by_file(undone).map(overwrite).collect()
    }

    /// Whether undoing these changes leaves a file that does not parse, though both of its versions do.
    pub fn breaks_syntax(&self, undone: &[Hunk]) -> bool {
        self.by_file(undone).any(|(file, places)| match &file.difference {
            Difference::Text(it) => it.now.parses() && it.then.parses() && !it.undone(&places).parses(),
            _ => false,
        })
    }

    /// The edits that undo these changes, if there are such.
    pub fn edits(&self, source: &Source, undone: &[Hunk]) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for (File { path, is_editable, difference, .. }, places) in self.by_file(undone) {
            edits.extend(match difference {
                Difference::Deleted { renamed_to: Some(new_path), .. } => renames::follow(source, path, new_path)?,
                Difference::Deleted { bytes, .. } if *is_editable => {
                    Edit::between(path, "", &SourceFile::decode(path, bytes)?.text)
                }
                Difference::Text(it) if *is_editable => Edit::between(path, &it.now.text, &it.undone(&places).text),
                _ => return None,
            });
        }
        Some(edits)
    }

    /// The innermost functions that the change begins and ends in, in both versions.
    pub fn functions_around(&self, change: &Hunk) -> Vec<Function> {
        let mut functions = Vec::new();
        for (version, (file, range)) in self.sides(&self.trimmed(change)).into_iter().enumerate() {
            let text = &file.text[range.clone()];
            let (start, end) = (range.end - text.trim_start().len(), range.start + text.trim_end().len());
            // Where whole lines are missing, the place lies between them.
            let offsets = if start < end { [start, end - 1] } else { [range.start; 2] };
            let found = offsets.into_iter().filter_map(|offset| structure::function_at(file, offset));
            let found = found.filter(|function| start < end || function.start < range.start);
            functions.extend(found.map(|range| Function { file: change.file, version, range }));
        }
        functions
    }

    pub fn is_in_attribute_value(&self, change: &Hunk) -> bool {
        let sides = self.sides(&self.trimmed(change));
        !sides.is_empty() && sides.into_iter().all(|(file, range)| structure::is_in_attribute_value(file, range))
    }

    pub fn is_inside(&self, change: &Hunk, function: &Function) -> bool {
        let overlaps =
            |(_, range): &(_, Range<usize>)| range.start < function.range.end && function.range.start < range.end;
        change.file == function.file && self.sides(change).get(function.version).is_some_and(overlaps)
    }

    /// The names that the function's file has nowhere else, such as its variables.
    pub fn local_names(&self, function: &Function) -> HashSet<&str> {
        let Some(Versions { now, then }) = self.files[function.file].versions() else { return HashSet::new() };
        let (text, range) = (&[&**now, then][function.version].text, &function.range);
        let outside: HashSet<&str> = names(&text[..range.start]).chain(names(&text[range.end..])).collect();
        names(&text[range.clone()]).filter(|name| !outside.contains(name)).collect()
    }

    /// Whether it only rewords a comment.
    pub fn is_in_comment(&self, change: &Hunk) -> bool {
        let sides = self.sides(change);
        !sides.is_empty() && sides.into_iter().all(|(file, range)| structure::is_in_comment(file, range))
    }

    /// The changes in words, as a clause.
    pub fn describe(&self, undone: &[Hunk]) -> String {
        const NAMED: usize = 3;
        let mut clauses: Vec<String> = undone.iter().take(NAMED).map(|change| self.clause(change)).collect();
        if undone.len() > NAMED {
            clauses.push(format!("{} more changed with that", undone.len() - NAMED));
        }
        clauses.join(", and ")
    }

    fn clause(&self, change: &Hunk) -> String {
        let File { path, difference, .. } = &self.files[change.file];
        let change = &self.trimmed(change);
        let line = self.line(change);
        match (difference, self.texts(change).map(|(now, then)| (excerpt(now), excerpt(then)))) {
            (Difference::Added, _) => format!("{path} was added"),
            (Difference::Deleted { renamed_to: Some(new_path), .. }, _) => format!("{path} was renamed to {new_path}"),
            (Difference::Deleted { .. }, _) => format!("{path} was deleted"),
            (_, Some((Some(now), Some(then)))) => format!("`{then}` became `{now}` at {path}:{line}"),
            (_, Some((Some(now), None))) => format!("`{now}` was added at {path}:{line}"),
            (_, Some((None, Some(then)))) => format!("`{then}` was removed at {path}:{line}"),
            (_, Some((None, None))) => format!("white space changed at {path}:{line}"),
            (_, None) => format!("{path} changed"),
        }
    }

    /// The line where it begins today.
    pub fn line(&self, change: &Hunk) -> usize {
        self.lines(change).map_or(1, |(first, _)| first)
    }

    /// Where it is today, then where it was at the revision. Empty for a change of a whole file.
    pub fn sides(&self, change: &Hunk) -> Vec<(&SourceFile, Range<usize>)> {
        match (self.versions(change), change.place.clone()) {
            (Some(Versions { now, then }), Some(Place { removed, added })) => vec![(now, removed), (then, added)],
            _ => Vec::new(),
        }
    }

    /// The change without the words that its two versions begin and end with.
    fn trimmed(&self, change: &Hunk) -> Hunk {
        let place = self.versions(change).zip(change.place.as_ref());
        Hunk { place: place.map(|(it, place)| place.trimmed(&it.now.text, &it.then.text)), ..change.clone() }
    }

    /// The first and last of today's lines that the change is on.
    pub fn lines(&self, change: &Hunk) -> Option<(usize, usize)> {
        let (now, range) = (&self.versions(change)?.now, &change.place.as_ref()?.removed);
        Some((now.line_of(range.start), now.line_of(range.end.saturating_sub(1).max(range.start))))
    }

    /// Each file that has some of these changes, with their places in order.
    fn by_file<'a>(&'a self, undone: &'a [Hunk]) -> impl Iterator<Item = (&'a File, Vec<&'a Place>)> {
        let mut places = BTreeMap::<usize, Vec<&Place>>::new();
        undone.iter().for_each(|change| places.entry(change.file).or_default().extend(&change.place));
        places.into_iter().map(|(file, mut places)| {
            places.sort_by_key(|place| (place.removed.start, place.added.start));
            places.dedup();
            (&self.files[file], places)
        })
    }
}

impl Versions {
    /// A change of line ends or encoding is the author's own, and is never undone.
    fn new(now: Arc<SourceFile>, then: &str) -> Versions {
        let usual = if now.text.contains("\r\n") { "\r\n" } else { "\n" };
        Versions { then: now.with_text(patch::with_line_ends(then, &now.text, usual)), now }
    }

    fn undone(&self, places: &[&Place]) -> SourceFile {
        self.now.with_text(patch::splice(&self.now.text, &self.then.text, places.iter().copied()))
    }
}

impl File {
    fn versions(&self) -> Option<&Versions> {
        match &self.difference {
            Difference::Text(versions) => Some(versions),
            _ => None,
        }
    }
}

/// Comparing one line by line would take long and tell nothing. Teams do edit a minified style sheet in place.
fn is_bundle(file: &SourceFile) -> bool {
    file.is_minified() && file.language != Language::Css
}

fn hunks_of(files: &[File]) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let places = match file.versions() {
            Some(Versions { now, then }) => patch::changed_lines(&now.text, &then.text).into_iter().map(Some).collect(),
            None => vec![None],
        };
        for place in places {
            hunks.push(Hunk { file: index, number: hunks.len(), place });
        }
    }
    hunks
}

fn one_sided_names(files: &[File]) -> HashSet<String> {
    let versions = || files.iter().filter(|file| !file.is_aside).filter_map(File::versions);
    let now: HashSet<&str> = versions().flat_map(|versions| names(&versions.now.text)).collect();
    let then: HashSet<&str> = versions().flat_map(|versions| names(&versions.then.text)).collect();
    now.symmetric_difference(&then).map(|name| name.to_string()).collect()
}

pub fn without(all: &[Hunk], left_out: &[Hunk]) -> Vec<Hunk> {
    let left_out: HashSet<&Hunk> = left_out.iter().collect();
    all.iter().filter(|change| !left_out.contains(change)).cloned().collect()
}

/// The words of a text that could be identifiers, in any language.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').map(|word| word.trim_matches('-'));
    words.filter(|word| word.starts_with(|c: char| !c.is_numeric()))
}

fn excerpt(code: &str) -> Option<String> {
    const LONGEST: usize = 80;
    Some(text::one_line(&redact::text(code), LONGEST)).filter(|words| !words.is_empty())
}
