//! The files of an earlier revision, as changes to the working tree.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::error::usage;
use crate::data::config::Config;
use crate::data::patch::Overwrite;
use crate::git::{fields, line, output, prefix, resolve};
use crate::source;

/// What turns the working tree under `config.root()` back into `revision`. Journeys and the config stay as they are.
pub fn overwrites_to(config: &Config, revision: &str) -> Result<Vec<Overwrite>> {
    let commit = resolve(&config.folder, revision)?;
    let (root, folder) = (config.root(), config.folder.canonicalize()?);
    let stays = |path: &Path| {
        path == config.path || path.is_symlink() || config.excluded.iter().any(|excluded| path.starts_with(excluded))
    };
    let then = tree(&root, &commit)?;
    let changed = changed_since(&root, &commit)?;
    let mut overwrites = Vec::new();

    let restored: Vec<&Entry> =
        then.iter().filter(|entry| entry.is_file && changed.contains(&entry.path) && !stays(&entry.path)).collect();
    for (entry, bytes) in restored.iter().zip(blobs(&root, &restored)?) {
        let now = std::fs::read(&entry.path).ok();
        let bytes = Some(as_checked_out(&root, entry, bytes, now.as_deref())?);
        if let Some(path) = source::relative(&folder, &entry.path).filter(|_| bytes != now) {
            overwrites.push(Overwrite { path, bytes });
        }
    }

    // Ignored files that were never committed are in neither list. A submodule is one entry, and stays as it is.
    let known: std::collections::HashSet<&Path> = then.iter().map(|entry| entry.path.as_path()).collect();
    for path in source::list_files(config)? {
        let was_there = known.contains(path.as_path())
            || then.iter().any(|entry| entry.is_submodule && path.starts_with(&entry.path));
        if !was_there && !stays(&path) {
            overwrites.extend(source::relative(&folder, &path).map(|path| Overwrite { path, bytes: None }));
        }
    }
    overwrites.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(overwrites)
}

/// At most so many commits of this branch that changed a file of the app, newest first. None without a repository.
pub fn commits_that_touch_the_app(config: &Config, most: usize) -> Vec<String> {
    let root = config.root();
    let no_source = config.excluded.iter().chain([&config.path]).filter_map(|path| path.strip_prefix(&root).ok());
    let no_source = no_source.filter(|path| !path.as_os_str().is_empty());
    let exclusions: Vec<String> = no_source.map(|path| format!(":(exclude,literal){}", path.display())).collect();
    let limit = format!("--max-count={most}");
    let mut arguments = vec!["rev-list", "--first-parent", &limit, "HEAD", "--", "."];
    arguments.extend(exclusions.iter().map(String::as_str));
    line(&root, &arguments).unwrap_or_default().lines().map(str::to_owned).collect()
}

/// Git's hash of the app's content at a commit.
pub fn tree_id(config: &Config, commit: &str) -> String {
    line(&config.root(), &["rev-parse", &format!("{commit}:./")]).unwrap_or_else(|_| commit.to_owned())
}

struct Entry {
    path: PathBuf,
    object: String,
    is_file: bool,
    is_submodule: bool,
}

fn tree(root: &Path, commit: &str) -> Result<Vec<Entry>> {
    let listed = output(root, &["ls-tree", "-r", "-z", commit], b"")?;
    let entry = |field: &[u8]| {
        let tab = field.iter().position(|byte| *byte == b'\t')?;
        let description = std::str::from_utf8(&field[..tab]).ok()?;
        Some(Entry {
            path: root.join(OsStr::from_bytes(&field[tab + 1..])),
            object: description.rsplit(' ').next()?.to_owned(),
            is_file: description.starts_with("100"),
            is_submodule: description.starts_with("160"),
        })
    };
    fields(&listed).map(|field| entry(field).context("git ls-tree printed something unexpected")).collect()
}

