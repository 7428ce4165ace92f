//! Handlers that run at the wrong moment, for the wrong event or not at all.

use super::prelude::*;

functions! {
    Tag: handler_event, missing_prevent_modifier, unwired_handler;
    Code: listener_event, missing_prevent_default, missing_stop_propagation, called_handler;
}

const NOT_PREVENTED: &str = "The handler does not prevent the browser's own action.";

/// The events that this one is most often written instead of.
fn confused_with(written: &str) -> &'static [&'static str] {
    match written {
        "change" => &["input", "click"],
        "input" => &["change"],
        "keydown" => &["keyup", "input"],
        "keypress" => &["keydown", "input"],
        "keyup" => &["input", "keydown"],
        "blur" => &["input", "change"],
        "click" => &["submit", "change", "dblclick"],
        "submit" | "dblclick" | "mousedown" | "mouseover" | "mouseenter" | "touchstart" | "touchend" => &["click"],
        "popstate" => &["hashchange"],
        "hashchange" => &["popstate"],
        "load" | "ready" => &["DOMContentLoaded"],
        _ => &[],
    }
}

/// The events that a step fires at its element. A handler should listen for the first.
fn fired_by(touch: &Touch) -> &'static [&'static str] {
    match touch.action() {
        Some(Action::Click { .. }) => {
            &["click", "mousedown", "mouseup", "pointerdown", "pointerup", "focus", "mouseover", "mouseenter"]
        }
        Some(Action::DoubleClick(_)) => &["dblclick", "click", "mousedown", "mouseup", "focus"],
        Some(Action::Fill { .. }) => &["input", "focus"],
        Some(Action::Select { .. } | Action::Upload { .. }) => &["change", "input"],
        Some(Action::Check(_) | Action::Uncheck(_)) => &["change", "input", "click", "focus"],
        Some(Action::Press { .. }) => &["keydown", "keyup", "keypress", "focus"],
        Some(Action::Hover(_)) => &["mouseenter", "mouseover", "mousemove"],
        _ => &[],
    }
}

/// The events that `written` may stand for. `waits` says whether a step's element listens for it here.
fn other_events(facts: &Facts, written: &str, waits: impl Fn(&Touch) -> bool) -> Vec<(&'static str, Grounds, f64)> {
    let unheard = facts.touches.iter().filter(|touch| waits(touch) && !fired_by(touch).contains(&written));
    let mut others: Vec<_> = unheard.filter_map(|it| Some((*fired_by(it).first()?, Source, 0.9 * it.weight))).collect();
    let without_on = platform::names("events").iter().find(|event| written.strip_prefix("on") == Some(**event));
    others.extend(without_on.copied().or(platform::meant_by("events", written)).map(|event| (event, Source, 0.95)));
    let happens = |event: &&str| match *event {
        "submit" => facts.touches.iter().any(|touch| touch.tag.form().is_some()),
        "hashchange" | "popstate" | "DOMContentLoaded" => true,
        _ => facts.touches.iter().any(|touch| fired_by(touch).contains(event)),
    };
    let weight = if matches!(written, "click" | "submit" | "input") { 0.1 } else { 0.3 };
    let confused = confused_with(written).iter().copied().filter(happens).map(|event| (event, weight));
    others.extend(best_few(2, confused).into_iter().map(|(event, weight)| (event, Guess, weight)));
    others
}

fn wrong_event(written: Span, meant: &str, grounds: Grounds, weight: f64) -> Offer {
    grounds.offer(weight, written.becomes(meant), format!("The handler waits for `{written}` instead of `{meant}`."))
}

/// The event's name and the handler of `addEventListener("click", …)`, `.on("click", …)` or `.onclick = …`.
fn registration(node: Node) -> Option<(Span, Node)> {
    if let Some((target, handler)) = node.assignment() {
        let name = target.member()?.1.span();
        let event = name.text().strip_prefix("on").filter(|event| platform::has("events", event))?;
        return Some((name.slice(2..2 + event.len()), handler));
    }
    let registers = pattern!(r"^(addEventListener|\$?on|\$?delegate|listen)$");
    let call = node.call().filter(|call| registers.is_match(call.name.text()))?;
    let names = || call.arguments.iter().filter_map(|argument| argument.string());
    let event = names().find(|name| platform::has("events", name.text())).or(names().next_back())?;
    let handler =
        call.arguments.iter().rfind(|it| it.string().is_none() && !matches!(it.kind, "object" | "true" | "false"))?;
    Some((event, *handler))
}

