//! `approve`, `reject` and `dispute`: what is said of a finished run, and the only write to the app that proofloop makes.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use tempfile::NamedTempFile;

use super::integrity::{self, MANIFEST_FILE, Manifest};
use super::{audit, listed};
use crate::base::error::usage;
use crate::data::config::Config;
use crate::data::patch::Overwrite;
use crate::data::record::{Decision, Event, RunStart, Status};
use crate::data::settings::Settings;
use crate::ledger::{self, Ledger, PATCH_FILE};
use crate::source::Source;
use crate::{gate, memory, report};

/// Records a person's decision on a verified run, and with `apply` writes the patch to the project. Returns what to
/// tell them. `config` names a project that is no longer where the run found it, as when the run was made in CI.
pub async fn decide_for(
    folder: &Path,
    config: Option<&Path>,
    decision: Decision,
    note: Option<String>,
    apply: bool,
) -> Result<String> {
    let ledger = Ledger::reopen(folder, None)?;
    let records = ledger.records();
    let start = ledger::start_of(&records)?;
    let id = &start.run_id;
    match ledger::status_of(&records) {
        Some(Status::VerifiedAwaitingHumanApproval) => {}
        Some(status) => return Err(usage!("run {id} ended as {status}, so it has no verified patch to decide on")),
        None => return Err(usage!("run {id} has not finished; `proofloop resume` goes on with it")),
    }
    if let Some(fault) = audit::audit(folder)?.first() {
        return Err(usage!("run {id} does not match its record: {fault}"));
    }
    if let Some(why) = report::why_not_ready(folder, &records).filter(|_| decision == Decision::Approved) {
        return Err(usage!("the record of run {id} does not support its patch. {why}"));
    }
    if apply && ledger.has(|event| matches!(event, Event::Decided { applied: true, .. })) {
        return Err(usage!("the patch of run {id} has already been applied"));
    }
    if apply && start.scenario.is_some() {
        return Err(usage!("run {id} repaired a scenario's temporary copy, so there is no project to apply it to"));
    }
    if apply && start.since.is_some() {
        return Err(usage!("run {id} judged the working tree, so its change is there already"));
    }
    let project = project_of(start, config, folder);
    let changed = if apply {
        apply_patch(project.as_ref().map_err(|error| usage!("{error:#}"))?, start, folder)?
    } else {
        Vec::new()
    };
    let by = ["USER", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
    let account = || Some(nix::unistd::User::from_uid(nix::unistd::getuid()).ok()??.name);
    let by = by.or_else(account).unwrap_or("unknown".into());
    ledger.record(Event::Decided { decision, by, note, applied: apply })?;
    let report = report::write(folder, &ledger.records())?;

    let done = match decision {
        Decision::Approved if apply => {
            format!("Approved run {id} and changed {}. Nothing was committed.", listed(&changed))
        }
        Decision::Approved => format!("Approved run {id}."),
        Decision::Rejected => format!("Rejected run {id}."),
    };
    let mut lines = vec![format!("{done} {}", report::next_action(&report, folder))];
    lines.extend(
        report::refresh_suite(folder).err().map(|cause| format!("The suite's index is out of date: {cause:#}")),
    );
    if let Ok(project) = project
        && !start.settings.no_memory
    {
        lines.extend(memory::remember(&project, &ledger.records()).await);
    }
    Ok(lines.join("\n"))
}

/// Records that a change's author holds a journey to be wrong. The verdict stands. Returns what to tell them.
pub fn dispute(folder: &Path, reason: &str) -> Result<String> {
    let ledger = Ledger::reopen(folder, None)?;
    let records = ledger.records();
    let id = &ledger::start_of(&records)?.run_id;
    if !matches!(ledger::status_of(&records), Some(Status::Rejected | Status::Failing)) {
        return Err(usage!("run {id} did not end as rejected or failing, so there is nothing to dispute"));
    }
    if reason.trim().is_empty() {
        return Err(usage!("say which journey is wrong and why, so that a person can decide"));
    }
    ledger.record(Event::Disputed { reason: reason.trim().to_owned() })?;
    report::write(folder, &ledger.records())?;
    Ok(format!(
        "Recorded in run {id}, whose verdict stands. Leave the files as they are, and ask the person to decide."
    ))
}

fn project_of(start: &RunStart, config: Option<&Path>, folder: &Path) -> Result<Config> {
    if let Some(scenario) = &start.scenario {
        let mut config = Config::default();
        config.memory.project = Some(super::memory_name(scenario));
        return Ok(config);
    }
    // Without a config to go by, the nearest one is taken. The source's hash then tells if it is the right one.
    let config = config.map(Path::to_owned).or(Some(start.config_path.clone()).filter(|path| path.exists()));
    let mut config = Config::load(&Settings { config, ..start.settings.clone() })?;
    config.excluded.extend([start.output_files.clone(), integrity::output_files(), vec![folder.to_owned()]].concat());
    config.excluded.extend(memory::files_in_project(&config));
    Ok(config)
}

/// Returns the paths that it changed.
fn apply_patch(config: &Config, start: &RunStart, folder: &Path) -> Result<Vec<String>> {
    let now = Manifest::of_project(config)?;
    if now.sha256() != start.source_sha256 {
        let proved: Manifest = serde_json::from_slice(&fs::read(folder.join(MANIFEST_FILE))?)?;
        return Err(usage!(
            "the source is not what was proved: {} changed since. Prove the patch again with `proofloop verify --patch {}`",
            listed(&proved.differences(&now)),
            folder.join(PATCH_FILE).display()
        ));
    }
    let (source, diff) = (Source::load(config)?, fs::read(folder.join(PATCH_FILE))?);
    let patch = gate::judge_diff(config, &source, &diff)?.1;
    let patch = patch.map_err(|refusal| usage!("the gate now refuses the patch: {refusal}"))?;
    let overwrites = [patch.overwrites(), patch.tests()].concat();
    write_all_or_nothing(&config.folder, &overwrites)?;
    Ok(overwrites.into_iter().map(|overwrite| overwrite.path).collect())
}

/// A file's new content, written beside it.
struct Prepared {
    target: PathBuf,
    new: NamedTempFile,
    /// Absent for a file that the patch adds.
    old: Option<Vec<u8>>,
}

/// Prepares every new file beside the old one before replacing any, and puts the old ones back if that fails.
fn write_all_or_nothing(folder: &Path, overwrites: &[Overwrite]) -> Result<()> {
    let prepared = overwrites.iter().map(|overwrite| {
        prepare(folder, overwrite).with_context(|| format!("cannot write {}, so nothing was changed", overwrite.path))
    });
    let mut replaced: Vec<(PathBuf, Option<Vec<u8>>)> = Vec::new();
    for Prepared { target, new, old } in prepared.collect::<Result<Vec<_>>>()? {
        if let Err(failure) = new.persist(&target) {
            for (target, old) in replaced {
                match old {
                    Some(old) => fs::write(target, old)?,
                    None => fs::remove_file(target)?,
                }
            }
            return Err(anyhow!("cannot write {}, so nothing was changed: {}", target.display(), failure.error));
        }
        replaced.push((target, old));
    }
    Ok(())
}

fn prepare(folder: &Path, Overwrite { path, bytes }: &Overwrite) -> Result<Prepared> {
    let target = folder.join(path);
    let target = if target.exists() { target.canonicalize()? } else { target };
    let parent = target.parent().unwrap_or(folder);
    fs::create_dir_all(parent)?;
    // As for any new file, the umask narrows this.
    let mut new = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(parent)?;
    let mut old = None;
    if target.exists() {
        new.as_file().set_permissions(target.metadata()?.permissions())?;
        old = Some(fs::read(&target)?);
    }
    new.write_all(bytes.as_deref().context("a patch never removes a file")?)?;
    Ok(Prepared { target, new, old })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_written_leaves_the_others_as_they_were() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.js"), "old").unwrap();
        let overwrites = ["a.js", "a.js/b.js"].map(|path| Overwrite { path: path.into(), bytes: Some(b"new".into()) });
        assert!(write_all_or_nothing(folder.path(), &overwrites).is_err());
        assert_eq!(fs::read_to_string(folder.path().join("a.js")).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
