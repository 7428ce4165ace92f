//! Names that are easily taken for each other, because they do nearly or just the opposite thing.

use super::prelude::*;

pub const RULES: &[Rule] = &[
    Rule::Code("rounding", rounding),
    Rule::Code("twin", twin),
    Rule::Code("opposite", opposite),
    Rule::Code("loop-over-keys", loop_over_keys),
];

/// What is written, what may have been meant, and how often that is so.
const TWINS: &[(&str, &str, f64)] = &[
    ("min", "max", 0.25),
    ("max", "min", 0.25),
    ("parseInt", "parseFloat", 0.35),
    ("int", "float", 0.15),
    ("push", "unshift", 0.12),
    ("unshift", "push", 0.2),
    ("pop", "shift", 0.2),
    ("shift", "pop", 0.2),
    ("append appendChild", "prepend", 0.08),
    ("prepend", "append", 0.2),
    ("append", "replaceChildren", 0.08),
    ("slice", "splice", 0.15),
    ("splice", "slice", 0.2),
    ("sort", "toSorted", 0.1),
    ("reverse", "toReversed", 0.2),
    ("some", "every", 0.3),
    ("every", "some", 0.3),
    ("any", "all", 0.25),
    ("all", "any", 0.1),
    ("find", "filter findIndex", 0.12),
    ("filter findIndex", "find", 0.1),
    ("indexOf", "findIndex", 0.1),
    ("forEach", "map", 0.06),
    ("keys", "values entries", 0.2),
    ("values", "keys", 0.15),
    ("startsWith endsWith", "includes", 0.25),
    ("replace", "replaceAll", 0.25),
    ("toLowerCase", "toUpperCase", 0.15),
    ("toUpperCase", "toLowerCase", 0.2),
    ("lower", "upper", 0.12),
    ("upper", "lower", 0.2),
    ("substr", "substring", 0.15),
    ("padEnd", "padStart", 0.3),
    ("getDay", "getDate", 0.4),
    ("getDate", "getUTCDate getDay", 0.1),
    ("getYear", "getFullYear", 0.8),
    ("setInterval", "setTimeout", 0.15),
    ("setTimeout", "setInterval", 0.05),
    ("stringify", "parse", 0.05),
    ("text", "json", 0.2),
    ("json", "text", 0.05),
    ("localStorage", "sessionStorage", 0.08),
    ("sessionStorage", "localStorage", 0.35),
    ("querySelector", "querySelectorAll", 0.04),
    ("querySelectorAll getElementsByClassName", "querySelector", 0.06),
    ("matches", "closest", 0.25),
    ("target", "currentTarget", 0.18),
    ("currentTarget", "target", 0.18),
    ("value", "checked textContent", 0.07),
    ("textContent innerText innerHTML", "value", 0.06),
    ("checked", "value", 0.06),
    ("keyCode which code", "key", 0.25),
    ("key", "keyCode", 0.05),
    ("firstChild", "firstElementChild", 0.45),
    ("lastChild", "lastElementChild", 0.45),
    ("nextSibling", "nextElementSibling", 0.5),
    ("previousSibling", "previousElementSibling", 0.5),
    ("childNodes", "children", 0.35),
    ("size count", "length", 0.12),
    ("length", "size", 0.02),
    ("add remove", "toggle", 0.12),
    ("toggle", "add remove", 0.12),
    ("addClass removeClass", "toggleClass", 0.15),
    ("stopPropagation", "preventDefault", 0.3),
    ("submit", "requestSubmit", 0.3),
    ("show", "showModal", 0.15),
    ("one", "on", 0.5),
    ("attr", "prop", 0.15),
    ("pathname", "hash", 0.06),
    ("search", "hash", 0.06),
    ("hash", "search", 0.06),
    ("replaceState", "pushState", 0.3),
    ("fetchone", "fetchall", 0.15),
    ("fetchall", "fetchone", 0.15),
    ("get", "getlist getAll", 0.03),
    ("exclude", "filter", 0.25),
];

const OPPOSITES: &str = "add:remove show:hide open:close next:prev next:previous first:last start:end start:stop \
    increase:decrease increment:decrement enable:disable up:down left:right before:after asc:desc width:height \
    min:max from:to save:load in:out plus:minus";

/// Something is rounded the wrong way. A number of pages or boxes has to be rounded up.
fn rounding<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let call = node.call().filter(|call| call.is(&["floor", "ceil", "round", "trunc"]) && call.receiver.is_some())?;
    let counts_parts =
        node.text().contains('/') && any_of(node.span().lines().text(), "pages page rows batches boxes chunks");
    for other in ["ceil", "round", "floor"]
        .into_iter()
        .filter(|other| *other != call.name.text() && !(node.is_python() && *other == "round"))
    {
        let why = format!("`{}` rounds the wrong way.", brief(node.text()));
        match other {
            "ceil" if counts_parts => found.supported(0.8, call.name.becomes(other), why),
            "round" => found.guess(if counts_parts { 0.05 } else { 0.3 }, call.name.becomes(other), why),
            _ => found.guess(0.17, call.name.becomes(other), why),
        }
    }
    None
}

