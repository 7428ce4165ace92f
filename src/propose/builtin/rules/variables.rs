//! Variables, imports and arguments: undefined, mixed up or left out.

use super::prelude::*;
use crate::propose::builtin::knowledge::scopes::{Binding, pattern_names};
use crate::propose::builtin::knowledge::site::{relative, resolve};
use crate::propose::builtin::knowledge::vocabulary::template_variables;

pub const RULES: &[Rule] = &[
    Rule::Code("undefined-variable", undefined_variable),
    Rule::Code("missing-import", missing_import),
    Rule::Code("imported-name", imported_name),
    Rule::Code("wrong-variable", wrong_variable),
    Rule::Code("wrong-property", wrong_property),
    Rule::Code("swapped-arguments", swapped_arguments),
    Rule::Code("missing-argument", missing_argument),
    Rule::Code("declaration", declaration),
    Rule::Tag("unused-template-value", unused_template_value),
];

fn is_undefined(scene: &Scene, node: Node) -> bool {
    let in_template = node.document.is_markup() && node.is_python();
    node.kind == "identifier" && !in_template && !scene.scopes.knows(node.text(), node.span()) && is_variable_read(node)
}

/// A variable does not exist, but one like it does, or a member of that name.
fn undefined_variable<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    is_undefined(scene, node).then_some(())?;
    let (name, missed) = (node.text(), scene.misses(node.text()));
    let grounds = if missed { Grounds::Browser } else { Grounds::Source };
    let known = scene.scopes.visible(node.span()).map(|binding| {
        let alike = likeness(name, binding.name.text());
        let local = 0.15 * f64::from(!binding.is_top_level()) + 0.4 * f64::from(binding.is_unused());
        (
            binding.name.text(),
            if missed {
                0.05 + 0.7 * alike + local
            } else if alike > 0.55 {
                0.8 * alike
            } else {
                0.0
            },
        )
    });
    for (other, prior) in best_few(
        3,
        known.chain(platform::meant_by("globals", name).filter(|_| missed || name.len() > 5).map(|meant| (meant, 0.8))),
    ) {
        found.add(grounds, prior.min(1.0), node.becomes(other), format!("`{name}` is not defined, but `{other}` is."));
    }
    let member = format!("{}.{name}", node.spell("this", "self"));
    let is_member = scene
        .vocabulary
        .get(Space::Field, name)
        .is_some_and(|e| e.given.iter().any(|at| at.path() == node.document.path()));
    if missed && is_member {
        found.observed(0.8, node.becomes(&member), format!("`{name}` is not defined, but `{member}` is."));
    }
    let function = node.function().filter(|f| f.parameters().is_empty() && listed(name, "e ev evt event") && missed)?;
    found.observed(
        0.9,
        function.field("parameters")?.becomes(format!("({name})")),
        format!("The handler uses `{name}` without taking it."),
    );
    None
}

/// A name is used that another file of the project defines or imports, and this one does not.
fn missing_import<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (scene, name) = (found.scene, node.text());
    (node.kind == "identifier"
        && scene.misses(name)
        && is_variable_read(node)
        && scene.scopes.resolve(name, node.span()).is_none())
    .then_some(())?;
    let imports: Vec<Node> = node
        .document
        .code()
        .filter(|node| node.kind.starts_with("import_") && node.kind.ends_with("statement"))
        .collect();
    let why = format!("`{name}` is used without being imported.");
    let bindings = scene.related.iter().flat_map(|document| scene.scopes.in_file(document));
    let elsewhere =
        bindings.filter(|b| b.name.text() == name && b.is_top_level() && b.name.is_python() == node.is_python());
    let mut modules: Vec<String> = elsewhere.filter_map(|binding| module_of(binding, node)).collect();
    modules.extend(
        imports
            .iter()
            .filter_map(|import| Some(imported_module(*import)?.text().to_owned()))
            .filter(|m| !m.starts_with('.')),
    );
    for (module, prior) in best_few(3, modules.iter().map(|module| (module, 0.95))) {
        let existing = imports.iter().find(|import| imported_module(**import).is_some_and(|own| own.text() == module));
        let last = existing.and_then(|import| {
            import.descendants().filter(|n| n.kind == "import_specifier" || n.kind == "dotted_name").last()
        });
        let statement =
            node.spell(format!("import {{ {name} }} from \"{module}\";"), format!("from {module} import {name}"));
        let first = imports.first().copied().or_else(|| node.ancestors().last()?.first_child())?;
        found.observed(
            prior,
            last.map_or_else(|| first.after_line(statement), |last| last.followed_by(format!(", {name}"))),
            &why,
        );
    }
    if let Some(first) = imports.first().filter(|_| node.is_python() && node.fills("object")) {
        found.observed(0.8, first.after_line(format!("import {name}")), why);
    }
    None
}

