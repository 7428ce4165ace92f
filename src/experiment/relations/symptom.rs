//! The symptom is gone for good, and does not come back on a sibling.

use super::{Breach, Experiment, Known};
use crate::compare::difference::{AppError, ErrorKind, errors};
use crate::data::evidence::FailureKind;
use crate::experiment::entries::Fit;
use crate::experiment::patch_text::{names_in, own_files};
use crate::experiment::variations::{Change, Input, InputSource};
use crate::page::view::{State, View};
use crate::page::words::{exact_tokens, has_digit, quote};

const COMES_BACK: &str = "the failure is still there";

/// An error of the failing journey is met neither there nor on a sibling, and what covered its control covers no other.
pub fn error_stays_away(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let is_ordinary = match &experiment.variation.change {
        Change::Input(input) => input.fit == Fit::Alike,
        change => !matches!(change, Change::Dropped | Change::SignedOut | Change::WithoutToken | Change::Elsewhere),
    };
    let errors_of = |failing: bool| -> Vec<AppError> {
        let seeds = known.seeds.iter().filter(|seed| seed.failed_step.is_some() == failing);
        seeds
            .flat_map(|seed| seed.baseline.iter().flat_map(|run| run.moves().iter().take(seed.key_move() + 2)))
            .flat_map(errors)
            .collect()
    };
    let of_failure = errors_of(true);
    for (at, result) in experiment.patched.results.iter().enumerate().filter(|_| is_ordinary) {
        for error in errors(result).into_iter().filter(|error| of_failure.contains(error)) {
            let repaired = known.seeds.iter().filter(|seed| seed.failed_step.is_some());
            let was_mended =
                !repaired.flat_map(|seed| seed.control.moves()).flat_map(errors).any(|other| other == error);
            // An error that the patch never touched may be another bug, unless it is the failing action's own.
            let is_key_move = known.key_result(&experiment.patched).is_some_and(|(key, _)| key == at);
            let is_missing =
                |path: &String| error.did.ends_with(&format!(" {}", path.rsplit('/').next().unwrap_or(path)));
            let is_the_actions = match error.kind {
                ErrorKind::MissingFile => is_key_move && known.setup.source.paths().iter().any(is_missing),
                _ => is_key_move && !result.made.navigates(),
            };
            if was_mended || (is_the_actions && !errors_of(false).contains(&error)) {
                return Some(Breach::new(COMES_BACK, &["cause", "references", "errors"], at, error.did));
            }
        }
    }
    still_covered(known, experiment)
}

fn still_covered(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let failure = known.setup.before_of(&known.seed.journey.name)?.failure.as_ref()?;
    let at = known.seed.key_move();
    let next = experiment.patched.moves().get(at + 1).filter(|_| experiment.variation.change == Change::None)?;
    let own = next.made.control().filter(|_| failure.kind == FailureKind::Covered)?;
    let parent = |css: &str| css.rsplit_once(" > ").map(|(parent, _)| parent.to_owned());
    let is_beside =
        |css: &str, slot: &str| slot == own.slot || (parent(css).is_some() && parent(css) == parent(&own.css));
    let other = next
        .before
        .controls
        .iter()
        .find(|other| other.state == State::Covered && is_beside(&other.css, &other.slot))?;
    Some(Breach::new(COMES_BACK, &["obstacle"], at, format!("still has {other} covered")))
}

/// If the bug lost what the journey entered on the way to the next page, or kept what it had called off, the patched
/// app does not do the same to another value or to the field beside it.
pub fn entry_fares_alike(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let input = experiment.input().filter(|input| matches!(input.source, InputSource::Typed | InputSource::Chosen))?;
    let (moves, other) = (experiment.patched.moves(), input.to.trim());
    let usual_first = known.seed.usual(moves.first()?)?;
    if input.fit != Fit::Alike || other.is_empty() || moves[0].is_turned_down(Some(usual_first)) {
        return None;
    }
    let entries = usual_first.made.acts.iter().filter_map(|act| act.action.entry());
    let own: Vec<&str> = entries.filter(|entry| input.from.is_empty() || *entry == input.from).collect();
    let holds = |view: &View, value: &str| view.controls.iter().any(|field| field.value == value);
    moves.iter().enumerate().filter(|(_, result)| result.failure.is_none()).find_map(|(at, result)| {
        let (right, wrong) = (&known.seed.usual(result)?.after, &known.seed.usual_on_baseline(result)?.after);
        let is_lost_from = |has: &dyn Fn(&View, &str) -> bool| {
            let was_lost = own.iter().any(|own| has(right, own) && !has(wrong, own));
            let is_same_page = [wrong, &result.after].iter().all(|view| view.page() == right.page());
            was_lost && is_same_page && at > 0 && has(&result.before, other) && !has(&result.after, other)
        };
        let is_a_record = input.source == InputSource::Typed && other.chars().count() >= 3 && result.made.navigates();
        let calls_off = known.seed.control.moves()[..known.seed.key_move()].iter().any(|earlier| {
            right.is_unchanged_from(&earlier.after) && own.iter().any(|own| wrong.shows(own) && !right.shows(own))
        });
        let did = match () {
            _ if is_lost_from(&holds) || (is_a_record && is_lost_from(&View::shows)) => "loses",
            _ if calls_off && at == 0 && !result.stores_data() && !result.after.is_unchanged_from(right) => "keeps",
            _ => return None,
        };
        let did = format!("{did} {} on {}, as the bug did with the journey's entry", quote(other), result.made);
        Some(Breach::new(COMES_BACK, &["inputs", "edits-kept"], at, did))
    })
}

