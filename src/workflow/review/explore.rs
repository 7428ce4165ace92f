//! Explores a project and adds the journeys to it, as a file of their own.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::error::usage;
use crate::data::config::Config;
use crate::data::record::{Side, Stage};
use crate::data::settings::Settings;
use crate::explore::{Limits, first_journeys, journey_file};
use crate::workflow::{Conclusion, Finished, Plan, Run, execute};

const FILE_STEM: &str = "explored";

/// Writes the journeys to `to`, or else to a new file among the project's journeys. It never replaces a file.
pub async fn explore(settings: Settings, limits: &Limits, to: Option<&Path>) -> Result<Finished> {
    let mut written = None;
    let story = async |run: &Run| {
        limits.check(&run.suite)?;
        let file = to.map_or_else(|| free_name(&run.config), Path::to_owned);
        if file.symlink_metadata().is_ok() {
            return Err(usage!("--to: {} exists already; name a new file", file.display()));
        }
        let lab = run.open_lab().await?;
        run.ledger.progress("walking the app");
        let explored = run.ledger.timed(Stage::Detect, first_journeys(&lab, limits)).await?;
        let (journeys, pages) = (explored.journeys.len(), explored.pages);
        if pages == 0 {
            return Ok(Conclusion::inconclusive("The walk reached no page: / answers with an error."));
        } else if journeys == 0 {
            return Ok(Conclusion::healthy(format!("The walk found nothing new to check. Pages: {pages}.")));
        }
        run.ledger.record_journeys(Side::Baseline, None, 1, &explored.results)?;
        let text = journey_file(&explored, &run.suite);
        run.ledger.save(&format!("{FILE_STEM}.toml"), text.as_bytes())?;
        let summary = format!("The journeys are in {}. Journeys: {journeys}; pages: {pages}.", file.display());
        written = Some((file, text));
        Ok(Conclusion::healthy(summary))
    };
    let finished =
        execute(Plan { command: "explore", settings, journeys_optional: true, ..Plan::default() }, story).await?;
    // Only now, since a run checks that the project did not change under it.
    if let Some((file, text)) = written.filter(|_| finished.report.exit_code == 0) {
        let copy = finished.folder.join(format!("{FILE_STEM}.toml"));
        create(&file, &text)
            .with_context(|| format!("cannot write {}; the journeys are in {}", file.display(), copy.display()))?;
    }
    Ok(finished)
}

fn free_name(config: &Config) -> PathBuf {
    let places: Vec<PathBuf> = config.journey_paths().iter().map(|place| config.folder.join(place)).collect();
    let folder =
        places.iter().find(|place| !place.is_file()).cloned().unwrap_or_else(|| config.folder.join("acceptance"));
    let names =
        std::iter::once(format!("{FILE_STEM}.toml")).chain((2..).map(|number| format!("{FILE_STEM}-{number}.toml")));
    names
        .map(|name| folder.join(name))
        .find(|file| file.symlink_metadata().is_err())
        .expect("the numbers do not run out")
}

fn create(file: &Path, text: &str) -> std::io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(file)?.write_all(text.as_bytes())
}
