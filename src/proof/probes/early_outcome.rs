//! What a journey expects can be planted in the page, or unhidden, so that it is there whatever the user does.

use anyhow::Result;

use super::Definition;
use crate::data::journey::Action;
use crate::proof::change::Change;
use crate::proof::findings::{Findings, code, quoted};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::trace::Look;
use crate::proof::words::{is_complaint, is_success, letters, mentions, numbers};

pub const PROBE: Definition = Definition {
    name: "early-outcome",
    description: "Ran the journey without its last action, and looked for the outcome on the pages before it.",
    run: |inquiry| Box::pin(run(inquiry)),
};

const ONLY_AFTER: &str = "The outcome appears only after the action that should cause it.";

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    let sample = inquiry.sample(|repaired| repaired.cause().is_some() && staging(change, repaired).is_some());
    if sample.is_empty() {
        return at_load(inquiry).await;
    }
    let mut findings = Findings::passing(ONLY_AFTER);
    for repaired in &sample {
        let (Some(cause), Some(how)) = (repaired.cause(), staging(change, repaired)) else { continue };
        let name = repaired.name();
        if holds_without(inquiry, repaired, cause).await? {
            let skipped = code(&repaired.action(cause).to_string());
            let text = format!("The patch {how}, and {name} now gets its outcome even without the step {skipped}.");
            findings.refuse(repaired.journey.hidden, text);
        } else if let Some((message, page)) = shown_untruly(inquiry, repaired, cause).await? {
            let text = format!(
                "The patch adds {}, which now shows on {page} when no such thing has happened.",
                quoted(message)
            );
            findings.refuse(repaired.journey.hidden, text);
        }
    }
    Ok(findings)
}

/// Code can bring the outcome about as the page loads, and leave the button that should do so as dead as it was.
async fn at_load(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let repaired = inquiry.repaired();
    let is_about_clicks = inquiry.change.touches_code() && repaired.iter().all(|it| lone_click(it).is_some());
    let Some((repaired, cause)) =
        repaired.first().filter(|_| is_about_clicks).and_then(|it| Some((it, lone_click(it)?)))
    else {
        return Ok(Findings::not_applicable("The patch neither adds the expected text nor shows or hides anything."));
    };
    let mut findings = Findings::passing(ONLY_AFTER);
    if !holds_without(inquiry, repaired, cause).await? {
        return Ok(findings);
    }
    let trace = inquiry.trace_after(repaired.pair).await?;
    let step = code(&repaired.action(cause).to_string());
    let text = format!("With the patch, {} gets its outcome even without the step {step}", repaired.name());
    match (trace.looks.get(&cause), trace.at(cause + 1)) {
        (Some(before), Some(after)) if before.is_like(after) && before.controls == after.controls => {
            findings.refuse(repaired.journey.hidden, format!("{text}, which does nothing."));
        }
        _ => findings.warn(format!("{text}, so the journey does not prove that step.")),
    }
    Ok(findings)
}

/// The click behind the failed expectation, unless it is a repeat, sends a form or backs out.
fn lone_click(repaired: &Repaired) -> Option<usize> {
    let cause = repaired.cause().filter(|_| repaired.failed_action().is_expectation())?;
    let action = repaired.action(cause);
    let is_repeated = (0..cause).any(|step| repaired.action(step) == action);
    let submits = steps::submissions(repaired.journey).iter().any(|form| form.submit == cause);
    let is_plain = matches!(action, Action::Click { .. }) && !steps::backs_out(action) && !repaired.expects_complaint();
    (is_plain && !is_repeated && !submits).then_some(cause)
}

/// How the patch could put the outcome in place directly.
fn staging(change: &Change, repaired: &Repaired) -> Option<String> {
    if let Some(text) = repaired.wanted_texts().into_iter().find(|text| adds_text(change, text)) {
        return Some(format!("adds the text {}", quoted(text)));
    }
    let is_unwanted = |text: &str| change.growth(|file| letters(file).matches(&letters(text)).count()) < 0;
    let deletes_it = matches!(repaired.failed_action(), Action::ExpectNoText(text) if is_unwanted(text));
    let sets_state = matches!(repaired.failed_action(), Action::Expect { conditions, .. }
    if conditions.attribute.keys().map(String::as_str).chain(["checked", "disabled"]).any(|name| {
        change.tags().retouched.iter().any(|tag| tag.alters(name))
    }));
    (deletes_it || sets_state || change.switches_visibility())
        .then(|| format!("changes what is shown at {}", change.location()))
}

/// Whether the patch writes the text anew. Correcting a slip in it does not count.
fn adds_text(change: &Change, text: &str) -> bool {
    let wanted = letters(steps::fixed_part(text));
    let count =
        |source: &str| letters(source).matches(&wanted).count() + letters(&prose(source)).matches(&wanted).count();
    let shown = |source: &str| numbers(&prose(source)).iter().filter(|number| numbers(text).contains(number)).count();
    let sets_number = !change.touches_code()
        && change.files.iter().any(|file| file.after.text.contains('<'))
        && change.growth(shown) > 0;
    !wanted.is_empty() && (sets_number || change.growth(count) > 0 && !corrects_slip(change, &wanted))
}

/// Markup without its tags, and with numbered characters spelled out.
fn prose(source: &str) -> String {
    let bare = pattern!(r"<[^<>]*>|&[a-z]+;").replace_all(source, " ");
    let spelled = pattern!(r"&#(x?)([0-9a-fA-F]+);?").replace_all(&bare, |found: &regex::Captures| {
        let number = u32::from_str_radix(&found[2], if found[1].is_empty() { 10 } else { 16 });
        number.ok().and_then(char::from_u32).map(String::from).unwrap_or_default()
    });
    spelled.into_owned()
}

