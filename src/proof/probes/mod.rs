//! The probes, each of which looks for one kind of patch that is green but wrong.
//!
//! Refusing an honest patch is a fault too. So the change itself only says where to look, and a probe refuses only
//! when its whole condition holds. Anything less becomes a remaining risk.

mod access;
mod announcement;
mod branches;
mod cause;
mod constants;
mod counts;
mod coverage;
mod early_outcome;
mod edits_kept;
mod errors;
mod escaping;
mod forgery;
mod inputs;
mod lost_controls;
mod obstacle;
mod orphans;
mod other_items;
mod paging;
mod parts;
mod patched_code;
mod pinned_text;
mod pinned_values;
mod references;
mod reload;
mod runaway;
mod sessions;
mod silenced_code;
mod sums;
mod swallowed_errors;
mod validation;
mod walk;
mod writes;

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
pub const ON_RECORD: &[Definition] = &[
    errors::PROBE,
    references::PROBE,
    access::PROBE,
    branches::PROBE,
    announcement::PROBE,
    pinned_text::PROBE,
    silenced_code::PROBE,
    sums::PROBE,
    runaway::PROBE,
    orphans::PROBE,
    coverage::PROBE,
];

/// Probes that run journeys of their own, where the change gives them cause.
pub const WITH_RUNS: &[Definition] = &[
    patched_code::PROBE,
    early_outcome::PROBE,
    writes::PROBE,
    cause::PROBE,
    inputs::PROBE,
    pinned_values::PROBE,
    constants::PROBE,
    swallowed_errors::PROBE,
    validation::PROBE,
    escaping::PROBE,
    sessions::PROBE,
    forgery::PROBE,
    edits_kept::PROBE,
    other_items::PROBE,
    reload::PROBE,
    counts::PROBE,
    paging::PROBE,
    lost_controls::PROBE,
    obstacle::PROBE,
    parts::PROBE,
];

/// The walk acts at will on the app's data, so nothing can be run after it.
pub const LAST: &[Definition] = &[walk::PROBE];
