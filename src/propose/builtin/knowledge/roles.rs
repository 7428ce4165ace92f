//! What a piece of code does where it stands.

use super::scopes::Origin;
use crate::propose::builtin::facts::Facts;
use crate::source::reading::{Node, Span};

#[rustfmt::skip]
const BUILT_IN_METHODS: &[&str] = &[
    "preventDefault", "stopPropagation", "trim", "toLowerCase", "toUpperCase", "json", "reset", "focus", "showModal",
    "close", "submit", "remove", "getTime", "getFullYear", "now", "strip", "lower", "upper", "commit", "save",
    "fetchall", "fetchone", "is_valid", "checkValidity",
];

/// The sides and the operator of a sum or a product, unless it joins text.
pub fn arithmetic(node: Node) -> Option<(Node, Span, Node)> {
    let is_text = |side: Node| {
        side.string().is_some() || side.binary().is_some_and(|(l, _, r)| l.string().or(r.string()).is_some())
    };
    node.binary().filter(|(left, operator, right)| {
        matches!(operator.text(), "+" | "-" | "*" | "/" | "//" | "%") && !is_text(*left) && !is_text(*right)
    })
}

/// The operator of a binary operation, and empty for any other node.
pub fn operator_of(node: Node<'_>) -> &str {
    node.binary().map_or("", |(_, operator, _)| operator.text())
}

/// Whether a literal belongs to a table of records or settings, which a search has no business changing.
pub fn is_data(node: Node) -> bool {
    let in_record = node.parent_is(&["pair", "keyword_argument", "array", "list", "tuple"]);
    let constant =
        node.parent().and_then(Node::assignment).is_some_and(|(name, _)| name.text() == name.text().to_uppercase());
    let in_list = node.ancestors().take(3).any(|outer| matches!(outer.kind, "array" | "list"));
    let at_top_level = || node.function().is_none() && !node.ancestors().any(|outer| outer.call().is_some());
    (in_record && (in_list || at_top_level())) || (constant && !node.is_number())
}

/// Whether nothing takes an expression's value. In a template, one that stands alone is printed.
pub fn is_discarded(node: Node) -> bool {
    (node.parent_is(&["expression_statement"]) && !node.document.is_markup())
        || (node.statement().expression() == Some(node) && node.function().is_some())
}

pub fn is_in_loop(node: Node) -> bool {
    node.ancestors().any(|outer| outer.kind.starts_with("for_") || outer.calls(&["forEach"]))
}

/// Whether it is in a script, and not in a template's expression.
pub fn is_in_script(node: Node) -> bool {
    !node.document.is_markup()
        || node.document.tags().any(|tag| tag.is("script") && tag.content().contains(node.span()))
}

/// Whether an assignment gives its variable the first value.
pub fn is_initialization(facts: &Facts, node: Node) -> bool {
    node.assignment().is_some_and(|(target, value)| facts.scopes.value_of(target) == value)
}

/// Whether it names one of the project's functions, or a common method.
pub fn names_a_function(facts: &Facts, node: Node) -> bool {
    match node.member() {
        Some((object, method)) => {
            BUILT_IN_METHODS.contains(&method.text())
                || (matches!(object.text(), "this" | "self") && !facts.scopes.functions_named(method.text()).is_empty())
        }
        None => facts.scopes.binding_of(node).is_some_and(|binding| binding.origin == Origin::Function),
    }
}

/// Whether an error says that what this calls is no function.
pub fn is_not_callable(facts: &Facts, node: Node) -> bool {
    node.call().is_some_and(|call| facts.misses(call.name.text()))
        || (facts.error_says("not callable") && facts.throws_at(node))
}

/// Whether it gives a list of elements or a set, which is no array.
pub fn is_collection(node: Node) -> bool {
    pattern!(r"querySelectorAll|getElementsBy|\.(children|elements|files|options|rows)$|new Set").is_match(node.text())
}

/// Whether a statement is one of several that stand directly in a function or a file, under no condition.
pub fn is_unconditional(statement: Node) -> bool {
    let block = statement.parent().filter(|block| block.is_block() && block.parent().is_none_or(Node::is_function));
    block.is_some_and(|block| block.children().len() > 1)
}
