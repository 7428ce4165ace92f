//! The one judge of what two copies did with the same moves.

pub mod diff;
pub mod judge;
