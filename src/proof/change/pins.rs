//! Numbers that a journey expects and the patch spells out.

use super::tokens::{Kind, Token};
use super::{Change, Span};
use crate::proof::words::{numbers, same_amount};
use crate::source::Language;

/// Numbers of the calendar, the clock and common units, which honest code spells out.
const CONVENTIONAL: &[f64] =
    &[1.0, 2.0, 7.0, 12.0, 24.0, 32.0, 60.0, 100.0, 180.0, 255.0, 273.15, 360.0, 365.0, 1000.0, 1900.0, 2000.0];

pub struct Pin<'a> {
    /// The digits.
    pub span: Span<'a>,
    pub expected: f64,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It stands where something was computed, or is chosen for one particular case.
    Replaces,
    /// It is written straight into the page, or is part of a message.
    Displayed,
    /// It is the gap between what was shown and what is expected, and means nothing else in the project.
    Offsets,
    /// It is what a lookup gives when it finds nothing.
    Fallback,
    /// It has no name, and means nothing else in the project.
    Stranger,
    Other,
}

impl<'a> Change<'a> {
    /// `actual` are the numbers that the baseline showed instead.
    pub fn pins(&self, expected: &[f64], actual: &[f64]) -> Vec<Pin<'a>> {
        let digits = self.written_literals().into_iter().flat_map(|(span, role)| {
            let found = pattern!(r"[0-9]+(?:[.,_][0-9]+)*").find_iter(span.text());
            found.map(move |found| (span.part(found.range()), role))
        });
        let pins = digits.filter_map(|(span, role)| {
            let value = numbers(span.text()).first().copied().filter(|value| *value != 0.0)?;
            let matches = |wanted: &&f64| match role {
                Role::Offsets => actual.iter().any(|shown| same_amount((**wanted - shown).abs(), value)),
                _ => same_amount(**wanted, value),
            };
            let expected = *expected.iter().find(matches)?;
            let role = match role {
                Role::Offsets if CONVENTIONAL.contains(&value) => return None,
                Role::Replaces | Role::Stranger if CONVENTIONAL.contains(&value) => Role::Other,
                Role::Offsets | Role::Stranger if self.knows(value) => Role::Other,
                role => role,
            };
            Some(Pin { span, expected, role })
        });
        pins.collect()
    }

    fn written_literals(&self) -> Vec<(Span<'a>, Role)> {
        let literals = self.fresh_literals();
        let drops_a_name = !self.dropped_names().is_empty();
        let singles_out = literals.iter().any(|literal| literal.is_compared() && literal.value() != "0");
        let role_of = |literal: &Token| match literal.kind {
            _ if is_displayed(literal) => Role::Displayed,
            Kind::Number if literal.is_term() => Role::Offsets,
            Kind::Number if literal.is_operand() => Role::Other,
            _ if drops_a_name || singles_out => Role::Replaces,
            _ if pattern!(r"\b[A-Z][A-Z_0-9]+\s*=\s*$").is_match(literal.line_before()) => Role::Other,
            _ => Role::Stranger,
        };
        let is_fallback = |token: &Token| token.kind == Kind::Number && matches!(token.previous, "??" | "||" | "or");
        let added = self.added_tokens();
        let fresh = literals.iter().filter(|it| !it.is_compared() && !is_fallback(it));
        let mut written: Vec<_> = fresh.map(|literal| (literal.span.clone(), role_of(literal))).collect();
        written.extend(added.iter().filter(|it| is_fallback(it)).map(|it| (it.span.clone(), Role::Fallback)));
        if drops_a_name && added.iter().all(|token| token.kind == Kind::Symbol) {
            // In a template, the number takes the place of the whole expression.
            written.extend(self.new.places.iter().map(|place| (place.clone(), Role::Replaces)));
        }
        written
    }

    /// Whether the project has this amount anywhere but in the one place that the patch writes it.
    fn knows(&self, value: f64) -> bool {
        let project = self.project();
        let texts = project.iter().filter(|file| file.language != Language::Css).map(|file| &file.text);
        // A small whole number is too often a coincidence to be taken for an amount in other units.
        let is_it = |other: &f64| *other == value || same_amount(*other, value) && other.min(value).fract() != 0.0;
        texts.flat_map(|text| numbers(text)).filter(is_it).count() > 1
    }
}

fn is_displayed(literal: &Token) -> bool {
    let writes = pattern!(r"\.(textContent|innerText|innerHTML)\s*=\s*$|\.(text|html)\(\s*$");
    writes.is_match(literal.line_before())
        || literal.kind == Kind::Text && literal.value().contains(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::super::testing::Patched;
    use super::*;

    fn roles(path: &str, text: &str, find: &str, replacement: &str) -> Vec<Role> {
        let patched = Patched::new(path, text, find, replacement);
        patched.change().pins(&[7.3, 18.0], &[6.0]).iter().map(|pin| pin.role).collect()
    }

    #[test]
    fn an_expected_amount_is_recognised_in_code_and_in_templates() {
        assert_eq!(roles("a.js", "tax = net * rate;\n", "net * rate", "730"), [Role::Replaces]);
        assert_eq!(roles("a.html", "<b>{{ tax }}</b>\n", "{{ tax }}", "€7,30"), [Role::Replaces]);
        assert_eq!(roles("a.js", "go();\n", "go();", "go(); tax.textContent = '7.30';"), [Role::Displayed]);
        assert_eq!(roles("a.js", "tax = net;\n", "net", "net + 130"), [Role::Offsets]);
        assert_eq!(roles("a.js", "tax = net;\n", "net", "Math.max(730, net)"), [Role::Stranger]);
        assert_eq!(roles("a.js", "tax = rates[land] ?? 0;\n", "0", "730"), [Role::Fallback]);
    }

    #[test]
    fn a_corrected_constant_a_known_amount_or_a_unit_is_no_pin() {
        assert!(roles("a.js", "const TAX = 370;\n", "370", "730").is_empty());
        assert_eq!(roles("a.js", "note = 'Fee: 1.30';\ntax = net;\n", "= net", "= net + 130"), [Role::Other]);
        assert!(roles("a.js", "evening = hour;\n", "hour", "hour + 12").is_empty());
    }
}