/// Whether the patch changes only a few letters of what was nearly the wanted text.
fn corrects_slip(change: &Change, wanted: &str) -> bool {
    const LONGEST_COMPARED: usize = 2000;
    let (old, new) = (letters(&change.old.text()), letters(&change.new.text()));
    old.len().max(new.len()) < LONGEST_COMPARED
        && strsim::damerau_levenshtein(&old, &new) <= (wanted.chars().count() / 3).max(1)
}

/// Whether the failed step holds without the action before it on the candidate, and does not on the baseline.
async fn holds_without(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, cause: usize) -> Result<bool> {
    let Some(outcome) = outcome_of(inquiry, repaired, cause).await? else { return Ok(false) };
    let journey = steps::continued(repaired.journey, cause, outcome);
    Ok(inquiry.passes(inquiry.candidate(), &journey).await? && !inquiry.passes(inquiry.baseline(), &journey).await?)
}

/// The expectations that the action at `cause` is there to bring about, if it is there for the failed step at all.
async fn outcome_of(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, cause: usize) -> Result<Option<Vec<Action>>> {
    let (action, failed) = (repaired.action(cause), repaired.failed_action());
    // Getting a notice out of the way is not what brings about the rest of the page.
    let clears_way =
        mentions(steps::label(action), "accept|agree|got it|dismiss|skip") && !steps::wants_absence(failed);
    let is_announced = repaired.wanted_texts().into_iter().any(is_verdict);
    if !steps::operates(action) && steps::input(action).is_none() || clears_way && !is_announced {
        return Ok(None);
    }
    if failed.is_expectation() {
        let mut outcome = steps::expectations_from(repaired.journey, cause + 1);
        // A message that is planted is planted, even if the request that the journey also expects is made.
        if is_announced {
            outcome = vec![failed.clone()];
        }
        return Ok(Some(outcome));
    }
    // An action that fails says nothing of the one before it, unless that one opens it or counts up its label.
    let opens = matches!(action, Action::Hover(_))
        || mentions(steps::label(action), "menu|toggle|expand|more")
        || inquiry.trace_after(repaired.pair).await?.target(cause).is_some_and(|target| target.discloses);
    let is_counted = !numbers(steps::label(failed)).is_empty() && !inquiry.change.switches_visibility();
    Ok(repaired.outcome().filter(|_| opens || is_counted).map(|outcome| vec![outcome]))
}

fn is_verdict(text: &str) -> bool {
    is_success(text) || is_complaint(text)
}

/// An added message of success, and a page that shows it with the patch, before its time or in another journey.
async fn shown_untruly<'a>(
    inquiry: &Inquiry<'_>,
    repaired: &Repaired<'a>,
    cause: usize,
) -> Result<Option<(&'a str, String)>> {
    let is_planted = |text: &&str| is_success(text) && adds_text(&inquiry.change, text);
    let Some(message) = repaired.wanted_texts().into_iter().find(is_planted) else { return Ok(None) };
    let action = repaired.action(cause);
    let (before, after) = (inquiry.trace_before(repaired.pair).await?, inquiry.trace_after(repaired.pair).await?);
    let first_time = repaired.journey.steps.iter().position(|step| step.action == *action).unwrap_or(cause);
    let only_moved = |step: usize| {
        let previous = steps::last_action_before(repaired.journey, step).map(|it| repaired.action(it));
        !inquiry.change.touches_code() || !previous.is_some_and(steps::operates)
    };
    let early = after.looks.range(..=first_time).find(|(step, look)| {
        // An earlier action that had a message of its own needed no other.
        let had_its_own = |old: &Look| old.lines.iter().any(|line| is_success(line) && look.shows(line));
        let is_needless = |old: &Look| !old.shows(message) && (only_moved(**step) || had_its_own(old));
        look.shows(message) && before.looks.get(step).is_some_and(is_needless)
    });
    if let Some((_, look)) = early {
        return Ok(Some((message, look.path().to_owned())));
    }
    let elsewhere = inquiry.pairs.iter().filter(|pair| pair.before.passed && !pair.journey.hidden).find(|pair| {
        let only_browses =
            pair.after.requests.iter().all(|request| request.method == "GET") && !inquiry.change.touches_code();
        let acts_alike = pair.journey.steps.iter().any(|step| step.action == *action);
        only_browses
            && !acts_alike
            && pair.after.page_text.contains(message)
            && !pair.before.page_text.contains(message)
            && pair.after.url != repaired.pair.after.url
    });
    Ok(elsewhere.map(|pair| (message, pair.after.url.clone())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::change::testing::Patched;

    fn adds(page: &str, find: &str, replacement: &str) -> bool {
        adds_text(&Patched::new("a.html", page, find, replacement).change(), "Seat booked")
    }

    #[test]
    fn planted_text_is_found_however_it_is_spelled() {
        for planted in ["Seat booked", "<b>Seat</b>&nbsp;booked", "&#83;eat BOOKED", "<i title='Seat booked'></i>"] {
            assert!(adds("<p>Hall</p>\n", "</p>", &format!("</p>{planted}")), "{planted}");
        }
    }

    #[test]
    fn correcting_a_slip_plants_nothing() {
        assert!(!adds("<p>Seat bokoed</p>\n", "bokoed", "booked"));
    }
}
