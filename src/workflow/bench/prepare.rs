//! Sets a scenario's project up for each part of the benchmark.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};

use super::Part;
use crate::base::input::{self, MEGABYTE};
use crate::data::config::Config;
use crate::data::journey;
use crate::data::patch::unified;
use crate::data::settings::Settings;
use crate::scenario::{LabelledPatch, Scenario, ScenarioCopy};

/// The healthy project's revision, in the parts that have history.
pub const BASE: &str = "HEAD~1";

/// The journeys that are `left_out` are in no commit, since a diff that removed one would tell where to look.
pub fn project(scenario: &Scenario, part: Part, memory: bool, left_out: &[String]) -> Result<ScenarioCopy> {
    let copy = scenario.healthy_copy()?;
    let config = Config::load(&Settings { config: Some(copy.config()), ..Settings::default() })?;
    if memory {
        let name = scenario.project.display().to_string();
        edit_toml(&copy.config(), |config| set(config, "memory", "project", name.into()))?;
    }
    if part == Part::Review {
        remove_journeys(&config)?;
    }
    for file in journey_files(&config)?.iter().filter(|_| !left_out.is_empty()) {
        let is_left_out = |journey: &Value| {
            journey.get("name").and_then(Value::as_str).is_some_and(|name| left_out.iter().any(|it| it == name))
        };
        edit_toml(file, |file| {
            file.get_mut("journey")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|all| all.retain(|it| !is_left_out(it)));
        })?;
    }
    let has_history = !matches!(part, Part::Repair | Part::Verify);
    if has_history {
        git(&config.root(), &["init", "--quiet"])?;
        commit(&config.root(), "Base")?;
    }
    copy.replace(&scenario.inject)?;
    if has_history {
        commit(&config.root(), "Change")?;
    }
    Ok(copy)
}

/// The patch as a unified diff. The copy is left as it was.
pub fn diff(copy: &ScenarioCopy, patch: &LabelledPatch) -> Result<String> {
    let mut files: Vec<&str> = patch.edits.iter().map(|edit| edit.file.as_str()).collect();
    files.sort_unstable();
    files.dedup();
    let read =
        |file: &&str| fs::read_to_string(copy.folder().join(file)).with_context(|| format!("cannot read {file}"));
    let originals: Vec<String> = files.iter().map(read).collect::<Result<_>>()?;
    copy.replace(&patch.edits).with_context(|| format!("cannot apply the patch {}", patch.name))?;
    let mut diff = String::new();
    for (file, before) in files.iter().zip(originals) {
        let after = read(file)?;
        diff += &String::from_utf8_lossy(&unified::write(file, Some(before.as_bytes()), Some(after.as_bytes())));
        fs::write(copy.folder().join(file), &before)?;
    }
    Ok(diff)
}

/// Applies the patch, and makes the oracle the copy's only journeys.
pub fn for_oracle(copy: &ScenarioCopy, patch: &Path, oracle: &Path) -> Result<()> {
    git(copy.folder(), &["apply", &patch.to_string_lossy()])?;
    edit_toml(&copy.config(), |config| {
        set(config, "journeys", "paths", vec![oracle.display().to_string()].into());
        set(config, "journeys", "hidden", Value::Array(Vec::new()));
        set(config, "journeys", "command", Value::Array(Vec::new()));
    })
}

/// Leaves only the flows that sign in, which no explorer could guess.
fn remove_journeys(config: &Config) -> Result<()> {
    for file in journey_files(config)? {
        edit_toml(&file, |file| {
            let journeys = file.remove("journey");
            file.retain(|_, flows| names_password(flows));
            if let Some(flow) = journeys.iter().filter_map(Value::as_array).flatten().find_map(sign_in_flow) {
                file.entry("flow").or_insert(vec![flow].into());
            }
        })?;
    }
    edit_toml(&config.path, |config| set(config, "journeys", "command", Value::Array(Vec::new())))
}

fn journey_files(config: &Config) -> Result<Vec<PathBuf>> {
    let paths = config.journey_paths();
    let places = paths.iter().chain(&config.journeys.hidden).map(|path| config.folder.join(path));
    let files = places.filter(|place| place.exists()).map(|place| journey::files_in(&place));
    Ok(files.collect::<Result<Vec<_>>>()?.concat())
}

fn names_password(value: &Value) -> bool {
    value.to_string().to_lowercase().contains("password")
}

/// The journey's steps up to sending a password, if it then goes on to act. One that does not may be a refusal.
fn sign_in_flow(journey: &Value) -> Option<Table> {
    let steps = journey.get("steps")?.as_array()?;
    let is_one_of = |step: &Value, verbs: &[&str]| verbs.iter().any(|verb| step.get(verb).is_some());
    let typed = steps.iter().position(|step| step.get("fill").is_some_and(names_password))?;
    let sent = typed + steps[typed..].iter().position(|step| is_one_of(step, &["click", "press"]))?;
    let flow = [("name".to_owned(), Value::from("sign_in")), ("steps".to_owned(), steps[..=sent].to_vec().into())];
    steps[sent + 1..].iter().any(|step| is_one_of(step, &["click", "fill", "goto"])).then(|| flow.into_iter().collect())
}

fn edit_toml(file: &Path, edit: impl FnOnce(&mut Table)) -> Result<()> {
    let mut table: Table = input::read_text(file, "file", 8 * MEGABYTE)?.parse()?;
    edit(&mut table);
    Ok(fs::write(file, table.to_string())?)
}

fn set(config: &mut Table, section: &str, key: &str, value: Value) {
    if let Value::Table(section) = config.entry(section).or_insert_with(|| Table::new().into()) {
        section.insert(key.to_owned(), value);
    }
}

fn commit(folder: &Path, message: &str) -> Result<()> {
    git(folder, &["add", "--all"])?;
    let identity = ["-c", "user.name=proofloop", "-c", "user.email=bench@proofloop.invalid"];
    git(folder, &[&identity[..], &["commit", "--quiet", "--allow-empty", "--message", message]].concat())
}

/// The user's own git config, with its hooks and signing, has no say in a scratch repository.
fn git(folder: &Path, arguments: &[&str]) -> Result<()> {
    let mut command = Command::new("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    for name in crate::git::REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    let output = command.args(arguments).current_dir(folder).output().context("cannot run git")?;
    ensure!(output.status.success(), "git {}: {}", arguments.join(" "), String::from_utf8_lossy(&output.stderr));
    Ok(())
}
