//! OpenAI's Chat Completions API, and the servers that copy it.

use anyhow::Result;
use reqwest::header::AUTHORIZATION;
use serde_json::{Value, json};
use url::{Host, Url};

use super::llama_cpp;
use super::wire::{Api, Completion, Key, Question, text_of_blocks};
use crate::base::http::{address_in, base_url, below, parse_address, variable};
use crate::data::config::Effort;

pub const KEYS: &[&str] = &["OPENAI_API_KEY"];
const OPENAI_URL: &str = "https://api.openai.com/v1";
const OLLAMA_PORT: u16 = 11434;
/// What Ollama gives a model on most machines. This API cannot ask for more.
const OLLAMA_CONTEXT: u64 = 4096;
const OLLAMA_CLOUD: &str = "ollama.com";
/// In a smaller context, a full prompt leaves a model no room to reason.
const CONTEXT_FOR_REASONING: u64 = 16_000;

pub struct Chat {
    url: Url,
    model: String,
    key: Option<Key>,
    key_variable: &'static str,
    dialect: Dialect,
}

enum Dialect {
    OpenAi,
    OpenRouter {
        pinned_provider: Option<String>,
    },
    Ollama,
    LlamaCpp,
    /// An unknown server at `OPENAI_BASE_URL`.
    Compatible,
}

impl Chat {
    pub fn openai(model: &str) -> Result<Chat> {
        let base = base_url(&["OPENAI_BASE_URL"], OPENAI_URL)?;
        let is_official = base.host_str().is_some_and(|host| host.ends_with(".openai.com"));
        if is_official {
            Key::require(KEYS)?;
        }
        let dialect = match base.port() {
            Some(OLLAMA_PORT) => Dialect::Ollama,
            _ if is_official || is_named_like_openai(model) => Dialect::OpenAi,
            _ => Dialect::Compatible,
        };
        Ok(Chat::new(&base, model, KEYS[0], dialect))
    }

    /// `model` may end in `@PROVIDER`, which pins the provider.
    pub fn openrouter(model: &str) -> Result<Chat> {
        let base = base_url(&["OPENROUTER_BASE_URL"], "https://openrouter.ai/api/v1")?;
        let key = Key::require(&["OPENROUTER_API_KEY"])?;
        let (model, pinned_provider) = match model.rsplit_once('@') {
            Some((model, provider)) if !provider.starts_with("preset/") => (model, Some(provider.to_owned())),
            _ => (model, None),
        };
        Ok(Chat::new(&base, model, key.variable, Dialect::OpenRouter { pinned_provider }))
    }

    pub fn ollama(model: &str) -> Result<Chat> {
        let base = ollama_address(&variable("OLLAMA_HOST").unwrap_or_else(|| "127.0.0.1".to_owned()))?;
        Ok(Chat::new(&below(&base, "v1"), model, "OLLAMA_API_KEY", Dialect::Ollama))
    }

    pub fn llama_cpp(model: &str) -> Result<Chat> {
        let base = address_in(&["LLAMACPP_BASE_URL"])?.map_or_else(llama_cpp::local_address, Ok)?;
        Ok(Chat::new(&base, model, "LLAMA_API_KEY", Dialect::LlamaCpp))
    }

    /// A local Ollama passes such a model's requests on.
    fn is_in_ollamas_cloud(&self) -> bool {
        self.url.host_str() == Some(OLLAMA_CLOUD) || self.model.ends_with(":cloud") || self.model.ends_with("-cloud")
    }

    fn new(base: &Url, model: &str, key_variable: &'static str, dialect: Dialect) -> Chat {
        let key = Key::find(&[key_variable]);
        Chat { url: below(base, "chat/completions"), model: model.to_owned(), key, key_variable, dialect }
    }
}

impl Api for Chat {
    fn url(&self) -> &Url {
        &self.url
    }

