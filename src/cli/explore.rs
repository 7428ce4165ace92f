//! `proofloop explore`.

use std::path::PathBuf;

use anyhow::Result;

use crate::data::settings::Settings;
use crate::explore::Limits;
use crate::report;
use crate::workflow::review::explore;

#[derive(clap::Args)]
pub struct Args {
    /// The new file to write the journeys to [default: explored.toml in the journeys' folder]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
}

pub async fn run(Args { to, limits }: Args, settings: Settings) -> Result<u8> {
    let finished = explore(settings.clone(), &limits, to.as_deref()).await?;
    report::print(&finished.folder, &finished.report, &settings);
    Ok(finished.report.exit_code)
}
