//! Finds the tags in the source that wrote an element on the page, or that a locator was meant to find.

use super::symptom::locator_texts;
use crate::base::address::path_of;
use crate::data::evidence::Element;
use crate::data::journey::Locator;
use crate::source::reading::words::{self, can_render};
use crate::source::reading::{Document, Project, Tag};

/// How many files are scanned for one element.
const MAX_FILES: usize = 60;

/// The best matches, each with a certainty from 0 to 1.
pub fn tags_of<'a>(project: &'a Project, element: &Element) -> Vec<(Tag<'a>, f64)> {
    let values = element.attributes.values().flat_map(|value| value.split_whitespace());
    let opening = format!("<{}", element.tag);
    let needles: Vec<&str> = values.chain([element.text.trim(), &opening]).filter(|text| text.len() > 1).collect();
    let tags = likely_documents(project, &needles).into_iter().flat_map(Document::tags);
    best(tags.map(|tag| (tag, resemblance(tag, element))).collect())
}

/// For a locator that found nothing on the page.
pub fn tags_sought<'a>(project: &'a Project, locator: &Locator) -> Vec<(Tag<'a>, f64)> {
    let css = locator.css.as_deref().unwrap_or_default();
    let hooks: Vec<&str> = pattern!(r"[#.][\w-]+").find_iter(css).map(|hook| &hook.as_str()[1..]).collect();
    let needles: Vec<&str> = locator_texts(locator).chain(locator.test_id.as_deref()).chain(hooks.clone()).collect();
    let score = |tag: Tag| {
        let hooked = |hook: &&&str| tag.value("id") == Some(**hook) || tag.classes().any(|class| class == **hook);
        let named = |text: &&&str| {
            let short =
                tag.content().text().len() < 300 && tag.descendants().all(|t| !t.content().text().contains(**text));
            (short && tag.label().contains(**text)) || tag.attributes().any(|a| a.value.text() == **text)
        };
        (2 * hooks.iter().filter(hooked).count() + 2 * needles.iter().filter(named).count()) as f64
    };
    let tags = likely_documents(project, &needles).into_iter().flat_map(Document::tags);
    best(tags.map(|tag| (tag, score(tag))).collect())
}

/// The files that hold the most and the rarest of the needles.
fn likely_documents<'a>(project: &'a Project, needles: &[&str]) -> Vec<&'a Document> {
    let mut scores: std::collections::BTreeMap<&str, (&Document, f64)> = Default::default();
    for needle in needles.iter().take(12) {
        let holders = project.containing(needle);
        for document in &holders {
            scores.entry(document.path()).or_insert((document, 0.0)).1 += 1.0 / holders.len() as f64;
        }
    }
    let mut scores: Vec<_> = scores.into_values().collect();
    scores.sort_by(|one, other| other.1.total_cmp(&one.1));
    scores.into_iter().take(MAX_FILES).map(|(document, _)| document).collect()
}

fn best(mut scored: Vec<(Tag, f64)>) -> Vec<(Tag, f64)> {
    scored.sort_by(|one, other| other.1.total_cmp(&one.1));
    let top = scored.first().map_or(0.0, |(_, score)| *score);
    scored.retain(|(_, score)| *score >= 1.0 && *score > top - 1.0);
    scored.truncate(6);
    scored.into_iter().map(|(tag, score)| (tag, (0.5 + score / 8.0).min(1.0) * (1.0 - (top - score) * 0.6))).collect()
}

fn resemblance(tag: Tag, element: &Element) -> f64 {
    let component = tag.name().text().starts_with(char::is_uppercase) || tag.name().text().contains('-');
    if !tag.is(&element.tag) && !component {
        return 0.0;
    }
    let mut score = if component { -0.5 } else { 0.6 } + attribute_agreement(tag, element);
    if tag.content().text().len() < 400 && !element.text.trim().is_empty() {
        let (written, shown) = (tag.label(), words::collapse(&element.text));
        let fixed = words::skeleton(&written).chars().filter(|letter| letter.is_alphabetic()).count();
        score += match (can_render(&written.to_lowercase(), &shown.to_lowercase()), fixed) {
            (_, 0) => 0.0,
            (true, _) => 2.5,
            (false, _) => -1.0,
        };
    }
    for (written, seen) in tag.ancestors().zip(&element.ancestors).take(4) {
        if written.is(&seen.tag) {
            score += 0.2 + 0.3 * attribute_agreement(written, seen).clamp(-2.0, 3.0);
        }
    }
    let page = path_of(&element.url).trim_matches('/');
    let page = if page.is_empty() { "index." } else { page };
    score + if tag.document.path().contains(page) { 0.9 } else { 0.0 }
}

fn attribute_agreement(tag: Tag, element: &Element) -> f64 {
    let agreement = tag.attributes().filter(|attribute| !attribute.is_code()).map(|attribute| {
        let name = attribute.html_name().to_lowercase();
        let seen = element.attributes.get(if name == "to" { "href" } else { &name });
        let written = attribute.value.text();
        match (name.as_str(), seen) {
            ("class", Some(seen)) => {
                let shared = tag.classes().filter(|class| seen.split_whitespace().any(|seen| seen == *class)).count();
                if shared == 0 && attribute.is_fixed() { -1.0 } else { shared.min(2) as f64 }
            }
            (_, Some(seen)) if written == seen => match name.as_str() {
                "id" | "data-testid" => 3.0,
                "type" | "required" | "method" => 0.5,
                _ => 1.5,
            },
            (_, Some(seen)) if can_render(written, seen) => 0.8,
            ("id" | "name" | "href" | "type" | "class" | "action", _) if attribute.is_fixed() => -2.0,
            _ => 0.0,
        }
    });
    agreement.sum()
}
