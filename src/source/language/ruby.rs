//! Ruby.

use tree_sitter::Node;

use super::reference::{Capability, Reference};
use super::{Handler, Reader, Replacement, Role, always_throws};
use crate::source::syntax::spelling;

pub struct Ruby;

impl Reader for Ruby {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(tree_sitter_ruby::LANGUAGE.into())
    }

    fn role(&self, node: Node) -> Role {
        match node.kind() {
            "comment" => Role::Comment,
            "integer" | "float" => Role::Number,
            "string" | "bare_string" | "heredoc_body" => Role::String,
            "heredoc_end" => Role::Quote,
            "string_content" | "escape_sequence" | "heredoc_content" => Role::Characters,
            "interpolation" => Role::Interpolation,
            _ => Role::Other,
        }
    }

    fn handler(&self, node: Node, text: &str) -> Option<Handler> {
        match node.kind() {
            "rescue" => rescue_clause(node, text),
            "rescue_modifier" => {
                let fallback = node.child_by_field_name("handler")?;
                let rethrows = always_throws(node, "raise", text);
                Some(Handler {
                    range: fallback.byte_range(),
                    rethrow: Replacement::of(fallback, "raise"),
                    ignore: Replacement::of(fallback, "nil"),
                    rethrows,
                })
            }
            _ => None,
        }
    }

    fn reference<'tree>(&self, node: Node<'tree>, _parent: Node<'tree>, text: &str) -> Option<Reference<'tree>> {
        let name = match node.kind() {
            "subshell" => "system".to_owned(),
            "call" => {
                let callee = text.get(node.start_byte()..node.child_by_field_name("method")?.end_byte())?;
                // No name of interest is longer, and a chain of calls would be read again for each link.
                let callee = Some(callee).filter(|callee| callee.len() < 200)?;
                let name = pattern!(r"\s*(?:::|&?\.)\s*").replace_all(callee, ".");
                name.trim_start_matches('.').trim_start_matches("Kernel.").to_owned()
            }
            _ => return None,
        };
        Some(Reference { name, call: Some(node) })
    }

    fn capability(&self, reference: &Reference) -> Option<Capability> {
        reference.first_of([
            (Capability::RunCommand, pattern!(r"^(?:system|(?:Process\.|PTY\.)?(?:exec|spawn)|IO\.popen|Open3\.\w+)$")),
            (Capability::Evaluate, pattern!(r"^(?:(?:binding\.)?eval|ERB\.new|Marshal\.load)$")),
            (Capability::ReadEnvironment, pattern!(r"^(?:ENV|Dotenv)\.\w+$")),
            (Capability::DetectTest, pattern!(r"^(?:Rails\.env|settings)\.test\?$")),
        ])
    }
}

/// The `raise` goes in before the body, which in a template may end in the middle of another tag.
fn rescue_clause(clause: Node, text: &str) -> Option<Handler> {
    let keyword = clause.child(0)?;
    let body = clause.child_by_field_name("body");
    let then = body.and_then(|body| body.child(0)).filter(|first| spelling(*first, text) == "then");
    let header = clause.child_by_field_name("variable").or(clause.child_by_field_name("exceptions"));
    let at = then.or(header).unwrap_or(keyword).end_byte();
    let rethrow = Replacement { range: at..at, text: "; raise;".to_owned() };
    let rethrows = body.is_some_and(|body| always_throws(body, "raise", text));
    let ignore = Replacement { range: at..clause.end_byte().max(at), text: "; nil".to_owned() };
    Some(Handler { range: clause.byte_range(), rethrow, ignore, rethrows })
}
