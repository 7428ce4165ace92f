//! The names that tie a project's files together, with who gives each and who relies on it.

use std::collections::BTreeMap;

use super::platform;
use super::scopes::is_variable_read;
use crate::source::reading::words;
use crate::source::reading::{Call, Document, Node, Span, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Id,
    Class,
    /// What follows `data-`.
    Data,
    /// Properties, keys, form fields, query parameters and template variables, which all flow into each other.
    Field,
    Storage,
    Event,
    /// A route's name in Flask or Django.
    Endpoint,
    Block,
    /// Words that code compares with.
    Value,
}

#[derive(Default)]
pub struct Entry<'a> {
    pub given: Vec<Span<'a>>,
    pub used: Vec<Span<'a>>,
}

#[derive(Default)]
pub struct Vocabulary<'a> {
    pub entries: BTreeMap<(Space, String), Entry<'a>>,
}

const ID_REFERENCES: &[&str] =
    &["for", "form", "list", "aria-controls", "aria-labelledby", "aria-describedby", "popovertarget"];
#[rustfmt::skip]
const TAKE_SELECTORS: &[&str] = &[
    "querySelector", "querySelectorAll", "closest", "matches", "find", "$", "$$", "jQuery", "qs", "qsa", "children",
    "parents", "is",
];
/// The nodes that give a name to a field or a method.
#[rustfmt::skip]
const KEYED_KINDS: &[&str] = &[
    "pair", "keyword_argument", "method_definition", "function_definition", "field_definition", "property_signature",
    "public_field_definition",
];

impl Space {
    pub fn noun(self) -> &'static str {
        match self {
            Space::Id => "id",
            Space::Class => "class",
            Space::Data => "data attribute",
            Space::Field => "field",
            Space::Storage => "storage key",
            Space::Event => "event",
            Space::Endpoint => "route name",
            Space::Block => "template block",
            Space::Value => "value",
        }
    }

    /// The list of `platform.txt` with the names that need no giver.
    pub fn platform_list(self) -> &'static str {
        match self {
            Space::Field => "members",
            Space::Event => "events",
            Space::Value => "values",
            _ => "",
        }
    }

    /// The name as it is written at this place.
    pub fn spell(self, name: &str, at: Span) -> String {
        if self != Space::Data || !at.preceding().ends_with('.') {
            return name.to_owned();
        }
        pattern!(r"-(\w)").replace_all(name, |found: &regex::Captures| found[1].to_uppercase()).into_owned()
    }
}

impl<'a> Vocabulary<'a> {
    pub fn new(documents: &[&'a Document]) -> Self {
        let mut vocabulary = Vocabulary::default();
        for document in documents {
            vocabulary.read_text(document);
            document.tags().for_each(|tag| vocabulary.read_tag(tag));
            document.code().for_each(|node| vocabulary.read_code(node));
            for node in document.styles() {
                match node.kind {
                    "id_name" => vocabulary.uses(Space::Id, node.span()),
                    "class_name" if node.span().preceding().ends_with('.') => {
                        vocabulary.uses(Space::Class, node.span())
                    }
                    _ => {}
                }
            }
        }
        vocabulary
    }

    pub fn get(&self, space: Space, name: &str) -> Option<&Entry<'a>> {
        self.entries.get(&(space, name.to_owned()))
    }

    pub fn is_given(&self, space: Space, name: &str) -> bool {
        self.get(space, name).is_some_and(|entry| !entry.given.is_empty())
    }

    /// The names that are used, and that nothing gives.
    pub fn undefined(&self, space: Space) -> impl Iterator<Item = &str> {
        self.space(space).filter(|(_, entry)| entry.given.is_empty()).map(|(name, _)| name)
    }

    pub fn space(&self, space: Space) -> impl Iterator<Item = (&str, &Entry<'a>)> {
        let entries = self.entries.range((space, String::new())..).take_while(move |((own, _), _)| *own == space);
        entries.map(|((_, name), entry)| (name.as_str(), entry))
    }

