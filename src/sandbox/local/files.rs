//! One copy's files: restored to the snapshot, edited and read.

use std::fs::{self, FileTimes};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use super::overlay::{self, Overlay};
use super::snapshot::Snapshot;
use crate::base::scratch::remove_all;
use crate::sandbox::project::APP;
use crate::sandbox::relocate;
use crate::sandbox::tree::{Entry, Listing, Mirror, resolve_within};

pub struct Files {
    pub folder: PathBuf,
    /// Holds what the copy changed in its overlays. Commands do not see it.
    changes: PathBuf,
    snapshot: Arc<Snapshot>,
    mirror: Mutex<Mirror>,
    /// Whether commands see this copy at another path than they saw the snapshot.
    moved: bool,
}

impl Files {
    pub fn new(folder: PathBuf, snapshot: Arc<Snapshot>, listing: Arc<Listing>, moved: bool) -> Files {
        let mirror = Mutex::new(Mirror::new(folder.clone(), listing));
        Files { changes: folder.with_extension("overlays"), folder, snapshot, mirror, moved }
    }

    /// Makes the copy equal to the snapshot but for `edits`. Nothing may be running in it.
    pub fn restore(&self, edits: &[(PathBuf, Option<Vec<u8>>)]) -> Result<()> {
        let mut mirror = self.mirror.lock();
        mirror.restore()?;
        remove_all(&self.changes)?;
        if self.moved {
            let moves = [(self.snapshot.folder.clone(), self.folder.clone())];
            for packages in &self.snapshot.packages {
                relocate::mend_files(&self.folder.join(packages), &moves)?;
            }
        }
        for (path, bytes) in edits {
            self.write(path, bytes.as_deref()).with_context(|| format!("cannot write {} in a copy", path.display()))?;
        }
        Ok(())
    }

    /// The snapshot's files of this kind that are no longer as it has them.
    pub fn changed(&self, is_of_kind: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mirror = self.mirror.lock();
        let files = mirror.listing().iter().filter(|(_, entry)| matches!(entry, Entry::File(_))).map(|(path, _)| path);
        files.filter(|path| is_of_kind(path) && !mirror.is_intact(path)).cloned().collect()
    }

    /// The snapshot's files that were read since the last call, going by their access times. Most systems note only the
    /// first read after a change, so the time is set back. That makes a file count as changed until the next restore.
    pub fn take_reads(&self) -> Vec<PathBuf> {
        let (mirror, boundary) = (self.mirror.lock(), self.folder.join(APP));
        let was_read = |path: &&PathBuf| {
            let file = self.folder.join(path);
            let is_read =
                |it: fs::Metadata| it.is_file() && (it.atime(), it.atime_nsec()) > (it.ctime(), it.ctime_nsec());
            // The app may have put a link or a pipe in the file's place.
            let open =
                |file| fs::File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(file);
            file.symlink_metadata().is_ok_and(is_read)
                && resolve_within(&boundary, &file).is_some_and(|file| {
                    open(file).and_then(|it| it.set_times(FileTimes::new().set_accessed(UNIX_EPOCH))).is_ok()
                })
        };
        let files = mirror.listing().iter().filter(|(_, entry)| matches!(entry, Entry::File(_))).map(|(path, _)| path);
        files.filter(was_read).cloned().collect()
    }

    /// Writes edits while the app runs, and takes back `undone`. False, with nothing written, if one lies in an overlay.
    pub fn edit_live(&self, edits: &[(PathBuf, Option<Vec<u8>>)], undone: &[PathBuf]) -> Result<bool> {
        let mut paths = edits.iter().map(|(path, _)| path).chain(undone);
        if paths.any(|path| self.overlay_holding(&self.folder.join(path)).is_some()) {
            return Ok(false);
        }
        for path in undone {
            self.write(path, fs::read(self.snapshot.folder.join(path)).ok().as_deref())?;
        }
        edits.iter().try_for_each(|(path, bytes)| self.write(path, bytes.as_deref()))?;
        Ok(true)
    }

    pub fn overlays(&self) -> Vec<Overlay> {
        let layers = self.snapshot.layers.iter().enumerate();
        layers
            .map(|(index, layer)| Overlay {
                lower: layer.lower.clone(),
                upper: self.changes.join(format!("{index}")),
                work: self.changes.join(format!("{index}.work")),
                target: self.folder.join(&layer.path),
            })
            .collect()
    }

    /// `None` if there is no such file, or if a link leads out of the copy.
    pub fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let file = match self.overlay_holding(&self.folder.join(path)) {
            Some((overlay, below)) => {
                let mut layers = [overlay.upper].into_iter().chain(overlay.lower);
                layers.find(|it| it.join(&below).exists()).and_then(|it| resolve_within(&it, &it.join(&below)))
            }
            None => resolve_within(&self.folder.join(APP), &self.folder.join(path)),
        };
        let read = |file: PathBuf| fs::read(&file).with_context(|| format!("cannot read {}", file.display()));
        file.filter(|file| file.is_file()).map(read).transpose()
    }

    fn write(&self, path: &Path, bytes: Option<&[u8]>) -> Result<()> {
        let (boundary, named) = (self.folder.join(APP), self.folder.join(path));
        let file = resolve_within(&boundary, &named).filter(|_| bytes.is_some()).unwrap_or(named);
        let nearest = file.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok());
        ensure!(nearest.and_then(|it| resolve_within(&boundary, it)).is_some(), "a link leads out of the copy");
        let overlaid = self.overlay_holding(&file).map(|(overlay, below)| overlay.upper.join(below));
        let (is_overlaid, file) = (overlaid.is_some(), overlaid.unwrap_or(file));
        if file.is_symlink() || bytes.is_none() {
            remove_all(&file)?;
        }
        if bytes.is_some() || is_overlaid {
            fs::create_dir_all(file.parent().context("it has no folder")?)?;
        }
        match bytes {
            Some(bytes) => fs::write(&file, bytes)?,
            None if is_overlaid => overlay::hide(&file)?,
            // As git does. Python would take an empty `name-2.0.dist-info` for an installed package.
            None => {
                let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != boundary);
                let _ = folders.try_for_each(fs::remove_dir);
            }
        }
        Ok(())
    }

    fn overlay_holding(&self, file: &Path) -> Option<(Overlay, PathBuf)> {
        self.overlays().into_iter().find_map(|overlay| {
            let below = file.strip_prefix(&overlay.target).ok()?.to_owned();
            Some((overlay, below))
        })
    }
}
