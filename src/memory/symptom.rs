//! A failure in words that stay the same from run to run, and how alike two failures are.

use std::collections::BTreeSet;

use crate::base::address::path_of;
use crate::base::redact;
use crate::base::text::split_words;
use crate::data::evidence::JourneyResult;

const FAILURES_KEPT: usize = 8;
const LONGEST_LINE: usize = 360;

/// One line for each visible journey that failed.
pub fn of(results: &[JourneyResult]) -> String {
    let failed = results.iter().filter(|result| !result.passed && !result.hidden);
    failed.take(FAILURES_KEPT).map(line).collect::<Vec<_>>().join("\n")
}

fn line(result: &JourneyResult) -> String {
    let step = result.steps.last().map(|step| step.step.clone());
    let broken = result.requests.iter().filter(|request| request.url != "/favicon.ico").filter_map(|request| {
        let status = request.status.filter(|status| *status >= 400)?;
        Some(format!("{} {} {status}", request.method, path_of(&request.url)))
    });
    let exception = result.exceptions.first().and_then(|exception| exception.message.lines().next().map(str::to_owned));
    let message = result.failure.as_ref().map(|failure| failure.message.clone());
    let signs: Vec<String> = step.into_iter().chain(broken.take(2)).chain(exception).chain(message).collect();
    let mut line = redact::text(&format!("{}: {}", result.name, signs.join("; ")));
    if !result.unique.is_empty() {
        line = line.replace(&result.unique, "{{unique}}");
    }
    line.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_LINE).collect()
}

/// From 0 to 1. What counts most is that the `earlier` failures are among the `present` ones, since a repair of those
/// is of use even if more is broken now.
pub fn likeness(earlier: &str, present: &str) -> f64 {
    let lines = |symptom: &str| symptom.lines().map(words).collect::<Vec<_>>();
    let (earlier, present) = (lines(earlier), lines(present));
    0.75 * coverage(&earlier, &present) + 0.25 * coverage(&present, &earlier)
}

/// The mean, over `these`, of the best Dice coefficient with one of `those`.
fn coverage(these: &[BTreeSet<String>], those: &[BTreeSet<String>]) -> f64 {
    let dice = |a: &BTreeSet<String>, b: &BTreeSet<String>| {
        2.0 * a.intersection(b).count() as f64 / (a.len() + b.len()).max(1) as f64
    };
    let best = these.iter().map(|this| those.iter().map(|that| dice(this, that)).fold(0.0, f64::max));
    best.fold(0.0, |sum, score| sum + score) / these.len().max(1) as f64
}

pub fn words(text: &str) -> BTreeSet<String> {
    split_words(text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::evidence::Failure;

    fn failure(name: &str, message: &str, unique: &str) -> JourneyResult {
        let failure = Some(Failure { message: message.to_owned(), ..Failure::default() });
        JourneyResult { name: name.to_owned(), unique: unique.to_owned(), failure, ..JourneyResult::default() }
    }

    #[test]
    fn a_symptom_holds_neither_a_runs_own_token_nor_a_hidden_journey() {
        let hidden = JourneyResult { hidden: true, ..failure("unseen", "broken", "") };
        assert_eq!(
            of(&[hidden, failure("save", "no text\n\"Item 5fe1\"", "5fe1")]),
            "save: no text \"Item {{unique}}\""
        );
    }

    #[test]
    fn a_failure_is_recognised_beside_another_but_not_in_another() {
        let (total, login) =
            ("totals: expected the sum 12 and saw NaN", "login: POST /session 500; no heading Welcome");
        assert_eq!(likeness(total, total), 1.0);
        assert!(likeness(total, &format!("{login}\n{total}")) > 0.85);
        assert!(likeness(total, "totals: expected the sum 15 and saw NaN") > 0.85);
        assert!(likeness(total, login) < 0.1);
        assert_eq!(likeness("", total), 0.0);
    }
}
