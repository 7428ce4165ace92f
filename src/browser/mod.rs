//! Runs journeys in Chromium and returns evidence. No other module sees CDP.
//!
//! `cdp` carries messages, `context` turns events into state, and `tab` performs steps against that state with the
//! scripts in `page`.

mod address;
mod anchor;
mod cdp;
mod context;
mod launch;
mod remote;
mod storage;
mod tab;

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use serde_json::json;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use url::Url;

use crate::base::cleanup::Cleanup;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::settings::Settings;
use cdp::Connection;
use context::Context;
pub use context::{executed_bytes, merged};
pub use launch::find;
use remote::Remote;
pub use remote::refuse_local_preview;
pub use tab::Tab;

/// How long the browser may take to start, or to open a page, on a machine that is very busy.
const ANSWER_LIMIT: Duration = Duration::from_secs(60);
const MOST_SPARES: usize = 2;

pub struct Browser {
    link: Mutex<Link>,
    /// Absent for the local browser.
    remote: Option<Remote>,
    version: String,
    notices: Vec<String>,
}

/// A connection to a browser that has answered.
struct Link {
    connection: Connection,
    version: String,
    /// Contexts that are made ahead, while the app starts or other journeys run.
    spares: VecDeque<JoinHandle<Result<Context>>>,
    /// How many more contexts the run is expected to use.
    demand: usize,
    /// Where a browser on this machine saves files.
    downloads: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The time for one step.
    pub timeout: Duration,
    /// How long the app has been seen to take over one answer, as a dev server does when it compiles a page.
    pub slowest_answer: Duration,
    pub patience: Patience,
    pub pace: Pace,
    /// Sent to the app's origin only.
    pub headers: Vec<(String, String)>,
    pub allow_hosts: Option<Vec<String>>,
    pub ignore_https_errors: bool,
    /// For each further port that the app listens on in its sandbox, the port of this machine that leads there.
    pub routes: BTreeMap<u16, u16>,
    pub pictures: Pictures,
    /// Collect elements, listeners, style rules and missed lookups.
    pub diagnostics: bool,
    pub coverage: bool,
    /// Bodies to serve instead of the app's own, by URL path. Status and headers stay the app's, unless it has no such file.
    pub swapped_responses: Vec<(String, Arc<Vec<u8>>)>,
}

/// When a step that does not hold has failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Patience {
    /// Once the page has been still for a moment. Only for screening, since it can be wrong.
    Hasty,
    /// Once the page can no longer change.
    #[default]
    Normal,
    /// At the timeout.
    Patient,
}

/// How soon an action follows the step before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pace {
    /// As soon as Playwright would act.
    #[default]
    Machine,
    /// Once the page has finished what it had in hand, unless the step before is `wait_ms = 0`.
    Person,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pictures {
    #[default]
    Never,
    OnFailure,
    AtEnd,
    EveryStep,
}

impl Browser {
    /// Launches or connects to the chosen browser. `cleanup` ends it.
    pub async fn start(settings: &Settings, cleanup: &Cleanup) -> Result<Browser> {
        let mut notices = Vec::new();
        let remote = Remote::acquire(settings, cleanup, &mut notices).await?;
        let mut link = match &remote {
            Some(remote) => remote.connect().await?,
            None => launch::launch(cleanup).await?,
        };
        link.keep_spares(settings.parallelism().min(MOST_SPARES));
        Ok(Browser { version: link.version.clone(), link: link.into(), remote, notices })
    }

