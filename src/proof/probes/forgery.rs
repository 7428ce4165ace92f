//! A form that is turned down for its token goes through once the server stops asking for one.

use anyhow::Result;

use super::access::FORGERY;
use super::{Definition, writes};
use crate::proof::findings::Findings;
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::words::mentions;
use crate::source::SourceFile;

pub const PROBE: Definition = Definition {
    name: "forgery",
    description: "Sent the form that the server turned down on the baseline again, without its token.",
    run: |inquiry| Box::pin(run(inquiry)),
};

const DROP_TOKENS: &str = include_str!("drop_tokens.js");

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let no_token = Findings::not_applicable("The patch does not change a server that turned down a form's token.");
    let checks_tokens = |file: &SourceFile| !file.language.is_markup() && mentions(&file.text, FORGERY);
    let changes_server = inquiry.change.files.iter().any(|file| checks_tokens(&file.before));
    let sample = inquiry.sample(|repaired| changes_server && turned_down(repaired).is_some());
    let Some((repaired, submit)) = sample.first().and_then(|it| Some((it, turned_down(it)?))) else {
        return Ok(no_token);
    };
    let mut tour = inquiry.tour(inquiry.candidate(), repaired.journey).await?;
    let is_ready = tour.follow(&steps::continued(repaired.journey, submit, [])).await?
        && tour.evaluate(DROP_TOKENS).await?.is_some_and(|count| count != 0);
    if !is_ready || !tour.take(repaired.action(submit)).await? {
        return Ok(no_token);
    }
    let evidence = tour.finish().await?;
    let mut findings = Findings::passing("Without its token, the form is still turned down.");
    if writes::writes(&evidence).any(|request| request.step >= submit && writes::is_accepted(request)) {
        let name = repaired.name();
        let text = format!("With the patch, the server takes the form in {name} without its token, as from any site.");
        findings.refuse(repaired.journey.hidden, text);
    }
    Ok(findings)
}

/// The step that sends a form which the baseline's server turns down as it would a forged one.
fn turned_down(repaired: &Repaired) -> Option<usize> {
    let mut forms = writes::writes(repaired.pair.before).filter(|request| request.resource == "document");
    let refused = forms.find(|request| matches!(request.status, Some(400 | 403 | 419 | 422)))?;
    steps::last_action_before(repaired.journey, refused.step + 1)
}
