//! The source of the elements that a journey acted on or expected, and the code that refers to them.

use crate::data::evidence::Element;
use crate::data::journey::Action;
use crate::diagnose::element_source::{tags_of, tags_sought};
use crate::diagnose::suspicion::{Signal, Suspicion};
use crate::diagnose::symptom::Symptom;
use crate::source::reading::words::brief;
use crate::source::reading::{Project, Span};

/// A name with more mentions than this says nothing about any one of them.
const MAX_MENTIONS: usize = 25;

pub fn mark(project: &Project, symptom: &Symptom, suspicion: &mut Suspicion) {
    let name = &symptom.result.name;
    for (step, element) in symptom.elements() {
        let weight = symptom.recency(step);
        let verb = if symptom.actions.get(step).is_some_and(|action| action.acts()) { "acts on" } else { "expects" };
        let what = format!("the <{}> that step {} of {name} {verb}", element.tag, step + 1);
        mark_element(project, element, weight, &what, suspicion);
    }
    if let Some(obstacle) = &symptom.failure.obstacle {
        mark_element(
            project,
            obstacle,
            1.0,
            &format!("the <{}> that is in the way in {name}", obstacle.tag),
            suspicion,
        );
    }
    if let Some(field) = &symptom.failure.refused_field {
        let field = Element { text: String::new(), ..field.clone() };
        let what = format!("the field that the browser refuses in {name}");
        mark_element(project, &field, 1.2, &what, suspicion);
    }
    let Some(locator) = symptom.failed_action().and_then(Action::target) else { return };
    if symptom.elements().all(|(step, _)| step != symptom.failure.step) {
        for (tag, certainty) in tags_sought(project, locator) {
            suspicion.mark(Signal::Element, tag.open(), 0.55 * certainty, format!("{name} looks for this element"));
        }
    }
    for hook in pattern!(r"[#.]([\w-]+)").captures_iter(locator.css.as_deref().unwrap_or_default()) {
        mark_mentions(project, &hook[1], 0.5, &format!("the element that {name} looks for"), suspicion);
    }
}

fn mark_element(project: &Project, element: &Element, weight: f64, what: &str, suspicion: &mut Suspicion) {
    for (tag, certainty) in tags_of(project, element) {
        let weight = weight * certainty;
        suspicion.mark(Signal::Element, tag.open(), 0.75 * weight, format!("writes {what}"));
        if let Some(form) = tag.form() {
            suspicion.mark(Signal::Element, form.open(), 0.65 * weight, format!("is the form of {what}"));
            suspicion.mark(Signal::Element, form.whole(), 0.35 * weight, format!("is in the form of {what}"));
        }
        if let Some(parent) = tag.ancestors().next() {
            suspicion.mark(Signal::Element, parent.open(), 0.3 * weight, format!("holds {what}"));
        }
    }
    for (distance, holder) in std::iter::once(element).chain(&element.ancestors).take(3).enumerate() {
        let hooks = ["id", "class", "name"].into_iter().filter_map(|name| holder.attributes.get(name));
        for hook in hooks.flat_map(|value| value.split_whitespace()).take(4) {
            mark_mentions(project, hook, 0.5 * weight * 0.7_f64.powi(distance as i32), what, suspicion);
        }
    }
}

/// Marks the lines that use an id, a class or a field's name in a string or a selector.
pub fn mark_mentions(project: &Project, hook: &str, weight: f64, what: &str, suspicion: &mut Suspicion) {
    let is_reference = |span: &Span| {
        let styled = span.document.is_style_sheet() && span.preceding().ends_with(['#', '.']);
        let quoted = span.preceding().trim_end_matches(['#', '.']).ends_with(['"', '\'', '`', ' '])
            && !span.preceding().ends_with(' ');
        (styled || quoted) && !span.following().starts_with('-') && !span.document.is_data()
    };
    let mentions = project.containing(hook).into_iter().flat_map(|document| document.mentions(hook));
    let mentions: Vec<Span> = mentions.filter(is_reference).take(MAX_MENTIONS + 1).collect();
    if mentions.len() <= MAX_MENTIONS {
        let weight = weight / (mentions.len() as f64 / 4.0).max(1.0).sqrt();
        for mention in mentions {
            suspicion.mark(Signal::Element, mention.lines(), weight, format!("refers by `{}` to {what}", brief(hook)));
        }
    }
}
