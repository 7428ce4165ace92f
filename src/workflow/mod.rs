//! Each command's whole story, and the frame that every run shares.

pub mod audit;
pub mod bench;
mod check;
pub mod ci;
mod decide;
mod detect;
mod edited_tests;
mod folders;
pub mod hook;
mod integrity;
pub mod mcp;
mod repair;
pub mod resume;
pub mod review;
mod run;
mod session;
pub mod suite;
mod tree;
mod try_journey;
mod verify;

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::data::record::Status;
use crate::data::settings::Settings;
use crate::proof::Proof;
use crate::report::RunReport;

pub use check::check;
pub use decide::{decide_for, dispute};
pub use folders::{find_run, find_suite, list_runs, prune};
pub use repair::repair;
pub use run::{Run, execute};
pub use session::Session;
pub use tree::Since;
pub use verify::{verify, verify_tree};

/// What a run is asked to do.
#[derive(Clone, Default)]
pub struct Plan {
    pub command: &'static str,
    pub settings: Settings,
    pub scenario: Option<String>,
    pub base: Option<String>,
    pub url: Option<Url>,
    /// Whether a project without journeys is in order.
    pub journeys_optional: bool,
    /// The exit code for a verified fix.
    pub verified_exit_code: u8,
    /// The patch to verify was a guess of the built-in search.
    pub patch_is_guess: bool,
    /// Show no progress.
    pub quiet: bool,
    /// The change to judge. The run's project is then the revision that it is a change of.
    pub tree: Option<Arc<tree::WorkingTree>>,
    /// What a pull request is held to. The run's project is then its app with those tests.
    pub base_tests: Option<Arc<ci::BaseTests>>,
    pub remote: Option<Remote>,
}

/// What a caller on another thread holds of a run.
#[derive(Clone)]
pub struct Remote {
    pub run_id: String,
    pub cancel: CancellationToken,
    /// What is happening right now.
    pub progress: watch::Sender<String>,
}

/// How a workflow ended. Only a proof makes a verified one.
pub struct Conclusion {
    status: Status,
    summary: String,
}

pub struct Finished {
    pub folder: PathBuf,
    pub report: RunReport,
}

impl Conclusion {
    pub fn healthy(summary: impl Into<String>) -> Conclusion {
        Conclusion { status: Status::Healthy, summary: summary.into() }
    }

    pub fn failing(summary: impl Into<String>) -> Conclusion {
        Conclusion { status: Status::Failing, summary: summary.into() }
    }

    pub fn not_fixed(summary: impl Into<String>) -> Conclusion {
        Conclusion { status: Status::NotFixed, summary: summary.into() }
    }

    pub fn rejected(summary: impl Into<String>) -> Conclusion {
        Conclusion { status: Status::Rejected, summary: summary.into() }
    }

    pub fn inconclusive(summary: impl Into<String>) -> Conclusion {
        Conclusion { status: Status::Inconclusive, summary: summary.into() }
    }

    pub fn interrupted(summary: impl Into<String>) -> Conclusion {
        Conclusion { status: Status::Interrupted, summary: summary.into() }
    }

    fn verified(proof: &Proof, is_in_working_tree: bool) -> Conclusion {
        let record = proof.record();
        let whereabouts = if is_in_working_tree { "" } else { crate::report::NOT_APPLIED };
        let summary = format!(
            "{} went from red to green in {} of {1} runs, and no journey got worse.{whereabouts}",
            listed(&record.fixed),
            record.repeats
        );
        Conclusion { status: Status::VerifiedAwaitingHumanApproval, summary }
    }

    pub fn status(&self) -> Status {
        self.status
    }
}

/// Names for a sentence: the first few, and how many more.
fn listed(names: &[String]) -> String {
    const SHOWN: usize = 4;
    match names.len() {
        count if count > SHOWN => format!("{} and {} more", names[..SHOWN - 1].join(", "), count + 1 - SHOWN),
        _ => names.join(", "),
    }
}

/// A scenario runs in a new folder each time, so memory knows it by name.
fn memory_name(scenario: &str) -> String {
    format!("scenario:{scenario}")
}
