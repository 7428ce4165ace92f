//! Sums that use the wrong operator, operand, grouping or unit.
//!
//! No rule here makes up a number: with a free constant, any expected total could be met.

use super::conditions::is_data;
use super::prelude::*;

pub const RULES: &[Rule] = &[
    Rule::Code("operator", operator),
    Rule::Code("accumulation", accumulation),
    Rule::Code("extra-term", extra_term),
    Rule::Code("missing-term", missing_term),
    Rule::Code("grouping", grouping),
    Rule::Code("first-index", first_index),
    Rule::Code("off-by-one", off_by_one),
    Rule::Code("unit", unit),
    Rule::Code("percentage", percentage),
    Rule::Code("sort-order", sort_order),
];

fn arithmetic(node: Node) -> Option<(Node, Span, Node)> {
    let is_text = |side: Node| {
        side.string().is_some() || side.binary().is_some_and(|(l, _, r)| l.string().or(r.string()).is_some())
    };
    node.binary().filter(|(left, operator, right)| {
        listed(operator.text(), "+ - * / // %") && !is_text(*left) && !is_text(*right)
    })
}

fn operator<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (left, operator, right) = arithmetic(node)?;
    let others: &[(&str, f64)] = match operator.text() {
        "+" if right.is_number() => &[("-", 0.22)],
        "+" => &[("-", 0.25), ("*", 0.17)],
        "-" => &[("+", 0.25)],
        "*" => &[("/", 0.12), ("+", 0.1)],
        "/" if node.is_python() => &[("*", 0.14), ("//", 0.14)],
        "/" => &[("*", 0.14), ("%", 0.05)],
        "//" => &[("/", 0.25)],
        _ => &[("/", 0.08)],
    };
    for (other, prior) in others {
        found.guess(*prior, operator.becomes(other), format!("`{}` has the wrong operator.", brief(node.text())));
    }
    if listed(operator.text(), "- /") && !right.is_number() && left.binary().is_none() {
        found.guess(
            0.2,
            left.swapped_with(right),
            format!("The sides of `{}` are in each other's place.", brief(node.text())),
        );
    }
    if operator.text() == "//" && any_of(node.statement().text(), "page") {
        found.guess(
            0.45,
            node.becomes(format!("-(-{left} // {right})")),
            format!("`{}` rounds down, so a last part is lost.", brief(node.text())),
        );
    }
    None
}

/// A running total is overwritten, or moves the wrong way.
fn accumulation<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    if node.kind == "update_expression" && !node.parent_is(&["for_statement"]) {
        let operator = node.field("operator")?;
        let why = format!("`{node}` counts the wrong way.");
        found.guess(0.2, operator.becomes(if operator.text() == "++" { "--" } else { "++" }), why);
        let (before, name) = (operator.span().start == node.span().start, node.field("argument")?);
        if !before && (node.fills("body") || node.parent_is(&["arguments"])) {
            let next = format!("{name} {} 1", &operator.text()[..1]);
            found.supported(0.7, node.becomes(next), format!("`{node}` gives the value from before the step."));
        } else if !node.parent_is(&["expression_statement"]) {
            let moved = if before { format!("{name}{operator}") } else { format!("{operator}{name}") };
            found.guess(0.2, node.becomes(moved), format!("`{node}` gives its value at the wrong moment."));
        }
    }
    let (target, value) = node.assignment().filter(|_| node.kind != "variable_declarator")?;
    let operator = node.document.span(target.span().end..value.span().start).trimmed();
    let start = found.scene.scopes.value_of(target);
    let repeated = node.ancestors().any(|outer| outer.kind.starts_with("for_") || outer.calls(&["forEach"]));
    let why = format!("`{}` does not add up as it should.", brief(node.text()));
    match operator.text() {
        "=" if value.text().contains(target.text()) => {}
        "=" if repeated && start != value && listed(start.text(), "0 \"\" ''") => {
            found.supported(0.8, operator.becomes("+="), why)
        }
        "=" if any_of(target.text(), "quantity qty count total sum amount score votes balance") && start != value => {
            found.guess(0.15, operator.becomes("+="), why)
        }
        "+=" => {
            found.guess(0.15, operator.becomes("-="), &why);
            found.guess(if repeated { 0.05 } else { 0.2 }, operator.becomes("="), why);
        }
        "-=" => found.guess(0.2, operator.becomes("+="), why),
        _ => {}
    }
    None
}

