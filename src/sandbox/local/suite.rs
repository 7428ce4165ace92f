//! Runs a team's own suite.
//!
//! The suite gets an unedited copy of the project that no app runs in. So neither an edit nor the code that it adds can
//! touch the tests, their runner or their report.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tokio::task::spawn_blocking;
use url::Url;

use super::Local;
use super::confined_folder::{ConfinedFolder, Network};
use super::files::Files;
use crate::base::placeholder;
use crate::data::config::CommandSuite;
use crate::data::evidence::JourneyResult;
use crate::data::patch::Overwrite;
use crate::sandbox::commands::{self, Variables};
use crate::sandbox::tree::{self, resolve_within};
use crate::sandbox::{junit, project};

pub struct SuiteRunner {
    pub(super) files: Arc<Files>,
    pub(super) confined: Arc<ConfinedFolder>,
}

impl Local {
    /// `variables` describe the copy that `url` leads to, and `headers` are what it takes to get there.
    pub async fn run_suite(
        &self,
        suite: &CommandSuite,
        url: &Url,
        headers: Vec<(String, String)>,
        mut variables: Variables,
    ) -> Result<Vec<JourneyResult>> {
        let configured = self.shared.config.browser.headers.iter();
        let configured = configured.map(|(name, value)| (name.clone(), placeholder::fill(value, "")));
        let headers: Variables = configured.chain(headers).collect();
        variables.insert("PROOFLOOP_HEADERS".to_owned(), serde_json::to_string(&headers)?);
        let runner = self.idle_runner(&suite.edits).await?;
        let report = project::locate(&self.shared.config, &suite.junit)?;
        let results = runner.run(suite, &report, url, variables).await?;
        self.idle_runners.lock().push(runner);
        Ok(results)
    }

    /// One whose files are the project's again, but for `edits`. Give it back to `idle_runners`.
    pub(super) async fn idle_runner(&self, edits: &[Overwrite]) -> Result<SuiteRunner> {
        let idle = self.idle_runners.lock().pop();
        let runner = idle.map_or_else(|| SuiteRunner::new(self), Ok)?;
        let (files, edits) = (runner.files.clone(), project::locate_all(&self.shared.config, edits)?);
        spawn_blocking(move || files.restore(&edits)).await??;
        Ok(runner)
    }

    /// A suite with an address of its own written in tests some other server, whatever the copy holds.
    pub fn note_stray_suite(&self, suite: &CommandSuite) {
        self.stray_suite.get_or_init(|| {
            format!(
                "`{}` never connected to the copy under test. It must take its address from $BASE_URL (in Playwright: \
                 `use: {{ baseURL: process.env.BASE_URL }}`, and no `webServer` when that is set).",
                suite.run
            )
        });
    }
}

impl SuiteRunner {
    fn new(local: &Local) -> Result<SuiteRunner> {
        let config = &local.shared.config;
        let mut listing = (*local.snapshot.listing).clone();
        // Copies of the app never hold the journeys' folders, but a suite may live in one.
        for folder in config.journeys.paths.clone().unwrap_or_else(|| vec!["acceptance".into()]) {
            if let Ok(path) = project::locate(config, &folder) {
                let present = |_: &Path, path: &Path| local.snapshot.listing.contains_key(path);
                tree::scan(&mut listing, &config.folder.join(folder), &path, &present)?;
            }
        }
        let files = Arc::new(local.files(&commands::unique_name("suite"), Arc::new(listing)));
        // Like the browser that runs journeys, the suite's browser loads what the pages ask for.
        let confined = ConfinedFolder::new(local.shared.clone(), files.folder.clone(), files.overlays(), Network::Open);
        Ok(SuiteRunner { files, confined })
    }

    async fn run(
        &self,
        suite: &CommandSuite,
        report: &Path,
        url: &Url,
        mut variables: Variables,
    ) -> Result<Vec<JourneyResult>> {
        for stale in self.reports(report)? {
            fs::remove_file(stale)?;
        }
        let names = ["BASE_URL", "PLAYWRIGHT_TEST_BASE_URL", "CYPRESS_BASE_URL"];
        variables.extend(names.map(|name| (name.to_owned(), commands::for_joining(url))));
        // Playwright's `--reporter=junit` prints its report unless it is told a file.
        if report.extension().is_some() && !report.to_string_lossy().contains('*') {
            let file = self.confined.inside().join(report).display().to_string();
            let names = ["PLAYWRIGHT_JUNIT_OUTPUT_FILE", "PLAYWRIGHT_JUNIT_OUTPUT_NAME"];
            variables.extend(names.map(|name| (name.to_owned(), file.clone())));
        }
        let ran = self.confined.run_alone(&suite.run, variables).await?;
        let read = |file: &PathBuf| Ok(self.confined.tidy(&decode(&fs::read(file)?)));
        let reports = self.reports(report)?.iter().map(read).collect::<Result<Vec<_>>>()?;
        Ok(junit::results(&ran, &suite.junit.display().to_string(), &reports))
    }

    /// The files that `junit` stands for: itself, those that its `*` matches, or the XML files in it.
    fn reports(&self, report: &Path) -> Result<Vec<PathBuf>> {
        let place = self.files.folder.join(report);
        let place = if place.is_dir() { place.join("*.xml") } else { place };
        let (Some(folder), Some(name)) = (place.parent(), place.file_name()) else { return Ok(Vec::new()) };
        // Only `*` is special, so that a name such as `[unit].xml` stands for itself.
        let parts: Vec<String> = name.to_string_lossy().split('*').map(globset::escape).collect();
        let pattern = globset::Glob::new(&parts.join("*"))?.compile_matcher();
        let mut files: Vec<PathBuf> = (fs::read_dir(folder).into_iter().flatten().flatten())
            .filter(|file| pattern.is_match(file.file_name()))
            .filter_map(|file| resolve_within(&self.files.folder, &file.path()).filter(|real| real.is_file()))
            .collect();
        files.sort();
        Ok(files)
    }
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
