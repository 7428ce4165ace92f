//! State that is left behind: a handler changes one thing and forgets what has to follow.

use std::collections::{BTreeMap, BTreeSet};

use super::prelude::*;
use crate::propose::builtin::knowledge::blocks::{FOLLOW_UPS, effect, is_follow_up, suspect_blocks};

functions! {
    Project: sibling_statement, missing_step;
    Code: uncalled_helper, uncalled_callback, detached_element, kept_page, uncleared_list, uncleared_field, stuck_flag,
        changed_copy;
}

/// How many blocks statements are copied from.
const MAX_BLOCKS: usize = 1500;

/// A statement of other functions, added to a block.
struct Copied {
    rewrite: Rewrite,
    /// It is placed beside a statement that the block shares with one of them.
    is_anchored: bool,
    weight: f64,
}

fn sibling_statement(facts: &Facts) -> Vec<Offer> {
    let code = facts.related.iter().flat_map(|document| document.code());
    let blocks: Vec<Node> = code.filter(|node| node.is_block() && node.function().is_some()).take(MAX_BLOCKS).collect();
    suspect_blocks(facts, blocks.iter().copied()).into_iter().flat_map(|it| copy_into(it, &blocks, facts)).collect()
}

/// Offers the statements of other functions that a block lacks. Each function that has one adds to its weight.
fn copy_into(block: Node, others: &[Node], facts: &Facts) -> Vec<Offer> {
    let mut copies: BTreeMap<&str, Copied> = BTreeMap::new();
    for sibling in others.iter().filter(|it| it.language == block.language && it.function() != block.function()) {
        for (statement, anchored) in copyable(facts, block, *sibling) {
            let is_last = statement.next().is_none() && statement.previous().is_some();
            let is_bare_call = statement.expression().and_then(Node::call).is_some_and(|it| it.arguments.is_empty());
            let follows_up = is_follow_up(statement) || (is_last && is_bare_call);
            let may_go_last = follows_up && sibling.document.path() == block.document.path();
            let is_anchored = anchored.is_some();
            let last = || at_end(block, statement.text()).filter(|_| may_go_last);
            let Some(rewrite) = anchored.or_else(last) else { continue };
            let weight = 0.1 + 0.15 * f64::from(follows_up);
            let copy =
                copies.entry(statement.text()).or_insert(Copied { rewrite: rewrite.clone(), is_anchored, weight });
            if is_anchored && !copy.is_anchored {
                (copy.rewrite, copy.is_anchored) = (rewrite, true);
            }
            copy.weight = copy.weight + 0.04 + 0.14 * f64::from(is_anchored);
        }
    }
    nearest(4, copies.iter().map(|(text, copy)| ((text, copy), copy.weight.min(0.8))), |(text, copy), weight| {
        let why = lacks(&brief(text.trim_end_matches(';')));
        Source.only_if(copy.is_anchored && weight > 0.4).offer(weight, copy.rewrite.clone(), why)
    })
}

fn lacks(statement: &str) -> String {
    format!("Unlike the code beside it, this does not run `{statement}`.")
}

/// The sibling's statements that would work in the block, each placed by a statement that both have, if there is one.
fn copyable<'a>(facts: &Facts, block: Node<'a>, sibling: Node<'a>) -> Vec<(Node<'a>, Option<Rewrite>)> {
    let (own, theirs) = (block.children(), sibling.children());
    let twin = |statement: &Node<'a>| {
        effect(*statement).and_then(|done| own.iter().rfind(|it| effect(**it) == Some(done)).copied())
    };
    let end = own.last().map_or(block.span(), |last| last.span());
    let fits = |statement: &Node<'a>| {
        let (text, Some(done)) = (statement.text(), effect(*statement)) else { return false };
        // Text, a change of address or a signed-in user from another handler would fake its outcome.
        let fakes = facts.holds_sought_text(text)
            || has_word(done, &["location", "redirect", "navigate", "session", "submit", "alert", "flash"]);
        let is_simple = statement.expression().is_some() && !text.contains('\n');
        let is_new = twin(statement).is_none() && !block.text().contains(text);
        let recurses = done.rsplit('.').next() == Some(block.owner());
        is_simple && is_new && !recurses && !fakes && facts.scopes.can_run_at(*statement, end)
    };
    let place = |at: usize| {
        let after = theirs[..at].iter().rev().find_map(twin).map(|anchor| anchor.add_below(theirs[at]));
        after.or_else(|| theirs[at + 1..].iter().find_map(twin).map(|anchor| anchor.add_above(theirs[at])))
    };
    let related = sibling.document.path() == block.document.path() || theirs.iter().any(|it| twin(it).is_some());
    (0..theirs.len()).filter(|at| related && fits(&theirs[*at])).map(|at| (theirs[at], place(at))).collect()
}

