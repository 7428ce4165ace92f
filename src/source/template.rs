//! The tags with which a template puts code into markup.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TemplateTag {
    pub range: Range<usize>,
    pub kind: TagKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagKind {
    /// It prints a value, as `{{ name }}` does.
    Output,
    Statement,
    Comment,
}

/// Finds the tags of Jinja, Django, Twig, Handlebars, Vue, EJS, ERB and PHP by their delimiters.
pub fn tags(markup: &str) -> Vec<TemplateTag> {
    let tag = pattern!(
        r"(?sx) \{\{!--.*?--\}\} | \{\{\{.*?\}\}\} | \{\{.*?\}\} | \{%.*?%\} | \{\#[^{}]*?\#\} | <%.*?%>
        | <\?(?:php|=).*?(?:\?>|\z) # PHP's last tag is usually left open.
        | \{\#\s | \s\#\} # The ends of a comment around other tags are statements, since they switch those off."
    );
    tag.find_iter(markup).map(|found| TemplateTag::at(markup, found.range())).collect()
}

/// The markup with each tag blanked out, so that it parses as plain HTML and its offsets hold. A tag that prints a
/// value becomes a run of `_`, which is also a name in a script.
pub fn mask(markup: &str, tags: &[TemplateTag]) -> String {
    let mut masked = String::with_capacity(markup.len());
    for tag in tags {
        masked.push_str(&markup[masked.len()..tag.range.start]);
        let mut filler = if tag.kind == TagKind::Output { '_' } else { ' ' };
        for byte in markup[tag.range.clone()].bytes() {
            if byte == b'\n' {
                filler = ' ';
            }
            masked.push(if byte == b'\n' { '\n' } else { filler });
        }
    }
    masked.push_str(&markup[masked.len()..]);
    masked
}

impl TemplateTag {
    /// The tag that fills this range, whose kind its opening tells.
    pub fn at(markup: &str, range: Range<usize>) -> TemplateTag {
        let comment = pattern!(r"(?s)^(?:\{\{[-~]?\s*!|\{#.*#\}$|<%#)");
        let block = pattern!(r"^\{\{[-~+]*\s*(?:[#/^]|else\b)");
        let output = pattern!(
            r"^(?:\{\{|\{%[-~+]*\s*(?:url|static|trans|translate|now|firstof|cycle)\b|<%[=-]|<\?(?:=|php\s*echo))"
        );
        let kind = match &markup[range.clone()] {
            tag if comment.is_match(tag) => TagKind::Comment,
            tag if output.is_match(tag) && !block.is_match(tag) => TagKind::Output,
            _ => TagKind::Statement,
        };
        TemplateTag { range, kind }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_are_blanked_out_and_offsets_hold() {
        let markup = r#"<a href="{{ url("é") }}" {% if a > b %}hidden{% endif %}><%= x %><% } %>{{#if y}}</a>"#;
        let masked = r#"<a href="_______________"               hidden           >________                </a>"#;
        assert_eq!(mask(markup, &tags(markup)), masked);
    }
}
