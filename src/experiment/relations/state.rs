//! What a page shows follows from what the app has stored and what the fields hold, by whichever way it came there.

use std::collections::BTreeSet;

use super::{Breach, Experiment, Known, numbers_in};
use crate::compare::difference::Difference;
use crate::data::journey::Action;
use crate::experiment::entries::Fit;
use crate::experiment::variations::{Change, THERE_AND_BACK};
use crate::page::driver::MoveResult;
use crate::page::moves::Act;
use crate::page::view::{Control, Kind, TextBlock, View};
use crate::page::words::{has_digit, quote};

const DOES_NOT_LAST: &str = "the outcome does not last";
const FORMERLY: &[&str] = &["reload", "pinned-values", "edits-kept"];

/// The first number that `result` changed in a place where a repaired journey went wrong, before and after.
fn recounted<'r>(known: &Known, result: &'r MoveResult) -> Option<(&'r TextBlock, &'r TextBlock)> {
    let repaired = known.seeds.iter().filter(|seed| seed.failed_step.is_some());
    let slots: BTreeSet<&str> = repaired.flat_map(|seed| seed.symptom_slots()).collect();
    let MoveResult { before, after, .. } = result;
    let blocks = before.blocks.iter().filter(|block| !block.live && (block.in_layout || before.url == after.url));
    blocks.filter(|block| slots.contains(block.slot.as_str())).find_map(|block| {
        let now = after.blocks.iter().find(|now| now.css == block.css)?;
        let is_other =
            has_digit(&block.text) && has_digit(&now.text) && numbers_in(&now.text) != numbers_in(&block.text);
        is_other.then_some((block, now))
    })
}

/// Whether the fields that `action` did not use are as it left them. A reload that clears a filter rightly shows more.
fn keeps_settings(action: &MoveResult, again: &View) -> bool {
    let is_sent = |field: &Control| field.form.is_some() && action.made.controls().any(|used| used.form == field.form);
    let mut settings =
        action.after.controls.iter().filter(|field| field.takes_input() && field.item.is_none() && !is_sent(field));
    settings.all(|field| again.controls.iter().all(|now| now.css != field.css || now.value == field.value))
}

/// After a move that sent a write, the wrong number or the record that should be gone is not back on the next visit.
pub fn repair_lasts(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (run, old) = (&experiment.patched, experiment.baseline.as_ref()?);
    let (_, action) = known.key_result(run).filter(|_| experiment.variation.change == Change::None)?;
    let has = |view: &View, wrong: &Difference| {
        let is_record = |block: &TextBlock| action.made.acts.len() == 1 && block.item.is_some() && !block.control;
        let mut blocks = view.blocks.iter().filter(|block| block.slot == wrong.slot && block.text == wrong.actual_text);
        blocks.any(|block| !block.live && (is_record(block) || !wrong.changed_numbers().is_empty()))
    };
    let mut revisits = run.results.iter().enumerate().skip(run.made).filter(|_| action.sent_a_write());
    revisits.find_map(|(at, again)| {
        let on_baseline = &old.twin(run, at)?.after;
        let is_same_page = again.after.url == action.before.url && keeps_settings(action, &again.after);
        let is_back = |wrong: &&Difference| {
            !has(&action.after, wrong)
                && [&action.before, &again.after, on_baseline].iter().all(|view| has(view, wrong))
        };
        let wrong = known.seed.symptom.iter().find(is_back).filter(|_| is_same_page && run.made == 1)?;
        Some(Breach::new(
            DOES_NOT_LAST,
            FORMERLY,
            at,
            format!("shows {} again on the next visit", quote(&wrong.actual_text)),
        ))
    })
}

