//! The code of one file as plain lists: its tokens, literals, conditions and handlers.

use std::ops::Range;

use tree_sitter::Node;

use super::{overlap, squeezed};
use crate::source::language::{Handler, Reader, Role, Truth};
use crate::source::syntax::{ExpressionKind, Syntax, operands, trimmed};
use crate::source::template::TagKind;
use crate::source::{Language, SourceFile};

#[derive(Default)]
pub struct Outline {
    /// In the order of the text.
    tokens: Vec<Token>,
    pub literals: Vec<Literal>,
    conditions: Vec<Condition>,
    pub handlers: Vec<Handler>,
    /// Comments and markup inside code.
    inert: Vec<Range<usize>>,
}

struct Token {
    range: Range<usize>,
    /// How deep it is in its tree. Through this, indentation and line ends count where they have a meaning.
    depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    pub kind: LiteralKind,
    /// As it is written, without quotes. A string keeps its escapes and interpolations, and a number has no sign.
    pub value: String,
    /// Where the value stands, so that another can be put between the same quotes.
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LiteralKind {
    Number,
    String,
}

/// What a branch, a loop or a template's block tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// Without the brackets around it, so that either spelling of `truth` can take its place.
    pub range: Range<usize>,
    pub truth: Truth,
    /// Forcing the condition of a loop may keep it from ending.
    pub is_loop: bool,
    with_brackets: Range<usize>,
    /// What tests it, and its text. Ruby's `if a` is not its `unless a`.
    pub(super) identity: String,
}

impl Outline {
    pub fn of(file: &SourceFile) -> Outline {
        let mut outline = Outline::default();
        for syntax in file.syntax().iter().filter(|syntax| syntax.language.is_code()) {
            outline.add_tree(syntax, &file.text, syntax.language.reader().truth());
        }
        for expression in file.expressions() {
            outline.add_tree(&expression.syntax, &file.text, expression.truth);
            if expression.kind == ExpressionKind::Condition {
                let (range, truth) = (expression.range.clone(), expression.truth);
                let identity = squeezed(&file.text, &range);
                outline.conditions.push(Condition {
                    with_brackets: range.clone(),
                    range,
                    truth,
                    is_loop: false,
                    identity,
                });
            }
        }
        if file.language == Language::Other {
            outline.add_unparsed(&file.text);
        }
        outline.add_rest_of_tags(file);
        outline.tokens.sort_by_key(|token| token.range.start);
        // A handler attribute in a script's string, or a template's tag in a handler, is read twice.
        outline.literals.sort_by_key(|literal| (literal.range.start, literal.range.end));
        outline.literals.dedup();
        outline
    }

