//! SurrealDB Agent Memory, through which a team shares outcomes.
//!
//! A hit has only its text, so each fact's text is the whole entry as JSON, run id included.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use reqwest::{RequestBuilder, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::Entry;
use crate::base::hash::sha256;
use crate::base::http;

/// For one query or a whole run's facts, retries included. It is short, since a run goes on well without them.
const DEADLINE: Duration = Duration::from_millis(1800);
const DEADLINE_VARIABLE: &str = "PROOFLOOP_MEMORY_TIMEOUT";
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_millis(500)];
/// The service splits long text into chunks, and a part of an entry is of no use.
const LONGEST_FACT: usize = 2000;
const MOST_HITS: usize = 50;

pub struct SharedStore {
    client: reqwest::Client,
    /// Ends in `/api/v1/CONTEXT`.
    context: Url,
    key: String,
    deadline: Duration,
}

impl SharedStore {
    pub fn configured() -> Result<Option<SharedStore>> {
        let Some(base) = http::address_in(&["SPECTRON_URL"])? else { return Ok(None) };
        let key = http::credential("SPECTRON_API_KEY").context("SPECTRON_URL is set, but SPECTRON_API_KEY is not")?;
        let id =
            http::variable("SPECTRON_CONTEXT_ID").context("SPECTRON_URL is set, but SPECTRON_CONTEXT_ID is not")?;
        let context = http::below(&base, &format!("api/v1/{}", http::segment(&id)));
        let millis = http::variable(DEADLINE_VARIABLE).map(|millis| millis.parse()).transpose();
        let millis = millis.with_context(|| format!("{DEADLINE_VARIABLE} must be a number of milliseconds"))?;
        let deadline = millis.map_or(DEADLINE, Duration::from_millis);
        Ok(Some(SharedStore { client: http::client(&context).build()?, context, key, deadline }))
    }

    pub async fn recall(&self, project: &str, symptom: &str) -> Result<Vec<Entry>> {
        if symptom.is_empty() {
            return Ok(Vec::new());
        }
        // A fix and a failed try at it read almost alike, and both matter.
        let unlabelled = json!({ "query": symptom, "k": MOST_HITS, "includeDuplicates": true });
        let mut labelled = unlabelled.clone();
        labelled["labels"] = json!([format!("project={project}")]);
        // Some releases of the service take labels without storing them.
        let found = self.query(&labelled, project).await?;
        if found.is_empty() { self.query(&unlabelled, project).await } else { Ok(found) }
    }

    pub async fn remember(&self, entries: &[Entry]) -> Result<()> {
        let writes = entries.iter().filter_map(fact).map(|fact| {
            let request = self.post("facts", &fact).header("idempotency-key", sha256(fact.to_string()));
            self.send(request)
        });
        self.within_deadline(futures::future::try_join_all(writes)).await.map(drop)
    }

    pub async fn examine(&self) -> Result<String> {
        self.within_deadline(self.send(self.client.get(http::below(&self.context, "me")))).await?;
        Ok(format!("Agent Memory at {} takes the key", http::origin(&self.context)))
    }

    async fn query(&self, query: &Value, project: &str) -> Result<Vec<Entry>> {
        let answer = self.within_deadline(self.send(self.post("query", query))).await?;
        let hits = answer["hits"].as_array().context("its answer has no hits; is SPECTRON_URL right?")?;
        let entries = hits.iter().filter_map(|hit| serde_json::from_str::<Entry>(hit["text"].as_str()?).ok());
        Ok(entries.filter(|entry| entry.project == project && !entry.edits.is_empty()).collect())
    }

    fn post(&self, path: &str, body: &Value) -> RequestBuilder {
        self.client.post(http::below(&self.context, path)).json(body)
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value> {
        let request = request.bearer_auth(&self.key);
        let mut pauses = RETRY_PAUSES.into_iter();
        let response = loop {
            let response = request.try_clone().context("SPECTRON_API_KEY is no valid key")?.send().await;
            let is_final = response.as_ref().is_ok_and(|response| !response.status().is_server_error());
            match pauses.next() {
                Some(pause) if !is_final => tokio::time::sleep(pause).await,
                _ => break response.map_err(reqwest::Error::without_url),
            }
        };
        let response = response.with_context(|| format!("no answer from {}", http::origin(&self.context)))?;
        let (status, body) = (response.status(), http::json_body(response).await?);
        let message = ["message", "detail", "title"].iter().find_map(|field| body[field].as_str()).unwrap_or_default();
        match status {
            _ if status.is_success() => Ok(body),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                bail!("HTTP {status} ({message}); check SPECTRON_API_KEY")
            }
            _ => bail!("HTTP {status} ({message})"),
        }
    }

    async fn within_deadline<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let late = |_| anyhow!("Agent Memory did not answer in {:?}; {DEADLINE_VARIABLE} waits longer", self.deadline);
        tokio::time::timeout(self.deadline, work).await.map_err(late)?
    }
}

/// `None` if the entry is too long to share, even with only the first line of its symptom.
fn fact(entry: &Entry) -> Option<Value> {
    let text_with = |symptom: &str| {
        let bare = Entry { symptom: symptom.to_owned(), labels: Default::default(), ..entry.clone() };
        serde_json::to_string(&bare).ok().filter(|text| text.len() <= LONGEST_FACT)
    };
    let text = text_with(&entry.symptom).or_else(|| text_with(entry.symptom.lines().next()?))?;
    let own =
        [format!("project={}", entry.project), format!("outcome={}", entry.outcome), format!("run={}", entry.run_id)];
    let labels: Vec<String> =
        own.into_iter().chain(entry.labels.iter().map(|(name, value)| format!("{name}={value}"))).collect();
    Some(
        json!({ "text": text, "infer": "none", "labels": labels, "memory_category": "knowledge", "observed_at": entry.at }),
    )
}
