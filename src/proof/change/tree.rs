//! Syntax nodes in the changed lines, named the same way for JavaScript, TypeScript and Python.

use std::iter::successors;

use tree_sitter::Node;

use super::{Change, Located, Side, Span};
use crate::source::SourceFile;

/// A syntax node and the file that it is in.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    file: &'a SourceFile,
    node: Node<'a>,
}

impl<'a> Piece<'a> {
    /// Every node that meets the span, outermost first.
    pub fn all_at(span: &Span<'a>) -> Vec<Piece<'a>> {
        let roots = span.file.syntax().iter().map(|syntax| Piece { file: span.file, node: syntax.tree.root_node() });
        roots.flat_map(|root| root.descend(|piece| piece.span().meets(span))).collect()
    }

    pub fn kind(&self) -> &'a str {
        self.node.kind()
    }

    pub fn text(&self) -> &'a str {
        self.span().text()
    }

    pub fn field(&self, name: &str) -> Option<Piece<'a>> {
        self.node.child_by_field_name(name).map(|node| Piece { node, ..*self })
    }

    pub fn parent(&self) -> Option<Piece<'a>> {
        self.node.parent().map(|node| Piece { node, ..*self })
    }

    pub fn ancestors(&self) -> impl Iterator<Item = Piece<'a>> + use<'a> {
        successors(self.parent(), Piece::parent)
    }

    /// The named children, without comments.
    pub fn children(&self) -> Vec<Piece<'a>> {
        let mut cursor = self.node.walk();
        let children = self.node.named_children(&mut cursor).filter(|node| node.kind() != "comment");
        children.map(|node| Piece { node, ..*self }).collect()
    }

    /// This node and all below it.
    pub fn descendants(&self) -> Vec<Piece<'a>> {
        self.descend(|_| true)
    }

    fn descend(&self, enter: impl Fn(&Piece<'a>) -> bool) -> Vec<Piece<'a>> {
        let (mut found, mut pending) = (Vec::new(), vec![*self]);
        while let Some(piece) = pending.pop() {
            if enter(&piece) {
                pending.extend(piece.children().into_iter().rev());
                found.push(piece);
            }
        }
        found
    }

    pub fn is_function(&self) -> bool {
        let kind = self.kind();
        matches!(kind, "arrow_function" | "method_definition" | "lambda") || kind.starts_with("function_")
    }

    /// The function that this is in, or else the whole script.
    pub fn scope(&self) -> Piece<'a> {
        self.ancestors().find(Piece::is_function).or_else(|| self.ancestors().last()).unwrap_or(*self)
    }

    pub fn is_block(&self) -> bool {
        matches!(self.kind(), "statement_block" | "block" | "program" | "module")
    }

    /// For `a.b`, the object `a` and the member `b`.
    pub fn member(&self) -> Option<(Piece<'a>, Piece<'a>)> {
        Some((self.field("object")?, self.field("property").or_else(|| self.field("attribute"))?))
    }

    /// For a call, the last name in what is called: `push` in `a.b.push(c)`.
    pub fn callee(&self) -> Option<&'a str> {
        let function = self.field("function").filter(|_| matches!(self.kind(), "call_expression" | "call"))?;
        Some(function.member().map_or(function, |(_, member)| member).text())
    }

    /// The names of everything that is called in this node.
    pub fn callees(&self) -> Vec<&'a str> {
        self.descendants().iter().filter_map(Piece::callee).collect()
    }
}

impl PartialEq for Piece<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl<'a> Located<'a> for Piece<'a> {
    fn span(&self) -> Span<'a> {
        Span { file: self.file, range: self.node.byte_range() }
    }
}

impl<'a> Side<'a> {
    /// The nodes that meet the changed lines and that `wanted` takes.
    pub fn pieces(&self, wanted: impl Fn(&Piece<'a>) -> bool) -> Vec<Piece<'a>> {
        let mut pieces: Vec<Piece> = Vec::new();
        for piece in self.lines.iter().flat_map(Piece::all_at).filter(wanted) {
            if !pieces.contains(&piece) {
                pieces.push(piece);
            }
        }
        pieces
    }

    /// For each changed place, the function that it is in, or else its whole script.
    pub fn scopes(&self) -> Vec<Piece<'a>> {
        let innermost = |place| Piece::all_at(place).into_iter().rfind(|piece| piece.span().holds(place));
        self.places.iter().filter_map(innermost).map(|piece| piece.scope()).collect()
    }

    fn calls(&self) -> Vec<Piece<'a>> {
        self.pieces(|piece| piece.callee().is_some())
    }
}

impl<'a> Change<'a> {
    pub fn added_calls(&self) -> Vec<Piece<'a>> {
        self.new.surplus(self.new.calls(), &self.old.calls(), Piece::callee)
    }

    pub fn removed_calls(&self) -> Vec<Piece<'a>> {
        self.old.surplus(self.old.calls(), &self.new.calls(), Piece::callee)
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::Patched;
    use super::*;

    #[test]
    fn a_call_that_only_moves_is_neither_added_nor_removed() {
        let patched = Patched::new("a.js", "open(); list.draw();\n", "open(); list.draw();", "list.draw(); shut();");
        let names = |calls: Vec<Piece>| calls.iter().filter_map(Piece::callee).collect::<Vec<_>>().join(" ");
        assert_eq!(names(patched.change().added_calls()), "shut");
        assert_eq!(names(patched.change().removed_calls()), "open");
    }
}
