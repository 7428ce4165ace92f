//! `proofloop connect`.

use std::path::Path;

use anyhow::Result;

use super::say;
use crate::base::text::{nearby, printable};
use crate::data::config::Config;
use crate::data::settings::Settings;
use crate::setup::connect::{Agent, connect};

pub fn run(agent: Agent, settings: &Settings) -> Result<u8> {
    let config = Config::load(settings)?;
    let on_path = which::which("proofloop").ok();
    let program = match &on_path {
        Some(found) => lasting_command(found).split(' ').map(str::to_owned).collect(),
        None => vec![std::env::current_exe()?.display().to_string()],
    };
    // With --config the agent works in this folder, as at the root of a monorepo.
    let (folder, command) = match &settings.config {
        Some(_) => (std::env::current_dir()?, [program, vec!["--config".into(), nearby(&config.path)]].concat()),
        None => (config.folder.clone(), program),
    };
    let written = connect(agent, &folder, &command, &config)?;
    if written.is_empty() {
        say("Already connected. Nothing was changed.");
        return Ok(0);
    }
    written.iter().for_each(|file| say(printable(&format!("Wrote {}", nearby(&folder.join(file))))));
    if on_path.is_none() {
        say("proofloop is not on your PATH, so these files name this program by its full path.");
    }
    say("Start the agent in this folder, and trust the server and the hook when it asks.");
    Ok(0)
}

/// `npx` and `uvx` put the program on the path of one command only, so an agent must go through them too.
fn lasting_command(found: &Path) -> &'static str {
    let is_below = |folder: &str| found.iter().any(|part| part.to_string_lossy().starts_with(folder));
    if is_below("node_modules") {
        "npx --yes proofloop"
    } else if is_below("archive-v") {
        "uvx proofloop"
    } else {
        "proofloop"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_a_runner_lent_is_started_through_it() {
        let command = |found: &str| lasting_command(Path::new(found));
        assert_eq!(command("/home/dev/.npm/_npx/5f1c/node_modules/.bin/proofloop"), "npx --yes proofloop");
        assert_eq!(command("/home/dev/.cache/uv/archive-v0/Zk3/bin/proofloop"), "uvx proofloop");
        assert_eq!(command("/usr/local/bin/proofloop"), "proofloop");
    }
}
