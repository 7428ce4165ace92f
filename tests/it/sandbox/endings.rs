//! Nothing outlives a run, however it ends.

use std::fs;
use std::process::{Child, Stdio};

use super::*;

/// An app that leaves a daemon which ignores SIGTERM. Both have `mark` in their command lines.
fn stubborn_app(mark: &str, rest: &str) -> Project {
    let project = site(&format!("start = 'sh start.sh'\n{rest}"));
    let start = format!(
        "trap '' TERM\n(setsid sh -c 'sleep 600; :' {mark} &)\n\
         exec node -e \"require('http').createServer((_, it) => it.end('Hello')).listen($PORT)\" {mark}\n"
    );
    project.write("start.sh", start);
    project
}

fn processes_with(mark: &str) -> usize {
    let command_lines = fs::read_dir("/proc").unwrap().filter_map(|it| fs::read(it.ok()?.path().join("cmdline")).ok());
    command_lines.filter(|line| String::from_utf8_lossy(line).contains(mark)).count()
}

/// Starts a run that waits in its `reset`, with the app up.
fn stalled_run(level: &str) -> (Project, String, Child) {
    let mark = uuid::Uuid::new_v4().to_string();
    let project = stubborn_app(&mark, "reset = 'sleep 600'");
    let mut command = project.command(&["check"]);
    let run = command.env("PROOFLOOP_ISOLATION", level).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the app and its daemon run", || processes_with(&mark) >= 2);
    (project, mark, run)
}

#[test]
fn a_finished_run_leaves_no_process_and_no_folder() {
    for level in LEVELS {
        let mark = uuid::Uuid::new_v4().to_string();
        let project = stubborn_app(&mark, "");
        check_at(level, &project).exits(0);
        assert_eq!((processes_with(&mark), leftovers(&project)), (0, vec![]), "{level}");
    }
}

#[test]
fn an_interrupted_run_leaves_no_process_and_no_folder() {
    for level in LEVELS {
        let (project, mark, mut run) = stalled_run(level);
        send(&run, Signal::SIGTERM);
        assert_eq!(run.wait().unwrap().code(), Some(130));
        assert_eq!((processes_with(&mark), leftovers(&project)), (0, vec![]), "{level}");
    }
}

#[test]
fn a_killed_run_leaves_no_process_and_no_folder() {
    for level in LEVELS {
        let (project, mark, mut run) = stalled_run(level);
        run.kill().unwrap();
        run.wait().unwrap();
        eventually("all is gone", || processes_with(&mark) == 0 && leftovers(&project).is_empty());
    }
}

#[test]
fn a_run_removes_an_abandoned_folder_but_not_that_of_a_live_run() {
    let (project, mark, mut run) = stalled_run("bubblewrap");
    let abandoned = project.beside("tmp/proofloop-abandoned");
    fs::create_dir(&abandoned).unwrap();
    fs::write(abandoned.join(".proofloop-lock"), "").unwrap();
    let live: Vec<_> = leftovers(&project).into_iter().filter(|folder| *folder != abandoned).collect();

    configure(&project, "static = '.'");
    project.run(&["check"]).exits(0);

    assert!(!abandoned.exists() && live.iter().all(|folder| folder.exists()) && processes_with(&mark) >= 2);
    send(&run, Signal::SIGTERM);
    run.wait().unwrap();
}
