//! Getting a project started: its config, its first journeys, and a check of the machine.

pub mod connect;
pub mod doctor;
pub mod import;
pub mod init;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::base::cleanup::Cleanup;
use crate::base::error::usage;
use crate::base::interrupt;
use crate::data::config::Config;
use crate::data::journey::Suite;
use crate::data::settings::Settings;
use crate::trial::Lab;

/// Writes a new file, and never over an old one.
fn create(file: &Path, text: &str) -> Result<()> {
    let write = || {
        fs::create_dir_all(file.parent().unwrap_or(Path::new(".")))?;
        File::create_new(file)?.write_all(text.as_bytes())
    };
    write().map_err(|cause| usage!("cannot write {}: {cause}", file.display()))
}

/// Where a new journey file goes.
fn journeys_folder(config: &Config) -> PathBuf {
    let mut places = config.journey_paths().into_iter().map(|place| config.folder.join(place));
    places.find(|place| !place.is_file()).unwrap_or_else(|| config.folder.join("acceptance"))
}

/// Serves the app for as long as `work` takes, outside any recorded run.
async fn with_app<T>(config: &Config, settings: &Settings, work: impl AsyncFnOnce(&Lab) -> Result<T>) -> Result<T> {
    config.require_app()?;
    config.require_secrets()?;
    let (config, suite, cleanup) = (Arc::new(config.clone()), Arc::new(Suite::default()), Cleanup::default());
    let serve = async { work(&Lab::open(&config, &suite, settings, &cleanup).await?).await };
    let outcome = interrupt::token().run_until_cancelled(serve).await;
    cleanup.run().await;
    outcome.ok_or(interrupt::Stopped)?
}
