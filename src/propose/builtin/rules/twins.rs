//! Names that are easily taken for each other, because they do nearly or just the opposite thing.

use super::prelude::*;

functions! {
    Code: twin, opposite;
}

/// What is written, what may have been meant, and the weight of that guess.
const TWINS: &[(&[&str], &[&str], f64)] = &[
    (&["min"], &["max"], 0.25),
    (&["max"], &["min"], 0.25),
    (&["parseInt"], &["parseFloat"], 0.35),
    (&["int"], &["float"], 0.15),
    (&["push"], &["unshift"], 0.12),
    (&["unshift"], &["push"], 0.2),
    (&["pop"], &["shift"], 0.2),
    (&["shift"], &["pop"], 0.2),
    (&["append", "appendChild"], &["prepend"], 0.08),
    (&["prepend"], &["append"], 0.2),
    (&["append"], &["replaceChildren"], 0.08),
    (&["slice"], &["splice"], 0.15),
    (&["splice"], &["slice"], 0.2),
    (&["sort"], &["toSorted"], 0.1),
    (&["reverse"], &["toReversed"], 0.2),
    (&["some"], &["every"], 0.3),
    (&["every"], &["some"], 0.3),
    (&["any"], &["all"], 0.25),
    (&["all"], &["any"], 0.1),
    (&["find"], &["filter", "findIndex"], 0.12),
    (&["filter", "findIndex"], &["find"], 0.1),
    (&["indexOf"], &["findIndex"], 0.1),
    (&["forEach"], &["map"], 0.06),
    (&["keys"], &["values", "entries"], 0.2),
    (&["values"], &["keys"], 0.15),
    (&["startsWith", "endsWith"], &["includes"], 0.25),
    (&["replace"], &["replaceAll"], 0.25),
    (&["toLowerCase"], &["toUpperCase"], 0.15),
    (&["toUpperCase"], &["toLowerCase"], 0.2),
    (&["lower"], &["upper"], 0.12),
    (&["upper"], &["lower"], 0.2),
    (&["substr"], &["substring"], 0.15),
    (&["padEnd"], &["padStart"], 0.3),
    (&["getDay"], &["getDate"], 0.4),
    (&["getDate"], &["getUTCDate", "getDay"], 0.1),
    (&["getYear"], &["getFullYear"], 0.8),
    (&["setInterval"], &["setTimeout"], 0.15),
    (&["setTimeout"], &["setInterval"], 0.05),
    (&["stringify"], &["parse"], 0.05),
    (&["text"], &["json"], 0.2),
    (&["json"], &["text"], 0.05),
    (&["localStorage"], &["sessionStorage"], 0.08),
    (&["sessionStorage"], &["localStorage"], 0.35),
    (&["querySelector"], &["querySelectorAll"], 0.04),
    (&["querySelectorAll", "getElementsByClassName"], &["querySelector"], 0.06),
    (&["matches"], &["closest"], 0.25),
    (&["target"], &["currentTarget"], 0.18),
    (&["currentTarget"], &["target"], 0.18),
    (&["value"], &["checked", "textContent"], 0.07),
    (&["textContent", "innerText", "innerHTML"], &["value"], 0.06),
    (&["checked"], &["value"], 0.06),
    (&["keyCode", "which", "code"], &["key"], 0.25),
    (&["key"], &["keyCode"], 0.05),
    (&["firstChild"], &["firstElementChild"], 0.45),
    (&["lastChild"], &["lastElementChild"], 0.45),
    (&["nextSibling"], &["nextElementSibling"], 0.5),
    (&["previousSibling"], &["previousElementSibling"], 0.5),
    (&["childNodes"], &["children"], 0.35),
    (&["size", "count"], &["length"], 0.12),
    (&["length"], &["size"], 0.02),
    (&["add", "remove"], &["toggle"], 0.12),
    (&["toggle"], &["add", "remove"], 0.12),
    (&["addClass", "removeClass"], &["toggleClass"], 0.15),
    (&["stopPropagation"], &["preventDefault"], 0.3),
    (&["submit"], &["requestSubmit"], 0.3),
    (&["show"], &["showModal"], 0.15),
    (&["one"], &["on"], 0.5),
    (&["attr"], &["prop"], 0.15),
    (&["pathname"], &["hash"], 0.06),
    (&["search"], &["hash"], 0.06),
    (&["hash"], &["search"], 0.06),
    (&["replaceState"], &["pushState"], 0.3),
    (&["fetchone"], &["fetchall"], 0.15),
    (&["fetchall"], &["fetchone"], 0.15),
    (&["get"], &["getlist", "getAll"], 0.03),
    (&["exclude"], &["filter"], 0.25),
];

