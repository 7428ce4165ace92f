//! What `init` learns from a folder, and the short config that it writes from that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml::Value;

use crate::base::input::{self, MEGABYTE};

/// Folders that hold nothing for a repair to edit.
const NOT_SOURCE: &[&str] = &[
    "node_modules",
    "vendor",
    "dist",
    "build",
    "out",
    "coverage",
    "artifacts",
    "acceptance",
    "migrations",
    "instance",
    "test",
    "tests",
    "e2e",
    "cypress",
    "__tests__",
    "__pycache__",
];
const MOST_FILES: usize = 50_000;

pub struct Recipe {
    /// With its article: "a Vite app".
    pub kind: &'static str,
    app: Vec<(&'static str, Value, &'static str)>,
    pub allow: Vec<String>,
    pub timeout_ms: Option<u64>,
    /// A `[[journeys.command]]` table, which may be commented out.
    pub suite: Option<String>,
    /// What the user should hear.
    pub advice: Vec<String>,
}

impl Recipe {
    pub fn new(kind: &'static str) -> Recipe {
        Recipe { kind, app: Vec::new(), allow: Vec::new(), timeout_ms: None, suite: None, advice: Vec::new() }
    }

    /// Adds a key to `[app]`.
    pub fn set(&mut self, key: &'static str, value: impl Into<Value>, comment: &'static str) {
        self.app.push((key, value.into(), comment));
    }

    pub fn has(&self, wanted: &str) -> bool {
        self.app.iter().any(|(key, ..)| *key == wanted)
    }

    pub fn to_toml(&self) -> String {
        let mut text =
            "# How proofloop serves this app. `proofloop schema config` describes every key.\n\n[app]\n".to_owned();
        for (key, value, comment) in &self.app {
            text += &format!("{key} = {value} # {comment}\n");
        }
        if let Some(timeout_ms) = self.timeout_ms {
            text +=
                &format!("\n[journeys]\ntimeout_ms = {timeout_ms} # a dev server compiles a page on its first visit\n");
        }
        if let Some(suite) = &self.suite {
            text += &format!("\n{suite}");
        }
        let allow = Value::from(self.allow.clone());
        text + &format!("\n[gate]\n# The only files that a repair may edit.\nallow = {allow}\n")
    }
}

/// A project's folder, and the files in it that look like its own source.
pub struct Folder {
    pub path: PathBuf,
    /// Relative, the shallowest first.
    pub sources: Vec<String>,
}

impl Folder {
    pub fn at(path: &Path) -> Folder {
        let mut walk = ignore::WalkBuilder::new(path);
        walk.require_git(false).parents(false).filter_entry(|entry| {
            let is_environment = entry.path().join("pyvenv.cfg").exists();
            entry.depth() == 0 || !(is_environment || NOT_SOURCE.iter().any(|name| entry.file_name() == *name))
        });
        let files = walk.build().flatten().filter(|entry| entry.path().is_file()).take(MOST_FILES);
        let mut sources: Vec<String> =
            files.filter_map(|entry| Some(entry.path().strip_prefix(path).ok()?.to_str()?.to_owned())).collect();
        sources.retain(|file| ![".config.", ".test.", ".spec.", ".min."].iter().any(|mark| file.contains(mark)));
        sources.sort_by_cached_key(|file| (file.matches('/').count(), file.clone()));
        Folder { path: path.to_owned(), sources }
    }

    pub fn has(&self, path: &str) -> bool {
        self.path.join(path).exists()
    }

    /// Empty for a file that cannot be read.
    pub fn read(&self, path: &str) -> String {
        input::read_text(&self.path.join(path), "file", 4 * MEGABYTE).unwrap_or_default()
    }

    /// One glob for each top folder under `within` that has source with these extensions, and one for loose files.
    pub fn globs(&self, within: &str, extensions: &[&str]) -> Vec<String> {
        let prefix = if within == "." { String::new() } else { format!("{within}/") };
        let mut found: std::collections::BTreeMap<String, BTreeSet<&str>> = Default::default();
        for file in self.sources.iter().filter_map(|file| file.strip_prefix(&prefix)) {
            let Some((_, extension)) = file.rsplit_once('.').filter(|(_, it)| extensions.contains(it)) else {
                continue;
            };
            let stem = file.split_once('/').map_or("*".to_owned(), |(top, _)| format!("{}/**/*", globset::escape(top)));
            found.entry(stem).or_default().insert(extension);
        }
        let glob = |(stem, extensions): (String, BTreeSet<&str>)| match Vec::from_iter(extensions)[..] {
            [only] => format!("{prefix}{stem}.{only}"),
            ref several => format!("{prefix}{stem}.{{{}}}", several.join(",")),
        };
        found.into_iter().map(glob).collect()
    }
}
