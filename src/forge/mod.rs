//! GitHub and GitLab: pull requests, their comments and suggestions, and commit statuses.

mod api;
mod github;
mod gitlab;
pub mod suggestion;

use anyhow::Result;
use serde_json::Value;

use crate::base::http::variable;
use crate::base::redact;
use api::Api;
use suggestion::{ChangedFile, Suggestion};

/// The characters that GitHub takes in a comment. GitLab takes more.
pub const COMMENT_LIMIT: usize = 65_536;
const DESCRIPTION_LIMIT: usize = 140;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    GitHub,
    GitLab,
}

/// One repository, with a token that may write to it.
pub struct Forge {
    vendor: Vendor,
    api: Api,
    /// The repository's path in the API.
    repository: String,
}

/// A pull or merge request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pull {
    pub number: u64,
    /// Its latest commit.
    pub head: Option<String>,
    /// A commit or branch that it is to be merged into.
    pub base: Option<String>,
    pub from_fork: bool,
    pub labels: Vec<String>,
}

pub struct Comment {
    id: u64,
    body: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Success,
    Failure,
    Error,
}

/// What to do when there is no comment to update.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    Write,
    Skip,
}

pub struct CommitStatus<'a> {
    pub commit: &'a str,
    pub name: &'a str,
    pub state: State,
    pub description: &'a str,
    pub link: Option<&'a str>,
}

impl Vendor {
    /// The service whose CI this process runs in.
    pub fn detect() -> Option<Vendor> {
        let any = |names: [&str; 3]| names.into_iter().any(|name| variable(name).is_some());
        if any(["GITHUB_ACTIONS", "GITHUB_REPOSITORY", "GITHUB_EVENT_PATH"]) {
            Some(Vendor::GitHub)
        } else if any(["GITLAB_CI", "CI_API_V4_URL", "CI_PROJECT_ID"]) {
            Some(Vendor::GitLab)
        } else {
            None
        }
    }

    pub fn token_variables(self) -> &'static [&'static str] {
        match self {
            Vendor::GitHub => &["GITHUB_TOKEN", "GH_TOKEN"],
            Vendor::GitLab => &["GITLAB_TOKEN"],
        }
    }

    /// The page of this CI job, where its artifacts are.
    pub fn job_page(self) -> Option<String> {
        let page = match self {
            Vendor::GitHub => github::job_page(),
            Vendor::GitLab => variable("CI_JOB_URL"),
        };
        Some(url::Url::parse(&page?).ok()?.into())
    }
}

impl Pull {
    /// Reads a pull request as GitHub's API and its events both have it.
    pub fn from_github(pull: &Value) -> Option<Pull> {
        github::pull(pull)
    }
}

impl Forge {
    /// `None` without a token.
    pub fn connect(vendor: Vendor) -> Result<Option<Forge>> {
        let tokens: Vec<_> = vendor.token_variables().iter().filter_map(|name| redact::env_secret(name)).collect();
        let Some(token) = tokens.first().map(|token| token.trim()) else { return Ok(None) };
        let (api, repository) = match vendor {
            Vendor::GitHub => github::connect(token)?,
            Vendor::GitLab => gitlab::connect(token)?,
        };
        Ok(Some(Forge { vendor, api, repository }))
    }

    /// The open pull request that holds the commit, preferring one that ends in it.
    pub async fn pull_of(&self, commit: &str) -> Result<Option<Pull>> {
        let mut pulls = match self.vendor {
            Vendor::GitHub => github::open_pulls(self, commit).await?,
            Vendor::GitLab => gitlab::open_pulls(self, commit).await?,
        };
        pulls.sort_by_key(|pull| pull.head.as_deref() != Some(commit));
        Ok(pulls.into_iter().next())
    }

