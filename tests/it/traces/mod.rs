//! A run's trace, as a local OTLP collector receives it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;

use crate::model::server::{Request, Server};
use crate::model::site::{REPAIR, broken_site, right_edit, unsafe_edit};
use crate::model::stand_in::ModelServer;
use crate::model::vendors::{INPUT_TOKENS, KEY};
use crate::support::Ran;

struct Collector {
    server: Server,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// One export, decoded.
struct Export {
    request: Request,
    resource: BTreeMap<String, String>,
    spans: Vec<Span>,
}

impl Collector {
    fn start() -> Collector {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let received = Arc::clone(&requests);
        let server = Server::start(move |request| {
            let status = match (request.path.as_str(), request.header("content-type")) {
                ("/v1/traces", "application/x-protobuf") => StatusCode::OK,
                ("/v1/traces", _) => StatusCode::UNSUPPORTED_MEDIA_TYPE,
                _ => StatusCode::NOT_FOUND,
            };
            received.lock().unwrap().push(request);
            Some(status.into_response())
        });
        Collector { server, requests }
    }

    fn only_export(&self) -> Export {
        let mut requests = self.requests.lock().unwrap();
        assert_eq!((requests.len(), requests[0].path.as_str()), (1, "/v1/traces"));
        let request = requests.remove(0);
        let mut batch = ExportTraceServiceRequest::decode(&request.body[..]).unwrap().resource_spans.remove(0);
        Export {
            request,
            resource: attributes(&batch.resource.unwrap().attributes),
            spans: batch.scope_spans.remove(0).spans,
        }
    }
}

impl Export {
    /// The attributes of the first span with this name.
    fn span(&self, name: &str) -> BTreeMap<String, String> {
        attributes(&self.spans.iter().find(|span| span.name == name).unwrap_or_else(|| panic!("no {name}")).attributes)
    }

    fn holds(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.request.body).contains(text)
    }
}

fn attributes(pairs: &[KeyValue]) -> BTreeMap<String, String> {
    let text = |pair: &KeyValue| match pair.value.clone().and_then(|value| value.value).unwrap() {
        any_value::Value::StringValue(text) => text,
        any_value::Value::IntValue(number) => number.to_string(),
        any_value::Value::DoubleValue(number) => number.to_string(),
        other => format!("{other:?}"),
    };
    pairs.iter().map(|pair| (pair.key.clone(), text(pair))).collect()
}

fn repair(env: &[(&str, &str)]) -> Ran {
    let model = ModelServer::scripted([unsafe_edit(), right_edit()]);
    Ran::from(broken_site("").command(REPAIR).envs(model.env()).envs(env.iter().copied()).output().unwrap()).exits(0)
}

#[test]
fn a_run_is_one_trace_with_its_stages_counts_and_tokens_but_no_prompt() {
    let collector = Collector::start();

    let report = repair(&[
        ("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.server.url),
        ("OTEL_EXPORTER_OTLP_HEADERS", "x-team=web%20shop"),
        ("OTEL_RESOURCE_ATTRIBUTES", "deployment.environment.name=ci,service.name=overruled"),
        ("OTEL_SERVICE_NAME", "nightly"),
    ])
    .json();

    let export = collector.only_export();
    assert_eq!(export.request.header("x-team"), "web shop");
    assert_eq!([&export.resource["service.name"], &export.resource["deployment.environment.name"]], ["nightly", "ci"]);
    let root = &export.spans[0];
    for span in &export.spans[1..] {
        let parent = export.spans.iter().find(|other| other.span_id == span.parent_span_id).unwrap();
        assert_eq!(span.trace_id, root.trace_id);
        assert!(
            parent.start_time_unix_nano <= span.start_time_unix_nano
                && span.end_time_unix_nano <= parent.end_time_unix_nano
        );
    }
    for (span, attribute, value) in [
        ("proofloop repair", "session.id", report["run_id"].as_str().unwrap()),
        ("proofloop repair", "proofloop.root_cause", "A scripted cause."),
        ("proofloop repair", "proofloop.confidence", "0.75"),
        ("proofloop repair", "proofloop.baseline.passed", "0"),
        ("proofloop repair", "proofloop.candidate.passed", "1"),
        ("provision", "proofloop.browser", "local"),
        ("detect", "proofloop.journeys.total", "1"),
        ("memory", "openinference.span.kind", "RETRIEVER"),
        ("diagnose", "openinference.span.kind", "CHAIN"),
        ("patch", "proofloop.proposer", "model"),
        ("model", "llm.token_count.prompt", &INPUT_TOKENS.to_string()),
        ("gate", "openinference.span.kind", "GUARDRAIL"),
        ("verify", "proofloop.journeys.fixed", "1"),
        ("test", "openinference.span.kind", "CHAIN"),
    ] {
        assert_eq!(export.span(span).get(attribute).map(String::as_str), Some(value), "{attribute} of {span}");
    }
    assert!(!export.holds("<h1>Bakery</h1>") && !export.holds("replace_text") && !export.holds(KEY));
}

#[test]
fn arize_gets_its_headers_its_project_and_on_request_the_prompts() {
    let collector = Collector::start();

    repair(&[
        ("ARIZE_COLLECTOR_ENDPOINT", &format!("{}/v1", collector.server.url)),
        ("ARIZE_API_KEY", "arize-key-31"),
        ("ARIZE_SPACE_ID", "U3BhY2U6MQ=="),
        ("ARIZE_PROJECT_NAME", "bakery"),
        ("PROOFLOOP_TRACE_PROMPTS", "1"),
    ]);

    let export = collector.only_export();
    let headers = ["authorization", "arize-api-key", "arize-space-id"].map(|name| export.request.header(name));
    assert_eq!(headers, ["arize-key-31", "arize-key-31", "U3BhY2U6MQ=="]);
    assert_eq!(export.resource["openinference.project.name"], "bakery");
    let model = export.span("model");
    assert!(model["llm.input_messages.1.message.content"].contains("<h1>Bakery</h1>"));
    assert!(model["llm.output_messages.0.message.content"].contains("replace_text"));
}

#[test]
fn a_collector_that_hangs_or_refuses_costs_only_a_warning() {
    let (hanging, refusing) =
        (Server::start(|_| None), Server::start(|_| Some(StatusCode::UNAUTHORIZED.into_response())));
    for (server, cause) in [(&hanging, ""), (&refusing, "401")] {
        let ran = broken_site("").run_with(&["check"], &[("OTEL_EXPORTER_OTLP_ENDPOINT", &server.url)]);
        ran.exits(1).says(&format!("The trace was not exported: {}", server.url)).says(cause);
    }
}

#[test]
fn the_standard_switch_and_sampler_turn_tracing_off() {
    let collector = Collector::start();
    let shared = [("OTEL_EXPORTER_OTLP_ENDPOINT", collector.server.url.as_str()), ("OTEL_TRACES_SAMPLER_ARG", "0")];
    for switch in [("OTEL_SDK_DISABLED", "true"), ("OTEL_TRACES_SAMPLER", "traceidratio")] {
        broken_site("").run_with(&["check"], &[&shared[..], &[switch]].concat()).exits(1);
    }
    assert!(collector.requests.lock().unwrap().is_empty());
}
