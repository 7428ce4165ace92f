//! Code that throws, because a value is not there or a script runs at the wrong moment.

use super::prelude::*;

functions! {
    Project: suggested_name;
    Tag: script_timing, script_kind, script_order;
    Code: missing_fallback, null_guard, optional_key, expired_event, lost_this, unclosed_bracket;
}

#[rustfmt::skip]
const LIST_MEMBERS: &[&str] = &[
    "push", "append", "map", "filter", "forEach", "length", "find", "findIndex", "some", "reduce", "slice", "unshift",
    "sort", "includes",
];
const TEXT_MEMBERS: &[&str] =
    &["trim", "strip", "toLowerCase", "lower", "toUpperCase", "upper", "split", "replace", "startsWith"];

/// The members that errors say were looked up on nothing.
fn missed_members<'a>(facts: &Facts<'a>) -> impl Iterator<Item = &'a str> {
    let missed = pattern!(r"(?:reading|setting) '([\w$]+)'\)|'NoneType' object has no attribute '(\w+)'");
    facts.errors().filter_map(|text| Some(missed.captures(text)?.iter().skip(1).flatten().next()?.as_str()))
}

fn lacks_a_value(facts: &Facts) -> bool {
    ["null", "undefined", "None", "NaN"].iter().any(|word| facts.error_says(word) || facts.shows(word))
        || facts.error_says("not iterable")
}

/// The values that could stand in for a missing one, judged by what the code then tried to do with it.
pub fn empty_values(facts: &Facts, node: Node) -> Vec<(&'static str, f64)> {
    let used_as = |members: &[&str]| missed_members(facts).any(|member| members.contains(&member));
    let signs = [
        ("[]", used_as(LIST_MEMBERS) || facts.error_says("iterable")),
        ("\"\"", used_as(TEXT_MEMBERS)),
        ("0", used_as(&["toFixed"]) || facts.shows("NaN")),
        ("\"\"", facts.shows(node.spell("undefined", "None")) || facts.shows("null")),
    ];
    let likeliest = signs.into_iter().find(|(_, seen)| *seen).map_or("{}", |(value, _)| value);
    ["[]", "{}", "0", "\"\""].map(|value| (value, if value == likeliest { 1.0 } else { 0.4 })).into()
}

fn missing_fallback(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let stored = node.calls(&["parse"]) && facts.scopes.value_of(*node.call()?.arguments.first()?).calls(&["getItem"]);
    let keyed = node.subscript().is_some_and(|(_, key)| !key.is_number() && !node.is_python());
    let asked =
        node.calls(&["get", "getItem", "match"]) && node.call()?.arguments.len() == 1 && !node.is_passed_to(&["parse"]);
    if !(stored || keyed || asked) || !lacks_a_value(facts) || node.fills("condition") {
        return None;
    }
    let parent = node.parent().filter(|parent| parent.kind != "expression_statement")?;
    let why = format!("`{}` may have no value yet, and has no fallback.", brief(node.text()));
    if (parent.kind.starts_with("augmented") && node.is_assigned()) || parent.kind == "update_expression" {
        let counted = format!("{node} = ({node} ?? 0) + {}", parent.field("right").map_or("1", Node::text));
        return parent.text().contains('+').then(|| vec![Source.offer(0.7, parent.becomes(counted), why)]);
    }
    let operator = operator_of(parent);
    if node.is_assigned() || matches!(operator, "??" | "||" | "or" | "&&" | "and" | "===" | "!==" | "==" | "!=" | "is")
    {
        return None;
    }
    let (grounds, weight) = if stored { (Source, 0.85) } else { (Guess, 0.45) };
    Some(nearest(2, empty_values(facts, node), |empty, fit| {
        let text = format!("{node} {} {empty}", node.spell("??", "or"));
        let text = if operator.is_empty() && !node.fills("object") { text } else { format!("({text})") };
        grounds.offer(weight * fit, node.becomes(text), &why)
    }))
}

/// A guard also silences a misspelt name, so it ranks below every rule that can find one.
fn null_guard(node: Node, facts: &Facts) -> Option<Offer> {
    let (object, property) = node.member()?;
    if object.text().contains("currentTarget") || missed_members(facts).all(|member| member != property.text()) {
        return None;
    }
    let selector = facts.scopes.value_of(object).call().and_then(|call| call.string(0));
    let name = selector.map_or("", |selector| selector.text().trim_start_matches(['#', '.']));
    let on_another_page = [Space::Id, Space::Class].iter().any(|space| facts.vocabulary.is_given(*space, name));
    let (grounds, weight) = match (facts.throws_at(node), on_another_page) {
        (true, true) => (Source, 0.4),
        (true, false) => (Guess, 0.2),
        (false, _) => (Guess, 0.08),
    };
    let rewrite = if node.is_python() {
        let test = node.ancestors().take(3).find(|outer| outer.fills("condition") && !guards::guards_access(*outer))?;
        test.preceded_by(format!("{object} and "))
    } else if node.is_assigned() || node.ancestors().any(Node::is_assigned) {
        node.statement().preceded_by(format!("if ({object}) "))
    } else {
        object.followed_by("?")
    };
    let why = format!("`{}` is not always there, but is used without a test.", brief(object.text()));
    Some(grounds.offer(weight, rewrite, why))
}

