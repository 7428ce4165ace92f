//! `verify`: the same gate and proof for anyone's patch, or for the working tree.

use std::sync::Arc;

use anyhow::Result;

use super::detect::Detected;
use super::session::Session;
use super::tree::{Checkout, Since, WorkingTree};
use super::{Conclusion, Finished, Plan, Run};
use crate::base::error::usage;
use crate::base::redact;
use crate::data::journey::Suite;
use crate::data::patch::Proposal;
use crate::data::settings::Settings;
use crate::gate::{self, GatedPatch};
use crate::proof::Proof;
use crate::referee::{self, Accepted, ChangeVerdict, Detection, Referee, Ruling};
use crate::source::Source;
use crate::trial::Lab;

/// The run's copy of the diff, as it was handed in.
pub const SUBMITTED_FILE: &str = "submitted.diff";

pub async fn verify(run: &Run, diff: &[u8]) -> Result<Conclusion> {
    let Run { config, ledger, .. } = run;
    config.require_allowlist()?;
    let base = run.base_commit()?;
    let source = Source::load(config)?;
    let (edits, gated) = gate::judge_diff(config, &source, diff)?;
    match crate::base::input::decode(diff) {
        Ok(text) if redact::holds_secret(&text) => ledger.save(SUBMITTED_FILE, redact::text(&text).as_bytes())?,
        _ => ledger.save(SUBMITTED_FILE, diff)?,
    };
    let proposal = Proposal { rests_on_guess: run.plan.patch_is_guess, edits, ..Proposal::default() };
    referee::close_open_attempt(ledger)?;
    let patch = match gated {
        Ok(patch) => patch,
        Err(refusal) => return Ok(Conclusion::rejected(referee::refuse_at_once(ledger, proposal, refusal)?)),
    };

    let (journeys, tests): (Vec<_>, Vec<_>) = patch.tests().into_iter().partition(|it| it.path.ends_with(".toml"));
    let edits = if tests.is_empty() { tests } else { [tests, patch.overwrites()].concat() };
    let lab = match run.open_lab_with_tests(&Suite::load_with(config, &journeys)?, edits).await? {
        Ok(lab) => lab,
        Err(why) => return Ok(Conclusion::rejected(why)),
    };
    if let Some(proof) = Proof::from_ledger(ledger) {
        return run.conclude(&proof);
    }
    let detection = match run.detect(&lab).await? {
        Detected::Unsteady(why) => return Ok(Conclusion::inconclusive(why)),
        Detected::Steady(detection) => detection,
    };
    run.weigh_edited_tests(&lab, &detection.results)?;
    if detection.targets.is_empty() {
        let why = "No journey fails without the patch, so there is nothing red to prove it against.";
        return Ok(Conclusion::inconclusive(why));
    }

    let asked = asked_of_history(&lab, &detection);
    let history = run.history(&lab, &detection.results, &asked, &source, base.as_deref());
    let referee = Referee::new(&lab, ledger, &detection, &source, &history);
    let ruling = referee.submit_gated(Proposal { root_cause: symptom(&detection), ..proposal }, Ok(patch)).await?;
    match (referee.into_accepted(), ruling) {
        (Some(Accepted::Proved(proof)), _) => run.conclude(&proof),
        (_, Ruling::Rejected { feedback }) => Ok(run.unsettled().unwrap_or(Conclusion::rejected(feedback))),
        (_, Ruling::Accepted) => unreachable!("this referee accepts only a proved patch"),
    }
}

/// Judges the working tree as it is now, in a run on the project as it was.
pub async fn verify_tree(session: Session, plan: Plan, since: Since) -> Result<Finished> {
    let tree = Arc::new(WorkingTree::read(&session, since, &plan.settings)?);
    // Memory holds edits that can be made again, which a whole working tree is not.
    let settings = Settings { no_memory: true, ..plan.settings };
    let plan = Plan { command: "verify", settings, tree: Some(tree.clone()), journeys_optional: true, ..plan };
    let story = async |run: &Run| {
        tree.notices.iter().for_each(|notice| run.ledger.warn(notice));
        let conclusion = Box::pin(judge(run, &tree)).await?;
        if tree.since.tree_sha256(&run.plan.settings).ok() != tree.sha256 {
            run.ledger.warn("Files changed during the run. The verdict is of the working tree as it was at the start.");
        }
        Ok(conclusion)
    };
    session.execute(plan, story).await
}

