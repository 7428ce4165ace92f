//! Compares a run of the journeys with an earlier one, and says how it differs without telling of hidden journeys.

use crate::data::evidence::JourneyResult;

const QUOTED: usize = 3;

pub struct Tally<'a> {
    pub fixed: Vec<&'a JourneyResult>,
    pub still_red: Vec<&'a JourneyResult>,
    pub broken: Vec<&'a JourneyResult>,
}

impl<'a> Tally<'a> {
    pub fn of(targets: &[String], before: &[JourneyResult], after: &'a [JourneyResult]) -> Tally<'a> {
        let mut tally = Tally { fixed: Vec::new(), still_red: Vec::new(), broken: Vec::new() };
        for result in after {
            // A test case that is new counts as having passed: if it is red, the patch made it so.
            let passed_before = before.iter().find(|earlier| earlier.name == result.name).is_none_or(|it| it.passed);
            let was_to_repair = !passed_before && targets.contains(&result.name);
            if passed_before && !result.passed {
                tally.broken.push(result);
            } else if was_to_repair && result.passed {
                tally.fixed.push(result);
            } else if was_to_repair {
                tally.still_red.push(result);
            }
        }
        tally
    }

    pub fn is_green(&self) -> bool {
        self.still_red.is_empty() && self.broken.is_empty()
    }

    /// Something is repaired, nothing is broken, and a visible failure is left to work on.
    pub fn is_partial(&self) -> bool {
        let visible = |result: &&JourneyResult| !result.hidden;
        self.broken.is_empty() && self.fixed.iter().any(visible) && self.still_red.iter().any(visible)
    }

    pub fn describe(&self) -> String {
        let mut lines = Vec::new();
        let fixed: Vec<&str> = self.fixed.iter().filter(|it| !it.hidden).map(|it| it.name.as_str()).collect();
        if !fixed.is_empty() {
            lines.push(format!("now green: {}", fixed.join(", ")));
        }
        for (results, verb) in [(&self.still_red, "still fails"), (&self.broken, "passed before and now fails")] {
            lines.extend(results.iter().filter(|it| !it.hidden).map(|result| explain(result, verb)));
        }
        if self.still_red.iter().chain(&self.broken).any(|result| result.hidden) {
            lines.push("a hidden journey fails".to_owned());
        }
        lines.join("\n")
    }
}

fn explain(result: &JourneyResult, verb: &str) -> String {
    let mut text = format!("{} {verb}", result.name);
    if let Some(failure) = &result.failure {
        if let Some(step) = result.steps.get(failure.step) {
            text += &format!(" at {}", step.step);
        }
        text += &format!(": {}", failure.message);
        if !failure.actual.is_empty() && !failure.message.contains(&failure.actual) {
            text += &format!("\n  expected: {}\n  actual: {}", failure.expected, failure.actual);
        }
    }
    for exception in result.exceptions.iter().take(QUOTED) {
        text += &format!("\n  exception: {}", exception.message);
    }
    let failed = result.requests.iter().filter_map(|it| Some((it, it.status.filter(|status| *status >= 400)?)));
    for (request, status) in failed.filter(|(request, _)| !request.url.ends_with("favicon.ico")).take(QUOTED) {
        text += &format!("\n  request: {} {} answered {status}", request.method, request.url);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(verdicts: &[(&str, bool)]) -> Vec<JourneyResult> {
        let result = |&(name, passed): &(&str, bool)| JourneyResult {
            name: name.to_owned(),
            passed,
            hidden: name.starts_with("secret"),
            from_command: true,
            ..JourneyResult::default()
        };
        verdicts.iter().map(result).collect()
    }

    #[test]
    fn a_hidden_failure_is_told_without_its_name() {
        let before = results(&[("a", false), ("secret", true)]);
        let after = results(&[("a", true), ("secret", false)]);
        let tally = Tally::of(&["a".into()], &before, &after);
        assert!(!tally.is_green() && !tally.is_partial());
        assert_eq!(tally.describe(), "now green: a\na hidden journey fails");
    }

    #[test]
    fn a_failure_that_is_no_target_may_stay() {
        let before = results(&[("a", false), ("b", false)]);
        let after = results(&[("a", true), ("b", false)]);
        assert!(Tally::of(&["a".into()], &before, &after).is_green());
        assert!(Tally::of(&["a".into(), "b".into()], &before, &after).is_partial());
    }
}
