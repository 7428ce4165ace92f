//! The SQLite store in the user's data folder.

use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior, params};

use super::Entry;

const SCHEMA_VERSION: i64 = 1;
const SCHEMA: &str = "
    CREATE TABLE outcomes (id TEXT PRIMARY KEY, project TEXT NOT NULL, at INTEGER NOT NULL, entry TEXT NOT NULL);
    CREATE INDEX outcomes_by_project ON outcomes (project, at);";
/// Marks the file as ours, so that another program's database is never written to. It spells `PrLp`.
const APPLICATION_ID: i64 = 0x5072_4c70;
/// How long to wait for another run's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

pub struct LocalStore {
    path: PathBuf,
}

impl LocalStore {
    /// Finds where the store belongs. Nothing is created until there is something to keep.
    pub fn locate() -> Result<LocalStore> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let data = || variable("XDG_DATA_HOME").filter(|folder| folder.is_absolute()).or_else(dirs::data_dir);
        let path = variable("PROOFLOOP_MEMORY").or_else(|| Some(data()?.join("proofloop/memory.sqlite")));
        Ok(LocalStore { path: path.context("there is no home folder; set PROOFLOOP_MEMORY to a file")? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The database and SQLite's journal, by their real paths, whether they exist yet or not.
    pub fn files(&self) -> [PathBuf; 2] {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        let real = path.ancestors().find_map(|above| {
            Some(above.canonicalize().ok()?.components().chain(path.strip_prefix(above).ok()?.components()).collect())
        });
        let database: PathBuf = real.unwrap_or_else(|| path.clone());
        let mut journal = database.clone().into_os_string();
        journal.push("-journal");
        [database, journal.into()]
    }

    /// The outcomes of one project or of all, newest first.
    pub fn entries(&self, project: Option<&str>) -> Result<Vec<Entry>> {
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        self.transact(TransactionBehavior::Deferred, |transaction| {
            if !has_schema(transaction)? {
                return Ok(Vec::new());
            }
            let mut query =
                transaction.prepare("SELECT entry FROM outcomes WHERE ?1 IS NULL OR project = ?1 ORDER BY at DESC")?;
            let rows = query.query_map([project], |row| row.get::<_, String>(0))?;
            rows.map(|row| Ok(serde_json::from_str(&row?)?)).collect()
        })
    }

    /// Adds the outcomes that are new, and updates those that were settled again later. Returns how many that is.
    pub fn merge(&self, entries: &[Entry]) -> Result<usize> {
        if entries.is_empty() {
            return Ok(0);
        }
        self.create_file().with_context(|| format!("cannot create {}", self.path.display()))?;
        self.write(|transaction| {
            let mut upsert = transaction.prepare(
                "INSERT INTO outcomes VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT (id) DO UPDATE SET at = excluded.at, entry = excluded.entry WHERE excluded.at > at",
            )?;
            let changed = entries.iter().map(|entry| {
                let json = serde_json::to_string(entry)?;
                Ok(upsert.execute(params![entry.id(), entry.project, entry.at.timestamp_micros(), json])?)
            });
            changed.sum()
        })
    }

    pub fn forget(&self, entries: &[Entry]) -> Result<usize> {
        if entries.is_empty() {
            return Ok(0);
        }
        self.write(|transaction| {
            entries
                .iter()
                .map(|entry| Ok(transaction.execute("DELETE FROM outcomes WHERE id = ?1", [entry.id()])?))
                .sum()
        })
    }

    /// The store holds pieces of source, so only its owner may read it.
    fn create_file(&self) -> std::io::Result<()> {
        if let Some(folder) = self.path.parent() {
            std::fs::create_dir_all(folder)?;
        }
        // Closing any handle on the file drops this process's locks on it, so an existing one is not opened here.
        match std::fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(&self.path) {
            Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
            _ => Ok(()),
        }
    }

    /// Takes the write lock first, so that two runs cannot both find the store empty.
    fn write<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, |transaction| {
            if !has_schema(transaction)? {
                transaction.execute_batch(SCHEMA)?;
                transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
                transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
            }
            work(transaction)
        })
    }

