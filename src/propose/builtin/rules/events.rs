//! Handlers that run at the wrong moment, for the wrong event or not at all.

use super::prelude::*;

pub const RULES: &[Rule] = &[
    Rule::Code("listener-event", listener_event),
    Rule::Tag("handler-event", handler_event),
    Rule::Code("missing-prevent-default", missing_prevent_default),
    Rule::Tag("missing-prevent-modifier", missing_prevent_modifier),
    Rule::Code("missing-stop-propagation", missing_stop_propagation),
    Rule::Code("called-handler", called_handler),
    Rule::Code("single-use-listener", single_use_listener),
    Rule::Tag("unwired-handler", unwired_handler),
];

/// Each event with those that it is most often written instead of.
const CONFUSED: &[(&str, &str)] = &[
    ("change", "input click"),
    ("input", "change"),
    ("keydown", "keyup input"),
    ("keypress", "keydown input"),
    ("keyup", "input keydown"),
    ("blur", "input change"),
    ("click", "submit change dblclick"),
    ("submit", "click"),
    ("dblclick mousedown mouseover mouseenter touchstart touchend", "click"),
    ("popstate", "hashchange"),
    ("hashchange", "popstate"),
    ("load ready", "DOMContentLoaded"),
];

/// The events that a step fires at its element, the one that a handler should listen for first.
fn fired_by(touch: &Touch) -> &'static str {
    match touch.action() {
        Some(Action::Click { .. }) => "click mousedown mouseup pointerdown pointerup focus mouseover mouseenter",
        Some(Action::DoubleClick(_)) => "dblclick click mousedown mouseup focus",
        Some(Action::Fill { .. }) => "input focus",
        Some(Action::Select { .. } | Action::Upload { .. }) => "change input",
        Some(Action::Check(_) | Action::Uncheck(_)) => "change input click focus",
        Some(Action::Press { .. }) => "keydown keyup keypress focus",
        Some(Action::Hover(_)) => "mouseenter mouseover mousemove",
        _ => "",
    }
}

/// The events that `written` may stand for. `waits` says whether a step's element listens for it here.
fn other_events<'a>(
    scene: &Scene<'a>,
    written: &str,
    waits: impl Fn(&Touch<'a>) -> bool,
) -> Vec<(&'static str, Grounds, f64)> {
    let mut others = Vec::new();
    for touch in scene.touches.iter().filter(|touch| waits(touch) && !listed(written, fired_by(touch))) {
        others.extend(
            fired_by(touch).split_whitespace().next().map(|event| (event, Grounds::Source, 0.9 * touch.weight)),
        );
    }
    let without_on = platform::names("events").iter().find(|event| written.strip_prefix("on") == Some(**event));
    others.extend(
        without_on.copied().or(platform::meant_by("events", written)).map(|event| (event, Grounds::Source, 0.95)),
    );
    let confused =
        CONFUSED.iter().filter(|(events, _)| listed(written, events)).flat_map(|(_, meant)| meant.split(' '));
    let happens = |event: &&str| match *event {
        "submit" => scene.touches.iter().any(|touch| touch.tag.form().is_some()),
        "hashchange" | "popstate" | "DOMContentLoaded" => true,
        _ => scene.touches.iter().any(|touch| listed(event, fired_by(touch))),
    };
    let usual = if listed(written, "click submit input") { 0.1 } else { 0.3 };
    others.extend(
        best_few(2, confused.filter(happens).map(|event| (event, usual)))
            .into_iter()
            .map(|(event, prior)| (event, Grounds::Guess, prior)),
    );
    others
}

/// The event's name and the handler of `addEventListener("click", …)`, `.on("click", …)` or `.onclick = …`.
fn registration(node: Node) -> Option<(Span, Node)> {
    if let Some((target, handler)) = node.assignment() {
        let name = target.member()?.1.span();
        return (name.text().starts_with("on") && platform::has("events", &name.text()[2..]))
            .then(|| (name.slice(2..name.text().len()), handler));
    }
    let call = node
        .call()
        .filter(|call| pattern!(r"^(addEventListener|\$?on|\$?delegate|listen)$").is_match(call.name.text()))?;
    let names = || call.arguments.iter().filter_map(|argument| argument.string());
    let event = names().find(|name| platform::has("events", name.text())).or(names().next_back())?;
    Some((event, *call.arguments.iter().rfind(|it| it.string().is_none() && !listed(it.kind, "object true false"))?))
}

