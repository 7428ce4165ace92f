//! Searches markup as a browser parses it.

use scraper::node::Element;
use scraper::{Html, Node};

use super::{Hazards, Rule, code, names, urls};
use crate::source::language::constant::stand_in;
use crate::source::template::{TagKind, TemplateTag};
use crate::source::{Language, SourceFile};

/// What the markup is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    /// A page or template, whose code may change only with `inline_scripts`.
    Page,
    /// A Vue component, which is a code file.
    Vue,
    /// A Svelte or Astro component, where braces hold code in any place.
    Braces,
    /// A string in a code file.
    Code,
}

pub fn search_file(hazards: &mut Hazards, file: &SourceFile) {
    let home = match file.language {
        Language::Vue => Home::Vue,
        Language::Svelte | Language::Astro => Home::Braces,
        _ => Home::Page,
    };
    let has_program = matches!(file.language, Language::Php | Language::Erb);
    let text = if has_program { code::without_server_comments(file) } else { file.text.clone() };
    search(hazards, &text, home);
    // Rendering `onclick={save}` would make an attribute of it.
    let tags = if home == Home::Braces { &[] } else { file.template_tags() };
    for tag in tags.iter().map(|tag| &text[tag.range.clone()]) {
        // The markup's parser takes PHP for a comment, so it reads none of its strings.
        match tag.strip_prefix("<?") {
            Some(php) => code::search_unparsed(hazards, php),
            None => names::search_unparsed(hazards, tag),
        }
    }
    if home == Home::Braces {
        names::search_unparsed(hazards, &text);
        let trees = file.syntax().iter().chain(file.expressions().iter().map(|expression| &expression.syntax));
        trees.filter(|syntax| syntax.language.is_script()).for_each(|syntax| code::search(hazards, syntax, &text));
    } else if has_program {
        let programs = file.syntax().iter().filter(|syntax| matches!(syntax.language, Language::Php | Language::Ruby));
        programs.for_each(|syntax| code::search(hazards, syntax, &text));
    }
    hazards.reading += 1;
    search(hazards, &keep_every_tag(&render(&text, tags)), home);
}

/// Searches a string that may be a piece of markup, or only the attributes of a tag.
pub fn search_string(hazards: &mut Hazards, text: &str) {
    let opening = if pattern!(r"<[A-Za-z]").is_match(text) {
        ""
    } else if pattern!(r#"(?i)(?:^|[\s"'])on[a-z]{3,}\s*=\s*["']"#).is_match(text) {
        "<span "
    } else {
        return;
    };
    // The end closes a tag that the string leaves open, which the parser would drop.
    let markup = keep_every_tag(&format!("{opening}{text}_ \"'>"));
    hazards.nested(text, |hazards| search(hazards, &markup, Home::Code));
}

/// Whether the browser runs the value of an attribute of this name.
pub fn is_handler(name: &str) -> bool {
    pattern!(r"^(?i)on[a-z]{3,}$").is_match(name) && !matches!(name, "online" | "onboarding")
}

