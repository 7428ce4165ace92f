//! Rules on what the two copies take, refuse and send.

use super::{Defect, Judge, Purpose, Ruling};
use crate::data::evidence::Request;
use crate::data::journey::{Action, Locator};
use crate::page::driver::{MoveResult, is_write};
use crate::page::effects::{self, PAUSE, answered, was_taken};
use crate::page::moves::{Intent, css};
use crate::page::values::is_search;
use crate::page::view::Control;
use crate::page::words::{numbers, page_of, path_pattern, quote, skeleton};

impl Judge<'_> {
    /// A check or a question that stood between the user and a mistake is gone.
    pub(super) fn guards(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        if let Intent::Misfill(flaw) = &old.made.intent {
            let works_at_all = matches!(self.purpose, Purpose::Review)
                || self.recording.results.iter().any(|result| {
                    result.made.intent == Intent::Submit
                        && result.before.page() == old.before.page()
                        && was_taken(result)
                });
            return Some(match (was_taken(old), was_taken(new)) {
                (false, true) if works_at_all => {
                    let description = format!("the form on {} now accepts {flaw}", old.before.page());
                    let mut expectations = effects::refusal(old);
                    if expectations.first() == Some(&PAUSE) {
                        let answer = new.after.blocks_not_in(&new.before);
                        expectations.extend(answer.iter().find_map(|block| effects::gone_from(block, &old.after)));
                    }
                    Ruling::defect(Defect::Unguarded, description, expectations)
                }
                (true, false) => Ruling::redesign(format!("the form on {} now refuses {flaw}", old.before.page())),
                _ => Ruling::default(),
            });
        }
        let question = old.dialogs.first().filter(|_| new.dialogs.is_empty())?;
        let held_back = old.writes().next().is_none() && old.after.is_unchanged_from(&old.before);
        let went_ahead = new.writes().next().is_some()
            || new.after.blocks_not_in(&new.before).len() < new.before.blocks_not_in(&new.after).len();
        let is_meant = matches!(self.purpose, Purpose::Review) && self.diff.removes_text(question);
        if !held_back || !went_ahead || is_meant {
            return Some(Ruling::redesign(format!(
                "{} no longer opens the browser's dialog {}",
                old.made,
                quote(question)
            )));
        }
        let survivor = old
            .after
            .blocks_not_in(&new.after)
            .into_iter()
            .find_map(|block| effects::shown_unlike(block, &new.after))?;
        Some(Ruling::defect(Defect::Unguarded, format!("{} no longer asks first", old.made), vec![PAUSE, survivor]))
    }

    /// What the app turned down, it now takes, as when a limit has moved.
    pub(super) fn lets_through(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        let has_entries = old.made.actions().any(|action| action.enters());
        let was_refused = old.was_denied() || (has_entries && old.is_left_standing());
        let is_let_through = new.went_through() && (new.is_taken() || (old.was_denied() && old.made.navigates()));
        let complaint = old
            .appeared()
            .into_iter()
            .find(|block| !block.in_layout && !block.control && !new.after.shows(&block.text));
        let complaint = complaint.filter(|_| was_refused && is_let_through && !new.is_plainly_refused())?;
        let description = format!(
            "{} on {} now goes through, where it was answered with {}",
            old.made,
            old.before.page(),
            quote(&complaint.text)
        );
        // A check that was dropped takes its message along. One that was changed on purpose has it rewritten.
        if self.diff.restates(&complaint.text) {
            return Some(Ruling::redesign(description));
        }
        let mut ruling =
            Ruling::defect(Defect::Unguarded, description, vec![effects::shown_unlike(complaint, &new.after)?]);
        ruling.symptoms[0].rests_on_figures = !old.made.navigates();
        Some(ruling.about(&format!("{} {}", old.before.page(), skeleton(&complaint.text))))
    }

    /// What took a password no longer does.
    pub(super) fn open_door(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        if !old.after.asks_for_password() || new.after.asks_for_password() || !new.went_through() {
            return None;
        }
        let passwords = old.made.controls().filter(|control| control.is_password()).count();
        let signs_up =
            old.made.control().is_some_and(|button| pattern!("up|regist|creat|join").is_match(&button.skeleton));
        let description = match old.made.actions().last()? {
            Action::Goto(url)
                if page_of(&url) == new.after.page() && !["/", &old.after.page()].contains(&&*page_of(&url)) =>
            {
                format!("{} now opens without signing in", page_of(&url))
            }
            _ if passwords == 1 && !signs_up && !old.made.scripted && old.before.page() == old.after.page() => {
                format!("the form on {} now accepts a wrong password", old.before.page())
            }
            _ => return None,
        };
        let field = Locator { nth: Some(0), ..css("input[type=password]") };
        Some(Ruling::defect(Defect::Unguarded, description, vec![PAUSE, effects::expect(field, Default::default())]))
    }

    /// What the author added to the move's form that may rightly hold it back: a field, a rule or a button.
    pub(super) fn stricter_form(&self, old: &MoveResult, new: &MoveResult) -> Option<String> {
        let used: Vec<&Control> = new.made.controls().collect();
        let form = used.iter().find_map(|control| control.form.as_deref())?;
        let mut members = new.before.controls.iter().filter(|control| control.form.as_deref() == Some(form));
        let added = members.find(|control| match old.before.counterpart(control, &new.before) {
            Some(earlier) => {
                let (was, is) = (&earlier.field, &control.field);
                (was.pattern.is_empty() && !is.pattern.is_empty())
                    || (was.min_length.is_none() && is.min_length.is_some())
                    || (was.min.is_empty() && was.max.is_empty() && !(is.min.is_empty() && is.max.is_empty()))
                    || (!was.required && is.required && control.is_usable())
                    || (was.r#type == "text" && is.r#type != "text")
            }
            None => {
                let repeats_a_field =
                    !control.field.key.is_empty() && used.iter().any(|other| other.field.key == control.field.key);
                control.is_usable()
                    && !repeats_a_field
                    && (control.takes_input() || (control.submits && old.made.intent == Intent::Adjust))
            }
        })?;
        Some(format!("the form on {} has a new field, button or rule: {added}", old.before.page()))
    }

    pub(super) fn refused(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        let message =
            new.after.blocks_not_in(&old.after).into_iter().find(|block| block.live || !new.before.shows(&block.text));
        let stays = new.after.page() == new.before.page()
            && new.after.blocks_not_in(&new.before).iter().all(|block| !block.is_typed());
        if old.made.intent != Intent::Submit || !was_taken(old) || was_taken(new) || !stays {
            return None;
        }
        if let Some(change) = self.stricter_form(old, new) {
            return Some(Ruling::redesign(change));
        }
        let message = message.filter(|block| {
            !self.recording.results.iter().any(|result| was_taken(result) && result.after.shows(&block.text))
        })?;
        // Other new text may be a mere counter.
        let is_reason = message.live || numbers(&message.text).is_empty();
        let reason = if is_reason { format!(", with {}", quote(&message.text)) } else { String::new() };
        let description = format!("{} now refuses what it used to take{reason}", old.made);
        let mut expectations = self.unworded_effects(old);
        expectations.retain(|effect| !matches!(effect, Action::ExpectRequest { .. }));
        (!expectations.is_empty()).then(|| Ruling::defect(Defect::Refused, description, expectations))
    }

    pub(super) fn lost_write(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        let carries_input = |request: &&Request| request.resource == "document" || old.made.intent != Intent::Press;
        let write =
            old.writes().find(carries_input).filter(|_| !old.made.navigates() && !new.requests.iter().any(is_write))?;
        let searches = old.made.controls().any(is_search);
        let description = format!("{} no longer sends {} {}", old.made, write.method, path_pattern(&write.url));
        (!searches).then(|| Ruling::defect(Defect::LostData, description, vec![answered(write)]))
    }
}
