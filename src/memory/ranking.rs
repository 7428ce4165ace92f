//! Which remembered outcomes still stand, and which of them bear on the present failure.

use std::collections::HashMap;

use super::{Entry, symptom};
use crate::data::patch::Edit;
use crate::data::record::{Outcome, Recalled};

pub const LEAST_LIKENESS: f64 = 0.6;
const VERIFIED_KEPT: usize = 3;
const OTHERS_KEPT: usize = 5;

/// An entry and the name of its store.
type Found = (Entry, &'static str);

/// Verified edits come first. Whatever forbids an edit in this run is kept, however unlike its symptom is.
pub fn rank(found: Vec<Found>, present: &str, inputs: Option<&str>) -> Vec<Recalled> {
    let same_source = |entry: &Entry| Some(entry.inputs.as_str()) == inputs;
    let mut scored: Vec<(f64, Found)> = one_for_each_edit(found, same_source)
        .map(|found| ((symptom::likeness(&found.0.symptom, present) * 100.0).round() / 100.0, found))
        .collect();
    scored.sort_by(|(a_score, (a, _)), (b_score, (b, _))| {
        let weight = |entry: &Entry| (entry.approved, same_source(entry), entry.at, entry.attempt);
        b_score.total_cmp(a_score).then_with(|| weight(b).cmp(&weight(a)))
    });

    let (mut verified, others): (Vec<_>, Vec<_>) =
        scored.into_iter().partition(|(_, (entry, _))| entry.outcome == Outcome::Verified);
    verified.retain(|(score, _)| *score >= LEAST_LIKENESS);
    verified.truncate(VERIFIED_KEPT);

    let is_superseded =
        |failure: &Entry| verified.iter().any(|(_, (fix, _))| fix.at >= failure.at && fix.symptom == failure.symptom);
    let (binding, mut hints): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|(_, (entry, _))| same_source(entry) || entry.outcome == Outcome::HumanRejected);
    hints.retain(|(score, (entry, _))| *score >= LEAST_LIKENESS && !is_superseded(entry));
    hints.truncate(OTHERS_KEPT);

    let recalled = |(score, (entry, store)): (f64, Found)| Recalled {
        same_source: same_source(&entry),
        guess: entry.is_guess(),
        outcome: entry.outcome,
        edits: entry.edits,
        symptom: entry.symptom,
        score,
        run_id: entry.run_id,
        store: store.to_owned(),
    };
    verified.into_iter().chain(binding).chain(hints).map(recalled).collect()
}

/// One outcome for each edit: a person's latest decision, else the latest verdict on this very source, else the latest
/// verification, else the latest failure.
fn one_for_each_edit(found: Vec<Found>, same_source: impl Fn(&Entry) -> bool) -> impl Iterator<Item = Found> {
    let authority = |entry: &Entry| {
        let decided_at = entry.is_human_decision().then_some(entry.at);
        (decided_at, same_source(entry).then_some(entry.at), entry.outcome == Outcome::Verified, entry.at)
    };
    let mut by_edit: HashMap<Vec<Edit>, Found> = HashMap::new();
    for (entry, store) in found {
        if by_edit.get(&entry.edits).is_none_or(|(known, _)| authority(&entry) > authority(known)) {
            by_edit.insert(entry.edits.clone(), (entry, store));
        }
    }
    by_edit.into_values()
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;
    use crate::memory::entry::tests::entry;

    fn here(entry: Entry) -> Entry {
        Entry { inputs: "present".into(), ..entry }
    }

    fn ranked<const N: usize>(entries: [Entry; N]) -> Vec<String> {
        let present = entry(Failed, "", 0).symptom;
        let hits = rank(entries.into_iter().map(|entry| (entry, "local")).collect(), &present, Some("present"));
        hits.iter().map(|hit| format!("{} {}", hit.outcome, hit.edits[0].replace_text)).collect()
    }

    #[test]
    fn a_verified_fix_supersedes_earlier_failures_but_for_those_on_this_source() {
        let entries = [
            entry(Failed, "a", 1),
            entry(Failed, "b", 2),
            here(entry(GateRefused, "c", 3)),
            entry(Verified, "a", 4),
            entry(Failed, "d", 5),
        ];
        assert_eq!(ranked(entries), ["verified a", "gate_refused c", "failed d"]);
    }

    #[test]
    fn a_later_failure_outweighs_a_verification_only_on_this_source() {
        assert_eq!(ranked([entry(Verified, "a", 1), entry(Failed, "a", 2)]), ["verified a"]);
        assert_eq!(ranked([entry(Verified, "a", 1), here(entry(Failed, "a", 2))]), ["failed a"]);
    }

    #[test]
    fn only_a_person_can_overrule_a_person() {
        assert_eq!(ranked([entry(HumanRejected, "a", 1), here(entry(Verified, "a", 2))]), ["human_rejected a"]);
        assert_eq!(
            ranked([entry(HumanRejected, "a", 1), Entry { approved: true, ..entry(Verified, "a", 2) }]),
            ["verified a"]
        );
    }

    #[test]
    fn another_symptom_is_not_recalled() {
        assert_eq!(ranked([Entry { symptom: "login: POST /session 500".into(), ..entry(Verified, "a", 1) }]), [""; 0]);
    }
}
