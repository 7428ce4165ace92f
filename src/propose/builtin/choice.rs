//! Chooses among the edits that pass the journeys, which alone cannot tell a repair from a coincidence.

use super::PROPOSER;
use super::candidate::Candidate;
use super::offer::Grounds;
use crate::data::patch::{Edit, Proposal};

/// Scores within this ratio count as equal, and the smaller patch wins.
const EQUAL: f64 = 0.9;
/// A guess must outscore a guess in another place by the inverse of this, or neither is submitted.
const CLOSE: f64 = 0.6;
/// A guess below this score that passes is more often a coincidence than a repair.
const WEAKEST_GUESS: f64 = 0.045;
/// Try enough edits, and one passes by chance: `ceil` for `round` gives the one total that a journey expects.
const MOST_TRIES_FOR_A_GUESS: usize = 20;

pub struct Survivor {
    /// Each was found after applying those before it.
    pub steps: Vec<Candidate>,
    pub edits: Vec<Edit>,
    pub size: usize,
    /// How many edits had been tried when it passed.
    pub tries: usize,
}

pub enum Choice {
    Submit(Proposal),
    /// These pass alike, and nothing speaks for one of them.
    Undecided(Vec<String>),
    /// This passes, and nothing else speaks for it.
    Weak(String),
    Nothing,
}

impl Survivor {
    fn is_guess(&self) -> bool {
        self.steps.iter().any(|step| step.grounds == Grounds::Guess)
    }

    fn score(&self) -> f64 {
        self.steps.iter().map(|step| step.score).fold(1.0_f64.max(self.steps[0].score), f64::min)
    }

    /// Whether the candidate would be preferred to this, or as good, if it passed too.
    pub fn is_rivalled_by(&self, candidate: &Candidate) -> bool {
        let bar = match (self.is_guess(), candidate.grounds) {
            (true, Grounds::Guess) => CLOSE,
            (true, _) => 0.3,
            (false, Grounds::Guess) => return false,
            (false, _) => 0.7,
        };
        candidate.score >= bar * self.score()
    }

    fn is_elsewhere_than(&self, other: &Survivor) -> bool {
        // One statement that is added a line sooner or later is the same repair.
        let alike = |one: &Candidate, other: &Candidate| {
            one.rewrite.shares_a_line_with(&other.rewrite) || (one.why == other.why && one.rewrite.only_adds())
        };
        !self.steps.iter().all(|one| other.steps.iter().any(|other| alike(one, other)))
    }

    fn describe(&self) -> String {
        self.steps.iter().map(|step| step.rewrite.to_string()).collect::<Vec<_>>().join(" and ")
    }

    /// `follows_another` says that an earlier edit has passed the journeys and was not proved.
    fn long_shot(&self, follows_another: bool) -> Option<String> {
        let why = match self.tries {
            _ if !self.is_guess() => return None,
            _ if follows_another => "another edit has passed the same journeys and was not proved".to_owned(),
            tries if tries > MOST_TRIES_FOR_A_GUESS => format!("it took {tries} tries to find one that passes"),
            _ => return None,
        };
        Some(format!("The edit is a guess, and may be green by chance: {why}."))
    }

    fn into_proposal(self, rivals: Vec<String>, follows_another: bool) -> Proposal {
        let rules: Vec<&str> = self.steps.iter().map(|step| step.rule).collect();
        let description = self.describe();
        Proposal {
            proposer: PROPOSER,
            long_shot: self.long_shot(follows_another),
            root_cause: self.steps.iter().map(|step| step.why.as_str()).collect::<Vec<_>>().join(" "),
            reason: format!("{}{} ({}).", description[..1].to_uppercase(), &description[1..], rules.join(", ")),
            edits: self.edits,
            rivals,
            ..Proposal::default()
        }
    }
}

impl Choice {
    pub fn summary(&self) -> Option<String> {
        Some(match self {
            Choice::Submit(proposal) if proposal.rivals.is_empty() => "One survived.".to_owned(),
            Choice::Submit(proposal) => format!("{} survived.", proposal.rivals.len() + 1),
            Choice::Undecided(edits) => {
                format!("These pass the journeys alike, and nothing tells which is right: {}.", edits.join("; or "))
            }
            Choice::Weak(edit) => format!("This passes the journeys, but may be a coincidence: {edit}."),
            Choice::Nothing => return None,
        })
    }
}

/// Takes the best survivor out of its list. A partial repair is kept for good, so a guess is not enough for one.
pub fn choose(survivors: &mut Vec<Survivor>, partial: &mut Vec<Survivor>, follows_another: bool) -> Choice {
    partial.retain(|survivor| !survivor.is_guess());
    let pool = if survivors.is_empty() { partial } else { survivors };
    pool.sort_by(|one, other| one.is_guess().cmp(&other.is_guess()).then(other.score().total_cmp(&one.score())));
    let Some(first) = pool.first() else { return Choice::Nothing };
    let equals = pool.iter().take_while(|s| s.is_guess() == first.is_guess() && s.score() >= EQUAL * first.score());
    let smallest = equals.enumerate().min_by_key(|(_, survivor)| survivor.size).map_or(0, |(at, _)| at);
    let best = pool.remove(smallest);
    let contested = |rival: &Survivor| rival.score() >= CLOSE * best.score() && rival.is_elsewhere_than(&best);
    if best.is_guess() && pool.iter().any(contested) {
        let rivals = pool.iter().filter(|rival| contested(rival));
        return Choice::Undecided(std::iter::once(&best).chain(rivals).map(Survivor::describe).collect());
    }
    if best.is_guess() && best.score() < WEAKEST_GUESS {
        return Choice::Weak(best.describe());
    }
    let is_part = |rival: &&Survivor| {
        rival
            .steps
            .iter()
            .flat_map(|step| &step.rewrite.0)
            .all(|change| best.steps.iter().any(|step| step.rewrite.0.contains(change)))
    };
    let rivals = pool.iter().filter(|rival| !is_part(rival)).map(Survivor::describe).collect();
    Choice::Submit(best.into_proposal(rivals, follows_another))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::builtin::rewrite::Rewrite;

    #[test]
    fn only_a_guess_that_came_late_or_after_another_is_a_long_shot() {
        let is_long_shot = |grounds, tries, follows_another| {
            let step = Candidate { rule: "", rewrite: Rewrite(Vec::new()), why: String::new(), grounds, score: 0.5 };
            Survivor { steps: vec![step], edits: Vec::new(), size: 1, tries }.long_shot(follows_another).is_some()
        };
        assert!(is_long_shot(Grounds::Guess, 77, false) && is_long_shot(Grounds::Guess, 3, true));
        assert!(!is_long_shot(Grounds::Guess, 3, false) && !is_long_shot(Grounds::Source, 77, true));
    }
}
