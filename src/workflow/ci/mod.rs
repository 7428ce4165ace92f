//! The preview-deploy hook: checks a deploy, repairs what it shows broken, and tells the pull request.

mod base_tests;
mod deploy;
mod job;
mod preview;
mod pull;
mod target;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use url::Url;

use super::{Conclusion, Plan, Run};
use crate::base::error::{UsageError, usage};
use crate::base::text::{count, some_of};
use crate::data::config;
use crate::data::evidence::JourneyResult;
use crate::data::record::{Side, Status};
use crate::data::settings::Settings;
use crate::forge::{Pull, Vendor};
use crate::trial::Lab;
use crate::{git, report};
use base_tests::ACCEPTING_LABEL;
pub use base_tests::BaseTests;
use deploy::{Deploy, Trigger};
use preview::Answer;
use pull::Audience;

/// What the flags say. The rest comes from the event and the environment.
#[derive(Default)]
pub struct Request {
    pub url: Option<String>,
    pub commit: Option<String>,
    pub base: Option<String>,
    /// There is no deploy: work on the checkout alone.
    pub no_preview: bool,
    /// Check a production deploy too.
    pub production: bool,
    /// What the host calls this app.
    pub project: Option<String>,
    /// Take the config, journeys and tests of a pull request as it has them.
    pub accepts_tests: bool,
    pub wait: Duration,
}

/// Returns the exit code.
pub async fn run(request: Request, settings: Settings) -> Result<u8> {
    let outcome = hook(request, settings).await;
    outcome.inspect_err(|cause| job::end_without_run("error", &format!("Could not run: {cause:#}")))
}

async fn hook(request: Request, settings: Settings) -> Result<u8> {
    let mut deploy = match deploy::detect(&request, &crate::base::http::variable)? {
        Trigger::Deploy(deploy) => deploy,
        Trigger::Skip(why) => {
            job::skipped(&why, settings.json);
            return Ok(0);
        }
    };
    let config_file = config::locate(&settings)?;
    let project = config_file.parent().unwrap_or(Path::new("."));
    if let Some(deployed) = &deploy.project
        && let Some(why) = target::other_app(deployed, request.project.as_deref(), project)?
    {
        job::skipped(&why, settings.json);
        return Ok(0);
    }
    // The services take a whole hash only.
    let whole = |commit: String| git::resolve(project, &commit).unwrap_or(commit);
    deploy.commit = deploy.commit.map(whole).or_else(|| git::head(project));
    deploy.url.iter().for_each(preview::mask_passes);
    let vendor = Vendor::detect();
    let mut audience = Audience::find(vendor, &deploy, git::prefix(project)).await?;
    deploy.pull.clone_from(&audience.pull);

    let base = base(project, &request, &deploy);
    let is_accepted = |pull: &Pull| request.accepts_tests || pull.labels.iter().any(|label| label == ACCEPTING_LABEL);
    let base_tests = match (deploy.pull.as_ref().filter(|pull| !is_accepted(pull)), &base) {
        (None, _) => Ok(None),
        (Some(_), Ok(base)) => match BaseTests::find(&settings, base) {
            // The request may be the one that mends the base's config.
            Err(cause) if cause.is::<UsageError>() => Err(format!("{cause:#}")),
            found => Ok(found.context("cannot read the tests of the request's base")?),
        },
        (Some(_), Err(cause)) => Err(cause.to_string()),
    };
    let held_to = base_tests.clone().unwrap_or_default();
    let plan = Plan {
        command: "ci",
        // Memory knows a project by its place, which a checkout of the base does not share.
        settings: Settings { no_memory: settings.no_memory || held_to.is_some(), ..settings.clone() },
        base_tests: held_to,
        base: base.as_ref().ok().cloned(),
        url: deploy.url.clone(),
        journeys_optional: true,
        verified_exit_code: 1,
        ..Plan::default()
    };
    let tell = async |run: &Run| {
        match &base_tests {
            Ok(found) => found.iter().try_for_each(|tests| tests.record(run))?,
            Err(why) => {
                run.ledger.warn(format!("The request's own tests were used, since its base's cannot be: {why}"))
            }
        }
        story(run, project, &deploy, base, request.wait).await
    };
    let finished = super::execute(plan, tell).await?;

    audience.tell(&finished.report, project).await;
    report::print(&finished.folder, &finished.report, &settings);
    job::finish(&finished, &audience.context(), vendor, settings.json)?;
    Ok(finished.report.exit_code)
}

async fn story(run: &Run, project: &Path, deploy: &Deploy, base: Result<String>, wait: Duration) -> Result<Conclusion> {
    let wrong_checkout = wrong_checkout(project, deploy);
    if git::is_dirty(project).unwrap_or(false) {
        run.ledger
            .warn("Tracked files were changed after the checkout, so the sandbox's copy is not quite the commit.");
    }
    if run.suite.journeys.is_empty() && !run.config.journeys.has_suites() {
        if let Some(mismatch) = wrong_checkout {
            return Err(usage!("{mismatch}"));
        }
        let base =
            base.map_err(|cause| usage!("with no journeys, `ci` reviews the change against its base: {cause}"))?;
        return super::review::review(run, run.open_lab().await?, &base, run.config.require_allowlist().is_ok()).await;
    }
    match &deploy.url {
        Some(url) => check_preview(run, deploy, url, wrong_checkout, base, wait).await,
        None => match wrong_checkout {
            Some(mismatch) => Err(usage!("{mismatch}")),
            None if run.config.require_allowlist().is_err() => super::check(run).await,
            None => repair(run, &run.open_lab().await?, base).await,
        },
    }
}

