//! What failing journeys use of a project, and when: the files that the app reads, in any language, and the code that
//! runs, where that can be watched. Of thousands of files and changes, this leaves a few.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;

use super::{Coverage, Mark, Ran};
use crate::browser::RunOptions;
use crate::data::evidence::{JourneyResult, ScriptCoverage};
use crate::data::journey::Journey;
use crate::gate::ChangedFile;
use crate::sandbox::{self, Watch};
use crate::source::Source;
use crate::trial::{Lab, Subject};

/// Many journeys that fail at once mostly fail alike, and a few that pass show what every page uses.
const MOST_JOURNEYS: usize = 3;
/// PHP is told their names in one variable, which has a limit.
const MOST_WATCHED: usize = 3000;
const SETTLE_LIMIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Footprint {
    at_start: Period,
    earlier: Period,
    last_action: Period,
    passing: Period,
    on_server: HashSet<String>,
}

#[derive(Default)]
struct Period {
    read: HashSet<String>,
    coverage: Coverage,
}

/// When a place in the source was used. A file that the app keeps in memory is seen only when it is first read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Use {
    /// In the build, or before the first request.
    pub at_start: bool,
    /// In a failing journey, before its last action.
    pub earlier: bool,
    pub in_last_action: bool,
    pub when_passing: bool,
}

impl Use {
    pub fn is_in_failure(self) -> bool {
        self.earlier || self.in_last_action
    }

    pub fn is_idle(self) -> bool {
        !self.at_start && !self.is_in_failure()
    }

    /// From 0 to 1: how much the place has to do with the failure.
    pub fn weight(self) -> f64 {
        match (self.in_last_action, self.earlier, self.when_passing) {
            (true, false, false) => 0.6,
            (true, true, false) => 0.45,
            (true, _, true) | (false, true, false) => 0.3,
            (false, true, true) => 0.15,
            (false, false, _) if self.at_start => 0.05,
            (false, false, _) => 0.0,
        }
    }
}

/// As a phrase that follows the name of the place.
impl std::fmt::Display for Use {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match (self.in_last_action, self.earlier || self.when_passing) {
            (true, false) => "is used only by the last action before the failure",
            (true, true) => "is used by the last action before the failure",
            (false, _) if self.earlier => "is used on the way to the failure",
            (false, _) if self.at_start => "is used when the app is built or started",
            (false, _) => "is not seen to be used by the failing journeys",
        })
    }
}

impl Footprint {
    /// Runs some of the visible `journeys` on a copy of its own. `results` say which of them fail, and where. `None` if
    /// there is none to run, or if the copy cannot tell what it reads.
    pub async fn take(
        lab: &Lab,
        source: &Source,
        journeys: &[Journey],
        results: &[JourneyResult],
    ) -> Result<Option<Footprint>> {
        let (mut failing, mut passing) = (Vec::new(), Vec::new());
        for journey in journeys.iter().filter(|journey| !journey.hidden) {
            match results.iter().find(|result| result.name == journey.name) {
                Some(JourneyResult { passed: true, .. }) => passing.push(journey),
                Some(JourneyResult { failure: Some(failure), .. }) => failing.push((journey, failure.step)),
                _ => {}
            }
        }
        if failing.is_empty() {
            return Ok(None);
        }
        let mut code: Vec<String> = source.paths().iter().filter(|path| sandbox::can_watch(path)).cloned().collect();
        code.sort_by_key(|path| !source.is_readable(path));
        code.truncate(MOST_WATCHED);
        let Ok(copy) = lab.watched(&[], Watch { code, reads: true }).await? else { return Ok(None) };
        let options = RunOptions { coverage: true, ..lab.options() };
        let mut tracker = Tracker { copy, source, options, mark: Mark::default(), files: Vec::new() };
        let mut footprint = Footprint { at_start: tracker.end_period().await, ..Footprint::default() };
        for (journey, failed_step) in failing.into_iter().take(MOST_JOURNEYS) {
            let [earlier, last_action] = tracker.follow(journey, failed_step).await?;
            footprint.earlier.merge(earlier);
            footprint.last_action.merge(last_action);
        }
        for journey in passing.into_iter().take(MOST_JOURNEYS) {
            for period in tracker.follow(journey, journey.steps.len()).await? {
                footprint.passing.merge(period);
            }
        }
        let on_server = footprint.periods().into_iter().flat_map(|period| &period.coverage.files);
        footprint.on_server = on_server.filter(|(_, file)| !file.is_in_browser).map(|(path, _)| path.clone()).collect();
        Ok(Some(footprint).filter(|_| !tracker.files.is_empty()))
    }

