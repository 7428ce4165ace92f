//! `proofloop review`.

use anyhow::Result;

use crate::data::settings::Settings;
use crate::explore::Limits;
use crate::workflow::review::review_within;
use crate::workflow::{self, Plan, Run};
use crate::{git, report};

#[derive(clap::Args)]
pub struct Args {
    /// The revision to compare the working tree with
    #[arg(long, value_name = "REV")]
    base: String,
    /// Go on to a proved fix for the regressions
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    limits: Limits,
}

pub async fn run(Args { base, repair, limits }: Args, settings: Settings) -> Result<u8> {
    let plan = Plan {
        command: "review",
        settings: settings.clone(),
        base: Some(base.clone()),
        journeys_optional: true,
        ..Plan::default()
    };
    let story = async |run: &Run| {
        // A slip in a flag is told before the app is built.
        git::resolve(&run.config.folder, &base)?;
        limits.check(&run.suite)?;
        review_within(run, run.open_lab().await?, &base, repair, &limits).await
    };
    let finished = workflow::execute(plan, story).await?;
    report::print(&finished.folder, &finished.report, &settings);
    Ok(finished.report.exit_code)
}