/// A template as it may come out: statements vanish, and an expression prints its literals or a placeholder.
fn render(text: &str, tags: &[TemplateTag]) -> String {
    let mut rendered = String::with_capacity(text.len());
    let mut copied = 0;
    for tag in tags {
        rendered.push_str(&text[copied..tag.range.start]);
        copied = tag.range.end;
        let expression = &text[tag.range.clone()];
        let prints = tag.kind == TagKind::Output;
        if prints && pattern!(r#"^[{<%?=~(\s-]*["']"#).is_match(expression) {
            let literals = pattern!(r#""[^"]*"|'[^']*'"#).find_iter(expression).map(|found| found.as_str());
            rendered.extend(literals.map(|literal| &literal[1..literal.len() - 1]));
        } else if prints {
            rendered.push_str(stand_in(expression));
        }
    }
    rendered + &text[copied..]
}

/// Renames the tags that a parser drops when they are out of place, as the rows of a partial template are.
fn keep_every_tag(markup: &str) -> String {
    let placed = pattern!(
        r"(?i)<(/?)(html|head|body|frameset|frame|form|select|table|caption|col|colgroup|t[dhr]|thead|tbody|tfoot)([\s/>])"
    );
    placed.replace_all(markup, "<${1}x-$2$3").into_owned()
}

fn search(hazards: &mut Hazards, markup: &str, home: Home) {
    for node in Html::parse_document(markup).tree.nodes() {
        let parent = node.parent().and_then(|parent| parent.value().as_element());
        match (node.value(), parent) {
            (Node::Element(element), _) => search_element(hazards, element, home),
            (Node::Text(text), Some(script)) if script.name() == "script" => search_script(hazards, script, text, home),
            (Node::Text(text), Some(style)) if style.name() == "style" => urls::search_css(hazards, text),
            (Node::Text(text), Some(parent)) if parent.name() == "noscript" => search_within(hazards, text, home),
            // A string's own text has been searched already.
            (Node::Text(text), _) if home != Home::Code => {
                urls::search_text(hazards, &pattern!(r"\{#[^{}]*#\}").replace_all(text, ""));
            }
            _ => {}
        }
    }
}

fn search_within(hazards: &mut Hazards, markup: &str, home: Home) {
    hazards.nested(markup, |hazards| search(hazards, &keep_every_tag(markup), home));
}

fn search_element(hazards: &mut Hazards, element: &Element, home: Home) {
    let tag = element.name();
    if tag == "script" {
        hazards.add(Rule::ScriptElement, "", "<script");
    }
    for (name, value) in element.attrs() {
        let is_svelte_handler = home == Home::Braces && value.starts_with('{');
        if is_handler(name) && !value.is_empty() && !is_svelte_handler {
            hazards.add(Rule::EventHandler, "", name);
            search_inline_code(hazards, Language::JavaScript, value, home);
        } else if pattern!(r"^(?:@|v-on|x-on:|x-init$|(?:data-)?hx-on)").is_match(name) {
            if home != Home::Vue {
                hazards.add(Rule::EventHandler, "", name);
            }
            code::search_snippet(hazards, Language::JavaScript, value);
        } else if is_svelte_handler || pattern!(r"^(?::|v-|x-|ng-|data-bind$)").is_match(name) {
            code::search_snippet(hazards, Language::JavaScript, value);
        } else {
            search_attribute(hazards, tag, name, value, home);
        }
    }
}

fn search_attribute(hazards: &mut Hazards, tag: &str, name: &str, value: &str, home: Home) {
    match name {
        "action" | "formaction" => urls::judge(hazards, urls::FORM, value),
        "href" | "src" | "poster" | "data" | "background" | "manifest" | "xlink:href" => {
            urls::judge(hazards, tag, value);
        }
        "srcset" | "imagesrcset" | "ping" | "values" | "to" | "from" => {
            value.split([' ', '\n', ',', ';']).for_each(|url| urls::judge(hazards, tag, url));
        }
        "content" if tag == "meta" => {
            let refresh = pattern!(r#"(?i)^[\s\d.]+[;,\s]\s*(?:url\s*=\s*)?["']?"#);
            urls::judge(hazards, tag, &refresh.replace(value, "").replace(": ", " "));
        }
        "style" => urls::search_css(hazards, value),
        "srcdoc" => search_within(hazards, value, home),
        _ => urls::search_text(hazards, value),
    }
}

fn search_script(hazards: &mut Hazards, script: &Element, content: &str, home: Home) {
    let kind = script.attr("type").unwrap_or_default();
    if pattern!(r"(?i)^text/[a-z-]*(?:template|handlebars|html|tmpl)[a-z-]*$").is_match(kind) {
        search_within(hazards, content, home);
    } else if !content.trim().is_empty() {
        // An inline script is a new one even where it takes the place of a script that had a file.
        if script.attr("src").is_none() {
            hazards.add(Rule::ScriptElement, "inline", "<script");
        }
        let language = if script.attr("lang") == Some("ts") { Language::TypeScript } else { Language::JavaScript };
        search_inline_code(hazards, language, content, home);
    }
}

fn search_inline_code(hazards: &mut Hazards, language: Language, code: &str, home: Home) {
    if home == Home::Page {
        hazards.add(Rule::InlineScript, &code.lines().map(str::trim).collect::<Vec<_>>().join("\n"), "");
    }
    code::search_snippet(hazards, language, code);
}
