//! AWS credentials from variables and the shared files, and Signature Version 4.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings};
use aws_sigv4::sign::v4::SigningParams;
use reqwest::header::{HeaderName, HeaderValue};

use crate::base::error::usage;
use crate::base::http::{protect, variable};
use crate::base::input::{self, MEGABYTE};

/// The settings of `AWS_PROFILE` in the shared config and credentials files.
pub struct Profile(BTreeMap<String, String>);

impl Profile {
    pub fn load() -> Profile {
        let name = variable("AWS_PROFILE").unwrap_or_else(|| "default".to_owned());
        let files = [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")];
        let texts = files.into_iter().filter_map(|(override_variable, file)| {
            let usual = || Some(dirs::home_dir()?.join(".aws").join(file));
            input::read_text(&variable(override_variable).map(PathBuf::from).or_else(usual)?, "AWS file", MEGABYTE).ok()
        });
        Profile(texts.flat_map(|text| section(&text, &name)).collect())
    }

    pub fn region(&self) -> Result<String> {
        let region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
        // It becomes part of a host name.
        region
            .or_else(|| self.0.get("region").cloned())
            .filter(|region| region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'))
            .ok_or_else(|| usage!("Bedrock needs a region: set AWS_REGION to one such as us-east-1"))
    }

    pub fn credentials(&self) -> Result<Credentials> {
        let from_variables = credentials_from(|name| variable(&name.to_uppercase()));
        from_variables.or_else(|| credentials_from(|name| self.0.get(name).cloned())).ok_or_else(|| {
            usage!(
                "Bedrock needs AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a profile \
                 with keys. For SSO or a role, first run: eval \"$(aws configure export-credentials --format env)\""
            )
        })
    }
}

fn credentials_from(setting: impl Fn(&str) -> Option<String>) -> Option<Credentials> {
    let secret = |name| setting(name).inspect(|value| protect(value));
    let (id, key) = (secret("aws_access_key_id")?, secret("aws_secret_access_key")?);
    Some(Credentials::new(id, key, secret("aws_session_token"), None, "proofloop"))
}

/// The settings under `[NAME]` or `[profile NAME]`.
fn section(ini: &str, profile: &str) -> Vec<(String, String)> {
    let mut inside = false;
    let mut settings = Vec::new();
    for line in ini.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
        if let Some((heading, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            inside = heading.trim().strip_prefix("profile ").unwrap_or(heading).trim() == profile;
        } else if inside && let Some((name, value)) = line.split_once('=') {
            settings.push((name.trim().to_lowercase(), value.trim().to_owned()));
        }
    }
    settings
}

/// Signs a request to Bedrock, with all the headers that it has so far.
pub fn sign(request: &mut reqwest::Request, credentials: &Credentials, region: &str, time: SystemTime) -> Result<()> {
    let identity = credentials.clone().into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("bedrock")
        .time(time)
        .settings(SigningSettings::default())
        .build()?;
    let headers = request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    let body = SignableBody::Bytes(request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default());
    let signable = SignableRequest::new(request.method().as_str(), request.url().as_str(), headers, body)?;
    let (instructions, _) = aws_sigv4::http_request::sign(signable, &parameters.into())?.into_parts();
    for (name, value) in instructions.headers() {
        request.headers_mut().insert(HeaderName::try_from(name)?, HeaderValue::from_str(value)?);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_is_read_under_either_heading_and_no_other() {
        let ini = "[default]\nregion = a\n[profile work] # ours\n; region = b\nRegion=c\n[ work ]\nkey = x=\n[workshop]\nkey = y";
        assert_eq!(section(ini, "work"), [("region".to_owned(), "c".to_owned()), ("key".to_owned(), "x=".to_owned())]);
    }
}