/// A built-in name stands where its twin belongs.
fn twin<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let mut twins = TWINS.iter().filter(|(written, ..)| node.is_name() && listed(node.text(), written)).peekable();
    twins.peek()?;
    let whole = node.parent().filter(|parent| parent.member().is_some_and(|(_, name)| name == node)).unwrap_or(node);
    let built_in = whole != node
        || (platform::has("globals", node.text()) && scene.scopes.resolve(node.text(), node.span()).is_none());
    let is_ref = node.text() == "value" && node.document.is_vue();
    let is_method = |name: &str| !listed(name, "length size count value checked key code search hash");
    (built_in && !is_ref && !guards::guards_access(node) && (is_method(node.text()) || !whole.fills("function")))
        .then_some(())?;
    let of_language = |other: &&str| {
        !listed(other, node.spell("getlist any all lower upper float", "prepend replaceChildren replaceAll toSorted toReversed find findIndex getAll entries checked textContent length toggle hash"))
    };
    for (_, meant, prior) in twins {
        for (other, prior) in best_few(2, meant.split(' ').filter(of_language).map(|other| (other, *prior))) {
            let why = format!("`{node}` is used where `{other}` belongs.");
            match contradiction(scene, node, whole, other) {
                true => found.supported(0.8, node.becomes(other), why),
                false => found.guess(prior, node.becomes(other), why),
            }
        }
    }
    None
}

/// Whether the code around a name shows that its twin was meant.
fn contradiction<'a>(scene: &Scene<'a>, name: Node<'a>, whole: Node<'a>, other: &str) -> bool {
    let result = whole.parent().filter(|_| whole.fills("function")).unwrap_or(whole);
    let unused = result.parent_is(&["expression_statement"]);
    let element = || {
        let selector = scene.scopes.value_of(whole.member()?.0).call()?.string(0)?;
        scene.tags().find(|tag| tag.value("id") == Some(selector.text().trim_start_matches('#')))
    };
    let ticked = || {
        scene.touches.iter().any(|touch| touch.tag.value("type") == Some("checkbox")) && whole.text().contains("target")
    };
    match (name.text(), other) {
        ("slice", "splice") => unused,
        ("forEach", "map") => !unused && !result.fills("body"),
        ("value", "checked") => element().map_or_else(ticked, |tag| tag.value("type") == Some("checkbox")),
        ("value", "textContent") => element().is_some_and(|tag| !tag.is_field() && !tag.is("output")),
        (_, "value") => element().is_some_and(|tag| tag.is("input") && name.text() != "checked"),
        ("keyCode" | "which", "key") => {
            whole.parent().and_then(Node::binary).is_some_and(|(_, _, right)| right.string().is_some())
        }
        ("key", "keyCode") => whole.parent().and_then(Node::binary).is_some_and(|(_, _, right)| right.is_number()),
        ("querySelector", _) => {
            result.span().following().starts_with(".forEach") || (scene.misses("forEach") && scene.throws_at(name))
        }
        ("parseInt", _) => scene.inputs().any(|input| pattern!(r"^\d+\.\d+$").is_match(input)),
        ("localStorage" | "sessionStorage", _) => scene.mentions(other).count() >= scene.mentions(name.text()).count(),
        _ => false,
    }
}

/// A name has a word where its opposite belongs, and the name with the opposite exists too.
fn opposite<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let member = node.is_name().then(|| node.parent())??.member().is_some_and(|(_, name)| name == node);
    ((member || is_variable_read(node)) && scene.heat(node) > 0.15 && !guards::guards_access(node)).then_some(())?;
    let pairs = OPPOSITES.split_whitespace().filter_map(|pair| pair.split_once(':'));
    let own_words = words::split(node.text());
    for (word, other) in pairs
        .flat_map(|(one, other)| [(one, other), (other, one)])
        .filter(|(word, _)| own_words.iter().any(|own| own == word))
    {
        let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
        let spellings = [
            (word.to_owned(), other.to_owned()),
            (capital(word), capital(other)),
            (word.to_uppercase(), other.to_uppercase()),
        ];
        let (old, new) = spellings.iter().find(|(old, _)| node.text().contains(old.as_str()))?;
        let name = node.text().replacen(old.as_str(), new, 1);
        let is_field = || platform::has("members", &name) || scene.vocabulary.get(Space::Field, &name).is_some();
        if if member { is_field() } else { scene.scopes.resolve(&name, node.span()).is_some() } {
            // "Next" that calls `previous` says so itself.
            let context = format!("{} {}", node.owner(), node.span().lead());
            let named = any_of(&context, other) && !any_of(&context, word) && !context.contains("classList");
            let (grounds, prior) = if named && !member { (Grounds::Source, 0.6) } else { (Grounds::Guess, 0.22) };
            found.add(grounds, prior, node.becomes(&name), format!("`{node}` is used where `{name}` belongs."));
        }
    }
    None
}

/// `for…in` gives keys, and the loop treats them as the items.
fn loop_over_keys<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let operator =
        node.field("operator").filter(|operator| node.kind == "for_in_statement" && operator.text() == "in")?;
    let key = node.field("left")?;
    let indexes = node.field("body")?.text().contains(&format!("[{key}]"));
    (!indexes).then(|| {
        found.supported(0.8, operator.becomes("of"), format!("`{key}` runs over the keys, and not the items."))
    })
}