fn listener_event<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let (event, _) = registration(node)?;
    let subject = node.descendants().find_map(Node::member).map(|(subject, _)| scene.scopes.value_of(subject).text());
    let waits = |touch: &Touch| {
        let listens = touch.element.listeners.iter().any(|it| it.distance == 0 && it.event == event.text());
        listens
            && touch
                .tag
                .hooks()
                .chain([touch.tag.name().text()])
                .any(|hook| subject.is_some_and(|subject| subject.contains(hook)))
    };
    for (other, grounds, prior) in other_events(scene, event.text(), waits) {
        found.add(
            grounds,
            prior,
            event.becomes(other),
            format!("The handler waits for `{event}` instead of `{other}`."),
        );
    }
    None
}

/// The same for `onclick`, `onClick` and `@click` in markup.
fn handler_event<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let component = tag.name().text().starts_with(char::is_uppercase);
    for attribute in tag.attributes().filter(|_| !component) {
        let Some(&event) = attribute.name.captures(pattern!(r"^(?:on|@|v-on:)([A-Za-z]+)")).first() else { continue };
        let react = tag.document.is_jsx();
        // React's `onChange` is the browser's `input`.
        let written = event.text().to_lowercase().replace("doubleclick", "dblclick");
        let fires_anyway = react && written == "change";
        for (other, grounds, prior) in other_events(found.scene, &written, |touch| touch.tag == tag && !fires_anyway) {
            let name = match other {
                "input" if react => "Change".to_owned(),
                "dblclick" if react => "DoubleClick".to_owned(),
                _ if react => {
                    platform::names("react-attributes").iter().find(|name| name[2..].eq_ignore_ascii_case(other))?[2..]
                        .to_owned()
                }
                _ => other.to_owned(),
            };
            found.add(
                grounds,
                prior,
                event.becomes(&name),
                format!("The handler waits for `{event}` instead of `{name}`."),
            );
        }
    }
    None
}

/// The functions that handle an event here, whether registered in code or given in JSX.
fn handler_of<'a>(scene: &Scene<'a>, node: Node<'a>, events: &str) -> Option<Node<'a>> {
    let in_jsx = || {
        let [name, value] = node.children()[..] else { return None };
        Some((name.span().captures(pattern!(r"^on(\w+)")).pop()?, value.first_child()?))
    };
    let (event, handler) = if node.kind == "jsx_attribute" { in_jsx()? } else { registration(node)? };
    listed(&event.text().to_lowercase(), events).then_some(())?;
    let name = handler.member().map_or(handler, |(_, method)| method);
    Some(handler).filter(|it| it.is_function()).or_else(|| scene.scopes.functions_named(name.text()).first().copied())
}

/// Makes a call on the event the first thing that a handler does.
fn call_on_event(handler: Node, method: &str) -> Option<Rewrite> {
    let body = handler.field("body").filter(|body| !body.text().contains(method))?;
    let (name, declared) = match handler.parameters().first() {
        Some(parameter) => (parameter.text().split(':').next()?, Rewrite::default()),
        None => ("event", handler.field("parameters")?.becomes("(event)")),
    };
    let call = format!("{name}.{method}();");
    Some(declared.and(if body.is_block() {
        body.first_child()?.after_line(call)
    } else {
        body.wrapped(&format!("{{ {call} "), "; }")
    }))
}

/// Whether a step that used a form or a link made the browser load a page.
fn reloaded(scene: &Scene) -> bool {
    let loads = |touch: &Touch| {
        touch.symptom.result.requests.iter().any(|it| it.step == touch.step && it.resource == "document")
    };
    scene.touches.iter().any(|touch| {
        loads(touch)
            && (touch.tag.form().is_some()
                || touch.tag.is("form")
                || touch.tag.value("href").is_some_and(|href| href.len() < 2))
    })
}

/// The script handles a form or a link, and the browser then handles it too.
fn missing_prevent_default<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let why = "The handler does not prevent the browser's own action.";
    if let Some(handler) = handler_of(scene, node, "submit dragover drop") {
        let grounds = if reloaded(scene) { Grounds::Source } else { Grounds::Guess };
        found.add(grounds, if reloaded(scene) { 0.95 } else { 0.2 }, call_on_event(handler, "preventDefault")?, why);
    } else if reloaded(scene) || scene.touches.iter().any(|touch| touch.tag.is("a")) {
        found.guess(0.4, call_on_event(handler_of(scene, node, "click keydown keypress")?, "preventDefault")?, why);
    }
    None
}

