//! `repair`: detect, diagnose, propose, gate, patch the candidate, prove.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::detect::Detected;
use super::integrity::MANIFEST_FILE;
use super::{Conclusion, Run, listed, review};
use crate::base::text::one_line;
use crate::base::{hash, redact};
use crate::data::evidence::{JourneyResult, StepResult};
use crate::data::journey::{Journey, Suite};
use crate::data::record::{AttemptOutcome, Event, Recalled, Stage, Status};
use crate::diagnose::diagnose;
use crate::history::{History, Question, Scope};
use crate::proof::Proof;
use crate::propose::{Case, Means, Proposers};
use crate::referee::{self, Accepted, Detection, Progress, Referee, Ruling};
use crate::source::Source;
use crate::trial::{Lab, MOST_TURNED, Recorded};
use crate::{git, memory};

/// The run's copy of the bug report.
pub const ISSUE_FILE: &str = "issue.txt";
const FEW_FILES: usize = 50;

pub async fn repair(run: &Run, issue: Option<&str>) -> Result<Conclusion> {
    // Mistakes in the input come to light before anything is started.
    run.config.require_allowlist()?;
    let proposers = Proposers::chosen(&run.plan.settings, &run.config)?;
    let base = run.base_commit()?;
    if let Some(issue) = issue {
        run.ledger.save(ISSUE_FILE, redact::text(issue).as_bytes())?;
    }
    let mut lab = run.open_lab().await?;
    let conclusion = run.repair(&lab, base.as_deref(), issue).await?;
    let Some(issue) = issue.filter(|_| conclusion.status == Status::Healthy) else { return Ok(conclusion) };
    let journey = match review::reproduce_issue(run, &lab, &proposers, issue).await? {
        Ok(journey) => journey,
        Err(why) => return Ok(Conclusion::inconclusive(why)),
    };
    let mut suite = Suite::clone(&lab.suite);
    suite.sha256 += &hash::sha256(journey.to_toml());
    suite.journeys.insert(0, journey);
    lab.suite = Arc::new(suite);
    run.repair(&lab, base.as_deref(), Some(issue)).await
}

impl Run {
    /// Detects, diagnoses, proposes and proves for the journeys of `lab.suite`.
    pub async fn repair(&self, lab: &Lab, base: Option<&str>, issue: Option<&str>) -> Result<Conclusion> {
        self.config.require_allowlist()?;
        let proposers = Proposers::chosen(&self.plan.settings, &self.config)?;
        let unfinished = referee::close_open_attempt(&self.ledger)?;
        if let Some(proof) = Proof::from_ledger(&self.ledger) {
            return self.conclude(&proof);
        }
        let detection = match self.detect(lab).await? {
            Detected::Unsteady(why) => return Ok(Conclusion::inconclusive(why)),
            Detected::Steady(found) if found.targets.is_empty() => return Ok(Conclusion::healthy("No journey fails.")),
            Detected::Steady(detection) => detection,
        };
        let original = Source::load(&self.config)?;
        let history = self.history(lab, &detection.results, &detection.targets, &original, base);
        let mut progress: Option<Progress> = None;
        let mut unfinished = unfinished.into_iter();
        loop {
            let referee = Referee::new(lab, &self.ledger, &detection, &original, &history)
                .one_failure_at_a_time(progress.as_ref());
            let is_settled = match unfinished.next() {
                Some(proposal) => matches!(referee.submit(proposal).await?, Ruling::Accepted),
                None => false,
            };
            if !is_settled {
                self.find_edit(lab, &referee, &detection, &proposers, issue).await?;
            }
            match referee.into_accepted() {
                Some(Accepted::Proved(proof)) => return self.conclude(&proof),
                Some(Accepted::Partial(further)) => progress = Some(further),
                None => return Ok(self.unsettled().unwrap_or_else(|| self.not_fixed(&detection, progress.as_ref()))),
            }
        }
    }

    /// The commit that `--base` names.
    pub(super) fn base_commit(&self) -> Result<Option<String>> {
        self.plan.base.as_ref().map(|base| git::resolve(&self.config.folder, base)).transpose()
    }

