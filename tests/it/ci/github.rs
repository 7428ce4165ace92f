//! A stand-in for GitHub's REST API, as the token of an Actions job meets it. It refuses what GitHub would refuse.

use axum::response::Response;
use serde_json::{Value, json};

use super::forge::{NUMBER, Refusal, State, Suggestion, TOKEN, comment_body, page, refuse_unless};
use crate::model::server::{Request, json_response, only_fields};

const LONGEST_COMMENT: usize = 65_536;
const NO_ACCESS: &str = "Resource not accessible by integration";

pub fn answer(state: &mut State, request: &Request) -> Result<Response, Refusal> {
    refuse_unless(!request.header("user-agent").is_empty(), 400, "Please make sure your request has a User-Agent")?;
    refuse_unless(request.header("authorization") == format!("Bearer {TOKEN}"), 401, "Bad credentials")?;
    let version = request.header("x-github-api-version");
    refuse_unless(["", "2022-11-28", "2026-03-10"].contains(&version), 400, "Unsupported API version")?;
    let may_write = !state.read_only && !state.from_fork;
    refuse_unless(request.path != "/user" && (request.method == "GET" || may_write), 403, NO_ACCESS)?;

    let path: Vec<&str> = request.path.strip_prefix("/repos/shop/site/").unwrap_or_default().split('/').collect();
    match (request.method.as_str(), &path[..]) {
        ("GET", ["commits", sha, "pulls"]) => {
            refuse_unless(state.has_commit(sha), 422, "No commit found for SHA")?;
            page(request, state.is_in_pull(sha).then(|| pull(state)))
        }
        ("GET", ["issues", "7", "comments"]) => {
            let comments = state.comments.iter().zip(1..).map(|(comment, id)| {
                let (login, kind) = if comment.own { ("github-actions[bot]", "Bot") } else { ("visitor", "User") };
                json!({ "id": id, "body": comment.body, "user": { "login": login, "type": kind } })
            });
            page(request, comments)
        }
        ("POST", ["issues", "7", "comments"]) => state.add_comment(comment_body(request, LONGEST_COMMENT)?),
        ("PATCH", ["issues", "comments", id]) => state.edit_comment(id, comment_body(request, LONGEST_COMMENT)?),
        ("GET", ["pulls", "7", "files"]) => {
            page(request, state.diffs().into_iter().map(|(path, hunks)| json!({ "filename": path, "patch": hunks })))
        }
        ("GET", ["pulls", "7", "comments"]) => {
            page(request, state.suggestions.iter().map(|it| json!({ "body": it.body, "line": it.lines.end() })))
        }
        ("POST", ["pulls", "7", "comments"]) => review_comment(state, request),
        ("POST", ["statuses", sha]) => status(state, sha, request.json()),
        _ => Err((404, "Not Found".to_owned())),
    }
}

/// The pull request, as the API and events both have it.
pub fn pull(state: &State) -> Value {
    let ours = json!({ "id": 1, "full_name": "shop/site" });
    let theirs = if state.from_fork { json!({ "id": 2, "full_name": "visitor/site" }) } else { ours.clone() };
    json!({
        "number": NUMBER,
        "state": "open",
        "labels": state.labels.iter().map(|name| json!({ "name": name })).collect::<Vec<_>>(),
        "head": { "ref": "topic", "sha": state.sha("topic"), "repo": theirs },
        "base": { "ref": "main", "sha": state.sha("main"), "repo": ours },
    })
}

fn review_comment(state: &mut State, request: &Request) -> Result<Response, Refusal> {
    let comment = request.json();
    let fields = ["body", "commit_id", "path", "line", "side", "start_line", "start_side"];
    only_fields(&comment, &fields).map_err(|complaint| (422, complaint))?;
    let in_pull = comment["commit_id"].as_str().is_some_and(|sha| state.is_in_pull(sha));
    refuse_unless(in_pull, 422, "commit_id is not part of the pull request")?;
    let line = |key: &str| comment[key].as_u64().map(|line| line as usize);
    let (first, last) = (line("start_line"), line("line").unwrap_or(0));
    refuse_unless(comment["side"] == "RIGHT", 422, "a suggestion sits on the right side")?;
    refuse_unless(first.is_none_or(|first| first < last), 422, "start_line must precede the end line")?;
    refuse_unless(first.is_none() || comment["start_side"] == "RIGHT", 422, "start_side is required")?;

    let (path, lines) = (comment["path"].as_str().unwrap_or_default().to_owned(), first.unwrap_or(last)..=last);
    let shows_all = |hunk: &Vec<(usize, _)>| lines.clone().all(|line| hunk.iter().any(|shown| shown.0 == line));
    refuse_unless(state.shown_lines(&path).iter().any(shows_all), 422, "line must be part of the diff")?;
    state.suggestions.push(Suggestion { path, lines, body: comment_body(request, LONGEST_COMMENT)? });
    Ok(json_response(201, json!({ "id": state.suggestions.len() })))
}

fn status(state: &mut State, sha: &str, status: Value) -> Result<Response, Refusal> {
    only_fields(&status, &["state", "context", "description", "target_url"]).map_err(|complaint| (422, complaint))?;
    let known = ["error", "failure", "pending", "success"].iter().any(|name| status["state"] == *name);
    refuse_unless(known, 422, "state is not included in the list")?;
    let description = status["description"].as_str().unwrap_or_default();
    refuse_unless(description.chars().count() <= 140, 422, "description is too long")?;
    refuse_unless(description.chars().all(|c| c.len_utf8() < 4), 422, "description doesn't accept 4-byte Unicode")?;
    state.add_status(sha, status)
}
