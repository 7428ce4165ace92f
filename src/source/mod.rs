//! The project's files, read and parsed once.

pub mod change;
mod file;
pub mod language;
mod listing;
pub mod map;
mod markup;
mod patterns;
pub mod reading;
pub mod syntax;
pub mod template;

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

pub use self::file::SourceFile;
pub use self::language::Language;
pub use self::listing::list_files;
use self::patterns::Patterns;
pub use self::syntax::Syntax;
use crate::base::input::MEGABYTE;
use crate::data::config::Config;
use crate::data::patch::Overwrite;

/// Larger files are bundles or data, which nobody edits by hand.
pub const MAX_FILE_BYTES: u64 = 4 * MEGABYTE;

/// Cheap to clone. Paths are relative to the project's folder, with `/` between their parts.
#[derive(Clone)]
pub struct Source {
    disk: Arc<Disk>,
    paths: Arc<[String]>,
    /// Files that differ from the disk. `None` is one that was removed or is no longer text.
    changed: Arc<BTreeMap<String, Option<Arc<SourceFile>>>>,
}

struct Disk {
    folder: PathBuf,
    root: PathBuf,
    paths: Arc<[String]>,
    allow: Patterns,
    context: Patterns,
    read: Mutex<HashMap<String, Option<Arc<SourceFile>>>>,
}

impl Source {
    /// Lists the project's files. Each is read when first asked for.
    pub fn load(config: &Config) -> Result<Source> {
        let folder = config.folder.canonicalize().unwrap_or_else(|_| config.folder.clone());
        let mut paths: Vec<String> = list_files(config)?.iter().filter_map(|path| relative(&folder, path)).collect();
        paths.sort();
        let disk = Disk {
            folder,
            root: config.root(),
            paths: paths.into(),
            allow: Patterns::new("gate.allow", &config.gate.allow)?,
            context: Patterns::new("gate.context", &config.gate.context)?,
            read: Mutex::default(),
        };
        Ok(Source { paths: disk.paths.clone(), disk: Arc::new(disk), changed: Arc::default() })
    }

    /// Every file, sorted, whether or not a proposer may read it.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    pub fn contains(&self, path: &str) -> bool {
        position(&self.paths, path).is_ok()
    }

    /// Whether `gate.allow` covers the file.
    pub fn is_editable(&self, path: &str) -> bool {
        self.disk.allow.covers(path)
    }

    /// Whether `gate.allow` or `gate.context` covers the file.
    pub fn is_readable(&self, path: &str) -> bool {
        self.is_editable(path) || self.disk.context.covers(path)
    }

    /// Whether the file is in a folder of libraries. A team that names that folder in `gate.allow` works on them.
    pub fn is_vendored(&self, path: &str) -> bool {
        let is_library = |part: &&str| ["node_modules", "bower_components", "vendor", "site-packages"].contains(part);
        let is_worked_on = |folder: &str| self.is_editable(path) && self.disk.allow.names(folder);
        path.split('/').filter(is_library).any(|folder| !is_worked_on(folder))
    }

    /// `None` for a file that is missing, binary or too large, and for a link to anything but another listed file.
    pub fn file(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.changed.get(path).cloned().unwrap_or_else(|| self.disk.file(path))
    }

    /// The project as it is with these files changed.
    pub fn with(&self, overwrites: &[Overwrite]) -> Source {
        let mut changed = (*self.changed).clone();
        let mut paths = self.paths.clone();
        for Overwrite { path, bytes } in overwrites {
            match (position(&paths, path), bytes) {
                (Ok(at), None) => paths = [&paths[..at], &paths[at + 1..]].concat().into(),
                (Err(at), Some(_)) => paths = [&paths[..at], std::slice::from_ref(path), &paths[at..]].concat().into(),
                _ => {}
            }
            let file = bytes.as_ref().and_then(|bytes| SourceFile::decode(path, bytes));
            changed.insert(path.clone(), file.map(Arc::new));
        }
        Source { disk: self.disk.clone(), paths, changed: Arc::new(changed) }
    }

    /// The project without the changes of [`Source::with`].
    pub fn on_disk(&self) -> Source {
        Source { disk: self.disk.clone(), paths: self.disk.paths.clone(), changed: Arc::default() }
    }

    /// The files that [`Source::with`] has changed.
    pub fn changed_paths(&self) -> impl Iterator<Item = &str> {
        self.changed.keys().map(String::as_str)
    }

    /// Where the file is on disk. Links are not followed.
    pub fn absolute(&self, path: &str) -> PathBuf {
        absolute(&self.disk.folder, path)
    }
}

impl Disk {
    fn file(&self, path: &str) -> Option<Arc<SourceFile>> {
        position(&self.paths, path).ok()?;
        let cache = || self.read.lock();
        if let Some(file) = cache().get(path) {
            return file.clone();
        }
        let file = self.read_file(path).map(Arc::new);
        cache().entry(path.to_owned()).or_insert(file).clone()
    }

