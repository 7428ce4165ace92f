//! Svelte's components: HTML with JavaScript in single braces.

use tree_sitter::Node;

use super::{Language, Reader, html};
use crate::source::SourceFile;
use crate::source::syntax::{Expression, ExpressionKind, Parsed, Syntax};
use crate::source::template::{TagKind, TemplateTag};

pub struct Svelte;

impl Reader for Svelte {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(tree_sitter_svelte_ng::LANGUAGE.into())
    }

    fn parse(&self, language: Language, text: &str) -> Parsed {
        let markup = Syntax::whole(language, text);
        let mut tags: Vec<TemplateTag> = markup.iter().flat_map(Syntax::nodes).filter_map(tag).collect();
        tags.dedup_by(|inner, outer| inner.range.start < outer.range.end);
        Parsed { trees: html::with_scripts_and_styles(markup, text, text, Language::JavaScript), tags }
    }

    fn expressions(&self, file: &SourceFile) -> Vec<Expression> {
        let is_typed = file.syntax().iter().any(|syntax| syntax.language == Language::TypeScript);
        let language = if is_typed { Language::TypeScript } else { Language::JavaScript };
        let parse = |code: Node| {
            let kind = match code.parent()?.kind() {
                "if_start" | "else_if_start" => ExpressionKind::Condition,
                "expression" | "attribute_name" | "html_tag" => ExpressionKind::Value,
                _ => ExpressionKind::Arguments,
            };
            Expression::parse(language, &file.text, code.byte_range(), kind)
        };
        let nodes = file.syntax().iter().take(1).flat_map(Syntax::nodes);
        nodes.filter(|node| node.kind() == "svelte_raw_text").filter_map(parse).collect()
    }
}

fn tag(node: Node) -> Option<TemplateTag> {
    node.child(0).filter(|opening| opening.kind() == "{")?;
    let kind = if matches!(node.kind(), "expression" | "html_tag") { TagKind::Output } else { TagKind::Statement };
    Some(TemplateTag { range: node.byte_range(), kind })
}
