//! A tree of finished spans, and its form for the exporter.

use chrono::{DateTime, TimeDelta, Utc};
use opentelemetry::trace::{
    Event, SpanContext, SpanId, SpanKind, Status, TraceContextExt, TraceFlags, TraceId, TraceState,
};
use opentelemetry::{Context, InstrumentationScope, KeyValue, Value};
use opentelemetry_sdk::trace::{IdGenerator, RandomIdGenerator, SamplingDecision, ShouldSample, SpanData, SpanEvents};

pub struct FinishedSpan {
    name: String,
    pub start: DateTime<Utc>,
    pub end: DateTime<Utc>,
    attributes: Vec<KeyValue>,
    events: SpanEvents,
    status: Status,
    children: Vec<FinishedSpan>,
}

impl FinishedSpan {
    /// `kind` is OpenInference's, such as `LLM`.
    pub fn new(name: impl Into<String>, kind: &'static str, end: DateTime<Utc>, duration_ms: u64) -> FinishedSpan {
        FinishedSpan {
            name: name.into(),
            start: end.checked_sub_signed(TimeDelta::milliseconds(duration_ms as i64)).unwrap_or(end),
            end,
            attributes: vec![KeyValue::new("openinference.span.kind", kind)],
            events: SpanEvents::default(),
            status: Status::Ok,
            children: Vec::new(),
        }
    }

    /// Sets an attribute, in place of an earlier value.
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<Value>) -> &mut FinishedSpan {
        let attribute = KeyValue::new(key.into(), value);
        self.attributes.retain(|known| known.key != attribute.key);
        self.attributes.push(attribute);
        self
    }

    pub fn text(&mut self, key: impl Into<String>, text: &str) -> &mut FinishedSpan {
        self.set(key, text.to_owned())
    }

    pub fn count(&mut self, key: impl Into<String>, count: impl TryInto<i64>) -> &mut FinishedSpan {
        self.set(key, count.try_into().unwrap_or(i64::MAX))
    }

    /// `direction` is `input` or `output`.
    pub fn value(&mut self, direction: &str, text: &str) -> &mut FinishedSpan {
        self.text(format!("{direction}.value"), text).set(format!("{direction}.mime_type"), "text/plain")
    }

    pub fn fail(&mut self, why: &str) {
        self.status = Status::error(why.to_owned());
    }

    pub fn note(&mut self, name: &'static str, at: DateTime<Utc>, message: &str) {
        self.events.events.push(Event::new(name, at.into(), vec![KeyValue::new("message", message.to_owned())], 0));
    }

    /// Adds a child, and widens this span to hold it.
    pub fn adopt(&mut self, child: FinishedSpan) {
        (self.start, self.end) = (self.start.min(child.start), self.end.max(child.end));
        self.children.push(child);
    }

    /// The span and all below it, as a new trace or as part of the one that a W3C `traceparent` names. `None` if the
    /// sampler drops it.
    pub fn into_trace(self, traceparent: Option<&str>, sampler: &dyn ShouldSample) -> Option<Vec<SpanData>> {
        let caller = traceparent.and_then(parse_traceparent);
        let (trace, parent) = match &caller {
            Some(caller) => (caller.trace_id(), caller.span_id()),
            None => (RandomIdGenerator::default().new_trace_id(), SpanId::INVALID),
        };
        let context = caller.map(|caller| Context::new().with_remote_span_context(caller));
        let sampling = sampler.should_sample(context.as_ref(), trace, &self.name, &SpanKind::Internal, &[], &[]);
        if sampling.decision != SamplingDecision::RecordAndSample {
            return None;
        }
        let mut spans = Vec::new();
        self.flatten(trace, parent, &mut spans);
        spans[0].parent_span_is_remote = context.is_some();
        Some(spans)
    }

    fn flatten(self, trace: TraceId, parent: SpanId, spans: &mut Vec<SpanData>) {
        let id = RandomIdGenerator::default().new_span_id();
        spans.push(SpanData {
            span_context: SpanContext::new(trace, id, TraceFlags::SAMPLED, false, TraceState::NONE),
            parent_span_id: parent,
            parent_span_is_remote: false,
            span_kind: SpanKind::Internal,
            name: self.name.into(),
            start_time: self.start.into(),
            end_time: self.end.into(),
            attributes: self.attributes,
            dropped_attributes_count: 0,
            events: self.events,
            links: Default::default(),
            status: self.status,
            instrumentation_scope: InstrumentationScope::builder("proofloop")
                .with_version(env!("CARGO_PKG_VERSION"))
                .build(),
        });
        self.children.into_iter().for_each(|child| child.flatten(trace, id, spans));
    }
}

fn parse_traceparent(header: &str) -> Option<SpanContext> {
    let [_version, trace, span, flags] = header.split('-').collect::<Vec<_>>()[..] else { return None };
    let flags = TraceFlags::new(u8::from_str_radix(flags, 16).ok()?);
    let (trace_id, span_id) = (TraceId::from_hex(trace).ok()?, SpanId::from_hex(span).ok()?);
    let caller = SpanContext::new(trace_id, span_id, flags, true, TraceState::NONE);
    (trace.len() == 32 && span.len() == 16 && caller.is_valid()).then_some(caller)
}

#[cfg(test)]
mod tests {
    use opentelemetry_sdk::trace::Sampler;

    use super::*;

    #[test]
    fn a_run_joins_its_callers_trace_if_that_is_well_named_and_sampled() {
        let sampler = Sampler::ParentBased(Box::new(Sampler::AlwaysOn));
        let trace =
            |traceparent| FinishedSpan::new("run", "CHAIN", Utc::now(), 5).into_trace(Some(traceparent), &sampler);
        let joined = &trace("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01").unwrap()[0];
        assert_eq!(joined.span_context.trace_id().to_string(), "4bf92f3577b34da6a3ce929d0e0e4736");
        assert_eq!(joined.parent_span_id.to_string(), "00f067aa0ba902b7");
        assert_eq!(trace("00-4b-00f067aa0ba902b7-01").unwrap()[0].parent_span_id, SpanId::INVALID);
        assert!(trace("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-00").is_none());
    }
}
