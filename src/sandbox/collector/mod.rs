//! Has the app's runtime report what it runs of some files, through its environment alone.
//!
//! A collector is a script that Node, Python or PHP loads before the app. It shares a folder with proofloop:
//!
//! | File | Holds |
//! |---|---|
//! | `watched` | the files' paths, with a NUL between them |
//! | `round` | a number that proofloop raises to ask what has run, and after which all is reported anew |
//! | `log` | one [`Report`] a line, appended by every process |
//!
//! The app can write there too. So proofloop opens the files before anything runs, and never again by name.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;
use tokio::sync::Mutex;

use super::commands::Variables;

/// The shared folder's name, beside the copy's `app`.
pub const FOLDER: &str = "collector";

const SCRIPTS: &[(&str, &str)] = &[
    ("bin/php", include_str!("php.sh")),
    ("collector.cjs", include_str!("collector.cjs")),
    ("collector.ini", include_str!("collector.ini")),
    ("collector.php", include_str!("collector.php")),
    ("prepend.php", include_str!("prepend.php")),
    ("proofloop_collector.py", include_str!("proofloop_collector.py")),
    ("router.php", include_str!("router.php")),
    ("sitecustomize.py", include_str!("sitecustomize.py")),
];
/// How long a thread may take to answer a round. One that misses it is not waited for again until it has answered.
const PATIENCE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(5);
const LARGEST_LOG: u64 = 256 * 1024 * 1024;

#[derive(Clone, Copy, PartialEq)]
enum Runtime {
    Node,
    Php,
    Python,
}

/// First line, first column, last line and the column after the end. Lines count from 1, and columns bytes from 0.
pub type LineRange = [usize; 4];

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    /// Parts of a watched file, by its index: where there is code that would be reported, and what ran.
    Spans {
        file: usize,
        #[serde(default)]
        code: Vec<LineRange>,
        #[serde(default)]
        ran: Vec<LineRange>,
    },
    /// V8 compiled this. `map` is the text of its source map.
    Script {
        id: String,
        source: Arc<str>,
        map: Option<String>,
    },
    /// V8's counts for a script since the last ones.
    Counts {
        id: String,
        functions: serde_json::Value,
    },
    /// A thread that holds its reports back has made all those that were due in this round.
    Running {
        thread: String,
        round: u64,
    },
    Ended {
        thread: String,
    },
}

/// All that a server's collectors have reported since it started.
#[derive(Default)]
pub struct ServerCoverage {
    /// The watched files, relative to the project's folder.
    pub paths: Vec<String>,
    pub reports: Vec<Arc<Report>>,
    /// More may have run than was reported, as in a process that was killed.
    pub is_partial: bool,
}

pub struct Collector {
    /// The shared folder as the app sees it.
    folder: String,
    paths: Vec<String>,
    reader: Mutex<Reader>,
}

struct Reader {
    round_file: File,
    round: u64,
    log: std::io::Take<File>,
    unfinished_line: Vec<u8>,
    reports: Vec<Arc<Report>>,
    threads: HashMap<String, Thread>,
    has_lost_reports: bool,
}

struct Thread {
    answered_round: u64,
    is_overdue: bool,
}

impl Runtime {
    fn of(path: &str) -> Option<Runtime> {
        match Path::new(path).extension()?.to_str()? {
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" | "vue" | "svelte" | "astro" => {
                Some(Runtime::Node)
            }
            "php" | "phtml" => Some(Runtime::Php),
            "py" => Some(Runtime::Python),
            _ => None,
        }
    }
}

pub fn can_watch(path: &str) -> bool {
    Runtime::of(path).is_some()
}

impl Collector {
    /// Makes the shared folder in `copy`, which the app sees at `inside`. Nothing may be running there. `watched` has
    /// each file's path in the project, and where the app sees it.
    pub fn install(copy: &Path, inside: &Path, watched: Vec<(String, PathBuf)>) -> Result<Collector> {
        let folder = copy.join(FOLDER);
        fs::create_dir_all(folder.join("bin"))?;
        for (name, text) in SCRIPTS {
            fs::write(folder.join(name), text)?;
        }
        fs::set_permissions(folder.join("bin/php"), fs::Permissions::from_mode(0o755))?;
        let places: Vec<&[u8]> = watched.iter().map(|(_, place)| place.as_os_str().as_bytes()).collect();
        fs::write(folder.join("watched"), places.join(&0))?;
        let reader = Reader {
            round_file: File::create_new(folder.join("round"))?,
            round: 0,
            log: File::create_new(folder.join("log"))?.take(LARGEST_LOG),
            unfinished_line: Vec::new(),
            reports: Vec::new(),
            threads: HashMap::new(),
            has_lost_reports: false,
        };
        reader.write_round()?;
        let paths = watched.into_iter().map(|(path, _)| path).collect();
        Ok(Collector { folder: inside.join(FOLDER).display().to_string(), paths, reader: Mutex::new(reader) })
    }

