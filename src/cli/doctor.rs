//! `proofloop doctor`.

use anyhow::Result;
use console::style;

use crate::base::text;
use crate::base::text::printable;
use crate::data::settings::Settings;
use crate::report::say;
use crate::setup::doctor::{Check, examine};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  proofloop doctor\n  proofloop doctor --sandbox daytona --fix")]
pub struct Args {
    /// Delete cloud sandboxes that were left behind
    #[arg(long)]
    fix: bool,
}

pub async fn run(args: Args, settings: Settings) -> Result<u8> {
    let checks = examine(&settings, args.fix).await;
    let exit_code = checks.iter().map(|check| check.exit_code).max().unwrap_or(0);
    if settings.json {
        say(text::json(&serde_json::json!({ "ok": exit_code == 0, "checks": checks })));
        return Ok(exit_code);
    }
    for Check { name, ok, detail, .. } in &checks {
        let mark = if *ok { style("✓").green() } else { style("✗").red() };
        say(format!("{mark} {name:<10} {}", printable(detail).replace('\n', "\n             ")));
    }
    Ok(exit_code)
}
