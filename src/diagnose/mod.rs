//! Ranks the places in the source that the evidence points to.

pub mod address;
mod served;
pub mod sighting;
mod signals;
mod suspicion;
pub mod symptom;

pub use signals::styles;
pub use suspicion::Suspicion;

use self::symptom::Symptom;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::record::Diagnosis;
use crate::source::Source;
use crate::source::reading::Project;

/// A project beside what its journeys showed.
pub struct Inquiry<'a> {
    pub project: Project<'a>,
    pub results: &'a [JourneyResult],
    pub symptoms: Vec<Symptom<'a>>,
    pub issue: Option<&'a str>,
}

impl<'a> Inquiry<'a> {
    pub fn new(
        source: &'a Source,
        journeys: &'a [Journey],
        results: &'a [JourneyResult],
        issue: Option<&'a str>,
    ) -> Self {
        let symptoms = results.iter().filter_map(|result| Symptom::of(result, journeys)).collect();
        Inquiry { project: Project::new(source), results, symptoms, issue }
    }

    pub fn suspicion(&self) -> Suspicion {
        signals::gather(self)
    }
}

/// `results` are those of the visible journeys, passing ones too. `issue` is a bug report, and untrusted.
pub fn diagnose(source: &Source, journeys: &[Journey], results: &[JourneyResult], issue: Option<&str>) -> Diagnosis {
    let inquiry = Inquiry::new(source, journeys, results, issue);
    let mut summary = inquiry.symptoms.first().map(Symptom::describe).unwrap_or_default();
    match inquiry.symptoms.len() {
        0 | 1 => {}
        2 => summary += " One more journey fails.",
        count => summary += &format!(" {} more journeys fail.", count - 1),
    }
    Diagnosis { summary, suspects: inquiry.suspicion().suspects(&inquiry.project) }
}
