//! A piece of code with its edit marked in it, such as `$list.reduce($step«¦, 0»)`.
//!
//! `$name` stands for any one node, `$_` for one that needs no name, and `$rest` for any number of arguments. Each
//! `«old¦new»` marks a change. A pattern is read as JavaScript and as Python, and matches wherever it parses.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;

use crate::propose::builtin::rewrite::{Rewritable, Rewrite};
use crate::source::SourceFile;
use crate::source::reading::{Document, Node, Span};

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    /// One for each language in which it parses.
    trees: Vec<Tree>,
    /// Where each change is in the unchanged code, and what it writes there.
    marks: Vec<(Range<usize>, String)>,
}

struct Tree {
    range: Range<usize>,
    shape: Shape,
}

enum Shape {
    Variable(String),
    AnyArguments,
    Fixed { kind: String, tokens: String, gaps: Vec<Range<usize>>, parts: Vec<Tree> },
}

pub struct Match<'a> {
    pub code: Node<'a>,
    pattern: &'a Pattern,
    captures: Vec<(&'a str, Node<'a>)>,
    /// Stretches of the pattern, each with the code that it matched.
    places: Vec<(&'a Range<usize>, Span<'a>)>,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let (mut code, mut marks) = (String::new(), Vec::new());
        for piece in pattern!(r"«(.*?)¦(.*?)»|[^«]+").captures_iter(&written) {
            let start = code.len();
            code += piece.get(1).map_or(&piece[0], |old| old.as_str());
            marks.extend(piece.get(2).map(|new| (start..code.len(), new.as_str().to_owned())));
        }
        // Python has no `$` in its names.
        let code = code.replace('$', "_");
        let trees: Vec<Tree> = ["a.js", "a.py"].into_iter().filter_map(|path| parse(path, &code)).collect();
        if trees.is_empty() || marks.is_empty() {
            return Err(format!("`{written}` is not code with a marked change"));
        }
        Ok(Pattern { trees, marks })
    }
}

fn parse(path: &str, code: &str) -> Option<Tree> {
    let document = Document::new(Arc::new(SourceFile::new(path, code.to_owned())), false, false);
    let is_broken = |node: Node| node.kind == "ERROR" || !node.missing_tokens().is_empty();
    let innermost = document.code().filter(|node| node.text() == code && !node.is_block()).last();
    innermost.filter(|_| !document.code().any(is_broken)).map(Tree::of)
}

impl Tree {
    fn of(node: Node) -> Tree {
        let shape = match pattern!(r"^_(\w+)$").captures(node.text()) {
            Some(name) if &name[1] == "rest" => Shape::AnyArguments,
            Some(name) => Shape::Variable(name[1].to_owned()),
            None => Shape::Fixed {
                kind: node.kind.to_owned(),
                tokens: tokens(node),
                gaps: gaps(node).into_iter().map(Span::range).collect(),
                parts: parts(node).into_iter().map(Tree::of).collect(),
            },
        };
        Tree { range: node.span().range(), shape }
    }
}

/// The children that a pattern has to account for.
fn parts(node: Node) -> Vec<Node> {
    node.children().into_iter().filter(|child| !matches!(child.kind, "optional_chain" | "type_arguments")).collect()
}

/// What stands before, between and after a node's children.
fn gaps(node: Node) -> Vec<Span> {
    let children = node.children();
    let starts = std::iter::once(node.span().start).chain(children.iter().map(|child| child.span().end));
    let ends = children.iter().map(|child| child.span().start).chain([node.span().end]);
    starts.zip(ends).map(|(start, end)| node.document.span(start..end).trimmed()).collect()
}

/// A node's own operators, keywords and brackets, without comments and separators.
fn tokens(node: Node) -> String {
    let comment = node.spell(pattern!(r"//.*|(?s:/\*.*?\*/)"), pattern!(r"#.*"));
    let gaps = gaps(node).into_iter().map(|gap| comment.replace_all(gap.text(), ""));
    let mut tokens: String = gaps.filter(|gap| !matches!(gap.trim(), "." | "?.")).collect();
    tokens.retain(|letter| !letter.is_whitespace() && !matches!(letter, ',' | ';'));
    // `n++` is not `++n`.
    let starts_with_child = node.first_child().is_some_and(|child| child.span().start == node.span().start);
    if starts_with_child { format!("…{tokens}") } else { tokens }
}

