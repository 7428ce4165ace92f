//! Anthropic's Messages API.

use anyhow::Result;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use serde_json::{Value, json};
use url::Url;

use super::wire::{Api, Completion, Key, Question, text_of_blocks};
use crate::base::http::{base_url, below, variable};

const API_KEY: &str = "ANTHROPIC_API_KEY";
pub const KEYS: &[&str] = &[API_KEY, "ANTHROPIC_AUTH_TOKEN"];
const VERSION: &str = "2026-10-21";

pub struct Messages {
    url: Url,
    model: String,
    key: Key,
}

impl Messages {
    pub fn from_env(model: &str) -> Result<Messages> {
        let base = base_url(&["ANTHROPIC_BASE_URL"], "https://api.anthropic.com")?;
        let path = if base.path().trim_end_matches('/').ends_with("/v1") { "messages" } else { "v1/messages" };
        Ok(Messages { url: below(&base, path), model: model.to_owned(), key: Key::require(KEYS)? })
    }
}

impl Api for Messages {
    fn url(&self) -> &Url {
        &self.url
    }

    fn body(&self, question: &Question) -> Value {
        let picture = question.png_base64.iter().map(
            |data| json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": data } }),
        );
        let content: Vec<Value> = picture.chain([json!({ "type": "text", "text": question.user })]).collect();
        let mut body = json!({
            "model": self.model,
            "max_tokens": question.reply_tokens,
            "system": question.system,
            "messages": [{ "role": "user", "content": content }],
        });
        if let Some(schema) = question.schema {
            body["output_config"] = json!({ "format": { "type": "json_schema", "schema": schema } });
        }
        if let Some(effort) = question.effort {
            body["output_config"]["effort"] = json!(effort);
        }
        body
    }

    fn authorise(&self, request: &mut reqwest::Request) -> Result<()> {
        let headers = request.headers_mut();
        headers.insert("anthropic-version", HeaderValue::from_static(VERSION));
        if let Some(workspace) = variable("ANTHROPIC_WORKSPACE_ID") {
            headers.insert("anthropic-workspace-id", workspace.parse()?);
        }
        if self.key.variable == API_KEY {
            headers.insert("x-api-key", self.key.header("")?);
        } else {
            headers.insert(AUTHORIZATION, self.key.header("Bearer ")?);
        }
        Ok(())
    }

    fn read(&self, answer: &Value) -> Option<Completion> {
        let usage = &answer["usage"];
        let stop_reason = answer["stop_reason"].as_str().unwrap_or_default();
        let explanation = answer["stop_details"]["explanation"].as_str().filter(|_| stop_reason == "refusal");
        Some(Completion {
            text: text_of_blocks(&answer["content"])?,
            stop_reason: stop_reason.to_owned(),
            refusal: explanation.map(str::to_owned),
            input_tokens: ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"]
                .iter()
                .filter_map(|field| usage[field].as_u64())
                .reduce(u64::saturating_add),
            output_tokens: usage["output_tokens"].as_u64(),
        })
    }

    fn credentials(&self) -> &str {
        self.key.variable
    }
}