/// A sum has a term, or a product a factor, that does not belong.
fn extra_term<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (left, operator, right) = arithmetic(node)?;
    let whole = node
        .parent()
        .filter(|outer| {
            outer.kind == "parenthesized_expression"
                && !outer.fills("condition")
                && left.binary().is_none()
                && right.binary().is_none()
        })
        .unwrap_or(node);
    let why = |term: Node| format!("`{}` does not belong in `{}`.", brief(term.text()), brief(node.text()));
    let prior = if right.text() == "1" {
        0.3
    } else if listed(operator.text(), "+ -") {
        0.16
    } else {
        0.08
    };
    found.guess(prior, whole.becomes(left), why(right));
    if operator.text() == "+" && !right.is_number() {
        found.guess(0.07, whole.becomes(right), why(left));
    }
    None
}

/// A value is worked out or passed in and then left out of the sum, or a price is not multiplied by its quantity.
fn missing_term<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    if let Some((object, price)) = read_of(node) {
        let summed =
            node.parent().is_some_and(|outer| outer.text().contains('+') || outer.kind == "generator_expression");
        let line = node.span().lines().text();
        (summed && any_of(price.text(), "price cost amount cents") && !line.contains('*')).then_some(())?;
        let quantity = ["quantity", "qty", "count"].into_iter().find(|name| scene.mentions(name).next().is_some())?;
        let own = scene.scopes.resolve(quantity, node.span()).map(|_| quantity.to_owned());
        let factor = own.unwrap_or_else(|| {
            format!("{object}{}", node.text()[object.text().len()..].replace(price.text(), quantity))
        });
        found.supported(
            0.5,
            node.followed_by(format!(" * {factor}")),
            format!("`{node}` is added up without its {quantity}."),
        );
        return None;
    }
    let result =
        node.fills("value") || node.fills("right") || node.fills("body") || node.parent_is(&["return_statement"]);
    let total = node.kind == "identifier" && any_of(node.parent()?.first_child()?.text(), "total sum due net");
    (result && (arithmetic(node).is_some() || total) && arithmetic(node.parent()?).is_none()).then_some(())?;
    let counted =
        |at: &Span| pattern!(r"[-+*/]\s*$").is_match(at.lead()) || pattern!(r"^\s*[-+*/]").is_match(at.following());
    for term in
        scene.scopes.visible(node.span()).filter(|term| !term.is_top_level() && !node.text().contains(term.name.text()))
    {
        let name = term.name.text();
        let money = any_of(name, "tax vat fee delivery shipping tip discount saving deposit surcharge")
            && term.origin == Origin::Variable;
        if term.is_unused() || (money && !term.uses().iter().any(counted)) {
            let operator = if any_of(name, "discount saving refund") {
                "-"
            } else if any_of(name, "quantity qty count rate nights days guests") {
                "*"
            } else {
                "+"
            };
            found.supported(
                0.4,
                node.followed_by(format!(" {operator} {name}")),
                format!("`{name}` is left out of `{}`.", brief(node.text())),
            );
        }
    }
    None
}

/// Brackets are missing, or stand where they should not.
fn grouping<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (left, operator, right) = node.binary()?;
    let why = format!("`{}` is not grouped as it was meant.", brief(node.text()));
    let looser = |inner: Span| match operator.text() {
        "+" | "-" => listed(inner.text(), "* / //").then_some((Grounds::Guess, 0.16)),
        "??" | "||" | "or" if listed(inner.text(), "+ - *") => Some((Grounds::Source, 0.6)),
        "||" | "or" if !guards::guards_access(node) => listed(inner.text(), "&& and").then_some((Grounds::Guess, 0.3)),
        _ => None,
    };
    if let Some((first, inner, _)) = right.binary()
        && let Some((grounds, prior)) = looser(inner)
    {
        found.add(grounds, prior, left.span().through(first.span()).wrapped("(", ")"), &why);
    }
    if let Some((_, inner, last)) = left.binary()
        && let Some((_, prior)) = looser(inner)
    {
        found.guess(prior.min(0.3), last.span().through(right.span()).wrapped("(", ")"), &why);
    }
    for side in
        [left, right].into_iter().filter(|side| arithmetic(node).is_some() && side.kind == "parenthesized_expression")
    {
        if arithmetic(side.unbracketed()).is_some() {
            found.guess(0.08, side.becomes(side.unbracketed()), &why);
        }
    }
    None
}

