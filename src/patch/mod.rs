//! Proposed edits, and the changes to files that they amount to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Replaces the one occurrence of `find_text`. The path is relative to the project's folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub file_path: String,
    pub find_text: String,
    pub replace_text: String,
}

/// A guess at a repair. It means nothing until the gate and the browser have judged it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Proposal {
    /// `builtin`, `history`, `memory`, `model`, `command`, or `patch` for one given to `verify`.
    pub proposer: String,
    pub root_cause: String,
    pub reason: String,
    pub confidence: Option<f64>,
    /// Applied in order.
    pub edits: Vec<Edit>,
    /// Other edits that did equally well, in words. They become a remaining risk.
    pub rivals: Vec<String>,
}

/// New bytes for a file of a copy, or `None` to remove it. The path is relative to the project's folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overwrite {
    pub path: String,
    pub bytes: Option<Vec<u8>>,
}

impl Edit {
    /// The edit that replaces the bytes `range` of `text`, with just enough context to match once.
    pub fn at(path: &str, text: &str, range: std::ops::Range<usize>, replacement: &str) -> Edit {
        unimplemented!()
    }

    /// The edits that turn `before` into `after`, one for each changed place.
    pub fn between(path: &str, before: &str, after: &str) -> Vec<Edit> {
        unimplemented!()
    }
}
