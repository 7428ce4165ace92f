//! `proofloop connect`.

use anyhow::Result;

use super::say;
use crate::base::text::{nearby, printable};
use crate::data::config::Config;
use crate::data::settings::Settings;
use crate::setup::connect::{Agent, connect};

pub fn run(agent: Agent, settings: &Settings) -> Result<u8> {
    let config = Config::load(settings)?;
    let is_on_path = which::which("proofloop").is_ok();
    let program = if is_on_path { "proofloop".into() } else { std::env::current_exe()?.display().to_string() };
    // With --config the agent works in this folder, as at the root of a monorepo.
    let (folder, command) = match &settings.config {
        Some(_) => (std::env::current_dir()?, vec![program, "--config".into(), nearby(&config.path)]),
        None => (config.folder.clone(), vec![program]),
    };
    let written = connect(agent, &folder, &command, &config)?;
    if written.is_empty() {
        say("Already connected. Nothing was changed.");
        return Ok(0);
    }
    written.iter().for_each(|file| say(printable(&format!("Wrote {}", nearby(&folder.join(file))))));
    if !is_on_path {
        say("proofloop is not on your PATH, so these files name this program by its full path.");
    }
    say("Start the agent in this folder, and trust the server and the hook when it asks.");
    Ok(0)
}
