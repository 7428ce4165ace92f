//! `proofloop connect`.

use serde_json::Value;

use crate::verify::site::site_in;

#[test]
fn each_agent_gets_the_server_the_skill_and_the_hook_once_and_keeps_its_own() {
    let project = site_in(".");
    project.write(".mcp.json", "\u{feff}{\"mcpServers\": {\"other\": {\"command\": \"x\"}}}\r\n");
    project.write(".claude/settings.json", r#"{"model": "m", "hooks": {"Stop": [{"hooks": [{"command": "lint"}]}]}}"#);
    project.write(".codex/config.toml", "# Mine.\nmodel = 'm'");
    for (agent, server, hooks, event) in [
        ("claude", ".mcp.json", ".claude/settings.json", "Stop"),
        ("codex", ".codex/config.toml", ".codex/hooks.json", "Stop"),
        ("gemini", ".gemini/settings.json", ".gemini/settings.json", "AfterAgent"),
        ("copilot", ".mcp.json", ".github/hooks/proofloop.json", "agentStop"),
        ("cursor", ".cursor/mcp.json", ".cursor/hooks.json", "stop"),
    ] {
        project.run(&["connect", agent]).exits(0).says(hooks);
        project.run(&["connect", agent]).exits(0).says("Already connected");
        assert!(project.read(server).contains("\"mcp\""), "{agent}");
        let hooks: Value = serde_json::from_str(&project.read(hooks)).unwrap();
        assert!(hooks["hooks"][event].to_string().contains(&format!("hook --agent {agent}")), "{hooks}");
    }
    assert!(project.read(".mcp.json").contains("other") && project.read(".codex/config.toml").starts_with("# Mine."));
    assert!(["\"model\"", "\"lint\""].iter().all(|kept| project.read(".claude/settings.json").contains(kept)));
    for folder in [".claude", ".agents"] {
        assert!(
            project.read(format!("{folder}/skills/proofloop-prove-web-changes/SKILL.md")).starts_with("---\nname:")
        );
    }
}

#[test]
fn a_file_that_cannot_be_merged_leaves_every_file_as_it_was() {
    let project = site_in(".");
    project.write(".claude/settings.json", "{ // A remark.\n}");
    project.run(&["connect", "claude"]).exits(2).says(".claude/settings.json is not plain JSON");
    assert!(!project.folder().join(".mcp.json").exists());
}
