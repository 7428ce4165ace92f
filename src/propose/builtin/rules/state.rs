//! State that is left behind: a handler changes one thing and forgets what has to follow.

use std::collections::{BTreeMap, BTreeSet};

use super::prelude::*;

pub const RULES: &[Rule] = &[
    Rule::Scene("sibling-statement", sibling_statement),
    Rule::Code("uncalled-helper", uncalled_helper),
    Rule::Scene("missing-step", missing_step),
    Rule::Code("uncalled-callback", uncalled_callback),
    Rule::Code("detached-element", detached_element),
    Rule::Code("kept-page", kept_page),
    Rule::Code("uncleared-list", uncleared_list),
    Rule::Code("uncleared-field", uncleared_field),
    Rule::Code("stuck-flag", stuck_flag),
    Rule::Code("changed-copy", changed_copy),
];

/// Verbs of the functions that bring the page or the store up to date.
pub const FOLLOW_UPS: &str =
    "render refresh update draw redraw paint display show sync save persist store commit recalculate load";
/// How many blocks get a statement, and how many are learned from.
const MAX_SUSPECT_BLOCKS: usize = 12;
const MAX_BLOCKS: usize = 1500;

/// What a statement does, whatever its values: the function that it calls, or what it assigns to.
fn effect(statement: Node<'_>) -> Option<&str> {
    let inner = statement.expression().or_else(|| statement.first_child()?.field("value"))?;
    let inner = if inner.kind.starts_with("await") { inner.first_child()? } else { inner };
    let effect = inner
        .call()
        .map(|call| call.callee)
        .or(inner.assignment().map(|(target, _)| target))
        .or(inner.field("argument"))?;
    (!pattern!(r"console\.|preventDefault|stopPropagation|^print$").is_match(effect.text())).then(|| effect.text())
}

/// Adds a statement as the last thing that a block does before it leaves.
pub fn at_end(block: Node, statement: &str) -> Option<Rewrite> {
    let last = block.children().pop()?;
    let leaves = listed(last.kind, "return_statement break_statement continue_statement")
        || any_of(effect(last).unwrap_or_default(), "redirect");
    Some(if leaves { last.after_line(statement) } else { last.then_line(statement) })
}

fn suspect_blocks<'a>(scene: &Scene<'a>, blocks: impl Iterator<Item = Node<'a>>) -> Vec<Node<'a>> {
    let heat = |block: Node<'a>| {
        block
            .children()
            .into_iter()
            .filter(|it| effect(*it).is_some())
            .map(|it| scene.heat(it.span().slice(0..0).lines()))
            .fold(0.0, f64::max)
    };
    let editable = blocks.filter(|block| block.document.editable);
    best_few(MAX_SUSPECT_BLOCKS, editable.map(|block| (block, heat(block) - 0.15)))
        .into_iter()
        .map(|(block, _)| block)
        .collect()
}

/// Other handlers go on to a statement that this one lacks, such as the call that draws the page again.
fn sibling_statement(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let code = scene.related.iter().flat_map(|document| document.code());
    let blocks: Vec<Node> = code.filter(|node| node.is_block() && node.function().is_some()).take(MAX_BLOCKS).collect();
    for block in suspect_blocks(scene, blocks.iter().copied()) {
        let mut offers: BTreeMap<&str, (Rewrite, usize, f64)> = BTreeMap::new();
        for sibling in
            blocks.iter().filter(|other| other.language == block.language && other.function() != block.function())
        {
            let same_file = sibling.document.path() == block.document.path();
            for (statement, anchored) in borrowable(scene, block, *sibling) {
                let votes = usize::from(anchored.is_some());
                let closes_sibling = statement.next().is_none() && statement.previous().is_some();
                let follows_up = statement.expression().and_then(Node::call).is_some_and(|call| {
                    any_of(call.name.text(), FOLLOW_UPS) || (closes_sibling && call.arguments.is_empty())
                });
                let Some(rewrite) =
                    anchored.or_else(|| (same_file && follows_up).then(|| at_end(block, statement.text()))?)
                else {
                    continue;
                };
                let offer =
                    offers.entry(statement.text()).or_insert((rewrite.clone(), 0, 0.1 + 0.15 * f64::from(follows_up)));
                if offer.1 == 0 && votes > 0 {
                    offer.0 = rewrite;
                }
                (offer.1, offer.2) = (offer.1 + votes, offer.2 + 0.04 + 0.14 * votes as f64);
            }
        }
        let scored = offers.into_iter().map(|(text, (rewrite, votes, prior))| ((text, rewrite, votes), prior.min(0.8)));
        for ((text, rewrite, votes), prior) in best_few(4, scored) {
            let grounds = if votes > 0 && prior > 0.4 { Grounds::Source } else { Grounds::Guess };
            found.add(
                grounds,
                prior,
                rewrite,
                format!("Unlike the code beside it, this does not run `{}`.", brief(text.trim_end_matches(';'))),
            );
        }
    }
    None
}

