//! One run's turn on a copy: what happens before it, and whether its result says anything of the app.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use tokio::sync::OwnedSemaphorePermit;

use super::pool::Sharing;
use super::{Subject, describe};
use crate::base::{placeholder, redact};
use crate::browser::Tab;
use crate::data::evidence::{Failure, FailureKind, JourneyResult};

/// The right to drive one tab or run one suite.
pub struct Turn {
    subject: Subject,
    /// Where the server's log stood when the turn began.
    log_mark: u64,
    /// Why the copy is not fit for a run.
    unfit: Option<String>,
    _share: Option<OwnedSemaphorePermit>,
    _job: OwnedSemaphorePermit,
}

/// A tab on a subject. It dereferences to [`Tab`].
pub struct Visit {
    pub(super) tab: Tab,
    pub(super) turn: Turn,
}

impl Turn {
    /// Waits for the copy and for one of the jobs, restarts the app if it needs that, and runs `reset`.
    pub async fn take(subject: &Subject, sharing: Sharing) -> Result<Turn> {
        let reset = &subject.runner.config.app.reset;
        // The copy comes before the job, so that a queue for one copy does not hold up the others.
        let (share, sharing) = match subject.copy() {
            Some(served) => {
                let sharing = if reset.is_some() || served.needs_restart() { Sharing::Alone } else { sharing };
                (Some(served.share(sharing).await?), sharing)
            }
            None => (None, sharing),
        };
        let job = subject.runner.jobs.clone().acquire_owned().await?;
        let mut turn = Turn { subject: subject.clone(), log_mark: 0, unfit: None, _share: share, _job: job };
        let Some(served) = subject.copy() else { return Ok(turn) };
        if sharing == Sharing::Alone && served.needs_restart() {
            let failure = served.restart().await?.err();
            turn.unfit = failure.map(|failure| format!("the app did not start again: {}", describe(&failure)));
        }
        if let (Some(command), None) = (reset, &turn.unfit) {
            let result = served.copy.run(command).await?;
            if !result.passed {
                turn.unfit = Some(format!("the app's reset failed: {}", describe(&result)));
            }
        }
        served.writers.fetch_add(1, Relaxed);
        turn.log_mark = served.copy.log_mark().await;
        Ok(turn)
    }

    pub fn is_fit(&self) -> bool {
        self.unfit.is_none()
    }

    /// Adds the server's log to the results, masks their secrets, and marks those that are unknown.
    pub async fn end(self, mut results: Vec<JourneyResult>) -> Result<Vec<JourneyResult>> {
        let Some(served) = self.subject.copy() else { return results.into_iter().map(masked).collect() };
        let mut log = served.copy.log_since(self.log_mark).await;
        let outage =
            if self.is_fit() && results.iter().all(went_smoothly) { None } else { self.subject.outage().await };
        if outage.is_some() {
            log = served.copy.log_since(self.log_mark).await;
        }
        if self.subject.runner.config.app.reset.is_some() || !results.iter().any(may_have_written) {
            served.writers.fetch_sub(1, Relaxed);
        }
        for result in &mut results {
            if !(result.from_command && result.passed) {
                result.server_log.clone_from(&log);
            }
            if let Some(why) = &self.unfit {
                result.failure =
                    Some(Failure { kind: FailureKind::NotRun, message: why.clone(), ..Failure::default() });
                (result.passed, result.crashed, result.unknown) = (false, false, Some(why.clone()));
            } else if let Some(why) = outage.as_ref().filter(|_| !went_smoothly(result)) {
                result.note_crash(why);
            }
            if result.unknown.is_some() {
                self.subject.runner.unknown_runs.fetch_add(1, Relaxed);
            }
        }
        results.into_iter().map(masked).collect()
    }
}

impl Visit {
    /// All that the tab saw. If its `unknown` is set, nothing that the tab showed says anything of the app.
    pub async fn finish(self) -> Result<JourneyResult> {
        let result = self.tab.finish().await?;
        Ok(self.turn.end(vec![result]).await?.remove(0))
    }
}

impl std::ops::Deref for Visit {
    type Target = Tab;

    fn deref(&self) -> &Tab {
        &self.tab
    }
}

impl std::ops::DerefMut for Visit {
    fn deref_mut(&mut self) -> &mut Tab {
        &mut self.tab
    }
}

/// A step about an absence holds on a dead app too, so a request that got no answer counts like a failed step.
fn went_smoothly(result: &JourneyResult) -> bool {
    let mut own_requests = result.requests.iter().filter(|request| request.url.starts_with('/'));
    result.skipped
        || result.passed
            && result.steps.iter().all(|step| step.passed)
            && own_requests.all(|request| request.error.is_none() && request.status.is_some_and(|status| status < 500))
}

pub fn may_have_written(result: &JourneyResult) -> bool {
    // A test may write to the app's files or database by itself.
    result.from_command || result.requests.iter().any(|request| request.method != "GET")
}

/// The name is kept, since results are matched by it. The ledger masks it when it is written.
fn masked(mut result: JourneyResult) -> Result<JourneyResult> {
    let bodies = result.requests.iter_mut().filter_map(|request| request.body.as_mut());
    for text in bodies.chain(result.failure.iter_mut().map(|failure| &mut failure.accessibility_tree)) {
        *text = placeholder::without_passwords(text);
    }
    if !redact::is_active() {
        return Ok(result);
    }
    let mut masked = redact::data(&result)?;
    for (step, original) in masked.steps.iter_mut().zip(result.steps) {
        step.picture = original.picture;
    }
    let JourneyResult { name, coverage, picture, crashed, pauses, skipped, recording, .. } = result;
    Ok(JourneyResult { name, coverage, picture, crashed, pauses, skipped, recording, ..masked })
}
