//! Sends a run to an OpenTelemetry collector as one trace, made from its ledger.

/// Exports the run in `folder` if a collector is configured. Returns a warning if that failed.
pub async fn export(folder: &std::path::Path, records: &[crate::ledger::Record]) -> Option<String> {
    None
}

/// What `doctor` says about the collector, if one is configured.
pub async fn examine() -> Option<anyhow::Result<String>> {
    None
}
