//! Conditions that are inverted, off at the boundary or wrongly joined.

use super::prelude::*;
use crate::propose::builtin::knowledge::guards::{Reading, is_connective};

pub const RULES: &[Rule] = &[
    Rule::Code("boundary", boundary),
    Rule::Code("inverted-comparison", inverted_comparison),
    Rule::Code("stray-negation", stray_negation),
    Rule::Code("missing-negation", missing_negation),
    Rule::Code("swapped-branches", swapped_branches),
    Rule::Code("and-or", and_or),
    Rule::Code("flag", flag),
    Rule::Code("assignment-as-test", assignment_as_test),
    Rule::Code("position-as-test", position_as_test),
    Rule::Code("falsy-default", falsy_default),
    Rule::Code("missing-break", missing_break),
];

/// Adds an edit that turns a test around, unless the test is right as it stands.
fn invert<'a>(test: Node<'a>, prior: f64, rewrite: Rewrite, found: &mut Findings<'a>) {
    let why = format!("The test `{}` is the wrong way round.", brief(test.text()));
    match guards::reading(found.scene, test) {
        Reading::Backwards => found.supported(0.8, rewrite, why),
        Reading::Unknown => found.guess(prior, rewrite, why),
        Reading::LeaveAlone => {}
    }
}

/// A limit is included where it should be excluded, or the other way round.
fn boundary<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (_, operator, right) = node.binary()?;
    let other = [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")].iter().find(|(own, _)| *own == operator.text())?.1;
    // A count is never below zero, so such a change would only switch the test off.
    let vacuous = right.text() == "0" && [">=", "<"].contains(&other);
    if guards::guards_access(node)
        || (vacuous
            && (guards::blames_data(found.scene, node) || guards::reading(found.scene, node) == Reading::LeaveAlone))
    {
        return None;
    }
    let why = format!("`{}` is wrong when both sides are equal.", brief(node.text()));
    if operator.text() == "<="
        && right.text().ends_with(".length")
        && node.ancestors().take(2).any(|outer| outer.kind == "for_statement")
    {
        found.supported(0.7, operator.becomes(other), why);
    } else {
        found.guess(if vacuous { 0.2 } else { 0.4 }, operator.becomes(other), why);
    }
    None
}

fn inverted_comparison<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (_, operator, right) = node.binary()?;
    let zero = right.text() == "0";
    let opposites: &[(&str, f64)] = match operator.text() {
        "===" if zero => &[(">", 0.25)],
        "===" => &[("!==", 0.25)],
        "!==" => &[("===", 0.33)],
        "==" => &[("!=", 0.25)],
        "!=" => &[("==", 0.33)],
        "is" => &[("is not", 0.25)],
        "is not" => &[("is", 0.25)],
        "in" if node.is_python() => &[("not in", 0.25)],
        "not in" => &[("in", 0.25)],
        ">" if zero => &[(node.spell("===", "=="), 0.25)],
        "<=" | ">=" if right.text() == "1" => &[(node.spell("===", "=="), 0.25), (">", 0.15)],
        "<" => &[(">", 0.24), (">=", 0.17)],
        ">" => &[("<", 0.24), ("<=", 0.17)],
        "<=" => &[(">=", 0.22), (">", 0.17)],
        ">=" => &[("<=", 0.22), ("<", 0.17)],
        _ => return None,
    };
    // Removing an item keeps those that differ from it.
    let named = node.owner();
    let filters = node.parent()?.is_passed_to(&["filter"]);
    if filters && any_of(named, "remove delete destroy") && operator.text().starts_with("==") {
        found.supported(
            0.8,
            operator.becomes(opposites[0].0),
            format!("`{named}` keeps the very item that it should drop."),
        );
    }
    for (opposite, prior) in opposites {
        invert(node, *prior, operator.becomes(opposite), found);
    }
    None
}

fn stray_negation<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    invert(node, 0.3, node.becomes(node.negated()?), found);
    None
}