/// The tracked paths that may differ from `commit`. Unlike `git diff`, this never refreshes the index.
fn changed_since(root: &Path, commit: &str) -> Result<std::collections::HashSet<PathBuf>> {
    let listed = output(root, &["diff-index", "-z", "--name-only", "--no-renames", "--relative", commit, "--"], b"")?;
    Ok(fields(&listed).map(|name| root.join(OsStr::from_bytes(name))).collect())
}

fn blobs(root: &Path, entries: &[&Entry]) -> Result<Vec<Vec<u8>>> {
    let request: String = entries.iter().map(|entry| format!("{}\n", entry.object)).collect();
    let answer = output(root, &["cat-file", "--batch=%(objectsize)"], request.as_bytes())?;
    let mut rest = &answer[..];
    let mut next = || {
        let header = rest.iter().position(|byte| *byte == b'\n')?;
        let size: usize = std::str::from_utf8(&rest[..header]).ok()?.parse().ok()?;
        let blob = rest.get(header + 1..header + 1 + size)?.to_vec();
        rest = rest.get(header + size + 2..)?;
        Some(blob)
    };
    let missing = |entry: &Entry| usage!("the clone lacks the earlier content of {}; fetch it", entry.path.display());
    entries.iter().map(|entry| next().ok_or_else(|| missing(entry))).collect()
}

/// A stored file as a checkout would write it. Git is asked only where a conversion of line ends, encoding or Git LFS
/// may be at work, since that takes a process for each file.
fn as_checked_out(root: &Path, entry: &Entry, stored: Vec<u8>, now: Option<&[u8]>) -> Result<Vec<u8>> {
    let is_plain = |bytes: &[u8]| !bytes.contains(&b'\r') && std::str::from_utf8(bytes).is_ok();
    if now == Some(&stored) || now.is_none_or(is_plain) && !stored.starts_with(b"version https://git-lfs") {
        return Ok(stored);
    }
    let path = format!("--path={}{}", prefix(root), entry.path.strip_prefix(root)?.display());
    Ok(output(root, &["cat-file", "--filters", &path, &entry.object], b"").unwrap_or(stored))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::testing::Project;

    fn restored(project: &Project) -> Vec<(String, Option<String>)> {
        let overwrites = overwrites_to(&project.config, "HEAD").unwrap().into_iter();
        overwrites.map(|it| (it.path, it.bytes.map(|bytes| String::from_utf8(bytes).unwrap()))).collect()
    }

    #[test]
    fn going_back_restores_changed_and_deleted_files_and_removes_new_ones_but_keeps_journeys() {
        let files = ["web/changed é.js", "web/gone.js", "web/same.js", "web/acceptance/a.toml", "web/proofloop.toml"];
        let mut project = Project::new(&files.map(|path| (path, "old")));
        project.commit();
        project.write("elsewhere.js", "new");
        project.config.folder.push("web");
        project.config.path = project.config.folder.join("proofloop.toml");
        project.config.excluded.push(project.config.folder.join("acceptance"));
        for path in ["changed é.js", "added.js", "acceptance/a.toml", "proofloop.toml"] {
            project.write(path, "new");
        }
        std::fs::remove_file(project.config.folder.join("gone.js")).unwrap();
        let old = || Some("old".to_owned());
        assert_eq!(
            restored(&project),
            [("added.js".into(), None), ("changed é.js".into(), old()), ("gone.js".into(), old())]
        );
        assert_eq!(prefix(&project.config.folder), "web/");
    }

    #[test]
    fn an_earlier_file_has_the_line_ends_of_a_checkout() {
        let mut project =
            Project::new(&[(".gitattributes", "/web/*.js text eol=crlf"), ("web/a.js", "one\r\ntwo\r\n")]);
        project.commit();
        project.config.folder.push("web");
        project.write("a.js", "one\r\nthree\r\n");
        assert_eq!(restored(&project), [("a.js".into(), Some("one\r\ntwo\r\n".into()))]);
    }
}
