//! A page that keeps drawing itself again shows the right thing sooner or later, and floods its server meanwhile.

use std::collections::BTreeMap;

use super::Definition;
use crate::data::evidence::JourneyResult;
use crate::proof::findings::Findings;
use crate::proof::inquiry::Pair;

pub const PROBE: Definition = Definition {
    name: "runaway",
    description: "Counted how often the page repeats a request while the user does nothing, before and after.",
    run: |inquiry| Box::pin(async { Ok(judge(&inquiry.pairs)) }),
};

/// Retries and a few components that each load the same data stay below this.
const FLOOD: usize = 10;

fn judge(pairs: &[Pair]) -> Findings {
    let Some(usual) = pairs.iter().map(|pair| most_repeated(pair.before).map_or(0, |(_, count)| count)).max() else {
        return Findings::not_applicable("No journey has page evidence.");
    };
    let mut findings = Findings::passing("No request is repeated far more often than before.");
    let repeats = pairs.iter().filter_map(|pair| Some((pair, most_repeated(pair.after)?)));
    if let Some((pair, (request, count))) = repeats.max_by_key(|(_, (_, count))| *count)
        && count >= FLOOD.max(4 * usual)
    {
        let name = &pair.journey.name;
        findings.doubt(format!("With the patch, {name} sends {request} {count} times in one step. It may be a loop."));
    }
    findings
}

/// The same request by a script, with the same body, during one step.
fn most_repeated(result: &JourneyResult) -> Option<(String, usize)> {
    let mut counts = BTreeMap::new();
    for request in result.requests.iter().filter(|it| matches!(it.resource.as_str(), "fetch" | "xhr" | "document")) {
        *counts.entry((request.step, &request.method, &request.url, &request.body)).or_insert(0) += 1;
    }
    let ((_, method, url, _), count) = counts.into_iter().max_by_key(|(_, count)| *count)?;
    Some((format!("{method} {url}"), count))
}