/// The sibling's statements that would work in the block, each placed by a statement that both have, if there is one.
fn borrowable<'a>(scene: &Scene<'a>, block: Node<'a>, sibling: Node<'a>) -> Vec<(Node<'a>, Option<Rewrite>)> {
    let (own, theirs) = (block.children(), sibling.children());
    let twin = |statement: &Node<'a>| {
        effect(*statement).and_then(|done| own.iter().rfind(|it| effect(**it) == Some(done)).copied())
    };
    let end = own.last().map_or(block.span(), |last| last.span());
    let fits = |statement: &Node<'a>| {
        let Some(done) =
            effect(*statement).filter(|_| statement.expression().is_some() && !statement.text().contains('\n'))
        else {
            return false;
        };
        // Text, a change of address or a signed-in user from another handler would fake its outcome.
        let fakes = scene.plants_text(statement.text())
            || any_of(done, "location redirect navigate session submit alert flash");
        let known =
            || statement.descendants().filter(|it| is_variable_read(*it)).all(|it| scene.scopes.knows(it.text(), end));
        twin(statement).is_none()
            && done.rsplit('.').next() != Some(block.owner())
            && !block.text().contains(statement.text())
            && !fakes
            && known()
    };
    let place = |at: usize| {
        let after = theirs[..at].iter().rev().find_map(twin).map(|anchor| anchor.then_line(theirs[at]));
        after.or_else(|| theirs[at + 1..].iter().find_map(twin).map(|anchor| anchor.after_line(theirs[at])))
    };
    let related = sibling.document.path() == block.document.path() || theirs.iter().any(|it| twin(it).is_some());
    theirs
        .iter()
        .enumerate()
        .filter(|(_, it)| related && fits(it))
        .map(|(at, statement)| (*statement, place(at)))
        .collect()
}

/// A function is imported or defined here, and never called.
fn uncalled_helper<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let binding = (node.kind == "identifier").then(|| scene.scopes.resolve(node.text(), node.span()))??;
    (binding.name == node && matches!(binding.origin, Origin::Function | Origin::Import) && binding.is_unused())
        .then_some(())?;
    let function = *scene.scopes.functions_named(node.text()).first()?;
    (binding.origin == Origin::Import || scene.mentions(node.text()).count() == 1).then_some(())?;
    let blocks = node
        .document
        .code()
        .filter(|it| it.is_block() && binding.scope.contains(it.span()) && !function.span().contains(it.span()));
    let (inner, outer): (Vec<Node>, Vec<Node>) = blocks.partition(|block| block.function().is_some());
    let on_load = outer
        .into_iter()
        .take(1)
        .map(|block| (block, if any_of(node.text(), "init setup start main") { 0.85 } else { 0.4 }));
    for (block, prior) in
        best_few(4, suspect_blocks(scene, inner.into_iter()).into_iter().map(|block| (block, 0.85)).chain(on_load))
    {
        let end = block.children().pop()?.span();
        let required = function.parameters().into_iter().map(Node::text).filter(|name| !name.contains('='));
        let arguments: Option<Vec<&str>> = required.map(|name| scene.scopes.resolve(name, end).map(|_| name)).collect();
        let Some(arguments) = arguments else { continue };
        let (call, why) = (
            format!("{node}({}){}", arguments.join(", "), node.spell(";", "")),
            format!("`{node}` is never called here."),
        );
        found.supported(prior, at_end(block, &call)?, &why);
        // What it changes may have to be in place when the page is drawn.
        let draws = |statement: &Node| effect(*statement).is_some_and(|done| any_of(done, FOLLOW_UPS));
        if let Some(drawing) = block.children().into_iter().find(draws) {
            found.supported(0.85 * prior, drawing.after_line(&call), why);
        }
    }
    None
}

