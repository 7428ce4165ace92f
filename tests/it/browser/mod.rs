//! The runner, on real pages in a real Chromium.

pub mod anchor;
mod cloud;
mod conformance;
mod failures;
mod hostile;
mod servers;
mod state;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::support::Project;

const HEADLESS_SHELLS: &[&str] = &["chromium-headless-shell", "chrome-headless-shell", "headless_shell"];
const FULL_BROWSERS: &[&str] =
    &["chromium", "chromium-browser", "google-chrome", "chrome", "Google Chrome", "Chromium"];

fn full_chromium() -> PathBuf {
    find(FULL_BROWSERS).expect("no full Chromium was found; run scripts/setup test")
}

/// There is no headless shell for macOS outside Playwright's cache.
fn headless_shell() -> PathBuf {
    find(HEADLESS_SHELLS).unwrap_or_else(full_chromium)
}

/// Looks on the path, then where scripts/setup may have put a browser.
fn find(programs: &[&str]) -> Option<PathBuf> {
    let children = |folder: PathBuf| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let playwright = children(dirs::cache_dir()?.join("ms-playwright")).flat_map(children);
    let apps =
        ["Google Chrome", "Chromium"].map(|app| PathBuf::from(format!("/Applications/{app}.app/Contents/MacOS")));
    let mut installed = playwright.chain(apps).flat_map(|folder| programs.iter().map(move |name| folder.join(name)));
    programs.iter().find_map(|name| which::which(name).ok()).or_else(|| installed.find(|path| path.is_file()))
}

/// Held by the tests that keep every core busy, since steps have timeouts.
fn heavy_work() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A folder of pages with one file of journeys. No step is meant to reach its timeout.
fn static_site(pages: &[(&str, &str)], journeys: &str) -> Project {
    let project = Project::new(pages);
    project
        .write("proofloop.toml", "[app]\nstatic = '.'\n[gate]\nallow = ['*.html']\n[journeys]\ntimeout_ms = 30000\n");
    project.write("acceptance/journeys.toml", journeys);
    project
}

fn journeys(report: &Value) -> &[Value] {
    report["baseline"]["journeys"].as_array().unwrap_or_else(|| panic!("no journeys in {report}"))
}

#[track_caller]
fn journey<'a>(report: &'a Value, name: &str) -> &'a Value {
    journeys(report).iter().find(|journey| journey["name"] == name).unwrap_or_else(|| panic!("no journey {name}"))
}

/// The string in a field of the report, or nothing.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn failed_early(journey: &Value) -> bool {
    journey["failure"]["wait_log"]
        .as_array()
        .and_then(|log| log.last())
        .is_some_and(|it| text(it).contains("no longer"))
}

/// Asserts that no file below `folder` holds the secret, and that there are files.
#[track_caller]
fn assert_nowhere_in(folder: PathBuf, secret: &str) {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files: Vec<_> = entries.map(ignore::DirEntry::into_path).filter(|path| path.is_file()).collect();
    assert!(!files.is_empty());
    for file in files {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(secret), "{}", file.display());
    }
}
