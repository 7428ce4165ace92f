//! Playwright's `storageState` files: cookies, local storage and IndexedDB.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use super::address::is_loopback;
use crate::base::error::usage;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct StorageState {
    pub cookies: Vec<Cookie>,
    pub origins: Vec<OriginState>,
}

#[derive(Debug, Deserialize)]
pub struct Cookie {
    name: String,
    value: String,
    #[serde(flatten)]
    attributes: Map<String, Value>,
}

#[derive(Debug, Deserialize)]
pub struct OriginState {
    pub origin: Url,
    /// In the form that Playwright's own page script restores.
    #[serde(flatten)]
    pub stores: Map<String, Value>,
}

impl StorageState {
    /// Reads the file, and moves what it saved for a local server to `base`: each copy has a port of its own.
    pub fn load(path: &Path, base: &Url) -> Result<StorageState> {
        let text = crate::base::input::read_text(path, "storage state", 32 << 20)?;
        let mut state: StorageState = serde_json::from_str(&text).map_err(|error| {
            // The parser's own message may quote a session token.
            let (file, line, column) = (path.display(), error.line(), error.column());
            usage!("{file}:{line}:{column}: this is not a Playwright storageState file")
        })?;
        state.move_to(base);
        state.register_secrets();
        Ok(state)
    }

    fn move_to(&mut self, base: &Url) {
        for cookie in &mut self.cookies {
            let text = |key| cookie.attributes.get(key).and_then(Value::as_str);
            let domain = text("domain").map(|domain| format!("http://{}", domain.trim_start_matches('.')));
            if domain.as_deref().or(text("url")).and_then(|it| it.parse().ok()).is_some_and(|url| is_loopback(&url)) {
                cookie.attributes.remove("url");
                cookie.attributes.insert("domain".to_owned(), json!(base.host_str()));
                cookie.attributes.entry("path").or_insert(json!("/"));
            }
        }
        if !self.origins.iter().any(|saved| saved.origin.origin() == base.origin())
            && let Some(saved) = self.origins.iter_mut().find(|saved| is_loopback(&saved.origin))
        {
            saved.origin = base.join("/").unwrap_or_else(|_| base.clone());
        }
    }

    /// Short values are settings such as a theme; long ones without spaces are likely to be tokens.
    fn register_secrets(&self) {
        let items = self.origins.iter().filter_map(|saved| saved.stores.get("localStorage")?.as_array()).flatten();
        let stored = items.filter_map(|item| item["value"].as_str());
        for value in self.cookies.iter().map(|cookie| cookie.value.as_str()).chain(stored) {
            if (20..=4096).contains(&value.len()) && !value.contains([' ', '@', '{', '[']) {
                crate::base::redact::register(value);
            }
        }
    }
}

impl Cookie {
    /// The cookie as `Storage.setCookies` takes it.
    pub fn parameters(&self) -> Value {
        let mut cookie = json!({ "name": self.name, "value": self.value });
        for key in ["url", "domain", "path", "secure", "httpOnly", "sameSite", "expires"] {
            let is_session_expiry = |value: &Value| key == "expires" && value.as_f64().is_none_or(|time| time < 0.0);
            if let Some(value) = self.attributes.get(key).filter(|value| !is_session_expiry(value)) {
                cookie[key] = value.clone();
            }
        }
        cookie
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_local_server_saved_moves_to_the_copy() {
        let mut state: StorageState = serde_json::from_value(json!({
            "cookies": [
                { "name": "a", "value": "1", "domain": "localhost", "path": "/", "expires": -1 },
                { "name": "b", "value": "2", "domain": ".login.test", "path": "/" },
            ],
            "origins": [{ "origin": "https://login.test" }, { "origin": "http://localhost:3000" }],
        }))
        .unwrap();
        state.move_to(&"http://127.0.0.1:4100/app/".parse().unwrap());
        let moved = json!({ "name": "a", "value": "1", "domain": "127.0.0.1", "path": "/" });
        assert_eq!(state.cookies[0].parameters(), moved);
        assert_eq!(state.cookies[1].parameters()["domain"], ".login.test");
        let origins: Vec<&str> = state.origins.iter().map(|saved| saved.origin.as_str()).collect();
        assert_eq!(origins, ["https://login.test/", "http://127.0.0.1:4100/"]);
    }
}