    /// The variables that load the collectors which the watched files need. They keep what `own` has in them.
    pub fn variables(&self, own: &Variables) -> Variables {
        let folder = &self.folder;
        let is_needed = |runtime| self.paths.iter().any(|path| Runtime::of(path) == Some(runtime));
        let mut variables = Variables::new();
        let mut set = |name: &str, value: String| variables.insert(name.to_owned(), value);
        if is_needed(Runtime::Node) {
            let script = format!("{folder}/collector.cjs").replace('\\', r"\\").replace('"', "\\\"");
            set(
                "NODE_OPTIONS",
                format!("--require \"{script}\" {}", own.get("NODE_OPTIONS").map_or("", String::as_str)),
            );
        }
        if is_needed(Runtime::Python) {
            // An empty entry would stand for the working folder.
            let rest = own.get("PYTHONPATH").filter(|list| !list.is_empty());
            set("PYTHONPATH", rest.map_or(folder.clone(), |rest| format!("{folder}:{rest}")));
        }
        if is_needed(Runtime::Php) {
            // An empty entry stands for PHP's usual folder, and an empty list for no folder.
            let folders = match own.get("PHP_INI_SCAN_DIR").map(String::as_str) {
                Some("") => folder.clone(),
                first => format!("{}:{folder}", first.unwrap_or_default()),
            };
            let names: Vec<String> =
                self.paths.iter().filter_map(|path| path.rsplit('/').next()).map(regex::escape).collect();
            if let Some(path) = own.get("PATH") {
                set("PATH", format!("{folder}/bin:{path}"));
            }
            set("PHP_INI_SCAN_DIR", folders);
            set("PROOFLOOP_COLLECTOR", folder.clone());
            set("PROOFLOOP_UNWATCHED", format!("~^(?!.*/({})$)~", names.join("|")));
        }
        variables
    }

    pub fn is_named_in(&self, output: &str) -> bool {
        output.contains(&self.folder)
    }

    /// Asks the running server what it has run.
    pub async fn read(&self) -> ServerCoverage {
        let mut reader = self.reader.lock().await;
        if reader.hold_round().await.is_err() {
            reader.has_lost_reports = true;
        }
        let is_partial = reader.has_lost_reports || reader.threads.values().any(|thread| thread.is_overdue);
        ServerCoverage { paths: self.paths.clone(), reports: reader.reports.clone(), is_partial }
    }
}

impl Reader {
    async fn hold_round(&mut self) -> Result<()> {
        self.round += 1;
        self.write_round()?;
        let (round, began) = (self.round, Instant::now());
        loop {
            self.read_log()?;
            let is_awaited = |thread: &Thread| thread.answered_round < round && !thread.is_overdue;
            if began.elapsed() > PATIENCE {
                self.threads.values_mut().for_each(|thread| thread.is_overdue |= is_awaited(thread));
            }
            if !self.threads.values().any(is_awaited) {
                return Ok(());
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// The width is fixed, because Python maps the file into its memory.
    fn write_round(&self) -> std::io::Result<()> {
        self.round_file.write_all_at(format!("{:010}", self.round).as_bytes(), 0)
    }

    fn read_log(&mut self) -> Result<()> {
        self.log.read_to_end(&mut self.unfinished_line)?;
        anyhow::ensure!(self.log.limit() > 0, "the log is too long");
        let finished = self.unfinished_line.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let lines: Vec<u8> = self.unfinished_line.drain(..finished).collect();
        for line in lines.split_inclusive(|byte| *byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Report::Running { thread, round }) => {
                    self.threads.insert(thread, Thread { answered_round: round, is_overdue: false });
                }
                Ok(Report::Ended { thread }) => {
                    self.threads.remove(&thread);
                }
                Ok(report) => self.reports.push(Arc::new(report)),
                Err(_) => self.has_lost_reports = true,
            }
        }
        Ok(())
    }
}
