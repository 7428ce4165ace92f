//! An edit that a rule thinks worth a trial.

use std::collections::{BTreeMap, HashSet};

use super::rewrite::Rewrite;
use super::scene::Scene;

/// What speaks for an edit before it is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grounds {
    /// People often get this wrong, and the place is suspect.
    Guess,
    /// The source contradicts itself here.
    Source,
    /// The browser saw this very thing fail.
    Browser,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub rule: &'static str,
    pub rewrite: Rewrite,
    /// What is wrong, in one sentence.
    pub why: String,
    pub grounds: Grounds,
    /// The rule's prior times the suspicion on the place.
    pub score: f64,
}

/// Collects what the rules find.
pub struct Findings<'a> {
    pub scene: &'a Scene<'a>,
    pub rule: &'static str,
    /// From 0 to 1: how well the rule's family suits the way that the journeys fail.
    pub relevance: f64,
    candidates: Vec<Candidate>,
}

/// How many of the best findings are also tried in pairs.
const PAIRED: usize = 4;
/// A rule that finds more places than this is trusted less at each.
const HABIT: f64 = 3.0;

impl<'a> Findings<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Self {
        Findings { scene, rule: "", relevance: 1.0, candidates: Vec::new() }
    }

    pub fn guess(&mut self, prior: f64, rewrite: Rewrite, why: impl Into<String>) {
        self.add(Grounds::Guess, prior, rewrite, why);
    }

    pub fn supported(&mut self, prior: f64, rewrite: Rewrite, why: impl Into<String>) {
        self.add(Grounds::Source, prior, rewrite, why);
    }

    pub fn observed(&mut self, prior: f64, rewrite: Rewrite, why: impl Into<String>) {
        self.add(Grounds::Browser, prior, rewrite, why);
    }

    pub fn add(&mut self, grounds: Grounds, prior: f64, rewrite: Rewrite, why: impl Into<String>) {
        let editable = rewrite.0.iter().all(|change| self.scene.project.source.is_editable(&change.path));
        if !editable || prior <= 0.0 || rewrite.0.iter().all(|change| change.old == change.new) {
            return;
        }
        let score = prior * self.relevance;
        self.candidates.push(Candidate { rule: self.rule, rewrite, why: why.into(), grounds, score });
    }

    /// Weighs each prior by the suspicion on its place. The better the grounds, the less that matters, but what a rule
    /// finds all over a project is the project's habit and no fault.
    fn weigh(&mut self) {
        let suspicion = &self.scene.suspicion;
        let marked: HashSet<&str> = suspicion.marks().map(|(path, _)| path).collect();
        let mut places: BTreeMap<&str, HashSet<(String, usize)>> = BTreeMap::new();
        for Candidate { rule, rewrite, .. } in self.candidates.iter().filter(|it| it.grounds == Grounds::Source) {
            places.entry(rule).or_default().insert((rewrite.0[0].path.clone(), rewrite.0[0].line));
        }
        for candidate in &mut self.candidates {
            let changes = &candidate.rewrite.0;
            let heat = changes.iter().map(|change| suspicion.at(&change.path, &change.range)).fold(0.0, f64::max);
            let (floor, rarity) = match candidate.grounds {
                Grounds::Guess => (0.02, 1.0),
                Grounds::Source => {
                    let floor = if marked.contains(changes[0].path.as_str()) { 0.25 } else { 0.1 };
                    (floor, (HABIT / places[candidate.rule].len() as f64).min(1.0))
                }
                Grounds::Browser => (0.7, 1.0),
            };
            candidate.score *= floor * rarity + (1.0 - floor) * heat * rarity.powf(0.3);
        }
    }

    /// The candidates, best first and each once.
    pub fn ranked(mut self) -> Vec<Candidate> {
        let max_edits = self.scene.config.gate.max_edits;
        self.weigh();
        super::mirror::add_to(&mut self.candidates, self.scene);
        rank(&mut self.candidates);
        if max_edits > 1 {
            let combined = [everywhere(&self.candidates, max_edits), pairs(&self.candidates)].concat();
            self.candidates.extend(combined);
            rank(&mut self.candidates);
        }
        self.candidates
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
