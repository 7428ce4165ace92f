//! Readies the process: `.env`, the secrets to mask, TLS and debug logging.

use std::io::Write;

use anyhow::Result;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::base::{dotenv, http, redact};
use crate::data::config;
use crate::data::settings::Settings;

/// Must run before any thread starts. The real environment wins over `.env`, and the project's over this folder's.
/// A pull request's `.env` is not `trusted` to say where CI's keys are sent.
pub fn prepare(settings: &Settings, trusted: bool) -> Result<()> {
    let project = config::locate(settings).ok().and_then(|config| Some(config.parent()?.to_owned()));
    for folder in project.into_iter().chain(std::env::current_dir().ok()) {
        for (name, value) in dotenv::read(&folder)? {
            let is_address =
                ["_URL", "_ENDPOINT", "_PROXY", "OLLAMA_HOST"].iter().any(|kind| name.to_uppercase().contains(kind));
            if std::env::var_os(&name).is_none() && (trusted || !is_address) {
                // SAFETY: there is no other thread yet.
                unsafe { std::env::set_var(name, value) };
            }
        }
    }
    // A page or a log may echo a key that this run never uses.
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if dotenv::is_service_credential(&name) {
            http::credential(&name);
        }
    }
    http::install_tls();
    if let Some(level) = std::env::var("PROOFLOOP_LOG").ok().and_then(|level| level.parse::<LevelFilter>().ok()) {
        // Only proofloop's own events: its libraries log addresses and payloads.
        let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(|| MaskedStderr))
            .with(own)
            .init();
    }
    Ok(())
}

struct MaskedStderr;

impl Write for MaskedStderr {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        std::io::stderr().write_all(redact::text(&String::from_utf8_lossy(line)).as_bytes()).map(|()| line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
