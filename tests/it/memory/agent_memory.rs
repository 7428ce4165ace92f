//! SurrealDB Agent Memory, through a stand-in that checks requests against its API.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{hits, repair};
use crate::model::server::{Request, Server, json_response, only_fields, require};
use crate::model::site::{attempts, broken_site, right_edit};
use crate::model::stand_in::ModelServer;

const KEY: &str = "memory-key-77c1";

/// It ignores label filters, as some releases of the service may.
#[derive(Default)]
struct Service {
    /// With their idempotency keys.
    facts: Vec<(String, Value)>,
    has_failed_once: bool,
    is_out_of_labels: bool,
}

impl Service {
    fn answer(&mut self, request: &Request) -> (u16, Value) {
        if request.header("authorization") != format!("Bearer {KEY}") {
            return (401, json!({ "title": "Unauthorized", "status": 401, "detail": "unknown key" }));
        }
        if !std::mem::replace(&mut self.has_failed_once, true) {
            return (503, json!({ "message": "starting" }));
        }
        let answer = match (request.method.as_str(), request.path.as_str()) {
            ("POST", "/api/v1/team/facts") if self.is_out_of_labels => return (409, json!({ "detail": "label cap" })),
            ("POST", "/api/v1/team/facts") => self.store(request.header("idempotency-key"), request.json()),
            ("POST", "/api/v1/team/query") => self.query(&request.json()),
            _ => return (404, json!({ "message": "no such route" })),
        };
        answer.map_or_else(|message| (422, json!({ "message": message })), |body| (200, body))
    }

    fn store(&mut self, key: &str, fact: Value) -> Result<Value, String> {
        only_fields(&fact, &["text", "infer", "labels", "scopes", "memory_category", "observed_at", "session_id"])?;
        check_labels(&fact)?;
        require(fact["text"].is_string() && fact["infer"] == "none", "the text would not be stored as it is")?;
        match self.facts.iter().find(|(known, _)| known == key) {
            Some((_, known)) => require(*known == fact, "the idempotency key was used for another body")?,
            None => self.facts.push((key.to_owned(), fact)),
        }
        Ok(json!({ "mode": "none", "sessionId": "session:1", "chunkId": "chunk:1" }))
    }

    fn query(&self, query: &Value) -> Result<Value, String> {
        only_fields(query, &["query", "k", "labels", "mode", "include", "lens", "includeDuplicates"])?;
        check_labels(query)?;
        require(query["query"].is_string() && query["k"].as_u64() <= Some(50), "query or k is wrong")?;
        require(query["includeDuplicates"] == true, "near-identical facts would be hidden")?;
        let texts = self.facts.iter().map(|(_, fact)| fact["text"].clone()).chain([json!("Another agent's note.")]);
        let hits: Vec<Value> =
            texts.map(|text| json!({ "id": "chunk:1", "score": 7.5, "source": "chunk", "text": text })).collect();
        Ok(json!({ "hits": hits, "tier": "hybrid", "queryMs": 1 }))
    }
}

fn check_labels(body: &Value) -> Result<(), String> {
    let Some(labels) = body.get("labels") else { return Ok(()) };
    let is_pair = |label: &Value| label.as_str().is_some_and(|label| label.contains('='));
    require(labels.as_array().is_some_and(|labels| labels.iter().all(is_pair)), "labels are key=value strings")
}

fn start() -> (Server, Arc<Mutex<Service>>) {
    let service = Arc::new(Mutex::new(Service::default()));
    let shared = Arc::clone(&service);
    let server = Server::start(move |request| {
        let (status, body) = shared.lock().unwrap().answer(&request);
        Some(json_response(status, body))
    });
    (server, service)
}

fn env<'a>(server: &'a Server, key: &'a str) -> [(&'static str, &'a str); 3] {
    [("SPECTRON_URL", &server.url), ("SPECTRON_API_KEY", key), ("SPECTRON_CONTEXT_ID", "team")]
}

#[test]
fn a_fix_reaches_another_machine_but_not_another_project() {
    let (server, service) = start();
    let [here, there, unrelated] =
        ["ours", "ours", "theirs"].map(|name| broken_site(&format!("memory.project = '{name}'")));
    let model = ModelServer::scripted([right_edit(), right_edit()]);
    let first = repair(&here, &model, "run", &env(&server, KEY)).exits(0).json();

    let second = repair(&there, &model, "run", &env(&server, KEY)).exits(0).json();
    repair(&unrelated, &model, "run", &env(&server, KEY)).exits(0);

    assert_eq!(attempts(&second), ["memory verified"]);
    let hit = &hits(&there, "run")[0];
    assert_eq!((&hit["store"], &hit["run_id"]), (&"surrealdb".into(), &first["run_id"]));
    assert_eq!(hits(&unrelated, "run").len(), 0);

    there.run_with(&["reject", "../run"], &env(&server, KEY)).exits(0);
    let service = service.lock().unwrap();
    let labels = service.facts.last().unwrap().1["labels"].as_array().unwrap();
    assert!(labels.contains(&"outcome=human_rejected".into()) && labels.contains(&"project=ours".into()), "{labels:?}");
}

#[test]
fn a_refused_key_is_a_warning_that_names_its_variable() {
    let (server, _) = start();
    let model = ModelServer::scripted([right_edit()]);
    repair(&broken_site(""), &model, "run", &env(&server, "stale-key"))
        .exits(0)
        .says("(unknown key); check SPECTRON_API_KEY");
}

#[test]
fn a_fact_that_the_service_refuses_is_not_lost_in_silence() {
    let (server, service) = start();
    service.lock().unwrap().is_out_of_labels = true;
    let model = ModelServer::scripted([right_edit()]);
    repair(&broken_site(""), &model, "run", &env(&server, KEY)).exits(0).says("409 Conflict (label cap)");
}

#[test]
fn the_wait_for_the_service_can_be_set() {
    let (server, project) = (Server::start(|_| None), broken_site(""));
    let waiting = |millis| [&env(&server, KEY)[..], &[("PROOFLOOP_MEMORY_TIMEOUT", millis)]].concat();
    project.run_with(&["doctor"], &waiting("50")).says("did not answer in 50ms");
    project.run_with(&["doctor"], &waiting("soon")).says("must be a number of milliseconds");
}

#[test]
fn a_service_that_hangs_is_waited_for_once_and_the_local_store_still_works() {
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&requests);
    let server = Server::start(move |_| {
        counter.fetch_add(1, Ordering::Relaxed);
        None
    });
    let project = broken_site("");

    repair(&project, &ModelServer::scripted([right_edit()]), "run", &env(&server, KEY)).exits(0).says("did not answer");

    assert!(requests.load(Ordering::Relaxed) <= 1);
    project.run(&["memory"]).exits(0).says("verified");
}
