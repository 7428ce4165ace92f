//! Anchor Browser's sessions API.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::FutureExt;
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::clip;
use crate::base::cleanup::Cleanup;
use crate::base::{http, redact};

const KEY_VARIABLES: [&str; 2] = ["ANCHOR_API_KEY", "ANCHORBROWSER_API_KEY"];
const API_VARIABLE: &str = "ANCHORBROWSER_BASE_URL";
const DEFAULT_API: &str = "https://api.anchorbrowser.io";

/// Creating a session blocks until its browser is ready.
const CREATE_LIMIT: Duration = Duration::from_secs(120);
const END_LIMIT: Duration = Duration::from_secs(15);
const PAUSES_MS: [u64; 4] = [500, 1000, 2000, 4000];
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// These end a session whose run was killed.
const IDLE_MINUTES: u32 = 2;
const MOST_MINUTES: u32 = 120;

pub struct Account {
    pub api: Url,
    key: String,
}

/// One run's dealings with Anchor.
struct Order {
    account: Account,
    client: Client,
    /// On every session that this run asks for, and on no other.
    tag: String,
    /// A request failed in a way that may have made a session all the same.
    may_have_strays: AtomicBool,
    is_cancelled: AtomicBool,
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
    /// Asking again may succeed.
    is_passing: bool,
    /// The request may have been carried out all the same.
    is_in_doubt: bool,
}

impl Account {
    pub fn from_environment() -> Result<Option<Account>> {
        let Some(key) = KEY_VARIABLES.iter().find_map(|name| http::variable(name)) else { return Ok(None) };
        redact::register(&key);
        Ok(Some(Account { api: http::base_url(&[API_VARIABLE], DEFAULT_API)?, key }))
    }

    /// Returns the session's DevTools address. `cleanup` ends it, even if the run is interrupted while it starts.
    pub async fn start_session(self, cleanup: &Cleanup) -> Result<Url> {
        let order = Arc::new(Order {
            client: http::client(&self.api).build()?,
            account: self,
            tag: format!("proofloop-{}", uuid::Uuid::new_v4().simple()),
            may_have_strays: false.into(),
            is_cancelled: false.into(),
        });
        let creating = tokio::spawn(order.clone().create()).map(Result::ok).shared();
        let created = creating.clone();
        cleanup.defer(async move {
            order.is_cancelled.store(true, Relaxed);
            let known = created.await.and_then(Result::ok).map(|session| session.id);
            order.end_all(known).await.map_err(|error| {
                anyhow!("an Anchor session may run on until it has idled for {IDLE_MINUTES} minutes: {error}")
            })
        });
        let session = creating.await.context("the request for an Anchor session was lost")?.map_err(explained)?;
        session.address.context("Anchor made a session, but gave no cdp_url for it")
    }
}

impl Order {
    async fn create(self: Arc<Self>) -> Result<Session, ApiError> {
        let off = json!({ "active": false });
        let timeout = json!({ "max_duration": MOST_MINUTES, "idle_timeout": IDLE_MINUTES });
        let body = json!({
            "session": { "recording": off, "timeout": timeout, "tags": ["proofloop", self.tag] },
            "browser": { "adblock": off, "popup_blocker": off, "tracing": off },
        });
        let attempt = || async {
            let reply = send(self.request(Method::POST, "v1/sessions").timeout(CREATE_LIMIT).json(&body)).await;
            reply.and_then(|reply| session_in(&reply["data"])).map_err(|error| {
                self.may_have_strays.fetch_or(error.is_in_doubt, Relaxed);
                ApiError { is_passing: error.is_passing && !self.is_cancelled.load(Relaxed), ..error }
            })
        };
        retrying(attempt).await
    }

    async fn end_all(&self, known: Option<String>) -> Result<(), ApiError> {
        let mut outcome = match &known {
            Some(id) => self.end(id).await,
            None => Ok(()),
        };
        if self.may_have_strays.load(Relaxed) {
            for id in self.tagged().await?.iter().filter(|id| Some(*id) != known.as_ref()) {
                outcome = outcome.and(self.end(id).await);
            }
        }
        outcome
    }

