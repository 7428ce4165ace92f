//! `junit.xml`: the journeys as they are on the project itself, since a verified patch has not been applied.

use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::explain;
use super::run_report::RunReport;
use crate::base::text::{one_line, visible};
use crate::data::evidence::{JourneyResult, Picture};
use crate::data::record::{Finding, Status};

/// One test suite for each run. A run comes with the path of its folder as its pictures are to be attached: empty, or
/// ending in a slash.
pub fn render<'a>(runs: impl IntoIterator<Item = (impl AsRef<str>, &'a RunReport)>) -> Result<String> {
    let mut junit = Report::new("proofloop");
    junit.add_test_suites(runs.into_iter().map(|(folder, report)| suite(folder.as_ref(), report)));
    Ok(junit.to_string()?)
}

fn suite(folder: &str, report: &RunReport) -> TestSuite {
    let name = visible(report.scenario.as_deref().unwrap_or("proofloop"));
    let mut cases: Vec<TestCase> = report.baseline.journeys.iter().map(|it| journey_case(folder, report, it)).collect();
    let new_findings = report.findings().iter().filter(|finding| report.baseline.journey(&finding.name).is_none());
    cases.extend(new_findings.map(|finding| finding_case(folder, finding)));
    let all_green = cases.iter().all(|case| matches!(case.status, TestCaseStatus::Success { .. }));
    cases.extend(run_case(report, cases.is_empty(), all_green));
    for case in &mut cases {
        case.set_classname(name.as_str());
    }

    let mut suite = TestSuite::new(name);
    suite.set_timestamp(report.started_at).set_time(Duration::from_millis(report.duration_ms));
    suite.add_properties([("run_id", report.run_id.as_str()), ("status", &report.status.to_string())]);
    suite.add_test_cases(cases);
    suite
}

fn journey_case(folder: &str, report: &RunReport, journey: &JourneyResult) -> TestCase {
    let mut details = explain::plain(journey);
    if report.review.behavior_fixed.contains(&journey.name) {
        details += &format!("\n\nA verified fix awaits approval: {folder}{}", crate::ledger::PATCH_FILE);
    }
    let status = match journey.passed {
        true => TestCaseStatus::success(),
        false => problem(NonSuccessKind::Failure, &explain::message(journey), &details),
    };
    let mut case = TestCase::new(visible(&journey.name), status);
    case.set_time(Duration::from_millis(journey.duration_ms));
    if let Some(position) = journey.failure.as_ref().and_then(|failure| failure.position.as_ref()) {
        case.extra.insert("file".into(), visible(&position.file).into());
        case.extra.insert("line".into(), position.line.to_string().into());
    }
    attach(&mut case, folder, journey.picture.as_ref().filter(|_| !journey.passed));
    case
}

fn finding_case(folder: &str, finding: &Finding) -> TestCase {
    let details = format!("{}\n{}", finding.description, finding.steps.join("\n"));
    let mut case =
        TestCase::new(visible(&finding.name), problem(NonSuccessKind::Failure, &finding.description, &details));
    attach(&mut case, folder, finding.after.as_ref());
    case
}

/// A case for the run itself, so that a run that went wrong never reads as green, and no file is empty.
fn run_case(report: &RunReport, no_cases: bool, all_green: bool) -> Option<TestCase> {
    let status = match report.status {
        Status::Error | Status::Interrupted => problem(NonSuccessKind::Error, &report.summary, &report.summary),
        _ if report.exit_code != 0 && all_green => problem(NonSuccessKind::Failure, &report.summary, &report.summary),
        _ if no_cases => TestCaseStatus::success(),
        _ => return None,
    };
    Some(TestCase::new(format!("proofloop {}", report.command), status))
}

fn problem(kind: NonSuccessKind, message: &str, details: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    // A page could otherwise have the CI server attach any file.
    let inert = |text: &str| visible(text).replace("[[ATTACHMENT", "[ [ATTACHMENT");
    status.set_message(inert(&one_line(message, 300))).set_description(inert(details));
    status
}

/// The convention that GitLab and Jenkins read.
fn attach(case: &mut TestCase, folder: &str, picture: Option<&Picture>) {
    if let Some(file) = picture.and_then(|picture| picture.file.as_ref()) {
        case.set_system_out(format!("[[ATTACHMENT|{folder}{file}]]"));
    }
}
