//! Tells whether the project and the baseline's copy are still what a run began with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::base::hash;
use crate::data::config::Config;
use crate::source::{self, Source};
use crate::trial::{Lab, Subject};

/// The run's file that lists the source that a patch was proved on.
pub const MANIFEST_FILE: &str = "source.json";

const READS_AT_ONCE: usize = 16;

/// The hash of each file, by its path.
#[derive(Default, Serialize, Deserialize)]
pub struct Manifest(BTreeMap<String, String>);

impl Manifest {
    pub fn of_project(config: &Config) -> Result<Manifest> {
        let root = config.root();
        let mut hashes = BTreeMap::new();
        // A log that the run's output is piped into grows as it goes.
        for path in source::list_files(config)?.into_iter().filter(|path| path.extension() != Some("log".as_ref())) {
            hashes.insert(path.strip_prefix(&root).unwrap_or(&path).display().to_string(), file_sha256(&path));
        }
        Ok(Manifest(hashes))
    }

    async fn of_copy(copy: &Subject, paths: impl Iterator<Item = &String>) -> Result<Manifest> {
        let hashed = stream::iter(paths)
            .map(async |path| anyhow::Ok((path.clone(), copy.read(path).await?.map(hash::sha256).unwrap_or_default())));
        Ok(Manifest(hashed.buffer_unordered(READS_AT_ONCE).try_collect().await?))
    }

    pub fn sha256(&self) -> String {
        hash::sha256(self.0.iter().map(|(path, sha256)| format!("{sha256} {path}\0")).collect::<String>())
    }

    /// The paths that were changed, added or removed.
    pub fn differences(&self, later: &Manifest) -> Vec<String> {
        let changed = self.0.iter().filter(|(path, sha256)| later.0.get(*path) != Some(sha256)).map(|(path, _)| path);
        changed.chain(later.0.keys().filter(|path| !self.0.contains_key(*path))).cloned().collect()
    }
}

/// That of its target for a link, and empty for what cannot be read.
pub fn file_sha256(path: &Path) -> String {
    match std::fs::read_link(path) {
        Ok(target) => hash::sha256(target.as_os_str().as_encoded_bytes()),
        Err(_) => hash::sha256_of_file(path).unwrap_or_default(),
    }
}

/// Keeps an eye on the sandbox until the run ends. An app may write its data files, so only editable ones count.
pub struct Watch {
    lab: Lab,
    at_start: Manifest,
}

impl Watch {
    pub async fn begin(lab: &Lab) -> Result<Watch> {
        let source = Source::load(&lab.config)?;
        let editable = source.paths().iter().filter(|path| source.is_editable(path));
        let at_start = Manifest::of_copy(lab.baseline(), editable).await?;
        Ok(Watch { lab: lab.clone(), at_start })
    }

    pub async fn changed_in_baseline(&self) -> Result<Vec<String>> {
        Ok(self.at_start.differences(&Manifest::of_copy(self.lab.baseline(), self.at_start.0.keys()).await?))
    }

    pub fn notices(&self) -> Vec<String> {
        [self.lab.take_notices(), self.lab.sandbox().notices()].concat()
    }
}

/// The files that stdout and stderr are redirected to, as in `proofloop repair --json > report.json`.
pub fn output_files() -> Vec<PathBuf> {
    [1, 2].into_iter().filter_map(path_of_descriptor).filter(|path| path.is_file()).collect()
}

#[cfg(not(target_os = "macos"))]
fn path_of_descriptor(descriptor: i32) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/self/fd/{descriptor}")).ok()
}

#[cfg(target_os = "macos")]
fn path_of_descriptor(descriptor: i32) -> Option<PathBuf> {
    let mut buffer = [0u8; libc::PATH_MAX as usize];
    // SAFETY: F_GETPATH writes at most PATH_MAX bytes.
    let found = unsafe { libc::fcntl(descriptor, libc::F_GETPATH, buffer.as_mut_ptr()) } == 0;
    found.then(|| std::ffi::CStr::from_bytes_until_nul(&buffer).ok()?.to_str().ok().map(PathBuf::from))?
}
