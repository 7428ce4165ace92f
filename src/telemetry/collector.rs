//! Where traces go, by the standard `OTEL_*` variables or Arize's own.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use opentelemetry::KeyValue;
use opentelemetry_otlp::{Protocol, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkError;
use opentelemetry_sdk::resource::EnvResourceDetector;
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use percent_encoding::percent_decode_str;
use reqwest::{Certificate, Identity};
use url::Url;

use super::is_on;
use crate::base::http::{self, variable};

const DEADLINE: Duration = Duration::from_millis(1800);
const OTLP_URL: &str = "http://localhost:4318/v1/traces";
const ARIZE_URL: &str = "https://otlp.arize.com/v1";
const NAME: &str = "proofloop";

pub struct Collector {
    url: Url,
    /// The exporter itself adds those of `OTEL_EXPORTER_OTLP_HEADERS`.
    headers: HashMap<String, String>,
}

impl Collector {
    /// An `OTEL_*` address wins over Arize, so that neither service is sent the other's key.
    pub fn configured() -> Result<Option<Collector>> {
        let exporters = variable("OTEL_TRACES_EXPORTER");
        let wants_otlp = exporters.map(|names| names.split(',').any(|name| name.trim() == "otlp"));
        if is_on("OTEL_SDK_DISABLED") || wants_otlp == Some(false) {
            return Ok(None);
        }
        let plain = |url| Some(Collector { url, headers: HashMap::new() });
        if let Some(url) = http::address_in(&["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"])? {
            return Ok(plain(url));
        }
        if let Some(base) = http::address_in(&["OTEL_EXPORTER_OTLP_ENDPOINT"])? {
            return Ok(plain(http::below(&base, "v1/traces")));
        }
        match (http::credential("ARIZE_API_KEY"), variable("ARIZE_SPACE_ID")) {
            (Some(key), Some(space)) => Collector::arize(&key, &space).map(Some),
            (None, None) if wants_otlp == Some(true) => Ok(plain(OTLP_URL.parse()?)),
            (None, None) => Ok(None),
            _ => bail!("Arize AX needs both ARIZE_API_KEY and ARIZE_SPACE_ID"),
        }
    }

    fn arize(key: &str, space: &str) -> Result<Collector> {
        let url = arize_traces_url(http::base_url(&["ARIZE_COLLECTOR_ENDPOINT"], ARIZE_URL)?);
        // Arize's SDK and its docs name the key's header differently.
        let headers =
            [("authorization", key), ("arize-api-key", key), ("arize-space-id", space), ("arize-interface", "otel")];
        Ok(Collector { url, headers: headers.into_iter().map(|(name, value)| (name.into(), value.into())).collect() })
    }

    pub fn name(&self) -> String {
        http::origin(&self.url)
    }

    pub async fn send(self, spans: Vec<SpanData>) -> Result<()> {
        credentials_in(&setting("HEADERS").unwrap_or_default()).for_each(|key| http::protect(&key));
        let deadline =
            setting("TIMEOUT").and_then(|millis| millis.parse().ok()).map_or(DEADLINE, Duration::from_millis);
        let is_grpc = setting("PROTOCOL").is_some_and(|protocol| protocol == "grpc");
        let note = if is_grpc { " (proofloop speaks OTLP over HTTP, not gRPC)" } else { "" };
        let name = self.name();

        // The exporter blocks. Unlike a task of the runtime, a thread of its own can be left behind at the deadline.
        let (done, outcome) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || done.send(self.send_blocking(spans, deadline)));
        let outcome = tokio::time::timeout(deadline, outcome).await.map_err(|_| anyhow!("no answer in {deadline:?}"));
        outcome.and_then(|sent| sent?).with_context(|| format!("{name}{note}"))
    }

    fn send_blocking(self, spans: Vec<SpanData>, deadline: Duration) -> Result<()> {
        let mut client =
            reqwest::blocking::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(deadline);
        if http::is_loopback(&self.url) {
            client = client.no_proxy();
        }
        if let Some(file) = setting("CERTIFICATE") {
            client = client.tls_certs_merge(Certificate::from_pem_bundle(&read_pem(&file)?)?);
        }
        if let (Some(key), Some(certificate)) = (setting("CLIENT_KEY"), setting("CLIENT_CERTIFICATE")) {
            client = client.identity(Identity::from_pem(&[read_pem(&key)?, read_pem(&certificate)?].join(&b'\n'))?);
        }
        let mut exporter = opentelemetry_otlp::SpanExporter::builder()
            .with_http()
            .with_http_client(client.build()?)
            .with_protocol(Protocol::HttpBinary)
            .with_endpoint(self.url)
            .with_timeout(deadline)
            .with_headers(self.headers)
            .build()?;
        exporter.set_resource(&resource());
        futures::executor::block_on(exporter.export(spans)).map_err(|error| match error {
            OTelSdkError::InternalFailure(cause) => anyhow!(cause),
            other => other.into(),
        })
    }
}

/// A setting of the exporter, for traces alone or for every signal.
fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

/// The keys in a list of headers, which a collector's complaint may repeat.
fn credentials_in(headers: &str) -> impl Iterator<Item = String> {
    headers.split(',').filter_map(|header| {
        let (name, value) = header.split_once('=')?;
        let is_credential = ["auth", "key", "token", "secret"].iter().any(|word| name.to_lowercase().contains(word));
        let value = percent_decode_str(value).decode_utf8_lossy();
        value.split_whitespace().last().filter(|_| is_credential).map(str::to_owned)
    })
}

fn read_pem(file: &str) -> Result<Vec<u8>> {
    std::fs::read(file).with_context(|| format!("cannot read {file}"))
}

/// Users have the address in its gRPC form, which ends in `/v1`, as often as in its HTTP form.
fn arize_traces_url(url: Url) -> Url {
    match url.path().trim_end_matches('/').rsplit('/').next() {
        Some("traces") => url,
        Some("v1") => http::below(&url, "traces"),
        _ => http::below(&url, "v1/traces"),
    }
}

/// Our defaults, then `OTEL_RESOURCE_ATTRIBUTES`, then the variables that name one attribute each.
fn resource() -> Resource {
    let (service, project) = ("service.name", "openinference.project.name");
    let defaults = [(service, NAME), (project, NAME), ("service.version", env!("CARGO_PKG_VERSION"))];
    let named = [(service, "OTEL_SERVICE_NAME"), (project, "PHOENIX_PROJECT_NAME"), (project, "ARIZE_PROJECT_NAME")];
    Resource::builder_empty()
        .with_attributes(defaults.map(|(key, value)| KeyValue::new(key, value)))
        .with_detector(Box::new(EnvResourceDetector::new()))
        .with_attributes(named.into_iter().filter_map(|(key, name)| Some(KeyValue::new(key, variable(name)?))))
        .build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_keys_among_the_headers_are_secret() {
        let keys: Vec<String> = credentials_in("Authorization=Bearer%20k1,team=web, api_key=k2==").collect();
        assert_eq!(keys, ["k1", "k2=="]);
    }

    #[test]
    fn each_form_of_an_arize_address_leads_to_its_traces() {
        for path in ["", "/", "/v1", "/v1/", "/v1/traces"] {
            let url = format!("https://collector.test{path}").parse().unwrap();
            assert_eq!(arize_traces_url(url).as_str(), "https://collector.test/v1/traces");
        }
    }
}