    /// The provider that is really in use.
    pub fn provider(&self) -> &'static str {
        self.remote.as_ref().map_or("local", |remote| remote.provider)
    }

    pub fn version(&self) -> String {
        self.version.clone()
    }

    /// What the user should hear once, such as a fall back to the local browser.
    pub fn notices(&self) -> Vec<String> {
        self.notices.clone()
    }

    pub async fn is_connected(&self) -> bool {
        !self.link.lock().await.connection.is_closed()
    }

    /// Says that only `count` more journeys are to run, which saves preparing a context for one after them.
    pub async fn expect_only(&self, count: usize) {
        self.link.lock().await.demand = count;
    }

    /// Anything that a page does is in the result, which is unknown if the page crashed or the browser was lost.
    pub async fn run(&self, journey: &Journey, base: &Url, options: &RunOptions) -> Result<JourneyResult> {
        let mut retries = if self.remote.is_some() { 2 } else { 0 };
        loop {
            let mut tab = self.open(journey, base, options).await?;
            match tab.run(&journey.steps).await {
                // After a write, a second run would meet another app than the first did.
                Err(_) if retries > 0 && tab.is_disconnected() && !tab.may_have_written() => retries -= 1,
                Err(error) if !tab.is_disconnected() => return Err(error),
                _ => return tab.finish().await,
            }
        }
    }

    /// Opens a blank page with the journey's viewport, clock and storage, and runs none of its steps.
    pub async fn open(&self, journey: &Journey, base: &Url, options: &RunOptions) -> Result<Tab> {
        if let Some(remote) = &self.remote {
            remote.check_reach(base)?;
        }
        let mut context = match self.new_context().await {
            Err(_) if self.remote.is_some() => self.new_context().await?,
            made => made?,
        };
        // A context that was made ahead may have lost its process meanwhile, and so may the other spare.
        for _ in 0..MOST_SPARES {
            if context.state().has_crashed {
                context = self.new_context().await?;
            }
        }
        Tab::open(context, journey, base, options, self.remote.is_none()).await
    }

    async fn new_context(&self) -> Result<Context> {
        let mut link = self.link.lock().await;
        if let Some(remote) = self.remote.as_ref().filter(|_| link.connection.is_closed()) {
            *link = remote.connect().await?;
        }
        let next = link.spares.pop_front().unwrap_or_else(|| link.prepare_context());
        link.demand = link.demand.saturating_sub(1);
        link.keep_spares(1);
        drop(link);
        next.await?
    }
}

impl Link {
    fn keep_spares(&mut self, count: usize) {
        while self.spares.len() < count.min(self.demand) {
            self.spares.push_back(self.prepare_context());
        }
    }

    fn prepare_context(&self) -> JoinHandle<Result<Context>> {
        let made =
            tokio::time::timeout(ANSWER_LIMIT, Context::create(self.connection.browser(), self.downloads.clone()));
        tokio::spawn(async {
            made.await.context("the browser stopped answering")?.context("the browser could not open a private context")
        })
    }

    async fn greet(connection: Connection) -> Result<Link> {
        let browser = connection.browser();
        // New pages and workers wait until they have been set up, so that nothing they do is missed.
        let filter = json!([{ "type": "page" }, { "type": "service_worker" }, { "type": "shared_worker" }]);
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
        browser.post("Target.setAutoAttach", attach);
        let version = tokio::time::timeout(ANSWER_LIMIT, browser.call(GetVersionParams::default())).await;
        Ok(Link {
            version: version.context("the browser did not answer")??.product,
            connection,
            spares: VecDeque::new(),
            demand: usize::MAX,
            downloads: None,
        })
    }
}

/// What `doctor` says about the chosen browser: what works, or an error that says how to mend it.
pub async fn examine(settings: &Settings) -> Result<String> {
    let cleanup = Cleanup::default();
    let finding = async {
        let browser = Browser::start(settings, &cleanup).await?;
        browser.new_context().await?;
        let place = match browser.remote {
            Some(_) => format!("through {}", browser.provider()),
            None => format!("at {}", launch::find()?.display()),
        };
        Ok([vec![format!("{} {place}", browser.version)], browser.notices].concat().join("; "))
    }
    .await;
    cleanup.run().await.into_iter().next().map_or(finding, Err)
}

/// Cuts text from a page to `limit` characters. Secrets are masked first: half of one could no longer be found.
fn clip(text: &str, limit: usize) -> String {
    // Masking is not free, so far more than could survive is dropped beforehand.
    let mut text = crate::base::redact::text(&text[..text.floor_char_boundary(limit * 4 + (32 << 10))]);
    if let Some((end, _)) = text.char_indices().nth(limit) {
        text.truncate(end);
        text.push('…');
        text.shrink_to_fit();
    }
    text
}
