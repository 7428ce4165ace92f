//! Joins what the machines of a `--shard` matrix reported. A set with a shard missing is never green.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::run_report::{JourneyRun, Review, RunReport};
use super::suite::{self, SUMMARY_FILE, SuiteSummary};
use super::{BASELINE_PICTURE, JSON_FILE, evidence, saved_file};
use crate::base::error::usage;
use crate::base::input::{MEGABYTE, read_text};
use crate::base::text::{count, some_of};
use crate::data::record::Status;
use crate::data::settings::{Settings, Shard};
use crate::ledger;

const REPORT_LIMIT: u64 = 512 * MEGABYTE;

/// What one machine left in its folder.
struct Part<T> {
    folder: PathBuf,
    shard: Shard,
    content: T,
}

/// Writes the merged report of `folders` into `out`, prints it, and returns the exit code.
pub fn merge(folders: &[PathBuf], out: &Path, settings: &Settings) -> Result<u8> {
    check_destination(folders, out)?;
    if folders.iter().any(|folder| folder.join(SUMMARY_FILE).exists()) {
        let (parts, missing) = read_parts(folders, SUMMARY_FILE, |summary: &SuiteSummary| summary.shard)?;
        return merge_as_suite(scenarios(&parts)?, missing, out, settings.json);
    }
    let (parts, missing) = read_parts(folders, JSON_FILE, |report: &RunReport| report.shard)?;
    if let Some(part) = parts.iter().find(|part| part.content.scenario.is_some()) {
        return Err(usage!("{} is one scenario; give the suite's folder above it", part.folder.display()));
    }
    check_same_inputs(&parts)?;
    let report = merged_check(&parts, &missing);
    copy_pictures(&parts, out)?;
    super::write_files(out, &report)?;
    super::print(out, &report, settings);
    Ok(report.exit_code)
}

fn check_destination(folders: &[PathBuf], out: &Path) -> Result<()> {
    let destination = std::path::absolute(out).map(|out| out.canonicalize().unwrap_or(out))?;
    let inside_input = folders.iter().flat_map(|folder| folder.canonicalize()).any(|it| destination.starts_with(it));
    if inside_input || out.join(ledger::FILE_NAME).exists() {
        return Err(usage!("{} belongs to a run; name another folder with --out", out.display()));
    }
    Ok(())
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read_text(path, "report", REPORT_LIMIT)?)
        .map_err(|cause| usage!("{} is not a report of this version of proofloop: {cause}", path.display()))
}

/// The parts in order, and the numbers of those that are missing.
fn read_parts<T: DeserializeOwned>(
    folders: &[PathBuf],
    file: &str,
    shard_of: impl Fn(&T) -> Option<Shard>,
) -> Result<(Vec<Part<T>>, Vec<usize>)> {
    let mut parts: Vec<Part<T>> = Vec::new();
    for folder in folders {
        if !folder.join(file).is_file() {
            let kinds = "folders of one kind: of `check`, `bench` or `--scenario all`, each run with --shard";
            return Err(usage!("{} has no {file}; give {kinds}", folder.display()));
        }
        let content = read(&folder.join(file))?;
        let shard = shard_of(&content).ok_or_else(|| usage!("{} was not run with --shard", folder.display()))?;
        if let Some(other) = parts.iter().find(|it| it.shard.index == shard.index || it.shard.count != shard.count) {
            let label = |folder: &Path, it: Shard| format!("{} is shard {}/{}", folder.display(), it.index, it.count);
            let (one, another) = (label(&other.folder, other.shard), label(folder, shard));
            return Err(usage!("{one} and {another}: give each shard of one set once"));
        }
        parts.push(Part { folder: folder.clone(), shard, content });
    }
    parts.sort_by_key(|part| part.shard.index);
    let expected = 1..=parts.first().map_or(1, |part| part.shard.count);
    let missing = expected.filter(|index| parts.iter().all(|part| part.shard.index != *index)).take(1000).collect();
    Ok((parts, missing))
}

fn check_same_inputs(parts: &[Part<RunReport>]) -> Result<()> {
    // A shard that could not read the project has no hashes, and its error is the thing to report.
    let comparable: Vec<_> = parts.iter().filter(|part| part.content.status != Status::Error).collect();
    let differ = |a: &RunReport, b: &RunReport| a.inputs != b.inputs || a.url != b.url;
    match comparable.windows(2).find(|pair| differ(&pair[0].content, &pair[1].content)) {
        Some(pair) => Err(usage!(
            "{} and {} did not run the same source or site, journeys, config and version of proofloop",
            pair[0].folder.display(),
            pair[1].folder.display()
        )),
        None => Ok(()),
    }
}

