//! Style sheets. SCSS and Less read well enough as CSS.

use tree_sitter::Node;

use super::{Reader, Role};

pub struct Css;

impl Reader for Css {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(tree_sitter_css::LANGUAGE.into())
    }

    fn role(&self, node: Node) -> Role {
        match node.kind() {
            "string_value" => Role::String,
            "string_content" | "escape_sequence" => Role::Characters,
            _ => Role::Other,
        }
    }
}
