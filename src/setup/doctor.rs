//! `doctor`: tries each thing that a run will need.

use anyhow::Result;
use serde::Serialize;

use crate::base::text::{count, nearby};
use crate::base::{error, redact};
use crate::data::config::{self, Config};
use crate::data::journey::Suite;
use crate::data::settings::Settings;
use crate::llm::Model;
use crate::source::Source;
use crate::{browser, memory, sandbox, telemetry};

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub ok: bool,
    /// What works, or what does not and how to mend it.
    pub detail: String,
    #[serde(skip)]
    pub exit_code: u8,
}

impl Check {
    fn of(name: &'static str, outcome: Result<String>) -> Check {
        let exit_code = outcome.as_ref().map_or_else(error::exit_code, |_| 0);
        let detail = redact::text(&outcome.unwrap_or_else(|error| format!("{error:#}")));
        Check { name, ok: exit_code == 0, detail, exit_code }
    }
}

/// With `fix`, cloud sandboxes that were left behind are deleted.
pub async fn examine(settings: &Settings, fix: bool) -> Vec<Check> {
    let (config, project) = match config::locate(settings) {
        Err(absent) if settings.config.is_none() => (Config::default(), Ok(absent.to_string())),
        _ => match Config::load(settings) {
            Ok(config) => (config.clone(), describe_project(&config)),
            Err(error) => (Config::default(), Err(error)),
        },
    };
    let model = async {
        match Model::configured(settings, &config)? {
            Some(model) => model.examine().await,
            None => Ok("none is configured, so the built-in search proposes edits".to_owned()),
        }
    };
    let (browser, sandbox, model, memory, traces) = tokio::join!(
        browser::examine(settings),
        sandbox::examine(settings, fix),
        model,
        memory::examine(),
        telemetry::examine()
    );
    let checks =
        [("config", project), ("browser", browser), ("isolation", sandbox), ("model", model), ("memory", memory)];
    checks.into_iter().chain(traces.map(|traces| ("traces", traces))).map(|(name, it)| Check::of(name, it)).collect()
}

fn describe_project(config: &Config) -> Result<String> {
    config.require_app()?;
    config.require_secrets()?;
    let suite = Suite::load(config)?;
    let source = Source::load(config)?;
    let editable = source.paths().iter().filter(|path| source.is_editable(path)).count();
    if editable == 0 && !config.gate.allow.is_empty() {
        return Err(config.error_at("gate.allow", "no file matches; globs are relative to this file's folder"));
    }
    let mut facts =
        vec![nearby(&config.path), count(suite.journeys.len(), "journey"), count(editable, "editable file")];
    if suite.journeys.is_empty() && !config.journeys.has_suites() {
        facts.push("`proofloop explore` writes journeys".to_owned());
    }
    if editable == 0 {
        facts.push("`repair` and `verify` need gate.allow".to_owned());
    }
    Ok(facts.join(", "))
}
