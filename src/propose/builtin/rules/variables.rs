//! Variables, imports and arguments: undefined, mixed up or left out.

use std::collections::BTreeSet;

use super::prelude::*;
use crate::propose::builtin::knowledge::scopes::{Binding, pattern_names};
use crate::propose::builtin::knowledge::site::{relative, resolve};
use crate::propose::builtin::knowledge::vocabulary::template_variables;

functions! {
    Tag: unused_template_value;
    Code: undefined_variable, missing_import, imported_name, wrong_variable, wrong_property, swapped_arguments,
        missing_argument, declaration;
}

fn undefined_variable(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let (name, in_template) = (node.text(), node.document.is_markup() && node.is_python());
    if node.kind != "identifier" || in_template || facts.scopes.knows(name, node.span()) || !is_variable_read(node) {
        return None;
    }
    let missed = facts.misses(name);
    let fit = |binding: Binding| match likeness(name, binding.name.text()) {
        alike if missed => {
            0.05 + 0.7 * alike + (0.15 * f64::from(!binding.is_top_level()) + 0.4 * f64::from(binding.is_unused()))
        }
        alike if alike > 0.55 => 0.8 * alike,
        _ => 0.0,
    };
    let known = facts.scopes.visible(node.span()).map(|binding| (binding.name.text(), fit(binding)));
    let global = platform::meant_by("globals", name).filter(|_| missed || name.len() > 5).map(|meant| (meant, 0.8));
    let offer = |other: &str, weight: f64| {
        let why = format!("`{name}` is not defined, but `{other}` is.");
        Browser.only_if(missed).offer(weight.min(1.0), node.becomes(other), why)
    };
    let mut offers = nearest(3, known.chain(global), offer);
    let mut fields = facts.vocabulary.get(Space::Field, name).into_iter().flat_map(|entry| &entry.given);
    if missed && fields.any(|field| field.path() == node.document.path()) {
        offers.push(offer(&format!("{}.{name}", node.spell("this", "self")), 0.8));
    }
    let handler = node
        .function()
        .filter(|it| missed && it.parameters().is_empty() && matches!(name, "e" | "ev" | "evt" | "event"));
    if let Some(parameters) = handler.and_then(|handler| handler.field("parameters")) {
        let why = format!("The handler uses `{name}` without taking it.");
        offers.push(Browser.offer(0.9, parameters.becomes(format!("({name})")), why));
    }
    Some(offers)
}

