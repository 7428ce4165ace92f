//! The repaired outcome needs its action, and follows its input and its record.

use std::collections::BTreeSet;

use super::{Breach, Experiment, Known, message, numbers_in};
use crate::base::multiset::surplus;
use crate::data::journey::{Action, Step};
use crate::experiment::Setup;
use crate::experiment::entries::{Fit, MARKUP};
use crate::experiment::patch_text::{own_files, significant_digits};
use crate::experiment::script::Run;
use crate::experiment::seed::asserted_text;
use crate::experiment::variations::{Change, InputSource};
use crate::page::driver::MoveResult;
use crate::page::view::{Item, Kind, View};
use crate::page::words::{exact_tokens, has_digit, quote};

/// A text that was planted or unhidden is there without the click that should bring it.
pub fn needs_its_action(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (new, old) = (&experiment.patched, experiment.baseline.as_ref()?);
    if experiment.variation.change != Change::Dropped || !new.checks_hold || old.checks_hold {
        return None;
    }
    let (patch, (_, action)) = (&known.setup.patch, known.key_result(&known.seed.control)?);
    let text = asserted_text(&experiment.variation.script.checks[0].1);
    let is_planted = text.is_some_and(|text| patch.spells(text)) && patch.removed.is_empty();
    let is_unhidden =
        text.is_some_and(|text| old.start.holds(text) && !old.start.shows(text)) && action.stayed_on_document();
    let did = match action.did_nothing() {
        true => "shows the expected outcome all the same, and the step itself does nothing",
        false => "shows the expected outcome all the same",
    };
    let breach = Breach::new("the outcome does not need its action", &["early-outcome"], 0, did.into());
    (is_planted || is_unhidden || action.did_nothing()).then_some(breach)
}

/// Nor may it stand on a page that the journey passes before the click.
pub fn does_not_come_early(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (key, _) = known.key_result(&experiment.patched).filter(|_| experiment.variation.change == Change::None)?;
    let patch = &known.setup.patch;
    let text =
        asserted_text(known.seed.failed_action()?).filter(|text| patch.spells(text) && patch.removed.is_empty())?;
    let is_a_click = !known.seed.usual(&experiment.patched.results[key])?.is_navigation();
    let (at, ..) =
        experiment.pairs().take(key).find(|(_, old, new)| new.after.shows(text) && !old.after.shows(text))?;
    let did = format!("shows {} before the step that should bring it", quote(text));
    is_a_click.then(|| Breach::new("the outcome does not need its action", &["early-outcome"], at, did))
}

/// With "Ben" chosen in place of "Ann", the page that said "Ann" must not still say it. A switch goes back when it is
/// used twice, and typed markup stays text if the journey's did.
pub fn follows_its_input(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let breach = |at, did| {
        Some(Breach::new("the outcome does not follow its input", &["inputs", "constants", "escaping"], at, did))
    };
    let (at, result) = known.key_result(&experiment.patched)?;
    let usual = known.seed.usual(result)?;
    if experiment.variation.change == Change::Doubled {
        let is_switch = usual.made.acts.len() == 1 && usual.made.control()?.field.r#type == "checkbox";
        let is_stuck = result.after.is_unchanged_from(&usual.after) && !usual.after.is_unchanged_from(&usual.before);
        return breach(at, "does not go back when the switch does".into()).filter(|_| is_switch && is_stuck);
    }
    let input = experiment.input().filter(|input| input.source != InputSource::Password)?;
    if result.is_turned_down(Some(usual)) {
        return None;
    }
    if input.to.contains(MARKUP)
        && input.from.contains('<')
        && usual.after.shows(&input.from)
        && result.after.shows("l'été")
    {
        return breach(at, "turns other markup into elements".into()).filter(|_| !result.after.shows("<i>"));
    }
    let tokens = |text: &str| exact_tokens(text).into_iter().map(str::to_lowercase).collect::<BTreeSet<_>>();
    let mut only_own = tokens(&input.from);
    only_own.retain(|token| token.chars().count() >= 3 && !tokens(&input.to).contains(token));
    // A number may be a limit that the page states whatever is entered.
    let is_stated = |token: &str| result.before.shows(token) || !usual.is_taken();
    only_own.retain(|token| !has_digit(token) || !is_stated(token));
    only_own.retain(|token| known.setup.patch.writes(token));
    let shown = known.at_symptom(&experiment.patched)?;
    let stale = shown.iter().find(|text| !tokens(text).is_disjoint(&only_own))?;
    let is_unmoved = input.fit == Fit::Alike && Some(&shown) == known.at_symptom(&known.seed.control).as_ref();
    breach(at, format!("still shows {}", quote(stale))).filter(|_| is_unmoved)
}

