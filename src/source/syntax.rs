//! Parses source text with tree-sitter.

use std::ops::Range;

use tree_sitter::{Node, Parser, Point, Tree};

use super::language::{Language, Truth};
use super::template::TemplateTag;

/// What a file is made of.
#[derive(Default)]
pub struct Parsed {
    /// The file's own tree first, then those of the scripts, styles and programs in it.
    pub trees: Vec<Syntax>,
    /// In the order of the text. They do not overlap.
    pub tags: Vec<TemplateTag>,
}

/// A stretch of a file in one language: the whole file, or a `<script>` or `<style>` in markup.
pub struct Syntax {
    pub language: Language,
    /// Its byte offsets are those of the whole file.
    pub tree: Tree,
}

/// Code in a template's tag or an attribute. It is read with the nearest grammar, so its tree may have errors.
pub struct Expression {
    pub syntax: Syntax,
    pub range: Range<usize>,
    pub kind: ExpressionKind,
    pub truth: Truth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpressionKind {
    Value,
    /// It decides whether a part of the template is shown.
    Condition,
    /// What follows a keyword, as in `{% include "nav.html" %}`. Its names need not be variables.
    Arguments,
    /// All of a file's `<% %>` tags, read as one program.
    Program,
}

impl Syntax {
    /// `None` for a language without a grammar.
    pub fn whole(language: Language, text: impl AsRef<[u8]>) -> Option<Syntax> {
        Syntax::parse(language, text.as_ref(), &[])
    }

    pub fn part(language: Language, text: &str, range: Range<usize>) -> Option<Syntax> {
        // Only byte offsets are ever read from a tree, so rows and columns need not be right.
        let (start_point, end_point) = (Point::new(0, 0), Point::new(0, range.len()));
        let range = tree_sitter::Range { start_byte: range.start, end_byte: range.end, start_point, end_point };
        Syntax::parse(language, text.as_bytes(), &[range])
    }

    fn parse(language: Language, text: &[u8], ranges: &[tree_sitter::Range]) -> Option<Syntax> {
        let mut parser = Parser::new();
        parser.set_language(&language.reader().grammar()?).expect("the grammar suits this version of tree-sitter");
        parser.set_included_ranges(ranges).ok()?;
        Some(Syntax { language, tree: parser.parse(text, None)? })
    }

    pub fn has_error(&self) -> bool {
        self.tree.root_node().has_error()
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        descendants(self.tree.root_node())
    }
}

impl Expression {
    /// `None` if the range holds only white space.
    pub fn parse(language: Language, text: &str, range: Range<usize>, kind: ExpressionKind) -> Option<Expression> {
        let range = trimmed(text, range)?;
        let syntax = Syntax::part(language, text, range.clone())?;
        Some(Expression { syntax, range, kind, truth: language.reader().truth() })
    }
}

/// The range without the white space at its ends, if anything is left.
pub fn trimmed(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let rest = text.get(range.clone())?.trim_start();
    let start = range.end - rest.len();
    (!rest.is_empty()).then(|| start..start + rest.trim_end().len())
}

pub fn spelling<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

/// The children that are neither punctuation nor comments.
pub fn operands(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// `root` and every node below it, in the order of the text. It does not recurse, so deep nesting is safe.
pub fn descendants(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = root.walk();
    let mut finished = false;
    std::iter::from_fn(move || {
        if finished {
            return None;
        }
        let node = cursor.node();
        if !cursor.goto_first_child() {
            while !finished && !cursor.goto_next_sibling() {
                finished = !cursor.goto_parent();
            }
        }
        Some(node)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::SourceFile;

    fn texts<'a>(syntax: &Syntax, text: &'a str, kind: &str) -> Vec<&'a str> {
        syntax.nodes().filter(|node| node.kind() == kind).map(|node| spelling(node, text)).collect()
    }

    #[test]
    fn a_template_parses_as_markup_with_its_scripts_and_styles_in_place() {
        let text = r#"{% if a < b %}<a href="{{ url_for("é") }}">x</a>{% endif %}
            <script>const user = {{ user | tojson }}; greet(user);</script>
            <script type="application/json">{"a": 1}</script><style>a { color: red }</style>"#;
        let file = SourceFile::new("a.html", text.into());
        let languages: Vec<Language> = file.syntax().iter().map(|syntax| syntax.language).collect();
        assert_eq!(languages, [Language::Html, Language::JavaScript, Language::Css]);
        assert!(file.parses());
        assert_eq!(texts(&file.syntax()[0], text, "attribute_value")[0], r#"{{ url_for("é") }}"#);
        assert_eq!(texts(&file.syntax()[1], text, "call_expression"), ["greet(user)"]);
        assert_eq!(texts(&file.syntax()[2], text, "declaration"), ["color: red"]);
    }

    #[test]
    fn a_slip_in_the_code_of_any_language_is_a_syntax_error() {
        for (path, text) in [
            ("a.php", "<?php\nif ($a) { go(); }\n"),
            ("a.php", "<?php if ($a): ?><b title=\"<?= go('?>') ?>\">é</b><?php endif ?>"),
            ("a.rb", "if a\n  go()\nend\n"),
            ("a.html.erb", "<% list.each do |a| # each %>é<%= go(a) %><%= a -%><% end %>"),
            ("a.vue", "<script setup lang=\"ts\">const n: number = go()</script><template>{{ n < 2 }}</template>"),
            ("a.svelte", "<script>go()</script>{#if a < b}<b onclick={() => a > b}>x</b>{/if}"),
            ("a.astro", "---\nconst n: number = go();\n---\n<p>{n < 2}</p>"),
        ] {
            assert!(SourceFile::new(path, text.into()).parses(), "{text}");
            assert!(!SourceFile::new(path, text.replace("go(", "go((")).parses(), "{text}");
        }
    }
}
