//! What a locator that found nothing may have meant.

use serde::Deserialize;

use super::obstruction::quoted;
use crate::data::journey::Locator;

const MOST: usize = 3;
const LEAST_LIKENESS: f64 = 0.55;

/// Something on the page: a role or another kind of thing, and its name.
#[derive(Debug, Deserialize)]
pub struct Candidate {
    kind: String,
    name: String,
}

pub fn near_misses(locator: &Locator, candidates: &[Candidate]) -> Vec<String> {
    let Locator { role, name, label, placeholder, text, test_id, css, .. } = locator;
    let wanted = [name, label, placeholder, text, test_id, css].into_iter().flatten().next();
    let wanted = wanted.map(|wanted| wanted.to_lowercase());
    let score = |candidate: &Candidate| {
        let alike = wanted.as_ref().map_or(0.0, |wanted| likeness(wanted, &candidate.name.to_lowercase()));
        // Anything in the right role is worth a mention, after the better matches.
        let has_role = role.as_ref() == Some(&candidate.kind);
        if has_role { (alike + 0.1).max(LEAST_LIKENESS + alike / 100.0) } else { alike }
    };
    let mut ranked: Vec<(f64, &Candidate)> = candidates.iter().map(|candidate| (score(candidate), candidate)).collect();
    ranked.retain(|(score, _)| *score >= LEAST_LIKENESS);
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut lines = Vec::new();
    for (_, candidate) in ranked {
        let line = sentence(candidate);
        if lines.len() < MOST && !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}

fn likeness(wanted: &str, found: &str) -> f64 {
    let (short, long) = if wanted.len() < found.len() { (wanted, found) } else { (found, wanted) };
    if short.is_empty() || long.len() > 2000 {
        return 0.0;
    }
    let contained = if short.len() >= 3 && long.contains(short) { 0.7 } else { 0.0 };
    // A misspelt phrase may be only a part of a longer text.
    let words: Vec<&str> = found.split(' ').collect();
    let phrases = words.windows(wanted.split(' ').count()).map(|words| words.join(" "));
    let partly = phrases.map(|phrase| strsim::sorensen_dice(wanted, &phrase) * 0.9).fold(contained, f64::max);
    strsim::normalized_damerau_levenshtein(wanted, found).max(partly)
}

fn sentence(Candidate { kind, name }: &Candidate) -> String {
    let article = match kind.as_str() {
        "text" | "test id" => "the",
        kind if kind.starts_with(['a', 'e', 'i', 'o']) => "an",
        _ => "a",
    };
    match name.as_str() {
        "" => format!("there is {article} {kind} with no name"),
        name => format!("there is {article} {kind} {}", quoted(name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(things: &[(&str, &str)]) -> Vec<Candidate> {
        things.iter().map(|(kind, name)| Candidate { kind: kind.to_string(), name: name.to_string() }).collect()
    }

    #[test]
    fn a_like_name_comes_before_the_same_role() {
        let locator = Locator { role: Some("button".into()), name: Some("Save".into()), ..Locator::default() };
        let page = page(&[("button", "Close"), ("heading", "Welcome"), ("link", "Save draft")]);
        assert_eq!(near_misses(&locator, &page), ["there is a link \"Save draft\"", "there is a button \"Close\""]);
    }

    #[test]
    fn a_misspelt_phrase_is_found_inside_a_longer_text() {
        let locator = Locator { text: Some("Order placed".into()), ..Locator::default() };
        let page = page(&[("text", "Order plased, and on its way"), ("text", "Home")]);
        assert_eq!(near_misses(&locator, &page), ["there is the text \"Order plased, and on its way\""]);
    }
}
