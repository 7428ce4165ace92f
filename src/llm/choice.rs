//! Which model a run asks.

use std::fmt;

use anyhow::Result;

use super::wire::Api;
use super::{anthropic, bedrock, openai};
use crate::base::error::{did_you_mean, usage};
use crate::base::http::variable;
use crate::data::config::Config;
use crate::data::settings::{ProposerChoice, Settings};

struct Provider {
    name: &'static str,
    /// The model to ask when only the provider is named.
    usual_model: Option<&'static str>,
    /// The variables by which `--proposer model` settles on this provider when no model is named.
    keys: &'static [&'static str],
    connect: fn(&str) -> Result<Box<dyn Api>>,
}

const PROVIDERS: &[Provider] = &[
    Provider {
        name: "anthropic",
        usual_model: Some("claude-sonnet-5-6"),
        keys: anthropic::KEYS,
        connect: |id| Ok(Box::new(anthropic::Messages::from_env(id)?)),
    },
    Provider {
        name: "bedrock",
        usual_model: Some("global.anthropic.claude-sonnet-5-6"),
        keys: bedrock::KEYS,
        connect: |id| Ok(Box::new(bedrock::Converse::from_env(id)?)),
    },
    Provider {
        name: "openai",
        usual_model: Some("gpt-6.2-sol"),
        keys: openai::KEYS,
        connect: |id| Ok(Box::new(openai::Chat::openai(id)?)),
    },
    Provider {
        name: "openrouter",
        usual_model: None,
        keys: &[],
        connect: |id| Ok(Box::new(openai::Chat::openrouter(id)?)),
    },
    Provider { name: "ollama", usual_model: None, keys: &[], connect: |id| Ok(Box::new(openai::Chat::ollama(id)?)) },
    // A server with one model answers to any id.
    Provider {
        name: "llamacpp",
        usual_model: Some("default"),
        keys: &[],
        connect: |id| Ok(Box::new(openai::Chat::llama_cpp(id)?)),
    },
];

pub struct Choice {
    provider: &'static Provider,
    id: String,
}

/// A key alone chooses no model: it may be the app's own, and source code is not sent anywhere unasked.
pub fn choose(settings: &Settings, config: &Config) -> Result<Option<Choice>> {
    let named = settings.model.clone().or_else(|| variable("PROOFLOOP_MODEL")).or_else(|| config.model.name.clone());
    if let Some(name) = named {
        return Choice::parse(&name).map(Some);
    }
    if settings.proposer != ProposerChoice::Model {
        return Ok(None);
    }
    let with_key = PROVIDERS.iter().find(|provider| provider.keys.iter().any(|key| variable(key).is_some()));
    let provider = with_key.ok_or_else(|| {
        usage!("--proposer model needs a model: pass --model PROVIDER:ID, or set a key such as ANTHROPIC_API_KEY")
    })?;
    Choice::parse(provider.name).map(Some)
}

impl Choice {
    fn parse(name: &str) -> Result<Choice> {
        let (prefix, id) = name.trim().split_once(':').unwrap_or((name.trim(), ""));
        let spelled = prefix.to_lowercase().replace(['.', '-'], "");
        let Some(provider) = PROVIDERS.iter().find(|provider| provider.name == spelled) else {
            let names: Vec<&str> = PROVIDERS.iter().map(|provider| provider.name).collect();
            return Err(usage!("`{prefix}` in PROVIDER:ID is no model provider{}", did_you_mean(prefix, &names)));
        };
        let id = Some(id.trim()).filter(|id| !id.is_empty()).or(provider.usual_model);
        let id = id.ok_or_else(|| usage!("name the model too, as {}:ID", provider.name))?;
        Ok(Choice { provider, id: id.to_owned() })
    }

    /// Reads the provider's address and credentials. Nothing is sent yet.
    pub fn connect(&self) -> Result<Box<dyn Api>> {
        (self.provider.connect)(&self.id)
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.provider.name, self.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(name: &str) -> String {
        Choice::parse(name).map_or_else(|error| error.to_string(), |choice| choice.to_string())
    }

    #[test]
    fn an_id_may_hold_colons_or_be_left_to_the_provider() {
        assert_eq!(parsed("ollama:qwen3:8b"), "ollama:qwen3:8b");
        assert_eq!(parsed("Llama.cpp"), "llamacpp:default");
        assert_eq!(parsed("ollama:"), "name the model too, as ollama:ID");
    }

    #[test]
    fn a_misspelled_provider_gets_a_suggestion() {
        assert!(parsed("antropic:claude").contains("did you mean `anthropic`?"));
    }
}
