//! The tags in braces of Jinja and its relatives, and of Handlebars. They have no grammar here, but what they hold
//! reads well enough as Python or JavaScript.

use super::{Language, Truth};
use crate::source::SourceFile;
use crate::source::syntax::Expression;
use crate::source::syntax::ExpressionKind::{Arguments, Condition, Value};
use crate::source::template::{TagKind, TemplateTag};

/// Django knows only `True`, Twig only `true`, and a file's name does not say which of them reads it.
const COMPARISONS: Truth = Truth { always: "1 == 1", never: "1 == 0" };

/// `in_braces` is the language of what stands in `{{ }}`.
pub fn expressions(file: &SourceFile, in_braces: Language) -> impl Iterator<Item = Expression> {
    let tags = file.template_tags().iter().filter(|tag| tag.kind != TagKind::Comment);
    tags.filter_map(move |tag| expression(&file.text, tag, in_braces))
}

fn expression(text: &str, tag: &TemplateTag, in_braces: Language) -> Option<Expression> {
    let forms = [
        (pattern!(r"(?s)^\{%[-+~]?\s*(?:if|elif|else?if|unless)\b(.*?)[-+~]?%\}$"), Condition, COMPARISONS),
        (pattern!(r"(?s)^\{%[-+~]?\s*(?:for .*? in|set \w+ =) (.*?)[-+~]?%\}$"), Value, COMPARISONS),
        (pattern!(r"(?s)^\{%[-+~]?\s*\w+(.*?)[-+~]?%\}$"), Arguments, COMPARISONS),
        (pattern!(r"(?s)^\{\{[-~]?\s*(?:#?if|#unless|else if)\s(.*?)[-~]?\}\}$"), Condition, Truth::LOWER_CASE),
        (pattern!(r"^\{\{+-?([^#/{}][^{}]*?)-?\}\}+$"), Value, COMPARISONS),
        (pattern!(r"(?s)^\{\{[#/]?(.*)\}\}$"), Arguments, COMPARISONS),
    ];
    let spelled = &text[tag.range.clone()];
    let (code, kind, truth) =
        forms.into_iter().find_map(|(form, kind, truth)| Some((form.captures(spelled)?.get(1)?, kind, truth)))?;
    let language = match spelled {
        // Twig has JavaScript's `a ? b : c`.
        _ if spelled.contains(" ? ") => Language::JavaScript,
        _ if spelled.starts_with("{{") => in_braces,
        _ => Language::Python,
    };
    let range = tag.range.start + code.start()..tag.range.start + code.end();
    Some(Expression { truth, ..Expression::parse(language, text, range, kind)? })
}
