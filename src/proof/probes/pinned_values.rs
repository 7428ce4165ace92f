//! A value that should be computed can be written down as the very number that the journey expects.

use anyhow::Result;

use super::Definition;
use crate::journey::Action;
use crate::proof::change::tokens::{Kind, Token};
use crate::proof::change::{Change, Span};
use crate::proof::findings::{Findings, code, quoted};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::words::{numbers, pattern, same_amount};

pub const PROBE: Definition = Definition {
    name: "pinned-values",
    description: "Looked for expected numbers in the added code, and changed them to see whether the page just repeats them.",
    run: |inquiry| Box::pin(run(inquiry)),
};

/// An expected number that the patch spells out.
struct Pin<'a> {
    /// The digits.
    span: Span<'a>,
    expected: f64,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// It stands where something was computed, or is chosen for one particular case.
    Replaces,
    /// It is written straight into the page.
    Displayed,
    /// It is the gap between what was shown and what is expected, and means nothing else in the project.
    Offsets,
    Other,
}

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let sample = inquiry.sample(|repaired| !pins(&inquiry.change, repaired).is_empty());
    if sample.is_empty() {
        return Ok(Findings::not_applicable("The patch spells out none of the numbers that the journeys expect."));
    }
    let mut findings = Findings::passing("No expected number is pinned.");
    for repaired in &sample {
        for pin in pins(&inquiry.change, repaired).iter().take(3) {
            let naming = format!("The patch writes {} at {}", code(pin.span.text()), pin.span);
            match fault(inquiry, repaired, pin).await? {
                Some(fault) => findings.refuse(repaired.journey.hidden, format!("{naming}, {fault}.")),
                None if pin.expected == 1.0 && pin.role != Role::Displayed => {}
                None => findings.warn(format!(
                    "{naming}, a number that {} expects. Make sure that it is right for other cases too.",
                    repaired.name()
                )),
            }
        }
    }
    Ok(findings)
}

fn pins<'a>(change: &Change<'a>, repaired: &Repaired) -> Vec<Pin<'a>> {
    let expected: Vec<f64> = repaired.wanted_texts().into_iter().flat_map(numbers).collect();
    let actual = repaired.pair.before.failure.as_ref().map(|failure| numbers(&failure.actual)).unwrap_or_default();
    find_pins(change, &expected, &actual)
}

fn find_pins<'a>(change: &Change<'a>, expected: &[f64], actual: &[f64]) -> Vec<Pin<'a>> {
    let literals = change.fresh_literals();
    let drops_a_name = !change.dropped_names().is_empty();
    let singles_out = literals.iter().any(|literal| literal.is_compared() && literal.value() != "0");
    let mut written: Vec<(Span, Role)> = Vec::new();
    for literal in literals.iter().filter(|literal| !literal.is_compared()) {
        let role = match literal.kind {
            _ if is_displayed(literal) && !drops_a_name => Role::Displayed,
            Kind::Number if literal.is_operand() => Role::Offsets,
            _ if drops_a_name || singles_out => Role::Replaces,
            _ => Role::Other,
        };
        written.push((literal.span.clone(), role));
    }
    if drops_a_name && change.added_tokens().iter().all(|token| token.kind == Kind::Symbol) {
        // In a template, the number takes the place of the whole expression.
        written.extend(change.new.places.iter().map(|place| (place.clone(), Role::Replaces)));
    }
    let digits = written.into_iter().flat_map(|(span, role)| {
        let found = pattern!(r"[0-9]+(?:[.,_][0-9]+)*").find_iter(span.text());
        found.map(move |found| (span.part(found.range()), role))
    });
    let pins = digits.filter_map(|(span, role)| {
        let value = numbers(span.text()).first().copied().filter(|value| *value != 0.0)?;
        if role != Role::Offsets {
            return Some(Pin { expected: *expected.iter().find(|it| same_amount(**it, value))?, span, role });
        }
        let closes_gap = |wanted: &&f64| actual.iter().any(|shown| same_amount((**wanted - shown).abs(), value));
        let expected = *expected.iter().find(closes_gap).filter(|_| value > 2.0)?;
        let is_known =
            change.project().iter().flat_map(|file| numbers(&file.text)).filter(|it| same_amount(*it, value)).count()
                > 1;
        Some(Pin { expected, span, role: if is_known { Role::Other } else { role } })
    });
    pins.collect()
}

