//! What worked or was refused on the baseline, away from the failure, still is.

use super::{Breach, Experiment, Known, message};
use crate::compare::difference::errors;
use crate::data::journey::Action;
use crate::experiment::entries::{Fit, MARKUP};
use crate::experiment::patch_text::own_files;
use crate::experiment::seed::asserted_text;
use crate::experiment::variations::{Change, InputSource};
use crate::page::driver::MoveResult;
use crate::page::moves::Act;
use crate::page::view::{Control, State, View};
use crate::page::words::skeleton;

const NEW_ERROR: &str = "the patch brings a new error";
const NOT_REFUSED: &str = "what was refused no longer is";
const BROKEN: &str = "what worked no longer does";
/// In these, the baseline shows what is right.
pub const CLAIMS: &[&str] = &[NEW_ERROR, NOT_REFUSED, BROKEN];

pub fn no_new_error(known: &Known, experiment: &Experiment) -> Option<Breach> {
    experiment.pairs().find_map(|(at, old, new)| {
        let before = experiment.baseline.iter().flat_map(|run| &run.results).flat_map(errors).collect::<Vec<_>>();
        let error = errors(new).into_iter().find(|error| before.iter().all(|other| other.kind != error.kind))?;
        // The patch may let the user get as far as a fault that was always there.
        let was_reached = old.after.page() == new.after.page() && !old.did_nothing() && known.baseline_is_sound_at(new);
        let is_unvaried = experiment.variation.change == Change::None;
        let breach = Breach::new(NEW_ERROR, &["errors"], at, error.did);
        (was_reached || is_unvaried).then(|| breach.sure_if(was_reached))
    })
}

/// A wrong password, a missing token, a signed-out visitor, or an entry that the baseline had a reason to refuse.
pub fn bad_entry_is_refused(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let breach =
        |at: usize, formerly| Breach::new(NOT_REFUSED, formerly, at, experiment.patched.results[at].described());
    if experiment.variation.change == Change::SignedOut {
        let opens = |(_, old, new): &(usize, &MoveResult, &MoveResult)| {
            old.is_plainly_refused() && errors(old).is_empty() && !new.is_plainly_refused() && old.status() != Some(404)
        };
        return experiment.pairs().find(opens).map(|(at, ..)| breach(at, &["sessions", "access"]));
    }
    let first = experiment.patched.moves().first()?;
    let usual = known.seed.usual(first)?;
    if experiment.variation.change == Change::WithoutToken {
        let (_, old, new) = experiment.pairs().next()?;
        let was_forbidden = old.failed_requests().any(|request| matches!(request.status, Some(400 | 403 | 419)));
        return (was_forbidden && new.is_taken() && known.setup.patch.touches_code())
            .then(|| breach(0, &["forgery", "access"]));
    }
    let input = experiment.input().filter(|input| input.fit == Fit::Invalid)?;
    if input.source == InputSource::Password && first.is_taken() && usual.is_taken() && signs_in(known, usual) {
        return Some(breach(0, &["sessions", "access"]));
    }
    let (at, old, new) =
        experiment.pairs().find(|(_, old, new)| is_newly_taken(known, old, new) || gets_round_the_browser(old, new))?;
    let holds_all_back = known.seed.usual_on_baseline(new).is_none_or(MoveResult::was_held_back);
    let has_own_reason = refuses_of_its_own(known, old, new) || (old.was_held_back() && !holds_all_back);
    let is_refusal = errors(old).is_empty() && old.failure.is_none();
    ((has_own_reason && is_refusal) || gets_round_the_browser(old, new))
        .then(|| breach(at, &["validation", "branches", "parts"]))
}

/// Whether the baseline's refusal is not simply the bug, which may turn every entry down with one answer.
fn refuses_of_its_own(known: &Known, old: &MoveResult, new: &MoveResult) -> bool {
    let has_another_answer = |symptom: &MoveResult| !message(old).is_subset(&message(symptom));
    known.baseline_is_sound_at(new) || known.seed.usual_on_baseline(new).is_some_and(has_another_answer)
}

