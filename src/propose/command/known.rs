//! Command lines for the coding agents that are known by name. Each takes the task on stdin or from its file.

use anyhow::Result;

use crate::base::error::usage;

/// Each agent's name, its program, and the rest of its command line.
const AGENTS: [(&str, &str, &str); 5] = [
    (
        "claude",
        "claude",
        "-p --restricted --strict-mcp-config --permission-mode acceptEdits --permission-prompts none --no-session-persistence",
    ),
    ("codex", "codex", "exec --sandbox workspace-write --skip-git-repo-check --ephemeral -"),
    ("gemini", "gemini", "--skip-trust --approval-mode auto_edit -p 'Do the task above.'"),
    ("copilot", "copilot", r#"-p "$(cat)" --allow-all-tools --deny-tool shell --no-ask-user --no-auto-update -s"#),
    ("cursor", "agent", r#"-p --force --trust "$(cat)""#),
];

/// The command line for an agent's name. Anything else is a command line already.
pub fn command_line(given: Option<&String>) -> Result<String> {
    let Some(given) = given else {
        let installed = AGENTS.iter().filter(|(_, program, _)| which::which(program).is_ok());
        let flags: Vec<String> = installed.map(|(name, ..)| format!("--agent {name}")).collect();
        let hint = if flags.is_empty() { String::new() } else { format!(". Installed here: {}", flags.join(", ")) };
        return Err(usage!("--proposer command needs an agent: give --agent, or `command` in [repair]{hint}"));
    };
    let known = AGENTS.iter().find(|(name, ..)| name == given);
    Ok(known.map_or_else(|| given.clone(), |(_, program, arguments)| format!("{program} {arguments}")))
}
