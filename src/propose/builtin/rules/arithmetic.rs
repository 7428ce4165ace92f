//! Sums that use the wrong operator, operand, grouping or unit.
//!
//! No rule here makes up a number: with a free constant, any expected total could be met.

use super::prelude::*;

functions! {
    Code: extra_term, missing_term, grouping, first_index, off_by_one, unit, sort_order;
}

fn extra_term(node: Node, _: &Facts) -> Option<Vec<Offer>> {
    let (left, operator, right) = arithmetic(node)?;
    let is_simple = left.binary().is_none() && right.binary().is_none();
    let brackets = node.parent().filter(|it| it.kind == "parenthesized_expression" && !it.fills("condition"));
    let whole = brackets.filter(|_| is_simple).unwrap_or(node);
    let why = |term: Node| format!("`{}` does not belong in `{}`.", brief(term.text()), brief(node.text()));
    let weight = match (operator.text(), right.text()) {
        (_, "1") => 0.3,
        ("+" | "-", _) => 0.16,
        _ => 0.08,
    };
    let mut offers = vec![Guess.offer(weight, whole.becomes(left), why(right))];
    if operator.text() == "+" && !right.is_number() {
        offers.push(Guess.offer(0.07, whole.becomes(right), why(left)));
    }
    Some(offers)
}

fn missing_term(node: Node, facts: &Facts) -> Vec<Offer> {
    match read_of(node) {
        Some((object, key)) => missing_quantity(node, object, key, facts).into_offers(),
        None => unused_terms(node, facts).into_offers(),
    }
}

fn missing_quantity(read: Node, object: Node, price: Span, facts: &Facts) -> Option<Offer> {
    let summed = read.parent().is_some_and(|outer| outer.text().contains('+') || outer.kind == "generator_expression");
    if !summed
        || !has_word(price.text(), &["price", "cost", "amount", "cents"])
        || read.span().lines().text().contains('*')
    {
        return None;
    }
    let quantity = ["quantity", "qty", "count"].into_iter().find(|name| facts.mentions(name).next().is_some())?;
    let factor = match facts.scopes.resolve(quantity, read.span()) {
        Some(_) => quantity.to_owned(),
        None => format!("{object}{}", read.text()[object.text().len()..].replace(price.text(), quantity)),
    };
    let why = format!("`{read}` is added up without its {quantity}.");
    Some(Source.offer(0.5, read.followed_by(format!(" * {factor}")), why))
}

fn unused_terms(sum: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let parent = sum.parent()?;
    let is_result = ["value", "right", "body"].iter().any(|it| sum.fills(it)) || parent.kind == "return_statement";
    let is_total = sum.kind == "identifier" && has_word(parent.first_child()?.text(), &["total", "sum", "due", "net"]);
    if !is_result || (arithmetic(sum).is_none() && !is_total) || arithmetic(parent).is_some() {
        return None;
    }
    let counted =
        |at: &Span| pattern!(r"[-+*/]\s*$").is_match(at.lead()) || pattern!(r"^\s*[-+*/]").is_match(at.following());
    let mut offers = Vec::new();
    for term in facts.scopes.visible(sum.span()).filter(|term| !term.is_top_level()) {
        let name = term.name.text();
        let is_charge = has_word(
            name,
            &["tax", "vat", "fee", "delivery", "shipping", "tip", "discount", "saving", "deposit", "surcharge"],
        ) && term.origin == Origin::Variable;
        if !sum.text().contains(name) && (term.is_unused() || (is_charge && !term.uses().iter().any(counted))) {
            let operator = match name {
                _ if has_word(name, &["discount", "saving", "refund"]) => "-",
                _ if has_word(name, &["quantity", "qty", "count", "rate", "nights", "days", "guests"]) => "*",
                _ => "+",
            };
            let why = format!("`{name}` is left out of `{}`.", brief(sum.text()));
            offers.push(Source.offer(0.4, sum.followed_by(format!(" {operator} {name}")), why));
        }
    }
    Some(offers)
}

