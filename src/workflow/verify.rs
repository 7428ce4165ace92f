//! `verify`: the same gate and proof for anyone's patch.

use anyhow::Result;

use super::detect::Detected;
use super::{Conclusion, Run};
use crate::base::redact;
use crate::data::patch::{Proposal, Proposer};
use crate::gate;
use crate::proof::Proof;
use crate::referee::{self, Accepted, Detection, Referee, Ruling};
use crate::source::Source;

/// The run's copy of the diff, as it was handed in.
pub const SUBMITTED_FILE: &str = "submitted.diff";

pub async fn verify(run: &Run, diff: &[u8]) -> Result<Conclusion> {
    let Run { config, ledger, .. } = run;
    config.require_allowlist()?;
    let base = run.base_commit()?;
    let source = Source::load(config)?;
    let edits = gate::read_diff(config, &source, diff)?;
    let is_gated = edits.as_ref().is_ok_and(|edits| gate::judge(config, &source, edits).is_ok());
    match crate::base::input::decode(diff) {
        Ok(text) if redact::holds_secret(&text) => ledger.save(SUBMITTED_FILE, redact::text(&text).as_bytes())?,
        _ => ledger.save(SUBMITTED_FILE, diff)?,
    };

    let lab = run.open_lab().await?;
    referee::close_open_attempt(ledger)?;
    if let Some(proof) = Proof::from_ledger(ledger) {
        return run.conclude(&proof);
    }
    let detection = match run.detect(&lab).await? {
        Detected::Failures(detection) => detection,
        // The gate's refusal stands whatever the journeys say.
        _ if !is_gated => Detection::default(),
        Detected::Unsteady(why) => return Ok(Conclusion::inconclusive(why)),
        Detected::NothingFails => {
            let why = "No journey fails without the patch, so there is nothing red to prove it against.";
            return Ok(Conclusion::inconclusive(why));
        }
    };

    let history = run.history(&lab, &detection, &source, base.as_deref());
    let referee = Referee::new(&lab, ledger, &detection, &source, &history);
    let proposal = Proposal {
        proposer: Proposer::Patch,
        rests_on_guess: run.plan.patch_is_guess,
        root_cause: symptom(&detection),
        ..Proposal::default()
    };
    let ruling = match edits {
        Ok(edits) => referee.submit(Proposal { edits, ..proposal }).await?,
        Err(refusal) => referee.refuse(proposal, refusal)?,
    };
    match (referee.into_accepted(), ruling) {
        (Some(Accepted::Proved(proof)), _) => run.conclude(&proof),
        (_, Ruling::Rejected { feedback }) => Ok(run.unsettled().unwrap_or(Conclusion::rejected(feedback))),
        (_, Ruling::Accepted) => unreachable!("this referee accepts only a proved patch"),
    }
}

/// A diff names no cause, so the report gives what the browser saw.
fn symptom(detection: &Detection) -> String {
    let failed = detection.results.iter().filter(|result| detection.targets.contains(&result.name));
    let first = failed.filter_map(|result| Some((result, result.failure.as_ref()?))).min_by_key(|(it, _)| it.hidden);
    match first {
        Some((result, failure)) if !result.hidden => {
            format!("Without the patch, {} fails: {}", result.name, failure.message)
        }
        _ => "Without the patch, a hidden journey fails.".to_owned(),
    }
}
