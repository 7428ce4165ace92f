//! Walks a served copy as a user would, and tells what another copy does differently.
//!
//! The `walker` chooses `moves` from each `view` of a page, and the `driver` makes them. A `replay` makes them again
//! on another copy, where the `judge` tells defects from what the `diff` shows to be meant. A suspicion counts only
//! once its journey, shrunk by `route`, has passed on one copy and failed on the other.

mod diff;
mod driver;
mod effects;
mod judge;
mod keep;
mod moves;
mod outline;
mod replay;
mod rounds;
mod route;
mod short;
mod survey;
mod values;
mod view;
mod walker;
mod words;

pub use diff::{Diff, File};
pub use driver::hasty;
pub use judge::Charter;
pub use keep::{first_journeys, journey_file};
pub use outline::Outline;
pub use replay::Suspicion;
pub use rounds::{Limits, Login, Round, plain_walk, setting};
pub use short::compare;
pub use survey::{Pair, Shows, Survey};
pub use walker::Itinerary;
pub use words::identifier;
