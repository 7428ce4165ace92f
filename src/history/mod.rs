//! What the project's history says of a failure: where the journeys last passed, and which change broke them.

mod cache;
mod cause;
mod changes;
mod cut;
mod dependencies;
mod look_back;
mod narrow;
mod related;
mod renames;
mod reversal;
mod revision;
mod sift;
mod structure;
#[cfg(test)]
mod tests;
mod trials;

use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::OnceCell;

pub use self::cause::Cause;
pub use self::changes::{Changes, FEW_HUNKS, Hunk};
pub use self::narrow::{Answer, Oracle};
pub use self::reversal::{Parts, Reversal};
pub use self::revision::overwrites_to;
use self::trials::{Names, Narrowing, Trials};
use crate::base::redact;
use crate::base::text::{count, cut};
use crate::coverage::Footprint;
use crate::data::evidence::JourneyResult;
use crate::data::patch::{Overwrite, Proposer};
use crate::data::record::{Event, Suspect};
use crate::gate::ChangedFile;
use crate::ledger::Ledger;
use crate::source::Source;
use crate::trial::Lab;

const MOST_CULPRITS: usize = 6;
/// Of more than those, or of changes that could not be narrowed down, only the likeliest few are named.
const LIKELIEST_CULPRITS: usize = 2;
const MOST_CULPRIT_LINES: usize = 14;
/// In a release, a reversal of more files takes out a feature, and seldom all of it.
const MOST_FILES_OF_A_REVERSAL: usize = 4;
const MOST_LINES_OF_ONE_CHANGE: usize = 100;

/// The app as it last worked. Each list of overwrites applies to the project as it is on disk.
#[derive(Clone, Debug)]
pub struct Reference {
    /// The last good revision, as git shows it to people.
    pub revision: String,
    /// Takes back the breaking change, and keeps the author's other changes.
    pub reversal: Vec<Overwrite>,
    /// Takes back everything since that revision.
    pub whole: Vec<Overwrite>,
    /// The journeys that pass with the reversal and that it was held to.
    pub repairs: Names,
    /// The reversal takes back so much of a release that the author's other changes go with it.
    pub is_coarse: bool,
    /// The breaking change is one of a release's many, and so had a purpose of its own.
    pub is_in_release: bool,
}

/// Where the last good revision is looked for.
pub enum Scope {
    /// Only at this commit.
    Base(String),
    LookBack,
    Nowhere,
}

/// The failures that history is asked about.
pub struct Question<'a> {
    /// The project as it is on disk.
    pub source: &'a Source,
    /// One run of every journey on it.
    pub results: &'a [JourneyResult],
    /// The journeys that must become green.
    pub targets: &'a [String],
    pub scope: Scope,
}

/// Searches when it is first asked, and once only.
pub struct History<'a> {
    lab: &'a Lab,
    ledger: &'a Ledger,
    question: Question<'a>,
    footprint: OnceCell<Option<Footprint>>,
    found: OnceCell<Option<Regression>>,
}

/// The change that broke some or all of the targets.
pub struct Regression {
    pub changes: Changes,
    pub reversal: Reversal,
    /// Whether the reversal is near enough to the cause, and small enough, to be offered as a repair.
    pub is_repair: bool,
    /// Whether the needed hunks are near the cause.
    is_narrow: bool,
    reference: Reference,
    /// What the search left of the budget.
    time_left: Duration,
}

