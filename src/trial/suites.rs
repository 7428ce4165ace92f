//! Runs the project's own test suites on a subject, and holds their results against the baseline's.

use std::path::Path;

use anyhow::Result;

use super::subject::Work;
use super::{Subject, playwright};
use crate::base::redact;
use crate::base::text::{count, some_of};
use crate::browser::{self, Pace, RunOptions};
use crate::data::evidence::{Failure, FailureKind, JourneyResult};
use crate::sandbox::playwright::{Inventory, Request, Test};

impl Subject {
    /// Runs every test. The `watched` ones get a picture even if they pass, and the coverage that `options` ask for.
    pub async fn run_suites(&self, watched: &[String], options: &RunOptions) -> Result<Vec<JourneyResult>> {
        let results = self.run_tests(None, watched, options).await?;
        Ok(self.against_baseline(results, |_| true))
    }

    /// Runs the named tests, and as few others as their suites allow. Those have their results too.
    pub async fn run_tests_for(&self, wanted: &[String], options: &RunOptions) -> Result<Vec<JourneyResult>> {
        let results = self.run_tests(Some(wanted), wanted, options).await?;
        Ok(self.against_baseline(results, |name| wanted.contains(name)))
    }

    /// Runs old tests as a change has left them: the `named` ones, and those in the files that it edits. Returns the
    /// names of those that then fail, or `None` if it touches no suite.
    pub async fn failing_as_edited(&self, named: &[String], options: &RunOptions) -> Result<Option<Vec<String>>> {
        let suites = &self.runner.config.journeys;
        let Some(sandbox) = self.sandbox.as_ref().filter(|_| suites.has_edits()) else { return Ok(None) };
        let mut results = Vec::new();
        for (suite, inventory) in sandbox.inventories().await?.iter().enumerate() {
            let edits = &suites.playwright[suite].edits;
            let is_wanted = |(test, name): &(&Test, String)| {
                let is_edited = edits.iter().any(|edit| Path::new(&test.place.file).ends_with(&edit.path));
                (is_edited || named.contains(name)) && !self.runner.added_tests.lock().contains(name)
            };
            let wanted = inventory.tests.iter().zip(names_of(inventory)).filter(is_wanted);
            let tests: Vec<Test> = wanted.map(|(test, _)| test.clone()).collect();
            if !edits.is_empty() && !tests.is_empty() {
                results.extend(self.run_chosen(suite, tests, Vec::new(), options).await?);
            }
        }
        for suite in suites.command.iter().filter(|suite| !suite.edits.is_empty()) {
            results.extend(self.do_with_retry(Work::Suite(suite)).await?);
        }
        Ok(Some(results.into_iter().filter(|it| !it.passed && !it.skipped).map(|it| it.name).collect()))
    }

    async fn run_tests(
        &self,
        only: Option<&[String]>,
        watched: &[String],
        options: &RunOptions,
    ) -> Result<Vec<JourneyResult>> {
        let Some(sandbox) = &self.sandbox else { return Ok(Vec::new()) };
        let (inventories, suites) = (sandbox.inventories().await?, &self.runner.config.journeys);
        let names: Vec<Vec<String>> = inventories.iter().map(names_of).collect();
        // A name that no Playwright test has may be of any suite.
        let only = only.filter(|only| only.iter().all(|name| names.iter().any(|known| known.contains(name))));
        let mut results = Vec::new();
        for (suite, inventory) in inventories.iter().enumerate() {
            let is_edited = !suites.playwright[suite].edits.is_empty();
            let mut counted = names[suite].clone();
            if is_edited {
                counted = new_names(inventory, &inventories[..suite]);
            }
            counted.retain(|name| only.is_none_or(|only| only.contains(name)));
            let is_whole = only.is_none() && !is_edited;
            if counted.is_empty() && !is_whole {
                continue;
            }
            let first = inventory.tests.iter().find(|test| !test.is_setup).filter(|_| watched.is_empty());
            let pictured = tests_named(inventory, watched).into_iter().chain(first.cloned()).collect();
            let chosen = if is_whole { Vec::new() } else { tests_named(inventory, &counted) };
            let options = RunOptions { coverage: options.coverage && !watched.is_empty(), ..options.clone() };
            let mut ran = self.run_chosen(suite, chosen, pictured, &options).await?;
            if is_edited {
                ran.retain(|it| counted.contains(&it.name) || !names[suite].contains(&it.name));
                self.note_added(&ran);
            }
            results.extend(ran);
        }
        for suite in suites.command.iter().filter(|_| only.is_none()) {
            let mut ran = self.do_with_retry(Work::Suite(suite)).await?;
            if !suite.edits.is_empty() {
                ran.retain(|new| results.iter().all(|old: &JourneyResult| old.name != new.name));
                self.note_added(&ran);
            }
            results.extend(ran);
        }
        self.runner.note_pace(&results);
        Ok(results)
    }

    /// With none `chosen`, all of the suite's tests run.
    async fn run_chosen(
        &self,
        suite: usize,
        mut chosen: Vec<Test>,
        watched: Vec<Test>,
        options: &RunOptions,
    ) -> Result<Vec<JourneyResult>> {
        // Playwright runs a setup project for the tests that need it, and `--project` may hide it otherwise.
        chosen.retain(|test| !test.is_setup);
        let request = Request {
            suite,
            only: chosen,
            watched: watched.into_iter().map(|test| test.id).collect(),
            coverage: options.coverage,
            paced: options.pace == Pace::Person,
            headers: [&self.runner.options.headers[..], &self.headers].concat(),
            browser: browser::find().ok(),
        };
        self.do_with_retry(Work::Playwright(&request)).await
    }

