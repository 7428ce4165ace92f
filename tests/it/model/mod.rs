//! The model proposer, against stand-ins for each vendor's API.

mod providers;
mod rounds;
pub mod server;
pub mod site;
pub mod stand_in;
pub mod vendors;