impl<'a> History<'a> {
    pub fn new(lab: &'a Lab, ledger: &'a Ledger, question: Question<'a>) -> History<'a> {
        History { lab, ledger, question, footprint: OnceCell::new(), found: OnceCell::new() }
    }

    pub fn has_named_base(&self) -> bool {
        matches!(self.question.scope, Scope::Base(_))
    }

    /// What the visible targets use of the project. It costs a start of the app, so small projects go without.
    pub async fn footprint(&self) -> Result<Option<&Footprint>> {
        let take = async || {
            self.ledger.progress("watching what the failing journeys use");
            let Question { source, results, targets, .. } = self.question;
            let results: Vec<_> =
                results.iter().filter(|it| it.passed || targets.contains(&it.name)).cloned().collect();
            Box::pin(Footprint::take(self.lab, source, &self.lab.journeys_with_recorded(), &results)).await
        };
        Ok(self.footprint.get_or_try_init(take).await?.as_ref())
    }

    /// `None` unless all of the targets that a patch has `fixed` passed at one revision. The changes at the `patched`
    /// places are tried first.
    pub async fn reference(&self, fixed: &[String], patched: &[ChangedFile]) -> Result<Option<&Reference>> {
        let asked: Vec<&String> = self.question.targets.iter().filter(|name| fixed.contains(name)).collect();
        if asked.is_empty() {
            return Ok(None);
        }
        let places = patched.iter().flat_map(|file| {
            file.places.iter().map(|place| Suspect {
                file: file.before.path.clone(),
                first_line: file.before.line_of(place.removed.start),
                last_line: file.before.line_of(place.removed.end),
                score: 0.9,
                ..Suspect::default()
            })
        });
        let found = self.regression(&places.collect::<Vec<_>>()).await?;
        Ok(found.filter(|found| asked.iter().all(|name| found.explains(name))).map(|found| &found.reference))
    }

    /// `suspects` only say which changes to try first.
    pub async fn regression(&self, suspects: &[Suspect]) -> Result<Option<&Regression>> {
        Ok(self.found.get_or_try_init(|| self.search(suspects)).await?.as_ref())
    }

    /// Narrows the reversal to lines and tokens. Hidden journeys have no say, or a patch would be fitted to them.
    pub async fn parts(&self, found: &Regression) -> Result<Parts> {
        let is_hidden = |name: &String| self.question.results.iter().any(|it| it.name == *name && it.hidden);
        let watched = found.reference.repairs.iter().filter(|name| !is_hidden(name)).cloned().collect();
        let mut trials = Trials::new(self.lab, self.ledger, &self.question).after_good_revision();
        let mut narrowing = Narrowing::new(&mut trials, &found.changes, watched, Instant::now() + found.time_left);
        let parts = found.reversal.parts(&found.changes, &mut narrowing).await?;
        let ran_out_of_time = narrowing.ran_out_of_time;
        if trials.count() > 0 {
            let least = found.changes.describe(&parts.least);
            let summary = match ran_out_of_time {
                false => format!("The least that the journeys need undone: {least}."),
                true => format!("The budget ran out with this left to narrow down: {least}."),
            };
            self.record(found.reversal.hunks.len(), &trials, summary)?;
        }
        Ok(parts)
    }

    async fn search(&self, suspects: &[Suspect]) -> Result<Option<Regression>> {
        let (config, began) = (&self.lab.config, Instant::now());
        let mut trials = Trials::new(self.lab, self.ledger, &self.question);
        let good = match look_back::last_good(config, &self.question, &mut trials).await? {
            Ok(good) => good,
            Err(why_not) => {
                self.record(0, &trials, format!("{why_not}. There is no reference."))?;
                return Ok(None);
            }
        };
        let mut changes = Changes::new(config, self.question.source, &good.overwrites);
        let time_left =
            Duration::from_secs(config.repair.budget_seconds.min(u32::MAX.into())).saturating_sub(began.elapsed());
        let footprint = if changes.hunks().len() > FEW_HUNKS { self.footprint().await? } else { None };
        let deadline = Instant::now() + time_left;
        changes.aim(suspects, footprint);
        let older = self.question.targets.len() - good.passing.len();
        let mut narrowing = Narrowing::new(&mut trials, &changes, good.passing, deadline);
        let reversal = Box::pin(Reversal::find(&changes, &mut narrowing)).await?;
        let Narrowing { watched, ran_out_of_time, .. } = narrowing;

        let (revision, needed) = (good.revision, &reversal.needed);
        let is_narrow = cause::is_narrow(needed, ran_out_of_time);
        let mut summary = match ran_out_of_time && needed.len() > 1 {
            false => format!("What broke the journeys since {revision}: {}.", changes.describe(needed)),
            true => format!(
                "The journeys pass at {revision}. When the budget of {} s ran out, the cause was among {} in {}; \
                 --budget gives it longer.",
                config.repair.budget_seconds,
                count(needed.len(), "change"),
                count(related::file_count(needed), "file"),
            ),
        };
        if !ran_out_of_time && !needed.iter().all(|hunk| changes.can_undo(hunk)) {
            summary += " No edit that the gate allows can undo that.";
        }
        let files = related::file_count(&reversal.hunks);
        let removes_a_feature = changes.is_release()
            && files > MOST_FILES_OF_A_REVERSAL
            && !related::is_one_slip(&changes, &reversal.hunks);
        if is_narrow && removes_a_feature {
            summary += &format!(" Undoing that takes changes in {files} files with it, so no reversal is offered.");
        }
        if older > 0 {
            summary += &format!(" {} did not pass there either, so there is no reference.", count(older, "journey"));
        }
        self.record(changes.hunks().len(), &trials, summary)?;
        let reference = Reference {
            revision,
            reversal: changes.overwrites(&reversal.for_reference(&changes)),
            whole: good.overwrites,
            repairs: watched,
            is_in_release: changes.is_release(),
            is_coarse: changes.is_release() && changes.line_count(&reversal.hunks) > MOST_LINES_OF_ONE_CHANGE,
        };
        let time_left = deadline.saturating_duration_since(Instant::now());
        Ok(Some(Regression {
            changes,
            reversal,
            is_repair: is_narrow && !removes_a_feature,
            is_narrow,
            reference,
            time_left,
        }))
    }

    fn record(&self, candidates: usize, trials: &Trials, summary: String) -> Result<()> {
        let event = Event::Searched { proposer: Proposer::History, candidates, trials: trials.count(), summary };
        self.ledger.record(event).map(drop)
    }
}

impl Regression {
    pub fn revision(&self) -> &str {
        &self.reference.revision
    }