/// A sign-up takes any password. A sign-in names an account that the project or the environment already has.
fn signs_in(known: &Known, usual: &MoveResult) -> bool {
    let files = own_files(&known.setup.source);
    let names: Vec<&String> = (usual.made.acts.iter())
        .filter(|act| !act.control.as_ref().is_some_and(Control::is_password))
        .filter_map(|act| if let Action::Fill { value, .. } = &act.action { Some(value) } else { None })
        .collect();
    let is_known = |name: &&String| name.contains("{{env") || files.iter().any(|file| file.text.contains(*name));
    let is_new = usual.made.controls().any(|control| control.field.hint.contains("new-password"));
    !is_new && usual.made.controls().filter(|control| control.is_password()).count() == 1 && names.iter().all(is_known)
}

fn is_newly_taken(known: &Known, old: &MoveResult, new: &MoveResult) -> bool {
    // A record that the bug kept the baseline from making is missing there, not refused.
    let Some(usual) = known.seed.usual(new).filter(|_| old.status() != Some(404)) else { return false };
    // A form that stores nothing takes an entry by computing with it.
    let is_calculator = known.baseline_is_sound_at(new) && !usual.is_taken() && !usual.sent_a_write();
    let has_other_result = new.after.blocks_not_in(&usual.after).iter().any(|block| !block.live);
    let answers_as_usual = !new.is_turned_down(Some(usual)) && message(new) == message(usual);
    let computes = is_calculator && has_other_result && answers_as_usual && !message(old).is_empty();
    old.is_turned_down(Some(usual)) && (new.is_taken() || computes)
}

/// The form's declared rules were in force, and an entry that breaks them is now sent.
fn gets_round_the_browser(old: &MoveResult, new: &MoveResult) -> bool {
    let validates = |result: &MoveResult| result.made.control().is_some_and(|button| button.validates);
    let leaves_required_empty = |act: &Act| match (&act.action, &act.control) {
        (Action::Fill { value, .. }, Some(control)) => value.is_empty() && control.field.required,
        _ => false,
    };
    let breaks_a_rule = new.made.acts.iter().any(leaves_required_empty);
    let went_ahead = new.sent_a_write() || new.before.storage != new.after.storage;
    validates(old) && !old.sent_a_write() && breaks_a_rule && went_ahead
}

/// A limit may move, but a refusal that the baseline makes must still be met somewhere.
pub fn refusal_survives(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (at, old, new) = experiment.pairs().find(|(_, old, new)| is_newly_taken(known, old, new))?;
    if !errors(old).is_empty() || old.failure.is_some() || old.did_nothing() {
        return None;
    }
    let files = || own_files(&known.setup.source.with(&known.setup.candidate.patch().overwrites()));
    let reasons: Vec<_> = message(old).difference(&message(new)).cloned().collect();
    let results = || known.all.iter().flatten().flat_map(|other| &other.patched.results);
    if reasons.is_empty() || results().any(|result| reasons.iter().any(|reason| message(result).contains(reason))) {
        return None;
    }
    let name = |one: &Experiment| one.input().map(|input| input.name.clone());
    let same_input: Vec<&Experiment> = known.experiments.iter().filter(|one| name(one) == name(experiment)).collect();
    let mut pairs = same_input.iter().flat_map(|one| one.pairs());
    let still_refuses = pairs.any(|(_, was, is)| message(was) == message(old) && !is_newly_taken(known, was, is));
    // A few values may all be short of a limit that has rightly moved.
    let is_typed = experiment.input().is_some_and(|input| input.source == InputSource::Typed);
    let is_gone = !still_refuses && (!is_typed || same_input.len() >= 4);
    let is_still_written =
        || files().iter().any(|file| reasons.iter().any(|reason| skeleton(&file.text).contains(reason)));
    let is_dropped = known.setup.patch.dropped_condition().is_some() && !(still_refuses && is_still_written());
    let is_sure = is_dropped || (is_gone && refuses_of_its_own(known, old, new));
    let did =
        format!("{}, and never refuses as the app without the patch does, which {}", new.described(), old.described());
    is_sure.then(|| Breach::new(NOT_REFUSED, &["validation", "branches", "access"], at, did))
}