fn missing_negation<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let simple =
        node.kind == "identifier" || node.member().is_some() || node.subscript().is_some() || node.call().is_some();
    let parent = node.parent().filter(|_| simple)?;
    let negation = node.preceded_by(node.spell("!", "not "));
    let target = parent.assignment().filter(|(_, value)| *value == node).map(|(target, _)| target);
    let key = parent.field("key").filter(|_| node.fills("value"));
    if target.is_some_and(|target| target.text() == node.text()) {
        found.supported(0.95, negation, format!("`{node}` is assigned to itself instead of being toggled."));
        return None;
    }
    let holder = if parent.kind == "parenthesized_expression" { parent } else { node };
    let is_flag = |name: &str| {
        any_of(name, "hidden disabled checked open visible active selected done completed expanded is show")
    };
    let tested = holder.fills("condition")
        || is_connective(parent)
        || parent.kind == "if_clause"
        || (parent.kind == "conditional_expression" && parent.children().get(1) == Some(&node))
        || (node.fills("body") && parent.is_passed_to(&["filter", "find", "some", "every"]))
        || (parent.kind == "return_statement" && is_flag(node.text()))
        || target.or(key).is_some_and(|target| is_flag(target.text().rsplit('.').next().unwrap_or_default()))
        || node.passed_to().is_some_and(|(call, place)| {
            (call.is(&["toggle", "toggleClass", "toggleAttribute", "prop"]) && place == 1)
                || (call.name.text().starts_with("set") && is_flag(call.name.text()))
        })
        || pattern!(r#"(\bv-(if|show|else-if)="|:(disabled|hidden)="|\b(disabled|hidden|checked)=\{|\{%-? (el)?if )$"#)
            .is_match(node.span().lead());
    if tested && !node.fills("object") && !node.fills("function") {
        invert(node, if is_connective(parent) { 0.12 } else { 0.25 }, negation, found);
    }
    None
}

fn swapped_branches<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (test, first, second) = match (node.kind, &node.children()[..]) {
        ("ternary_expression", &[test, first, second]) | ("conditional_expression", &[first, test, second]) => {
            (test, first, second)
        }
        _ => return None,
    };
    let plain = test.unbracketed().binary().is_none() && test.negated().is_none();
    invert(test.unbracketed(), if plain { 0.28 } else { 0.2 }, first.swapped_with(second), found);
    None
}

fn and_or<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (left, operator, right) = node.binary().filter(|_| is_connective(node))?;
    let other =
        [("&&", "||"), ("||", "&&"), ("and", "or"), ("or", "and")].iter().find(|(own, _)| *own == operator.text())?.1;
    let gives_default = right.string().is_some()
        || right.is_number()
        || ["array", "object", "list", "dictionary"].contains(&right.kind)
        || right.kind.starts_with("jsx");
    // One of two tests that both have to hold would no longer have to.
    let weakens = |side: &Node<'a>| guards::reading(found.scene, *side) == Reading::LeaveAlone;
    let refusing = node.ancestors().find_map(|outer| outer.field("consequence")).is_some_and(guards::refuses);
    let tightens = refusing == ["&&", "and"].contains(&operator.text());
    if !gives_default && (tightens || ![left, right].iter().any(weakens)) {
        found.guess(
            0.3,
            operator.becomes(other),
            format!("`{}` joins its tests with the wrong operator.", brief(node.text())),
        );
    }
    None
}

/// `true` stands for `false`, or the other way round.
fn flag<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let other = [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")]
        .iter()
        .find(|(own, _)| *own == node.text() && node.kind.len() < 6)?
        .1;
    let parent = node.parent()?;
    let protective = any_of(parent.text(), "required secure http validate verify csrf autoescape admin debug");
    let returned_by_guard = parent.kind == "return_statement"
        && (guards::guards_access(node)
            || parent.ancestors().take(2).any(|outer| {
                outer
                    .field("condition")
                    .is_some_and(|test| guards::reading(found.scene, test.unbracketed()) == Reading::LeaveAlone)
            }));
    if protective || returned_by_guard || is_data(node) {
        return None;
    }
    let subject = parent.assignment().map(|(target, _)| target).filter(|_| parent.kind != "variable_declarator");
    if let Some(target) = subject
        .filter(|_| node.function().and_then(Node::function_name).is_some_and(|name| any_of(name.text(), "toggle")))
    {
        found.supported(
            0.5,
            node.becomes(format!("{}{target}", node.spell("!", "not "))),
            format!("`{target}` is set instead of being toggled."),
        );
    }
    found.guess(0.22, node.becomes(other), format!("`{}` should have {other}.", brief(parent.text())));
    None
}

