//! Suites whose names give Playwright's verdicts: `pass_*` passes, and `fail_*` fails at its last step.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::{failed_early, full_chromium, headless_shell, heavy_work, journey, journeys, static_site, text};
use crate::support::Project;

const CONFORMANCE: &str = "cases/conformance";
const EDGES: &str = "tests/it/browser/edges";

/// The steps of each journey, with its flows counted in.
fn step_counts(project: &Project) -> BTreeMap<String, usize> {
    let files = std::fs::read_dir(project.folder().join("acceptance")).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|file| file.extension().is_some_and(|it| it == "toml"));
    let files: Vec<Value> = files.map(|file| toml::from_str(&project.read(file)).unwrap()).collect();
    let all = |kind: &'static str| files.iter().filter_map(move |file| file[kind].as_array()).flatten();
    let flows: Vec<&Value> = all("flow").collect();
    fn count(steps: &Value, flows: &[&Value]) -> usize {
        let used = |step: &Value| flows.iter().find(|flow| flow["name"] == step["use"]);
        steps.as_array().unwrap().iter().map(|step| used(step).map_or(1, |flow| count(&flow["steps"], flows))).sum()
    }
    all("journey").map(|journey| (text(&journey["name"]).to_owned(), count(&journey["steps"], &flows))).collect()
}

fn assert_verdicts(project: &Project, browser: &Path) -> Value {
    let _turn = heavy_work();
    let browser = [("PROOFLOOP_CHROMIUM", browser.to_str().unwrap())];
    let report = project.run_with(&["check", "--json", "--jobs", "3"], &browser).exits(1).json();
    let counts = step_counts(project);
    assert_eq!(journeys(&report).len(), counts.len());
    let wrong = counts.iter().filter_map(|(name, steps)| {
        let Value::Object(result) = journey(&report, name) else { unreachable!() };
        let failure = result.get("failure").unwrap_or(&Value::Null);
        let is_right = if name.starts_with("pass_") { result["passed"] == true } else { failure["step"] == steps - 1 };
        (!is_right).then(|| format!("{name}: step {}: {} {}", failure["step"], failure["message"], failure["wait_log"]))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "wrong verdicts:\n{}", wrong.join("\n"));
    report
}

#[test]
fn the_headless_shell_gives_playwrights_verdicts() {
    assert_verdicts(&Project::copy_of(CONFORMANCE), &headless_shell());
}

#[test]
#[ignore = "slow"]
fn full_chromium_gives_playwrights_verdicts() {
    assert_verdicts(&Project::copy_of(CONFORMANCE), &full_chromium());
}

#[test]
fn awkward_pages_get_playwrights_verdicts() {
    let report = assert_verdicts(&Project::copy_of(EDGES), &headless_shell());
    assert!(failed_early(journey(&report, "fail_timers_beyond_the_deadline")));
}

/// Only full Chromium puts another site's frame in a process of its own.
#[test]
fn frames_in_other_processes_get_playwrights_verdicts() {
    let project = Project::copy_of(EDGES);
    for entry in std::fs::read_dir(project.folder().join("acceptance")).unwrap().flatten() {
        if entry.file_name() != "frames.toml" {
            std::fs::remove_file(entry.path()).unwrap();
        }
    }
    assert_verdicts(&project, &full_chromium());
}

#[test]
fn a_still_page_fails_early_with_diagnostics_on_but_not_when_patient() {
    let journeys = "[[journey]]\nname = 'absent'\nsteps = [{ goto = '/' }, { expect_text = 'Never' }]";
    let project = static_site(&[("index.html", "<p>Here</p><script>debugger</script>")], journeys);
    project.replace("proofloop.toml", "'*.html'", "'*.css'");
    project.write("unused.css", "");
    assert!(failed_early(journey(&project.run(&["repair", "--json"]).exits(1).json(), "absent")));

    project.replace("proofloop.toml", "30000", "2500");
    let report = project.run(&["check", "--json", "--patient"]).exits(1).json();
    assert!(journey(&report, "absent")["failure"]["wait_log"].to_string().contains("timed out after 2500 ms"));
}
