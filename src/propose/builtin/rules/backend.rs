//! Requests that the server does not take as they are sent, and changes that it does not store.

use std::collections::BTreeSet;

use super::prelude::*;
use crate::data::evidence::Request;
use crate::diagnose::address::{decoded_path, spelling};

functions! {
    Project: route_method;
    Code: request_method, request_part, content_type, body_parser, route_values, missing_commit, sql, missing_global;
}

fn refused<'a>(facts: &Facts<'a>, address: &str) -> Option<&'a Request> {
    let mut refused = facts.requests().filter(|request| matches!(request.status, Some(404 | 405 | 501)));
    refused.find(|request| spelling(address, &decoded_path(&request.url)) > 0.9)
}

fn route_method(facts: &Facts) -> Vec<Offer> {
    let open_to_write = |route: Span| {
        let request = refused(facts, route.text()).or_else(|| refused(facts, route.text().trim_start_matches('/')));
        let method = &request.filter(|request| request.method != "GET")?.method;
        let (call, _) = route.document.node_at(route)?.parent()?.passed_to()?;
        let methods = call.arguments.iter().find(|it| it.text().starts_with("methods"));
        let (weight, rewrite) = match (call.name.text(), methods.and_then(|it| it.field("value")?.children().pop())) {
            ("route", Some(last)) => (0.7, last.followed_by(format!(", \"{method}\""))),
            ("route", None) if call.name.is_python() => {
                (0.7, call.arguments.last()?.followed_by(format!(", methods=[\"GET\", \"{method}\"]")))
            }
            ("get" | "post" | "put" | "patch" | "delete", _) => (0.5, call.name.becomes(method.to_lowercase())),
            _ => return None,
        };
        Some(Browser.offer(weight, rewrite, format!("The route {route} does not take {method}.")))
    };
    facts.declared_routes().filter_map(|route| open_to_write(route.literal)).collect()
}

