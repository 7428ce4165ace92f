//! Finds tags wherever they are written: in pages, templates, JSX and the strings of a script.
//!
//! An HTML parser will not do here. It stumbles over `href="{{ url_for("home") }}"` and `onClick={() => a > b}`, and
//! sees nothing inside a script.

use std::ops::Range;

pub struct RawTag {
    pub name: Range<usize>,
    /// The start tag.
    pub open: Range<usize>,
    /// What stands between the start tag and the end tag. Empty if it has none.
    pub content: Range<usize>,
    pub end: usize,
    pub attributes: Vec<RawAttribute>,
    pub parent: Option<usize>,
}

pub struct RawAttribute {
    pub name: Range<usize>,
    /// Without its quotes or braces.
    pub value: Option<Range<usize>>,
    pub end: usize,
}

const VOID: &[&str] =
    &["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];
/// Elements that end where the next of their kind begins.
const SELF_ENDING: &[&str] = &["li", "option", "p", "td", "th", "tr", "dt", "dd"];

pub fn scan(text: &str) -> Vec<RawTag> {
    let mut tags: Vec<RawTag> = Vec::new();
    let mut unclosed: Vec<usize> = Vec::new();
    let mut at = 0;
    while let Some(found) = text[at..].find('<') {
        let start = at + found;
        at = start + 1;
        if text[at..].starts_with("!--") {
            at = text[at..].find("-->").map_or(at, |end| at + end);
        } else if text[at..].starts_with('/') {
            let name = &text[at + 1..name_end(text, at + 1)];
            let Some(depth) = unclosed.iter().rposition(|&tag| text[tags[tag].name.clone()].eq_ignore_ascii_case(name))
            else {
                continue;
            };
            let closed = unclosed[depth];
            for tag in unclosed.drain(depth..) {
                (tags[tag].content.end, tags[tag].end) = (start, start);
            }
            tags[closed].end = text[at..].find('>').map_or(start, |end| at + end + 1);
        } else if let Some(mut tag) = start_tag(text, start) {
            at = tag.open.end;
            let name = &text[tag.name.clone()];
            if SELF_ENDING.contains(&name)
                && let Some(previous) = unclosed.pop_if(|last| text[tags[*last].name.clone()] == *name)
            {
                (tags[previous].content.end, tags[previous].end) = (start, start);
            }
            tag.parent = unclosed.last().copied();
            if !VOID.contains(&name) && !text[..at].ends_with("/>") {
                unclosed.push(tags.len());
            }
            tags.push(tag);
        }
    }
    tags
}

fn name_end(text: &str, start: usize) -> usize {
    start + text[start..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_:.@#".contains(byte)).count()
}

fn start_tag(text: &str, start: usize) -> Option<RawTag> {
    let bytes = text.as_bytes();
    let name = start + 1..name_end(text, start + 1);
    bytes.get(name.start).filter(|first| first.is_ascii_alphabetic())?;
    let mut attributes = Vec::new();
    let mut at = name.end;
    while *bytes.get(at)? != b'>' {
        if bytes[at].is_ascii_whitespace() || bytes[at] == b'/' {
            at += 1;
        } else if let Some(end) = placeholder_end(text, at).or_else(|| braces_end(text, at)) {
            at = end;
        } else {
            let attribute = attribute(text, at)?;
            at = attribute.end;
            attributes.push(attribute);
        }
    }
    let end = at + 1;
    Some(RawTag { name, open: start..end, content: end..end, end, attributes, parent: None })
}

fn attribute(text: &str, start: usize) -> Option<RawAttribute> {
    let name = start..name_end(text, start + usize::from(text[start..].starts_with('$')));
    if name.is_empty() {
        return None;
    }
    let Some(rest) = text[name.end..].trim_start_matches(' ').strip_prefix('=') else {
        return Some(RawAttribute { end: name.end, name, value: None });
    };
    let at = text.len() - rest.trim_start_matches(' ').len();
    let (value, end) = if let Some(quote) = ["\"", "'", "\\\"", "\\'"].iter().find(|q| text[at..].starts_with(**q)) {
        let end = value_end(text, at + quote.len(), |rest| rest.starts_with(quote))?;
        (at + quote.len()..end, end + quote.len())
    } else if let Some(end) = braces_end(text, at) {
        (at + 1..end - 1, end)
    } else {
        let end = value_end(text, at, |rest| rest.starts_with(|c: char| c.is_whitespace() || c == '>'))?;
        (at..end, end)
    };
    Some(RawAttribute { name, value: Some(value), end })
}

fn value_end(text: &str, mut at: usize, ends: impl Fn(&str) -> bool) -> Option<usize> {
    while !ends(&text[at..]) {
        at = placeholder_end(text, at).or_else(|| Some(at + text[at..].chars().next()?.len_utf8()))?;
    }
    Some(at)
}

/// Where the template tag or interpolation that begins at `at` ends.
pub fn placeholder_end(text: &str, at: usize) -> Option<usize> {
    let rest = &text[at..];
    if rest.starts_with("${") {
        return braces_end(text, at + 1);
    }
    if rest.starts_with("{{") {
        return braces_end(text, at);
    }
    let (_, close) = [("{%", "%}"), ("<%", "%>"), ("<?", "?>")].into_iter().find(|(open, _)| rest.starts_with(open))?;
    rest.find(close).map(|end| at + end + close.len())
}

pub fn braces_end(text: &str, at: usize) -> Option<usize> {
    brackets_end(text, at, *b"{}")
}

/// Where the brackets that open at `at` have closed.
pub fn brackets_end(text: &str, at: usize, [open, close]: [u8; 2]) -> Option<usize> {
    let mut depth = 0;
    for (offset, byte) in text[at..].bytes().enumerate() {
        depth += i32::from(byte == open) - i32::from(byte == close);
        if depth <= 0 {
            return (offset > 0).then_some(at + offset + 1);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<&str> {
        scan(text).into_iter().flat_map(|tag| tag.attributes).filter_map(|a| Some(&text[a.value?])).collect()
    }

    #[test]
    fn quotes_inside_template_tags_do_not_end_a_value() {
        let text = r#"<a {% if a > b %}hidden{% endif %} href="{{ url_for("home") }}" id=top>"#;
        assert_eq!(values(text), [r#"{{ url_for("home") }}"#, "top"]);
    }

    #[test]
    fn jsx_and_markup_in_strings_are_read() {
        assert_eq!(values("<b {...rest} onClick={() => a > b} />"), ["() => a > b"]);
        assert_eq!(values(r#"html += "<i class=\"é\">";"#), ["é"]);
    }

    #[test]
    fn comparisons_and_comments_are_not_tags() {
        assert!(scan("for (i = 0; i<n; i++) {} <!-- <a href=x> --> <").is_empty());
    }

    #[test]
    fn elements_nest_although_end_tags_are_left_out() {
        let text = "<ul><li>a<input><li>b</ul><p>";
        let tags = scan(text);
        assert_eq!(tags.iter().map(|tag| tag.parent).collect::<Vec<_>>(), [None, Some(0), Some(1), Some(0), None]);
        assert_eq!(&text[tags[3].content.clone()], "b");
    }

    proptest::proptest! {
        #[test]
        fn any_text_can_be_scanned(text in r#"[<>/="'{}%$\\ aé!-]{0,40}"#) {
            for tag in scan(&text) {
                proptest::prop_assert!(text.get(tag.open.start..tag.end).is_some());
            }
        }
    }
}
