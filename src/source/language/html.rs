//! HTML, with or without a template's tags, and the scripts and styles in it.

use tree_sitter::Node;

use super::{Language, Reader, erb, jinja, vue};
use crate::source::SourceFile;
use crate::source::markup;
use crate::source::syntax::{Expression, ExpressionKind, Parsed, Syntax, descendants, spelling};
use crate::source::template::{self, TemplateTag};

pub struct Html;

impl Reader for Html {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(tree_sitter_html::LANGUAGE.into())
    }

    fn parse(&self, _language: Language, text: &str) -> Parsed {
        parse(text, template::tags(text))
    }

    fn expressions(&self, file: &SourceFile) -> Vec<Expression> {
        let mut found = expressions(file);
        if file.text.contains("<%") {
            found.extend(erb::ejs_program(&file.text));
        }
        found
    }
}

/// Parses the markup that stands around the tags.
pub fn parse(text: &str, tags: Vec<TemplateTag>) -> Parsed {
    let masked = template::mask(text, &tags);
    let markup = Syntax::whole(Language::Html, &masked);
    Parsed { trees: with_scripts_and_styles(markup, text, &masked, Language::JavaScript), tags }
}

/// The code in attributes and between braces.
pub fn expressions(file: &SourceFile) -> Vec<Expression> {
    let in_braces = if vue::has_directives(&file.text) { Language::JavaScript } else { Language::Python };
    attribute_code(&file.text).chain(jinja::expressions(file, in_braces)).collect()
}

/// The code in event handlers, and in the directives of Vue and Alpine.
pub fn attribute_code(text: &str) -> impl Iterator<Item = Expression> {
    markup::scan(text).into_iter().flat_map(|tag| tag.attributes).filter_map(|attribute| {
        let kind = match &text[attribute.name] {
            "v-if" | "v-else-if" | "v-show" | "x-if" | "x-show" => ExpressionKind::Condition,
            name if name.starts_with("x-") => ExpressionKind::Arguments,
            name if pattern!(r"^(?:on|[:@]|v-)").is_match(name) => ExpressionKind::Value,
            _ => return None,
        };
        Expression::parse(Language::JavaScript, text, attribute.value?, kind)
    })
}

/// The markup's tree, then those of its scripts, styles and script templates. `usual` is the language of a script that
/// names none.
pub fn with_scripts_and_styles(markup: Option<Syntax>, text: &str, masked: &str, usual: Language) -> Vec<Syntax> {
    let parse = |content: Node| {
        let language = language_of(content.parent()?, text, usual)?;
        // What looks like a template tag may be plain code, such as `style={{ a: 1 }}`, so that is tried first.
        let plain = Syntax::part(language, text, content.byte_range());
        let plain = plain.filter(|plain| language != Language::Html && !plain.has_error());
        plain.or_else(|| Syntax::part(language, masked, content.byte_range()))
    };
    let contents = markup.iter().flat_map(Syntax::nodes).filter(|node| node.kind() == "raw_text");
    let embedded: Vec<Syntax> = contents.filter_map(parse).collect();
    markup.into_iter().chain(embedded).collect()
}

fn language_of(element: Node, text: &str, usual: Language) -> Option<Language> {
    if element.kind() == "style_element" {
        return Some(Language::Css);
    }
    let start_tag = element.child(0)?;
    let attribute = |wanted: &str| {
        descendants(start_tag).filter(|node| node.kind() == "attribute").find_map(|node| {
            let (name, value) = spelling(node, text).split_once('=')?;
            name.trim().eq_ignore_ascii_case(wanted).then(|| value.trim_matches(['"', '\'', ' ']).to_ascii_lowercase())
        })
    };
    let kind = attribute("lang").or_else(|| attribute("type")).unwrap_or_default();
    match kind.trim_start_matches("text/").trim_start_matches("application/") {
        "" => Some(usual),
        "js" | "jsx" | "module" | "javascript" | "ecmascript" | "babel" => Some(Language::JavaScript),
        "ts" | "typescript" => Some(Language::TypeScript),
        "tsx" => Some(Language::Tsx),
        other if ["template", "handlebars", "html"].iter().any(|word| other.contains(word)) => Some(Language::Html),
        _ => None,
    }
}