    /// The tokens in the range, cut to fit it, each with its depth.
    pub fn code_in<'a>(&'a self, text: &'a str, range: &'a Range<usize>) -> impl Iterator<Item = (&'a str, usize)> {
        let inside = self.tokens.iter().filter(|token| !range.is_empty() && overlap(&token.range, range));
        inside.map(|token| {
            let part = token.range.start.max(range.start)..token.range.end.min(range.end);
            (text.get(part).unwrap_or_default(), token.depth)
        })
    }

    pub fn conditions_at<'a>(&'a self, lines: &'a Range<usize>) -> impl Iterator<Item = &'a Condition> {
        self.conditions.iter().filter(|condition| overlap(&condition.with_brackets, lines))
    }

    fn add_tree(&mut self, syntax: &Syntax, text: &str, truth: Truth) {
        let reader = syntax.language.reader();
        let root = syntax.tree.root_node();
        let mut pending: Vec<_> = root.children(&mut root.walk()).map(|node| (node, Role::Other, 0)).collect();
        pending.reverse();
        while let Some((node, outer, depth)) = pending.pop() {
            let role = match role_of(reader, node, syntax) {
                own @ (Role::Interpolation | Role::Comment) => own,
                _ if outer == Role::Markup => Role::Markup,
                own => own,
            };
            let is_leaf = node.child_count() == 0;
            match role {
                Role::Comment => {
                    self.inert.push(node.byte_range());
                    continue;
                }
                Role::Markup if is_leaf => self.inert.push(node.byte_range()),
                Role::Markup => {}
                Role::Number => self.add_literal(LiteralKind::Number, node.byte_range(), text, depth),
                Role::String => self.add_literal(LiteralKind::String, inside_quotes(reader, node), text, depth),
                _ if is_leaf => self.add_token(node.byte_range(), depth),
                _ if node.is_named() => {
                    self.conditions.extend(condition(reader, node, text, truth));
                    self.handlers.extend(reader.handler(node, text));
                }
                _ => {}
            }
            // Wrapping markup in another element leaves the code in it as it was.
            let depth = depth + usize::from(role != Role::Markup);
            let children: Vec<Node> = node.children(&mut node.walk()).collect();
            pending.extend(children.into_iter().rev().map(|child| (child, role, depth)));
        }
    }

    fn add_token(&mut self, range: Range<usize>, depth: usize) {
        if !range.is_empty() {
            self.tokens.push(Token { range, depth });
        }
    }

    fn add_literal(&mut self, kind: LiteralKind, range: Range<usize>, text: &str, depth: usize) {
        self.add_token(range.clone(), depth);
        let value = text.get(range.clone()).unwrap_or_default().to_owned();
        self.literals.push(Literal { kind, value, range });
    }

    fn add_unparsed(&mut self, text: &str) {
        let token = pattern!(r#""((?:\\.|[^"\\\n])*)"|\B'((?:\\.|[^'\\\n])*)'|([0-9]+(?:\.[0-9]+)?)\b|\w+|\S"#);
        for found in token.captures_iter(text) {
            match (found.get(1).or(found.get(2)), found.get(3)) {
                (Some(string), _) => self.add_literal(LiteralKind::String, string.range(), text, 0),
                (_, Some(number)) => self.add_literal(LiteralKind::Number, number.range(), text, 0),
                _ => self.add_token(found.get_match().range(), 0),
            }
        }
    }

    /// What no tree covers in a template's tag is code too: its delimiters and keywords, such as `{% else %}`.
    fn add_rest_of_tags(&mut self, file: &SourceFile) {
        let mut is_unread = vec![true; file.text.len()];
        for range in self.tokens.iter().map(|token| &token.range).chain(&self.inert) {
            is_unread[range.clone()].fill(false);
        }
        for tag in file.template_tags().iter().filter(|tag| tag.kind != TagKind::Comment) {
            for found in pattern!(r"\w+|\S").find_iter(&file.text[tag.range.clone()]) {
                let range = tag.range.start + found.start()..tag.range.start + found.end();
                if is_unread[range.start] {
                    self.add_token(range, 0);
                }
            }
        }
    }
}

/// A template's `{{ "text" }}` is a string that stands alone, yet no docstring.
fn role_of(reader: &dyn Reader, node: Node, syntax: &Syntax) -> Role {
    match node.is_named().then(|| reader.role(node)) {
        Some(Role::Comment)
            if node.kind() != "comment" && syntax.tree.root_node().byte_range() == node.byte_range() =>
        {
            Role::Other
        }
        role => role.unwrap_or(Role::Other),
    }
}

pub fn inside_quotes(reader: &dyn Reader, string: Node) -> Range<usize> {
    let is_quote = |part: &Node| !part.is_named() || reader.role(*part) == Role::Quote;
    let parts: Vec<Node> = string.children(&mut string.walk()).collect();
    let start = parts.first().filter(|part| is_quote(part)).map_or(string.start_byte(), Node::end_byte);
    let end = parts.last().filter(|part| is_quote(part)).map_or(string.end_byte(), Node::start_byte);
    start..end.max(start)
}

fn condition(reader: &dyn Reader, owner: Node, text: &str, truth: Truth) -> Option<Condition> {
    let whole = reader.condition(owner)?;
    let bare = match operands(whole)[..] {
        [inner] if whole.kind().starts_with("parenthesized_") => inner,
        _ => whole,
    };
    let range = trimmed(text, bare.byte_range())?;
    Some(Condition {
        is_loop: matches!(owner.kind().split('_').next(), Some("while" | "until" | "do" | "for")),
        identity: format!("{} {}", owner.kind(), squeezed(text, &range)),
        with_brackets: whole.byte_range(),
        range,
        truth,
    })
}
