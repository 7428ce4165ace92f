//! Values that cross from one form into another: text and numbers, cases, JSON, addresses and HTML.

use super::prelude::*;

pub const RULES: &[Rule] = &[
    Rule::Code("text-as-number", text_as_number),
    Rule::Code("letter-case", letter_case),
    Rule::Code("untidy-input", untidy_input),
    Rule::Code("decimal-places", decimal_places),
    Rule::Code("json", json),
    Rule::Code("unfilled-placeholder", unfilled_placeholder),
    Rule::Code("address-encoding", address_encoding),
    Rule::Code("missing-escape", missing_escape),
    Rule::Scene("raw-output", raw_output),
    Rule::Code("double-escape", double_escape),
];

const NUMERIC: &str = "id count qty quantity price amount page index age number total sum score year length size";

/// Whether it reads text from a field, the page, the address, storage or a request.
fn is_outside_text(node: Node) -> bool {
    let source = pattern!(
        r"(\.(value|textContent|innerText)|\.dataset\.\w+|\b(req|request)\.(params|query|body)\.\w+|\bparams\.\w+|\b(getAttribute|getItem|prompt|val)\([^()]*\)|(?i:params|query|form|data|args|POST|GET)(\.get\([^()]*\)|\[[^\[\]]*\]))$"
    );
    let reads = node.member().is_some() || node.call().is_some() || node.subscript().is_some();
    let is_ref = || node.document.is_vue() && node.member().is_some_and(|(object, _)| object.kind == "identifier");
    reads && source.is_match(node.text()) && !node.is_assigned() && !node.fills("function") && !is_ref()
}

/// The operations that a value takes part in, directly or through the variable that it is put in.
fn operations<'a>(scene: &Scene<'a>, value: Node<'a>) -> Vec<(Span<'a>, Node<'a>)> {
    let variable =
        value.parent().and_then(Node::assignment).and_then(|(name, _)| scene.scopes.resolve(name.text(), name.span()));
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

/// Text is added to a number or compared with one.
fn text_as_number<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let why = || format!("`{}` is text, but is used as a number.", brief(node.text()));
    if let Some((left, _, right)) =
        node.binary().filter(|(_, operator, _)| listed(operator.text(), node.spell("=== !==", "== !=")))
    {
        let is_key = |side: Node| read_of(side).is_some_and(|(_, key)| any_of(key.text(), "id"));
        let other = [(left, right), (right, left)]
            .into_iter()
            .find(|(key, other)| is_key(*key) && other.kind == "identifier")?
            .1;
        found.guess(
            0.2,
            other.wrapped(node.spell("Number(", "int("), ")"),
            format!("`{other}` is text, but is compared with a number."),
        );
        return None;
    }
    is_outside_text(node).then_some(())?;
    let has_default = |outer: &Node| {
        outer.kind == "parenthesized_expression"
            || outer.binary().is_some_and(|(_, operator, _)| listed(operator.text(), "?? || or"))
    };
    let value = node.ancestors().take_while(has_default).last().unwrap_or(node);
    (!value.fills("object") && !value.is_passed_to(&["Number", "parseInt", "parseFloat", "int", "float", "parse"]))
        .then_some(())?;
    let is_number = |other: Node<'a>| {
        let value = scene.scopes.value_of(other);
        value.is_number() || (any_of(&format!("{other} {value}"), NUMERIC) && value.string().is_none())
    };
    let named = any_of(&format!("{} {node}", node.span().lead().rsplit(['(', ',']).next()?), NUMERIC);
    let numeric = |(operator, other): &(Span, Node<'a>)| {
        listed(operator.text(), node.spell("+ += === !==", "+ += - * / < > <= >= == !="))
            && (is_number(*other) || (named && operator.text().starts_with('+') && other.string().is_none()))
    };
    let (grounds, prior) = match (operations(scene, value).iter().any(numeric), named) {
        (true, _) => (Grounds::Source, 0.7),
        (false, true) => (Grounds::Guess, 0.35),
        (false, false) => (Grounds::Guess, 0.04),
    };
    let convert = node.spell("Number", if any_of(node.text(), "price amount rate") { "float" } else { "int" });
    found.add(grounds, prior, value.becomes(format!("{convert}({})", value.unbracketed())), why());
    None
}

