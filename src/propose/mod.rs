//! Proposers guess at edits. Each hands its guesses to the referee, and returns whether one was accepted.

pub mod builtin;
mod case;
pub mod command;
pub mod history;
pub mod model;
mod order;

pub use case::{Case, Means};
pub use order::Proposers;
