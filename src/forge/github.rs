//! GitHub's REST API.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use super::api::Api;
use super::suggestion::{ChangedFile, Suggestion};
use super::{Forge, Pull, text};
use crate::base::error::usage;
use crate::base::http::{self, variable};

pub fn connect(token: &str) -> Result<(Api, String)> {
    let name = variable("GITHUB_REPOSITORY").unwrap_or_default();
    let (owner, name) = name.split_once('/').ok_or_else(|| usage!("GITHUB_REPOSITORY must be set, as OWNER/NAME"))?;
    let headers = [
        ("authorization", &*format!("Bearer {token}")),
        ("accept", "application/vnd.github+json"),
        ("x-github-api-version", "2022-11-28"),
    ];
    let api = Api::new(http::base_url(&["GITHUB_API_URL"], "https://api.github.com")?, &headers)?;
    Ok((api, format!("repos/{}/{}", http::segment(owner), http::segment(name))))
}

pub fn job_page() -> Option<String> {
    let server = variable("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".to_owned());
    Some(format!("{server}/{}/actions/runs/{}", variable("GITHUB_REPOSITORY")?, variable("GITHUB_RUN_ID")?))
}

pub fn pull(pull: &Value) -> Option<Pull> {
    let (head, base) = (&pull["head"], &pull["base"]);
    // A fork that was deleted has no repository at all.
    let differs = |key| base["repo"].get(key).is_some_and(|ours| head["repo"].get(key) != Some(ours));
    Some(Pull {
        number: pull["number"].as_u64()?,
        head: text(&head["sha"]),
        base: text(&base["sha"]).or(text(&base["ref"])),
        from_fork: differs("id") || differs("full_name"),
        labels: pull["labels"].as_array().into_iter().flatten().filter_map(|label| text(&label["name"])).collect(),
    })
}

pub async fn open_pulls(forge: &Forge, commit: &str) -> Result<Vec<Pull>> {
    let pulls = forge.api.list(&format!("{}/commits/{}/pulls", forge.repository, http::segment(commit))).await?;
    Ok(pulls.iter().filter(|pull| pull["state"] != "closed").filter_map(pull).collect())
}

/// An app's token, which the one in Actions is, may not ask who it is. Its comments are those of a bot.
pub async fn own_comment(forge: &Forge, comments: Vec<Value>) -> Result<Option<Value>> {
    let login = match forge.api.get("user").await {
        Ok(user) => text(&user["login"]),
        Err(error) if error.is_transient() => return Err(error.into()),
        Err(_) => None,
    };
    let is_own = |author: &Value| match &login {
        Some(login) => author["login"] == *login,
        None => author["type"] == "Bot" || text(&author["login"]).is_some_and(|name| name.ends_with("[bot]")),
    };
    Ok(comments.into_iter().find(|comment| is_own(&comment["user"])))
}

pub async fn update_comment(forge: &Forge, id: u64, body: &str) -> Result<()> {
    let path = format!("{}/issues/comments/{id}", forge.repository);
    forge.api.write(Method::PATCH, &path, json!({ "body": body })).await?;
    Ok(())
}

fn pull_path(forge: &Forge, pull: &Pull, part: &str) -> String {
    format!("{}/pulls/{}/{part}", forge.repository, pull.number)
}

pub async fn changed_files(forge: &Forge, pull: &Pull) -> Result<Vec<ChangedFile>> {
    let files = forge.api.list(&pull_path(forge, pull, "files")).await?;
    let read = |file: &Value| {
        Some(ChangedFile::new(text(&file["filename"])?, text(&file["previous_filename"]), file["patch"].as_str()?))
    };
    Ok(files.iter().filter_map(read).collect())
}

/// A comment whose lines have changed since has none, and its suggestion can no longer be applied.
pub async fn current_review_comments(forge: &Forge, pull: &Pull) -> Result<Vec<Value>> {
    let comments = forge.api.list(&pull_path(forge, pull, "comments")).await?;
    Ok(comments.into_iter().filter(|comment| !comment["line"].is_null()).collect())
}

pub async fn suggest(forge: &Forge, pull: &Pull, head: &str, suggestion: &Suggestion, intro: &str) -> Result<()> {
    let mut comment = json!({
        "body": format!("{intro}\n\n{}", suggestion.fenced("suggestion")),
        "commit_id": head,
        "path": suggestion.path,
        "line": suggestion.last_line,
        "side": "RIGHT",
    });
    if suggestion.first_line < suggestion.last_line {
        comment["start_line"] = suggestion.first_line.into();
        comment["start_side"] = "RIGHT".into();
    }
    forge.api.post(&pull_path(forge, pull, "comments"), comment).await?;
    Ok(())
}