/// A handler lacks a small step that its file takes elsewhere, such as closing the dialog.
fn missing_step(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let code = scene.suspects.iter().take(6).flat_map(|document| document.code());
    let blocks = suspect_blocks(scene, code.filter(|node| node.is_block() && node.function().is_some()));
    let small = pattern!(r#"^[\w.$]+(\((false|null|"")?\)|\.classList\.remove\(.*\)| = (true|false|null|0|""|\[\]))$"#);
    for block in blocks.into_iter().take(5).filter(|block| !block.is_python()) {
        let end = block.children().pop()?.span();
        let is_step = |node: &Node| {
            (node.parent_is(&["expression_statement"]) || node.fills("body"))
                && small.is_match(node.text())
                && !block.text().contains(node.text())
                && !any_of(node.text(), "location submit prevent propagation show open")
                && node.call().is_none_or(|call| call.name.text() != block.owner())
                && node.descendants().filter(|it| is_variable_read(*it)).all(|it| scene.scopes.knows(it.text(), end))
        };
        let closes = |step: &str| any_of(step, "close hide") && scene.fails_as(FailureKind::Covered);
        let usual = |step: &str| 0.03 + 0.07 * block.document.occurrences(step).len().min(6) as f64;
        let steps: BTreeSet<&str> = block.document.code().filter(is_step).map(Node::text).collect();
        for (step, prior) in
            best_few(3, steps.into_iter().map(|step| (step, if closes(step) { 0.5 } else { usual(step) })))
        {
            let why = format!("Unlike the code beside it, this does not run `{step}`.");
            found.guess(prior, at_end(block, &format!("{step};"))?, why);
        }
    }
    None
}

/// A function is given a callback, and never calls it.
fn uncalled_callback<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    (node.is_name() && pattern!(r"^(on[A-Z]\w+|callback|done|resolve)$").is_match(node.text())).then_some(())?;
    scene
        .scopes
        .resolve(node.text(), node.span())
        .filter(|it| it.name == node && it.origin == Origin::Parameter && it.is_unused())?;
    let function = node.function()?;
    let inner = function.descendants().filter(|it| it.is_block() && it.function() != Some(function));
    for block in suspect_blocks(scene, inner).into_iter().take(2).chain(function.field("body")) {
        let end = block.children().pop()?.span().end;
        let locals = scene.scopes.visible(block.document.span(end..end)).filter(|it| it.origin == Origin::Variable);
        let result = locals.filter(|it| block.span().contains(it.name.span())).last().map_or("", |it| it.name.text());
        found.supported(0.7, at_end(block, &format!("{node}({result});"))?, format!("`{node}` is never called."));
    }
    None
}

