//! What each vendor's API accepts and answers, by its own SDK and reference.

use axum::response::Response;
use base64::Engine;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::server::{Request, json_response, only_fields, require};
use super::stand_in::Answer;

pub const KEY: &str = "stand-in-key-4f9a1c77";
pub const INPUT_TOKENS: u64 = 900;
pub const OUTPUT_TOKENS: u64 = 60;

const KEY_ID: &str = "STANDINKEYID";
const SESSION_TOKEN: &str = "stand-in-session-token";
const WORKSPACE: &str = "wrkspc_stand_in";
const CLAUDES_EFFORTS: &[&str] = &["low", "medium", "high", "xhigh", "max"];
const REGION: &str = "eu-west-1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Anthropic,
    BedrockKey,
    BedrockSigned,
    OpenAi,
    OpenRouter,
    Ollama,
    LlamaCpp,
}

use Vendor::*;

impl Vendor {
    pub fn env(self, url: &str) -> Vec<(&'static str, String)> {
        let versioned = &format!("{url}/v1");
        let bedrock = [("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", url), ("AWS_REGION", REGION)];
        let signing =
            [("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", KEY), ("AWS_SESSION_TOKEN", SESSION_TOKEN)];
        let (model, variables): (&str, Vec<(&'static str, &str)>) = match self {
            Anthropic => (
                "anthropic:claude-test",
                vec![("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", KEY), ("ANTHROPIC_WORKSPACE_ID", WORKSPACE)],
            ),
            BedrockKey => ("bedrock:eu.test-v1:0", [&bedrock[..], &[("AWS_BEARER_TOKEN_BEDROCK", KEY)]].concat()),
            BedrockSigned => ("bedrock:eu.test-v1:0", [&bedrock[..], &signing].concat()),
            OpenAi => ("openai:gpt-test", vec![("OPENAI_BASE_URL", versioned), ("OPENAI_API_KEY", KEY)]),
            OpenRouter => {
                ("openrouter:lab/test@pinned", vec![("OPENROUTER_BASE_URL", versioned), ("OPENROUTER_API_KEY", KEY)])
            }
            Ollama => ("ollama:test:7b", vec![("OLLAMA_HOST", url.trim_start_matches("http://"))]),
            LlamaCpp => ("llamacpp:test", vec![("LLAMACPP_BASE_URL", versioned)]),
        };
        variables
            .into_iter()
            .chain([("PROOFLOOP_MODEL", model)])
            .map(|(name, value)| (name, value.to_owned()))
            .collect()
    }

    /// The status and message that the vendor would refuse the request with.
    pub fn check(self, request: &Request) -> Result<(), (u16, String)> {
        let path = match self {
            Anthropic => "/v1/messages",
            BedrockKey | BedrockSigned => "/model/eu.test-v1%3A0/converse",
            OpenAi | OpenRouter | Ollama | LlamaCpp => "/v1/chat/completions",
        };
        require(request.method == "POST" && request.path == path, "no such route").map_err(|why| (404, why))?;
        let denied = if matches!(self, BedrockKey | BedrockSigned) { 403 } else { 401 };
        require(self.is_authorised(request), "invalid credentials").map_err(|why| (denied, why))?;
        require(request.header("content-type") == "application/json", "not JSON").map_err(|why| (415, why))?;
        match self {
            Anthropic => check_messages(request),
            BedrockKey | BedrockSigned => check_converse(&request.json()),
            OpenAi | OpenRouter | Ollama | LlamaCpp => self.check_chat(&request.json()),
        }
        .map_err(|why| (400, why))
    }

    fn is_authorised(self, request: &Request) -> bool {
        let bearer = request.header("authorization") == format!("Bearer {KEY}");
        match self {
            Anthropic => bearer != (request.header("x-api-key") == KEY),
            BedrockKey | OpenAi | OpenRouter => bearer,
            BedrockSigned => is_signed(request),
            Ollama | LlamaCpp => true,
        }
    }

    fn check_chat(self, body: &Value) -> Result<(), String> {
        // Ollama ignores the newer name for the limit, which would leave a reply unbounded.
        let (model, limit, own_field) = match self {
            OpenAi => ("gpt-test", "max_completion_tokens", "store"),
            OpenRouter => ("lab/test", "max_tokens", "provider"),
            Ollama => ("test:7b", "max_tokens", "model"),
            _ => ("test", "max_tokens", "model"),
        };
        let effort_field = if self == OpenRouter { "reasoning" } else { "reasoning_effort" };
        only_fields(body, &["model", "messages", "response_format", limit, own_field, effort_field])?;
        let effort = if self == OpenRouter { &body["reasoning"]["effort"] } else { &body[effort_field] };
        check_effort(effort, &["none", "minimal", "low", "medium", "high", "xhigh"])?;
        require(body["model"] == model && body[limit].is_u64(), "the model or the limit is wrong")?;
        require(self != OpenAi || body["store"] == false, "the prompt would be stored")?;
        let pin = json!({ "require_parameters": true, "only": ["pinned"], "allow_fallbacks": false });
        require(self != OpenRouter || body["provider"] == pin, "the provider is not pinned")?;
        for part in user_parts(body)? {
            let url = part["image_url"]["url"].as_str().and_then(|url| url.strip_prefix("data:image/png;base64,"));
            require(is_text(part) || (part["type"] == "image_url" && is_png(url)), "invalid content part")?;
        }
        let Some(format) = body.get("response_format") else { return Ok(()) };
        let named = &format["json_schema"];
        require(format["type"] == "json_schema" && named["strict"] == true && named["name"].is_string(), "bad format")?;
        check_schema(&named["schema"])
    }

    pub fn reply(self, answer: &Answer) -> Value {
        let (text, [anthropic, bedrock, openai]) = match answer {
            Answer::Text(text) => (text.as_str(), ["end_turn", "end_turn", "stop"]),
            Answer::Truncated => (r#"{"root_cause": "The"#, ["max_tokens", "max_tokens", "length"]),
            _ => ("", ["refusal", "guardrail_intervened", "content_filter"]),
        };
        match self {
            Anthropic => json!({
                "type": "message",
                "content": [{ "type": "thinking", "thinking": "Let me see." }, { "type": "text", "text": text }],
                "stop_reason": anthropic,
                "stop_details": null,
                "usage": { "input_tokens": INPUT_TOKENS - 100, "cache_read_input_tokens": 100, "output_tokens": OUTPUT_TOKENS },
            }),
            BedrockKey | BedrockSigned => json!({
                "output": { "message": { "role": "assistant", "content": [{ "reasoningContent": {} }, { "text": text }] } },
                "stopReason": bedrock,
                "usage": { "inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS },
            }),
            OpenAi | OpenRouter | Ollama | LlamaCpp => json!({
                "choices": [{ "message": { "content": text, "refusal": null }, "finish_reason": openai }],
                "usage": { "prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS },
            }),
        }
    }

    pub fn error(self, status: u16, message: &str) -> Response {
        let body = match self {
            Anthropic => json!({ "type": "error", "error": { "type": "api_error", "message": message } }),
            BedrockKey | BedrockSigned => json!({ "message": message }),
            OpenAi => json!({ "error": { "message": message, "type": "invalid_request_error", "code": null } }),
            OpenRouter | LlamaCpp => json!({ "error": { "message": message, "code": status } }),
            Ollama => json!({ "error": message }),
        };
        json_response(status, body)
    }
}

fn check_messages(request: &Request) -> Result<(), String> {
    let body = &request.json();
    require(request.header("anthropic-version") == "2026-10-21", "anthropic-version is wrong")?;
    // The stand-in's key is one that spans workspaces.
    require(request.header("anthropic-workspace-id") == WORKSPACE, "anthropic-workspace-id is required")?;
    only_fields(body, &["model", "max_tokens", "system", "messages", "output_config"])?;
    require(
        body["model"].as_str().is_some_and(|id| id.starts_with("claude-")) && body["max_tokens"].is_u64(),
        "model and max_tokens are required",
    )?;
    require(body["messages"][0]["role"] == "user", "the first message must be the user's")?;
    for part in user_parts(body)? {
        let source = &part["source"];
        let is_image = part["type"] == "image" && source["type"] == "base64" && source["media_type"] == "image/png";
        require(is_text(part) || (is_image && is_png(source["data"].as_str())), "invalid content block")?;
    }
    let Some(output) = body.get("output_config") else { return Ok(()) };
    only_fields(output, &["format", "effort"])?;
    check_effort(&output["effort"], CLAUDES_EFFORTS)?;
    only_fields(&output["format"], &["type", "schema"])?;
    require(output["format"]["type"] == "json_schema", "unknown format")?;
    check_schema(&output["format"]["schema"])
}

fn check_converse(body: &Value) -> Result<(), String> {
    only_fields(body, &["system", "messages", "inferenceConfig", "outputConfig"])?;
    only_fields(&body["inferenceConfig"], &["maxTokens"])?;
    require(body["system"][0]["text"].is_string() && body["messages"][0]["content"].is_array(), "blocks expected")?;
    for part in user_parts(body)? {
        only_fields(part, &["text", "image"])?;
        let is_image = part["image"]["format"] == "png" && is_png(part["image"]["source"]["bytes"].as_str());
        require(part["text"].is_string() != is_image, "a block holds one member")?;
    }
    let Some(output) = body.get("outputConfig") else { return Ok(()) };
    only_fields(output, &["textFormat", "effort"])?;
    check_effort(&output["effort"], CLAUDES_EFFORTS)?;
    require(output["textFormat"]["type"] == "json_schema", "unknown format")?;
    let schema = output["textFormat"]["structure"]["jsonSchema"]["schema"].as_str().ok_or("a string was expected")?;
    check_schema(&serde_json::from_str(schema).map_err(|error| error.to_string())?)
}

fn check_effort(effort: &Value, known: &[&str]) -> Result<(), String> {
    require(effort.is_null() || known.iter().any(|level| effort == level), "output_config.effort: unknown value")
}

/// The parts of the last message, which must be the user's: not every model takes a prefilled reply.
fn user_parts(body: &Value) -> Result<&[Value], String> {
    let last = body["messages"].as_array().and_then(|messages| messages.last()).ok_or("messages are required")?;
    require(last["role"] == "user", "the last message must be the user's")?;
    Ok(last["content"].as_array().map_or(&[][..], Vec::as_slice))
}

fn is_text(part: &Value) -> bool {
    part["type"] == "text" && part["text"].as_str().is_some_and(|text| !text.is_empty())
}

fn is_png(base64: Option<&str>) -> bool {
    let bytes = base64.and_then(|text| base64::engine::general_purpose::STANDARD.decode(text).ok());
    bytes.is_some_and(|bytes| bytes.starts_with(b"\x89PNG"))
}

/// The subset of JSON Schema that every vendor enforces.
fn check_schema(schema: &Value) -> Result<(), String> {
    let keywords = ["type", "description", "properties", "required", "additionalProperties", "items", "enum", "anyOf"];
    only_fields(schema, &keywords)?;
    require(schema["enum"] != json!([]), "an enum is empty")?;
    if let Some(properties) = schema["properties"].as_object() {
        require(schema["additionalProperties"] == false, "additionalProperties must be false")?;
        let required = schema["required"].as_array().ok_or("required is missing")?;
        require(properties.keys().all(|name| required.contains(&json!(name))), "every property must be required")?;
        properties.values().try_for_each(check_schema)?;
    }
    schema["anyOf"].as_array().into_iter().flatten().chain(schema.get("items")).try_for_each(check_schema)
}

/// Signature Version 4, computed here so that the check does not rest on the library that signs.
fn is_signed(request: &Request) -> bool {
    let time = request.header("x-amz-date");
    let scope = [time.get(..8).unwrap_or_default(), REGION, "bedrock", "aws4_request"];
    let names = "content-type;host;x-amz-date;x-amz-security-token";
    let headers: String = names.split(';').map(|name| format!("{name}:{}\n", request.header(name))).collect();
    let digest = |bytes: &[u8]| hex::encode(Sha256::digest(bytes));
    let canonical =
        format!("POST\n{}\n\n{headers}\n{names}\n{}", request.path.replace('%', "%25"), digest(&request.body));
    let to_sign = format!("AWS4-HMAC-SHA256\n{time}\n{}\n{}", scope.join("/"), digest(canonical.as_bytes()));
    let key = scope.iter().fold(format!("AWS4{KEY}").into_bytes(), |key, part| hmac(&key, part));
    let (scope, signature) = (scope.join("/"), hex::encode(hmac(&key, &to_sign)));
    request.header("x-amz-security-token") == SESSION_TOKEN
        && request.header("authorization")
            == format!("AWS4-HMAC-SHA256 Credential={KEY_ID}/{scope}, SignedHeaders={names}, Signature={signature}")
}

fn hmac(key: &[u8], message: &str) -> Vec<u8> {
    let padded = |pad: u8| (0..64).map(|index| key.get(index).unwrap_or(&0) ^ pad).collect::<Vec<u8>>();
    let inner = Sha256::new().chain_update(padded(0x36)).chain_update(message).finalize();
    Sha256::new().chain_update(padded(0x5c)).chain_update(inner).finalize().to_vec()
}
