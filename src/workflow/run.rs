//! The frame of a run: whatever happens inside it, it ends cleaned up and reported.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use futures::FutureExt;

use super::integrity::{self, Manifest, Watch};
use super::session::Session;
use super::{Conclusion, Finished, Plan, Remote, folders, listed};
use crate::base::error::{self, did_you_mean, usage};
use crate::base::interrupt;
use crate::browser::Browser;
use crate::data::config::{self, Config};
use crate::data::journey::{Suite, files_in};
use crate::data::record::{Event, RunStart, Stage, Status};
use crate::data::settings::Settings;
use crate::ledger::{self, Ledger, Observer};
use crate::trial::Lab;
use crate::{memory, report, telemetry};

/// One request, with its own ledger.
pub struct Run {
    pub plan: Plan,
    pub config: Arc<Config>,
    pub suite: Arc<Suite>,
    pub ledger: Ledger,
    pub(super) session: Session,
    pub(super) manifest: Manifest,
    watch: OnceLock<Watch>,
}

/// A project as a run found it.
pub(super) struct Inputs {
    pub config: Config,
    pub suite: Suite,
    pub manifest: Manifest,
}

/// Makes one run in a session of its own.
pub async fn execute(plan: Plan, story: impl AsyncFnOnce(&Run) -> Result<Conclusion>) -> Result<Finished> {
    Session::default().execute(plan, story).await
}

impl Session {
    /// Loads the project, opens a ledger and tells the `story`. However that ends, by error or signal too, it releases
    /// the session, writes the reports, remembers the outcomes and exports the trace. It prints nothing on stdout.
    pub async fn execute(self, plan: Plan, story: impl AsyncFnOnce(&Run) -> Result<Conclusion>) -> Result<Finished> {
        interrupt::token();
        let run_id = plan.remote.as_ref().map_or_else(folders::new_run_id, |remote| remote.run_id.clone());
        let folder = folders::prepare(&plan, &run_id)?;
        let ledger = Ledger::create(&folder, plan.observer())?;
        let output_files = integrity::output_files();
        let inputs = Inputs::load(&plan, &[output_files.clone(), vec![ledger.folder().to_owned()]].concat());
        let hash_of = |part: fn(&Inputs) -> String| inputs.as_ref().map(part).unwrap_or_default();
        ledger.record(Event::RunStarted(Box::new(RunStart {
            schema_version: ledger::SCHEMA_VERSION,
            proofloop_version: env!("CARGO_PKG_VERSION").to_owned(),
            run_id,
            command: plan.command.to_owned(),
            scenario: plan.scenario.clone(),
            config_path: plan.config_path().unwrap_or_default(),
            settings: plan.settings.clone(),
            base: plan.base.clone(),
            url: plan.url.as_ref().map(ToString::to_string),
            source_sha256: hash_of(|inputs| inputs.manifest.sha256()),
            journeys_sha256: hash_of(|inputs| inputs.suite.sha256.clone()),
            config_sha256: hash_of(|inputs| inputs.config.sha256.clone()),
            output_files,
            patch_is_guess: plan.patch_is_guess,
            since: plan.tree.as_ref().map(|tree| tree.since.commit.clone()),
            tree_sha256: plan.tree.as_ref().and_then(|tree| tree.sha256.clone()),
        })))?;
        match inputs {
            Ok(inputs) => Run::new(self, plan, inputs, ledger).tell(story).await,
            Err(error) => finish(&plan, &ledger, None, Err(error)).await,
        }
    }
}

impl Plan {
    pub(super) fn observer(&self) -> Option<Box<dyn Observer>> {
        match &self.remote {
            Some(remote) => Some(Box::new(remote.clone())),
            // An agent reads stderr too, and progress names hidden journeys.
            None if self.quiet || self.settings.brief => None,
            None => Some(report::progress(self.scenario.as_deref())),
        }
    }

    /// The config's place in the working tree.
    pub(super) fn config_path(&self) -> Result<std::path::PathBuf> {
        self.tree.as_ref().map_or_else(|| config::locate(&self.settings), |tree| Ok(tree.since.config_path.clone()))
    }
}

impl Observer for Remote {
    fn recorded(&self, _: &ledger::Record) {}

    fn progress(&self, text: &str) {
        self.progress.send_replace(text.to_owned());
    }
}

