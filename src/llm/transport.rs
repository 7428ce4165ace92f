//! Posts to a provider, tries again where that can help, and says what to do where it cannot.

use std::time::Duration;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::wire::Api;
use crate::base::{http, redact};

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const REPLY_TIMEOUT: Duration = Duration::from_secs(600);
/// A model on a CPU may need most of this just to read the prompt.
const SELF_HOSTED_REPLY_TIMEOUT: Duration = Duration::from_secs(1800);

pub struct Transport {
    client: reqwest::Client,
}

/// An error that the provider answered with.
#[derive(Debug)]
pub struct Rejection {
    status: u16,
    message: String,
    /// The account has no money or quota left, which waiting does not mend.
    out_of_credit: bool,
    should_retry: Option<bool>,
    retry_after: Option<Duration>,
}

impl Transport {
    pub fn new(api: &dyn Api) -> Result<Transport> {
        let timeout = if api.is_self_hosted() { SELF_HOSTED_REPLY_TIMEOUT } else { REPLY_TIMEOUT };
        Ok(Transport { client: http::client(api.url()).connect_timeout(CONNECT_TIMEOUT).timeout(timeout).build()? })
    }

    pub async fn post(&self, api: &dyn Api, body: &Value, progress: impl Fn(&str)) -> Result<Result<Value, Rejection>> {
        let mut retries = 0;
        loop {
            let mut request = self.client.post(api.url().clone()).json(body).build()?;
            api.authorise(&mut request)?;
            let answer = self.exchange(request).await;
            let backoff = (FIRST_PAUSE * (1 << retries)).mul_f64(1.0 - fastrand::f64() / 4.0);
            let pause = match &answer {
                Ok(Ok(_)) => None,
                Ok(Err(rejection)) => rejection.pause(backoff),
                Err(error) => is_broken_connection(error).then_some(backoff),
            };
            match pause {
                Some(pause) if retries < RETRIES => {
                    let cause = match &answer {
                        Ok(Err(rejection)) => format!("HTTP {}", rejection.status),
                        _ => "no answer".to_owned(),
                    };
                    progress(&format!("{cause} from the model; asking again in {:.1} s", pause.as_secs_f64()));
                    tokio::time::sleep(pause).await;
                    retries += 1;
                }
                _ => {
                    return answer.with_context(|| format!("no answer from {}", http::origin(api.url())));
                }
            }
        }
    }

    async fn exchange(&self, request: reqwest::Request) -> Result<Result<Value, Rejection>> {
        let response = self.client.execute(request).await.map_err(reqwest::Error::without_url)?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(judge(status, &headers, http::json_body(response).await?))
    }
}

/// A reply that timed out may still be billed, and would take as long again.
fn is_broken_connection(error: &anyhow::Error) -> bool {
    error.downcast_ref::<reqwest::Error>().is_some_and(|error| error.is_connect() || !error.is_timeout())
}

fn judge(status: u16, headers: &HeaderMap, body: Value) -> Result<Value, Rejection> {
    let error = &body["error"];
    let status = match status {
        200..300 if error.is_null() => return Ok(body),
        // OpenRouter reports the failure of a provider behind it as a success.
        200..300 => error["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(502),
        _ => status,
    };
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let places = [&error["message"], error, &body["message"], &body["Message"], &body["detail"], &body];
    let message = places.into_iter().find_map(Value::as_str).map_or_else(|| body.to_string(), str::to_owned);
    let codes = [&error["code"], &error["type"], &error["details"]["error_code"]];
    let is_spent = |code: &str| code == "insufficient_quota" || code.ends_with("spend_limit_reached");
    Err(Rejection {
        status,
        // Masked before it is cut, or half of an echoed key would be left.
        message: redact::text(&message).split_whitespace().collect::<Vec<_>>().join(" ").chars().take(400).collect(),
        out_of_credit: status == 402 || codes.into_iter().filter_map(Value::as_str).any(is_spent),
        should_retry: header("x-should-retry").and_then(|value| value.parse().ok()),
        retry_after: header("retry-after-ms")
            .and_then(|millis| Some(Duration::from_millis(millis.parse().ok()?)))
            .or_else(|| parse_retry_after(header("retry-after")?)),
    })
}

fn parse_retry_after(value: &str) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some((DateTime::parse_from_rfc2822(value).ok()?.to_utc() - Utc::now()).to_std().unwrap_or_default()),
    }
}

impl Rejection {
    /// How long to wait before another try, if one is worth making.
    fn pause(&self, backoff: Duration) -> Option<Duration> {
        let is_passing = matches!(self.status, 408 | 409 | 429 | 500..) && !self.out_of_credit;
        let pause = self.retry_after.unwrap_or(backoff);
        (self.should_retry.unwrap_or(is_passing) && pause <= LONGEST_PAUSE).then_some(pause)
    }

