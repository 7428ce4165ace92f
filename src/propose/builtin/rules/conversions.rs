//! Values that cross from one form into another: text and numbers, cases, JSON, addresses and HTML.

use super::prelude::*;
use crate::diagnose::symptom::Symptom;

functions! {
    Project: raw_output;
    Code: text_as_number, letter_case, untidy_input, decimal_places, unfilled_placeholder, address_encoding,
        missing_escape, double_escape;
}

const NUMERIC: &[&str] = &[
    "id", "count", "qty", "quantity", "price", "amount", "page", "index", "age", "number", "total", "sum", "score",
    "year", "length", "size",
];

/// Whether it reads text from a field, the page, the address, storage or a request.
fn is_outside_text(node: Node) -> bool {
    let source = pattern!(
        r"(\.(value|textContent|innerText)|\.dataset\.\w+|\b(req|request)\.(params|query|body)\.\w+|\bparams\.\w+|\b(getAttribute|getItem|prompt|val)\([^()]*\)|(?i:params|query|form|data|args|POST|GET)(\.get\([^()]*\)|\[[^\[\]]*\]))$"
    );
    let reads = node.member().is_some() || node.call().is_some() || node.subscript().is_some();
    let is_ref = || node.document.is_vue() && node.member().is_some_and(|(object, _)| object.kind == "identifier");
    reads && source.is_match(node.text()) && !node.is_assigned() && !node.fills("function") && !is_ref()
}

/// The operators and other operands that a value meets, directly or through the variable that it is put in.
fn operations<'a>(facts: &Facts<'a>, value: Node<'a>) -> Vec<(Span<'a>, Node<'a>)> {
    let variable =
        value.parent().and_then(Node::assignment).and_then(|(name, _)| facts.scopes.resolve(name.text(), name.span()));
    let uses = variable.map(|it| it.uses()).unwrap_or_default().into_iter().filter_map(|at| value.document.node_at(at));
    let operation = |operand: Node<'a>| {
        let parent = operand.parent()?;
        let added = parent.assignment().filter(|_| parent.kind.starts_with("augmented"));
        let (left, operator, right) =
            parent.binary().or(added.and_then(|(left, right)| Some((left, parent.field("operator")?.span(), right))))?;
        Some((operator, if left == operand { right } else { left }))
    };
    uses.chain([value]).filter_map(operation).collect()
}

fn text_as_number(node: Node, facts: &Facts) -> Option<Offer> {
    if node.spell(["===", "!=="], ["==", "!="]).contains(&operator_of(node)) {
        return text_as_id(node);
    }
    if !is_outside_text(node) {
        return None;
    }
    let has_default =
        |outer: &Node| outer.kind == "parenthesized_expression" || matches!(operator_of(*outer), "??" | "||" | "or");
    let value = node.ancestors().take_while(has_default).last().unwrap_or(node);
    if value.fills("object") || value.is_passed_to(&["Number", "parseInt", "parseFloat", "int", "float", "parse"]) {
        return None;
    }
    let is_number = |other: Node| {
        let value = facts.scopes.value_of(other);
        value.is_number() || (has_word(&format!("{other} {value}"), NUMERIC) && value.string().is_none())
    };
    let has_numeric_name = has_word(&format!("{} {node}", node.span().lead().rsplit(['(', ',']).next()?), NUMERIC);
    let needs_number = |(operator, other): &(Span, Node)| match operator.text() {
        "+" | "+=" => is_number(*other) || (has_numeric_name && other.string().is_none()),
        "===" | "!==" => !node.is_python() && is_number(*other),
        "-" | "*" | "/" | "<" | ">" | "<=" | ">=" | "==" | "!=" => node.is_python() && is_number(*other),
        _ => false,
    };
    let guessed = (Guess, if has_numeric_name { 0.35 } else { 0.04 });
    let (grounds, weight) = if operations(facts, value).iter().any(needs_number) { (Source, 0.7) } else { guessed };
    let convert =
        node.spell("Number", if has_word(node.text(), &["price", "amount", "rate"]) { "float" } else { "int" });
    let why = format!("`{}` is text, but is used as a number.", brief(node.text()));
    Some(grounds.offer(weight, value.becomes(format!("{convert}({})", value.unbracketed())), why))
}

/// A variable that is compared with a record's id.
fn text_as_id(comparison: Node) -> Option<Offer> {
    let (left, _, right) = comparison.binary()?;
    let is_id = |side: Node| read_of(side).is_some_and(|(_, key)| has_word(key.text(), &["id"]));
    let (_, text) =
        [(left, right), (right, left)].into_iter().find(|(id, it)| is_id(*id) && it.kind == "identifier")?;
    let why = format!("`{text}` is text, but is compared with a number.");
    Some(Guess.offer(0.2, text.wrapped(text.spell("Number(", "int("), ")"), why))
}

