//! `proofloop verify`: diffs as people have them, and the gate's refusals.

pub mod site;
mod tree;
mod unsafe_patches;

use std::io::Write;
use std::process::{Command, Stdio};

use self::site::{SCRIPT, VERIFIED, apply_patch, attempts, broken_site, dozen_journey, site_in};
use crate::support::{Project, Ran};

fn verify(project: &Project, diff: &str, more: &[&str]) -> Ran {
    let mut command = project.command(&[&["verify", "--patch", "-", "--json", "--out", "../run"], more].concat());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(diff.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

/// The diff of some replacements, which are then undone.
fn git_diff(project: &Project, replacements: &[(&str, &str, &str)]) -> String {
    project.commit("Before the patch");
    for (path, find, replacement) in replacements {
        project.replace(path, find, replacement);
    }
    let diff = project.git(&["diff"]);
    project.git(&["checkout", "--", "."]);
    diff
}

const FIX: (&str, &str, &str) = ("basket.js", "count + PRICE", "count * PRICE");

#[test]
fn a_git_diff_on_stdin_is_proved_and_nothing_is_applied() {
    let project = broken_site();
    let diff = git_diff(&project, &[FIX]);
    assert!(diff.contains("No newline at end of file"));
    let report = verify(&project, &diff, &[]).exits(0).json();
    assert_eq!(report["status"], VERIFIED);
    assert_eq!(attempts(&report), ["patch verified"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    apply_patch(&project);
    assert_eq!(project.read("basket.js"), SCRIPT);
}

#[test]
fn a_plain_diff_saved_with_crlf_fits_a_crlf_file_whose_lines_have_shifted() {
    let project = broken_site();
    project.write("../fixed.js", SCRIPT);
    let diff = Command::new("diff").args(["-u", "basket.js", "../fixed.js"]).current_dir(project.folder()).output();
    project.write("../fix.diff", String::from_utf8(diff.unwrap().stdout).unwrap().replace('\n', "\r\n"));
    let shifted = |script: &str| format!("{}{script}", "// A remark.\n".repeat(20)).replace('\n', "\r\n");
    project.write("basket.js", shifted(&project.read("basket.js")));
    project.run(&["verify", "--patch", "../fix.diff", "--out", "../run"]).exits(0);
    apply_patch(&project);
    assert_eq!(project.read("basket.js"), shifted(SCRIPT));
}

#[test]
fn a_series_over_several_files_from_the_root_of_a_repository_needs_a_higher_limit() {
    let project = site_in("apps/web");
    project.replace("apps/web/basket.js", "count * PRICE", "count + PRICE");
    project.replace("apps/web/index.html", "id=\"add\"", "id=\"sum\"");
    project.commit("Break two things");
    project.replace("apps/web/basket.js", "count + PRICE", "count * PRICE");
    project.commit("Multiply");
    project.replace("apps/web/index.html", "id=\"sum\"", "id=\"add\"");
    project.commit("Name the button");
    let series = project.git(&["format-patch", "--stdout", "-2"]);
    project.git(&["reset", "-q", "--hard", "HEAD~2"]);

    let config = "--config=apps/web/proofloop.toml";
    verify(&project, &series, &[config]).exits(1).says("max-edits: index.html:4 is one of 2 separate places");
    let report = verify(&project, &series, &[config, "--max-edits", "2"]).exits(0).json();
    assert_eq!(report["review"]["changed_files"], serde_json::json!(["basket.js", "index.html"]));
    project.git(&["-C", "apps/web", "apply", project.beside("run/patch.diff").to_str().unwrap()]);
    assert_eq!(project.git(&["diff", "ORIG_HEAD"]), "");
}

#[test]
fn a_patch_that_fixes_nothing_is_rejected_and_one_with_nothing_to_fix_is_inconclusive() {
    let project = broken_site();
    let useless = git_diff(&project, &[("index.html", "Bakery", "Buns")]);
    let report = verify(&project, &useless, &[]).exits(1).json();
    assert_eq!(report["status"], "rejected");
    assert_eq!(attempts(&report), ["patch journeys_failed"]);
    assert!(!project.beside("run/patch.diff").exists());

    project.write("basket.js", SCRIPT);
    assert_eq!(verify(&project, &useless, &[]).exits(1).json()["status"], "inconclusive");
}

#[test]
fn a_patch_that_is_already_applied_says_what_to_do() {
    let project = broken_site();
    let diff = git_diff(&project, &[FIX]);
    project.write("basket.js", SCRIPT);
    verify(&project, &diff, &[]).exits(1).says("already has the change").says("leave --patch out");
}

#[test]
fn the_gate_names_every_broken_rule_without_starting_anything() {
    let project = broken_site();
    project.write("notes.txt", "old\n");
    let long = format!("eval(''); // {}\nconst PRICE", "word ".repeat(80));
    let diff = git_diff(&project, &[FIX, ("basket.js", "const PRICE", &long), ("notes.txt", "old", "new")]);
    let rules = |more: &[&str]| {
        let report = verify(&project, &diff, more).exits(1).json();
        assert_eq!(report["browser_version"], "");
        let lines = report["summary"].as_str().unwrap().lines();
        lines.map(|line| line.split(':').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(rules(&[]), ["allowlist", "evaluate-string", "max-chars", "max-edits"]);
    assert_eq!(rules(&["--any-size"]), ["allowlist", "evaluate-string"]);
}

#[test]
fn a_patch_may_add_a_journey_but_not_a_step_to_an_old_one() {
    let project = broken_site();
    let step = git_diff(&project, &[FIX, ("acceptance/basket.toml", "  { goto", "  { wait_ms = 1 },\n  { goto")]);
    verify(&project, &step, &[]).exits(1).says("protected-file");

    let twelve = dozen_journey("twelve_buns");
    let diff = git_diff(&project, &[FIX, ("acceptance/basket.toml", "},\n]\n", &format!("}},\n]\n{twelve}"))]);
    let report = verify(&project, &diff, &[]).exits(0).json();
    assert_eq!(report["review"]["behavior_fixed"], serde_json::json!(["two_buns", "twelve_buns"]));
    project.run(&["approve", "--apply", "../run"]).exits(0);
    assert!(project.read("acceptance/basket.toml").contains("twelve_buns"));
}

#[test]
fn what_is_no_diff_is_a_usage_error() {
    let project = broken_site();
    verify(&project, "", &[]).exits(2).says("the patch is empty");
    verify(&project, "Multiply instead of adding.\n", &[]).exits(2).says("not a unified diff");
    project.run(&["verify", "--patch", "missing.diff"]).exits(2).says("missing.diff");
}

#[test]
fn the_cause_that_a_diff_mends_comes_from_history_and_cites_its_search() {
    let project = crate::model::site::broken_site("");
    project.replace("index.html", "/hepl.html", "/help.html");
    project.commit("Open the shop");
    project.replace("index.html", "/help.html", "/hepl.html");
    project.commit("Break the link");
    project.write("../fix.diff", project.git(&["diff", "HEAD", "HEAD~1"]));

    let report = project.run(&["verify", "--patch", "../fix.diff", "--json", "--out", "../run"]).exits(0).json();

    let (cause, search) = (report["review"]["root_cause"].as_str().unwrap(), &report["searches"][0]);
    assert!(cause.contains("hepl") && cause.contains("index.html:4") && search["summary"] == cause, "{cause}");
    let page = project.read("../run/report.html");
    let heading = page.split_once("id=\"cause\"").unwrap().1.split_once("</h2>").unwrap().0;
    assert!(heading.contains(&format!(">{}<", search["evidence_id"].as_str().unwrap())), "{heading}");
}
