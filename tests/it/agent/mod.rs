//! Coding agents: as proposers, for which shell scripts stand in, and as users of the hook and the MCP server.

mod connect;
mod hook;
mod mcp;

use crate::support::{Project, Ran};
use crate::verify::site::{CONFIG, JOURNEYS, SCRIPT, VERIFIED, apply_patch, attempts, broken_site, dozen_journey};

fn repair(project: &Project, agent: &str) -> Ran {
    let notes = project.beside("notes");
    std::fs::create_dir_all(&notes).unwrap();
    let env = [("NOTES", notes.to_str().unwrap()), ("TILL_CODE", "open-sesame-1234")];
    project.run_with(&["repair", "--proposer", "command", "--agent", agent, "--json", "--out", "../run"], &env)
}

/// Notes what it can see. Its first edit is unsafe, and it mends that once it has been told why.
const AGENT: &str = r#"
cat > "$NOTES/stdin"; cp "$PROOFLOOP_EVIDENCE" "$NOTES/evidence"; find . -type f | sort > "$NOTES/files"; env > "$NOTES/env"
if grep -q 'evaluate-string: basket.js:8' "$PROOFLOOP_EVIDENCE"; then fix='count * PRICE'; else fix='eval("count * PRICE")'; fi
script=$(cat basket.js); printf '%s' "${script%count + PRICE*}$fix; }" > basket.js
mkdir .agent; echo state > .agent/cache; echo 'It added the price.'
"#;

#[test]
fn an_agent_edits_a_copy_without_history_hidden_journeys_or_secrets_and_learns_from_a_refusal() {
    let project = broken_site();
    project.write("proofloop.toml", format!("{CONFIG}journeys.hidden = [\"kept\"]\napp.secrets = [\"TILL_CODE\"]\n"));
    project.write("kept/more.toml", dozen_journey("twelve_buns"));
    project.commit("Work");

    let report = repair(&project, AGENT).exits(0).json();
    assert_eq!(attempts(&report), ["command gate_refused", "command verified"]);
    assert_eq!(report["attempts"][1]["proposal"]["reason"], "It added the price.");
    assert_eq!(
        project.read("../notes/files"),
        "./acceptance/basket.toml\n./basket.js\n./index.html\n./proofloop.toml\n"
    );
    let evidence = project.read("../notes/evidence");
    assert_eq!(evidence, project.read("../notes/stdin"));
    assert!(
        evidence.contains("two_buns") && evidence.contains("5 coins") && !evidence.contains("twelve_buns"),
        "{evidence}"
    );
    assert!(!project.read("../notes/env").contains("open-sesame"));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    apply_patch(&project);
    assert_eq!(project.read("basket.js"), SCRIPT);
}

#[test]
fn an_agent_that_edits_the_journey_or_deletes_a_file_fixes_nothing() {
    let agent =
        r#"if [ -e "$NOTES/tried" ]; then rm index.html; else echo > acceptance/basket.toml; touch "$NOTES/tried"; fi"#;
    let report = repair(&broken_site(), agent).exits(1).json();
    assert_eq!(report["status"], "not_fixed");
    let rules = [0, 1].map(|index| report["attempts"][index]["refusal"]["rule"].as_str());
    assert_eq!(rules, [Some("protected-file"), Some("file-operation")]);
}

#[test]
fn an_agent_that_is_not_named_or_not_installed_is_a_usage_error() {
    let project = broken_site();
    project.run(&["repair", "--proposer", "command"]).exits(2).says("--agent");
    repair(&project, "./no-such-agent").exits(2).says("cannot run the coding agent");
}

#[test]
fn an_agent_turns_a_bug_report_into_a_journey_and_goes_on_to_a_proved_fix() {
    let project = broken_site();
    project.write("../journey.toml", JOURNEYS);
    std::fs::remove_dir_all(project.folder().join("acceptance")).unwrap();
    project.write("../issue.md", "Two buns should cost 6 coins.");
    let repair = |more: &[&str]| project.run(&[&["repair", "--json", "--issue", "../issue.md"], more].concat());
    assert_eq!(repair(&[]).exits(1).json()["status"], "inconclusive");

    let agent = format!(
        "if grep -q 'Write the journey'; then cp '{}' reported_bug.toml; else sed -i.bak 's/t + P/t * P/' basket.js; fi",
        project.beside("journey.toml").display()
    );
    let report = repair(&["--proposer", "command", "--agent", &agent]).exits(0).json();
    assert_eq!((&report["status"], &report["baseline"]["total"]), (&VERIFIED.into(), &1.into()));
    assert!(report["review"]["remaining_risk"].to_string().contains("No person wrote the journey"));
}
