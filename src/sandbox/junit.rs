//! Turns the JUnit files of a team's own suite into results. Only a case that ran and held is a pass.

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

use crate::base::redact;
use crate::data::evidence::{CommandResult, Failure, FailureKind, JourneyResult};

const LONGEST_DETAIL: usize = 4000;
const MOST_CALLS: usize = 12;
const SKIPPED: &str = "the test case was skipped";

struct Case {
    /// From the barest name to the fullest. The first that is unique is used.
    names: [String; 3],
    duration_ms: u64,
    failure: Option<Failure>,
}

/// The results of a suite that ended as `ran` and wrote `reports` to the place named `junit`.
pub fn results(ran: &CommandResult, junit: &str, reports: &[String]) -> Vec<JourneyResult> {
    let whole_suite = |problem: String| {
        let failure = failure(FailureKind::NotRun, &format!("the suite {} and {problem}", ran.ending), &ran.log);
        vec![result(&ran.command, 0, Some(failure))]
    };
    let mut cases: Vec<Case> = match reports.iter().map(|report| parse(report)).collect::<Result<Vec<_>>>() {
        Ok(_) if reports.is_empty() => return whole_suite(format!("did not write {junit}")),
        Ok(cases) => merged(cases.into_iter().flatten()),
        Err(error) => return whole_suite(format!("{junit} is unreadable: {error:#}")),
    };
    if cases.is_empty() {
        return whole_suite(format!("{junit} has no test case"));
    }
    let explained = cases.iter().flat_map(|case| &case.failure).any(|failure| failure.kind != FailureKind::NotRun);
    if !ran.passed && !explained {
        let message = format!("the suite {} although no case failed, so its report is not trusted", ran.ending);
        for case in &mut cases {
            case.failure.get_or_insert_with(|| failure(FailureKind::NotRun, &message, &ran.log));
        }
    }
    (0..cases.len()).map(|index| named_result(&cases, index)).collect()
}

fn named_result(cases: &[Case], index: usize) -> JourneyResult {
    let case = &cases[index];
    let namesakes = |detail: usize| cases.iter().filter(move |other| other.names[detail] == case.names[detail]);
    if let Some(detail) = (0..case.names.len()).find(|detail| namesakes(*detail).count() == 1) {
        return result(&case.names[detail], case.duration_ms, case.failure.clone());
    }
    result(&case.names[2], case.duration_ms, case.failure.clone())
}

/// Cases that nothing tells apart are one case, which passes only if all do. Runners write a test twice when its
/// teardown fails too, and once for each retry.
fn merged(cases: impl Iterator<Item = Case>) -> Vec<Case> {
    let mut merged: Vec<Case> = Vec::new();
    for case in cases {
        match merged.iter_mut().find(|known| known.names == case.names) {
            Some(known) => {
                known.duration_ms += case.duration_ms;
                known.failure = [known.failure.take(), case.failure].into_iter().flatten().min_by_key(is_skip);
            }
            None => merged.push(case),
        }
    }
    merged
}

fn is_skip(failure: &Failure) -> bool {
    failure.message == SKIPPED
}

fn parse(report: &str) -> Result<Vec<Case>> {
    // Reporters let terminal colours through, which XML does not allow.
    let plain = console::strip_ansi_codes(report).replace(|c: char| c.is_control() && !c.is_whitespace(), "");
    let document = Document::parse(plain.trim_start()).context("it is not XML")?;
    Ok(document.descendants().filter(|node| node.has_tag_name("testcase")).map(case).collect())
}

fn case(node: Node) -> Case {
    let suite = node.ancestors().find(|above| above.has_tag_name("testsuite"));
    let of_suite = |key| suite.and_then(|suite| suite.attribute(key));
    let name = node.attribute("name").unwrap_or("unnamed").trim();
    let qualified = |outer: Option<&str>, inner: &str| match outer.filter(|outer| !outer.is_empty()) {
        Some(outer) => format!("{outer} › {inner}"),
        None => inner.to_owned(),
    };
    let in_class = qualified(node.attribute("classname").or(of_suite("name")), name);
    // Playwright writes the name of the project, such as a browser's, as the host name.
    let in_project = qualified(of_suite("hostname"), &in_class);
    let seconds: f64 = node.attribute("time").and_then(|time| time.parse().ok()).unwrap_or_default();
    Case { names: [name.to_owned(), in_class, in_project], duration_ms: (seconds * 1e3) as u64, failure: verdict(node) }
}

