//! What the stand-ins for GitHub and GitLab share: one pull request, whose commits and diff come from real git.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::response::Response;
use serde_json::{Value, json};

use crate::model::server::{Request, Server, json_response};

pub const TOKEN: &str = "forge-token-5f2c9d71";
pub const NUMBER: u64 = 7;

pub struct Forge {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub repository: PathBuf,
    pub from_fork: bool,
    pub labels: Vec<&'static str>,
    pub read_only: bool,
    /// How many of the next requests meet a rate limit.
    pub limited: usize,
    /// Whether the next comment is stored, but answered with a gateway's error.
    pub loses_answer: bool,
    pub comments: Vec<Comment>,
    pub suggestions: Vec<Suggestion>,
    /// The body of each commit status, with its `sha`.
    pub statuses: Vec<Value>,
    /// Each request that was malformed, with the complaint.
    pub faults: Vec<String>,
}

#[derive(Clone)]
pub struct Comment {
    pub own: bool,
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub path: String,
    pub lines: std::ops::RangeInclusive<usize>,
    pub body: String,
}

/// A status and the vendor's complaint.
pub type Refusal = (u16, String);

impl Forge {
    /// The pull request merges the branch `topic` of `repository` into `main`.
    pub fn start(repository: PathBuf, vendor: fn(&mut State, &Request) -> Result<Response, Refusal>) -> Forge {
        let state = Arc::new(Mutex::new(State { repository, ..State::default() }));
        let shared = Arc::clone(&state);
        let server = Server::start(move |request| {
            let mut state = shared.lock().unwrap();
            if let Some(left) = state.limited.checked_sub(1) {
                state.limited = left;
                let mut response = json_response(429, json!({ "message": "You have exceeded a rate limit" }));
                response.headers_mut().insert("retry-after", 0.into());
                return Some(response);
            }
            Some(vendor(&mut state, &request).unwrap_or_else(|(status, message)| {
                if ![403, 502].contains(&status) {
                    state.faults.push(format!("{} {}: {message}", request.method, request.path));
                }
                json_response(status, json!({ "message": message }))
            }))
        });
        Forge { server, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// proofloop's comment. There must be exactly one.
    #[track_caller]
    pub fn comment(&self) -> String {
        let own: Vec<_> = self.state().comments.iter().filter(|it| it.own).map(|it| it.body.clone()).collect();
        assert_eq!(own.len(), 1, "{own:?}");
        own.concat()
    }

    /// The latest commit status, as `NAME STATE SHA`.
    pub fn status(&self) -> String {
        let status = self.state().statuses.last().cloned().unwrap_or_default();
        let words = ["context", "name", "state", "sha"].map(|key| status[key].as_str());
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Writes the one suggestion into the working tree, as the button on it would.
    #[track_caller]
    pub fn apply_suggestion(&self) {
        let state = self.state();
        let [Suggestion { path, lines, body }] = &state.suggestions[..] else { panic!("{:?}", state.suggestions) };
        let replacement = body.lines().skip_while(|line| !line.starts_with("```suggestion")).skip(1);
        let text = state.git(&["show", &format!("topic:{path}")]).unwrap();
        let mut text: Vec<&str> = text.lines().collect();
        text.splice(lines.start() - 1..*lines.end(), replacement.take_while(|line| *line != "```"));
        std::fs::write(state.repository.join(path), text.join("\n") + "\n").unwrap();
    }
}

impl State {
    fn git(&self, args: &[&str]) -> Option<String> {
        let output = Command::new("git").args(args).current_dir(&self.repository).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim_end_matches('\n').to_owned())
    }

    pub fn sha(&self, revision: &str) -> String {
        self.git(&["rev-parse", revision]).unwrap()
    }

    pub fn has_commit(&self, sha: &str) -> bool {
        self.git(&["rev-list", "--all"]).unwrap().lines().any(|known| known == sha)
    }

    pub fn is_in_pull(&self, sha: &str) -> bool {
        self.git(&["rev-list", "main..topic"]).unwrap().lines().any(|known| known == sha)
    }

    /// The path and the hunks of each file that the pull request changes.
    pub fn diffs(&self) -> Vec<(String, String)> {
        let hunks = |path: &str| {
            let diff = self.git(&["diff", "main...topic", "--", path]).unwrap();
            (path.to_owned(), diff[diff.find("\n@@").map_or(diff.len(), |at| at + 1)..].to_owned())
        };
        self.git(&["diff", "--name-only", "main...topic"]).unwrap().lines().map(hunks).collect()
    }

    /// For each hunk of the file, the new number of each line that it shows, and the old one unless it was added.
    pub fn shown_lines(&self, path: &str) -> Vec<Vec<(usize, Option<usize>)>> {
        let (mut hunks, mut old, mut new) = (Vec::<Vec<_>>::new(), 0, 0);
        let diff = self.diffs().into_iter().find(|(name, _)| name == path).unwrap_or_default().1;
        for line in diff.lines() {
            if line.starts_with("@@") {
                let first = |sign| line.split(sign).nth(1).unwrap().split([',', ' ']).next().unwrap().parse().unwrap();
                (old, new) = (first('-'), first('+'));
                hunks.push(Vec::new());
            } else if !line.starts_with('\\') {
                let (on_old, on_new) = (!line.starts_with('+'), !line.starts_with('-'));
                hunks.last_mut().unwrap().extend(on_new.then_some((new, on_old.then_some(old))));
                (old, new) = (old + usize::from(on_old), new + usize::from(on_new));
            }
        }
        hunks
    }

    /// Stores a comment and answers with its id, which counts from 1.
    pub fn add_comment(&mut self, body: String) -> Result<Response, Refusal> {
        self.comments.push(Comment { own: true, body });
        refuse_unless(!std::mem::take(&mut self.loses_answer), 502, "Bad Gateway")?;
        Ok(json_response(201, json!({ "id": self.comments.len() })))
    }

    pub fn edit_comment(&mut self, id: &str, body: String) -> Result<Response, Refusal> {
        let comment = id.parse::<usize>().ok().and_then(|id| self.comments.get_mut(id.checked_sub(1)?));
        comment.filter(|comment| comment.own).ok_or((404, "Not Found".to_owned()))?.body = body;
        Ok(json_response(200, json!({ "id": id })))
    }

    pub fn add_status(&mut self, sha: &str, mut status: Value) -> Result<Response, Refusal> {
        refuse_unless(self.has_commit(sha), 422, "No commit found for SHA")?;
        status["sha"] = sha.into();
        self.statuses.push(status.clone());
        Ok(json_response(201, status))
    }
}

pub fn refuse_unless(holds: bool, status: u16, message: &str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err((status, message.to_owned())) }
}

/// The `body` of a comment, if it has at most `limit` characters.
pub fn comment_body(request: &Request, limit: usize) -> Result<String, Refusal> {
    let body = request.json()["body"].as_str().unwrap_or_default().to_owned();
    refuse_unless((1..=limit).contains(&body.chars().count()), 422, "Body is missing or too long")?;
    Ok(body)
}

/// The page that the request asks for, with a `Link` header if another follows.
pub fn page(request: &Request, items: impl IntoIterator<Item = Value>) -> Result<Response, Refusal> {
    let number = |name: &str| {
        url::form_urlencoded::parse(request.query.as_bytes()).find(|it| it.0 == name).map(|it| it.1.parse().unwrap())
    };
    let (size, page): (usize, usize) = (number("per_page").unwrap_or(30).min(100), number("page").unwrap_or(1));
    let mut rest = items.into_iter().skip((page - 1) * size);
    let mut response = json_response(200, rest.by_ref().take(size).collect());
    if rest.next().is_some() {
        let next = format!("http://{}{}?per_page={size}&page={}", request.header("host"), request.path, page + 1);
        response.headers_mut().insert("link", format!("<{next}>; rel=\"next\"").parse().unwrap());
    }
    Ok(response)
}
