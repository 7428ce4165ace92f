//! Walks a served copy as a user would, and tells what another copy does differently.
//!
//! The `walker` chooses moves, and a `replay` makes them again on another copy for the judge. A suspicion counts only
//! once its journey, shrunk by `route`, has passed on one copy and failed on the other.

mod keep;
mod outline;
mod replay;
mod rounds;
mod route;
mod short;
mod survey;
mod walker;

pub use keep::{Passes, first_journeys, journey_file};
pub use outline::Outline;
pub use replay::Suspicion;
pub use rounds::{Limits, Login, Round, plain_walk, setting};
pub use route::Draft;
pub use short::{Breakage, Reach, as_a_fix, compare};
pub use survey::{Pair, Shows, Survey};
pub use walker::WalkPlan;
