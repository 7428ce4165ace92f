//! What the providers' APIs have in common.

use anyhow::Result;
use reqwest::header::HeaderValue;
use serde_json::Value;
use url::Url;

use crate::base::error::usage;
use crate::base::http::credential;
use crate::data::config::Effort;

/// A provider's way of asking. No request sets a temperature, a stop word or a tool: some current model rejects each.
pub trait Api: Send + Sync {
    fn url(&self) -> &Url;

    fn body(&self, question: &Question) -> Value;

    /// Adds credentials and the provider's own headers, anew for each try.
    fn authorise(&self, request: &mut reqwest::Request) -> Result<()>;

    /// `None` if the answer is in another format.
    fn read(&self, answer: &Value) -> Option<Completion>;

    /// What to check when the credentials are refused.
    fn credentials(&self) -> &str;

    /// Whether this is someone's own server, which probably has a small model and one slot.
    fn is_self_hosted(&self) -> bool {
        false
    }

    /// The size of the context, for a server that would drop the rest without a word.
    fn context_tokens(&self) -> Option<u64> {
        None
    }
}

pub struct Question<'a> {
    pub system: &'a str,
    pub user: &'a str,
    pub png_base64: Option<String>,
    pub schema: Option<&'a Value>,
    pub reply_tokens: u64,
    pub effort: Option<Effort>,
}

#[derive(Default)]
pub struct Completion {
    pub text: String,
    pub stop_reason: String,
    /// The provider's explanation of a refusal.
    pub refusal: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

/// A secret, and the variable that it came from.
pub struct Key {
    pub variable: &'static str,
    secret: String,
}

impl Completion {
    /// Refusals and truncation arrive as successes, so the stop reason decides whether the text is an answer.
    pub fn fault(&self, reply_tokens: u64) -> Option<String> {
        if let Some(explanation) = &self.refusal {
            return Some(format!("the model refused to answer: {explanation}"));
        }
        Some(match self.stop_reason.as_str() {
            reason @ ("refusal" | "content_filter" | "content_filtered" | "guardrail_intervened") => {
                format!("the model refused to answer ({reason})")
            }
            "max_tokens" | "length" => {
                format!(
                    "the reply was cut off at {reply_tokens} tokens; raise model.reply_tokens or the model's context"
                )
            }
            "model_context_window_exceeded" => {
                "the reply was cut off at the end of the model's context; lower model.prompt_tokens".to_owned()
            }
            reason @ ("schema_enforcement_failed" | "malformed_model_output" | "malformed_tool_use" | "error") => {
                format!("the provider could not make a valid reply ({reason})")
            }
            _ if self.text.trim().is_empty() => "the reply is empty".to_owned(),
            _ => return None,
        })
    }
}

impl Key {
    /// The first of the variables that is set.
    pub fn find(variables: &[&'static str]) -> Option<Key> {
        variables.iter().find_map(|&variable| Some(Key { variable, secret: credential(variable)? }))
    }

    pub fn require(variables: &[&'static str]) -> Result<Key> {
        Key::find(variables)
            .ok_or_else(|| usage!("the model needs a key: set {} in the environment or in .env", variables[0]))
    }

    /// The header value, such as `Bearer KEY`.
    pub fn header(&self, prefix: &str) -> Result<HeaderValue> {
        let mut value = HeaderValue::from_str(&format!("{prefix}{}", self.secret))
            .map_err(|_| usage!("{} holds a line break or another character that no key has", self.variable))?;
        value.set_sensitive(true);
        Ok(value)
    }
}

/// The text of a list of content blocks. Reasoning blocks have none.
pub fn text_of_blocks(blocks: &Value) -> Option<String> {
    Some(blocks.as_array()?.iter().filter_map(|block| block["text"].as_str()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stop_reason_overrules_text_that_looks_whole() {
        let fault =
            |reason: &str| Completion { text: "{}".into(), stop_reason: reason.into(), ..Default::default() }.fault(99);
        assert_eq!(fault("end_turn"), None);
        assert!(fault("length").unwrap().contains("99 tokens; raise model.reply_tokens"));
        assert!(fault("guardrail_intervened").unwrap().contains("refused"));
        assert!(fault("schema_enforcement_failed").unwrap().contains("could not make a valid reply"));
        assert!(fault("model_context_window_exceeded").unwrap().contains("lower model.prompt_tokens"));
    }
}