fn uncalled_helper(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let binding = facts.scopes.binding_of(node).filter(|it| it.name == node && it.is_unused())?;
    let is_named_once = || facts.mentions(node.text()).count() == 1;
    let is_helper = binding.origin == Origin::Import || (binding.origin == Origin::Function && is_named_once());
    let function = *facts.scopes.functions_named(node.text()).first().filter(|_| is_helper)?;
    let can_call =
        |it: &Node| it.is_block() && binding.scope.contains(it.span()) && !function.span().contains(it.span());
    let (inner, outer): (Vec<Node>, _) = node.document.code().filter(can_call).partition(|it| it.function().is_some());
    let on_load = outer
        .first()
        .map(|it| (*it, if has_word(node.text(), &["init", "setup", "start", "main"]) { 0.85 } else { 0.4 }));
    let blocks = suspect_blocks(facts, inner).into_iter().map(|block| (block, 0.85)).chain(on_load);
    let why = format!("`{node}` is never called here.");
    Some(nearest(4, blocks, |block, weight| {
        let end = block.children().pop()?.span();
        let required = function.parameters().into_iter().map(Node::text).filter(|name| !name.contains('='));
        let arguments: Vec<&str> =
            required.map(|it| facts.scopes.resolve(it, end).map(|_| it)).collect::<Option<_>>()?;
        let call = format!("{node}({}){}", arguments.join(", "), node.spell(";", ""));
        let mut offers = vec![Source.offer(weight, at_end(block, &call)?, &why)];
        // What it changes may have to be in place when the page is drawn.
        let draws = |statement: &&Node| effect(**statement).is_some_and(|done| has_word(done, FOLLOW_UPS));
        offers.extend(
            block.children().iter().find(draws).map(|it| Source.offer(0.85 * weight, it.add_above(call), &why)),
        );
        Some(offers)
    }))
}

