//! Adds the MCP server, the skill and the hook to a coding agent's project files. What is there stays.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::base::error::usage;
use crate::base::input::{self, MEGABYTE};
use crate::base::text::words;
use crate::data::config::Config;

const NAME: &str = "proofloop";
const SKILL: &str = include_str!("SKILL.md");
const SKILL_FILE: &str = "skills/proofloop-prove-web-changes/SKILL.md";
const HOOK_SECONDS: u64 = 1800;

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
}

/// The files of one folder, changed in memory first so that a file which cannot be read leaves all as they were.
struct Files<'a> {
    folder: &'a Path,
    changed: BTreeMap<String, String>,
}

/// `command` starts proofloop for this project. Returns the files that it wrote in `folder`.
pub fn connect(agent: Agent, folder: &Path, command: &[String], config: &Config) -> Result<Vec<String>> {
    let mut files = Files { folder, changed: BTreeMap::new() };
    let with =
        |more: &[&str]| command.iter().cloned().chain(more.iter().map(|word| word.to_string())).collect::<Vec<_>>();
    // Cursor is said to give up on a call after 60 s.
    let serve = with(if agent == Agent::Cursor { &["mcp", "--wait", "50"] } else { &["mcp"] });
    let server = json!({ "command": serve[0], "args": serve[1..] });
    let hook = shlex::try_join(with(&["hook", "--agent", &words(agent)]).iter().map(String::as_str))?;
    let grouped = |timeout: u64| json!({ "hooks": [{ "type": "command", "command": hook, "timeout": timeout }] });

    match agent {
        Agent::Claude | Agent::Copilot => files.add_server(".mcp.json", server)?,
        Agent::Gemini => files.add_server(".gemini/settings.json", server)?,
        Agent::Cursor => files.add_server(".cursor/mcp.json", server)?,
        Agent::Codex => files.add_codex_server(server, config)?,
    }
    let (file, events, entry): (_, &[&str], _) = match agent {
        Agent::Claude => (".claude/settings.json", &["UserPromptSubmit", "Stop"], grouped(HOOK_SECONDS)),
        Agent::Codex => (".codex/hooks.json", &["UserPromptSubmit", "Stop"], grouped(HOOK_SECONDS)),
        Agent::Gemini => (".gemini/settings.json", &["BeforeAgent", "AfterAgent"], grouped(HOOK_SECONDS * 1000)),
        Agent::Copilot => {
            let entry = json!({ "type": "command", "bash": hook, "timeoutSec": HOOK_SECONDS });
            (".github/hooks/proofloop.json", &["agentStop"], entry)
        }
        Agent::Cursor => (".cursor/hooks.json", &["stop"], json!({ "command": hook, "timeout": HOOK_SECONDS })),
    };
    files.edit_json(file, |settings| {
        if matches!(agent, Agent::Copilot | Agent::Cursor) {
            field(settings, "version", json!(1))?;
        }
        for event in events {
            let entries = field(field(settings, "hooks", json!({}))?, event, json!([]))?.as_array_mut()?;
            if !entries.iter().any(|entry| pattern!(r#"proofloop[^"]* hook\b"#).is_match(&entry.to_string())) {
                entries.push(entry.clone());
            }
        }
        Some(())
    })?;
    let skill = format!("{}/{SKILL_FILE}", if agent == Agent::Claude { ".claude" } else { ".agents" });
    if !folder.join(&skill).exists() {
        files.changed.insert(skill, SKILL.to_owned());
    }
    files.write()
}

/// The object's field, which is added if it is missing. `None` if this is no object.
fn field<'a>(object: &'a mut Value, name: &str, default: Value) -> Option<&'a mut Value> {
    Some(object.as_object_mut()?.entry(name).or_insert(default))
}

impl Files<'_> {
    fn read(&self, name: &str) -> Result<String> {
        match (self.changed.get(name), self.folder.join(name)) {
            (Some(text), _) => Ok(text.clone()),
            (None, file) if file.exists() => input::read_text(&file, "agent's settings", MEGABYTE),
            (None, _) => Ok(String::new()),
        }
    }

    fn edit_json(&mut self, name: &str, edit: impl FnOnce(&mut Value) -> Option<()>) -> Result<()> {
        let text = self.read(name)?;
        let before: Value = serde_json::from_str(if text.trim().is_empty() { "{}" } else { &text })
            .map_err(|cause| usage!("{name} is not plain JSON ({cause}), so nothing was changed"))?;
        let mut after = before.clone();
        edit(&mut after)
            .ok_or_else(|| usage!("{name} does not have the shape that its agent reads, so nothing was changed"))?;
        if after != before {
            self.changed.insert(name.to_owned(), format!("{after:#}\n"));
        }
        Ok(())
    }

    fn add_server(&mut self, name: &str, server: Value) -> Result<()> {
        self.edit_json(name, |settings| field(field(settings, "mcpServers", json!({}))?, NAME, server).map(drop))
    }

    /// Codex clears the server's environment of all but the variables that are named. Appending keeps the comments.
    fn add_codex_server(&mut self, mut server: Value, config: &Config) -> Result<()> {
        const FILE: &str = ".codex/config.toml";
        let parse = |text: &str| {
            text.parse::<toml::Table>().map_err(|cause| usage!("cannot add to {FILE}, so nothing was changed: {cause}"))
        };
        let text = self.read(FILE)?;
        if parse(&text)?.get("mcp_servers").is_some_and(|servers| servers.get(NAME).is_some()) {
            return Ok(());
        }
        server["env_vars"] = config.app.secrets.iter().map(String::as_str).chain(["PROOFLOOP_CHROMIUM"]).collect();
        let gap = if text.trim().is_empty() { "" } else { "\n\n" };
        let extended = format!("{}{gap}[mcp_servers.{NAME}]\n{}", text.trim_end(), toml::to_string(&server)?);
        parse(&extended)?;
        self.changed.insert(FILE.to_owned(), extended);
        Ok(())
    }

    fn write(self) -> Result<Vec<String>> {
        for (name, text) in &self.changed {
            let file = self.folder.join(name);
            let written = std::fs::create_dir_all(file.parent().unwrap_or(self.folder))
                .and_then(|()| std::fs::write(&file, text));
            written.with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(self.changed.into_keys().collect())
    }
}
