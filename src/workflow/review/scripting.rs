//! Has a model write one journey, and refuses those that would prove something other than what a user sees.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::data::evidence::JourneyResult;
use crate::data::journey::{self, Action, Journey, Step, Suite};
use crate::ledger::Ledger;
use crate::llm::{BYTES_PER_TOKEN, Model, Prompt, bare_json, fence, object_schema};
use crate::trial::Lab;

/// The first draft of a journey and its revisions.
pub const DRAFTS: usize = 3;
const MAX_STEPS: usize = 40;
const MAX_WAIT_MS: u64 = 3000;
pub const JOURNEY_PROMPT: &str = include_str!("../../../prompts/review_journey.md");

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)localhost|127\.0\.|\[::1\]|0\.0\.0\.0|:[0-9]{4,5}|proofloop").expect("the pattern is valid")
});

/// Asks about one topic. Each part is a label and untrusted text, and the longest are cut to fit.
pub struct Brief<'a> {
    pub model: &'a Model,
    pub ledger: &'a Ledger,
    pub parts: Vec<(&'static str, String)>,
}

#[derive(Deserialize)]
struct Written {
    journey: String,
}

impl Brief<'_> {
    /// `None` once the run's tokens are used up. The inner error says why the reply is no answer.
    pub async fn ask<T: DeserializeOwned>(&self, system: &str, schema: Value) -> Result<Option<Result<T, String>>> {
        let budget = self.model.prompt_budget(self.ledger) as usize * BYTES_PER_TOKEN;
        let share = fair_share(
            self.parts.iter().map(|(_, text)| text.len() + 100).collect(),
            budget.saturating_sub(system.len() + 1000),
        );
        let fenced = self.parts.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| {
            let kept = &text[..text.floor_char_boundary(share)];
            fence(label, &if kept.len() < text.len() { format!("{kept}\n(cut here)") } else { text.clone() })
        });
        let prompt =
            Prompt { system: system.to_owned(), user: fenced.collect::<Vec<_>>().join("\n\n"), png: None, schema };
        let Some(reply) = self.model.ask(&prompt, self.ledger).await? else { return Ok(None) };
        let read = || {
            serde_json::from_str(bare_json(&reply.raw))
                .map_err(|cause| format!("the reply is not the JSON asked for: {cause}"))
        };
        Ok(Some(reply.fault.clone().map_or_else(read, Err)))
    }

    /// Asks for a journey that does `task`. It stays in the brief, so that a revision can build on it.
    pub async fn journey(&mut self, lab: &Lab, task: &str) -> Result<Option<Result<Journey, String>>> {
        self.set("flows", lab.suite.flows.keys().cloned().collect::<Vec<_>>().join("\n"));
        let schema =
            object_schema([("journey", json!({ "type": "string", "description": "One [[journey]] table in TOML" }))]);
        let written = self.ask::<Written>(&format!("{task}\n{JOURNEY_PROMPT}"), schema).await?;
        Ok(written.map(|written| {
            let text = written?.journey;
            self.set("your last journey", text.clone());
            read_test(lab, &text)
        }))
    }

    /// Tells the next draft what was wrong with the last.
    pub fn object(&mut self, objection: &str, result: Option<&JourneyResult>) {
        self.set("what came of it", outcome(objection, result));
    }

    fn set(&mut self, label: &'static str, text: String) {
        self.parts.retain(|(other, _)| *other != label);
        self.parts.push((label, text));
    }
}

/// The objection to a draft, with what its run showed.
pub fn outcome(objection: &str, result: Option<&JourneyResult>) -> String {
    let seen = result.map(|result| match &result.failure {
        Some(failure) => format!(
            "Step {}: {}\n{}\n{}",
            failure.step + 1,
            failure.message,
            failure.near_misses.join("\n"),
            failure.accessibility_tree
        ),
        None => format!("It ended on {}, which showed:\n{}", result.url, result.page_text),
    });
    format!("{objection}\n{}", seen.unwrap_or_default())
}

/// The most that any one part may have, so that short parts stay whole and all fit into `room`.
fn fair_share(mut lengths: Vec<usize>, mut room: usize) -> usize {
    lengths.sort_unstable();
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}

/// A journey that expects something of its own.
pub fn read_test(lab: &Lab, text: &str) -> Result<Journey, String> {
    let journey = read_journey(lab, text)?;
    let expects = |step: &Step| step.action.is_expectation() && !is_in_flow(&lab.suite, &step.action);
    if journey.steps.iter().any(expects) { Ok(journey) } else { Err("it must expect something".into()) }
}

