//! The pictures that a person looks at first: the page before, after, and both side by side.

use anyhow::Result;

use crate::base::picture;
use crate::browser::{Pictures, RunOptions};
use crate::data::evidence::JourneyResult;
use crate::data::journey::{Action, Journey};
use crate::data::record::Event;
use crate::ledger::Ledger;
use crate::proof::Claim;
use crate::trial::Subject;

pub const BASELINE: &str = "baseline.png";
const CANDIDATE: &str = "candidate.png";
const BEFORE_AFTER: &str = "before_after.png";

/// Saves the page where the first of `targets` failed, or else where any journey ended.
pub async fn save_baseline_picture(
    ledger: &Ledger,
    subject: &Subject,
    options: &RunOptions,
    results: &[JourneyResult],
    targets: &[String],
) -> Result<()> {
    if !ledger.has(|event| matches!(event, Event::FileSaved { file, .. } if file == BASELINE))
        && let Some(png) = picture_of(subject, options, shown(results, targets)).await?
    {
        ledger.save(BASELINE, &png)?;
    }
    Ok(())
}

/// Saves the page where the same journey now ends, and the two side by side.
pub async fn save_comparison(claim: &Claim<'_>) -> Result<()> {
    let Claim { ledger, baseline, first_run, .. } = claim;
    let name = shown(baseline, claim.targets).map(|result| &result.name);
    let now = first_run.iter().find(|result| Some(&result.name) == name);
    let Some(after) = picture_of(claim.candidate, &claim.lab.options(), now).await? else { return Ok(()) };
    ledger.save(CANDIDATE, &after)?;
    if let Ok(before) = std::fs::read(ledger.folder().join(BASELINE)) {
        let label = |side: &str, results: &[JourneyResult]| {
            format!("{side}  {}/{} journeys pass", results.iter().filter(|result| result.passed).count(), results.len())
        };
        let labels = [label("BEFORE", baseline), label("AFTER", first_run)];
        ledger.save(BEFORE_AFTER, &picture::before_after(&before, &labels[0], &after, &labels[1])?)?;
    }
    Ok(())
}

fn shown<'a>(results: &'a [JourneyResult], targets: &[String]) -> Option<&'a JourneyResult> {
    let pictured = results.iter().filter(|result| result.picture.is_some());
    pictured.min_by_key(|result| (!targets.contains(&result.name), result.hidden, result.passed))
}

/// A suite that is run by a command leaves no picture, so the home page stands in.
async fn picture_of(
    subject: &Subject,
    options: &RunOptions,
    result: Option<&JourneyResult>,
) -> Result<Option<Vec<u8>>> {
    let picture = match result.and_then(|result| result.picture.clone()) {
        Some(picture) => Some(picture),
        None => {
            let home = Journey::new("home", [Action::Goto(String::new())]);
            subject.run(&home, &RunOptions { pictures: Pictures::AtEnd, ..options.clone() }).await?.picture
        }
    };
    Ok(picture.map(|picture| picture.png.to_vec()))
}
