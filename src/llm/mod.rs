//! Hosted and local models, behind one request and reply.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::ledger::Ledger;
use crate::settings::Settings;

pub struct Model {}

pub struct Prompt {
    pub system: String,
    pub user: String,
    pub png: Option<Vec<u8>>,
    /// The JSON Schema that the reply must follow.
    pub schema: serde_json::Value,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reply {
    /// `PROVIDER:ID`.
    pub model: String,
    /// The text as it came.
    pub raw: String,
    /// Why the text is no answer, if the model refused or was cut off.
    pub fault: Option<String>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub duration_ms: u64,
    /// The run's file that holds the prompt.
    pub prompt_file: Option<String>,
}

impl Model {
    /// The model that the flags, the config or the environment name, if any.
    pub fn configured(settings: &Settings, config: &Config) -> Result<Option<Model>> {
        Ok(None)
    }

    /// Asks and records the reply. A resumed run gets its recorded replies first. `None` means that the run's tokens
    /// are used up.
    pub async fn ask(&self, prompt: &Prompt, ledger: &Ledger) -> Result<Option<Reply>> {
        unimplemented!()
    }

    /// What `doctor` says: what works, or an error that says how to mend it.
    pub async fn examine(&self) -> Result<String> {
        unimplemented!()
    }
}

/// Marks text from a page, a log or a user as data, in a fence that it cannot close.
pub fn fence(label: &str, untrusted: &str) -> String {
    unimplemented!()
}