fn missing_prevent_modifier<'a>(form: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let handler = form.attributes().find(|attribute| listed(attribute.name.text(), "@submit v-on:submit"))?;
    reloaded(found.scene).then(|| {
        found.supported(
            0.95,
            handler.name.followed_by(".prevent"),
            "The handler does not prevent the browser's own action.",
        )
    })
}

/// A click also reaches a handler further out, which undoes it.
fn missing_stop_propagation<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let handler = handler_of(scene, node, "click")?;
    let heard_at = |touch: &Touch, own: bool| {
        touch
            .element
            .listeners
            .iter()
            .any(|it| it.event == "click" && (it.distance == 0) == own && !it.location.url.contains("node_modules"))
    };
    scene
        .touches
        .iter()
        .any(|touch| touch.is_click() && heard_at(touch, true) && heard_at(touch, false))
        .then_some(())?;
    found.guess(0.3, call_on_event(handler, "stopPropagation")?, "The click also reaches a handler further out.");
    None
}

/// A handler is called while it is being registered.
fn called_handler<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let call = node
        .call()
        .filter(|call| !call.is(&["bind", "debounce", "throttle", "handleSubmit"]) || call.arguments.is_empty())?;
    let registered = node.ancestors().take(2).filter_map(registration).any(|(_, handler)| handler == node);
    let scheduled = node.passed_to().is_some_and(|(outer, place)| {
        place == 0 && outer.is(&["setTimeout", "setInterval", "then", "requestAnimationFrame"])
    });
    let in_jsx = node.parent_is(&["jsx_expression"]) && pattern!(r"\bon[A-Z]\w+=\{$").is_match(node.span().lead());
    let makes_handler = |function: &Node| {
        pattern!(r"(return|=>)\s*(async\s*)?(function\b|\(?[\w, .]*\)?\s*=>)").is_match(function.text())
    };
    ((registered || scheduled || in_jsx)
        && !found.scene.scopes.functions_named(call.name.text()).iter().any(makes_handler))
    .then_some(())?;
    let rewrite = if call.arguments.is_empty() && call.receiver.is_none() {
        call.list.becomes("")
    } else {
        node.preceded_by("() => ")
    };
    found.supported(0.95, rewrite, format!("`{}` is called at once, instead of being handed over.", call.name));
    None
}

fn single_use_listener<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let call = node.call().filter(|call| call.is(&["addEventListener"]))?;
    let [_, handler, options] = call.arguments[..] else { return None };
    let rest = node.document.span(handler.span().end..options.span().end);
    options
        .text()
        .contains("once")
        .then(|| found.supported(0.6, rest.becomes(""), "The handler runs only the first time."))
}

/// A control has no handler, and the script has a function that nothing uses.
fn unwired_handler<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let touch = scene.touch(tag).filter(|touch| touch.element.listeners.iter().all(|it| it.distance > 0))?;
    let event = fired_by(touch).split_whitespace().next()?;
    let (tag, event) = tag
        .form()
        .filter(|_| tag.is("button") && tag.value("type") != Some("button"))
        .map_or((tag, event), |form| (form, "submit"));
    let bindings = scene.suspects.iter().flat_map(|document| scene.scopes.in_file(document));
    let idle = bindings.filter(|it| {
        !it.name.is_python() && it.is_unused() && (it.origin == Origin::Function || it.name.text().starts_with("on"))
    });
    let said = format!("{} {} {event}", touch.element.text, tag.hooks().collect::<Vec<_>>().join(" "));
    for (binding, prior) in
        best_few(2, idle.map(|it| (it, 0.4 + 0.5 * f64::from(any_of(it.name.text(), &words::split(&said).join(" "))))))
    {
        let (name, same_file) = (binding.name, binding.name.document.path() == tag.document.path());
        let rewrite = if tag.document.is_jsx() && same_file {
            let event = if event == "input" { "change" } else { event };
            add_attribute(tag, &format!("on{}{}={{{name}}}", event[..1].to_uppercase(), &event[1..]))
        } else if tag.document.is_vue() && same_file {
            add_attribute(tag, &format!("@{event}{}=\"{name}\"", if event == "submit" { ".prevent" } else { "" }))
        } else {
            name.statement().then_line(format!(
                "document.getElementById(\"{}\").addEventListener(\"{event}\", {name});",
                tag.value("id")?
            ))
        };
        found.supported(prior * touch.weight, rewrite, format!("Nothing connects `{name}` to its <{}>.", tag.name()));
    }
    None
}