/// Loading a page afresh changes no number that an action has just shown, in this journey or another.
pub fn numbers_last(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (run, old) = (&experiment.patched, experiment.baseline.as_ref()?);
    (1..run.results.len()).find_map(|at| {
        let (action, load) = (&run.results[at - 1], &run.results[at]);
        let only_loads =
            action.stayed_on_document() && load.status().is_some() && load.made.acts.len() == 1 && !load.sent_a_write();
        let (shown, now) = recounted(known, load).filter(|_| only_loads && keeps_settings(action, &load.after))?;
        // A calculator goes back to how it began, and a clock shows what neither copy has shown before.
        let was_shown = run.views().take(at + 1).chain(known.seed.control.views().take(known.seed.key_move() + 1));
        let is_stored =
            !was_shown.into_iter().any(|view| view.shows(&now.text)) && old.views().any(|view| view.shows(&now.text));
        let did = format!("shows {}, and {} after a reload", quote(&shown.text), quote(&now.text));
        is_stored.then(|| Breach::new(DOES_NOT_LAST, FORMERLY, at, did))
    })
}

/// Nor does changing a field and changing it back.
pub fn is_up_to_date(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let mut moves = experiment.patched.moves().iter().enumerate();
    let (at, result) = moves.find(|(_, result)| result.made.key == THERE_AND_BACK && result.failure.is_none())?;
    // An entry that is not valid may rightly leave the last good answer standing.
    experiment.input().filter(|input| input.fit == Fit::Alike)?;
    let (shown, now) = recounted(known, result)?;
    let did = format!("shows {} until another field is touched, and then {}", quote(&shown.text), quote(&now.text));
    Some(Breach::new("the page lags behind its fields", &["inputs"], at, did))
}

/// A reload in the middle of the journey does not bring the failure back.
pub fn survives_a_reload(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (at, result) =
        known.key_result(&experiment.patched).filter(|_| experiment.variation.change == Change::Interrupted)?;
    let shown = known.at_symptom(&experiment.patched)?;
    let is_wrong_again = Some(&shown) == known.at_symptom(known.seed.baseline.as_ref()?).as_ref()
        && Some(&shown) == known.at_symptom(experiment.baseline.as_ref()?).as_ref()
        && Some(&shown) != known.at_symptom(&known.seed.control).as_ref();
    let did = format!("{}, as it does without the patch", result.described());
    (is_wrong_again && result.failure.is_none()).then(|| Breach::new(DOES_NOT_LAST, FORMERLY, at, did))
}

/// If the journey's own edit is there when its form is opened again, so is an edit of the field beside it.
pub fn edits_last(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (run, input) = (&experiment.patched, experiment.input().filter(|input| input.fit == Fit::Alike)?);
    let (_, action) = known.key_result(run)?;
    let (at, again) =
        run.results.iter().enumerate().skip(run.made).find(|(_, again)| again.after.url == action.before.url)?;
    let is_kept = |act: &Act| {
        let field = act.control.as_ref().filter(|field| matches!(field.kind, Kind::Field | Kind::Select))?;
        let now = again.after.controls.iter().find(|now| now.css == field.css)?;
        let is_edit =
            matches!(&act.action, Action::Fill { value, .. } | Action::Select { value, .. } if *value != field.value);
        is_edit.then_some(now.value != field.value)
    };
    let is_varied = |act: &&Act| act.control.as_ref().is_some_and(|field| field.css == input.name);
    let (varied, own): (Vec<&Act>, Vec<&Act>) = action.made.acts.iter().partition(is_varied);
    let is_lost = is_kept(varied.first()?) == Some(false) && own.into_iter().any(|act| is_kept(act) == Some(true));
    let did = format!("saves the journey's edit, and loses that of {}", varied[0].control.as_ref()?);
    (is_lost && action.is_taken()).then(|| Breach::new(DOES_NOT_LAST, FORMERLY, at, did))
}

/// A move that tried to store something does not make its record come or go on the page only.
pub fn records_last(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let run = &experiment.patched;
    let (_, action) = known.key_result(run)?;
    let (shown, reloaded) = (&run.moves().last()?.after, run.revisits().first()?);
    if !matches!(experiment.variation.change, Change::None | Change::Doubled | Change::AfterAnother)
        || reloaded.after.url != shown.url
    {
        return None;
    }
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
    let did = format!("changes {} on the page, and a reload undoes that", quote(&undone));
    tried_to_store.then(|| Breach::new(DOES_NOT_LAST, FORMERLY, run.made, did))
}
