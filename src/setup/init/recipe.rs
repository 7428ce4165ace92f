//! What `init` learns from a folder, and the short config that it writes from that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml::Value;

use crate::base::input::{self, MEGABYTE};
use crate::data::config::Config;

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
    "playwright",
    "cypress",
    "__tests__",
    "__pycache__",
];
const MOST_FILES: usize = 50_000;

#[derive(Default)]
pub struct Recipe {
    /// With its article: "a Vite app".
    pub kind: &'static str,
    app: Vec<(&'static str, Value, &'static str)>,
    pub allow: Vec<String>,
    pub timeout_ms: Option<u64>,
    /// The config of a Playwright suite.
    pub suite: Option<String>,
    pub installs_node_packages: bool,
    include: Vec<String>,
    setup: Vec<String>,
    /// What the user should hear.
    pub advice: Vec<String>,
}

impl Recipe {
    pub fn new(kind: &'static str) -> Recipe {
        Recipe { kind, ..Recipe::default() }
    }

    /// Adds a key to `[app]`.
    pub fn set(&mut self, key: &'static str, value: impl Into<Value>, comment: &'static str) {
        self.app.push((key, value.into(), comment));
    }

    pub fn has(&self, wanted: &str) -> bool {
        self.app.iter().any(|(key, ..)| *key == wanted)
    }

    pub fn remove(&mut self, unwanted: &str) {
        self.app.retain(|(key, ..)| *key != unwanted);
    }

    pub fn add_to_setup(&mut self, command: String) {
        self.setup.push(command);
    }

    /// Takes those of the git-ignored `paths` that are here. Where none is, as in a fresh checkout, `make` makes them.
    pub fn install(&mut self, folder: &Folder, mut paths: Vec<String>, make: &str) {
        paths.retain(|path| folder.has(path));
        self.setup.push(paths.first().map_or(make.to_owned(), |path| format!("test -e {path} || {make}")));
        self.include.extend(paths);
    }

    /// Takes the `.env` files that git ignores, apart from those for production.
    pub fn add_env_files(&mut self, folder: &Folder) {
        let names =
            [".env", ".env.local", ".env.development", ".env.development.local", ".env.test", ".env.test.local"];
        let mut example = [".env.example", ".env.sample", ".env.template"].into_iter().find(|it| folder.has(it));
        for name in names.into_iter().filter(|name| folder.path.join(name).is_file() && !folder.is_copied(name)) {
            match example.take() {
                Some(example) => self.install(folder, vec![name.into()], &format!("cp {example} {name}")),
                None => self.include.push(name.into()),
            }
            self.advice.push(format!("Copies of the app get your {name}, and its secrets are masked in all output."));
        }
    }

    pub fn to_toml(&self) -> String {
        let mut text =
            "# How proofloop serves this app. `proofloop schema config` describes every key.\n\n[app]\n".to_owned();
        if !self.include.is_empty() {
            text += &format!("include = {} # git-ignored, but the app needs it\n", Value::from(self.include.clone()));
        }
        let setup = match &self.setup[..] {
            [only] => only.clone(),
            several => several.iter().map(|command| format!("({command})")).collect::<Vec<_>>().join(" && "),
        };
        if !setup.is_empty() {
            text += &format!("setup = {} # once; it may use the network\n", Value::from(setup));
        }
        for (key, value, comment) in &self.app {
            text += &format!("{key} = {value} # {comment}\n");
        }
        if let Some(timeout_ms) = self.timeout_ms {
            text +=
                &format!("\n[journeys]\ntimeout_ms = {timeout_ms} # a dev server compiles a page on its first visit\n");
        }
        if let Some(config) = &self.suite {
            let served =
                if self.has("start") || self.has("static") { "" } else { ", and its webServer starts the app" };
            let config = Value::from(config.as_str());
            text += &format!("\n[[journeys.playwright]]\nconfig = {config} # each test counts as a journey{served}\n");
        }
        let allow = Value::from(self.allow.clone());
        text + &format!(
            "\n[gate]\n# The only files that a repair may edit.\nallow = {allow}\n\
             max_edits = 20 # the separate places that a patch may change\n\
             max_chars = 5000 # what it may remove or add in one place\n"
        )
    }
}

/// A project's folder, and the files in it that look like its own source.
pub struct Folder {
    pub path: PathBuf,
    /// Relative, the shallowest first.
    pub sources: Vec<String>,
    /// All that a copy gets unasked, by absolute path.
    copied: Vec<PathBuf>,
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
        let config = Config { folder: path.to_owned(), ..Config::default() };
        Folder { path: path.to_owned(), sources, copied: crate::source::list_files(&config).unwrap_or_default() }
    }

    /// Whether the file is here and a fresh checkout has it too. One above the folder is taken to be.
    pub fn is_copied(&self, path: &str) -> bool {
        let real = self.path.canonicalize().map(|folder| folder.join(path));
        self.has(path) && (path.starts_with("..") || real.is_ok_and(|real| self.copied.contains(&real)))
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