fn missing_step(facts: &Facts) -> Vec<Offer> {
    let code = facts.suspects.iter().take(6).flat_map(|document| document.code());
    let blocks = suspect_blocks(facts, code.filter(|node| node.is_block() && node.function().is_some()));
    let small = pattern!(r#"^[\w.$]+(\((false|null|"")?\)|\.classList\.remove\(.*\)| = (true|false|null|0|""|\[\]))$"#);
    let mut offers = Vec::new();
    for block in blocks.into_iter().take(5).filter(|block| !block.is_python()) {
        let end = block.children().pop().unwrap_or(block).span();
        let is_step = |node: &Node| {
            (node.parent_is(&["expression_statement"]) || node.fills("body"))
                && small.is_match(node.text())
                && !block.text().contains(node.text())
                && !has_word(node.text(), &["location", "submit", "prevent", "propagation", "show", "open"])
                && node.call().is_none_or(|call| call.name.text() != block.owner())
                && facts.scopes.can_run_at(*node, end)
        };
        let uncovers = |step: &str| has_word(step, &["close", "hide"]) && facts.fails_as(FailureKind::Covered);
        let by_frequency = |step: &str| 0.03 + 0.07 * block.document.occurrences(step).len().min(6) as f64;
        let steps: BTreeSet<&str> = block.document.code().filter(is_step).map(Node::text).collect();
        let scored = steps.into_iter().map(|step| (step, if uncovers(step) { 0.5 } else { by_frequency(step) }));
        let offer = |step, weight| Some(Guess.offer(weight, at_end(block, &format!("{step};"))?, lacks(step)));
        offers.extend(nearest(3, scored, offer));
    }
    offers
}

fn uncalled_callback(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    if !node.is_name() || !pattern!(r"^(on[A-Z]\w+|callback|done|resolve)$").is_match(node.text()) {
        return None;
    }
    let binding = facts.scopes.resolve(node.text(), node.span())?;
    let function = node
        .function()
        .filter(|_| binding.name == node && binding.origin == Origin::Parameter && binding.is_unused())?;
    let offer = |block: Node| {
        let end = block.children().pop()?.span().end;
        let locals = facts.scopes.visible(block.document.span(end..end)).filter(|it| it.origin == Origin::Variable);
        let result = locals.filter(|it| block.span().contains(it.name.span())).last().map_or("", |it| it.name.text());
        Some(Source.offer(0.7, at_end(block, &format!("{node}({result});"))?, format!("`{node}` is never called.")))
    };
    let inner = function.descendants().filter(|it| it.is_block() && it.function() != Some(function));
    Some(suspect_blocks(facts, inner).into_iter().take(2).chain(function.field("body")).filter_map(offer).collect())
}

fn detached_element(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let (name, _) = node.assignment().filter(|(_, value)| value.calls(&["createElement"]))?;
    let is_only_filled = |at: &Span| at.following().starts_with('.') && !at.following().starts_with(".click");
    let uses = facts.scopes.binding_of(name)?.uses();
    let block = node.statement().parent().filter(|_| uses.iter().all(is_only_filled))?;
    let is_element =
        |value: Node| pattern!(r"createElement|querySelector\(|getElementById|^\$\(").is_match(value.text());
    let visible = facts.scopes.visible(block.children().pop()?.span());
    let holders = visible.filter(|it| it.name != name && it.value.is_some_and(is_element)).map(|it| it.name.text());
    let is_nearby = |holder: &str| node.function().is_some_and(|function| function.text().contains(holder));
    let why = format!("`{name}` is never put on the page.");
    Some(nearest(3, holders.map(|it| (it, if is_nearby(it) { 0.8 } else { 0.4 })), |holder, weight| {
        Some(Source.offer(weight, at_end(block, &format!("{holder}.append({name});"))?, &why))
    }))
}

fn kept_page(node: Node, facts: &Facts) -> Option<Vec<Offer>> {
    let body = node.field("body").filter(|body| node.is_function() && body.is_block() && !node.is_python())?;
    let about = format!("{} {}", node.function_name().map_or("", Node::text), node.span().lead());
    if !has_word(&about, &["filter", "search", "query", "sort", "category", "tab"])
        || has_word(body.text(), &["page", "offset"])
    {
        return None;
    }
    let last = body.children().pop()?;
    let in_scope = |(subject, _): &(Node, String)| {
        let root = subject.descendants().find(|it| it.kind == "identifier");
        root.is_none_or(|root| facts.scopes.resolve(root.text(), last.span()).is_some())
    };
    let resets = node.document.code().filter_map(|change| page_reset(change, facts)).take(4).filter(in_scope);
    let why = "A new filter keeps the page number of the old list.";
    Some(resets.map(|(_, statement)| Source.offer(0.8, last.add_above(statement), why)).collect())
}

/// If the code changes a page number: what holds that number, and a statement that goes back to the first page.
fn page_reset<'a>(change: Node<'a>, facts: &Facts) -> Option<(Node<'a>, String)> {
    let is_position = |name: &str| words::split(name).last().is_some_and(|word| word == "page" || word == "offset");
    let Some(call) = change.call() else {
        let target = change.assignment().map(|(target, _)| target).or(change.field("argument"));
        let target = target.filter(|it| is_position(it.text()) && change.kind != "variable_declarator")?;
        return Some((target, format!("{target} = {};", first_position(facts, target))));
    };
    match (call.receiver, call.string(0)) {
        (Some(store), Some(key)) if call.is(&["set"]) && is_position(key.text()) => {
            Some((store, format!("{store}.delete({});", call.arguments[0])))
        }
        (None, _) if call.name.text().starts_with("set") && is_position(call.name.text()) => {
            Some((call.name, format!("{}({});", call.name, first_position(facts, call.name))))
        }
        _ => None,
    }
}

/// Whether the project's pages count from 0 or from 1.
fn first_position<'a>(facts: &Facts<'a>, position: Node<'a>) -> &'a str {
    let name = position.text().trim_end_matches(".value").rsplit('.').next().unwrap_or_default();
    let start =
        |at: Span<'a>| pattern!(r"^\]?\s*[:=]\s*(?:\w+\()?([01])\b").captures(at.following()).and_then(|it| it.get(1));
    facts.mentions(name).find_map(start).map_or("1", |digit| digit.as_str())
}

