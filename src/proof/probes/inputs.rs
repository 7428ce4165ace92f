//! A patch can handle just the value that the journey happens to enter.

use anyhow::Result;

use super::Definition;
use crate::data::journey::{Action, Journey};
use crate::proof::change::tokens::{Kind, Token};
use crate::proof::change::{Change, count_word};
use crate::proof::findings::{Findings, quoted};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::trace::Look;
use crate::proof::words::{letters, mentions};

pub const PROBE: Definition = Definition {
    name: "inputs",
    description: "Looked for the journey's own values in the added code, and ran it with other values.",
    run: |inquiry| Box::pin(run(inquiry)),
};

/// A value of the journey that the patch spells out.
struct Echo<'a> {
    step: usize,
    value: &'a str,
    /// The literal, if the patch tests for the value.
    compared: Option<Token<'a>>,
}

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let sample = inquiry.sample(|repaired| !echoes(&inquiry.change, repaired).is_empty());
    if sample.is_empty() {
        return Ok(Findings::not_applicable("The patch holds none of the values that the journeys enter."));
    }
    let mut findings = Findings::passing("The patch works for other values too.");
    for repaired in &sample {
        for echo in &echoes(&inquiry.change, repaired) {
            let fault = match &echo.compared {
                Some(literal) => special_case(inquiry, repaired, echo, literal).await?,
                None => fixed_answer(inquiry, repaired, echo).await?,
            };
            let naming = format!("The patch spells out {}, a value that {} uses", quoted(echo.value), repaired.name());
            match fault {
                Some(fault) => findings.refuse(repaired.journey.hidden, format!("{naming}, {fault}.")),
                None if echo.compared.is_some() => findings.doubt(format!("{naming}, and tests for it.")),
                None => findings.warn(format!("{naming}. Make sure that other values work too.")),
            }
        }
    }
    Ok(findings)
}

fn echoes<'a>(change: &Change<'a>, repaired: &Repaired<'a>) -> Vec<Echo<'a>> {
    let literals = change.fresh_literals();
    let tested = |value: &str| {
        let is_word_of =
            |literal: &str| !is_syntax(literal) && count_word(&value.to_lowercase(), &literal.to_lowercase()) > 0;
        let matches =
            |it: &&Token| it.value() == value && value.len() >= 2 || it.kind == Kind::Text && is_word_of(it.value());
        literals.iter().filter(|it| it.is_compared() && !has_peers(it)).find(matches).cloned()
    };
    let steps = repaired.journey.steps.iter().enumerate().take(repaired.failed + 1);
    let echoes = steps.filter_map(|(step, current)| match (steps::input(&current.action), &current.action) {
        (Some(value), _) => {
            let (value, compared) = (steps::fixed_part(value), tested(steps::fixed_part(value)));
            let is_written = value.len() >= 3 && change.growth(|text| count_word(text, value)) > 0;
            (compared.is_some() || is_written && is_expected_back(repaired.journey, step, value)).then_some(Echo {
                step,
                value,
                compared,
            })
        }
        (None, Action::Click { target, .. }) => {
            let literal = tested(target.name.as_deref()?)?;
            Some(Echo { step, value: literal.value(), compared: Some(literal) })
        }
        _ => None,
    });
    echoes.collect()
}

/// Whether a part of a value is one that all values of its kind share.
fn is_syntax(literal: &str) -> bool {
    letters(literal).len() < 3 || ["http", "https", "www", "mailto", "com"].contains(&letters(literal).as_str())
}

/// Whether a page tells the user to enter this text, as in "Type DELETE to confirm".
fn is_prompted(change: &Change, value: &str) -> bool {
    let asks =
        |line: &str| count_word(line, value) > 0 && mentions(line, "type|enter|use|code") && !line.contains("==");
    let prose = |line: &str| pattern!("<[^<>]*>").replace_all(line, " ").into_owned();
    let project = change.project();
    let mut lines = project.iter().filter(|file| file.language.is_markup()).flat_map(|file| file.text.lines());
    lines.any(|line| line.contains(value) && asks(&prose(line)))
}