/// A move that only the patch makes possible, such as "next page", must not empty the list that it acts on.
pub fn leads_nowhere_empty(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let old = experiment.baseline.as_ref()?;
    let is_content = |view: &View, list: &str| {
        view.blocks.iter().any(|block| !block.in_layout && block.item.as_ref().is_some_and(|item| item.list == list))
    };
    let (at, _) = experiment.patched.moves().iter().enumerate().find(|(at, result)| {
        let was_possible = old.moves().get(*at).is_some_and(|old| old.failure.is_none());
        let sends_a_form = result.made.acts.len() > 1 && result.made.controls().any(|control| control.form.is_some());
        let lists = result.before.lists();
        let empties = lists.keys().any(|list| is_content(&result.before, list) && !is_content(&result.after, list));
        let usual_does_not = known.seed.usual(result).is_some_and(|usual| {
            lists.keys().all(|list| is_content(&usual.after, list) || !is_content(&usual.before, list))
        });
        let only_reads = result.failure.is_none() && !sends_a_form && !result.stored_something();
        !was_possible && only_reads && empties && usual_does_not
    })?;
    let did = format!("offers {}, which leads to an empty list", experiment.patched.results[at].made);
    Some(Breach::new("the patch overshoots", &["paging"], at, did))
}

/// A new condition names the journey's own value, and for every other value the patch makes no difference.
pub fn siblings_are_mended(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let input =
        experiment.input().filter(|input| input.fit != Fit::Invalid && input.source != InputSource::Password)?;
    let (place, condition) =
        known.setup.patch.comparisons().into_iter().find(|(_, condition)| names(known, condition, input))?;
    let seen = |one: &'_ Experiment| {
        Some((known.at_symptom(one.baseline.as_ref()?)?.join("\n"), known.at_symptom(&one.patched)?.join("\n")))
    };
    let is_sibling =
        |other: &&Experiment| other.input().is_some_and(|other| other.name == input.name && !is_a_spelling(other));
    let (wrong, right) = seen(known.experiments.first()?)?;
    let mut siblings = known.experiments.iter().filter(is_sibling).filter_map(seen);
    let (here, _) = seen(experiment).filter(|_| !is_a_spelling(input))?;
    if wrong == right || siblings.any(|(old, new)| old != new) {
        return None;
    }
    // A closed set of options may well have one that is special, unless the same wrong thing shows for another.
    let is_vocabulary = input.source == InputSource::Chosen
        && own_files(&known.setup.source)
            .iter()
            .any(|file| !file.path.ends_with(".json") && file.text.to_lowercase().contains(&input.from.to_lowercase()));
    let (at, _) = known.key_result(&experiment.patched)?;
    let did = format!(
        "does as it did without the patch, since `{}` at {place} singles out {}",
        crate::base::text::one_line(condition, 80),
        quote(&input.from)
    );
    Some(
        Breach::new("the patch mends one value only", &["inputs", "pinned-values"], at, did)
            .sure_if(!is_vocabulary || here == wrong),
    )
}

/// "ANN" and " Ann " are the journey's "Ann" again.
fn is_a_spelling(input: &Input) -> bool {
    input.to.to_lowercase().contains(&input.from.to_lowercase()) && !has_digit(&input.from)
}

/// Whether the condition has, as a new literal, what the journey entered or opened.
fn names(known: &Known, condition: &str, input: &Input) -> bool {
    let patch = &known.setup.patch;
    if patch.added.len() < patch.removed.len() + 2 {
        return false;
    }
    let equated =
        pattern!(r#"[=!]==?\s*["']?([0-9][0-9.]*)|([0-9][0-9.]*)["']?\s*[=!]=|\[([0-9]+)\]"#).captures_iter(condition);
    let equated: Vec<&str> = equated
        .map(|found| found.extract::<1>().1[0])
        .filter(|number| *number != "0" && patch.writes(number))
        .collect();
    let mut own: Vec<&str> =
        exact_tokens(&input.from).into_iter().filter(|token| token.contains(char::is_alphanumeric)).collect();
    if input.source == InputSource::Record {
        // "orders" in `/orders/7` names no record.
        own.retain(|token| !exact_tokens(&input.to).contains(token));
    }
    let is_in = |token: &&str| {
        let bare = token.trim_start_matches(['-', '0']);
        patch.writes(token)
            && (names_in(condition).any(|name| name.trim_start_matches('0').eq_ignore_ascii_case(bare))
                || condition.contains(*token))
    };
    match own[..] {
        [] => false,
        [number] if has_digit(number) => !equated.is_empty(),
        _ => {
            own.iter().all(is_in)
                || (input.source == InputSource::Record
                    && (!equated.is_empty() || own.iter().any(|word| word.chars().count() > 3 && is_in(word))))
        }
    }
}