fn listener_event(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let (event, _) = registration(node)?;
    let subject = node.descendants().find_map(Node::member).map(|(subject, _)| facts.scopes.value_of(subject).text());
    let waits = |touch: &Touch| {
        let mut names = touch.tag.hooks().chain([touch.tag.name().text()]);
        touch.element.listeners.iter().any(|it| it.distance == 0 && it.event == event.text())
            && subject.is_some_and(|subject| names.any(|name| subject.contains(name)))
    };
    let others = other_events(facts, event.text(), waits).into_iter();
    Some(others.map(|(other, grounds, weight)| wrong_event(event, other, grounds, weight)).collect())
}

fn handler_event(tag: Tag, facts: &Facts) -> Vec<Offer> {
    let is_component = tag.name().text().starts_with(char::is_uppercase);
    let names = tag.attributes().filter(|_| !is_component).map(|attribute| attribute.name);
    let mut offers = Vec::new();
    for event in names.flat_map(|name| name.captures(pattern!(r"^(?:on|@|v-on:)([A-Za-z]+)"))) {
        let (written, is_react) =
            (event.text().to_lowercase().replace("doubleclick", "dblclick"), tag.document.is_jsx());
        let fires_anyway = is_react && written == "change";
        for (other, grounds, weight) in other_events(facts, &written, |touch| touch.tag == tag && !fires_anyway) {
            let name = if is_react { name_in_react(other) } else { Some(other) };
            offers.extend(name.map(|name| wrong_event(event, name, grounds, weight)));
        }
    }
    offers
}

/// What follows `on` in React's attribute for a browser's event.
fn name_in_react(event: &str) -> Option<&'static str> {
    match event {
        "input" => Some("Change"),
        "dblclick" => Some("DoubleClick"),
        _ => platform::names("react-attributes").iter().map(|it| &it[2..]).find(|it| it.eq_ignore_ascii_case(event)),
    }
}

/// The function that handles one of these events here, whether registered in code or given in JSX.
fn handler_of<'a>(facts: &Facts<'a>, node: Node<'a>, events: &[&str]) -> Option<Node<'a>> {
    let in_jsx = || {
        let [name, value] = node.children()[..] else { return None };
        Some((name.span().captures(pattern!(r"^on(\w+)")).pop()?, value.first_child()?))
    };
    let registered = if node.kind == "jsx_attribute" { in_jsx() } else { registration(node) };
    let (_, handler) = registered.filter(|(event, _)| events.contains(&&*event.text().to_lowercase()))?;
    let name = handler.member().map_or(handler, |(_, method)| method);
    if handler.is_function() { Some(handler) } else { facts.scopes.functions_named(name.text()).first().copied() }
}

/// Makes a call on the event the first thing that a handler does.
fn call_on_event(handler: Node, method: &str) -> Option<Rewrite> {
    let body = handler.field("body").filter(|body| !body.text().contains(method))?;
    let (name, declared) = match handler.parameters().first() {
        Some(parameter) => (parameter.text().split(':').next()?, Rewrite::default()),
        None => ("event", handler.field("parameters")?.becomes("(event)")),
    };
    let call = format!("{name}.{method}();");
    let called =
        if body.is_block() { body.first_child()?.add_above(call) } else { body.wrapped(&format!("{{ {call} "), "; }") };
    Some(declared.and(called))
}

/// Whether a step that used a form or a link made the browser load a page.
fn reloaded(facts: &Facts) -> bool {
    facts.touches.iter().any(|Touch { tag, symptom, step, .. }| {
        let stays = tag.form().is_some() || tag.is("form") || tag.value("href").is_some_and(|href| href.len() < 2);
        stays && symptom.result.requests.iter().any(|it| it.step == *step && it.resource == "document")
    })
}

fn missing_prevent_default(node: Node, facts: &Facts) -> Option<Offer> {
    let (handler, grounds, weight) = match handler_of(facts, node, &["submit", "dragover", "drop"]) {
        Some(handler) if reloaded(facts) => (handler, Source, 0.95),
        Some(handler) => (handler, Guess, 0.2),
        None if reloaded(facts) || facts.touches.iter().any(|touch| touch.tag.is("a")) => {
            (handler_of(facts, node, &["click", "keydown", "keypress"])?, Guess, 0.4)
        }
        None => return None,
    };
    Some(grounds.offer(weight, call_on_event(handler, "preventDefault")?, NOT_PREVENTED))
}

