//! Keeps what `setup` made, to be used again while the files that it read are unchanged.
//!
//! No list of manifests could say what a command depends on: `npm ci` may run any script. So the snapshot's files start
//! with an ancient time of access, and those whose time has moved are the inputs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::snapshot::Draft;
use super::{Shared, host};
use crate::base::hash::sha256;
use crate::base::redact;
use crate::base::scratch::{self, Scratch, remove_all};
use crate::sandbox::project::APP;
use crate::sandbox::tree::{self, Entry, Listing, Mirror, NEVER_READ};

const MANIFEST: &str = "manifest.json";
const FILES: &str = "files";
/// Registries and the calendar are inputs too.
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const MOST_ENTRIES: usize = 8;

pub struct Cache {
    folder: PathBuf,
    /// Begins the name of each entry that could serve this run.
    key: String,
    opened: SystemTime,
    had_secrets: bool,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    /// The hash of each file that `setup` read or changed.
    inputs: BTreeMap<PathBuf, String>,
    /// The files and whole folders that it made or changed.
    made: Vec<PathBuf>,
    removed: Vec<PathBuf>,
    /// Where it saw the snapshot.
    inside: PathBuf,
}

impl Cache {
    /// `None` if this `setup` has to run every time.
    pub fn open(shared: &Shared, draft: &Draft, command: &str) -> Option<Cache> {
        let app = &shared.config.app;
        // It may fill a database, or build on included packages, which are too many to hash.
        let is_self_contained = app.services.is_empty() && draft.overlaid.is_empty() && !command.contains("PROOFLOOP_");
        if !is_self_contained || std::env::var_os("PROOFLOOP_NO_CACHE").is_some() {
            return None;
        }
        let folder = dirs::cache_dir()?.join("proofloop/setup");
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        let names: Vec<_> = draft
            .sources
            .iter()
            .map(|(path, entry)| (path, if let Entry::Link(to) = entry { Some(to) } else { None }))
            .collect();
        let circumstances =
            (env!("CARGO_PKG_VERSION"), &shared.folder, shared.confinement.describe(), host::toolchain_mark());
        let key = sha256(format!("{command:?} {:?} {circumstances:?} {names:?}", shared.variables));
        Some(Cache { folder, key, opened: SystemTime::now(), had_secrets: !app.secrets.is_empty() })
    }

    /// Gives `draft` the outcome of an earlier `setup`. The file that is returned keeps it from being evicted.
    pub fn apply(&self, draft: &mut Draft, inside: &Path) -> Result<Option<File>> {
        let matching = self.entries().into_iter().filter(|(_, entry)| self.has_key(entry));
        let Some((entry, manifest, lock)) = matching.into_iter().find_map(|(_, entry)| usable(entry, draft)) else {
            return Ok(None);
        };
        for path in manifest.removed.iter().chain(&manifest.made) {
            remove_all(&draft.folder.join(path))?;
        }
        for path in &manifest.made {
            draft
                .add(path, &entry.join(FILES).join(path))
                .with_context(|| format!("{} is damaged", entry.display()))?;
        }
        draft.relocate(&manifest.inside, inside)?;
        Ok(Some(lock))
    }

    /// Saves what `setup` has just done to `draft`.
    pub fn store(&self, draft: &Draft, inside: &Path) -> Result<()> {
        let mut made = Vec::new();
        for part in [APP, "home"] {
            find_made(draft, Path::new(part), &mut made)?;
        }
        ensure!(!made.is_empty(), "it made no file, so it must be run for another effect");
        let removed = draft.sources.keys().filter(|path| draft.folder.join(path).symlink_metadata().is_err()).cloned();
        let manifest =
            Manifest { inputs: self.inputs(draft)?, made, removed: removed.collect(), inside: inside.to_owned() };
        let mut listing = Listing::new();
        for path in &manifest.made {
            tree::scan(&mut listing, &draft.folder.join(path), path, &|_, _| false)?;
        }
        ensure!(!(self.had_secrets && holds_secret(&listing)), "it wrote a secret to a file");
        self.evict();
        let staging = Scratch::within(&self.folder)?;
        let entry = staging.path().join("entry");
        fs::create_dir(&entry)?;
        Mirror::new(entry.join(FILES), Arc::new(listing)).restore()?;
        fs::write(entry.join(MANIFEST), serde_json::to_vec(&manifest)?)?;
        Ok(fs::rename(entry, self.folder.join(format!("{}-{:08x}", self.key, fastrand::u32(..))))?)
    }

