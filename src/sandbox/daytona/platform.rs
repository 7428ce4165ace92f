//! Daytona's v2 platform API: sandboxes, their images, previews and network policy.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use url::Url;

use super::client::{self, HOLD_MS, Refusal, Repeat, Reply, has_status};
use crate::base::error::usage;
use crate::base::{hash, http, redact};
use crate::sandbox::commands;

const KEY: &str = "DAYTONA_API_KEY";
const PREVIEW_SECONDS: u64 = 3600;
const POLL_PAUSE: Duration = Duration::from_millis(250);
const START_TIMEOUT: Duration = Duration::from_secs(600);
const POLICY_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Platform {
    client: reqwest::Client,
    pub base: Url,
    key: String,
}

#[derive(Clone, Deserialize)]
pub struct Record {
    pub id: String,
    pub status: String,
    pub error: Option<String>,
    labels: Option<BTreeMap<String, String>>,
    pub toolbox_proxy_url: Option<String>,
    pub access_token: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Preview {
    pub url: Url,
    token: String,
    pub expires_at: String,
}

#[derive(Deserialize)]
struct Page {
    sandboxes: Vec<Record>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
struct Policy {
    desired_revision: u64,
    applied_revision: Option<u64>,
    error: Option<String>,
}

impl Record {
    pub fn label(&self, name: &str) -> Option<&str> {
        Some(self.labels.as_ref()?.get(name)?)
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.status.as_str(), "failed" | "lost" | "deleting" | "deleted")
    }
}

impl Platform {
    pub fn from_environment() -> Result<Platform> {
        let key = redact::env_secret(KEY).ok_or_else(|| usage!("--sandbox daytona needs {KEY}"))?;
        let base = http::base_url(&["DAYTONA_V2_API_URL"], "https://api.daytona.com")?;
        Ok(Platform { client: client::new(&base)?, base, key: key.trim().to_owned() })
    }

    pub async fn key_name(&self) -> Result<String> {
        let key: Value = self.send(Method::GET, "api-keys/current", |it| it).await?.json()?;
        Ok(key["name"].as_str().unwrap_or("unnamed").to_owned())
    }

    /// The name that Daytona knows the image by. A registry reference is registered first.
    pub async fn image(&self, image: &str) -> Result<String> {
        if !image.contains([':', '/']) {
            return Ok(image.to_owned());
        }
        let name = format!("proofloop-{}", &hash::sha256(image)[..16]);
        let body = json!({ "name": name, "source": { "type": "registry", "ref": image } });
        let mut found: Value = self.send(Method::POST, "images", |it| it.json(&body)).await?.json()?;
        let path = format!("images/{}", http::segment(found["id"].as_str().context("Daytona gave the image no id")?));
        let built = async {
            while !matches!(found["status"].as_str(), Some("ready" | "failed" | "error")) {
                sleep(POLL_PAUSE).await;
                found = self.send(Method::GET, &path, |it| hold_until("ready", it)).await?.json()?;
            }
            anyhow::ensure!(found["status"] == "ready", "{}", found["error"].as_str().unwrap_or("it failed"));
            Ok(name)
        };
        let built = timeout(START_TIMEOUT, built).await.context("it took too long").flatten();
        built.with_context(|| format!("Daytona could not pull the image {image}"))
    }

    /// However often this is sent, `key` makes one sandbox of it.
    pub async fn create(&self, key: &str, body: &Value) -> Result<Record> {
        let created = self.send(Method::POST, "sandboxes", |it| it.header("Idempotency-Key", key).json(body)).await;
        let record: Record = match created {
            Err(error)
                if error.downcast_ref().is_some_and(|it: &Refusal| it.code == "DEFAULT_IMAGE_NOT_CONFIGURED") =>
            {
                return Err(usage!("Daytona has no default image here; set daytona.image, for example to \"node:22\""));
            }
            created => created.context("cannot create a sandbox")?.json()?,
        };
        redact::register(record.access_token.as_deref().unwrap_or_default());
        Ok(record)
    }

