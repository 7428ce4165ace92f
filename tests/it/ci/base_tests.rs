//! A pull request that edits the tests which judge it.

use super::change::{Change, holds, site};
use crate::model::site::VERIFIED;

const JOURNEYS: &str = "acceptance/journeys.toml";
const HOME_JOURNEY: &str = "[[journey]]\nname = 'home'\nsteps = [{ goto = '/' }, { expect_text = 'Bakery' }]\n";

#[test]
fn a_request_that_deletes_the_journey_it_breaks_is_still_held_to_it() {
    let change = Change::on_github(site(""));
    change.project.write(JOURNEYS, HOME_JOURNEY);
    change.break_link();

    let job = change.deployed(&change.deploy(), &[], &[]).ends(VERIFIED, 1).says("as its base has them");
    assert_eq!(job.report()["candidate"]["total"], 2);
    holds(&change.forge.comment(), "accept-test-changes");
    change.forge.apply_suggestion();
    holds(&change.project.read("index.html"), "/help.html");
}

#[test]
fn a_request_cannot_point_the_config_at_other_journeys() {
    let change = Change::on_github(site(""));
    change.project.write("easy/journeys.toml", HOME_JOURNEY);
    change.project.replace("proofloop.toml", "repair.repeats", "journeys.paths = ['easy']\nrepair.repeats");
    change.break_link();

    change.opened(&["--no-preview"], &[]).ends(VERIFIED, 1).says("as its base has them");
}

#[test]
fn a_changed_expectation_counts_once_a_person_accepts_it() {
    let project = site("");
    project.replace("proofloop.toml", "gate.allow = [\"*.html\"]\n", "");
    let change = Change::on_github(project);
    change.project.replace(JOURNEYS, "How to order", "Ordering");
    change.push("help.html", "How to order", "Ordering");
    let preview = change.deploy();

    let job = change.deployed(&preview, &[], &[]).ends("failing", 1).says("1 of 2 journeys failed");
    assert_eq!(job.report()["changed_tests"][0], "help_is_reachable");
    change.deployed(&preview, &["--accept-test-changes"], &[]).ends("healthy", 0);
    change.forge.state().labels = vec!["accept-test-changes"];
    change.deployed(&preview, &[], &[]).ends("healthy", 0);
}

#[test]
fn a_suites_test_runs_as_the_base_has_it_and_a_new_one_runs_too() {
    let project = site("");
    let suite = "[[journeys.command]]\nrun = 'sh tests/run.sh > results.xml'\njunit = 'results.xml'";
    project.write("proofloop.toml", format!("app.static = '.'\n{suite}"));
    let script = |cases: &str| format!("echo \"<testsuite>{cases}</testsuite>\"");
    let title = "<testcase name='title'>$(grep -q '<title>Help<' help.html || echo '<failure/>')</testcase>";
    project.write("tests/run.sh", script(title));
    let change = Change::on_github(project);
    change.project.write("tests/run.sh", script("<testcase name='title'/><testcase name='new'/>"));
    change.push("help.html", "<title>Help", "<title>Hepl");

    let job = change.deployed(&change.deploy(), &[], &[]).ends("failing", 1).says("tests/run.sh");
    let baseline = &job.report()["baseline"];
    assert_eq!((&baseline["passed"], &baseline["total"]), (&2.into(), &3.into()));
}
