//! The readable files of a project, as tags, syntax nodes and string literals that know where they stand.

mod document;
mod node;
mod span;
mod tag;
mod trigrams;
pub mod words;

use std::cell::OnceCell;
use std::collections::BTreeMap;

pub use document::Document;
pub use node::{Call, Node};
pub use span::Span;
pub use tag::{Attribute, Tag};

use crate::source::Source;

/// The files that proposers may read. Nothing else can be reached through it but the names of files.
pub struct Project<'a> {
    pub source: &'a Source,
    documents: BTreeMap<&'a str, OnceCell<Option<Document>>>,
}

impl<'a> Project<'a> {
    pub fn new(source: &'a Source) -> Self {
        let readable = source.paths().iter().filter(|path| source.is_readable(path));
        Project { source, documents: readable.map(|path| (path.as_str(), OnceCell::new())).collect() }
    }

    pub fn document(&self, path: &str) -> Option<&Document> {
        self.documents.get(path)?.get_or_init(|| self.read(path)).as_ref()
    }

    fn read(&self, path: &str) -> Option<Document> {
        Some(Document::new(self.source.file(path)?, self.source.is_editable(path), self.source.is_vendored(path)))
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.documents.iter().filter_map(|(path, cell)| cell.get_or_init(|| self.read(path)).as_ref())
    }

    /// The documents that the project's own people write, unlike libraries and minified bundles.
    pub fn authored(&self) -> impl Iterator<Item = &Document> {
        self.documents().filter(|document| document.authored)
    }

    /// A plain search comes first wherever it can, since parsing every file of a large project is too slow.
    pub fn containing<'s>(&'s self, needle: &str) -> Vec<&'s Document> {
        self.authored().filter(|document| document.may_hold(needle) && document.text().contains(needle)).collect()
    }
}
