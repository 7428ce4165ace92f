//! `check`: runs the journeys once, on a served copy or on a running site.

use anyhow::{Result, bail};
use url::Url;

use super::run::require_journeys;
use super::{Conclusion, Run, listed};
use crate::browser::{Pictures, RunOptions};
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::record::{Side, Stage};
use crate::referee::{record_diagnosis, save_baseline_picture};
use crate::sandbox::Sandbox;
use crate::source::Source;
use crate::trial::{self, Runner, Subject};

pub async fn check(run: &Run) -> Result<Conclusion> {
    let results = match &run.plan.url {
        Some(url) => run.check_live(url, &[]).await?,
        None => {
            let lab = run.open_lab().await?;
            // A brief names the suspect lines, which takes more evidence than a verdict does.
            let wants_suspects = run.plan.settings.brief;
            let options = RunOptions { diagnostics: wants_suspects, coverage: wants_suspects, ..lab.options() };
            let results = run.check_once(Side::Baseline, lab.baseline(), options).await?;
            if wants_suspects {
                record_diagnosis(&run.ledger, &Source::load(&run.config)?, &run.suite, &results)?;
            }
            results
        }
    };
    let failing: Vec<String> = results.iter().filter(|it| !it.passed).map(|it| it.name.clone()).collect();
    Ok(match failing.len() {
        0 => Conclusion::healthy(format!("{0} of {0} journeys pass.", results.len())),
        count => Conclusion::failing(format!(
            "{} of {} journeys pass. Failing: {}.",
            results.len() - count,
            results.len(),
            listed(&failing)
        )),
    })
}

impl Run {
    /// Runs and records the visible journeys on a site that is already running.
    pub async fn check_live(&self, url: &Url, extra_headers: &[(String, String)]) -> Result<Vec<JourneyResult>> {
        let settings = &self.plan.settings;
        let runner =
            self.ledger.timed(Stage::Provision, Runner::start(&self.config, settings, self.session.cleanup())).await?;
        self.record_provisioned(&runner.browser, "none", "none: the site was already running".to_owned())?;
        let sandbox = match self.config.journeys.has_suites() {
            true => Some(Sandbox::provision(self.config.clone(), settings, self.session.cleanup()).await?),
            false => None,
        };
        let site = Subject::live(&runner, url, extra_headers, sandbox);
        let results = self.check_once(Side::Live, &site, runner.options.clone()).await;
        runner.take_notices().into_iter().for_each(|notice| self.ledger.warn(notice));
        results
    }

    async fn check_once(&self, side: Side, subject: &Subject, options: RunOptions) -> Result<Vec<JourneyResult>> {
        let settings = &self.plan.settings;
        let wanted = |name: &String, hidden: bool| match &settings.journeys[..] {
            [] => !hidden,
            chosen => chosen.contains(name),
        };
        let mut journeys: Vec<Journey> = self.suite.journeys.clone();
        journeys.retain(|journey| wanted(&journey.name, journey.hidden));
        let mut tests = settings.journeys.clone();
        tests.retain(|name| journeys.iter().all(|journey| journey.name != *name));
        if let Some(shard) = settings.shard {
            journeys = shard.take(journeys);
        }
        subject.browser().expect_only(journeys.len()).await;
        self.ledger.progress("running the journeys");
        let run_all = async {
            let mut results = subject.run_each(&journeys, |it| self.pictured(&options, it, &journeys)).await?;
            // A suite's tests are not dealt out, so the first shard runs them all.
            if settings.shard.is_none_or(|shard| shard.index == 1) {
                if settings.journeys.is_empty() {
                    results.extend(subject.run_suites(&[], &options).await?);
                } else if !tests.is_empty() {
                    results.extend(subject.run_tests_for(&tests, &options).await?);
                    self.require_chosen_journeys(&results)?;
                    results.retain(|result| wanted(&result.name, result.hidden) || result.unknown.is_some());
                }
            }
            Ok(results)
        };
        let results = known(self.ledger.timed(Stage::Detect, run_all).await?)?;
        self.ledger.record_journeys(side, None, 1, &results)?;
        save_baseline_picture(&self.ledger, subject, &options, &results, &[]).await?;
        Ok(results)
    }

    /// Pictures of failures, and of where the first journey ends in case nothing fails.
    pub(super) fn pictured(&self, options: &RunOptions, journey: &Journey, all: &[Journey]) -> RunOptions {
        let pictures = match all.first() {
            _ if self.plan.settings.step_pictures => Pictures::EveryStep,
            Some(first) if first.name == journey.name => Pictures::AtEnd,
            _ => Pictures::OnFailure,
        };
        RunOptions { pictures, ..options.clone() }
    }

    pub(super) fn require_chosen_journeys(&self, results: &[JourneyResult]) -> Result<()> {
        let own = self.suite.journeys.iter().map(|journey| (journey.name.as_str(), journey.hidden));
        let others = results.iter().filter(|result| own.clone().all(|(name, _)| name != result.name));
        require_journeys(
            &self.plan.settings.journeys,
            own.clone().chain(others.map(|it| (it.name.as_str(), it.hidden))),
        )
    }
}

/// On the unpatched app, a run that stays unknown means that the app cannot be tested.
pub(super) fn known(mut results: Vec<JourneyResult>) -> Result<Vec<JourneyResult>> {
    results.iter_mut().for_each(JourneyResult::count_crash_as_failure);
    match trial::first_unknown(&results) {
        Some(why) => bail!("{why}"),
        None => Ok(results),
    }
}