/// Counting starts at 1 where it should start at 0, or the other way round, or a step has the wrong sign.
fn first_index<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let parent = node.parent().filter(|_| node.is_number() && !is_data(node))?;
    let why = |new: &str| format!("`{}` should have {new}.", brief(parent.text()));
    if parent.text() == "-1" {
        found.guess(0.1, parent.becomes("1"), format!("`{}` goes the wrong way.", brief(parent.parent()?.text())));
        return None;
    }
    let call = node.passed_to().map(|(call, _)| call);
    let positional = call
        .as_ref()
        .is_some_and(|call| call.is(&["slice", "substring", "substr", "splice", "range", "at", "enumerate", "charAt"]));
    let positional = positional
        || parent.subscript().is_some()
        || parent.kind == "slice"
        || parent.ancestors().take(2).any(|outer| outer.kind == "for_statement" && !outer.is_python());
    let compared = parent.binary().is_some_and(|(_, operator, _)| operator.text().contains(['<', '>', '=']));
    // Seeding a sum with 1 would make up for one missing record.
    let seeds = call.as_ref().is_some_and(|call| call.is(&["reduce"]))
        || parent.assignment().is_some_and(|(name, _)| !any_of(name.text(), "page index step current position"));
    if (arithmetic(parent).is_some() && !positional)
        || (compared && guards::reading(found.scene, parent) == guards::Reading::LeaveAlone)
    {
        return None;
    }
    let prior = if positional {
        0.25
    } else if compared {
        0.17
    } else {
        0.1
    };
    match node.text() {
        "0" if !seeds => found.guess(0.8 * prior, node.becomes("1"), why("1")),
        "1" => found.guess(prior, node.becomes("0"), why("0")),
        "2" if positional => found.guess(0.6 * prior, node.becomes("1"), why("1")),
        _ => {}
    }
    if node.text() == "1" && positional {
        found.guess(0.1, node.becomes("2"), why("2"));
    } else if node.text() == "1"
        && call.is_some_and(|call| !found.scene.scopes.functions_named(call.name.text()).is_empty())
    {
        found.guess(0.15, node.becomes("-1"), why("-1"));
    }
    None
}

/// A position that counts from 0 is used as one that counts from 1, or the other way round.
fn off_by_one<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let parent =
        node.parent().filter(|_| node.kind == "identifier" || node.member().is_some() || node.call().is_some())?;
    let operator = parent.binary().map_or("", |(_, operator, _)| operator.text());
    let call = node.passed_to();
    let indexes = parent.subscript().is_some_and(|(_, index)| index == node);
    let is_length = node.text().ends_with(".length") || node.text().starts_with("len(");
    let shown =
        parent.kind == "template_substitution" || parent.kind == "interpolation" || parent.kind == "jsx_expression";
    let (grounds, prior, sign) = match &call {
        _ if listed(operator, "+ -") && parent.text().ends_with('1') => return None,
        _ if indexes && is_length && !parent.fills("left") => (Grounds::Source, 0.8, '-'),
        _ if node.text().ends_with("Month()")
            && !indexes
            && !call.as_ref().is_some_and(|(call, _)| call.is(&["Date"])) =>
        {
            (Grounds::Source, 0.6, '+')
        }
        Some((call, 1)) if call.is(&["Date", "UTC"]) => (Grounds::Guess, 0.4, '-'),
        _ if operator == "*"
            && words::split(node.text()).last().is_some_and(|word| word == "page")
            && !any_of(node.text(), "per") =>
        {
            (Grounds::Guess, 0.5, '-')
        }
        Some((call, 1)) if call.is(&["range"]) => (Grounds::Guess, 0.25, '+'),
        Some((call, _)) if call.is(&["min"]) && is_length => (Grounds::Guess, 0.3, '-'),
        _ if is_length && listed(operator, "=== == < >=") && any_of(parent.text(), "index current step position") => {
            (Grounds::Guess, 0.2, '-')
        }
        _ if shown && listed(node.text(), "i index idx current step position") => (Grounds::Guess, 0.25, '+'),
        _ if indexes && any_of(node.text(), "month page step number") => (Grounds::Guess, 0.15, '-'),
        _ => return None,
    };
    let text = if listed(operator, "* / % +") { format!("({node} {sign} 1)") } else { format!("{node} {sign} 1") };
    found.add(grounds, prior, node.becomes(text), format!("`{node}` is one off in `{}`.", brief(parent.text())));
    None
}

