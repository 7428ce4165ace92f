//! The project's files, read and parsed once.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::config::Config;
use crate::patch::Overwrite;

/// Cheap to clone. Paths are relative to the project's folder, with `/` between their parts.
#[derive(Clone)]
pub struct Source {}

pub struct SourceFile {
    pub path: String,
    /// Decoded, with its line ends as they are on disk.
    pub text: String,
    pub language: Language,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// Also templates and Vue or Svelte components.
    Html,
    Css,
    /// With JSX.
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Json,
    Other,
}

/// A stretch of a file in one language: the whole file, or a `<script>` or `<style>` in markup.
pub struct Syntax {
    pub language: Language,
    /// Its byte offsets are those of the whole file.
    pub tree: tree_sitter::Tree,
}

impl Source {
    /// Lists the project's files. Each is read when first asked for.
    pub fn load(config: &Config) -> Result<Source> {
        unimplemented!()
    }

    /// Every file, sorted, whether or not a proposer may read it.
    pub fn paths(&self) -> &[String] {
        unimplemented!()
    }

    /// Whether `gate.allow` covers the file.
    pub fn is_editable(&self, path: &str) -> bool {
        unimplemented!()
    }

    /// Whether `gate.allow` or `gate.context` covers the file.
    pub fn is_readable(&self, path: &str) -> bool {
        unimplemented!()
    }

    /// `None` for a file that is missing, binary or too large.
    pub fn file(&self, path: &str) -> Option<Arc<SourceFile>> {
        unimplemented!()
    }

    /// The project as it is with these files changed.
    pub fn with(&self, overwrites: &[Overwrite]) -> Source {
        unimplemented!()
    }
}

impl SourceFile {
    pub fn new(path: &str, text: String) -> SourceFile {
        unimplemented!()
    }

    /// The file's own tree first, then those of embedded scripts and styles. Empty for other languages.
    pub fn syntax(&self) -> &[Syntax] {
        unimplemented!()
    }

    /// The line, from 1, that holds this byte.
    pub fn line_of(&self, offset: usize) -> usize {
        unimplemented!()
    }

    /// The bytes of a line, from 1, without its line end.
    pub fn line_range(&self, line: usize) -> std::ops::Range<usize> {
        unimplemented!()
    }
}

/// The absolute paths of the files and symbolic links that a copy of the app holds, sorted: those under
/// `config.root()` but for `.git`, git-ignored paths, `config.excluded` and run folders.
pub fn list_files(config: &Config) -> Result<Vec<PathBuf>> {
    unimplemented!()
}

/// One hash over the names and contents of [`list_files`].
pub fn tree_sha256(config: &Config) -> Result<String> {
    unimplemented!()
}
