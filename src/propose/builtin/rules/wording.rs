//! Words on the page that are wrong.
//!
//! Writing the expected text somewhere always turns a journey green. So these rules only change text that the page
//! already shows, and only where the source itself suggests a slip. Numbers are never changed.

use super::prelude::*;
use crate::diagnose::symptom::Symptom;

pub const RULES: &[Rule] = &[Rule::Scene("misspelling", misspelling), Rule::Scene("copied-text", copied_text)];

/// The texts that failed steps did not find, and that neither the journey typed nor the project holds.
fn absent_texts<'a>(scene: &Scene<'a>) -> Vec<(&'a Symptom<'a>, &'a str)> {
    let waiting =
        scene.symptoms.iter().filter(|symptom| !matches!(symptom.failed_action(), Some(Action::ExpectNoText(_))));
    let sought = waiting.flat_map(|symptom| symptom.sought_texts().into_iter().map(move |text| (symptom, text)));
    sought
        .filter(|(symptom, text)| {
            !symptom.result.page_text.contains(text)
                && symptom.inputs().all(|input| input.trim().is_empty() || !input.contains(text))
        })
        .collect()
}

fn is_prose(place: Span) -> bool {
    let in_name = || {
        place.document.tag_at(place).is_some_and(|tag| {
            tag.attributes().any(|it| {
                it.whole.contains(place)
                    && !it.is_code()
                    && !listed(it.name.text(), "aria-label placeholder alt title value")
            })
        })
    };
    place.document.node_at(place).is_none_or(|node| node.kind.contains("string") || node.kind == "jsx_text")
        && !in_name()
}

/// The page shows the expected text but for a letter or two in one word.
fn misspelling(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    let words_of = |text| pattern!(r"\w+").find_iter(text).map(|word| word.as_str()).collect::<Vec<_>>();
    for (symptom, text) in absent_texts(scene) {
        let sought = words_of(text);
        let shown = [&symptom.result.page_text, &symptom.result.title, &symptom.failure.accessibility_tree]
            .map(|text| words_of(text))
            .concat();
        for window in shown.windows(sought.len().max(1)) {
            let differing: Vec<_> = window.iter().zip(&sought).filter(|(one, other)| one != other).collect();
            let [(wrong, right)] = differing[..] else { continue };
            let close =
                strsim::osa_distance(wrong, right) <= usize::from(right.len() > 3) + usize::from(right.len() > 7);
            let in_data = || scene.mentions(wrong).any(|place| place.document.is_data());
            if !close || format!("{wrong}{right}").contains(|letter: char| letter.is_numeric()) || in_data() {
                continue;
            }
            // "1 item" for "2 items" is a wrong choice between two words that are both there.
            let places = scene.mentions(wrong).filter(|place| {
                is_prose(*place)
                    && !place.lines().text().contains(&format!("{right}\""))
                    && words::stem(wrong) != words::stem(right)
                    || sought.len() > 1 && is_prose(*place) && place.lines().text().contains(&window.join(" "))
            });
            for place in places.take(4) {
                found.observed(0.8, place.becomes(right), format!("\"{wrong}\" is a misspelling of \"{right}\"."));
            }
        }
    }
    None
}

/// A message or label was copied from elsewhere and not adapted, and the code around it speaks of the expected one.
fn copied_text(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    for (symptom, text) in absent_texts(scene) {
        let varies = text.contains(|letter: char| letter.is_numeric() || letter == '{');
        if varies || !scene.project.containing(text).is_empty() {
            continue;
        }
        let literals = scene.suspects.iter().flat_map(|document| {
            document.code().filter_map(Node::string).chain(document.tags().map(|tag| tag.content().trimmed()))
        });
        for shown in
            literals.filter(|it| (3..100).contains(&it.text().len()) && symptom.result.page_text.contains(it.text()))
        {
            let twice = scene.mentions(shown.text()).filter(|place| is_prose(*place)).count() > 1;
            let new_words: Vec<String> =
                words::split(text).into_iter().filter(|word| word.len() > 3 && !any_of(shown.text(), word)).collect();
            if twice && any_of(&surroundings(shown), &new_words.join(" ")) && likeness(shown.text(), text) > 0.25 {
                let why =
                    format!("\"{shown}\" was copied from another place, where this one needs \"{}\".", brief(text));
                found.supported(0.8, shown.becomes(text), why);
            }
        }
    }
    None
}

/// What says which case a text belongs to: its element, or its branch and its function's name.
fn surroundings(text: Span) -> String {
    let Some(node) = text.document.node_at(text) else { return text.lines().text().to_owned() };
    let branch = node
        .ancestors()
        .find(|outer| outer.is_function() || listed(outer.kind, "if_statement elif_clause else_clause switch_case"));
    format!("{} {}", node.owner(), branch.map_or(text.lines().text(), Node::text))
}
