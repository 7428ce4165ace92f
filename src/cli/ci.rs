//! `proofloop ci`.

use std::time::Duration;

use crate::data::settings::Settings;
use crate::workflow::ci::{self, Request};

const EXAMPLES: &str = "\
Examples:
  proofloop ci                                   On a deploy's event, or in a GitLab review app's job
  proofloop ci --url https://pr-7.example.com    After a deploy step of your own
  proofloop ci --no-preview                      On a pull request that has no deploy

With GITHUB_TOKEN or GITLAB_TOKEN it comments, suggests the fix and sets a commit status.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The preview's address [default: from the event]
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// The commit that was deployed [default: from the event, else the checkout]
    #[arg(long, value_name = "SHA")]
    commit: Option<String>,
    /// The revision that the change grew from [default: the pull request's base]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Check a sandbox copy of the checkout instead of a deploy
    #[arg(long, conflicts_with = "url")]
    no_preview: bool,
    /// Check a production deploy too; its journeys send forms to the live site
    #[arg(long)]
    production: bool,
    /// What the host calls this app; deploys of its other projects are skipped [default: the folder's name]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Take a pull request's config, journeys and tests as it has them, not from its base
    #[arg(long)]
    accept_test_changes: bool,
    /// How long the preview may take to come up
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    wait: u64,
}

pub async fn run(args: Args, settings: Settings) -> anyhow::Result<u8> {
    let Args { url, commit, base, no_preview, production, project, accept_test_changes: accepts_tests, wait } = args;
    let wait = Duration::from_secs(wait);
    ci::run(Request { url, commit, base, no_preview, production, project, accepts_tests, wait }, settings).await
}
