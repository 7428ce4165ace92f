//! Copies a tree of files, and later restores the copy by touching only what has changed.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, FileTimes, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};

use crate::base::scratch::remove_all;

/// The time of access that a copied file starts with, in seconds.
pub const NEVER_READ: i64 = 1;
/// Fewer files than this are not worth another thread.
const FILES_PER_THREAD: usize = 200;

/// What a tree holds, by relative path. A folder sorts before its contents.
pub type Listing = BTreeMap<PathBuf, Entry>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Folder,
    /// A copy of the file at this absolute path.
    File(PathBuf),
    Link(PathBuf),
}

/// Changes whenever a file does: a program can set the time of modification back, but not that of the last change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

/// A folder that is kept equal to a listing.
pub struct Mirror {
    folder: PathBuf,
    listing: Arc<Listing>,
    stamps: HashMap<PathBuf, Stamp>,
}

impl Stamp {
    fn of(file: &Metadata) -> Stamp {
        let (modified, changed) = ((file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec()));
        Stamp { inode: file.ino(), size: file.size(), modified, changed }
    }
}

impl Entry {
    /// `None` for sockets, devices and what has vanished.
    pub fn at(path: &Path) -> Option<Entry> {
        let kind = fs::symlink_metadata(path).ok()?.file_type();
        if kind.is_symlink() {
            fs::read_link(path).ok().map(Entry::Link)
        } else if kind.is_dir() {
            Some(Entry::Folder)
        } else {
            kind.is_file().then(|| Entry::File(path.to_owned()))
        }
    }

    pub fn create(&self, path: &Path) -> io::Result<()> {
        match self {
            Entry::Folder => fs::create_dir(path),
            Entry::Link(target) => symlink(target, path),
            Entry::File(source) => copy_file(source, path),
        }
    }
}

/// Adds an entry and the folders above it.
pub fn insert(listing: &mut Listing, path: PathBuf, entry: Entry) {
    for folder in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
        if listing.insert(folder.to_owned(), Entry::Folder) == Some(Entry::Folder) {
            break;
        }
    }
    listing.insert(path, entry);
}

/// Lists `source` and all below it as `path`, but for what `skip` refuses. `skip` gets both paths of each entry.
pub fn scan(listing: &mut Listing, source: &Path, path: &Path, skip: &dyn Fn(&Path, &Path) -> bool) -> Result<()> {
    let Some(entry) = Entry::at(source).filter(|_| !skip(source, path)) else { return Ok(()) };
    let is_folder = entry == Entry::Folder;
    insert(listing, path.to_owned(), entry);
    if is_folder {
        for child in fs::read_dir(source).with_context(|| format!("cannot read {}", source.display()))? {
            let child = child?;
            scan(listing, &child.path(), &path.join(child.file_name()), skip)?;
        }
    }
    Ok(())
}

impl Mirror {
    pub fn new(folder: PathBuf, listing: Arc<Listing>) -> Mirror {
        Mirror { folder, listing, stamps: HashMap::new() }
    }

    /// Removes what was added or changed, and copies what is then missing. Nothing may be running in the folder.
    pub fn restore(&mut self) -> Result<()> {
        if !self.folder.exists() {
            fs::create_dir(&self.folder)?;
        }
        let mut intact = HashMap::with_capacity(self.stamps.len());
        self.prune(Path::new(""), &mut intact).with_context(|| format!("cannot clear {}", self.folder.display()))?;
        self.stamps = intact;
        let missing = self.listing.iter().filter(|(path, _)| !self.stamps.contains_key(*path));
        let (folders, files): (Vec<_>, Vec<_>) = missing.partition(|(_, entry)| **entry == Entry::Folder);
        let mut created = self.create(&folders)?;
        let threads = std::thread::available_parallelism().map_or(2, usize::from).min(8);
        std::thread::scope(|scope| {
            let shares = files.chunks(files.len().div_ceil(threads).max(FILES_PER_THREAD));
            let workers: Vec<_> = shares.map(|share| scope.spawn(|| self.create(share))).collect();
            for worker in workers {
                created.extend(worker.join().expect("copying does not panic")?);
            }
            anyhow::Ok(())
        })?;
        self.stamps.extend(created);
        Ok(())
    }

    pub fn listing(&self) -> &Arc<Listing> {
        &self.listing
    }

