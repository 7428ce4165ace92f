//! Tells a fix from a regression. Both change what a page shows, but a fix brings back what it showed before the bug.

use anyhow::Result;

use super::copies::Copies;
use crate::compare::judge::Defect;
use crate::explore::{Draft, Suspicion};
use crate::git;
use crate::history::overwrites_to;
use crate::page::driver::{Driver, hasty};
use crate::page::view::View;
use crate::trial::Lab;

/// The revision before the base's latest change to `paths`, if the app then did what the change now does.
pub async fn find(
    lab: &Lab,
    copies: &mut Copies<'_>,
    (base, paths): (&str, &[&str]),
    suspicion: &Suspicion,
    draft: &Draft,
) -> Result<Option<String>> {
    use Defect::*;
    // An error, a dead control or a lost check is none the better for having been there before.
    if matches!(suspicion.symptom.defect, ErrorPage | Exception | FailedRequest | NoEffect | Unguarded) {
        return Ok(None);
    }
    let Some(commit) = before_latest_change(lab, base, paths) else { return Ok(None) };
    let Ok(overwrites) = overwrites_to(&lab.config, &commit) else { return Ok(None) };
    let journey = draft.journey("suspicion");
    let Ok(mut earlier) = lab.historical(&overwrites).await? else { return Ok(None) };
    let failure = earlier.run(&journey, &hasty(lab)).await?.failure;
    if failure.is_none_or(|failure| failure.step < suspicion.first_blamed_step(draft)) {
        return Ok(None);
    }
    if draft.writes() {
        drop(earlier);
        let Ok(fresh) = lab.historical(&overwrites).await? else { return Ok(None) };
        earlier = fresh;
        copies.wipe();
    }
    let pair = copies.pair().await?;
    let end_on = |copy| Driver::view_after(lab, copy, &journey);
    let (on_base, on_change) = tokio::try_join!(end_on(pair.old), end_on(pair.new))?;
    let then = end_on(&earlier).await?;
    Ok(is_brought_back(&then, &on_base, &on_change).then(|| git::abbreviated(&lab.config.folder, &commit)))
}

fn before_latest_change(lab: &Lab, base: &str, paths: &[&str]) -> Option<String> {
    let folder = &lab.config.folder;
    let base = git::resolve(folder, base).ok()?;
    let arguments = ["--literal-pathspecs", "rev-list", "--first-parent", "--max-count=1", &base, "--"];
    let latest = git::line(folder, &[&arguments, paths].concat()).ok().filter(|commit| !commit.is_empty())?;
    git::resolve(folder, &format!("{latest}^")).ok()
}

/// Whether the change shows what was shown `then` wherever it departs from the base. That the journey fails at both says
/// little, since it also fails on other wording.
fn is_brought_back(then: &View, base: &View, change: &View) -> bool {
    let lost = base.blocks_not_in(change);
    let has_more = |one: &View, other: &View| {
        one.blocks_not_in(other).iter().any(|block| lost.iter().any(|lost| lost.slot == block.slot))
    };
    then.page() == change.page() && !has_more(then, change) && !has_more(change, then)
}
