//! Remembers what the browser, the gate and people said of earlier edits. It is only ever a hint.

mod entry;
mod local;
mod project;
mod ranking;
mod shared;
mod symptom;

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::data::config::Config;
use crate::data::evidence::JourneyResult;
use crate::data::record::Event;
use crate::data::record::Recalled;
use crate::ledger::{Ledger, Record};

pub use entry::{Archive, Entry};
pub use local::LocalStore;
pub use project::project_name;
use shared::SharedStore;

const SHARED_STORE_FAILED: &str = "The shared memory was left out";

impl Recalled {
    /// A person's rejection is recalled whatever its symptom, but may say nothing about this failure.
    pub fn bears_on_failure(&self) -> bool {
        self.same_source || self.score >= ranking::LEAST_LIKENESS
    }
}

/// Outcomes with a similar symptom, best first. A store that fails is a warning in the ledger.
pub async fn recall(config: &Config, failures: &[JourneyResult], ledger: &Ledger) -> Vec<Recalled> {
    let project = project_name(config);
    let symptom = symptom::of(failures);
    let records = ledger.records();
    let filter = project.clone();
    let local = with_local_store(move |store| store.entries(Some(&filter)));
    let shared = async {
        match SharedStore::configured()? {
            Some(store) if !shared_store_has_failed(&records) => store.recall(&project, &symptom).await,
            _ => Ok(Vec::new()),
        }
    };
    let (local, shared) = tokio::join!(local, shared);

    let mut found = Vec::new();
    for (store, entries) in [("local", local), ("surrealdb", shared.context(SHARED_STORE_FAILED))] {
        match entries {
            Ok(entries) => found.extend(entries.into_iter().map(|entry| (entry, store))),
            Err(error) => ledger.warn(format!("{error:#}")),
        }
    }
    ranking::rank(found, &symptom, entry::inputs_of(&records).as_deref())
}

/// Stores a run's attempts and decision. Storing the same run again adds nothing twice. Returns warnings.
pub async fn remember(config: &Config, records: &[Record]) -> Vec<String> {
    if !records.iter().any(|record| matches!(record.event, Event::AttemptEnded { .. })) {
        return Vec::new();
    }
    let entries = entry::from_run(&project_name(config), records);
    let own = entries.clone();
    let local = with_local_store(move |store| store.merge(&own).map(drop));
    let shared = async {
        match SharedStore::configured()? {
            Some(store) if !shared_store_has_failed(records) => store.remember(&entries).await,
            _ => Ok(()),
        }
    };
    let (local, shared) = tokio::join!(local, shared);

    let errors = [local, shared.context(SHARED_STORE_FAILED)].into_iter().filter_map(Result::err);
    errors.map(|error| crate::base::redact::text(&format!("{error:#}"))).collect()
}

/// The store's files that lie in the project, where a CI cache may need them. They are no part of its source.
pub fn files_in_project(config: &Config) -> Vec<PathBuf> {
    let root = config.root();
    LocalStore::locate().into_iter().flat_map(|store| store.files()).filter(|file| file.starts_with(&root)).collect()
}

/// What `doctor` says about the stores: what works, or an error that says how to mend it.
pub async fn examine() -> Result<String> {
    let store = LocalStore::locate()?;
    let local = format!("{} outcomes in {}", store.entries(None)?.len(), store.path().display());
    Ok(match SharedStore::configured()? {
        Some(shared) => format!("{local}; {}", shared.examine().await?),
        None => local,
    })
}

/// SQLite blocks while another run writes.
async fn with_local_store<T: Send + 'static>(work: impl FnOnce(LocalStore) -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(|| work(LocalStore::locate()?)).await?.context("The local memory was left out")
}

/// A run waits for a dead service only once. A person's decision comes later, and gets a try of its own.
fn shared_store_has_failed(records: &[Record]) -> bool {
    let is_decided = records.iter().any(|record| matches!(record.event, Event::Decided { .. }));
    let has_failed = |record: &Record| matches!(&record.event, Event::Warning { message } if message.starts_with(SHARED_STORE_FAILED));
    !is_decided && records.iter().any(has_failed)
}
