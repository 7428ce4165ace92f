//! Daytona's v2 platform API, for one account.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;

use axum::response::Response;
use serde_json::{Value, json};

use super::machine::Machine;
use super::{Call, KEY, refusal};
use crate::model::server::{json_response, only_fields, require};

const CREATE_FIELDS: &[&str] = &["image", "persistent", "lifecycle_policy", "network_policy", "labels", "env", "name"];
const EXPIRY: &str = "2100-01-01T00:00:00Z";

#[derive(Default)]
pub struct Account {
    pub sandboxes: Vec<Sandbox>,
    /// The states that the next sandbox goes through, one for each look, in place of running at once.
    pub next_start: Vec<&'static str>,
    pub most_at_once: usize,
    /// Every token that was handed out.
    pub tokens: Vec<String>,
    pub(super) api: String,
    pub(super) preview_port: u16,
    images: Vec<String>,
}

#[derive(Default)]
pub struct Sandbox {
    pub id: String,
    /// The request that made it.
    pub body: Value,
    pub is_deleted: bool,
    idempotency_key: String,
    states: VecDeque<&'static str>,
    machine: Option<Machine>,
    access_tokens: Vec<String>,
    /// The port behind each host name.
    previews: HashMap<String, u16>,
    desired_policy: Option<Value>,
}

impl Account {
    /// The error is a breach of the contract.
    pub(super) fn answer(&mut self, call: &Call) -> Result<Response, String> {
        if call.bearer() != KEY {
            return Ok(refusal(401, "UNAUTHORIZED", &format!("{} is no API key", call.bearer())));
        }
        match (call.method.as_str(), &call.segments()[..]) {
            ("GET", ["api-keys", "current"]) => Ok(json_response(200, json!({ "name": "tests" }))),
            ("POST", ["images"]) => self.register_image(&call.json()),
            ("GET", ["images", "img_1"]) => Ok(json_response(200, json!({ "id": "img_1", "status": "ready" }))),
            ("POST", ["sandboxes"]) => self.create(call),
            ("GET", ["sandboxes"] | ["sandboxes", "search"]) => self.list(call),
            (_, ["sandboxes", id, rest @ ..]) => {
                match self.sandboxes.iter().position(|it| it.id == *id && !it.is_deleted) {
                    Some(index) => self.answer_for(index, call, rest),
                    None => Ok(refusal(404, "NOT_FOUND", "there is no such sandbox")),
                }
            }
            _ => Err("there is no such route".to_owned()),
        }
    }

    pub fn live(&self) -> impl Iterator<Item = &Sandbox> {
        self.sandboxes.iter().filter(|sandbox| !sandbox.is_deleted)
    }

    /// Adds a sandbox that somebody else made.
    pub fn add(&mut self, id: &str, labels: Value) {
        let (id, body) = (id.to_owned(), json!({ "labels": labels }));
        self.sandboxes.push(Sandbox { id, body, states: ["running"].into(), ..Sandbox::default() });
    }

    /// `None` once the sandbox is deleted.
    pub(super) fn toolbox(&self, id: &str, token: &str) -> Result<Option<PathBuf>, String> {
        let sandbox = self.sandboxes.iter().find(|sandbox| sandbox.id == id && sandbox.states[0] == "running");
        let sandbox = sandbox.ok_or("the sandbox has not started")?;
        require(sandbox.access_tokens.iter().any(|it| it == token), "the toolbox takes the sandbox's own token")?;
        Ok(sandbox.machine.as_ref().map(Machine::socket))
    }

    pub(super) fn preview_target(&self, host: &str) -> Option<(PathBuf, u16)> {
        self.live().find_map(|sandbox| Some((sandbox.machine.as_ref()?.socket(), *sandbox.previews.get(host)?)))
    }

    fn register_image(&mut self, body: &Value) -> Result<Response, String> {
        only_fields(body, &["name", "source"])?;
        require(body["source"]["type"] == "registry" && body["source"]["ref"].is_string(), "source is incomplete")?;
        self.images.push(body["name"].as_str().ok_or("the image has no name")?.to_owned());
        Ok(json_response(201, json!({ "id": "img_1", "status": "pending" })))
    }

    fn create(&mut self, call: &Call) -> Result<Response, String> {
        let (body, idempotency_key) = (call.json(), call.header("idempotency-key").to_owned());
        only_fields(&body, CREATE_FIELDS)?;
        let lifecycle = &body["lifecycle_policy"];
        only_fields(lifecycle, &["timeout_seconds", "on_timeout", "idle_expiry_seconds", "on_idle_timeout"])?;
        let expires = lifecycle["timeout_seconds"].as_u64() > Some(0) && lifecycle["on_timeout"] == "delete";
        require(expires && body["persistent"] != true, "the sandbox would never be deleted")?;
        require((1..=256).contains(&idempotency_key.len()), "the request has no usable Idempotency-Key")?;
        let is_known = |image: &Value| self.images.iter().any(|name| image == name);
        require(body.get("image").is_none_or(is_known), "the image is not registered")?;
        if let Some(earlier) = self.sandboxes.iter().find(|sandbox| sandbox.idempotency_key == idempotency_key) {
            require(earlier.body == body, "the key was used with another body")?;
            return Ok(json_response(200, earlier.record(&self.api)));
        }
        let (machine, token) = (Machine::boot(), self.mint());
        if let Some(policy) = body.get("network_policy") {
            machine.apply_policy(checked_policy(policy)?);
        }
        let mut states = VecDeque::from(std::mem::take(&mut self.next_start));
        if states.is_empty() {
            states.push_back("running");
        }
        let (id, machine) = (format!("sbx{}", self.sandboxes.len()), Some(machine));
        let access_tokens = vec![token.clone()];
        let sandbox = Sandbox { id, body, idempotency_key, states, machine, access_tokens, ..Sandbox::default() };
        let mut record = sandbox.record(&self.api);
        record["access_token"] = token.into();
        self.sandboxes.push(sandbox);
        self.most_at_once = self.most_at_once.max(self.live().count());
        Ok(json_response(201, record))
    }

