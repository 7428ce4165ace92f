//! What outlasts a run: the browser, the sandbox, the warm copies, and their cleanup.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio::sync::Mutex;

use super::Run;
use super::detect::BaselineRuns;
use super::tree::{Checkout, Since};
use crate::base::cleanup::Cleanup;
use crate::base::hash;
use crate::data::config::Config;
use crate::data::journey::Suite;
use crate::data::settings::Settings;
use crate::trial::{self, Lab};

/// Runs may share one, one after another. Every clone must be given to [`Session::release`].
#[derive(Clone, Default)]
pub struct Session(Arc<Shared>);

#[derive(Default)]
struct Shared {
    cleanup: Cleanup,
    warm: Mutex<Option<Warm>>,
    checkout: parking_lot::Mutex<Option<Arc<Checkout>>>,
    /// What the warm lab's baseline did, by the journeys and the `--journey` names that it was run with.
    baseline_runs: parking_lot::Mutex<HashMap<(String, Vec<String>), BaselineRuns>>,
}

struct Warm {
    lab: Lab,
    /// The hash of the source, config and flags that it was opened with.
    inputs: String,
}

impl Session {
    pub fn cleanup(&self) -> &Cleanup {
        &self.0.cleanup
    }

    /// The last run's, if that was of the same commit and took nothing but shared files from the working tree.
    pub(super) fn checkout(&self, since: &Since) -> Result<Arc<Checkout>> {
        let mut kept = self.0.checkout.lock();
        let fits = |it: &Arc<Checkout>| it.commit == since.commit && it.has_own_config && !since.accepts_tests;
        let checkout = kept.take().filter(fits).map_or_else(|| since.check_out().map(Arc::new), Ok)?;
        Ok(kept.insert(checkout).clone())
    }

    pub(super) fn baseline_runs(&self, lab: &Lab, chosen: &[String]) -> BaselineRuns {
        self.0.baseline_runs.lock().remove(&(lab.suite.sha256.clone(), chosen.to_vec())).unwrap_or_default()
    }

    /// A run that has the session to itself has nobody to keep them for.
    pub(super) fn keep_baseline_runs(&self, lab: &Lab, chosen: &[String], runs: BaselineRuns) {
        if Arc::strong_count(&self.0) > 1 {
            self.0.baseline_runs.lock().insert((lab.suite.sha256.clone(), chosen.to_vec()), runs);
        }
    }

    /// A lab with these journeys, whose baseline has fresh data. It is the last run's, if the project is unchanged.
    pub(super) async fn lab_for(&self, run: &Run, config: &Arc<Config>, suite: &Arc<Suite>) -> Result<Lab> {
        let Run { plan, ledger, .. } = run;
        let flags = serde_json::to_string(&Settings { journeys: Vec::new(), ..plan.settings.clone() })?;
        let inputs = (&config.folder, &config.sha256, &config.journeys, run.manifest.sha256(), flags);
        let inputs = hash::sha256(format!("{inputs:?}"));
        let mut warm = self.0.warm.lock().await;
        let mut lab = match warm.take() {
            Some(warm) if warm.inputs == inputs && warm.lab.browser().is_connected().await => {
                let baseline = warm.lab.baseline();
                let has_lived = baseline.unnoticed_outage().await.is_none();
                if let Err(failure) = if has_lived { baseline.refresh().await? } else { baseline.restart().await? } {
                    bail!("the app did not start: {}", trial::describe(&failure));
                }
                warm.lab
            }
            stale => {
                if stale.is_some() {
                    self.clean_up().await.into_iter().for_each(|warning| ledger.warn(warning));
                }
                self.0.baseline_runs.lock().clear();
                Lab::open(config, suite, &plan.settings, self.cleanup()).await?
            }
        };
        lab.begin_run(config, suite);
        *warm = Some(Warm { lab: lab.clone(), inputs });
        Ok(lab)
    }

    /// The last holder ends all that the session started. Returns warnings of what could not be removed.
    pub async fn release(self) -> Vec<String> {
        if Arc::strong_count(&self.0) == 1 { self.clean_up().await } else { Vec::new() }
    }

    async fn clean_up(&self) -> Vec<String> {
        let failures = self.cleanup().run().await;
        failures.iter().map(|failure| format!("could not clean up: {failure:#}")).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::data::record::Status;
    use crate::workflow::{Plan, check};

    #[test]
    fn runs_share_the_copies_until_the_project_changes() {
        // A run needs the stack of a main thread, which a test's thread lacks.
        let thread = std::thread::Builder::new().stack_size(8 << 20);
        let test = || tokio::runtime::Runtime::new().unwrap().block_on(make_three_runs());
        thread.spawn(test).unwrap().join().unwrap();
    }

    async fn make_three_runs() {
        let (project, runs) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let write = |path: &str, text: &str| fs::write(project.path().join(path), text).unwrap();
        write("proofloop.toml", "app.static = '.'\njourneys.paths = ['j.toml']");
        write("j.toml", "[[journey]]\nname = 'home'\nsteps = [{ goto = '/' }, { expect_text = 'Open' }]");
        write("index.html", "Open");
        let session = Session::default();
        let check_as = async |name: &str| {
            let (config, out) = (Some(project.path().join("proofloop.toml")), Some(runs.path().join(name)));
            let settings = Settings { config, out, no_memory: true, ..Settings::default() };
            let plan = Plan { command: "check", settings, quiet: true, ..Plan::default() };
            let report = session.clone().execute(plan, check).await.unwrap().report;
            let lab = session.0.warm.lock().await.as_ref().map(|warm| warm.lab.clone());
            (report, lab.unwrap())
        };

        let (first, first_lab) = check_as("first").await;
        let (second, second_lab) = check_as("second").await;
        assert_eq!([first.status, second.status], [Status::Healthy; 2]);
        assert_ne!(first.run_id, second.run_id);
        assert!(Arc::ptr_eq(first_lab.sandbox(), second_lab.sandbox()));

        write("index.html", "Closed");
        let (third, third_lab) = check_as("third").await;
        assert_eq!(third.status, Status::Failing);
        assert!(!first_lab.browser().is_connected().await);

        assert_eq!(session.release().await, [""; 0]);
        assert!(!third_lab.browser().is_connected().await);
    }
}