    fn note_added(&self, results: &[JourneyResult]) {
        self.runner.added_tests.lock().extend(results.iter().map(|result| result.name.clone()));
    }

    pub(super) async fn run_playwright(&self, request: &Request) -> Result<Vec<JourneyResult>> {
        let Some(sandbox) = &self.sandbox else { return Ok(Vec::new()) };
        let output = match self.copy() {
            Some(served) => served.copy.run_playwright(request).await?,
            None => sandbox.run_playwright(request, &self.url()).await?,
        };
        playwright::results(&output, &sandbox.inventories().await?[request.suite], sandbox, self).await
    }

    fn against_baseline(
        &self,
        mut results: Vec<JourneyResult>,
        is_asked: impl Fn(&String) -> bool,
    ) -> Vec<JourneyResult> {
        let before = self.runner.baseline_tests.lock();
        let skipped: Vec<&String> = results.iter().filter(|it| it.skipped).map(|it| &it.name).collect();
        if before.is_empty() && !skipped.is_empty() {
            let notice = format!("The suite skips {}: {}.", count(skipped.len(), "test"), some_of(&skipped));
            self.runner.notices.lock().insert(notice);
            // With nothing else, there is nothing that passed.
            if skipped.len() == results.len() {
                return results
                    .into_iter()
                    .map(|it| not_run(&it.name, "every test of the suite was skipped"))
                    .collect();
            }
        }
        reconcile(&before, &mut results, is_asked);
        results
    }
}

fn names_of(inventory: &Inventory) -> Vec<String> {
    inventory.names().iter().map(|name| redact::text(name)).collect()
}

fn tests_named(inventory: &Inventory, wanted: &[String]) -> Vec<Test> {
    let named = inventory.tests.iter().zip(names_of(inventory));
    named.filter(|(_, name)| wanted.contains(name)).map(|(test, _)| test.clone()).collect()
}

/// The tests that none of the `earlier` suites has. One may have moved, or have a longer name beside a new namesake.
fn new_names(edited: &Inventory, earlier: &[Inventory]) -> Vec<String> {
    let old: Vec<(&Test, String)> = earlier.iter().flat_map(|it| it.tests.iter().zip(names_of(it))).collect();
    let is_old = |(test, name): &(&Test, String)| old.iter().any(|(other, its)| other.id == test.id || its == name);
    edited.tests.iter().zip(names_of(edited)).filter(|test| !is_old(test)).map(|(_, name)| name).collect()
}

/// Makes `after` speak of the same tests as `before`, or of those that were asked for.
///
/// A test that both skip is left out, and one that only `after` skips or lacks has failed. But a runner may give a
/// failed hook a name of its own, such as `"before each" hook for "adds"`, which goes when the hook is mended. Such a
/// name has passed if tests came in its place, all pass, and no other has gone.
pub fn reconcile(before: &[JourneyResult], after: &mut Vec<JourneyResult>, is_asked: impl Fn(&String) -> bool) {
    let is_in = |results: &[JourneyResult], name: &String| results.iter().any(|result| result.name == *name);
    after.retain(|result| !result.skipped || is_in(before, &result.name));
    for result in after.iter_mut().filter(|result| result.skipped) {
        *result = not_run(&result.name, "the test ran without the change, and is now skipped");
    }
    let gone: Vec<&JourneyResult> =
        before.iter().filter(|it| it.from_command && is_asked(&it.name) && !is_in(after, &it.name)).collect();
    let is_new = |result: &JourneyResult| !before.iter().any(|it| it.name == result.name && !it.did_not_run());
    let were_hooks = after.iter().all(|it| it.passed) && after.iter().any(is_new) && gone.iter().all(|it| !it.passed);
    let unknown = after.iter().find_map(|result| result.unknown.clone());
    after.extend(gone.into_iter().map(|JourneyResult { name, .. }| match were_hooks {
        true => JourneyResult { name: name.clone(), from_command: true, passed: true, ..JourneyResult::default() },
        false => {
            JourneyResult { unknown: unknown.clone(), ..not_run(name, "this test is missing from the suite's results") }
        }
    }));
}

fn not_run(name: &str, message: &str) -> JourneyResult {
    let failure = Some(Failure { kind: FailureKind::NotRun, message: message.to_owned(), ..Failure::default() });
    JourneyResult { name: name.to_owned(), from_command: true, failure, ..JourneyResult::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each test is a letter and a mark: `+` passed, `-` failed, `~` skipped.
    fn reconciled(before: &str, after: &str) -> String {
        let test = |word: &str| JourneyResult {
            name: word[..1].to_owned(),
            passed: word.ends_with('+'),
            skipped: word.ends_with('~'),
            from_command: true,
            ..JourneyResult::default()
        };
        let [before, mut after] = [before, after].map(|tests| tests.split(' ').map(test).collect::<Vec<_>>());
        reconcile(&before, &mut after, |_| true);
        after.iter().map(|it| format!("{}{}", it.name, if it.passed { '+' } else { '-' })).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_skip_is_neutral_only_where_the_baseline_skipped_too() {
        assert_eq!(reconciled("a- b+", "a+ b+ c~"), "a+ b+");
        assert_eq!(reconciled("a- b+", "a~ b+ c+"), "a- b+ c+");
    }

    #[test]
    fn a_test_that_vanishes_has_failed_unless_it_was_a_hook_that_is_mended() {
        assert_eq!(reconciled("a- b+", "b+"), "b+ a-");
        assert_eq!(reconciled("h- b+", "a+ b+"), "a+ b+ h+");
        assert_eq!(reconciled("h- b+", "a- b+"), "a- b+ h-");
        assert_eq!(reconciled("h- b+", "a+"), "a+ h- b-");
    }
}