/// One side of a comparison is brought to one case, and the other is not.
fn letter_case<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let searched = node.call().filter(|call| call.is(&["includes", "startsWith", "indexOf", "startswith"]));
    let compared = node
        .binary()
        .filter(|(_, operator, _)| listed(operator.text(), "=== == in"))
        .map(|(left, _, right)| (left, right));
    let (one, other) =
        searched.as_ref().and_then(|call| Some((call.receiver?, *call.arguments.first()?))).or(compared)?;
    (one.string().or(other.string()).is_none() && !guards::guards_access(node) && scene.inputs().next().is_some())
        .then_some(())?;
    let folding = |side| {
        scene
            .scopes
            .value_of(side)
            .span()
            .captures(pattern!(r"\.(?:to(?:Lower|Upper)Case|lower|upper|casefold)\(\)"))
            .pop()
    };
    let why = format!("`{}` depends on the case of the letters.", brief(node.text()));
    match (folding(one), folding(other)) {
        (Some(fold), None) => found.supported(0.8, other.followed_by(fold), why),
        (None, Some(fold)) => found.supported(0.8, one.followed_by(fold), why),
        (None, None) if searched.is_some() || node.text().contains(" in ") => {
            let fold = node.spell(".toLowerCase()", ".lower()");
            found.guess(0.3, one.followed_by(fold).and(other.followed_by(fold)), why);
        }
        _ => {}
    }
    None
}

/// The journey types spaces, or another case than the project's, and the code takes the text as it comes.
fn untidy_input<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let read =
        is_outside_text(node) || (node.member().is_some() && node.text().ends_with(".value") && !node.is_assigned());
    let tested = node.kind == "identifier" && node.parent().is_some_and(|outer| outer.negated().is_some());
    ((read || tested) && !any_of(node.text(), "password token csrf")).then_some(())?;
    let chain = node.span().following().split([';', ',', '\n']).next()?;
    if scene.inputs().any(|input| input != input.trim()) && !any_of(chain, "trim strip") {
        let why = format!("`{}` keeps the spaces around what was typed.", brief(node.text()));
        found.supported(if read { 0.6 } else { 0.3 }, node.followed_by(node.spell(".trim()", ".strip()")), why);
    }
    let is_known = |text: String| scene.inputs().all(|input| input != text) && scene.mentions(&text).next().is_some();
    let inputs =
        || scene.inputs().map(str::trim).filter(|input| read && input.len() > 2 && !any_of(chain, "lower upper"));
    let why = format!("`{}` keeps the case of what was typed.", brief(node.text()));
    if inputs().any(|input| is_known(input.to_uppercase())) {
        found.guess(0.4, node.followed_by(node.spell(".toUpperCase()", ".upper()")), &why);
    }
    if inputs().any(|input| is_known(input.to_lowercase())) {
        found.guess(0.3, node.followed_by(node.spell(".toLowerCase()", ".lower()")), &why);
    }
    None
}