fn uncleared_list(node: Node, facts: &Facts) -> Option<Offer> {
    let list = match node.call() {
        Some(call) if call.is(&["append", "appendChild", "insertAdjacentHTML", "insertRow"]) => call.receiver?,
        _ => node.field("left").filter(|_| node.text().contains("innerHTML +="))?.field("object")?,
    };
    let is_loop = |outer: &Node| outer.kind.starts_with("for_") || outer.calls(&["forEach", "each"]);
    let spreads = node.call().is_some_and(|call| call.arguments.iter().any(|it| it.kind == "spread_element"));
    let filling = node.ancestors().filter(is_loop).last().or(spreads.then_some(node))?.statement();
    let function = filling.function().filter(|_| !node.is_python())?.text();
    let is_new = pattern!(r"create(Element|Document)").is_match(facts.scopes.value_of(list).text());
    let mut clearings =
        pattern!(r"(innerHTML|textContent) = |replaceChildren|\.empty\(|removeChild").find_iter(function);
    let is_emptied = clearings.any(|at| function[..at.start()].ends_with(&format!("{list}.")));
    let why = format!("`{}` is filled again without being emptied.", brief(list.text()));
    (!is_new && !is_emptied).then(|| Source.offer(0.7, filling.add_above(format!("{list}.replaceChildren();")), why))
}

fn uncleared_field(node: Node, facts: &Facts) -> Option<Offer> {
    let expects_empty = |action: &Action| match action {
        Action::Expect { conditions, .. } => conditions.value.as_deref() == Some(""),
        _ => false,
    };
    if !facts.symptoms.iter().filter_map(|symptom| symptom.failed_action()).any(expects_empty) {
        return None;
    }
    let body =
        node.function()?.field("body").filter(|body| body.is_block() && !node.is_python() && !node.is_assigned())?;
    let statement = if node.member().is_some_and(|(_, property)| property.text() == "value") {
        format!("{node} = \"\";")
    } else if node.calls(&["FormData"]) {
        format!("{}.reset();", node.call()?.arguments.first()?)
    } else {
        format!("{}(\"\");", super::frameworks::setter_of(facts, node)?)
    };
    let offer = Source.offer(0.7, at_end(body, &statement)?, "The field keeps its text after it was taken.");
    let draws_markup = body.text().contains("</");
    (!draws_markup && !body.text().contains(&statement)).then_some(offer)
}

fn stuck_flag(statement: Node, _: &Facts) -> Option<Offer> {
    let text = statement.expression()?.text();
    let undoings = [("= true", "= false"), ("(true)", "(false)"), (".add(", ".remove(")];
    let undone = undoings.iter().find(|(set, _)| text.contains(set)).map(|(set, unset)| text.replace(set, unset))?;
    let means_busy = has_word(text, &["disabled", "busy", "loading", "saving", "submitting", "pending", "sending"]);
    if !means_busy || text.contains('\n') || statement.document.text().contains(&undone) {
        return None;
    }
    let body = statement.function()?.field("body").filter(|body| body.children().last() != Some(&statement))?;
    Some(Source.offer(0.75, at_end(body, &format!("{undone};"))?, format!("`{}` is never taken back.", brief(text))))
}

fn changed_copy(node: Node, facts: &Facts) -> Option<Offer> {
    let (target, value) =
        node.assignment().filter(|(target, _)| target.kind == "identifier" && node.function().is_some())?;
    let copy = pattern!(
        r"(?s)^(?:dict\(([^,=]+)(?:, (.*))?\)|\{\s*(?:\.\.\.|\*\*)([^,]+?)(?:,\s*(.*?))?\s*\}|\[\.\.\.([^,]+)\]|(.*)\.(?:copy|slice)\(\)|(?:structuredClone|list|(?:copy\.)?deepcopy)\((.*)\))$"
    );
    let parts = copy.captures(value.text())?;
    let mut parts = parts.iter().skip(1).flatten().map(|part| part.as_str());
    let original = parts.next()?;
    let why = format!("A copy of `{}` is changed, and the original is not.", brief(original));
    let Some(changes) = parts.next() else {
        let change = pattern!(r"^(\.\w+|\[[^\]]*\])\s*([-+]?=[^=]|\+\+|--)|^\.(update|append|push|splice|remove)\(");
        let is_changed = facts.scopes.binding_of(target)?.uses().iter().any(|at| change.is_match(at.following()));
        return is_changed.then(|| Guess.offer(0.4, value.becomes(original), why));
    };
    let update = match (node.is_python(), value.call()) {
        (true, Some(_)) => format!("{target}.update({changes})"),
        (true, None) => format!("{target}.update({{{changes}}})"),
        (false, _) => format!("Object.assign({target}, {{ {changes} }})"),
    };
    (original == target.text()).then(|| Source.offer(0.85, node.becomes(update), why))
}