    /// The changes that the journeys need undone, in files that proposers may read. Where those are not known, the
    /// likeliest of the changes that the failure uses.
    pub fn culprits(&self, source: &Source) -> Vec<Suspect> {
        let (changes, revision) = (&self.changes, self.revision());
        let is_exact = self.is_narrow && self.reversal.needed.len() <= MOST_CULPRITS;
        let mut named = self.reversal.needed.clone();
        if !is_exact {
            named.retain(|hunk| self.is_narrow || changes.lead(hunk).used.is_in_failure());
            named.sort_by(|one, other| changes.lead(other).likelihood.total_cmp(&changes.lead(one).likelihood));
            named = related::by_file(&named).into_iter().map(|mut of_file| of_file.swap_remove(0)).collect();
        }
        let suspect = |hunk: &Hunk| {
            let path = self.changes.path(hunk);
            let (file, (first_line, last_line)) =
                source.file(path).filter(|_| source.is_readable(path)).zip(self.changes.lines(hunk))?;
            let shown = file.text.lines().skip(first_line - 1).take(MOST_CULPRIT_LINES.min(last_line + 1 - first_line));
            let change = self.changes.describe(std::slice::from_ref(hunk));
            let lead = changes.lead(hunk);
            let (score, reason) = match (is_exact, self.is_narrow) {
                (true, _) => (1.0, format!("the journeys need this change since {revision} undone: {change}")),
                (false, true) => {
                    (0.9, format!("is among the changes since {revision} that the journeys need undone: {change}"))
                }
                (false, false) => (
                    (lead.likelihood * 100.0).round() / 100.0,
                    format!("{}, and changed since {revision}: {change}", lead.used),
                ),
            };
            Some(Suspect {
                file: path.to_owned(),
                first_line,
                last_line,
                score,
                reasons: vec![reason],
                excerpt: shown.map(|line| cut(&redact::text(line), 400)).collect::<Vec<_>>().join("\n"),
            })
        };
        named.iter().filter_map(suspect).take(if is_exact { MOST_CULPRITS } else { LIKELIEST_CULPRITS }).collect()
    }

    /// Whether the reversal makes this failing journey pass.
    pub fn explains(&self, journey: &str) -> bool {
        self.reference.repairs.contains(journey)
    }
}
