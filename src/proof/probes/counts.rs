//! A count that is off because data is missing can be nudged until it reads right in one place, and wrong in others.

use anyhow::Result;

use super::Definition;
use crate::proof::change::tokens::Kind;
use crate::proof::findings::{Findings, quoted};
use crate::proof::inquiry::Inquiry;
use crate::proof::trace::Look;

pub const PROBE: Definition = Definition {
    name: "counts",
    description: "Checked that counts which agreed with their lists before the patch still do.",
    run: |inquiry| Box::pin(run(inquiry)),
};

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    if !change.added_tokens().iter().any(|token| token.kind == Kind::Number) {
        return Ok(Findings::not_applicable("The patch adds no number."));
    }
    let mut findings = Findings::passing("No count has come apart from its list.");
    let drifting =
        inquiry.pairs.iter().filter(|pair| !recounted(&pair.before.page_text, &pair.after.page_text).is_empty());
    for pair in drifting.take(5).collect::<Vec<_>>() {
        let (before, after) = (inquiry.trace_before(pair).await?, inquiry.trace_after(pair).await?);
        let looks = (before.end(), after.at(pair.failed_step().unwrap_or(pair.journey.steps.len())));
        let (Some(before), Some(after)) = looks else { continue };
        if let Some((count, listed)) = disagreement(before, after) {
            let text =
                format!("With the patch, {} says {} beside a list of {listed}.", pair.journey.name, quoted(&count));
            findings.refuse(pair.journey.hidden, text);
        }
    }
    Ok(findings)
}

/// A count that was the length of a list and no longer is, though the page has not otherwise changed.
fn disagreement(before: &Look, after: &Look) -> Option<(String, usize)> {
    let changed = recounted(&before.lines.join("\n"), &after.lines.join("\n"));
    let mut apart =
        changed.into_iter().filter(|(old, new, _)| before.lists.contains(old) && !after.lists.contains(new));
    apart
        .find(|(old, ..)| *old > 0 && before.lists == after.lists)
        .map(|(old, new, noun)| (format!("{new} {noun}"), old))
}

/// The old number, the new one and the noun of each count such as "3 items" that differs between the texts.
fn recounted(before: &str, after: &str) -> Vec<(usize, usize, String)> {
    let counts = |text: &str| -> Vec<(usize, String)> {
        let found = pattern!(r"(?:^|[\s(])([0-9]+) (\p{Ll}{4,})").captures_iter(text);
        found.filter_map(|count| Some((count[1].parse().ok()?, count[2].to_owned()))).collect()
    };
    let pairs = counts(before).into_iter().zip(counts(after));
    let changed =
        pairs.filter(|(old, new)| old.0 != new.0 && old.1.trim_end_matches('s') == new.1.trim_end_matches('s'));
    changed.map(|(old, new)| (old.0, new.0, new.1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn look(line: &str, listed: usize) -> Look {
        Look { lines: vec![line.to_owned()], lists: vec![listed], ..Look::default() }
    }

    #[test]
    fn a_count_may_move_towards_its_list_but_not_away() {
        assert_eq!(disagreement(&look("1 book", 1), &look("2 books", 1)), Some(("2 books".to_owned(), 1)));
        assert_eq!(disagreement(&look("2 books", 3), &look("3 books", 3)), None);
        assert_eq!(disagreement(&look("2 books", 2), &look("3 books", 3)), None);
    }
}
