//! The one view of a page, and the moves that a user can make on it.
//!
//! A `view` lists a page's controls and text. The `driver` makes `moves` in a tab, on whichever copy, and notes what
//! came of each. `effects` turns that into the expectations of a journey.

pub mod driver;
pub mod effects;
pub mod moves;
pub mod values;
pub mod view;
pub mod words;
