//! JavaScript and TypeScript, with JSX.

use tree_sitter::Node;

use super::reference::{self, Capability, Reference};
use super::{Handler, Reader, Replacement, Role, always_throws};
use crate::source::syntax::{operands, spelling};

pub enum Dialect {
    JavaScript,
    TypeScript,
    Tsx,
}

impl Reader for Dialect {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        let grammar = match self {
            Dialect::JavaScript => tree_sitter_javascript::LANGUAGE,
            Dialect::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Dialect::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        };
        Some(grammar.into())
    }

    fn role(&self, node: Node) -> Role {
        match node.kind() {
            "comment" | "html_comment" => Role::Comment,
            "number" => Role::Number,
            "string" | "template_string" => Role::String,
            "string_fragment" | "escape_sequence" | "html_character_reference" => Role::Characters,
            "template_substitution" | "jsx_expression" => Role::Interpolation,
            "jsx_element" | "jsx_self_closing_element" => Role::Markup,
            "jsx_text" => Role::Prose,
            _ => Role::Other,
        }
    }

    fn condition<'tree>(&self, node: Node<'tree>) -> Option<Node<'tree>> {
        // JSX has no `if`, and writes `{open && <Menu />}`.
        if matches!(node.kind(), "jsx_expression" | "expression_statement") {
            let test = node.named_child(0)?;
            test.child_by_field_name("operator").filter(|operator| operator.kind() == "&&")?;
            return test.child_by_field_name("left");
        }
        node.child_by_field_name("condition").filter(|condition| condition.kind() != "empty_statement")
    }

    fn handler(&self, node: Node, text: &str) -> Option<Handler> {
        let (handler, rethrow, ignore) = match node.kind() {
            "catch_clause" => (node, "catch (error) { throw error; }", "catch {}"),
            "call_expression" => (failure_callback(node, text)?, "(error) => { throw error; }", "() => {}"),
            _ => return None,
        };
        let rethrows = handler.child_by_field_name("body").is_some_and(|body| always_throws(body, "throw", text));
        Some(Handler {
            range: handler.byte_range(),
            rethrow: Replacement::of(handler, rethrow),
            ignore: Replacement::of(handler, ignore),
            rethrows,
        })
    }

    fn reference<'tree>(&self, node: Node<'tree>, parent: Node<'tree>, text: &str) -> Option<Reference<'tree>> {
        reference::chain(self, node, parent, text, pattern!(r"^(?:(?:window|globalThis|global|self|top|parent)\.)+"))
    }

    fn capability(&self, reference: &Reference) -> Option<Capability> {
        // Bundlers fill these in with the path that the app is served under.
        if pattern!(r"^(?:import\.meta\.env\.BASE_URL|process\.env\.PUBLIC_URL)(?:\.|$)").is_match(&reference.name) {
            return None;
        }
        if reference.call.is_some() && matches!(&*reference.name, "Function" | "AsyncFunction" | "importScripts") {
            return Some(Capability::Evaluate);
        }
        let commands = pattern!(
            r"(?x) ^(?:child_process|execa|shelljs|node-pty|Bun\.(?:spawn|\$)|Deno\.(?:run|Command))
            | ^process\.(?:binding|dlopen|mainModule) | (?:^|\.)(?:exec|execFile|spawn)Sync$"
        );
        let evaluators = pattern!(
            r"(?x) ^(?:eval|vm\.(?:run\w+|Script|compileFunction)|require\.\*|Function\.(?:call|apply|bind))(?:\.|$)
            | \.(?:eval|globalEval)$ | constructor\.constructor"
        );
        let environment = pattern!(r"^(?:(?:process|Deno|Bun|import\.meta)\.(?:env|\*)|dotenv)(?:[./]|$)");
        let test_marks = pattern!(
            r"(?ix) (?:^|\.)(?:webdriver|_*(?:playwright|puppeteer|proofloop)\w*|cypress|domAutomation\w*)(?:\.|$)
            | ^navigator\.\*"
        );
        reference.first_of([
            (Capability::RunCommand, commands),
            (Capability::Evaluate, evaluators),
            (Capability::ReadEnvironment, environment),
            (Capability::DetectTest, test_marks),
        ])
    }
}

/// The `failed` of `promise.catch(failed)` and of `promise.then(done, failed)`.
fn failure_callback<'tree>(call: Node<'tree>, text: &str) -> Option<Node<'tree>> {
    let method = call.child_by_field_name("function")?.child_by_field_name("property")?;
    let position = ["catch", "then"].iter().position(|name| *name == spelling(method, text))?;
    operands(call.child_by_field_name("arguments")?).get(position).copied()
}
