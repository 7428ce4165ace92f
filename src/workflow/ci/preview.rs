//! Waits for a preview to answer, and tells a login wall from a broken app.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use reqwest::header::{HeaderMap, LOCATION};
use url::Url;

use crate::base::{http, placeholder, redact};
use crate::workflow::Run;

const KNOCK_TIMEOUT: Duration = Duration::from_secs(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// How long a bare 404 may mean that the deploy has not reached this edge yet, before it counts as the app's own.
const NOT_FOUND_GRACE: Duration = Duration::from_secs(10);
const MOST_REDIRECTS: usize = 10;

/// The variable that holds each host's pass for automation, and the header that it goes in.
const PASSES: [(&str, &str); 3] = [
    ("VERCEL_AUTOMATION_BYPASS_SECRET", "x-vercel-protection-bypass"),
    ("CF_ACCESS_CLIENT_ID", "cf-access-client-id"),
    ("CF_ACCESS_CLIENT_SECRET", "cf-access-client-secret"),
];

/// Parts of the names of query parameters that hold a pass.
const PASS_WORDS: [&str; 6] = ["bypass", "share", "token", "secret", "password", "key"];

/// Parts of the addresses that hosts send a stranger to.
const HOST_LOGINS: [&str; 5] = [
    "vercel.com/sso",
    "vercel.com/login",
    "/cdn-cgi/access/",
    "app.netlify.com/edge-access",
    "projects.gitlab.io/auth",
];
const LOGIN_WORDS: [&str; 6] = ["login", "signin", "sign_in", "sign-in", "sso", "auth"];

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    /// The app answered, well or badly.
    App,
    /// Something asks for a login: the host, or the app itself.
    Locked(String),
    /// The host asks for a login.
    Wall(String),
    NotFound,
    /// Nothing is served there yet.
    Absent(String),
}

pub fn protection_headers() -> Vec<(String, String)> {
    let set =
        |(variable, header): (&str, &str)| Some((header.to_owned(), redact::env_secret(variable)?.trim().to_owned()));
    PASSES.into_iter().filter_map(set).collect()
}

/// Keeps a pass that travels in the preview's address out of every report.
pub fn mask_passes(url: &Url) {
    for (name, value) in url.query_pairs() {
        let name = name.to_lowercase();
        // `x-vercel-set-bypass-cookie` and short values are switches, whose words must not be masked everywhere.
        if PASS_WORDS.iter().any(|word| name.contains(word)) && !name.contains("cookie") && value.len() >= 8 {
            redact::register(&value);
        }
    }
}

pub fn wall_message(sign: &str) -> String {
    format!(
        "the preview is behind a login wall, so nothing is known about the app: {sign}. Set \
         VERCEL_AUTOMATION_BYPASS_SECRET, or CF_ACCESS_CLIENT_ID and CF_ACCESS_CLIENT_SECRET, or add the header that it \
         needs to `[browser] headers`; if that is done, the secret is wrong, or was withheld from a fork"
    )
}

