//! The step of `action.yml` that keeps a fork's commit away from the secrets.

use std::process::Command;

use super::change::{Change, site};
use crate::support::{Ran, repository};

#[test]
fn the_action_skips_a_commit_that_is_on_none_of_the_repositorys_branches() {
    let action = std::fs::read_to_string(repository("action.yml")).unwrap();
    let step = action.split_once("- id: trust").unwrap().1;
    let script = step.split_once("run: |\n").unwrap().1.split_once("\n\n").unwrap().0;
    let change = Change::on_github(site(""));
    let outputs_at = |reference: &str| {
        let outputs = change.project.beside("outputs");
        std::fs::write(&outputs, "").unwrap();
        change.project.git(&["update-ref", reference, "HEAD"]);
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail", "-c", script])
            .current_dir(change.project.folder())
            .env("GITHUB_OUTPUT", &outputs);
        Ran::from(bash.output().unwrap()).exits(0);
        std::fs::read_to_string(outputs).unwrap()
    };
    change.project.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    change.break_link();
    assert_eq!(outputs_at("refs/remotes/pull/7/head"), "status=skipped\n");
    assert_eq!(outputs_at("refs/remotes/origin/topic"), "");
}