/// An element is made and filled, and never put on the page.
fn detached_element<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let (name, _) = node.assignment().filter(|(_, value)| value.calls(&["createElement"]))?;
    let uses = scene.scopes.resolve(name.text(), name.span())?.uses();
    uses.iter().all(|at| at.following().starts_with('.') && !at.following().starts_with(".click")).then_some(())?;
    let block = node.statement().parent()?;
    let is_element =
        |value: Node| pattern!(r"createElement|querySelector\(|getElementById|^\$\(").is_match(value.text());
    let holders = scene
        .scopes
        .visible(block.children().pop()?.span())
        .filter(|it| it.name != name && it.value.is_some_and(is_element));
    let fit = |holder: Node| 0.4 + 0.4 * f64::from(node.function().is_some_and(|it| it.text().contains(holder.text())));
    for (holder, prior) in best_few(3, holders.map(|it| (it.name, fit(it.name)))) {
        found.supported(
            prior,
            at_end(block, &format!("{holder}.append({name});"))?,
            format!("`{name}` is never put on the page."),
        );
    }
    None
}

/// A new filter, search or order keeps the position in the old list.
fn kept_page<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let body = node.field("body").filter(|body| node.is_function() && body.is_block() && !node.is_python())?;
    let about = format!("{} {}", node.function_name().map_or("", Node::text), node.span().lead());
    (any_of(&about, "filter search query sort category tab") && !any_of(body.text(), "page offset")).then_some(())?;
    let is_position = |name: &str| words::split(name).last().is_some_and(|word| listed(word, "page offset"));
    let reset = |change: Node<'a>| {
        let Some(call) = change.call() else {
            let target = change
                .assignment()
                .map(|(target, _)| target)
                .or(change.field("argument"))
                .filter(|it| is_position(it.text()) && change.kind != "variable_declarator")?;
            return Some((target, format!("{target} = {};", first_position(scene, target))));
        };
        match (call.receiver, call.string(0)) {
            (Some(store), Some(key)) if call.is(&["set"]) && is_position(key.text()) => {
                Some((store, format!("{store}.delete({});", call.arguments[0])))
            }
            (None, _) if call.name.text().starts_with("set") && is_position(call.name.text()) => {
                Some((call.name, format!("{}({});", call.name, first_position(scene, call.name))))
            }
            _ => None,
        }
    };
    let last = body.children().pop()?;
    for (subject, statement) in node.document.code().filter_map(reset).take(4) {
        let root = subject.descendants().find(|it| it.kind == "identifier");
        if root.is_none_or(|root| scene.scopes.resolve(root.text(), last.span()).is_some()) {
            found.supported(0.8, last.after_line(statement), "A new filter keeps the page number of the old list.");
        }
    }
    None
}

/// Whether the project's pages count from 0 or from 1.
fn first_position<'a>(scene: &Scene<'a>, position: Node<'a>) -> &'a str {
    let name = position.text().trim_end_matches(".value").rsplit('.').next().unwrap_or_default();
    let start =
        |at: Span<'a>| pattern!(r"^\]?\s*[:=]\s*(?:\w+\()?([01])\b").captures(at.following()).and_then(|it| it.get(1));
    scene.mentions(name).find_map(start).map_or("1", |digit| digit.as_str())
}

/// A function fills a list each time that it runs, and never empties it.
fn uncleared_list<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let appended = node
        .call()
        .filter(|call| call.is(&["append", "appendChild", "insertAdjacentHTML", "insertRow"]) && !node.is_python())
        .and_then(|call| call.receiver);
    let list =
        appended.or_else(|| node.field("left").filter(|_| node.text().contains("innerHTML +="))?.field("object"))?;
    let is_loop = |outer: &Node| outer.kind.starts_with("for_") || outer.calls(&["forEach", "each"]);
    let spreads = node.call().is_some_and(|call| call.arguments.iter().any(|it| it.kind == "spread_element"));
    let repeat = node.ancestors().filter(is_loop).last().or(spreads.then_some(node))?.statement();
    let function = repeat.function()?;
    let made_here = pattern!(r"create(Element|Document)").is_match(scene.scopes.value_of(list).text());
    let emptied = pattern!(r#"(innerHTML|textContent) = |replaceChildren|\.empty\(|removeChild"#)
        .captures_iter(function.text())
        .any(|at| at.get(0).is_some_and(|at| function.text()[..at.start()].ends_with(&format!("{list}."))));
    (!made_here && !emptied).then(|| {
        found.supported(
            0.7,
            repeat.after_line(format!("{list}.replaceChildren();")),
            format!("`{}` is filled again without being emptied.", brief(list.text())),
        )
    })
}

