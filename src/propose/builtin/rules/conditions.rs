//! Conditions that are inverted, off at the boundary or wrongly joined.

use super::prelude::*;
use crate::propose::builtin::knowledge::guards::is_connective;

functions! {
    Code: missing_negation, missing_break;
}

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "hidden", "disabled", "checked", "open", "visible", "active", "selected", "done", "completed", "expanded", "is",
    "show",
];

fn missing_negation(node: Node, facts: &Facts) -> Option<Offer> {
    let is_simple =
        node.kind == "identifier" || node.member().is_some() || node.subscript().is_some() || node.call().is_some();
    let parent = node.parent().filter(|_| is_simple && !node.fills("object") && !node.fills("function"))?;
    let negation = || node.preceded_by(node.spell("!", "not "));
    let target = parent.assignment().filter(|(_, value)| *value == node).map(|(target, _)| target);
    if target.is_some_and(|target| target.text() == node.text()) {
        return Some(Source.offer(
            0.95,
            negation(),
            format!("`{node}` is assigned to itself instead of being toggled."),
        ));
    }
    let holder = target.or(parent.field("key").filter(|_| node.fills("value")));
    let sets_flag = holder.is_some_and(|it| has_word(it.text().rsplit('.').next().unwrap_or_default(), FLAGS));
    if !sets_flag && !is_truth_value(node, parent) {
        return None;
    }
    guards::inversion(facts, node, if is_connective(parent) { 0.12 } else { 0.25 }, negation())
}

/// Whether the code around a value takes it as true or false.
fn is_truth_value(node: Node, parent: Node) -> bool {
    let in_template =
        pattern!(r#"(\bv-(if|show|else-if)="|:(disabled|hidden)="|\b(disabled|hidden|checked)=\{|\{%-? (el)?if )$"#);
    let is_switch = node.passed_to().is_some_and(|(call, place)| {
        (call.is(&["toggle", "toggleClass", "toggleAttribute", "prop"]) && place == 1)
            || (call.name.text().starts_with("set") && has_word(call.name.text(), FLAGS))
    });
    let by_parent = match parent.kind {
        "parenthesized_expression" => parent.fills("condition"),
        "if_clause" => true,
        "conditional_expression" => parent.children().get(1) == Some(&node),
        "return_statement" => has_word(node.text(), FLAGS),
        _ => node.fills("condition") || is_connective(parent),
    };
    let selects = node.fills("body") && parent.is_passed_to(&["filter", "find", "some", "every"]);
    by_parent || selects || is_switch || in_template.is_match(node.span().lead())
}

fn missing_break(last: Node, _: &Facts) -> Option<Offer> {
    let ends_case = last.kind == "expression_statement" && last.next().is_none();
    let case = last.parent().filter(|case| ends_case && case.kind == "switch_case" && case.next().is_some())?;
    let why = format!("The case {} runs on into the next one.", case.field("value")?);
    Some(Source.offer(0.7, last.add_below("break;"), why))
}
