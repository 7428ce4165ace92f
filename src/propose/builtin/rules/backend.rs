//! Requests that the server does not take as they are sent, and changes that it does not store.

use super::prelude::*;
use super::state::at_end;
use crate::data::evidence::Request;
use crate::diagnose::address::{decoded_path, spelling};

pub const RULES: &[Rule] = &[
    Rule::Scene("route-method", route_method),
    Rule::Code("request-method", request_method),
    Rule::Code("request-part", request_part),
    Rule::Code("content-type", content_type),
    Rule::Code("body-parser", body_parser),
    Rule::Code("route-values", route_values),
    Rule::Code("missing-commit", missing_commit),
    Rule::Code("lone-parameter", lone_parameter),
    Rule::Code("sql", sql),
    Rule::Code("missing-global", missing_global),
];

fn refused<'a>(scene: &Scene<'a>, address: &str) -> Option<&'a Request> {
    scene
        .requests()
        .find(|it| matches!(it.status, Some(404 | 405 | 501)) && spelling(address, &decoded_path(&it.url)) > 0.9)
}

/// A route does not take the write that is sent to it. No route is ever opened to GET.
fn route_method(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    for route in scene.site.routes.iter().filter(|route| route.declared) {
        let request = refused(scene, route.literal.text())
            .or_else(|| refused(scene, route.literal.text().trim_start_matches('/')));
        let Some(method) = request.map(|it| &it.method).filter(|method| *method != "GET") else { continue };
        let Some((call, _)) = route.literal.document.node_at(route.literal).and_then(|it| it.parent()?.passed_to())
        else {
            continue;
        };
        let why = format!("The route {} does not take {method}.", route.literal);
        let methods = call
            .arguments
            .iter()
            .find(|it| it.text().starts_with("methods"))
            .and_then(|it| it.field("value")?.children().pop());
        match (call.name.text(), methods) {
            ("route", Some(last)) => found.observed(0.7, last.followed_by(format!(", \"{method}\"")), why),
            ("route", None) if call.name.is_python() => found.observed(
                0.7,
                call.arguments.last()?.followed_by(format!(", methods=[\"GET\", \"{method}\"]")),
                why,
            ),
            ("get" | "post" | "put" | "patch" | "delete", _) => {
                found.observed(0.5, call.name.becomes(method.to_lowercase()), why)
            }
            _ => {}
        }
    }
    None
}

/// A script sends its request with a method that the server does not take at that address.
fn request_method<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let call =
        node.call().filter(|call| !node.is_python() && call.string(0).is_some_and(|url| url.text().contains('/')))?;
    let options = call.arguments.get(1).filter(|options| options.kind == "object")?;
    let written = options.span().captures(pattern!(r#"method: *["'](\w+)"#)).pop();
    let Some(written) = written else {
        let first = options.first_child().filter(|_| any_of(options.text(), "body"))?;
        found.supported(0.9, first.preceded_by("method: \"POST\", "), "The request has a body, but is sent with GET.");
        return None;
    };
    let was_refused = refused(scene, call.string(0)?.text()).is_some();
    let served = |method: &&str| {
        scene.related.iter().any(|it| {
            it.path() != node.document.path()
                && (it.text().contains(*method) || it.text().contains(&format!(".{}(", method.to_lowercase())))
        })
    };
    for (method, prior) in best_few(
        3,
        ["POST", "PUT", "PATCH", "DELETE"]
            .into_iter()
            .filter(|it| *it != written.text())
            .filter(served)
            .map(|it| (it, 0.7)),
    ) {
        let why = format!("The request is sent with {written} instead of {method}.");
        if was_refused {
            found.observed(prior, written.becomes(method), why)
        } else {
            found.guess(0.2 * prior, written.becomes(method), why)
        }
    }
    None
}

/// A value is looked for in the query, the body or the path, and was sent in another of them.
fn request_part<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let (_, part) = node.member().filter(|(object, _)| listed(object.text(), "req request self.request"))?;
    let parts = [["args", "form"], ["GET", "POST"], ["query", "body"]];
    let [query, body] = parts
        .into_iter()
        .find(|parts| parts.contains(&part.text()))
        .or((part.text() == "params").then_some(parts[2]))?;
    let key = node.ancestors().take(2).find_map(|outer| {
        read_of(outer)
            .map(|(_, key)| key)
            .or(outer.member().filter(|_| !outer.fills("function")).map(|(_, key)| key.span()))
    });
    let key = key.or_else(|| Some(node.parent()?.field("name")?.first_child()?.span()))?;
    let holds = |text: &str| text.contains(&format!("{key}=")) || text.contains(&format!("\"{key}\""));
    let sent = [
        (query, scene.requests().any(|request| request.url.split_once('?').is_some_and(|(_, query)| holds(query)))),
        (body, scene.requests().any(|request| request.body.as_deref().is_some_and(holds))),
        ("params", !node.is_python() && node.statement().function()?.span().lead().contains(&format!("/:{key}"))),
    ];
    (!sent.contains(&(part.text(), true))).then_some(())?;
    let (other, _) = sent.into_iter().find(|(_, sent)| *sent)?;
    found.observed(0.85, part.becomes(other), format!("`{key}` is sent in `{other}`, but looked for in `{part}`."));
    None
}

