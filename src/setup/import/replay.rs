//! Plays a draft on a copy of the app, to learn what the recording leaves open: roles, selects and password fields.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::draft::{Draft, DraftStep};
use crate::base::redact;
use crate::data::journey::{Action, Journey, Step};
use crate::trial::{Lab, Visit};

#[derive(Deserialize)]
struct Identified {
    index: usize,
    is_select: bool,
    is_password: bool,
    is_toggle: bool,
}

/// Returns how the replay failed, if it did.
pub async fn replay(lab: &Lab, draft: &mut Draft) -> Result<Option<String>> {
    let options = lab.options();
    let journey = Journey { viewport: draft.viewport, ..Journey::new("import", []) };
    let mut visit = lab.baseline().open(&journey, &options).await?;
    for step in &mut draft.steps {
        if step.element.is_some() && !identify(&mut visit, step).await? {
            visit.settle(options.timeout).await?;
            identify(&mut visit, step).await?;
        }
        if let (true, Action::Fill { value, .. }) = (step.types_a_secret, &step.action) {
            redact::register(value);
        }
        if let Some(failure) = visit.step(&Step { action: step.action.clone(), position: None }).await? {
            return Ok(Some(redact::text(&format!(
                "step {} of the recording fails: {}",
                step.number, failure.message
            ))));
        }
    }
    Ok(None)
}

/// Whether the step now has a locator that finds its element alone.
async fn identify(visit: &mut Visit, step: &mut DraftStep) -> Result<bool> {
    let Some(element) = step.element.as_ref().filter(|element| element.frame.is_none()) else { return Ok(false) };
    let mut guesses = element.guesses(step.is_field());
    let found = visit.evaluate(include_str!("identify.js"), json!({ "guesses": guesses, "css": element.css })).await?;
    let Some(found) = found.and_then(|it| serde_json::from_value::<Identified>(it).ok()) else { return Ok(false) };
    if let (true, Action::Fill { target, value }) = (found.is_select, step.action.clone()) {
        (step.action, step.types_a_secret) = (Action::Select { target, value }, false);
    }
    if found.is_toggle {
        step.take_as_toggle();
    }
    step.is_identified = true;
    step.types_a_secret |= found.is_password && step.is_field();
    step.aim_at(guesses.swap_remove(found.index));
    Ok(true)
}
