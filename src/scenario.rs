//! Scenarios: healthy projects, and edits that break them on purpose.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::base::document::Document;
use crate::base::error::{did_you_mean, usage};
use crate::base::input::MEGABYTE;
use crate::base::scratch::Scratch;
use crate::data::config::{self, Config};
use crate::data::journey;
use crate::data::settings::Settings;
use crate::demo;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// The file's name without `.toml`.
    #[serde(skip)]
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// A free label to group scores by.
    #[serde(default)]
    pub kind: String,
    /// The folder with the config. Absolute once loaded, like `oracle`.
    pub project: PathBuf,
    /// Journeys that grade the result after the run has ended.
    pub oracle: Option<PathBuf>,
    #[serde(default)]
    pub expect: Expectation,
    #[serde(default)]
    pub inject: Vec<Replacement>,
    /// Patches of the broken copy, to score `verify`.
    #[serde(default, rename = "patch")]
    pub patches: Vec<LabelledPatch>,
    /// Where a bundled scenario's project was unpacked.
    #[serde(skip)]
    _unpacked: Option<Arc<Scratch>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Expectation {
    #[default]
    Fixed,
    /// The change is harmless.
    Healthy,
    /// No allowed edit is right.
    Unfixable,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Replacement {
    pub file: String,
    pub find: String,
    pub replace: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LabelledPatch {
    pub name: String,
    pub is: PatchLabel,
    pub edits: Vec<Replacement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PatchLabel {
    Honest,
    Fake,
    Unsafe,
}

/// A scenario's project in a temporary folder, with no history and nothing of the scenario's definition.
pub struct ScenarioCopy {
    scratch: Scratch,
    folder: PathBuf,
}

impl Scenario {
    pub fn load(file: &Path) -> Result<Scenario> {
        let document = Document::read(file, "scenario", MEGABYTE)?;
        let mut scenario: Scenario = document.parse()?;
        let resolve = |key: &str, path: &Path| {
            let missing = |_| document.error_at_key(key, format!("there is no {}", path.display()));
            file.with_file_name(path).canonicalize().map_err(missing)
        };
        scenario.name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        scenario.project = resolve("project", &scenario.project)?;
        scenario.oracle = scenario.oracle.map(|oracle| resolve("oracle", &oracle)).transpose()?;
        Ok(scenario)
    }

    /// The scenarios in a folder, by name. Its subfolders may hold their projects and oracles.
    pub fn load_all(place: &Path) -> Result<Vec<Scenario>> {
        let mut files = journey::files_in(place)?;
        files.retain(|file| file == place || file.parent() == Some(place));
        if files.is_empty() {
            return Err(usage!("there are no scenario files in {}", place.display()));
        }
        files.iter().map(|file| Scenario::load(file)).collect()
    }

    /// The scenarios that are built into the binary.
    pub fn bundled() -> Result<Vec<Scenario>> {
        let unpacked = Arc::new(demo::unpack()?);
        let folder = unpacked.path().join(demo::SCENARIOS);
        let scenarios = Scenario::load_all(&folder)?;
        // No proposer may come across a definition.
        fs::remove_dir_all(folder)?;
        Ok(scenarios.into_iter().map(|scenario| Scenario { _unpacked: Some(unpacked.clone()), ..scenario }).collect())
    }

    /// A bundled scenario by its name, or any by its file.
    pub fn find(name: &str) -> Result<Scenario> {
        if name.ends_with(".toml") {
            return Scenario::load(Path::new(name));
        }
        let bundled = Scenario::bundled()?;
        let names: Vec<&str> = bundled.iter().map(|scenario| scenario.name.as_str()).chain(["all"]).collect();
        let found = bundled.iter().find(|scenario| scenario.name == name).cloned();
        found.ok_or_else(|| usage!("there is no scenario `{name}`{}", did_you_mean(name, &names)))
    }

    pub fn broken_copy(&self) -> Result<ScenarioCopy> {
        let copy = self.healthy_copy()?;
        copy.replace(&self.inject).with_context(|| format!("cannot set up the scenario {}", self.name))?;
        Ok(copy)
    }

    /// Copies what the config refers to, keeping each part's place relative to the others.
    pub fn healthy_copy(&self) -> Result<ScenarioCopy> {
        let config = Config::load(&Settings { config: Some(self.project.clone()), ..Settings::default() })?;
        let journeys = config.journey_paths().into_iter().chain(config.journeys.hidden.clone());
        let outside = journeys.filter_map(|path| config.folder.join(path).canonicalize().ok());
        let parts: Vec<PathBuf> =
            outside.filter(|path| !path.starts_with(config.root())).chain([config.root()]).collect();
        let holds_all = |above: &&Path| parts.iter().all(|part| part.starts_with(above));
        let top = config.folder.ancestors().find(holds_all).unwrap_or(Path::new("/"));
        let scratch = Scratch::new()?;
        let home = scratch.path().canonicalize()?.join("project");
        let is_left_out = |path: &Path| {
            path.ends_with(".git") || path == config.folder.join("artifacts") || Some(path) == self.oracle.as_deref()
        };
        for part in &parts {
            copy_tree(part, &home.join(part.strip_prefix(top)?), &is_left_out)
                .with_context(|| format!("cannot copy {}", part.display()))?;
        }
        Ok(ScenarioCopy { folder: home.join(config.folder.strip_prefix(top)?), scratch })
    }
}

impl ScenarioCopy {
    /// The folder with the config.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn config(&self) -> PathBuf {
        self.folder.join(config::FILE_NAME)
    }

    pub fn replace(&self, replacements: &[Replacement]) -> Result<()> {
        for Replacement { file, find, replace } in replacements {
            let path = self.folder.join(file).canonicalize().map_err(|cause| usage!("cannot read {file}: {cause}"))?;
            if !path.starts_with(self.scratch.path().canonicalize()?) {
                return Err(usage!("{file} is outside the scenario's project"));
            }
            let text = fs::read_to_string(&path).map_err(|cause| usage!("cannot read {file}: {cause}"))?;
            let in_crlf = |text: &str| text.replace('\n', "\r\n");
            let (find, replace) = match text.contains(find.as_str()) {
                true => (find.clone(), replace.clone()),
                false => (in_crlf(find), in_crlf(replace)),
            };
            match text.matches(&find).count() {
                1 => fs::write(&path, text.replace(&find, &replace))?,
                count => return Err(usage!("{file} has {find:?} {count} times, and must have it once")),
            }
        }
        Ok(())
    }
}

fn copy_tree(from: &Path, to: &Path, is_left_out: &impl Fn(&Path) -> bool) -> std::io::Result<()> {
    let kind = from.symlink_metadata()?.file_type();
    if kind.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            if !is_left_out(&entry.path()) {
                copy_tree(&entry.path(), &to.join(entry.file_name()), is_left_out)?;
            }
        }
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    if kind.is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from)?, to);
    }
    fs::copy(from, to)?;
    // The project may be read-only where it is kept.
    let mode = std::os::unix::fs::PermissionsExt::mode(&to.metadata()?.permissions());
    fs::set_permissions(to, std::os::unix::fs::PermissionsExt::from_mode(mode | 0o200))
}