/// The page shows the expected amount, with other decimal places.
fn decimal_places<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let digits = node.call().filter(|call| call.is(&["toFixed"])).map(|call| call.list);
    let shown = || {
        node.parent_is(&["template_substitution", "jsx_expression"])
            || (node.fills("right")
                && pattern!(r#"(Content|Text|HTML) = ?$|[$€£]["'] ?\+ ?$"#).is_match(node.span().lead()))
    };
    (digits.is_some()
        || (node.string().is_none() && shown() && !node.text().contains("toFixed") && !node.text().contains('"')))
    .then_some(())?;
    let places = scene.symptoms.iter().find_map(|symptom| {
        let sought = symptom.sought_texts().into_iter().find_map(|text| pattern!(r"\d+\.(\d+)").captures(text))?;
        let amount: f64 = sought[0].parse().ok()?;
        let mut numbers = pattern!(r"\d+(\.\d+)?").find_iter(&symptom.result.page_text).map(|number| number.as_str());
        let rounds_alike = |text: &str| {
            let places = text.split_once('.').map_or(0, |(_, rest)| rest.len()).min(sought[1].len());
            let same = text.parse().is_ok_and(|shown: f64| format!("{shown:.places$}") == format!("{amount:.places$}"));
            same && text.len() != sought[0].len()
        };
        numbers.any(rounds_alike).then(|| sought[1].len())
    })?;
    let why = format!("`{}` is not shown with {places} decimal places.", brief(node.text()));
    let rewrite = match digits {
        Some(list) => list.becomes(format!("({places})")),
        None if node.binary().is_some() => node.wrapped("(", &format!(").toFixed({places})")),
        None => node.followed_by(format!(".toFixed({places})")),
    };
    found.supported(0.6, rewrite, why);
    None
}

/// An object is stored or sent without being turned into JSON, or read back without being parsed.
fn json<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let is_text = |value: Node<'a>| {
        scene.scopes.value_of(value).string().is_some()
            || pattern!(r"stringify|FormData|URLSearchParams").is_match(scene.scopes.value_of(value).text())
    };
    let file_has = |code: &str| node.document.text().contains(code);
    let sent = node.field("key").filter(|key| key.text() == "body" && file_has("fetch(")).and(node.field("value"));
    let stored = node
        .call()
        .filter(|call| call.is(&["setItem"]) && file_has("JSON.parse"))
        .and_then(|call| call.arguments.get(1).copied());
    if let Some(value) = sent.or(stored).filter(|value| !is_text(*value)) {
        found.supported(
            0.75,
            value.wrapped("JSON.stringify(", ")"),
            format!("`{}` is not turned into JSON.", brief(value.text())),
        );
    }
    let parsed = || {
        node.ancestors().take(3).any(|outer| outer.calls(&["parse"]))
            || node.function().is_some_and(|outer| outer.text().contains("JSON.parse"))
    };
    if node.calls(&["getItem"]) && file_has("JSON.stringify") && !parsed() {
        found.supported(
            0.6,
            node.wrapped("JSON.parse(", ")"),
            format!("`{}` is JSON, but is not parsed.", brief(node.text())),
        );
    }
    None
}

/// A string has placeholders, but is not of the kind that fills them in.
fn unfilled_placeholder<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let text = node.string().filter(|_| node.kind == "string" && node.text().starts_with(['"', '\'']))?;
    let name = *text.captures(node.spell(pattern!(r"\$\{\s*(\w+)"), pattern!(r"\{(\w+)"))).first()?;
    (found.scene.scopes.knows(name.text(), text) && !node.fills("object")).then_some(())?;
    let rewrite = if node.is_python() { node.preceded_by("f") } else { node.becomes(format!("`{text}`")) };
    found.supported(0.95, rewrite, format!("The string does not fill in `{name}`."));
    None
}

/// What was typed goes into an address as it is, or comes out of one still encoded.
fn address_encoding<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let inserted = node.parent_is(&["template_substitution", "interpolation"])
        || (node.fills("right") && node.parent()?.binary().is_some());
    if inserted
        && pattern!(r#"([?&]\w+=|/)(\$?\{|["'] ?\+ ?)$"#).is_match(node.span().lead())
        && !any_of(node.text(), "encode quote")
    {
        let special = scene.inputs().any(|input| input.contains(['&', '#', '+', '/', '?', '%']));
        let (grounds, prior) = if special { (Grounds::Source, 0.85) } else { (Grounds::Guess, 0.08) };
        let encode = node.spell("encodeURIComponent(", "quote(");
        found.add(
            grounds,
            prior,
            node.wrapped(encode, ")"),
            format!("`{}` goes into an address without being encoded.", brief(node.text())),
        );
    } else if node.text() == "encodeURI" {
        found.supported(0.6, node.becomes("encodeURIComponent"), "`encodeURI` leaves `&`, `#` and `+` as they are.");
    } else if node.fills("value")
        && pattern!(r"^(window\.)?location\.(hash|search|pathname)\.").is_match(node.text())
        && scene.shows("%")
    {
        found.supported(
            0.7,
            node.wrapped("decodeURIComponent(", ")"),
            format!("`{}` is still encoded.", brief(node.text())),
        );
    }
    None
}