fn missing_prevent_modifier(form: Tag, facts: &Facts) -> Option<Offer> {
    let handler = form.attributes().find(|attribute| matches!(attribute.name.text(), "@submit" | "v-on:submit"))?;
    reloaded(facts).then(|| Source.offer(0.95, handler.name.followed_by(".prevent"), NOT_PREVENTED))
}

fn missing_stop_propagation(node: Node, facts: &Facts) -> Option<Offer> {
    let is_heard_twice = |touch: &Touch| {
        let clicks = touch.element.listeners.iter().filter(|it| it.event == "click");
        let mut own = clicks.filter(|it| !it.location.url.contains("node_modules"));
        touch.is_click() && own.clone().any(|it| it.distance == 0) && own.any(|it| it.distance > 0)
    };
    let handler = handler_of(facts, node, &["click"]).filter(|_| facts.touches.iter().any(is_heard_twice))?;
    Some(Guess.offer(0.3, call_on_event(handler, "stopPropagation")?, "The click also reaches a handler further out."))
}

fn called_handler(node: Node, facts: &Facts) -> Option<Offer> {
    let call = node.call()?;
    let registered = node.ancestors().take(2).filter_map(registration).any(|(_, handler)| handler == node);
    let scheduled = node.passed_to().is_some_and(|(outer, place)| {
        place == 0 && outer.is(&["setTimeout", "setInterval", "then", "requestAnimationFrame"])
    });
    let in_jsx = node.parent_is(&["jsx_expression"]) && pattern!(r"\bon[A-Z]\w+=\{$").is_match(node.span().lead());
    let returns_function = pattern!(r"(return|=>)\s*(async\s*)?(function\b|\(?[\w, .]*\)?\s*=>)");
    let makes_handler = || {
        (call.is(&["bind", "debounce", "throttle", "handleSubmit"]) && !call.arguments.is_empty())
            || facts.scopes.functions_named(call.name.text()).iter().any(|it| returns_function.is_match(it.text()))
    };
    if !(registered || scheduled || in_jsx) || makes_handler() {
        return None;
    }
    let is_bare = call.arguments.is_empty() && call.receiver.is_none();
    let rewrite = if is_bare { call.list.becomes("") } else { node.preceded_by("() => ") };
    Some(Source.offer(0.95, rewrite, format!("`{}` is called at once, instead of being handed over.", call.name)))
}

fn unwired_handler(tag: Tag, facts: &Facts) -> Option<Vec<Offer>> {
    let touch = facts.touch(tag).filter(|touch| touch.element.listeners.iter().all(|it| it.distance > 0))?;
    let event = *fired_by(touch).first()?;
    let submitted = tag.form().filter(|_| tag.is("button") && tag.value("type") != Some("button"));
    let (tag, event) = submitted.map_or((tag, event), |form| (form, "submit"));
    let bindings = facts.suspects.iter().flat_map(|document| facts.scopes.in_file(document));
    let unused = bindings.filter(|it| {
        !it.name.is_python() && it.is_unused() && (it.origin == Origin::Function || it.name.text().starts_with("on"))
    });
    let purpose = format!("{} {} {event}", touch.element.text, tag.hooks().collect::<Vec<_>>().join(" "));
    let scored = unused.map(|it| (it.name, 0.4 + 0.5 * f64::from(share_a_word(it.name.text(), &purpose))));
    Some(nearest(2, scored, |name, weight| {
        let why = format!("Nothing connects `{name}` to its <{}>.", tag.name());
        Some(Source.offer(weight * touch.weight, wire(tag, event, name)?, why))
    }))
}

fn wire(tag: Tag, event: &str, handler: Node) -> Option<Rewrite> {
    let same_file = handler.document.path() == tag.document.path();
    Some(if tag.document.is_jsx() && same_file {
        let event = if event == "input" { "change" } else { event };
        add_attribute(tag, &format!("on{}{}={{{handler}}}", event[..1].to_uppercase(), &event[1..]))
    } else if tag.document.is_vue() && same_file {
        add_attribute(tag, &format!("@{event}{}=\"{handler}\"", if event == "submit" { ".prevent" } else { "" }))
    } else {
        let element = format!("document.getElementById(\"{}\")", tag.value("id")?);
        handler.statement().add_below(format!("{element}.addEventListener(\"{event}\", {handler});"))
    })
}
