//! Which variables there are, and where each can be used.

use std::collections::{HashMap, HashSet};

use super::platform;
use crate::source::reading::{Document, Node, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Parameter,
    Variable,
    Function,
    Import,
}

#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub name: Node<'a>,
    pub origin: Origin,
    pub scope: Span<'a>,
    /// What it starts as: its initial value, or its function.
    pub value: Option<Node<'a>>,
}

#[derive(Default)]
pub struct Scopes<'a> {
    by_file: HashMap<&'a str, Vec<Binding<'a>>>,
    /// Every function that has a name, methods too.
    functions: HashMap<&'a str, Vec<Node<'a>>>,
    /// What classic scripts declare at their top level.
    globals: HashSet<&'a str>,
}

impl<'a> Scopes<'a> {
    pub fn new(documents: &[&'a Document]) -> Self {
        let mut scopes = Scopes::default();
        for node in documents.iter().flat_map(|document| document.code()) {
            scopes.by_file.entry(node.document.path()).or_default().extend(bindings(node));
            if node.is_function()
                && let Some(name) = node.function_name()
            {
                scopes.functions.entry(name.text()).or_default().push(node);
            }
        }
        for document in documents.iter().filter(|it| !it.text().contains("import ") && !it.text().contains("export ")) {
            let bindings = scopes.by_file.get(document.path()).into_iter().flatten();
            scopes.globals.extend(bindings.filter(|it| it.is_top_level()).map(|it| it.name.text()));
        }
        scopes
    }

    pub fn in_file(&self, document: &Document) -> &[Binding<'a>] {
        self.by_file.get(document.path()).map_or(&[], Vec::as_slice)
    }

    /// What a name means at a place.
    pub fn resolve(&self, name: &str, at: Span) -> Option<Binding<'a>> {
        let named = self.in_file(at.document).iter().filter(|b| b.name.text() == name && b.scope.contains(at));
        named.min_by_key(|binding| binding.scope.end - binding.scope.start).copied()
    }

    /// What a node means, if it is the name of a variable.
    pub fn binding_of(&self, node: Node) -> Option<Binding<'a>> {
        if node.kind == "identifier" { self.resolve(node.text(), node.span()) } else { None }
    }

    /// The bindings that have a value at a place.
    pub fn visible(&self, at: Span<'a>) -> impl Iterator<Item = Binding<'a>> {
        let ready = move |binding: &Binding| {
            let declared = binding.value.filter(|_| binding.origin == Origin::Variable).unwrap_or(binding.name).span();
            declared.end <= at.start || (binding.is_top_level() && !declared.contains(at))
        };
        self.in_file(at.document).iter().copied().filter(move |binding| binding.scope.contains(at) && ready(binding))
    }

    /// Whether the name means something at a place, if only as a global of the platform or of another classic script.
    pub fn knows(&self, name: &str, at: Span) -> bool {
        self.resolve(name, at).is_some() || platform::has("globals", name) || self.globals.contains(name)
    }

    /// Whether every variable that the code reads also means something at another place.
    pub fn can_run_at(&self, code: Node, at: Span) -> bool {
        code.descendants().filter(|part| is_variable_read(*part)).all(|name| self.knows(name.text(), at))
    }

    pub fn functions_named(&self, name: &str) -> &[Node<'a>] {
        self.functions.get(name).map_or(&[], Vec::as_slice)
    }

    /// What a variable was declared as, or else the node itself.
    pub fn value_of(&self, node: Node<'a>) -> Node<'a> {
        self.binding_of(node).and_then(|binding| binding.value).unwrap_or(node)
    }
}

impl<'a> Binding<'a> {
    pub fn is_top_level(&self) -> bool {
        self.scope == self.name.document.whole()
    }

    /// Its other mentions in its scope.
    pub fn uses(&self) -> Vec<Span<'a>> {
        let mut mentions = self.name.document.mentions(self.name.text());
        let is_property = |span: &Span| span.preceding().ends_with('.') && !span.preceding().ends_with("...");
        mentions.retain(|span| self.scope.contains(*span) && *span != self.name.span() && !is_property(span));
        mentions
    }

    pub fn is_unused(&self) -> bool {
        let exported = self.name.span().lines().text().trim_start().starts_with("export");
        let shared = self.is_top_level() && self.origin != Origin::Import && (exported || self.name.is_python());
        !shared && !["self", "_", "request", "req", "next"].contains(&self.name.text()) && self.uses().is_empty()
    }
}

