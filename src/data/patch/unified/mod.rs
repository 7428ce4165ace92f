//! The syntax of unified diffs.

mod read;
mod write;

pub use self::read::{FileDiff, Hunk, Line, read, read_recorded};
pub use self::write::{write, write_hunk_alone};