    /// The tag is checked here too: ending a session of someone else's would be worse than leaving one of ours.
    async fn tagged(&self) -> Result<Vec<String>, ApiError> {
        let list = || send(self.request(Method::GET, "v1/sessions/all/status").query(&[("tags", &self.tag)]));
        let reply = retrying(list).await?;
        let items = reply["data"]["items"].as_array().into_iter().flatten();
        let own = items.filter(|item| item["tags"].as_array().is_some_and(|tags| tags.contains(&json!(self.tag))));
        Ok(own.filter_map(|item| session_id(&item["session_id"])).collect())
    }

    async fn end(&self, id: &str) -> Result<(), ApiError> {
        let path = format!("v1/sessions/{}", http::segment(id));
        match retrying(|| send(self.request(Method::DELETE, &path))).await {
            Err(error) if error.status != Some(StatusCode::NOT_FOUND) => Err(error),
            _ => Ok(()),
        }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let Account { api, key } = &self.account;
        self.client.request(method, http::below(api, path)).header("anchor-api-key", key).timeout(END_LIMIT)
    }
}

/// Ending the session "all" would end every session of the account.
fn session_id(value: &Value) -> Option<String> {
    value.as_str().filter(|id| !["", "all", ".", ".."].contains(id)).map(str::to_owned)
}

fn session_in(data: &Value) -> Result<Session, ApiError> {
    let id = session_id(&data["id"]).ok_or_else(|| ApiError::unanswered("its reply names no session".to_owned()))?;
    Ok(Session { id, address: data["cdp_url"].as_str().and_then(|address| address.parse().ok()) })
}

async fn retrying<T, F: Future<Output = Result<T, ApiError>>>(attempt: impl Fn() -> F) -> Result<T, ApiError> {
    for pause in PAUSES_MS.map(Duration::from_millis) {
        match attempt().await {
            Err(error) if error.is_passing => {
                tokio::time::sleep(error.retry_after.unwrap_or(pause).min(LONGEST_PAUSE)).await;
            }
            outcome => return outcome,
        }
    }
    attempt().await
}

async fn send(request: RequestBuilder) -> Result<Value, ApiError> {
    let response = request.send().await?;
    let status = response.status();
    let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
    let reply = http::json_body(response).await.map_err(|error| ApiError::unanswered(format!("{error:#}")))?;
    if status.is_success() {
        return Ok(reply);
    }
    let reason = reply["error"]["message"].as_str().map(|reason| format!(" ({})", clip(reason, 300)));
    Err(ApiError {
        status: Some(status),
        message: format!("{status}{}", reason.unwrap_or_default()),
        retry_after: retry_after.map(Duration::from_secs),
        is_passing: status.is_server_error() || [408, 409, 429].contains(&status.as_u16()),
        is_in_doubt: status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT,
    })
}

impl ApiError {
    fn unanswered(message: String) -> ApiError {
        ApiError { status: None, message, retry_after: None, is_passing: false, is_in_doubt: true }
    }
}

impl From<reqwest::Error> for ApiError {
    fn from(error: reqwest::Error) -> ApiError {
        let was_sent = !error.is_connect() && !error.is_builder();
        let is_passing = !error.is_timeout() && !error.is_builder();
        let message = format!("{:#}", anyhow!(error.without_url()));
        ApiError { is_passing, is_in_doubt: was_sent, ..ApiError::unanswered(message) }
    }
}

fn explained(error: ApiError) -> anyhow::Error {
    match error.status.map(|status| status.as_u16()) {
        Some(401 | 403) => anyhow!("Anchor refused the key in {}: {error}", KEY_VARIABLES.join(" or ")),
        _ => anyhow!("Anchor could not start a browser: {error}"),
    }
}
