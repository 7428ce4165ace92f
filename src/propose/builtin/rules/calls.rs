//! Calls that are not made, not waited for, or whose result goes nowhere.

use super::prelude::*;

pub const RULES: &[Rule] = &[
    Rule::Code("missing-await", missing_await),
    Rule::Code("unread-response", unread_response),
    Rule::Code("uncalled-function", uncalled_function),
    Rule::Code("called-value", called_value),
    Rule::Code("missing-return", missing_return),
    Rule::Code("missing-exit", missing_exit),
    Rule::Code("discarded-result", discarded_result),
];

/// Whether a call gives a promise. `depth` is how many of the project's functions are followed.
fn is_promised<'a>(scene: &Scene<'a>, node: Node<'a>, depth: usize) -> bool {
    let Some(call) = node.call() else { return false };
    let reads_body = call.is(&["json", "text"]) && call.arguments.is_empty();
    let by_platform = call.is(&["fetch", "Promise", "then", "catch"])
        || reads_body
        || pattern!(r"^(axios|Promise)\.").is_match(call.callee.text());
    let promises = |function: &Node<'a>| {
        let returned = function
            .field("body")
            .and_then(|body| if body.is_block() { body.children().pop()?.first_child() } else { Some(body) });
        function.text().starts_with("async")
            || (depth > 0 && returned.is_some_and(|value| is_promised(scene, value, depth - 1)))
    };
    let awaited_elsewhere = || node.document.text().contains(&format!("await {}(", call.callee));
    (by_platform && !node.is_python())
        || scene.scopes.functions_named(call.name.text()).iter().any(promises)
        || awaited_elsewhere()
}

fn missing_await<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let call = node.call().filter(|_| is_promised(found.scene, node, 2))?;
    let parent = node.parent()?;
    let chained = parent.member().is_some_and(|(_, method)| listed(method.text(), "then catch finally"));
    let handed_on =
        node.fills("body") || matches!(parent.kind, "return_statement" | "await_expression" | "await" | "array");
    let alone = parent.kind == "expression_statement";
    (!chained && !handed_on && (!alone || parent.next().is_some())).then_some(())?;
    let mut rewrite = if node.fills("object") { node.wrapped("(await ", ")") } else { node.preceded_by("await ") };
    let mut prior = if alone { 0.5 } else { 0.95 };
    if let Some(function) = node.function().filter(|function| !function.text().starts_with("async")) {
        (rewrite, prior) = (rewrite.and(function.preceded_by("async ")), 0.6 * prior);
    }
    found.supported(prior, rewrite, format!("The result of `{}` is not waited for.", call.name));
    None
}

/// A response is used as if it were its own content.
fn unread_response<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let (name, value) = node.assignment().filter(|(_, value)| value.kind == "await_expression")?;
    value.first_child()?.calls(&["fetch"]).then_some(())?;
    let scope = node.function().map_or(node.document.whole(), Node::span);
    let read = pattern!(r"\.(json|text|blob|ok|status)\b").is_match(scope.text());
    (!read).then(|| {
        found.supported(
            0.8,
            value.wrapped("await (", ").json()"),
            format!("`{name}` is the response, and not its content."),
        )
    })
}

/// A function is named where it should be called.
fn uncalled_function<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    const METHODS: &str = "preventDefault stopPropagation trim toLowerCase toUpperCase json reset focus showModal close \
        submit remove getTime getFullYear now strip lower upper commit save fetchall fetchone is_valid checkValidity";
    let is_function = match node.member() {
        Some((object, method)) => {
            listed(method.text(), METHODS)
                || (listed(object.text(), "this self") && !found.scene.scopes.functions_named(method.text()).is_empty())
        }
        None => {
            node.kind == "identifier"
                && found.scene.scopes.resolve(node.text(), node.span()).is_some_and(|it| it.origin == Origin::Function)
        }
    };
    let parent = node.parent().filter(|_| is_function && !node.fills("function") && !node.is_assigned())?;
    let names_handler = node.document.is_markup() && (node.is_python() || node.span().lead().contains(['@', ':']));
    let needs_value = matches!(parent.kind, "expression_statement" | "template_substitution" | "await_expression")
        || node.fills("body")
        || parent.fills("condition")
        || node.fills("condition")
        || parent.negated().is_some()
        || parent.binary().is_some()
        || (node.member().is_some()
            && !node.text().starts_with("this")
            && !node.fills("object")
            && parent.kind != "arguments");
    (needs_value && !names_handler)
        .then(|| found.supported(0.85, node.followed_by("()"), format!("`{node}` is named, but not called.")))
}

/// A property is called, or a class is called without `new`.
fn called_value<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let call = node.call().filter(|_| node.kind != "new_expression")?;
    let name = call.name.text();
    if name.starts_with(char::is_uppercase) && scene.complains_of("'new'") && scene.throws_at(node) {
        found.observed(0.9, node.preceded_by("new "), format!("`{name}` is called without `new`."));
    }
    (scene.misses(name) || (scene.complains_of("not callable") && scene.throws_at(node))).then_some(())?;
    if call.arguments.is_empty() {
        found.observed(0.5, call.list.becomes(""), format!("`{name}` is a value, but is called."));
    }
    let list = call.receiver.filter(|_| {
        call.is(&["map", "filter", "find", "some", "every", "reduce", "forEach", "sort", "slice", "indexOf"])
    })?;
    let is_collection = pattern!(r"querySelectorAll|getElementsBy|\.(children|elements|files|options|rows)$|new Set")
        .is_match(scene.scopes.value_of(list).text());
    let array = if is_collection { list.wrapped("Array.from(", ")") } else { list.wrapped("Object.values(", ")") };
    found.observed(if is_collection { 0.9 } else { 0.3 }, array, format!("`{}` is not an array.", brief(list.text())));
    None
}