    pub async fn wait_until_running(&self, mut record: Record) -> Result<Record> {
        let path = sandbox_path(&record.id, "");
        let running = async {
            while record.status != "running" || record.toolbox_proxy_url.is_none() {
                if record.has_ended() {
                    bail!("its state is {}: {}", record.status, record.error.as_deref().unwrap_or("no reason given"));
                }
                sleep(POLL_PAUSE).await;
                let now: Record = self.send(Method::GET, &path, |it| hold_until("running", it)).await?.json()?;
                record = Record { access_token: record.access_token, ..now };
            }
            Ok(record)
        };
        let running = timeout(START_TIMEOUT, running).await.context("it took too long").flatten();
        running.context("the Daytona sandbox did not start")
    }

    /// A token for the sandbox's toolbox, which never sees the API key.
    pub async fn access_token(&self, id: &str) -> Result<String> {
        let body = json!({ "operations": ["toolbox:exec", "toolbox:fs"] });
        let minted: Value =
            self.send(Method::POST, &sandbox_path(id, "/access-token"), |it| it.json(&body)).await?.json()?;
        let token = minted["access_token"].as_str().context("Daytona gave no access token")?;
        redact::register(token);
        Ok(token.to_owned())
    }

    pub async fn preview(&self, id: &str, port: u16) -> Result<Preview> {
        let path = sandbox_path(id, &format!("/ports/{port}/signed-preview-urls"));
        let body = json!({ "expires_in_seconds": PREVIEW_SECONDS });
        let preview: Preview = self.send(Method::POST, &path, |it| it.json(&body)).await?.json()?;
        redact::register(&preview.token);
        Ok(preview)
    }

    /// Returns once the policy is in force.
    pub async fn restrict_network(&self, id: &str, policy: &Value) -> Result<()> {
        let path = sandbox_path(id, "/network-policy");
        let applied = async {
            let mut state: Policy = loop {
                let etag = self.send(Method::GET, &path, |it| it).await?.etag.context("the policy has no ETag")?;
                match self.send(Method::PUT, &path, |it| it.header("If-Match", &etag).json(policy)).await {
                    Err(error) if has_status(&error, StatusCode::PRECONDITION_FAILED) => sleep(POLL_PAUSE).await,
                    changed => break changed?.json()?,
                }
            };
            while state.applied_revision < Some(state.desired_revision) {
                anyhow::ensure!(state.error.is_none(), "{}", state.error.unwrap_or_default());
                sleep(POLL_PAUSE).await;
                state = self.send(Method::GET, &path, |it| it).await?.json()?;
            }
            Ok(())
        };
        let applied = timeout(POLICY_TIMEOUT, applied).await.context("it took too long").flatten();
        applied.context("cannot close the sandbox's network")
    }

    /// The sandboxes that have this label and have not been deleted.
    pub async fn find(&self, label: &str, value: &str) -> Result<Vec<Record>> {
        let filter = [("labels", json!({ label: value }).to_string())];
        let found = match self.pages("sandboxes/search", &filter).await {
            Err(error) if has_status(&error, StatusCode::NOT_IMPLEMENTED) => self.pages("sandboxes", &[]).await?,
            found => found?,
        };
        Ok(found.into_iter().filter(|it| it.label(label) == Some(value) && !it.status.starts_with("delet")).collect())
    }

    pub async fn delete_all(&self, records: &[Record]) -> Result<()> {
        futures::future::join_all(records.iter().map(|record| self.delete(&record.id))).await.into_iter().collect()
    }

    pub async fn delete(&self, id: &str) -> Result<()> {
        match self.send(Method::DELETE, &sandbox_path(id, ""), |it| it).await {
            Err(error) if !has_status(&error, StatusCode::NOT_FOUND) => {
                Err(error.context(format!("cannot delete the Daytona sandbox {id}")))
            }
            _ => Ok(()),
        }
    }

