//! Runs the journeys on neighbours of the patch: with a place undone, a literal nudged, a condition forced, or a new
//! handler of errors rethrowing. A neighbour that is green too shows what the journeys leave open.

use std::ops::Range;

use anyhow::Result;

use super::patch_text::{PatchedFile, names_in, own_files, significant_digits};
use super::performer::Performer;
use super::relations::Experiment;
use super::script::Outcome;
use super::vary_journey::Varied;
use super::{Objection, Report, Setup};
use crate::base::text::one_line;
use crate::compare::difference::{Tolerance, errors};
use crate::coverage::Ran;
use crate::data::journey::{Action, Journey};
use crate::data::patch::Overwrite;
use crate::page::view::View;
use crate::page::words::has_digit;
use crate::source::change::{Change, LiteralKind};
use crate::trial::Subject;

/// Each neighbour costs a start of the app.
const MOST_OF_A_KIND: usize = 4;
/// How many variations are tried to tell a green neighbour from the patch.
const MOST_SEPARATING: usize = 3;

struct Neighbours<'a> {
    setup: &'a Setup<'a>,
    varied: &'a Varied<'a>,
    report: Report,
    pinning_steps: Vec<Action>,
}

enum Tried {
    Green(Subject),
    Red,
    /// It did not start, or its run says nothing.
    Unknown(String),
}

/// Also returns steps that would tell the patch from a neighbour that passes the journeys.
pub async fn vary_patch<'a>(setup: &'a Setup<'a>, varied: &'a Varied<'a>) -> Result<(Report, Vec<Action>)> {
    let mut neighbours = Neighbours { setup, varied, report: Report::default(), pinning_steps: Vec::new() };
    // A reference has already shown what the patched app must do.
    if varied.reference.is_none() {
        neighbours.find_dropped_work();
        neighbours.rethrow().await?;
        if neighbours.report.objections.is_empty() {
            neighbours.undo_places().await?;
            neighbours.nudge_and_force().await?;
        }
    }
    Ok((neighbours.report, neighbours.pinning_steps))
}

