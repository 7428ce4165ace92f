//! However a run ends, it leaves a report, and no process or temporary folder.

use std::process::{Child, Command};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{spawn, wait_until};
use crate::model::site::{VERIFIED, broken_site};
use crate::support::{Project, Ran};

/// A run that is waiting in the middle of a journey.
fn run_under_way() -> (Project, Child) {
    let project = Project::new(&[
        ("proofloop.toml", "app.start = 'exec python3 -m http.server $PORT --bind 127.0.0.1 -d \"$PWD\"'"),
        (
            "acceptance/a.toml",
            "[[journey]]\nname = 'slow'\nsteps = [{ goto = '/' }, { wait_ms = 20000 }, { expect_text = 'Hi' }]",
        ),
        ("index.html", "Hi"),
    ]);
    let child = spawn(&mut project.command(&["check", "--json", "--out", "../run"]));
    let ledger = project.beside("run/events.jsonl");
    wait_until("the app is up", || std::fs::read_to_string(&ledger).is_ok_and(|it| it.contains("\"provisioned\"")));
    (project, child)
}

/// The id and command line of each process that names the project's temporary folder.
fn processes(project: &Project) -> Vec<(i32, String)> {
    let listing = Ran::from(Command::new("ps").args(["-axww", "-o", "pid=,args="]).output().unwrap()).stdout;
    let own = listing.lines().filter(|line| line.contains(project.beside("tmp").to_str().unwrap()));
    own.map(|line| (line.split_whitespace().next().unwrap().parse().unwrap(), line.to_owned())).collect()
}

#[track_caller]
fn assert_tidy(project: &Project, status: &str) {
    assert!(project.read("../run/run_report.json").contains(&format!("\"status\": \"{status}\"")));
    project.run(&["audit", "../run"]).exits(0);
    wait_until("its processes are gone", || processes(project).is_empty());
    assert_eq!(std::fs::read_dir(project.beside("tmp")).unwrap().count(), 0);
}

#[test]
fn a_signal_ends_the_run_as_interrupted() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let (project, child) = run_under_way();
        assert!(!processes(&project).is_empty());
        kill(Pid::from_raw(child.id() as i32), signal).unwrap();
        Ran::from(child.wait_with_output().unwrap()).exits(130);
        assert_tidy(&project, "interrupted");
    }
}

#[test]
fn a_crashed_browser_is_an_error_and_not_a_failed_journey() {
    let (project, child) = run_under_way();
    let is_browser = |line: &String| line.contains("--user-data-dir") && !line.contains("sh -c");
    for (id, _) in processes(&project).into_iter().filter(|(_, line)| is_browser(line)) {
        // A helper may have gone with its parent.
        let _ = kill(Pid::from_raw(id), Signal::SIGKILL);
    }
    Ran::from(child.wait_with_output().unwrap()).exits(3).says("browser");
    assert_tidy(&project, "error");
}

#[test]
fn two_runs_at_once_do_not_collide() {
    let project = broken_site("");
    let children = [(); 2].map(|()| spawn(&mut project.command(&["repair", "--json"])));
    let [first, second] = children.map(|child| Ran::from(child.wait_with_output().unwrap()).exits(0).json());
    assert_eq!([&first["status"], &second["status"]], [VERIFIED; 2]);
    assert_ne!(first["run_id"], second["run_id"]);

    project.run(&["prune", "--keep", "1"]).exits(0).says("Runs removed: 0");
    project.run(&["prune", "--keep", "1", "--undecided"]).exits(0).says("Runs removed: 1");
    project.run(&["audit"]).exits(0);
}
