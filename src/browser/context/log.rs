//! What the page said: console messages, exceptions and dialogs.

use serde_json::{Value, json};

use super::text;
use crate::browser::address::Base;
use crate::browser::cdp::Session;
use crate::browser::clip;
use crate::data::evidence::{CodeLocation, ConsoleMessage, Exception, MissedLookup};
use crate::data::journey::DialogAnswer;

/// Opens the console messages that are really missed lookups.
pub const LOOKUP_MARKER: &str = "proofloop:missed-lookup";

const MOST_MESSAGES: usize = 200;
/// Errors are still kept when chatter has filled the log.
const MOST_WITH_ERRORS: usize = 300;
const MOST_EXCEPTIONS: usize = 50;
const MOST_DIALOGS: usize = 50;
const LONGEST_TEXT: usize = 2000;
const DEEPEST_STACK: usize = 20;

#[derive(Default)]
pub struct Log {
    pub console: Vec<ConsoleMessage>,
    pub exceptions: Vec<Exception>,
    pub dialogs: Vec<String>,
    pub missed_lookups: Vec<MissedLookup>,
    /// The answer to the next dialog, taken once it is given. All others are dismissed.
    pub dialog_answer: Option<DialogAnswer>,
    /// The latest action was to load a page, so "Leave this page?" gets a yes.
    pub means_to_leave: bool,
}

impl Log {
    pub(super) fn apply(&mut self, from: &Session, method: &str, params: &Value, base: &Base, step: usize) {
        match method {
            "Runtime.consoleAPICalled" => self.add_message(params, base, step),
            "Runtime.exceptionThrown" if self.exceptions.len() < MOST_EXCEPTIONS => {
                self.exceptions.push(exception(&params["exceptionDetails"], base, step));
            }
            "Page.javascriptDialogOpening" => {
                let leaves = self.means_to_leave && params["type"] == "beforeunload";
                let accept = leaves || self.dialog_answer.take() == Some(DialogAnswer::Accept);
                from.post("Page.handleJavaScriptDialog", json!({ "accept": accept }));
                if self.dialogs.len() < MOST_DIALOGS {
                    let message = params["message"].as_str().filter(|message| !message.is_empty());
                    self.dialogs.push(clip(message.unwrap_or(text(&params["type"])), LONGEST_TEXT));
                }
            }
            _ => {}
        }
    }

    fn add_message(&mut self, params: &Value, base: &Base, step: usize) {
        let Some(arguments) = params["args"].as_array() else { return };
        let location = || locations(&params["stackTrace"], base).into_iter().next();
        if params["args"][0]["value"] == LOOKUP_MARKER {
            let selector = clip(text(&params["args"][1]["value"]), LONGEST_TEXT);
            let is_new = self.missed_lookups.iter().all(|known| known.selector != selector);
            if is_new && self.missed_lookups.len() < MOST_MESSAGES {
                self.missed_lookups.push(MissedLookup { selector, location: location() });
            }
            return;
        }
        let level = text(&params["type"]);
        if self.console.len() < if level == "error" { MOST_WITH_ERRORS } else { MOST_MESSAGES } {
            let words = arguments.iter().map(rendered).collect::<Vec<_>>().join(" ");
            let text = clip(&words.replace(&base.url().origin().ascii_serialization(), ""), LONGEST_TEXT);
            self.console.push(ConsoleMessage { step, level: level.to_owned(), text, location: location() });
        }
    }
}

fn exception(details: &Value, base: &Base, step: usize) -> Exception {
    let thrown = match &details["exception"] {
        Value::Null => details["text"].as_str().unwrap_or("an exception too large to show").to_owned(),
        thrown => rendered(thrown),
    };
    let (message, trace) = thrown.split_once("\n    at ").unwrap_or((&thrown, ""));
    // The error's own trace says where it was made, even when a rejected promise has carried it elsewhere.
    let mut stack: Vec<CodeLocation> =
        trace.lines().filter_map(|line| traced(line, base)).take(DEEPEST_STACK).collect();
    if stack.is_empty() {
        stack = locations(&details["stackTrace"], base);
    }
    if stack.is_empty() {
        stack.extend(location(details, base));
    }
    let message = message.replace(&base.url().origin().ascii_serialization(), "");
    Exception { step, message: clip(&message, LONGEST_TEXT), stack }
}

fn traced(line: &str, base: &Base) -> Option<CodeLocation> {
    let at = CodeLocation::in_stack_line(line)?;
    Some(CodeLocation { url: clip(&base.shorten(&at.url), LONGEST_TEXT), function: clip(&at.function, 200), ..at })
}

/// The frames of a stack trace, innermost first. proofloop's own scripts have no address, and are left out.
pub(super) fn locations(trace: &Value, base: &Base) -> Vec<CodeLocation> {
    let frames = trace["callFrames"].as_array().into_iter().flatten();
    frames.filter_map(|frame| location(frame, base)).take(DEEPEST_STACK).collect()
}

fn location(frame: &Value, base: &Base) -> Option<CodeLocation> {
    let url = frame["url"].as_str().filter(|url| !url.is_empty())?;
    let number = |key: &str| frame[key].as_u64().unwrap_or_default() as usize + 1;
    Some(CodeLocation {
        url: clip(&base.shorten(url), LONGEST_TEXT),
        line: number("lineNumber"),
        column: number("columnNumber"),
        function: clip(text(&frame["functionName"]), 200),
    })
}

/// A remote object as a console shows it.
fn rendered(object: &Value) -> String {
    let is_plain = object["type"] == "object" && object["className"] == "Object";
    if let Some(properties) = object["preview"]["properties"].as_array().filter(|_| is_plain) {
        let field = |property: &Value| format!("{}: {}", text(&property["name"]), shown_in_full(&property["value"]));
        return format!("{{{}}}", properties.iter().map(field).collect::<Vec<_>>().join(", "));
    }
    match (&object["value"], object["description"].as_str()) {
        (Value::String(string), _) => string.clone(),
        (_, Some(description)) => description.to_owned(),
        (Value::Null, None) if object["type"] == "undefined" => "undefined".to_owned(),
        (value, None) => value.to_string(),
    }
}

/// A preview shortens long strings, and the remains of a secret could no longer be masked.
fn shown_in_full(value: &Value) -> &str {
    if text(value).contains('…') { "…" } else { text(value) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_is_placed_where_its_error_was_made() {
        let description = "TypeError: no total\n    at sum (http://a.test/cart.js:3:7)\n    at <anonymous>:9:1\n    \
                           at async http://a.test/:12:5";
        let details = json!({ "exception": { "type": "object", "description": description } });
        let exception = exception(&details, &Base::new(&"http://a.test".parse().unwrap()), 0);
        assert_eq!(exception.message, "TypeError: no total");
        let places: Vec<_> = exception.stack.iter().map(|at| (&*at.function, &*at.url, at.line, at.column)).collect();
        assert_eq!(places, [("sum", "/cart.js", 3, 7), ("", "/", 12, 5)]);
    }
}
