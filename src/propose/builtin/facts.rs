//! All that a rule may look at.

use super::knowledge::sheets::{Declaration, hooks};
use super::knowledge::site::Route;
use super::knowledge::{Scopes, Site, Vocabulary};
use crate::data::config::Config;
use crate::data::evidence::{Element, Exception, FailureKind, JourneyResult, Request};
use crate::data::journey::Action;
use crate::diagnose::element_source::tags_of;
use crate::diagnose::symptom::{Symptom, missed_names};
use crate::diagnose::{Observations, Suspicion};
use crate::source::reading::{Document, Project, Span, Tag};

/// How many files the rules go through, and how many they learn the project's names and habits from.
const MAX_SUSPECT_FILES: usize = 40;
const MAX_RELATED_FILES: usize = 120;

pub struct Facts<'a> {
    pub config: &'a Config,
    pub project: &'a Project<'a>,
    pub results: &'a [JourneyResult],
    pub symptoms: &'a [Symptom<'a>],
    pub suspicion: Suspicion,
    /// The editable files that rules go through, most suspect first.
    pub suspects: Vec<&'a Document>,
    /// Those and the readable files nearest to them.
    pub related: Vec<&'a Document>,
    pub touches: Vec<Touch<'a>>,
    pub site: Site<'a>,
    pub scopes: Scopes<'a>,
    pub vocabulary: Vocabulary<'a>,
    /// The contents of the related JSON files.
    pub data: Vec<serde_json::Value>,
    /// The related style sheets' declarations, if the failure could be one of styles.
    pub declarations: Vec<Declaration<'a>>,
    /// Readable libraries, which give and use names too.
    pub libraries: Vec<&'a Document>,
    /// A rule that compares every name with every other must ask as it goes.
    pub has_time: &'a dyn Fn() -> bool,
}

/// A tag whose element a step of a failed journey acted on, or failed on.
pub struct Touch<'a> {
    pub tag: Tag<'a>,
    pub element: &'a Element,
    pub symptom: &'a Symptom<'a>,
    pub step: usize,
    /// From 0 to 1: how near the step is to the failure, and how sure the match.
    pub weight: f64,
}

impl<'a> Facts<'a> {
    pub fn new(config: &'a Config, observations: &'a Observations<'a>, has_time: &'a dyn Fn() -> bool) -> Self {
        let Observations { project, results, symptoms, .. } = observations;
        let suspicion = observations.suspicion();
        let related = related(project, &suspicion);
        let editable = related.iter().copied().filter(|document| document.editable && !document.is_data());
        let suspects = editable.take(MAX_SUSPECT_FILES).collect();
        let touches = symptoms.iter().flat_map(|symptom| touches(project, symptom)).collect();
        let site = Site::new(config, project, &related, results);
        let (scopes, vocabulary) = (Scopes::new(&related), Vocabulary::new(&related));
        let data = related.iter().filter(|d| d.is_data()).filter_map(|d| serde_json::from_str(d.text()).ok()).collect();
        let libraries = project.documents().filter(|document| !document.authored).take(MAX_SUSPECT_FILES).collect();
        let styled = symptoms.iter().any(Symptom::could_be_styles);
        let declarations = if styled { Declaration::all(&related) } else { Vec::new() };
        Facts {
            declarations,
            config,
            project,
            results,
            symptoms,
            suspicion,
            suspects,
            related,
            touches,
            site,
            scopes,
            vocabulary,
            data,
            libraries,
            has_time,
        }
    }

    /// From 0 to 1.
    pub fn suspicion_at(&self, span: impl Into<Span<'a>>) -> f64 {
        let span = span.into();
        self.suspicion.at(span.path(), &span.range())
    }

