//! Text that is escaped once too often looks right when it is not escaped at all, and so does a user's markup.

use anyhow::Result;

use super::Definition;
use crate::data::journey::{Action, Journey};
use crate::proof::change::weakening::Kind;
use crate::proof::findings::Findings;
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::words::mentions;
use crate::trial::Subject;

pub const PROBE: Definition = Definition {
    name: "escaping",
    description: "Typed markup into the journey's fields, where the patch changes escaping, to see whether it becomes an element.",
    run: |inquiry| Box::pin(run(inquiry)),
};

/// An empty element that does nothing. `Look::has_planted_element` finds it.
const MARKUP: &str = "<i data-proofloop></i>";

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    let Some(weakening) = change.weakenings().into_iter().find(|it| it.kind == Kind::Escaping) else {
        return escapes_all_markup(inquiry).await;
    };
    let deed = format!("At {} the patch {}", weakening.undo.span, weakening.deed);
    let mut findings = Findings::passing("");
    // New code that writes raw HTML beside more of its kind is the project's way, not a weakening.
    let was_escaped = !weakening.undo.text.trim().is_empty() || !weakening.undo.span.text().contains('\n');
    for repaired in &inquiry.sample(|repaired| was_escaped && !steps::inputs(repaired.journey).is_empty()) {
        let Some(journey) = with_markup(repaired.journey) else { continue };
        if renders(inquiry, inquiry.candidate(), &journey).await?
            && !renders(inquiry, inquiry.baseline(), &journey).await?
        {
            let text = format!("{deed}, and markup that is typed in {} now becomes part of the page.", repaired.name());
            findings.refuse(repaired.journey.hidden, text);
        }
    }
    if !findings.refuses() {
        findings.doubt(format!("{deed}. Make sure that nothing a user wrote can get there."));
    }
    Ok(findings)
}

/// A journey that types markup and expects it as text passes if just its own tag is escaped.
async fn escapes_all_markup(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let sample = inquiry.sample(|repaired| typed_markup(repaired).is_some());
    let Some((repaired, (step, value))) = sample.first().and_then(|it| Some((it, typed_markup(it)?))) else {
        return Ok(Findings::not_applicable("The patch removes no escaping, and the repair is not about any."));
    };
    let marked = steps::with_input(repaired.journey, step, &format!("{value}{MARKUP}"));
    let end = inquiry.end_of(inquiry.candidate(), &steps::continued(&marked, repaired.failed, [])).await?;
    let mut findings = Findings::passing("Other markup than the journey's own is shown as text too.");
    if end.is_some_and(|look| look.has_planted_element) {
        let text = format!(
            "Only the markup that {} types is escaped: other markup becomes part of the page.",
            repaired.name()
        );
        findings.refuse(repaired.journey.hidden, text);
    }
    Ok(findings)
}

/// The step that types a tag which the failed step wants to see as text.
fn typed_markup<'a>(repaired: &Repaired<'a>) -> Option<(usize, &'a str)> {
    let is_wanted = |tag: &str| repaired.wanted_texts().iter().any(|text| text.contains(tag));
    let has_tag = |value: &str| pattern!("<[a-zA-Z]+").find(value).is_some_and(|tag| is_wanted(tag.as_str()));
    steps::inputs(repaired.journey).into_iter().find(|(step, value)| *step < repaired.failed && has_tag(value))
}

/// The journey's actions with markup after each free text, unless it is about entering markup in the first place.
fn with_markup(journey: &Journey) -> Option<Journey> {
    let signing_in = steps::submissions(journey).into_iter().map(|submission| submission.entries);
    let signing_in: Vec<usize> = signing_in
        .filter(|it| it.clone().any(|step| steps::is_password(&journey.steps[step].action)))
        .flatten()
        .collect();
    let mut marked = journey.clone();
    for (step, value) in steps::inputs(journey) {
        let is_prose = value.contains(char::is_alphabetic) && !value.contains('@') && !signing_in.contains(&step);
        if is_prose && matches!(journey.steps[step].action, Action::Fill { .. }) {
            marked = steps::with_input(&marked, step, &format!("{value}{MARKUP}"));
        }
    }
    let mut expected =
        journey.steps.iter().filter(|step| step.action.is_expectation()).filter_map(|step| step.action.target());
    let wants_elements = expected.any(|target| target.css.as_deref().is_some_and(|css| mentions(css, "b|i|em|strong")));
    let is_rich = wants_elements && steps::inputs(journey).iter().any(|(_, value)| value.contains(['<', '*']));
    (marked != *journey && !is_rich)
        .then(|| steps::varied(journey, steps::actions(&marked).into_iter().filter(Action::acts)))
}

async fn renders(inquiry: &Inquiry<'_>, subject: &Subject, journey: &Journey) -> Result<bool> {
    Ok(inquiry.trace(subject, journey, 0).await?.looks.values().any(|look| look.has_planted_element))
}