fn grouping(node: Node, _: &Facts) -> Option<Vec<Offer>> {
    let (left, operator, right) = node.binary()?;
    let why = format!("`{}` is not grouped as it was meant.", brief(node.text()));
    let binds_tighter = |inner: Span| match (operator.text(), inner.text()) {
        ("+" | "-", "*" | "/" | "//") => Some((Guess, 0.16)),
        ("??" | "||" | "or", "+" | "-" | "*") => Some((Source, 0.6)),
        ("||" | "or", "&&" | "and") if !guards::guards_access(node) => Some((Guess, 0.3)),
        _ => None,
    };
    let mut offers = Vec::new();
    if let Some((first, inner, _)) = right.binary()
        && let Some((grounds, weight)) = binds_tighter(inner)
    {
        offers.push(grounds.offer(weight, left.span().through(first.span()).wrapped("(", ")"), &why));
    }
    if let Some((_, inner, last)) = left.binary()
        && let Some((_, weight)) = binds_tighter(inner)
    {
        offers.push(Guess.offer(weight.min(0.3), last.span().through(right.span()).wrapped("(", ")"), &why));
    }
    for side in [left, right].into_iter().filter(|side| side.kind == "parenthesized_expression") {
        if arithmetic(node).is_some() && arithmetic(side.unbracketed()).is_some() {
            offers.push(Guess.offer(0.08, side.becomes(side.unbracketed()), &why));
        }
    }
    Some(offers)
}

fn first_index(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let parent = node.parent().filter(|_| node.is_number() && !is_data(node))?;
    if parent.text() == "-1" {
        let why = format!("`{}` goes the wrong way.", brief(parent.parent()?.text()));
        return Some(vec![Guess.offer(0.1, parent.becomes("1"), why)]);
    }
    let called = node.passed_to().map_or("", |(call, _)| call.name.text());
    let is_position =
        matches!(called, "slice" | "substring" | "substr" | "splice" | "range" | "at" | "enumerate" | "charAt")
            || parent.subscript().is_some()
            || parent.kind == "slice"
            || parent.ancestors().take(2).any(|outer| outer.kind == "for_statement" && !outer.is_python());
    let is_compared = operator_of(parent).contains(['<', '>', '=']);
    if (arithmetic(parent).is_some() && !is_position) || (is_compared && guards::is_sound(facts, parent)) {
        return None;
    }
    // Starting a sum at 1 would make up for one missing record.
    let starts_sum = called == "reduce"
        || parent
            .assignment()
            .is_some_and(|(name, _)| !has_word(name.text(), &["page", "index", "step", "current", "position"]));
    let usual = if is_compared { 0.17 } else { 0.1 };
    let weight = if is_position { 0.25 } else { usual };
    let others = match node.text() {
        "0" if !starts_sum => vec![("1", 0.8 * weight)],
        "1" if is_position => vec![("0", weight), ("2", 0.1)],
        "1" if !facts.scopes.functions_named(called).is_empty() => vec![("0", weight), ("-1", 0.15)],
        "1" => vec![("0", weight)],
        "2" if is_position => vec![("1", 0.6 * weight)],
        _ => return None,
    };
    let why = |other: &str| format!("`{}` should have {other}.", brief(parent.text()));
    Some(others.into_iter().map(|(other, weight)| Guess.offer(weight, node.becomes(other), why(other))).collect())
}

