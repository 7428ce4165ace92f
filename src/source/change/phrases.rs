//! The words that a user might read from a file.

use std::ops::Range;

use scraper::Html;

use super::outline::inside_quotes;
use crate::source::language::constant::unescape;
use crate::source::language::{Reader, Role};
use crate::source::reading::words::collapse;
use crate::source::syntax::{ExpressionKind, Syntax, operands, spelling};
use crate::source::{Language, SourceFile};

/// Stands where a phrase is cut by a tag or by a computed value.
const CUT: char = '\u{1}';

/// The text and attribute values of its markup, and its strings, each cut where a value is filled in. Entities and
/// escapes are resolved, and white space is collapsed. A phrase is listed as often as the file has it.
pub fn phrases(file: &SourceFile) -> Vec<String> {
    let mut texts = Vec::new();
    if file.language.is_markup() {
        let in_attributes = file.expressions().iter().filter(|code| code.kind != ExpressionKind::Program);
        let code = file
            .template_tags()
            .iter()
            .map(|tag| tag.range.clone())
            .chain(in_attributes.map(|code| code.range.clone()));
        texts.push(cut_out(&file.text, 0..file.text.len(), code.collect()));
    }
    if matches!(file.language, Language::Json | Language::Other) {
        let strings = pattern!(r#""((?:\\.|[^"\\\n])*)"|\B'((?:\\.|[^'\\\n])*)'"#).captures_iter(&file.text);
        texts.extend(strings.map(|string| unescape(string.extract::<1>().1[0])));
    }
    for syntax in file.syntax().iter().chain(file.expressions().iter().map(|expression| &expression.syntax)) {
        texts.extend(strings(syntax, &file.text));
    }
    let pieces = texts.into_iter().flat_map(without_markup);
    let phrases = pieces.flat_map(|piece| piece.split(CUT).map(collapse).collect::<Vec<_>>());
    phrases.filter(|phrase| phrase.contains(char::is_alphanumeric)).collect()
}

fn strings(syntax: &Syntax, text: &str) -> Vec<String> {
    let reader: &dyn Reader = syntax.language.reader();
    let read = |node: tree_sitter::Node| match reader.role(node) {
        Role::Prose => Some(spelling(node, text).to_owned()),
        Role::String => {
            let computed =
                operands(node).into_iter().filter(|part| !matches!(reader.role(*part), Role::Characters | Role::Quote));
            let computed = computed.map(|part| part.byte_range()).collect();
            Some(unescape(&cut_out(text, inside_quotes(reader, node), computed)))
        }
        _ => None,
    };
    syntax.nodes().filter(|node| node.is_named()).filter_map(read).collect()
}

/// The text in `range`, with a [`CUT`] for each of the `holes`.
fn cut_out(text: &str, range: Range<usize>, mut holes: Vec<Range<usize>>) -> String {
    holes.sort_by_key(|hole| hole.start);
    let (mut kept, mut at) = (String::new(), range.start);
    for hole in holes {
        kept += text.get(at..hole.start).unwrap_or_default();
        kept.push(CUT);
        at = at.max(hole.end);
    }
    kept + text.get(at..range.end).unwrap_or_default()
}

/// The text and attribute values of what may be markup.
fn without_markup(text: String) -> Vec<String> {
    if !text.contains(['<', '&']) {
        return vec![text];
    }
    // The parser drops a tag that is out of place, and would join the words around it.
    let page = Html::parse_fragment(&text.replace('<', &format!("{CUT}<")));
    let mut pieces = Vec::new();
    for node in page.tree.nodes() {
        let parent = node.parent().and_then(|parent| parent.value().as_element());
        let is_code = parent.is_some_and(|parent| matches!(parent.name(), "script" | "style"));
        match node.value() {
            scraper::Node::Text(text) if !is_code => pieces.push(text.to_string()),
            scraper::Node::Element(element) => pieces.extend(element.attrs().map(|(_, value)| value.to_owned())),
            _ => {}
        }
    }
    pieces
}