    pub(super) fn history<'a>(
        &'a self,
        lab: &'a Lab,
        results: &'a [JourneyResult],
        targets: &'a [String],
        source: &'a Source,
        base: Option<&str>,
    ) -> History<'a> {
        let scope = match base {
            Some(base) => Scope::Base(base.to_owned()),
            None if self.plan.settings.no_history => Scope::Nowhere,
            None => Scope::LookBack,
        };
        History::new(lab, &self.ledger, Question { source, results, targets, scope })
    }

    /// Gives each proposer its turn at the failures that are left, until the referee accepts an edit.
    async fn find_edit(
        &self,
        lab: &Lab,
        referee: &Referee<'_>,
        detection: &Detection,
        proposers: &Proposers,
        issue: Option<&str>,
    ) -> Result<()> {
        let Run { config, ledger, plan, .. } = self;
        let is_shown =
            |result: &&JourneyResult| !result.hidden && (result.passed || detection.targets.contains(&result.name));
        let shown = referee.results().iter().filter(is_shown).cloned();
        let (journeys, shown) = with_recorded_journeys(lab, shown.collect(), referee.is_on_baseline()).await?;
        let results: Vec<_> = shown.into_iter().map(|it| if plan.settings.no_detail { bare(it) } else { it }).collect();
        let failures: Vec<JourneyResult> = results.iter().filter(|result| !result.passed).cloned().collect();
        if failures.is_empty() {
            return Ok(());
        }
        let hints = self.recall(&failures).await?;
        referee.rule_out(&hints);
        let (source, journeys) = (referee.source(), &journeys[..]);
        let history = referee.history();
        let diagnosing = async {
            let is_worth_a_run = referee.is_on_baseline() && !plan.settings.no_detail && is_large(lab, source);
            let footprint = if is_worth_a_run { history.footprint().await? } else { None };
            Ok((diagnose(source, journeys, &results, issue, footprint), footprint))
        };
        let (mut diagnosis, footprint) = ledger.timed(Stage::Diagnose, diagnosing).await?;
        let (started, judging_before) = (Instant::now(), self.judging_ms());
        if referee.is_on_baseline()
            && proposers.begins_with(history, &hints)
            && let Some(found) = history.regression(&diagnosis.suspects).await?
        {
            diagnosis.put_first(found.culprits(source));
        }
        ledger.record(Event::Diagnosed(diagnosis.clone()))?;

        let (settings, results, diagnosis, hints) = (&plan.settings, &results[..], &diagnosis, &hints[..]);
        let means = Means::new(referee, lab, ledger);
        let case = Case { config, settings, source, journeys, results, footprint, diagnosis, issue, hints, means };
        let outcome = proposers.repair(&case).await;
        let duration_ms = (started.elapsed().as_millis() as u64).saturating_sub(self.judging_ms() - judging_before);
        ledger.record(Event::StageEnded { stage: Stage::Patch, duration_ms })?;
        outcome.map(drop)
    }

    async fn recall(&self, failures: &[JourneyResult]) -> Result<Vec<Recalled>> {
        if self.plan.settings.no_memory {
            return Ok(Vec::new());
        }
        let recall = async { Ok(memory::recall(&self.config, failures, &self.ledger).await) };
        let hits = self.ledger.timed(Stage::Memory, recall).await?;
        self.ledger.record(Event::MemoryRecalled { hits: hits.clone() })?;
        Ok(hits)
    }

    /// The time spent so far on testing and proving.
    fn judging_ms(&self) -> u64 {
        let durations = self.ledger.records().into_iter().filter_map(|record| match record.event {
            Event::StageEnded { stage: Stage::Test | Stage::Verify, duration_ms } => Some(duration_ms),
            _ => None,
        });
        durations.sum()
    }

    pub(super) fn conclude(&self, proof: &Proof) -> Result<Conclusion> {
        self.ledger.save(MANIFEST_FILE, redact::text(&serde_json::to_string_pretty(&self.manifest)?).as_bytes())?;
        Ok(Conclusion::verified(proof, self.plan.tree.is_some()))
    }

    /// How a run ends in which no patch was proved, but one was not refuted either.
    pub(super) fn unsettled(&self) -> Option<Conclusion> {
        let records = self.ledger.records();
        let first = |wanted: AttemptOutcome| {
            records.iter().find_map(|record| match &record.event {
                Event::AttemptEnded { attempt, outcome, detail } if *outcome == wanted => Some((attempt, detail)),
                _ => None,
            })
        };
        if let Some((_, reason)) = first(AttemptOutcome::Inconclusive) {
            return Some(Conclusion::inconclusive(reason));
        }
        let (attempt, reason) = first(AttemptOutcome::Unproved)?;
        let summary =
            format!("No edit was proved. Attempt {attempt} passes the journeys, but is only a suggestion: {reason}");
        Some(Conclusion::not_fixed(summary))
    }

    fn not_fixed(&self, detection: &Detection, progress: Option<&Progress>) -> Conclusion {
        let results = progress.map_or(&detection.results, |progress| &progress.results);
        let red: Vec<_> = results.iter().filter(|it| !it.passed && detection.targets.contains(&it.name)).collect();
        let names = listed(&red.iter().map(|result| result.name.clone()).collect::<Vec<_>>());
        let summary = match progress {
            None if red.iter().all(|result| result.hidden) => {
                format!("Only hidden journeys fail ({names}), and no proposer may see them.")
            }
            None => format!("No edit was proved for {names}."),
            Some(_) => format!(
                "Some failures were repaired, but no edit was proved for {names} within gate.max_edits = {}. Raise \
                 --max-edits, or take one failure at a time with --journey.",
                self.config.gate.max_edits
            ),
        };
        let cause = self.ledger.records().into_iter().rev().find_map(|record| match record.event {
            Event::AttemptEnded { outcome: AttemptOutcome::Declined, detail, .. } => Some(one_line(&detail, 600)),
            _ => None,
        });
        Conclusion::not_fixed(match cause {
            Some(cause) => {
                format!("{summary} The model says that no allowed edit is right, and gives this cause: {cause}")
            }
            None => summary,
        })
    }
}

