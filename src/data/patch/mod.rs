//! Proposed edits, and the changes to files that they amount to.

mod edit;
mod places;
pub mod unified;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::edit::{Miss, with_lf, with_line_ends};
pub use self::places::{Place, changed_lines, places, splice};

/// Replaces the one occurrence of `find_text`. The path is relative to the project's folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub file_path: String,
    pub find_text: String,
    pub replace_text: String,
}

/// A possible repair. It means nothing until the gate and the browser have judged it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Proposal {
    pub proposer: Proposer,
    /// The built-in search first found these edits or some of them, though another proposer now hands them in.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rests_on_guess: bool,
    /// Why the search thinks that its guess may be green by chance. Only a reference can then prove it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_shot: Option<String>,
    pub root_cause: String,
    pub reason: String,
    pub confidence: Option<f64>,
    /// Applied in order.
    pub edits: Vec<Edit>,
    /// Other edits that did equally well, in words. They become a remaining risk.
    pub rivals: Vec<String>,
}

impl Proposal {
    /// Whether it is one of many edits that were tried until one was green. A guess gets no benefit of the doubt.
    pub fn is_guess(&self) -> bool {
        self.proposer == Proposer::Builtin || self.rests_on_guess
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Proposer {
    Builtin,
    History,
    Memory,
    Model,
    /// A coding agent's command line.
    Command,
    /// Whoever gave a patch to `verify`.
    #[default]
    Patch,
}

/// The word that reports use.
impl std::fmt::Display for Proposer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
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
