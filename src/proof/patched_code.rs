//! Caches and copied environments can serve old code without a word. Then a green journey says nothing of the patch.

use anyhow::Result;

use super::{Claim, repeats};
use crate::coverage::Coverage;
use crate::experiment::{Objection, Report};
use crate::gate::ChangedFile;
use crate::trial;

/// The most addresses that are asked for one file's text.
const MOST_ASKED: usize = 6;

pub async fn check(claim: &Claim<'_>, coverage: &Coverage) -> Result<Report> {
    let Claim { lab, candidate, .. } = claim;
    let mut report = Report::default();
    for overwrite in candidate.patch().overwrites() {
        let held = candidate.read(&overwrite.path).await?;
        if held != overwrite.bytes && held == lab.baseline().read(&overwrite.path).await? {
            let path = overwrite.path;
            return Ok(refusal(format!("The candidate has the unpatched {path}: its build or start writes it anew.")));
        }
    }
    for file in candidate.patch().files() {
        if coverage.loaded(&file.after.path) {
            report.tried.push(format!("the patched text of {} was compiled", file.after.path));
        } else if let Some(url) = serving(claim, file).await {
            report.tried.push(format!("the patched text of {} is served at {url}", file.after.path));
        }
    }
    if report.tried.len() == candidate.patch().overwrites().len() {
        return Ok(report);
    }
    // Some code cannot be seen. But if a copy that is just as fresh and lacks only the patch is red, the patch is what
    // made the difference.
    let results = match lab.historical(&[]).await? {
        Ok(fresh) => repeats::run_targets(claim, &fresh).await?,
        Err(failure) => return Ok(unknown(&trial::describe(&failure))),
    };
    if let Some(why) = trial::first_unknown(&results) {
        return Ok(unknown(why));
    }
    if results.iter().all(|result| result.passed) {
        let reason =
            "A freshly started copy passes without the patch too, so the patch is not what turns the journeys green.";
        return Ok(refusal(reason.into()));
    }
    report.tried.push("a copy that was started in the same way without the patch still fails".into());
    Ok(report)
}

fn refusal(reason: String) -> Report {
    Report {
        objections: vec![Objection { reason, is_hidden: false, formerly: &[], witness: None }],
        ..Report::default()
    }
}

fn unknown(why: &str) -> Report {
    Report { unknown: Some(format!("A fresh copy without the patch could not be run: {why}")), ..Report::default() }
}

/// An address at which the candidate answers with the file's new text, and the baseline does not.
async fn serving<'a>(claim: &Claim<'a>, file: &ChangedFile) -> Option<&'a str> {
    let marker = marker(file)?;
    let has_marker = |body: Vec<u8>| String::from_utf8_lossy(&body).contains(marker);
    for url in likely_addresses(claim, file) {
        let is_served = claim.candidate.fetch(url).await.is_some_and(has_marker);
        if is_served && claim.lab.baseline().fetch(url).await.is_some_and(|body| !has_marker(body)) {
            return Some(url);
        }
    }
    None
}

fn likely_addresses<'a>(claim: &Claim<'a>, file: &ChangedFile) -> Vec<&'a str> {
    let name = file.after.path.rsplit('/').next().unwrap_or_default();
    let repaired = claim.first_run.iter().filter(|result| claim.targets.contains(&result.name));
    let requests = repaired.flat_map(|result| &result.requests);
    let mut urls: Vec<&str> = Vec::new();
    for request in requests.filter(|it| it.method == "GET" && it.status == Some(200) && it.url.starts_with('/')) {
        let is_likely = request.url.contains(name) || file.after.language.is_markup() && request.resource == "document";
        if is_likely && !urls.contains(&request.url.as_str()) {
            urls.push(&request.url);
        }
    }
    urls.sort_by_key(|url| !url.contains(name));
    urls.truncate(MOST_ASKED);
    urls
}

/// A short stretch around a changed place that the file did not have before.
fn marker(file: &ChangedFile) -> Option<&str> {
    let text = &file.after.text;
    let stretches = [8, 24, 80].into_iter().flat_map(|context| {
        file.places.iter().map(move |place| {
            let start = text.floor_char_boundary(place.added.start.saturating_sub(context));
            &text[start..text.ceil_char_boundary(place.added.end + context)]
        })
    });
    stretches.into_iter().find(|stretch| !file.before.text.contains(stretch))
}
