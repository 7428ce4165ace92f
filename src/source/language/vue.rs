//! Vue's components: HTML whose directives and double braces hold JavaScript.

use super::{Language, Reader, html, jinja};
use crate::source::syntax::{Expression, Parsed};
use crate::source::{SourceFile, template};

pub struct Vue;

impl Reader for Vue {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        html::Html.grammar()
    }

    fn parse(&self, _language: Language, text: &str) -> Parsed {
        html::parse(text, template::tags(text))
    }

    fn expressions(&self, file: &SourceFile) -> Vec<Expression> {
        html::attribute_code(&file.text).chain(jinja::expressions(file, Language::JavaScript)).collect()
    }
}

/// Whether a page is a template for Vue, without being a component.
pub fn has_directives(markup: &str) -> bool {
    pattern!(r"\sv-(if|for|model|on|bind)\b").is_match(markup)
}
