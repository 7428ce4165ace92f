//! Statements that stand in the wrong place, or should not be there.
//!
//! Deleting code turns journeys green for the wrong reason more often than any other edit, so only a few kinds of
//! statement are ever removed, and never from under a condition.

use super::prelude::*;
use super::state::FOLLOW_UPS;

pub const RULES: &[Rule] = &[
    Rule::Code("statement-order", statement_order),
    Rule::Code("stray-statement", stray_statement),
    Rule::Code("early-return", early_return),
    Rule::Scene("commented-out", commented_out),
    Rule::Code("swapped-values", swapped_values),
];

fn clears(statement: Node) -> bool {
    pattern!(r#"\.(reset|clear)\(\)|\.value = (""|'')"#).is_match(statement.text()) && statement.expression().is_some()
}

/// The page is drawn or saved before the change, or a field is emptied before it is read.
fn statement_order<'a>(first: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let is_simple = |it: &Node| {
        listed(it.kind, "expression_statement lexical_declaration variable_declaration")
            && it.text().lines().count() < 4
    };
    let second = Some(first).filter(is_simple)?.next().filter(is_simple)?;
    let follows_up =
        |it: Node| it.expression().and_then(Node::call).is_some_and(|call| any_of(call.name.text(), FOLLOW_UPS));
    let changes = pattern!(r"^[\w.\[\]$]+ ?([-+]?=[^=]|\+\+|--)|\.(push|splice|unshift|append|execute|sort)\(|^(set|add|remove|delete)[A-Z]").is_match(second.text());
    let reads = pattern!(r"\.value\b[^=]*$|FormData").is_match(second.text()) && !clears(second);
    let declared = second
        .first_child()
        .and_then(|it| it.field("name"))
        .filter(|name| first.descendants().any(|it| it.text() == name.text()));
    let why = format!("`{}` runs before `{}`, but depends on it.", brief(first.text()), brief(second.text()));
    if (follows_up(first) && changes)
        || (clears(first) && reads)
        || (declared.is_some() && found.scene.complains_of("before initialization"))
    {
        found.supported(0.65, first.swapped_with(second), why);
    } else if first.function().is_some()
        && second.expression().is_some()
        && (changes || follows_up(second))
        && !follows_up(first)
    {
        found.guess(0.04, first.swapped_with(second), why);
    }
    None
}

/// A statement is there twice, stops an event for no reason, or wipes what the function has just made.
fn stray_statement<'a>(statement: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let expression = statement.expression()?;
    let block = statement.parent().filter(|block| block.is_block() && block.children().len() > 1)?;
    if statement.previous().is_some_and(|previous| previous.text() == statement.text()) {
        found.supported(0.8, statement.removed(), format!("`{}` runs twice.", brief(statement.text())));
    }
    block.parent().is_none_or(Node::is_function).then_some(())?;
    let prior = match expression.call() {
        Some(call) if call.is(&["stopPropagation", "stopImmediatePropagation", "removeEventListener"]) => 0.3,
        Some(call) if call.is(&["preventDefault"]) => 0.1,
        Some(call) if call.is(&["clear", "removeItem", "reload"]) => {
            if block.parent().is_none() {
                0.3
            } else {
                0.1
            }
        }
        _ => return None,
    };
    found.guess(prior, statement.removed(), format!("`{}` does not belong here.", brief(statement.text())));
    None
}

/// A `return` cuts off the code after it, or ends a loop in its first round.
fn early_return<'a>(statement: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let block = listed(statement.kind, "return_statement break_statement")
        .then(|| statement.parent())?
        .filter(|block| block.is_block())?;
    let why = format!("`{}` comes too early.", brief(statement.text()));
    if let Some(next) = statement.next().filter(|next| !next.is_function()) {
        let rewrite =
            if statement.first_child().is_none() { statement.removed() } else { statement.swapped_with(next) };
        found.supported(0.85, rewrite, why);
    } else if block.parent_is(&["for_statement", "for_in_statement", "while_statement"]) {
        let outer = block.parent()?.span();
        let moved = match (statement.kind, statement.is_python()) {
            ("break_statement", _) => statement.removed(),
            (_, true) => statement.span().lines().becomes(format!("{}{statement}", outer.indent())),
            (_, false) => statement.removed().and(outer.then_line(statement)),
        };
        found.supported(0.8, moved, why);
    }
    None
}

/// A line of code or markup was switched off, and left so.
fn commented_out(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let disabled = pattern!(
        r"(?m)^[ \t]*((?://|#) ?(?:await |return )?[\w.$]+(?:\(.*\)| [-+]?= .*?);?|<!-- *<\w.*> *-->|/\* *[\w-]+: [^;]+; *\*/)\r?$"
    );
    for comment in scene.suspects.iter().flat_map(|document| document.whole().captures(disabled)) {
        let code = ["//", "#", "<!--", "/*"].iter().find_map(|mark| comment.text().strip_prefix(mark))?;
        let code = code.trim_end_matches("-->").trim_end_matches("*/").trim();
        if !any_of(code, "console print debug") {
            found.supported(0.45, comment.becomes(code), format!("`{}` is commented out.", brief(code)));
        }
    }
    None
}

/// Two neighbouring keys or targets each have the other's value.
fn swapped_values<'a>(first: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let sides = |entry: Node<'a>| match entry.kind {
        "pair" | "keyword_argument" | "jsx_attribute" => Some((entry.first_child()?, entry.children().pop()?)),
        "expression_statement" | "lexical_declaration" => entry.first_child()?.assignment(),
        _ => None,
    };
    let ((one_key, one), (other_key, other)) = (sides(first)?, sides(first.next()?)?);
    let is_plain = |value: Node| words::split(value.text()).len() < 5 && !value.text().contains("await");
    let fit = |key: Node, value: Node| likeness(key.text(), value.text());
    let gain = fit(one_key, other) + fit(other_key, one) - fit(one_key, one) - fit(other_key, other);
    let why = format!("`{}` and `{}` have each other's values.", brief(one_key.text()), brief(other_key.text()));
    let builds_on_first =
        first.kind == "lexical_declaration" && other.descendants().any(|it| it.text() == one_key.text());
    (gain > 0.5 && is_plain(one) && is_plain(other) && !builds_on_first)
        .then(|| found.supported(0.85, one.swapped_with(other), why))
}
