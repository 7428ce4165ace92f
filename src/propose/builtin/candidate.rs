//! Weighs the rules' offers against each other, and combines those that may belong together.

use std::collections::{BTreeMap, HashSet};

use super::facts::Facts;
use super::offer::Grounds;
use super::rewrite::Rewrite;

/// How many of the best candidates are also tried in pairs.
const PAIRED: usize = 4;
/// A rule that finds more places than this is trusted less at each.
const MAX_TRUSTED_PLACES: f64 = 3.0;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub rule: &'static str,
    pub rewrite: Rewrite,
    /// What is wrong, in one sentence.
    pub why: String,
    pub grounds: Grounds,
    /// The offer's weight, and once [`ranked`], that times the suspicion on its place.
    pub score: f64,
}

/// The candidates that can be tried, best first and each once.
pub fn ranked(mut candidates: Vec<Candidate>, facts: &Facts) -> Vec<Candidate> {
    candidates.retain(|Candidate { rewrite: Rewrite(changes), score, .. }| {
        let editable = changes.iter().all(|change| facts.project.source.is_editable(&change.path));
        editable && *score > 0.0 && changes.iter().any(|change| change.old != change.new)
    });
    weigh(&mut candidates, facts);
    super::mirror::add_to(&mut candidates, facts);
    rank(&mut candidates);
    let max_edits = facts.config.gate.max_edits;
    if max_edits > 1 {
        let combined = [everywhere(&candidates, max_edits), pairs(&candidates)].concat();
        candidates.extend(combined);
        rank(&mut candidates);
    }
    candidates
}

/// Multiplies each weight by the suspicion on its place, which matters less the better the grounds are. What a rule
/// finds all over a project is more likely the project's style than a fault.
fn weigh(candidates: &mut [Candidate], facts: &Facts) {
    let marked: HashSet<&str> = facts.suspicion.marks().map(|(path, _)| path).collect();
    let mut places: BTreeMap<&str, HashSet<(String, usize)>> = BTreeMap::new();
    for Candidate { rule, rewrite, .. } in candidates.iter().filter(|it| it.grounds == Grounds::Source) {
        places.entry(rule).or_default().insert((rewrite.0[0].path.clone(), rewrite.0[0].line));
    }
    for candidate in candidates {
        let changes = &candidate.rewrite.0;
        let suspicion = changes.iter().map(|it| facts.suspicion.at(&it.path, &it.range)).fold(0.0, f64::max);
        let (floor, rarity) = match candidate.grounds {
            Grounds::Guess => (0.02, 1.0),
            Grounds::Source => {
                let floor = if marked.contains(changes[0].path.as_str()) { 0.25 } else { 0.1 };
                (floor, (MAX_TRUSTED_PLACES / places[candidate.rule].len() as f64).min(1.0))
            }
            Grounds::Browser => (0.7, 1.0),
        };
        candidate.score *= floor * rarity + (1.0 - floor) * suspicion * rarity.powf(0.3);
    }
}

fn rank(candidates: &mut Vec<Candidate>) {
    candidates.sort_by(|one, other| other.score.total_cmp(&one.score));
    let mut seen = HashSet::new();
    candidates.retain(|candidate| seen.insert(candidate.rewrite.clone()));
}

/// One mistake that was made in several places is repaired in all of them, though the journeys may visit only one.
fn everywhere(candidates: &[Candidate], max_edits: usize) -> Vec<Candidate> {
    let mut alike: BTreeMap<_, Vec<&Candidate>> = BTreeMap::new();
    for candidate in candidates {
        if let [change] = &candidate.rewrite.0[..] {
            alike.entry((&candidate.why, &change.old, &change.new)).or_default().push(candidate);
        }
    }
    let merge = |group: Vec<&Candidate>| {
        let rewrite = group.iter().map(|candidate| candidate.rewrite.clone()).collect();
        let factor = if group[0].grounds == Grounds::Guess { 0.6 } else { 1.3 };
        Candidate { rewrite, score: group[0].score * factor, ..group[0].clone() }
    };
    alike.into_values().filter(|group| (2..=max_edits).contains(&group.len())).map(merge).collect()
}

/// Two faults may hide each other so that repairing one shows no progress.
fn pairs(candidates: &[Candidate]) -> Vec<Candidate> {
    let mut best: Vec<&Candidate> = Vec::new();
    for candidate in candidates.iter().filter(|candidate| candidate.grounds > Grounds::Guess) {
        if best.len() < PAIRED
            && best.iter().all(|other| !other.rewrite.overlaps(&candidate.rewrite) && other.why != candidate.why)
        {
            best.push(candidate);
        }
    }
    let pair = |one: &Candidate, other: &Candidate| Candidate {
        rule: one.rule,
        rewrite: one.rewrite.clone().and(other.rewrite.clone()),
        why: format!("{} {}", one.why, other.why),
        grounds: one.grounds.min(other.grounds),
        score: other.score * if one.grounds.min(other.grounds) == Grounds::Browser { 0.8 } else { 0.3 },
    };
    best.iter().enumerate().flat_map(|(at, one)| best[at + 1..].iter().map(move |other| pair(one, other))).collect()
}