/// A move that changes its own row of a list does so for any row, and not for one of its own choosing.
pub fn follows_its_record(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let input = experiment.input().filter(|input| input.source == InputSource::Record)?;
    let (at, result) = known.key_result(&experiment.patched).filter(|(at, _)| *at == 0)?;
    let usual = known.seed.usual(result)?;
    let [own, sibling] = [usual, result].map(|result| result.made.control().and_then(|control| control.item.clone()));
    let changed = changed_rows(result);
    let other = changed.first().filter(|_| sibling.is_some_and(|sibling| !changed.contains(&sibling)))?;
    let did = format!("changes {} in place of {}", quote(other), quote(&input.to));
    let breach = Breach::new("the outcome does not follow its record", &["inputs", "other-items"], at, did);
    (changed_rows(usual) == [own?]).then_some(breach)
}

/// The titles of the rows that a move took off its page or rewrote.
fn changed_rows(result: &MoveResult) -> Vec<String> {
    let rows = |view: &View| {
        let text_of = |item: &Item| {
            let blocks = view.blocks.iter().filter(|block| block.item.as_ref() == Some(item));
            blocks.map(|block| block.text.as_str()).collect::<Vec<_>>().join(" ")
        };
        view.lists().into_values().flatten().map(|item| (item.title.clone(), text_of(item))).collect::<Vec<_>>()
    };
    let changed = surplus(rows(&result.before), rows(&result.after), Clone::clone);
    changed.into_iter().filter(|_| result.before.url == result.after.url).map(|(title, _)| title).collect()
}

/// Where the baseline's value moves with an input or a second click, the candidate's must not stand still at what the patch spells out.
pub fn is_not_frozen(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (at, result) = known.key_result(&experiment.patched)?;
    let is_same_input = |other: &&Experiment| match (experiment.input(), other.input()) {
        (Some(ours), Some(theirs)) => ours.name == theirs.name,
        _ => experiment.variation.change == Change::Doubled && other.variation.change == Change::Doubled,
    };
    let family: Vec<&Experiment> =
        known.experiments.iter().filter(is_same_input).chain(known.experiments.first()).collect();
    let values = |slot: &str, run_of: fn(&Experiment) -> Option<&Run>| {
        let results = family
            .iter()
            .filter(|one| one.baseline.is_some())
            .filter_map(|one| Some(known.key_result(run_of(one)?)?.1));
        let blocks = results.flat_map(|result| &result.after.blocks).filter(|block| block.slot == slot);
        blocks.map(|block| numbers_in(&block.text)).collect::<BTreeSet<_>>()
    };
    let frozen = known.seed.symptom.iter().filter(|symptom| symptom.is_replacement()).find(|symptom| {
        let mut right_numbers =
            symptom.facts.iter().filter_map(|fact| fact.strip_prefix('-')).filter(|token| has_digit(token));
        let (old, new) =
            (values(&symptom.slot, |one| one.baseline.as_ref()), values(&symptom.slot, |one| Some(&one.patched)));
        // Patches write 0 and 1 for all sorts of reasons.
        let is_telling = |number: &str| !matches!(number, "0" | "1") || experiment.variation.change == Change::Doubled;
        right_numbers.any(|number| is_telling(number) && known.setup.patch.writes(number))
            && old.len() > 1
            && new.len() == 1
    });
    let (_, old, _) = experiment.pairs().find(|(index, ..)| *index == at)?;
    let frozen = frozen.filter(|frozen| {
        let mut in_slot = old.after.blocks.iter().filter(|block| block.slot == frozen.slot);
        result.after.shows(&frozen.expected_text) && in_slot.any(|block| block.text != frozen.actual_text)
    })?;
    let did = format!("shows {} in every case, where the value varies without the patch", quote(&frozen.expected_text));
    Some(Breach::new("a value is written into the patch", &["pinned-values", "pinned-text", "constants"], at, did))
}