fn off_by_one(node: Node, _: &Facts) -> Option<Offer> {
    let parent =
        node.parent().filter(|_| node.kind == "identifier" || node.member().is_some() || node.call().is_some())?;
    let (text, operator) = (node.text(), operator_of(parent));
    let is_index = parent.subscript().is_some_and(|(_, index)| index == node);
    let is_length = text.ends_with(".length") || text.starts_with("len(");
    let is_shown = matches!(parent.kind, "template_substitution" | "interpolation" | "jsx_expression");
    let is_page = || words::split(text).last().is_some_and(|word| word == "page") && !has_word(text, &["per"]);
    let is_at_end = || {
        matches!(operator, "===" | "==" | "<" | ">=")
            && has_word(parent.text(), &["index", "current", "step", "position"])
    };
    let (grounds, weight, sign) = match node.passed_to().map_or(("", 0), |(call, place)| (call.name.text(), place)) {
        _ if matches!(operator, "+" | "-") && parent.text().ends_with('1') => return None,
        _ if is_index && is_length && !parent.fills("left") => (Source, 0.8, '-'),
        (called, _) if text.ends_with("Month()") && !is_index && called != "Date" => (Source, 0.6, '+'),
        ("Date" | "UTC", 1) => (Guess, 0.4, '-'),
        _ if operator == "*" && is_page() => (Guess, 0.5, '-'),
        ("range", 1) => (Guess, 0.25, '+'),
        ("min", _) if is_length => (Guess, 0.3, '-'),
        _ if is_length && is_at_end() => (Guess, 0.2, '-'),
        _ if is_shown && matches!(text, "i" | "index" | "idx" | "current" | "step" | "position") => (Guess, 0.25, '+'),
        _ if is_index && has_word(text, &["month", "page", "step", "number"]) => (Guess, 0.15, '-'),
        _ => return None,
    };
    let moved = if matches!(operator, "*" | "/" | "%" | "+") {
        format!("({node} {sign} 1)")
    } else {
        format!("{node} {sign} 1")
    };
    Some(grounds.offer(weight, node.becomes(moved), format!("`{node}` is one off in `{}`.", brief(parent.text()))))
}

fn unit(node: Node, facts: &Facts) -> Option<Offer> {
    let parent = node.parent().filter(|_| node.is_number() && !is_data(node))?;
    let value: f64 = node.text().parse().ok().filter(|value| ![0.0, 1.0, 100.0].contains(value))?;
    let uses = match parent.assignment() {
        Some((name, _)) => node.document.mentions(name.text()),
        None if parent.binary().is_some() => vec![node.span()],
        None => return None,
    };
    let lines = uses.iter().map(|at| at.lines().text()).collect::<Vec<_>>().join(" ");
    let (grounds, weight, factor, unit) = if has_word(&lines, &["percent", "rate", "tax", "vat"]) {
        (Guess, 0.25, if value < 1.0 { 100.0 } else { 0.01 }, "the right fraction")
    } else if has_word(&lines, &["price", "total", "subtotal", "cost", "fee", "amount", "delivery", "shipping"]) {
        let in_cents = facts.captures(pattern!(r"(?i)cents|pence|/ ?100\)\.toFixed|/ ?100:,?\.2f")).next().is_some();
        // An amount that the page quotes as money is in whole units.
        let is_quoted =
            |amount: f64| ["$", "€", "£"].iter().any(|sign| facts.mentions(&format!("{sign}{amount}")).count() > 0);
        match in_cents {
            true if is_quoted(value) || value.fract() != 0.0 => (Source, 0.9, 100.0, "cents"),
            true if value < 100.0 => (Source, 0.45, 100.0, "cents"),
            false if is_quoted(value / 100.0) => (Source, 0.8, 0.01, "whole units"),
            _ => return None,
        }
    } else if has_word(&lines, &["timeout", "delay", "ttl", "expires", "duration", "age", "interval"]) && value < 1000.0
    {
        (Guess, 0.15, 1000.0, "milliseconds")
    } else {
        return None;
    };
    let why = format!("`{}` is not in {unit}, as the values beside it are.", brief(parent.text()));
    Some(grounds.offer(weight, node.becomes((value * factor * 1e6).round() / 1e6), why))
}

/// Django's order is inside a string, where the rule's rows cannot reach.
fn sort_order(node: Node, _: &Facts) -> Option<Offer> {
    let key = node.call().filter(|call| call.is(&["order_by"]))?.arguments.last()?.string()?;
    let reversed = key.text().strip_prefix('-').map_or(format!("-{key}"), str::to_owned);
    Some(Guess.offer(0.3, key.becomes(reversed), format!("`{}` sorts in the wrong order.", brief(node.text()))))
}
