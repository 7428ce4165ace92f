//! Words on the page that are wrong.
//!
//! Writing the expected text somewhere always turns a journey green. So these rules only change text that the page
//! already shows, and only where the source itself suggests a slip. Numbers are never changed.

use super::prelude::*;
use crate::diagnose::symptom::Symptom;

functions! {
    Project: misspelling, copied_text;
}

/// The texts that failed steps did not find, and that the journey did not type.
fn absent_texts<'a>(facts: &Facts<'a>) -> Vec<(&'a Symptom<'a>, &'a str)> {
    let waiting = facts.symptoms.iter().filter(|it| !matches!(it.failed_action(), Some(Action::ExpectNoText(_))));
    let sought = waiting.flat_map(|symptom| symptom.sought_texts().into_iter().map(move |text| (symptom, text)));
    let is_typed =
        |symptom: &Symptom, text: &str| symptom.inputs().any(|it| !it.trim().is_empty() && it.contains(text));
    sought.filter(|(symptom, text)| !symptom.result.page_text.contains(text) && !is_typed(symptom, text)).collect()
}

/// Whether a place holds words for people, and not a name.
fn is_prose(place: Span) -> bool {
    let attributes = place.document.tag_at(place).into_iter().flat_map(Tag::attributes);
    let mut holders = attributes.filter(|it| it.whole.contains(place) && !it.is_code());
    place.document.node_at(place).is_none_or(|node| node.kind.contains("string") || node.kind == "jsx_text")
        && holders.all(|it| matches!(it.name.text(), "aria-label" | "placeholder" | "alt" | "title" | "value"))
}

fn misspelling(facts: &Facts) -> Vec<Offer> {
    let words_of = |text| pattern!(r"\w+").find_iter(text).map(|word| word.as_str()).collect::<Vec<_>>();
    let mut offers = Vec::new();
    for (Symptom { result, failure, .. }, text) in absent_texts(facts) {
        let sought = words_of(text);
        let shown = [&result.page_text, &result.title, &failure.accessibility_tree].map(|it| words_of(it)).concat();
        for window in shown.windows(sought.len().max(1)) {
            let differing: Vec<_> = window.iter().zip(&sought).filter(|(one, other)| one != other).collect();
            let [(wrong, right)] = differing[..] else { continue };
            let close =
                strsim::osa_distance(wrong, right) <= usize::from(right.len() > 3) + usize::from(right.len() > 7);
            let in_data = || facts.mentions(wrong).any(|place| place.document.is_data());
            if !close || format!("{wrong}{right}").contains(char::is_numeric) || in_data() {
                continue;
            }
            let is_slip = |line: &str| {
                // "1 item" for "2 items" is a wrong choice between two words that are both there.
                let is_choice = line.contains(&format!("{right}\"")) || words::stem(wrong) == words::stem(right);
                !is_choice || (sought.len() > 1 && line.contains(&window.join(" ")))
            };
            let places = facts.mentions(wrong).filter(|place| is_prose(*place) && is_slip(place.lines().text()));
            let why = format!("\"{wrong}\" is a misspelling of \"{right}\".");
            offers.extend(places.take(4).map(|place| Browser.offer(0.8, place.becomes(right), &why)));
        }
    }
    offers
}

fn copied_text(facts: &Facts) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (symptom, text) in absent_texts(facts) {
        let varies = text.contains(|letter: char| letter.is_numeric() || letter == '{');
        if varies || !facts.project.containing(text).is_empty() {
            continue;
        }
        let literals = facts.suspects.iter().flat_map(|document| {
            document.code().filter_map(Node::string).chain(document.tags().map(|tag| tag.content().trimmed()))
        });
        let is_shown = |it: &Span| (3..100).contains(&it.text().len()) && symptom.result.page_text.contains(it.text());
        for shown in literals.filter(is_shown) {
            let twice = facts.mentions(shown.text()).filter(|place| is_prose(*place)).count() > 1;
            let mut new_words = words::split(text);
            new_words.retain(|word| word.len() > 3 && !has_word(shown.text(), &[word]));
            if twice && has_word(&surroundings(shown), &new_words) && likeness(shown.text(), text) > 0.25 {
                let why =
                    format!("\"{shown}\" was copied from another place, where this one needs \"{}\".", brief(text));
                offers.push(Source.offer(0.8, shown.becomes(text), why));
            }
        }
    }
    offers
}

/// What says which case a text belongs to: its element, or its branch and its function's name.
fn surroundings(text: Span) -> String {
    let Some(node) = text.document.node_at(text) else { return text.lines().text().to_owned() };
    let branch = node.ancestors().find(|outer| {
        outer.is_function() || matches!(outer.kind, "if_statement" | "elif_clause" | "else_clause" | "switch_case")
    });
    format!("{} {}", node.owner(), branch.map_or(text.lines().text(), Node::text))
}
