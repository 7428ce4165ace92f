//! `hook`: keeps a coding agent from finishing while its change is rejected.

use std::fs::File;
use std::io::{Seek, Write};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::run::load_journeys;
use super::tree::WorkingTree;
use super::{Finished, Plan, Session, Since, folders, verify_tree};
use crate::base::hash;
use crate::base::text::{nearby, one_line, some_of};
use crate::data::record::Status;
use crate::data::settings::Settings;
use crate::git;
use crate::report::{HTML_FILE, brief};

/// After so many blocks in a row, more would only go round in circles.
const MOST_BLOCKS: u32 = 3;

pub enum Answer {
    Allow,
    /// The agent may stop, and the person should hear this.
    Warn(String),
    /// The agent must go on, for this reason.
    Block(String),
}

/// What is kept between the calls of one agent's session.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The commit that the agent's turn began from. Committing a change must not hide it.
    since: Option<String>,
    /// The hash of the working tree when the agent was last free to stop.
    settled: Option<String>,
    blocks: u32,
}

/// Notes what the working tree is like as a turn begins, before the agent has touched it.
pub async fn begin(settings: &Settings, session_id: &str) -> Result<Answer> {
    with_state(settings, session_id, async |state, head| {
        // A turn that was blocked or cut short has still to be answered for.
        if state.since.is_none() {
            *state = State { since: Some(head.commit.clone()), ..State::settled(head, settings)? };
        }
        Ok(Answer::Allow)
    })
    .await
}

pub async fn stop(settings: &Settings, session_id: &str) -> Result<Answer> {
    with_state(settings, session_id, async |state, head| {
        // An amended commit is no longer in the branch, but its parent is.
        let began_at = state.since.as_ref().and_then(|commit| git::merge_base(head.folder(), commit).ok());
        let commit = began_at.unwrap_or(head.commit.clone());
        let since = Since { commit, ..head.clone() };
        let tree_sha256 = since.tree_sha256(settings)?;
        // Taken before the verdict, so that an edit made meanwhile is judged the next time.
        let settled = match since.commit == head.commit {
            true => State { settled: Some(tree_sha256.clone()), ..State::default() },
            false => State::settled(head, settings)?,
        };
        if state.settled.as_ref() == Some(&tree_sha256) {
            *state = settled;
            return Ok(Answer::Allow);
        }
        let verdict = match folders::verdict_on(&since.config_path, &tree_sha256) {
            Some(earlier) => Some(earlier),
            None => judge(since.clone(), settings).await?,
        };
        let answer = verdict.map_or(Ok(Answer::Allow), |verdict| answer(&verdict, state.blocks))?;
        match answer {
            Answer::Block(_) => *state = State { since: Some(since.commit), settled: None, blocks: state.blocks + 1 },
            Answer::Allow | Answer::Warn(_) => *state = settled,
        }
        Ok(answer)
    })
    .await
}

/// `None` if there is no change to judge.
async fn judge(since: Since, settings: &Settings) -> Result<Option<Finished>> {
    let session = Session::default();
    let tree = WorkingTree::read(&session, since.clone(), settings)?;
    let journeys = load_journeys(&tree.checkout.config(settings)?, settings)?.sha256;
    let has_same_files = tree.app.is_empty() && tree.tests.is_empty() && tree.rewritten.is_empty();
    if has_same_files && tree.journeys.is_ok_and(|now| now.sha256 == journeys) {
        return Ok(None);
    }
    let plan = Plan { settings: settings.clone(), ..Plan::default() };
    verify_tree(session, plan, since).await.map(Some)
}

fn answer(Finished { folder, report }: &Finished, blocks: u32) -> Result<Answer> {
    let warn = |what: &str| Answer::Warn(format!("{what} See {}", nearby(&folder.join(HTML_FILE))));
    Ok(match (report.status, &report.dispute) {
        (Status::Error | Status::Interrupted, _) => bail!("{}", report.summary),
        (Status::Healthy | Status::VerifiedAwaitingHumanApproval, _) => match &report.changed_tests[..] {
            [] => Answer::Allow,
            names => warn(&format!("The change passes, but it also edits or deletes {}. Check that.", some_of(names))),
        },
        (status, Some(reason)) => warn(&format!(
            "proofloop's verdict is {status}. The agent disputes it, and asks you to decide: \"{}\".",
            one_line(reason, 600)
        )),
        (Status::Rejected, None) if blocks < MOST_BLOCKS => Answer::Block(brief::render(folder, report, brief::SHORT)),
        (Status::Rejected, None) => {
            warn(&format!("proofloop still rejects the change, after sending it back {blocks} times."))
        }
        (status, None) => warn(&format!("proofloop did not verify the change: its verdict is {status}.")),
    })
}

impl State {
    fn settled(head: &Since, settings: &Settings) -> Result<State> {
        Ok(State { settled: Some(head.tree_sha256(settings)?), ..State::default() })
    }
}

/// Some agents call the hook twice at once. The second call waits for the lock, and then finds the first one's verdict.
async fn with_state(
    settings: &Settings,
    session_id: &str,
    work: impl AsyncFnOnce(&mut State, &Since) -> Result<Answer>,
) -> Result<Answer> {
    let head = Since::new(settings, "HEAD", false)?;
    let runs = head.config_path.with_file_name(folders::RUNS);
    folders::create_ignored(&runs)?;
    let path = runs.join(format!(".hook-{}.json", &hash::sha256(session_id)[..16]));
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let mut state: State = serde_json::from_reader(&file).unwrap_or_default();
    let answer = work(&mut state, &head).await?;
    file.set_len(0).and_then(|()| file.rewind()).and_then(|()| file.write_all(&serde_json::to_vec(&state)?))?;
    Ok(answer)
}
