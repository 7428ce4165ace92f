//! What a run of a journey or a command showed. A failure is data here, never an error.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::journey::{Position, Recording};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JourneyResult {
    pub name: String,
    pub passed: bool,
    pub hidden: bool,
    /// A test of the team's own suite. Only one of a Playwright suite has steps and page evidence.
    pub from_command: bool,
    /// The suite itself chose not to run the test. Such a result is never recorded: see `trial::reconcile`.
    #[serde(skip)]
    pub skipped: bool,
    /// What a Playwright test did.
    #[serde(skip)]
    pub recording: Option<Arc<Recording>>,
    pub duration_ms: u64,
    /// What `{{unique}}` stood for in this run.
    pub unique: String,
    /// The steps that ran, the failed one last.
    pub steps: Vec<StepResult>,
    pub failure: Option<Failure>,
    /// Why the run says nothing of the app, such as a server that had exited. See [`JourneyResult::outcome`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown: Option<String>,
    /// The app or the page went down or hung, and did so again where [`JourneyResult::unknown`] comes from a retry.
    #[serde(skip)]
    pub crashed: bool,
    /// At a person's pace: each step that had to wait for the page, and for what.
    #[serde(skip)]
    pub pauses: Vec<(usize, String)>,
    /// Where the page ended. Like every URL in evidence, it is a bare path when on the app's origin.
    pub url: String,
    pub title: String,
    /// The visible text at the end, cut to a bounded length.
    pub page_text: String,
    pub requests: Vec<Request>,
    pub console: Vec<ConsoleMessage>,
    pub exceptions: Vec<Exception>,
    pub dialogs: Vec<String>,
    /// What the app wrote while the journey ran.
    pub server_log: String,
    pub outside_hosts: Vec<OutsideHost>,
    /// Selectors and ids that the app's scripts looked up in vain. Collected with `diagnostics`.
    pub missed_lookups: Vec<MissedLookup>,
    /// Collected with `coverage`; too large to record.
    #[serde(skip)]
    pub coverage: Vec<ScriptCoverage>,
    /// The page at the end.
    pub picture: Option<Picture>,
}

/// The three results of a run. `Unknown` is never evidence for a patch, nor against a baseline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunOutcome {
    Holds,
    /// The index of the failed step.
    FailsAt(usize),
    Unknown(String),
}