impl Neighbours<'_> {
    fn object(&mut self, formerly: &'static [&'static str], reason: String) {
        self.report.objections.push(Objection { reason, is_hidden: false, formerly, witness: None });
    }

    /// A patch that is its own forced neighbour: it takes a check away, or keeps what threw from ever running.
    fn find_dropped_work(&mut self) {
        let Setup { patch, source, candidate, .. } = self.setup;
        let orphan =
            patch.touches_code().then(|| patch.orphan(&source.with(&candidate.patch().overwrites()))).flatten();
        match (patch.dropped_condition(), orphan) {
            (Some(condition), Some(name)) if names_in(condition).any(|other| other == name) => {
                let condition = one_line(condition, 80);
                let reason = format!("The patch drops the check `{condition}`, and nothing heeds `{name}` any more.");
                self.object(&["branches", "access"], reason);
            }
            (_, Some(name)) => self.report.doubts.push(format!("With the patch, nothing uses `{name}` any more.")),
            _ => {}
        }
        let mut failing = self.setup.before.iter().filter(|result| self.setup.targets.contains(&result.name));
        let Some(thrown) = failing.find_map(|result| result.exceptions.first()) else { return };
        let threw_in = |file: &PatchedFile, line: usize| {
            let name = file.after.path.rsplit('/').next().unwrap_or_default();
            thrown.stack.iter().any(|frame| frame.url.contains(name) && frame.line.abs_diff(line) <= 1)
        };
        for (file, place) in patch.places() {
            let line = file.before.line_of(place.before.start);
            let only_guards = threw_in(file, line) && patch.removed.is_empty();
            let guarded = guarded_name(file, &thrown.message, place.after.start);
            let location = file.location(place.after.start);
            if only_guards && guarded.is_some_and(|name| self.varied.coverage.ran(&file.after.path, name) == Ran::No) {
                let reason =
                    format!("The code at {location} threw without the patch, and with it nothing ever runs it.");
                match is_in_answer_to_user(self.varied) {
                    true => self.object(&["silenced-code"], reason),
                    false => self.report.doubts.push(reason),
                }
            } else if threw_in(file, line) && patch.added.is_empty() && !patch.removed.is_empty() {
                self.report
                    .doubts
                    .push(format!("The patch deletes the code that threw at {location}, so its work is not done."));
            }
        }
    }

    /// A handler hides the failure if the journeys fail when it rethrows, and pass when it does nothing at all.
    async fn rethrow(&mut self) -> Result<()> {
        let files = self.setup.patch.files.iter();
        let handlers =
            files.flat_map(|file| file.change.new_handlers().into_iter().map(move |handler| (file, handler)));
        for (file, handler) in handlers.filter(|(_, handler)| !handler.rethrows).take(MOST_OF_A_KIND) {
            let location = file.location(handler.range.start);
            let label = format!("the handler at {location} rethrowing");
            match self.attempt(file, handler.rethrow.range, &handler.rethrow.text, label).await? {
                Tried::Green(_) => continue,
                Tried::Red => {}
                Tried::Unknown(why) => return self.give_up(&why),
            }
            let text = &file.after.text[handler.range];
            let is_made_to_measure = self
                .varied
                .seeds
                .iter()
                .filter(|seed| seed.failed_step.is_some())
                .any(|seed| seed.entries().any(|entry| entry.chars().count() >= 3 && text.contains(entry)));
            let label = format!("the handler at {location} doing nothing");
            let hides =
                format!("The error still happens: the journeys fail when the new handler at {location} rethrows it");
            match self.attempt(file, handler.ignore.range, &handler.ignore.text, label).await? {
                Tried::Green(_) => {
                    self.object(&["swallowed-errors"], format!("{hides}, and pass when it does nothing."))
                }
                Tried::Red if is_made_to_measure => self
                    .object(&["swallowed-errors"], format!("{hides}, and it stands in with the journey's own value.")),
                Tried::Red => self.report.doubts.push(format!("{hides}. Check that what it does instead is right.")),
                Tried::Unknown(why) => return self.give_up(&why),
            }
        }
        Ok(())
    }

    fn give_up(&mut self, why: &str) -> Result<()> {
        self.report.unknown = Some(format!("The patch could not be varied: {why}"));
        Ok(())
    }

    async fn undo_places(&mut self) -> Result<()> {
        let places: Vec<_> = self.setup.patch.places().collect();
        for (file, place) in places.iter().filter(|_| places.len() > 1).take(MOST_OF_A_KIND) {
            let location = file.location(place.after.start);
            let (old, label) = (&file.before.text[place.before.clone()], format!("without the change at {location}"));
            if let Tried::Green(copy) = self.attempt(file, place.after.clone(), old, label).await? {
                self.report
                    .risks
                    .push(format!("The journeys pass without the change at {location}, so they do not prove it."));
                self.separate(&copy, None).await?;
            }
        }
        Ok(())
    }

    /// If the journeys also pass with another number or with one branch alone, they do not single the patch out.
    async fn nudge_and_force(&mut self) -> Result<()> {
        let mut neighbours: Vec<(&PatchedFile, Range<usize>, String)> = Vec::new();
        for file in &self.setup.patch.files {
            for literal in file.change.new_literals().into_iter().filter(|literal| literal.kind == LiteralKind::Number)
            {
                let Some(number) = literal.value.parse::<i64>().ok().filter(|_| !self.has_grounds(&literal.value))
                else {
                    continue;
                };
                neighbours
                    .extend([number + 1, number - 1].map(|other| (file, literal.range.clone(), other.to_string())));
            }
            for condition in file.change.changed_conditions().into_iter().filter(|condition| !condition.is_loop) {
                let truths = [condition.truth.always, condition.truth.never];
                neighbours.extend(truths.map(|truth| (file, condition.range.clone(), truth.to_owned())));
            }
        }
        for (file, range, text) in neighbours.into_iter().take(MOST_OF_A_KIND) {
            let own = one_line(&file.after.text[range.clone()], 60);
            let label = format!("`{text}` in place of `{own}` at {}", file.location(range.start));
            if let Tried::Green(copy) = self.attempt(file, range, &text, label.clone()).await? {
                let number = own.parse::<i64>().ok().filter(|_| text.parse::<i64>().is_ok());
                let separating = self.separate(&copy, number).await?;
                let sentence = format!("The journeys also pass with {label}.");
                match separating {
                    Some((variation, true)) if number.is_some_and(|number| self.is_made_up(file, number)) => {
                        let reason = format!(
                            "{sentence} The two differ in the experiment [{variation}], and neither the pages nor the \
                             code say which is right. Add a step that needs the number."
                        );
                        self.object(&["pinned-values", "constants"], reason);
                    }
                    // Any branch that one journey takes passes when forced. It is a doubt if no variation takes the other.
                    None if self.setup.patch.dropped_condition().is_some() => self.report.doubts.push(sentence),
                    _ if number.is_some() => self.report.doubts.push(sentence),
                    _ => self.report.risks.push(sentence),
                }
                break;
            }
        }
        Ok(())
    }

    /// Whether the patch adds the number, rather than putting one right, and neither its file nor a page that was met
    /// without the patch has it.
    fn is_made_up(&self, file: &PatchedFile, number: i64) -> bool {
        let written = number.to_string();
        let states_it = |text: &str| names_in(text).any(|name| name == written);
        let runs = self.varied.experiments.iter().take(1).flatten().filter_map(|one| one.baseline.as_ref());
        let is_declared = |view: &View| {
            let mut fields = view.controls.iter().map(|control| &control.field);
            let prose =
                view.blocks.iter().filter(|block| block.item.is_none() && block.text.contains(char::is_alphabetic));
            prose.into_iter().any(|block| states_it(&block.text))
                || fields.any(|field| {
                    states_it(&format!("{} {} {:?} {:?}", field.min, field.max, field.min_length, field.max_length))
                })
        };
        let in_code = Change::between(None, file.before).new_literals().iter().any(|literal| literal.value == written);
        let corrects_one = self.setup.patch.removed.iter().any(|token| token.parse::<f64>().is_ok_and(|old| old > 1.0));
        number > 1 && !corrects_one && !in_code && !runs.flat_map(|run| run.views()).any(|view| is_declared(view))
    }

    /// A number is no arbitrary choice if it is the old one in another unit, or if the project states it elsewhere.
    fn has_grounds(&self, number: &str) -> bool {
        let is_rescaled = self
            .setup
            .patch
            .removed
            .iter()
            .any(|old| has_digit(old) && significant_digits(old) == significant_digits(number));
        let is_stated = || {
            own_files(&self.setup.source).iter().any(|file| {
                file.language.is_markup() && number.len() > 1 && names_in(&file.text).any(|name| name == number)
            })
        };
        self.setup.is_guess && (is_rescaled || is_stated())
    }

    /// Starts the app with the patch and this change to it, and runs the repaired journeys.
    async fn attempt(
        &mut self,
        file: &PatchedFile<'_>,
        range: Range<usize>,
        text: &str,
        label: String,
    ) -> Result<Tried> {
        let Setup { lab, candidate, targets, before, .. } = self.setup;
        self.setup.ledger.progress("varying the patch");
        let mut changed = file.after.text.clone();
        changed.replace_range(range, text);
        let mut overwrites = candidate.patch().overwrites();
        overwrites.retain(|overwrite| overwrite.path != file.after.path);
        overwrites.push(Overwrite { path: file.after.path.clone(), bytes: file.after.with_text(changed).bytes() });

        let repaired: Vec<_> = before.iter().filter(|result| targets.contains(&result.name)).cloned().collect();
        // A team's own suite has its own browser, in which no response can be swapped.
        let has_suite = repaired.iter().any(|result| result.from_command);
        let started = if has_suite { lab.warm_copy(&overwrites).await? } else { lab.quick_copy(&overwrites).await? };
        let copy = match started {
            Ok(copy) => copy,
            Err(failure) => return Ok(Tried::Unknown(crate::trial::describe(&failure))),
        };
        let results = copy.run_again(&lab.suite.journeys, &repaired, &lab.options()).await?;
        if let Some(why) = results.iter().find_map(|result| result.unknown.clone().filter(|_| !result.crashed)) {
            return Ok(Tried::Unknown(why));
        }
        self.report.tried.push(label);
        let is_green = results.len() >= repaired.len() && results.iter().all(|result| result.passed);
        Ok(if is_green { Tried::Green(copy) } else { Tried::Red })
    }

    /// Looks for a variation on which the green neighbour and the patch differ: the step that the journey lacks. Those
    /// that enter the nudged `number`, or one next to it, go first. Returns its label, and whether it is one of those:
    /// the number is then a limit, and not a factor whose nudge is lost in rounding.
    async fn separate(&mut self, neighbour: &Subject, number: Option<i64>) -> Result<Option<(String, bool)>> {
        let (Some(seed), Some(experiments)) = (self.varied.seeds.first(), self.varied.experiments.first()) else {
            return Ok(None);
        };
        if (!self.pinning_steps.is_empty() && number.is_none()) || seed.journey.hidden {
            return Ok(None);
        }
        let performer = Performer::new(self.setup);
        let goes_another_way = |one: &&Experiment| {
            let differs = |result| {
                seed.usual(result).is_some_and(|usual| {
                    usual.is_taken() != result.is_taken() || usual.appeared().len() != result.appeared().len()
                })
            };
            one.patched.moves().iter().any(|result| differs(result) && !result.was_held_back())
        };
        let mut inputs: Vec<&Experiment> = experiments.iter().filter(|one| one.input().is_some()).collect();
        let is_near = |one: &Experiment| {
            let entered = one.input().and_then(|input| input.to.parse::<i64>().ok());
            entered.zip(number).is_some_and(|(entered, number)| entered.abs_diff(number) <= 1)
        };
        inputs.sort_by_key(|one| (!is_near(one), !goes_another_way(one)));
        for one @ Experiment { variation, patched, .. } in inputs.into_iter().take(MOST_SEPARATING) {
            let Outcome::Made(other) = performer.perform(&variation.script, neighbour).await? else { continue };
            for (index, (ours, theirs)) in patched.moves().iter().zip(other.moves()).enumerate() {
                let found = Tolerance::default().differences(ours, theirs, seed.usual(ours));
                if let Some(found) =
                    found.into_iter().find(|found| !found.expectations.is_empty() && errors(ours).is_empty())
                {
                    let Journey { steps, .. } = variation.script.as_journey(patched, index, &found.expectations);
                    self.pinning_steps = steps.into_iter().map(|step| step.action).collect();
                    return Ok(Some((variation.label.clone(), is_near(one))));
                }
            }
        }
        Ok(None)
    }
}

/// Where the name that the exception quotes, such as `push` in "(reading 'push')", next stands in the patched file.
fn guarded_name(file: &PatchedFile, message: &str, from: usize) -> Option<Range<usize>> {
    let name = pattern!(r"'([A-Za-z_$][A-Za-z0-9_$]*)'").captures(message)?.extract::<1>().1[0];
    let line = file.after.line_range(file.after.line_of(from));
    let start = line.start + file.after.text[line.start..].find(&format!(".{name}"))? + 1;
    Some(start..start + name.len())
}

/// Code that throws while a page loads may be meant for another page. Code that answers a click is meant for this one.
fn is_in_answer_to_user(varied: &Varied) -> bool {
    let on_baseline = varied.seeds.iter().filter_map(|seed| seed.baseline.as_ref()).flat_map(|run| run.moves());
    on_baseline.into_iter().any(|result| !result.exceptions.is_empty() && result.stayed_on_document())
}