impl Inputs {
    /// `outputs` are paths that the run itself writes to.
    pub fn load(plan: &Plan, outputs: &[std::path::PathBuf]) -> Result<Inputs> {
        let mut config = match (&plan.tree, &plan.base_tests) {
            (Some(tree), _) => tree.checkout.config(&plan.settings)?,
            (_, Some(tests)) => tests.config(&plan.settings)?,
            _ => Config::load(&plan.settings)?,
        };
        config.excluded.extend([outputs.to_vec(), memory::files_in_project(&config)].concat());
        if let Some(scenario) = &plan.scenario {
            config.memory.project = Some(super::memory_name(scenario));
        }
        config.require_secrets()?;
        let suite = match &plan.base_tests {
            Some(tests) => tests.journeys(&config, &plan.settings)?,
            None => load_journeys(&config, &plan.settings)?,
        };
        let has_commands = config.journeys.has_suites();
        if suite.visible().is_empty() && !has_commands && !plan.journeys_optional {
            let places: Vec<String> = config.journey_paths().iter().map(|path| path.display().to_string()).collect();
            let message = format!("there are no journeys in {}; `proofloop explore` writes some", places.join(", "));
            return Err(config.error_at("journeys.paths", message));
        }
        // The names of a suite's test cases, and of a change's new journeys, are known only once they have run.
        let knows_names = !has_commands && plan.command != "verify";
        if knows_names {
            require_journeys(&plan.settings.journeys, suite.journeys.iter().map(|it| (it.name.as_str(), it.hidden)))?;
        }
        let is_only_live = plan.command == "check" && plan.url.is_some();
        let manifest = if is_only_live { Manifest::default() } else { Manifest::of_project(&config)? };
        Ok(Inputs { config, suite, manifest })
    }
}

/// A mistake quotes the line that it is on, which a coding agent may not see of a hidden journey.
pub(super) fn load_journeys(config: &Config, settings: &Settings) -> Result<Suite> {
    Suite::load(config).map_err(|error| {
        let text = format!("{error:#}");
        let mut hidden = config.journeys.hidden.iter().flat_map(|place| files_in(&config.folder.join(place))).flatten();
        let is_hidden = hidden.any(|file| file.file_name().is_some_and(|name| text.contains(&*name.to_string_lossy())));
        if settings.brief && is_hidden {
            usage!("a hidden journey cannot be read; a flow that it uses may be gone")
        } else {
            error
        }
    })
}

/// `known` are the journeys' names, each with whether it is hidden. Those are never suggested.
pub(super) fn require_journeys<'a>(
    chosen: &[String],
    known: impl Iterator<Item = (&'a str, bool)> + Clone,
) -> Result<()> {
    let Some(name) = chosen.iter().find(|name| known.clone().all(|(other, _)| other != *name)) else { return Ok(()) };
    let visible: Vec<&str> = known.filter(|(_, is_hidden)| !is_hidden).map(|(name, _)| name).collect();
    Err(usage!("there is no journey `{name}`{}", did_you_mean(name, &visible)))
}

impl Run {
    pub(super) fn new(session: Session, plan: Plan, Inputs { config, suite, manifest }: Inputs, ledger: Ledger) -> Run {
        let (config, suite) = (Arc::new(config), Arc::new(suite));
        Run { plan, config, suite, ledger, session, manifest, watch: OnceLock::new() }
    }

    /// The session's browser and sandbox, with a fresh baseline.
    pub async fn open_lab(&self) -> Result<Lab> {
        self.open_lab_of(self.config.clone(), self.suite.clone()).await
    }

    /// The same, with more suites or journeys than the project has.
    pub(super) async fn open_lab_of(&self, config: Arc<Config>, suite: Arc<Suite>) -> Result<Lab> {
        self.config.require_app()?;
        self.ledger.progress("starting the app and the browser");
        let lab = self.ledger.timed(Stage::Provision, self.session.lab_for(self, &config, &suite)).await?;
        self.record_provisioned(lab.browser(), lab.sandbox().provider(), lab.sandbox().isolation())?;
        let _ = self.watch.set(Watch::begin(&lab).await?);
        Ok(lab)
    }

    pub(super) fn record_provisioned(
        &self,
        browser: &Browser,
        sandbox_provider: &str,
        isolation: String,
    ) -> Result<()> {
        self.ledger.record(Event::Provisioned {
            sandbox_provider: sandbox_provider.to_owned(),
            isolation,
            browser_provider: browser.provider().to_owned(),
            browser_version: browser.version(),
        })?;
        browser.notices().into_iter().for_each(|notice| self.ledger.warn(notice));
        Ok(())
    }

