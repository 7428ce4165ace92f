//! Two places that disagree on a key can be made to agree at either end, and the journeys pass both ways.
//!
//! Only one way is right if a third place has the key too, so each such edit gets its mirror image as a rival.

use std::collections::HashMap;

use super::candidate::Candidate;
use super::facts::Facts;
use super::rewrite::Rewritable;
use crate::source::reading::Span;

/// Adds the mirror images, and lowers the edits that would leave a key with no partner.
pub fn add_to(candidates: &mut Vec<Candidate>, facts: &Facts) {
    let mut places: HashMap<&str, Vec<Span>> = HashMap::new();
    for node in facts.related.iter().flat_map(|document| document.code()) {
        if let (Some(key), Some((_, 0))) = (node.string(), node.passed_to()) {
            places.entry(key.text()).or_default().push(key);
        }
    }
    let mut mirrors = Vec::new();
    for candidate in candidates.iter_mut() {
        let [change] = &candidate.rewrite.0[..] else { continue };
        let (Some(shared), Some([lone])) = (places.get(&*change.old), places.get(&*change.new).map(Vec::as_slice))
        else {
            continue;
        };
        let changes_one = shared.iter().any(|key| key.path() == change.path && key.range() == change.range);
        if changes_one && shared.len() > 1 && lone.document.editable {
            let why = format!("The key `{lone}` is used once, where other places use `{}`.", change.old);
            mirrors.push(Candidate { rewrite: lone.becomes(&change.old), why, ..candidate.clone() });
            candidate.score *= if shared.len() == 2 { 0.5 } else { 1.0 };
        }
    }
    candidates.extend(mirrors);
}
