//! Makes results of what a run of a Playwright suite left: `events` sorts it, `steps` says the tests' `calls` as a
//! journey would, and `evidence` adds what the pages did.

mod calls;
mod events;
mod evidence;
mod selector;
mod steps;

use std::sync::Arc;

use anyhow::Result;

use self::events::{Events, TestEvents};
use self::steps::{Reader, Steps};
use super::{Subject, describe};
use crate::base::text::some_of;
use crate::base::{placeholder, redact};
use crate::data::evidence::{Failure, FailureKind, JourneyResult, StepResult};
use crate::sandbox::playwright::{Ending, Inventory, Output, TestError};
use crate::sandbox::{Sandbox, explain_test_failure};

/// `inventory` is the whole suite's, so that a test has the same name in a run of only some.
pub async fn results(
    output: &Output,
    inventory: &Inventory,
    sandbox: &Sandbox,
    subject: &Subject,
) -> Result<Vec<JourneyResult>> {
    let whole_suite =
        JourneyResult { name: output.ran.command.clone(), from_command: true, ..JourneyResult::default() };
    let Some(report) = &output.report else {
        let why = format!("Playwright did not finish: {}", describe(&output.ran));
        let failure = Failure { kind: FailureKind::NotRun, message: why.clone(), ..Failure::default() };
        return Ok(vec![JourneyResult { failure: Some(failure), unknown: Some(why), ..whole_suite }]);
    };
    let events = Events::read(&output.events, &output.addresses);
    let base = output.addresses.base_url(inventory).unwrap_or(subject.url());
    let reader = Reader { events: &events, addresses: &output.addresses, base, sandbox };
    let nothing = TestEvents::default();
    let with_events = async |mut result: JourneyResult, id: &str| {
        let test = events.tests.get(id).unwrap_or(&nothing);
        let steps = reader.steps(&result.name, test, !result.passed).await?;
        evidence::add(&mut result, test, &steps.after_calls, &output.addresses);
        result.coverage = evidence::coverage(test, &output.addresses, subject).await;
        anyhow::Ok(with_steps(result, steps))
    };

    let mut results = Vec::new();
    // An error outside any test, as from a `globalSetup` that signs in through a broken page.
    if let Some(error) = report.errors.first() {
        results.push(with_events(JourneyResult { failure: Some(failure(error)), ..whole_suite }, "").await?);
    }
    let mut failed_first: Vec<String> = results.iter().map(|result| result.name.clone()).collect();
    let mut not_run = Vec::new();
    for (test, name) in inventory.tests.iter().zip(inventory.names()) {
        let Some(ending) = report.endings.iter().find(|ending| ending.id == test.id) else { continue };
        let result = verdict(redact::text(&name), ending);
        if result.failure.is_some() && (test.is_setup || test.is_serial) {
            failed_first.push(name);
        }
        if !result.passed && !result.skipped && result.failure.is_none() {
            not_run.push(results.len());
        }
        results.push(with_events(result, &test.id).await?);
    }
    for index in not_run {
        let message = match &failed_first[..] {
            [] => "the test did not run".to_owned(),
            names => format!("the test did not run, because its setup failed: {}", some_of(names)),
        };
        results[index].failure = Some(Failure { kind: FailureKind::NotRun, message, ..Failure::default() });
    }
    Ok(results)
}

/// A test that did not run, and was not meant to be skipped, has no failure yet.
fn verdict(name: String, ending: &Ending) -> JourneyResult {
    let Ending { status, expected_status, errors, duration_ms, .. } = ending;
    let result = JourneyResult { name, from_command: true, duration_ms: *duration_ms, ..JourneyResult::default() };
    // A time-out comes first, and then the error of the call that it cut short.
    let error = errors.iter().find(|error| error.place.is_some()).or(errors.first());
    match (status.as_str(), error) {
        ("skipped", _) if expected_status == "skipped" => JourneyResult { skipped: true, ..result },
        ("skipped" | "interrupted", _) => result,
        // Under `test.fail()` a failure is fine, but no pass: a patch could be what brings that mark about.
        ("failed", _) if expected_status == "failed" => JourneyResult { skipped: true, ..result },
        _ if status == expected_status => JourneyResult { passed: true, ..result },
        (_, Some(error)) => {
            let failure = failure(error);
            let was_lost = pattern!("worker process exited unexpectedly|Target crashed").is_match(&error.text);
            JourneyResult { unknown: was_lost.then(|| failure.message.clone()), failure: Some(failure), ..result }
        }
        (_, None) => {
            let message = format!("the test {status}, although it is marked as one that fails");
            JourneyResult { failure: Some(Failure { message, ..Failure::default() }), ..result }
        }
    }
}

fn failure(error: &TestError) -> Failure {
    // The lines around the failed one may hold a password that was not yet typed.
    let context_lines = pattern!(r"(?m)^ +\d* +\|.*\n?");
    let text = placeholder::without_passwords(&context_lines.replace_all(&error.text, ""));
    let found_nothing = text.contains("waiting for") && !text.contains("resolved to") && !text.contains("Received");
    let kind = match () {
        () if text.contains("strict mode violation") => FailureKind::Ambiguous,
        () if text.contains("intercepts pointer events") => FailureKind::Covered,
        () if text.contains("element is not enabled") => FailureKind::Disabled,
        () if text.contains("element is not visible") => FailureKind::Hidden,
        () if text.contains("net::ERR_") || text.contains("waiting for navigation") => FailureKind::Navigation,
        () if text.contains("element(s) not found") || found_nothing => FailureKind::NotFound,
        () => FailureKind::Mismatch,
    };
    Failure { kind, position: error.place.clone(), ..explain_test_failure(None, &text) }
}

fn with_steps(mut result: JourneyResult, Steps { recording, results, pauses, .. }: Steps) -> JourneyResult {
    result.steps = results;
    if let Some(failure) = &mut result.failure {
        if !recording.failed_at_last_step {
            let place = failure.position.as_ref().map(|at| format!(" at {}:{}", at.file, at.line)).unwrap_or_default();
            result.steps.push(StepResult { step: format!("the test's own code{place}"), ..StepResult::default() });
        }
        failure.step = result.steps.len() - 1;
    }
    JourneyResult { pauses, recording: Some(Arc::new(recording)), ..result }
}
