//! Astro's components: TypeScript as front matter, then HTML with JSX in single braces.

use tree_sitter::Node;

use super::{Language, Reader, html};
use crate::source::SourceFile;
use crate::source::syntax::{Expression, ExpressionKind, Parsed, Syntax};
use crate::source::template::{TagKind, TemplateTag};

pub struct Astro;

impl Reader for Astro {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(tree_sitter_astro_next::LANGUAGE.into())
    }

    fn parse(&self, language: Language, text: &str) -> Parsed {
        let markup = Syntax::whole(language, text);
        let nodes = || markup.iter().flat_map(Syntax::nodes);
        let front_matter = nodes().find(|node| node.kind() == "frontmatter_js_block");
        let front_matter = front_matter.and_then(|code| Syntax::part(Language::TypeScript, text, code.byte_range()));
        let mut tags: Vec<TemplateTag> = nodes().filter_map(tag).collect();
        tags.dedup_by(|inner, outer| inner.range.start < outer.range.end);
        let mut trees = html::with_scripts_and_styles(markup, text, text, Language::TypeScript);
        trees.extend(front_matter);
        Parsed { trees, tags }
    }

    fn expressions(&self, file: &SourceFile) -> Vec<Expression> {
        let parse = |tag: &TemplateTag| {
            let braces = usize::from(file.text[tag.range.clone()].starts_with('{'));
            let code = tag.range.start + braces..tag.range.end - braces;
            Expression::parse(Language::Tsx, &file.text, code, ExpressionKind::Value)
        };
        let outputs = file.template_tags().iter().filter(|tag| tag.kind == TagKind::Output);
        outputs
            .filter_map(parse)
            .chain(html::attribute_code(&file.text).filter(|code| !file.is_in_tag(&code.range)))
            .collect()
    }
}

fn tag(node: Node) -> Option<TemplateTag> {
    let kind = match node.kind() {
        "frontmatter" => TagKind::Statement,
        "html_interpolation" | "attribute_interpolation" | "attribute_backtick_string" => TagKind::Output,
        _ => return None,
    };
    Some(TemplateTag { range: node.byte_range(), kind })
}
