//! Runs variations of the journeys on the candidate and on a copy to hold it against, until one tells or the budget
//! is spent.

mod judge;
mod plan;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::clues::Clues;
use super::performer::Performer;
use super::reference::Standard;
use super::relations::{self, Experiment};
use super::script::Outcome;
use super::seed::{self, Seed};
use super::variations::mix::{self, Mix};
use super::variations::{Change, Planner, Variation};
use super::{Objection, PatchText, Report, Setup, add_once};
use crate::coverage::{Coverage, Left, Ran};
use crate::data::journey::Journey;

/// How many variations are run. A reference can tell something from any of them, the baseline from fewer.
const FOR_SLIGHT_PATCH: usize = 6;
const WITH_REFERENCE: usize = 40;
const WITHOUT_REFERENCE: usize = 14;
/// A slow app gets fewer: as many as fit in this time, but at least those that a slight patch gets.
const TIME_BUDGET: Duration = Duration::from_secs(90);
/// No mix is begun after this much more.
const TIME_FOR_MIXES: Duration = Duration::from_secs(30);

/// What varying the journeys showed.
#[derive(Default)]
pub struct Varied<'a> {
    pub report: Report,
    /// The revision that the candidate was held against.
    pub reference: Option<String>,
    /// It differs from that revision in something that the patch neither caused nor is meant to mend.
    pub has_other_fault: bool,
    /// What ran of the patched files, in the journeys and in their variations.
    pub coverage: Coverage,
    pub(super) seeds: Vec<Seed<'a>>,
    /// For each seed, beginning with its unvaried run.
    pub(super) experiments: Vec<Vec<Experiment>>,
}

impl Varied<'_> {
    pub fn has_variations(&self) -> bool {
        self.experiments.iter().any(|of_seed| of_seed.len() > 1)
    }

    /// Whether the patch is one word of one control, which these variations have used. It can reach nothing else.
    pub fn covers(&self, patch: &PatchText) -> bool {
        let is_one_word =
            patch.is_slight() && patch.places().count() == 1 && patch.added.len().max(patch.removed.len()) == 1;
        is_one_word && self.has_variations() && self.seeds.iter().any(Seed::uses_the_one_rewired_control)
    }
}

struct Session<'a> {
    setup: &'a Setup<'a>,
    performer: Performer<'a>,
    standard: Option<Standard<'a>>,
    clues: Clues,
    /// Each with the index of its seed.
    queue: Vec<(usize, Variation)>,
    /// For each label, the steps after which that variation is planned.
    planned: BTreeMap<String, BTreeSet<String>>,
    varied: Varied<'a>,
}

pub async fn vary_journey<'a>(setup: &'a Setup<'a>, coverage: Coverage) -> Result<Varied<'a>> {
    let mut session = Session {
        setup,
        performer: Performer::new(setup),
        standard: setup.reference.map(|reference| Standard::new(setup, reference)),
        clues: Clues::gather(setup),
        queue: Vec::new(),
        planned: BTreeMap::new(),
        varied: Varied { coverage, ..Varied::default() },
    };
    session.run().await?;
    let Session { standard, mut varied, .. } = session;
    if let Some(standard) = standard.filter(|_| !varied.seeds.is_empty()) {
        varied.reference = setup.reference.map(|reference| reference.revision.clone());
        varied.has_other_fault = standard.other_fault.is_some();
        varied.report.risks.extend(standard.blind_spot.into_iter().chain(standard.other_fault).chain(standard.risks));
    }
    Ok(varied)
}

impl<'a> Session<'a> {
    async fn run(&mut self) -> Result<()> {
        let began = Instant::now();
        let is_slight = (self.setup.patch.is_slight() && !self.clues.breaks_code && !self.writes_an_entry())
            || self.standard.as_ref().is_some_and(Standard::is_restored);
        for journey in self.journeys(is_slight) {
            if !self.is_settled() && (self.varied.seeds.is_empty() || began.elapsed() < TIME_BUDGET / 3) {
                self.add_seed(journey).await?;
            }
        }
        if is_slight {
            self.keep_what_a_word_can_break();
        }
        let budget = match (is_slight, &self.standard) {
            (true, _) => FOR_SLIGHT_PATCH,
            (false, Some(_)) => WITH_REFERENCE,
            (false, None) => WITHOUT_REFERENCE,
        };
        let mut is_slow = false;
        for spent in 0..budget {
            let next = (0..self.queue.len()).min_by_key(|place| self.queue[*place].1.rank);
            let is_late = spent >= FOR_SLIGHT_PATCH && began.elapsed() > TIME_BUDGET;
            is_slow = is_late && spent < WITHOUT_REFERENCE;
            let Some(next) = next.filter(|_| !is_late && !self.is_settled()) else { break };
            let (seed, variation) = self.queue.remove(next);
            self.setup.ledger.progress(&format!("variation {} of at most {budget}", spent + 1));
            self.try_variation(seed, variation).await?;
        }
        // On a slow app a mix would end before its moves had built anything up.
        let mixes_began = Instant::now();
        for style in mix::STYLES.into_iter().filter(|_| !is_slight && !is_slow) {
            if !self.is_settled() && mixes_began.elapsed() < TIME_FOR_MIXES {
                Box::pin(self.try_mix(style)).await?;
            }
        }
        if self.standard.is_none() {
            for seed in 0..self.varied.seeds.len() {
                for experiment in 0..self.varied.experiments[seed].len() {
                    self.test_relations(relations::ACROSS_ALL, seed, experiment).await?;
                }
            }
        }
        Ok(())
    }

