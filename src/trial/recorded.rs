//! Turns Playwright tests into journeys, which run in a fraction of the time and can be varied.
//!
//! A recorded journey is trusted only where it gives its test's own verdict on each copy. It then stands in for the
//! test in screening and in experiments. Whether a test is red or green, only the test decides.

use std::collections::BTreeMap;

use anyhow::Result;
use parking_lot::Mutex;

use super::{Lab, Subject, describe};
use crate::base::text::{one_line, some_of};
use crate::browser::{Pictures, RunOptions};
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;

/// How many failing tests are turned. One fault often fails many, and a few of them tell as much as all.
pub const MOST_TURNED: usize = 4;
const LONGEST_REASON: usize = 200;

#[derive(Clone)]
pub struct Recorded {
    /// It has the test's name.
    pub journey: Journey,
    /// With diagnostics and coverage.
    pub on_baseline: JourneyResult,
}

/// The journeys that are trusted so far, by name.
#[derive(Default)]
pub struct Trusted(Mutex<BTreeMap<String, Recorded>>);

/// The inner error says why the test cannot be turned, as the end of a sentence.
type Turned<T> = Result<Result<T, String>>;

impl Lab {
    /// The project's own journeys, and those that stand in for tests.
    pub fn journeys_with_recorded(&self) -> Vec<Journey> {
        let recorded = self.trusted.0.lock().values().map(|it| it.journey.clone()).collect::<Vec<_>>();
        recorded.into_iter().chain(self.suite.journeys.iter().cloned()).collect()
    }

    pub fn recorded(&self, name: &str) -> Option<Recorded> {
        self.trusted.0.lock().get(name).cloned()
    }

    /// Turns a test that fails on the baseline, up to where it fails. With no green run to learn from, that is all.
    pub async fn turn_failure(&self, test: &JourneyResult) -> Result<()> {
        let usable = test.recording.as_ref().filter(|it| it.failed_at_last_step && it.obstacle.is_none());
        let Some(journey) = usable.map(|recording| recording.to_journey(None)) else { return Ok(()) };
        if let Ok(on_baseline) = self.replay(&journey, self.baseline()).await?
            && on_baseline.failure.as_ref().is_some_and(|failure| failure.step + 1 == journey.steps.len())
        {
            self.trusted.0.lock().entry(journey.name.clone()).or_insert(Recorded { journey, on_baseline });
        }
        Ok(())
    }

    /// Turns a test that has just passed on `copy`. Returns the journey with its own result there.
    pub async fn turn_pass(&self, test: &JourneyResult, copy: &Subject) -> Turned<(Recorded, JourneyResult)> {
        let known = self.recorded(&test.name);
        let turned = self.try_turning(test, copy, known).await?;
        let mut trusted = self.trusted.0.lock();
        match &turned {
            Ok((recorded, _)) => trusted.insert(test.name.clone(), recorded.clone()),
            Err(_) => trusted.remove(&test.name),
        };
        Ok(turned)
    }

    async fn try_turning(
        &self,
        test: &JourneyResult,
        copy: &Subject,
        known: Option<Recorded>,
    ) -> Turned<(Recorded, JourneyResult)> {
        let before = self.runner.baseline_tests.lock().iter().find(|it| it.name == test.name).cloned();
        let Some((recording, before)) = test.recording.as_ref().zip(before) else {
            return Ok(Err("only its verdict is known".into()));
        };
        if let Some(obstacle) = &recording.obstacle {
            return Ok(Err(obstacle.clone()));
        }
        let journey = recording.to_journey(before.recording.as_deref());
        if !journey.steps.iter().any(|step| step.action.acts()) {
            return Ok(Err("it opens no page".into()));
        }
        let on_baseline = async {
            match known.filter(|known| known.journey == journey) {
                Some(known) => Ok(Ok(known.on_baseline)),
                None => self.replay(&journey, self.baseline()).await,
            }
        };
        let (there, on_baseline) = match tokio::try_join!(self.replay(&journey, copy), on_baseline)? {
            (Ok(there), Ok(on_baseline)) => (there, on_baseline),
            (Err(why), _) | (_, Err(why)) => return Ok(Err(why)),
        };
        // A test that never ran on the baseline has no step at which the journey must fail.
        let reached = before.recording.as_ref().map(|it| it.journey.steps.len()).filter(|steps| *steps > 0);
        let earliest = reached.map_or(0, |steps| recording.opening.len() + steps - 1);
        let fault = match (&there.failure, &on_baseline.failure) {
            (Some(failure), _) => {
                format!("its steps alone fail where it passes ({})", one_line(&failure.message, LONGEST_REASON))
            }
            (None, None) if !before.passed => "its steps alone pass where it fails".to_owned(),
            (None, Some(failure)) if before.passed || failure.step < earliest => {
                "its steps alone fail on the baseline where it does not".to_owned()
            }
            _ => return Ok(Ok((Recorded { journey, on_baseline }, there))),
        };
        Ok(Err(match &recording.left_out[..] {
            [] => format!("{fault}, so it must rely on its own code, such as a fixture"),
            calls => format!("{fault}, and no step can say its use of {}", some_of(calls)),
        }))
    }

    /// Runs the journey from fresh data.
    async fn replay(&self, journey: &Journey, copy: &Subject) -> Turned<JourneyResult> {
        if let Err(failure) = copy.refresh().await? {
            return Ok(Err(format!("the app did not start again: {}", describe(&failure))));
        }
        let options = RunOptions { diagnostics: true, coverage: true, pictures: Pictures::Never, ..self.options() };
        let mut result = copy.run(journey, &options).await?;
        result.count_crash_as_failure();
        Ok(result.unknown.clone().map_or(Ok(result), Err))
    }
}
