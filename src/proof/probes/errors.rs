//! A patch may pass the journeys while it throws, or makes the server fail, where no step looks.

use super::Definition;
use crate::data::evidence::{CodeLocation, JourneyResult};
use crate::proof::change::{Change, Span};
use crate::proof::findings::{Findings, quoted};
use crate::proof::inquiry::Pair;
use crate::proof::steps;
use crate::proof::words::path_of;

pub const PROBE: Definition = Definition {
    name: "errors",
    description: "Compared uncaught exceptions and server errors before and after the patch.",
    run: |inquiry| Box::pin(async { Ok(judge(&inquiry.pairs, &inquiry.change)) }),
};

struct Trouble<'a> {
    step: usize,
    words: String,
    place: Option<&'a CodeLocation>,
}

fn judge(pairs: &[Pair], change: &Change) -> Findings {
    if pairs.is_empty() {
        return Findings::not_applicable("No journey has page evidence.");
    }
    let mut findings = Findings::passing("There is no new exception and no new server error.");
    let known: Vec<String> = pairs.iter().flat_map(|pair| troubles(pair.before)).map(|old| old.kind()).collect();
    for pair in pairs {
        for trouble in troubles(pair.after).iter().filter(|trouble| !known.contains(&trouble.kind())) {
            let (name, words) = (&pair.journey.name, &trouble.words);
            let outside = trouble.place.is_some_and(|place| place.url.contains("://"));
            let in_patch =
                trouble.place.and_then(|place| change.line_at(place)).is_some_and(|line| is_written(&line, change));
            if in_patch || !outside && was_reached(pair, trouble.step) {
                findings.refuse(pair.journey.hidden, format!("With the patch, {name} meets a new error: {words}."));
            } else {
                findings.warn(format!("{name} now meets an error that the baseline may not have reached: {words}."));
            }
        }
    }
    findings
}

fn troubles(result: &JourneyResult) -> Vec<Trouble<'_>> {
    let thrown = result.exceptions.iter().map(|exception| Trouble {
        step: exception.step,
        words: quoted(exception.message.lines().next().unwrap_or_default()),
        place: exception.stack.first(),
    });
    let answered = result.requests.iter().filter(|request| request.url.starts_with('/')).filter_map(|request| {
        let status = request.status.filter(|status| *status >= 500)?;
        let path = path_of(&request.url);
        Some(Trouble { step: request.step, words: format!("{} {path} answers {status}", request.method), place: None })
    });
    thrown.chain(answered).collect()
}

impl Trouble<'_> {
    /// The words without ids and tokens, which differ between runs.
    fn kind(&self) -> String {
        let parts = self.words.split(|character: char| !character.is_alphanumeric());
        parts.filter(|part| !part.contains(|character: char| character.is_ascii_digit())).collect()
    }
}

/// Whether the baseline got through this step with its scripts loaded and running.
fn was_reached(pair: &Pair, step: usize) -> bool {
    let before = pair.before;
    let last_action = |failed: usize| steps::last_action_before(pair.journey, failed + 1);
    let stopped = pair.failed_step().is_some_and(|failed| step >= last_action(failed).unwrap_or(0));
    let threw = before.exceptions.iter().any(|exception| exception.step <= step);
    let lacked_code = before.requests.iter().any(|request| {
        let failed = request.status.is_none_or(|status| status >= 400);
        failed && request.step <= step && matches!(request.resource.as_str(), "script" | "fetch" | "xhr")
    });
    !(stopped || threw || lacked_code)
}

fn is_written(line: &Span, change: &Change) -> bool {
    let mut added = change.new.places.iter().filter(|place| !place.range.is_empty());
    added.any(|place| place.part(0..place.text().trim_end().len()).meets(line))
}