    fn failed_step(&self, journey: &Journey) -> Option<usize> {
        Some(self.setup.before_of(&journey.name)?.failure.as_ref()?.step)
    }

    fn is_settled(&self) -> bool {
        let Report { objections, unknown, .. } = &self.varied.report;
        unknown.is_some() || objections.iter().any(|objection| !self.is_waived(objection))
    }

    fn is_waived(&self, objection: &Objection) -> bool {
        objection.waiver("vary-journey", &self.setup.lab.config.proof.waive).is_some()
    }

    /// Runs the journey unvaried on each copy, and plans its variations.
    async fn add_seed(&mut self, journey: &'a Journey) -> Result<()> {
        let (script, failed_step) = (seed::unvaried(journey), self.failed_step(journey));
        let Session { performer, standard, setup, .. } = self;
        let on_baseline = async {
            let is_needed = failed_step.is_some() || standard.is_none();
            let run = if is_needed { performer.perform(&script, setup.lab.baseline()).await?.run().ok() } else { None };
            let good = match standard {
                Some(standard) => Some(standard.first_run(performer, &script).await?),
                None => None,
            };
            anyhow::Ok((run, good))
        };
        let ((mut outcome, coverage), (baseline, good)) =
            tokio::try_join!(performer.watch(&script, Left::Anywhere), on_baseline)?;
        if matches!(&outcome, Outcome::Made(run) if !run.checks_hold) {
            performer.slow_down();
            outcome = performer.perform(&script, setup.candidate).await?;
        }
        let control = match outcome {
            Outcome::Made(run) if run.checks_hold => *run,
            Outcome::Unknown(why) => return self.give_up(&why),
            // Waiting for the page to settle can outlast what a journey asserts, so this is no fault of the patch.
            _ if self.passes_as_written(journey).await? => return self.leave_out(journey, failed_step),
            _ => return self.give_up("the unvaried journey no longer passes with the patch"),
        };
        let seed = Seed::new(journey, failed_step, control, baseline);
        match (&mut self.standard, &good) {
            (Some(standard), Some(Ok(good))) if good.checks_hold || failed_step.is_none() => {
                standard.learn_intended(&seed, good)
            }
            (Some(_), Some(_)) if self.varied.seeds.is_empty() => {
                self.standard = None;
                self.varied
                    .report
                    .risks
                    .push("The last good revision did not pass the journey again, so it was not used.".into());
            }
            _ => {}
        }

        let reaches_patch = self
            .setup
            .patch
            .places()
            .any(|(file, place)| coverage.ran(&file.after.path, place.after.clone()) == Ran::Yes);
        let delay = match (failed_step, reaches_patch) {
            (Some(_), _) => self.varied.seeds.len(),
            (None, true) => 5,
            (None, false) => 10,
        };
        let index = self.varied.seeds.len();
        let planned =
            Planner { seed: &seed, clues: &self.clues, journeys: &self.setup.lab.suite.journeys }.variations();
        let unvaried = Variation { label: format!("{} as it is", journey.name), change: Change::None, script, rank: 0 };
        if seed.stores && !self.setup.patch.is_slight() {
            let script = seed.script(seed.key_move(), seed.moves_from(seed.key_move()));
            let failed_at = self.varied.seeds.first().map(Seed::symptom_slots).unwrap_or_default();
            let blocks = seed.control.moves().last().into_iter().flat_map(|last| &last.after.blocks);
            let shows_symptom = blocks.into_iter().any(|block| failed_at.contains(block.slot.as_str()));
            let rank = if failed_step.is_some() { 1 } else { 3 + if shows_symptom { 0 } else { delay } };
            let label = format!("{}, and a reload", journey.name);
            self.enqueue(index, vec![Variation { label, script, rank, ..unvaried.clone() }], 0);
        }
        self.enqueue(index, planned, delay);
        self.varied.coverage.merge(coverage);
        let experiment =
            Experiment { variation: unvaried, patched: seed.control.clone(), baseline: seed.baseline.clone() };
        self.varied.seeds.push(seed);
        self.varied.experiments.push(Vec::new());
        self.judge(index, experiment, good).await.map(drop)
    }

