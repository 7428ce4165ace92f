//! `proofloop hook`: reads a coding agent's JSON and answers in its own form. It always exits with 0, since some agents
//! take any other code for a block.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use super::{environment, say};
use crate::base::input::{self, MEGABYTE};
use crate::base::text;
use crate::data::settings::Settings;
use crate::workflow::hook::{self, Answer};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call {
    cwd: Option<PathBuf>,
    workspace_roots: Vec<PathBuf>,
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    conversation_id: Option<String>,
    hook_event_name: String,
}

/// `--agent` names the agent that calls, which may have a way to show a warning.
pub fn run(mut settings: Settings) {
    let agent = settings.agent.take();
    settings.brief = true;
    let answer = answer(&settings).unwrap_or_else(|error| {
        Answer::Warn(format!(
            "proofloop could not run, so the change is unchecked: {}",
            text::cut(&format!("{error:#}"), 2000)
        ))
    });
    if let Answer::Warn(warning) = &answer {
        eprintln!("warning: {}", text::printable(warning));
    }
    say(match (answer, agent.as_deref()) {
        (Answer::Block(reason), Some("cursor")) => json!({ "followup_message": reason }),
        (Answer::Block(reason), _) => json!({ "decision": "block", "reason": reason }),
        (Answer::Warn(warning), Some("claude" | "codex" | "gemini")) => {
            json!({ "systemMessage": text::printable(&warning) })
        }
        _ => json!({}),
    });
}

fn answer(settings: &Settings) -> Result<Answer> {
    let mut bytes = Vec::new();
    std::io::stdin().take(16 * MEGABYTE).read_to_end(&mut bytes)?;
    // Under `--proposer command`, the run that started this agent judges its work.
    if std::env::var_os("PROOFLOOP_EVIDENCE").is_some() {
        return Ok(Answer::Allow);
    }
    let text = input::decode(&bytes).map_err(anyhow::Error::msg).context("cannot read the agent's input")?;
    let call: Call = serde_json::from_str(&text).context("the agent's input on stdin is not the JSON of a hook")?;
    if let Some(folder) = call.cwd.iter().chain(&call.workspace_roots).next() {
        std::env::set_current_dir(folder).with_context(|| format!("cannot enter {}", folder.display()))?;
    }
    environment::prepare(settings, true)?;
    let session_id = call.session_id.or(call.conversation_id).unwrap_or_default();
    match call.hook_event_name.as_str() {
        "UserPromptSubmit" | "BeforeAgent" => super::block_on(hook::begin(settings, &session_id)),
        _ => super::block_on(Box::pin(hook::stop(settings, &session_id))),
    }
}