fn imported_module(import: Node) -> Option<Span> {
    import.field("source").and_then(Node::string).or(import.field("module_name").map(Node::span))
}

/// How the file of `user` names the module that a binding comes from.
fn module_of(binding: &Binding, user: Node) -> Option<String> {
    let file = binding.name.document.path();
    if binding.origin == Origin::Import {
        let module = imported_module(binding.name.statement())?.text();
        return (user.is_python() || !module.starts_with('.')).then(|| module.to_owned());
    }
    let way = relative(&format!("/{}", user.document.path()), &format!("/{file}"));
    Some(match file.strip_suffix(".py") {
        Some(module) => module.replace('/', "."),
        None if way.starts_with('.') => way,
        None => format!("./{way}"),
    })
}

/// A module does not export what is imported from it, or not in that manner.
fn imported_name<'a>(import: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let module =
        imported_module(import).filter(|module| import.kind == "import_statement" && module.text().starts_with('.'))?;
    let path = resolve(&format!("/{}", import.document.path()), module.text())?;
    let target = ["", ".js", ".jsx", ".ts", ".tsx"]
        .iter()
        .find_map(|end| scene.project.document(&format!("{}{end}", &path[1..])))?;
    let declared = target.whole().captures(pattern!(
        r"export\s+(?:async\s+)?(?:function\*?|const|let|var|class|type|interface|enum)\s+([\w$]+)"
    ));
    let listed = target.whole().captures(pattern!(r"export\s*(?:const\s*)?[{\[]([^}\]]*)"));
    let exports: Vec<Span> =
        listed.iter().flat_map(|list| list.captures(pattern!(r"[\w$]+"))).chain(declared).collect();
    let has_default = target.text().contains("export default") || target.is_markup() || target.is_data();
    for part in import.descendants().filter(|_| !target.text().contains("export *")) {
        if part.kind == "identifier" && part.parent_is(&["import_clause"]) && !has_default {
            found.supported(0.9, part.wrapped("{ ", " }"), format!("{module} has no default export."));
        }
        let Some(name) = part.field("name").filter(|_| part.kind == "import_specifier") else { continue };
        if exports.iter().any(|export| export.text() == name.text()) {
            continue;
        }
        let why = format!("{module} does not export `{name}`.");
        if let Some(own) = scene.scopes.resolve(name.text(), target.whole()) {
            let list = part.parent().filter(|list| list.children().len() == 1 && has_default);
            found.supported(
                1.0,
                list.map_or_else(|| own.name.statement().preceded_by("export "), |list| list.becomes(name)),
                &why,
            );
        }
        let unimported = exports.iter().filter(|export| import.document.mentions(export.text()).len() != 1);
        for (export, prior) in
            best_few(2, unimported.map(|export| (*export, 0.4 + 0.6 * likeness(name.text(), export.text()))))
        {
            // The rest of the file may go by either name.
            let renamed = import.document.mentions(name.text()).len() == 1 || part.field("alias").is_some();
            found.supported(
                prior,
                name.becomes(if renamed { export.to_string() } else { format!("{export} as {name}") }),
                &why,
            );
            if scene.mentions(export.text()).count() == 1 {
                found.supported(1.15 * prior, export.becomes(name), &why);
            }
        }
    }
    None
}

/// A variable stands where its neighbour belongs, which is likeliest if that is never used.
fn wrong_variable<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    (node.kind == "identifier" && scene.heat(node) > 0.15 && is_variable_read(node) && !guards::guards_access(node))
        .then_some(())?;
    let own = scene.scopes.resolve(node.text(), node.span())?;
    let callable = |binding: &Binding| {
        binding.origin == Origin::Function || binding.uses().iter().any(|at| at.following().starts_with('('))
    };
    let key = node
        .parent()
        .filter(|it| it.binary().is_none() && (node.fills("value") || node.fills("right")))
        .and_then(Node::first_child)
        .map_or("", Node::text);
    let others = scene.scopes.visible(node.span()).filter(|other| other.name.text() != node.text()).map(|other| {
        let unused = other.is_unused() && !listed(other.name.text(), "e event index i") && own.uses().len() > 1;
        let kin = other.origin == own.origin && other.scope == own.scope && callable(&other) == callable(&own);
        let suits_key = likeness(key, other.name.text()) > 0.8 && likeness(key, node.text()) < 0.5;
        // What was made from this variable a moment ago is often what should be used from then on.
        let derived = other.origin == Origin::Variable
            && other.scope.contains(node.span())
            && !other.is_top_level()
            && other.value.is_some_and(|value| value.descendants().any(|part| part.text() == node.text()));
        let alike = likeness(node.text(), other.name.text());
        let prior =
            0.035 * f64::from(kin && !own.is_top_level()) + 0.1 * alike * f64::from(kin) + 0.07 * f64::from(derived);
        let fits = (unused && (callable(&own) == callable(&other) || other.origin == Origin::Import)) || suits_key;
        (other.name, if fits { 0.3 + 2.0 * prior } else { prior })
    });
    for (other, prior) in best_few(2, others) {
        let grounds = if prior >= 0.3 { Grounds::Source } else { Grounds::Guess };
        found.add(grounds, prior, node.becomes(other), format!("`{node}` is used where `{other}` belongs."));
    }
    None
}

