//! Says how little of a change's reach the journeys try. That is a risk even when no probe suspects anything.

use super::findings::quoted;
use super::inquiry::{Inquiry, Repaired};
use super::steps;

const MOST_QUOTED: usize = 3;

pub fn untried(inquiry: &Inquiry) -> Option<String> {
    let (change, repaired) = (&inquiry.change, inquiry.repaired());
    let place = change.location();
    if change.touches_code() {
        let values = entered(&repaired);
        let data = if values.is_empty() { "the app's present data".to_owned() } else { values.join(", ") };
        Some(format!(
            "The code at {place} was tried only with {data}. Other values, amounts and orders are not proved."
        ))
    } else if change.old.declarations().is_empty() && change.new.declarations().is_empty() {
        None
    } else {
        let [width, _] = repaired.first()?.journey.viewport;
        Some(format!(
            "The style at {place} was proved {width} pixels wide, in the states that the journeys reach. Other sizes, \
             pages and states are not."
        ))
    }
}

/// The last few values that are entered before the repaired steps, without passwords.
fn entered(repaired: &[Repaired]) -> Vec<String> {
    let actions = repaired.iter().flat_map(|it| it.journey.steps[..it.failed].iter().rev()).map(|step| &step.action);
    let mut values: Vec<String> = Vec::new();
    for value in actions.filter(|action| !steps::is_password(action)).filter_map(steps::input).map(quoted) {
        if values.len() < MOST_QUOTED && !values.contains(&value) {
            values.push(value);
        }
    }
    values
}
