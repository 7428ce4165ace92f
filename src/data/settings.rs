//! The flags that shape a run. They are recorded with it, so that `resume` goes on in the same way.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Common options")]
pub struct Settings {
    /// The config file [default: the nearest proofloop.toml upward]
    #[arg(long, global = true, value_name = "FILE")]
    #[serde(skip)]
    pub config: Option<PathBuf>,
    /// The run's folder [default: artifacts/runs/<run id>]
    #[arg(long, global = true, value_name = "DIR")]
    #[serde(skip)]
    pub out: Option<PathBuf>,
    /// Print the report alone on stdout, as JSON
    #[arg(long, global = true)]
    #[serde(skip)]
    pub json: bool,
    /// Print the verdict alone on stdout, as short plain text for a coding agent
    #[arg(long, global = true, conflicts_with = "json")]
    #[serde(skip)]
    pub brief: bool,
    /// How many journeys or scenarios run at once [default: by the number of cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,
    /// Work on this journey only; may be repeated
    #[arg(long = "journey", global = true, value_name = "NAME")]
    pub journeys: Vec<String>,
    /// Take one part of the journeys or scenarios, such as 2/4
    #[arg(long, global = true, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Who proposes edits
    #[arg(long, global = true, value_enum, default_value_t)]
    pub proposer: ProposerChoice,
    /// The model to ask, such as anthropic:claude-sonnet-5-6
    #[arg(long, global = true, value_name = "PROVIDER:ID")]
    pub model: Option<String>,
    /// For --proposer command: claude, codex, gemini, copilot, cursor, or any command line
    #[arg(long, global = true, value_name = "COMMAND")]
    pub agent: Option<String>,
    /// Where the app's copies run
    #[arg(long, global = true, value_enum, default_value_t)]
    pub sandbox: SandboxChoice,
    /// Which Chromium runs the journeys
    #[arg(long, global = true, value_enum, default_value_t)]
    pub browser: BrowserChoice,
    /// The DevTools address for --browser cdp [default: $PROOFLOOP_CDP_URL]
    #[arg(long, global = true, value_name = "URL")]
    #[serde(skip)]
    pub cdp_url: Option<String>,
    /// Neither recall nor remember outcomes
    #[arg(long, global = true)]
    pub no_memory: bool,
    /// Do not look back through git history for a revision where the journeys pass
    #[arg(long, global = true)]
    pub no_history: bool,
    /// Give proposers only the failed step, without traces, coverage and logs
    #[arg(long, global = true)]
    pub no_detail: bool,
    /// Leave the sandbox in place after the run
    #[arg(long, global = true)]
    pub keep_sandbox: bool,
    /// Refuse to run the app unless it can be fully confined
    #[arg(long, global = true)]
    pub require_isolation: bool,
    /// Wait out each step's timeout, even when the page can no longer change
    #[arg(long, global = true)]
    pub patient: bool,
    /// Keep a picture of every step
    #[arg(long, global = true)]
    pub step_pictures: bool,
    /// Overrides gate.max_edits
    #[arg(long, global = true, value_name = "N")]
    pub max_edits: Option<usize>,
    /// Overrides gate.max_chars
    #[arg(long, global = true, value_name = "N")]
    pub max_chars: Option<usize>,
    /// Lifts gate.max_edits and gate.max_chars
    #[arg(long, global = true)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub any_size: bool,
    /// Overrides repair.budget_seconds, the time that a search may take
    #[arg(long, global = true, value_name = "SECONDS")]
    pub budget: Option<u64>,
}

impl Settings {
    /// How many journeys run at once.
    pub fn parallelism(&self) -> usize {
        self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(2, usize::from).clamp(2, 8), usize::from)
    }
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProposerChoice {
    #[default]
    Auto,
    Builtin,
    Model,
    Command,
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxChoice {
    #[default]
    Local,
    Daytona,
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BrowserChoice {
    #[default]
    Local,
    Anchor,
    Cdp,
}

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    /// Deals the items out in turn, so that slow neighbours land on different machines.
    pub fn take<T>(self, items: Vec<T>) -> Vec<T> {
        items.into_iter().skip(self.index - 1).step_by(self.count).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('/')
            .and_then(|(index, count)| Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? }))
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write it as I/N with I from 1 to N, such as 2/4")
    }
}