impl JourneyResult {
    /// Whether it failed without being run, as a test does whose setup failed.
    pub fn did_not_run(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::NotRun)
    }

    pub fn outcome(&self) -> RunOutcome {
        match (&self.unknown, &self.failure) {
            (Some(why), _) => RunOutcome::Unknown(why.clone()),
            (None, _) if self.passed => RunOutcome::Holds,
            (None, failure) => RunOutcome::FailsAt(failure.as_ref().map_or(0, |failure| failure.step)),
        }
    }

    /// Makes the result unknown, because the app or the page went down or hung.
    pub fn note_crash(&mut self, why: &str) {
        (self.passed, self.crashed, self.unknown) = (false, true, Some(why.to_owned()));
        let (step, message) = (self.steps.len().saturating_sub(1), why.to_owned());
        self.failure.get_or_insert(Failure { step, kind: FailureKind::Unresponsive, message, ..Failure::default() });
    }

    /// A journey that brings the app or its page down twice, the second time alone, has failed: that may be the very
    /// bug. Only for the project's own journeys, whose verdicts are repeated on both copies.
    pub fn count_crash_as_failure(&mut self) {
        if self.crashed
            && let (Some(why), Some(failure)) = (self.unknown.take(), &mut self.failure)
            && failure.message != why
        {
            failure.message = format!("{}, and {why}", failure.message);
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StepResult {
    /// The step as its file has it.
    pub step: String,
    pub passed: bool,
    pub duration_ms: u64,
    /// The element that the step acted on or expected. Collected with `diagnostics`.
    pub element: Option<Element>,
    pub picture: Option<Picture>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Failure {
    /// The index of the failed step.
    pub step: usize,
    pub position: Option<Position>,
    pub kind: FailureKind,
    /// One sentence that says what went wrong.
    pub message: String,
    pub expected: String,
    pub actual: String,
    /// Why the step waited, oldest first, with repeats folded.
    pub wait_log: Vec<String>,
    pub near_misses: Vec<String>,
    /// The element that covers or hides the target, or a hidden element that would have matched.
    pub obstacle: Option<Element>,
    /// The declarations that hide the target or put the obstacle over it. Collected with `diagnostics`.
    pub style_rules: Vec<StyleRule>,
    pub accessibility_tree: String,
    /// A field for which the browser holds its form back. Its text is the browser's message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_field: Option<Element>,
}

impl Failure {
    /// Why the browser holds a form back, if it does.
    pub fn form_refusal(&self) -> Option<String> {
        let field = self.refused_field.as_ref()?;
        let name = ["name", "id"].iter().find_map(|key| field.attributes.get(*key)).unwrap_or(&field.tag);
        Some(format!("the browser refuses the field \"{name}\": {}", field.text))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    NotFound,
    Ambiguous,
    Hidden,
    Covered,
    Disabled,
    Unstable,
    /// The page, its address or its requests are not what was expected.
    #[default]
    Mismatch,
    Navigation,
    ErrorPage,
    Exception,
    /// The page hung or its renderer crashed.
    Unresponsive,
    /// A test case of the team's own suite was skipped or is missing.
    NotRun,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Element {
    pub tag: String,
    pub attributes: BTreeMap<String, String>,
    pub text: String,
    /// The page that it was on.
    pub url: String,
    /// Tags and attributes of its ancestors, nearest first.
    pub ancestors: Vec<Element>,
    /// Listeners on it, its ancestors, the document and the window.
    pub listeners: Vec<Listener>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Listener {
    pub event: String,
    /// 0 on the element itself, 1 on its parent, and so on.
    pub distance: usize,
    pub location: CodeLocation,
}

/// A place in a served file. Lines and columns count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CodeLocation {
    pub url: String,
    pub line: usize,
    pub column: usize,
    pub function: String,
}

impl CodeLocation {
    /// Reads a line of `Error.stack`: `at save (http://host/app.js:3:7)`, or the same without a function.
    pub fn in_stack_line(line: &str) -> Option<CodeLocation> {
        let line = line.trim().trim_start_matches("at ").trim_start_matches("async ");
        let (function, place) = line.strip_suffix(')').and_then(|line| line.split_once(" (")).unwrap_or(("", line));
        let mut parts = place.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let url = parts.next().filter(|url| url.contains("://") && !url.contains(' '))?;
        Some(CodeLocation { url: url.to_owned(), line, column, function: function.to_owned() })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StyleRule {
    /// Empty for a `style` attribute.
    pub selector: String,
    pub property: String,
    pub value: String,
    /// The style sheet, or the page for inline styles.
    pub url: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Request {
    /// The index of the step during which it began.
    pub step: usize,
    pub method: String,
    pub url: String,
    /// CDP's resource type in lower case: `document`, `script`, `fetch` and so on.
    pub resource: String,
    /// Each hop of a redirect is a request of its own.
    pub status: Option<u16>,
    pub error: Option<String>,
    pub mime_type: String,
    /// What was sent, cut to a bounded length.
    pub body: Option<String>,
    pub initiator: Option<CodeLocation>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConsoleMessage {
    pub step: usize,
    pub level: String,
    pub text: String,
    pub location: Option<CodeLocation>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Exception {
    pub step: usize,
    pub message: String,
    /// Innermost frame first.
    pub stack: Vec<CodeLocation>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MissedLookup {
    /// As a CSS selector, so an id has its `#`.
    pub selector: String,
    pub location: Option<CodeLocation>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OutsideHost {
    pub host: String,
    pub blocked: bool,
}

/// Which parts of one script ran, over all the pages of a journey.
#[derive(Clone, Debug, Default)]
pub struct ScriptCoverage {
    pub url: String,
    /// The text that the browser compiled. For an inline script, only that script's.
    pub source: Arc<str>,
    pub source_map_url: Option<String>,
    /// Sorted, disjoint byte ranges of `source` that ran.
    pub executed: Vec<std::ops::Range<usize>>,
    /// The same for the time before the journey's last action, and for the time since.
    pub before_last_action: Vec<std::ops::Range<usize>>,
    pub since_last_action: Vec<std::ops::Range<usize>>,
}

/// A PNG. The ledger saves its bytes and notes where.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Picture {
    /// Relative to the run's folder.
    pub file: Option<String>,
    #[serde(skip)]
    pub png: Arc<Vec<u8>>,
}

/// How one of the project's own commands ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CommandResult {
    pub command: String,
    pub passed: bool,
    /// How it ended, in words: "exited with 1", "did not answer within 60 s".
    pub ending: String,
    /// The last lines of its output.
    pub log: String,
}