    /// Takes the listed files as they now are for intact.
    pub fn accept_changes(&mut self) {
        for (path, stamp) in &mut self.stamps {
            *stamp = fs::symlink_metadata(self.folder.join(path)).map_or(*stamp, |file| Stamp::of(&file));
        }
    }

    /// Whether the file is as the last restore left it.
    pub fn is_intact(&self, path: &Path) -> bool {
        fs::symlink_metadata(self.folder.join(path)).is_ok_and(|file| self.stamps.get(path) == Some(&Stamp::of(&file)))
    }

    fn prune(&self, folder: &Path, intact: &mut HashMap<PathBuf, Stamp>) -> io::Result<()> {
        for child in fs::read_dir(self.folder.join(folder))? {
            let child = child?;
            let (path, found) = (folder.join(child.file_name()), child.metadata()?);
            let usable_folder = found.is_dir() && found.mode() & 0o700 == 0o700;
            if usable_folder && self.listing.get(&path) == Some(&Entry::Folder) {
                self.prune(&path, intact)?;
            } else if self.stamps.get(&path) != Some(&Stamp::of(&found)) {
                remove_all(&child.path())?;
                continue;
            }
            intact.insert(path, Stamp::of(&found));
        }
        Ok(())
    }

    fn create(&self, entries: &[(&PathBuf, &Entry)]) -> Result<Vec<(PathBuf, Stamp)>> {
        let create_one = |&(path, entry): &(&PathBuf, &Entry)| {
            let target = self.folder.join(path);
            entry.create(&target).with_context(|| match entry {
                Entry::File(source) => format!("cannot copy {}", source.display()),
                _ => format!("cannot create {}", target.display()),
            })?;
            Ok((path.clone(), Stamp::of(&fs::symlink_metadata(target)?)))
        };
        entries.iter().map(create_one).collect()
    }
}

/// Shares blocks where the file system can. The time is kept, so that build tools see an edited file as the newest.
fn copy_file(source: &Path, target: &Path) -> io::Result<()> {
    let original = fs::metadata(source)?;
    fs::copy(source, target)?;
    if original.mode() & 0o600 != 0o600 {
        fs::set_permissions(target, fs::Permissions::from_mode(original.mode() | 0o600))?;
    }
    fs::File::open(target)?.set_times(never_read().set_modified(original.modified()?))
}

pub fn never_read() -> FileTimes {
    FileTimes::new().set_accessed(UNIX_EPOCH + Duration::from_secs(NEVER_READ.cast_unsigned()))
}

/// Resolves `.` and `..` without asking the file system. `None` if the path climbs above its start.
pub fn normalize(path: &Path) -> Option<PathBuf> {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                if !normal.pop() {
                    return None;
                }
            }
            other => normal.push(other),
        }
    }
    Some(normal)
}

/// The real path of `path`, if it exists and no link leads it out of `boundary`.
pub fn resolve_within(boundary: &Path, path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.starts_with(boundary))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restore_undoes_every_kind_of_change_and_follows_no_link() {
        let scratch = tempfile::tempdir().unwrap();
        let [source, copy, outside] = ["source", "copy", "outside"].map(|name| scratch.path().join(name));
        for file in ["source/same-size", "source/removed", "source/sub/inner", "outside/inner"] {
            let file = scratch.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "one").unwrap();
        }
        fs::write(outside.join("inner"), "outside").unwrap();
        let mut listing = Listing::new();
        scan(&mut listing, &source, Path::new("app"), &|_, _| false).unwrap();
        let mut mirror = Mirror::new(copy.clone(), Arc::new(listing));
        mirror.restore().unwrap();

        let app = copy.join("app");
        fs::write(app.join("same-size"), "two").unwrap();
        fs::File::open(app.join("same-size")).unwrap().set_modified(UNIX_EPOCH).unwrap();
        fs::write(app.join("added"), "two").unwrap();
        fs::remove_file(app.join("removed")).unwrap();
        fs::remove_dir_all(app.join("sub")).unwrap();
        symlink(&outside, app.join("sub")).unwrap();
        mirror.restore().unwrap();

        for file in ["same-size", "removed", "sub/inner"] {
            assert_eq!(fs::read_to_string(app.join(file)).unwrap(), "one", "{file}");
        }
        assert!(!app.join("added").exists());
        assert_eq!(fs::read_to_string(outside.join("inner")).unwrap(), "outside");
    }
}