fn optional_key(node: Node, facts: &Facts) -> Option<Offer> {
    let (object, key) =
        node.subscript().filter(|_| node.is_python() && !node.is_assigned() && !node.document.is_markup())?;
    let refused = object.text().contains("request.") && facts.requests().any(|request| request.status == Some(400));
    let name = key.string().filter(|name| (facts.misses(name.text()) || refused) && !guards::guards_access(node))?;
    let is_box =
        |tag: Tag| tag.value("name") == Some(name.text()) && matches!(tag.value("type"), Some("checkbox" | "radio"));
    let is_optional = facts.tags().any(is_box) || has_word(object.text(), &["args", "get", "session", "cookies"]);
    let (grounds, weight) = if is_optional { (Source, 0.6) } else { (Guess, 0.1) };
    let why = format!("`{name}` is not always in `{object}`.");
    Some(grounds.offer(weight, node.becomes(format!("{object}.get({key}, \"\")")), why))
}

fn expired_event(node: Node, facts: &Facts) -> Option<Offer> {
    let (event, property) = node.member().filter(|(_, property)| property.text() == "currentTarget")?;
    let handler = facts.scopes.binding_of(event)?.name.function()?;
    let before = node.document.span(handler.span().start..node.statement().span().start.max(handler.span().start));
    if !before.text().contains("await ") && node.function() == Some(handler) {
        return None;
    }
    let element = handler.passed_to().and_then(|(call, _)| call.receiver).filter(|it| it.kind == "identifier");
    let (weight, rewrite) = element.map_or((0.8, property.becomes("target")), |element| (0.95, node.becomes(element)));
    let why = format!("`{node}` is null by the time that it is read.");
    Some(Browser.only_if(facts.throws_at(node)).offer(weight, rewrite, why))
}

fn lost_this(node: Node, facts: &Facts) -> Option<Offer> {
    let weight = if facts.errors().next().is_some() { 0.8 } else { 0.35 };
    if node.kind == "this" {
        let callback = node.function().filter(|it| it.kind == "function_expression" && it.parent_is(&["arguments"]))?;
        let mut aliases = facts.scopes.visible(node.span()).filter(|it| it.value.is_some_and(|it| it.kind == "this"));
        let alias = aliases.find(|it| it.name.function() != Some(callback))?.name;
        let why = format!("In the callback `this` is another object than `{alias}`.");
        return Some(Source.offer(weight + 0.1, node.becomes(alias), why));
    }
    if !node.parent_is(&["arguments", "jsx_expression"]) && !node.fills("right") {
        return None;
    }
    let why = format!("`{}` is handed on without its `this`.", brief(node.text()));
    if let Some((object, method)) = node.member() {
        let uses_this = |function: &Node| function.kind != "arrow_function" && function.text().contains("this.");
        let is_bound = || node.document.text().contains(&format!("{node}.bind("));
        (facts.scopes.functions_named(method.text()).iter().any(uses_this) && !is_bound())
            .then(|| Source.offer(weight, node.followed_by(format!(".bind({object})")), why))
    } else if node.kind == "function_expression" && node.function().is_some() {
        let members = node.span().captures(pattern!(r"\bthis\.(\w+)"));
        let uses_own_member = members.iter().any(|member| !platform::has("members", member.text()));
        uses_own_member.then(|| Source.offer(weight, node.followed_by(".bind(this)"), why))
    } else if node.kind == "arrow_function" && node.function().is_none() {
        let body = node.field("body").filter(|body| body.is_block() && pattern!(r"\bthis\b").is_match(node.text()))?;
        let parameters: Vec<&str> = node.parameters().into_iter().map(Node::text).collect();
        let head = node.document.span(node.span().start..body.span().start);
        let rewrite = head.becomes(format!("function ({}) ", parameters.join(", ")));
        Some(Source.offer(weight, rewrite, "An arrow function has no `this` of its own."))
    } else {
        None
    }
}

