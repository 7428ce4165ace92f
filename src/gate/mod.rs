//! Accepts or refuses a proposal. Nothing else can make a [`GatedPatch`].

use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Config;
pub use crate::patch::Place;
use crate::patch::{Edit, Overwrite};
use crate::source::{Source, SourceFile};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Refusal {
    pub rule: String,
    pub file: String,
    pub line: Option<usize>,
    /// What is wrong. When `find_text` missed, it quotes the nearest real lines.
    pub message: String,
}

/// A change that the gate has accepted, always relative to the project as it is on disk.
#[derive(Clone)]
pub struct GatedPatch {
    files: Vec<ChangedFile>,
}

#[derive(Clone)]
pub struct ChangedFile {
    pub before: Arc<SourceFile>,
    pub after: Arc<SourceFile>,
    pub places: Vec<Place>,
}

/// Applies `edits` to `source` and judges the result. If `source` already differs from the disk, as after an earlier
/// repair in the same run, the patch includes that difference and the limits count it.
pub fn judge(config: &Config, source: &Source, edits: &[Edit]) -> Result<GatedPatch, Refusal> {
    unimplemented!()
}

/// Reads a unified diff as edits of `source`. The error is for bytes that are no diff at all.
pub fn read_diff(config: &Config, source: &Source, diff: &[u8]) -> anyhow::Result<Result<Vec<Edit>, Refusal>> {
    unimplemented!()
}

impl GatedPatch {
    pub fn files(&self) -> &[ChangedFile] {
        &self.files
    }

    /// The changed files' bytes, in their original encoding.
    pub fn overwrites(&self) -> Vec<Overwrite> {
        unimplemented!()
    }

    /// The patch as edits of the project on disk.
    pub fn edits(&self) -> Vec<Edit> {
        unimplemented!()
    }

    /// A unified diff that `git apply` takes in the project's folder.
    pub fn diff(&self) -> Vec<u8> {
        unimplemented!()
    }

    /// Characters removed plus characters added.
    pub fn size(&self) -> usize {
        unimplemented!()
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.rule, self.message)
    }
}
