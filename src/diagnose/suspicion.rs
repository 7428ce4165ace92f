//! Adds up what the signals say about each place.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::data::record::Suspect;
use crate::source::reading::{Document, Project, Span};

/// The weight of the line that threw an error.
pub const THROWN: f64 = 0.85;
const MAX_SUSPECTS: usize = 12;
const MAX_SUSPECT_LINES: usize = 14;
/// How many files are ranked line by line.
const MAX_FILES: usize = 40;
/// What each further suspect in a file keeps of its score. Evidence that points to a file mostly marks it all over.
const SAME_FILE: f64 = 0.85;
const MAX_EXCERPT_LINE: usize = 400;

/// Marks of one signal repeat each other, so only the strongest counts. Those of different signals add up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    Element,
    Listener,
    Error,
    Request,
    Style,
    Coverage,
    Reaction,
    Text,
    Words,
    Report,
    Reach,
}

pub struct Mark {
    pub signal: Signal,
    pub range: Range<usize>,
    /// From 0 to 1.
    pub weight: f64,
    pub reason: String,
}

#[derive(Default)]
pub struct Suspicion {
    marks: BTreeMap<String, Vec<Mark>>,
    /// Code that no failing journey ran.
    excused: BTreeMap<String, Vec<Range<usize>>>,
}

impl Suspicion {
    pub fn mark(&mut self, signal: Signal, span: Span, weight: f64, reason: impl Into<String>) {
        let mark = Mark { signal, range: span.range(), weight, reason: reason.into() };
        self.marks.entry(span.path().to_owned()).or_default().push(mark);
    }

    pub fn excuse(&mut self, span: Span) {
        self.excused.entry(span.path().to_owned()).or_default().push(span.range());
    }

    pub fn marks(&self) -> impl Iterator<Item = (&str, &Mark)> {
        self.marks.iter().flat_map(|(path, marks)| marks.iter().map(move |mark| (path.as_str(), mark)))
    }

    /// From 0 to 1.
    pub fn at(&self, path: &str, range: &Range<usize>) -> f64 {
        let marks = self.strongest(path, range);
        let idle =
            self.excused.get(path).into_iter().flatten().any(|idle| idle.start <= range.start && range.end <= idle.end);
        // A script that fails to load runs no line at all, and is no less suspect for that.
        let blamed =
            marks.iter().any(|mark| matches!(mark.signal, Signal::Error | Signal::Request) && mark.weight > 0.5);
        (1.0 - marks.iter().map(|mark| 1.0 - mark.weight).product::<f64>()) * if idle && !blamed { 0.3 } else { 1.0 }
    }

    /// Whether an error was thrown on the span's lines.
    pub fn throws_at(&self, span: Span) -> bool {
        let marks = self.strongest(span.path(), &span.range());
        marks.iter().any(|mark| mark.signal == Signal::Error && mark.weight >= THROWN)
    }

    /// The strongest mark of each signal that touches the range, strongest first.
    fn strongest(&self, path: &str, range: &Range<usize>) -> Vec<&Mark> {
        let marks = self.marks.get(path).into_iter().flatten();
        let mut strongest: BTreeMap<Signal, &Mark> = BTreeMap::new();
        for mark in marks.filter(|mark| mark.range.start <= range.end && range.start <= mark.range.end) {
            let best = strongest.entry(mark.signal).or_insert(mark);
            if mark.weight > best.weight {
                *best = mark;
            }
        }
        let mut strongest: Vec<&Mark> = strongest.into_values().collect();
        strongest.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        strongest
    }

    /// The marked files, most suspect first.
    pub fn files(&self) -> Vec<&str> {
        let mut files: Vec<_> =
            self.marks.keys().map(|path| (path.as_str(), self.at(path, &(0..usize::MAX)))).collect();
        files.sort_by(|one, other| other.1.total_cmp(&one.1));
        files.into_iter().map(|(path, _)| path).collect()
    }

    pub fn suspects(&self, project: &Project) -> Vec<Suspect> {
        let documents = self.files().into_iter().take(MAX_FILES).filter_map(|path| project.document(path));
        let mut suspects: Vec<Suspect> = documents.flat_map(|document| self.suspects_in(document)).collect();
        suspects.sort_by(|one, other| other.score.total_cmp(&one.score));
        suspects.truncate(MAX_SUSPECTS);
        suspects
    }

    /// Takes the most suspect line with its nearly as suspect neighbours, again and again.
    fn suspects_in(&self, document: &Document) -> Vec<Suspect> {
        let lines: Vec<Span> = (1..).map_while(|number| document.line(number)).collect();
        let mut scores: Vec<f64> = lines.iter().map(|line| self.at(document.path(), &line.trimmed().range())).collect();
        let mut suspects = Vec::new();
        while suspects.len() < MAX_SUSPECTS {
            let best = (0..scores.len()).rev().max_by(|&one, &other| scores[one].total_cmp(&scores[other]));
            let Some(best) = best.filter(|&best| scores[best] > 0.1) else { break };
            let score = scores[best];
            let close = |line: &usize| scores[*line] >= 0.75 * score;
            let first = (0..best).rev().take(MAX_SUSPECT_LINES / 2).take_while(close).last().unwrap_or(best);
            let last = (best..scores.len().min(first + MAX_SUSPECT_LINES)).take_while(close).last().unwrap_or(best);
            scores[first..=last].fill(0.0);
            let marks = self.strongest(document.path(), &lines[first].through(lines[last]).range());
            let cut = |line: &Span| line.text().chars().take(MAX_EXCERPT_LINE).collect::<String>();
            suspects.push(Suspect {
                file: document.path().to_owned(),
                first_line: first + 1,
                last_line: last + 1,
                score: (score * SAME_FILE.powi(suspects.len() as i32) * 100.0).round() / 100.0,
                reasons: marks.iter().take(4).map(|mark| mark.reason.clone()).collect(),
                excerpt: lines[first..=last].iter().map(cut).collect::<Vec<_>>().join("\n"),
            });
        }
        suspects
    }
}
