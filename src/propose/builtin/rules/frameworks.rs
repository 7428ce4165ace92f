//! State and bindings that React and Vue do not notice.

use super::prelude::*;

pub const RULES: &[Rule] = &[
    Rule::Code("mutated-state", mutated_state),
    Rule::Code("stale-update", stale_update),
    Rule::Code("missing-spread", missing_spread),
    Rule::Code("missing-dependency", missing_dependency),
    Rule::Tag("position-as-key", position_as_key),
    Rule::Tag("one-way-field", one_way_field),
    Rule::Code("ref-value", ref_value),
    Rule::Code("frozen-value", frozen_value),
    Rule::Tag("unbound-attribute", unbound_attribute),
];

/// The two names of the `const [value, setValue] = useState(…)` that declares a variable.
fn state_pair<'a>(scene: &Scene<'a>, name: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
    let pair = (name.kind == "identifier").then(|| scene.scopes.resolve(name.text(), name.span()))??.name.parent()?;
    let [value, setter] = pair.children()[..] else { return None };
    pair.parent()?.field("value")?.calls(&["useState"]).then_some((value, setter))
}

pub fn setter_of<'a>(scene: &Scene<'a>, name: Node<'a>) -> Option<Node<'a>> {
    state_pair(scene, name).filter(|(value, _)| value.text() == name.text()).map(|(_, setter)| setter)
}

/// The state that a call sets, and what it sets it to.
fn update<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
    let call = node.call()?;
    Some((state_pair(scene, call.callee)?.0, *call.arguments.first()?))
}

/// State is changed in place, so React sees the same object and draws nothing.
fn mutated_state<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let why = |state: Node| format!("`{state}` is changed in place, which React does not notice.");
    if let Some((state, value)) = update(scene, node) {
        let origin = scene.scopes.value_of(value);
        let sorted = origin.call().filter(|call| call.is(&["sort", "reverse"])).and_then(|call| call.receiver);
        let same = sorted.unwrap_or(origin);
        (same.text() == state.text()).then_some(())?;
        let is_record = state.statement().text().contains("({");
        found.supported(
            0.9,
            if is_record { same.wrapped("{ ...", " }") } else { same.wrapped("[...", "]") },
            why(state),
        );
    } else if let Some(call) = node.call().filter(|call| call.is(&["push"])) {
        let setter = setter_of(scene, call.receiver?)
            .filter(|setter| node.function().is_some_and(|it| !it.text().contains(setter.text())))?;
        found.supported(
            0.9,
            node.becomes(format!("{setter}([...{}, {}])", call.receiver?, call.arguments.first()?)),
            why(call.receiver?),
        );
    }
    None
}

/// State is worked out from the value that it had when the function was made.
fn stale_update<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (state, value) = update(found.scene, node).filter(|(_, value)| !value.is_function())?;
    value.descendants().any(|it| it.text() == state.text() && is_variable_read(it)).then_some(())?;
    let deferred = node
        .ancestors()
        .any(|outer| outer.calls(&["setTimeout", "setInterval", "then", "useEffect", "useCallback", "forEach"]));
    let function = node.function()?.text();
    let repeated = function.contains("await ") || function.matches(node.call()?.callee.text()).count() > 1;
    let updater =
        if value.kind == "object" { format!("({state}) => ({value})") } else { format!("({state}) => {value}") };
    (deferred || repeated)
        .then(|| found.supported(0.6, value.becomes(updater), format!("The update starts from an old `{state}`.")))
}

/// A new record or list drops the rest of the old one, or is overwritten by it.
fn missing_spread<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    if node.kind == "object" {
        let [.., change, rest] = node.children()[..] else { return None };
        let overwritten = rest.kind == "spread_element" && change.kind != "spread_element";
        return overwritten.then(|| {
            found.guess(0.35, change.swapped_with(rest), format!("`{rest}` overwrites `{}`.", brief(change.text())))
        });
    }
    let assigned = node.assignment().filter(|_| node.kind == "assignment_expression" && node.function().is_some());
    let (state, value) = update(found.scene, node).or(assigned)?;
    let (old, value) = match value.field("body") {
        Some(body) => (*value.parameters().first()?, body.unbracketed()),
        None => (state, value),
    };
    let [only] = value.children()[..] else { return None };
    (listed(value.kind, "object array") && only.kind != "spread_element").then_some(())?;
    found.supported(
        0.55,
        only.preceded_by(format!("...{old}, ")),
        format!("The new `{state}` drops what the old one held."),
    );
    None
}

/// A hook reads a property or state that its list of dependencies lacks.
fn missing_dependency<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let call = node.call().filter(|call| call.is(&["useEffect", "useLayoutEffect", "useMemo", "useCallback"]))?;
    let [callback, list] = call.arguments[..] else { return None };
    let component = node.function()?;
    let changes = |name: &Node<'a>| {
        let binding = scene.scopes.resolve(name.text(), name.span()).filter(|it| it.name.function() == Some(component));
        binding
            .is_some_and(|it| it.origin != Origin::Function && !it.value.is_some_and(|value| value.calls(&["useRef"])))
            && !pattern!(r"^(set[A-Z]|dispatch$)").is_match(name.text())
    };
    let mut names: Vec<&str> = list.children().into_iter().map(Node::text).collect();
    let listed = names.len();
    for name in callback
        .descendants()
        .filter(|it| it.kind == "shorthand_property_identifier" || is_variable_read(*it))
        .filter(changes)
    {
        if names.iter().all(|known| known.split('.').next() != Some(name.text())) {
            names.push(name.text());
        }
    }
    let why = format!("`{}` does not run again when `{}` changes.", call.name, names.get(listed)?);
    found.supported(0.85, list.becomes(format!("[{}]", names.join(", "))), why);
    None
}

