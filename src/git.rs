//! Reads a project's history through the `git` program. It never writes to the repository.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};

use crate::config::Config;
use crate::error::usage;
use crate::patch::Overwrite;
use crate::source;

const SHALLOW_ADVICE: &str = "This clone is shallow: run `git fetch --unshallow`, or in GitHub Actions check out with \
                              `fetch-depth: 0`";

/// Variables that git sets for its hooks. They would point our commands at the wrong place.
pub const REPOSITORY_VARIABLES: &[&str] = &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// The commit that `revision` names in the repository that holds `folder`. An unknown one is a usage error.
pub fn resolve(folder: &Path, revision: &str) -> Result<String> {
    line(folder, &["rev-parse", "--git-dir"])
        .map_err(|cause| usage!("cannot look up `{revision}` in {}: {cause:#}", folder.display()))?;
    let commit = |name: &str| {
        line(folder, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    };
    // A checkout in CI has other branches only under the remote's name.
    commit(revision).or_else(|| commit(&format!("origin/{revision}"))).ok_or_else(|| {
        let advice = if is_shallow(folder) { SHALLOW_ADVICE } else { "Check its spelling, or fetch it first" };
        usage!("the repository has no revision `{revision}`. {advice}")
    })
}

/// A commit's name as git shows it to people.
pub fn abbreviated(folder: &Path, commit: &str) -> String {
    line(folder, &["rev-parse", "--short", "--verify", "--end-of-options", commit])
        .unwrap_or_else(|_| commit.to_owned())
}

/// The commit that is checked out, or `None` outside a repository and before its first commit.
pub fn head(folder: &Path) -> Option<String> {
    line(folder, &["rev-parse", "--verify", "--quiet", "HEAD"]).ok()
}

/// Whether a tracked file under `folder` differs from the commit that is checked out.
pub fn is_dirty(folder: &Path) -> Result<bool> {
    Ok(!output(folder, &["status", "--porcelain", "--untracked-files=no", "--", "."], b"")?.is_empty())
}

/// The last commit that HEAD shares with `revision`.
pub fn merge_base(folder: &Path, revision: &str) -> Result<String> {
    let commit = resolve(folder, revision)?;
    line(folder, &["merge-base", "HEAD", &commit]).map_err(|_| {
        let advice = if is_shallow(folder) { SHALLOW_ADVICE } else { "Name a revision that this branch grew from" };
        usage!("HEAD and `{revision}` have no commit in common. {advice}")
    })
}

/// The way from the repository's root to `folder`, ending in `/`. It is empty at the root and outside a repository.
pub fn prefix(folder: &Path) -> String {
    line(folder, &["rev-parse", "--show-prefix"]).unwrap_or_default()
}

/// The files under `folder` that are committed although an ignore rule covers them.
pub fn tracked_though_ignored(folder: &Path) -> Vec<PathBuf> {
    let listed = output(folder, &["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], b"");
    fields(&listed.unwrap_or_default()).map(|name| folder.join(OsStr::from_bytes(name))).collect()
}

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

pub fn is_shallow(folder: &Path) -> bool {
    line(folder, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
}

fn fields(listed: &[u8]) -> impl Iterator<Item = &[u8]> {
    listed.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub fn line(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(folder, arguments, b"")?).trim_end_matches('\n').to_owned())
}

fn output(folder: &Path, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments).current_dir(folder);
    // A partial clone would otherwise fetch what it lacks.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0");
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|cause| anyhow!("cannot run git, which must be installed: {cause}"))?;
    let mut stdin = child.stdin.take().context("git has no input")?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output()
    })?;
    if !output.status.success() {
        bail!("git {} failed: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::exit_code;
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

    #[test]
    fn a_revision_that_a_shallow_clone_lacks_is_a_usage_error_that_says_how_to_get_it() {
        let project = Project::new(&[("a.js", "")]);
        project.commit();
        project.commit();
        let origin = format!("file://{}", project.config.folder.display());
        project.git(&["clone", "-q", "--depth=1", &origin, "clone"]);
        let error = resolve(&project.config.folder.join("clone"), "HEAD~1").unwrap_err();
        assert_eq!(exit_code(&error), 2);
        assert!(error.to_string().contains("git fetch --unshallow"), "{error}");
        assert!(resolve(&project.config.folder, "--all").unwrap_err().to_string().contains("no revision `--all`"));
    }

    #[test]
    fn the_merge_base_is_where_the_branch_began() {
        let project = Project::new(&[("a.js", "")]);
        let folder = &project.config.folder;
        project.commit();
        let start = head(folder).unwrap();
        project.commit();
        project.git(&["checkout", "-q", "-b", "topic", &start]);
        project.write("a.js", "topic");
        project.commit();
        assert_eq!(merge_base(folder, "main").unwrap(), start);
    }
}
