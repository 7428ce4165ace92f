//! Screens candidates, best first and several at once, until the best survivors are known or the time is up.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::candidate::Candidate;
use super::choice::Survivor;
use super::offer::Grounds;
use super::rules;
use crate::data::evidence::JourneyResult;
use crate::data::patch::Edit;
use crate::diagnose::Observations;
use crate::gate::GatedPatch;
use crate::propose::Case;
use crate::referee::Screening;
use crate::source::Source;

/// Below this score a candidate that turns the journeys green is as likely a coincidence as a repair.
const MIN_SCORE: f64 = 0.004;
/// How many more trials a survivor's rivals get.
const MAX_RIVAL_TRIALS: usize = 10;

pub struct Search<'a> {
    case: &'a Case<'a>,
    deadline: Instant,
    /// Best first.
    queue: Vec<Attempt>,
    tried: HashSet<Vec<Edit>>,
    rival_trials: usize,
    /// The browser saw the best candidate's very fault, and that candidate has still to be judged.
    has_favourite: bool,
    has_skipped_rules: bool,
    /// Some candidate has made a failing journey pass.
    has_repaired: bool,
    pub candidates: usize,
    pub trials: usize,
    /// They turn every journey green.
    pub survivors: Vec<Survivor>,
    /// They repair some journeys.
    pub partial: Vec<Survivor>,
}

/// A candidate, with the edits of those that it builds on.
struct Attempt {
    candidate: Candidate,
    /// The project that the candidate was found in.
    source: Source,
    earlier: Vec<Candidate>,
    earlier_edits: Vec<Edit>,
}

struct Outcome {
    steps: Vec<Candidate>,
    edits: Vec<Edit>,
    screening: Screening,
    /// If the edits made progress and there is room for more: the patched project, and how its journeys go.
    sequel: Option<(Source, Vec<JourneyResult>)>,
}

