//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::{bench, ci, doctor, explore, import, init, memory, merge, review, schema, show};
use crate::data::settings::Settings;

const EXAMPLES: &str = "\
Examples:
  proofloop --scenario all                  Watch it repair the bundled demo site
  proofloop init && proofloop check         Set up your own app and run its journeys
  proofloop repair --base main              Find a fix for what broke since main, and prove it
  proofloop verify                          Judge the change in your working tree
  proofloop connect claude                  Have a coding agent's changes judged as it works
  proofloop show                            Look at the evidence, then approve or reject

Exit codes: 0 healthy or verified; 1 failing, not fixed, rejected or inconclusive;
2 bad input; 3 could not run; 130 interrupted.";

/// Reproduces a broken user journey in Chromium, repairs the app, and proves the fix in the browser.
#[derive(Parser)]
#[command(name = "proofloop", version, after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Cli {
    /// Repair a bundled scenario, a scenario file, or `all` the bundled ones
    #[arg(long, value_name = "NAME")]
    pub scenario: Option<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the journeys on a served copy, or on a running site
    #[command(
        after_help = "Examples:\n  proofloop check\n  proofloop check --url http://localhost:3000 --journey sign_in"
    )]
    Check {
        /// Check this running site instead of serving a copy
        #[arg(long, value_parser = web_address)]
        url: Option<url::Url>,
    },
    /// Find an edit that repairs the failing journeys, and prove it
    #[command(after_help = "Examples:\n  proofloop repair\n  proofloop repair --base origin/main --issue bug.md")]
    Repair {
        /// A revision where the failing journeys pass [default: the last one in git history]
        #[arg(long, value_name = "REV")]
        base: Option<String>,
        /// A bug report, taken as untrusted evidence
        #[arg(long, value_name = "FILE")]
        issue: Option<PathBuf>,
    },
    /// Judge the working tree against the last commit, or prove anyone's diff
    #[command(
        after_help = "Examples:\n  proofloop verify\n  proofloop verify --since main --brief\n  proofloop verify --patch fix.diff --any-size"
    )]
    Verify(VerifyArgs),
    /// Report the regressions since a revision that a browser can prove
    Review(review::Args),
    /// Check a preview deploy, and put a proved fix on its pull request
    Ci(ci::Args),
    /// Serve the runs' review pages, with Approve and Reject buttons
    Show(show::Args),
    /// Check that a run's files match its record
    Audit {
        #[command(flatten)]
        run: WhichRun,
        /// Also prove the patch again from scratch
        #[arg(long)]
        rerun: bool,
    },
    /// Go on with a run that was killed, interrupted or stopped by an error
    Resume(WhichRun),
    /// Record that you accept a verified patch
    Approve {
        #[command(flatten)]
        decision: DecisionArgs,
        /// Also write the patch to the working tree; it is never committed
        #[arg(long)]
        apply: bool,
    },
    /// Record that you refuse a verified patch, so that it is not proposed again
    Reject(DecisionArgs),
    /// Record that a journey is wrong, for a person to decide; the hook then lets a coding agent stop
    Dispute {
        #[command(flatten)]
        run: WhichRun,
        /// Which journey or test is wrong, and why
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// Add the MCP server, a skill and the stop hook to a coding agent's project files
    Connect {
        #[arg(value_name = "AGENT")]
        name: crate::setup::connect::Agent,
    },
    /// Serve proofloop's tools to a coding agent, by MCP on stdio
    Mcp {
        /// How long a call waits before it hands back a run's id [default: 270, or 55 if it asks for no progress]
        #[arg(long, value_name = "SECONDS")]
        wait: Option<u32>,
    },
    /// A coding agent's stop hook: keeps it from finishing while its change is rejected
    Hook,
    /// Write a config and a first journey for the app in this folder
    Init(init::Args),
    /// Walk the app and write journeys for what it does
    Explore(explore::Args),
    /// Turn a Chrome DevTools Recorder file into a journey
    Import(import::Args),
    /// Check the browser, isolation, config and services, and say how to mend them
    Doctor(doctor::Args),
    /// List, search, forget, export or import remembered outcomes
    Memory(memory::Args),
    /// Score a folder of scenarios
    Bench(bench::Args),
    /// Print wrong patches for a scenario: small edits that pass its journeys and fail its oracle
    Neighbours {
        /// A scenario file that names an oracle
        scenario: PathBuf,
    },
    /// Merge the reports of shards
    Merge(merge::Args),
    /// Remove old runs from artifacts/runs
    Prune {
        /// How many of the newest runs stay
        #[arg(long, value_name = "N", default_value_t = 20)]
        keep: usize,
        /// Also remove verified runs that no one has approved or rejected
        #[arg(long)]
        undecided: bool,
    },
    /// Print the JSON Schema of the config, a journey file or the report
    Schema { of: schema::Subject },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// The demo site's backend, which its config starts
    #[command(hide = true)]
    ServeDemo,
}

#[derive(clap::Args)]
pub struct VerifyArgs {
    /// Judge the working tree against this revision, or against where this branch left it [default: HEAD]
    #[arg(long, value_name = "REV", conflicts_with = "patch")]
    pub since: Option<String>,
    /// Take the config, journeys and tests as the working tree has them. This is for a person to decide
    #[arg(long, conflicts_with = "patch")]
    pub accept_test_changes: bool,
    /// Prove this diff, which is not yet applied, instead; `-` reads stdin
    #[arg(long, value_name = "FILE")]
    pub patch: Option<PathBuf>,
    /// A revision where the failing journeys pass [default: the last one in git history]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
}

#[derive(clap::Args)]
pub struct WhichRun {
    /// A run's folder or id [default: the latest]
    pub run: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct DecisionArgs {
    #[command(flatten)]
    pub run: WhichRun,
    /// Your reason, kept with the decision
    #[arg(long, visible_alias = "reason", value_name = "TEXT")]
    pub note: Option<String>,
}

fn web_address(text: &str) -> Result<url::Url, &'static str> {
    let url = url::Url::parse(text.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or("give an address that starts with http:// or https://")
}
