//! The proof, on pages that are as small as each kind of fake fix allows.

mod fakes_in_pages;
mod fakes_on_servers;
mod languages;
mod reference;
mod verdicts;
mod what_ran;

use std::fs;

use serde_json::Value;

use crate::support::Project;

/// The report of one `verify`.
struct Verified(Value);

/// A project with this `[app]` section and one journey, which begins on the home page.
fn app(section: &str, files: &[(&str, &str)], steps: &str) -> Project {
    let project = Project::new(files);
    let gate = "allow = ['**/*.{html,css,js,ts,py,php}']\nmax_edits = 3\ninline_scripts = true";
    project.write("proofloop.toml", format!("[app]\n{section}\n[gate]\n{gate}\n[repair]\nrepeats = 1\n"));
    project.write("acceptance/journeys.toml", journey("visit", steps));
    project
}

fn journey(name: &str, steps: &str) -> String {
    format!("[[journey]]\nname = '{name}'\nsteps = [{{ goto = '/' }}, {steps}]\n")
}

/// A static page with a script, in which `$` finds an element.
fn page(markup: &str, script: &str, steps: &str) -> Project {
    let html = format!("<!doctype html>\n{markup}\n<script src='app.js'></script>\n");
    let script = format!("const $ = (selector) => document.querySelector(selector);\n{script}\n");
    app("static = '.'", &[("index.html", &html), ("app.js", &script)], steps)
}

fn configure(project: &Project, more: &str) {
    project.write("proofloop.toml", project.read("proofloop.toml") + more);
}

/// Verifies the patch that these edits make: each is a file, a text that it has once, and its replacement.
fn verify(project: &Project, edits: &[(&str, &str, &str)]) -> Verified {
    let diffs = edits.iter().map(|(path, find, replacement)| {
        let text = project.read(path);
        assert_eq!(text.matches(find).count(), 1, "{find} in {path}");
        let patched = text.replace(find, replacement);
        let diff = similar::TextDiff::from_lines(&text, &patched);
        diff.unified_diff().header(&format!("a/{path}"), &format!("b/{path}")).to_string()
    });
    let patch = project.beside("patch.diff");
    fs::write(&patch, diffs.collect::<String>()).unwrap();
    Verified(project.run(&["verify", "--json", "--no-memory", "--patch", patch.to_str().unwrap()]).json())
}

impl Verified {
    #[track_caller]
    fn has_status(&self, status: &str) -> &Self {
        assert_eq!(self.0["status"], status, "{}\n{:#}", self.0["summary"], self.0["review"]["remaining_risk"]);
        self
    }

    #[track_caller]
    fn is_proved(&self) -> &Self {
        self.has_status("verified_awaiting_human_approval")
    }

    #[track_caller]
    fn probe(&self, name: &str, outcome: &str, words: &str) -> &Self {
        let probe = self.0["probes"].as_array().unwrap().iter().find(|probe| probe["name"] == name);
        let probe = probe.unwrap_or_else(|| panic!("{name} did not run: {}", self.0["summary"]));
        assert!(probe["outcome"] == outcome && probe["result"].as_str().unwrap().contains(words), "{probe:#}");
        self
    }

    #[track_caller]
    fn tried(&self, name: &str, words: &str) -> &Self {
        let probe = self.0["probes"].as_array().unwrap().iter().find(|probe| probe["name"] == name).unwrap();
        assert!(probe["tried"].to_string().contains(words), "{probe:#}");
        self
    }

    #[track_caller]
    fn is_refused_by(&self, probe: &str, words: &str) {
        self.has_status("rejected").probe(probe, "refused", words);
    }

    #[track_caller]
    fn risks(&self, words: &str) {
        let risks = &self.0["review"]["remaining_risk"];
        assert!(risks.as_array().unwrap().iter().any(|risk| risk.as_str().unwrap().contains(words)), "{risks:#}");
    }
}
