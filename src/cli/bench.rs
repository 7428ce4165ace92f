//! `proofloop bench` and `proofloop neighbours`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::say;
use crate::base::interrupt;
use crate::base::text;
use crate::data::record::Status;
use crate::data::settings::Settings;
use crate::workflow::bench::{self, Bench, Part, Scores, bench};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  proofloop bench cases/scenarios --repeat 3
  proofloop bench cases/scenarios --only history,review --scenario 'shop-*'
  proofloop bench cases/scenarios --only repair --memory --no-detail")]
pub struct Args {
    /// A folder of scenario files
    dir: PathBuf,
    /// How often each case is run
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// The parts to score
    #[arg(long, value_enum, value_delimiter = ',', default_value = "repair,verify")]
    only: Vec<Part>,
    /// Take this scenario only; may be repeated, and may end in `*`
    #[arg(long = "scenario", value_name = "NAME")]
    names: Vec<String>,
    /// Let the runs share a memory, which starts empty
    #[arg(long, conflicts_with = "no_memory")]
    memory: bool,
}

pub async fn run(Args { dir, repeat, only, names, memory }: Args, settings: Settings) -> Result<u8> {
    let scores = bench(&Bench { scenarios: dir, names, parts: only, repeat, memory }, &settings).await?;
    let exit_code = printed(&scores, settings.json);
    Ok(if interrupt::token().is_cancelled() { Status::Interrupted.exit_code() } else { exit_code })
}

/// Only the tables go to stdout, so that they can be appended to the scenario.
pub async fn neighbours(scenario: &Path, settings: Settings) -> Result<u8> {
    let (finished, tables) = bench::neighbours(scenario, &settings).await?;
    tables.iter().for_each(say);
    eprintln!("{}", text::printable(&finished.report.summary));
    Ok(finished.report.exit_code)
}

/// Prints the scores and returns their exit code.
pub fn printed(scores: &Scores, json: bool) -> u8 {
    say(if json { text::json(scores) } else { text::printable(&scores.to_string()) });
    scores.exit_code()
}