    fn inputs(&self, draft: &Draft) -> Result<BTreeMap<PathBuf, String>> {
        let notes_reads = notes_reads(&draft.folder.join("tmp"))?;
        let is_unread = |path: &Path| {
            let copy = draft.folder.join(path);
            notes_reads
                && draft.mirror.is_intact(path)
                && fs::metadata(copy).is_ok_and(|file| file.atime() == NEVER_READ)
        };
        let mut inputs = BTreeMap::new();
        for (path, entry) in draft.sources.iter() {
            if let Entry::File(original) = entry
                && !is_unread(path)
            {
                let hash = sha256(fs::read(original)?);
                ensure!(fs::metadata(original)?.modified()? < self.opened, "{} changed meanwhile", original.display());
                inputs.insert(path.clone(), hash);
            }
        }
        Ok(inputs)
    }

    /// Removes old entries that no run is using.
    fn evict(&self) {
        scratch::sweep(&self.folder);
        let Ok(bin) = Scratch::within(&self.folder) else { return };
        for (rank, (made, entry)) in self.entries().into_iter().enumerate() {
            if (rank + 1 >= MOST_ENTRIES || has_expired(made))
                && let Ok(lock) = File::open(entry.join(MANIFEST))
                && lock.try_lock().is_ok()
            {
                fs::rename(entry, bin.path().join(rank.to_string())).ok();
            }
        }
    }

    /// Every entry with the time when it was made, the newest first.
    fn entries(&self) -> Vec<(SystemTime, PathBuf)> {
        let dated = |entry: PathBuf| Some((fs::metadata(entry.join(MANIFEST)).ok()?.modified().ok()?, entry));
        let mut entries: Vec<_> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(|it| dated(it.path())).collect();
        entries.sort_by(|a, b| b.cmp(a));
        entries
    }

    fn has_key(&self, entry: &Path) -> bool {
        entry.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&self.key))
    }
}

/// Looks where `setup` would put one, such as an `.npmrc` or `.env`. Installed packages are too many to read.
fn holds_secret(made: &Listing) -> bool {
    let is_installed = |path: &Path| path.iter().any(|name| name == "node_modules" || name == "site-packages");
    made.iter().filter(|(path, _)| !is_installed(path)).any(|(_, entry)| match entry {
        Entry::File(file) => fs::read(file).is_ok_and(|bytes| redact::holds_secret(&String::from_utf8_lossy(&bytes))),
        _ => false,
    })
}

fn has_expired(made: SystemTime) -> bool {
    made.elapsed().is_ok_and(|age| age > LIFETIME)
}

fn usable(entry: PathBuf, draft: &Draft) -> Option<(PathBuf, Manifest, File)> {
    let lock = File::open(entry.join(MANIFEST)).ok()?;
    lock.try_lock_shared().ok()?;
    // Read by name, in case the entry was evicted just before it was locked.
    let manifest: Manifest = serde_json::from_slice(&fs::read(entry.join(MANIFEST)).ok()?).ok()?;
    let is_unchanged = |(path, hash): (&PathBuf, &String)| match draft.sources.get(path) {
        Some(Entry::File(original)) => fs::read(original).is_ok_and(|bytes| sha256(bytes) == *hash),
        _ => false,
    };
    let is_whole = manifest.made.iter().all(|path| entry.join(FILES).join(path).symlink_metadata().is_ok());
    let is_fresh = !has_expired(lock.metadata().ok()?.modified().ok()?);
    (is_fresh && is_whole && manifest.inputs.iter().all(is_unchanged)).then_some((entry, manifest, lock))
}

fn find_made(draft: &Draft, path: &Path, made: &mut Vec<PathBuf>) -> Result<()> {
    match Entry::at(&draft.folder.join(path)) {
        Some(Entry::Folder) if draft.sources.get(path) == Some(&Entry::Folder) => {
            for child in fs::read_dir(draft.folder.join(path))? {
                find_made(draft, &path.join(child?.file_name()), made)?;
            }
        }
        Some(_) if !draft.mirror.is_intact(path) => made.push(path.to_owned()),
        _ => {}
    }
    Ok(())
}

/// Whether the file system in `folder` records that a file was read. If not, every file counts as an input.
fn notes_reads(folder: &Path) -> Result<bool> {
    let probe = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&probe, "probe")?;
    probe.as_file().set_times(tree::never_read())?;
    fs::read(&probe)?;
    Ok(fs::metadata(&probe)?.atime() != NEVER_READ)
}