/// Items are keyed by their position, so one takes over the state of another.
fn position_as_key<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let key = tag.attribute("key").filter(|key| key.is_code() && listed(key.value.text(), "i idx index"))?.value;
    let item = tag.document.span(0..tag.open().end).captures(pattern!(r"\((\w+), (?:i|idx|index)\)")).pop()?;
    found.supported(0.4, key.becomes(format!("{item}.id")), "The items are keyed by their position.");
    None
}

/// A field shows its state but does not change it, or the other way round.
fn one_way_field<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let bound = ["value", "checked", "defaultValue", "defaultChecked"].iter().find_map(|name| tag.attribute(name));
    let bound = bound.filter(|bound| tag.is_field() && bound.is_code())?;
    let listens = tag.attributes().any(|attribute| any_of(attribute.name.text(), "change input model click"));
    let is_box = tag.value("type") == Some("checkbox");
    let why = format!("The field and `{}` do not follow each other.", bound.value);
    if let Some(name) = bound.name.text().strip_prefix("default") {
        found.supported(0.5, bound.name.becomes(name.to_lowercase()), why);
    } else if is_box && listens && !tag.has("checked") {
        found.supported(0.8, bound.name.find("value")?.becomes("checked"), why);
    } else if !listens && tag.document.is_vue() {
        found.supported(0.9, bound.name.becomes("v-model"), why);
    } else if !listens {
        let setter = setter_of(scene, tag.document.node_at(bound.value)?)?;
        found.supported(
            0.9,
            bound.whole.followed_by(format!(" onChange={{(event) => {setter}(event.target.{})}}", bound.name)),
            why,
        );
    }
    None
}

fn is_ref<'a>(scene: &Scene<'a>, name: Node<'a>) -> bool {
    name.kind == "identifier" && scene.scopes.value_of(name).calls(&["ref", "computed", "shallowRef"])
}

fn in_script(node: Node) -> bool {
    !node.document.is_markup()
        || node.document.tags().any(|tag| tag.is("script") && tag.content().contains(node.span()))
}

/// A Vue ref needs `.value` in a script, and must not have it in a template.
fn ref_value<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    (is_ref(found.scene, node) && !node.fills("name")).then_some(())?;
    let unwrapped = node.span().following().starts_with(".value");
    let handed_on = node.is_passed_to(&["watch", "provide", "unref"])
        || node.parent_is(&["return_statement", "array", "pair", "export_specifier"]);
    if in_script(node) && !unwrapped && !handed_on {
        found.supported(0.95, node.followed_by(".value"), format!("`{node}` is a ref, and is used without `.value`."));
    } else if !in_script(node) && unwrapped {
        found.supported(0.9, node.parent()?.becomes(node), format!("A template unwraps `{node}` by itself."));
    }
    None
}

/// A Vue component works a value out once, from refs that change.
fn frozen_value<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let (name, value) = node
        .assignment()
        .filter(|_| node.kind == "variable_declarator" && node.document.is_vue() && node.function().is_none())?;
    let value =
        value.call().filter(|call| call.is(&["ref"])).and_then(|call| call.arguments.first().copied()).unwrap_or(value);
    let follows = value.descendants().any(|it| is_ref(scene, it) || it.text() == "props");
    (follows && !value.is_function() && !value.calls(&["computed", "watch", "reactive", "toRefs"])).then_some(())?;
    let mut rewrite = node.field("value")?.becomes(format!("computed(() => {value})"));
    if scene.scopes.resolve("computed", node.span()).is_none() {
        rewrite = rewrite.and(scene.scopes.resolve("ref", node.span())?.name.preceded_by("computed, "));
    }
    found.supported(0.8, rewrite, format!("`{name}` is worked out once, and does not follow what it is made of."));
    None
}

/// An attribute holds the name of a variable, where it should be bound to it.
fn unbound_attribute<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let document = tag.document;
    for attribute in tag.attributes().filter(|it| !it.is_code() && (document.is_vue() || document.is_jsx())) {
        let Some(&code) = attribute.value.captures(pattern!(r"^\{*\s*(!?[\w$]+(?:\.[\w$]+)*)\s*\}*$")).first() else {
            continue;
        };
        let root = code.text().trim_start_matches('!').split('.').next()?;
        let is_loop_item =
            || document.text().contains(&format!("\"{root} in ")) || document.text().contains(&format!("\"({root},"));
        let is_variable = found.scene.scopes.resolve(root, code).is_some() || is_loop_item() || code.text() == "false";
        let plain = listed(attribute.html_name(), "id class name type for ref placeholder")
            && !attribute.value.text().contains(['.', '{']);
        let name = attribute.name;
        let bound = if document.is_vue() { format!(":{name}=\"{code}\"") } else { format!("{name}={{{code}}}") };
        if is_variable && !plain {
            found.supported(
                0.8,
                attribute.whole.becomes(bound),
                format!("`{name}` is the text \"{code}\", and not its value."),
            );
        }
    }
    None
}