async fn judge(run: &Run, tree: &WorkingTree) -> Result<Conclusion> {
    let Run { config, ledger, .. } = run;
    let (base, source) = (run.base_commit()?, Source::load(config)?);
    let patch = match gate::judge_tree(config, &source, &tree.app, &tree.tests) {
        Ok((patch, notices)) => {
            notices.iter().for_each(|notice| ledger.warn(format!("Worth a look, by the rule {notice}")));
            patch
        }
        Err(refusal) => {
            return Ok(Conclusion::rejected(referee::refuse_at_once(ledger, Proposal::default(), refusal)?));
        }
    };
    let edits = if tree.touches_suites { [&tree.tests[..], &tree.app].concat() } else { Vec::new() };
    let opened = match &tree.journeys {
        Ok(journeys) => run.open_lab_with_tests(journeys, edits).await?,
        Err(why) => Err(format!("With the change, the journeys cannot be read: {why}")),
    };
    let mut lab = match opened {
        Ok(lab) => lab,
        Err(why) => return Ok(Conclusion::rejected(why)),
    };
    // `setup` has passed without the change, so a failure now is the change's doing.
    let _with_new_packages = match install_packages(run, tree, &patch, &mut lab).await {
        Ok(checkout) => checkout,
        Err(error) => return Ok(Conclusion::rejected(format!("The changed packages cannot be installed: {error:#}"))),
    };
    let detection = match run.detect(&lab).await? {
        Detected::Unsteady(why) => return Ok(Conclusion::inconclusive(why)),
        Detected::Steady(detection) if detection.results.is_empty() => {
            return Err(usage!("there are no journeys to judge the change by; `proofloop explore` writes some"));
        }
        Detected::Steady(detection) => detection,
    };
    run.weigh_edited_tests(&lab, &detection.results)?;

    let asked = asked_of_history(&lab, &detection);
    let history = run.history(&lab, &detection.results, &asked, &source, base.as_deref());
    let referee = Referee::new(&lab, ledger, &detection, &source, &history);
    let total = detection.results.len();
    Ok(
        match referee.judge_change(Proposal { root_cause: symptom(&detection), ..Proposal::default() }, &patch).await? {
            ChangeVerdict::Proved(proof) => run.conclude(&proof)?,
            ChangeVerdict::Harmless if tree.app.is_empty() => {
                Conclusion::healthy(format!("No file of the app has changed, and {total} of {total} journeys pass."))
            }
            ChangeVerdict::Harmless => Conclusion::healthy(format!(
                "Nothing got worse: {total} of {total} journeys pass before and after, and comparing the two copies showed \
             nothing broken. No journey was red before, so this does not prove that the change works."
            )),
            ChangeVerdict::StillRed(why) => Conclusion::failing(why),
            ChangeVerdict::Rejected(why) => Conclusion::rejected(why),
            ChangeVerdict::Inconclusive(why) => Conclusion::inconclusive(why),
        },
    )
}

/// Has `setup` run a second time if the change asks for other packages. The checkout must outlast the run.
async fn install_packages(
    run: &Run,
    tree: &WorkingTree,
    patch: &GatedPatch,
    lab: &mut Lab,
) -> Result<Option<Checkout>> {
    let lists: Vec<_> = patch.overwrites().into_iter().filter(|it| gate::declares_packages(&it.path)).collect();
    if lists.is_empty() || run.config.app.setup.is_none() {
        return Ok(None);
    }
    run.ledger.progress("installing the changed packages");
    let checkout = tree.since.check_out()?;
    checkout.write(&lists)?;
    let config = Arc::new(lab.config.moved_to(Some(checkout.path())));
    lab.install_packages(lists, config, &run.plan.settings, run.session.cleanup()).await?;
    Ok(Some(checkout))
}

/// A new test may be of something that never worked. That must not cost the old ones their reference.
fn asked_of_history(lab: &Lab, detection: &Detection) -> Vec<String> {
    let old: Vec<String> = detection.targets.iter().filter(|name| !lab.is_added(name)).cloned().collect();
    if old.is_empty() { detection.targets.clone() } else { old }
}

/// A diff names no cause, so the report gives what the browser saw.
fn symptom(detection: &Detection) -> String {
    let failed = detection.results.iter().filter(|result| detection.targets.contains(&result.name));
    let first = failed.filter_map(|result| Some((result, result.failure.as_ref()?))).min_by_key(|(it, _)| it.hidden);
    match first {
        Some((result, failure)) if !result.hidden => {
            format!("Without the patch, {} fails: {}", result.name, failure.message)
        }
        Some(_) => "Without the patch, a hidden journey fails.".to_owned(),
        None => String::new(),
    }
}
