//! Runs the project's own test suites on a subject, and holds their results against the baseline's.

use anyhow::Result;

use super::subject::Work;
use super::{Subject, playwright};
use crate::base::text::{count, some_of};
use crate::base::{placeholder, redact};
use crate::browser::{self, Pace, RunOptions};
use crate::data::evidence::{Failure, FailureKind, JourneyResult};
use crate::sandbox::playwright::{Inventory, Request};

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

    async fn run_tests(
        &self,
        only: Option<&[String]>,
        watched: &[String],
        options: &RunOptions,
    ) -> Result<Vec<JourneyResult>> {
        let Some(sandbox) = &self.sandbox else { return Ok(Vec::new()) };
        let inventories = sandbox.inventories().await?;
        let names: Vec<Vec<String>> = inventories.iter().map(names_of).collect();
        // A name that no Playwright test has may be of any suite.
        let only = only.filter(|only| only.iter().all(|name| names.iter().any(|known| known.contains(name))));
        let mut results = Vec::new();
        for (suite, (inventory, names)) in inventories.iter().zip(&names).enumerate() {
            let named = |wanted: &[String]| {
                let tests = inventory.tests.iter().zip(names);
                tests.filter(|(_, name)| wanted.contains(name)).map(|(test, _)| test.clone()).collect::<Vec<_>>()
            };
            let mut chosen = only.map(named);
            if chosen.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            // Playwright runs a setup project for the tests that need it, and `--project` may hide it otherwise.
            chosen.iter_mut().for_each(|tests| tests.retain(|test| !test.is_setup));
            let first = inventory.tests.iter().find(|test| !test.is_setup).filter(|_| watched.is_empty());
            let configured = self.runner.config.browser.headers.iter();
            let configured = configured.map(|(name, value)| (name.clone(), placeholder::fill(value, "")));
            let request = Request {
                suite,
                only: chosen.unwrap_or_default(),
                watched: named(watched).iter().chain(first).map(|test| test.id.clone()).collect(),
                coverage: options.coverage && !watched.is_empty(),
                paced: options.pace == Pace::Person,
                headers: configured.chain(self.headers.clone()).collect(),
                browser: browser::find().ok(),
            };
            results.extend(self.do_with_retry(Work::Playwright(&request)).await?);
        }
        for suite in self.runner.config.journeys.command.iter().filter(|_| only.is_none()) {
            results.extend(self.do_with_retry(Work::Suite(suite)).await?);
        }
        self.runner.note_pace(&results);
        Ok(results)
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
        let before: Vec<JourneyResult> = self.runner.baseline_tests.lock().clone();
        let skipped: Vec<&String> = results.iter().filter(|it| it.skipped).map(|it| &it.name).collect();
        if before.is_empty() && !skipped.is_empty() {
            let notice = format!("The suite skips {}: {}.", count(skipped.len(), "test"), some_of(&skipped));
            self.runner.notices.lock().insert(notice);
            // With nothing else, there is nothing that passed.
            if skipped.len() == results.len() && self.runner.config.journeys.has_suites() {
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
    let did_not_run = |result: &JourneyResult| result.failure.as_ref().is_some_and(|it| it.kind == FailureKind::NotRun);
    let is_new = |result: &JourneyResult| !before.iter().any(|it| it.name == result.name && !did_not_run(it));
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
