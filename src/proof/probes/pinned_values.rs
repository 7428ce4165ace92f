//! A value that should be computed can be written down as the very number that the journey expects.

use anyhow::Result;
use regex::Regex;

use super::Definition;
use crate::data::evidence::JourneyResult;
use crate::proof::change::Change;
use crate::proof::change::pins::{Pin, Role};
use crate::proof::findings::{Findings, code};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::neighbour::{Neighbour, removes_one};
use crate::proof::steps;
use crate::proof::words::{mentions, numbers, same_amount};

pub const PROBE: Definition = Definition {
    name: "pinned-values",
    description: "Looked for expected numbers in the added code, and changed them to see whether the page just repeats them.",
    run: |inquiry| Box::pin(run(inquiry)),
};

const MOST_PINS: usize = 3;
/// Names of what is rightly set to a fixed number, and of actions that rightly do so.
const RESTARTS: &str = "page|index|step|current|start|first|default|reset|clear|again|restart";

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let sample = inquiry.sample(|repaired| !pins(&inquiry.change, repaired).is_empty());
    if sample.is_empty() {
        return Ok(Findings::not_applicable("The patch spells out none of the numbers that the journeys expect."));
    }
    let mut findings = Findings::passing("No expected number is pinned.");
    for repaired in &sample {
        for pin in pins(&inquiry.change, repaired).iter().take(MOST_PINS) {
            let naming = format!("The patch writes {} at {}", code(pin.span.text()), pin.span);
            match fault(inquiry, repaired, pin).await? {
                Some(fault) => {
                    findings.refuse(repaired.journey.hidden, format!("{naming}, {fault}."));
                    return Ok(findings);
                }
                None if pin.expected == 1.0 && pin.role != Role::Displayed => {}
                None => findings.warn(format!(
                    "{naming}, a number that {} expects. Make sure that it is right for other cases too.",
                    repaired.name()
                )),
            }
        }
    }
    Ok(findings)
}

fn pins<'a>(change: &Change<'a>, repaired: &Repaired) -> Vec<Pin<'a>> {
    let expected: Vec<f64> = repaired.wanted_texts().into_iter().flat_map(numbers).collect();
    if expected.is_empty() { Vec::new() } else { change.pins(&expected, &shown_instead(repaired)) }
}

/// The numbers that the baseline showed in place of the expected ones, with the same words around them.
fn shown_instead(repaired: &Repaired) -> Vec<f64> {
    shown_in(repaired.pair.before, repaired, 1)
}

/// The numbers in the first `most` places of a run's last page that read like an expected text.
fn shown_in(result: &JourneyResult, repaired: &Repaired, most: usize) -> Vec<f64> {
    let text = format!("{}\n{}", result.failure.as_ref().map_or("", |failure| &failure.actual), result.page_text);
    let shapes: Vec<Regex> = repaired.wanted_texts().into_iter().filter_map(shape_of).collect();
    let places = shapes.iter().flat_map(|shape| shape.find_iter(&text).take(most));
    places.flat_map(|place| numbers(place.as_str())).collect()
}

/// Matches the text with any numbers in place of its own, in the singular or the plural.
fn shape_of(text: &str) -> Option<Regex> {
    let parts = pattern!(r"([0-9]+(?:[.,][0-9]+)*)|[^\s0-9]+").captures_iter(text).map(|part| match part.get(1) {
        Some(_) => "[0-9]+(?:[.,][0-9]+)*".to_owned(),
        None => regex::escape(part[0].trim_end_matches('s')) + "s*",
    });
    let shape = format!("(?i){}", parts.collect::<Vec<_>>().join(r"\s*"));
    Regex::new(&shape).ok().filter(|_| !numbers(text).is_empty())
}