    async fn passes_as_written(&self, journey: &Journey) -> Result<bool> {
        let _ = self.setup.candidate.refresh().await?;
        Ok(self.setup.candidate.run(journey, &self.setup.lab.options()).await?.passed)
    }

    fn leave_out(&mut self, journey: &Journey, failed_step: Option<usize>) -> Result<()> {
        if failed_step.is_some() && !journey.hidden {
            self.varied
                .report
                .risks
                .push(format!("{} was not varied: it does not pass one move at a time.", journey.name));
        }
        Ok(())
    }

    fn give_up(&mut self, why: &str) -> Result<()> {
        self.varied.report.unknown = Some(format!("The journey could not be varied: {why}"));
        Ok(())
    }

    async fn try_variation(&mut self, seed: usize, variation: Variation) -> Result<()> {
        let left = self.varied.coverage.left(self.setup.candidate.patch().files());
        let (Session { performer, standard, setup, .. }, script) = (&mut *self, &variation.script);
        let on_other_copy = async {
            match standard {
                Some(standard) => standard.first_run(performer, script).await.map(|good| (None, Some(good))),
                None => anyhow::Ok((Some(performer.perform(script, setup.lab.baseline()).await?), None)),
            }
        };
        let ((outcome, coverage), (baseline, good)) = tokio::try_join!(performer.watch(script, left), on_other_copy)?;
        let is_unknown_elsewhere = matches!(baseline, Some(Outcome::Unknown(_))) || matches!(good, Some(Err(_)));
        let patched = match outcome {
            Outcome::Made(run) => *run,
            // An input that brings both copies down says nothing of the patch, so long as the journey still passes.
            Outcome::Unknown(why) | Outcome::NoStart(why) => {
                let is_the_inputs_doing =
                    is_unknown_elsewhere && self.passes_as_written(self.varied.seeds[seed].journey).await?;
                return if is_the_inputs_doing { self.skip(seed, &variation, &why) } else { self.give_up(&why) };
            }
        };
        if let Some(Outcome::Unknown(why)) = &baseline
            && self.varied.seeds[seed].baseline.is_some()
        {
            let unvaried = seed::unvaried(self.varied.seeds[seed].journey);
            if let Outcome::Unknown(why) = self.performer.perform(&unvaried, self.setup.lab.baseline()).await? {
                return self.give_up(&format!("on the baseline, {why}"));
            }
            self.skip(seed, &variation, why)?;
        }
        self.varied.coverage.merge(coverage);
        self.plan_further(seed, &variation, &patched);
        let baseline = baseline.and_then(|outcome| outcome.run().ok());
        self.judge(seed, Experiment { variation, patched, baseline }, good).await.map(drop)
    }

    /// The reference chooses the moves, and the candidate repeats them.
    async fn try_mix(&mut self, style: mix::Style) -> Result<()> {
        let (Some(standard), [seed, others @ ..]) = (&self.standard, &self.varied.seeds[..]) else { return Ok(()) };
        let planner = Planner { seed, clues: &self.clues, journeys: &self.setup.lab.suite.journeys };
        self.setup.ledger.progress("a mix of many moves");
        let mut mix = Mix::new(planner, others, style);
        let Some(good) = standard.improvise(&self.performer, &mut mix).await? else { return Ok(()) };
        let variation = mix::as_variation(mix.opening(), &good);
        let left = self.varied.coverage.left(self.setup.candidate.patch().files());
        let (outcome, coverage) = self.performer.watch(&variation.script, left).await?;
        let patched = match outcome.run() {
            Ok(patched) => patched,
            Err(why) => return self.give_up(&why),
        };
        self.varied.coverage.merge(coverage);
        let experiment = Experiment { variation: variation.clone(), patched, baseline: None };
        let Some(index) = self.judge(0, experiment, Some(Ok(good.clone()))).await? else { return Ok(()) };

        // Nobody can check forty moves in a minute.
        let objections = std::mem::take(&mut self.varied.report.objections);
        for ending in mix::endings(&variation, &good, index) {
            self.try_variation(0, ending).await?;
            if self.varied.report.unknown.take().is_some() || !self.varied.report.objections.is_empty() {
                break;
            }
        }
        if self.varied.report.objections.is_empty() {
            self.varied.report.objections = objections;
        }
        Ok(())
    }

    fn skip(&mut self, seed: usize, variation: &Variation, why: &str) -> Result<()> {
        let label = if self.varied.seeds[seed].journey.hidden { "a hidden journey" } else { &variation.label };
        add_once(&mut self.varied.report.risks, format!("One variation could not be compared ({label}): {why}"));
        Ok(())
    }
}