    fn entry(&mut self, space: Space, span: Span) -> Option<&mut Entry<'a>> {
        let name = match space {
            Space::Data if span.preceding().ends_with('.') => words::split(span.text()).join("-"),
            _ => span.text().to_owned(),
        };
        let is_name = !name.is_empty()
            && !name.starts_with('.')
            && name.len() < 60
            && name.chars().all(|c| c.is_alphanumeric() || "_-:.$".contains(c));
        is_name.then(|| self.entries.entry((space, name)).or_default())
    }

    fn gives(&mut self, space: Space, span: Span<'a>) {
        if let Some(entry) = self.entry(space, span).filter(|entry| !entry.given.contains(&span)) {
            entry.given.push(span);
        }
    }

    fn uses(&mut self, space: Space, span: Span<'a>) {
        if let Some(entry) = self.entry(space, span).filter(|entry| !entry.used.contains(&span)) {
            entry.used.push(span);
        }
    }

    /// What can be told by patterns alone, in any language.
    fn read_text(&mut self, document: &'a Document) {
        let all = |pattern| document.whole().captures(pattern).into_iter();
        if document.is_data() {
            all(pattern!(r#""(\w+)"\s*:"#)).take(2000).for_each(|key| self.gives(Space::Field, key));
            all(pattern!(r#"[:\[,]\s*"([\w-]+)""#)).take(2000).for_each(|value| self.gives(Space::Value, value));
            return;
        }
        for statement in all(pattern!(r#"(?is)\bCREATE TABLE\b[^;]*|\bSELECT\s[^;<>]{1,300}?\sFROM\b"#)) {
            statement
                .captures(pattern!(r"\b[a-z_]\w*"))
                .into_iter()
                .for_each(|column| self.gives(Space::Field, column));
        }
        all(pattern!(r"[\w}/][?&](\w+)=[^=]")).for_each(|key| self.gives(Space::Field, key));
        all(pattern!(r"/:(\w+)|/<(?:\w+:)?(\w+)>")).for_each(|key| self.gives(Space::Field, key));
        all(pattern!(r"#!?/([\w-]+)")).for_each(|segment| self.gives(Space::Value, segment));
        all(pattern!(r"\[data-([\w-]+)")).for_each(|name| self.uses(Space::Data, name));
        let endpoint =
            pattern!(r#"(?:\burl_for\(|\breverse(?:_lazy)?\(|\{% url |\bredirect\()\s*["'](?:\w*[.:])?(\w+)["']"#);
        all(endpoint).for_each(|name| self.uses(Space::Endpoint, name));
        let named = pattern!(
            r#"\.(?:route|get|post)\(.*\)\s+(?:@.*\s+)*def (\w+)|\b(?:path|url_rule|route)\(.*\b(?:name|endpoint)=["'](\w+)"#
        );
        all(named).for_each(|name| self.gives(Space::Endpoint, name));
        for block in all(pattern!(r"\{%-?\s*block (\w+)")) {
            if document.text().contains("extends") {
                self.uses(Space::Block, block)
            } else {
                self.gives(Space::Block, block)
            }
        }
        if document.is_markup() {
            template_variables(document).into_iter().for_each(|name| self.uses(Space::Field, name));
        }
    }

    fn read_tag(&mut self, tag: Tag<'a>) {
        let component = tag.name().text().starts_with(char::is_uppercase);
        if tag.is("option") && !tag.has("value") {
            self.gives(Space::Value, tag.content().trimmed());
        }
        for attribute in tag.attributes() {
            let (name, value) = (attribute.html_name(), attribute.value);
            let own_name = attribute.name.find(name).unwrap_or(attribute.name);
            if let Some(event) = name.strip_prefix('@').and_then(|event| attribute.name.find(event.split('.').next()?))
            {
                self.uses(Space::Event, event);
            } else if let Some(rest) = name.strip_prefix("data-") {
                self.gives(Space::Data, own_name.slice(5..5 + rest.len()));
            } else if component {
                self.gives(Space::Field, own_name);
            }
            match name {
                "class" => {
                    value.captures(pattern!(r"[A-Za-z_][\w-]*")).into_iter().for_each(|c| self.gives(Space::Class, c))
                }
                _ if attribute.is_code() => {}
                "id" => self.gives(Space::Id, value),
                "name" if tag.is_field() || tag.is("button") => self.gives(Space::Field, value),
                _ if ID_REFERENCES.contains(&name) => self.uses(Space::Id, value),
                _ if value.text().starts_with('#') || (name.starts_with("data-") && value.text().starts_with('.')) => {
                    self.read_selector(value);
                }
                _ if name == "value" || name.starts_with("data-") || component => self.gives(Space::Value, value),
                _ => {}
            }
        }
    }

    fn read_selector(&mut self, selector: Span<'a>) {
        for hook in selector.captures(pattern!(r"[#.][A-Za-z_][\w-]*")) {
            let name = hook.slice(1..hook.text().len());
            if !hook.following().starts_with("${")
                && !hook.preceding().rsplit('}').next().is_some_and(|p| p.contains("${"))
            {
                self.uses(if hook.text().starts_with('#') { Space::Id } else { Space::Class }, name);
            }
        }
        selector.captures(pattern!(r#"\[name=["']?(\w+)"#)).into_iter().for_each(|name| self.uses(Space::Field, name));
    }

    fn read_code(&mut self, node: Node<'a>) {
        let is_written = || node.fills("left") && node.parent_is(&["assignment_expression", "assignment"]);
        if let Some((object, property)) = node.member() {
            let space = if object.text().ends_with(".dataset") { Space::Data } else { Space::Field };
            if is_written() { self.gives(space, property.span()) } else { self.uses(space, property.span()) }
        } else if let Some(key) = node.subscript().and_then(|(_, index)| index.string()) {
            if is_written() { self.gives(Space::Field, key) } else { self.uses(Space::Field, key) }
        } else if let Some(call) = node.call() {
            self.read_call(&call);
        } else if let Some(text) = node.string() {
            self.read_string(node, text);
        }
        let key = || ["key", "name", "property", "left"].into_iter().find_map(|field| node.field(field));
        match node.kind {
            kind if KEYED_KINDS.contains(&kind)
                && let Some(key) = key() =>
            {
                self.gives(Space::Field, key.string().unwrap_or(key.span()));
            }
            "shorthand_property_identifier" => self.gives(Space::Field, node.span()),
            "assignment"
                if node.function().is_none()
                    && let Some(key) = key() =>
            {
                self.gives(Space::Field, key.span())
            }
            "shorthand_property_identifier_pattern" => self.uses(Space::Field, node.span()),
            "pair_pattern" if let Some(key) = key() => self.uses(Space::Field, key.span()),
            _ => {}
        }
    }

    fn read_call(&mut self, call: &Call<'a>) {
        let (name, Some(text)) = (call.name.text(), call.string(0)) else { return };
        let on_classes = call.receiver.is_some_and(|receiver| receiver.text().ends_with("classList"));
        let data = text.text().starts_with("data-").then(|| text.slice(5..text.text().len()));
        match name {
            "add" | "toggle" | "replace" if on_classes => self.gives(Space::Class, text),
            "addClass" | "toggleClass" => self.gives(Space::Class, text),
            _ if on_classes || matches!(name, "removeClass" | "hasClass" | "getElementsByClassName") => {
                self.uses(Space::Class, text)
            }
            "getElementById" | "byId" => self.uses(Space::Id, text),
            "setAttribute" => data.into_iter().for_each(|name| self.gives(Space::Data, name)),
            "getAttribute" | "hasAttribute" | "attr" => data.into_iter().for_each(|name| self.uses(Space::Data, name)),
            "data" => self.uses(Space::Data, text),
            "setItem" => self.gives(Space::Storage, text),
            "getItem" | "removeItem" => self.uses(Space::Storage, text),
            "CustomEvent" | "Event" | "emit" | "$emit" | "trigger" | "publish" => self.gives(Space::Event, text),
            "addEventListener" | "on" | "subscribe" => self.uses(Space::Event, text),
            "get" | "getAll" | "getlist" | "has" | "delete" | "pop" => self.uses(Space::Field, text),
            "set" | "append" | "setdefault" if call.arguments.len() == 2 => self.gives(Space::Field, text),
            "$" if pattern!(r"\$\s*(=|\().{0,60}\s*.{0,40}getElementById").is_match(text.document.text()) => {
                self.uses(Space::Id, text)
            }
            _ if TAKE_SELECTORS.contains(&name) && !text.text().starts_with('<') => self.read_selector(text),
            // The project's own wrappers around storage.
            _ if call.receiver.is_none() && text.document.text().contains("Storage.") => {
                if words::has_word(name, &["write", "save", "set", "store", "put"]) {
                    self.gives(Space::Storage, text);
                } else if words::has_word(name, &["read", "load", "get", "restore"]) {
                    self.uses(Space::Storage, text);
                }
            }
            _ => {}
        }
    }

    fn read_string(&mut self, node: Node<'a>, text: Span<'a>) {
        let Some(parent) = node.parent() else { return };
        let operator = super::roles::operator_of(parent);
        let target = parent.assignment().map(|(target, _)| target).or(parent.field("key").filter(|key| *key != node));
        let target = target.map_or("", |target| target.text().rsplit('.').next().unwrap_or_default());
        if operator.ends_with("in") && node.span().start == parent.span().start {
            self.uses(Space::Field, text);
        } else if operator.contains("==") || operator == "!=" || parent.kind == "switch_case" {
            self.uses(Space::Value, text);
        } else if target == "className" {
            text.captures(pattern!(r"[A-Za-z_][\w-]*")).into_iter().for_each(|class| self.gives(Space::Class, class));
        } else if pattern!(r"^(#[A-Za-z]|\.[A-Za-z][\w-]{3})[\w .#>-]*$").is_match(text.text()) && !node.is_python() {
            self.read_selector(text);
        } else if !platform::has("events", text.text()) {
            if target == "id" {
                self.gives(Space::Id, text);
            }
            self.gives(Space::Value, text);
        }
    }
}

/// The variables that a server-side template expects to be given.
pub fn template_variables(document: &Document) -> Vec<Span<'_>> {
    if document.path().ends_with(".vue") {
        return Vec::new();
    }
    let scripts: Vec<Span> = document.tags().filter(|tag| tag.is("script")).map(Tag::whole).collect();
    let read = document.code().filter(|node| is_variable_read(*node) && !node.fills("function"));
    let mut names: Vec<Span> =
        read.map(Node::span).filter(|name| !name.preceding().trim_end().ends_with('|')).collect();
    names.extend(document.whole().captures(pattern!(r"\$\{?([a-z_]\w*)|[^{$]\{([a-z_]\w*)\}")));
    let local = document.whole().captures(pattern!(r"\{%-?\s*(?:for (.*?) in|set (\w+)|macro (.*?)%|with (\w+))"));
    let is_local = |name: &str| {
        matches!(name, "loop" | "forloop" | "request" | "g" | "session" | "config" | "user" | "messages")
            || local.iter().any(|l| l.text().contains(name))
    };
    names.retain(|name| !is_local(name.text()) && !scripts.iter().any(|script| script.contains(*name)));
    names
}