/// JSON is sent without saying so.
fn content_type<'a>(options: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let entries = (options.kind == "object").then(|| options.children())?;
    let body = entries.iter().find(|entry| pattern!(r"^body: *JSON\.stringify").is_match(entry.text()))?;
    let why = "The request sends JSON without that content type.";
    match options.span().captures(pattern!(r#"(?i)content-type["']?: *["']([^"']*)"#)).pop() {
        Some(kind) if !kind.text().starts_with("application/json") => {
            found.supported(0.9, kind.becomes("application/json"), why)
        }
        None if !options.text().contains("headers") => {
            found.supported(0.7, body.after_line("headers: { \"Content-Type\": \"application/json\" },"), why)
        }
        _ => {}
    }
    None
}

/// Express reads no body unless it is told how.
fn body_parser<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (app, _) = node.assignment().filter(|(_, value)| value.calls(&["express"]))?;
    let body = found.scene.requests().filter_map(|request| request.body.as_deref()).last()?;
    let (name, options) =
        if body.starts_with(['{', '[']) { ("json", "") } else { ("urlencoded", "{ extended: false }") };
    let parses = [".use(express.", ".use(bodyParser."]
        .iter()
        .any(|call| node.document.text().contains(&format!("{call}{name}")));
    let rewrite = node.statement().then_line(format!("{app}.use(express.{name}({options}));"));
    (!parses).then(|| found.supported(0.9, rewrite, "The server does not parse the body that it is sent."))
}

/// An address is built without the value that its route needs, or with it under another name.
fn route_values<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let call = node.call().filter(|call| call.is(&["url_for"]))?;
    let forgotten = pattern!(r"endpoint '([\w.]+)'.*forget to specify values \['(\w+)'");
    let error = scene
        .complaints()
        .filter_map(|it| forgotten.captures(it))
        .find(|error| call.string(0).is_some_and(|name| error[1].ends_with(name.text())))?;
    let why = format!("The route `{}` needs a value for `{}`.", &error[1], &error[2]);
    for name in call.arguments.iter().filter_map(|argument| argument.field("name")) {
        found.observed(0.9, name.becomes(&error[2]), &why);
    }
    let reads = node.document.code().filter(|it| {
        read_of(*it).is_some_and(|(_, key)| key.text() == &error[2])
            || (it.text() == &error[2] && is_variable_read(*it))
    });
    for (value, prior) in best_few(2, reads.map(|it| (it, 0.7))).into_iter().filter(|_| call.arguments.len() == 1) {
        found.observed(prior, call.arguments[0].followed_by(format!(", {}={value}", &error[2])), &why);
    }
    None
}

