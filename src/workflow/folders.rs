//! Where runs are kept: making a run's folder, finding one again, and pruning old ones.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::Utc;

use super::{Finished, Plan};
use crate::base::error::usage;
use crate::data::config;
use crate::data::record::{Event, Status};
use crate::data::settings::Settings;
use crate::ledger::{self, PATCH_FILE};
use crate::report::{self, HTML_FILE, JSON_FILE, JUNIT_FILE};

pub const RUNS: &str = "artifacts/runs";
pub const SUITE: &str = "artifacts/suite";
const REPORT_FILES: [&str; 3] = [JSON_FILE, HTML_FILE, JUNIT_FILE];

/// Ids sort by time, and the random part keeps runs of the same second apart.
pub fn new_run_id() -> String {
    format!("{}-{:06x}", Utc::now().format("%Y%m%d-%H%M%S"), fastrand::u32(..1 << 24))
}

/// The folder for a new run, cleared of an earlier one.
pub fn prepare(plan: &Plan, run_id: &str) -> Result<PathBuf> {
    let Some(out) = &plan.settings.out else {
        let runs = plan.config_path()?.with_file_name(RUNS);
        create_ignored(&runs)?;
        return Ok(runs.join(run_id));
    };
    if let (Ok(config), Ok(out)) = (plan.config_path(), out.canonicalize())
        && config.starts_with(&out)
    {
        return Err(usage!("--out {} holds the project itself; give the run a folder of its own", out.display()));
    }
    if out.join(ledger::FILE_NAME).exists() {
        make_room(out, plan.scenario.is_none())?;
    } else if let Some(name) = REPORT_FILES.iter().chain(&[PATCH_FILE]).find(|name| out.join(name).exists()) {
        return Err(usage!("--out {} has a {name} that is not from a run, and would be lost", out.display()));
    }
    Ok(out.clone())
}

/// Makes a folder that git does not list, so that a run leaves the working tree clean.
pub fn create_ignored(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(folder.join(".gitignore"), "*\n"))
        .map_err(|cause| usage!("cannot write to {}: {cause}; choose another folder with --out", folder.display()))
}

/// Takes an earlier run's own files out of the folder. With `keep`, they move to `earlier/<run id>`.
fn make_room(folder: &Path, keep: bool) -> Result<()> {
    let _lock = ledger::lock(folder)?;
    let records = ledger::read(folder)?;
    let is_plain = |id: &&str| id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let id = ledger::start_of(&records).ok().map(|start| start.run_id.as_str()).filter(is_plain);
    let archive = folder.join("earlier").join(id.map_or_else(new_run_id, str::to_owned));
    let files = ledger::saved_files(&records).into_keys().chain(REPORT_FILES).chain([ledger::FILE_NAME]);
    for file in files.filter(|file| folder.join(file).exists()) {
        let (from, to) = (folder.join(file), archive.join(file));
        let moved = match keep {
            true => fs::create_dir_all(to.parent().unwrap_or(&archive)).and_then(|()| fs::rename(&from, to)),
            false => fs::remove_file(&from),
        };
        moved.with_context(|| format!("cannot clear {} for a new run", from.display()))?;
    }
    Ok(())
}

/// The folder that `run` names, as a path, a run id or a scenario; by default the latest.
pub fn find_run(settings: &Settings, run: Option<&Path>) -> Result<PathBuf> {
    let Some(run) = run else {
        let latest = list_runs(settings)?.into_iter().next();
        return latest.ok_or_else(|| usage!("there is no run here yet; make one, or name a run's folder"));
    };
    let folder = if run.is_file() { run.parent().unwrap_or(run) } else { run };
    if is_run(folder) {
        return Ok(Path::new(".").join(folder).canonicalize()?);
    }
    let has_id = |folder: &Path| {
        ledger::read(folder)
            .is_ok_and(|records| ledger::start_of(&records).is_ok_and(|it| Path::new(&it.run_id) == run))
    };
    let runs = list_runs(settings)?;
    let found = runs.iter().find(|folder| folder.ends_with(run)).or_else(|| runs.iter().find(|it| has_id(it)));
    found
        .cloned()
        .ok_or_else(|| usage!("{} is not a run's folder or id: it has no {}", run.display(), ledger::FILE_NAME))
}

/// The folder of a whole suite that `name` names, as a path or as `suite`.
pub fn find_suite(name: &Path) -> Option<PathBuf> {
    let places = [Some(name), (name == Path::new("suite")).then_some(Path::new(SUITE))];
    places.into_iter().flatten().find(|folder| report::is_suite(folder)).map(Path::to_owned)
}

/// The folders of the project's runs, newest first.
pub fn list_runs(settings: &Settings) -> Result<Vec<PathBuf>> {
    let here = std::env::current_dir()?;
    let places = match &settings.out {
        Some(out) if is_run(out) => return Ok(vec![out.canonicalize()?]),
        Some(out) => vec![here.join(out)],
        None => vec![runs_folder(settings)?, here.join(SUITE)],
    };
    Ok(newest_first(&places))
}

/// The latest run that gave a verdict on the working tree with this hash.
pub fn verdict_on(config_path: &Path, tree_sha256: &str) -> Option<Finished> {
    const LOOKED_AT: usize = 20;
    newest_first(&[config_path.with_file_name(RUNS)]).into_iter().take(LOOKED_AT).find_map(|folder| {
        ledger::started(&folder).filter(|(_, start)| start.tree_sha256.as_deref() == Some(tree_sha256))?;
        let report = report::build(&folder, &ledger::read(&folder).ok()?);
        let is_verdict = !matches!(report.status, Status::Error | Status::Interrupted) && !report.is_doubted();
        is_verdict.then_some(Finished { folder, report })
    })
}

/// Removes all but the newest `keep` runs, and returns how many went. Runs that are still going stay, and unless
/// `undecided` is set so do verified ones that no one has approved or rejected.
pub fn prune(settings: &Settings, keep: usize, undecided: bool) -> Result<usize> {
    let mut removed = 0;
    for folder in newest_first(&[runs_folder(settings)?]).into_iter().skip(keep) {
        let (Ok(_lock), Ok(records)) = (ledger::lock(&folder), ledger::read(&folder)) else { continue };
        let awaits_decision = ledger::status_of(&records) == Some(Status::VerifiedAwaitingHumanApproval)
            && !records.iter().any(|record| matches!(record.event, Event::Decided { .. }));
        if undecided || !awaits_decision {
            fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
            removed += 1;
        }
    }
    Ok(removed)
}

fn runs_folder(settings: &Settings) -> Result<PathBuf> {
    match config::locate(settings) {
        Ok(config) => Ok(config.with_file_name(RUNS)),
        Err(_) if settings.config.is_none() => Ok(std::env::current_dir()?.join(RUNS)),
        Err(error) => Err(error),
    }
}

fn is_run(folder: &Path) -> bool {
    folder.join(ledger::FILE_NAME).is_file()
}

fn newest_first(places: &[PathBuf]) -> Vec<PathBuf> {
    let entries = places.iter().filter_map(|place| fs::read_dir(place).ok()).flatten().flatten();
    let mut runs: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|folder| is_run(folder)).collect();
    runs.sort_by_cached_key(|folder| std::cmp::Reverse(ledger::started(folder).map(|(at, _)| at)));
    runs
}