fn is_in_flow(suite: &Suite, action: &Action) -> bool {
    suite.flows.values().flatten().any(|step| step.action == *action)
}

/// Reads one journey that may use the project's flows, and that stays within the app.
pub fn read_journey(lab: &Lab, text: &str) -> Result<Journey, String> {
    let flows = lab.suite.flows.iter().map(|(name, steps)| {
        let steps: String = steps.iter().map(|step| format!("{},\n", step.action)).collect();
        format!("\n[[flow]]\nname = {}\nsteps = [\n{steps}]\n", toml::Value::from(name.as_str()))
    });
    let own: toml::Table = text.parse().map_err(|cause| format!("it is not TOML: {cause}"))?;
    // This is judged before parsing, which would open the files and read the secrets that a journey names.
    if let Some(word) = forbidden_word(&toml::Value::Table(own)) {
        return Err(format!("it may not use {word}"));
    }
    let whole: String = std::iter::once(text.to_owned()).chain(flows).collect();
    let suite = journey::parse(&whole, Path::new("journey.toml")).map_err(|cause| format!("{cause:#}"))?;
    let [journey] = <[Journey; 1]>::try_from(suite.journeys).map_err(|_| "it must hold exactly one [[journey]]")?;
    let actions: Vec<Action> = journey.steps.iter().map(|step| step.action.clone()).collect();
    let own: Vec<&Action> = actions.iter().filter(|action| !is_in_flow(&lab.suite, action)).collect();
    if let Some(objection) = own.iter().find_map(|action| objection(action)) {
        return Err(objection);
    }
    if own.len() > MAX_STEPS {
        return Err(format!("it may have at most {MAX_STEPS} steps"));
    }
    let Journey { name, viewport, clock, .. } = journey;
    Ok(Journey { name, viewport, clock, ..crate::explore::setting(lab, actions) })
}

fn forbidden_word(value: &toml::Value) -> Option<&'static str> {
    match value {
        toml::Value::String(text) => {
            text.replace("{{unique}}", "").contains("{{").then_some("any placeholder but {{unique}}")
        }
        toml::Value::Array(items) => items.iter().find_map(forbidden_word),
        toml::Value::Table(table) => {
            let key = ["upload", "storage_state", "style"].into_iter().find(|key| table.contains_key(*key));
            key.or_else(|| table.values().find_map(forbidden_word))
        }
        _ => None,
    }
}

fn objection(action: &Action) -> Option<String> {
    let leaves = |path: &str| !path.starts_with('/') || path.starts_with("//") || path.contains('\\');
    let why = match action {
        Action::Goto(path) | Action::ExpectUrl(path) | Action::ExpectRequest { path, .. } if leaves(path) => {
            "is not a path of the app"
        }
        Action::WaitMs(wait) if *wait > MAX_WAIT_MS => "waits too long",
        _ if ADDRESS.is_match(&action.to_string()) => "could tell the copies apart by their address",
        _ => return None,
    };
    Some(format!("the step {action} {why}"))
}

/// Whether the journey opened a script or data file as a page, which shows the diff itself and not its effect.
pub fn reads_source(result: &JourneyResult) -> bool {
    let pages = result.requests.iter().filter(|request| request.resource == "document");
    pages
        .filter(|page| page.status == Some(200))
        .any(|page| !page.mime_type.is_empty() && !page.mime_type.contains("html"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_parts_stay_whole_and_long_ones_share_the_rest() {
        assert_eq!(fair_share(vec![900, 10, 500], 410), 200);
        assert_eq!(fair_share(vec![10, 20], 30), usize::MAX);
    }

    #[test]
    fn steps_that_name_an_address_are_refused() {
        for action in [
            Action::Goto("//example.com/".into()),
            Action::ExpectUrl("http://example.com/".into()),
            Action::ExpectText("served from :40123".into()),
        ] {
            assert!(objection(&action).is_some(), "{action}");
        }
        assert_eq!(objection(&Action::ExpectText("Opens at 10:30".into())), None);
    }

    #[test]
    fn a_secret_is_refused_however_it_is_spelt() {
        let value = toml::Value::Table(r#"steps = [{ value = "\u007b\u007benv.KEY}}" }]"#.parse().unwrap());
        assert!(forbidden_word(&value).is_some());
    }
}
