//! Lets a coding agent's command line edit a scratch copy.

mod agent;
mod known;
mod workspace;

use anyhow::Result;
use serde_json::{Value, json};

pub use self::known::command_line;
use self::workspace::Workspace;
use super::Case;
use crate::base::input::{self, MEGABYTE};
use crate::base::redact;
use crate::data::config::Config;
use crate::data::evidence::JourneyResult;
use crate::data::journey::Journey;
use crate::data::patch::{Proposal, Proposer};
use crate::referee::Ruling;
use crate::source::Source;

const PROPOSER: Proposer = Proposer::Command;

/// Gives the agent `repair.attempts` rounds, each in a fresh copy and knowing why the earlier ones failed.
pub async fn repair(case: &Case<'_>, command: &str) -> Result<bool> {
    let mut refused = Vec::new();
    for round in 1..=case.config.repair.attempts {
        case.progress(&format!("the coding agent is at work, round {round}"));
        let workspace = Workspace::new(case.config, case.source, case.journeys, &brief(case, &refused)?)?;
        let work = agent::run(case.config, command, &workspace).await?;
        case.save_agent_log(&redact::text(&work.output))?;

        let mut proposal = Proposal {
            proposer: PROPOSER,
            root_cause: case.diagnosis.summary.clone(),
            reason: work.last_words(),
            ..Proposal::default()
        };
        let ruling = match workspace.edits(case.source)? {
            Ok(edits) if edits.is_empty() => {
                let feedback = format!("the agent {} and changed nothing. {}", work.ending, proposal.reason);
                case.invalid_reply(PROPOSER, feedback.trim_end())?;
                Ruling::Rejected { feedback }
            }
            Ok(edits) => {
                proposal.edits = edits;
                case.submit(proposal.clone()).await?
            }
            Err(refusal) => case.refuse(proposal.clone(), refusal)?,
        };
        match ruling {
            Ruling::Accepted => return Ok(true),
            Ruling::Rejected { feedback } => refused.push(json!({ "edits": proposal.edits, "why": feedback })),
        }
    }
    Ok(false)
}

/// Gives the agent a `task` in a scratch copy, and returns the text that it wrote to `file` there.
pub async fn ask(
    config: &Config,
    journeys: &[Journey],
    command: &str,
    task: &str,
    file: &str,
) -> Result<Option<String>> {
    let workspace = Workspace::new(config, &Source::load(config)?, journeys, &redact::text(task))?;
    agent::run(config, command, &workspace).await?;
    let file = workspace.folder().join(file);
    file.is_file().then(|| input::read_text(&file, "agent's answer", MEGABYTE)).transpose()
}

fn brief(case: &Case<'_>, refused: &[Value]) -> Result<String> {
    let failure = |result: &JourneyResult| {
        let journey = case.journeys.iter().find(|journey| journey.name == result.name);
        json!({
            "journey": result.name,
            "definition": journey.map(|journey| journey.to_toml()),
            "failure": result.failure,
            "url": result.url,
            "page_text": result.page_text,
            "requests": result.requests,
            "console": result.console,
            "exceptions": result.exceptions,
            "server_log": result.server_log,
        })
    };
    let mut evidence = json!({
        "diagnosis": case.diagnosis,
        "failures": case.failures().map(failure).collect::<Vec<_>>(),
        "passing": case.results.iter().filter(|result| result.passed).map(|result| &result.name).collect::<Vec<_>>(),
        "bug_report": case.issue,
        "refused": refused,
    });
    redact::json(&mut evidence);
    let gate = &case.config.gate;
    // JSON keeps each string on one line, so no text in it can close the fence.
    let context = minijinja::context! {
        allow => gate.allow.clone(),
        max_edits => gate.max_edits,
        max_chars => gate.max_chars,
        inline_scripts => gate.inline_scripts,
        evidence => serde_json::to_string_pretty(&evidence)?,
    };
    Ok(minijinja::Environment::new().render_str(include_str!("brief.md"), context)? + "\n")
}
