//! What history needs to know of a file's syntax. A file with no grammar has no functions and no comments.

use std::ops::Range;

use tree_sitter::Node;

use crate::source::SourceFile;

/// The innermost function of more than one line around a byte.
pub fn function_at(file: &SourceFile, offset: usize) -> Option<Range<usize>> {
    let is_function = |node: &Node| {
        let is_callable = ["function", "method", "do_block"].iter().any(|word| node.kind().contains(word));
        is_callable && node.child_by_field_name("body").is_some() && node.start_position().row < node.end_position().row
    };
    nodes_around(file, offset..offset + 1).filter(is_function).map(|node| node.byte_range()).min_by_key(Range::len)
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
