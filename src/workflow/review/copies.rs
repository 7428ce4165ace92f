//! The base and the change, served side by side with the same data.

use anyhow::{Result, anyhow};

use super::reach::Watch;
use crate::coverage::Mark;
use crate::data::evidence::JourneyResult;
use crate::data::patch::Overwrite;
use crate::explore::Pair;
use crate::sandbox;
use crate::trial::{Lab, Subject, describe};

/// Watching more files than this slows each start of the server too much for a proof, which starts it often.
const FEW_FILES: usize = 20;

pub struct Copies<'a> {
    lab: &'a Lab,
    to_base: Vec<Overwrite>,
    pub reach: Watch,
    running: Option<(Subject, Subject)>,
    /// Whether the app has been seen to take writes.
    keeps_data: bool,
    /// Whether anything but a walk, which does the same on both, has run since they started.
    uneven: bool,
    used: bool,
    /// Whether the lab's own baseline may serve as the change.
    may_use_baseline: bool,
}

impl<'a> Copies<'a> {
    /// A repair starts from the lab's baseline, which must then stay unspoilt.
    pub fn new(lab: &'a Lab, to_base: Vec<Overwrite>, reach: Watch, will_repair: bool) -> Copies<'a> {
        let may_use_baseline = !will_repair || lab.config.app.static_folder.is_some() || lab.config.app.reset.is_some();
        let may_use_baseline = may_use_baseline && reach.on_server().is_empty();
        Copies { lab, to_base, reach, running: None, keeps_data: false, uneven: false, used: false, may_use_baseline }
    }

    pub fn note_writes(&mut self, wrote: bool) {
        let app = &self.lab.config.app;
        self.keeps_data |= wrote && app.static_folder.is_none() && app.reset.is_none();
    }

    pub fn keeps_data(&self) -> bool {
        self.keeps_data
    }

    /// Notes what the change's server has run so far, and what its pages ran in `results`.
    pub async fn note_coverage(&mut self, results: &[JourneyResult]) {
        if let Some((_, change)) = &self.running {
            self.reach.add(Mark::default(), change, results).await;
        }
    }

    /// The copies as they are.
    pub async fn pair(&mut self) -> Result<Pair<'_>> {
        self.uneven = true;
        self.lend(self.reach.on_server().len() <= FEW_FILES).await
    }

    /// Copies that hold the same data, for a walk.
    pub async fn level_pair(&mut self) -> Result<Pair<'_>> {
        if self.uneven {
            self.wipe();
        }
        self.lend(true).await
    }

    /// Copies that hold no data from earlier runs.
    pub async fn fresh_pair(&mut self, must_be_watched: bool) -> Result<Pair<'_>> {
        self.wipe();
        self.lend(must_be_watched || self.reach.on_server().len() <= FEW_FILES).await
    }

    /// After a tour on a fresh pair. One that has at most signed in leaves it fresh.
    pub fn note_tour(&mut self, wrote: bool) {
        self.note_writes(wrote);
        self.used = wrote;
    }

    /// Makes sure that the next pair holds no data from earlier runs.
    pub fn wipe(&mut self) {
        if self.keeps_data && self.used {
            (self.running, self.uneven, self.used) = (None, false, false);
            self.may_use_baseline = false;
        }
    }

    /// The base once more, at another address than either copy of the pair.
    pub async fn second_base(&self) -> Result<Subject> {
        self.lab
            .historical(&self.to_base)
            .await?
            .map_err(|failure| anyhow!("the base did not start: {}", describe(&failure)))
    }

    async fn lend(&mut self, is_watched: bool) -> Result<Pair<'_>> {
        let running = match self.running.take() {
            Some(running) => running,
            None => tokio::try_join!(self.second_base(), self.fresh_change(is_watched))?,
        };
        self.used = true;
        let (old, new) = &*self.running.insert(running);
        Ok(Pair { lab: self.lab, old, new })
    }

    async fn fresh_change(&self, is_watched: bool) -> Result<Subject> {
        if self.may_use_baseline {
            return Ok(self.lab.baseline().clone());
        }
        let code = if is_watched { self.reach.on_server().to_vec() } else { Vec::new() };
        self.lab
            .watched(&[], sandbox::Watch { code, reads: false })
            .await?
            .map_err(|failure| anyhow!("the app did not start again: {}", describe(&failure)))
    }
}
