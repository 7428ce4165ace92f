//! State and bindings that React and Vue do not notice.

use super::prelude::*;

functions! {
    Tag: position_as_key, one_way_field, unbound_attribute;
    Code: mutated_state, stale_update, missing_spread, missing_dependency, frozen_value;
}

/// The two names of the `const [value, setValue] = useState(…)` that declares a variable.
fn state_pair<'a>(facts: &Facts<'a>, name: Node) -> Option<(Node<'a>, Node<'a>)> {
    let pair = facts.scopes.binding_of(name)?.name.parent()?;
    let [value, setter] = pair.children()[..] else { return None };
    pair.parent()?.field("value")?.calls(&["useState"]).then_some((value, setter))
}

pub fn setter_of<'a>(facts: &Facts<'a>, name: Node) -> Option<Node<'a>> {
    state_pair(facts, name).filter(|(value, _)| value.text() == name.text()).map(|(_, setter)| setter)
}

/// The state that a call sets, and what it sets it to.
fn update<'a>(facts: &Facts<'a>, node: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
    let call = node.call()?;
    Some((state_pair(facts, call.callee)?.0, *call.arguments.first()?))
}

fn mutated_state(node: Node, facts: &Facts) -> Option<Offer> {
    let (state, rewrite) = if let Some((state, value)) = update(facts, node) {
        let origin = facts.scopes.value_of(value);
        let sorted = origin.call().filter(|call| call.is(&["sort", "reverse"])).and_then(|call| call.receiver);
        let same = sorted.or(Some(origin)).filter(|it| it.text() == state.text())?;
        let is_record = state.statement().text().contains("({");
        (state, if is_record { same.wrapped("{ ...", " }") } else { same.wrapped("[...", "]") })
    } else {
        let call = node.call().filter(|call| call.is(&["push"]))?;
        let (list, item, function) = (call.receiver?, call.arguments.first()?, node.function()?);
        let setter = setter_of(facts, list).filter(|setter| !function.text().contains(setter.text()))?;
        (list, node.becomes(format!("{setter}([...{list}, {item}])")))
    };
    Some(Source.offer(0.9, rewrite, format!("`{state}` is changed in place, which React does not notice.")))
}

fn stale_update(node: Node, facts: &Facts) -> Option<Offer> {
    let (state, value) = update(facts, node).filter(|(_, value)| !value.is_function())?;
    let reads_state = value.descendants().any(|it| it.text() == state.text() && is_variable_read(it));
    let defers = ["setTimeout", "setInterval", "then", "useEffect", "useCallback", "forEach"];
    let deferred = node.ancestors().any(|outer| outer.calls(&defers));
    let function = node.function()?.text();
    let repeated = function.contains("await ") || function.matches(node.call()?.callee.text()).count() > 1;
    let updater =
        if value.kind == "object" { format!("({state}) => ({value})") } else { format!("({state}) => {value}") };
    (reads_state && (deferred || repeated))
        .then(|| Source.offer(0.6, value.becomes(updater), format!("The update starts from an old `{state}`.")))
}

fn missing_spread(node: Node, facts: &Facts) -> Option<Offer> {
    if node.kind == "object" {
        let [.., change, rest] = node.children()[..] else { return None };
        let why = format!("`{rest}` overwrites `{}`.", brief(change.text()));
        let is_overwritten = rest.kind == "spread_element" && change.kind != "spread_element";
        return is_overwritten.then(|| Guess.offer(0.35, change.swapped_with(rest), why));
    }
    let assigned = node.assignment().filter(|_| node.kind == "assignment_expression" && node.function().is_some());
    let (state, value) = update(facts, node).or(assigned)?;
    let (old, value) = match value.field("body") {
        Some(body) => (*value.parameters().first()?, body.unbracketed()),
        None => (state, value),
    };
    let [only] = value.children()[..] else { return None };
    let why = format!("The new `{state}` drops what the old one held.");
    (matches!(value.kind, "object" | "array") && only.kind != "spread_element")
        .then(|| Source.offer(0.55, only.preceded_by(format!("...{old}, ")), why))
}

fn missing_dependency(node: Node, facts: &Facts) -> Option<Offer> {
    let call = node.call().filter(|call| call.is(&["useEffect", "useLayoutEffect", "useMemo", "useCallback"]))?;
    let [callback, list] = call.arguments[..] else { return None };
    let component = node.function()?;
    let changes = |name: &Node| {
        let binding = facts.scopes.resolve(name.text(), name.span()).filter(|it| it.name.function() == Some(component));
        binding.is_some_and(|it| it.origin != Origin::Function && !it.value.is_some_and(|it| it.calls(&["useRef"])))
            && !pattern!(r"^(set[A-Z]|dispatch$)").is_match(name.text())
    };
    let mut names: Vec<&str> = list.children().into_iter().map(Node::text).collect();
    let written = names.len();
    let reads = callback.descendants().filter(|it| it.kind == "shorthand_property_identifier" || is_variable_read(*it));
    for name in reads.filter(changes) {
        if names.iter().all(|known| known.split('.').next() != Some(name.text())) {
            names.push(name.text());
        }
    }
    let why = format!("`{}` does not run again when `{}` changes.", call.name, names.get(written)?);
    Some(Source.offer(0.85, list.becomes(format!("[{}]", names.join(", "))), why))
}

