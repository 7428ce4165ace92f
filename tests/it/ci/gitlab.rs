//! A stand-in for GitLab's REST API, as a project access token meets it. It refuses what GitLab would refuse.

use axum::response::Response;
use serde_json::{Value, json};

use super::forge::{NUMBER, Refusal, State, Suggestion, TOKEN, comment_body, page, refuse_unless};
use crate::model::server::{Request, json_response};

const LONGEST_NOTE: usize = 1_000_000;
const OWN_USER: u64 = 31;
pub const PIPELINE: u64 = 88;
const JOBS: [&str; 2] = ["proofloop", "proofloop/apps/web"];

pub fn answer(state: &mut State, request: &Request) -> Result<Response, Refusal> {
    refuse_unless(request.header("private-token") == TOKEN, 401, "401 Unauthorized")?;
    if request.path == "/api/v4/user" {
        return Ok(json_response(200, json!({ "id": OWN_USER })));
    }
    let path: Vec<&str> = request.path.strip_prefix("/api/v4/projects/12/").unwrap_or_default().split('/').collect();
    match (request.method.as_str(), &path[..]) {
        ("GET", ["repository", "commits", sha, "merge_requests"]) => {
            page(request, state.is_in_pull(sha).then(|| merge_request(state)))
        }
        ("GET", ["merge_requests", "7"]) => Ok(json_response(200, merge_request(state))),
        ("GET", ["merge_requests", "7", "diffs"]) => {
            let diff = |(path, hunks)| json!({ "old_path": path, "new_path": path, "diff": hunks });
            page(request, state.diffs().into_iter().map(diff))
        }
        ("GET", ["merge_requests", "7", "notes"]) => {
            let author = |own| json!({ "id": if own { OWN_USER } else { 5 } });
            let note = |id: usize, own, body| json!({ "id": id, "body": body, "author": author(own) });
            let comments = state.comments.iter().zip(1..).map(|(it, id)| note(id, it.own, &it.body));
            page(request, state.suggestions.iter().zip(9000..).map(|(it, id)| note(id, true, &it.body)).chain(comments))
        }
        ("POST", ["merge_requests", "7", "notes"]) => state.add_comment(comment_body(request, LONGEST_NOTE)?),
        ("PUT", ["merge_requests", "7", "notes", id]) => state.edit_comment(id, comment_body(request, LONGEST_NOTE)?),
        ("POST", ["merge_requests", "7", "discussions"]) => discussion(state, request),
        ("POST", ["statuses", sha]) => {
            let states = ["pending", "running", "success", "failed", "canceled", "skipped"];
            let known = states.iter().any(|name| request.json()["state"] == *name);
            refuse_unless(known, 400, "state does not have a valid value")?;
            let is_a_job = JOBS.iter().any(|job| request.json()["name"] == *job);
            refuse_unless(!is_a_job, 400, "name has already been taken")?;
            refuse_unless(request.json()["pipeline_id"] == PIPELINE, 404, "404 Pipeline Not Found")?;
            state.add_status(sha, request.json())
        }
        _ => Err((404, "404 Not Found".to_owned())),
    }
}

fn merge_request(state: &State) -> Value {
    let (base, head) = (state.sha("main"), state.sha("topic"));
    json!({
        "iid": NUMBER, "state": "opened", "sha": head, "target_branch": "main",
        "source_project_id": 12, "target_project_id": 12,
        "diff_refs": { "base_sha": base, "start_sha": base, "head_sha": head },
    })
}

fn discussion(state: &mut State, request: &Request) -> Result<Response, Refusal> {
    let (position, commits) = (&request.json()["position"], &merge_request(state)["diff_refs"]);
    let is_current = ["base_sha", "start_sha", "head_sha"].iter().all(|key| position[key] == commits[key]);
    let is_whole = position["position_type"] == "text" && position["old_path"].is_string();
    refuse_unless(is_current && is_whole, 400, "position is incomplete")?;
    // An added line is named by its new number alone, and an unchanged one by both.
    let line = |key: &str| position[key].as_u64().map(|line| line as usize);
    let (path, last) = (position["new_path"].as_str().unwrap_or_default().to_owned(), line("new_line").unwrap_or(0));
    let is_shown = state.shown_lines(&path).concat().contains(&(last, line("old_line")));
    refuse_unless(is_shown, 400, "line_code must be a valid line code")?;

    let body = comment_body(request, LONGEST_NOTE)?;
    let above = body.split_once("```suggestion:-").and_then(|it| it.1.split_once("+0\n")?.0.parse::<usize>().ok());
    state.suggestions.push(Suggestion { path, lines: last - above.unwrap_or(0)..=last, body });
    Ok(json_response(201, json!({ "id": "d1" })))
}
