//! The content rules. A file is searched for hazards before and after the edit, and the edit may not add one.
//!
//! Comparing whole files catches what is assembled across an edit's edge or brought to life by closing a comment, and
//! lets a hazard that was already there stay or move.

mod code;
mod credentials;
mod markup;
mod names;
#[cfg(test)]
mod tests;
mod urls;

use std::sync::Arc;

use super::ChangedFile;
use crate::base::multiset::surplus;
use crate::base::redact;
use crate::data::config::Gate;
use crate::data::record::Refusal;
use crate::source::{Language, SourceFile};

/// In the order in which they are reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Rule {
    ScriptElement,
    EventHandler,
    ScriptUrl,
    OutsideUrl,
    Credential,
    RunCommand,
    Evaluate,
    Environment,
    DetectTest,
    InlineScript,
}

struct Hazard {
    rule: Rule,
    /// Two hazards of one rule and identity are the same hazard.
    identity: String,
    /// How it is likely spelled in the file.
    spelling: String,
}

#[derive(Default)]
struct Hazards {
    found: Vec<Hazard>,
    /// Markup is read in more than one way, and each reading is compared only with itself.
    reading: u8,
    /// How many strings and documents deep the search is.
    depth: usize,
}

/// One refusal for each rule that the file breaks.
pub fn check(gate: &Gate, file: &ChangedFile) -> Vec<Refusal> {
    check_with_moves(gate, file, &[])
}

/// The same, where a hazard may have moved in from other files, each given as it was and is.
pub fn check_with_moves(gate: &Gate, file: &ChangedFile, others: &[[Arc<SourceFile>; 2]]) -> Vec<Refusal> {
    let others: Vec<_> = others.iter().map(|sides| sides.each_ref().map(|side| side.derived(Hazards::of))).collect();
    let moved =
        others.iter().flat_map(|[was, is]| surplus(&was.found, is.found.iter().map(Hazard::key), |it| it.key()));
    let (before, after) = (file.before.derived(Hazards::of), Hazards::of(&file.after));
    let mut added = surplus(&after.found, before.found.iter().chain(moved).map(Hazard::key), |hazard| hazard.key());
    added.retain(|hazard| hazard.rule != Rule::InlineScript || !gate.inline_scripts);
    added.sort_by_key(|hazard| hazard.rule);
    added.dedup_by_key(|hazard| hazard.rule);
    let refusal =
        |hazard: &Hazard| Refusal::at(hazard.rule.name(), &file.after.path, hazard.line(file), &hazard.fault());
    added.into_iter().map(refusal).chain(credentials::check_configured_secrets(file).err()).collect()
}

impl Hazards {
    fn of(file: &SourceFile) -> Hazards {
        let mut hazards = Hazards::default();
        credentials::search(&mut hazards, &file.text);
        match file.language {
            language if language.is_markup() => markup::search_file(&mut hazards, file),
            Language::Css => urls::search_css(&mut hazards, &file.text),
            Language::Json => code::search_json(&mut hazards, file),
            Language::Ruby => {
                code::search_unparsed(&mut hazards, &code::without_server_comments(file));
                file.syntax().iter().for_each(|syntax| code::search(&mut hazards, syntax, &file.text));
            }
            Language::Other => code::search_other(&mut hazards, file),
            _ => file.syntax().iter().for_each(|syntax| code::search(&mut hazards, syntax, &file.text)),
        }
        hazards
    }

    fn add(&mut self, rule: Rule, identity: &str, spelling: &str) {
        let identity = format!("{} {identity}", self.reading);
        self.found.push(Hazard { rule, identity, spelling: spelling.to_owned() });
    }

    /// Searches what is held inside something else, such as markup in a string. What is nested too deeply to follow
    /// counts as a script.
    fn nested(&mut self, content: &str, search: impl FnOnce(&mut Hazards)) {
        const DEEPEST: usize = 6;
        if self.depth == DEEPEST {
            return self.add(Rule::ScriptElement, content, "");
        }
        self.depth += 1;
        search(self);
        self.depth -= 1;
    }
}

impl Hazard {
    fn key(&self) -> (Rule, &str) {
        (self.rule, &self.identity)
    }

    /// The changed line that spells the hazard, or else the first changed line.
    fn line(&self, ChangedFile { after, places, .. }: &ChangedFile) -> usize {
        let spelling = self.spelling.lines().next().unwrap_or_default().to_lowercase();
        let mut lines = places.iter().flat_map(|it| after.line_of(it.added.start)..=after.line_of(it.added.end));
        let first = lines.clone().next().unwrap_or(1);
        lines.find(|line| after.text[after.line_range(*line)].to_lowercase().contains(&spelling)).unwrap_or(first)
    }

    fn fault(&self) -> String {
        let quoted: String = redact::text(&self.spelling).chars().take(80).collect();
        match self.rule {
            Rule::ScriptElement => "adds a script element".into(),
            Rule::EventHandler => "adds an event handler attribute".into(),
            Rule::ScriptUrl => format!("adds a URL that runs code: {quoted}"),
            Rule::OutsideUrl => format!("adds an outside URL: {quoted}"),
            Rule::Credential => "adds something that looks like a credential".into(),
            Rule::RunCommand => format!("adds a way to run commands: {quoted}"),
            Rule::Evaluate => format!("adds a way to evaluate a string as code: {quoted}"),
            Rule::Environment => format!("adds a way to read the environment: {quoted}"),
            Rule::DetectTest => format!("adds a way to detect the test run: {quoted}"),
            Rule::InlineScript => "changes code inside markup, which needs gate.inline_scripts = true".into(),
        }
    }
}

impl Rule {
    fn name(self) -> &'static str {
        match self {
            Rule::ScriptElement => "script-element",
            Rule::EventHandler => "event-handler",
            Rule::ScriptUrl => "javascript-url",
            Rule::OutsideUrl => "outside-url",
            Rule::Credential => "credential",
            Rule::RunCommand => "run-command",
            Rule::Evaluate => "evaluate-string",
            Rule::Environment => "read-environment",
            Rule::DetectTest => "detect-test",
            Rule::InlineScript => "inline-script",
        }
    }
}
