//! Whatever was worked out wrongly can be replaced by the one answer that the journey needs.

use anyhow::Result;

use super::Definition;
use crate::data::journey::Action;
use crate::proof::change::freezing::Freezing;
use crate::proof::change::tree::Piece;
use crate::proof::change::{Change, count_word};
use crate::proof::findings::{Findings, code};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::words::{is_success, mentions};

pub const PROBE: Definition = Definition {
    name: "constants",
    description: "Looked for expressions that the patch replaces by constants, and worked switches both ways.",
    run: |inquiry| Box::pin(run(inquiry)),
};

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    let (freezings, stops_toggling) = (change.freezings(), stops_toggling(change));
    if freezings.is_empty() && !stops_toggling {
        return Ok(Findings::not_applicable("The patch replaces no expression by a constant."));
    }
    let mut findings = Findings::passing("The control still works both ways.");
    for freezing in &freezings {
        let Freezing { expression, constant, .. } = freezing;
        let deed = format!("At {constant} the patch replaces {} by {}", code(expression.text()), code(constant.text()));
        match stranded(change, freezing) {
            Some(name) => findings.refuse(false, format!("{deed}, and nothing uses {} any more.", code(name))),
            None => findings.doubt(format!("{deed}. Make sure that no other case needs another value.")),
        }
    }
    let sample = inquiry.sample(|repaired| !findings.refuses() && switching(repaired).is_some());
    for repaired in sample.iter().take(1) {
        if is_one_way(inquiry, repaired, stops_toggling).await? {
            let (name, place) = (repaired.name(), change.location());
            let text = format!("With the patch at {place}, what {name} switches cannot be switched back.");
            findings.refuse(repaired.journey.hidden, text);
        }
    }
    Ok(findings)
}

fn stops_toggling(change: &Change) -> bool {
    let toggles = pattern!(r"(?i)toggle\w*\(|= *(!|not )");
    change.touches_code() && toggles.is_match(&change.old.text()) && !toggles.is_match(&change.new.text())
}

/// A parameter, variable or function that is still defined, and that only the replaced expression used.
fn stranded<'a>(change: &Change, freezing: &Freezing<'a>) -> Option<&'a str> {
    let function = Piece::all_at(&freezing.constant).into_iter().rfind(|piece| piece.field("parameters").is_some());
    let is_idle_parameter = |name: &str| {
        function.is_some_and(|function| {
            let is_parameter = function.field("parameters").is_some_and(|all| count_word(all.text(), name) == 1);
            is_parameter && count_word(function.text(), name) == 1
        })
    };
    freezing.names.iter().copied().find(|name| is_idle_parameter(name) || change.is_only_defined(name))
}

/// The click behind the repaired step, unless all that it gives is a message, which either direction may give.
fn switching(repaired: &Repaired) -> Option<(usize, Action)> {
    let cause = repaired.cause().filter(|_| !repaired.wanted_texts().into_iter().any(is_success))?;
    match repaired.action(cause) {
        click @ Action::Click { .. } => Some((cause, click.clone())),
        Action::Check(target) | Action::Uncheck(target) => Some((cause, Action::click(target.clone()))),
        _ => None,
    }
}

/// Whether a switch gives the outcome when it is worked once, and still when it is worked again.
async fn is_one_way(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, was_toggle: bool) -> Result<bool> {
    let (Some((cause, again)), Some(outcome)) = (switching(repaired), repaired.outcome()) else { return Ok(false) };
    let target = inquiry.trace_after(repaired.pair).await?.target(cause);
    let opens = target.is_some_and(|it| it.discloses) || mentions(steps::label(&again), "toggle|menu|mode|theme");
    if !(target.is_some_and(|it| it.switches) || was_toggle && opens) {
        return Ok(false);
    }
    let (twice, never) =
        (steps::continued(repaired.journey, cause + 1, [again]), steps::continued(repaired.journey, cause, []));
    Ok(inquiry.holds_after(&twice, &outcome).await? && !inquiry.holds_after(&never, &outcome).await?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::change::testing::Patched;

    fn stranded_by(text: &str, find: &str, replacement: &str) -> Option<Option<String>> {
        let patched = Patched::new("a.js", text, find, replacement);
        let change = patched.change();
        change.freezings().first().map(|freezing| stranded(&change, freezing).map(str::to_owned))
    }

    #[test]
    fn a_constant_may_not_leave_a_parameter_or_a_definition_idle() {
        let script = "const RATE = 3;\nfunction fare(miles) {\n  return miles * RATE + miles;\n}\n";
        assert_eq!(stranded_by(script, "* RATE", "* 4"), Some(Some("RATE".into())));
        assert_eq!(stranded_by(script, "miles * RATE + miles", "8"), Some(Some("miles".into())));
        assert_eq!(stranded_by(script, "+ miles", "+ 2"), Some(None));
    }

    #[test]
    fn another_constant_or_a_number_in_a_string_freezes_nothing() {
        assert_eq!(stranded_by("open = false;\n", "false", "true"), None);
        assert_eq!(stranded_by("say('row one');\n", "one", "1"), None);
    }
}
