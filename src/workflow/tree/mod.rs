//! The working tree as a change to an earlier revision, read once. Edits that go on meanwhile do not disturb a run.

mod checkout;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

pub use self::checkout::Checkout;
use super::integrity;
use super::session::Session;
use crate::base::error::usage;
use crate::base::hash;
use crate::data::config::{self, Config};
use crate::data::journey::Suite;
use crate::data::patch::{Overwrite, changed_lines};
use crate::data::settings::Settings;
use crate::source::{self, Source};
use crate::{gate, git, memory};

/// Which change is to be judged.
#[derive(Clone)]
pub struct Since {
    /// In the working tree, from which it may have been deleted.
    pub config_path: PathBuf,
    pub commit: String,
    /// A person has accepted the working tree's config, journeys and tests.
    pub accepts_tests: bool,
}

pub struct WorkingTree {
    pub since: Since,
    pub checkout: Arc<Checkout>,
    /// Absent if files changed while they were read.
    pub sha256: Option<String>,
    pub app: Vec<Overwrite>,
    /// The files that only the project's own suites use.
    pub tests: Vec<Overwrite>,
    /// Whether any of these files belongs to a suite. One that is not named like a test may be the app's too.
    pub touches_suites: bool,
    /// The config if it has changed, and the tests' files that have lost a line.
    pub rewritten: Vec<String>,
    /// The error says why they cannot be read.
    pub journeys: Result<Suite, String>,
    /// What the user should hear of how the tree was read.
    pub notices: Vec<String>,
}

impl Since {
    /// For a branch that has gone on meanwhile, `revision` stands for the commit where this one left it.
    pub fn new(settings: &Settings, revision: &str, accepts_tests: bool) -> Result<Since> {
        let config_path = config::locate(settings).or_else(|error| deleted_config(settings).ok_or(error))?;
        let folder = config_path.parent().unwrap_or(&config_path);
        if git::head(folder).is_none() {
            return Err(usage!(
                "{} has no git commit to compare the working tree with. Commit it first, or give a diff with --patch",
                folder.display()
            ));
        }
        let commit = git::merge_base(folder, revision).or_else(|_| git::resolve(folder, revision))?;
        Ok(Since { config_path, commit, accepts_tests })
    }

    pub fn check_out(&self) -> Result<Checkout> {
        Checkout::new(&self.config_path, &self.commit, self.accepts_tests)
    }

    pub fn folder(&self) -> &Path {
        self.config_path.parent().unwrap_or(&self.config_path)
    }

    /// The hash of all that a verdict rests on, apart from what git ignores. It needs no checkout, and so is quick.
    pub fn tree_sha256(&self, settings: &Settings) -> Result<String> {
        let outputs = integrity::output_files();
        let is_output = |file: &PathBuf| outputs.contains(file) || settings.out.iter().any(|out| file.starts_with(out));
        let files: BTreeSet<PathBuf> = git::files(&git::top(self.folder())?)?.into_iter().collect();
        let present = files.iter().filter(|file| !is_output(file) && file.symlink_metadata().is_ok());
        let hashes: Vec<_> = present.map(|file| (file, integrity::file_sha256(file))).collect();
        let flags = (serde_json::to_string(&Settings { no_memory: true, ..settings.clone() })?, self.accepts_tests);
        let Since { config_path, commit, .. } = self;
        Ok(hash::sha256(format!("{:?}", (env!("CARGO_PKG_VERSION"), config_path, commit, flags, hashes))))
    }
}

/// The nearest config upward that `HEAD` has. Deleting it must not be a way around it.
fn deleted_config(settings: &Settings) -> Option<PathBuf> {
    let here = std::env::current_dir().ok().filter(|_| settings.config.is_none())?;
    let name = format!("HEAD:./{}", config::FILE_NAME);
    let folder = here.ancestors().find(|folder| git::line(folder, &["cat-file", "-e", &name]).is_ok())?;
    Some(folder.join(config::FILE_NAME))
}

