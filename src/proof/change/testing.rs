//! Patches made from a few lines of text, for unit tests.

use super::Change;
use crate::data::patch::Edit;
use crate::gate::{self, GatedPatch};
use crate::source::Source;
use crate::source::testing::Project;

pub struct Patched {
    _project: Project,
    source: Source,
    patch: GatedPatch,
}

impl Patched {
    pub fn new(path: &str, text: &str, find: &str, replacement: &str) -> Patched {
        Patched::among(&[(path, text)], find, replacement)
    }

    /// The first file is the one that is patched.
    pub fn among(files: &[(&str, &str)], find: &str, replacement: &str) -> Patched {
        let mut project = Project::new(files);
        project.config.gate.inline_scripts = true;
        project.config.gate.max_edits = 10;
        let source = project.source();
        let edit = Edit { file_path: files[0].0.into(), find_text: find.into(), replace_text: replacement.into() };
        let patch = gate::judge(&project.config, &source, &[edit]).unwrap();
        Patched { _project: project, source, patch }
    }

    pub fn change(&self) -> Change<'_> {
        Change::new(&self.source, self.patch.files())
    }
}
