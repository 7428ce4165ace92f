//! Follows the names in suspect code to where they are defined or changed, since a wrong value shows far from its cause.

use std::collections::{BTreeMap, HashMap};

use super::scripts::dilution;
use crate::diagnose::suspicion::{Signal, Suspicion};
use crate::source::reading::{Document, Node, Project, Span};

const MAX_FILES: usize = 50;
/// The share of its suspicion that a place hands on, and the least that is still handed on.
const DECAY: f64 = 0.75;
const MIN_WEIGHT: f64 = 0.13;
const MAX_STEPS: usize = 400;

pub fn mark(project: &Project, suspicion: &mut Suspicion) {
    let documents = neighbourhood(project, suspicion);
    let definitions = definitions(&documents);
    let seeds = suspicion
        .marks()
        .filter(|(_, mark)| !matches!(mark.signal, Signal::Coverage | Signal::Reaction | Signal::Style));
    let seeds = seeds.filter(|(path, _)| documents.iter().any(|document| document.path() == *path));
    let mut pending: Vec<(Span, f64)> = seeds
        .filter_map(|(path, mark)| Some((project.document(path)?.span(mark.range.clone()), mark.weight)))
        .collect();
    let mut reached: BTreeMap<(&str, usize, usize), f64> = BTreeMap::new();
    for _ in 0..MAX_STEPS {
        let strongest = (0..pending.len()).max_by(|&one, &other| pending[one].1.total_cmp(&pending[other].1));
        let Some((span, weight)) = strongest.map(|at| pending.swap_remove(at)) else { break };
        for name in names_in(span) {
            let all = definitions.get(name.text()).map_or(&[][..], Vec::as_slice);
            let visible: Vec<&Definition> = all.iter().filter(|definition| definition.is_visible_from(name)).collect();
            for Definition { body, .. } in &visible {
                let weight = weight * DECAY * dilution(*body) / (visible.len() as f64 / 2.0).max(1.0).sqrt();
                let best = reached.entry((body.path(), body.start, body.end)).or_default();
                if weight >= MIN_WEIGHT && weight > *best && !span.contains(*body) {
                    *best = weight;
                    let reason = format!("gives `{name}` to {}:{}", name.path(), name.line_number());
                    suspicion.mark(Signal::Reach, *body, weight, reason);
                    pending.push((*body, weight));
                }
            }
        }
    }
}

struct Definition<'a> {
    body: Span<'a>,
    /// The function that it is local to.
    scope: Option<Span<'a>>,
}

impl Definition<'_> {
    fn is_visible_from(&self, name: Span) -> bool {
        self.scope.is_none_or(|scope| scope.contains(name))
    }
}

/// The most suspect files, and the files that they name in imports and template calls.
fn neighbourhood<'a>(project: &'a Project, suspicion: &Suspicion) -> Vec<&'a Document> {
    let marked = suspicion.files().into_iter().filter_map(|path| project.document(path));
    let mut documents: Vec<&Document> =
        marked.filter(|d| !d.is_style_sheet() && !d.is_data()).take(MAX_FILES / 2).collect();
    let mut by_stem: HashMap<&str, Vec<&Document>> = HashMap::new();
    for document in project.authored().filter(|document| !document.is_style_sheet() && !document.is_data()) {
        by_stem.entry(stem(document.path())).or_default().push(document);
    }
    let import = pattern!(r#"(?m)["']([\w./@~-]+\.\w+|\.[\w./-]+)["']|^\s*from [\w.]*?(\w+) import|import (\w+)"#);
    let mut next = 0;
    while next < documents.len() && documents.len() < MAX_FILES {
        for name in documents[next].whole().captures(import) {
            for named in by_stem.get(stem(name.text())).into_iter().flatten().take(3) {
                if documents.iter().all(|known| known.path() != named.path()) {
                    documents.push(named);
                }
            }
        }
        next += 1;
    }
    documents
}

fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default()
}

fn definitions<'a>(documents: &[&'a Document]) -> HashMap<&'a str, Vec<Definition<'a>>> {
    let mut definitions: HashMap<&str, Vec<Definition>> = HashMap::new();
    for document in documents {
        if document.is_markup() {
            let file_name = document.path().rsplit('/').next().unwrap_or_default();
            let name = file_name.strip_suffix(".vue").unwrap_or(file_name);
            definitions.entry(name).or_default().push(Definition { body: document.whole(), scope: None });
        }
        for (name, definition) in document.code().flat_map(defined_by) {
            definitions.entry(name).or_default().push(definition);
        }
    }
    definitions
}

fn defined_by<'a>(node: Node<'a>) -> Vec<(&'a str, Definition<'a>)> {
    if node.is_function() || node.kind.starts_with("class_de") {
        let name = node.function_name().map(|name| (name.text(), Definition { body: node.span(), scope: None }));
        return name.into_iter().collect();
    }
    let Some((target, _)) = node.assignment().filter(|(_, value)| !value.is_function()) else { return Vec::new() };
    if let Some((object, property)) = target.member() {
        let state = ["this", "self", "state"].contains(&object.text()).then_some(property);
        let name = state.or((property.text() == "value" && object.is_name()).then_some(object));
        return name.map(|name| (name.text(), Definition { body: node.span(), scope: None })).into_iter().collect();
    }
    let declares = node.kind == "variable_declarator" || node.is_python();
    let scope = node.function().filter(|_| declares).map(Node::span).or((!declares).then(|| node.document.whole()));
    let names = target.descendants().filter(|name| name.is_name());
    names.map(|name| (name.text(), Definition { body: node.span(), scope })).collect()
}

/// The words of the span that could name a definition or a template.
fn names_in(span: Span) -> Vec<Span> {
    let mut names = span.captures(pattern!(r"[\w-]+\.(?:html|ejs|njk|hbs)\b|[A-Za-z_$][\w$]*"));
    names.sort_by_key(|name| name.text());
    names.dedup_by_key(|name| name.text());
    names
}