/// Whether the pages' evidence alone leaves too many files. A dev server takes long to start, and compiles on demand
/// what it would have to be watched in.
fn is_large(lab: &Lab, source: &Source) -> bool {
    !lab.config.app.hot_reload && source.paths().iter().filter(|path| source.is_readable(path)).count() > FEW_FILES
}

/// The visible journeys, with one for each Playwright test that has the steps of its result. A failed test's own result
/// gives way to its recorded journey's, which has more detail, if that fails at the same step.
async fn with_recorded_journeys(
    lab: &Lab,
    mut results: Vec<JourneyResult>,
    is_on_baseline: bool,
) -> Result<(Vec<Journey>, Vec<JourneyResult>)> {
    let mut journeys = lab.suite.visible().to_vec();
    let mut tries = if is_on_baseline { MOST_TURNED } else { 0 };
    for result in &mut results {
        let Some(recording) = result.recording.clone() else { continue };
        if recording.failed_at_last_step && tries > 0 {
            tries -= 1;
            lab.turn_failure(result).await?;
        }
        match lab.recorded(&result.name).filter(|_| is_on_baseline && !result.passed) {
            Some(Recorded { journey, mut on_baseline }) => {
                let position = result.failure.as_ref().and_then(|failure| failure.position.clone());
                on_baseline.failure.iter_mut().for_each(|failure| failure.position.clone_from(&position));
                *result = JourneyResult { picture: result.picture.take(), ..on_baseline };
                journeys.push(journey);
            }
            None => journeys.push(recording.journey.clone()),
        }
    }
    Ok((journeys, results))
}

/// The result without execution detail: only its steps and how the last one failed.
fn bare(result: JourneyResult) -> JourneyResult {
    let JourneyResult { name, passed, from_command, unique, steps, mut failure, url, .. } = result;
    if let Some(failure) = &mut failure {
        (failure.obstacle, failure.style_rules) = (None, Vec::new());
    }
    let steps = steps.into_iter().map(|step| StepResult { element: None, ..step }).collect();
    JourneyResult { name, passed, from_command, unique, steps, failure, url, ..JourneyResult::default() }
}
