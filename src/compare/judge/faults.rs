//! Rules on the errors that only the new copy has: error pages, exceptions and failed requests.

use super::{Defect, Judge, Purpose, Ruling};
use crate::data::evidence::Request;
use crate::data::journey::Action;
use crate::page::driver::{MoveResult, is_write};
use crate::page::effects::{self, PAUSE, answered};
use crate::page::moves::Intent;
use crate::page::words::{path_pattern, quote};

impl Judge<'_> {
    pub(super) fn errors(&self, old: &MoveResult, new: &MoveResult) -> Option<Ruling> {
        let made = &old.made;
        let is_misfill = matches!(made.intent, Intent::Misfill(_));
        let is_fault = |status: u16| status >= if is_misfill { 500 } else { 400 };
        if let Some(status) = new.status().filter(|status| is_fault(*status)) {
            if made.intent == Intent::Load && matches!(status, 404 | 410) && old.after.page() != "/" {
                return Some(Ruling::redesign(format!("the page {} was moved or removed", old.after.page())));
            }
            let description =
                format!("{made} now leads to an error page ({status} at {})", path_pattern(&new.after.url));
            let expectations = if is_misfill { effects::refusal(old) } else { self.unworded_effects(old) };
            let expectations =
                if expectations.is_empty() { vec![effects::arrival(&old.after.url)] } else { expectations };
            return Some(Ruling::defect(Defect::ErrorPage, description, expectations));
        }
        // A fix may lead to a page, or let code run, that has faults of its own.
        if matches!(self.purpose, Purpose::Fix { .. }) && (old.after.page() != new.after.page() || !old.had_effect()) {
            return None;
        }
        let known = || self.recording.results.iter();
        let first_line = |message: &str| message.lines().next().unwrap_or_default().to_owned();
        let is_known = |message: &str| {
            known().flat_map(|result| &result.exceptions).any(|old| first_line(old) == first_line(message))
        };
        if let Some(thrown) = new.exceptions.iter().find(|message| old.exceptions.is_empty() && !is_known(message)) {
            let mut expectations = self.unworded_effects(old);
            expectations.extend([PAUSE, Action::ExpectNoErrors]);
            let description = format!("{made} now throws {}", quote(&first_line(thrown)));
            return Some(Ruling::defect(Defect::Exception, description, expectations).about(&first_line(thrown)));
        }
        let same = |one: &Request, other: &Request| {
            one.method == other.method && path_pattern(&one.url) == path_pattern(&other.url)
        };
        let is_new = |failed: &&Request| {
            failed.status.is_some_and(is_fault)
                && !known().flat_map(MoveResult::failed_requests).any(|old| same(old, failed))
        };
        new.failed_requests().filter(is_new).find_map(|failed| {
            let succeeded = |request: &Request| request.status.is_some_and(|status| status < 400);
            let mut missed: Vec<&Request> =
                old.requests.iter().filter(|request| request.resource == failed.resource).collect();
            missed.retain(|request| succeeded(request) && is_write(request) == is_write(failed));
            missed.retain(|request| !new.requests.iter().any(|again| same(request, again) && succeeded(again)));
            let likeness = |request: &Request| strsim::normalized_levenshtein(&request.url, &failed.url);
            let replaced = missed.into_iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)))?;
            if new
                .after
                .blocks_not_in(&new.before)
                .iter()
                .any(|block| is_write(failed) && self.diff.adds_text(&block.text))
            {
                return Some(Ruling::redesign(format!("{made} is now answered with a new message")));
            }
            let request = format!("{} {}", failed.method, path_pattern(&failed.url));
            let description = format!("{made} now makes a request that fails: {request} answers {}", failed.status?);
            let expectations = std::iter::once(answered(replaced)).chain(self.unworded_effects(old));
            let mut expectations: Vec<Action> = expectations.collect();
            expectations.dedup();
            Some(Ruling::defect(Defect::FailedRequest, description, expectations).about(&request))
        })
    }
}