    /// The step nearest to a failure that used this tag.
    pub fn touch(&self, tag: Tag) -> Option<&Touch<'a>> {
        self.touches.iter().filter(|touch| touch.tag == tag).max_by(|one, other| one.weight.total_cmp(&other.weight))
    }

    /// The requests of the failed journeys.
    pub fn requests(&self) -> impl Iterator<Item = &'a Request> {
        self.symptoms.iter().flat_map(|symptom| &symptom.result.requests)
    }

    /// The steps that used a control of this form.
    pub fn touches_in(&self, form: Tag) -> impl Iterator<Item = &Touch<'a>> {
        self.touches.iter().filter(move |touch| touch.tag.form() == Some(form))
    }

    pub fn exceptions(&self) -> impl Iterator<Item = &'a Exception> {
        self.symptoms.iter().flat_map(|symptom| &symptom.result.exceptions)
    }

    /// The error messages of the page and the server.
    pub fn errors(&self) -> impl Iterator<Item = &'a str> {
        self.symptoms.iter().flat_map(Symptom::complaints)
    }

    pub fn error_says(&self, text: &str) -> bool {
        self.errors().any(|error| error.contains(text))
    }

    /// Whether an error names this, or a lookup of it found nothing.
    pub fn misses(&self, name: &str) -> bool {
        let in_error = |error: &str| missed_names(error).any(|missed| missed == name);
        let mut lookups = self.symptoms.iter().flat_map(|symptom| &symptom.result.missed_lookups);
        self.errors().any(|error| error.contains(name) && in_error(error))
            || lookups.any(|lookup| hooks(&lookup.selector).contains(&name))
    }

    pub fn throws_at(&self, span: impl Into<Span<'a>>) -> bool {
        self.suspicion.throws_at(span.into())
    }

    /// Whether a failed journey ended with this on the page, or in a value that it checked.
    pub fn shows(&self, text: &str) -> bool {
        self.symptoms.iter().any(|it| it.result.page_text.contains(text) || it.failure.actual.contains(text))
    }

    /// Whether a data file has, under this key, a text that a failed step waits for.
    pub fn has_sought_value(&self, key: &str) -> bool {
        let values =
            self.mentions(key).filter_map(|at| pattern!(r#"^"?: *"([^"]+)""#).captures(at.following())?.get(1));
        let sought: Vec<&str> = self.symptoms.iter().flat_map(Symptom::sought_texts).collect();
        values.map(|value| value.as_str()).any(|value| sought.contains(&value))
    }

    pub fn expects_a_number(&self) -> bool {
        let expected = self.symptoms.iter().flat_map(|it| it.sought_texts().into_iter().chain([&*it.failure.expected]));
        expected.flat_map(str::chars).any(|letter| letter.is_ascii_digit())
    }

    pub fn inputs(&self) -> impl Iterator<Item = &'a str> {
        self.symptoms.iter().flat_map(Symptom::inputs)
    }

    /// Whether the code holds a text that a failed step waits for.
    pub fn holds_sought_text(&self, code: &str) -> bool {
        self.symptoms.iter().flat_map(Symptom::sought_texts).any(|text| text.len() > 2 && code.contains(text))
    }

    /// The routes that the app answers at.
    pub fn declared_routes(&self) -> impl Iterator<Item = &Route<'a>> {
        self.site.routes.iter().filter(|route| route.declared)
    }

    /// Whether a script gets hold of the element by one of its hooks, in a file that matches `doing`.
    pub fn is_scripted(&self, hooks: &[&str], doing: &regex::Regex) -> bool {
        let in_script = |at: &Span| {
            let quoted = at.preceding().trim_end_matches(['#', '.']).ends_with(['"', '\'', '`'])
                || at.preceding().ends_with([' ', '#', '.']);
            let node = at.document.node_at(*at).filter(|node| node.language.is_script());
            let declares = at
                .document
                .tag_at(*at)
                .is_some_and(|tag| tag.open().contains(*at) && !tag.is("script") && !at.lead().contains("${"));
            quoted
                && !declares
                && node.is_some_and(|node| node.kind.contains("string"))
                && doing.is_match(at.document.text())
        };
        hooks.iter().any(|hook| self.mentions(hook).any(|at| in_script(&at)))
    }

    pub fn fails_as(&self, kind: FailureKind) -> bool {
        self.symptoms.iter().any(|symptom| symptom.failure.kind == kind)
    }

    pub fn mentions(&self, name: &str) -> impl Iterator<Item = Span<'a>> {
        self.related.iter().flat_map(move |document| document.mentions(name))
    }

    /// The first group of each match in the related files.
    pub fn captures(&self, pattern: &regex::Regex) -> impl Iterator<Item = Span<'a>> {
        self.related.iter().flat_map(move |document| document.whole().captures(pattern))
    }

    pub fn tags(&self) -> impl Iterator<Item = Tag<'a>> {
        self.related.iter().flat_map(|document| document.tags())
    }
}

impl<'a> Touch<'a> {
    pub fn action(&self) -> Option<&'a Action> {
        self.symptom.actions.get(self.step).copied()
    }

    /// The words on the control.
    pub fn label(&self) -> &'a str {
        let Element { text, attributes, .. } = self.element;
        let named = || attributes.get("aria-label").or(attributes.get("value"));
        if text.trim().is_empty() { named().map_or("", String::as_str) } else { text }
    }

    pub fn is_click(&self) -> bool {
        matches!(self.action(), Some(Action::Click { .. }))
    }

    pub fn typed(&self) -> Option<&'a str> {
        if let Some(Action::Fill { value, .. }) = self.action() { Some(value) } else { None }
    }
}

fn touches<'a>(project: &'a Project, symptom: &'a Symptom<'a>) -> Vec<Touch<'a>> {
    let touches = symptom.elements().flat_map(|(step, element)| {
        let touch =
            move |(tag, certainty)| Touch { tag, element, symptom, step, weight: certainty * symptom.recency(step) };
        tags_of(project, element).into_iter().map(touch)
    });
    touches.collect()
}

/// The marked files, then the others by how many folders they share with the most suspect one.
fn related<'a>(project: &'a Project, suspicion: &Suspicion) -> Vec<&'a Document> {
    let marked = suspicion.files();
    let centre = marked.first().copied().unwrap_or_default();
    let mut documents: Vec<&Document> = project.authored().collect();
    documents.sort_by_cached_key(|document| {
        let shared = document.path().split('/').zip(centre.split('/')).take_while(|(one, other)| one == other).count();
        (marked.iter().position(|path| *path == document.path()).unwrap_or(usize::MAX), std::cmp::Reverse(shared))
    });
    documents.truncate(MAX_RELATED_FILES);
    documents
}
