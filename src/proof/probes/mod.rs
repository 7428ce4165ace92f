//! The probes, each of which looks for one kind of patch that is green but wrong.

mod errors;
mod walk;

use anyhow::Result;
use futures::future::BoxFuture;

use super::findings::Findings;
use super::inquiry::Inquiry;

pub struct Definition {
    pub name: &'static str,
    /// What the probe does, for the report.
    pub description: &'static str,
    pub run: for<'a> fn(&'a Inquiry<'a>) -> BoxFuture<'a, Result<Findings>>,
}

/// Probes that read the change and the recorded runs, and start no run of their own.
pub const ON_RECORD: &[Definition] = &[errors::PROBE];

pub const WITH_RUNS: &[Definition] = &[];

/// The walk acts at will on the app's data, so nothing can be run after it.
pub const LAST: &[Definition] = &[walk::PROBE];

/// The names that `proof.waive` takes.
pub const NAMES: &[&str] = &[errors::PROBE.name, walk::PROBE.name];