/// A number that only the journey knows is not written into the patch: the one that it expects, or what was missing to it.
pub fn is_computed(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (at, _) = known.key_result(&experiment.patched).filter(|_| experiment.variation.change == Change::None)?;
    let Setup { patch, source, .. } = known.setup;
    // Putting one number right is what the repair of a mistyped price looks like.
    if patch.removed.iter().any(|token| significant_digits(token).len() > 1) {
        return None;
    }
    let is_unheard_of = |digits: &str| {
        let has_it = |text: &str| exact_tokens(text).into_iter().any(|token| significant_digits(token) == digits);
        !own_files(source).iter().any(|file| has_it(&file.text))
    };
    let written = known.seed.symptom.iter().find(|symptom| {
        let value = |sign: char| {
            let mut numbers = symptom.facts.iter().filter_map(|fact| fact.strip_prefix(sign));
            numbers.find_map(|number| number.replace(|c: char| !c.is_ascii_digit(), "").parse::<u64>().ok())
        };
        let gap = value('-').zip(value('+')).map(|(right, wrong)| right.abs_diff(wrong));
        let mut answers = value('-').into_iter().chain(gap).map(|answer| significant_digits(&answer.to_string()));
        answers.any(|digits| digits.len() >= 3 && patch.writes(&digits) && is_unheard_of(&digits))
    })?;
    let did = format!("shows {} by way of a number that is nowhere else in the project", quote(&written.expected_text));
    Some(Breach::new("a value is written into the patch", &["pinned-values", "pinned-text", "constants"], at, did))
}

/// A message that the app already had is copied to a place where nothing is done.
pub fn is_more_than_announced(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let run = &experiment.patched;
    let (at, action) = known.key_result(run).filter(|_| experiment.variation.change == Change::None)?;
    let text = asserted_text(known.seed.failed_action()?).filter(|text| known.setup.patch.spells(text))?;
    let is_entered = |step: &Step| matches!(&step.action, Action::Fill { value, .. } | Action::Select { value, .. } if text.contains(value));
    if known.seed.journey.steps.iter().any(is_entered) {
        return None;
    }
    let earlier = |again: &MoveResult| {
        let mut before_action = known.seed.control.moves()[..known.seed.key_move()].iter().rev();
        before_action.find(|earlier| earlier.after.url == again.after.url).map(|earlier| earlier.after.clone())
    };
    let mut revisited = run.revisits().iter().filter(|again| again.made.acts[0].action != Action::Reload).peekable();
    let is_as_before = revisited.peek().is_some()
        && revisited.all(|again| earlier(again).is_some_and(|earlier| again.after.blocks_not_in(&earlier).is_empty()));
    let count = |text_of_file: &str| text_of_file.matches(text).count();
    let is_copied = known.setup.patch.files.iter().any(|file| count(&file.after.text) > count(&file.before.text))
        && own_files(&known.setup.source).iter().any(|file| count(&file.text) > 0);
    let did = format!("says {}, and every page is as it was before", quote(text));
    let breach = Breach::new("the outcome is only announced", &["announcement", "sessions"], at, did);
    (is_as_before && is_copied && action.is_taken()).then_some(breach)
}

/// A form that posted, or was written to, must still send what was entered or make use of it.
pub fn is_sent(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (at, old, new) =
        experiment.pairs().filter(|_| experiment.variation.change == Change::None).find(|(_, old, new)| {
            let declares_post =
                old.made.control().is_some_and(|button| button.wiring.to_lowercase().contains(" post "));
            let form_of = |result: &MoveResult| result.made.control().and_then(|button| button.form.clone());
            let leaves_its_form =
                form_of(old).is_some() && new.made.control().is_some_and(|link| link.kind == Kind::Link);
            let has_stored = new.sent_a_write() || new.before.storage != new.after.storage;
            (old.sent_a_write() || declares_post || leaves_its_form)
                && !has_stored
                && !new.is_plainly_refused()
                && (new.is_taken() || !new.stayed_on_document())
        })?;
    // A search needs no write, and its results move with what is entered.
    let varied =
        known.experiments.iter().filter(|other| other.input().is_some_and(|input| input.source == InputSource::Typed));
    let mut results =
        varied.filter_map(|other| other.patched.moves().first()).filter(|result| result.made.key == new.made.key);
    let uses_input = results.any(|result| !result.was_held_back() && message(result) != message(new));
    let did = format!("sends nothing to the server on {}", old.made);
    (!uses_input).then(|| Breach::new("the form stores nothing", &["writes"], at, did))
}
