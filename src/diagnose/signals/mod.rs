//! Each signal marks the places that one kind of evidence points to.

mod coverage;
mod elements;
mod footprint;
mod reach;
mod requests;
mod scripts;
mod server;
pub mod styles;
#[cfg(test)]
mod tests;
mod wording;

use super::served::Served;
use super::{Observations, Suspicion};

/// Many journeys that fail at once mostly fail alike.
const MAX_SYMPTOMS: usize = 8;

pub fn gather(observations: &Observations) -> Suspicion {
    let project = &observations.project;
    let served = Served::new(project, observations.results);
    let symptoms = &observations.symptoms[..observations.symptoms.len().min(MAX_SYMPTOMS)];
    let mut suspicion = Suspicion::default();
    for symptom in symptoms {
        elements::mark(project, symptom, &mut suspicion);
        scripts::mark(project, &served, symptom, observations.results, &mut suspicion);
        requests::mark(project, &served, symptom, &mut suspicion);
        styles::mark(project, symptom, &mut suspicion);
        server::mark(project, symptom, &mut suspicion);
        wording::mark(project, symptom, &mut suspicion);
    }
    if let Some(issue) = observations.issue {
        wording::mark_report(project, issue, &mut suspicion);
    }
    coverage::mark(project, &served, observations.results, &mut suspicion);
    reach::mark(project, &mut suspicion);
    if let Some(footprint) = observations.footprint {
        footprint::mark(project, footprint, &mut suspicion);
    }
    suspicion
}
