//! Caches and copied environments can serve old code without a word. Then a green journey says nothing of the patch.

use anyhow::Result;

use super::Definition;
use crate::gate::ChangedFile;
use crate::proof::Claim;
use crate::proof::findings::Findings;
use crate::proof::inquiry::Inquiry;
use crate::proof::words::file_name;

pub const PROBE: Definition = Definition {
    name: "patched-code",
    description: "Checked that the patched files are what the candidate ran.",
    run: |inquiry| Box::pin(run(inquiry)),
};

/// The most addresses that are asked for one file's text.
const MOST_ASKED: usize = 6;

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let Claim { lab, candidate, .. } = inquiry.claim;
    let patch = candidate.patch();
    let mut faults = Vec::new();
    for overwrite in patch.overwrites() {
        let held = candidate.read(&overwrite.path).await?;
        if held != overwrite.bytes && held == lab.baseline().read(&overwrite.path).await? {
            faults.push(format!(
                "The candidate has the unpatched {}: its build or start writes it anew.",
                overwrite.path
            ));
        }
    }
    let mut evidence = Vec::new();
    for file in patch.files() {
        if inquiry.execution().await.loaded(&file.after.path) {
            evidence.push(format!("The browser compiled the patched text of {}.", file.after.path));
        } else if let Some(url) = serving(inquiry, file).await {
            evidence.push(format!("The candidate serves the patched text of {} at {url}.", file.after.path));
        }
    }
    if evidence.len() < patch.files().len() && faults.is_empty() {
        match control(inquiry).await? {
            Ok(sentence) => evidence.push(sentence),
            Err(fault) => faults.push(fault),
        }
    }
    let mut findings = Findings::passing(evidence.join(" "));
    for fault in faults {
        findings.refuse(false, fault);
    }
    Ok(findings)
}

/// An address at which the candidate answers with the file's new text, and the baseline does not.
async fn serving(inquiry: &Inquiry<'_>, file: &ChangedFile) -> Option<String> {
    let marker = marker(file)?;
    let has_marker = |body: Option<Vec<u8>>| body.is_some_and(|body| String::from_utf8_lossy(&body).contains(marker));
    for url in likely_addresses(inquiry, file) {
        if has_marker(inquiry.candidate().fetch(url).await) && !has_marker(inquiry.baseline().fetch(url).await) {
            return Some(url.to_owned());
        }
    }
    None
}

fn likely_addresses<'a>(inquiry: &'a Inquiry, file: &ChangedFile) -> Vec<&'a str> {
    let name = file_name(&file.after.path);
    let is_markup = file.after.language.is_markup();
    let requests = inquiry.repaired().into_iter().flat_map(|repaired| &repaired.pair.after.requests);
    let mut urls: Vec<&str> = Vec::new();
    for request in requests.filter(|it| it.method == "GET" && it.status == Some(200) && it.url.starts_with('/')) {
        let is_likely = request.url.contains(name) || is_markup && request.resource == "document";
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

/// Code on the server cannot be seen from outside. But if a copy that is just as fresh and lacks only the patch is
/// red, the patch is what made the difference.
async fn control(inquiry: &Inquiry<'_>) -> Result<Result<String, String>> {
    let Ok(fresh) = inquiry.claim.lab.historical(&[]).await? else {
        return Ok(Err(
            "A fresh copy without the patch did not start, so nothing shows that the patch is what ran.".into()
        ));
    };
    Ok(if inquiry.run_targets(&fresh).await?.iter().all(|result| result.passed) {
        Err("A freshly started copy passes without the patch too, so the patch is not what turns the journeys green."
            .into())
    } else {
        Ok("A copy that was started in the same way without the patch still fails, so the patched code is what ran."
            .into())
    })
}