fn letter_case(node: Node, facts: &Facts) -> Option<Offer> {
    let search = node.call().filter(|call| call.is(&["includes", "startsWith", "indexOf", "startswith"]));
    let (one, other) = match (&search, node.binary()) {
        (Some(call), _) => (call.receiver?, *call.arguments.first()?),
        (_, Some((left, operator, right))) if matches!(operator.text(), "===" | "==" | "in") => (left, right),
        _ => return None,
    };
    if one.string().or(other.string()).is_some() || guards::guards_access(node) || facts.inputs().next().is_none() {
        return None;
    }
    let folds = pattern!(r"\.(?:to(?:Lower|Upper)Case|lower|upper|casefold)\(\)");
    let folding = |side| facts.scopes.value_of(side).span().captures(folds).pop();
    let why = format!("`{}` depends on the case of the letters.", brief(node.text()));
    match (folding(one), folding(other)) {
        (Some(fold), None) => Some(Source.offer(0.8, other.followed_by(fold), why)),
        (None, Some(fold)) => Some(Source.offer(0.8, one.followed_by(fold), why)),
        (None, None) if search.is_some() || node.text().contains(" in ") => {
            let fold = node.spell(".toLowerCase()", ".lower()");
            Some(Guess.offer(0.3, one.followed_by(fold).and(other.followed_by(fold)), why))
        }
        _ => None,
    }
}

fn untidy_input(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let is_read =
        is_outside_text(node) || (node.member().is_some() && node.text().ends_with(".value") && !node.is_assigned());
    let is_tested = node.kind == "identifier" && node.parent().is_some_and(|outer| outer.negated().is_some());
    if !(is_read || is_tested) || has_word(node.text(), &["password", "token", "csrf"]) {
        return None;
    }
    let chain = node.span().following().split([';', ',', '\n']).next()?;
    let mut offers = Vec::new();
    if facts.inputs().any(|input| input != input.trim()) && !has_word(chain, &["trim", "strip"]) {
        let why = format!("`{}` keeps the spaces around what was typed.", brief(node.text()));
        let trimmed = node.followed_by(node.spell(".trim()", ".strip()"));
        offers.push(Source.offer(if is_read { 0.6 } else { 0.3 }, trimmed, why));
    }
    let is_known = |text: String| facts.inputs().all(|input| input != text) && facts.mentions(&text).next().is_some();
    let keeps_case = is_read && !has_word(chain, &["lower", "upper"]);
    let inputs = || facts.inputs().map(str::trim).filter(|input| keeps_case && input.len() > 2);
    let why = format!("`{}` keeps the case of what was typed.", brief(node.text()));
    if inputs().any(|input| is_known(input.to_uppercase())) {
        offers.push(Guess.offer(0.4, node.followed_by(node.spell(".toUpperCase()", ".upper()")), &why));
    }
    if inputs().any(|input| is_known(input.to_lowercase())) {
        offers.push(Guess.offer(0.3, node.followed_by(node.spell(".toLowerCase()", ".lower()")), &why));
    }
    Some(offers)
}

