//! `proofloop memory`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::error::usage;
use crate::base::input::{self, MEGABYTE};
use crate::base::text;
use crate::data::config::{self, Config};
use crate::data::settings::Settings;
use crate::memory::{self, Archive, Entry, LocalStore};

const LARGEST_ARCHIVE: u64 = 256 * MEGABYTE;
/// The share of a search's words that an outcome must hold.
const LEAST_RELEVANCE: f64 = 0.5;
const LONGEST_SHOWN: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Take the outcomes of every project [default: this project's; outside a project, all]
    #[arg(long, global = true)]
    all_projects: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the outcomes, newest first (the default)
    List,
    /// List the outcomes whose symptom, edit or labels hold these words
    Search {
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// Delete outcomes from the local store
    Forget {
        /// An outcome's id, or a run's id for all its outcomes
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        ids: Vec<String>,
        /// Delete all of this project's outcomes
        #[arg(long)]
        all: bool,
    },
    /// Write the outcomes to a JSON file
    Export {
        /// The file, or - for stdout
        #[arg(default_value = "-")]
        file: PathBuf,
    },
    /// Add the outcomes of an exported file
    Import {
        /// The file, or - for stdin
        file: PathBuf,
    },
}

pub async fn run(args: Args, settings: Settings) -> Result<u8> {
    let store = LocalStore::locate()?;
    let project = || if args.all_projects { Ok(None) } else { this_project(&settings) };
    let entries = || store.entries(project()?.as_deref());
    let output = match args.action.unwrap_or(Action::List) {
        Action::List => show(&entries()?, &settings)?,
        Action::Search { words } => show(&search(entries()?, &words.join(" ")), &settings)?,
        Action::Forget { all: true, .. } if !args.all_projects && project()?.is_none() => {
            return Err(usage!("there is no project here; add --all-projects to forget the outcomes of all"));
        }
        Action::Forget { all: true, .. } => count("forgotten", store.forget(&entries()?)?, &settings),
        Action::Forget { ids, .. } => count("forgotten", store.forget(&named(store.entries(None)?, &ids)?)?, &settings),
        Action::Export { file } => export(entries()?, &file, &settings)?,
        Action::Import { file } => count("imported", store.merge(&read_archive(&file)?.outcomes)?, &settings),
    };
    super::say(output.trim_end());
    Ok(0)
}

/// `None` outside a project.
fn this_project(settings: &Settings) -> Result<Option<String>> {
    if settings.config.is_none() && config::locate(settings).is_err() {
        return Ok(None);
    }
    Ok(Some(memory::project_name(&Config::load(settings)?)))
}

fn search(entries: Vec<Entry>, query: &str) -> Vec<Entry> {
    let mut scored: Vec<(f64, Entry)> = entries.into_iter().map(|entry| (entry.relevance(query), entry)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().filter(|(relevance, _)| *relevance >= LEAST_RELEVANCE).map(|(_, entry)| entry).collect()
}

/// The entries that the ids name. One id that names nothing is an error, so that nothing is half done.
fn named(mut entries: Vec<Entry>, ids: &[String]) -> Result<Vec<Entry>> {
    let is_named = |entry: &Entry, id: &String| entry.id() == *id || entry.run_id == *id;
    if let Some(unknown) = ids.iter().find(|id| !entries.iter().any(|entry| is_named(entry, id))) {
        return Err(usage!("no outcome or run has the id `{unknown}`; `proofloop memory list` shows them"));
    }
    entries.retain(|entry| ids.iter().any(|id| is_named(entry, id)));
    Ok(entries)
}

fn export(entries: Vec<Entry>, file: &Path, settings: &Settings) -> Result<String> {
    let archive = Archive::new(entries);
    let json = text::json(&archive);
    if file == Path::new("-") {
        return Ok(json);
    }
    if file.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) && read_archive(file).is_err() {
        return Err(usage!("{} holds something other than an export, so it is not overwritten", file.display()));
    }
    std::fs::write(file, json).map_err(|cause| usage!("cannot write {}: {cause}", file.display()))?;
    Ok(count("exported", archive.outcomes.len(), settings))
}

fn read_archive(file: &Path) -> Result<Archive> {
    let path = if file == Path::new("-") { Path::new("/dev/stdin") } else { file };
    Archive::parse(&input::read_text(path, "memory export", LARGEST_ARCHIVE)?)
        .map_err(|cause| usage!("cannot import {}: {cause}", file.display()))
}

fn count(what: &str, count: usize, settings: &Settings) -> String {
    if settings.json {
        serde_json::json!({ what: count }).to_string()
    } else {
        format!("{} {what}.", text::count(count, "outcome"))
    }
}

fn show(entries: &[Entry], settings: &Settings) -> Result<String> {
    if settings.json {
        let with_id = |entry: &Entry| {
            let mut fields = serde_json::to_value(entry)?;
            fields["id"] = entry.id().into();
            Ok(fields)
        };
        let listed = entries.iter().map(with_id).collect::<Result<Vec<_>>>()?;
        return Ok(text::json(&listed));
    }
    if entries.is_empty() {
        return Ok("No outcomes.".to_owned());
    }
    Ok(entries.iter().map(paragraph).collect::<Vec<_>>().join("\n\n"))
}

fn paragraph(entry: &Entry) -> String {
    let one_line = |line: String| text::cut(&text::printable(&line).replace('\n', "\\n"), LONGEST_SHOWN);
    let approved = if entry.approved { ", approved" } else { "" };
    let labels = entry.labels.iter().map(|(name, value)| format!("  {name}={value}")).collect::<String>();
    let heading = [
        format!("{}  {}{approved}  {}  run {}", entry.id(), entry.outcome, entry.at.format("%Y-%m-%d"), entry.run_id),
        format!("  project={}{labels}", entry.project),
    ];
    let symptom = entry.symptom.lines().map(|line| format!("  {line}"));
    let edits = entry.edits.iter().flat_map(|edit| {
        [format!("  {}", edit.file_path), format!("    - {}", edit.find_text), format!("    + {}", edit.replace_text)]
    });
    heading.into_iter().chain(symptom).chain(edits).map(one_line).collect::<Vec<_>>().join("\n")
}
