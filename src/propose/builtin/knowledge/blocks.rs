//! Where a statement can be added to a block, and which blocks may lack one.

use crate::propose::builtin::facts::Facts;
use crate::propose::builtin::offer::best_few;
use crate::propose::builtin::rewrite::{Rewritable, Rewrite};
use crate::source::reading::Node;
use crate::source::reading::words::has_word;

/// Verbs of the functions that bring the page or the store up to date.
#[rustfmt::skip]
pub const FOLLOW_UPS: &[&str] = &[
    "render", "refresh", "update", "draw", "redraw", "paint", "display", "show", "sync", "save", "persist", "store",
    "commit", "recalculate", "load",
];
const MAX_SUSPECT_BLOCKS: usize = 12;

/// Whether a statement calls a function that brings the page or the store up to date.
pub fn is_follow_up(statement: Node) -> bool {
    statement.expression().and_then(Node::call).is_some_and(|call| has_word(call.name.text(), FOLLOW_UPS))
}

/// What a statement does, whatever its values: the function that it calls, or what it assigns to.
pub fn effect(statement: Node<'_>) -> Option<&str> {
    let inner = statement.expression().or_else(|| statement.first_child()?.field("value"))?;
    let inner = if inner.kind.starts_with("await") { inner.first_child()? } else { inner };
    let target = inner.assignment().map(|(target, _)| target);
    let effect = inner.call().map(|call| call.callee).or(target).or(inner.field("argument"))?.text();
    (!pattern!(r"console\.|preventDefault|stopPropagation|^print$").is_match(effect)).then_some(effect)
}

/// Adds a statement as the last thing that a block does before it leaves.
pub fn at_end(block: Node, statement: &str) -> Option<Rewrite> {
    let last = block.children().pop()?;
    let leaves = matches!(last.kind, "return_statement" | "break_statement" | "continue_statement")
        || has_word(effect(last).unwrap_or_default(), &["redirect"]);
    Some(if leaves { last.add_above(statement) } else { last.add_below(statement) })
}

/// The editable blocks with the most suspect statements, most suspect first.
pub fn suspect_blocks<'a>(facts: &Facts, blocks: impl IntoIterator<Item = Node<'a>>) -> Vec<Node<'a>> {
    let suspicion = |block: Node| {
        let statements = block.children().into_iter().filter(|it| effect(*it).is_some());
        statements.map(|it| facts.suspicion_at(it.span().slice(0..0).lines())).fold(0.0, f64::max)
    };
    let scored = blocks.into_iter().filter(|it| it.document.editable).map(|it| (it, suspicion(it) - 0.15));
    best_few(MAX_SUSPECT_BLOCKS, scored).into_iter().map(|(block, _)| block).collect()
}
