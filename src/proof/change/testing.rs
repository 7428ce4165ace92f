//! Patches made from a few lines of text, for unit tests.

use std::fs;

use super::Change;
use crate::config::Config;
use crate::gate::{self, GatedPatch};
use crate::patch::Edit;
use crate::source::Source;

pub struct Patched {
    _folder: tempfile::TempDir,
    source: Source,
    patch: GatedPatch,
}

impl Patched {
    pub fn new(path: &str, text: &str, find: &str, replacement: &str) -> Patched {
        Patched::among(&[(path, text)], find, replacement)
    }

    /// The first file is the one that is patched.
    pub fn among(files: &[(&str, &str)], find: &str, replacement: &str) -> Patched {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            fs::write(folder.path().join(path), text).unwrap();
        }
        let mut config = Config { folder: folder.path().canonicalize().unwrap(), ..Config::default() };
        config.gate.allow = vec!["*".to_owned()];
        config.gate.inline_scripts = true;
        config.gate.max_edits = 10;
        let source = Source::load(&config).unwrap();
        let edit = Edit { file_path: files[0].0.into(), find_text: find.into(), replace_text: replacement.into() };
        let patch = gate::judge(&config, &source, &[edit]).unwrap();
        Patched { _folder: folder, source, patch }
    }

    pub fn change(&self) -> Change<'_> {
        Change::new(&self.source, self.patch.files())
    }
}
