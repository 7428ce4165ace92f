//! Holds the candidate against the app as it last worked.
//!
//! Two copies speak for that. The `whole` last good revision lacks the author's intended changes, and the `reversal`
//! may have missed a second place of the same slip. So a difference counts when both show it, or when the whole
//! revision shows it and it looks like the failure itself.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::performer::Performer;
use super::script::{Outcome, Run, Script};
use super::seed::Seed;
use super::variations::mix::Mix;
use super::{Objection, Setup, Witness};
use crate::compare::difference::{Difference, Tolerance};
use crate::compare::wording::Wording;
use crate::data::journey::Action;
use crate::data::patch::Overwrite;
use crate::data::record::Observation;
use crate::history::Reference;
use crate::page::driver::MoveResult;
use crate::page::view::View;
use crate::page::words::has_digit;
use crate::trial::Subject;

pub struct Standard<'a> {
    setup: &'a Setup<'a>,
    revision: &'a str,
    /// See [`Reference::is_coarse`].
    is_coarse: bool,
    whole: Good<'a>,
    /// Absent where the breaking change is all that changed.
    reversal: Option<Good<'a>>,
    /// Slots and facts in which the whole revision differs from the reversal too.
    intended: BTreeSet<(String, BTreeSet<String>)>,
    /// Slots in which the baseline too says more than the reference, and whether that is the author's doing. If not, it
    /// is the failure.
    extended: BTreeMap<String, bool>,
    /// Values in which the patched app differs from the whole revision only.
    pub risks: Vec<String>,
    /// What no comparison with the good revision can show of a patch that is the reversal.
    pub blind_spot: Option<String>,
    /// The first difference that is not the patch's doing, nor the patch's to mend.
    pub other_fault: Option<String>,
}

struct Good<'a> {
    overwrites: &'a [Overwrite],
    /// Started when it is first needed. The error says why it did not start.
    copy: Option<Result<Subject, String>>,
    tolerance: Tolerance,
}

pub enum Held {
    Alike,
    /// At the result of this index.
    Differs(Box<Objection>, usize),
    /// The reference could not run the script.
    Unknown(String),
    /// The copies differed, and a run that would have told whether that counts could not be made.
    Unsettled(String),
}

/// A difference, and the index of the candidate's result that has it.
type Found = (usize, Difference);

/// How the candidate's run compares with one good copy's.
struct Comparison {
    run: Run,
    found: Vec<Found>,
    /// Whether the good copy made every move that the candidate made.
    is_complete: bool,
}