async fn check_preview(
    run: &Run,
    deploy: &Deploy,
    url: &Url,
    wrong_checkout: Option<String>,
    base: Result<String>,
    wait: Duration,
) -> Result<Conclusion> {
    let from_fork = deploy.pull.as_ref().is_some_and(|pull| pull.from_fork);
    // A fork's preview runs a stranger's code, which would read any header that it is sent.
    let passes = if from_fork { Vec::new() } else { preview::protection_headers() };
    let answer = preview::await_ready(run, url, &passes, wait).await?;
    let results = run.check_live(url, &passes).await?;
    let failed: Vec<&JourneyResult> = results.iter().filter(|result| !result.passed).collect();
    if failed.is_empty() {
        if let Some(mismatch) = wrong_checkout {
            run.ledger.warn(format!("The journeys may be of another commit. {mismatch}"));
        }
        return Ok(Conclusion::healthy(format!("{0} of {0} journeys pass on the preview.", results.len())));
    }

    let failing = format!("{} of {} failed on the preview", failed.len(), count(results.len(), "journey"));
    let wall = match answer {
        Answer::Locked(sign) if failed.len() == results.len() => Some(sign),
        _ => None,
    };
    let unable = run.config.require_app().and_then(|()| run.config.require_allowlist()).err();
    // The lines after an error's first show its place in the config.
    let unable = unable.and_then(|cause| cause.to_string().lines().next().map(str::to_owned));
    if let Some(why) = wrong_checkout.or(unable) {
        if let Some(sign) = wall {
            bail!(preview::wall_message(&sign));
        }
        return Ok(Conclusion::failing(format!("{failing}, and no repair was tried. {why}")));
    }
    let lab = run.open_lab().await?;
    if let Some(sign) = wall
        && preview::is_open(&lab.baseline().url()).await
    {
        bail!(preview::wall_message(&sign));
    }
    if !reproduces(run, &lab, &failed).await? {
        let why = "a sandbox copy of the same commit passes them, so look at the deploy's build, settings or data";
        return Ok(Conclusion::failing(format!("{failing}. They fail only on the preview: {why}.")));
    }
    repair(run, &lab, base).await
}

async fn repair(run: &Run, lab: &Lab, base: Result<String>) -> Result<Conclusion> {
    let base = base.inspect_err(|cause| run.ledger.warn(format!("The repair cannot use history: {cause}"))).ok();
    let conclusion = run.repair(lab, base.as_deref(), None).await?;
    if conclusion.status() == Status::Healthy && run.plan.url.is_some() {
        let summary = "Journeys failed on the preview, but not every time on a sandbox copy of the same commit.";
        return Ok(Conclusion::inconclusive(summary));
    }
    Ok(conclusion)
}

/// Runs the preview's failures on the project's own copy. If any shows there, the repair records its own runs.
async fn reproduces(run: &Run, lab: &Lab, failed: &[&JourneyResult]) -> Result<bool> {
    run.ledger.progress("reproducing in the sandbox");
    let failed: Vec<JourneyResult> = failed.iter().copied().cloned().collect();
    let results = lab.baseline().run_again(&lab.suite.journeys, &failed, &lab.options()).await?;
    let passing: Vec<&String> = results.iter().filter(|result| result.passed).map(|result| &result.name).collect();
    if passing.len() == results.len() {
        run.ledger.record_journeys(Side::Baseline, None, 1, &results)?;
    } else if !passing.is_empty() {
        run.ledger.warn(format!("No patch addresses what fails only on the preview: {}.", some_of(&passing)));
    }
    Ok(passing.len() < results.len())
}

/// Why the checkout is not what was deployed, if it is not. A proof on other code says nothing of the deploy.
fn wrong_checkout(project: &Path, deploy: &Deploy) -> Option<String> {
    let deployed = deploy.commit.as_deref()?;
    let advice = format!("Check out the deployed commit, {deployed}.");
    let Some(head) = git::head(project) else {
        return Some(format!("The project is not a git checkout. {advice}"));
    };
    let is_head = |commit: &str| git::resolve(project, commit).is_ok_and(|commit| commit == head);
    if !is_head(deployed) && !deploy.merge_commit.as_deref().is_some_and(is_head) {
        return Some(format!("The checkout is at {}, which is not what was deployed. {advice}", &head[..12]));
    }
    None
}

/// The commit that the change grew from: where it left its base, or on the base branch itself, the commit before.
fn base(project: &Path, request: &Request, deploy: &Deploy) -> Result<String> {
    let of_pull = deploy.pull.as_ref().and_then(|pull: &Pull| pull.base.as_ref());
    let branch = request.base.as_ref().or(of_pull).or(deploy.default_branch.as_ref());
    let fork_point = git::merge_base(project, branch.ok_or_else(|| usage!("no base is known; name one with --base"))?)?;
    if git::head(project).is_some_and(|head| head == fork_point) {
        git::resolve(project, "HEAD~1")
    } else {
        Ok(fork_point)
    }
}
