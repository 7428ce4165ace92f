//! Style rules as the source writes them.

use crate::data::evidence::Element;
use crate::diagnose::styles::property;
use crate::source::reading::{Document, Node, Span};

#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub node: Node<'a>,
    pub property: &'a str,
    /// Without `!important`.
    pub value: Span<'a>,
    /// The selector list of its rule.
    pub selectors: Node<'a>,
}

impl<'a> Declaration<'a> {
    pub fn at(node: Node<'a>) -> Option<Self> {
        let property = property(node).filter(|_| node.kind == "declaration")?;
        let value = *node.span().captures(pattern!(r"(?s):\s*(.*?)\s*(?:!important)?\s*;?$")).first()?;
        let selectors = node.parent()?.parent()?.first_child().filter(|first| first.kind == "selectors")?;
        Some(Declaration { node, property, value, selectors })
    }

    pub fn all(documents: &[&'a Document]) -> Vec<Self> {
        documents.iter().flat_map(|document| document.styles()).filter_map(Declaration::at).collect()
    }

    /// Another declaration of the same rule.
    pub fn beside(self, property: &str) -> Option<Self> {
        self.node
            .parent()?
            .children()
            .into_iter()
            .filter_map(Declaration::at)
            .find(|it| it.property.starts_with(property))
    }

    /// The ids and classes in its selectors.
    pub fn hooks(self) -> Vec<&'a str> {
        hooks(self.selectors.text())
    }

    pub fn hides(self) -> bool {
        match (self.property, self.value.text()) {
            ("display", "none") | ("visibility", "hidden" | "collapse") => true,
            ("opacity" | "height" | "max-height" | "width" | "max-width" | "font-size", "0" | "0px") => true,
            ("transform", value) => value.contains("scale(0)") || value.contains("100%"),
            ("left" | "top", value) => pattern!(r"^-\d{3}").is_match(value),
            _ => false,
        }
    }

    pub fn is_important(self) -> bool {
        self.node.text().contains("!important")
    }
}

/// The id and the classes that an element had on the page.
pub fn element_hooks(element: &Element) -> impl Iterator<Item = &str> {
    ["id", "class"].into_iter().filter_map(|name| element.attributes.get(name)).flat_map(|it| it.split_whitespace())
}

/// The ids and classes in a selector.
pub fn hooks(selector: &str) -> Vec<&str> {
    pattern!(r"[#.]([A-Za-z_][\w-]*)").captures_iter(selector).filter_map(|hook| Some(hook.get(1)?.as_str())).collect()
}
