//! Keeps the results of trials between runs, outside the project. Nothing here is an error: a miss only costs a trial.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Duration;

use crate::base::hash::sha256;

/// What is installed beside the source is not in a key, so an entry must not last for ever.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// One small file for each trial, so that runs side by side need no lock.
pub struct Cache {
    folder: Option<PathBuf>,
    /// All that a result depends on, but for the trial itself.
    circumstances: String,
}

impl Cache {
    pub fn new(circumstances: String) -> Cache {
        let is_wanted = std::env::var_os("PROOFLOOP_NO_CACHE").is_none();
        let folder = dirs::cache_dir().filter(|_| is_wanted).map(|folder| folder.join("proofloop/history"));
        Cache { folder, circumstances }
    }

    pub fn get(&self, trial: &str) -> Option<bool> {
        let file = self.file(trial).filter(|file| !has_expired(file))?;
        fs::read_to_string(file).ok()?.parse().ok()
    }

    pub fn put(&self, trial: &str, passed: bool) {
        let (Some(folder), Some(file)) = (&self.folder, self.file(trial)) else { return };
        let _ = fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        for expired in entries.filter(|entry| has_expired(entry)) {
            let _ = fs::remove_file(expired);
        }
        let _ = fs::write(file, passed.to_string());
    }

    fn file(&self, trial: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(sha256(format!("{} {trial}", self.circumstances))))
    }
}

fn has_expired(file: &std::path::Path) -> bool {
    let written = fs::metadata(file).and_then(|metadata| metadata.modified());
    written.is_ok_and(|written| written.elapsed().is_ok_and(|age| age > LIFETIME))
}
