//! Runs `setup` in the snapshot, unless its outcome is cached.

use std::sync::Arc;

use anyhow::Result;

use super::Shared;
use super::cache::Cache;
use super::confined_folder::{ConfinedFolder, Network};
use super::overlay::Overlay;
use super::snapshot::Draft;
use crate::sandbox::commands;

pub async fn set_up(shared: &Arc<Shared>, mut draft: Draft, command: &str) -> Result<Draft> {
    let cache = Cache::open(shared, &draft, command);
    let inside = shared.confinement.inside(&draft.folder).to_owned();
    let seen_at = inside.clone();
    let looking = shared.blocking(move |_| {
        let in_use = cache.as_ref().map(|cache| cache.apply(&mut draft, &seen_at)).transpose()?.flatten();
        Ok((cache, draft, in_use))
    });
    let (cache, draft, in_use) = looking.await?;
    if let Some(lock) = in_use {
        shared.cache_lock.get_or_init(|| lock);
        return Ok(draft);
    }
    run(shared, &draft, command).await?;
    let storing = shared.blocking(move |_| {
        if let Some(Err(reason)) = cache.map(|cache| cache.store(&draft, &inside)) {
            tracing::debug!("setup is not cached: {reason:#}");
        }
        Ok(draft)
    });
    storing.await
}

async fn run(shared: &Arc<Shared>, draft: &Draft, command: &str) -> Result<()> {
    // What `setup` changes in an overlaid folder lands in the snapshot's own part of it.
    let overlays = draft.overlaid.iter().enumerate().map(|(index, (path, original))| Overlay {
        lower: vec![original.clone()],
        upper: draft.folder.join(path),
        work: draft.folder.with_extension(format!("{index}.work")),
        target: draft.folder.join(path),
    });
    let confined = ConfinedFolder::new(shared.clone(), draft.folder.clone(), overlays.collect(), Network::Open);
    commands::require("setup", &confined.run_alone(command, commands::setup_variables()?).await?)
}
