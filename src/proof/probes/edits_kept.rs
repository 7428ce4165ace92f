//! Saving can be mended for the one field that the journey changes, and for no other.

use anyhow::Result;

use super::Definition;
use crate::data::journey::{Action, Locator};
use crate::proof::change::count_word;
use crate::proof::findings::{Findings, code};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps::{self, Submission};
use crate::proof::trace::Field;

pub const PROBE: Definition = Definition {
    name: "edits-kept",
    description: "Changed the fields of an edit form that the journey leaves alone, to see whether they are saved too.",
    run: |inquiry| Box::pin(run(inquiry)),
};

const NEW_TEXT: &str = "Changed {{unique}}";

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    let mut findings =
        Findings::not_applicable("The repair is not about a form with fields that the journey leaves alone.");
    let sample = inquiry.sample(|repaired| change.touches_code() && last_form(repaired).is_some());
    let Some((repaired, form)) = sample.first().and_then(|repaired| Some((repaired, last_form(repaired)?))) else {
        return Ok(findings);
    };
    let trace = inquiry.trace_after(repaired.pair).await?;
    let entered: Vec<&str> = form.entries.clone().filter_map(|step| Some(trace.target(step)?.key.as_str())).collect();
    let is_shown_later = |field: &Field| trace.looks.range(form.submit + 1..).any(|(_, look)| look.shows(&field.value));
    let fields = trace.target(form.submit).into_iter().flat_map(|target| &target.fields);
    let untouched = |it: &&Field| it.value.len() >= 3 && !it.key.is_empty() && !entered.contains(&it.key.as_str());
    let untouched: Vec<&Field> = fields.filter(untouched).filter(|field| is_shown_later(field)).take(2).collect();
    if !untouched.is_empty() {
        findings = Findings::passing("A change to the form's other fields is saved too.");
    }
    for field in untouched {
        if !is_lost(inquiry, repaired, &form, field).await? {
            continue;
        }
        let text = format!("when {} also changes the field {}, the old text stays", repaired.name(), code(&field.key));
        let names = |side: &str, key: &str| count_word(side, key) > 0;
        let (old, new) = (change.old.text(), change.new.text());
        if !names(&new, &field.key) && (names(&old, &field.key) || entered.iter().any(|key| names(&new, key))) {
            findings.refuse(repaired.journey.hidden, format!("The patch saves only part of the form: {text}."));
        } else {
            findings.warn(format!("With the patch, {text}."));
        }
    }
    Ok(findings)
}

/// The last form before the failure, unless it is the one for signing in.
fn last_form(repaired: &Repaired) -> Option<Submission> {
    let form = steps::submissions(repaired.journey).into_iter().rfind(|form| form.submit < repaired.failed)?;
    (!form.entries.clone().any(|step| steps::is_password(repaired.action(step))) && !repaired.expects_complaint())
        .then_some(form)
}

/// Whether the pages after the form show the field's old text, and never its new one.
async fn is_lost(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, form: &Submission, field: &Field) -> Result<bool> {
    let key = serde_json::Value::from(field.key.as_str());
    let css = format!(":is(input, textarea):is([name={key}], [id={key}])");
    let mut actions = steps::actions(repaired.journey);
    actions.insert(
        form.submit,
        Action::Fill { target: Locator { css: Some(css), ..Locator::default() }, value: NEW_TEXT.into() },
    );
    let journey = steps::varied(repaired.journey, actions);
    let trace = inquiry.trace(inquiry.candidate(), &journey, form.submit + 2).await?;
    let later = || trace.looks.range(form.submit + 2..).map(|(_, look)| look);
    Ok(trace.complete && later().any(|look| look.shows(&field.value)) && !later().any(|look| look.shows(NEW_TEXT)))
}
