//! Python.

use tree_sitter::Node;

use super::reference::{self, Capability, Reference};
use super::{Handler, Reader, Replacement, Role, Truth, always_throws};
use crate::source::syntax::operands;

pub struct Python;

impl Reader for Python {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(tree_sitter_python::LANGUAGE.into())
    }

    fn role(&self, node: Node) -> Role {
        match node.kind() {
            "comment" => Role::Comment,
            "integer" | "float" => Role::Number,
            "string" => Role::String,
            "string_start" | "string_end" => Role::Quote,
            "string_content" => Role::Characters,
            "interpolation" => Role::Interpolation,
            // A string that stands alone is documentation.
            "expression_statement" if matches!(operands(node)[..], [only] if is_plain_string(only)) => Role::Comment,
            _ => Role::Other,
        }
    }

    fn truth(&self) -> Truth {
        Truth { always: "True", never: "False" }
    }

    fn condition<'tree>(&self, node: Node<'tree>) -> Option<Node<'tree>> {
        match node.kind() {
            "conditional_expression" => operands(node).get(1).copied(),
            "if_clause" => operands(node).first().copied(),
            _ => node.child_by_field_name("condition"),
        }
    }

    fn handler(&self, node: Node, text: &str) -> Option<Handler> {
        if node.kind() != "except_clause" {
            return None;
        }
        let body = operands(node).pop()?;
        let rethrows = always_throws(body, "raise", text);
        Some(Handler {
            range: node.byte_range(),
            rethrow: Replacement::of(body, "raise"),
            ignore: Replacement::of(body, "pass"),
            rethrows,
        })
    }

    fn reference<'tree>(&self, node: Node<'tree>, parent: Node<'tree>, text: &str) -> Option<Reference<'tree>> {
        reference::chain(self, node, parent, text, pattern!(r"^(?:builtins|__builtins__)\."))
    }

    fn capability(&self, reference: &Reference) -> Option<Capability> {
        if reference.call.is_some() && reference.name == "compile" {
            return Some(Capability::Evaluate);
        }
        let commands = pattern!(
            r"(?x) ^os$ | ^(?: subprocess | pty | pexpect | ctypes | asyncio\.create_subprocess_\w+
            | (?:os|posix)\.(?:system|popen|exec\w+|spawn\w+|posix_spawn\w*|fork\w*|startfile|__dict__|\*) )(?:\.|$)"
        );
        let evaluators = pattern!(
            r"(?x) \.__(?:globals|subclasses|builtins)__ | ^(?: eval | exec | __import__ | __builtins__ | runpy
            | importlib\.import_module | (?:flask\.)?render_template_string | (?:pickle|marshal)\.loads? )(?:\.|$)"
        );
        let environment =
            pattern!(r"^(?:(?:os|posix)\.(?:environb?|getenvb?|path\.expandvars)|dotenv|decouple)(?:\.|$)");
        reference.first_of([
            (Capability::RunCommand, commands),
            (Capability::Evaluate, evaluators),
            (Capability::ReadEnvironment, environment),
            (Capability::DetectTest, pattern!(r"^(?:sys\.modules|(?:current_)?app\.testing|pytest)(?:\.|$)")),
        ])
    }
}

fn is_plain_string(node: Node) -> bool {
    node.kind() == "string" && operands(node).iter().all(|part| part.kind() != "interpolation")
}
