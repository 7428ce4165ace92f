//! Each signal marks the places that one kind of evidence points to.

mod coverage;
mod elements;
mod reach;
mod requests;
mod scripts;
mod server;
pub mod styles;
#[cfg(test)]
mod tests;
mod wording;

use super::served::Served;
use super::{Inquiry, Suspicion};

/// Many journeys that fail at once mostly fail alike.
const MAX_SYMPTOMS: usize = 8;

pub fn gather(inquiry: &Inquiry) -> Suspicion {
    let project = &inquiry.project;
    let served = Served::new(project, inquiry.results);
    let symptoms = &inquiry.symptoms[..inquiry.symptoms.len().min(MAX_SYMPTOMS)];
    let mut suspicion = Suspicion::default();
    for symptom in symptoms {
        elements::mark(project, symptom, &mut suspicion);
        scripts::mark(project, &served, symptom, &mut suspicion);
        requests::mark(project, &served, symptom, &mut suspicion);
        styles::mark(project, symptom, &mut suspicion);
        server::mark(project, symptom, &mut suspicion);
        wording::mark(project, symptom, &mut suspicion);
    }
    if let Some(issue) = inquiry.issue {
        wording::mark_report(project, issue, &mut suspicion);
    }
    coverage::mark(project, &served, inquiry.results, &mut suspicion);
    reach::mark(project, &mut suspicion);
    suspicion
}