/// A constant is in whole units where the code counts in hundredths or thousandths, or the other way round.
fn unit<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let value: f64 = node
        .text()
        .parse()
        .ok()
        .filter(|value| node.is_number() && !is_data(node) && ![0.0, 1.0, 100.0].contains(value))?;
    let parent = node.parent()?;
    let named = parent.assignment().map(|(name, _)| name);
    (named.is_some() || parent.binary().is_some()).then_some(())?;
    let uses = named.map_or(vec![node.span()], |name| node.document.mentions(name.text()));
    let context: String = uses.iter().map(|at| at.lines().text()).collect::<Vec<_>>().join(" ");
    let scaled = |factor: f64| node.becomes((value * factor * 1e6).round() / 1e6);
    let why = |unit: &str| format!("`{}` is not in {unit}, as the values beside it are.", brief(parent.text()));
    let in_cents = scene
        .related
        .iter()
        .any(|document| pattern!(r"(?i)cents|pence|/ ?100\)\.toFixed|/ ?100:,?\.2f").is_match(document.text()));
    if any_of(&context, "percent rate tax vat") {
        found.guess(0.25, scaled(if value < 1.0 { 100.0 } else { 0.01 }), why("the right fraction"));
    } else if any_of(&context, "price total subtotal cost fee amount delivery shipping") {
        // The page quotes the same amount as money, so the constant is the amount in whole units.
        let quoted = |amount: f64| {
            scene
                .related
                .iter()
                .any(|d| ["$", "€", "£"].iter().any(|sign| !d.mentions(&format!("{sign}{amount}")).is_empty()))
        };
        match in_cents {
            true if quoted(value) || value.fract() != 0.0 => found.supported(0.9, scaled(100.0), why("cents")),
            true if value < 100.0 => found.supported(0.45, scaled(100.0), why("cents")),
            false if quoted(value / 100.0) => found.supported(0.8, scaled(0.01), why("whole units")),
            _ => {}
        }
    } else if any_of(&context, "timeout delay ttl expires duration age interval") && value < 1000.0 {
        found.guess(0.15, scaled(1000.0), why("milliseconds"));
    }
    None
}

/// A percentage is multiplied in as if it were a fraction.
fn percentage<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (left, _, right) = arithmetic(node).filter(|(_, operator, _)| operator.text() == "*")?;
    let percent = [left, right].into_iter().find(|side| any_of(side.text(), "percent pct rate"))?;
    if !node.span().lines().text().contains("100") {
        let grounds = if any_of(percent.text(), "rate") { Grounds::Guess } else { Grounds::Source };
        found.add(
            grounds,
            0.4,
            node.followed_by(" / 100"),
            format!("`{percent}` is a percentage, but is not divided by 100."),
        );
    }
    None
}

/// Numbers are sorted as text, a comparator gives a truth value, or the order is the wrong way round.
fn sort_order<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let call = node.call()?;
    let why = format!("`{}` sorts in the wrong order.", brief(node.text()));
    match (call.name.text(), call.arguments.last()) {
        ("sort" | "toSorted", None) if !node.is_python() => {
            found.guess(0.4, call.list.becomes("((a, b) => a - b)"), why)
        }
        ("sort" | "sorted", Some(last)) if node.is_python() && !node.text().contains("reverse") => {
            found.guess(0.25, last.followed_by(", reverse=True"), why)
        }
        ("sort" | "toSorted", Some(comparator)) => {
            let (left, operator, right) =
                comparator.field("body")?.binary().filter(|(_, operator, _)| listed(operator.text(), "< >"))?;
            let (first, second) = if operator.text() == ">" { (left, right) } else { (right, left) };
            found.supported(
                0.8,
                comparator.field("body")?.becomes(format!("{first} - {second}")),
                "The comparator gives true or false instead of a number.",
            );
        }
        ("localeCompare", Some(other)) => found.guess(0.25, call.receiver?.swapped_with(*other), why),
        ("reverse" | "toReversed", None) => found.guess(0.15, node.becomes(call.receiver?), why),
        ("reversed", Some(inner)) => found.guess(0.15, node.becomes(inner), why),
        ("order_by", Some(key)) => {
            let key = key.string()?;
            found.guess(0.3, key.becomes(key.text().strip_prefix('-').map_or(format!("-{key}"), str::to_owned)), why);
        }
        _ => {}
    }
    None
}
