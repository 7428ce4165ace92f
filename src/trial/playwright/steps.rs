//! Makes a test's calls into steps: those that its result shows, and the recording that can be replayed.

use anyhow::Result;
use chrono::DateTime;
use url::Url;

use super::calls::{self, Call};
use super::events::{Context, Events, Seen, TestEvents};
use crate::data::evidence::StepResult;
use crate::data::journey::{Action, DEFAULT_VIEWPORT, Journey, Recording, Step};
use crate::sandbox::Sandbox;
use crate::sandbox::playwright::Addresses;

/// Calls that only wait or look, which a journey does well without.
const HARMLESS: [&str; 5] = ["waitForSelector", "waitForFunction", "scrollIntoViewIfNeeded", "focus", "querySelector"];

pub struct Reader<'a> {
    pub events: &'a Events,
    pub addresses: &'a Addresses,
    /// The suite's base URL.
    pub base: Url,
    pub sandbox: &'a Sandbox,
}

pub struct Steps {
    pub recording: Recording,
    pub results: Vec<StepResult>,
    /// For each number of calls that had begun, the index of the step that was under way.
    pub after_calls: Vec<usize>,
    pub pauses: Vec<(usize, String)>,
}

impl Reader<'_> {
    /// `has_failed` is the test's own verdict: a call may fail and be caught.
    pub async fn steps(&self, name: &str, test: &TestEvents, has_failed: bool) -> Result<Steps> {
        let calls: Vec<&Call> = test.calls.iter().map(|place| self.events.call(place)).collect();
        let fatal = calls.iter().rposition(|call| call.has_failed() && call.context.is_some()).filter(|_| has_failed);
        let calls = &calls[..fatal.map_or(calls.len(), |fatal| fatal + 1)];
        let main = calls.iter().rev().find_map(|call| call.context.as_ref());
        let nowhere = Context::default();
        let context = main.map_or(&nowhere, |name| &self.events.contexts[name]);
        let mut steps = self.translate(name, calls, main, fatal.is_some());
        let recording = &mut steps.recording;
        if recording.journey.viewport == DEFAULT_VIEWPORT {
            recording.journey.viewport = context.viewport.as_ref().and_then(calls::size).unwrap_or(DEFAULT_VIEWPORT);
        }

        if let Some((id, state)) = &context.state {
            match self.signing_in(id) {
                Some(opening) => recording.opening = opening,
                None => {
                    let file = self.sandbox.keep_private(&format!("{id}.json"), state.to_string().as_bytes()).await?;
                    recording.journey.storage_state = Some(file);
                }
            }
        }
        // Tests may share a page, which an earlier one has brought to where this one begins.
        let first = test.calls.iter().find(|(name, _)| Some(name) == main).map_or(0, |(_, index)| *index);
        recording.opening.extend(self.actions(&context.calls[..first]).0);
        // Our own browser would look for that server on this machine, where the user's real one may be running.
        recording.obstacle = test.seen.iter().find_map(|(_, seen)| match seen {
            Seen::Request { url, .. } if self.addresses.is_other_local_server(url) => {
                Some("its pages talk to a server on this machine that is not the app's".to_owned())
            }
            _ => None,
        });
        Ok(steps)
    }

    /// The steps that led to a saved sign-in, if steps can say all of it.
    fn signing_in(&self, state_id: &str) -> Option<Vec<Action>> {
        let (name, count) = self.events.saved.get(state_id)?;
        let context = self.events.contexts.get(name).filter(|context| context.state.is_none())?;
        let (actions, is_whole) = self.actions(&context.calls[..*count]);
        (is_whole && actions.iter().any(Action::enters)).then_some(actions)
    }

    /// The steps of calls that passed, and whether nothing but assertions had to be left out.
    fn actions(&self, calls: &[Call]) -> (Vec<Action>, bool) {
        let context = calls.first().and_then(|call| call.context.as_ref());
        let Recording { journey, left_out, .. } = self.translate("", &Vec::from_iter(calls), context, false).recording;
        let is_whole = left_out.iter().all(|name| name.starts_with("expect "));
        (journey.steps.into_iter().map(|step| step.action).collect(), is_whole)
    }

    /// `ends_in_failure` says that the last call is the one that failed the test.
    fn translate(&self, name: &str, calls: &[&Call], main: Option<&String>, ends_in_failure: bool) -> Steps {
        let mut recording = Recording {
            journey: Journey::new(name, []),
            opening: Vec::new(),
            failed_at_last_step: false,
            reads: Vec::new(),
            left_out: Vec::new(),
            obstacle: None,
        };
        let (mut results, mut after_calls, mut pauses) = (Vec::new(), vec![0], Vec::new());
        let mut tab = calls.iter().filter(|call| call.context.as_ref() == main).find_map(|call| call.tab);
        let mut openers = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let is_fatal = ends_in_failure && index + 1 == calls.len();
            let Recording { journey, reads, left_out, .. } = &mut recording;
            if call.context.as_ref() == main && call.tab > tab && opens_popup(journey) {
                openers.push(std::mem::replace(&mut tab, call.tab));
            } else if call.context.as_ref() == main && openers.pop_if(|opener| *opener == call.tab).is_some() {
                tab = call.tab;
                results.push(StepResult { step: Action::Opener.to_string(), passed: true, ..StepResult::default() });
                journey.steps.push(Step { action: Action::Opener, position: None });
            }
            let is_on_main_page = call.context.as_ref() == main && call.tab.is_none_or(|_| call.tab == tab);
            let action = call.to_action(&|url| self.path(url)).filter(|_| is_on_main_page);
            match (action, call.to_read().filter(|_| is_on_main_page)) {
                _ if call.has_failed() && !is_fatal && call.context.is_some() => {}
                (Some(Action::Resize(size)), _) if journey.steps.is_empty() => journey.viewport = size,
                (Some(action), _) => {
                    pauses.extend(call.paused.then(|| (results.len(), "the page to come to rest".to_owned())));
                    let duration_ms = call.answer.as_ref().map_or(0, |answer| answer.duration_ms);
                    let step = action.to_string();
                    results.push(StepResult { step, passed: !is_fatal, duration_ms, ..StepResult::default() });
                    journey.steps.push(Step { action, position: None });
                    recording.failed_at_last_step = is_fatal;
                }
                (None, Some(read)) => reads.push((journey.steps.len(), read)),
                (None, None) if call.method.starts_with("clockSet") || call.method == "clockInstall" => {
                    let number =
                        call.params["timeNumber"].as_f64().and_then(|ms| DateTime::from_timestamp_millis(ms as i64));
                    journey.clock = number.or_else(|| call.params["timeString"].as_str()?.parse().ok());
                }
                (None, None) if HARMLESS.contains(&call.method.as_str()) => {}
                (None, None) => {
                    let is_elsewhere = !is_on_main_page && call.context.is_some();
                    let what = if is_elsewhere { "a second page".to_owned() } else { call.name() };
                    left_out.extend(Some(what).filter(|what| !left_out.contains(what)));
                }
            }
            after_calls.push(results.len().saturating_sub(1));
        }
        Steps { recording, results, after_calls, pauses }
    }

    /// Where a `goto` leads, as a journey has it: below the path that the app is served under.
    fn path(&self, url: &str) -> String {
        let address = self.base.join(url).map_or(url.to_owned(), |url| self.addresses.shorten(url.as_str()));
        let site = Url::parse(&self.addresses.site).map(|site| site.path().trim_end_matches('/').to_owned());
        address.strip_prefix(&site.unwrap_or_default()).unwrap_or(&address).to_owned()
    }
}

/// Has the journey go on in the tab that its last click opened. False if it does not end with a click.
fn opens_popup(journey: &mut Journey) -> bool {
    let Some(Step { action: Action::Click { popup, .. }, .. }) = journey.steps.last_mut() else { return false };
    *popup = true;
    true
}