fn types_markup(scene: &Scene) -> bool {
    let sought = scene.symptoms.iter().flat_map(|symptom| symptom.sought_texts());
    scene.inputs().chain(sought).any(|text| text.contains(['<', '"', '&', '\'']))
}

/// Text is written into the page as if it were HTML.
fn missing_escape<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let why = || format!("`{}` is written into the page as HTML.", brief(node.text()));
    if let Some((_, property)) = node.member().filter(|(_, property)| listed(property.text(), "innerHTML html")) {
        let value = node
            .parent()?
            .assignment()
            .map(|(_, value)| value)
            .or_else(|| node.parent()?.call()?.arguments.first().copied())?;
        let plain = !scene.scopes.value_of(value).text().contains('<') && value.text().len() > 2 && types_markup(scene);
        plain.then(|| {
            found.supported(
                0.85,
                property.becomes(if property.text() == "html" { "text" } else { "textContent" }),
                why(),
            )
        });
    } else if types_markup(scene) && (node.kind == "identifier" || read_of(node).is_some() || node.calls(&["str"])) {
        let parent = node.parent()?;
        let inserted =
            listed(parent.kind, "template_substitution interpolation") && parent.parent()?.text().contains('<');
        let joined = node.fills("right") && parent.binary().is_some_and(|(left, ..)| left.text().contains('<'));
        let escapes = |name: &str| any_of(name, "escape esc sanitize") || (node.is_python() && name == "html");
        let escape =
            scene.scopes.visible(node.span()).find(|it| escapes(it.name.text()) && it.origin != Origin::Parameter)?;
        let name = if escape.name.text() == "html" { "html.escape" } else { escape.name.text() };
        // An escape that nothing uses has lost its place, most likely where values are handed to a template.
        let handed_on = escape.is_unused() && (node.calls(&["str"]) || node.fills("value"));
        (inserted || joined || handed_on).then(|| found.supported(0.75, node.wrapped(&format!("{name}("), ")"), why()));
    }
    None
}

/// A template switches its escaping off for a value that is text.
fn raw_output(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    for document in scene.suspects.iter().filter(|document| document.is_markup() && types_markup(scene)) {
        for switch in document.whole().captures(pattern!(r" ?\| ?(?:safe|raw)\b|<%-|\bv-html\b|\{\{\{.*?\}\}\}")) {
            let escaped = match switch.text() {
                "<%-" => "<%=",
                "v-html" => "v-text",
                text if text.starts_with('{') => &text[1..text.len() - 1],
                _ => "",
            };
            found.supported(
                0.85,
                switch.becomes(escaped),
                format!("`{}` writes text into the page as HTML.", switch.trimmed()),
            );
        }
    }
    None
}

/// The page shows entities, or the project's own tags, as text.
fn double_escape<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    if let Some(call) = node.call().filter(|call| any_of(call.name.text(), "escape esc") && call.arguments.len() == 1) {
        let entity = ["&amp;", "&lt;", "&#", "&quot;"]
            .into_iter()
            .any(|entity| scene.shows(entity) && scene.inputs().all(|input| !input.contains(entity)));
        // Of two escapes, the one that writes HTML is the one to keep.
        let writes_html = node.statement().text().contains('<') || any_of(node.owner(), "render template");
        (entity && !writes_html).then(|| {
            found.observed(
                0.7,
                node.becomes(call.arguments[0]),
                format!("`{}` is escaped twice.", brief(call.arguments[0].text())),
            )
        });
    }
    let (target, value) = node.assignment()?;
    let (_, property) = target.member().filter(|(_, property)| listed(property.text(), "textContent innerText"))?;
    let tag = *scene.scopes.value_of(value).span().captures(pattern!(r"</\w+>|<br")).first()?;
    scene
        .shows(tag.text())
        .then(|| found.observed(0.8, property.becomes("innerHTML"), "The code's own markup is shown as text."))
}