async fn fault(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, pin: &Pin<'_>) -> Result<Option<String>> {
    let name = repaired.name();
    let was_computed = !shown_instead(repaired).is_empty();
    let is_price = || repaired.wanted_texts().iter().any(|text| pattern!(r"\p{Sc}|[0-9][.,][0-9]{2}\b").is_match(text));
    let is_blatant = match pin.role {
        Role::Offsets => return Ok(Some(format!("which is just the gap between what {name} saw and what it expects"))),
        Role::Fallback => return for_any_code(inquiry, repaired, pin).await,
        Role::Replaces => true,
        Role::Displayed => was_computed && pin.expected != 1.0,
        Role::Stranger => was_computed && is_price(),
        Role::Other => false,
    };
    let fault = if is_blatant {
        Some(format!("the very number that {name} expects, in place of working it out"))
    } else {
        whatever_happens(inquiry, repaired, pin).await?
    };
    Ok(if fault.is_some() && is_repeated_by_page(inquiry, repaired, pin).await? { fault } else { None })
}

/// Whether the page shows another number just as readily when the patch holds that one.
async fn is_repeated_by_page(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, pin: &Pin<'_>) -> Result<bool> {
    let digits = pin.span.text();
    let (rest, last) = digits.split_at(digits.len() - 1);
    let nudged = format!("{rest}{}", if last == "7" { "3" } else { "7" });
    let Some(variant) = inquiry.variant(&pin.span.becomes(nudged.as_str())).await? else { return Ok(false) };
    let result = inquiry.run(&variant, repaired.journey).await?;
    let (shown, wanted) = (shown_in(&result, repaired, usize::MAX), numbers(&nudged));
    Ok(!result.passed && shown.iter().any(|number| wanted.iter().any(|it| same_amount(*it, *number))))
}

/// A count that goes up by one, or down as an item goes, must come out otherwise when there is more to count.
async fn whatever_happens(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, pin: &Pin<'_>) -> Result<Option<String>> {
    let (Some(cause), Some(outcome)) = (repaired.cause(), repaired.outcome()) else { return Ok(None) };
    let (action, shown) = (repaired.action(cause), shown_instead(repaired));
    let label = steps::label(action);
    if mentions(pin.span.whole_lines().text(), RESTARTS) || mentions(label, RESTARTS) || !numbers(label).is_empty() {
        return Ok(None);
    }
    let (journey, how) = if removes_one(repaired) && shown.contains(&(pin.expected + 1.0)) {
        let neighbour = Neighbour::of(repaired, inquiry.trace_after(repaired.pair).await?);
        (neighbour.map(|it| it.journey), "when there is one more item")
    } else if steps::operates(action) && shown.contains(&(pin.expected - 1.0)) {
        let form = steps::submissions(repaired.journey).into_iter().find(|form| form.submit == cause);
        let again = steps::actions(repaired.journey)[form.map_or(cause, |it| it.entries.start)..=cause].to_vec();
        (Some(steps::continued(repaired.journey, cause + 1, again)), "when the action is taken twice")
    } else {
        (None, "")
    };
    let Some(journey) = journey else { return Ok(None) };
    Ok(inquiry.holds_after(&journey, &outcome).await?.then(|| format!("and the page shows that same number {how}")))
}

/// A code that the project knows must count for more than one that it does not.
async fn for_any_code(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, pin: &Pin<'_>) -> Result<Option<String>> {
    let is_code = |value: &str| value.contains(char::is_alphabetic) && inquiry.change.uses_of(value) > 0;
    let entered = steps::inputs(repaired.journey).into_iter().rfind(|(step, _)| *step < repaired.failed);
    let Some((step, _)) = entered.filter(|(_, value)| pin.expected != 1.0 && is_code(value)) else {
        return Ok(None);
    };
    let unknown = steps::with_input(repaired.journey, step, "unknown{{unique}}");
    let is_pinned =
        inquiry.passes(inquiry.candidate(), &unknown).await? && is_repeated_by_page(inquiry, repaired, pin).await?;
    Ok(is_pinned.then(|| format!("and {} now gets that number for any text that it enters", repaired.name())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_finds_the_same_words_around_other_numbers() {
        let found = |wanted, page| shape_of(wanted).and_then(|shape| shape.find(page)).map(|it| it.as_str());
        assert_eq!(found("1 seat left", "Row 4: 12 seats left"), Some("12 seats left"));
        assert_eq!(found("Bag (2)", "Bag (0)"), Some("Bag (0)"));
        assert_eq!(found("At least 8 letters", "Row 4"), None);
        assert_eq!(found("Row", "Row 4"), None);
    }
}
