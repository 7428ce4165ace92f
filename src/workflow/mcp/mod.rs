//! `mcp`: serves the `tools` to a coding agent on stdio. Runs are `jobs`, which outlast a call that cannot wait for them.

mod jobs;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine;
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::sync::mpsc;

use self::jobs::{Answer, Job};
use self::tools::{Call, Details};
use super::{Since, dispute, find_run};
use crate::base::error::usage;
use crate::base::interrupt;
use crate::base::text::{one_line, printable};
use crate::data::settings::Settings;
use crate::ledger;
use crate::report::{self, brief};

const INSTRUCTIONS: &str = "proofloop judges changes to this web app in a real browser. To fix a bug: write a journey that \
    fails for the reported reason (`try_journey` helps), save it with the project's journeys, fix the app, and call \
    `verify`. Never edit a journey or test to make it pass. If one is wrong, call `dispute` and ask the person.";

/// Codex gives up on a call after 300 s. A client that asks for no progress may give up after 60 s.
const WAIT_WITH_PROGRESS: Duration = Duration::from_secs(270);
const WAIT_IN_SILENCE: Duration = Duration::from_secs(55);
const HEARTBEAT: Duration = Duration::from_secs(10);
const MOST_PICTURES: usize = 3;

struct Server {
    settings: Settings,
    /// How long a call waits for its run, if the user has said.
    wait: Option<Duration>,
    jobs: Arc<Mutex<Vec<Arc<Job>>>>,
    /// Weak, so that the queue closes when serving ends.
    queue: mpsc::WeakUnboundedSender<Arc<Job>>,
}

/// Serves until stdin closes.
pub async fn serve(settings: Settings, wait: Option<Duration>) -> Result<()> {
    let settings = Settings { brief: true, out: None, ..settings };
    let (jobs, (sender, receiver)) = (Arc::<Mutex<Vec<Arc<Job>>>>::default(), mpsc::unbounded_channel());
    let server = Server { settings: settings.clone(), wait, jobs: jobs.clone(), queue: sender.downgrade() };
    let serving = async move {
        let served = async { anyhow::Ok(server.serve(rmcp::transport::stdio()).await?.waiting().await?) };
        let ending = interrupt::token().run_until_cancelled(served).await;
        jobs.lock().iter().for_each(|job| job.remote.cancel.cancel());
        drop(sender);
        ending.transpose().map(drop)
    };
    tokio::join!(serving, Box::pin(jobs::work(&settings, receiver))).0
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("proofloop", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if tools::all().iter().all(|tool| tool.name != request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None));
        }
        let call = json!({ "name": request.name, "arguments": request.arguments.unwrap_or_default() });
        let answered = match serde_json::from_value(call) {
            Ok(call) => self.answer(call, &context).await,
            Err(cause) => Err(usage!("the arguments are wrong: {cause}")),
        };
        Ok(answered.unwrap_or_else(|error| result_of(Answer::error(&error))).into())
    }
}

impl Server {
    async fn answer(&self, call: Call, context: &RequestContext<RoleServer>) -> Result<CallToolResult> {
        match call {
            Call::Details(asked) => self.details(&asked, context).await,
            Call::Dispute(asked) => {
                let told = dispute(&self.folder_of(&asked.run_id)?, &asked.reason)?;
                Ok(CallToolResult::success(vec![ContentBlock::text(told)]))
            }
            call => Ok(result_of(self.follow(&*self.job_for(call)?, context).await)),
        }
    }

    /// Asking again joins the job that is going, unless the working tree has changed and made that one stale.
    fn job_for(&self, call: Call) -> Result<Arc<Job>> {
        let tree_sha256 = Since::new(&self.settings, "HEAD", false).and_then(|it| it.tree_sha256(&self.settings)).ok();
        let mut jobs = self.jobs.lock();
        match jobs.iter().find(|job| job.is_going() && job.call == call) {
            Some(job) if job.tree_sha256 == tree_sha256 => return Ok(job.clone()),
            Some(stale) => stale.remote.cancel.cancel(),
            None => {}
        }
        let job = Arc::new(Job::new(call, tree_sha256));
        self.queue.upgrade().and_then(|queue| queue.send(job.clone()).ok()).context("the server is stopping")?;
        jobs.push(job.clone());
        Ok(job)
    }

    /// Passes the job's progress on until it has an answer, the call is cancelled, or the client can wait no longer.
    async fn follow(&self, job: &Job, context: &RequestContext<RoleServer>) -> Answer {
        let token = context.meta.get_progress_token();
        let (mut progress, mut answers) = (job.remote.progress.subscribe(), job.answer.subscribe());
        let report_progress = async {
            for count in 1_u32.. {
                let _ = tokio::time::timeout(HEARTBEAT, progress.changed()).await;
                let message = one_line(&printable(&progress.borrow_and_update()), 200);
                if let Some(token) = &token {
                    let notice = ProgressNotificationParam::new(token.clone(), count.into()).with_message(message);
                    let _ = context.peer.notify_progress(notice).await;
                }
            }
        };
        let wait = self.wait.unwrap_or(if token.is_some() { WAIT_WITH_PROGRESS } else { WAIT_IN_SILENCE });
        tokio::select! {
            biased;
            _ = answers.wait_for(Option::is_some) => {}
            () = context.ct.cancelled() => job.remote.cancel.cancel(),
            _ = tokio::time::timeout(wait, report_progress) => {}
        }
        job.answer.borrow().clone().unwrap_or_else(|| {
            let id = &job.remote.run_id;
            let text = format!("There is no verdict yet. Call `details` with the run_id \"{id}\" to wait for it.");
            Answer { text, is_error: false, folder: None }
        })
    }

    async fn details(&self, asked: &Details, context: &RequestContext<RoleServer>) -> Result<CallToolResult> {
        if let Some(job) = self.job(&asked.run_id) {
            let answer = self.follow(&job, context).await;
            if answer.folder.is_none() || matches!(job.call, Call::TryJourney(_)) && !asked.pictures {
                return Ok(result_of(answer));
            }
        }
        let folder = self.folder_of(&asked.run_id)?;
        let report = report::build(&folder, &ledger::read(&folder)?);
        let mut content = vec![ContentBlock::text(brief::render(&folder, &report, brief::LONG))];
        let pictures = brief::pictures(&folder, &report).into_iter().filter(|_| asked.pictures);
        for (caption, file) in pictures.take(MOST_PICTURES) {
            let png = base64::engine::general_purpose::STANDARD.encode(std::fs::read(file)?);
            content.extend([ContentBlock::text(caption), ContentBlock::image(png, "image/png")]);
        }
        Ok(CallToolResult::success(content))
    }

    fn job(&self, run_id: &str) -> Option<Arc<Job>> {
        self.jobs.lock().iter().find(|job| job.remote.run_id == run_id).cloned()
    }

    fn folder_of(&self, run_id: &str) -> Result<PathBuf> {
        if !pattern!("^[0-9a-f-]+$").is_match(run_id) {
            return Err(usage!("`{}` is not a run's id", one_line(run_id, 80)));
        }
        let of_job = self.job(run_id).and_then(|job| job.answer.borrow().as_ref()?.folder.clone());
        of_job.map_or_else(|| find_run(&self.settings, Some(Path::new(run_id))), Ok)
    }
}

/// Text alone: some clients drop it when there is structured content too.
fn result_of(Answer { text, is_error, .. }: Answer) -> CallToolResult {
    let content = vec![ContentBlock::text(text)];
    if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
}
