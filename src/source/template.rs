//! Finds the tags of Jinja, Django, Handlebars, Vue, EJS, ERB and PHP in markup.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let braces = r"\{\{!--.*?--\}\}|\{\{\{.*?\}\}\}|\{\{.*?\}\}|\{%.*?%\}|\{#[^{}]*?#\}";
    // PHP's last tag is usually left open.
    Regex::new(&format!(r"(?s){braces}|<%.*?%>|<\?(?:php|=).*?(?:\?>|\z)")).expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    pub range: Range<usize>,
    /// Whether it prints a value, as `{{ name }}` does and `{% if name %}` does not.
    pub prints: bool,
}

pub fn tags(markup: &str) -> impl Iterator<Item = Tag> {
    TAG.find_iter(markup).map(|found| Tag { range: found.range(), prints: prints(found.as_str()) })
}

/// The markup with each tag blanked out, so that it parses as plain HTML and its offsets hold. A tag that prints a
/// value becomes a run of `_`, which is also a name in a script.
pub fn mask(markup: &str) -> String {
    let mut masked = String::with_capacity(markup.len());
    for tag in tags(markup) {
        masked.push_str(&markup[masked.len()..tag.range.start]);
        let mut filler = if tag.prints { '_' } else { ' ' };
        for byte in markup[tag.range].bytes() {
            if byte == b'\n' {
                filler = ' ';
            }
            masked.push(if byte == b'\n' { '\n' } else { filler });
        }
    }
    masked.push_str(&markup[masked.len()..]);
    masked
}

fn prints(tag: &str) -> bool {
    let inner = tag[2..].trim_start_matches(['-', '~', '+']).trim_start();
    let word = inner.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    match &tag[..2] {
        "{{" => !inner.starts_with(['#', '/', '!', '^']) && word != "else",
        "{%" => matches!(word, "url" | "static" | "trans" | "translate" | "now" | "firstof" | "cycle"),
        "<%" => tag[2..].starts_with(['=', '-']),
        "<?" => inner.starts_with('=') || inner.trim_start_matches("php").trim_start().starts_with("echo"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_are_blanked_out_and_offsets_hold() {
        let markup = r#"<a href="{{ url("é") }}" {% if a > b %}hidden{% endif %}><%= x %><% } %>{{#if y}}</a>"#;
        let masked = r#"<a href="_______________"               hidden           >________                </a>"#;
        assert_eq!(mask(markup), masked);
        assert_eq!(mask(markup).len(), markup.len());
    }
}
