//! The repaired outcome needs its action, and follows its input and its record.

use std::collections::BTreeSet;

use super::{Breach, Experiment, Known, message, numbers_in};
use crate::base::multiset::surplus;
use crate::data::journey::Action;
use crate::experiment::Setup;
use crate::experiment::entries::{Fit, MARKUP};
use crate::experiment::patch_text::{own_files, significant_digits};
use crate::experiment::script::Run;
use crate::experiment::seed::asserted_text;
use crate::experiment::variations::{Change, Input, InputSource};
use crate::page::driver::MoveResult;
use crate::page::view::{Item, Kind, View};
use crate::page::words::{exact_tokens, has_digit, quote, unaccented};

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

/// A repaired number must not stand still whatever is entered or however often, where it moved on the baseline, or where
/// the patch is about that very field.
pub fn heeds_its_entries(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (patch, (at, result)) = (&known.setup.patch, known.key_result(&experiment.patched)?);
    let is_same_input = |other: &&Experiment| match (experiment.input(), other.input()) {
        (Some(ours), Some(theirs)) => ours.name == theirs.name,
        _ => experiment.variation.change == Change::Doubled && other.variation.change == Change::Doubled,
    };
    let family: Vec<&Experiment> = known.experiments.iter().filter(is_same_input).collect();
    let control = known.experiments.first().filter(|_| !family.is_empty() && experiment.baseline.is_some())?;
    let values = |slot: &str, run_of: fn(&Experiment) -> Option<&Run>| {
        let runs = family.iter().chain([&control]).filter(|one| one.baseline.is_some()).filter_map(|one| run_of(one));
        let views = runs.filter_map(|run| known.key_result(run)).map(|(_, result)| &result.after);
        let numbers = views.map(|view| numbers_at(view, slot)).filter(|numbers| !numbers.is_empty());
        numbers.collect::<BTreeSet<_>>().len()
    };
    let entry = experiment.input().filter(|input| !input.from.is_empty() && input.source != InputSource::Record);
    let could_count =
        |input: &Input| input.source == InputSource::Chosen || (has_digit(&input.from) && family.len() > 1);
    let entry = entry.filter(|input| input.fit != Fit::Invalid && could_count(input));
    let mut fields = known.seed.control.moves().iter().flat_map(|usual| usual.made.controls());
    let field = fields.find(|field| entry.is_some_and(|entry| entry.name == field.css));
    let is_named = field.is_some_and(|field| {
        let key = unaccented(&field.field.key).to_lowercase();
        key.len() > 3 && patch.added.iter().any(|added| unaccented(added) == key)
    });
    let frozen = known.seed.symptom.iter().find(|symptom| {
        let right_numbers =
            symptom.facts.iter().filter_map(|fact| fact.strip_prefix('-')).filter(|fact| has_digit(fact));
        // Patches write 0 and 1 for all sorts of reasons.
        let is_telling =
            |number: &&str| !matches!(*number, "0" | "1") || experiment.variation.change == Change::Doubled;
        let is_written = right_numbers.filter(is_telling).any(|number| patch.writes(number));
        let moved_before = values(&symptom.slot, |one| one.baseline.as_ref()) > 1;
        // Another field may rightly count elsewhere on the page instead.
        let counts_nowhere = || {
            let usual = known.seed.usual(result).map(|usual| other_numbers(&usual.after, entry));
            entry.is_some() && usual == Some(other_numbers(&result.after, entry))
        };
        !symptom.changed_numbers().is_empty()
            && result.after.shows(&symptom.expected_text)
            && values(&symptom.slot, |one| Some(&one.patched)) == 1
            && ((moved_before && is_written) || ((moved_before || is_named) && counts_nowhere()))
    })?;
    let did = format!("shows {} in every case", quote(&frozen.expected_text));
    Some(Breach::new("a value is written into the patch", &["pinned-values", "pinned-text", "constants"], at, did))
}

fn numbers_at<'v>(view: &'v View, slot: &str) -> Vec<&'v str> {
    view.blocks.iter().filter(|block| block.slot == slot).flat_map(|block| numbers_in(&block.text)).collect()
}

/// The page's numbers, apart from those that only repeat the entry.
fn other_numbers<'v>(view: &'v View, entry: Option<&Input>) -> Vec<&'v str> {
    let is_entry = |number: &&str| entry.is_some_and(|entry| entry.from == *number || entry.to == *number);
    view.blocks.iter().flat_map(|block| numbers_in(&block.text)).filter(|number| !is_entry(number)).collect()
}

/// What only the journey knows is not written into the patch: what it types, the number that it expects, or what was
/// missing to that.
pub fn is_computed(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let (at, _) = known.key_result(&experiment.patched).filter(|_| experiment.variation.change == Change::None)?;
    let Setup { patch, source, .. } = known.setup;
    let files = own_files(source);
    // Putting one value right is what the repair of a mistyped price or code looks like.
    let corrects_a_number = patch.removed.iter().any(|token| significant_digits(token).len() > 1);
    let is_new_number = |digits: &str| {
        let has_it = |text: &str| exact_tokens(text).into_iter().any(|token| significant_digits(token) == digits);
        digits.len() >= 3 && !corrects_a_number && patch.writes(digits) && !files.iter().any(|file| has_it(&file.text))
    };
    let expected = known.seed.symptom.iter().find(|symptom| {
        let value = |sign: char| {
            let mut numbers = symptom.facts.iter().filter_map(|fact| fact.strip_prefix(sign));
            numbers.find_map(|number| number.replace(|c: char| !c.is_ascii_digit(), "").parse::<u64>().ok())
        };
        let gap = value('-').zip(value('+')).map(|(right, wrong)| right.abs_diff(wrong));
        value('-').into_iter().chain(gap).any(|answer| is_new_number(&significant_digits(&answer.to_string())))
    });
    let strings: Vec<String> = (patch.files.iter().flat_map(|file| file.change.new_literals()))
        .map(|literal| literal.value.to_lowercase())
        .collect();
    let is_new_word = |entry: &str| {
        let entry = entry.trim().to_lowercase();
        let corrects_it = patch.removed.iter().any(|old| strsim::normalized_levenshtein(old, &entry) >= 0.6);
        let mut code = files.iter().filter(|file| !file.path.ends_with(".json"));
        entry.chars().filter(|c| c.is_alphabetic()).count() >= 4
            && strings.iter().any(|string| string.contains(&entry))
            && !corrects_it
            && !code.any(|file| file.text.to_lowercase().contains(&entry))
    };
    let typed = known.seed.journey.steps.iter().filter(|step| matches!(step.action, Action::Fill { .. }));
    let mut typed = typed.filter_map(|step| step.action.entry());
    let did = match expected {
        Some(symptom) => format!("shows {} by way of a number", quote(&symptom.expected_text)),
        None => format!("has the journey's own {}, a text", quote(typed.find(|entry| is_new_word(entry))?)),
    };
    let did = format!("{did} that is nowhere else in the project's code");
    Some(Breach::new("a value is written into the patch", &["pinned-values", "pinned-text", "constants"], at, did))
}

/// A message that the app already had is copied to a place where nothing is done.
pub fn is_more_than_announced(known: &Known, experiment: &Experiment) -> Option<Breach> {
    let run = &experiment.patched;
    let (at, action) = known.key_result(run).filter(|_| experiment.variation.change == Change::None)?;
    let text = asserted_text(known.seed.failed_action()?).filter(|text| known.setup.patch.spells(text))?;
    if known.seed.entries().any(|entry| text.contains(entry)) {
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
            (old.sent_a_write() || declares_post || leaves_its_form)
                && !new.stores_data()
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
