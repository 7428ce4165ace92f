//! Amazon Bedrock's Converse API.

use std::time::SystemTime;

use anyhow::Result;
use aws_credential_types::Credentials;
use reqwest::header::AUTHORIZATION;
use serde_json::{Value, json};
use url::Url;

use super::aws;
use super::wire::{Api, Completion, Key, Question, text_of_blocks};
use crate::base::http::{base_url, below, segment};

pub const KEYS: &[&str] = &["AWS_BEARER_TOKEN_BEDROCK"];

pub struct Converse {
    url: Url,
    region: String,
    access: Access,
}

enum Access {
    ApiKey(Key),
    Signature(Credentials),
}

impl Converse {
    pub fn from_env(model: &str) -> Result<Converse> {
        let profile = aws::Profile::load();
        let access = match Key::find(KEYS) {
            Some(key) => Access::ApiKey(key),
            None => Access::Signature(profile.credentials()?),
        };
        let region = profile.region()?;
        let regional = format!("https://bedrock-runtime.{region}.amazonaws.com");
        let base = base_url(&["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"], &regional)?;
        Ok(Converse { url: converse_url(&base, model), region, access })
    }
}

impl Api for Converse {
    fn url(&self) -> &Url {
        &self.url
    }

    fn body(&self, question: &Question) -> Value {
        let picture =
            question.png_base64.iter().map(|data| json!({ "image": { "format": "png", "source": { "bytes": data } } }));
        let content: Vec<Value> = picture.chain([json!({ "text": question.user })]).collect();
        let mut body = json!({
            "system": [{ "text": question.system }],
            "messages": [{ "role": "user", "content": content }],
            "inferenceConfig": { "maxTokens": question.reply_tokens },
        });
        if let Some(schema) = question.schema {
            let structure = json!({ "jsonSchema": { "name": "reply", "schema": schema.to_string() } });
            body["outputConfig"] = json!({ "textFormat": { "type": "json_schema", "structure": structure } });
        }
        if let Some(effort) = question.effort {
            body["outputConfig"]["effort"] = json!(effort);
        }
        body
    }

    fn authorise(&self, request: &mut reqwest::Request) -> Result<()> {
        match &self.access {
            Access::ApiKey(key) => {
                request.headers_mut().insert(AUTHORIZATION, key.header("Bearer ")?);
                Ok(())
            }
            Access::Signature(credentials) => aws::sign(request, credentials, &self.region, SystemTime::now()),
        }
    }

    fn read(&self, answer: &Value) -> Option<Completion> {
        Some(Completion {
            text: text_of_blocks(&answer["output"]["message"]["content"]).unwrap_or_default(),
            stop_reason: answer["stopReason"].as_str()?.to_owned(),
            refusal: None,
            input_tokens: answer["usage"]["inputTokens"].as_u64(),
            output_tokens: answer["usage"]["outputTokens"].as_u64(),
        })
    }

    fn credentials(&self) -> &str {
        match self.access {
            Access::ApiKey(_) => "AWS_BEARER_TOKEN_BEDROCK (a short-term key lasts 12 hours at most, in one region)",
            Access::Signature(_) => "the AWS credentials and their bedrock:InvokeModel permission",
        }
    }
}

fn converse_url(base: &Url, model: &str) -> Url {
    below(base, &format!("model/{}/converse", segment(model)))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_signature_is_the_one_that_botocore_computes() {
        let base = "https://bedrock-runtime.us-east-1.amazonaws.com".parse().unwrap();
        let url = converse_url(&base, "us.anthropic.claude-haiku-4-5-20251001-v1:0");
        let mut request = reqwest::Request::new(reqwest::Method::POST, url);
        request.headers_mut().insert("content-type", "application/json".parse().unwrap());
        *request.body_mut() = Some("{}".into());
        let new_year_2026 = SystemTime::UNIX_EPOCH + Duration::from_secs(1_767_225_600);

        aws::sign(&mut request, &Credentials::new("test", "test", None, None, "test"), "us-east-1", new_year_2026)
            .unwrap();

        let signature = "Signature=9ace83e62d406d11297d9e252c70efa7a251e6b51716f276121733555f6ca854";
        assert!(request.headers()[AUTHORIZATION].to_str().unwrap().ends_with(signature));
    }
}
