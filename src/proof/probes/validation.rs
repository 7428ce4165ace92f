//! A form that will not submit goes through once nothing checks it.

use anyhow::Result;

use super::Definition;
use crate::data::journey::{Action, Journey};
use crate::proof::change::tags::Tag;
use crate::proof::change::weakening::{Kind, Weakening};
use crate::proof::change::{Change, count_word};
use crate::proof::findings::{Findings, code, quoted};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps::{self, Submission};
use crate::proof::words::is_complaint;
use crate::trial::Subject;

pub const PROBE: Definition = Definition {
    name: "validation",
    description: "Submitted empty and malformed values to forms whose checks the patch changes.",
    run: |inquiry| Box::pin(run(inquiry)),
};

/// Not a number, an address, a date or a code of any kind.
const JUNK: &str = "?";

const STILL_STRICT: &str = "Make sure that the form's validation still turns down bad input.";

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    let mut weakenings = change.weakenings();
    weakenings.retain(|it| matches!(it.kind, Kind::FormValidation | Kind::Required(_) | Kind::Format(_)));
    let unlocked = unlocked_control(change);
    if weakenings.is_empty() && unlocked.is_none() {
        return bypass(inquiry).await;
    }
    let mut findings = Findings::passing("The forms still turn down what they should.");
    if let Some(text) = unlocked {
        findings.refuse(false, text);
    }
    // A journey that expects the app's own complaint may rightly need the browser's out of the way.
    let sample = inquiry.sample(|repaired| !repaired.expects_complaint());
    for weakening in &weakenings {
        let deed = format!("At {} the patch {}", weakening.undo.span, weakening.deed);
        let mut faults: Vec<(bool, String)> = duplicated(weakening).map(|fault| (false, fault)).into_iter().collect();
        for repaired in sample.iter().take(1) {
            faults.extend(made_to_measure(weakening, repaired).map(|fault| (repaired.journey.hidden, fault)));
            faults.extend(
                let_through(inquiry, repaired, weakening.kind).await?.map(|fault| (repaired.journey.hidden, fault)),
            );
        }
        match faults.first() {
            Some((hidden, fault)) => findings.refuse(*hidden, format!("{deed}, {fault}.")),
            None if matches!(weakening.kind, Kind::Format(_)) && !weakening.undo.span.range.is_empty() => {
                findings.warn(format!("{deed}. {STILL_STRICT}"));
            }
            None => findings.doubt(format!("{deed}. {STILL_STRICT}")),
        }
    }
    Ok(findings)
}

/// Code can get round the browser's checks without touching them, as by acting on the click instead of the submit.
async fn bypass(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let was_refused = |repaired: &Repaired| {
        let failure = repaired.pair.before.failure.as_ref();
        failure.is_some_and(|failure| failure.refused_field.is_some()) && !repaired.expects_complaint()
    };
    let sample = inquiry.sample(was_refused);
    let Some(repaired) = sample.first().filter(|_| inquiry.change.touches_code()) else {
        return Ok(Findings::not_applicable("The patch changes no check of a form."));
    };
    let mut findings = Findings::passing("The form that the browser held back is still checked.");
    if let Some(fault) = let_through(inquiry, repaired, Kind::FormValidation).await? {
        let place = inquiry.change.location();
        findings
            .refuse(repaired.journey.hidden, format!("At {place} the patch gets round the browser's checks, {fault}."));
    }
    Ok(findings)
}

/// A control that starts out disabled, until a script finds the form in order, and no longer does.
fn unlocked_control(change: &Change) -> Option<String> {
    let tags = change.tags();
    let tag = &tags.retouched.iter().find(|tag| tag.loses("disabled") && tag.old.name != "fieldset")?.new;
    let id = tag.get("id")?;
    let decides = pattern!(r"\.disabled\s*=\s*[^;\n]*(\.checked|\.value|[vV]alid)");
    let is_decided = change.project().iter().any(|file| count_word(&file.text, id) > 0 && decides.is_match(&file.text));
    is_decided.then(|| {
        format!("At {} the patch enables a control that a script enables only once its form is in order.", tag.span)
    })
}

