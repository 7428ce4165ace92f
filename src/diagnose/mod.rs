//! Ranks the places in the source that the evidence points to.

pub mod address;
pub mod reading;
mod served;
pub mod sighting;
mod signals;
mod suspicion;
pub mod symptom;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use signals::styles;
pub use suspicion::Suspicion;

use self::reading::Project;
use self::symptom::Symptom;
use crate::evidence::JourneyResult;
use crate::journey::Journey;
use crate::source::Source;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Diagnosis {
    /// What the browser saw go wrong, in a sentence or two.
    pub summary: String,
    /// Most suspect first.
    pub suspects: Vec<Suspect>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Suspect {
    pub file: String,
    /// Counted from 1, both included.
    pub first_line: usize,
    pub last_line: usize,
    pub score: f64,
    pub reasons: Vec<String>,
    pub excerpt: String,
}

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
