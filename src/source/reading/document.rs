//! One readable file, parsed on demand.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use super::trigrams::Trigrams;
use super::{Node, Span, Tag};
use crate::source::markup::{self, RawTag};
use crate::source::syntax::{Expression, ExpressionKind};
use crate::source::{Language, SourceFile, language};

pub struct Document {
    pub file: Arc<SourceFile>,
    pub editable: bool,
    /// False for libraries and minified bundles.
    pub authored: bool,
    trigrams: OnceCell<Trigrams>,
    tags: OnceCell<Vec<RawTag>>,
    percent_tags: OnceCell<Vec<Expression>>,
    literals: OnceCell<Vec<Range<usize>>>,
}

impl Document {
    pub fn new(file: Arc<SourceFile>, editable: bool, vendored: bool) -> Self {
        let minified = file.is_minified();
        // Teams do change a theme's style sheet in place, and then they allow it.
        let theme = editable && file.language == Language::Css && !(minified && vendored);
        let authored = theme || (!minified && !vendored);
        let (trigrams, tags, percent_tags, literals) = Default::default();
        Document { file, editable, authored, trigrams, tags, percent_tags, literals }
    }

    pub fn path(&self) -> &str {
        &self.file.path
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }

    pub fn is_markup(&self) -> bool {
        self.file.language.is_markup()
    }

    pub fn is_vue(&self) -> bool {
        self.file.language == Language::Vue || (self.is_markup() && language::has_directives(self.text()))
    }

    pub fn is_jsx(&self) -> bool {
        self.path().ends_with("sx") || (!self.is_markup() && self.text().contains("className="))
    }

    pub fn is_style_sheet(&self) -> bool {
        self.file.language == Language::Css
    }

    pub fn is_data(&self) -> bool {
        self.file.language == Language::Json || self.path().ends_with(".csv")
    }

    pub fn span(&self, range: Range<usize>) -> Span<'_> {
        Span { document: self, start: range.start, end: range.end }
    }

    pub fn whole(&self) -> Span<'_> {
        self.span(0..self.text().len())
    }

    /// The line with this number, from 1, if there is one.
    pub fn line(&self, number: usize) -> Option<Span<'_>> {
        let last = self.file.line_of(self.text().len().saturating_sub(1));
        (1..=last).contains(&number).then(|| self.span(self.file.line_range(number)))
    }

    /// False only if the text does not hold the needle in any case.
    pub fn may_hold(&self, needle: &str) -> bool {
        self.trigrams.get_or_init(|| Trigrams::of(self.text())).may_hold(needle)
    }

    pub fn occurrences<'a>(&'a self, needle: &str) -> Vec<Span<'a>> {
        self.text().match_indices(needle).map(|(at, found)| self.span(at..at + found.len())).collect()
    }

    /// The occurrences that are not part of a longer name.
    pub fn mentions<'a>(&'a self, name: &str) -> Vec<Span<'a>> {
        let joins = |c: char| c.is_alphanumeric() || c == '_';
        let mut found = self.occurrences(name);
        found.retain(|span| !span.following().starts_with(joins));
        found.retain(|span| !name.starts_with(joins) || !span.preceding().ends_with(joins));
        found
    }

    pub(super) fn raw_tags(&self) -> &[RawTag] {
        self.tags.get_or_init(|| if self.is_style_sheet() { Vec::new() } else { markup::scan(self.text()) })
    }

    pub fn tags(&self) -> impl Iterator<Item = Tag<'_>> {
        (0..self.raw_tags().len()).map(|index| Tag { document: self, index })
    }

    /// The innermost element that holds the span.
    pub fn tag_at(&self, span: Span) -> Option<Tag<'_>> {
        self.tags().filter(|tag| tag.whole().contains(span)).last()
    }

    /// The roots of its scripts, styles and template expressions, in the languages that [`Node`] knows.
    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        let expressions =
            self.file.expressions().iter().chain(self.percent_tags.get_or_init(|| self.read_percent_tags()));
        let expressions =
            expressions.filter(|code| matches!(code.kind, ExpressionKind::Value | ExpressionKind::Condition));
        let trees = self.file.syntax().iter().chain(expressions.map(|code| &code.syntax));
        let is_known =
            |language: Language| language.is_script() || matches!(language, Language::Python | Language::Css);
        trees.filter(move |syntax| is_known(syntax.language)).map(|syntax| Node::root(self, syntax))
    }

    /// Every named node of its scripts and template expressions, parents first.
    pub fn code(&self) -> impl Iterator<Item = Node<'_>> {
        self.roots().filter(|root| root.language != Language::Css).flat_map(Node::descendants)
    }

    /// Every named node of its styles, parents first.
    pub fn styles(&self) -> impl Iterator<Item = Node<'_>> {
        self.roots().filter(|root| root.language == Language::Css).flat_map(Node::descendants)
    }

    /// The smallest node that holds the span.
    pub fn node_at(&self, span: Span) -> Option<Node<'_>> {
        self.roots().find(|root| root.span().contains(span))?.descendant_at(span)
    }

    /// The insides of its strings, attribute values and `url()`s, in any language.
    pub fn literals(&self) -> impl Iterator<Item = Span<'_>> {
        self.literals.get_or_init(|| self.find_literals()).iter().map(|range| self.span(range.clone()))
    }

    fn find_literals(&self) -> Vec<Range<usize>> {
        let mut found: Vec<Span> = self.code().filter_map(Node::string).collect();
        found.extend(self.tags().flat_map(Tag::attributes).filter(|a| !a.is_code()).map(|attribute| attribute.value));
        found.extend(self.whole().captures(pattern!(r#"(?:\burl\(\s*["']?|@import\s+["'])([^"')\s]+)"#)));
        if matches!(self.file.language, Language::Other | Language::Ruby | Language::Json) {
            found.extend(self.whole().captures(pattern!(r#""((?:[^"\\\n]|\\.)*)"|'([^'\s]+)'"#)));
        }
        for block in self.whole().captures(pattern!(r"\{%(.*?)%\}")) {
            found.extend(block.captures(pattern!(r#""([^"]*)"|'([^']*)'"#)));
        }
        let mut ranges: Vec<_> = found.into_iter().map(Span::range).filter(|range| !range.is_empty()).collect();
        ranges.sort_by_key(|range| (range.start, range.end));
        ranges.dedup();
        ranges
    }

    /// What EJS and ERB print or test, one tag at a time and as JavaScript, so that no node has markup inside it.
    fn read_percent_tags(&self) -> Vec<Expression> {
        if !self.is_markup() {
            return Vec::new();
        }
        let code = self.whole().captures(pattern!(r"<%[=-](.*?)-?%>|<%\s*(?:\}\s*else )?if\s*\((.*?)\)\s*\{\s*%>"));
        let parse =
            |code: Span| Expression::parse(Language::JavaScript, self.text(), code.range(), ExpressionKind::Value);
        code.into_iter().filter_map(parse).collect()
    }
}