type NamedRun = (String, PathBuf, RunReport);

fn scenarios(parts: &[Part<SuiteSummary>]) -> Result<Vec<NamedRun>> {
    let mut runs: Vec<NamedRun> = Vec::new();
    for part in parts {
        for name in part.content.scenarios.iter().map(|scenario| &scenario.name) {
            let report = saved_file(&part.folder, &format!("{name}/{JSON_FILE}"))
                .ok_or_else(|| usage!("{} lacks the report of its scenario {name}", part.folder.display()))?;
            if runs.iter().any(|(known, ..)| known == name) {
                return Err(usage!("the scenario {name} is in two shards, so they are not parts of one suite"));
            }
            runs.push((name.clone(), part.folder.join(name), read(&report)?));
        }
    }
    runs.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(runs)
}

fn merge_as_suite(runs: Vec<NamedRun>, missing_shards: Vec<usize>, out: &Path, json: bool) -> Result<u8> {
    for (name, folder, _) in &runs {
        copy_folder(folder, &out.join(name)).with_context(|| format!("cannot copy {}", folder.display()))?;
    }
    let runs: Vec<_> = runs.into_iter().map(|(name, _, report)| (name, report)).collect();
    let summary = SuiteSummary { missing_shards, ..SuiteSummary::of(&runs) };
    suite::publish(out, &summary, &runs, json)?;
    let worst = runs.iter().map(|(_, report)| report.exit_code).max().unwrap_or(0);
    Ok(worst.max(u8::from(!summary.is_green())))
}

/// Links are left out: they could lead anywhere.
fn copy_folder(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        } else if entry.file_type()?.is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// The part that decides the status: one that could not run, else one that failed.
fn worst(parts: &[Part<RunReport>]) -> &Part<RunReport> {
    parts.iter().rev().max_by_key(|part| part.content.exit_code).expect("merge takes at least one folder")
}

fn merged_check(parts: &[Part<RunReport>], missing: &[usize]) -> RunReport {
    let reports = || parts.iter().map(|part| &part.content);
    let Part { content: worst, shard, .. } = worst(parts);
    let journeys: Vec<_> = reports().flat_map(|report| report.baseline.journeys.iter().cloned()).collect();
    let mut summary = format!("In {} of {}, {}.", parts.len(), count(shard.count, "shard"), evidence::tally(&journeys));
    if matches!(worst.status, Status::Error | Status::Interrupted) {
        summary += &format!(" Shard {} did not finish: {}", shard.index, worst.summary);
    }
    let (mut status, mut exit_code, mut action) = (worst.status, worst.exit_code, &*worst.review.human_review_action);
    if !missing.is_empty() {
        let numbers: Vec<_> = missing.iter().map(usize::to_string).collect();
        summary += &format!(" Missing: shard {}.", some_of(&numbers));
        if exit_code == 0 {
            (status, exit_code) = (Status::Inconclusive, Status::Inconclusive.exit_code());
            action = "Run the missing shards, and merge again.";
        }
    }
    RunReport {
        run_id: reports().map(|report| &*report.run_id).collect::<Vec<_>>().join(" + "),
        status,
        exit_code,
        summary,
        shard: None,
        duration_ms: reports().map(|report| report.duration_ms).max().unwrap_or(0),
        baseline: JourneyRun::new(worst.baseline.side, None, journeys),
        outside_hosts: distinct(reports().flat_map(|report| &report.outside_hosts)),
        warnings: distinct(reports().flat_map(|report| &report.warnings)),
        files: distinct(reports().flat_map(|report| &report.files)),
        // Evidence ids mean something only in the ledger of their own shard.
        review: Review { human_review_action: action.to_owned(), ..Review::default() },
        runs: Vec::new(),
        diagnosis: None,
        evidence: Vec::new(),
        ..worst.clone()
    }
}

fn distinct<'a, T: Ord + Clone + 'a>(items: impl Iterator<Item = &'a T>) -> Vec<T> {
    items.collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

/// Pictures are named by their hash, so only `baseline.png` can clash: the deciding shard's is kept.
fn copy_pictures(parts: &[Part<RunReport>], out: &Path) -> Result<()> {
    fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    let pictures = parts.iter().flat_map(|part| part.content.files.iter().map(move |file| (part, file.as_str())));
    for (part, file) in pictures.chain([(worst(parts), BASELINE_PICTURE)]) {
        let Some(source) = saved_file(&part.folder, file) else { continue };
        let target = out.join(file);
        fs::create_dir_all(target.parent().unwrap_or(out))
            .and_then(|()| fs::copy(&source, &target))
            .with_context(|| format!("cannot write {}", target.display()))?;
    }
    Ok(())
}