impl WorkingTree {
    pub fn read(session: &Session, since: Since, settings: &Settings) -> Result<WorkingTree> {
        let before = since.tree_sha256(settings)?;
        let checkout = session.checkout(&since)?;
        let mut config = checkout.config(settings)?;
        if since.accepts_tests {
            let places = config.excluded.iter().map(|place| config.in_working_tree(place));
            let is_own =
                |place: &PathBuf| !checkout.is_shared(place) && !place.starts_with(since.folder().join("artifacts"));
            places.filter(is_own).try_for_each(|place| checkout.copy(&place))?;
            config = checkout.config(settings)?;
        }
        let mut current = config.moved_to(None);
        current.excluded.extend([integrity::output_files(), memory::files_in_project(&current)].concat());
        current.excluded.extend(settings.out.iter().filter_map(|out| std::path::absolute(out).ok()));

        let (changes, mut notices) = changes(&checkout, &config, &current)?;
        let source = Source::load(&config)?;
        let (mut tests, mut app): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|it| gate::is_named_like_a_test(&it.path));
        let config_name = source::relative(since.folder(), &since.config_path).unwrap_or_default();
        let mut rewritten: Vec<String> = app.extract_if(.., |it| it.path == config_name).map(|it| it.path).collect();
        if !checkout.has_own_config && !since.accepts_tests {
            let revision = git::abbreviated(since.folder(), &since.commit);
            notices.push(format!("{revision} has no {config_name}, so the working tree's was used."));
        }
        if since.accepts_tests {
            tests.extend(app.extract_if(.., |it| gate::is_only_for_tests(&config, &source, &it.path)));
            checkout.write(&std::mem::take(&mut tests))?;
        }
        let touches_suites = tests.iter().chain(&app).any(|it| gate::is_test(&config, &source, &it.path));
        rewritten.extend(tests.iter().filter(|it| loses_a_line(&source, it)).map(|it| it.path.clone()));
        let journeys = journeys_in(current, settings).map_err(|error| format!("{error:#}"));
        let sha256 = Some(since.tree_sha256(settings)?).filter(|after| *after == before);
        Ok(WorkingTree { since, checkout, sha256, app, tests, touches_suites, rewritten, journeys, notices })
    }
}

fn loses_a_line(source: &Source, change: &Overwrite) -> bool {
    let Some(before) = source.file(&change.path) else { return source.contains(&change.path) };
    let after = source.with(std::slice::from_ref(change)).file(&change.path);
    after.is_none_or(|after| changed_lines(&before.text, &after.text).iter().any(|hunk| !hunk.removed.is_empty()))
}

/// What turns the checked-out files into the working tree's, and a notice for each link that differs.
fn changes(checkout: &Checkout, earlier: &Config, current: &Config) -> Result<(Vec<Overwrite>, Vec<String>)> {
    let then: BTreeSet<PathBuf> = source::list_files(earlier)?.iter().map(|it| earlier.in_working_tree(it)).collect();
    let now: BTreeSet<PathBuf> = source::list_files(current)?.into_iter().collect();
    let is_output = |file: &PathBuf| current.excluded.iter().any(|excluded| file.starts_with(excluded));
    let (mut overwrites, mut notices) = (Vec::new(), Vec::new());
    for file in then.union(&now).filter(|file| !checkout.is_shared(file) && !is_output(file)) {
        let (Some(path), old) = (source::relative(&current.folder, file), checkout.place(file)) else { continue };
        if then.contains(file) && now.contains(file) && integrity::file_sha256(file) == integrity::file_sha256(&old) {
            continue;
        }
        if file.is_symlink() || old.is_symlink() {
            notices.push(format!("{path} is or was a symbolic link, so its change was not judged."));
        } else {
            overwrites.push(Overwrite { path, bytes: std::fs::read(file).ok().filter(|_| now.contains(file)) });
        }
    }
    Ok((overwrites, notices))
}

/// A place that the change has deleted holds no journeys.
fn journeys_in(mut config: Config, settings: &Settings) -> Result<Suite> {
    let exists = |place: &PathBuf| config.folder.join(place).exists();
    let paths = config.journey_paths().into_iter().filter(exists).collect();
    let hidden = config.journeys.hidden.iter().filter(|place| exists(place)).cloned().collect();
    (config.journeys.paths, config.journeys.hidden) = (Some(paths), hidden);
    super::run::load_journeys(&config, settings)
}