/// The journey expects an empty field, and the handler that takes its text leaves it there.
fn uncleared_field<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let expects_empty = |action: &Action| matches!(action, Action::Expect { conditions, .. } if conditions.value.as_deref() == Some(""));
    scene.symptoms.iter().filter_map(|symptom| symptom.failed_action()).any(expects_empty).then_some(())?;
    let body =
        node.function()?.field("body").filter(|body| body.is_block() && !node.is_python() && !node.is_assigned())?;
    let statement = if node.member().is_some_and(|(_, property)| property.text() == "value") {
        format!("{node} = \"\";")
    } else if node.calls(&["FormData"]) {
        format!("{}.reset();", node.call()?.arguments.first()?)
    } else {
        format!("{}(\"\");", super::frameworks::setter_of(scene, node)?)
    };
    (!body.text().contains(&statement) && !body.text().contains("</")).then_some(())?;
    found.supported(0.7, at_end(body, &statement)?, "The field keeps its text after it was taken.");
    None
}

/// A busy flag is set, and nothing in the file takes it back.
fn stuck_flag<'a>(statement: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let text = statement.expression()?.text();
    any_of(text, "disabled busy loading saving submitting pending sending").then_some(())?;
    let undone = [("= true", "= false"), ("(true)", "(false)"), (".add(", ".remove(")]
        .iter()
        .find(|(set, _)| text.contains(set))
        .map(|(set, unset)| text.replace(set, unset))?;
    (!text.contains('\n') && !statement.document.text().contains(&undone)).then_some(())?;
    let body = statement.function()?.field("body").filter(|body| body.children().last() != Some(&statement))?;
    found.supported(0.75, at_end(body, &format!("{undone};"))?, format!("`{}` is never taken back.", brief(text)));
    None
}

/// A record is copied and the copy changed, so the stored one stays as it was.
fn changed_copy<'a>(node: Node<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let (target, value) =
        node.assignment().filter(|(target, _)| target.kind == "identifier" && node.function().is_some())?;
    let copy = pattern!(
        r"(?s)^(?:dict\(([^,=]+)(?:, (.*))?\)|\{\s*(?:\.\.\.|\*\*)([^,]+?)(?:,\s*(.*?))?\s*\}|\[\.\.\.([^,]+)\]|(.*)\.(?:copy|slice)\(\)|(?:structuredClone|list|(?:copy\.)?deepcopy)\((.*)\))$"
    );
    let parts = copy.captures(value.text())?;
    let mut parts = parts.iter().skip(1).flatten().map(|part| part.as_str());
    let (original, changes) = (parts.next()?, parts.next());
    let why = format!("A copy of `{}` is changed, and the original is not.", brief(original));
    match changes {
        Some(changes) if original == target.text() => {
            let update = match (node.is_python(), value.call().is_some()) {
                (true, true) => format!("{target}.update({changes})"),
                (true, false) => format!("{target}.update({{{changes}}})"),
                (false, _) => format!("Object.assign({target}, {{ {changes} }})"),
            };
            found.supported(0.85, node.becomes(update), why);
        }
        None => {
            let changed = |at: &Span| {
                pattern!(r"^(\.\w+|\[[^\]]*\])\s*([-+]?=[^=]|\+\+|--)|^\.(update|append|push|splice|remove)\(")
                    .is_match(at.following())
            };
            scene
                .scopes
                .resolve(target.text(), target.span())?
                .uses()
                .iter()
                .any(changed)
                .then(|| found.guess(0.4, value.becomes(original), why));
        }
        Some(_) => {}
    }
    None
}
