//! Code that throws, because a value is not there or a script runs at the wrong moment.

use super::prelude::*;

pub const RULES: &[Rule] = &[
    Rule::Code("missing-fallback", missing_fallback),
    Rule::Code("null-guard", null_guard),
    Rule::Code("optional-key", optional_key),
    Rule::Code("empty-reduce", empty_reduce),
    Rule::Code("expired-event", expired_event),
    Rule::Code("lost-this", lost_this),
    Rule::Code("unclosed-bracket", unclosed_bracket),
    Rule::Scene("suggested-name", suggested_name),
    Rule::Tag("script-timing", script_timing),
    Rule::Tag("script-kind", script_kind),
    Rule::Tag("script-order", script_order),
];

/// The members that errors say were looked up on nothing.
fn missed_members<'a>(scene: &Scene<'a>) -> impl Iterator<Item = &'a str> {
    let missed = pattern!(r"(?:reading|setting) '([\w$]+)'\)|'NoneType' object has no attribute '(\w+)'");
    scene.complaints().filter_map(|text| Some(missed.captures(text)?.iter().skip(1).flatten().next()?.as_str()))
}

fn lacks_a_value(scene: &Scene) -> bool {
    ["null", "undefined", "None", "NaN"].iter().any(|word| scene.complains_of(word) || scene.shows(word))
        || scene.complains_of("not iterable")
}

/// The values that could stand in for a missing one, judged by what the code then tried to do with it.
pub fn empty_values(scene: &Scene, node: Node) -> Vec<(&'static str, f64)> {
    let used_as = |members: &str| missed_members(scene).any(|member| listed(member, members));
    let likeliest =
        if used_as("push append map filter forEach length find findIndex some reduce slice unshift sort includes")
            || scene.complains_of("iterable")
        {
            "[]"
        } else if used_as("trim strip toLowerCase lower toUpperCase upper split replace startsWith") {
            "\"\""
        } else if used_as("toFixed") || scene.shows("NaN") {
            "0"
        } else if scene.shows(node.spell("undefined", "None")) || scene.shows("null") {
            "\"\""
        } else {
            "{}"
        };
    ["[]", "{}", "0", "\"\""].map(|value| (value, if value == likeliest { 1.0 } else { 0.4 })).into()
}

/// Something that may not have been stored or sent yet is used as it comes.
fn missing_fallback<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let stored = node.calls(&["parse"]) && scene.scopes.value_of(*node.call()?.arguments.first()?).calls(&["getItem"]);
    let keyed = node.subscript().is_some_and(|(_, key)| !key.is_number() && !node.is_python());
    let asked =
        node.calls(&["get", "getItem", "match"]) && node.call()?.arguments.len() == 1 && !node.is_passed_to(&["parse"]);
    ((stored || keyed || asked) && lacks_a_value(scene)).then_some(())?;
    let parent = node.parent().filter(|parent| parent.kind != "expression_statement" && !node.fills("condition"))?;
    let why = format!("`{}` may have no value yet, and has no fallback.", brief(node.text()));
    if parent.kind.starts_with("augmented") && node.is_assigned() || parent.kind == "update_expression" {
        let step = parent.field("right").map_or("1", Node::text);
        found.supported(
            0.7 * f64::from(parent.text().contains('+')),
            parent.becomes(format!("{node} = ({node} ?? 0) + {step}")),
            why,
        );
        return None;
    }
    let operator = parent.binary().map_or("", |(_, operator, _)| operator.text());
    (!node.is_assigned() && !listed(operator, "?? || or && and === !== == != is")).then_some(())?;
    for (empty, fit) in best_few(2, empty_values(scene, node)) {
        let text = format!("{node} {} {empty}", node.spell("??", "or"));
        let text = if operator.is_empty() && !node.fills("object") { text } else { format!("({text})") };
        let (grounds, prior) = if stored { (Grounds::Source, 0.85) } else { (Grounds::Guess, 0.45) };
        found.add(grounds, prior * fit, node.becomes(text), &why);
    }
    None
}

/// An object that is rightly absent at times is used without a test. A guard also silences a misspelt name, so it
/// ranks below every rule that can find one.
fn null_guard<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let (object, property) = node.member().filter(|(object, _)| !object.text().contains("currentTarget"))?;
    missed_members(scene).any(|member| member == property.text()).then_some(())?;
    let selector = scene.scopes.value_of(object).call().and_then(|call| call.string(0)).map(Span::text);
    let given = |space, name| scene.vocabulary.get(space, name).is_some_and(|entry| !entry.given.is_empty());
    let name = selector.map(|selector| selector.trim_start_matches(['#', '.']));
    let on_another_page = name.is_some_and(|name| given(Space::Id, name) || given(Space::Class, name));
    let (grounds, prior) = match (scene.throws_at(node), on_another_page) {
        (true, true) => (Grounds::Source, 0.4),
        (true, false) => (Grounds::Guess, 0.2),
        (false, _) => (Grounds::Guess, 0.08),
    };
    let why = format!("`{}` is not always there, but is used without a test.", brief(object.text()));
    let statement = node.statement();
    let written = node.ancestors().any(|outer| outer.is_assigned()) || node.is_assigned();
    if node.is_python() {
        let test = node.ancestors().take(3).find(|outer| outer.fills("condition") && !guards::guards_access(*outer))?;
        found.add(grounds, prior, test.preceded_by(format!("{object} and ")), why);
    } else if written {
        found.add(grounds, prior, statement.preceded_by(format!("if ({object}) ")), why);
    } else {
        found.add(grounds, prior, object.followed_by("?"), why);
    }
    None
}

