//! A scripted model behind a vendor's API. It refuses the requests that the vendor would refuse.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::response::Response;
use serde_json::{Value, json};

use super::server::{Request, Server, json_response};
use super::vendors::Vendor;
use crate::support::{Project, Ran};

pub struct ModelServer {
    server: Server,
    vendor: Vendor,
    state: Arc<Mutex<State>>,
}

/// What the model does with the next valid request.
#[derive(Clone)]
pub enum Answer {
    Text(String),
    Truncated,
    Refusal,
    Error {
        status: u16,
        message: &'static str,
        retry_after: Option<&'static str>,
    },
    /// Never answers.
    Hang,
}

struct State {
    script: VecDeque<Answer>,
    requests: Vec<Value>,
}

impl Answer {
    /// A proposal of one edit.
    pub fn edit(file: &str, find: &str, replace: &str) -> Answer {
        Answer::json(json!({
            "root_cause": "A scripted cause.",
            "file_path": file,
            "find_text": find,
            "replace_text": replace,
            "reason": "A scripted reason.",
            "confidence": 0.75,
        }))
    }

    pub fn json(reply: Value) -> Answer {
        Answer::Text(reply.to_string())
    }
}

impl ModelServer {
    /// A model for tests that do not care whose it is.
    pub fn scripted(script: impl IntoIterator<Item = Answer>) -> ModelServer {
        ModelServer::start(Vendor::Anthropic, script)
    }

    pub fn start(vendor: Vendor, script: impl IntoIterator<Item = Answer>) -> ModelServer {
        let state = Arc::new(Mutex::new(State { script: script.into_iter().collect(), requests: Vec::new() }));
        let shared = Arc::clone(&state);
        let server = Server::start(move |request| shared.lock().unwrap().answer(vendor, &request));
        ModelServer { server, vendor, state }
    }

    /// The variables that name this model and lead the binary to it.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        self.vendor.env(&self.server.url)
    }

    pub fn run(&self, project: &Project, args: &[&str]) -> Ran {
        project.command(args).envs(self.env()).output().unwrap().into()
    }

    /// The bodies of the valid requests so far.
    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The user's text in each valid request so far.
    pub fn prompts(&self) -> Vec<String> {
        let text = |request: &Value| {
            let content = &request["messages"].as_array()?.last()?["content"];
            let text = content.as_str().or_else(|| content.as_array()?.iter().find_map(|part| part["text"].as_str()));
            text.map(str::to_owned)
        };
        self.requests().iter().map(|request| text(request).unwrap()).collect()
    }
}

impl State {
    fn answer(&mut self, vendor: Vendor, request: &Request) -> Option<Response> {
        if let Err((status, complaint)) = vendor.check(request) {
            return Some(vendor.error(status, &complaint));
        }
        self.requests.push(request.json());
        Some(match self.script.pop_front() {
            Some(Answer::Hang) => return None,
            Some(Answer::Error { status, message, retry_after }) => {
                let mut response = vendor.error(status, message);
                if let Some(wait) = retry_after {
                    response.headers_mut().insert("retry-after", wait.parse().unwrap());
                }
                response
            }
            Some(answer) => json_response(200, vendor.reply(&answer)),
            None => vendor.error(400, "the stand-in's script has no more answers"),
        })
    }
}