impl<'a> Search<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        let mut search = Search {
            case,
            deadline: Instant::now() + Duration::from_secs(case.config.repair.budget_seconds.min(u32::MAX.into())),
            queue: Vec::new(),
            tried: HashSet::new(),
            rival_trials: 0,
            has_favourite: false,
            has_skipped_rules: false,
            has_repaired: false,
            candidates: 0,
            trials: 0,
            survivors: Vec::new(),
            partial: Vec::new(),
        };
        search.enqueue(case.source, case.results, &[], &[]);
        search.has_favourite = search.queue.first().is_some_and(|best| best.candidate.grounds == Grounds::Browser);
        search
    }

    /// Trials that are under way when the time is up are finished.
    pub async fn run(&mut self) -> Result<()> {
        let mut running = FuturesUnordered::new();
        self.rival_trials = 0;
        loop {
            while running.len() < self.width()
                && let Some((steps, edits)) = self.next_attempt()
            {
                running.push(trial(self.case, steps, edits));
            }
            let Some(outcome) = running.next().await else { return Ok(()) };
            self.learn(outcome?);
        }
    }

    /// How many trials may run at once. A clear favourite goes alone: if it passes, no other needs a trial.
    fn width(&self) -> usize {
        if self.has_favourite { 1 } else { self.case.jobs() }
    }

    /// What was and was not tried, in sentences.
    pub fn ending(&self) -> Vec<String> {
        let (seconds, tried, total) = (self.case.config.repair.budget_seconds, self.tried.len(), self.candidates);
        let mut sentences = Vec::new();
        if self.has_skipped_rules {
            sentences.push(format!("The budget of {seconds} s was too short to apply every rule."));
        }
        if Instant::now() >= self.deadline && !self.queue.is_empty() {
            let untried = self.queue.len();
            sentences.push(format!(
                "The budget of {seconds} s ran out with {untried} candidates untried, after {tried} were screened; \
                 --budget gives it longer."
            ));
        } else if total > 0 {
            sentences.push(format!("Screened the {tried} likeliest of {total} candidates."));
        } else if !self.has_skipped_rules {
            sentences.push("No rule applies to the suspect places.".to_owned());
        }
        if tried > 0 && !self.has_repaired {
            sentences.push("None of those repaired a journey.".to_owned());
        }
        sentences
    }

    fn enqueue(&mut self, source: &Source, results: &[JourneyResult], earlier: &[Candidate], edits: &[Edit]) {
        let case = self.case;
        let rests_on_guess = earlier.iter().any(|step| step.grounds == Grounds::Guess);
        let doubt = if rests_on_guess { 0.5 } else { 1.0 };
        // In a large project the rules alone could take the whole budget, and leave none for a trial.
        let until = Instant::now() + self.deadline.saturating_duration_since(Instant::now()) / 2;
        let has_time = || Instant::now() < until;
        let footprint = case.footprint.filter(|_| earlier.is_empty());
        let observations = Observations { footprint, ..Observations::new(source, case.journeys, results, case.issue) };
        let candidates = rules::candidates(case.config, &observations, has_time).into_iter();
        self.has_skipped_rules |= !has_time();
        // Many guesses make progress by chance, and guessing on from each would crowd out the single edits.
        for mut candidate in candidates.filter(|next| !rests_on_guess || next.grounds > Grounds::Guess) {
            candidate.score *= doubt;
            if candidate.score >= MIN_SCORE {
                let (source, earlier, earlier_edits) = (source.clone(), earlier.to_vec(), edits.to_vec());
                self.queue.push(Attempt { candidate, source, earlier, earlier_edits });
                self.candidates += 1;
            }
        }
        self.queue.sort_by(|one, other| other.candidate.score.total_cmp(&one.candidate.score));
        for Attempt { candidate, .. } in &self.queue {
            tracing::trace!("queued: {:.3} {} {}", candidate.score, candidate.rule, candidate.rewrite);
        }
    }

    fn next_attempt(&mut self) -> Option<(Vec<Candidate>, Vec<Edit>)> {
        while Instant::now() < self.deadline && self.rival_trials < MAX_RIVAL_TRIALS {
            let contests =
                |attempt: &Attempt| self.survivors.iter().all(|best| best.is_rivalled_by(&attempt.candidate));
            let Attempt { candidate, source, earlier, earlier_edits } =
                self.queue.remove(self.queue.iter().position(contests)?);
            let edits = [earlier_edits, candidate.rewrite.edits(&source)].concat();
            if self.tried.insert(edits.clone()) {
                self.rival_trials += usize::from(!self.survivors.is_empty());
                let (number, total) = (self.tried.len(), self.candidates);
                self.case.progress(&format!("trying edit {number} of {total}: {}", candidate.rewrite));
                return Some(([earlier, vec![candidate]].concat(), edits));
            }
        }
        None
    }

    fn learn(&mut self, Outcome { steps, edits, screening, sequel }: Outcome) {
        self.has_favourite = false;
        if let Some((source, results)) = sequel.filter(|_| self.survivors.is_empty()) {
            self.enqueue(&source, &results, &steps, &edits);
        }
        self.trials += usize::from(!matches!(screening, Screening::Refused(_)));
        self.has_repaired |= matches!(screening, Screening::Green(_) | Screening::Partial(_));
        let tries = self.tried.len();
        match screening {
            Screening::Green(patch) => self.survivors.push(Survivor { steps, edits, size: patch.size(), tries }),
            Screening::Partial(patch) => self.partial.push(Survivor { steps, edits, size: patch.size(), tries }),
            Screening::Refused(_) | Screening::Failed | Screening::Further(_) => {}
        }
    }
}

async fn trial(case: &Case<'_>, steps: Vec<Candidate>, edits: Vec<Edit>) -> Result<Outcome> {
    let screening = case.screen(&edits).await?;
    let places = |patch: &GatedPatch| patch.files().iter().map(|file| file.places.len()).sum::<usize>();
    let sequel = match &screening {
        Screening::Further(patch) | Screening::Partial(patch) if places(patch) < case.config.gate.max_edits => {
            case.observe(patch).await?.map(|results| (case.source.with(&patch.overwrites()), results))
        }
        _ => None,
    };
    if let Some(last) = steps.last() {
        let verdict = match &screening {
            Screening::Refused(refusal) => &refusal.rule,
            Screening::Failed => "failed",
            Screening::Further(_) => "further",
            Screening::Partial(_) => "partial",
            Screening::Green(_) => "green",
        };
        tracing::debug!("{verdict}: {:.3} {} {}", last.score, last.rule, last.rewrite);
    }
    Ok(Outcome { steps, edits, screening, sequel })
}