fn decimal_places(node: Node, facts: &Facts) -> Option<Offer> {
    let digits = node.call().filter(|call| call.is(&["toFixed"])).map(|call| call.list);
    let displays = pattern!(r#"(Content|Text|HTML) = ?$|[$€£]["'] ?\+ ?$"#);
    let is_shown = node.parent_is(&["template_substitution", "jsx_expression"])
        || (node.fills("right") && displays.is_match(node.span().lead()));
    let is_text = node.string().is_some() || node.text().contains("toFixed") || node.text().contains('"');
    if digits.is_none() && (!is_shown || is_text) {
        return None;
    }
    let places = facts.symptoms.iter().find_map(wanted_places)?;
    let rewrite = match digits {
        Some(list) => list.becomes(format!("({places})")),
        None if node.binary().is_some() => node.wrapped("(", &format!(").toFixed({places})")),
        None => node.followed_by(format!(".toFixed({places})")),
    };
    Some(Source.offer(0.6, rewrite, format!("`{}` is not shown with {places} decimal places.", brief(node.text()))))
}

/// The decimal places of the expected amount, if the page shows that amount with others.
fn wanted_places(symptom: &Symptom) -> Option<usize> {
    let sought = symptom.sought_texts().into_iter().find_map(|text| pattern!(r"\d+\.(\d+)").captures(text))?;
    let amount: f64 = sought[0].parse().ok()?;
    let rounds_alike = |text: &str| {
        let places = text.split_once('.').map_or(0, |(_, rest)| rest.len()).min(sought[1].len());
        let same = text.parse().is_ok_and(|shown: f64| format!("{shown:.places$}") == format!("{amount:.places$}"));
        same && text.len() != sought[0].len()
    };
    let mut numbers = pattern!(r"\d+(\.\d+)?").find_iter(&symptom.result.page_text);
    numbers.any(|number| rounds_alike(number.as_str())).then(|| sought[1].len())
}

fn unfilled_placeholder(node: Node, facts: &Facts) -> Option<Offer> {
    let text = node.string().filter(|_| node.text().starts_with(['"', '\'']) && !node.fills("object"))?;
    let names = text.captures(node.spell(pattern!(r"\$\{\s*(\w+)"), pattern!(r"\{(\w+)")));
    let name = names.first().filter(|name| facts.scopes.knows(name.text(), text))?;
    let rewrite = if node.is_python() { node.preceded_by("f") } else { node.becomes(format!("`{text}`")) };
    Some(Source.offer(0.95, rewrite, format!("The string does not fill in `{name}`.")))
}

/// The rule's rows have the other ways to get this wrong.
fn address_encoding(node: Node, facts: &Facts) -> Option<Offer> {
    let is_inserted = node.parent_is(&["template_substitution", "interpolation"])
        || (node.fills("right") && node.parent()?.binary().is_some());
    let ends_in_address = pattern!(r#"([?&]\w+=|/)(\$?\{|["'] ?\+ ?)$"#);
    if !is_inserted || !ends_in_address.is_match(node.span().lead()) || has_word(node.text(), &["encode", "quote"]) {
        return None;
    }
    let types_special = facts.inputs().any(|input| input.contains(['&', '#', '+', '/', '?', '%']));
    let (grounds, weight) = if types_special { (Source, 0.85) } else { (Guess, 0.08) };
    let why = format!("`{}` goes into an address without being encoded.", brief(node.text()));
    Some(grounds.offer(weight, node.wrapped(node.spell("encodeURIComponent(", "quote("), ")"), why))
}

fn types_markup(facts: &Facts) -> bool {
    let sought = facts.symptoms.iter().flat_map(Symptom::sought_texts);
    facts.inputs().chain(sought).any(|text| text.contains(['<', '"', '&', '\'']))
}

fn missing_escape(node: Node, facts: &Facts) -> Option<Offer> {
    let parent = node.parent().filter(|_| types_markup(facts))?;
    let why = || format!("`{}` is written into the page as HTML.", brief(node.text()));
    if let Some((_, property)) = node.member().filter(|(_, property)| matches!(property.text(), "innerHTML" | "html")) {
        let value =
            parent.assignment().map(|(_, value)| value).or_else(|| parent.call()?.arguments.first().copied())?;
        let is_plain = !facts.scopes.value_of(value).text().contains('<') && value.text().len() > 2;
        let as_text = if property.text() == "html" { "text" } else { "textContent" };
        return is_plain.then(|| Source.offer(0.85, property.becomes(as_text), why()));
    }
    if node.kind != "identifier" && read_of(node).is_none() && !node.calls(&["str"]) {
        return None;
    }
    let inserted =
        matches!(parent.kind, "template_substitution" | "interpolation") && parent.parent()?.text().contains('<');
    let joined = node.fills("right") && parent.binary().is_some_and(|(left, ..)| left.text().contains('<'));
    let escapes = |name: &str| has_word(name, &["escape", "esc", "sanitize"]) || (node.is_python() && name == "html");
    let escape =
        facts.scopes.visible(node.span()).find(|it| escapes(it.name.text()) && it.origin != Origin::Parameter)?;
    let name = if escape.name.text() == "html" { "html.escape" } else { escape.name.text() };
    // An escape that nothing uses was most likely dropped from where values are handed to a template.
    let handed_on = escape.is_unused() && (node.calls(&["str"]) || node.fills("value"));
    (inserted || joined || handed_on).then(|| Source.offer(0.75, node.wrapped(&format!("{name}("), ")"), why()))
}

fn raw_output(facts: &Facts) -> Vec<Offer> {
    let templates = facts.suspects.iter().filter(|document| document.is_markup() && types_markup(facts));
    let switches = pattern!(r" ?\| ?(?:safe|raw)\b|<%-|\bv-html\b|\{\{\{.*?\}\}\}");
    let offer = |switch: Span| {
        let escaped = match switch.text() {
            "<%-" => "<%=",
            "v-html" => "v-text",
            text if text.starts_with('{') => &text[1..text.len() - 1],
            _ => "",
        };
        let why = format!("`{}` writes text into the page as HTML.", switch.trimmed());
        Source.offer(0.85, switch.becomes(escaped), why)
    };
    templates.flat_map(|template| template.whole().captures(switches)).map(offer).collect()
}

fn double_escape(node: Node, facts: &Facts) -> Option<Offer> {
    if let Some(call) = node.call().filter(|call| has_word(call.name.text(), &["escape", "esc"])) {
        let [text] = call.arguments[..] else { return None };
        let is_shown = |entity: &&str| facts.shows(entity) && facts.inputs().all(|input| !input.contains(entity));
        // Of two escapes, the one that writes HTML is the one to keep.
        let writes_html = node.statement().text().contains('<') || has_word(node.owner(), &["render", "template"]);
        return (["&amp;", "&lt;", "&#", "&quot;"].iter().any(is_shown) && !writes_html)
            .then(|| Browser.offer(0.7, node.becomes(text), format!("`{}` is escaped twice.", brief(text.text()))));
    }
    let (target, value) = node.assignment()?;
    let (_, property) =
        target.member().filter(|(_, property)| matches!(property.text(), "textContent" | "innerText"))?;
    let tag = *facts.scopes.value_of(value).span().captures(pattern!(r"</\w+>|<br")).first()?;
    let why = "The code's own markup is shown as text.";
    facts.shows(tag.text()).then(|| Browser.offer(0.8, property.becomes("innerHTML"), why))
}
