//! Joins the scores of a benchmark that was run with `--shard`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::SUMMARY_FILE;
use super::graded::Graded;
use super::score::{Scores, Switches};
use crate::base::error::usage;
use crate::base::input::{MEGABYTE, read_text};
use crate::data::settings::Shard;

#[derive(Deserialize)]
struct Summary {
    shard: Option<Shard>,
    #[serde(flatten)]
    switches: Switches,
    runs: Vec<Graded>,
}

pub fn holds_scores(folder: &Path) -> bool {
    folder.join(SUMMARY_FILE).exists()
}

/// Takes every shard of one benchmark, each once, and writes their scores into `out`.
pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Scores> {
    let mut parts: Vec<Summary> = folders.iter().map(|folder| read(folder)).collect::<Result<_>>()?;
    parts.sort_by_key(|part| part.shard.map(|shard| shard.index));
    let count = parts.len();
    if !parts.iter().map(|part| part.shard).eq((1..=count).map(|index| Some(Shard { index, count }))) {
        let name = |part: &Summary| part.shard.map_or("none".into(), |it| format!("{}/{}", it.index, it.count));
        let names: Vec<String> = parts.iter().map(name).collect();
        return Err(usage!("give each shard of one benchmark once; these folders' shards are {}", names.join(", ")));
    }
    let switches = parts[0].switches;
    if parts.iter().any(|part| part.switches != switches) {
        return Err(usage!("the shards differ in --repeat, --memory or --no-detail"));
    }
    if folders.iter().any(|folder| folder.canonicalize().ok() == out.canonicalize().ok()) {
        return Err(usage!("{} belongs to a shard; name another folder with --out", out.display()));
    }
    let scores = Scores::of(parts.into_iter().flat_map(|part| part.runs).collect(), switches, None);
    std::fs::create_dir_all(out).map_err(|cause| usage!("cannot make {}: {cause}", out.display()))?;
    scores.save(out)?;
    Ok(scores)
}

fn read(folder: &Path) -> Result<Summary> {
    let path = folder.join(SUMMARY_FILE);
    serde_json::from_str(&read_text(&path, "benchmark summary", 512 * MEGABYTE)?)
        .map_err(|cause| usage!("{} is not a summary of this version of proofloop: {cause}", path.display()))
}