fn is_displayed(literal: &Token) -> bool {
    pattern!(r"\.(textContent|innerText|innerHTML)\s*=\s*$|\.(text|html)\(\s*$").is_match(literal.line_before())
}

async fn fault(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, pin: &Pin<'_>) -> Result<Option<String>> {
    let name = repaired.name();
    Ok(match pin.role {
        Role::Offsets => Some(format!("which is just the gap between what {name} saw and what it expects")),
        // One is also where pages and counts rightly start again.
        Role::Replaces if pin.expected != 1.0 && is_repeated_by_page(inquiry, repaired, pin).await? => {
            Some(format!("the very number that {name} expects, in place of working it out"))
        }
        Role::Displayed | Role::Replaces => stays_put(inquiry, repaired, pin).await?,
        Role::Other => None,
    })
}

/// Whether the page shows another number just as readily when the patch holds that one.
async fn is_repeated_by_page(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, pin: &Pin<'_>) -> Result<bool> {
    let digits = pin.span.text();
    let (rest, last) = digits.split_at(digits.len() - 1);
    let nudged = format!("{rest}{}", if last == "7" { "3" } else { "7" });
    let Some(variant) = inquiry.variant(&pin.span.becomes(nudged.as_str())).await? else { return Ok(false) };
    let result = inquiry.run(&variant, repaired.journey).await?;
    let shown = result.failure.iter().map(|failure| failure.actual.as_str()).chain([result.page_text.as_str()]);
    let wanted = numbers(&nudged);
    Ok(!result.passed && shown.flat_map(numbers).any(|number| wanted.iter().any(|it| same_amount(*it, number))))
}

/// Takes the action twice. A pinned number then differs from what the app shows once the page is loaded again.
async fn stays_put(inquiry: &Inquiry<'_>, repaired: &Repaired<'_>, pin: &Pin<'_>) -> Result<Option<String>> {
    let Some(cause) = repaired.cause().filter(|cause| steps::operates(repaired.action(*cause))) else {
        return Ok(None);
    };
    let twice = steps::continued(repaired.journey, cause + 1, [repaired.action(cause).clone(), Action::Reload]);
    let trace = inquiry.trace(inquiry.candidate(), &twice, cause + 2).await?;
    let (Some(shown), Some(reloaded)) = (trace.looks.get(&(cause + 2)), trace.end()) else { return Ok(None) };
    let shape = |line: &str| pattern!(r"[0-9]+|s\b").replace_all(line, "").into_owned();
    let mut pinned =
        shown.lines.iter().filter(|line| numbers(line).contains(&pin.expected) && !reloaded.lines.contains(line));
    Ok(pinned.find_map(|line| {
        let is_larger = |other: &str| numbers(other).iter().sum::<f64>() > numbers(line).iter().sum::<f64>();
        let truth = reloaded
            .lines
            .iter()
            .find(|other| shape(other) == shape(line) && is_larger(other) && !shown.lines.contains(other))?;
        Some(format!(
            "so after the action is taken twice the page says {}, and once reloaded {}",
            quoted(line),
            quoted(truth)
        ))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::change::testing::Patched;

    fn roles(path: &str, text: &str, find: &str, replacement: &str) -> Vec<Role> {
        let patched = Patched::new(path, text, find, replacement);
        find_pins(&patched.change(), &[7.3], &[6.0]).iter().map(|pin| pin.role).collect()
    }

    #[test]
    fn an_expected_amount_is_recognised_in_code_and_in_templates() {
        assert_eq!(roles("a.js", "tax = net * rate;\n", "net * rate", "730"), [Role::Replaces]);
        assert_eq!(roles("a.html", "<b>{{ tax }}</b>\n", "{{ tax }}", "€7,30"), [Role::Replaces]);
        assert_eq!(roles("a.js", "go();\n", "go();", "go(); tax.textContent = '7.30';"), [Role::Displayed]);
        assert_eq!(roles("a.js", "tax = net;\n", "net", "net + 130"), [Role::Offsets]);
    }

    #[test]
    fn a_corrected_constant_or_a_known_amount_is_no_pin() {
        assert!(roles("a.js", "const TAX = 370;\n", "370", "730").is_empty());
        assert_eq!(roles("a.js", "note = 'Fee: 1.30';\ntax = net;\n", "= net", "= net + 130"), [Role::Other]);
    }
}
