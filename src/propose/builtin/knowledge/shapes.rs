//! Sets of keys that travel together: those that one place sends, and those that another expects.

use std::collections::BTreeMap;

use super::platform;
use super::vocabulary::template_variables;
use crate::source::reading::{Document, Node, Span, Tag};

#[derive(Clone, Copy)]
pub enum Holder<'a> {
    /// An object, a dictionary or a list of keyword arguments.
    Code(Node<'a>),
    /// A form, or a component with its properties.
    Tag(Tag<'a>),
    /// The variables of one template.
    Template(&'a Document),
    Other,
}

pub struct Shape<'a> {
    pub holder: Holder<'a>,
    pub keys: Vec<Span<'a>>,
}

#[derive(Default)]
pub struct Shapes<'a> {
    pub sent: Vec<Shape<'a>>,
    pub expected: Vec<Shape<'a>>,
}

impl<'a> Shape<'a> {
    pub fn has(&self, key: &str) -> bool {
        self.keys.iter().any(|own| own.text() == key)
    }

    pub fn names(&self) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.keys.iter().map(|key| key.text()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// How many keys they share. A call that names a template, and a component's tag, count as sharing two more.
    pub fn overlap(&self, expected: &Shape) -> usize {
        let named = match (self.holder, expected.holder) {
            (Holder::Code(list), Holder::Template(template)) => {
                let call = std::iter::once(list).chain(list.parent()).find(|node| node.kind.starts_with("argument"));
                let names = call.into_iter().flat_map(Node::children).filter_map(Node::string);
                names.into_iter().any(|name| name.text().len() > 3 && template.path().ends_with(name.text()))
            }
            (Holder::Tag(tag), Holder::Template(component)) => {
                component.path().ends_with(&format!("/{}.vue", tag.name()))
            }
            (Holder::Tag(tag), Holder::Code(pattern)) => {
                pattern.function().and_then(Node::function_name).is_some_and(|name| name.text() == tag.name().text())
            }
            _ => false,
        };
        self.names().into_iter().filter(|name| expected.has(name)).count() + 2 * usize::from(named)
    }
}

impl<'a> Shapes<'a> {
    pub fn new(documents: &[&'a Document]) -> Self {
        let mut shapes = Shapes::default();
        for document in documents {
            shapes.read_records(document);
            shapes.read_tags(document);
            shapes.read_code(document);
        }
        shapes.sent.retain(|shape| !shape.keys.is_empty());
        shapes.expected.retain(|shape| !shape.keys.is_empty());
        shapes
    }

    fn read_records(&mut self, document: &'a Document) {
        let all = |pattern| document.whole().captures(pattern).into_iter();
        if document.is_data() {
            let keys = all(pattern!(r#""(\w+)"\s*:"#)).take(60).collect();
            self.sent.push(Shape { holder: Holder::Other, keys });
        }
        for columns in all(pattern!(r"(?is)\bCREATE TABLE[^(]*(\([^;]*)")) {
            self.sent.push(Shape { holder: Holder::Other, keys: columns.captures(pattern!(r"[(,]\s*([a-z_]\w*)")) });
        }
        if document.is_markup() {
            self.expected.push(Shape { holder: Holder::Template(document), keys: template_variables(document) });
        }
    }

    fn read_tags(&mut self, document: &'a Document) {
        for tag in document.tags() {
            let keys = if tag.is("form") {
                let names = tag.descendants().filter_map(|field| field.attribute("name"));
                names.filter(|name| name.is_fixed()).map(|name| name.value).collect()
            } else if tag.name().text().starts_with(char::is_uppercase) {
                let names = tag.attributes().filter_map(|attribute| attribute.name.find(attribute.html_name()));
                names
                    .filter(|name| !matches!(name.text(), "key" | "ref") && !name.text().starts_with(['@', 'v']))
                    .collect()
            } else {
                continue;
            };
            self.sent.push(Shape { holder: Holder::Tag(tag), keys });
        }
    }

    fn read_code(&mut self, document: &'a Document) {
        let mut reads: BTreeMap<(&str, usize), Vec<Span>> = BTreeMap::new();
        for node in document.code() {
            let keys = || node.children().into_iter().filter_map(key_of).collect();
            match node.kind {
                "object" | "dictionary" | "argument_list" => {
                    self.sent.push(Shape { holder: Holder::Code(node), keys: keys() })
                }
                "object_pattern" => self.expected.push(Shape { holder: Holder::Code(node), keys: keys() }),
                _ => {}
            }
            if node.calls(&["defineProps"]) {
                let declared = node.span().captures(pattern!(r#"[\[{,;\n]\s*(?:["'](\w+)["']|(\w+)\??:)"#)).into_iter();
                let keys = declared
                    .filter(|key| !matches!(key.text(), "type" | "required" | "default" | "validator"))
                    .collect();
                self.expected.push(Shape { holder: Holder::Template(document), keys });
            }
            if let Some((object, key)) = read_of(node) {
                // Each handler gets a request of its own, while `item` means the same throughout a file.
                let per_handler =
                    pattern!(r"\b(form|body|args|query|params|POST|GET|data|props)\b").is_match(object.text());
                let function = node.function().filter(|_| per_handler).map_or(0, |function| function.span().start);
                reads.entry((object.text(), function)).or_default().push(key);
            }
        }
        self.expected.extend(reads.into_values().map(|keys| Shape { holder: Holder::Other, keys }));
    }
}

fn key_of(entry: Node) -> Option<Span> {
    let key = match entry.kind {
        "pair" | "pair_pattern" | "keyword_argument" | "object_assignment_pattern" => entry.first_child()?,
        kind if kind.starts_with("shorthand_property") => entry,
        _ => return None,
    };
    key.string().or(key.is_name().then(|| key.span()))
}

/// The object and the key of `object.key`, `object["key"]` or `object.get("key")`.
pub fn read_of(node: Node) -> Option<(Node, Span)> {
    if let Some((object, property)) = node.member() {
        let common = matches!(
            property.text(),
            "id" | "title"
                | "type"
                | "status"
                | "text"
                | "value"
                | "body"
                | "data"
                | "content"
                | "url"
                | "count"
                | "date"
        );
        let own = (common || !platform::has("members", property.text())) && !node.fills("function");
        return (own && !matches!(object.text(), "this" | "self")).then(|| (object, property.span()));
    }
    if let Some((object, index)) = node.subscript() {
        return Some((object, index.string()?));
    }
    let call = node.call().filter(|call| call.is(&["get", "getlist", "getAll"]))?;
    Some((call.receiver?, call.string(0).filter(|key| !key.text().contains('/'))?))
}
