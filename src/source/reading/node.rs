//! Syntax nodes, with one way to ask about what JavaScript, TypeScript and Python have in common.

use super::{Document, Span};
use crate::source::{Language, Syntax};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub document: &'a Document,
    pub language: Language,
    /// The grammar's name for it.
    pub kind: &'a str,
    raw: tree_sitter::Node<'a>,
}

pub struct Call<'a> {
    pub callee: Node<'a>,
    /// What stands before the last dot, if anything does.
    pub receiver: Option<Node<'a>>,
    pub name: Node<'a>,
    /// The arguments with their brackets.
    pub list: Node<'a>,
    pub arguments: Vec<Node<'a>>,
}

const FUNCTIONS: &[&str] = &[
    "function_declaration",
    "function_expression",
    "generator_function_declaration",
    "arrow_function",
    "method_definition",
    "function_definition",
    "lambda",
];

impl<'a> Node<'a> {
    pub(super) fn root(document: &'a Document, syntax: &'a Syntax) -> Self {
        let raw = syntax.tree.root_node();
        Node { document, language: syntax.language, kind: raw.kind(), raw }
    }

    fn beside(self, raw: tree_sitter::Node<'a>) -> Self {
        Node { raw, kind: raw.kind(), ..self }
    }

    pub fn span(self) -> Span<'a> {
        self.document.span(self.raw.byte_range())
    }

    pub fn text(self) -> &'a str {
        self.span().text()
    }

    pub fn is_python(self) -> bool {
        self.language == Language::Python
    }

    /// Picks the spelling for this node's language.
    pub fn spell<T>(self, javascript: T, python: T) -> T {
        if self.is_python() { python } else { javascript }
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.raw.child_by_field_name(name).map(|raw| self.beside(raw))
    }

    /// Whether it is this field of its parent.
    pub fn fills(self, field: &str) -> bool {
        self.parent().and_then(|parent| parent.field(field)) == Some(self)
    }

    pub fn parent(self) -> Option<Self> {
        self.raw.parent().map(|raw| self.beside(raw))
    }

    pub fn parent_is(self, kinds: &[&str]) -> bool {
        self.parent().is_some_and(|parent| kinds.contains(&parent.kind))
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// Its named children, without comments.
    pub fn children(self) -> Vec<Self> {
        let mut cursor = self.raw.walk();
        let children = self.raw.named_children(&mut cursor).map(|raw| self.beside(raw));
        children.filter(|child| child.kind != "comment").collect()
    }

    /// The named node after it, or before it, under the same parent.
    pub fn next(self) -> Option<Self> {
        let later = std::iter::successors(self.raw.next_named_sibling(), |raw| raw.next_named_sibling());
        later.map(|raw| self.beside(raw)).find(|node| node.kind != "comment")
    }

    pub fn previous(self) -> Option<Self> {
        let earlier = std::iter::successors(self.raw.prev_named_sibling(), |raw| raw.prev_named_sibling());
        earlier.map(|raw| self.beside(raw)).find(|node| node.kind != "comment")
    }

    /// The tokens that the parser had to make up among its children, each with its place.
    pub fn missing_tokens(self) -> Vec<(&'a str, Span<'a>)> {
        let mut cursor = self.raw.walk();
        let missing = self.raw.children(&mut cursor).filter(|raw| raw.is_missing() && !raw.is_named());
        missing.map(|raw| (raw.kind(), self.document.span(raw.byte_range()))).collect()
    }

    pub fn first_child(self) -> Option<Self> {
        self.children().first().copied()
    }

    /// Itself and every named node below it, in the order of the text.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            if node.raw.named_child_count() > 0 {
                pending.extend(node.children().into_iter().rev());
            }
            Some(node)
        })
    }

    pub(super) fn descendant_at(self, span: Span) -> Option<Self> {
        self.raw.named_descendant_for_byte_range(span.start, span.end).map(|raw| self.beside(raw))
    }

    pub fn unbracketed(self) -> Self {
        if self.kind == "parenthesized_expression" { self.first_child().map_or(self, Node::unbracketed) } else { self }
    }

    pub fn is_function(self) -> bool {
        FUNCTIONS.contains(&self.kind)
    }

    pub fn is_block(self) -> bool {
        matches!(self.kind, "statement_block" | "block" | "program" | "module")
    }

    pub fn is_number(self) -> bool {
        matches!(self.kind, "number" | "integer" | "float")
    }

    pub fn is_name(self) -> bool {
        self.kind.ends_with("identifier") || self.kind == "shorthand_property_identifier_pattern"
    }

    /// The function that it stands in.
    pub fn function(self) -> Option<Self> {
        self.ancestors().find(|node| node.is_function())
    }

    /// The statement that it is, or is part of.
    pub fn statement(self) -> Self {
        let mut upward = std::iter::once(self).chain(self.ancestors());
        upward.find(|node| node.parent().is_some_and(Node::is_block)).unwrap_or(self)
    }

    /// The name that a function is declared with or assigned to.
    pub fn function_name(self) -> Option<Self> {
        let holder = self.ancestors().find(|node| !matches!(node.kind, "arguments" | "call_expression"));
        let given = || ["name", "key", "left", "property"].into_iter().find_map(|field| holder?.field(field));
        let name = self.field("name").or_else(|| given().filter(|name| !name.span().contains(self.span())))?;
        Some(name.member().map_or(name, |(_, property)| property))
    }

    /// The name of the nearest function around it that has one.
    pub fn owner(self) -> &'a str {
        self.ancestors().filter(|outer| outer.is_function()).find_map(Node::function_name).map_or("", Node::text)
    }

    /// What a statement evaluates, without its `await`.
    pub fn expression(self) -> Option<Self> {
        if self.kind != "expression_statement" {
            return None;
        }
        let inner = self.first_child()?;
        if inner.kind.starts_with("await") { inner.first_child() } else { Some(inner) }
    }

    pub fn calls(self, names: &[&str]) -> bool {
        self.call().is_some_and(|call| call.is(names))
    }

    /// Whether it is an argument of a call to one of these.
    pub fn is_passed_to(self, names: &[&str]) -> bool {
        self.passed_to().is_some_and(|(call, _)| call.is(names))
    }

    pub fn parameters(self) -> Vec<Self> {
        let list = self.field("parameters").map(Node::children);
        list.unwrap_or_else(|| self.field("parameter").into_iter().collect())
    }

    pub fn call(self) -> Option<Call<'a>> {
        let callee = match self.kind {
            "call_expression" | "call" => self.field("function")?,
            "new_expression" => self.field("constructor")?,
            _ => return None,
        };
        let list = self.field("arguments")?;
        let (receiver, name) = callee.member().map_or((None, callee), |(object, name)| (Some(object), name));
        Some(Call { callee, receiver, name, list, arguments: list.children() })
    }

    /// The call that it is an argument of, and its place among the arguments.
    pub fn passed_to(self) -> Option<(Call<'a>, usize)> {
        let call = self.parent()?.parent()?.call()?;
        let place = call.arguments.iter().position(|argument| *argument == self)?;
        Some((call, place))
    }

    /// The two sides of `object.property`.
    pub fn member(self) -> Option<(Self, Self)> {
        let property = match self.kind {
            "member_expression" => "property",
            "attribute" => "attribute",
            _ => return None,
        };
        Some((self.field("object")?, self.field(property)?))
    }

    /// The two sides of `object[index]`.
    pub fn subscript(self) -> Option<(Self, Self)> {
        match self.kind {
            "subscript_expression" => Some((self.field("object")?, self.field("index")?)),
            "subscript" => Some((self.field("value")?, self.field("subscript")?)),
            _ => None,
        }
    }

    /// The operands of a binary operation, with its operator between them.
    pub fn binary(self) -> Option<(Self, Span<'a>, Self)> {
        if !matches!(self.kind, "binary_expression" | "binary_operator" | "boolean_operator" | "comparison_operator") {
            return None;
        }
        let [left, right] = self.children()[..] else { return None };
        Some((left, self.document.span(left.span().end..right.span().start).trimmed(), right))
    }

    /// What a `!` or `not` applies to.
    pub fn negated(self) -> Option<Self> {
        let negates = self.kind == "not_operator" || (self.kind == "unary_expression" && self.text().starts_with('!'));
        if negates { self.field("argument") } else { None }
    }

    /// The target and the value of an assignment or a declaration.
    pub fn assignment(self) -> Option<(Self, Self)> {
        match self.kind {
            "variable_declarator" => Some((self.field("name")?, self.field("value")?)),
            "assignment_expression" | "augmented_assignment_expression" | "assignment" | "augmented_assignment" => {
                Some((self.field("left")?, self.field("right")?))
            }
            _ => None,
        }
    }

    /// Whether it is the target of an assignment.
    pub fn is_assigned(self) -> bool {
        self.parent().and_then(Node::assignment).is_some_and(|(target, _)| target == self)
    }

    /// The inside of a string literal.
    pub fn string(self) -> Option<Span<'a>> {
        if !matches!(self.kind, "string" | "template_string") {
            return None;
        }
        let last = self.raw.child(self.raw.child_count().checked_sub(1)?)?;
        let (start, end) = (self.raw.child(0)?.end_byte(), last.start_byte());
        (start <= end).then(|| self.document.span(start..end))
    }
}

impl<'a> Call<'a> {
    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.name.text())
    }

    /// The inside of the argument at this place, if that is a string literal.
    pub fn string(&self, place: usize) -> Option<Span<'a>> {
        self.arguments.get(place)?.string()
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw.id() == other.raw.id()
    }
}

impl std::fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.text())
    }
}

impl<'a> From<Node<'a>> for Span<'a> {
    fn from(node: Node<'a>) -> Self {
        node.span()
    }
}
