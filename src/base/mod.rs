//! Plumbing that knows nothing of journeys or patches.

pub mod address;
pub mod cleanup;
pub mod document;
pub mod dotenv;
pub mod encoding;
pub mod error;
#[cfg(test)]
pub mod generated;
pub mod hash;
pub mod http;
pub mod input;
pub mod interrupt;
pub mod multiset;
pub mod picture;
pub mod placeholder;
pub mod redact;
pub mod scratch;
pub mod text;
