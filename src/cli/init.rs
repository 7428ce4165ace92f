//! `proofloop init`.

use std::io::IsTerminal;

use anyhow::Result;

use super::say;
use crate::base::text::printable;
use crate::data::settings::Settings;
use crate::explore::Limits;
use crate::report;
use crate::setup::init::init;
use crate::workflow::review::explore;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  proofloop init\n  proofloop init --explore")]
pub struct Args {
    /// Also walk the app and write journeys for what it does
    #[arg(long)]
    explore: bool,
}

pub async fn run(args: Args, settings: Settings) -> Result<u8> {
    let json = settings.json;
    let tell = |line: String| if json { eprintln!("{}", printable(&line)) } else { say(printable(&line)) };
    let config = init(&settings, tell).await?;
    if args.explore || (!json && agrees("Walk the app and write more journeys? [y/N] ").await) {
        let finished = explore(Settings { config: Some(config), ..settings.clone() }, &Limits::default(), None).await?;
        report::print(&finished.folder, &finished.report, &settings);
        return Ok(finished.report.exit_code);
    }
    tell("Next: `proofloop check` runs the journeys, and `proofloop explore` writes more.".to_owned());
    if json {
        say(format_args!("{:#}", serde_json::json!({ "config": config })));
    }
    Ok(0)
}

/// Asks only where a person can answer.
async fn agrees(question: &str) -> bool {
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return false;
    }
    eprint!("{question}");
    let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()?.ok());
    let answer = crate::base::interrupt::token().run_until_cancelled(answer).await;
    matches!(answer, Some(Ok(Some(line))) if line.trim().to_lowercase().starts_with('y'))
}