    async fn pages(&self, path: &str, filter: &[(&str, String)]) -> Result<Vec<Record>> {
        let (mut records, mut cursor) = (Vec::new(), None);
        loop {
            let query = |it: RequestBuilder| it.query(filter).query(&[("limit", 100)]).query(&[("cursor", &cursor)]);
            let page: Page = self.send(Method::GET, path, query).await?.json()?;
            records.extend(page.sandboxes);
            if page.next_cursor.is_none() || page.next_cursor == cursor {
                return Ok(records);
            }
            cursor = page.next_cursor;
        }
    }

    async fn send(&self, method: Method, path: &str, fill: impl Fn(RequestBuilder) -> RequestBuilder) -> Result<Reply> {
        let request =
            || fill(self.client.request(method.clone(), http::below(&self.base, path)).bearer_auth(&self.key));
        client::send(Repeat::Harmless, request).await.map_err(|error| {
            match has_status(&error, StatusCode::UNAUTHORIZED) {
                true => error.context(format!("Daytona does not accept {KEY}")),
                false => error,
            }
        })
    }
}

/// The policy that lets only the config's services through. Daytona filters by host, not by port.
pub fn policy_for(services: &[String]) -> Result<Value> {
    let (mut domains, mut cidrs, mut web_by_number) = (Vec::new(), Vec::new(), None);
    for service in services {
        let (host, port) = commands::split_service(service)?;
        match host.parse::<Ipv4Addr>() {
            Ok(ip) if ip.is_loopback() => {}
            Ok(ip) => {
                cidrs.push(format!("{ip}/32"));
                web_by_number = web_by_number.or([80, 443].contains(&port).then_some(service));
            }
            Err(_) if ["localhost", "::1"].contains(&host.as_str()) => {}
            Err(_) if host.contains('.') => domains.push(host),
            Err(_) => return Err(usage!("app.services has {service:?}; Daytona needs a full host name or an address")),
        }
    }
    // A list of domains, even an empty one, closes ports 80 and 443 of the listed addresses.
    if let Some(service) = web_by_number.filter(|_| !domains.is_empty()) {
        return Err(usage!("app.services has {service:?}; beside host names, Daytona opens that port by name only"));
    }
    let mut policy = json!({ "block_all": true });
    for (key, allowed) in [("allow_domains", domains), ("allow_cidrs", cidrs)] {
        if !allowed.is_empty() {
            policy[key] = allowed.into();
        }
    }
    Ok(policy)
}

fn sandbox_path(id: &str, rest: &str) -> String {
    format!("sandboxes/{}{rest}", http::segment(id))
}

fn hold_until(state: &str, request: RequestBuilder) -> RequestBuilder {
    request.query(&[("wait", state)]).query(&[("timeout_ms", HOLD_MS)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_services_outside_the_sandbox_open_its_network() {
        let services = ["127.0.0.1:5432", "localhost:6379", "DB.example.com:5432", "192.0.2.7:25"].map(String::from);
        assert_eq!(policy_for(&services[..2]).unwrap(), json!({ "block_all": true }));
        let expected =
            json!({ "block_all": true, "allow_domains": ["db.example.com"], "allow_cidrs": ["192.0.2.7/32"] });
        assert_eq!(policy_for(&services).unwrap(), expected);
    }

    #[test]
    fn what_daytona_would_block_is_not_asked_of_it() {
        let policy = |services: &[&str]| policy_for(&services.iter().map(|it| it.to_string()).collect::<Vec<_>>());
        assert_eq!(policy(&["192.0.2.7:443"]).unwrap(), json!({ "block_all": true, "allow_cidrs": ["192.0.2.7/32"] }));
        assert!(policy(&["192.0.2.7:443", "db.example.com:5432"]).unwrap_err().to_string().contains("by name only"));
        assert!(policy(&["db:5432"]).unwrap_err().to_string().contains("full host name"));
    }
}
