//! Temporary folders that a later run removes if this one is killed.
//!
//! Each holds a file that its owner keeps locked. The system releases the lock however the owner ends, so a folder whose
//! lock can be taken is abandoned.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub const JANITOR_ARGUMENT: &str = "__janitor";

/// The time that a killed run's processes take to end.
const SETTLING: std::time::Duration = std::time::Duration::from_millis(500);
const PREFIX: &str = "proofloop-";
const LOCK: &str = ".proofloop-lock";

pub struct Scratch {
    path: PathBuf,
    lock: File,
}

/// Where scratch folders are made.
pub fn parent() -> PathBuf {
    with_room_for_sockets(std::env::temp_dir())
}

/// A socket's path may have 104 bytes on macOS. Below its usual temp folder, a copy's `$TMPDIR` would take 95 of them.
fn with_room_for_sockets(temp: PathBuf) -> PathBuf {
    if temp.starts_with("/var/folders") { "/tmp".into() } else { temp }
}

impl Scratch {
    /// Makes a private folder in the system's temp folder. It is removed when dropped.
    pub fn new() -> Result<Scratch> {
        Scratch::within(&parent())
    }

    pub fn within(parent: &Path) -> Result<Scratch> {
        let make = || {
            let private = fs::Permissions::from_mode(0o700);
            let folder = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
            // The lock gets its name only once it is held, so no sweep can take it in between.
            let lock = tempfile::NamedTempFile::new_in(&folder)?;
            lock.as_file().lock()?;
            let lock = lock.persist(folder.path().join(LOCK))?;
            io::Result::Ok(Scratch { path: folder.keep().canonicalize()?, lock })
        };
        make().with_context(|| format!("cannot make a temporary folder in {}", parent.display()))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Leaves the folder for good: neither this run nor a later one removes it.
    pub fn keep(&self) -> io::Result<()> {
        fs::remove_file(self.path.join(LOCK))
    }

    pub fn remove(&self) -> Result<()> {
        if self.lock.metadata()?.nlink() == 0 {
            return Ok(());
        }
        // Under another name, the folder is out of reach of work that is still writing to it.
        let doomed = self.path.with_extension("gone");
        let path = if fs::rename(&self.path, &doomed).is_ok() { &doomed } else { &self.path };
        remove_lock_last(path).with_context(|| format!("cannot remove {}", path.display()))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.remove().ok();
    }
}

/// The body of a process that waits for the owner of `folder` to be killed, and then sweeps.
pub fn janitor(folder: &Path) -> Result<()> {
    File::open(folder.join(LOCK))?.lock()?;
    std::thread::sleep(SETTLING);
    folder.parent().into_iter().for_each(sweep);
    Ok(())
}

/// Removes this user's abandoned folders in `parent`.
pub fn sweep(parent: &Path) {
    let user = nix::unistd::geteuid().as_raw();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user);
        if ours
            && let Ok(lock) = File::open(entry.path().join(LOCK))
            && lock.try_lock().is_ok()
        {
            remove_lock_last(&entry.path()).ok();
        }
    }
}

/// A removal that is cut short leaves a folder that the next sweep still recognises.
fn remove_lock_last(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten().filter(|entry| entry.file_name() != LOCK) {
        remove_all(&entry.path())?;
    }
    remove_all(folder)
}

/// Removes whatever is at `path`, even folders that were made read-only. Links are not followed.
pub fn remove_all(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            make_writable(path);
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    }
}

fn make_writable(folder: &Path) {
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700)).ok();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_long_temp_folder_of_macos_is_passed_over() {
        let chosen = |temp: &str| with_room_for_sockets(temp.into());
        assert_eq!(chosen("/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T/"), Path::new("/tmp"));
        assert_eq!(chosen("/Volumes/fast/tmp"), Path::new("/Volumes/fast/tmp"));
    }

    #[test]
    fn a_sweep_removes_only_abandoned_folders() {
        let parent = tempfile::tempdir().unwrap();
        let [live, kept, abandoned] = [(); 3].map(|()| Scratch::within(parent.path()).unwrap());
        let stranger = parent.path().join("proofloop-notes");
        fs::create_dir(&stranger).unwrap();
        kept.keep().unwrap();
        kept.lock.unlock().unwrap();
        abandoned.lock.unlock().unwrap();

        sweep(parent.path());

        assert!(live.path().exists() && kept.path().exists() && stranger.exists());
        assert!(!abandoned.path().exists());
    }
}
