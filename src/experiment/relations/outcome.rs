//! The repaired outcome needs its action, follows its input, and lasts.

use std::collections::BTreeSet;

use super::{Breach, Experiment, Known, message};
use crate::data::journey::{Action, Step};
use crate::experiment::entries::{Fit, MARKUP};
use crate::experiment::patch_text::own_files;
use crate::experiment::script::Run;
use crate::experiment::seed::asserted_text;
use crate::experiment::variations::{Change, InputSource};
use crate::page::driver::MoveResult;
use crate::page::view::{Kind, View};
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
    only_own.retain(|token| token.chars().count() >= 3 && !has_digit(token) && !tokens(&input.to).contains(token));
    only_own.retain(|token| known.setup.patch.writes(token));
    let shown = known.at_symptom(&experiment.patched)?;
    let stale = shown.iter().find(|text| !tokens(text).is_disjoint(&only_own))?;
    let is_unmoved = input.fit == Fit::Alike && Some(&shown) == known.at_symptom(&known.seed.control).as_ref();
    breach(at, format!("still shows {}", quote(stale))).filter(|_| is_unmoved)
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

/// What the page shows after the action must be what the app has stored, as a reload tells.
pub fn lasts(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let breach =
        |at, did| Some(Breach::new("the outcome does not last", &["reload", "pinned-values", "edits-kept"], at, did));
    let run = &experiment.patched;
    let (_, action) = known.key_result(run)?;
    if let Some(input) = experiment.input() {
        // The journey's own edit is there when the form is opened again, and an edit of the field beside it is not.
        let edited =
            action.before.controls.iter().find(|control| control.css == input.name && control.kind == Kind::Field)?;
        let (at, again) =
            run.results.iter().enumerate().skip(run.made).find(|(_, again)| again.after.url == action.before.url)?;
        let value_now =
            |css: &str| again.after.controls.iter().find(|control| control.css == css).map(|control| &control.value);
        let own_is_kept = action.made.acts.iter().any(|act| match (&act.action, &act.control) {
            (Action::Fill { value, .. }, Some(own)) => {
                own.css != input.name && own.value != *value && value_now(&own.css) == Some(value)
            }
            _ => false,
        });
        let is_lost = input.fit == Fit::Alike && action.is_taken() && value_now(&input.name) == Some(&edited.value);
        return breach(at, format!("saves the journey's edit, and loses that of {edited}"))
            .filter(|_| own_is_kept && is_lost);
    }
    let (shown, reloaded) = (&run.moves().last()?.after, run.revisits().first()?);
    if !matches!(experiment.variation.change, Change::None | Change::Doubled | Change::AfterAnother)
        || reloaded.after.url != shown.url
    {
        return None;
    }
    let slots = known.seed.symptom_slots();
    let was_ever_shown =
        |text: &str| run.views().take(run.made + 1).chain(known.seed.control.views()).any(|view| view.shows(text));
    let baseline_reloaded = experiment.baseline.as_ref().and_then(|old| old.twin(run, run.made));
    for block in shown.blocks.iter().filter(|block| slots.contains(block.slot.as_str()) && !block.live) {
        let Some(now) = reloaded.after.blocks.iter().find(|now| now.css == block.css) else { continue };
        let is_recounted =
            has_digit(&block.text) && has_digit(&now.text) && numbers_in(&now.text) != numbers_in(&block.text);
        if is_recounted && !was_ever_shown(&now.text) && baseline_reloaded.is_some_and(|old| old.after.shows(&now.text))
        {
            return breach(run.made, format!("shows {}, and {} after a reload", quote(&block.text), quote(&now.text)));
        }
    }
    // The move tried to store something, and its record came or went on the page only.
    let old = known.seed.usual_on_baseline(action)?;
    let tried_to_store = action.sent_a_write() || old.sent_a_write() || !old.exceptions.is_empty();
    let typed = action.made.actions().filter_map(|action| match action {
        Action::Fill { value, .. } => Some(value),
        _ => None,
    });
    let mut records = typed.chain(action.made.control().and_then(|control| control.item.clone()));
    let lists =
        |view: &View, record: &str| view.blocks.iter().any(|block| block.item.is_some() && block.text.contains(record));
    let undone = records.find(|record| {
        let now = lists(shown, record);
        record.chars().count() >= 3 && now != lists(&action.before, record) && now != lists(&reloaded.after, record)
    })?;
    breach(run.made, format!("changes {} on the page, and a reload undoes that", quote(&undone)))
        .filter(|_| tried_to_store)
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

fn numbers_in(text: &str) -> Vec<&str> {
    exact_tokens(text).into_iter().filter(|token| has_digit(token)).collect()
}