fn request_method(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let call = node.call().filter(|_| !node.is_python())?;
    let address = call.string(0).filter(|url| url.text().contains('/'))?;
    let options = call.arguments.get(1).filter(|options| options.kind == "object")?;
    let Some(written) = options.span().captures(pattern!(r#"method: *["'](\w+)"#)).pop() else {
        let first = options.first_child().filter(|_| has_word(options.text(), &["body"]))?;
        let why = "The request has a body, but is sent with GET.";
        return Some(vec![Source.offer(0.9, first.preceded_by("method: \"POST\", "), why)]);
    };
    let (grounds, weight) = if refused(facts, address.text()).is_some() { (Browser, 0.7) } else { (Guess, 0.14) };
    let is_served = |method: &str| {
        let mut others = facts.related.iter().filter(|it| it.path() != node.document.path());
        others.any(|it| it.text().contains(method) || it.text().contains(&format!(".{}(", method.to_lowercase())))
    };
    let others = ["POST", "PUT", "PATCH", "DELETE"].into_iter().filter(|it| *it != written.text() && is_served(it));
    Some(nearest(3, others.map(|method| (method, weight)), |method, weight| {
        grounds.offer(
            weight,
            written.becomes(method),
            format!("The request is sent with {written} instead of {method}."),
        )
    }))
}

fn request_part(node: Node, facts: &Facts) -> Option<Offer> {
    let (_, part) = node.member().filter(|(object, _)| matches!(object.text(), "req" | "request" | "self.request"))?;
    let (query, body) = match part.text() {
        "args" | "form" => ("args", "form"),
        "GET" | "POST" => ("GET", "POST"),
        "query" | "body" | "params" => ("query", "body"),
        _ => return None,
    };
    let key = node.ancestors().take(2).find_map(|outer| {
        let property = outer.member().filter(|_| !outer.fills("function")).map(|(_, key)| key.span());
        read_of(outer).map(|(_, key)| key).or(property)
    });
    let key = key.or_else(|| Some(node.parent()?.field("name")?.first_child()?.span()))?;
    let holds = |text: &str| text.contains(&format!("{key}=")) || text.contains(&format!("\"{key}\""));
    let sent = [
        (query, facts.requests().any(|request| request.url.split_once('?').is_some_and(|(_, query)| holds(query)))),
        (body, facts.requests().any(|request| request.body.as_deref().is_some_and(holds))),
        ("params", !node.is_python() && node.statement().function()?.span().lead().contains(&format!("/:{key}"))),
    ];
    let sent_in: Vec<&str> = sent.into_iter().filter(|(_, has_key)| *has_key).map(|(part, _)| part).collect();
    let other = sent_in.first().filter(|_| !sent_in.contains(&part.text()))?;
    Some(Browser.offer(0.85, part.becomes(other), format!("`{key}` is sent in `{other}`, but looked for in `{part}`.")))
}

fn content_type(body: Node, _: &Facts) -> Option<Offer> {
    let is_json = body.kind == "pair" && pattern!(r"^body: *JSON\.stringify").is_match(body.text());
    let options = body.parent().filter(|options| is_json && options.kind == "object")?;
    let (weight, rewrite) = match options.span().captures(pattern!(r#"(?i)content-type["']?: *["']([^"']*)"#)).pop() {
        Some(kind) if !kind.text().starts_with("application/json") => (0.9, kind.becomes("application/json")),
        None if !options.text().contains("headers") => {
            (0.7, body.add_above("headers: { \"Content-Type\": \"application/json\" },"))
        }
        _ => return None,
    };
    Some(Source.offer(weight, rewrite, "The request sends JSON without that content type."))
}

fn body_parser(node: Node, facts: &Facts) -> Option<Offer> {
    let (app, _) = node.assignment().filter(|(_, value)| value.calls(&["express"]))?;
    let body = facts.requests().filter_map(|request| request.body.as_deref()).last()?;
    let (name, options) =
        if body.starts_with(['{', '[']) { ("json", "") } else { ("urlencoded", "{ extended: false }") };
    let parses = ["express", "bodyParser"].iter().any(|by| node.document.text().contains(&format!(".use({by}.{name}")));
    let rewrite = node.statement().add_below(format!("{app}.use(express.{name}({options}));"));
    (!parses).then(|| Source.offer(0.9, rewrite, "The server does not parse the body that it is sent."))
}

fn route_values(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let call = node.call().filter(|call| call.is(&["url_for"]))?;
    let written = call.string(0)?.text();
    let forgotten = pattern!(r"endpoint '([\w.]+)'.*forget to specify values \['(\w+)'");
    let error = facts.errors().filter_map(|it| forgotten.captures(it)).find(|error| error[1].ends_with(written))?;
    let (_, [route, key]) = error.extract();
    let why = format!("The route `{route}` needs a value for `{key}`.");
    let [only] = call.arguments[..] else {
        let names = call.arguments.iter().filter_map(|argument| argument.field("name"));
        return Some(names.map(|name| Browser.offer(0.9, name.becomes(key), &why)).collect());
    };
    let reads_it = |it: &Node| {
        read_of(*it).is_some_and(|(_, read)| read.text() == key) || (it.text() == key && is_variable_read(*it))
    };
    let values = node.document.code().filter(reads_it).map(|value| (value, 0.7));
    Some(nearest(2, values, |value, weight| Browser.offer(weight, only.followed_by(format!(", {key}={value}")), &why)))
}

fn missing_commit(statement: Node, facts: &Facts) -> Option<Offer> {
    let change = statement.expression().filter(|_| statement.is_python())?;
    let rest = statement.document.span(statement.span().end..statement.function()?.span().end).text();
    let writes = |it: &Node| pattern!(r"(?i)\b(insert into|update \w+\s+set|delete from)\b").is_match(it.text());
    let (is_change, finish) = if let Some(call) = change.call() {
        let store = call.receiver?;
        let executed = call.is(&["execute", "executemany"]) && call.arguments.iter().any(writes);
        (executed || (call.is(&["add", "delete"]) && store.text().ends_with("session")), format!("{store}.commit()"))
    } else {
        let (model, _) = change.assignment()?.0.member()?;
        let origin = facts.scopes.value_of(model).text();
        (pattern!(r"objects\.|get_object_or_404|commit=False").is_match(origin), format!("{model}.save()"))
    };
    if !is_change || rest.contains(".commit(") || rest.contains(".save(") {
        return None;
    }
    let at_once = statement.parent()?.parent_is(&["try_statement"]) || change.call().is_some();
    let rewrite = if at_once { statement.add_below(&finish) } else { at_end(statement.parent()?, &finish)? };
    Some(Source.offer(0.9, rewrite, format!("The change is not followed by `{finish}`.")))
}

fn sql(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let keyword = pattern!(r"\b(SELECT|ORDER BY|UPDATE|INSERT|DELETE|WHERE|FROM)\b");
    let query = node.string().filter(|text| keyword.is_match(text.text()))?;
    let mut offers = Vec::new();
    for order in query.captures(pattern!(r"ORDER BY [\w.]+(?: ASC| DESC)?")) {
        let column = order.text().trim_end_matches(" ASC").trim_end_matches(" DESC");
        let reversed = format!("{column} {}", if order.text().ends_with(" DESC") { "ASC" } else { "DESC" });
        offers.push(Guess.offer(0.3, order.becomes(reversed), format!("`{order}` sorts in the wrong order.")));
    }
    let unknown = pattern!(r"(?:no such (?:column|table):|has no column named) (?:\w+\.)?(\w+)");
    if let Some(name) = facts.errors().find_map(|error| Some(unknown.captures(error)?.get(1)?.as_str())) {
        let tables = facts.captures(pattern!(r"(?is)CREATE TABLE[^;]*"));
        let known: BTreeSet<&str> =
            tables.flat_map(|it| it.captures(pattern!(r"\b[a-z_]\w*"))).map(Span::text).collect();
        let fit = |other: &str| 0.2 + 0.7 * likeness(name, other) + 0.1 * f64::from(!query.text().contains(other));
        for place in node.document.mentions(name).into_iter().filter(|place| query.contains(*place)) {
            offers.extend(nearest(3, known.iter().map(|other| (other, fit(other))), |other, weight| {
                let why = format!("The database has no `{name}`, but it has `{other}`.");
                Browser.offer(weight, place.becomes(other), why)
            }));
        }
    }
    Some(offers)
}

fn missing_global(node: Node, facts: &Facts) -> Option<Offer> {
    let name = node.assignment().filter(|(name, _)| node.is_python() && name.kind == "identifier")?.0.text();
    let first = node.function()?.field("body").filter(|body| !body.text().contains("global "))?.first_child()?;
    let mut bindings = facts.scopes.in_file(node.document).iter();
    let is_global = bindings.any(|it| it.name.text() == name && it.is_top_level() && it.origin == Origin::Variable);
    let weight = if facts.misses(name) { 0.95 } else { 0.6 };
    let why = format!("The assignment makes a local `{name}`, and the module's keeps its value.");
    is_global.then(|| Source.offer(weight, first.add_above(format!("global {name}")), why))
}