    /// For these bytes of the file as it is today.
    pub fn of(&self, path: &str, range: Range<usize>) -> Use {
        self.each_period(|period| match period.coverage.ran(path, range.clone()) {
            Ran::Yes => true,
            Ran::No => false,
            Ran::Unknown => period.read.contains(path) && !self.is_watched(path),
        })
    }

    pub fn of_file(&self, path: &str) -> Use {
        self.each_period(|period| {
            period.read.contains(path) || period.coverage.files.get(path).is_some_and(|file| file.has_run())
        })
    }

    /// Whether its lines can be told apart.
    pub fn is_watched(&self, path: &str) -> bool {
        self.periods().iter().any(|period| period.coverage.loaded(path))
    }

    /// Whether it is code that the server was seen to load.
    pub fn is_on_server(&self, path: &str) -> bool {
        self.on_server.contains(path)
    }

    fn periods(&self) -> [&Period; 4] {
        [&self.at_start, &self.earlier, &self.last_action, &self.passing]
    }

    fn each_period(&self, is_used: impl Fn(&Period) -> bool) -> Use {
        let [at_start, earlier, in_last_action, when_passing] = self.periods().map(is_used);
        Use { at_start, earlier, in_last_action, when_passing }
    }
}

#[cfg(test)]
impl Footprint {
    /// Of an app that reads these files at its start, and those in the last action.
    pub fn of_reads(at_start: &[&str], last_action: &[&str]) -> Footprint {
        let period =
            |paths: &[&str]| Period { read: paths.iter().map(|it| it.to_string()).collect(), ..Period::default() };
        Footprint { at_start: period(at_start), last_action: period(last_action), ..Footprint::default() }
    }
}

impl Period {
    fn merge(&mut self, other: Period) {
        self.read.extend(other.read);
        self.coverage.merge(other.coverage);
    }
}

struct Tracker<'a> {
    copy: Subject,
    source: &'a Source,
    options: RunOptions,
    mark: Mark,
    /// The text files that the app has read so far. No other can have run.
    files: Vec<ChangedFile>,
}

impl Tracker<'_> {
    /// Takes the steps before `end`, which spares the wait of one that fails. Returns what was used before the last
    /// action among them, and what from then on.
    async fn follow(&mut self, journey: &Journey, end: usize) -> Result<[Period; 2]> {
        let steps = &journey.steps[..end.max(1).min(journey.steps.len())];
        let last_action = steps.iter().rposition(|step| step.action.acts()).unwrap_or(0);
        let mut visit = self.copy.open(journey, &self.options).await?;
        let mut periods = [Period::default(), Period::default()];
        for (steps, period) in [&steps[..last_action], &steps[last_action..]].into_iter().zip(&mut periods) {
            for step in steps {
                if visit.step(step).await?.is_some() {
                    break;
                }
            }
            if !steps.is_empty() {
                visit.settle(SETTLE_LIMIT).await?;
                *period = self.end_period().await;
            }
        }
        let scripts = visit.finish().await?.coverage;
        for (period, is_last) in periods.iter_mut().zip([false, true]) {
            let then = |script: &ScriptCoverage| {
                let executed = if is_last { &script.since_last_action } else { &script.before_last_action };
                ScriptCoverage { executed: executed.clone(), ..script.clone() }
            };
            let result = JourneyResult { coverage: scripts.iter().map(then).collect(), ..JourneyResult::default() };
            period.coverage.merge(super::script::in_browser(&self.copy, &[result], &self.files).await);
        }
        Ok(periods)
    }

    async fn end_period(&mut self) -> Period {
        let read: HashSet<String> = self.copy.take_reads().into_iter().collect();
        let known: HashSet<&String> = self.files.iter().map(|file| &file.after.path).collect();
        let new = read.iter().filter(|path| !known.contains(path)).filter_map(|path| self.source.file(path));
        let new: Vec<ChangedFile> = new.filter(|file| !file.is_minified()).map(ChangedFile::unchanged).collect();
        self.files.extend(new);
        let server = self.copy.server_coverage().await;
        let watched: HashSet<&String> = server.paths.iter().collect();
        let files = self.files.iter().filter(|file| watched.contains(&file.after.path));
        let files = files.map(|file| super::FileCoverage::new(&file.before, &file.after)).collect();
        let coverage = super::server::read(&server, self.mark, files);
        self.mark = Mark { reports: server.reports.len() };
        Period { read, coverage }
    }
}
