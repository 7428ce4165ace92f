//! Sorts the events that `sandbox/playwright/witness.cjs` noted by test and by browser context.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::calls::{Answer, Call};
use crate::data::journey::DialogAnswer;
use crate::sandbox::playwright::Addresses;

#[derive(Deserialize)]
struct Line {
    test: Option<String>,
    #[serde(flatten)]
    event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Event {
    Context {
        context: String,
        viewport: Option<Value>,
        state: Option<Value>,
        state_id: Option<String>,
    },
    Saved {
        context: Option<String>,
        state_id: Option<String>,
    },
    Call(Call),
    Answer(Answer),
    Dialog {
        answer: DialogAnswer,
        message: String,
    },
    #[serde(untagged)]
    Seen(Seen),
}

/// What the pages did by themselves.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Seen {
    Request { id: String, method: String, url: String, resource: String, body: Option<String> },
    Response { id: String, status: Option<u16>, mime_type: Option<String>, error: Option<String> },
    Console { level: String, text: String, url: String, line_number: usize, column_number: usize },
    Exception { message: String, stack: Option<String> },
    Page { url: String, title: Option<String>, text: Option<String>, tree: Option<String>, picture: Option<Shot> },
    Coverage { scripts: Vec<Script> },
    Breakdown { why: String },
}

#[derive(Deserialize)]
pub struct Shot {
    /// In base64.
    pub png: String,
    /// All the text that it may show.
    pub texts: String,
}

#[derive(Deserialize)]
pub struct Script {
    pub url: String,
    pub functions: Value,
}

/// How a browser context began.
#[derive(Default)]
pub struct Context {
    pub viewport: Option<Value>,
    /// The saved sign-in that it started from, and what tells that from another.
    pub state: Option<(String, Value)>,
    pub calls: Vec<Call>,
}

#[derive(Default)]
pub struct TestEvents {
    /// Each call, as its context and its place among that one's.
    pub calls: Vec<(String, usize)>,
    /// Each with the number of calls that had begun.
    pub seen: Vec<(usize, Seen)>,
    pub dialogs: Vec<String>,
}

#[derive(Default)]
pub struct Events {
    pub tests: HashMap<String, TestEvents>,
    /// Requests that no page made are under the empty name.
    pub contexts: HashMap<String, Context>,
    /// For each saved sign-in, the context that saved it and how many calls that had made.
    pub saved: HashMap<String, (String, usize)>,
}

impl Events {
    /// A line that cannot be read is from a process that was ended as it wrote, and is left out.
    pub fn read(files: &[String], addresses: &Addresses) -> Events {
        let mut events = Events::default();
        let mut places: HashMap<String, (String, usize)> = HashMap::new();
        let lines = files.iter().flat_map(|file| file.lines()).filter_map(|line| serde_json::from_str(line).ok());
        for Line { test, event } in lines {
            let Events { tests, contexts, saved } = &mut events;
            let test = tests.entry(test.unwrap_or_default()).or_default();
            match event {
                Event::Context { context, viewport, state, state_id } => {
                    contexts.insert(context, Context { viewport, state: state_id.zip(state), calls: Vec::new() });
                }
                Event::Saved { context, state_id } => {
                    let calls = |name: &String| contexts.get(name).map_or(0, |context| context.calls.len());
                    saved.extend(state_id.zip(context.map(|name| (name.clone(), calls(&name)))));
                }
                Event::Call(call) => {
                    let name = call.context.clone().unwrap_or_default();
                    let calls = &mut contexts.entry(name.clone()).or_default().calls;
                    places.insert(call.id.clone(), (name.clone(), calls.len()));
                    test.calls.push((name, calls.len()));
                    calls.push(call);
                }
                Event::Answer(answer) => {
                    if let Some(call) = call_at(contexts, places.get(&answer.id)) {
                        call.answer = Some(Answer { url: addresses.shorten(&answer.url), ..answer });
                        // From here on, a password is masked wherever it is quoted.
                        call.entry();
                    }
                }
                Event::Dialog { answer, message } => {
                    test.dialogs.push(message);
                    call_at(contexts, test.calls.last()).into_iter().for_each(|call| call.dialog = Some(answer));
                }
                Event::Seen(seen) => test.seen.push((test.calls.len(), seen)),
            }
        }
        events
    }

    pub fn call(&self, (context, index): &(String, usize)) -> &Call {
        &self.contexts[context].calls[*index]
    }
}

fn call_at<'a>(contexts: &'a mut HashMap<String, Context>, place: Option<&(String, usize)>) -> Option<&'a mut Call> {
    let (context, index) = place?;
    contexts.get_mut(context)?.calls.get_mut(*index)
}