/// One property of an object is read where another belongs.
fn wrong_property<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let (object, key) = read_of(node).filter(|_| scene.heat(node) > 0.25 && !guards::guards_access(node))?;
    let reads: Vec<Span> = node
        .document
        .code()
        .filter_map(read_of)
        .filter(|(other, _)| other.text() == object.text())
        .map(|(_, key)| key)
        .collect();
    let doubled = reads.iter().any(|other| {
        *other != key && other.text() == key.text() && other.line_number().abs_diff(key.line_number()) < 2
    });
    let given = scene.vocabulary.get(Space::Field, key.text()).and_then(|entry| entry.given.first());
    let beside = given.into_iter().flat_map(|given| given.lines().captures(pattern!(r#"(\w+)["']?\s*:"#)));
    let names: std::collections::BTreeSet<&str> = reads.iter().copied().chain(beside).map(Span::text).collect();
    let context = node.span().lead();
    let scored = names.into_iter().filter(|name| *name != key.text()).map(|name| {
        let sought = scene.has_sought_value(name);
        let unread = scene.vocabulary.get(Space::Field, name).is_some_and(|entry| entry.used.is_empty());
        let labelled = any_of(context, name) && !any_of(context, key.text()) && !context.contains(&format!(".{name}"));
        (
            name,
            0.04 + 0.1 * likeness(name, key.text())
                + 0.1 * f64::from(unread)
                + 0.4 * f64::from(sought)
                + 0.08 * f64::from(doubled)
                + 0.2 * f64::from(labelled),
        )
    });
    for (name, prior) in best_few(2, scored).into_iter().filter(|_| !guards::blames_data(scene, node)) {
        found.guess(
            prior,
            key.becomes(name),
            format!("`{key}` of `{}` is read where `{name}` belongs.", brief(object.text())),
        );
    }
    None
}

/// The parameters of the project's function that a call goes to.
fn parameters<'a>(scene: &Scene<'a>, name: &str) -> Option<Vec<Node<'a>>> {
    let [function] = scene.scopes.functions_named(name) else { return None };
    Some(function.parameters().into_iter().filter(|parameter| parameter.text() != "self").collect())
}

/// Two arguments, or two of the values for an SQL statement, are in each other's place.
fn swapped_arguments<'a>(list: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (values, names): (Vec<Node>, Vec<&str>) = if let Some(call) = list.call() {
        let names = parameters(found.scene, call.name.text()).unwrap_or_default();
        (call.arguments, names.into_iter().map(Node::text).collect())
    } else if matches!(list.kind, "tuple" | "array" | "list") {
        let sql = list.passed_to().filter(|(_, place)| *place == 1)?.0.arguments[0].span();
        let inserted = sql
            .captures(pattern!(r"(?i)INSERT INTO \w+ \(([^)]*)"))
            .into_iter()
            .flat_map(|list| list.captures(pattern!(r"\w+")));
        (list.children(), inserted.chain(sql.captures(pattern!(r"(\w+)\s*=\s*(?:\?|%s)"))).map(Span::text).collect())
    } else if matches!(list.kind, "array_pattern" | "pattern_list") {
        (list.children(), Vec::new())
    } else {
        return None;
    };
    let fit = |value: usize, name: usize| names.get(name).map_or(0.0, |name| likeness(values[value].text(), name));
    let movable =
        |value: Node| !value.is_function() && !matches!(value.kind, "keyword_argument" | "object" | "dictionary");
    for (first, second) in (0..values.len().min(5)).flat_map(|second| (0..second).map(move |first| (first, second))) {
        let (one, other) = (values[first], values[second]);
        let gain = fit(first, second) + fit(second, first) - fit(first, first) - fit(second, second);
        let why = format!("`{}` and `{}` are in each other's place.", brief(one.text()), brief(other.text()));
        if gain > 0.4 {
            found.supported(0.9, one.swapped_with(other), why);
        } else if gain > -0.3
            && second == first + 1
            && movable(one)
            && movable(other)
            && one.string().is_some() == other.string().is_some()
        {
            found.guess(if names.is_empty() { 0.07 } else { 0.15 }, one.swapped_with(other), why);
        }
    }
    None
}

