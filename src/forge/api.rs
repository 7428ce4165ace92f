//! JSON requests with paging, and with the waits that both services ask for when they limit a client's rate.

use std::time::Duration;

use anyhow::Result;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use crate::base::error::usage;
use crate::base::http;
use crate::base::text::one_line;

const TRIES: u32 = 3;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// A CI job should not sit out an hourly limit.
const LONGEST_WAIT: Duration = Duration::from_secs(90);
const MOST_PAGES: usize = 100;

pub struct Api {
    client: reqwest::Client,
    base: Url,
}

#[derive(Debug, thiserror::Error)]
#[error("{request} {problem}")]
pub struct RequestError {
    request: String,
    problem: String,
    /// Absent if no answer came.
    status: Option<StatusCode>,
}

impl RequestError {
    /// Whether the request may work, or may even have worked, all the same.
    pub fn is_transient(&self) -> bool {
        self.status.is_none_or(|status| status.is_server_error())
    }
}

impl Api {
    pub fn new(base: Url, headers: &[(&'static str, &str)]) -> Result<Api> {
        let mut defaults = HeaderMap::new();
        for (name, value) in headers {
            let mut value = HeaderValue::from_str(value).map_err(|_| usage!("the token has a line break in it"))?;
            value.set_sensitive(true);
            defaults.insert(*name, value);
        }
        Ok(Api { client: http::client(&base).default_headers(defaults).timeout(REQUEST_TIMEOUT).build()?, base })
    }

    pub async fn get(&self, path: &str) -> Result<Value, RequestError> {
        Ok(self.send(Method::GET, http::below(&self.base, path), None).await?.0)
    }

    pub async fn post(&self, path: &str, body: Value) -> Result<Value, RequestError> {
        self.write(Method::POST, path, body).await
    }

    pub async fn write(&self, method: Method, path: &str, body: Value) -> Result<Value, RequestError> {
        Ok(self.send(method, http::below(&self.base, path), Some(body)).await?.0)
    }

    /// The items of every page.
    pub async fn list(&self, path: &str) -> Result<Vec<Value>, RequestError> {
        let mut url = http::below(&self.base, path);
        url.query_pairs_mut().append_pair("per_page", "100");
        let mut items = Vec::new();
        for _ in 0..MOST_PAGES {
            let (page, headers) = self.send(Method::GET, url.clone(), None).await?;
            if let Value::Array(page) = page {
                items.extend(page);
            }
            // Only the query is taken over: the token goes to no other address.
            let Some(next) = next_page(&headers) else { break };
            url.set_query(next.query());
        }
        Ok(items)
    }

    async fn send(&self, method: Method, url: Url, body: Option<Value>) -> Result<(Value, HeaderMap), RequestError> {
        let request = format!("{method} {}", url.path());
        let mut tries = 1;
        loop {
            let (error, asked_wait) = match self.exchange(&method, &url, body.as_ref()).await {
                Ok((status, headers, reply)) if status.is_success() => return Ok((reply, headers)),
                Ok((status, headers, reply)) => {
                    let problem = format!("was answered with {status}: {}", error_message(&reply));
                    (
                        RequestError { request: request.clone(), problem, status: Some(status) },
                        rate_limit(status, &headers, &reply),
                    )
                }
                Err(cause) => {
                    let problem = format!("got no answer from {}: {cause:#}", http::origin(&url));
                    (RequestError { request: request.clone(), problem, status: None }, None)
                }
            };
            // Sending a POST twice could write twice.
            let may_repeat = error.is_transient() && method != Method::POST;
            let wait = match asked_wait {
                Some(wait) => wait,
                None if may_repeat => Duration::from_millis(500) * tries,
                None => return Err(error),
            };
            if tries >= TRIES || wait > LONGEST_WAIT {
                return Err(error);
            }
            tokio::time::sleep(wait).await;
            tries += 1;
        }
    }

    async fn exchange(
        &self,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<(StatusCode, HeaderMap, Value)> {
        let request = self.client.request(method.clone(), url.clone());
        let request = if let Some(body) = body { request.json(body) } else { request };
        let response = request.send().await.map_err(reqwest::Error::without_url)?;
        Ok((response.status(), response.headers().clone(), http::json_body(response).await?))
    }
}

fn error_message(reply: &Value) -> String {
    let parts = [reply, &reply["message"], &reply["error"], &reply["errors"][0]["message"], &reply["errors"][0]];
    let said: Vec<&str> = parts.into_iter().filter_map(Value::as_str).collect();
    one_line(&if said.is_empty() { reply.to_string() } else { said.join(": ") }, 200)
}

fn next_page(headers: &HeaderMap) -> Option<Url> {
    let link = headers.get("link")?.to_str().ok()?.split(',').find(|link| link.contains("rel=\"next\""))?;
    link.split_once('<')?.1.split_once('>')?.0.parse().ok()
}

/// How long to wait, if the answer is a rate limit. GitHub sends those as 403 too.
fn rate_limit(status: StatusCode, headers: &HeaderMap, reply: &Value) -> Option<Duration> {
    if !matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
        return None;
    }
    let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<i64>().ok();
    let until_reset = || match number("x-ratelimit-remaining") {
        Some(0) => Some(number("x-ratelimit-reset")?.saturating_sub(chrono::Utc::now().timestamp()).max(1)),
        _ => None,
    };
    let is_limit = status == StatusCode::TOO_MANY_REQUESTS || error_message(reply).contains("secondary rate limit");
    let seconds = match number("retry-after").or_else(until_reset) {
        Some(seconds) => seconds,
        None if is_limit => 60,
        None => return None,
    };
    Some(Duration::from_secs(seconds.max(0).unsigned_abs()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn wait(status: u16, headers: &[(&'static str, &str)], message: &str) -> Option<u64> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        rate_limit(status.try_into().unwrap(), &headers, &json!({ "message": message })).map(|wait| wait.as_secs())
    }

    #[test]
    fn a_rate_limit_is_waited_out_for_as_long_as_the_service_says() {
        assert_eq!(wait(403, &[("retry-after", "7")], ""), Some(7));
        assert_eq!(wait(403, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "5")], ""), Some(1));
        assert_eq!(wait(403, &[], "You have exceeded a secondary rate limit"), Some(60));
        assert_eq!(wait(429, &[], ""), Some(60));
    }

    #[test]
    fn a_missing_permission_is_no_rate_limit() {
        assert_eq!(wait(403, &[("x-ratelimit-remaining", "99")], "Resource not accessible by integration"), None);
    }
}