pub async fn await_ready(run: &Run, url: &Url, passes: &[(String, String)], patience: Duration) -> Result<Answer> {
    let configured =
        run.config.browser.headers.iter().map(|(name, value)| (name.clone(), placeholder::fill(value, "")));
    let mut headers = HeaderMap::new();
    for (name, value) in passes.iter().cloned().chain(configured) {
        headers.insert(name.parse::<reqwest::header::HeaderName>()?, value.parse()?);
    }
    let (started, mut pause) = (Instant::now(), Duration::from_millis(250));
    loop {
        run.ledger.progress("waiting for the preview");
        match knock(url, &headers, run.config.browser.ignore_https_errors).await {
            // The browser may still get in, with the cookies that it starts from.
            Answer::Wall(sign) if run.config.browser.storage_state.is_some() => return Ok(Answer::Locked(sign)),
            Answer::Wall(sign) => bail!(wall_message(&sign)),
            Answer::Absent(why) if started.elapsed() >= patience => {
                bail!("the preview at {} did not come up within {} s: {why}", http::origin(url), patience.as_secs())
            }
            Answer::Absent(_) => {}
            Answer::NotFound if started.elapsed() < patience.min(NOT_FOUND_GRACE) => {}
            answer => return Ok(answer),
        }
        tokio::time::sleep(pause.min(patience.saturating_sub(started.elapsed()))).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// Whether the app lets a stranger in at this address. If its own copy does, the preview's lock is not the app's.
pub async fn is_open(url: &Url) -> bool {
    matches!(knock(url, &HeaderMap::new(), false).await, Answer::App | Answer::NotFound)
}

async fn knock(url: &Url, headers: &HeaderMap, ignores_https_errors: bool) -> Answer {
    follow(url, headers, http::takes_any_certificate(url, ignores_https_errors))
        .await
        .unwrap_or_else(|cause| Answer::Absent(cause.root_cause().to_string()))
}

/// Follows redirects within the origin only, since the headers are secrets.
async fn follow(start: &Url, headers: &HeaderMap, takes_any_certificate: bool) -> Result<Answer> {
    let client =
        http::client(start).tls_danger_accept_invalid_certs(takes_any_certificate).timeout(KNOCK_TIMEOUT).build()?;
    let mut url = start.clone();
    for _ in 0..MOST_REDIRECTS {
        let request = client.get(url.clone()).header("accept", "text/html").headers(headers.clone());
        let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
        let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
        let Some(next) = location.and_then(|location| url.join(location.to_str().ok()?).ok()) else {
            let opening = response.chunk().await.ok().flatten().unwrap_or_default();
            return Ok(judge(response.status().as_u16(), response.headers(), &String::from_utf8_lossy(&opening)));
        };
        match judge_redirect(&next) {
            Answer::App if next.origin() == start.origin() => url = next,
            answer => return Ok(answer),
        }
    }
    Ok(Answer::App)
}

fn judge_redirect(to: &Url) -> Answer {
    let place = format!("{}{}", to.host_str().unwrap_or_default(), to.path()).to_lowercase();
    let sign = format!("it redirects to {place}");
    if HOST_LOGINS.iter().any(|login| place.contains(login)) {
        Answer::Wall(sign)
    } else if place.split(['/', '.']).any(|part| LOGIN_WORDS.contains(&part) || part.starts_with("oauth")) {
        Answer::Locked(sign)
    } else {
        Answer::App
    }
}

fn judge(status: u16, headers: &HeaderMap, body: &str) -> Answer {
    let values = |name: &str| headers.get_all(name).iter().filter_map(|value| value.to_str().ok()).collect::<String>();
    let sign = format!("it answers with status {status}");
    let of_vercel = values("set-cookie").contains("_vercel_sso_nonce") || body.contains("_vercel_password");
    let undeployed = values("x-vercel-error").contains("DEPLOYMENT_NOT") || body.starts_with("Not Found - Request ID");
    match status {
        401 | 403 if of_vercel => Answer::Wall(sign),
        401 | 403 | 407 => Answer::Locked(sign),
        404 if !undeployed => Answer::NotFound,
        404 | 429 | 502..=504 | 520..=530 => Answer::Absent(sign),
        _ => Answer::App,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_error_is_the_app_and_a_gateway_error_is_not_yet() {
        assert_eq!(judge(500, &HeaderMap::new(), ""), Answer::App);
        assert!(matches!(judge(503, &HeaderMap::new(), ""), Answer::Absent(_)));
        assert!(matches!(judge(404, &HeaderMap::new(), "Not Found - Request ID: 01H"), Answer::Absent(_)));
        assert_eq!(judge(404, &HeaderMap::new(), "No such page"), Answer::NotFound);
    }

    #[test]
    fn only_a_hosts_own_login_is_surely_a_wall() {
        let redirect = |to: &str| judge_redirect(&to.parse().unwrap());
        assert!(matches!(redirect("https://vercel.com/sso-api?url=x"), Answer::Wall(_)));
        assert!(matches!(redirect("https://team.cloudflareaccess.com/cdn-cgi/access/login/a"), Answer::Wall(_)));
        assert!(matches!(redirect("https://app.test/login?next=/"), Answer::Locked(_)));
        assert_eq!(redirect("https://app.test/authors"), Answer::App);
    }
}