    /// Updates our comment that begins with `marker`, and returns what it did.
    pub async fn update_comment(
        &self,
        pull: &Pull,
        marker: &str,
        text: &str,
        if_missing: IfMissing,
    ) -> Result<&'static str> {
        let body = format!("{marker}\n{text}");
        let mut retried = false;
        loop {
            if let Some(comment) = self.own_comment(pull, marker).await? {
                if comment.body != body {
                    match self.vendor {
                        Vendor::GitHub => github::update_comment(self, comment.id, &body).await?,
                        Vendor::GitLab => gitlab::update_comment(self, pull, comment.id, &body).await?,
                    }
                }
                return Ok("updated the comment");
            } else if if_missing == IfMissing::Skip {
                return Ok("no comment is needed");
            }
            match self.api.post(&self.comments_path(pull), serde_json::json!({ "body": body })).await {
                // The comment may have been stored although the answer was lost, so look again before writing again.
                Err(error) if error.is_transient() && !retried => retried = true,
                outcome => return Ok(outcome.map(|_| "wrote a comment")?),
            }
        }
    }

    fn comments_path(&self, pull: &Pull) -> String {
        match self.vendor {
            Vendor::GitHub => format!("{}/issues/{}/comments", self.repository, pull.number),
            Vendor::GitLab => format!("{}/merge_requests/{}/notes", self.repository, pull.number),
        }
    }

    /// Anyone can type the marker, so the author must match too.
    async fn own_comment(&self, pull: &Pull, marker: &str) -> Result<Option<Comment>> {
        let mut marked = self.api.list(&self.comments_path(pull)).await?;
        marked.retain(|comment| text(&comment["body"]).is_some_and(|body| body.starts_with(marker)));
        if marked.is_empty() {
            return Ok(None);
        }
        let own = match self.vendor {
            Vendor::GitHub => github::own_comment(self, marked).await?,
            Vendor::GitLab => gitlab::own_comment(self, marked).await?,
        };
        Ok(own.and_then(|comment| Some(Comment { id: comment["id"].as_u64()?, body: text(&comment["body"])? })))
    }

    pub async fn changed_files(&self, pull: &Pull) -> Result<Vec<ChangedFile>> {
        match self.vendor {
            Vendor::GitHub => github::changed_files(self, pull).await,
            Vendor::GitLab => gitlab::changed_files(self, pull).await,
        }
    }

    /// Offers each suggestion on the pull request's latest commit, under `intro`, unless it is already on offer.
    pub async fn suggest(&self, pull: &Pull, head: &str, suggestions: &[Suggestion], intro: &str) -> Result<()> {
        let offered = match self.vendor {
            Vendor::GitHub => github::current_review_comments(self, pull).await?,
            Vendor::GitLab => gitlab::current_notes(self, pull).await?,
        };
        for suggestion in suggestions {
            let marker = suggestion.marker();
            if offered.iter().any(|comment| text(&comment["body"]).is_some_and(|body| body.starts_with(&marker))) {
                continue;
            }
            let intro = format!("{marker}\n{intro}");
            match self.vendor {
                Vendor::GitHub => github::suggest(self, pull, head, suggestion, &intro).await?,
                Vendor::GitLab => gitlab::suggest(self, pull, suggestion, &intro).await?,
            }
        }
        Ok(())
    }

    pub async fn set_status(&self, status: &CommitStatus<'_>) -> Result<()> {
        // GitHub refuses a description with characters of four bytes.
        let plain: String = status.description.chars().filter(|c| c.len_utf8() < 4).collect();
        let (name_key, state) = match (self.vendor, status.state) {
            (Vendor::GitHub, State::Success) => ("context", "success"),
            (Vendor::GitHub, State::Failure) => ("context", "failure"),
            (Vendor::GitHub, State::Error) => ("context", "error"),
            (Vendor::GitLab, State::Success) => ("name", "success"),
            (Vendor::GitLab, State::Failure | State::Error) => ("name", "failed"),
        };
        let description = crate::base::text::one_line(&plain, DESCRIPTION_LIMIT);
        let mut body = serde_json::json!({ name_key: status.name, "state": state, "description": description });
        if let Some(link) = status.link {
            body["target_url"] = link.into();
        }
        let commit = match self.vendor {
            Vendor::GitHub => status.commit.to_owned(),
            Vendor::GitLab => gitlab::within_pipeline(status, &mut body),
        };
        self.api.post(&format!("{}/statuses/{}", self.repository, crate::base::http::segment(&commit)), body).await?;
        Ok(())
    }
}

/// A JSON string that is not empty. Events and replies use `""` and `null` alike for what they lack.
pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
