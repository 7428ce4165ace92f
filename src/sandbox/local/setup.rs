//! Runs `setup` in the snapshot.

use std::sync::Arc;

use anyhow::Result;

use super::Ground;
use super::overlay::Overlay;
use super::snapshot::Draft;
use super::workshop::{Network, Workshop};
use crate::sandbox::commands;

pub async fn set_up(ground: &Arc<Ground>, draft: Draft, command: &str) -> Result<Draft> {
    // What `setup` changes in an overlaid folder lands in the snapshot's own part of it.
    let overlays = draft.overlaid.iter().enumerate().map(|(index, (path, original))| Overlay {
        lower: vec![original.clone()],
        upper: draft.folder.join(path),
        work: draft.folder.with_extension(format!("{index}.work")),
        target: draft.folder.join(path),
    });
    let workshop = Workshop::new(ground.clone(), draft.folder.clone(), overlays.collect(), Network::Open);
    commands::require("setup", &workshop.run_alone(command, commands::setup_variables()?).await?)?;
    Ok(draft)
}