fn verdict(case: Node) -> Option<Failure> {
    let child = |tag: &str| case.children().find(|child| child.has_tag_name(tag));
    let status = case.attribute("status").unwrap_or_default().to_lowercase();
    // A case that passed on a retry has failed once, and that is the run which counts.
    if let Some(problem) = ["failure", "error", "flakyFailure", "flakyError"].into_iter().find_map(child) {
        let detail: String = problem.children().filter_map(|part| part.text()).collect();
        Some(explained(problem.attribute("message"), &redact::text(&detail)))
    } else if ["failed", "failure", "error"].contains(&status.as_str()) {
        Some(failure(FailureKind::Mismatch, "the test case failed", ""))
    } else if child("skipped").is_some() || ["skipped", "notrun", "disabled", "pending"].contains(&status.as_str()) {
        Some(failure(FailureKind::NotRun, SKIPPED, ""))
    } else {
        None
    }
}

/// Sorts a runner's account of a failure into what went wrong, where, and what it expected and waited for.
pub fn explained(summary: Option<&str>, detail: &str) -> Failure {
    let lines: Vec<&str> = detail.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let error_at = lines.iter().position(|line| line.contains("Error:"));
    let error = error_at.map(|index| lines[index]).or(summary).or(lines.first().copied());
    // The line of the test that failed is marked as in `> 12 | await …`.
    let statement = lines.iter().find_map(|line| Some(line.strip_prefix("> ")?.split_once(" | ")?.1.trim()));
    let place = statement.map(|statement| format!(", at `{statement}`")).unwrap_or_default();
    let labelled = |label: &str| {
        lines.iter().find_map(|line| Some(line.strip_prefix(label)?.split_once(": ")?.1.trim().to_owned()))
    };
    let actual = labelled("Received").unwrap_or_else(|| lines[error_at.unwrap_or(0)..].join("\n"));
    let calls = lines.iter().skip_while(|line| **line != "Call log:").skip(1);
    let calls = calls.take_while(|line| line.starts_with("- ") || line.contains(" × ")).take(MOST_CALLS);
    Failure {
        expected: bounded(&labelled("Expected").unwrap_or_default()),
        wait_log: calls.map(|line| bounded(line.trim_start_matches("- "))).collect(),
        ..failure(FailureKind::Mismatch, &format!("{}{place}", error.unwrap_or("the test case failed")), &actual)
    }
}

fn bounded(text: &str) -> String {
    redact::text(text.trim()).chars().take(LONGEST_DETAIL).collect()
}

fn failure(kind: FailureKind, message: &str, detail: &str) -> Failure {
    Failure { kind, message: bounded(message), actual: bounded(detail), ..Failure::default() }
}

fn result(name: &str, duration_ms: u64, failure: Option<Failure>) -> JourneyResult {
    let (name, passed, skipped) = (redact::text(name), failure.is_none(), failure.as_ref().is_some_and(is_skip));
    JourneyResult { name, passed, skipped, from_command: true, duration_ms, failure, ..JourneyResult::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts(exit_ok: bool, reports: &[&str]) -> Vec<String> {
        let ran = CommandResult { command: "suite".into(), passed: exit_ok, ..CommandResult::default() };
        let reports: Vec<String> = reports.iter().map(|cases| format!("<testsuite>{cases}</testsuite>")).collect();
        results(&ran, "out.xml", &reports).iter().map(|it| format!("{}={}", it.name, it.passed)).collect()
    }

    #[test]
    fn only_a_case_that_ran_and_held_passes() {
        let report = "<testcase name='a'/><testcase name='b'><failure>\x1b[31mno\x1b[0m</failure></testcase>\
            <testcase name='c'><error/></testcase><testcase name='d'><skipped/></testcase>\
            <testcase name='e' status='notrun'/>";
        assert_eq!(verdicts(false, &[report]), ["a=true", "b=false", "c=false", "d=false", "e=false"]);
    }

    #[test]
    fn a_missing_empty_or_broken_report_fails_the_suite() {
        for reports in [&[][..], &[""], &["<testcase name='a'/>", "<testcase"]] {
            assert_eq!(verdicts(true, reports), ["suite=false"]);
        }
    }

    #[test]
    fn a_failing_exit_that_no_case_explains_fails_every_case() {
        let report = "<testcase name='a'/><testcase name='b'><skipped/></testcase>";
        assert_eq!(verdicts(false, &[report]), ["a=false", "b=false"]);
    }

    #[test]
    fn a_green_case_never_stands_in_for_a_red_namesake() {
        let apart = "<testcase classname='x' name='a'/><testcase classname='y' name='a'><failure/></testcase>";
        assert_eq!(verdicts(false, &[apart]), ["x › a=true", "y › a=false"]);
        let alike = ["<testcase name='a'/>", "<testcase name='a'><failure/></testcase>"];
        assert_eq!(verdicts(false, &alike), ["a=false"]);
    }

    #[test]
    fn a_pass_on_a_retry_is_a_failure() {
        assert_eq!(verdicts(true, &["<testcase name='a'><flakyFailure/></testcase>"]), ["a=false"]);
    }
}
