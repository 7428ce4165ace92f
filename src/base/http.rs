//! Addresses and clients for the services that the environment names.

use anyhow::{Result, bail};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use url::Url;

use crate::base::error::usage;
use crate::base::input::MEGABYTE;
use crate::base::redact;

const LARGEST_BODY: u64 = 8 * MEGABYTE;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A service's key, which is masked in all output from now on.
pub fn credential(name: &str) -> Option<String> {
    variable(name).inspect(|key| protect(key))
}

/// Masks a service's key, unless it is a word that people give a server which wants none. Masking `none` would take
/// `display: none` out of every prompt and patch.
pub fn protect(key: &str) {
    const PLACEHOLDERS: [&str; 13] =
        ["0", "1", "x", "na", "key", "none", "null", "test", "fake", "dummy", "empty", "local", "ollama"];
    if !PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(key)) {
        redact::register(key);
    }
}

/// The address in the first of the variables that is set.
pub fn address_in(variables: &[&str]) -> Result<Option<Url>> {
    variables.iter().find_map(|name| Some(parse_address(name, &variable(name)?))).transpose()
}

/// Like [`address_in`], with a default.
pub fn base_url(variables: &[&str], default: &str) -> Result<Url> {
    address_in(variables)?.map_or_else(|| Ok(default.parse()?), Ok)
}

pub fn parse_address(variable: &str, address: &str) -> Result<Url> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| usage!("{variable} must be an address that begins with http:// or https://"))?;
    redact::register(url.password().unwrap_or_default());
    Ok(url)
}

/// Adds `path`, which is already percent-encoded, to the base's own path. Its query is kept.
pub fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

/// The text as one segment of a path.
pub fn segment(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// How messages name a service: its path and query may hold a token.
pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// Must come before the process makes its first client.
pub fn install_tls() {
    #[allow(deprecated, reason = "the other provider, aws-lc, adds minutes to every build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// A client for one service. It follows no redirect, which could carry a key to another host.
pub fn client(service: &Url) -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("proofloop/", env!("CARGO_PKG_VERSION")));
    if is_loopback(service) { builder.no_proxy() } else { builder }
}

/// A proxy cannot reach such a service.
pub fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// Whether the app's TLS certificate goes unchecked. No authority vouches for an address on this machine.
pub fn takes_any_certificate(app: &Url, is_configured: bool) -> bool {
    is_configured || (app.scheme() == "https" && is_loopback(app))
}

/// The body, up to a bounded size. One that is no JSON, such as a gateway's error page, becomes a string.
pub async fn json_body(mut response: reqwest::Response) -> Result<Value> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() as u64 > LARGEST_BODY {
            bail!("it sent more than {} MB", LARGEST_BODY / MEGABYTE);
        }
    }
    Ok(serde_json::from_slice(&bytes).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(&bytes))))
}

/// Browsers take every name below `localhost` for this machine, but not every resolver does.
pub fn resolving_localhost(builder: reqwest::ClientBuilder, url: &url::Url) -> reqwest::ClientBuilder {
    match url.domain().filter(|name| name.ends_with(".localhost")) {
        Some(name) => builder.no_proxy().resolve(name, (std::net::Ipv4Addr::LOCALHOST, 0).into()),
        None => builder,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gateway_keeps_its_path_and_query() {
        let base = parse_address("BASE", "https://gateway.test/team/v1/?version=1").unwrap();
        assert_eq!(below(&base, &segment("a:b/c")).as_str(), "https://gateway.test/team/v1/a%3Ab%2Fc?version=1");
    }

    #[test]
    fn an_address_without_a_scheme_names_its_variable() {
        assert!(parse_address("BASE", "localhost:8080").unwrap_err().to_string().contains("BASE must be"));
    }
}
