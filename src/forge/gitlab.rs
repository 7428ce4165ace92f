//! GitLab's REST API.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use super::api::Api;
use super::suggestion::{ChangedFile, Suggestion};
use super::{CommitStatus, Forge, Pull, text};
use crate::base::error::usage;
use crate::base::http::{self, variable};

pub fn connect(token: &str) -> Result<(Api, String)> {
    let project = variable("CI_PROJECT_ID").ok_or_else(|| usage!("CI_PROJECT_ID must be set"))?;
    let api = Api::new(http::base_url(&["CI_API_V4_URL"], "https://gitlab.com/api/v4")?, &[("private-token", token)])?;
    Ok((api, format!("projects/{}", http::segment(&project))))
}

pub async fn open_pulls(forge: &Forge, commit: &str) -> Result<Vec<Pull>> {
    let path = format!("{}/repository/commits/{}/merge_requests", forge.repository, http::segment(commit));
    let read = |request: &Value| {
        Some(Pull {
            number: request["iid"].as_u64()?,
            head: text(&request["sha"]),
            base: text(&request["target_branch"]),
            from_fork: request["source_project_id"] != request["target_project_id"],
            labels: request["labels"].as_array().into_iter().flatten().filter_map(text).collect(),
        })
    };
    Ok(forge.api.list(&path).await?.iter().filter(|request| request["state"] == "opened").filter_map(read).collect())
}

pub async fn own_comment(forge: &Forge, notes: Vec<Value>) -> Result<Option<Value>> {
    let user = forge.api.get("user").await?;
    Ok(notes.into_iter().find(|note| note["author"]["id"] == user["id"]))
}

/// Fits a status to the pipeline that this job is part of, and returns the commit to post it on.
pub fn within_pipeline(status: &CommitStatus, body: &mut Value) -> String {
    // GitLab lists a status among the jobs, and refuses one that has a job's name.
    body["name"] = format!("{} verdict", status.name).into();
    let (own, pipeline) = (variable("CI_COMMIT_SHA"), variable("CI_PIPELINE_ID").and_then(|id| id.parse::<u64>().ok()));
    // A pipeline for merged results is of another commit than the request's head, which would get a pipeline of its own.
    let is_of_commit =
        [own.clone(), variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")].contains(&Some(status.commit.into()));
    let Some((own, pipeline)) = own.zip(pipeline).filter(|_| is_of_commit) else { return status.commit.to_owned() };
    body["pipeline_id"] = pipeline.into();
    own
}

fn request_path(forge: &Forge, pull: &Pull) -> String {
    format!("{}/merge_requests/{}", forge.repository, pull.number)
}

pub async fn update_comment(forge: &Forge, pull: &Pull, id: u64, body: &str) -> Result<()> {
    forge.api.write(Method::PUT, &format!("{}/notes/{id}", request_path(forge, pull)), json!({ "body": body })).await?;
    Ok(())
}

pub async fn changed_files(forge: &Forge, pull: &Pull) -> Result<Vec<ChangedFile>> {
    let files = forge.api.list(&format!("{}/diffs", request_path(forge, pull))).await?;
    let read = |file: &Value| {
        Some(ChangedFile::new(text(&file["new_path"])?, text(&file["old_path"]), file["diff"].as_str()?))
    };
    Ok(files.iter().filter_map(read).collect())
}

/// The notes whose suggestion can still be applied. GitLab does not always say, and then it is taken that it can.
pub async fn current_notes(forge: &Forge, pull: &Pull) -> Result<Vec<Value>> {
    let notes = forge.api.list(&format!("{}/notes", request_path(forge, pull))).await?;
    Ok(notes.into_iter().filter(|note| note["suggestions"][0]["appliable"] != false).collect())
}

/// The thread sits on the last line, and the fence's label says how many lines above it are replaced too.
pub async fn suggest(forge: &Forge, pull: &Pull, suggestion: &Suggestion, intro: &str) -> Result<()> {
    let commits = &forge.api.get(&request_path(forge, pull)).await?["diff_refs"];
    let mut position = json!({
        "position_type": "text",
        "base_sha": commits["base_sha"],
        "start_sha": commits["start_sha"],
        "head_sha": commits["head_sha"],
        "old_path": suggestion.old_path,
        "new_path": suggestion.path,
        "new_line": suggestion.last_line,
    });
    if let Some(line) = suggestion.last_line_on_base {
        position["old_line"] = line.into();
    }
    let label = format!("suggestion:-{}+0", suggestion.last_line - suggestion.first_line);
    let thread = json!({ "body": format!("{intro}\n\n{}", suggestion.fenced(&label)), "position": position });
    forge.api.post(&format!("{}/discussions", request_path(forge, pull)), thread).await?;
    Ok(())
}
