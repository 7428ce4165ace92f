//! Requests to Daytona, tried again when that is safe.

use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::{RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::{http, redact};

const RETRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long the server is asked to hold a reply while it waits for something.
pub const HOLD_MS: u64 = 25_000;
const REPLY_TIMEOUT: Duration = Duration::from_millis(2 * HOLD_MS);

/// An answer that is no success.
#[derive(Debug, thiserror::Error)]
#[error("Daytona answered {status}: {message}")]
pub struct Refusal {
    pub status: StatusCode,
    pub code: String,
    message: String,
    retry_after: Option<Duration>,
}

/// Whether a request may be sent again when it is unknown whether it took effect.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Harmless,
    Harmful,
}

pub fn new(service: &url::Url) -> Result<reqwest::Client> {
    let builder = http::client(service).connect_timeout(CONNECT_TIMEOUT).timeout(REPLY_TIMEOUT);
    Ok(http::resolving_localhost(builder, service).build()?)
}

/// Sends what `request` builds, and returns the successful reply with its whole body.
pub async fn send(repeat: Repeat, request: impl Fn() -> RequestBuilder) -> Result<Reply> {
    let mut retries = 0;
    loop {
        let error = match exchange(request()).await {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        if retries == RETRIES || !(was_turned_away(&error) || (repeat == Repeat::Harmless && is_in_doubt(&error))) {
            return Err(error);
        }
        let hinted = error.downcast_ref::<Refusal>().and_then(|refusal| refusal.retry_after);
        tokio::time::sleep(hinted.unwrap_or(FIRST_PAUSE * (1 << retries)).min(LONGEST_PAUSE)).await;
        retries += 1;
    }
}

pub struct Reply {
    pub etag: Option<String>,
    pub bytes: Vec<u8>,
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.bytes).context("Daytona's answer is not what its API describes")
    }
}

async fn exchange(request: RequestBuilder) -> Result<Reply> {
    let unanswered = |error: reqwest::Error| anyhow::Error::new(error.without_url()).context("no answer from Daytona");
    let response = request.send().await.map_err(unanswered)?;
    if !response.status().is_success() {
        return Err(refusal(response).await.into());
    }
    let etag = header(&response, "etag");
    Ok(Reply { etag, bytes: response.bytes().await.map_err(unanswered)?.into() })
}

async fn refusal(response: Response) -> Refusal {
    let (status, hint) = (response.status(), header(&response, "retry-after"));
    let body = http::json_body(response).await.unwrap_or(Value::Null);
    let seconds = body["retry_after_seconds"].as_f64().or_else(|| hint?.parse().ok());
    let message = body["message"].as_str().or(body.as_str()).unwrap_or_default();
    Refusal {
        status,
        code: body["code"].as_str().unwrap_or_default().to_owned(),
        message: redact::text(message).chars().take(400).collect(),
        retry_after: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
    }
}

fn header(response: &Response, name: &str) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.to_owned())
}

pub fn has_status(error: &anyhow::Error, status: StatusCode) -> bool {
    error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.status == status)
}

/// The request had no effect, and a later one may succeed. A spent quota does not come back by waiting.
fn was_turned_away(error: &anyhow::Error) -> bool {
    match error.downcast_ref::<Refusal>() {
        Some(refusal) => matches!(refusal.status.as_u16(), 429 | 503) && refusal.code != "LIMIT_EXCEEDED",
        None => error.downcast_ref::<reqwest::Error>().is_some_and(reqwest::Error::is_connect),
    }
}

/// The request may or may not have taken effect.
pub fn is_in_doubt(error: &anyhow::Error) -> bool {
    match error.downcast_ref::<Refusal>() {
        Some(refusal) => matches!(refusal.status.as_u16(), 500 | 502 | 504),
        None => error.downcast_ref::<reqwest::Error>().is_some_and(|error| !error.is_connect()),
    }
}
