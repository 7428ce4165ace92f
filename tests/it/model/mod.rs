//! The model proposer, against stand-ins for each vendor's API.

pub mod server;
pub mod stand_in;
pub mod vendors;
