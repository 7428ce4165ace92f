//! Reads a project's history through the `git` program. It never writes to the repository.

use std::path::Path;

use anyhow::Result;

use crate::config::Config;
use crate::patch::Overwrite;

/// The commit that `revision` names in the repository that holds `folder`. An unknown one is a usage error.
pub fn resolve(folder: &Path, revision: &str) -> Result<String> {
    unimplemented!()
}

/// What turns the working tree under `config.root()` back into `revision`. Journeys and the config stay as they are.
pub fn overwrites_to(config: &Config, revision: &str) -> Result<Vec<Overwrite>> {
    unimplemented!()
}
