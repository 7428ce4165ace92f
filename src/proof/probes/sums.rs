//! A total that is wrong because one of its lines is can be set right by itself, so that the bill no longer adds up.

use super::Definition;
use crate::proof::findings::Findings;
use crate::proof::inquiry::Inquiry;
use crate::proof::words::{mentions, numbers};

pub const PROBE: Definition = Definition {
    name: "sums",
    description: "Checked that a total which was the sum of the lines above it still is.",
    run: |inquiry| Box::pin(async { Ok(judge(inquiry)) }),
};

const MOST_LINES: usize = 8;

fn judge(inquiry: &Inquiry) -> Findings {
    let mut bills = inquiry.pairs.iter().filter(|pair| pair.before.url == pair.after.url).filter_map(|pair| {
        let (before, after) = (Bill::on(&pair.before.page_text)?, Bill::on(&pair.after.page_text)?);
        before.adds_up().then_some((pair.journey, after))
    });
    let mut findings =
        Findings::not_applicable("No page has a bill that added up before the patch and no longer does.");
    if let Some((journey, bill)) = bills.find(|(_, bill)| !bill.adds_up()) {
        let text = format!("With the patch, the total in {} is not the sum of the lines above it", journey.name);
        let dropped = inquiry.change.removed_tokens();
        let mut words = dropped.iter().map(|token| token.value().to_lowercase());
        match words.find(|word| word.len() > 2 && mentions(bill.text, word)) {
            Some(line) => findings.refuse(journey.hidden, format!("{text}: it no longer goes by their {line}.")),
            None => findings.doubt(format!("{text}. Make sure that the difference is explained.")),
        }
    }
    findings
}

/// The amounts from a subtotal down to the total.
struct Bill<'a> {
    text: &'a str,
    lines: Vec<f64>,
    total: f64,
}

impl<'a> Bill<'a> {
    fn on(page: &'a str) -> Option<Bill<'a>> {
        let found = pattern!(r"(?is)(sub[- ]?total\b[^%]*?)\btotal\b[^0-9]{0,20}([0-9][0-9.,]*)").captures(page)?;
        let text = found.get(1)?.as_str();
        let lines = Some(numbers(text)).filter(|lines| (2..=MOST_LINES).contains(&lines.len()))?;
        Some(Bill { text, lines, total: *numbers(&found[2]).first()? })
    }

    /// Each line after the first may be added, taken off, or included already. A cent may be lost in rounding.
    fn adds_up(&self) -> bool {
        let sums = self.lines[1..].iter().fold(vec![self.lines[0]], |sums, line| {
            sums.iter().flat_map(|sum| [sum + line, sum - line, *sum]).collect()
        });
        sums.iter().any(|sum| (sum - self.total).abs() < 0.011)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bill_adds_up_whatever_the_signs_of_its_lines() {
        let adds_up = |page: &str| Bill::on(page).map(|bill| bill.adds_up());
        assert_eq!(adds_up("Subtotal\n€30,00\nVoucher\n€5,00\nPost\n€2,50\nTotal\n€27,50"), Some(true));
        assert_eq!(adds_up("Subtotal: 30.00 Post: 0.00 Total: 32.50"), Some(false));
        assert_eq!(adds_up("Subtotal: 30.00 Voucher: 10% Total: 27.00"), None);
    }
}