    fn transact<T>(&self, behavior: TransactionBehavior, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let attempt = || -> Result<T> {
            // SQLite takes a file of one byte for an empty database.
            if self.path.metadata()?.len() == 1 {
                bail!("it is not a database");
            }
            let mut connection = Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            connection.busy_timeout(BUSY_TIMEOUT)?;
            connection.pragma_update(None, "secure_delete", true)?;
            let transaction = connection.transaction_with_behavior(behavior)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        attempt().map_err(|cause| {
            let advice = match cause.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
                Some(ErrorCode::DatabaseBusy) => "Another program is holding it; try again when that has finished",
                _ => "It was left as it is; move it away, or set PROOFLOOP_MEMORY to another file",
            };
            anyhow::anyhow!("cannot use {}: {cause}. {advice}", self.path.display())
        })
    }
}

/// `false` for an empty file. Anything but that and our own schema is an error.
fn has_schema(connection: &Connection) -> Result<bool> {
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i64>(0));
    match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
        (APPLICATION_ID, SCHEMA_VERSION) => Ok(true),
        (APPLICATION_ID, version) if version > SCHEMA_VERSION => bail!("a newer proofloop wrote it (schema {version})"),
        (0, 0) if number("SELECT count(*) FROM sqlite_schema")? == 0 => Ok(false),
        _ => bail!("it is another program's database"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::record::Outcome;
    use crate::memory::entry::tests::entry;

    fn new_store() -> (tempfile::TempDir, LocalStore) {
        let folder = tempfile::tempdir().unwrap();
        let store = LocalStore { path: folder.path().join("new/memory.sqlite") };
        (folder, store)
    }

    #[test]
    fn a_later_decision_replaces_an_outcome_and_an_older_copy_does_not() {
        let (_folder, store) = new_store();
        let verified = entry(Outcome::Verified, "a", 1);
        let rejected = Entry { run_id: verified.run_id.clone(), ..entry(Outcome::HumanRejected, "a", 2) };

        let changes =
            [&verified, &verified, &rejected, &verified].map(|entry| store.merge(std::slice::from_ref(entry)).unwrap());

        assert_eq!(changes, [1, 0, 1, 0]);
        assert_eq!(store.entries(Some("ours")).unwrap(), [rejected]);
        assert_eq!(store.entries(Some("theirs")).unwrap(), []);
    }

    #[test]
    fn runs_that_create_the_store_at_once_all_get_in() {
        let (_folder, store) = new_store();
        std::thread::scope(|scope| {
            for second in 0..4 {
                let store = &store;
                scope.spawn(move || store.merge(&[entry(Outcome::Failed, "a", second)]).unwrap());
            }
        });
        assert_eq!(store.entries(None).unwrap().len(), 4);
    }

    #[test]
    fn a_file_that_is_not_ours_to_write_is_left_as_it_is() {
        let run = |sql: &'static str| move |path: &Path| Connection::open(path).unwrap().execute_batch(sql).unwrap();
        let write = |text: &'static str| move |path: &Path| std::fs::write(path, text).unwrap();
        type Spoiler<'s> = &'s dyn Fn(&Path);
        let spoilers: [(Spoiler, &str); 4] = [
            (&run("PRAGMA user_version = 2"), "a newer proofloop"),
            (&run("PRAGMA application_id = 0; PRAGMA user_version = 0"), "another program"),
            (&write("some notes that were saved here by mistake"), "not a database"),
            (&write("x"), "not a database"),
        ];
        for (spoil, cause) in spoilers {
            let (_folder, store) = new_store();
            store.merge(&[entry(Outcome::Failed, "a", 1)]).unwrap();
            spoil(&store.path);
            let before = std::fs::read(&store.path).unwrap();

            for error in [store.entries(None).unwrap_err(), store.merge(&[entry(Outcome::Failed, "b", 2)]).unwrap_err()]
            {
                assert!(error.to_string().contains(cause), "{error}");
            }
            assert_eq!(std::fs::read(&store.path).unwrap(), before);
        }
    }
}
