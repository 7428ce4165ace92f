//! The names by which code reaches beyond itself.

use regex::Regex;
use tree_sitter::Node;

use super::Reader;
use super::constant::{string_value, unescape};
use crate::source::syntax::{operands, spelling};

/// Stands for a member whose name is computed.
const ANY: &str = "*";

pub struct Reference<'tree> {
    /// Its plain names joined by dots: `require("os")["x"]` and `getattr(os, "x")` are both `os.x`.
    pub name: String,
    /// The call of it, where it is called.
    pub call: Option<Node<'tree>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    RunCommand,
    /// Run a string as code.
    Evaluate,
    ReadEnvironment,
    /// Tell a test from a user.
    DetectTest,
}

impl Reference<'_> {
    pub(super) fn first_of<const N: usize>(&self, names: [(Capability, &Regex); N]) -> Option<Capability> {
        names.into_iter().find(|(_, pattern)| pattern.is_match(&self.name)).map(|(capability, _)| capability)
    }
}

/// A chain of members in JavaScript or Python. `global` matches a beginning that makes no difference to it.
pub(super) fn chain<'tree>(
    reader: &dyn Reader,
    node: Node<'tree>,
    parent: Node<'tree>,
    text: &str,
    global: &Regex,
) -> Option<Reference<'tree>> {
    if !is_whole(node, parent) {
        return None;
    }
    let name = global.replace(&dotted(reader, node, text, 0)?, "").into_owned();
    let is_called = matches!(parent.kind(), "call_expression" | "call" | "new_expression");
    Some(Reference { name, call: is_called.then_some(parent) })
}

/// The last name in a chain such as `document["createElement"]`.
pub fn last_name(reader: &dyn Reader, node: Node, text: &str) -> Option<String> {
    Some(dotted(reader, node, text, 0)?.rsplit('.').next()?.to_owned())
}

pub fn module_name(reader: &dyn Reader, node: Node, text: &str) -> Option<String> {
    Some(string_value(reader, node, text)?.trim_start_matches("node:").to_owned())
}

/// Whether the node refers to something and is not just the start or a part of a longer chain.
fn is_whole(node: Node, parent: Node) -> bool {
    let is_field = |name| parent.child_by_field_name(name) == Some(node);
    match parent.kind() {
        "member_expression" | "attribute" | "dotted_name" | "aliased_import" => false,
        "subscript_expression" | "subscript" => !is_field("object") && !is_field("value"),
        "keyword_argument" | "function_definition" | "function_declaration" | "variable_declarator" => {
            !is_field("name")
        }
        _ => true,
    }
}

fn dotted(reader: &dyn Reader, node: Node, text: &str, depth: usize) -> Option<String> {
    let field = |names: &[&str]| names.iter().find_map(|name| node.child_by_field_name(name));
    let inner = |node| if depth < 32 { dotted(reader, node, text, depth + 1) } else { None };
    let member = |object, name: String| Some(format!("{}.{name}", inner(object).unwrap_or_default()));
    let key = |node| string_value(reader, node, text).unwrap_or(ANY.into());
    match node.kind() {
        "identifier" | "meta_property" => Some(unescape(spelling(node, text))),
        "property_identifier" if depth > 0 => Some(unescape(spelling(node, text))),
        "member_expression" | "attribute" => member(field(&["object"])?, inner(field(&["property", "attribute"])?)?),
        "subscript_expression" | "subscript" => {
            member(field(&["object", "value"])?, key(field(&["index", "subscript"])?))
        }
        "parenthesized_expression" | "non_null_expression" | "as_expression" | "await_expression" if depth > 0 => {
            inner(*operands(node).first()?)
        }
        "call_expression" | "call" => {
            let function = field(&["function"]).filter(|function| function.child_count() <= 1)?;
            match (spelling(function, text), &operands(field(&["arguments"])?)[..]) {
                ("require", [module]) if spelling(*module, text).contains("__dirname") => None,
                ("require", [module]) => Some(module_name(reader, *module, text).unwrap_or(format!("require.{ANY}"))),
                ("import", [module]) => module_name(reader, *module, text),
                ("getattr", [object, name, ..]) => member(*object, key(*name)),
                _ => None,
            }
        }
        _ => None,
    }
}