impl<'a> Standard<'a> {
    pub fn new(setup: &'a Setup<'a>, reference: &'a Reference) -> Standard<'a> {
        let good = |overwrites| Good::new(setup, overwrites);
        let is_all = reference.reversal.len() == reference.whole.len()
            && reference.reversal.iter().all(|file| reference.whole.contains(file));
        let mut whole = good(&reference.whole);
        if !is_all {
            // A reworded message may also be the wrong message. The reversal has the author's wording, and can tell.
            whole.tolerance = Tolerance::default();
        }
        let is_reversal = setup.candidate.patch().overwrites().iter().all(|file| reference.reversal.contains(file));
        let blind_spot = (reference.is_in_release && is_reversal).then(|| {
            format!(
                "The patch takes back part of a release, and with it whatever those lines were written for. The proof \
                 cannot notice that, since {} lacks it too. Find out what they were for.",
                reference.revision
            )
        });
        Standard {
            setup,
            blind_spot,
            revision: &reference.revision,
            is_coarse: reference.is_coarse,
            whole,
            reversal: (!is_all).then(|| good(&reference.reversal)),
            intended: BTreeSet::new(),
            extended: BTreeMap::new(),
            risks: Vec::new(),
            other_fault: None,
        }
    }

    /// Whether the patch brings back the last good revision's very files.
    pub fn is_restored(&self) -> bool {
        let own = self.setup.candidate.patch().overwrites();
        own.len() == self.whole.overwrites.len() && own.iter().all(|file| self.whole.overwrites.contains(file))
    }

    /// Runs the script on the whole revision, which can be done while the candidate runs it.
    pub async fn first_run(&mut self, performer: &Performer<'_>, script: &Script) -> Result<Result<Run, String>> {
        self.whole.perform(self.setup, performer, script).await
    }

    /// Lets the mix choose its moves on the whole revision, which `first_run` has started.
    pub async fn improvise(&self, performer: &Performer<'_>, mix: &mut Mix<'_>) -> Result<Option<Run>> {
        let Some(Ok(copy)) = &self.whole.copy else { return Ok(None) };
        Ok(performer.improvise(mix, copy).await?.run().ok())
    }

    fn tolerances(&mut self) -> impl Iterator<Item = &mut Tolerance> {
        std::iter::once(&mut self.whole).chain(&mut self.reversal).map(|copy| &mut copy.tolerance)
    }

    /// The unvaried journey passes on both copies, so text that only one of them has at all, away from the failure, was
    /// added or retired by the author.
    pub fn learn_intended(&mut self, seed: &Seed, good: &Run) {
        let (asserted, symptom) = (seed.asserted_texts(), seed.symptom_slots());
        let added_by_failure = seed.symptom.iter().filter(|symptom| symptom.is_addition);
        self.extended.extend(added_by_failure.map(|symptom| (symptom.slot.clone(), false)));
        let tolerance = &self.reversal.as_ref().unwrap_or(&self.whole).tolerance;
        let mut intended = Vec::new();
        for (expected, actual) in good.moves().iter().zip(seed.control.moves()) {
            for Difference { slot, facts, expected_text, actual_text, .. } in
                tolerance.in_views(&expected.after, &actual.after)
            {
                let is_in = |view: &View| view.blocks.iter().any(|block| block.slot == slot);
                let on_baseline = seed.usual_on_baseline(actual).map(|usual| is_in(&usual.after));
                let is_added = facts.iter().all(|fact| fact.starts_with('+'))
                    && (!expected_text.is_empty() || !is_in(&expected.after))
                    && !asserted.iter().any(|text| actual_text.contains(text))
                    && on_baseline == Some(true);
                let is_retired = !is_in(&actual.after)
                    && !has_digit(&expected_text)
                    && tolerance.expected_wording.explains(&expected_text, &actual.after)
                    && on_baseline != Some(true);
                if (is_added || is_retired) && !symptom.contains(slot.as_str()) {
                    intended.push(slot);
                }
            }
        }
        for tolerance in self.tolerances() {
            tolerance.asserted.extend(asserted.iter().cloned());
            tolerance.intended.extend(intended.iter().cloned());
        }
    }

    /// A difference counts only if it shows again when both copies run the script once more.
    pub async fn hold(
        &mut self,
        performer: &Performer<'_>,
        seed: &Seed<'_>,
        script: &Script,
        patched: &Run,
        good: Result<Run, String>,
    ) -> Result<Held> {
        let had_its_say = good.as_ref().is_ok_and(|good| good.made >= patched.made);
        let (first, suspects) = match self.suspects(performer, seed, script, patched, good).await? {
            Ok(found) => found,
            Err(why) if had_its_say => return Ok(Held::Unsettled(why)),
            Err(why) => return Ok(Held::Unknown(why)),
        };
        if suspects.is_empty() {
            return Ok(Held::Alike);
        }
        // The first suspect may turn out to be a time or an id.
        let script = Script { pictures_at: suspects.iter().map(|(index, _)| *index).collect(), ..script.clone() };
        let setup = self.setup;
        let (again, good) =
            tokio::try_join!(performer.perform(&script, setup.candidate), self.first_run(performer, &script))?;
        let again = match again.run() {
            Ok(again) => again,
            Err(why) => return Ok(Held::Unsettled(why)),
        };
        let runs = [(Some(patched), Some(&again)), (Some(&first), good.as_ref().ok())];
        for (one, other) in runs.into_iter().filter_map(|(one, other)| one.zip(other)) {
            for tolerance in self.tolerances() {
                one.views().zip(other.views()).for_each(|(one, other)| tolerance.learn_volatile(one, other));
            }
        }
        let (good, repeated) = match self.suspects(performer, seed, &script, &again, good).await? {
            Ok(found) => found,
            Err(why) => return Ok(Held::Unsettled(why)),
        };
        let was_seen =
            |(at, now): &Found| suspects.iter().any(|(then_at, then)| then_at == at && then.facts == now.facts);
        let mut confirmed: Vec<Found> = repeated.into_iter().filter(was_seen).collect();
        if script.is_improvised && !setup.is_guess && !confirmed.is_empty() {
            Box::pin(self.set_aside_other_fault(performer, seed, &script, &good, &mut confirmed)).await?;
        }
        let Some((index, difference)) = confirmed.into_iter().next() else { return Ok(Held::Alike) };

        let reason =
            format!("the patched app {}, where the app as it last worked {}", difference.actual, difference.expected);
        let witness = Witness {
            journey: script.as_journey(&again, index, &difference.expectations),
            expected: Observation {
                copy: format!("the app as it worked at {}", self.revision),
                did: difference.expected,
                picture: good.picture(index),
            },
            actual: Observation {
                copy: "the patched app".into(),
                did: difference.actual,
                picture: again.picture(index),
            },
        };
        let objection = Objection { reason, is_hidden: seed.journey.hidden, formerly: &[], witness: Some(witness) };
        Ok(Held::Differs(Box::new(objection), index))
    }

    /// A mix strays far from the journey, where it may meet another fault than the one that the patch is for. That is so
    /// if the baseline goes wrong at that move in the same way, and not where the failure showed. It is then a risk.
    async fn set_aside_other_fault(
        &mut self,
        performer: &Performer<'_>,
        seed: &Seed<'_>,
        script: &Script,
        good: &Run,
        found: &mut Vec<Found>,
    ) -> Result<()> {
        let Some((first, difference)) = found.first().cloned() else { return Ok(()) };
        let at_first = || found.iter().filter(|(index, _)| *index == first).map(|(_, one)| one);
        if seed.journey.hidden || at_first().any(|one| is_at_the_failure(one, seed)) {
            return Ok(());
        }
        let Some((baseline, unpatched)) = self.on_baseline(performer, seed, script, good).await? else { return Ok(()) };
        if at_first().all(|one| is_among(first, one, &unpatched)) {
            let (Difference { actual, expected, .. }, revision) = (difference, self.revision);
            let made = &baseline.results[first].made;
            self.other_fault.get_or_insert(format!(
                "Another fault may be left. In a mix, after {made}, the app {actual} with and without the patch, and at \
                 {revision} it {expected}."
            ));
            // From here on the copies are in different states.
            found.clear();
        }
        Ok(())
    }

    /// The script's run on the baseline, and how that differs from `good`.
    async fn on_baseline(
        &self,
        performer: &Performer<'_>,
        seed: &Seed<'_>,
        script: &Script,
        good: &Run,
    ) -> Result<Option<(Run, Vec<Found>)>> {
        let Outcome::Made(baseline) = performer.perform(script, self.setup.lab.baseline()).await? else {
            return Ok(None);
        };
        let found = self.whole.compare(good.clone(), &baseline, seed, script).found;
        Ok(Some((*baseline, found)))
    }

    /// The differences that count, with the run of the good copy that shows them. The reversal may have taken back a new
    /// column together with the slip beside it, so what the baseline adds as well is left out. A coarse one has taken back
    /// much more, so all that the baseline shows as well is left out, unless it is where the failure showed.
    async fn suspects(
        &mut self,
        performer: &Performer<'_>,
        seed: &Seed<'_>,
        script: &Script,
        patched: &Run,
        good: Result<Run, String>,
    ) -> Result<Result<(Run, Vec<Found>), String>> {
        let (run, mut found) = match self.differences(performer, seed, script, patched, good).await? {
            Ok(found) => found,
            Err(why) => return Ok(Err(why)),
        };
        let is_lenient = self.is_coarse && !self.setup.is_guess && !seed.journey.hidden;
        let needs_baseline = |one: &Difference| match is_lenient {
            true => !self.is_intended(one),
            false => one.is_addition && !self.extended.contains_key(&one.slot),
        };
        if found.iter().any(|(_, one)| needs_baseline(one))
            && let Some((_, shared)) = self.on_baseline(performer, seed, script, &run).await?
        {
            for (_, addition) in shared.iter().filter(|(_, one)| one.is_addition) {
                self.extended.entry(addition.slot.clone()).or_insert(true);
            }
            let is_old =
                |(index, one): &&Found| is_lenient && is_among(*index, one, &shared) && !is_at_the_failure(one, seed);
            for (_, Difference { slot, facts, actual, expected, .. }) in found.iter().filter(is_old) {
                self.intended.insert((slot.clone(), facts.clone()));
                self.other_fault.get_or_insert(format!(
                    "Too much has changed since {} to tell other faults from intended changes, so what differs with and \
                     without the patch was not held against it. For one, the app {actual}, and then it {expected}.",
                    self.revision
                ));
            }
        }
        found.retain(|(_, one)| !self.is_intended(one));
        Ok(Ok((run, found)))
    }

    fn is_intended(&self, difference: &Difference) -> bool {
        let Difference { slot, facts, is_addition, .. } = difference;
        (*is_addition && self.extended.get(slot) == Some(&true))
            || self.intended.contains(&(slot.clone(), facts.clone()))
    }

    /// Those that both good copies show, and those of the whole revision that look like the failure.
    async fn differences(
        &mut self,
        performer: &Performer<'_>,
        seed: &Seed<'_>,
        script: &Script,
        patched: &Run,
        good: Result<Run, String>,
    ) -> Result<Result<(Run, Vec<Found>), String>> {
        let whole = good.map(|run| self.whole.compare(run, patched, seed, script));
        let whole = whole.map(|mut whole| {
            whole.found.retain(|(_, found)| !self.is_intended(found));
            whole
        });
        let Some(reversal) = &mut self.reversal else { return Ok(whole.map(|whole| (whole.run, whole.found))) };
        let whole = match whole {
            Ok(whole) if whole.is_complete => whole,
            _ => return reversal.alone(self.setup, performer, seed, script, patched).await,
        };
        if whole.found.is_empty() {
            return Ok(Ok((whole.run, Vec::new())));
        }
        let narrow = match reversal.perform(self.setup, performer, script).await? {
            Ok(run) => reversal.compare(run, patched, seed, script),
            Err(why) => return Ok(Err(why)),
        };
        let mut counted = Vec::new();
        for (index, found) in whole.found {
            let is_shared = narrow.found.iter().any(|(at, other)| *at == index && other.overlaps(&found));
            if is_shared || is_like_the_failure(&found, seed) {
                counted.push((index, found));
                continue;
            }
            if !found.changed_numbers().is_empty() && self.risks.is_empty() && !seed.journey.hidden {
                let (Difference { actual, expected, .. }, revision) = (&found, self.revision);
                self.risks.push(format!(
                    "The patched app {actual}, and at {revision} it {expected}. Check that this was meant."
                ));
            }
            if !found.slot.is_empty() {
                self.intended.insert((found.slot, found.facts));
            }
        }
        Ok(Ok((whole.run, counted)))
    }
}

fn is_among(index: usize, difference: &Difference, others: &[Found]) -> bool {
    others.iter().any(|(at, other)| *at == index && difference.facts.is_subset(&other.facts))
}

fn is_at_the_failure(found: &Difference, seed: &Seed) -> bool {
    is_like_the_failure(found, seed) || seed.symptom.iter().any(|symptom| symptom.slot == found.slot)
}

/// The same error, the same wrong value for the same right one, or a wrong number in the same place.
fn is_like_the_failure(found: &Difference, seed: &Seed) -> bool {
    seed.symptom.iter().any(|symptom| {
        let is_error = symptom.slot.is_empty() && !symptom.facts.iter().any(|fact| fact.starts_with("taken"));
        let (ours, theirs) = (found.changed_numbers(), symptom.changed_numbers());
        let is_same = symptom.facts == found.facts && (is_error || symptom.is_replacement());
        is_same || (!ours.is_empty() && !theirs.is_empty() && (ours == theirs || symptom.slot == found.slot))
    })
}

/// Whether the move opens an address that means something to the patched app alone: `?page=2` where the good copy links to
/// `?p=2`, or `?p=2` where the good copy's link of the same name has `?p=1`.
fn opens_address_of_its_own(result: &MoveResult, patched: &Run, good: &Run) -> bool {
    let Some(Action::Goto(address)) = result.made.acts.first().map(|act| &act.action) else { return false };
    let form = |address: &str| pattern!("=[^&]*").replace_all(address, "").into_owned();
    let links_alike = |run: &Run| {
        let mut links = run.views().flat_map(|view| &view.controls).filter_map(|control| control.href.as_deref());
        links.any(|link| form(link) == form(address))
    };
    let names = |run: &Run| -> BTreeSet<String> {
        let links = run.views().flat_map(|view| &view.controls).filter(|link| link.href.as_ref() == Some(address));
        links.map(|link| link.name.clone()).collect()
    };
    let (ours, theirs) = (names(patched), names(good));
    let is_renumbered = !ours.is_empty() && !theirs.is_empty() && ours.is_disjoint(&theirs);
    address.contains('=') && links_alike(patched) && (!links_alike(good) || is_renumbered)
}

impl<'a> Good<'a> {
    fn new(setup: &Setup, overwrites: &'a [Overwrite]) -> Good<'a> {
        let (good, patched) = (setup.source.with(overwrites), setup.source.with(&setup.candidate.patch().overwrites()));
        let paths: BTreeSet<&str> = good.changed_paths().chain(patched.changed_paths()).collect();
        let [ours, theirs] = [&good, &patched].map(|source| {
            paths.iter().filter_map(|path| source.file(path)).filter(|file| !file.is_minified()).collect::<Vec<_>>()
        });
        let mut tolerance = Tolerance::default();
        [tolerance.expected_wording, tolerance.actual_wording] = Wording::of_each(&ours, &theirs);
        Good { overwrites, copy: None, tolerance }
    }

    async fn perform(
        &mut self,
        setup: &Setup<'_>,
        performer: &Performer<'_>,
        script: &Script,
    ) -> Result<Result<Run, String>> {
        let copy = match &mut self.copy {
            Some(copy) => copy,
            unstarted => {
                let started = setup.lab.warm_copy(self.overwrites).await?;
                unstarted.insert(started.map_err(|failure| crate::trial::describe(&failure)))
            }
        };
        match copy {
            Ok(copy) => performer.perform(script, copy).await.map(Outcome::run),
            Err(why) => Ok(Err(why.clone())),
        }
    }

    /// For a script that needs something which the author has added since. The reversal may have taken back half of
    /// that, so it is believed only where the baseline agrees with it.
    async fn alone(
        &mut self,
        setup: &Setup<'_>,
        performer: &Performer<'_>,
        seed: &Seed<'_>,
        script: &Script,
        patched: &Run,
    ) -> Result<Result<(Run, Vec<Found>), String>> {
        let Comparison { run, mut found, .. } = match self.perform(setup, performer, script).await? {
            Ok(run) => self.compare(run, patched, seed, script),
            Err(why) => return Ok(Err(why)),
        };
        if !found.is_empty()
            && let Outcome::Made(baseline) = performer.perform(script, setup.lab.baseline()).await?
        {
            let shared = self.compare(run.clone(), &baseline, seed, script).found;
            let is_shared = |at: &usize, one: &Difference| {
                shared.iter().any(|(index, other)| index == at && other.facts == one.facts)
            };
            found.retain(|(at, one)| !is_shared(at, one));
        }
        Ok(Ok((run, found)))
    }

    fn compare(&self, run: Run, patched: &Run, seed: &Seed, script: &Script) -> Comparison {
        let mut found = Vec::new();
        // After both have refused an entry, each in its own way, only what lasts can be compared.
        let mut have_parted = false;
        // What lasted is no guide where one copy got further than the other.
        let comparable = if run.went_like(patched) { &patched.results[..] } else { patched.moves() };
        for (index, actual) in comparable.iter().enumerate() {
            let Some(expected) = run.twin(patched, index) else { continue };
            if script.is_improvised && expected.failure.is_some() != actual.failure.is_some() {
                break;
            }
            let usual = seed.usual(actual);
            have_parted &= !matches!(actual.made.acts.first().map(|act| &act.action), Some(Action::Goto(_)));
            if !have_parted && !opens_address_of_its_own(actual, patched, &run) {
                found.extend(self.tolerance.differences(expected, actual, usual).into_iter().map(|one| (index, one)));
            }
            have_parted |= expected.is_turned_down(usual) && actual.is_turned_down(usual);
        }
        let is_owed = !have_parted && found.is_empty() && !script.is_improvised;
        if let Some(unmade) = run.moves().get(patched.made).filter(|result| is_owed && result.is_taken()) {
            let fact = format!("does not allow {}", script.moves[patched.made]);
            let expectations = unmade.made.actions().collect();
            let difference = Difference {
                facts: [fact.clone()].into(),
                expected: unmade.described(),
                actual: fact,
                expectations,
                ..Difference::default()
            };
            found.push((patched.made.saturating_sub(1), difference));
        }
        let is_complete =
            run.made >= patched.made && (run.checks_hold || !patched.checks_hold || script.moves.len() == 1);
        Comparison { run, found, is_complete }
    }
}
