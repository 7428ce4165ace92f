//! A run's typed events, appended to `events.jsonl` and chained by hash.

mod chain;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use crate::base::error::usage;
use crate::base::{hash, redact};
use crate::data::evidence::{JourneyResult, Picture};
use crate::data::journey::Journey;
use crate::data::record::Status;

use crate::data::record::{self, Event, EvidenceId, RunStart, Side, Stage};

pub const SCHEMA_VERSION: u32 = 1;
pub const FILE_NAME: &str = record::EVENTS_FILE;
pub const PATCH_FILE: &str = "patch.diff";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub id: EvidenceId,
    pub at: DateTime<Utc>,
    #[serde(flatten)]
    pub event: Event,
}

/// Shows a run as it goes.
pub trait Observer: Send + Sync {
    fn recorded(&self, record: &Record);
    /// What is happening right now. It is not recorded.
    fn progress(&self, text: &str);
}

/// The one writer of a run's folder. It holds a lock on the file, which ends with the process.
pub struct Ledger {
    folder: PathBuf,
    observer: Option<Box<dyn Observer>>,
    tail: Mutex<Tail>,
}

struct Tail {
    file: File,
    head: String,
    records: Vec<Record>,
}

impl Drop for Tail {
    /// Closing is not enough while another thread starts a process, which for a moment shares the open file.
    fn drop(&mut self) {
        self.file.unlock().ok();
    }
}

impl Ledger {
    /// Starts the record of a new run in a folder that has none.
    pub fn create(folder: &Path, observer: Option<Box<dyn Observer>>) -> Result<Ledger> {
        let file = fs::create_dir_all(folder)
            .and_then(|()| File::options().append(true).create_new(true).open(folder.join(FILE_NAME)))
            .map_err(|cause| usage!("cannot write the run to {}: {cause}", folder.display()))?;
        let tail = Tail { file: locked(file, folder)?, head: String::new(), records: Vec::new() };
        Ok(Ledger { folder: folder.canonicalize()?, observer, tail: Mutex::new(tail) })
    }

    /// Opens a run's record to add to it. The half-written line that a kill may leave is dropped.
    pub fn reopen(folder: &Path, observer: Option<Box<dyn Observer>>) -> Result<Ledger> {
        let file = lock(folder)?;
        let chain = chain::read(folder)?;
        if let Some(fault) = chain.faults.first() {
            return Err(usage!("the run in {} does not match its record: {fault}", folder.display()));
        }
        file.set_len(chain.length)?;
        let tail = Tail { file, head: chain.head, records: chain.records };
        Ok(Ledger { folder: folder.canonicalize()?, observer, tail: Mutex::new(tail) })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Appends the event with its secrets masked.
    pub fn record(&self, event: Event) -> Result<EvidenceId> {
        let mut event = serde_json::to_value(event)?;
        redact::json(&mut event);
        let mut tail = self.tail();
        let record =
            Record { id: format!("e{}", tail.records.len() + 1), at: Utc::now(), event: Event::deserialize(event)? };
        let (line, hash) = chain::link(serde_json::to_value(&record)?, &tail.head);
        let length = tail.file.metadata()?.len();
        if let Err(cause) = tail.file.write_all(line.as_bytes()) {
            // A full disk takes part of a line, and a shorter record after that would break the chain.
            tail.file.set_len(length)?;
            return Err(cause).with_context(|| format!("cannot write to {}", self.folder.display()));
        }
        tail.head = hash;
        if let Some(observer) = &self.observer {
            observer.recorded(&record);
        }
        let id = record.id.clone();
        tail.records.push(record);
        Ok(id)
    }

    /// Saves the results' pictures and records the results.
    pub fn record_journeys(
        &self,
        side: Side,
        attempt: Option<u32>,
        repeat: u32,
        results: &[JourneyResult],
    ) -> Result<EvidenceId> {
        let mut results = results.to_vec();
        for result in &mut results {
            let of_steps = result.steps.iter_mut().filter_map(|step| step.picture.as_mut());
            of_steps.chain(&mut result.picture).try_for_each(|picture| self.save_picture(picture))?;
        }
        self.record(Event::JourneysRun { side, attempt, repeat, results })
    }

    /// Does a stage's work and records how long it took.
    pub async fn timed<T>(&self, stage: Stage, work: impl Future<Output = Result<T>>) -> Result<T> {
        let started = Instant::now();
        let outcome = work.await;
        self.record(Event::StageEnded { stage, duration_ms: started.elapsed().as_millis() as u64 })?;
        outcome
    }

    /// Writes a file into the run's folder and records its hash. The caller masks secrets.
    pub fn save(&self, file: &str, bytes: &[u8]) -> Result<EvidenceId> {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))?;
        self.record(Event::FileSaved { file: file.to_owned(), sha256: hash::sha256(bytes) })
    }

    /// Writes a journey file into the run's `findings/`, with `remarks` as comments, and returns its path there.
    pub fn save_journey(&self, stem: &str, remarks: &[&str], journey: &Journey) -> Result<String> {
        let file = format!("findings/{stem}.toml");
        let comment = |remark: &&str| format!("# {}\n", remark.replace(char::is_control, " "));
        let text: String = remarks.iter().map(comment).chain([journey.to_toml()]).collect();
        self.save(&file, redact::text(&text).as_bytes())?;
        Ok(file)
    }

    /// Saves the picture under a name made from its hash, and notes that in it.
    pub fn save_picture(&self, picture: &mut Picture) -> Result<()> {
        if picture.png.is_empty() {
            return Ok(());
        }
        let file = format!("pictures/{}.png", &hash::sha256(&*picture.png)[..16]);
        if !self.has(|event| matches!(event, Event::FileSaved { file: saved, .. } if *saved == file)) {
            self.save(&file, &picture.png)?;
        }
        picture.file = Some(file);
        Ok(())
    }

    /// Records a warning, unless the same one is already recorded.
    pub fn warn(&self, message: impl Into<String>) {
        let message = redact::text(&message.into());
        if !self.has(|event| matches!(event, Event::Warning { message: earlier } if *earlier == message)) {
            // A disk that cannot take a warning will fail the next record that matters.
            let _ = self.record(Event::Warning { message });
        }
    }

    pub fn progress(&self, text: &str) {
        if let Some(observer) = &self.observer {
            observer.progress(&redact::text(text));
        }
    }

    /// Everything recorded so far. In a resumed run it begins with what was recorded before.
    pub fn records(&self) -> Vec<Record> {
        self.tail().records.clone()
    }

    pub fn has(&self, wanted: impl Fn(&Event) -> bool) -> bool {
        self.tail().records.iter().any(|record| wanted(&record.event))
    }

    fn tail(&self) -> MutexGuard<'_, Tail> {
        self.tail.lock()
    }
}

