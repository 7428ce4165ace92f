//! Puts a green patch to the test by running things: `vary_journey`, and `vary_patch`.
//!
//! Each journey is a `seed`, from whose pages `variations` are derived. With a `reference`, the patched app must do
//! what that does. Without one, it must keep the `relations` that any repair keeps. Nothing here reads the meaning of a
//! word on a page.

mod clues;
mod entries;
mod patch_text;
mod performer;
mod reference;
mod relations;
mod script;
mod seed;
mod tours;
mod variations;
mod vary_journey;
mod vary_patch;

use std::collections::BTreeSet;

use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::record::Observation;
use crate::history::Reference;
use crate::ledger::Ledger;
use crate::page::words::path_pattern;
use crate::source::Source;
use crate::trial::{Candidate, Lab};

pub use patch_text::{PatchText, PatchedFile};
pub use tours::{Itinerary, Tour};
pub use vary_journey::{Varied, vary_journey};
pub use vary_patch::vary_patch;

/// A patch that has turned its journeys green.
pub struct Setup<'a> {
    pub lab: &'a Lab,
    pub ledger: &'a Ledger,
    pub candidate: &'a Candidate,
    /// The project without the patch.
    pub source: Source,
    pub patch: PatchText<'a>,
    pub reference: Option<&'a Reference>,
    /// Nobody has reasoned about the patch.
    pub is_guess: bool,
    /// The names of the journeys that the patch repairs.
    pub targets: &'a [String],
    /// One run of every journey on the baseline, and one on the candidate.
    pub before: &'a [JourneyResult],
    pub after: &'a [JourneyResult],
}

/// What an experiment showed.
#[derive(Default)]
pub struct Report {
    /// One short line for each thing that was run.
    pub tried: Vec<String>,
    pub objections: Vec<Objection>,
    /// What an author may know to be harmless. A guess has no author, so it stays unproved.
    pub doubts: Vec<String>,
    pub risks: Vec<String>,
    /// Why the experiment could not be made.
    pub unknown: Option<String>,
}

/// A reason to refuse the patch.
pub struct Objection {
    /// One sentence.
    pub reason: String,
    /// It was met in a hidden journey, so a proposer may not hear of it.
    pub is_hidden: bool,
    /// The probes of proofloop 0.1 that made the same objection. Waiving one of them waives this.
    pub formerly: &'static [&'static str],
    pub witness: Option<Witness>,
}

/// The run that an objection rests on.
pub struct Witness {
    pub journey: Journey,
    pub expected: Observation,
    pub actual: Observation,
}

impl Objection {
    /// The name in `proof.waive` that covers it, if any does.
    pub fn waiver<'w>(&self, probe: &str, waived: &'w [String]) -> Option<&'w String> {
        waived.iter().find(|name| *name == probe || self.formerly.contains(&name.as_str()))
    }
}

impl Setup<'_> {
    fn before_of(&self, name: &str) -> Option<&JourneyResult> {
        self.before.iter().find(|result| result.name == name)
    }
}

/// Counts the addresses that a journey shares with the `repaired` ones. The more, the likelier they share code.
pub fn nearness_to(repaired: &[&JourneyResult]) -> impl Fn(&JourneyResult) -> usize + use<> {
    let addresses = |result: &JourneyResult| -> BTreeSet<String> {
        result.requests.iter().map(|request| path_pattern(&request.url)).collect()
    };
    let theirs: BTreeSet<String> = repaired.iter().copied().flat_map(addresses).collect();
    move |result| addresses(result).intersection(&theirs).count()
}

fn add_once(sentences: &mut Vec<String>, sentence: String) {
    if !sentences.contains(&sentence) {
        sentences.push(sentence);
    }
}
