//! Statements that stand in the wrong place, or should not be there.
//!
//! Deleting code turns journeys green for the wrong reason more often than any other edit, so only a few kinds of
//! statement are ever removed, and never from under a condition.

use super::prelude::*;
use crate::propose::builtin::knowledge::blocks::is_follow_up;

functions! {
    Project: commented_out;
    Code: statement_order, early_return, swapped_values;
}

fn clears(statement: Node) -> bool {
    pattern!(r#"\.(reset|clear)\(\)|\.value = (""|'')"#).is_match(statement.text()) && statement.expression().is_some()
}

fn statement_order(first: Node, facts: &Facts) -> Option<Offer> {
    let is_simple = |it: &Node| {
        matches!(it.kind, "expression_statement" | "lexical_declaration" | "variable_declaration")
            && it.text().lines().count() < 4
    };
    let second = first.next().filter(|second| is_simple(&first) && is_simple(second))?;
    let change = pattern!(
        r"^[\w.\[\]$]+ ?([-+]?=[^=]|\+\+|--)|\.(push|splice|unshift|append|execute|sort)\(|^(set|add|remove|delete)[A-Z]"
    );
    let changes = change.is_match(second.text());
    let reads = pattern!(r"\.value\b[^=]*$|FormData").is_match(second.text()) && !clears(second);
    let declared = second.first_child().and_then(|it| it.field("name"));
    let is_used_early = declared.is_some_and(|name| first.descendants().any(|it| it.text() == name.text()))
        && facts.error_says("before initialization");
    let may_matter = first.function().is_some() && second.expression().is_some() && (changes || is_follow_up(second));
    let (grounds, weight) = if (is_follow_up(first) && changes) || (clears(first) && reads) || is_used_early {
        (Source, 0.65)
    } else if may_matter && !is_follow_up(first) {
        (Guess, 0.04)
    } else {
        return None;
    };
    let why = format!("`{}` runs before `{}`, but depends on it.", brief(first.text()), brief(second.text()));
    Some(grounds.offer(weight, first.swapped_with(second), why))
}

fn early_return(statement: Node, _: &Facts) -> Option<Offer> {
    let block = statement
        .parent()
        .filter(|it| matches!(statement.kind, "return_statement" | "break_statement") && it.is_block())?;
    let why = format!("`{}` comes too early.", brief(statement.text()));
    if let Some(next) = statement.next().filter(|next| !next.is_function()) {
        let rewrite =
            if statement.first_child().is_none() { statement.removed() } else { statement.swapped_with(next) };
        return Some(Source.offer(0.85, rewrite, why));
    }
    let outer =
        block.parent().filter(|it| matches!(it.kind, "for_statement" | "for_in_statement" | "while_statement"))?;
    let moved = match statement.kind {
        "break_statement" => statement.removed(),
        _ if statement.is_python() => statement.span().lines().becomes(format!("{}{statement}", outer.span().indent())),
        _ => statement.removed().and(outer.add_below(statement)),
    };
    Some(Source.offer(0.8, moved, why))
}

fn commented_out(facts: &Facts) -> Vec<Offer> {
    let disabled = pattern!(
        r"(?m)^[ \t]*((?://|#) ?(?:await |return )?[\w.$]+(?:\(.*\)| [-+]?= .*?);?|<!-- *<\w.*> *-->|/\* *[\w-]+: [^;]+; *\*/)\r?$"
    );
    let offer = |comment: Span| {
        let code = ["//", "#", "<!--", "/*"].iter().find_map(|mark| comment.text().strip_prefix(mark))?;
        let code = code.trim_end_matches("-->").trim_end_matches("*/").trim();
        let why = format!("`{}` is commented out.", brief(code));
        (!has_word(code, &["console", "print", "debug"])).then(|| Source.offer(0.45, comment.becomes(code), why))
    };
    facts.suspects.iter().flat_map(|document| document.whole().captures(disabled)).filter_map(offer).collect()
}

fn swapped_values<'a>(first: Node<'a>, _: &Facts) -> Option<Offer> {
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
        .then(|| Source.offer(0.85, one.swapped_with(other), why))
}