    pub(super) async fn tell(self, story: impl AsyncFnOnce(&Run) -> Result<Conclusion>) -> Result<Finished> {
        let told = async { self.vouch_for(story(&self).await?).await };
        let cancel = self.plan.remote.as_ref().map(|remote| remote.cancel.clone()).unwrap_or_default();
        let ending = tokio::select! {
            biased;
            () = interrupt::token().cancelled() => {
                Ok(Conclusion::interrupted("The run was stopped by a signal."))
            }
            () = cancel.cancelled() => Ok(Conclusion::interrupted("The run was cancelled.")),
            ending = AssertUnwindSafe(told).catch_unwind() => {
                ending.unwrap_or_else(|_| Err(anyhow!("proofloop hit a bug of its own; please report the message above")))
            }
        };
        self.watch.get().into_iter().flat_map(Watch::notices).for_each(|notice| self.ledger.warn(notice));
        self.session.release().await.into_iter().for_each(|warning| self.ledger.warn(warning));
        finish(&self.plan, &self.ledger, Some(&self.config), ending).await
    }

    /// A proof holds only for the source that it began with.
    async fn vouch_for(&self, conclusion: Conclusion) -> Result<Conclusion> {
        let Some(watch) = self.watch.get() else { return Ok(conclusion) };
        let in_baseline = watch.changed_in_baseline().await?;
        let in_project = self.manifest.differences(&Manifest::of_project(&self.config)?);
        let (baseline_copy_modified, original_modified) = (!in_baseline.is_empty(), !in_project.is_empty());
        self.ledger.record(Event::IntegrityChecked { baseline_copy_modified, original_modified })?;
        let doubt = if original_modified {
            format!("{} changed in the project during the run", listed(&in_project))
        } else if baseline_copy_modified {
            format!(
                "the app changed {} in the baseline's copy; leave such files out of gate.allow",
                listed(&in_baseline)
            )
        } else {
            return Ok(conclusion);
        };
        if conclusion.status == Status::VerifiedAwaitingHumanApproval {
            return Ok(Conclusion::inconclusive(format!("The proof does not count: {doubt}.")));
        }
        self.ledger.warn(doubt);
        Ok(conclusion)
    }
}

/// The record's last event. A verified ending stands only if the report finds the patch ready for review.
fn last_event(plan: &Plan, ledger: &Ledger, ending: Result<Conclusion>) -> Result<Event> {
    let Conclusion { status, summary } = match ending {
        Ok(conclusion) => conclusion,
        Err(error) => {
            let (summary, exit_code) = (format!("{error:#}"), error::exit_code(&error));
            return Ok(Event::RunFinished { status: Status::Error, summary, exit_code });
        }
    };
    if status != Status::VerifiedAwaitingHumanApproval {
        return Ok(Event::RunFinished { status, summary, exit_code: status.exit_code() });
    }
    let verified = Event::RunFinished { status, summary, exit_code: plan.verified_exit_code };
    match report::why_not_ready(ledger.folder(), &records_ending_with(ledger, &verified)?) {
        Some(why) => last_event(plan, ledger, Ok(Conclusion::inconclusive(format!("The proof does not count. {why}")))),
        None => Ok(verified),
    }
}

/// The records as they will be once `last` is added.
fn records_ending_with(ledger: &Ledger, last: &Event) -> Result<Vec<ledger::Record>> {
    let mut records = ledger.records();
    let id = format!("e{}", records.len() + 1);
    records.push(ledger::Record { id, at: chrono::Utc::now(), event: crate::base::redact::data(last)? });
    Ok(records)
}

async fn finish(plan: &Plan, ledger: &Ledger, config: Option<&Config>, ending: Result<Conclusion>) -> Result<Finished> {
    let finished = last_event(plan, ledger, ending)?;
    // Memory and traces need the ending, but their warnings belong before it, as the record's last word.
    let records = records_ending_with(ledger, &finished)?;
    let remember = async {
        match config.filter(|_| !plan.settings.no_memory) {
            Some(config) => memory::remember(config, &records).await,
            None => Vec::new(),
        }
    };
    let (warnings, trace_warning) = tokio::join!(remember, telemetry::export(ledger.folder(), &records));
    warnings.into_iter().chain(trace_warning).for_each(|warning| ledger.warn(warning));
    ledger.record(finished)?;
    Ok(Finished { folder: ledger.folder().to_owned(), report: report::write(ledger.folder(), &ledger.records())? })
}
