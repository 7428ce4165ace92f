//! The changes since a revision, and the project with some of them undone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::renames;
use crate::base::redact;
use crate::data::config::Config;
use crate::data::patch::{self, Edit, Overwrite, Place};
use crate::data::record::Suspect;
use crate::gate;
use crate::source::{Source, SourceFile};

pub struct Changes {
    files: Vec<File>,
    /// Repairs that were accepted earlier in this run. Every trial keeps them.
    repairs: Vec<Overwrite>,
}

struct File {
    path: String,
    is_editable: bool,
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

/// One change that can be undone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub file: usize,
    /// Undoing it removes text of today and adds that of the revision. `None` stands for the whole file.
    pub place: Option<Place>,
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
                    Some((now, then)) => Difference::Text(Versions::new(now, &then.text)),
                    None => Difference::Binary { bytes: bytes.to_vec() },
                },
            };
            File { path: path.clone(), is_editable: gate::may_edit(config, source, path), difference }
        };
        let repair = |path: &str| Overwrite { path: path.into(), bytes: source.file(path).and_then(|it| it.bytes()) };
        Changes { files: to_base.iter().map(file).collect(), repairs: source.changed_paths().map(repair).collect() }
    }

    /// Every change: those that an edit can undo first, and among them the most suspect.
    pub fn hunks(&self, suspects: &[Suspect]) -> Vec<Piece> {
        let mut hunks = Vec::new();
        for (file, File { difference, .. }) in self.files.iter().enumerate() {
            match difference {
                Difference::Text(Versions { now, then }) => {
                    let places = patch::changed_lines(&now.text, &then.text);
                    hunks.extend(places.into_iter().map(|place| Piece { file, place: Some(place) }));
                }
                _ => hunks.push(Piece { file, place: None }),
            }
        }
        hunks.sort_by_cached_key(|piece| {
            let (first, last) = self.lines(piece).unwrap_or((0, usize::MAX));
            let in_file = |suspect: &Suspect| suspect.file == self.path(piece);
            let rank = suspects.iter().position(|it| in_file(it) && it.first_line <= last && first <= it.last_line);
            (!self.can_undo(piece), rank.unwrap_or(usize::MAX), !suspects.iter().any(in_file))
        });
        hunks
    }

    pub fn path(&self, piece: &Piece) -> &str {
        &self.files[piece.file].path
    }

    pub fn versions(&self, file: usize) -> Option<&Versions> {
        match &self.files[file].difference {
            Difference::Text(versions) => Some(versions),
            _ => None,
        }
    }

    pub fn all_versions(&self) -> impl Iterator<Item = &Versions> {
        (0..self.files.len()).filter_map(|file| self.versions(file))
    }

    /// The piece's text today and at the revision.
    pub fn texts(&self, piece: &Piece) -> Option<(&str, &str)> {
        let (Versions { now, then }, place) = (self.versions(piece.file)?, piece.place.as_ref()?);
        Some((&now.text[place.removed.clone()], &then.text[place.added.clone()]))
    }

    pub fn renamed_to(&self, piece: &Piece) -> Option<&str> {
        match &self.files[piece.file].difference {
            Difference::Deleted { renamed_to, .. } => renamed_to.as_deref(),
            _ => None,
        }
    }

    /// Whether edits of files that the gate allows can stand for undoing the piece.
    pub fn can_undo(&self, piece: &Piece) -> bool {
        let File { is_editable, difference, .. } = &self.files[piece.file];
        self.renamed_to(piece).is_some()
            || *is_editable && matches!(difference, Difference::Text(_) | Difference::Deleted { .. })
    }

    /// What turns the project on disk into the one with these pieces undone.
    pub fn overwrites(&self, pieces: &[Piece]) -> Vec<Overwrite> {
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
        let mut overwrites: Vec<Overwrite> = self.by_file(pieces).map(overwrite).collect();
        let is_untouched = |repair: &&Overwrite| pieces.iter().all(|piece| self.path(piece) != repair.path);
        overwrites.extend(self.repairs.iter().filter(is_untouched).cloned());
        overwrites
    }

    /// Whether undoing these pieces leaves a file that does not parse, though both of its versions do.
    pub fn breaks_syntax(&self, pieces: &[Piece]) -> bool {
        let parses = |file: &SourceFile| file.syntax().iter().all(|syntax| !syntax.tree.root_node().has_error());
        self.by_file(pieces).any(|(file, places)| match &file.difference {
            Difference::Text(it) => parses(&it.now) && parses(&it.then) && !parses(&it.undone(&places)),
            _ => false,
        })
    }

    /// The edits that undo the pieces, if there are such.
    pub fn edits(&self, source: &Source, pieces: &[Piece]) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for (File { path, is_editable, difference }, places) in self.by_file(pieces) {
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

    pub fn are_on_same_lines(&self, some: &[Piece], others: &[Piece]) -> bool {
        let lines = |pieces: &[Piece]| pieces.iter().map(|it| (it.file, self.lines(it))).collect::<BTreeSet<_>>();
        lines(some) == lines(others)
    }

    /// What the pieces changed, as a clause.
    pub fn describe(&self, pieces: &[Piece]) -> String {
        const NAMED: usize = 3;
        let mut clauses: Vec<String> = pieces.iter().take(NAMED).map(|piece| self.clause(piece)).collect();
        if pieces.len() > NAMED {
            clauses.push(format!("{} more changed with that", pieces.len() - NAMED));
        }
        clauses.join(", and ")
    }

    fn clause(&self, piece: &Piece) -> String {
        let File { path, difference, .. } = &self.files[piece.file];
        let line = self.lines(piece).map_or(1, |(first, _)| first);
        match (difference, self.texts(piece).map(|(now, then)| (excerpt(now), excerpt(then)))) {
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

    /// The first and last of today's lines that the piece is on.
    fn lines(&self, piece: &Piece) -> Option<(usize, usize)> {
        let (now, range) = (&self.versions(piece.file)?.now, &piece.place.as_ref()?.removed);
        Some((now.line_of(range.start), now.line_of(range.end.saturating_sub(1).max(range.start))))
    }

    /// Each file that has pieces, with their places in order.
    fn by_file<'a>(&'a self, pieces: &'a [Piece]) -> impl Iterator<Item = (&'a File, Vec<&'a Place>)> {
        let mut places = BTreeMap::<usize, Vec<&Place>>::new();
        pieces.iter().for_each(|piece| places.entry(piece.file).or_default().extend(&piece.place));
        places.into_iter().map(|(file, mut places)| {
            places.sort_by_key(|place| (place.removed.start, place.added.start));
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

fn excerpt(text: &str) -> Option<String> {
    const LONGEST: usize = 80;
    let words = redact::text(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = words.char_indices().nth(LONGEST).map(|(at, _)| format!("{}…", &words[..at]));
    Some(cut.unwrap_or(words)).filter(|words| !words.is_empty())
}