    fn body(&self, question: &Question) -> Value {
        // Plain text is the one form of content that every compatible server takes.
        let content = question.png_base64.as_ref().map_or(json!(question.user), |data| {
            let picture =
                json!({ "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{data}") } });
            json!([picture, { "type": "text", "text": question.user }])
        });
        let messages =
            json!([{ "role": "system", "content": question.system }, { "role": "user", "content": content }]);
        let mut body = json!({ "model": self.model, "messages": messages });
        if let Some(schema) = question.schema {
            let named = json!({ "name": "reply", "strict": true, "schema": schema });
            body["response_format"] = json!({ "type": "json_schema", "json_schema": named });
        }
        if let Dialect::OpenAi = self.dialect {
            body["max_completion_tokens"] = json!(question.reply_tokens);
            body["store"] = json!(false);
        } else {
            body["max_tokens"] = json!(question.reply_tokens);
        }
        let is_cramped = self.context_tokens().is_some_and(|tokens| tokens < CONTEXT_FOR_REASONING);
        match (question.effort.or(is_cramped.then_some(Effort::None)), &self.dialect) {
            (Some(effort), Dialect::OpenRouter { .. }) => body["reasoning"] = json!({ "effort": effort }),
            (Some(effort), _) => body["reasoning_effort"] = json!(effort),
            (None, _) => {}
        }
        if let Dialect::OpenRouter { pinned_provider } = &self.dialect {
            // Without this a provider may ignore the schema and say nothing.
            body["provider"] = json!({ "require_parameters": true });
            if let Some(provider) = pinned_provider {
                body["provider"]["only"] = json!([provider]);
                body["provider"]["allow_fallbacks"] = json!(false);
            }
        }
        body
    }

    fn authorise(&self, request: &mut reqwest::Request) -> Result<()> {
        let headers = request.headers_mut();
        if let Some(key) = &self.key {
            headers.insert(AUTHORIZATION, key.header("Bearer ")?);
        }
        if let Dialect::OpenAi = self.dialect {
            for (header, name) in [("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")] {
                if let Some(value) = variable(name) {
                    headers.insert(header, value.parse()?);
                }
            }
        }
        Ok(())
    }

    fn read(&self, answer: &Value) -> Option<Completion> {
        let choice = answer["choices"].get(0)?;
        let content = &choice["message"]["content"];
        Some(Completion {
            text: content.as_str().map(str::to_owned).or_else(|| text_of_blocks(content)).unwrap_or_default(),
            stop_reason: choice["finish_reason"].as_str().unwrap_or_default().to_owned(),
            refusal: choice["message"]["refusal"].as_str().filter(|text| !text.is_empty()).map(str::to_owned),
            input_tokens: answer["usage"]["prompt_tokens"].as_u64(),
            output_tokens: answer["usage"]["completion_tokens"].as_u64(),
        })
    }

    fn credentials(&self) -> &str {
        self.key_variable
    }

    fn is_self_hosted(&self) -> bool {
        match self.dialect {
            Dialect::Ollama => !self.is_in_ollamas_cloud(),
            Dialect::LlamaCpp => true,
            Dialect::Compatible => is_private(&self.url),
            Dialect::OpenAi | Dialect::OpenRouter { .. } => false,
        }
    }

    fn context_tokens(&self) -> Option<u64> {
        let configured = || variable("OLLAMA_CONTEXT_LENGTH")?.parse().ok();
        (matches!(self.dialect, Dialect::Ollama) && !self.is_in_ollamas_cloud())
            .then(|| configured().unwrap_or(OLLAMA_CONTEXT))
    }
}

/// OpenAI's own models want its newer fields behind a gateway too. Its open-weight ones run on other servers.
fn is_named_like_openai(model: &str) -> bool {
    let is_o_series = model.strip_prefix('o').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    is_o_series || (model.starts_with("gpt-") && !model.starts_with("gpt-oss"))
}

fn is_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_private() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unique_local(),
        Some(Host::Domain(name)) => !name.contains('.') || name.ends_with(".local"),
        None => false,
    }
}

/// `OLLAMA_HOST` may leave out the scheme, and then the port too.
fn ollama_address(host: &str) -> Result<Url> {
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.trim_end_matches('/').parse::<u16>().is_ok());
    let address = match (host.contains("://"), has_port) {
        (true, _) => host.to_owned(),
        _ if host == OLLAMA_CLOUD => format!("https://{host}"),
        (false, true) => format!("http://{host}"),
        (false, false) => format!("http://{host}:{OLLAMA_PORT}"),
    };
    parse_address("OLLAMA_HOST", &address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ollama_host_is_read_in_each_form_that_ollama_takes() {
        for (host, address) in [
            ("gpu.test", "http://gpu.test:11434/"),
            ("gpu.test:9000", "http://gpu.test:9000/"),
            ("[::1]", "http://[::1]:11434/"),
            ("ollama.com", "https://ollama.com/"),
            ("https://gpu.test", "https://gpu.test/"),
        ] {
            assert_eq!(ollama_address(host).unwrap().as_str(), address);
        }
    }

    #[test]
    fn only_a_local_ollama_model_is_held_to_a_small_context() {
        let context = |model| {
            Chat::new(&"http://gpu.test".parse().unwrap(), model, "UNSET_KEY", Dialect::Ollama).context_tokens()
        };
        assert_eq!([context("qwen3:8b").is_some(), context("gpt-oss:120b-cloud").is_some()], [true, false]);
    }

    #[test]
    fn only_openais_hosted_models_get_its_newer_fields() {
        assert!(["gpt-6-sol", "o4-mini"].into_iter().all(is_named_like_openai));
        assert!(!["gpt-oss-20b", "olmo-2", "qwen3"].into_iter().any(is_named_like_openai));
    }

    #[test]
    fn a_refusal_is_read_from_its_own_field() {
        let chat = Chat::new(&OPENAI_URL.parse().unwrap(), "gpt-6-sol", "UNSET_KEY", Dialect::OpenAi);
        let answer =
            json!({ "choices": [{ "message": { "content": null, "refusal": "No." }, "finish_reason": "stop" }] });
        assert_eq!(chat.read(&answer).unwrap().fault(1).unwrap(), "the model refused to answer: No.");
        assert!(chat.read(&json!({ "choices": [] })).is_none());
    }
}
