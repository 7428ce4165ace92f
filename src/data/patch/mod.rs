//! Proposed edits, and the changes to files that they amount to.

mod edit;
mod places;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::edit::{Miss, with_lf, with_line_ends};
pub use self::places::{Place, changed_lines, compare, places, splice};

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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Overwrite {
    pub path: String,
    pub bytes: Option<Vec<u8>>,
}

#[cfg(test)]
pub mod testing {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Settings for a property test that tries the same cases on every run.
    pub fn seeded(cases: u32) -> ProptestConfig {
        ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
    }

    /// Text whose lines often repeat or look like the lines of a diff, with or without a final line end.
    pub fn lines() -> impl Strategy<Value = String> {
        "((a|b|a b|  é|-- a|\\+\\+ b|@@|\\\\|)\n){0,14}(a|c)?"
    }
}
