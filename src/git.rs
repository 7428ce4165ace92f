//! Reads a project's history through the `git` program. It never writes to the repository.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};

use crate::base::error::usage;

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

/// The root of the repository that holds `folder`.
pub fn top(folder: &Path) -> Result<PathBuf> {
    Ok(Path::new(&line(folder, &["rev-parse", "--show-toplevel"])?).canonicalize()?)
}

/// The committed and the untracked files under `folder`. Some may have been deleted.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = output(folder, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"], b"")?;
    Ok(fields(&listed).map(|name| folder.join(OsStr::from_bytes(name))).collect())
}

pub fn ignored_files(folder: &Path) -> Vec<PathBuf> {
    let listed = output(folder, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard"], b"");
    fields(&listed.unwrap_or_default()).map(|name| folder.join(OsStr::from_bytes(name))).collect()
}

pub fn is_ignored(folder: &Path, path: &Path) -> bool {
    output(folder, &["check-ignore", "-z", "--stdin"], path.as_os_str().as_bytes()).is_ok()
}

/// Makes `place` a working tree of the repository that holds `folder`, at `commit` and with no files yet. It is laid out
/// as `git worktree` would do it, but the repository is not told.
pub fn borrow(folder: &Path, commit: &str, place: &Path) -> Result<()> {
    let (own, common) = (place.join(".git"), folder.join(line(folder, &["rev-parse", "--git-common-dir"])?));
    std::fs::create_dir_all(&own)?;
    std::fs::write(own.join("commondir"), common.canonicalize()?.as_os_str().as_bytes())?;
    std::fs::write(own.join("HEAD"), format!("{commit}\n"))?;
    output(place, &["read-tree", "--no-sparse-checkout", "--no-recurse-submodules", commit], b"").map(drop)
}

/// Writes the files under `inside` into a working tree from [`borrow`]. Returns the paths of the submodules there.
pub fn check_out(place: &Path, inside: &Path) -> Result<Vec<PathBuf>> {
    let pattern = format!(":(literal){}", Path::new(".").join(inside).display());
    let listed = output(place, &["ls-files", "-z", "--stage", "--", &pattern], b"")?;
    let entries = fields(&listed).filter_map(|entry| Some((entry, entry.splitn(2, |byte| *byte == b'\t').nth(1)?)));
    let (submodules, files): (Vec<_>, Vec<_>) = entries.partition(|(entry, _)| entry.starts_with(b"160000"));
    let names: Vec<u8> = files.iter().flat_map(|(_, name)| [name, &b"\0"[..]].concat()).collect();
    output(place, &["checkout-index", "--force", "--index", "-z", "--stdin"], &names)?;
    Ok(submodules.into_iter().map(|(_, name)| OsStr::from_bytes(name).into()).collect())
}

pub fn is_shallow(folder: &Path) -> bool {
    line(folder, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
}

pub fn fields(listed: &[u8]) -> impl Iterator<Item = &[u8]> {
    listed.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub fn line(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(folder, arguments, b"")?).trim_end_matches('\n').to_owned())
}

pub fn output(folder: &Path, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]);
    command.args(arguments).current_dir(folder);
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
    use crate::base::error::exit_code;
    use crate::source::testing::Project;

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
