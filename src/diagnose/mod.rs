//! Ranks the places in the source that the evidence points to.

pub mod address;
pub mod element_source;
mod served;
mod signals;
mod suspicion;
pub mod symptom;

pub use signals::styles;
pub use suspicion::Suspicion;

use self::symptom::Symptom;
use crate::coverage::Footprint;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::record::Diagnosis;
use crate::source::Source;
use crate::source::reading::Project;

/// A project beside what its journeys showed.
pub struct Observations<'a> {
    pub project: Project<'a>,
    pub results: &'a [JourneyResult],
    pub symptoms: Vec<Symptom<'a>>,
    pub issue: Option<&'a str>,
    pub footprint: Option<&'a Footprint>,
}

impl<'a> Observations<'a> {
    pub fn new(
        source: &'a Source,
        journeys: &'a [Journey],
        results: &'a [JourneyResult],
        issue: Option<&'a str>,
    ) -> Self {
        let symptoms = results.iter().filter_map(|result| Symptom::of(result, journeys)).collect();
        Observations { project: Project::new(source), results, symptoms, issue, footprint: None }
    }

    pub fn suspicion(&self) -> Suspicion {
        signals::gather(self)
    }
}

/// `results` are those of the visible journeys, passing ones too. `issue` is a bug report, and untrusted.
pub fn diagnose(
    source: &Source,
    journeys: &[Journey],
    results: &[JourneyResult],
    issue: Option<&str>,
    footprint: Option<&Footprint>,
) -> Diagnosis {
    let observations = Observations { footprint, ..Observations::new(source, journeys, results, issue) };
    let mut summary = observations.symptoms.first().map(Symptom::describe).unwrap_or_default();
    match observations.symptoms.len() {
        0 | 1 => {}
        2 => summary += " One more journey fails.",
        count => summary += &format!(" {} more journeys fail.", count - 1),
    }
    Diagnosis { summary, suspects: observations.suspicion().suspects(&observations.project) }
}