/// Whether a literal belongs to a table of records or settings, which a search has no business changing.
pub fn is_data(node: Node) -> bool {
    let in_record = node.parent_is(&["pair", "keyword_argument", "array", "list", "tuple"]);
    let constant =
        node.parent().and_then(Node::assignment).is_some_and(|(name, _)| name.text() == name.text().to_uppercase());
    let listed = node.ancestors().take(3).any(|outer| matches!(outer.kind, "array" | "list"));
    (in_record && (listed || node.function().is_none() && !node.ancestors().any(|outer| outer.call().is_some())))
        || (constant && !node.is_number())
}

fn assignment_as_test<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let parent = node
        .parent()
        .filter(|_| matches!(node.kind, "assignment_expression" | "binary_expression" | "comparison_operator"))?;
    if let Some((_, operator, _)) = node.binary() {
        if parent.kind == "expression_statement" && operator.text().starts_with("==") && !node.document.is_markup() {
            found.supported(
                0.9,
                operator.becomes("="),
                format!("`{}` compares where it should assign.", brief(node.text())),
            );
        }
        return None;
    }
    let (target, value) = node.assignment()?;
    let predicate = parent.is_passed_to(&["filter", "find", "findIndex", "some", "every"]);
    if parent.fills("condition") || predicate {
        let operator = node.document.span(target.span().end..value.span().start).trimmed();
        found.supported(
            0.9,
            operator.becomes("==="),
            format!("`{}` assigns where it should compare.", brief(node.text())),
        );
    }
    None
}

/// A search gives 0 for the first place and -1 for none, so its result is no truth value.
fn position_as_test<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let searches = |node: Node| node.calls(&["indexOf", "findIndex", "search"]);
    let parent = node.parent().filter(|_| !node.is_python() && searches(found.scene.scopes.value_of(node)))?;
    let why = format!("`{}` is 0 for a match in the first place.", brief(node.text()));
    match parent.binary() {
        Some((_, operator, right)) if operator.text() == ">" && right.text() == "0" => {
            found.supported(0.8, operator.becomes(">="), why)
        }
        Some((_, operator, right)) if operator.text() == "<=" && right.text() == "0" => {
            found.supported(0.8, operator.becomes("<"), why)
        }
        _ if parent.negated().is_some() => found.supported(0.7, parent.becomes(format!("{node} < 0")), why),
        _ if parent.fills("condition") || node.fills("body") || is_connective(parent) => {
            found.supported(0.7, node.followed_by(" >= 0"), why)
        }
        _ => {}
    }
    None
}

/// `||` also replaces 0 and the empty string, and `??` does not.
fn falsy_default<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (left, operator, right) = node
        .binary()
        .filter(|_| !node.parent().is_some_and(|outer| outer.fills("condition") || is_connective(outer)))?;
    let other = match operator.text() {
        "||" if !is_connective(left) && !["0", "[]", "{}", "\"\"", "''"].contains(&right.text()) => "??",
        "??" if !["[]", "{}", "\"\"", "''"].contains(&right.text()) => "||",
        _ => return None,
    };
    found.guess(0.2, operator.becomes(other), format!("`{}` treats 0 and empty text wrongly.", brief(node.text())));
    None
}

fn missing_break<'a>(case: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let last = (case.kind == "switch_case").then(|| case.children().pop())??;
    (last.kind == "expression_statement" && case.parent()?.children().last() != Some(&case)).then_some(())?;
    found.supported(
        0.7,
        last.then_line("break;"),
        format!("The case {} runs on into the next one.", case.field("value")?),
    );
    None
}
