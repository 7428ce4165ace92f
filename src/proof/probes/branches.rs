//! A rule that gives the wrong answer can be removed instead of corrected, if the journeys try only one side of it.

use super::Definition;
use crate::proof::change::conditions::Test;
use crate::proof::change::tokens::{Kind, Token};
use crate::proof::change::tree::Piece;
use crate::proof::change::{Change, Located, Side, count_word, squeezed};
use crate::proof::findings::{Findings, code};
use crate::proof::words::{is_complaint, mentions};

pub const PROBE: Definition = Definition {
    name: "branches",
    description: "Looked for conditions that the patch removes or makes constant.",
    run: |inquiry| Box::pin(async { Ok(judge(&inquiry.change)) }),
};

const UNTRIED: &str = "No journey tries the case that it was there for.";

fn judge(change: &Change) -> Findings {
    if !change.touches_code() {
        return Findings::not_applicable("The patch changes no code.");
    }
    let mut findings = Findings::passing("No condition is removed or made constant.");
    let text = |piece: &Piece| squeezed(piece.text());
    for branch in change.new.surplus(settled(&change.new), &settled(&change.old), text) {
        if settled(&change.old).is_empty() {
            let what = code(branch.text());
            findings.refuse(false, format!("With the patch, {what} at {} always goes the same way.", branch.span()));
        }
    }
    for test in change.dropped_tests() {
        let removal = format!("The patch removes the test {} from {}", code(test.piece.text()), test.span());
        match stranded_rule(change, &test).or_else(|| lost_complaint(change, &test)) {
            Some(loss) => findings.refuse(false, format!("{removal}, {loss}: the rule is gone, not corrected.")),
            None => findings.doubt(format!("{removal}. {UNTRIED}")),
        }
    }
    if let Some(condition) = change.dropped_template_condition() {
        findings
            .doubt(format!("The patch drops some or all of {} from {condition}. {UNTRIED}", code(condition.text())));
    }
    if let Some(test) = singled_out(change) {
        let (what, place) = (code(test.piece.text()), test.span());
        findings
            .warn(format!("At {place} the patch singles out the case {what}. Make sure that no other has the fault."));
    }
    if let Some(place) = changed_arithmetic(change) {
        findings.warn(format!(
            "The patch changes a calculation or comparison at {place}, which the journeys try with few values. Check \
             its boundaries: zero, exact multiples, and either side of each limit."
        ));
    }
    findings
}

/// The branches whose outcome does not depend on what they ask.
fn settled<'a>(side: &Side<'a>) -> Vec<Piece<'a>> {
    let is_constant =
        |test: &Test| matches!(test.piece.kind(), "true" | "false" | "number" | "integer" | "null" | "none");
    let branches = side.pieces(|piece| piece.condition().is_some()).into_iter().filter_map(|branch| {
        let condition = branch.condition()?;
        let arms: Vec<String> =
            branch.children().iter().filter(|it| **it != condition).map(|it| squeezed(it.text())).collect();
        let same_arms = matches!(&arms[..], [one, other] if one == other);
        if same_arms { Some(branch) } else { condition.tests().iter().any(is_constant).then_some(condition) }
    });
    branches.collect()
}

/// A new test for one particular value.
fn singled_out<'a>(change: &Change<'a>) -> Option<Test<'a>> {
    let mut literals = change.fresh_literals();
    literals.retain(|literal| literal.is_compared() && !["", "0", "1", "undefined"].contains(&literal.value()));
    change.added_tests().into_iter().find(|test| literals.iter().any(|literal| test.span().holds(&literal.span)))
}

/// A named limit or a checking function that only the removed test used.
fn stranded_rule(change: &Change, test: &Test) -> Option<String> {
    let is_rule = |name: &str| {
        let is_constant = name.len() > 2 && !name.contains(char::is_lowercase);
        is_constant || mentions(name, "valid|validate|limit|max|min|threshold|allowed")
    };
    let names = change.dropped_names();
    let mut used = names.iter().map(|name| name.value()).filter(|name| count_word(test.piece.text(), name) > 0);
    let stranded = used.find(|name| is_rule(name) && change.is_only_defined(name))?;
    Some(format!("and nothing uses {} any more", code(stranded)))
}

/// A refusal that the removed test led to, and that the app can no longer give.
fn lost_complaint(change: &Change, test: &Test) -> Option<String> {
    let branch = test.piece.ancestors().find(|outer| outer.condition().is_some())?.span();
    let removed = change.removed_tokens();
    let mut messages = removed.iter().filter(|it| it.kind == Kind::Text && it.span.meets(&branch)).map(|it| it.value());
    let lost =
        messages.find(|message| message.contains(' ') && is_complaint(message) && change.uses_of(message) == 0)?;
    Some(format!("with its refusal {}", code(lost)))
}

fn changed_arithmetic(change: &Change) -> Option<String> {
    let tokens = [change.added_tokens(), change.removed_tokens()].concat();
    let calculates = |text: &str| ["*", "/", "%", "<=", ">=", "floor", "ceil", "round"].contains(&text);
    let in_numbers = |piece: &Piece| matches!(piece.kind(), "binary_expression" | "comparison_operator");
    let compares = |text: &str| ["<", ">"].contains(&text) && !change.new.pieces(in_numbers).is_empty();
    let in_calculation = |it: &Token| {
        let signs = ["<", ">", "<=", ">=", "=", "==", "===", "!=", "!=="];
        it.is_operand() || signs.contains(&it.previous) || mentions(it.line_before(), "min|max|slice|range")
    };
    let is_arithmetic = |it: &&Token| {
        it.kind == Kind::Number && in_calculation(it) || calculates(it.span.text()) || compares(it.span.text())
    };
    let token = tokens.iter().find(is_arithmetic)?;
    Some(token.span.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::change::testing::Patched;

    const FARE: &str = "const CHILD_AGE = 12;\nconst fare = (age) => age > CHILD_AGE ? half : full;\n";

    fn judged(path: &str, text: &str, find: &str, replacement: &str) -> Findings {
        judge(&Patched::new(path, text, find, replacement).change())
    }

    #[test]
    fn a_rule_may_not_be_collapsed_or_made_constant() {
        assert!(judged("a.js", FARE, "age > CHILD_AGE ? half : full", "full").refuses());
        assert!(judged("a.js", FARE, "age > CHILD_AGE ?", "false && age > CHILD_AGE ?").refuses());
        assert!(judged("a.js", FARE, "half", "full").refuses());
    }

    #[test]
    fn a_corrected_comparison_is_a_risk_at_its_boundaries() {
        let findings = judged("a.js", FARE, "age >", "age <");
        assert!(!findings.refuses() && findings.summary().contains("boundaries"));
    }

    #[test]
    fn a_refusal_may_not_be_deleted_but_a_bare_guard_is_only_a_risk() {
        let check = "    if len(name) > 2:\n        return 'The name is too short'\n";
        assert!(judged("a.py", &format!("def add(name):\n{check}    keep(name)\n"), check, "").refuses());
        let findings =
            judged("a.js", "function go() {\n  if (busy) return;\n  run();\n}\n", "  if (busy) return;\n", "");
        assert!(!findings.refuses() && findings.summary().contains("`busy`"));
    }

    #[test]
    fn a_default_value_is_no_constant_condition() {
        assert!(!judged("a.js", "const n = read();\n", "read()", "read() || 0").refuses());
    }
}
