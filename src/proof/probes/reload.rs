//! The page can be changed to look as if something were added or removed, while nothing is stored.

use anyhow::Result;

use super::{Definition, writes};
use crate::data::journey::Action;
use crate::proof::change::Change;
use crate::proof::findings::Findings;
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::words::{changes_data, is_success, mentions};

pub const PROBE: Definition = Definition {
    name: "reload",
    description: "Reloaded the page after an action that changes data without a request, to see whether the change lasts.",
    run: |inquiry| Box::pin(run(inquiry)),
};

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    let sample = inquiry.sample(|repaired| change.touches_code() && lasting_outcome(repaired).is_some());
    if sample.is_empty() {
        return Ok(Findings::not_applicable("The repair is not about data that only the page changes."));
    }
    let mut findings = Findings::passing("What the action changed is still so after a reload.");
    for repaired in &sample {
        let Some((cause, outcome)) = lasting_outcome(repaired) else { continue };
        let trace = inquiry.trace_after(repaired.pair).await?;
        let stores_nothing =
            matches!((trace.looks.get(&cause), trace.at(cause + 1)), (Some(a), Some(b)) if a.stored == b.stored);
        let reloaded = steps::continued(repaired.journey, repaired.failed + 1, [Action::Reload, outcome]);
        if !stores_nothing || inquiry.passes(inquiry.candidate(), &reloaded).await? {
            continue;
        }
        let text = format!("what {} does is stored nowhere, and a reload undoes it", repaired.name());
        if skips_storing(change) {
            findings.refuse(repaired.journey.hidden, format!("The patch changes only the page: {text}."));
        } else {
            findings.warn(format!("With the patch, {text}. Make sure that the app is not meant to keep it."));
        }
    }
    Ok(findings)
}

/// An action that adds, changes or removes something with no request, and the step that sees the result.
fn lasting_outcome(repaired: &Repaired) -> Option<(usize, Action)> {
    let cause = repaired.cause()?;
    let (action, outcome) = (repaired.action(cause), repaired.failed_action());
    let enters = matches!(action, Action::Press { .. })
        && steps::submissions(repaired.journey).iter().any(|it| it.submit == cause);
    let alters = enters || mentions(steps::label(action), "add|create|save|delete|remove|destroy|update|rename|post");
    let is_passing_message = repaired.expects_complaint() || steps::wanted_texts(outcome).into_iter().any(is_success);
    let is_about_page = matches!(outcome, Action::Expect { .. } | Action::ExpectText(_) | Action::ExpectNoText(_));
    let is_silent = writes::writes(repaired.pair.after).all(|request| request.step < cause);
    (steps::operates(action) && alters && is_about_page && is_silent && !is_passing_message)
        .then(|| (cause, outcome.clone()))
}

/// Whether the patch drops a call that stores, or edits the page by hand in a file that otherwise stores its changes.
fn skips_storing(change: &Change) -> bool {
    const STORING: &str = "set item|save|persist|store|storage";
    let names = |calls: Vec<_>| calls.iter().filter_map(crate::proof::change::tree::Piece::callee).collect::<Vec<_>>();
    let (added, removed) = (names(change.added_calls()), names(change.removed_calls()));
    let edits_page = added.iter().any(|name| mentions(name, "remove|append|prepend|insert adjacent"));
    let file_stores =
        change.files.iter().any(|file| mentions(&file.before.text, STORING) || file.before.text.contains("method:"));
    let still_tries = added.iter().any(|name| changes_data(name) && !mentions(name, "create element|insert adjacent"));
    !still_tries
        && (removed.iter().any(|name| mentions(name, STORING) || *name == "fetch") || edits_page && file_stores)
}
