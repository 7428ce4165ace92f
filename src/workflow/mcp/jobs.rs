//! Makes the runs that tools ask for, one after another, and keeps the browser and the app warm between them.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio::sync::{mpsc, watch};

use super::tools::Call;
use crate::base::interrupt;
use crate::base::text::{cut, printable};
use crate::data::record::Status;
use crate::data::settings::Settings;
use crate::git;
use crate::llm::fence;
use crate::report::brief;
use crate::workflow::try_journey::try_journey;
use crate::workflow::{Finished, Plan, Remote, Run, Session, Since, check, folders, repair, review, verify_tree};

const LONGEST_OUTLINE: usize = 5000;

pub struct Job {
    pub call: Call,
    /// The hash of the working tree when the job was asked for, if git can tell.
    pub tree_sha256: Option<String>,
    pub remote: Remote,
    pub answer: watch::Sender<Option<Answer>>,
}

#[derive(Clone)]
pub struct Answer {
    pub text: String,
    pub is_error: bool,
    /// The folder of the run that gave it, which may be an earlier one.
    pub folder: Option<PathBuf>,
}

impl Job {
    pub fn new(call: Call, tree_sha256: Option<String>) -> Job {
        let progress = watch::Sender::new("waiting for an earlier run".to_owned());
        let remote = Remote { run_id: folders::new_run_id(), cancel: interrupt::token().child_token(), progress };
        Job { call, tree_sha256, remote, answer: watch::Sender::new(None) }
    }

    pub fn is_going(&self) -> bool {
        self.answer.borrow().is_none() && !self.remote.cancel.is_cancelled()
    }
}

impl Answer {
    fn of(Finished { folder, report }: Finished) -> Answer {
        let is_error = matches!(report.status, Status::Error | Status::Interrupted);
        Answer { text: brief::render(&folder, &report, brief::SHORT), is_error, folder: Some(folder) }
    }

    pub fn error(error: &anyhow::Error) -> Answer {
        Answer { text: cut(&printable(&format!("{error:#}")), brief::SHORT), is_error: true, folder: None }
    }
}

/// Works until the queue is closed.
pub async fn work(settings: &Settings, mut queue: mpsc::UnboundedReceiver<Arc<Job>>) {
    // `verify` serves an earlier revision, which stays warm however often the working tree changes.
    let [mut of_revision, mut of_tree] = [Session::default(), Session::default()];
    while let Some(job) = queue.recv().await {
        if job.remote.cancel.is_cancelled() {
            job.answer.send_replace(Some(Answer::error(&anyhow::anyhow!("the run was cancelled"))));
            continue;
        }
        let session = if matches!(job.call, Call::Verify(_)) { &mut of_revision } else { &mut of_tree };
        if matches!(&job.call, Call::Verify(arguments) if arguments.fresh) {
            release(std::mem::take(session)).await;
        }
        let answer = Box::pin(perform(&job, session.clone(), settings)).await.unwrap_or_else(|it| Answer::error(&it));
        // A run that was cut short may have left a command going, or a copy half started.
        if job.remote.cancel.is_cancelled() {
            release(std::mem::take(session)).await;
        }
        job.answer.send_replace(Some(answer));
    }
    tokio::join!(release(of_revision), release(of_tree));
}

async fn release(session: Session) {
    session.release().await.iter().for_each(|warning| eprintln!("warning: {}", printable(warning)));
}

async fn perform(job: &Job, session: Session, settings: &Settings) -> Result<Answer> {
    let mut plan = Plan { settings: settings.clone(), remote: Some(job.remote.clone()), ..Plan::default() };
    let finished = match &job.call {
        Call::Verify(arguments) => {
            let since = Since::new(settings, arguments.since.as_deref().unwrap_or("HEAD"), false)?;
            let earlier = folders::verdict_on(&since.config_path, &since.tree_sha256(settings)?);
            match earlier.filter(|it| !arguments.fresh && it.report.status != Status::Inconclusive) {
                Some(earlier) => earlier,
                None => Box::pin(verify_tree(session, plan, since)).await?,
            }
        }
        Call::Check(arguments) => {
            plan.settings.journeys.extend_from_slice(&arguments.journeys);
            Box::pin(session.execute(Plan { command: "check", ..plan }, check)).await?
        }
        Call::Review(arguments) => {
            let base = arguments.base.as_deref().unwrap_or("HEAD");
            let plan = Plan { command: "review", base: Some(base.to_owned()), journeys_optional: true, ..plan };
            let story = async |run: &Run| {
                git::resolve(&run.config.folder, base)?;
                review::review(run, run.open_lab().await?, base, false).await
            };
            Box::pin(session.execute(plan, story)).await?
        }
        Call::Repair(arguments) => {
            let plan = Plan { command: "repair", journeys_optional: arguments.issue.is_some(), ..plan };
            Box::pin(session.execute(plan, async |run| repair(run, arguments.issue.as_deref()).await)).await?
        }
        Call::TryJourney(arguments) => {
            let page = OnceCell::new();
            let story = async |run: &Run| {
                let (conclusion, outline) = try_journey(run, &arguments.journey).await?;
                page.get_or_init(|| cut(&printable(&outline.to_string()), LONGEST_OUTLINE));
                Ok(conclusion)
            };
            let plan = Plan { command: "check", journeys_optional: true, ..plan };
            let mut answer = Answer::of(Box::pin(session.execute(plan, story)).await?);
            answer.text.extend(page.get().map(|outline| format!("\n\n{}", fence("the page at the end", outline))));
            return Ok(answer);
        }
        Call::Details(_) | Call::Dispute(_) => bail!("this tool makes no run"),
    };
    Ok(Answer::of(finished))
}
