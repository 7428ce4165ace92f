//! The steps of `action.yml` that decide something.

use std::process::Command;

use super::change::{Change, site};
use super::install::Releases;
use crate::support::{Ran, repository};

fn step(id: &str) -> Command {
    let action = std::fs::read_to_string(repository("action.yml")).unwrap();
    let step = action.split_once(&format!("- id: {id}")).unwrap().1;
    let mut bash = Command::new("bash");
    bash.args(["-eo", "pipefail", "-c", step.split_once("run: |\n").unwrap().1.split_once("\n\n").unwrap().0]);
    bash
}

#[test]
fn the_action_skips_a_commit_that_is_on_none_of_the_repositorys_branches() {
    let change = Change::on_github(site(""));
    let outputs_at = |reference: &str| {
        let outputs = change.project.beside("outputs");
        std::fs::write(&outputs, "").unwrap();
        change.project.git(&["update-ref", reference, "HEAD"]);
        let ran = step("trust").current_dir(change.project.folder()).env("GITHUB_OUTPUT", &outputs).output();
        Ran::from(ran.unwrap()).exits(0);
        std::fs::read_to_string(outputs).unwrap()
    };
    change.project.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    change.break_link();
    assert_eq!(outputs_at("refs/remotes/pull/7/head"), "status=skipped\n");
    assert_eq!(outputs_at("refs/remotes/origin/topic"), "");
}

#[test]
fn the_action_builds_only_where_there_is_no_release_and_never_after_a_bad_download() {
    let releases = Releases::of("7.0.0");
    let action = &releases.project;
    action.write("install.sh", std::fs::read(repository("install.sh")).unwrap());
    let install = |version: &str| {
        // This is no crate, so a build fails at once.
        action.write("Cargo.toml", format!("version = \"{version}\"\n"));
        let mut step = step("install");
        step.env("GITHUB_ACTION_PATH", action.folder()).env("RUNNER_TEMP", action.beside("tmp"));
        Ran::from(step.env("PROOFLOOP_RELEASES", releases.address()).output().unwrap())
    };

    install("7.0.0").exits(0).says("Installed proofloop 7.0.0");
    install("7.1.0").says("there is no release").says("Building from source");
    releases.spoil();
    assert!(!install("7.0.0").exits(1).says("checksum").stdout.contains("Building"));
}
