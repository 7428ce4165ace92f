//! One failed journey, beside the steps that it took.

use crate::base::address::path_of;
use crate::data::evidence::{Element, Failure, FailureKind, JourneyResult, MissedLookup, Request};
use crate::data::journey::{Action, Journey, Locator};
use crate::source::reading::words::brief;

#[derive(Clone)]
pub struct Symptom<'a> {
    pub result: &'a JourneyResult,
    pub failure: &'a Failure,
    /// The steps up to the failed one. A test case of the team's own suite has none.
    pub actions: Vec<&'a Action>,
}

impl<'a> Symptom<'a> {
    pub fn of(result: &'a JourneyResult, journeys: &'a [Journey]) -> Option<Self> {
        let failure = result.failure.as_ref().filter(|_| !result.passed)?;
        let steps = journeys.iter().find(|journey| journey.name == result.name).map_or(&[][..], |j| &j.steps);
        Some(Symptom { result, failure, actions: steps.iter().take(failure.step + 1).map(|s| &s.action).collect() })
    }

    pub fn failed_action(&self) -> Option<&'a Action> {
        self.actions.get(self.failure.step).copied()
    }

    /// 1 for the failed step and the action before it, and less for each action further back.
    pub fn recency(&self, step: usize) -> f64 {
        let since = self.actions.iter().take(self.failure.step).skip(step + 1).filter(|action| action.acts()).count();
        0.7_f64.powi(since as i32).max(0.25)
    }

    /// The elements that steps acted on or failed to find as expected, each with its step.
    pub fn elements(&self) -> impl Iterator<Item = (usize, &'a Element)> {
        let elements = self.result.steps.iter().enumerate().filter_map(|(at, step)| Some((at, step.element.as_ref()?)));
        elements.filter(|(at, _)| *at == self.failure.step || self.actions.get(*at).is_some_and(|action| action.acts()))
    }

    /// The lookups that matched nothing, without those that do so on working pages too, as a site-wide script's do. A
    /// journey that passes by the broken page does not show that the page works.
    pub fn telling_lookups(&self, results: &[JourneyResult]) -> Vec<&'a MissedLookup> {
        let page = path_of(&self.result.url);
        let stays_away = |result: &&JourneyResult| {
            path_of(&result.url) != page && result.requests.iter().all(|request| path_of(&request.url) != page)
        };
        let usual = results.iter().filter(|result| result.passed).filter(stays_away).flat_map(|it| &it.missed_lookups);
        let usual: Vec<&String> = usual.map(|lookup| &lookup.selector).collect();
        self.result.missed_lookups.iter().filter(|lookup| !usual.contains(&&lookup.selector)).collect()
    }

    /// What the failed step looked for, as words on the page.
    pub fn sought_texts(&self) -> Vec<&'a str> {
        let mut texts: Vec<&String> = Vec::new();
        match self.failed_action() {
            Some(Action::ExpectText(text) | Action::ExpectNoText(text) | Action::ExpectTitle(text)) => texts.push(text),
            Some(Action::Expect { conditions, .. }) => {
                texts.extend(conditions.text.iter().chain(&conditions.exact_text))
            }
            _ => {}
        }
        let target = self.failed_action().and_then(Action::target);
        texts.into_iter().map(String::as_str).chain(target.into_iter().flat_map(locator_texts)).collect()
    }

    pub fn could_be_styles(&self) -> bool {
        let checks_looks = match self.failed_action() {
            Some(Action::Expect { conditions, .. }) => {
                !conditions.style.is_empty() || conditions.visible == Some(false)
            }
            action => matches!(action, Some(Action::ExpectNoText(_))),
        };
        checks_looks || matches!(self.failure.kind, FailureKind::Hidden | FailureKind::Covered)
    }

    /// The values that the journey typed or chose.
    pub fn inputs(&self) -> impl Iterator<Item = &'a str> {
        self.actions.iter().filter_map(|action| match action {
            Action::Fill { value, .. } | Action::Select { value, .. } => Some(value.as_str()),
            _ => None,
        })
    }

    /// The requests to the app that found nothing at their address.
    pub fn lost_requests(&self) -> impl Iterator<Item = &'a Request> {
        self.result.requests.iter().filter(|request| is_lost(request))
    }

    /// What the page's scripts, the console and the server complained of.
    pub fn complaints(&self) -> impl Iterator<Item = &'a str> {
        let console = self.result.console.iter().filter(|message| message.level != "log");
        let exceptions = self.result.exceptions.iter().map(|exception| exception.message.as_str());
        let log = self.result.server_log.lines().filter(|line| line.contains("Error") || line.contains("error"));
        exceptions.chain(console.map(|message| message.text.as_str())).chain(log)
    }

    pub fn describe(&self) -> String {
        let Symptom { result, failure, .. } = self;
        let mut text = format!("{}: {}.", result.name, failure.message.trim_end_matches('.'));
        let refused = result.requests.iter().rev().find(|r| is_lost(r) || r.status.is_some_and(|status| status >= 500));
        if let Some(exception) = result.exceptions.first() {
            text += &format!(" The page threw {}.", brief(exception.message.lines().next().unwrap_or_default()));
        } else if let Some(request) = refused {
            text += &format!(" {}.", describe_request(request));
        }
        text
    }
}

pub fn locator_texts(locator: &Locator) -> impl Iterator<Item = &str> {
    let Locator { name, label, placeholder, text, has_text, .. } = locator;
    [name, label, placeholder, text, has_text].into_iter().flatten().map(String::as_str)
}

/// A single-page app answers every address with its page, so a script that comes back as HTML is lost too.
pub fn is_lost(request: &Request) -> bool {
    let fell_back = request.status == Some(200)
        && request.mime_type.contains("html")
        && (["script", "stylesheet", "image"].contains(&request.resource.as_str())
            || path_of(&request.url).ends_with(".json"));
    let missing = matches!(request.status, Some(404 | 405 | 410 | 501));
    request.url.starts_with('/') && !request.url.ends_with("/favicon.ico") && (missing || fell_back)
}

pub fn describe_request(request: &Request) -> String {
    let answer = match request.status {
        Some(200) if is_lost(request) => "was answered with a page".to_owned(),
        Some(status) => format!("was answered with {status}"),
        None => "got no answer".to_owned(),
    };
    format!("{} {} {answer}", request.method, brief(path_of(&request.url)))
}

/// The names that an error says it could not find. In "reading 'x'" it is the object that is missing, not `x`.
pub fn missed_names(message: &str) -> impl Iterator<Item = &str> {
    let named = pattern!(
        r#"ing ['"].*?['"]\)|['"](?:\w+[.:])??([\w$./-]{1,60})['"]|([\w$]+) is not (?:defined|a function|iterable)"#
    );
    named.captures_iter(message).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
}
