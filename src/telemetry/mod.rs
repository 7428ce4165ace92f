//! Sends a run to an OpenTelemetry collector as one trace, made from its ledger.

mod collector;
mod span;
mod trace;

use std::path::Path;

use anyhow::Result;

use crate::base::http::variable;
use crate::base::redact;
use crate::ledger::Record;

use collector::Collector;

const CONTENT_SWITCHES: [&str; 2] = ["PROOFLOOP_TRACE_PROMPTS", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"];

/// Exports the run in `folder` if a collector is configured. Returns a warning if that failed.
pub async fn export(folder: &Path, records: &[Record]) -> Option<String> {
    let sent = async {
        let Some(collector) = Collector::configured()? else { return Ok(()) };
        let content_from = CONTENT_SWITCHES.into_iter().any(is_on).then_some(folder);
        let Some(root) = trace::of_run(records, content_from) else { return Ok(()) };
        // The SDK's default reads OTEL_TRACES_SAMPLER and its argument.
        let sampler = opentelemetry_sdk::trace::Config::default().sampler;
        let Some(spans) = root.into_trace(variable("TRACEPARENT").as_deref(), &*sampler) else { return Ok(()) };
        collector.send(spans).await
    };
    sent.await.err().map(|error| redact::text(&format!("The trace was not exported: {error:#}")))
}

/// What `doctor` says about the collector, if one is configured.
pub async fn examine() -> Option<Result<String>> {
    let collector = Collector::configured().transpose()?;
    let check = async {
        let collector = collector?;
        let name = collector.name();
        // An export of no spans tries the address and the credentials, and leaves nothing behind.
        collector.send(Vec::new()).await?;
        Ok(format!("{name} takes traces"))
    };
    Some(check.await)
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}
