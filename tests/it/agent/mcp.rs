//! `proofloop mcp`, with the official client.

use std::process::Command;

use crate::support::{Ran, repository};
use crate::verify::site::broken_site;

#[test]
fn the_official_client_gets_verdicts_progress_pictures_and_can_cancel_or_come_back() {
    let project = broken_site();
    project.commit("Open the bakery");
    let binary = project.command(&[""; 0]);
    let mut node = Command::new("node");
    node.args([repository("tests/it/agent/mcp.mjs"), repository("target/test-deps")]).arg(binary.get_program());
    node.current_dir(project.folder())
        .env_clear()
        .envs(binary.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ran::from(node.output().unwrap()).exits(0);
    assert_eq!(std::fs::read_dir(project.beside("tmp")).unwrap().count(), 0);
}
