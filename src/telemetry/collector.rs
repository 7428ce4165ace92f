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
use url::Url;

use super::is_on;
use crate::http::{self, variable};
use crate::redact;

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
        let never_sampled = variable("OTEL_TRACES_SAMPLER").is_some_and(|sampler| sampler == "always_off");
        if is_on("OTEL_SDK_DISABLED") || wants_otlp == Some(false) || never_sampled {
            return Ok(None);
        }
        let plain = |url| Some(Collector { url, headers: HashMap::new() });
        if let Some(url) = http::address_in(&["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"])? {
            return Ok(plain(url));
        }
        if let Some(base) = http::address_in(&["OTEL_EXPORTER_OTLP_ENDPOINT"])? {
            return Ok(plain(http::below(&base, "v1/traces")));
        }
        match (redact::env_secret("ARIZE_API_KEY"), variable("ARIZE_SPACE_ID")) {
            (Some(key), Some(space)) => Collector::arize(key.trim(), &space).map(Some),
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
        let setting = |name: &str| {
            variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
                .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
        };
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
    fn each_form_of_an_arize_address_leads_to_its_traces() {
        for path in ["", "/", "/v1", "/v1/", "/v1/traces"] {
            let url = format!("https://collector.test{path}").parse().unwrap();
            assert_eq!(arize_traces_url(url).as_str(), "https://collector.test/v1/traces");
        }
    }
}
