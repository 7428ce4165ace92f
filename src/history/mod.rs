//! What the project's history says of a failure.

mod revision;

pub use revision::overwrites_to;

use crate::data::patch::Overwrite;

/// The app as it last worked. Each list of overwrites applies to the project as it is on disk.
#[derive(Clone, Debug)]
pub struct Reference {
    /// The last good revision, as git shows it to people.
    pub revision: String,
    /// Takes back the breaking change in whole hunks, and keeps the author's other changes.
    pub reversal: Vec<Overwrite>,
    /// Takes back everything since that revision.
    pub whole: Vec<Overwrite>,
}