    fn read_file(&self, path: &str) -> Option<SourceFile> {
        // A link must not show a proposer what the listing leaves out, such as hidden journeys or an ignored `.env`.
        let target = self.folder.join(path).canonicalize().ok().filter(|target| target.starts_with(&self.root))?;
        position(&self.paths, &relative(&self.folder, &target)?).ok()?;
        target.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES)?;
        SourceFile::decode(path, &std::fs::read(target).ok()?)
    }
}

fn position(paths: &[String], path: &str) -> Result<usize, usize> {
    paths.binary_search_by(|known| known.as_str().cmp(path))
}

/// The way from `folder` to `path`, both absolute. `None` for a name that is not Unicode.
pub fn relative(folder: &Path, path: &Path) -> Option<String> {
    let (up, rest) = folder.ancestors().enumerate().find_map(|(up, base)| Some((up, path.strip_prefix(base).ok()?)))?;
    Some("../".repeat(up) + rest.to_str()?)
}

/// `path` below `folder`, with `.` and `..` resolved and without following links.
pub fn absolute(folder: &Path, path: &str) -> PathBuf {
    let mut resolved = folder.to_owned();
    for part in Path::new(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
    }
    resolved
}

#[cfg(test)]
pub mod testing {
    use super::*;

    /// A project on disk in which every file may be edited.
    pub struct Project {
        pub config: Config,
        _folder: tempfile::TempDir,
    }

    impl Project {
        pub fn new<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Project {
            let temporary = tempfile::tempdir().unwrap();
            let folder = temporary.path().canonicalize().unwrap();
            let mut config = Config { path: folder.join(crate::data::config::FILE_NAME), folder, ..Config::default() };
            config.gate.allow = vec!["**".into()];
            let project = Project { config, _folder: temporary };
            files.iter().for_each(|(path, bytes)| project.write(path, bytes));
            project
        }

        pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
            let path = self.config.folder.join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }

        pub fn source(&self) -> Source {
            Source::load(&self.config).unwrap()
        }

        /// Runs git in the project's folder, untouched by the user's own settings, and returns what it printed.
        pub fn git(&self, arguments: &[&str]) -> Vec<u8> {
            let output = std::process::Command::new("git")
                .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
                .args(arguments)
                .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")])
                .current_dir(&self.config.folder)
                .output()
                .unwrap();
            assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
            output.stdout
        }

        pub fn commit(&self) {
            self.git(&["init", "-q", "-b", "main"]);
            self.git(&["add", "-A"]);
            self.git(&["commit", "-q", "--allow-empty", "-m", "Change things"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::testing::Project;
    use super::*;

    #[test]
    fn changes_are_seen_without_touching_the_disk() {
        let project = Project::new(&[("a.js", "one"), ("c.js", "three")]);
        let overwrite =
            |path: &str, text: Option<&str>| Overwrite { path: path.into(), bytes: text.map(|text| text.into()) };
        let source = project.source().with(&[overwrite("b.js", Some("two")), overwrite("c.js", None)]);
        assert_eq!(source.paths(), ["a.js", "b.js"]);
        assert_eq!(source.file("b.js").unwrap().text, "two");
        assert!(source.file("c.js").is_none());
        assert_eq!(source.on_disk().file("c.js").unwrap().text, "three");
    }

    #[test]
    fn a_folder_of_libraries_is_the_teams_own_once_the_gate_names_it() {
        let mut project = Project::new(&[("a.js", "")]);
        assert!(project.source().is_vendored("static/vendor/chart.js"));
        project.config.gate.allow.push("static/vendor/**".into());
        assert!(!project.source().is_vendored("static/vendor/chart.js"));
        assert!(project.source().is_vendored("static/vendor/node_modules/a.js"));
    }

    #[test]
    fn a_link_reveals_only_files_that_are_listed() {
        let project = Project::new(&[(".gitignore", ".env"), (".env", "KEY=1"), ("real.js", "shared")]);
        std::os::unix::fs::symlink(".env", project.config.folder.join("leak.js")).unwrap();
        std::os::unix::fs::symlink("real.js", project.config.folder.join("alias.js")).unwrap();
        let source = project.source();
        assert!(source.file("leak.js").is_none());
        assert_eq!(source.file("alias.js").unwrap().text, "shared");
    }

    #[test]
    fn files_above_the_project_in_a_monorepo_have_paths_that_go_up() {
        let mut project = Project::new(&[("apps/web/a.js", "app"), ("packages/ui/b.js", "shared")]);
        project.config.folder.push("apps/web");
        project.config.app.root = Some("../..".into());
        let source = project.source();
        assert_eq!(source.paths(), ["../../packages/ui/b.js", "a.js"]);
        assert_eq!(source.file("../../packages/ui/b.js").unwrap().text, "shared");
    }
}