/// A function works out a value that its caller needs, and does not return it.
fn missing_return<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    if let Some(call) =
        node.expression().and_then(Node::call).filter(|call| node.is_python() && call.receiver.is_none())
    {
        let responds = call.is(&[
            "redirect",
            "render",
            "render_template",
            "jsonify",
            "JsonResponse",
            "HttpResponse",
            "HttpResponseRedirect",
        ]);
        responds.then(|| {
            found.supported(
                0.9,
                node.preceded_by("return "),
                format!("The response from `{}` is not returned.", call.name),
            )
        });
    }
    let body = node.field("body").filter(|body| node.is_function() && body.is_block())?;
    let last = body.children().pop().filter(|last| last.kind != "return_statement")?;
    let returns = body.descendants().any(|inner| {
        inner.kind == "return_statement" && inner.function() == Some(node) && inner.first_child().is_some()
    });
    let result_is_used = |at: Span<'a>| {
        let call =
            at.document.node_at(at).and_then(|name| name.ancestors().take(2).find(|outer| outer.calls(&[at.text()])));
        call.is_some_and(|call| call.statement().expression() != Some(call) && !call.fills("body"))
            || at.lead().ends_with(".map(")
    };
    let named_and_used = || node.function_name().is_some_and(|name| scene.mentions(name.text()).any(result_is_used));
    let callback = node.is_passed_to(&[
        "map",
        "filter",
        "find",
        "findIndex",
        "some",
        "every",
        "reduce",
        "sort",
        "then",
        "computed",
        "useMemo",
    ]);
    (!returns && (callback || named_and_used())).then_some(())?;
    let why = "The function's result is used, but it returns nothing.";
    let prior = if node.is_passed_to(&["then"]) { 0.3 } else { 0.85 };
    if last.expression().is_some_and(|value| value.assignment().is_none()) {
        found.supported(prior, last.preceded_by("return "), why);
    }
    let locals = scene
        .scopes
        .in_file(node.document)
        .iter()
        .filter(|it| it.name.function() == Some(node) && it.scope.contains(last.span()));
    let results =
        locals.filter(|it| it.origin == Origin::Variable || node.is_passed_to(&["reduce"])).map(|it| (it.name, prior));
    for (name, prior) in best_few(2, results) {
        found.supported(prior, last.then_line(format!("return {name}{}", node.spell(";", ""))), why);
    }
    None
}

/// A branch reports a problem, and the function then goes on as if there were none.
fn missing_exit<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let branch =
        node.field("consequence").filter(|_| node.kind == "if_statement" && node.field("alternative").is_none())?;
    let last = if branch.is_block() { branch.children().pop()? } else { branch };
    (last.kind == "expression_statement" && node.next().is_some() && node.function().is_some()).then_some(())?;
    let complains = any_of(branch.text(), "error alert invalid required must please warn status redirect sorry enter");
    let exit =
        if node.is_python() || !branch.is_block() { last.preceded_by("return ") } else { last.then_line("return;") };
    let (grounds, prior) = if complains { (Grounds::Source, 0.6) } else { (Grounds::Guess, 0.08) };
    let settable = node.is_python() && last.expression()?.assignment().is_some();
    (!settable).then(|| found.add(grounds, prior, exit, format!("The code goes on after `{}`.", brief(last.text()))))
}

/// A method that gives a changed copy is called as if it changed the original, or the other way round.
fn discarded_result<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    const COPYING: &str = "filter concat slice map trim replace replaceAll toLowerCase toUpperCase toSorted toReversed \
        toFixed strip lower upper exclude order_by";
    let call = node.call()?;
    let subject = call.receiver.or(call.arguments.first().copied().filter(|_| call.is(&["sorted"])))?;
    let why = format!("The result of `{}` is thrown away.", brief(node.text()));
    if node.parent_is(&["expression_statement"]) && !node.document.is_markup()
        || node.statement().expression() == Some(node) && node.function().is_some()
    {
        let copies = listed(call.name.text(), COPYING) || call.is(&["sorted"]);
        (copies && subject.call().is_none() && !any_of(subject.text(), "location classList"))
            .then(|| found.supported(0.85, node.preceded_by(format!("{subject} = ")), why));
    } else if let Some((target, _)) = node.parent()?.assignment().filter(|(target, _)| target.text() == subject.text())
    {
        let in_place = call
            .is(node
                .spell(&["push", "unshift", "splice", "forEach"], &["append", "sort", "extend", "update", "reverse"]));
        in_place.then(|| {
            found.supported(
                0.85,
                node.parent().unwrap_or(node).becomes(node),
                format!("`{target}` is replaced by what `{}` returns.", call.name),
            )
        });
    }
    None
}
