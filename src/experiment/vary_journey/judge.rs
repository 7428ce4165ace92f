//! Turns one experiment into objections: by the reference if there is one, and else by the relations.

use anyhow::Result;

use super::{Session, Varied};
use crate::experiment::reference::Held;
use crate::experiment::relations::{self, Experiment, Known};
use crate::experiment::script::{Outcome, Run, Script};
use crate::experiment::variations::Variation;
use crate::experiment::{Objection, seed};

impl Session<'_> {
    /// `good` is the same script's run on the reference, if there is one. Returns the index of the result that differs
    /// from it.
    pub(super) async fn judge(
        &mut self,
        seed: usize,
        experiment: Experiment,
        good: Option<Result<Run, String>>,
    ) -> Result<Option<usize>> {
        let mut differs_at = None;
        let Experiment { variation, patched, .. } = &experiment;
        if !self.varied.seeds[seed].journey.hidden {
            self.varied.report.tried.push(variation.label.clone());
        }
        if let (Some(standard), Some(good)) = (&mut self.standard, good) {
            match standard.hold(&self.performer, &self.varied.seeds[seed], &variation.script, patched, good).await? {
                Held::Alike => {}
                Held::Differs(objection, index) => {
                    self.object(*objection, variation);
                    differs_at = Some(index);
                }
                Held::Unsettled(why) => self.give_up(&why)?,
                Held::Unknown(why) => {
                    // The reference may lack what a journey that was green all along needs. It must not be down.
                    let unvaried = seed::unvaried(self.varied.seeds[0].journey);
                    match standard.first_run(&self.performer, &unvaried).await? {
                        Ok(run) if run.checks_hold && self.passes_as_written(self.varied.seeds[0].journey).await? => {
                            self.skip(seed, variation, &why)?
                        }
                        _ => self.give_up(&format!("on the reference, {why}"))?,
                    }
                }
            }
        }
        self.varied.experiments[seed].push(experiment);
        if self.standard.is_none() {
            self.test_relations(relations::ON_EACH, seed, self.varied.experiments[seed].len() - 1).await?;
        }
        Ok(differs_at)
    }

    fn object(&mut self, objection: Objection, variation: &Variation) {
        let reason = format!("In the experiment [{}], {}.", variation.label, objection.reason);
        let objections = &mut self.varied.report.objections;
        if objections.iter().all(|known| known.formerly != objection.formerly) {
            objections.push(Objection { reason, ..objection });
        }
    }

    /// A broken relation counts only if it is broken again when both copies run the script once more.
    pub(super) async fn test_relations(
        &mut self,
        relations: &[relations::Relation],
        seed: usize,
        index: usize,
    ) -> Result<()> {
        for relation in relations {
            let Varied { seeds, experiments, report, .. } = &mut self.varied;
            let known = Known {
                setup: self.setup,
                seed: &seeds[seed],
                seeds,
                experiments: &experiments[seed],
                all: experiments,
            };
            let Some(breach) = relation(&known, &experiments[seed][index]) else { continue };
            let variation = experiments[seed][index].variation.clone();
            if breach.is_doubt {
                let label = if seeds[seed].journey.hidden { "a hidden journey" } else { &variation.label };
                if report.doubts.len() < 2 && !report.doubts.iter().any(|doubt| doubt.contains(breach.claim)) {
                    report.doubts.push(format!("In the experiment [{label}], {}.", breach.reason()));
                }
                continue;
            }
            if self.is_settled() {
                break;
            }
            let script = Script { pictures_at: [breach.at].into(), ..variation.script.clone() };
            let Session { performer, setup, .. } = &*self;
            let (patched, baseline) = tokio::try_join!(
                performer.perform(&script, setup.candidate),
                performer.perform(&script, setup.lab.baseline())
            )?;
            let (patched, baseline) = match (patched.run(), baseline) {
                (Err(why), _) | (_, Outcome::Unknown(why)) if self.varied.seeds[seed].baseline.is_some() => {
                    return self.give_up(&why);
                }
                (Err(why), _) => return self.give_up(&why),
                (Ok(patched), baseline) => (patched, baseline.run().ok()),
            };
            let again = Experiment { variation: variation.clone(), patched, baseline };
            let Varied { seeds, experiments, .. } = &self.varied;
            let known = Known {
                setup: self.setup,
                seed: &seeds[seed],
                seeds,
                experiments: &experiments[seed],
                all: experiments,
            };
            if let Some(breach) = relation(&known, &again).filter(|breach| !breach.is_doubt) {
                let objection = breach.objection(&again, seeds[seed].journey.hidden);
                self.object(objection, &variation);
            }
        }
        Ok(())
    }
}
