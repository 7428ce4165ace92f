//! PHP: a program with HTML between its tags. Blade's conditions and braces are read too.

use tree_sitter::Node;

use super::constant::string_value;
use super::reference::{Capability, Reference};
use super::{Handler, Language, Reader, Replacement, Role, always_throws, html};
use crate::source::syntax::{Expression, ExpressionKind, Parsed, Syntax, spelling};
use crate::source::template::{self, TemplateTag};
use crate::source::{SourceFile, markup};

pub struct Php;

impl Reader for Php {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(tree_sitter_php::LANGUAGE_PHP.into())
    }

    fn parse(&self, language: Language, text: &str) -> Parsed {
        let program = Syntax::whole(language, text);
        // Around an error, the grammar may take a tag for anything.
        let sound = program.as_ref().filter(|program| !program.has_error());
        let mut parsed = html::parse(text, sound.map_or_else(|| template::tags(text), |program| tags(program, text)));
        parsed.trees.splice(0..0, program);
        parsed
    }

    fn expressions(&self, file: &SourceFile) -> Vec<Expression> {
        let blade_conditions = pattern!(r"@(?:if|elseif|unless) ?\(").find_iter(&file.text).filter_map(|opening| {
            let code = opening.end()..markup::brackets_end(&file.text, opening.end() - 1, *b"()")? - 1;
            Expression::parse(Language::JavaScript, &file.text, code, ExpressionKind::Condition)
        });
        let blade_conditions = blade_conditions.filter(|condition| !file.is_in_tag(&condition.range));
        html::expressions(file).into_iter().chain(blade_conditions).collect()
    }

    fn role(&self, node: Node) -> Role {
        match node.kind() {
            "comment" => Role::Comment,
            "integer" | "float" => Role::Number,
            "string" | "encapsed_string" | "heredoc_body" | "nowdoc_body" => Role::String,
            "string_content" | "escape_sequence" | "nowdoc_string" => Role::Characters,
            "text" => Role::Markup,
            _ => Role::Other,
        }
    }

    fn concatenation(&self) -> &'static str {
        "."
    }

    fn condition<'tree>(&self, node: Node<'tree>) -> Option<Node<'tree>> {
        // The grammar calls the subject of these a condition too.
        node.child_by_field_name("condition")
            .filter(|_| !matches!(node.kind(), "match_expression" | "switch_statement"))
    }

    fn handler(&self, node: Node, text: &str) -> Option<Handler> {
        if node.kind() != "catch_clause" {
            return None;
        }
        let caught = spelling(node.child_by_field_name("type")?, text);
        let rethrow = Replacement::of(node, format!("catch ({caught} $error) {{ throw $error; }}"));
        let rethrows = always_throws(node.child_by_field_name("body")?, "throw", text);
        let ignore = Replacement::of(node, format!("catch ({caught} $error) {{}}"));
        Some(Handler { range: node.byte_range(), rethrow, ignore, rethrows })
    }

    fn reference<'tree>(&self, node: Node<'tree>, _parent: Node<'tree>, text: &str) -> Option<Reference<'tree>> {
        let name = match node.kind() {
            "shell_command_expression" => "shell_exec".to_owned(),
            "function_call_expression" => {
                let function = node.child_by_field_name("function")?;
                string_value(self, function, text).unwrap_or_else(|| spelling(function, text).to_owned())
            }
            _ => return None,
        };
        // The case of a function's name makes no difference.
        Some(Reference { name: name.trim_start_matches('\\').to_lowercase(), call: Some(node) })
    }

    fn capability(&self, reference: &Reference) -> Option<Capability> {
        reference.first_of([
            (Capability::RunCommand, pattern!(r"^(?:system|exec|shell_exec|passthru|popen|proc_open|pcntl_exec)$")),
            (Capability::Evaluate, pattern!(r"^(?:eval|create_function)$")),
            (Capability::ReadEnvironment, pattern!(r"^(?:env|getenv|apache_getenv)$")),
        ])
    }
}

/// PHP's own tags, of which the last is usually left open, and those of any other engine between them.
fn tags(program: &Syntax, text: &str) -> Vec<TemplateTag> {
    let mut ranges = Vec::new();
    for node in program.nodes() {
        match (node.kind(), ranges.last_mut()) {
            ("php_tag", _) => ranges.push(node.start_byte()..text.len()),
            ("php_end_tag", Some(open)) => open.end = node.end_byte(),
            _ => {}
        }
    }
    let mut tags: Vec<TemplateTag> = ranges.into_iter().map(|range| TemplateTag::at(text, range)).collect();
    let starts = tags.iter().map(|tag| tag.range.start).chain([text.len()]);
    let between: Vec<_> = [0].into_iter().chain(tags.iter().map(|tag| tag.range.end)).zip(starts).collect();
    for (start, end) in between {
        let others = template::tags(text.get(start..end).unwrap_or_default()).into_iter();
        tags.extend(others.map(|tag| TemplateTag { range: start + tag.range.start..start + tag.range.end, ..tag }));
    }
    tags.sort_by_key(|tag| tag.range.start);
    tags.dedup_by(|inner, outer| inner.range.start < outer.range.end);
    tags
}
