//! The one judge of what two copies did with the same moves.
//!
//! Against a copy that is known to be right, every `difference` counts. Against one that was meant to differ, the
//! `judge` tells defects from what the `diff` shows to be intended.

mod answer;
pub mod diff;
pub mod difference;
pub mod judge;
pub mod wording;
