//! Parses source text with tree-sitter.

use tree_sitter::{Node, Parser, Tree};

use super::template;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// Also templates and Vue or Svelte components.
    Html,
    Css,
    /// With JSX.
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Json,
    Other,
}

/// A stretch of a file in one language: the whole file, or a `<script>` or `<style>` in markup.
pub struct Syntax {
    pub language: Language,
    /// Its byte offsets are those of the whole file.
    pub tree: Tree,
}

impl Language {
    pub fn of(path: &str) -> Language {
        match path.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).as_deref() {
            Some(
                "html" | "htm" | "xhtml" | "shtml" | "svg" | "vue" | "svelte" | "astro" | "jinja" | "jinja2" | "j2"
                | "djhtml" | "njk" | "twig" | "liquid" | "hbs" | "handlebars" | "mustache" | "ejs" | "erb" | "tmpl"
                | "tpl" | "gohtml" | "tera" | "php" | "phtml" | "cshtml" | "jsp",
            ) => Language::Html,
            Some("css" | "scss" | "less" | "pcss") => Language::Css,
            Some("js" | "mjs" | "cjs" | "jsx") => Language::JavaScript,
            Some("ts" | "mts" | "cts") => Language::TypeScript,
            Some("tsx") => Language::Tsx,
            Some("py" | "wsgi") => Language::Python,
            Some("json" | "webmanifest") => Language::Json,
            _ => Language::Other,
        }
    }

    /// Whether it is JavaScript or a dialect of it.
    pub fn is_script(self) -> bool {
        matches!(self, Language::JavaScript | Language::TypeScript | Language::Tsx)
    }

    fn grammar(self) -> Option<tree_sitter::Language> {
        let grammar = match self {
            Language::Html => tree_sitter_html::LANGUAGE,
            Language::Css => tree_sitter_css::LANGUAGE,
            Language::JavaScript => tree_sitter_javascript::LANGUAGE,
            Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Language::Python => tree_sitter_python::LANGUAGE,
            Language::Json | Language::Other => return None,
        };
        Some(grammar.into())
    }
}

/// The text's own tree first, then those of the scripts, styles and script templates in it.
pub fn parse(language: Language, text: &str) -> Vec<Syntax> {
    if language != Language::Html {
        return tree(language, text, &[]).map(|tree| Syntax { language, tree }).into_iter().collect();
    }
    let masked = template::mask(text);
    let Some(markup) = tree(language, &masked, &[]) else { return Vec::new() };
    let embedded: Vec<Syntax> = descendants(markup.root_node())
        .filter(|node| node.kind() == "raw_text")
        .filter_map(|content| parse_embedded(content, text, &masked))
        .collect();
    std::iter::once(Syntax { language, tree: markup }).chain(embedded).collect()
}

/// `root` and every node below it, in the order of the text. It does not recurse, so deep nesting is safe.
fn descendants(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = root.walk();
    let mut finished = false;
    std::iter::from_fn(move || {
        let node = (!finished).then(|| cursor.node())?;
        if !cursor.goto_first_child() {
            while !finished && !cursor.goto_next_sibling() {
                finished = !cursor.goto_parent();
            }
        }
        Some(node)
    })
}

fn parse_embedded(content: Node, text: &str, masked: &str) -> Option<Syntax> {
    let language = embedded_language(content.parent()?, text)?;
    let ranges = [content.range()];
    // What looks like a template tag may be plain code, such as `style={{ a: 1 }}`. Code that parses is taken as it is.
    let plain =
        tree(language, text, &ranges).filter(|tree| language != Language::Html && !tree.root_node().has_error());
    Some(Syntax { language, tree: plain.or_else(|| tree(language, masked, &ranges))? })
}

fn embedded_language(element: Node, text: &str) -> Option<Language> {
    if element.kind() == "style_element" {
        return Some(Language::Css);
    }
    let start_tag = element.child(0)?;
    let attribute = |wanted: &str| {
        descendants(start_tag).filter(|node| node.kind() == "attribute").find_map(|node| {
            let (name, value) = text[node.byte_range()].split_once('=')?;
            name.trim().eq_ignore_ascii_case(wanted).then(|| value.trim_matches(['"', '\'', ' ']).to_ascii_lowercase())
        })
    };
    let kind = attribute("lang").or_else(|| attribute("type")).unwrap_or_default();
    match kind.trim_start_matches("text/").trim_start_matches("application/") {
        "" | "js" | "jsx" | "module" | "javascript" | "ecmascript" | "babel" => Some(Language::JavaScript),
        "ts" | "typescript" => Some(Language::TypeScript),
        "tsx" => Some(Language::Tsx),
        other if ["template", "handlebars", "html"].iter().any(|word| other.contains(word)) => Some(Language::Html),
        _ => None,
    }
}

fn tree(language: Language, text: &str, ranges: &[tree_sitter::Range]) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&language.grammar()?).ok()?;
    parser.set_included_ranges(ranges).ok()?;
    parser.parse(text, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts<'a>(syntax: &Syntax, text: &'a str, kind: &str) -> Vec<&'a str> {
        let nodes = descendants(syntax.tree.root_node());
        nodes.filter(|node| node.kind() == kind).map(|node| &text[node.byte_range()]).collect()
    }

    #[test]
    fn a_template_parses_as_markup_with_its_scripts_and_styles_in_place() {
        let text = r#"{% if a < b %}<a href="{{ url_for("é") }}">x</a>{% endif %}
            <script>const user = {{ user | tojson }}; greet(user);</script>
            <script type="application/json">{"a": 1}</script><style>a { color: red }</style>"#;
        let parsed = parse(Language::Html, text);
        let languages: Vec<Language> = parsed.iter().map(|syntax| syntax.language).collect();
        assert_eq!(languages, [Language::Html, Language::JavaScript, Language::Css]);
        assert!(parsed.iter().all(|syntax| !syntax.tree.root_node().has_error()));
        assert_eq!(texts(&parsed[0], text, "attribute_value")[0], r#"{{ url_for("é") }}"#);
        assert_eq!(texts(&parsed[1], text, "call_expression"), ["greet(user)"]);
        assert_eq!(texts(&parsed[2], text, "declaration"), ["color: red"]);
    }

    #[test]
    fn a_vue_component_has_its_script_in_the_declared_language() {
        let text = "<script setup lang=\"ts\">const n: number = 1</script>\n<template><b @click=\"n++\">{{ n < 2 }}</b></template>";
        let parsed = parse(Language::of("App.vue"), text);
        assert_eq!(texts(&parsed[1], text, "type_annotation"), [": number"]);
        assert!(texts(&parsed[0], text, "attribute_name").contains(&"@click"));
    }
}
