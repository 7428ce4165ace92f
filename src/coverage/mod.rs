//! Which parts of the changed files ran, in the browser or on the server, and what a failure uses of a whole project.

mod file;
mod footprint;
mod script;
mod server;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;

use self::file::FileCoverage;
pub use self::footprint::{Footprint, Use};
use crate::data::evidence::JourneyResult;
use crate::gate::ChangedFile;
use crate::trial::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ran {
    Yes,
    /// The code was loaded and watched, and certainly did not run.
    No,
    Unknown,
}

/// Where changed code may yet be seen to run for the first time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Left {
    Nowhere,
    OnServer,
    Anywhere,
}

/// A moment in a server's life.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    reports: usize,
}

#[derive(Clone, Default)]
pub struct Coverage {
    /// The files of which anything was seen, by path.
    files: HashMap<String, FileCoverage>,
}

impl Coverage {
    /// What the browser ran in `results`, which need `RunOptions::coverage`, and what the subject's server has run since
    /// it started. A server reports only the files that its copy was started to watch.
    pub async fn gather(subject: &Subject, results: &[JourneyResult], files: &[ChangedFile]) -> Coverage {
        Coverage::since(Mark::default(), subject, results, files).await
    }

    /// The present moment, for [`Coverage::since`] on the same subject.
    pub async fn mark(subject: &Subject) -> Mark {
        Mark { reports: subject.server_coverage().await.reports.len() }
    }

    /// Like [`Coverage::gather`], but of the server only what it has run since `mark`, for whichever tab. Taking a mark
    /// clears nothing, so it disturbs no other caller.
    pub async fn since(mark: Mark, subject: &Subject, results: &[JourneyResult], files: &[ChangedFile]) -> Coverage {
        let (mut coverage, on_server) =
            tokio::join!(script::in_browser(subject, results, files), server::since(mark, subject, files));
        coverage.merge(on_server);
        coverage
    }

    /// Whether the browser or the server compiled this very text of the file.
    pub fn loaded(&self, path: &str) -> bool {
        self.files.get(path).is_some_and(|file| file.is_loaded)
    }

    /// Whether any of the code in these bytes of the patched text ran. Comments, `else` and punctuation are not code,
    /// and a range without code is unknown.
    pub fn ran(&self, path: &str, range: Range<usize>) -> Ran {
        self.files.get(path).map_or(Ran::Unknown, |file| file.ran(range))
    }

    /// The lines, from 1, whose code within the range certainly did not run.
    pub fn lines_not_run(&self, path: &str, range: Range<usize>) -> Vec<usize> {
        self.files.get(path).map(|file| file.lines_not_run(range)).unwrap_or_default()
    }

    /// Watching slows every page, so it is worth knowing when there is nothing more to see.
    pub fn left(&self, files: &[ChangedFile]) -> Left {
        let of_file = |file: &ChangedFile| match self.files.get(&file.after.path) {
            Some(seen) if !file.places.iter().any(|place| seen.has_code_left(&place.added)) => Left::Nowhere,
            Some(seen) if !seen.is_in_browser => Left::OnServer,
            _ if script::may_hold_script(&file.after) => Left::Anywhere,
            _ => Left::OnServer,
        };
        files.iter().map(of_file).max().unwrap_or(Left::Nowhere)
    }

    /// Adds what ran in `other`, apart from files of which it saw another text.
    pub fn merge(&mut self, other: Coverage) {
        for (path, file) in other.files {
            match self.files.get_mut(&path) {
                Some(own) => own.merge(&file),
                None => {
                    self.files.insert(path, file);
                }
            }
        }
    }

    fn of(files: Vec<FileCoverage>) -> Coverage {
        let seen = files.into_iter().filter(FileCoverage::was_seen);
        Coverage { files: seen.map(|file| (file.source.path.clone(), file)).collect() }
    }
}
