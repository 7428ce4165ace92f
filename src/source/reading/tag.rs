//! Elements as the source writes them.

use super::{Document, Span, words};
use crate::source::markup::{RawAttribute, RawTag};

#[derive(Clone, Copy)]
pub struct Tag<'a> {
    pub document: &'a Document,
    pub(super) index: usize,
}

#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub name: Span<'a>,
    /// Without its quotes or braces, and empty if it has none.
    pub value: Span<'a>,
    pub whole: Span<'a>,
}

impl<'a> Tag<'a> {
    fn raw(self) -> &'a RawTag {
        &self.document.raw_tags()[self.index]
    }

    pub fn name(self) -> Span<'a> {
        self.document.span(self.raw().name.clone())
    }

    pub fn is(self, name: &str) -> bool {
        self.name().text().eq_ignore_ascii_case(name)
    }

    pub fn is_field(self) -> bool {
        self.is("input") || self.is("select") || self.is("textarea")
    }

    /// The start tag.
    pub fn open(self) -> Span<'a> {
        self.document.span(self.raw().open.clone())
    }

    pub fn content(self) -> Span<'a> {
        self.document.span(self.raw().content.clone())
    }

    pub fn whole(self) -> Span<'a> {
        self.document.span(self.raw().open.start..self.raw().end)
    }

    pub fn attributes(self) -> impl Iterator<Item = Attribute<'a>> {
        self.raw().attributes.iter().map(move |RawAttribute { name, value, end }| Attribute {
            name: self.document.span(name.clone()),
            value: self.document.span(value.clone().unwrap_or(*end..*end)),
            whole: self.document.span(name.start..*end),
        })
    }

    /// By its name in HTML, however the framework spells it.
    pub fn attribute(self, name: &str) -> Option<Attribute<'a>> {
        self.attributes().find(|attribute| attribute.html_name().eq_ignore_ascii_case(name))
    }

    pub fn has(self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    /// The attribute's value, unless code computes it.
    pub fn value(self, name: &str) -> Option<&'a str> {
        self.attribute(name).filter(|attribute| attribute.is_fixed()).map(|attribute| attribute.value.text())
    }

    pub fn classes(self) -> impl Iterator<Item = &'a str> {
        self.attribute("class").into_iter().flat_map(|class| class.value.text().split_whitespace())
    }

    /// Its id and classes, by which styles and scripts get hold of it.
    pub fn hooks(self) -> impl Iterator<Item = &'a str> {
        self.value("id").into_iter().chain(self.classes())
    }

    pub fn parent(self) -> Option<Tag<'a>> {
        self.ancestors().next()
    }

    pub fn ancestors(self) -> impl Iterator<Item = Tag<'a>> {
        let parent = |tag: &Tag<'a>| tag.raw().parent.map(|index| Tag { index, ..*tag });
        std::iter::successors(parent(&self), parent)
    }

    pub fn descendants(self) -> impl Iterator<Item = Tag<'a>> {
        self.document.tags().skip(self.index + 1).take_while(move |tag| tag.open().start < self.raw().content.end)
    }

    pub fn form(self) -> Option<Tag<'a>> {
        self.ancestors().find(|tag| tag.is("form"))
    }

    /// Its text without the tags inside it, with white space collapsed.
    pub fn label(self) -> String {
        let (mut text, mut at) = (String::new(), self.content().start);
        for inner in self.descendants() {
            text += self.document.span(at..inner.open().start).text();
            at = inner.open().end;
        }
        text += self.document.span(at..self.content().end).text();
        words::collapse(&pattern!(r"</[\w.-]*>").replace_all(&text, " ").replace("&amp;", "&"))
    }
}

impl PartialEq for Tag<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.open() == other.open()
    }
}

impl<'a> Attribute<'a> {
    pub fn html_name(self) -> &'a str {
        match self.name.text().trim_start_matches("v-bind").trim_start_matches(':') {
            "className" => "class",
            "htmlFor" => "for",
            name => name,
        }
    }

    /// Whether the whole value is code, as in JSX's braces and Vue's directives.
    pub fn is_code(self) -> bool {
        let name = self.name.text();
        name.starts_with([':', '@']) || name.starts_with("v-") || self.value.preceding().ends_with('{')
    }

    pub fn is_fixed(self) -> bool {
        !self.is_code() && !words::has_placeholder(self.value.text())
    }
}
