//! `proofloop merge`.

use std::path::{Path, PathBuf};

use crate::data::settings::Settings;
use crate::workflow::bench;

const EXAMPLES: &str = "\
Examples:
  proofloop check --shard 1/2 --out shards/1    On one machine
  proofloop check --shard 2/2 --out shards/2    On another
  proofloop merge shards/*                      Writes artifacts/merged, or the folder that --out names";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder of each shard's run or suite
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
}

pub async fn run(args: Args, settings: Settings) -> anyhow::Result<u8> {
    let out = settings.out.as_deref().unwrap_or(Path::new("artifacts/merged"));
    if args.folders.iter().any(|folder| bench::holds_scores(folder)) {
        return Ok(super::bench::printed(&bench::merge(&args.folders, out)?, settings.json));
    }
    crate::report::merge::merge(&args.folders, out, &settings)
}