#[rustfmt::skip]
const OPPOSITES: &[(&str, &str)] = &[
    ("add", "remove"), ("show", "hide"), ("open", "close"), ("next", "prev"), ("next", "previous"), ("first", "last"),
    ("start", "end"), ("start", "stop"), ("increase", "decrease"), ("increment", "decrement"), ("enable", "disable"),
    ("up", "down"), ("left", "right"), ("before", "after"), ("asc", "desc"), ("width", "height"), ("min", "max"),
    ("from", "to"), ("save", "load"), ("in", "out"), ("plus", "minus"),
];
const ONLY_IN_PYTHON: &[&str] = &["getlist", "any", "all", "lower", "upper", "float"];
#[rustfmt::skip]
const ONLY_IN_JAVASCRIPT: &[&str] = &[
    "prepend", "replaceChildren", "replaceAll", "toSorted", "toReversed", "find", "findIndex", "getAll", "entries",
    "checked", "textContent", "length", "toggle", "hash",
];
/// The twins that are not methods, so that a call of that name is the project's own.
const PROPERTIES: &[&str] = &["length", "size", "count", "value", "checked", "key", "code", "search", "hash"];

fn twin(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let name = node.text();
    let mut twins = TWINS.iter().filter(|(written, ..)| node.is_name() && written.contains(&name)).peekable();
    twins.peek()?;
    let whole = node.parent().filter(|parent| parent.member().is_some_and(|(_, it)| it == node)).unwrap_or(node);
    let is_global = platform::has("globals", name) && facts.scopes.resolve(name, node.span()).is_none();
    let is_ref = name == "value" && node.document.is_vue();
    let is_own_method = PROPERTIES.contains(&name) && whole.fills("function");
    if (whole == node && !is_global) || is_ref || is_own_method || guards::guards_access(node) {
        return None;
    }
    let offer = |other, weight| match is_contradicted(facts, node, whole, other) {
        true => Source.mix_up(0.8, node, other),
        false => Guess.mix_up(weight, node, other),
    };
    let exists = |other: &&&str| !node.spell(ONLY_IN_PYTHON, ONLY_IN_JAVASCRIPT).contains(other);
    let offers =
        twins.flat_map(|(_, meant, weight)| nearest(2, meant.iter().filter(exists).map(|it| (*it, *weight)), offer));
    Some(offers.collect())
}

/// Whether the code around a name shows that its twin was meant.
fn is_contradicted<'a>(facts: &Facts<'a>, name: Node<'a>, whole: Node<'a>, other: &str) -> bool {
    let result = whole.parent().filter(|_| whole.fills("function")).unwrap_or(whole);
    let unused = result.parent_is(&["expression_statement"]);
    let element = || {
        let selector = facts.scopes.value_of(whole.member()?.0).call()?.string(0)?;
        facts.tags().find(|tag| tag.value("id") == Some(selector.text().trim_start_matches('#')))
    };
    let ticked = || {
        facts.touches.iter().any(|touch| touch.tag.value("type") == Some("checkbox")) && whole.text().contains("target")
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
            result.span().following().starts_with(".forEach") || (facts.misses("forEach") && facts.throws_at(name))
        }
        ("parseInt", _) => facts.inputs().any(|input| pattern!(r"^\d+\.\d+$").is_match(input)),
        ("localStorage" | "sessionStorage", _) => facts.mentions(other).count() >= facts.mentions(name.text()).count(),
        _ => false,
    }
}

fn opposite(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let is_member = node.parent().filter(|_| node.is_name())?.member().is_some_and(|(_, name)| name == node);
    if !(is_member || is_variable_read(node)) || facts.suspicion_at(node) <= 0.15 || guards::guards_access(node) {
        return None;
    }
    let offer = |(word, other): (&str, &str)| {
        let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
        let mut spellings =
            [str::to_owned, capital, str::to_uppercase].into_iter().map(|case| (case(word), case(other)));
        let (old, new) = spellings.find(|(old, _)| node.text().contains(old))?;
        let name = node.text().replacen(&old, &new, 1);
        let exists = match is_member {
            true => platform::has("members", &name) || facts.vocabulary.get(Space::Field, &name).is_some(),
            false => facts.scopes.resolve(&name, node.span()).is_some(),
        };
        // A function named `next` that calls `previous` contradicts itself.
        let context = format!("{} {}", node.owner(), node.span().lead());
        let named = has_word(&context, &[other]) && !has_word(&context, &[word]) && !context.contains("classList");
        let (grounds, weight) = if named && !is_member { (Source, 0.6) } else { (Guess, 0.22) };
        exists.then(|| grounds.mix_up(weight, node, name))
    };
    let own_words = words::split(node.text());
    let pairs = OPPOSITES.iter().flat_map(|&(one, other)| [(one, other), (other, one)]);
    Some(pairs.filter(|(word, _)| own_words.iter().any(|own| own == word)).filter_map(offer).collect())
}
