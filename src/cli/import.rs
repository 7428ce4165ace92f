//! `proofloop import`.

use anyhow::Result;

use super::say;
use crate::base::text::{json, nearby, printable};
use crate::data::settings::Settings;
use crate::setup::import::{Request, import};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  proofloop import checkout.json\n  proofloop import rec.json --name sign_in")]
pub struct Args {
    #[command(flatten)]
    request: Request,
}

pub async fn run(Args { request }: Args, settings: Settings) -> Result<u8> {
    let imported = import(&request, &settings).await?;
    imported.warnings.iter().for_each(|warning| eprintln!("warning: {}", printable(warning)));
    let verdict = if imported.passes { ", which passes" } else { "" };
    match settings.json {
        true => say(json(&imported).trim_end()),
        false => say(format_args!("Wrote {}{verdict}.", printable(&nearby(&imported.file)))),
    }
    Ok(0)
}