/// Python raises for a key that a form or a query may leave out, such as an unticked box.
fn optional_key<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let (object, key) =
        node.subscript().filter(|_| node.is_python() && !node.is_assigned() && !node.document.is_markup())?;
    let name = key.string()?.text();
    let refused = object.text().contains("request.") && scene.requests().any(|request| request.status == Some(400));
    let is_box = |tag: Tag| {
        tag.value("name") == Some(name) && tag.value("type").is_some_and(|kind| listed(kind, "checkbox radio"))
    };
    let optional = scene.tags().any(is_box) || any_of(object.text(), "args get session cookies");
    ((scene.misses(name) || refused) && !guards::guards_access(node)).then_some(())?;
    let (grounds, prior) = if optional { (Grounds::Source, 0.6) } else { (Grounds::Guess, 0.1) };
    found.add(
        grounds,
        prior,
        node.becomes(format!("{object}.get({key}, \"\")")),
        format!("`{name}` is not always in `{object}`."),
    );
    None
}

fn empty_reduce<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let call = node.call().filter(|call| call.is(&["reduce"]) && call.arguments.len() == 1)?;
    let grounds = if found.scene.complains_of("Reduce of empty") { Grounds::Browser } else { Grounds::Source };
    found.add(grounds, 0.8, call.arguments[0].followed_by(", 0"), "The sum has no value to start from.");
    None
}

/// `currentTarget` is null once the handler has yielded.
fn expired_event<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (event, property) = node.member().filter(|(_, property)| property.text() == "currentTarget")?;
    let binding = found.scene.scopes.resolve(event.text(), event.span())?;
    let handler = binding.name.function()?;
    let before = node.document.span(handler.span().start..node.statement().span().start.max(handler.span().start));
    (before.text().contains("await ") || node.function() != Some(handler)).then_some(())?;
    let why = format!("`{node}` is null by the time that it is read.");
    let grounds = if found.scene.throws_at(node) { Grounds::Browser } else { Grounds::Source };
    match handler.passed_to().and_then(|(call, _)| call.receiver).filter(|element| element.kind == "identifier") {
        Some(element) => found.add(grounds, 0.95, node.becomes(element), why),
        None => found.add(grounds, 0.8, property.becomes("target"), why),
    }
    None
}

/// A method or a plain function is handed on, and no longer runs with its object as `this`.
fn lost_this<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let uses_this = |function: &Node| function.kind != "arrow_function" && function.text().contains("this.");
    let handed_on = || node.parent_is(&["arguments", "jsx_expression"]) || node.fills("right");
    let why = || format!("`{}` is handed on without its `this`.", brief(node.text()));
    let prior = if scene.complaints().next().is_some() { 0.8 } else { 0.35 };
    if node.kind == "this" {
        let mut aliases =
            scene.scopes.visible(node.span()).filter(|it| it.value.is_some_and(|value| value.kind == "this"));
        let callback = node.function().filter(|it| it.kind == "function_expression" && it.parent_is(&["arguments"]))?;
        let alias = aliases.find(|it| it.name.function() != Some(callback))?.name;
        found.supported(
            prior + 0.1,
            node.becomes(alias),
            format!("In the callback `this` is another object than `{alias}`."),
        );
    } else if let Some((object, method)) = node.member() {
        let bound = || node.document.text().contains(&format!("{node}.bind("));
        (scene.scopes.functions_named(method.text()).iter().any(uses_this) && handed_on() && !bound()).then_some(())?;
        found.supported(prior, node.followed_by(format!(".bind({object})")), why());
    } else if node.kind == "function_expression" && uses_this(&node) && handed_on() && node.function().is_some() {
        let members = node.span().captures(pattern!(r"\bthis\.(\w+)"));
        members.iter().any(|member| !platform::has("members", member.text())).then_some(())?;
        found.supported(prior, node.followed_by(".bind(this)"), why());
    } else if node.kind == "arrow_function" && node.function().is_none() && pattern!(r"\bthis\b").is_match(node.text())
    {
        let body = node.field("body").filter(|body| body.is_block() && handed_on())?;
        let parameters: Vec<&str> = node.parameters().into_iter().map(Node::text).collect();
        let head = node.document.span(node.span().start..body.span().start);
        found.supported(
            prior,
            head.becomes(format!("function ({}) ", parameters.join(", "))),
            "An arrow function has no `this` of its own.",
        );
    }
    None
}

