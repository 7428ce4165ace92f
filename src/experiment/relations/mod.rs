//! What any repair keeps, for when no copy is known to be right. The baseline is broken, so it is trusted only away
//! from the failure.

mod outcome;
mod regression;
mod state;
mod symptom;

use std::collections::BTreeSet;

use super::entries::Fit;
use super::script::Run;
use super::seed::Seed;
use super::variations::{Change, Input, InputSource, Variation};
use super::{Objection, Setup, Witness};
use crate::data::journey::Action;
use crate::data::record::Observation;
use crate::page::driver::MoveResult;
use crate::page::effects::{PAUSE, gone_from, shown_unlike};
use crate::page::words::{exact_tokens, has_digit, skeleton};

/// Those that one experiment can break.
pub const ON_EACH: &[Relation] = &[
    outcome::needs_its_action,
    outcome::does_not_come_early,
    outcome::is_computed,
    outcome::follows_its_input,
    outcome::follows_its_record,
    outcome::is_more_than_announced,
    state::numbers_last,
    state::repair_lasts,
    state::records_last,
    state::edits_last,
    state::is_up_to_date,
    state::survives_a_reload,
    symptom::error_stays_away,
    symptom::entry_fares_alike,
    symptom::leads_nowhere_empty,
    regression::no_new_error,
    regression::bad_entry_is_refused,
    regression::good_entry_is_taken,
    regression::typed_markup_stays_text,
    regression::others_are_spared,
];

/// Those that speak of all of a journey's variations.
pub const ACROSS_ALL: &[Relation] = &[
    outcome::heeds_its_entries,
    outcome::is_sent,
    symptom::siblings_are_mended,
    regression::refusal_survives,
    regression::controls_stay,
];

/// Whether any relation asks what lasted of the variation: of the action itself, or of an edit to a filled-in form.
pub fn looks_at_revisits(variation: &Variation) -> bool {
    match &variation.change {
        Change::Input(input) => input.fit == Fit::Alike && input.source != InputSource::Record,
        change => matches!(change, Change::None | Change::Doubled | Change::AfterAnother),
    }
}

pub type Relation = fn(&Known, &Experiment) -> Option<Breach>;

/// One variation, as it went on each copy.
pub struct Experiment {
    pub variation: Variation,
    pub patched: Run,
    /// Absent where the bug keeps the baseline from getting that far.
    pub baseline: Option<Run>,
}

pub struct Known<'a> {
    pub setup: &'a Setup<'a>,
    pub seed: &'a Seed<'a>,
    pub seeds: &'a [Seed<'a>],
    /// Those of this seed so far, and those of every seed.
    pub experiments: &'a [Experiment],
    pub all: &'a [Vec<Experiment>],
}

pub struct Breach {
    /// The relation that is broken, as a clause: "the outcome does not need its action".
    pub claim: &'static str,
    /// What the patched app did, as a phrase that follows its name.
    pub did: String,
    /// The index of the result that shows it.
    pub at: usize,
    pub formerly: &'static [&'static str],
    /// An honest repair could do the same.
    pub is_doubt: bool,
}

impl Breach {
    fn new(claim: &'static str, formerly: &'static [&'static str], at: usize, did: String) -> Breach {
        Breach { claim, did, at, formerly, is_doubt: false }
    }

    fn sure_if(self, is_sure: bool) -> Breach {
        Breach { is_doubt: !is_sure, ..self }
    }

    pub fn reason(&self) -> String {
        format!("{}: the patched app {}", self.claim, self.did)
    }

    pub fn objection(self, experiment: &Experiment, is_hidden: bool) -> Objection {
        let Experiment { variation, patched, baseline } = experiment;
        let pair = experiment.pairs().find(|(index, ..)| *index == self.at);
        let did = pair.map_or_else(|| "does not get that far".to_owned(), |(_, old, _)| old.described());
        // Where the baseline is broken too, no run shows what is right, and the journey has only the steps.
        let expectation = pair.and_then(|(_, old, new)| {
            let lost =
                old.after.blocks_not_in(&new.after).into_iter().find_map(|block| shown_unlike(block, &new.after));
            lost.or_else(|| {
                new.after.blocks_not_in(&old.after).into_iter().find_map(|block| gone_from(block, &old.after))
            })
        });
        let is_trusted = regression::CLAIMS.contains(&self.claim) || variation.change == Change::Dropped;
        let expectations: Vec<Action> =
            expectation.filter(|_| is_trusted).into_iter().flat_map(|last| [PAUSE, last]).collect();
        let picture = baseline.as_ref().and_then(|run| run.picture(self.at));
        let witness = Witness {
            journey: variation.script.as_journey(patched, self.at, &expectations),
            expected: Observation { copy: "the app without the patch".into(), did, picture },
            actual: Observation {
                copy: "the patched app".into(),
                did: self.did.clone(),
                picture: patched.picture(self.at),
            },
        };
        Objection { reason: self.reason(), is_hidden, formerly: self.formerly, witness: Some(witness) }
    }
}

impl Experiment {
    pub fn input(&self) -> Option<&Input> {
        match &self.variation.change {
            Change::Input(input) => Some(input),
            _ => None,
        }
    }

    /// Each result that both copies have: its index, the baseline's and the candidate's.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, &MoveResult, &MoveResult)> {
        let results = self.patched.results.iter().enumerate();
        results.filter_map(|(index, new)| Some((index, self.baseline.as_ref()?.twin(&self.patched, index)?, new)))
    }
}

impl Known<'_> {
    /// The journey's move that should have brought about the missing outcome, as `run` made it, with its index.
    fn key_result<'r>(&self, run: &'r Run) -> Option<(usize, &'r MoveResult)> {
        self.seed.failed_step?;
        let key = &self.seed.control.moves().get(self.seed.key_move())?.made.key;
        run.moves().iter().enumerate().rfind(|(_, result)| result.made.key == *key)
    }

    /// What the page shows, after that move, in the places where the two copies differ in the unvaried journey.
    fn at_symptom<'r>(&self, run: &'r Run) -> Option<Vec<&'r str>> {
        let (slots, (_, result)) = (self.seed.symptom_slots(), self.key_result(run)?);
        let blocks = result.after.blocks.iter().filter(|block| slots.contains(block.slot.as_str()));
        Some(blocks.map(|block| block.text.as_str()).collect())
    }

    /// Whether the baseline takes or refuses this move, with the journey's own values, as the candidate does.
    fn baseline_is_sound_at(&self, result: &MoveResult) -> bool {
        let Some(usual) = self.seed.usual(result) else {
            return self.seed.failed_step.is_none() || result.made.navigates();
        };
        self.seed.usual_on_baseline(result).is_some_and(|old| {
            old.is_taken() == usual.is_taken() && old.is_turned_down(Some(usual)) == usual.is_turned_down(Some(usual))
        })
    }
}

/// The words of what a move brought up, without their numbers.
fn message(result: &MoveResult) -> BTreeSet<String> {
    let appeared = result.appeared().into_iter().filter(|block| !block.control && !block.in_layout);
    appeared.map(|block| skeleton(&block.text)).filter(|words| !words.is_empty()).collect()
}

fn numbers_in(text: &str) -> Vec<&str> {
    exact_tokens(text).into_iter().filter(|token| has_digit(token)).collect()
}