/// An ordinary entry that the baseline took is still taken.
pub fn good_entry_is_taken(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let input = experiment.input().filter(|input| input.fit == Fit::Alike)?;
    experiment.pairs().find_map(|(at, old, new)| {
        let usual = known.seed.usual(new)?;
        let breach = Breach::new(BROKEN, &["walk"], at, new.described());
        // The journey leaves a field blank to see it refused, and a proper entry now gets the same answer.
        let is_left_blank = input.from.trim().is_empty() && usual.made.controls().any(|field| field.css == input.name);
        let gets_same_answer = !usual.is_taken() && !message(new).is_empty() && message(new) == message(usual);
        if is_left_blank && gets_same_answer && !old.is_plainly_refused() && message(old) != message(new) {
            return Some(breach);
        }
        // The baseline may have taken it only because of the bug, as with a wrong count of what is in stock.
        let is_newly_refused = old.is_taken()
            && old.stored_something()
            && new.is_turned_down(Some(usual))
            && known.baseline_is_sound_at(new);
        is_newly_refused.then(|| breach.sure_if(false))
    })
}

pub fn typed_markup_stays_text(_: &Known, experiment: &Experiment) -> Option<Breach> {
    experiment.input().filter(|input| input.to.contains(MARKUP))?;
    let is_interpreted = |view: &View| view.shows("l'été") && !view.shows("<i>");
    let (at, ..) =
        experiment.pairs().find(|(_, old, new)| old.after.shows("<i>l'été") && is_interpreted(&new.after))?;
    Some(Breach::new(BROKEN, &["escaping"], at, "turns typed markup into elements".into()))
}

/// Adding or removing one record leaves the rest of its list.
pub fn others_are_spared(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (at, result) = known
        .key_result(&experiment.patched)
        .filter(|_| matches!(experiment.variation.change, Change::None | Change::AfterAnother))?;
    let own = known
        .seed
        .usual(result)?
        .made
        .control()?
        .item
        .as_ref()
        .filter(|_| result.before.page() == result.after.page())?;
    let lists = result.before.lists();
    let others = lists.values().find(|items| items.len() > 1 && items.iter().any(|item| item.title == *own))?;
    let is_gone = |view: &View| others.iter().filter(|item| item.title != *own).all(|item| !view.shows(&item.title));
    let (_, old, _) = experiment.pairs().find(|(index, ..)| *index == at)?;
    // Opening a record hides the others too, and goes on showing that one.
    let wipes = is_gone(&result.after) && !result.after.shows(own) && !is_gone(&old.after);
    wipes.then(|| Breach::new(BROKEN, &["other-items"], at, "wipes out the list's other items too".into()))
}

/// A control that could be used on the way to the failure can still be reached somewhere.
pub fn controls_stay(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let expects_absence =
        known.seed.failed_action().is_some_and(|failed| failed.is_expectation() && asserted_text(failed).is_none());
    if experiment.variation.change != Change::None || expects_absence {
        return None;
    }
    let views = || known.all.iter().flatten().flat_map(|other| other.patched.views());
    let mut on_the_way = experiment.pairs().filter(|(at, old, new)| {
        *at <= known.seed.key_move() && old.after.url == new.after.url && old.made.navigates() && errors(old).is_empty()
    });
    on_the_way.find_map(|(at, old, new)| {
        let is_reachable = |control: &Control| {
            views().any(|view| view.counterpart(control, &old.after).is_some_and(|here| here.state != State::Hidden))
        };
        let lost = old
            .after
            .controls
            .iter()
            .find(|control| control.is_usable() && control.item.is_none() && !is_reachable(control))?;
        // Code decides what a page offers, and may rightly decide otherwise now. A menu may open what is hidden.
        let may_be_behind_menu = new.after.controls.iter().any(|control| control.opens && control.is_usable());
        let breach = Breach::new(BROKEN, &["lost-controls"], at, format!("no longer offers {lost}"));
        Some(breach.sure_if(!known.setup.patch.touches_code() && !may_be_behind_menu))
    })
}