fn position_as_key(tag: Tag, _: &Facts) -> Option<Offer> {
    let key =
        tag.attribute("key").filter(|key| key.is_code() && matches!(key.value.text(), "i" | "idx" | "index"))?.value;
    let item = tag.document.span(0..tag.open().end).captures(pattern!(r"\((\w+), (?:i|idx|index)\)")).pop()?;
    Some(Source.offer(0.4, key.becomes(format!("{item}.id")), "The items are keyed by their position."))
}

fn one_way_field(tag: Tag, facts: &Facts) -> Option<Offer> {
    let bound = ["value", "checked", "defaultValue", "defaultChecked"].iter().find_map(|name| tag.attribute(name));
    let bound = bound.filter(|bound| tag.is_field() && bound.is_code())?;
    let listens =
        tag.attributes().any(|attribute| has_word(attribute.name.text(), &["change", "input", "model", "click"]));
    let (weight, rewrite) = if let Some(name) = bound.name.text().strip_prefix("default") {
        (0.5, bound.name.becomes(name.to_lowercase()))
    } else if listens {
        let is_box = tag.value("type") == Some("checkbox") && !tag.has("checked");
        (0.8, bound.name.find("value").filter(|_| is_box)?.becomes("checked"))
    } else if tag.document.is_vue() {
        (0.9, bound.name.becomes("v-model"))
    } else {
        let setter = setter_of(facts, tag.document.node_at(bound.value)?)?;
        (0.9, bound.whole.followed_by(format!(" onChange={{(event) => {setter}(event.target.{})}}", bound.name)))
    };
    Some(Source.offer(weight, rewrite, format!("The field and `{}` do not follow each other.", bound.value)))
}

fn frozen_value(node: Node, facts: &Facts) -> Option<Offer> {
    let at_top_level = node.kind == "variable_declarator" && node.document.is_vue() && node.function().is_none();
    let (name, whole) = node.assignment().filter(|_| at_top_level)?;
    let in_ref = whole.call().filter(|call| call.is(&["ref"])).and_then(|call| call.arguments.first().copied());
    let value = in_ref.unwrap_or(whole);
    let is_ref =
        |it: Node| it.kind == "identifier" && facts.scopes.value_of(it).calls(&["ref", "computed", "shallowRef"]);
    let can_change = value.descendants().any(|it| is_ref(it) || it.text() == "props");
    if !can_change || value.is_function() || value.calls(&["computed", "watch", "reactive", "toRefs"]) {
        return None;
    }
    let mut rewrite = whole.becomes(format!("computed(() => {value})"));
    if facts.scopes.resolve("computed", node.span()).is_none() {
        rewrite = rewrite.and(facts.scopes.resolve("ref", node.span())?.name.preceded_by("computed, "));
    }
    Some(Source.offer(0.8, rewrite, format!("`{name}` is worked out once, and does not follow what it is made of.")))
}

fn unbound_attribute(tag: Tag, facts: &Facts) -> Vec<Offer> {
    let (document, path) = (tag.document, pattern!(r"^\{*\s*(!?[\w$]+(?:\.[\w$]+)*)\s*\}*$"));
    let mut offers = Vec::new();
    for attribute in tag.attributes().filter(|it| !it.is_code() && (document.is_vue() || document.is_jsx())) {
        let (name, Some(code)) = (attribute.name, attribute.value.captures(path).pop()) else { continue };
        let root = code.text().trim_start_matches('!').split('.').next().unwrap_or_default();
        let is_loop_item =
            [format!("\"{root} in "), format!("\"({root},")].iter().any(|it| document.text().contains(it));
        let is_variable = facts.scopes.resolve(root, code).is_some() || is_loop_item || code.text() == "false";
        let is_plain =
            matches!(attribute.html_name(), "id" | "class" | "name" | "type" | "for" | "ref" | "placeholder")
                && !attribute.value.text().contains(['.', '{']);
        if is_variable && !is_plain {
            let bound = if document.is_vue() { format!(":{name}=\"{code}\"") } else { format!("{name}={{{code}}}") };
            let why = format!("`{name}` is the text \"{code}\", and not its value.");
            offers.push(Source.offer(0.8, attribute.whole.becomes(bound), why));
        }
    }
    offers
}
