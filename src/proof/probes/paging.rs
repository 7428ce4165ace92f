//! A number of pages that is one too few can be made one more, which is one too many whenever the last page is full.

use anyhow::Result;

use super::Definition;
use crate::data::journey::{Action, Journey, Locator};
use crate::proof::change::Change;
use crate::proof::change::tokens::Kind;
use crate::proof::findings::{Findings, code};
use crate::proof::inquiry::Inquiry;
use crate::proof::steps;
use crate::proof::trace::{Control, Look};
use crate::proof::words::mentions;
use crate::trial::Subject;

pub const PROBE: Definition = Definition {
    name: "paging",
    description: "Paged to the end of the list under each of its filters, where the patch changes how pages are counted.",
    run: |inquiry| Box::pin(run(inquiry)),
};

const MOST_FILTERS: usize = 5;
const MOST_PAGES: usize = 6;

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let no_list = Findings::not_applicable("The patch does not change how the pages of a list are counted.");
    let sample = inquiry.sample(|_| counts_pages(&inquiry.change));
    let Some(repaired) = sample.first() else { return Ok(no_list) };
    let trace = inquiry.trace_after(repaired.pair).await?;
    let is_paged = |look: &Look| look.controls.iter().any(leads_on);
    let Some((step, look)) = trace.looks.iter().find(|(_, look)| is_paged(look)) else { return Ok(no_list) };
    let mut findings = Findings::passing("Paging never leads to an empty page.");
    for filter in filters(look) {
        let journey = steps::continued(repaired.journey, *step, filter.clone());
        if reaches_empty_page(inquiry, inquiry.candidate(), &journey).await?
            && !reaches_empty_page(inquiry, inquiry.baseline(), &journey).await?
        {
            let after = filter.map(|filter| format!(" after {}", code(&filter.to_string()))).unwrap_or_default();
            let text = format!("With the patch, the list on {} offers a next page that is empty{after}.", look.path());
            findings.refuse(repaired.journey.hidden, text);
            break;
        }
    }
    Ok(findings)
}

fn counts_pages(change: &Change) -> bool {
    let calculates =
        |kind, text: &str| kind == Kind::Number || ["<", ">", "<=", ">=", "round", "false"].contains(&text);
    mentions(&change.new.text(), "page|pages")
        && change.added_tokens().iter().any(|it| calculates(it.kind, it.span.text()))
}

/// No filter, and then each option of the page's selects.
fn filters(look: &Look) -> Vec<Option<Action>> {
    let options = look.choices.iter().flat_map(|choice| {
        let target = Locator {
            role: Some("combobox".into()),
            name: Some(choice.name.clone()),
            nth: Some(0),
            ..Locator::default()
        };
        choice
            .options
            .iter()
            .map(move |(value, _)| Some(Action::Select { target: target.clone(), value: value.clone() }))
    });
    std::iter::once(None).chain(options.take(MOST_FILTERS)).collect()
}

fn leads_on(control: &Control) -> bool {
    mentions(&control.name, "next|older") || ["›", "»", ">", "→"].contains(&control.name.as_str())
}

/// Follows "next" for as long as it is offered.
async fn reaches_empty_page(inquiry: &Inquiry<'_>, subject: &Subject, start: &Journey) -> Result<bool> {
    let mut tour = inquiry.tour(subject, start).await?;
    if !tour.follow(start).await? {
        return Ok(false);
    }
    let mut page = tour.look(None).await?;
    for _ in 0..MOST_PAGES {
        let Some(next) = page.controls.iter().find(|control| control.usable && leads_on(control)) else { break };
        if !tour.take(&Action::click(next.locator())).await? {
            break;
        }
        let following = tour.look(None).await?;
        if page.lists.iter().zip(&following.lists).any(|(had, has)| *had > 0 && *has == 0) {
            return Ok(true);
        }
        page = following;
    }
    Ok(false)
}
