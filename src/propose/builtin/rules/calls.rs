//! Calls that are not made, not waited for, or whose result goes nowhere.

use super::prelude::*;

functions! {
    Code: missing_await, missing_return, missing_exit;
}

/// The functions that use what their callback returns.
const TAKE_RESULTS: &[&str] =
    &["map", "filter", "find", "findIndex", "some", "every", "reduce", "sort", "then", "computed", "useMemo"];
const COMPLAINTS: &[&str] =
    &["error", "alert", "invalid", "required", "must", "please", "warn", "status", "redirect", "sorry", "enter"];

/// Whether a call gives a promise. `depth` is how many of the project's functions are followed.
fn gives_promise(facts: &Facts, node: Node, depth: usize) -> bool {
    let Some(call) = node.call() else { return false };
    let reads_body = call.is(&["json", "text"]) && call.arguments.is_empty();
    let by_platform = call.is(&["fetch", "Promise", "then", "catch"])
        || reads_body
        || pattern!(r"^(axios|Promise)\.").is_match(call.callee.text());
    let promises = |function: &Node| {
        let body = function.field("body");
        let returned =
            body.and_then(|body| if body.is_block() { body.children().pop()?.first_child() } else { Some(body) });
        function.text().starts_with("async")
            || (depth > 0 && returned.is_some_and(|value| gives_promise(facts, value, depth - 1)))
    };
    (by_platform && !node.is_python())
        || facts.scopes.functions_named(call.name.text()).iter().any(promises)
        || node.document.text().contains(&format!("await {}(", call.callee))
}

fn missing_await(node: Node, facts: &Facts) -> Option<Offer> {
    let call = node.call().filter(|_| gives_promise(facts, node, 2))?;
    let parent = node.parent()?;
    let chained = parent.member().is_some_and(|(_, method)| matches!(method.text(), "then" | "catch" | "finally"));
    let handed_on =
        node.fills("body") || matches!(parent.kind, "return_statement" | "await_expression" | "await" | "array");
    let stands_alone = parent.kind == "expression_statement";
    if chained || handed_on || (stands_alone && parent.next().is_none()) {
        return None;
    }
    let mut rewrite = if node.fills("object") { node.wrapped("(await ", ")") } else { node.preceded_by("await ") };
    let mut weight = if stands_alone { 0.5 } else { 0.95 };
    if let Some(function) = node.function().filter(|function| !function.text().starts_with("async")) {
        (rewrite, weight) = (rewrite.and(function.preceded_by("async ")), 0.6 * weight);
    }
    Some(Source.offer(weight, rewrite, format!("The result of `{}` is not waited for.", call.name)))
}

fn missing_return(function: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let body = function.field("body").filter(|body| function.is_function() && body.is_block())?;
    let last = body.children().pop().filter(|last| last.kind != "return_statement")?;
    let mut returns = body.descendants().filter(|it| it.kind == "return_statement" && it.function() == Some(function));
    let is_used = || function.function_name().is_some_and(|name| facts.mentions(name.text()).any(takes_result));
    if returns.any(|it| it.first_child().is_some()) || !(function.is_passed_to(TAKE_RESULTS) || is_used()) {
        return None;
    }
    let why = "The function's result is used, but it returns nothing.";
    let weight = if function.is_passed_to(&["then"]) { 0.3 } else { 0.85 };
    let mut offers = Vec::new();
    if last.expression().is_some_and(|value| value.assignment().is_none()) {
        offers.push(Source.offer(weight, last.preceded_by("return "), why));
    }
    let bindings = facts.scopes.in_file(function.document).iter();
    let locals = bindings.filter(|it| it.name.function() == Some(function) && it.scope.contains(last.span()));
    let results = locals.filter(|it| it.origin == Origin::Variable || function.is_passed_to(&["reduce"]));
    offers.extend(nearest(2, results.map(|it| (it.name, weight)), |name, weight| {
        Source.offer(weight, last.add_below(format!("return {name}{}", function.spell(";", ""))), why)
    }));
    Some(offers)
}

/// Whether the result of the function that is named here is used.
fn takes_result(name: Span) -> bool {
    let call = name.document.node_at(name).and_then(|it| it.ancestors().take(2).find(|it| it.calls(&[name.text()])));
    call.is_some_and(|call| call.statement().expression() != Some(call) && !call.fills("body"))
        || name.lead().ends_with(".map(")
}

fn missing_exit(node: Node, _: &Facts) -> Option<Offer> {
    let branch =
        node.field("consequence").filter(|_| node.kind == "if_statement" && node.field("alternative").is_none())?;
    let last = if branch.is_block() { branch.children().pop()? } else { branch };
    let cannot_be_returned = last.expression()?.assignment().is_some() && node.is_python();
    if node.next().is_none() || node.function().is_none() || cannot_be_returned {
        return None;
    }
    let exit =
        if node.is_python() || !branch.is_block() { last.preceded_by("return ") } else { last.add_below("return;") };
    let (grounds, weight) = if has_word(branch.text(), COMPLAINTS) { (Source, 0.6) } else { (Guess, 0.08) };
    Some(grounds.offer(weight, exit, format!("The code goes on after `{}`.", brief(last.text()))))
}