fn unclosed_bracket<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let failed = || ["SyntaxError", "Unexpected", "Expected"].iter().any(|word| found.scene.complains_of(word));
    let (token, place) = node.missing_tokens().into_iter().next().filter(|_| failed())?;
    found.observed(0.8, place.becomes(token), format!("A `{token}` is missing, so the file does not parse."));
    None
}

/// The error itself says which name was meant.
fn suggested_name(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let hint = pattern!(r#"['"]([\w.:/-]+)['"][^'"]*?(?:\[[^\]]*\][^'"]*)?Did you mean:? ['"`]([\w.:/-]+)"#);
    for names in scene.complaints().filter_map(|complaint| hint.captures(complaint)).take(3) {
        for place in scene.mentions(&names[1]).filter(|place| scene.throws_at(*place)) {
            found.observed(
                0.9,
                place.becomes(&names[2]),
                format!("There is no `{}`, but there is `{}`.", &names[1], &names[2]),
            );
        }
    }
    None
}

fn loaded_script<'a>(scene: &Scene<'a>, tag: Tag<'a>) -> Option<&'a str> {
    let source = tag.attribute("src").filter(|_| tag.is("script"))?.value;
    let name = source.captures(pattern!(r"[\w.-]+\.[mc]?[jt]sx?\b")).pop()?.text();
    scene.requests().any(|request| request.url.contains(name)).then_some(name)
}

/// A script runs before the elements that it looks for, or after the scripts that need it.
fn script_timing<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let name = loaded_script(scene, tag).filter(|_| tag.value("type") != Some("module"))?;
    if let Some(late) = tag.attribute("async").or(tag.attribute("defer")) {
        if scene.complains_of("is not defined") || scene.complains_of("is not a function") {
            found.supported(0.6, late.whole.removed(), format!("{name} runs after the code that needs it."));
        }
        return None;
    }
    let content_follows = tag.document.tags().any(|later| later.open().start >= tag.whole().end && !later.is("script"));
    let lookups = scene.symptoms.iter().flat_map(|symptom| &symptom.result.missed_lookups);
    let stacks = scene.symptoms.iter().flat_map(|symptom| &symptom.result.exceptions).flat_map(|error| &error.stack);
    let missed = lookups.filter_map(|lookup| lookup.location.as_ref()).chain(stacks).any(|at| at.url.contains(name));
    let exists = |hook: &&str| scene.misses(hook);
    let later_hooks: Vec<&str> = scene.tags().flat_map(Tag::hooks).filter(exists).collect();
    let why = format!("{name} runs before the page's elements exist.");
    match (content_follows && missed, later_hooks.is_empty()) {
        (true, false) => found.observed(0.85, add_attribute(tag, "defer"), why),
        (true, true) => found.guess(0.4, add_attribute(tag, "defer"), why),
        _ => {}
    }
    None
}

/// A module is loaded as a classic script, or a script whose functions the page calls as a module.
fn script_kind<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    tag.is("script").then_some(())?;
    let file = loaded_script(scene, tag).and_then(|name| scene.related.iter().find(|file| file.path().ends_with(name)));
    let text = file.map_or(tag.content().text(), |file| file.text());
    let is_module = pattern!(r"(?m)^\s*(import|export)\b|^(\S.*)?\bawait\b").is_match(text);
    match tag.attribute("type").filter(|kind| kind.value.text() == "module") {
        None if is_module && (scene.complains_of("module") || scene.complains_of("'export'")) => {
            found.observed(0.95, set_attribute(tag, "type", "module"), "A module is loaded as a classic script.");
        }
        Some(kind) if !is_module && scene.complains_of("is not defined") => {
            found.supported(
                0.7,
                kind.whole.becomes("defer"),
                "A module's functions are not global, but the page calls them.",
            );
        }
        _ => {}
    }
    None
}

/// A script stands before the one that defines what it uses.
fn script_order<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let name = loaded_script(scene, tag)?;
    let errors = scene.symptoms.iter().flat_map(|symptom| &symptom.result.exceptions);
    errors.flat_map(|error| error.stack.last()).any(|frame| frame.url.contains(name)).then_some(())?;
    let later = tag
        .document
        .tags()
        .filter(|later| later.is("script") && later.has("src") && later.open().start > tag.open().start);
    for (needed, prior) in best_few(4, later.map(|later| (later, 0.75))) {
        let between = tag.document.span(tag.whole().end..needed.whole().start).text();
        let gap = &between[between.trim_end().len()..];
        let moved = format!("{}{gap}{}{}", needed.whole(), tag.whole(), between.trim_end());
        let why = format!("{name} runs before {}, which it needs.", needed.attribute("src")?.value);
        found.supported(prior, tag.whole().through(needed.whole()).becomes(moved), why);
    }
    None
}