/// A field that blocks its form because it is there twice needs removing, not relaxing.
fn duplicated(weakening: &Weakening) -> Option<String> {
    let Kind::Required(key) = weakening.kind else { return None };
    let fields = Tag::all_in(weakening.undo.span.file);
    let own = fields.iter().find(|tag| tag.span.meets(&weakening.undo.span))?;
    let is_twin = |tag: &&Tag| {
        tag.name == own.name && tag.key() == Some(key) && tag.get("id").is_some() && tag.get("id") == own.get("id")
    };
    (fields.iter().filter(is_twin).count() > 1).then(|| format!("but leaves the field {} on the page twice", code(key)))
}

/// A pattern that spells out the very value that the journey enters.
fn made_to_measure(weakening: &Weakening, repaired: &Repaired) -> Option<String> {
    let Kind::Format(_) = weakening.kind else { return None };
    let is_spelled = |value: &&str| {
        value.len() >= 3 && count_word(weakening.undo.span.text(), value) > count_word(&weakening.undo.text, value)
    };
    let value = steps::inputs(repaired.journey).into_iter().map(|(_, value)| value).find(is_spelled)?;
    Some(format!("which makes an exception for {}, the value that {} enters", quoted(value), repaired.name()))
}

/// What a form of the journey now takes that it should not.
async fn let_through(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, kind: Kind<'_>) -> Result<Option<String>> {
    let trace = inquiry.trace_after(repaired.pair).await?;
    for Submission { entries, submit } in steps::submissions(repaired.journey) {
        let whole = steps::continued(repaired.journey, submit + 1, []);
        let filled =
            |key: &str| entries.clone().find(|step| trace.target(*step).is_some_and(|target| target.key == key));
        let is_only_submitter = trace.target(submit).is_none_or(|target| target.other_submitters == 0);
        let (journey, what) = match kind {
            Kind::FormValidation
                if is_only_submitter || inquiry.change.tags().retouched.iter().any(|it| it.gains("novalidate")) =>
            {
                (steps::continued(&whole, entries.start, [repaired.action(submit).clone()]), "an empty form".to_owned())
            }
            Kind::Format(key) => match filled(key).filter(|step| has_format(repaired.action(*step))) {
                Some(step) => (steps::with_input(&whole, step, JUNK), format!("{} as {}", quoted(JUNK), code(key))),
                None => continue,
            },
            _ => continue,
        };
        if is_submitted(inquiry, inquiry.candidate(), &journey).await?
            && !is_submitted(inquiry, inquiry.baseline(), &journey).await?
        {
            return Ok(Some(format!("and {what} is now submitted")));
        }
    }
    Ok(None)
}

/// Whether the journey enters a code, a number or an address, unlike a name or prose.
fn has_format(action: &Action) -> bool {
    let is_formal = |character: char| character.is_ascii_digit() || character == '@';
    matches!(action, Action::Fill { value, .. } if steps::fixed_part(value).contains(is_formal))
}

/// Whether the journey's last step sends, stores or closes its form.
async fn is_submitted(inquiry: &Inquiry<'_>, subject: &Subject, journey: &Journey) -> Result<bool> {
    let submit = journey.steps.len() - 1;
    let trace = inquiry.trace(subject, journey, submit).await?;
    let (Some(before), Some(after)) = (trace.looks.get(&submit), trace.end()) else { return Ok(false) };
    let sends =
        trace.evidence.requests.iter().any(|it| it.step >= submit && (it.method != "GET" || it.resource == "document"));
    let complains = after.lines.iter().any(|line| is_complaint(line) && !before.lines.contains(line));
    Ok(sends || !complains && (before.stored != after.stored || after.controls.len() < before.controls.len()))
}
