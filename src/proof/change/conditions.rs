//! The conditions in the changed lines, and the single tests that they are made of.

use super::tokens::{Kind, Token};
use super::tree::Piece;
use super::{Change, Located, Side, Span, squeezed};

/// One operand of a condition, without the `not` and the brackets around it.
#[derive(Clone, Copy)]
pub struct Test<'a> {
    pub piece: Piece<'a>,
    pub negated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joint {
    And,
    Or,
}

impl<'a> Piece<'a> {
    /// What an `if` or a conditional expression asks.
    pub fn condition(&self) -> Option<Piece<'a>> {
        match self.kind() {
            "if_statement" | "elif_clause" | "ternary_expression" => self.field("condition"),
            "conditional_expression" => self.children().get(1).copied(),
            _ => None,
        }
    }

    pub fn joint(&self) -> Option<Joint> {
        match self.field("operator")?.text() {
            "&&" | "and" => Some(Joint::And),
            "||" | "or" => Some(Joint::Or),
            _ => None,
        }
    }

    fn is_negation(&self) -> bool {
        self.kind() == "not_operator" || self.kind() == "unary_expression" && self.text().starts_with('!')
    }

    fn combines_tests(&self) -> bool {
        self.joint().is_some() || self.is_negation() || self.kind() == "parenthesized_expression"
    }

    pub fn tests(&self) -> Vec<Test<'a>> {
        let (mut tests, mut pending) = (Vec::new(), vec![Test { piece: *self, negated: false }]);
        while let Some(Test { piece, negated }) = pending.pop() {
            if piece.combines_tests() {
                let negated = negated != piece.is_negation();
                pending.extend(piece.children().into_iter().rev().map(|piece| Test { piece, negated }));
            } else {
                tests.push(Test { piece, negated });
            }
        }
        tests
    }
}

impl Test<'_> {
    pub fn key(&self) -> String {
        squeezed(self.piece.text())
    }
}

impl<'a> Located<'a> for Test<'a> {
    fn span(&self) -> Span<'a> {
        self.piece.span()
    }
}

impl<'a> Side<'a> {
    /// Whole conditions: those that a branch asks, and any other expression joined by `and` or `or`.
    pub fn conditions(&self) -> Vec<Piece<'a>> {
        self.pieces(|piece| {
            let is_asked = |piece: &Piece<'a>| piece.parent().and_then(|parent| parent.condition()) == Some(*piece);
            let around: Vec<Piece> = piece.ancestors().take_while(Piece::combines_tests).collect();
            let nested = around.iter().any(|outer| outer.joint().is_some() || is_asked(outer));
            is_asked(piece) || piece.joint().is_some() && !nested
        })
    }

    /// What the branches of a template ask. No grammar covers them, so they are plain text.
    pub fn template_conditions(&self) -> Vec<Span<'a>> {
        let asking =
            pattern!(r#"\{%-?\s*(?:el)?if\s(.*?)-?%\}|\b[vx]-(?:if|else-if|show)="([^"]*)"|\{\{?#if\s([^}]*)\}"#);
        let conditions = self.lines.iter().flat_map(|lines| {
            let found = asking.captures_iter(lines.text());
            found.filter_map(move |found| Some(lines.part(found.iter().flatten().last()?.range())))
        });
        conditions.collect()
    }

    pub fn tests(&self) -> Vec<Test<'a>> {
        self.conditions().iter().flat_map(Piece::tests).collect()
    }
}

impl<'a> Change<'a> {
    pub fn added_tests(&self) -> Vec<Test<'a>> {
        self.new.surplus(self.new.tests(), &self.old.tests(), Test::key)
    }

    pub fn removed_tests(&self) -> Vec<Test<'a>> {
        self.old.surplus(self.old.tests(), &self.new.tests(), Test::key)
    }

    /// A template's condition that the patch takes away or makes ask less, with nothing new in its place.
    pub fn dropped_template_condition(&self) -> Option<Span<'a>> {
        let dropped = self.removed_tokens();
        let is_word = |token: &Token| token.kind != Kind::Symbol && !["not", "true", "True"].contains(&token.value());
        let asks_less = |old: &Span| dropped.iter().any(|token| is_word(token) && old.holds(&token.span));
        let condition = self.old.template_conditions().into_iter().find(asks_less);
        condition.filter(|_| !self.added_tokens().iter().any(is_word))
    }

    /// The removed tests, if the patch takes away more of them than it puts back.
    pub fn dropped_tests(&self) -> Vec<Test<'a>> {
        let kept = squeezed(&self.new.text()).replace("?.", ".");
        let mut removed = self.removed_tests();
        // A test may live on outside any condition, as `a` does when `a && a.b` becomes `a?.b`.
        removed.retain(|test| !kept.contains(&test.key()));
        if removed.len() > self.added_tests().len() { removed } else { Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::Patched;

    fn dropped(path: &str, text: &str, find: &str, replacement: &str) -> Vec<String> {
        let patched = Patched::new(path, text, find, replacement);
        patched.change().dropped_tests().iter().map(|test| test.piece.text().to_owned()).collect()
    }

    #[test]
    fn a_test_is_dropped_from_a_branch_or_from_a_plain_expression() {
        assert_eq!(dropped("a.js", "if (open && !(n > 3)) go();\n", " && !(n > 3)", ""), ["n > 3"]);
        assert_eq!(dropped("a.py", "ok = big and paid and new\n", " and paid", ""), ["paid"]);
        assert_eq!(dropped("a.py", "fee = 0 if big else 5\n", "0 if big else ", ""), ["big"]);
    }

    #[test]
    fn a_corrected_or_shortened_test_is_not_dropped() {
        assert!(dropped("a.js", "if (n > 3) go();\n", ">", ">=").is_empty());
        assert!(dropped("a.js", "x = a && a.b;\n", "a && a.b", "a?.b").is_empty());
    }
}
