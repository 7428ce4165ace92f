//! The scratch copy that an agent edits, and the edits that it amounts to.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::scratch::Scratch;
use crate::base::{hash, redact};
use crate::data::config::Config;
use crate::data::journey::Journey;
use crate::data::patch::Edit;
use crate::data::record::Refusal;
use crate::source::{self, Source, SourceFile};

pub struct Workspace {
    scratch: Scratch,
    /// The project's config, with its paths in the copy.
    config: Config,
    /// The hash of each file as the agent found it.
    given: BTreeMap<String, String>,
}

impl Workspace {
    /// Copies the app and the visible journeys, but no history, and no link that leads out of the copy.
    pub fn new(config: &Config, source: &Source, journeys: &[Journey], brief: &str) -> Result<Workspace> {
        let scratch = Scratch::new()?;
        let (root, project) = (config.root(), source.absolute(""));
        let folder = scratch.path().join("app").join(project.strip_prefix(&root)?);
        fs::create_dir_all(&folder)?;
        let mut given = BTreeMap::new();
        let journeys = journeys.iter().filter_map(|journey| Some(&journey.position.as_ref()?.file));
        for path in source.paths().iter().chain(journeys) {
            let (original, copy) = (source.absolute(path), source::absolute(&folder, path));
            let Some(bytes) = content(source, path).filter(|_| original.starts_with(&root)) else { continue };
            write(&copy, &bytes, &original).with_context(|| format!("cannot copy {path} for the agent"))?;
            given.insert(path.clone(), hash::sha256(bytes));
        }
        let workspace = Workspace { scratch, config: Config { folder, excluded: Vec::new(), ..config.clone() }, given };
        fs::write(workspace.evidence(), brief)?;
        Ok(workspace)
    }

    pub fn folder(&self) -> &Path {
        &self.config.folder
    }

    /// The folder above the copy, for files that are not part of it.
    pub fn outside(&self) -> &Path {
        self.scratch.path()
    }

    pub fn evidence(&self) -> PathBuf {
        self.outside().join("evidence.md")
    }

    /// What the agent changed. The inner error is for a change that no edit can stand for.
    pub fn edits(&self, source: &Source) -> Result<Result<Vec<Edit>, Refusal>> {
        let listed = source::list_files(&self.config)?;
        let listed = listed.iter().filter_map(|file| source::relative(self.folder(), file));
        let added: Vec<String> = listed.filter(|path| !self.given.contains_key(path) && !is_litter(path)).collect();
        let mut edits = Vec::new();
        for path in self.given.keys().chain(&added) {
            let copy = source::absolute(self.folder(), path);
            let bytes = copy.symlink_metadata().is_ok_and(|it| it.is_file()).then(|| fs::read(&copy)).transpose()?;
            if bytes.as_ref().is_some_and(|bytes| self.given.get(path) == Some(&hash::sha256(bytes))) {
                continue;
            }
            let Some(after) = bytes.and_then(|bytes| SourceFile::decode(path, &bytes)) else {
                let fault = "was deleted or is no longer text, and a patch may only change or add text files";
                return Ok(Err(Refusal::of_file("file-operation", path, fault)));
            };
            let before = content(source, path).and_then(|bytes| SourceFile::decode(path, &bytes));
            edits.extend(Edit::between_files(before.as_ref(), &after));
        }
        Ok(Ok(edits))
    }
}

/// The file as the agent may see it. A link counts as the listed file that it leads to.
fn content(source: &Source, path: &str) -> Option<Vec<u8>> {
    let original = source.absolute(path);
    if original.is_symlink() || source.changed_paths().any(|changed| changed == path) {
        return source.file(path)?.bytes();
    }
    let bytes = fs::read(&original).ok()?;
    let is_env_file = original.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".env"));
    (!is_env_file || !redact::holds_secret(&String::from_utf8_lossy(&bytes))).then_some(bytes)
}

fn write(copy: &Path, bytes: &[u8], original: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    fs::create_dir_all(copy.parent().unwrap_or(copy))?;
    fs::write(copy, bytes)?;
    let mode = original.metadata().map_or(0, |metadata| metadata.permissions().mode());
    fs::set_permissions(copy, fs::Permissions::from_mode(mode & 0o777 | 0o600))
}

/// What tools leave behind: their own dotfiles, caches, installed packages and backups.
fn is_litter(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.') && part != ".." || matches!(part, "__pycache__" | "node_modules"))
        || [".orig", ".bak", ".log", "~"].iter().any(|ending| path.ends_with(ending))
}