/// A call leaves out an argument that its function takes, or that the other calls pass.
fn missing_argument<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let call = node.call().filter(|call| call.list.text().ends_with(')'))?;
    let parameter = *parameters(scene, call.name.text())?
        .get(call.arguments.len())
        .filter(|p| !p.text().starts_with(['.', '*']))?;
    let name = pattern_names(parameter).first()?.text();
    let at_hand = scene
        .scopes
        .visible(node.span())
        .map(|b| (b.name.text(), likeness(b.name.text(), name) + 0.4 * f64::from(b.is_unused())));
    let mut values: Vec<(&str, f64)> = at_hand.filter(|(_, fit)| *fit >= 0.4).collect();
    if any_of(name, "fallback default initial otherwise") {
        values.extend(super::failures::empty_values(scene, node));
    }
    let siblings = scene
        .mentions(call.name.text())
        .filter_map(|at| at.document.node_at(at)?.ancestors().take(2).find_map(Node::call));
    let passed = siblings.filter_map(|other| other.arguments.get(call.arguments.len()).copied());
    let usable = |value: &Node| {
        value.string().is_none()
            && value.descendants().filter(|n| is_variable_read(*n)).all(|n| scene.scopes.knows(n.text(), node.span()))
    };
    values.extend(passed.filter(usable).map(|value| (value.text(), 0.35)));
    let optional = if parameter.text().contains('=') { 0.5 } else { 1.0 };
    for (value, fit) in best_few(3, values) {
        let end = call.arguments.last().map_or(call.list.span().slice(0..1), |last| last.span());
        let rewrite = end.followed_by(format!("{}{value}", if call.arguments.is_empty() { "" } else { ", " }));
        found.supported(
            0.85 * optional * fit.min(1.0),
            rewrite,
            format!("`{}` is called without its `{name}`.", call.name),
        );
    }
    None
}

/// A constant is assigned to, a loop's closures share one `var`, or a declaration hides the variable that it should set.
fn declaration<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    matches!(node.kind, "lexical_declaration" | "variable_declaration" | "for_in_statement").then_some(())?;
    let keyword = *node.span().captures(pattern!(r"^(?:for\s*\()?(const|let|var)\b")).first()?;
    let name = node.field("left").or_else(|| node.first_child()?.field("name"))?;
    let binding = found.scene.scopes.resolve(name.text(), name.span())?;
    let assigned = |at: &Span| pattern!(r"^\s*([-+*]?=[^=>]|\+\+|--)").is_match(at.following());
    if keyword.text() == "const" && found.scene.complains_of("constant") && binding.uses().iter().any(assigned) {
        found.observed(0.9, keyword.becomes("let"), format!("`{name}` is a constant, but is assigned to."));
    }
    let repeated = std::iter::once(node).chain(node.ancestors().take(2)).find(|outer| outer.kind.starts_with("for_"));
    let captures = |inner: Node| inner.is_function() && binding.uses().iter().any(|at| inner.span().contains(*at));
    if keyword.text() == "var" && repeated.is_some_and(|repeated| repeated.descendants().any(captures)) {
        found.supported(0.8, keyword.becomes("let"), format!("The functions made in the loop all share one `{name}`."));
    }
    let outer = found.scene.scopes.in_file(node.document).iter().find(|outer| {
        outer.name.text() == name.text()
            && outer.origin == Origin::Variable
            && outer.scope != binding.scope
            && outer.scope.contains(binding.scope)
    });
    if outer.is_some_and(|outer| !outer.name.span().lines().text().contains("const "))
        && node.kind != "for_in_statement"
    {
        let why = format!("The declaration hides the outer `{name}`, which keeps its old value.");
        found.supported(0.7, node.document.span(keyword.start..name.span().start).becomes(""), why);
    }
    None
}

/// A template is given a value named like an attribute, but has that attribute fixed or lacks it.
fn unused_template_value<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    (tag.document.is_markup() && scene.heat(tag.open()) > 0.2).then_some(())?;
    let (attribute, name) =
        if tag.is("form") { ("action", "action") } else { ("value", tag.value("name").filter(|_| tag.is("input"))?) };
    let file = tag.document.path().rsplit('/').next()?;
    scene.vocabulary.get(Space::Field, name)?.given.iter().find(|at| at.lines().text().contains(file))?;
    let known = template_variables(tag.document);
    let sample = *known.first().filter(|_| known.iter().all(|variable| variable.text() != name))?;
    let placeholder = match sample.preceding().trim_end() {
        before if before.ends_with('$') => format!("${name}"),
        before if before.ends_with("${") => format!("${{{name}}}"),
        _ if tag.document.text().contains("{{") => format!("{{{{ {name} }}}}"),
        _ => format!("{{{name}}}"),
    };
    found.supported(
        0.9,
        set_attribute(tag, attribute, &placeholder),
        format!("The template is given `{name}`, but never uses it."),
    );
    None
}
