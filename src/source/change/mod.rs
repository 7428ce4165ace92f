//! What a change does to one file, in the same terms for every language. Nothing is run.
//!
//! A fact that both sides have is no change, so code that only moves within its file adds nothing.

mod outline;
mod phrases;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use self::outline::Outline;
pub use self::outline::{Condition, Literal, LiteralKind};
pub use self::phrases::phrases;
use super::SourceFile;
pub use super::language::Handler;
use crate::base::multiset::surplus;
use crate::data::patch::{self, Place};

pub struct Change<'a> {
    /// `None` for a new file.
    before: Option<&'a SourceFile>,
    after: &'a SourceFile,
    hunks: Vec<Place>,
}

/// One run of changed lines, trimmed to the words that differ. Either range may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedPlace {
    pub before: Range<usize>,
    pub after: Range<usize>,
    /// False if only markup, styles, JSON, comments or white space differ. In a language that has no grammar here,
    /// every word counts as code.
    pub touches_code: bool,
}

impl<'a> Change<'a> {
    pub fn between(before: Option<&'a SourceFile>, after: &'a SourceFile) -> Change<'a> {
        let hunks = patch::changed_lines(before.map_or("", |before| &before.text), &after.text);
        Change { before, after, hunks }
    }

    /// The runs of changed lines, whole and in order. Nothing is parsed for them.
    pub fn hunks(&self) -> &[Place] {
        &self.hunks
    }

    /// One place for each hunk.
    pub fn places(&self) -> Vec<ChangedPlace> {
        let (old, new) = self.outlines();
        let (old_text, new_text) = (self.old_text(), &self.after.text);
        let differs = |place: &Place| old.code_in(old_text, &place.removed).ne(new.code_in(new_text, &place.added));
        // Opening a comment changes the code in the lines after it, though their text stays.
        let changed_gaps: Vec<bool> = self.gaps().iter().map(differs).collect();
        let place = |(index, hunk): (usize, &Place)| {
            let Place { removed, added } = hunk.trimmed(old_text, new_text);
            let touches_code = differs(hunk) || changed_gaps[index] || changed_gaps[index + 1];
            ChangedPlace { before: removed, after: added, touches_code }
        };
        self.hunks.iter().enumerate().map(place).collect()
    }

    /// The numbers and strings in code that the file has more often than before. Their ranges are in `after`.
    pub fn new_literals(&self) -> Vec<Literal> {
        let (old, new) = self.outlines();
        let literals = self.unchanged_first(&new.literals, |literal| &literal.range);
        let key = |literal: &Literal| (literal.kind, literal.value.clone());
        let mut added = surplus(literals, old.literals.iter().map(key), key);
        added.sort_by_key(|literal| literal.range.start);
        added
    }

    /// The conditions on changed lines that did not stand there before. Their ranges are in `after`.
    pub fn changed_conditions(&self) -> Vec<Condition> {
        let (old, new) = self.outlines();
        conditions_only_in(&new, &old, self.hunks.iter().map(|hunk| (&hunk.added, &hunk.removed)))
    }

    /// The conditions on changed lines that no longer stand there, reworded ones too. Their ranges are in `before`.
    pub fn removed_conditions(&self) -> Vec<Condition> {
        let (old, new) = self.outlines();
        conditions_only_in(&old, &new, self.hunks.iter().map(|hunk| (&hunk.removed, &hunk.added)))
    }

    /// The handlers of errors that are new, catch something else or do something else. Their ranges are in `after`.
    pub fn new_handlers(&self) -> Vec<Handler> {
        let (old, new) = self.outlines();
        let handlers = self.unchanged_first(&new.handlers, |handler| &handler.range);
        let known = old.handlers.iter().map(|handler| squeezed(self.old_text(), &handler.range));
        surplus(handlers, known, |handler| squeezed(&self.after.text, &handler.range))
    }

    fn old_text(&self) -> &'a str {
        self.before.map_or("", |before| &before.text)
    }

    fn outlines(&self) -> (Arc<Outline>, Arc<Outline>) {
        (self.before.map(|before| before.derived(Outline::of)).unwrap_or_default(), self.after.derived(Outline::of))
    }

    /// The unchanged stretches before, between and after the hunks.
    fn gaps(&self) -> Vec<Place> {
        let ends = self.hunks.iter().map(|hunk| (hunk.removed.end, hunk.added.end));
        let starts = self.hunks.iter().map(|hunk| (hunk.removed.start, hunk.added.start));
        let bounds =
            [(0, 0)].into_iter().chain(ends).zip(starts.chain([(self.old_text().len(), self.after.text.len())]));
        bounds.map(|(from, to)| Place { removed: from.0..to.0, added: from.1..to.1 }).collect()
    }

    /// Of several equal facts, the surplus is then the one where words differ.
    fn unchanged_first<T: Clone>(&self, facts: &[T], range: impl Fn(&T) -> &Range<usize>) -> Vec<T> {
        let words: Vec<Place> =
            self.hunks.iter().flat_map(|hunk| hunk.words(self.old_text(), &self.after.text, 0)).collect();
        let mut facts = facts.to_vec();
        facts.sort_by_cached_key(|fact| words.iter().any(|place| overlap(&place.added, range(fact))));
        facts
    }
}

/// `hunks` gives each hunk's range on our side and on theirs.
fn conditions_only_in<'a>(
    ours: &Outline,
    theirs: &Outline,
    hunks: impl Iterator<Item = (&'a Range<usize>, &'a Range<usize>)>,
) -> Vec<Condition> {
    let mut found: Vec<Condition> = Vec::new();
    for (our_lines, their_lines) in hunks {
        let known = theirs.conditions_at(their_lines).map(|condition| &condition.identity);
        found.extend(
            surplus(ours.conditions_at(our_lines), known, |condition| &condition.identity).into_iter().cloned(),
        );
    }
    // A long condition may hold several hunks.
    found.sort_by_key(|condition| (condition.range.start, condition.range.end));
    found.dedup();
    found
}

/// An empty range overlaps one that it lies strictly inside.
fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

/// The text without its white space, so that formatting makes no difference.
fn squeezed(text: &str, range: &Range<usize>) -> String {
    text.get(range.clone()).unwrap_or_default().split_whitespace().collect()
}
