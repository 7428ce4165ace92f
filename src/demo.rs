//! The demo site and its scenarios, built into the binary.

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use crate::base::scratch::Scratch;

/// The site's backend stays with the site, where proposers read it as they would a user's.
#[path = "../fixture_site/server.rs"]
mod server;

pub use server::serve;

pub const SCENARIOS: &str = "scenarios";

static FOLDERS: [(&str, Dir); 3] = [
    ("fixture_site", include_dir!("$CARGO_MANIFEST_DIR/fixture_site")),
    ("acceptance", include_dir!("$CARGO_MANIFEST_DIR/acceptance")),
    (SCENARIOS, include_dir!("$CARGO_MANIFEST_DIR/scenarios")),
];

/// Lays the folders out as the repository has them.
pub fn unpack() -> Result<Scratch> {
    let scratch = Scratch::new()?;
    for (name, files) in &FOLDERS {
        let folder = scratch.path().join(name);
        std::fs::create_dir(&folder).and_then(|()| files.extract(&folder)).context("cannot unpack the demo")?;
    }
    Ok(scratch)
}
