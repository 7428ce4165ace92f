//! What history needs to know of a file's syntax. A file with no grammar has no functions and no comments.

use std::ops::Range;

use tree_sitter::Node;

use crate::source::SourceFile;

/// A function of more lines than this does several things, and each of its statements counts as one.
const LONGEST_FUNCTION: usize = 150;

/// The innermost function of more than one line around a byte.
pub fn function_at(file: &SourceFile, offset: usize) -> Option<Range<usize>> {
    let height = |node: &Node| node.end_position().row - node.start_position().row;
    let is_function = |node: &Node| is_callable(node) && node.child_by_field_name("body").is_some() && height(node) > 0;
    let around = || nodes_around(file, offset..offset + 1);
    let function = around().filter(is_function).min_by_key(|node| node.byte_range().len())?;
    if height(&function) < LONGEST_FUNCTION {
        return Some(function.byte_range());
    }
    around().find(|node| node.parent() == function.child_by_field_name("body")).map(|statement| statement.byte_range())
}

/// Whether the bytes lie wholly in the body of a function, where they define nothing for other code.
pub fn is_in_function_body(file: &SourceFile, range: Range<usize>) -> bool {
    let is_body = |node: Node| {
        let is_of = |outer: Node| outer.child_by_field_name("body") == Some(node);
        node.parent().is_some_and(|outer| is_callable(&outer) && is_of(outer))
    };
    nodes_around(file, range).any(is_body)
}

fn is_callable(node: &Node) -> bool {
    ["function", "method", "do_block"].iter().any(|word| node.kind().contains(word))
}

pub fn is_in_comment(file: &SourceFile, range: Range<usize>) -> bool {
    nodes_around(file, range).any(|node| node.kind() == "comment")
}

/// Whether the bytes lie in a comment or in the characters of a string.
pub fn is_prose(file: &SourceFile, range: Range<usize>) -> bool {
    nodes_around(file, range).any(|node| matches!(node.kind(), "comment" | "string_content" | "string_fragment"))
}

/// Whether the bytes lie in the quoted value of an attribute, in HTML or JSX.
pub fn is_in_attribute_value(file: &SourceFile, range: Range<usize>) -> bool {
    let is_quoted = |node: &Node| matches!(node.kind(), "string" | "quoted_attribute_value");
    let is_of_attribute =
        |node: Node| node.parent().is_some_and(|it| matches!(it.kind(), "attribute" | "jsx_attribute"));
    nodes_around(file, range).filter(is_quoted).any(is_of_attribute)
}

fn nodes_around(file: &SourceFile, range: Range<usize>) -> impl Iterator<Item = Node<'_>> {
    let roots = file.syntax().iter().map(|syntax| syntax.tree.root_node());
    let innermost = roots.map(move |root| root.descendant_for_byte_range(range.start, range.end));
    innermost.flat_map(|node| std::iter::successors(node, Node::parent))
}
