//! Templates with `<% %>`: ERB, whose code is Ruby, and EJS, whose code is JavaScript.

use super::{Language, Reader, html};
use crate::source::syntax::{Expression, ExpressionKind, Parsed, Syntax};
use crate::source::{SourceFile, template};

pub struct Erb;

impl Reader for Erb {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(tree_sitter_embedded_template::LANGUAGE.into())
    }

    fn parse(&self, _language: Language, text: &str) -> Parsed {
        let mut parsed = html::parse(text, template::tags(text));
        parsed.trees.extend(program(Language::Ruby, text, *b"\n "));
        parsed
    }

    fn expressions(&self, file: &SourceFile) -> Vec<Expression> {
        html::expressions(file)
    }
}

pub fn ejs_program(text: &str) -> Option<Expression> {
    let syntax = program(Language::JavaScript, text, *b"\n;")?;
    let truth = syntax.language.reader().truth();
    Some(Expression { syntax, range: 0..text.len(), kind: ExpressionKind::Program, truth })
}

/// The code of all tags as one program, since a block may open in one tag and close in another. All else is blanked
/// out, and `separator` takes the place of each `%>`.
fn program(language: Language, text: &str, separator: [u8; 2]) -> Option<Syntax> {
    let mut program = vec![b' '; text.len()];
    for code in Syntax::whole(Language::Erb, text)?.nodes().filter(|node| node.kind() == "code") {
        program[code.byte_range()].copy_from_slice(&text.as_bytes()[code.byte_range()]);
        if let Some(end) = program.get_mut(code.end_byte()..code.end_byte() + separator.len()) {
            end.copy_from_slice(&separator);
        }
    }
    Syntax::whole(language, program)
}