    /// One sandbox to a page, whatever the limit.
    fn list(&self, call: &Call) -> Result<Response, String> {
        let labels = call.query.get("labels").map_or("{}", String::as_str);
        let labels: HashMap<String, String> = serde_json::from_str(labels).map_err(|error| error.to_string())?;
        let index = call.query.get("cursor").map_or(Ok(0), |it| it.parse()).map_err(|_| "the cursor is not ours")?;
        let has_labels = |it: &&Sandbox| labels.iter().all(|(name, value)| it.body["labels"][name] == *value);
        let found: Vec<Value> = self.sandboxes.iter().filter(has_labels).map(|it| it.record(&self.api)).collect();
        let next_cursor = (index + 1 < found.len()).then(|| (index + 1).to_string());
        Ok(json_response(200, json!({ "sandboxes": Vec::from_iter(found.get(index)), "next_cursor": next_cursor })))
    }

    fn answer_for(&mut self, index: usize, call: &Call, rest: &[&str]) -> Result<Response, String> {
        let (body, token) = (call.json(), if call.method == "POST" { self.mint() } else { String::new() });
        let sandbox = &mut self.sandboxes[index];
        let reply = match (call.method.as_str(), rest) {
            ("GET", []) => {
                if sandbox.states.len() > 1 {
                    sandbox.states.pop_front();
                }
                sandbox.record(&self.api)
            }
            ("DELETE", []) => {
                (sandbox.is_deleted, sandbox.machine) = (true, None);
                json!({ "id": sandbox.id, "status": "deleting" })
            }
            ("POST", ["access-token"]) => {
                only_fields(&body, &["operations", "ports", "ttl_seconds"])?;
                sandbox.access_tokens.push(token.clone());
                json!({ "access_token": token, "expires_at": EXPIRY })
            }
            ("POST", ["ports", port, "signed-preview-urls"]) => {
                require(body == json!({ "expires_in_seconds": 3600 }), "a preview should last an hour")?;
                let port = port.parse().ok().filter(|port| ![2280, 2281, 22220].contains(port)).ok_or("bad port")?;
                let host = format!("{port}-{token}.localhost:{}", self.preview_port);
                sandbox.previews.insert(host.clone(), port);
                json!({ "url": format!("http://{host}/"), "token": token, "expires_at": EXPIRY })
            }
            (_, ["network-policy"]) => return sandbox.network_policy(call),
            _ => return Err("there is no such route".to_owned()),
        };
        Ok(json_response(200, reply))
    }

    fn mint(&mut self) -> String {
        let token = uuid::Uuid::new_v4().simple().to_string();
        self.tokens.push(token.clone());
        token
    }
}

impl Sandbox {
    fn record(&self, api: &str) -> Value {
        let status = if self.is_deleted { "deleted" } else { self.states[0] };
        json!({
            "id": self.id,
            "status": status,
            "error": (status == "failed").then_some("no runner has room"),
            "labels": self.body["labels"],
            "toolbox_proxy_url": (status == "running").then(|| format!("{api}/toolbox")),
            "access_token": null,
        })
    }

    /// A change is in force only from the next look.
    fn network_policy(&mut self, call: &Call) -> Result<Response, String> {
        let revision = |sandbox: &Sandbox| u8::from(sandbox.desired_policy.is_some());
        let applied = revision(self);
        if call.method == "PUT" {
            require(call.header("if-match") == format!("\"{applied}\""), "If-Match is not the policy's ETag")?;
            self.desired_policy = Some(checked_policy(&call.json())?.clone());
        } else if let (Some(policy), Some(machine)) = (&self.desired_policy, &self.machine) {
            machine.apply_policy(policy);
        }
        let mut reply = json_response(200, json!({ "desired_revision": revision(self), "applied_revision": applied }));
        reply.headers_mut().insert("etag", format!("\"{}\"", revision(self)).parse().unwrap());
        Ok(reply)
    }
}

fn checked_policy(policy: &Value) -> Result<&Value, String> {
    only_fields(policy, &["block_all", "allow_domains", "allow_cidrs"])?;
    require(policy["block_all"] == true, "the network stays open")?;
    let mut domains = policy["allow_domains"].as_array().into_iter().flatten().filter_map(Value::as_str);
    require(domains.all(|domain| domain.contains('.')), "a domain needs two labels")?;
    Ok(policy)
}