fn unclosed_bracket(node: Node, facts: &Facts) -> Option<Offer> {
    let failed = || ["SyntaxError", "Unexpected", "Expected"].iter().any(|word| facts.error_says(word));
    let (token, place) = node.missing_tokens().into_iter().next().filter(|_| failed())?;
    Some(Browser.offer(0.8, place.becomes(token), format!("A `{token}` is missing, so the file does not parse.")))
}

fn suggested_name(facts: &Facts) -> Vec<Offer> {
    let hint = pattern!(r#"['"]([\w.:/-]+)['"][^'"]*?(?:\[[^\]]*\][^'"]*)?Did you mean:? ['"`]([\w.:/-]+)"#);
    let mut offers = Vec::new();
    for (_, [written, meant]) in facts.errors().filter_map(|error| Some(hint.captures(error)?.extract())).take(3) {
        let why = format!("There is no `{written}`, but there is `{meant}`.");
        let places = facts.mentions(written).filter(|place| facts.throws_at(*place));
        offers.extend(places.map(|place| Browser.offer(0.9, place.becomes(meant), &why)));
    }
    offers
}

/// The file name in a script's tag, if a failed journey loaded it.
fn loaded_script<'a>(facts: &Facts, tag: Tag<'a>) -> Option<&'a str> {
    let source = tag.attribute("src").filter(|_| tag.is("script"))?.value;
    let name = source.captures(pattern!(r"[\w.-]+\.[mc]?[jt]sx?\b")).pop()?.text();
    facts.requests().any(|request| request.url.contains(name)).then_some(name)
}

fn script_timing(tag: Tag, facts: &Facts) -> Option<Offer> {
    let name = loaded_script(facts, tag).filter(|_| tag.value("type") != Some("module"))?;
    if let Some(late) = tag.attribute("async").or(tag.attribute("defer")) {
        return (facts.error_says("is not defined") || facts.error_says("is not a function"))
            .then(|| Source.offer(0.6, late.whole.removed(), format!("{name} runs after the code that needs it.")));
    }
    let content_follows = tag.document.tags().any(|later| later.open().start >= tag.whole().end && !later.is("script"));
    let lookups = facts.symptoms.iter().flat_map(|symptom| &symptom.result.missed_lookups);
    let mut failed_at = lookups.flat_map(|it| &it.location).chain(facts.exceptions().flat_map(|error| &error.stack));
    let missed_an_element = facts.tags().flat_map(Tag::hooks).any(|hook| facts.misses(hook));
    let (grounds, weight) = if missed_an_element { (Browser, 0.85) } else { (Guess, 0.4) };
    let why = format!("{name} runs before the page's elements exist.");
    (content_follows && failed_at.any(|at| at.url.contains(name)))
        .then(|| grounds.offer(weight, add_attribute(tag, "defer"), why))
}

fn script_kind(tag: Tag, facts: &Facts) -> Option<Offer> {
    if !tag.is("script") {
        return None;
    }
    let file = loaded_script(facts, tag).and_then(|name| facts.related.iter().find(|file| file.path().ends_with(name)));
    let text = file.map_or(tag.content().text(), |file| file.text());
    let is_module = pattern!(r"(?m)^\s*(import|export)\b|^(\S.*)?\bawait\b").is_match(text);
    match tag.attribute("type").filter(|kind| kind.value.text() == "module") {
        None if is_module && (facts.error_says("module") || facts.error_says("'export'")) => {
            Some(Browser.offer(0.95, set_attribute(tag, "type", "module"), "A module is loaded as a classic script."))
        }
        Some(kind) if !is_module && facts.error_says("is not defined") => {
            let why = "A module's functions are not global, but the page calls them.";
            Some(Source.offer(0.7, kind.whole.becomes("defer"), why))
        }
        _ => None,
    }
}

fn script_order(tag: Tag, facts: &Facts) -> Option<Vec<Offer>> {
    let throws = |name: &&str| facts.exceptions().flat_map(|error| error.stack.last()).any(|at| at.url.contains(name));
    let name = loaded_script(facts, tag).filter(throws)?;
    let later = tag.document.tags().filter(|it| it.is("script") && it.has("src") && it.open().start > tag.open().start);
    Some(nearest(4, later.map(|later| (later, 0.75)), |needed, weight| {
        let between = tag.document.span(tag.whole().end..needed.whole().start).text();
        let gap = &between[between.trim_end().len()..];
        let moved = format!("{}{gap}{}{}", needed.whole(), tag.whole(), between.trim_end());
        let why = format!("{name} runs before {}, which it needs.", needed.attribute("src")?.value);
        Some(Source.offer(weight, tag.whole().through(needed.whole()).becomes(moved), why))
    }))
}