fn bindings(node: Node) -> Vec<Binding> {
    let whole = node.document.whole();
    let enclosing = || {
        let by_block = !node.is_python() && !node.parent_is(&["variable_declaration"]);
        let opens = |outer: &Node| {
            outer.is_function() || (by_block && matches!(outer.kind, "statement_block" | "for_statement"))
        };
        node.ancestors().find(opens).map_or(whole, Node::span)
    };
    let bind = |pattern, origin, scope, value| {
        let names = pattern_names(pattern).into_iter();
        names.map(move |name| Binding { name, origin, scope, value: Option::filter(value, |_| name == pattern) })
    };
    let field = |name: &str, scope| {
        node.field(name).into_iter().flat_map(move |p| bind(p, Origin::Variable, scope, None)).collect()
    };
    match node.kind {
        _ if node.is_function() || node.kind.starts_with("class_de") => {
            let parameters = node.parameters().into_iter().flat_map(|p| bind(p, Origin::Parameter, node.span(), None));
            let is_method = node.kind == "method_definition"
                || node.ancestors().take(3).any(|outer| outer.kind == "class_definition");
            let name = node.field("name").filter(|_| !is_method);
            parameters
                .chain(name.into_iter().flat_map(|name| bind(name, Origin::Function, enclosing(), Some(node))))
                .collect()
        }
        "variable_declarator" | "assignment" | "named_expression" => {
            let value = node.field("value").or(node.field("right"));
            let origin = if value.is_some_and(Node::is_function) { Origin::Function } else { Origin::Variable };
            node.first_child().into_iter().flat_map(|pattern| bind(pattern, origin, enclosing(), value)).collect()
        }
        "for_in_statement" => field("left", node.span()),
        "for_statement" if node.is_python() => field("left", enclosing()),
        "for_in_clause" => field("left", node.parent().map_or(whole, Node::span)),
        "catch_clause" => field("parameter", node.span()),
        "as_pattern" => field("alias", enclosing()),
        "import_statement" | "import_from_statement" => {
            let names = node.descendants().filter(|name| name.kind == "identifier");
            let names = names.filter(|name| !name.parent().is_some_and(|outer| outer.fills("module_name")));
            names.map(|name| Binding { name, origin: Origin::Import, scope: whole, value: None }).collect()
        }
        _ => Vec::new(),
    }
}

/// The variables that a parameter or the left side of a declaration brings in.
pub fn pattern_names(pattern: Node) -> Vec<Node> {
    let inner = match pattern.kind {
        "identifier" | "shorthand_property_identifier_pattern" => return vec![pattern],
        "pair_pattern" => pattern.field("value"),
        "attribute" | "subscript" => None,
        kind if kind.ends_with("assignment_pattern") || kind.ends_with("parameter") => pattern.first_child(),
        _ => return pattern.children().into_iter().flat_map(pattern_names).collect(),
    };
    inner.map(pattern_names).unwrap_or_default()
}

/// Whether an identifier reads a variable, unlike a declaration, a property or a keyword argument's name.
pub fn is_variable_read(node: Node) -> bool {
    let Some(parent) = node.parent().filter(|_| node.kind == "identifier") else { return false };
    let declares =
        parent.kind.contains("parameter") || parent.kind.contains("pattern") || parent.kind.contains("import");
    let assigned = node.fills("left") && (parent.kind.contains("assignment") || parent.kind.starts_with("for"));
    let names = ["name", "attribute", "parameter"].iter().any(|field| node.fills(field));
    !(declares || assigned || names || parent.kind == "dotted_name")
}