/// A change to the database is never committed, or a changed model never saved.
fn missing_commit<'a>(statement: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let change = statement.expression().filter(|_| statement.is_python())?;
    let rest = statement.document.span(statement.span().end..statement.function()?.span().end).text();
    let writes = |it: &Node| pattern!(r"(?i)\b(insert into|update \w+\s+set|delete from)\b").is_match(it.text());
    let finish = if let Some(call) = change.call() {
        let store = call.receiver?;
        let executed = call.is(&["execute", "executemany"]) && call.arguments.iter().any(writes);
        (executed || (call.is(&["add", "delete"]) && store.text().ends_with("session")))
            .then(|| format!("{store}.commit()"))?
    } else {
        let (model, _) = change.assignment()?.0.member()?;
        pattern!(r"objects\.|get_object_or_404|commit=False")
            .is_match(found.scene.scopes.value_of(model).text())
            .then(|| format!("{model}.save()"))?
    };
    (!rest.contains(".commit(") && !rest.contains(".save(")).then_some(())?;
    let in_try = statement.parent()?.parent_is(&["try_statement"]) || change.call().is_some();
    let rewrite = if in_try { statement.then_line(&finish) } else { at_end(statement.parent()?, &finish)? };
    found.supported(0.9, rewrite, format!("The change is not followed by `{finish}`."));
    None
}

/// One value in brackets is no tuple.
fn lone_parameter<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let value = (node.is_python() && node.kind == "parenthesized_expression").then(|| node.first_child())??;
    let parameters = node.passed_to().is_some_and(|(call, place)| call.is(&["execute"]) && place == 1)
        || node.span().lead().ends_with("args=");
    parameters
        .then(|| found.supported(0.9, value.followed_by(","), format!("`{node}` is not a tuple without a comma.")))
}

/// A query sorts the wrong way, or names a column or a table that the database does not have.
fn sql<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let query = node
        .string()
        .filter(|text| pattern!(r"\b(SELECT|ORDER BY|UPDATE|INSERT|DELETE|WHERE|FROM)\b").is_match(text.text()))?;
    for order in query.captures(pattern!(r"ORDER BY [\w.]+(?: ASC| DESC)?")) {
        let column = order.text().trim_end_matches(" ASC").trim_end_matches(" DESC");
        let reversed = format!("{column} {}", if order.text().ends_with(" DESC") { "ASC" } else { "DESC" });
        found.guess(0.3, order.becomes(reversed), format!("`{order}` sorts in the wrong order."));
    }
    let unknown = pattern!(r"(?:no such (?:column|table):|has no column named) (?:\w+\.)?(\w+)");
    let name = scene.complaints().find_map(|complaint| unknown.captures(complaint)?.get(1))?.as_str();
    let schemas = scene.related.iter().flat_map(|it| it.whole().captures(pattern!(r"(?is)CREATE TABLE[^;]*")));
    let known: std::collections::BTreeSet<&str> =
        schemas.flat_map(|it| it.captures(pattern!(r"\b[a-z_]\w*"))).map(Span::text).collect();
    for place in node.document.mentions(name).into_iter().filter(|place| query.contains(*place)) {
        for (other, prior) in best_few(
            3,
            known.iter().map(|other| {
                (other, 0.2 + 0.7 * likeness(name, other) + 0.1 * f64::from(!query.text().contains(other)))
            }),
        ) {
            found.observed(prior, place.becomes(other), format!("The database has no `{name}`, but it has `{other}`."));
        }
    }
    None
}

/// A Python function assigns to a variable of the module, and so makes one of its own.
fn missing_global<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (name, _) = node.assignment().filter(|(name, _)| node.is_python() && name.kind == "identifier")?;
    let body = node.function()?.field("body").filter(|body| !body.text().contains("global "))?;
    let mut bindings = found.scene.scopes.in_file(node.document).iter();
    bindings
        .any(|it| it.name.text() == name.text() && it.is_top_level() && it.origin == Origin::Variable)
        .then_some(())?;
    let why = format!("The assignment makes a local `{name}`, and the module's keeps its value.");
    found.supported(
        if found.scene.misses(name.text()) { 0.95 } else { 0.6 },
        body.first_child()?.after_line(format!("global {name}")),
        why,
    );
    None
}
