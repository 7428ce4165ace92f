//! Names and literals in the changed code. They are read without a grammar, so any language and template has them.

use std::ops::Range;

use super::{Change, Located, Side, Span};
use crate::source::{Language, SourceFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Text,
    Number,
    Symbol,
}

#[derive(Clone)]
pub struct Token<'a> {
    pub kind: Kind,
    pub span: Span<'a>,
    /// The tokens on either side, or nothing at the edge of the changed lines.
    pub previous: &'a str,
    pub next: &'a str,
}

impl<'a> Token<'a> {
    /// The token's text, without the quotes of a string.
    pub fn value(&self) -> &'a str {
        let text = self.span.text();
        if self.kind == Kind::Text { &text[1..text.len() - 1] } else { text }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Number)
    }

    /// Whether something is tested for being, or holding, this literal.
    pub fn is_compared(&self) -> bool {
        let equates = |token| matches!(token, "==" | "===" | "!=" | "!==" | "case" | "in");
        let searches = pattern!(r"(?i)(includes|contains|starts_?with|ends_?with|equals|indexOf)\(\s*$");
        equates(self.previous) || equates(self.next) || searches.is_match(self.line_before())
    }

    /// Whether it is added to something, or taken from it.
    pub fn is_term(&self) -> bool {
        [self.previous, self.next].iter().any(|token| matches!(*token, "+" | "-" | "+=" | "-="))
    }

    pub fn is_operand(&self) -> bool {
        self.is_term() || [self.previous, self.next].iter().any(|token| matches!(*token, "*" | "/" | "%"))
    }

    pub fn line_before(&self) -> &'a str {
        &self.span.file.text[self.span.whole_lines().range.start..self.span.range.start]
    }
}

impl<'a> Located<'a> for Token<'a> {
    fn span(&self) -> Span<'a> {
        self.span.clone()
    }
}

impl<'a> Side<'a> {
    pub fn tokens(&self) -> Vec<Token<'a>> {
        self.lines.iter().flat_map(code_in).flat_map(|code| lex(&code)).collect()
    }
}

impl<'a> Change<'a> {
    pub fn added_tokens(&self) -> Vec<Token<'a>> {
        self.new.surplus(self.new.tokens(), &self.old.tokens(), Token::value)
    }

    pub fn removed_tokens(&self) -> Vec<Token<'a>> {
        self.old.surplus(self.old.tokens(), &self.new.tokens(), Token::value)
    }

    /// The added literals that do not simply stand where another literal stood.
    pub fn fresh_literals(&self) -> Vec<Token<'a>> {
        let removed = self.removed_tokens();
        let replaces_one = |new: &Token| {
            removed.iter().any(|old| old.kind == new.kind && (old.previous, old.next) == (new.previous, new.next))
        };
        self.added_tokens().into_iter().filter(|token| token.is_literal() && !replaces_one(token)).collect()
    }

    /// The names that the changed lines no longer mention at all.
    pub fn dropped_names(&self) -> Vec<Token<'a>> {
        let kept = self.new.text();
        let is_dropped = |token: &Token| token.kind == Kind::Name && super::count_word(&kept, token.value()) == 0;
        self.removed_tokens().into_iter().filter(is_dropped).collect()
    }
}

/// The parts of these lines that are program code.
fn code_in<'a>(lines: &Span<'a>) -> Vec<Span<'a>> {
    let clipped = code_ranges(lines.file)
        .into_iter()
        .map(|code| Span { file: lines.file, range: code.start.max(lines.range.start)..code.end.min(lines.range.end) });
    clipped.filter(|code| !code.range.is_empty()).collect()
}

fn code_ranges(file: &SourceFile) -> Vec<Range<usize>> {
    let embedded = pattern!(
        r#"(?six) <script\b[^>]*>(.*?)</script | \{\{(.*?)\}\} | \{%(.*?)%\} | <%(.*?)%> | <\?(.*?)\?> | \$\{(.*?)\}
        | \s(?:v-|x-|:|@|on)[\w:.-]+="([^"]*)""#
    );
    match file.language {
        Language::Css | Language::Json => Vec::new(),
        language if language.is_markup() => embedded
            .captures_iter(&file.text)
            .filter_map(|found| Some(found.iter().flatten().last()?.range()))
            .collect(),
        _ => std::iter::once(0..file.text.len()).collect(),
    }
}

fn lex<'a>(code: &Span<'a>) -> Vec<Token<'a>> {
    let token = pattern!(
        r#"(?x) /\*(?s:.*?)\*/ | //.* | \#.* | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | `(?:\\.|[^`\\])*`
        | [0-9][0-9_]*(?:\.[0-9]+)? | [\w$]+ | [=!]==? | [-+<>]= | => | && | \|\| | \?[?.] | \S"#
    );
    // Python divides with `//`, and JavaScript has private `#names`.
    let not_a_comment = if code.file.language == Language::Python { "//" } else { "#" };
    let (mut spans, mut position) = (Vec::new(), 0);
    while let Some(found) = token.find_at(code.text(), position) {
        let text = found.as_str();
        position = if text.starts_with(not_a_comment) { found.start() + not_a_comment.len() } else { found.end() };
        if text.starts_with(not_a_comment) || !["/*", "//", "#"].iter().any(|mark| text.starts_with(mark)) {
            spans.push(code.part(found.start()..position));
        }
    }
    let text_at = |index: Option<usize>| index.and_then(|index| spans.get(index)).map_or("", Span::text);
    let tokens = spans.iter().enumerate().map(|(index, span)| Token {
        kind: kind_of(span.text()),
        span: span.clone(),
        previous: text_at(index.checked_sub(1)),
        next: text_at(Some(index + 1)),
    });
    tokens.collect()
}

fn kind_of(token: &str) -> Kind {
    match token.chars().next() {
        Some('"' | '\'' | '`') if token.len() > 1 => Kind::Text,
        Some('0'..='9') => Kind::Number,
        Some(first) if first.is_alphabetic() || first == '_' || first == '$' => Kind::Name,
        _ => Kind::Symbol,
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::Patched;
    use super::*;

    fn fresh(path: &str, text: &str, find: &str, replacement: &str) -> Vec<String> {
        let patched = Patched::new(path, text, find, replacement);
        patched.change().fresh_literals().iter().map(|literal| literal.value().to_owned()).collect()
    }

    #[test]
    fn a_corrected_literal_is_not_fresh() {
        assert!(fresh("a.js", "if (kind === 'bok') go(3);\n", "'bok'", "'book'").is_empty());
        assert_eq!(fresh("a.js", "tax = net * rate;\n", "net * rate", "rate ? 70 : 0"), ["70", "0"]);
    }

    #[test]
    fn comments_hold_no_literals() {
        assert!(fresh("a.js", "go();\n", "go();", "run(); // 'fast' since 2").is_empty());
        assert_eq!(fresh("a.py", "half = n\n", "= n", "= n // 2  # not 3"), ["2"]);
    }

    #[test]
    fn template_conditions_are_code_and_prose_is_not() {
        let replacement = "It's 5 {% if who == 'Kim' %}here{% endif %}";
        let patched = Patched::new("a.html", "<p>Hello</p>\n", "Hello", replacement);
        let literals = patched.change().fresh_literals();
        assert_eq!(literals.iter().map(Token::value).collect::<Vec<_>>(), ["Kim"]);
        assert!(literals[0].is_compared());
    }
}