/// Takes the lock that a run holds while it is going.
pub fn lock(folder: &Path) -> Result<File> {
    let file = File::options().append(true).open(folder.join(FILE_NAME));
    locked(file.map_err(|cause| usage!("cannot open the run in {}: {cause}", folder.display()))?, folder)
}

/// Whether a process is at work in the run's folder.
pub fn is_held(folder: &Path) -> bool {
    File::open(folder.join(FILE_NAME))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}

fn locked(file: File, folder: &Path) -> Result<File> {
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Err(usage!("another proofloop is still at work in {}", folder.display())),
        // Some network file systems have no locks.
        Ok(()) | Err(fs::TryLockError::Error(_)) => Ok(file),
    }
}

/// Reads a run's records without judging them.
pub fn read(folder: &Path) -> Result<Vec<Record>> {
    Ok(chain::read(folder)?.records)
}

/// When and how the run began, read from its first line alone.
pub fn started(folder: &Path) -> Option<(DateTime<Utc>, RunStart)> {
    let line = BufReader::new(File::open(folder.join(FILE_NAME)).ok()?).lines().next()?.ok()?;
    let first = [serde_json::from_str::<Record>(&line).ok()?];
    Some((first[0].at, start_of(&first).ok()?.clone()))
}

/// How the run began. Every intact record has this first.
pub fn start_of(records: &[Record]) -> Result<&RunStart> {
    match records.first().map(|record| &record.event) {
        Some(Event::RunStarted(start)) => Ok(start),
        _ => Err(usage!("the run's {FILE_NAME} does not say how it started")),
    }
}

/// How the run ended, unless it was killed or is still going.
pub fn status_of(records: &[Record]) -> Option<Status> {
    let ending = |record: &Record| match record.event {
        Event::RunFinished { status, .. } => Some(Some(status)),
        Event::RunResumed => Some(None),
        _ => None,
    };
    records.iter().rev().find_map(ending).flatten()
}

/// The latest hash of each file that was saved in the run's folder.
pub fn saved_files(records: &[Record]) -> BTreeMap<&str, &str> {
    let inside = |file: &str| Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
    let saved = records.iter().filter_map(|record| match &record.event {
        Event::FileSaved { file, sha256 } if inside(file) => Some((file.as_str(), sha256.as_str())),
        _ => None,
    });
    saved.collect()
}

/// What is wrong with a run's hash chain or its saved files. Empty if they match their record.
pub fn discrepancies(folder: &Path) -> Result<Vec<String>> {
    let chain::Chain { records, mut faults, .. } = chain::read(folder)?;
    for (file, sha256) in saved_files(&records) {
        match fs::read(folder.join(file)) {
            Ok(bytes) if hash::sha256(&bytes) == sha256 => {}
            Ok(_) => faults.push(format!("{file} was changed after it was recorded")),
            Err(_) => faults.push(format!("{file} is missing")),
        }
    }
    Ok(faults)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn three_warnings() -> (tempfile::TempDir, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::create(folder.path(), None).unwrap();
        ["one", "two", "two", "three"].into_iter().for_each(|message| ledger.warn(message));
        let text = fs::read_to_string(folder.path().join(FILE_NAME)).unwrap();
        (folder, text.split_inclusive('\n').map(str::to_owned).collect())
    }

    #[test]
    fn a_changed_removed_or_moved_line_breaks_the_chain() {
        let (folder, lines) = three_warnings();
        assert_eq!(discrepancies(folder.path()).unwrap(), [""; 0]);
        let [a, b, c] = &lines[..] else { panic!("{lines:?}") };
        for text in [format!("{a}{}{c}", b.replace("two", "2")), format!("{a}{c}"), format!("{a}{c}{b}")] {
            fs::write(folder.path().join(FILE_NAME), text).unwrap();
            assert!(discrepancies(folder.path()).unwrap()[0].starts_with("line 2 "));
        }
    }

    #[test]
    fn reopening_drops_a_half_written_line_and_keeps_others_out() {
        let (folder, lines) = three_warnings();
        fs::write(folder.path().join(FILE_NAME), format!("{}{}", lines[0], &lines[1][..30])).unwrap();
        let ledger = Ledger::reopen(folder.path(), None).unwrap();
        assert_eq!(ledger.record(Event::RunResumed).unwrap(), "e2");
        assert_eq!(discrepancies(folder.path()).unwrap(), [""; 0]);
        assert!(lock(folder.path()).unwrap_err().to_string().contains("still at work"));
    }
}