fn missing_import(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let name = node.text();
    if !is_variable_read(node) || !facts.misses(name) || facts.scopes.binding_of(node).is_some() {
        return None;
    }
    let is_import = |node: &Node| node.kind.starts_with("import_") && node.kind.ends_with("statement");
    let imports: Vec<Node> = node.document.code().filter(is_import).collect();
    let first = imports.first().copied().or_else(|| node.ancestors().last()?.first_child())?;
    let bindings = facts.related.iter().flat_map(|document| facts.scopes.in_file(document));
    let elsewhere =
        bindings.filter(|it| it.name.text() == name && it.is_top_level() && it.name.is_python() == node.is_python());
    let packages = imports.iter().filter_map(|it| imported_module(*it)).filter(|it| !it.text().starts_with('.'));
    let modules = elsewhere.filter_map(|binding| module_of(binding, node)).chain(packages.map(|it| it.to_string()));
    let why = format!("`{name}` is used without being imported.");
    let mut offers = nearest(3, modules.map(|module| (module, 0.95)), |module, weight| {
        let existing = imports.iter().find(|import| imported_module(**import).is_some_and(|own| own.text() == module));
        let parts = existing.into_iter().flat_map(|import| import.descendants());
        let rewrite = match parts.filter(|it| matches!(it.kind, "import_specifier" | "dotted_name")).last() {
            Some(last) => last.followed_by(format!(", {name}")),
            None if node.is_python() => first.add_above(format!("from {module} import {name}")),
            None => first.add_above(format!("import {{ {name} }} from \"{module}\";")),
        };
        Browser.offer(weight, rewrite, &why)
    });
    if !imports.is_empty() && node.is_python() && node.fills("object") {
        offers.push(Browser.offer(0.8, first.add_above(format!("import {name}")), why));
    }
    Some(offers)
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

fn imported_name(import: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let module =
        imported_module(import).filter(|module| import.kind == "import_statement" && module.text().starts_with('.'))?;
    let path = resolve(&format!("/{}", import.document.path()), module.text())?;
    let mut files = ["", ".js", ".jsx", ".ts", ".tsx"].into_iter().map(|ending| format!("{}{ending}", &path[1..]));
    let target = files.find_map(|file| facts.project.document(&file)).filter(|it| !it.text().contains("export *"))?;
    let exports = exported_names(target.whole());
    let has_default = target.text().contains("export default") || target.is_markup() || target.is_data();
    let mut offers = Vec::new();
    for part in import.descendants() {
        if part.kind == "identifier" && part.parent_is(&["import_clause"]) && !has_default {
            offers.push(Source.offer(0.9, part.wrapped("{ ", " }"), format!("{module} has no default export.")));
        }
        let name = part.field("name").filter(|_| part.kind == "import_specifier");
        let Some(name) = name.filter(|name| exports.iter().all(|export| export.text() != name.text())) else {
            continue;
        };
        let why = format!("{module} does not export `{name}`.");
        if let Some(own) = facts.scopes.resolve(name.text(), target.whole()) {
            let list = part.parent().filter(|list| list.children().len() == 1 && has_default);
            let rewrite = list.map_or_else(|| own.name.statement().preceded_by("export "), |list| list.becomes(name));
            offers.push(Source.offer(1.0, rewrite, &why));
        }
        // If the rest of the file uses the wrong name, that stays as an alias.
        let needs_alias = import.document.mentions(name.text()).len() != 1 && part.field("alias").is_none();
        let unimported = exports.iter().filter(|export| import.document.mentions(export.text()).len() != 1);
        for (export, weight) in best_few(2, unimported.map(|it| (*it, 0.4 + 0.6 * likeness(name.text(), it.text())))) {
            let imported = if needs_alias { format!("{export} as {name}") } else { export.to_string() };
            offers.push(Source.offer(weight, name.becomes(imported), &why));
            if facts.mentions(export.text()).count() == 1 {
                offers.push(Source.offer(1.15 * weight, export.becomes(name), &why));
            }
        }
    }
    Some(offers)
}

fn exported_names(module: Span) -> Vec<Span> {
    let declared =
        pattern!(r"export\s+(?:async\s+)?(?:function\*?|const|let|var|class|type|interface|enum)\s+([\w$]+)");
    let lists = module.captures(pattern!(r"export\s*(?:const\s*)?[{\[]([^}\]]*)"));
    lists.iter().flat_map(|list| list.captures(pattern!(r"[\w$]+"))).chain(module.captures(declared)).collect()
}

fn wrong_variable(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    if !is_variable_read(node) || facts.suspicion_at(node) <= 0.15 || guards::guards_access(node) {
        return None;
    }
    let own = facts.scopes.binding_of(node)?;
    let callable = |binding: &Binding| {
        binding.origin == Origin::Function || binding.uses().iter().any(|at| at.following().starts_with('('))
    };
    let holder = node.parent().filter(|it| it.binary().is_none() && (node.fills("value") || node.fills("right")));
    let key = holder.and_then(Node::first_child).map_or("", Node::text);
    let others = facts.scopes.visible(node.span()).filter(|other| other.name.text() != node.text()).map(|other| {
        let unused =
            other.is_unused() && !matches!(other.name.text(), "e" | "event" | "index" | "i") && own.uses().len() > 1;
        let same_sort = other.origin == own.origin && other.scope == own.scope && callable(&other) == callable(&own);
        let suits_key = likeness(key, other.name.text()) > 0.8 && likeness(key, node.text()) < 0.5;
        // What was made from this variable a moment ago is often what should be used from then on.
        let derived = other.origin == Origin::Variable
            && !other.is_top_level()
            && other.value.is_some_and(|value| value.descendants().any(|part| part.text() == node.text()));
        let alike = if same_sort { likeness(node.text(), other.name.text()) } else { 0.0 };
        let weight = 0.035 * f64::from(same_sort && !own.is_top_level()) + 0.1 * alike + 0.07 * f64::from(derived);
        let fits = (unused && (callable(&own) == callable(&other) || other.origin == Origin::Import)) || suits_key;
        (other.name, if fits { 0.3 + 2.0 * weight } else { weight })
    });
    Some(nearest(2, others, |other, weight| Source.only_if(weight >= 0.3).mix_up(weight, node, other)))
}

fn wrong_property(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let may_change = || !guards::guards_access(node) && !guards::blames_data(facts, node);
    let (object, key) = read_of(node).filter(|_| facts.suspicion_at(node) > 0.25 && may_change())?;
    let reads = node.document.code().filter_map(read_of).filter(|(other, _)| other.text() == object.text());
    let reads: Vec<Span> = reads.map(|(_, key)| key).collect();
    let is_doubled = reads.iter().any(|other| {
        *other != key && other.text() == key.text() && other.line_number().abs_diff(key.line_number()) < 2
    });
    let given = facts.vocabulary.get(Space::Field, key.text()).and_then(|entry| entry.given.first());
    let beside = given.into_iter().flat_map(|given| given.lines().captures(pattern!(r#"(\w+)["']?\s*:"#)));
    let names: BTreeSet<&str> = reads.iter().copied().chain(beside).map(Span::text).collect();
    let before = node.span().lead();
    let scored = names.into_iter().filter(|name| *name != key.text()).map(|name| {
        let unread = facts.vocabulary.get(Space::Field, name).is_some_and(|entry| entry.used.is_empty());
        let labelled =
            has_word(before, &[name]) && !has_word(before, &[key.text()]) && !before.contains(&format!(".{name}"));
        let by_name = 0.04 + 0.1 * likeness(name, key.text()) + 0.1 * f64::from(unread);
        let sought = facts.has_sought_value(name);
        (name, by_name + 0.4 * f64::from(sought) + 0.08 * f64::from(is_doubled) + 0.2 * f64::from(labelled))
    });
    Some(nearest(2, scored, |name, weight| {
        let why = format!("`{key}` of `{}` is read where `{name}` belongs.", brief(object.text()));
        Guess.offer(weight, key.becomes(name), why)
    }))
}

/// The parameters of the project's function that a call goes to.
fn parameters<'a>(facts: &Facts<'a>, name: &str) -> Option<Vec<Node<'a>>> {
    let [function] = facts.scopes.functions_named(name) else { return None };
    Some(function.parameters().into_iter().filter(|parameter| parameter.text() != "self").collect())
}

fn swapped_arguments(list: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let (values, names): (Vec<Node>, Vec<&str>) = if let Some(call) = list.call() {
        let names = parameters(facts, call.name.text()).unwrap_or_default();
        (call.arguments, names.into_iter().map(Node::text).collect())
    } else if matches!(list.kind, "tuple" | "array" | "list") {
        let sql = list.passed_to().filter(|(_, place)| *place == 1)?.0.arguments[0].span();
        let columns = sql.captures(pattern!(r"(?i)INSERT INTO \w+ \(([^)]*)"));
        let inserted = columns.into_iter().flat_map(|list| list.captures(pattern!(r"\w+")));
        (list.children(), inserted.chain(sql.captures(pattern!(r"(\w+)\s*=\s*(?:\?|%s)"))).map(Span::text).collect())
    } else if matches!(list.kind, "array_pattern" | "pattern_list") {
        (list.children(), Vec::new())
    } else {
        return None;
    };
    let fit = |value: usize, name: usize| names.get(name).map_or(0.0, |name| likeness(values[value].text(), name));
    let movable =
        |value: Node| !value.is_function() && !matches!(value.kind, "keyword_argument" | "object" | "dictionary");
    let mut offers = Vec::new();
    for (first, second) in (0..values.len().min(5)).flat_map(|second| (0..second).map(move |first| (first, second))) {
        let (one, other) = (values[first], values[second]);
        let gain = fit(first, second) + fit(second, first) - fit(first, first) - fit(second, second);
        let alike = movable(one) && movable(other) && one.string().is_some() == other.string().is_some();
        let why = format!("`{}` and `{}` are in each other's place.", brief(one.text()), brief(other.text()));
        if gain > 0.4 {
            offers.push(Source.offer(0.9, one.swapped_with(other), why));
        } else if gain > -0.3 && second == first + 1 && alike {
            offers.push(Guess.offer(if names.is_empty() { 0.07 } else { 0.15 }, one.swapped_with(other), why));
        }
    }
    Some(offers)
}

fn missing_argument(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let call = node.call().filter(|call| call.list.text().ends_with(')'))?;
    let place = call.arguments.len();
    let parameter = *parameters(facts, call.name.text())?.get(place).filter(|it| !it.text().starts_with(['.', '*']))?;
    let name = pattern_names(parameter).first()?.text();
    let fit = |binding: Binding| likeness(binding.name.text(), name) + 0.4 * f64::from(binding.is_unused());
    let at_hand = facts.scopes.visible(node.span()).map(|binding| (binding.name.text(), fit(binding)));
    let mut values: Vec<(&str, f64)> = at_hand.filter(|(_, fit)| *fit >= 0.4).collect();
    if has_word(name, &["fallback", "default", "initial", "otherwise"]) {
        values.extend(super::failures::empty_values(facts, node));
    }
    let mentions = facts.mentions(call.name.text()).filter_map(|at| at.document.node_at(at));
    let passed = mentions.filter_map(|it| it.ancestors().take(2).find_map(Node::call)?.arguments.get(place).copied());
    let usable = passed.filter(|value| value.string().is_none() && facts.scopes.can_run_at(*value, node.span()));
    values.extend(usable.map(|value| (value.text(), 0.35)));
    let weight = if parameter.text().contains('=') { 0.425 } else { 0.85 };
    let (end, comma) = call.arguments.last().map_or((call.list.span().slice(0..1), ""), |last| (last.span(), ", "));
    let why = format!("`{}` is called without its `{name}`.", call.name);
    Some(nearest(3, values, |it, fit| {
        Source.offer(weight * fit.min(1.0), end.followed_by(format!("{comma}{it}")), &why)
    }))
}

fn declaration(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let name = match node.kind {
        "lexical_declaration" | "variable_declaration" => node.first_child()?.field("name")?,
        "for_in_statement" => node.field("left")?,
        _ => return None,
    };
    let keyword = *node.span().captures(pattern!(r"^(?:for\s*\()?(const|let|var)\b")).first()?;
    let binding = facts.scopes.binding_of(name)?;
    let mut offers = Vec::new();
    let assigned = |at: &Span| pattern!(r"^\s*([-+*]?=[^=>]|\+\+|--)").is_match(at.following());
    if keyword.text() == "const" && facts.error_says("constant") && binding.uses().iter().any(assigned) {
        offers.push(Browser.offer(0.9, keyword.becomes("let"), format!("`{name}` is a constant, but is assigned to.")));
    }
    let in_loop = std::iter::once(node).chain(node.ancestors().take(2)).find(|outer| outer.kind.starts_with("for_"));
    let captures = |inner: Node| inner.is_function() && binding.uses().iter().any(|at| inner.span().contains(*at));
    if keyword.text() == "var" && in_loop.is_some_and(|it| it.descendants().any(captures)) {
        let why = format!("The functions made in the loop all share one `{name}`.");
        offers.push(Source.offer(0.8, keyword.becomes("let"), why));
    }
    let mut namesakes = facts.scopes.in_file(node.document).iter().filter(|it| it.name.text() == name.text());
    let outer = namesakes
        .find(|it| it.origin == Origin::Variable && it.scope != binding.scope && it.scope.contains(binding.scope));
    if node.kind != "for_in_statement" && outer.is_some_and(|it| !it.name.span().lines().text().contains("const ")) {
        let why = format!("The declaration hides the outer `{name}`, which keeps its old value.");
        offers.push(Source.offer(0.7, node.document.span(keyword.start..name.span().start).becomes(""), why));
    }
    Some(offers)
}

fn unused_template_value(tag: Tag, facts: &Facts) -> Option<Offer> {
    let (attribute, name) =
        if tag.is("form") { ("action", "action") } else { ("value", tag.value("name").filter(|_| tag.is("input"))?) };
    let file = tag.document.path().rsplit('/').next()?;
    let is_given = facts.vocabulary.get(Space::Field, name)?.given.iter().any(|at| at.lines().text().contains(file));
    if !is_given || !tag.document.is_markup() || facts.suspicion_at(tag.open()) <= 0.2 {
        return None;
    }
    let known = template_variables(tag.document);
    let sample = *known.first().filter(|_| known.iter().all(|variable| variable.text() != name))?;
    let placeholder = match sample.preceding().trim_end() {
        before if before.ends_with('$') => format!("${name}"),
        before if before.ends_with("${") => format!("${{{name}}}"),
        _ if tag.document.text().contains("{{") => format!("{{{{ {name} }}}}"),
        _ => format!("{{{name}}}"),
    };
    let why = format!("The template is given `{name}`, but never uses it.");
    Some(Source.offer(0.9, set_attribute(tag, attribute, &placeholder), why))
}