impl Pattern {
    pub fn matches<'a>(&'a self, code: Node<'a>) -> Option<Match<'a>> {
        self.trees.iter().find_map(|tree| {
            let mut found = Match { code, pattern: self, captures: Vec::new(), places: Vec::new() };
            found.take(tree, code).then_some(found)
        })
    }
}

impl<'a> Match<'a> {
    /// Whether the node has the tree's shape. Notes what stands for what on the way.
    fn take(&mut self, tree: &'a Tree, node: Node<'a>) -> bool {
        match &tree.shape {
            Shape::Variable(name) => self.captures.push((name, node)),
            Shape::Fixed { kind, tokens: wanted, gaps: own_gaps, parts: trees } => {
                if node.kind != kind || tokens(node) != *wanted || !self.take_each(trees, &parts(node)) {
                    return false;
                }
                let gaps = gaps(node);
                if gaps.len() == own_gaps.len() {
                    self.places.extend(own_gaps.iter().zip(gaps).filter(|(own, _)| !own.is_empty()));
                }
            }
            Shape::AnyArguments => return false,
        }
        self.places.push((&tree.range, node.span()));
        true
    }

    fn take_each(&mut self, trees: &'a [Tree], nodes: &[Node<'a>]) -> bool {
        match (trees, nodes) {
            ([Tree { shape: Shape::AnyArguments, .. }, last @ ..], _) => {
                self.take_each(last, &nodes[nodes.len().saturating_sub(last.len())..])
            }
            ([tree, trees @ ..], [node, nodes @ ..]) => self.take(tree, *node) && self.take_each(trees, nodes),
            _ => trees.is_empty() && nodes.is_empty(),
        }
    }

    pub fn capture(&self, name: &str) -> Option<Node<'a>> {
        self.captures.iter().find(|(own, _)| *own == name).map(|(_, node)| *node)
    }

    /// One change, from the first mark to the last. The code between the marks stays as it is written.
    pub fn rewrite(&self) -> Option<Rewrite> {
        let (mut changed, mut text): (Option<Span>, String) = (None, String::new());
        for (mark, new) in &self.pattern.marks {
            let place = self.place_of(mark)?;
            text += changed.map_or("", |earlier| place.document.span(earlier.end..place.start).text());
            let captured = |name: &regex::Captures| self.capture(&name[1]).map_or("", Node::text);
            text += &pattern!(r"\$(\w+)").replace_all(new, captured);
            changed = Some(changed.unwrap_or(place).through(place));
        }
        let removes_statement = text.is_empty() && changed? == self.code.statement().span();
        Some(if removes_statement { changed?.removed() } else { changed?.becomes(text) })
    }

    /// An insertion goes right after what it follows in the pattern, or else right before what it precedes.
    fn place_of(&self, mark: &Range<usize>) -> Option<Span<'a>> {
        let start = self.places.iter().find(|(own, _)| own.start == mark.start).map(|(_, code)| code.start);
        let end = self.places.iter().find(|(own, _)| own.end == mark.end).map(|(_, code)| code.end);
        let range = if mark.is_empty() { end.or(start)?..end.or(start)? } else { start?..end? };
        Some(self.code.document.span(range))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_code_however_it_is_laid_out() {
        for (written, path, code, edit) in [
            ("«$a¦$b» - «$b¦$a»", "a.py", "one-two", Some(("one-two", "two-one"))),
            ("$a «<¦<=» $b", "a.js", "one <= two", None),
            ("«++¦--»$n", "a.js", "count++", None),
            ("$_.reduce($step«¦, 0»)", "a.ts", "list?.reduce<number>(\n  add, // all\n)", Some(("", ", 0"))),
            ("$_.reduce($step«¦, 0»)", "a.js", "list.reduce(add, 1)", None),
            ("f($rest, «$last¦[$last]»)", "a.js", "f(1, 2, 3)", Some(("3", "[3]"))),
            ("f($rest, «$last¦[$last]»)", "a.js", "f()", None),
        ] {
            let pattern = Pattern::try_from(written.to_owned()).unwrap();
            let document = Document::new(Arc::new(SourceFile::new(path, code.to_owned())), true, false);
            let rewrite = document.code().find_map(|node| pattern.matches(node)?.rewrite());
            assert_eq!(rewrite.as_ref().map(|it| (&*it.0[0].old, &*it.0[0].new)), edit, "{written} on {code}");
        }
    }
}
