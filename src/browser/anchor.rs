//! Anchor Browser's sessions API.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::FutureExt;
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::clip;
use crate::cleanup::Cleanup;
use crate::error::usage;
use crate::redact;

const KEY_VARIABLES: [&str; 2] = ["ANCHOR_API_KEY", "ANCHORBROWSER_API_KEY"];
const API_VARIABLE: &str = "ANCHORBROWSER_BASE_URL";
const DEFAULT_API: &str = "https://api.anchorbrowser.io";

/// Creating a session blocks until its browser is ready.
const CREATE_LIMIT: Duration = Duration::from_secs(120);
const END_LIMIT: Duration = Duration::from_secs(15);
const PAUSES_MS: [u64; 4] = [500, 1000, 2000, 4000];
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Account {
    pub api: Url,
    key: String,
}

#[derive(Clone)]
struct Session {
    id: String,
    address: Option<Url>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
struct ApiError {
    /// Absent when no answer came.
    status: Option<StatusCode>,
    message: String,
    retry_after: Option<Duration>,
    /// The request may have been carried out all the same.
    is_in_doubt: bool,
}

impl Account {
    pub fn from_environment() -> Result<Option<Account>> {
        let Some(key) = KEY_VARIABLES.iter().find_map(|name| redact::env_secret(name)) else { return Ok(None) };
        let api = std::env::var(API_VARIABLE).ok().filter(|api| !api.is_empty());
        let api = api.as_deref().unwrap_or(DEFAULT_API).parse().map_err(|_| usage!("{API_VARIABLE} is not a URL"))?;
        Ok(Some(Account { api, key: key.trim().to_owned() }))
    }

    /// Returns the session's DevTools address. `cleanup` ends it, even if the run is interrupted while it starts.
    pub async fn start_session(self, cleanup: &Cleanup) -> Result<Url> {
        let creating = tokio::spawn(self.clone().create()).map(Result::ok).shared();
        let created = creating.clone();
        cleanup.defer(async move {
            match created.await {
                Some(Ok(session)) => self.end(&session.id).await,
                _ => Ok(()),
            }
        });
        let session = creating.await.context("the request for an Anchor session was lost")?.map_err(explained)?;
        session.address.context("Anchor made a session, but gave no cdp_url for it")
    }

    async fn create(self) -> Result<Session, ApiError> {
        let off = json!({ "active": false });
        let body = json!({
            // The timeouts, in minutes, end a session whose run was killed.
            "session": { "recording": off, "timeout": { "max_duration": 120, "idle_timeout": 2 }, "tags": ["proofloop"] },
            "browser": { "adblock": off, "popup_blocker": off, "tracing": off },
        });
        let reply = self.request(Method::POST, "v1/sessions", Some(body), CREATE_LIMIT).await?;
        let id = reply["data"]["id"].as_str().filter(|id| !id.is_empty() && *id != "all");
        let id = id.ok_or_else(|| ApiError::unanswered("its reply names no session".to_owned(), true))?;
        Ok(Session { id: id.to_owned(), address: reply["data"]["cdp_url"].as_str().and_then(|url| url.parse().ok()) })
    }

    async fn end(&self, id: &str) -> Result<()> {
        let segment = percent_encoding::utf8_percent_encode(id, percent_encoding::NON_ALPHANUMERIC).to_string();
        let path = format!("v1/sessions/{}", segment.replace("%2D", "-").replace("%5F", "_"));
        match self.request(Method::DELETE, &path, None, END_LIMIT).await {
            Err(error) if error.status != Some(StatusCode::NOT_FOUND) => {
                Err(anyhow!("an Anchor session could not be ended, and runs until it has idled for 2 minutes: {error}"))
            }
            _ => Ok(()),
        }
    }

    async fn request(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
        limit: Duration,
    ) -> Result<Value, ApiError> {
        let mut pauses = PAUSES_MS.into_iter().map(Duration::from_millis);
        loop {
            let error = match self.request_once(method.clone(), path, body.as_ref(), limit).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            // Creating again after a lost answer could leave a session that nobody knows of.
            let may_repeat = error.is_passing() && !(error.is_in_doubt && method == Method::POST);
            let Some(pause) = pauses.next().filter(|_| may_repeat) else { return Err(error) };
            tokio::time::sleep(error.retry_after.unwrap_or(pause).min(LONGEST_PAUSE)).await;
        }
    }

    async fn request_once(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
        limit: Duration,
    ) -> Result<Value, ApiError> {
        // A redirect would carry the key to another host.
        let client = reqwest::Client::builder().timeout(limit).redirect(reqwest::redirect::Policy::none()).build()?;
        let url = format!("{}/{path}", self.api.as_str().trim_end_matches('/'));
        let request = client.request(method, url).header("anchor-api-key", &self.key);
        let response = if let Some(body) = body { request.json(body) } else { request }.send().await?;
        let status = response.status();
        let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let reply: Value = serde_json::from_slice(&response.bytes().await?).unwrap_or_default();
        if status.is_success() {
            return Ok(reply);
        }
        let reason = reply["error"]["message"].as_str().map(|reason| format!(" ({})", clip(reason, 300)));
        Err(ApiError {
            status: Some(status),
            message: format!("{status}{}", reason.unwrap_or_default()),
            retry_after: retry_after.map(Duration::from_secs),
            is_in_doubt: false,
        })
    }
}

impl ApiError {
    fn unanswered(message: String, is_in_doubt: bool) -> ApiError {
        ApiError { status: None, message, retry_after: None, is_in_doubt }
    }

    fn is_passing(&self) -> bool {
        self.status.is_none_or(|status| status.is_server_error() || [408, 409, 429].contains(&status.as_u16()))
    }
}

impl From<reqwest::Error> for ApiError {
    fn from(error: reqwest::Error) -> ApiError {
        let is_in_doubt = !error.is_connect();
        ApiError::unanswered(format!("{:#}", anyhow!(error.without_url())), is_in_doubt)
    }
}

fn explained(error: ApiError) -> anyhow::Error {
    match error.status.map(|status| status.as_u16()) {
        Some(401 | 403) => anyhow!("Anchor refused the key in {}: {error}", KEY_VARIABLES.join(" or ")),
        _ => anyhow!("Anchor could not start a browser: {error}"),
    }
}
