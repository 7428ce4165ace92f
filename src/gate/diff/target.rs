//! Works out which of the project's files a diff's header means.

use std::path::{Path, PathBuf};

use crate::data::config::Config;
use crate::data::patch::unified::FileDiff;
use crate::git;
use crate::source::{self, Source};

pub struct Targets<'a> {
    source: &'a Source,
    folder: PathBuf,
    /// The repository's root, or without one the folder that is copied.
    top: PathBuf,
}

impl<'a> Targets<'a> {
    pub fn new(config: &Config, source: &'a Source) -> Targets<'a> {
        let folder = source.absolute("");
        let top = match git::prefix(&folder).matches('/').count() {
            0 => config.root(),
            depth => folder.ancestors().nth(depth).unwrap_or(&folder).to_owned(),
        };
        Targets { source, folder, top }
    }

    /// The existing files that the header may mean, the likeliest first, or else the one path that it most plainly
    /// names.
    pub fn candidates(&self, diff: &FileDiff, was_created: impl Fn(&str) -> bool) -> Vec<String> {
        let paths: Vec<String> = spellings(diff).into_iter().flat_map(|it| self.readings(it, diff.is_git)).collect();
        let exists = |path: &&String| was_created(path) || self.source.absolute(path).symlink_metadata().is_ok();
        let existing: Vec<String> = paths.iter().filter(exists).cloned().collect();
        if !existing.is_empty() && diff.old_name.is_some() {
            return existing;
        }
        let inside = paths.iter().take(2).filter(|path| !path.starts_with("../")).min_by_key(|path| path.len());
        inside.or(paths.first()).cloned().into_iter().collect()
    }

    /// A path as the project's folder sees it, if it was written there or at the top.
    fn readings(&self, spelling: &str, is_git: bool) -> Vec<String> {
        if Path::new(spelling).is_absolute() {
            let inside = Path::new(spelling).strip_prefix(&self.folder).ok().and_then(Path::to_str);
            return vec![inside.unwrap_or(spelling).to_owned()];
        }
        let mut readings = vec![spelling.to_owned()];
        if self.top != self.folder && !spelling.contains("..") {
            let from_top = source::relative(&self.folder, &self.top.join(spelling));
            readings.insert(usize::from(!is_git), from_top.unwrap_or(spelling.to_owned()));
        }
        readings
    }
}

/// The header's names without the folders that only tell the two sides apart.
fn spellings(diff: &FileDiff) -> Vec<&str> {
    let names: Vec<&str> = [&diff.new_name, &diff.old_name].into_iter().flatten().map(String::as_str).collect();
    let unprefixed = |name| match str::split_once(name, '/') {
        Some(("a" | "b" | "c" | "i" | "w" | "o", rest)) => Some(rest),
        _ => None,
    };
    let bare: Option<Vec<&str>> = names.iter().map(|name| unprefixed(name)).collect();
    let names = bare.filter(|_| diff.old_name != diff.new_name).unwrap_or(names);
    let [new, old] = names[..] else { return names };
    if new == old {
        return vec![new];
    }
    // `diff -u page.orig page` names the file on one side, and `diff -ru old/ new/` in the tail of both.
    let tails = new.match_indices('/').map(|(at, _)| &new[at + 1..]);
    let mut shared = tails.filter(|tail| Path::new(old).ends_with(tail));
    match diff.operation {
        Some(_) => vec![old],
        None if diff.creates() => vec![shared.next().unwrap_or(new)],
        None => [new, old].into_iter().chain(shared).collect(),
    }
}