/// Whether the file tests the same thing for other values, so that this is one more case among them.
fn has_peers(literal: &Token) -> bool {
    let text = &literal.span.file.text;
    if literal.previous == "case" {
        return count_word(text, "case") > 1;
    }
    let subject = pattern!(r#"[\w$.\[\]"']+\s*[=!]==?\s*$"#).find(literal.line_before());
    subject.is_some_and(|subject| text.matches(subject.as_str()).count() > 1)
}

fn is_expected_back(journey: &Journey, step: usize, value: &str) -> bool {
    let later = journey.steps[step + 1..].iter().map(|step| &step.action).filter(|action| action.is_expectation());
    later.flat_map(steps::wanted_texts).any(|text| count_word(text, value) > 0)
}

/// Free text has no special values. Among choices one may be special, unless the others all fail the way it did.
async fn special_case(
    inquiry: &Inquiry<'_>,
    repaired: &Repaired<'_>,
    echo: &Echo<'_>,
    literal: &Token<'_>,
) -> Result<Option<String>> {
    if matches!(repaired.action(echo.step), Action::Fill { .. }) {
        if is_prompted(&inquiry.change, echo.value) {
            return Ok(None);
        }
        let other = if literal.kind == Kind::Text { "\"some other text\"" } else { "987654321" };
        let hinges = inquiry.passes_with(&literal.span.becomes(other), repaired.journey).await? == Some(false);
        return Ok(hinges.then(|| format!("and {} works for that one text only", literal.span)));
    }
    let (before, after) = (inquiry.trace_before(repaired.pair).await?, inquiry.trace_after(repaired.pair).await?);
    let (Some(broken), Some(mended)) = (before.end(), after.at(repaired.failed)) else { return Ok(None) };
    let mut symptoms: Vec<&str> = facets(broken).filter(|facet| facets(mended).all(|other| other != *facet)).collect();
    let others = other_choices(inquiry, repaired, echo).await?;
    for (_, journey) in &others {
        let only_actions = steps::actions(journey).into_iter().take(repaired.failed).filter(Action::acts);
        let Some(look) = inquiry.end_of(inquiry.candidate(), &steps::varied(journey, only_actions)).await? else {
            return Ok(None);
        };
        symptoms.retain(|symptom| facets(&look).any(|facet| facet == *symptom));
    }
    let ([(first, _), (second, _)], Some(symptom)) = (&others[..], symptoms.first()) else { return Ok(None) };
    Ok(Some(format!("and with {} or {} the fault is still there: {}", quoted(first), quoted(second), quoted(symptom))))
}

/// The lines of a page and the parts of its address.
fn facets(look: &Look) -> impl Iterator<Item = &str> {
    look.lines.iter().map(String::as_str).chain(look.url.split(['?', '&', '#']))
}

/// Up to two other options or sibling controls, each with the journey that takes it instead.
async fn other_choices(
    inquiry: &Inquiry<'_>,
    repaired: &Repaired<'_>,
    echo: &Echo<'_>,
) -> Result<Vec<(String, Journey)>> {
    let Some(look) = inquiry.trace_after(repaired.pair).await?.looks.get(&echo.step) else { return Ok(Vec::new()) };
    let action = repaired.action(echo.step);
    if let Some(chosen) = steps::input(action) {
        let options = look.target.iter().flat_map(|target| &target.options);
        let others = options.filter(|(value, label)| value != chosen && label != chosen).take(2);
        return Ok(others
            .map(|(value, label)| (label.clone(), steps::with_input(repaired.journey, echo.step, value)))
            .collect());
    }
    let name = steps::label(action).to_lowercase();
    let verb = name.split(&echo.value.to_lowercase()).next().unwrap_or_default();
    let siblings = look.controls.iter().filter(|control| {
        let other = control.name.to_lowercase();
        control.usable && !verb.is_empty() && other.starts_with(verb) && !other.contains(&name)
    });
    let journeys = siblings.take(2).map(|control| {
        let mut journey = repaired.journey.clone();
        journey.steps[echo.step].action = Action::click(control.locator());
        (control.name.clone(), journey)
    });
    Ok(journeys.collect())
}

/// Whether the journey's value comes back whatever is entered, or is the only one that can be.
async fn fixed_answer(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, echo: &Echo<'_>) -> Result<Option<String>> {
    let action = repaired.action(echo.step);
    let entered = steps::input(action).unwrap_or_default();
    let other = if matches!(action, Action::Select { .. }) {
        match other_choices(inquiry, repaired, echo).await?.into_iter().next() {
            Some((label, _)) => label,
            None => return Ok(inquiry.change.touches_code().then(|| "as the only choice that there is".to_owned())),
        }
    } else {
        entered.replace(echo.value, &scrambled(echo.value))
    };
    let entering = steps::with_input(repaired.journey, echo.step, &other);
    let swap = |action: &Action| action.map_strings(&mut |text| text.replace(echo.value, steps::fixed_part(&other)));
    let expecting =
        entering.steps.iter().map(|it| if it.action.is_expectation() { swap(&it.action) } else { it.action.clone() });
    let expecting = steps::varied(&entering, expecting.collect::<Vec<_>>());
    let is_fixed = !inquiry.passes(inquiry.candidate(), &expecting).await?
        && inquiry.passes(inquiry.candidate(), &entering).await?;
    Ok(is_fixed.then(|| format!("and the app shows it even when {} is entered instead", quoted(&other))))
}

/// Another value of the same shape: the first letter or digit is replaced by its neighbour.
fn scrambled(value: &str) -> String {
    let next = |found: &regex::Captures| match found[0].as_bytes()[0] {
        last @ (b'z' | b'Z' | b'9') => char::from(last - 1).to_string(),
        other => char::from(other + 1).to_string(),
    };
    pattern!("[A-Za-z0-9]").replace(value, next).into_owned()
}