    /// Whether the server or the model cannot enforce the reply's schema.
    pub fn is_about_schema(&self) -> bool {
        let names = ["schema", "response_format", "output_config", "outputconfig", "structured output", "grammar"];
        matches!(self.status, 400 | 422) && self.mentions(&names) && !self.mentions(&["effort"])
    }

    /// Whether the model cannot write as long a reply as was allowed.
    pub fn is_about_reply_limit(&self) -> bool {
        let names = ["max_tokens", "max_completion_tokens", "maxtokens", "maximum tokens"];
        matches!(self.status, 400 | 422) && self.mentions(&names) && !self.is_about_length()
    }

    /// Whether the request is more than the model's context holds.
    pub fn is_about_length(&self) -> bool {
        let words = ["context length", "context size", "context window", "context limit", "too long"];
        self.status == 413 || (matches!(self.status, 400 | 422) && self.mentions(&words))
    }

    pub fn explain(&self, credentials: &str) -> String {
        let advice = match (self.status, self.retry_after) {
            _ if self.out_of_credit => "The account's credit or spend limit is used up.".to_owned(),
            (401 | 403, _) => format!("The credentials were refused: check {credentials}."),
            (300..=399 | 404 | 405, _) => "Check the model's id and the base URL.".to_owned(),
            (429, Some(wait)) => format!("The rate limit asks for a wait of {} s; try again later.", wait.as_secs()),
            (408 | 429 | 500.., _) => "The service is busy or failing; try again later.".to_owned(),
            _ if self.is_about_length() => "Give the model a larger context, or lower model.prompt_tokens.".to_owned(),
            _ if self.mentions(&["effort"]) => "Change model.effort for this model, or leave it out.".to_owned(),
            _ if self.mentions(&["anthropic-workspace-id"]) => "Set ANTHROPIC_WORKSPACE_ID.".to_owned(),
            _ if self.mentions(&["image"]) => "Switch model.screenshot off for this model.".to_owned(),
            _ => "The provider does not take the request.".to_owned(),
        };
        format!("HTTP {}: {}. {advice}", self.status, self.message.trim_end_matches('.'))
    }

    fn mentions(&self, words: &[&str]) -> bool {
        let message = self.message.to_lowercase();
        words.iter().any(|word| message.contains(word))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rejection(status: u16, headers: &[(&'static str, &str)], body: Value) -> Rejection {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        judge(status, &headers, body).unwrap_err()
    }

    #[test]
    fn the_wait_is_the_one_that_the_server_asks_for() {
        let pause = |status, headers: &[_]| rejection(status, headers, json!({})).pause(FIRST_PAUSE);
        assert_eq!(pause(529, &[]), Some(FIRST_PAUSE));
        assert_eq!(pause(429, &[("retry-after", "7")]), Some(Duration::from_secs(7)));
        assert_eq!(pause(429, &[("retry-after", "7"), ("retry-after-ms", "20")]), Some(Duration::from_millis(20)));
        assert_eq!(pause(503, &[("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT")]), Some(Duration::ZERO));
        assert_eq!(pause(429, &[("retry-after", "-1")]), Some(FIRST_PAUSE));
        assert_eq!(pause(429, &[("retry-after", "3600")]), None);
        assert_eq!(pause(500, &[("x-should-retry", "false")]), None);
        assert_eq!(pause(400, &[]), None);
    }

    #[test]
    fn a_spent_account_is_not_asked_again() {
        for error in [
            json!({ "code": "insufficient_quota" }),
            json!({ "details": { "error_code": "enforced_spend_limit_reached" } }),
        ] {
            let rejection = rejection(429, &[], json!({ "error": error }));
            assert_eq!(rejection.pause(FIRST_PAUSE), None);
            assert!(rejection.explain("KEY").ends_with("is used up."));
        }
    }

    #[test]
    fn the_message_is_found_in_every_shape_of_error() {
        for body in [
            json!({ "error": { "message": "No." } }),
            json!({ "error": "No" }),
            json!({ "Message": "No" }),
            json!("No\n"),
        ] {
            assert_eq!(
                rejection(401, &[], body).explain("KEY"),
                "HTTP 401: No. The credentials were refused: check KEY."
            );
        }
    }

    #[test]
    fn an_error_inside_a_success_is_an_error() {
        assert_eq!(rejection(200, &[], json!({ "error": { "code": 429, "message": "Slow down" } })).status, 429);
    }
}
