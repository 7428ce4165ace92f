//! What the project's history says of a failure: where the journeys last passed, and which change broke them.

mod cache;
mod changes;
mod cut;
mod look_back;
mod narrow;
mod related;
mod renames;
mod reversal;
mod revision;
mod structure;
#[cfg(test)]
mod tests;
mod trials;

use anyhow::Result;
use tokio::sync::OnceCell;

pub use self::changes::{Changes, Hunk};
pub use self::reversal::{Parts, Reversal};
pub use self::revision::overwrites_to;
use self::trials::{Names, Narrowing, Trials};
use crate::base::redact;
use crate::base::text::{count, cut};
use crate::data::evidence::JourneyResult;
use crate::data::patch::{Overwrite, Proposer};
use crate::data::record::{Event, Suspect};
use crate::ledger::Ledger;
use crate::source::Source;
use crate::trial::Lab;

const MOST_CULPRITS: usize = 6;
const MOST_CULPRIT_LINES: usize = 14;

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
    found: OnceCell<Option<Regression>>,
}

/// The change that broke some or all of the targets.
pub struct Regression {
    pub changes: Changes,
    pub reversal: Reversal,
    reference: Reference,
}

impl<'a> History<'a> {
    pub fn new(lab: &'a Lab, ledger: &'a Ledger, question: Question<'a>) -> History<'a> {
        History { lab, ledger, question, found: OnceCell::new() }
    }

    pub fn has_named_base(&self) -> bool {
        matches!(self.question.scope, Scope::Base(_))
    }

    /// `None` unless all of the targets that a patch has `fixed` passed at one revision.
    pub async fn reference(&self, fixed: &[String]) -> Result<Option<&Reference>> {
        let asked: Vec<&String> = self.question.targets.iter().filter(|name| fixed.contains(name)).collect();
        if asked.is_empty() {
            return Ok(None);
        }
        let found = self.regression(&[]).await?;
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
        let mut narrowing = Narrowing::new(&mut trials, &found.changes, watched);
        let parts = found.reversal.parts(&found.changes, &mut narrowing).await?;
        if trials.count() > 0 {
            let summary = format!("The least that the journeys need undone: {}.", found.changes.describe(&parts.least));
            self.record(found.reversal.hunks.len(), &trials, summary)?;
        }
        Ok(parts)
    }

    async fn search(&self, suspects: &[Suspect]) -> Result<Option<Regression>> {
        let config = &self.lab.config;
        let mut trials = Trials::new(self.lab, self.ledger, &self.question);
        let good = match look_back::last_good(config, &self.question, &mut trials).await? {
            Ok(good) => good,
            Err(why_not) => {
                self.record(0, &trials, format!("{why_not}. There is no reference."))?;
                return Ok(None);
            }
        };
        let changes = Changes::new(config, self.question.source, &good.overwrites, suspects);
        let older = self.question.targets.len() - good.passing.len();
        let mut narrowing = Narrowing::new(&mut trials, &changes, good.passing);
        let reversal = Reversal::find(&changes, &mut narrowing).await?;
        let Narrowing { watched, ran_out_of_time, .. } = narrowing;

        let (revision, cause) = (good.revision, changes.describe(&reversal.needed));
        let mut summary = format!("What broke the journeys since {revision}: {cause}.");
        if !reversal.needed.iter().all(|hunk| changes.can_undo(hunk)) {
            summary += " No edit that the gate allows can undo that.";
        }
        if older > 0 {
            summary += &format!(" {} did not pass there either, so there is no reference.", count(older, "journey"));
        }
        if ran_out_of_time {
            summary += " A longer repair.budget_seconds may narrow it down further.";
        }
        self.record(changes.hunks().len(), &trials, summary)?;
        let reference = Reference {
            revision,
            reversal: changes.overwrites(&reversal.for_reference(&changes)),
            whole: good.overwrites,
            repairs: watched,
        };
        Ok(Some(Regression { changes, reversal, reference }))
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

    /// The changes that the journeys need undone, in files that proposers may read. None if there are too many to help.
    pub fn culprits(&self, source: &Source) -> Vec<Suspect> {
        let needed = self.reversal.needed.iter().filter(|_| self.reversal.needed.len() <= MOST_CULPRITS);
        let suspect = |hunk: &Hunk| {
            let path = self.changes.path(hunk);
            let (file, (first_line, last_line)) =
                source.file(path).filter(|_| source.is_readable(path)).zip(self.changes.lines(hunk))?;
            let shown = file.text.lines().skip(first_line - 1).take(MOST_CULPRIT_LINES.min(last_line + 1 - first_line));
            let change = self.changes.describe(std::slice::from_ref(hunk));
            Some(Suspect {
                file: path.to_owned(),
                first_line,
                last_line,
                score: 1.0,
                reasons: vec![format!("the journeys need this change since {} undone: {change}", self.revision())],
                excerpt: shown.map(|line| cut(&redact::text(line), 400)).collect::<Vec<_>>().join("\n"),
            })
        };
        needed.filter_map(suspect).collect()
    }

    /// Whether the reversal makes this failing journey pass.
    pub fn explains(&self, journey: &str) -> bool {
        self.reference.repairs.contains(journey)
    }
}
