//! Says which files belong to the project.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ignore::WalkBuilder;
use ignore::gitignore::Gitignore;

use crate::base::error::usage;
use crate::data::config::Config;

/// Each is hashed and copied several times in a run.
const MOST_FILES: usize = 200_000;

/// The absolute paths of the files and symbolic links that a copy of the app holds, sorted: those under
/// `config.root()` but for `.git`, git-ignored paths, `config.excluded` and run folders.
pub fn list_files(config: &Config) -> Result<Vec<PathBuf>> {
    list_at_most(config, MOST_FILES)
}

fn list_at_most(config: &Config, most: usize) -> Result<Vec<PathBuf>> {
    let root = config.root();
    let excluded: Vec<PathBuf> =
        config.excluded.iter().flat_map(|path| [path.clone(), path.canonicalize().unwrap_or(path.clone())]).collect();
    let in_repository = belongs_to_repository(&root);
    let left_out = excluded.clone();
    let walk = WalkBuilder::new(&root)
        .hidden(false)
        .ignore(false)
        .parents(in_repository)
        .require_git(in_repository)
        .git_global(in_repository)
        .filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            entry.file_name() != ".git"
                && !left_out.iter().any(|path| path == entry.path())
                && !(is_folder && is_run_folder(entry.path()))
        })
        .build();
    let mut files = Vec::new();
    for entry in walk {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink()) => {
                files.push(entry.into_path());
            }
            Err(error) if error.io_error().is_some_and(|cause| !is_out_of_reach(cause)) => {
                return Err(error).with_context(|| format!("cannot list the files in {}", root.display()));
            }
            _ => {}
        }
        if files.len() > most {
            return Err(usage!(
                "{} has more than the limit of {most} files. List installed packages and build output in .gitignore; \
                 app.include brings back those that the app needs",
                root.display()
            ));
        }
    }
    if in_repository {
        let committed = crate::git::tracked_though_ignored(&root).into_iter();
        files.extend(committed.filter(|file| {
            file.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir())
                && !excluded.iter().any(|path| path != &root && file.starts_with(path))
        }));
    }
    files.sort();
    files.dedup();
    Ok(files)
}

/// What has just vanished or belongs to another user, such as a container's volume, is no part of the app.
fn is_out_of_reach(error: &std::io::Error) -> bool {
    matches!(error.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::PermissionDenied)
}

/// Whether the ignore rules above `root` apply to it. They do not if they would ignore the whole of it.
fn belongs_to_repository(root: &Path) -> bool {
    let any_file = root.join("any-file");
    for folder in root.ancestors() {
        let (rules, _) = Gitignore::new(folder.join(".gitignore"));
        if folder != root && !rules.is_empty() && rules.matched_path_or_any_parents(&any_file, false).is_ignore() {
            return false;
        }
        if folder.join(".git").exists() {
            return true;
        }
    }
    false
}

/// An app may keep an `events.jsonl` of its own, so the file must also begin as a ledger does.
fn is_run_folder(folder: &Path) -> bool {
    let ledger = folder.join("events.jsonl");
    if !ledger.is_file() {
        return false;
    }
    let mut start = Vec::new();
    let read = std::fs::File::open(ledger).and_then(|file| file.take(4096).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    folder.join("run_report.json").exists()
        || read.is_ok() && start.contains("\"run_id\"") && start.contains("sha256\"")
}

#[cfg(test)]
mod tests {
    use crate::source::testing::Project;

    #[test]
    fn ignored_files_journeys_and_runs_are_left_out_also_without_a_repository() {
        let mut project = Project::new(&[
            (".gitignore", "node_modules/"),
            (".well-known/a.txt", ""),
            ("acceptance/home.toml", ""),
            ("data/events.jsonl", "{\"name\":\"launch\"}"),
            ("node_modules/a/index.js", ""),
            ("out/events.jsonl", ""),
            ("out/run_report.json", "{}"),
        ]);
        project.config.excluded.push(project.config.folder.join("acceptance"));
        assert_eq!(project.source().paths(), [".gitignore", ".well-known/a.txt", "data/events.jsonl"]);
    }

    #[test]
    fn too_many_files_are_refused_and_ignored_ones_do_not_count() {
        let project = Project::new(&[(".gitignore", "dist/"), ("a.js", ""), ("dist/a.js", "")]);
        assert_eq!(super::list_at_most(&project.config, 2).unwrap().len(), 2);
        assert!(super::list_at_most(&project.config, 1).unwrap_err().to_string().contains("the limit of 1 files"));
    }

    #[test]
    fn the_rules_of_the_repository_apply_below_its_root_and_spare_what_is_committed() {
        let mut project = Project::new(&[("web/a.js", ""), ("web/dist/kept.js", "")]);
        project.commit();
        project.write(".gitignore", "dist/");
        project.write("web/dist/built.js", "");
        project.config.folder.push("web");
        assert_eq!(project.source().paths(), ["a.js", "dist/kept.js"]);
    }

    #[test]
    fn a_project_in_an_ignored_folder_still_has_its_files() {
        let mut project = Project::new(&[(".gitignore", "scratch/**\n*.js"), ("scratch/web/a.js", "")]);
        project.commit();
        project.config.folder.push("scratch/web");
        assert_eq!(project.source().paths(), ["a.js"]);
    }
}
