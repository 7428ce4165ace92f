//! Each fault, from each stage of a proof on. It must not get a fake through, and stops even a patch that nothing refuses.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32};

use super::*;
use crate::support::Ran;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Exit,
    Stall,
    RendererCrash,
    FailedReset,
}

/// A stage has begun once the ledger holds a text so many times.
type Stage = (&'static str, usize);

const BASELINE: Stage = ("\"provisioned\"", 1);
const CANDIDATE: Stage = ("\"gate_passed\"", 1);
const EXPERIMENTS: Stage = ("\"side\":\"candidate\"", 1);
const PROBED: &str = "\"type\":\"probed\"";

/// Each is a text of the broken script, and what the patch puts in its place.
const TRUE_FIX: [&str; 2] = ["'q'", "'p'"];
const FAKE: [&str; 2] = ["// Greets.", "fetch('/greeting');\ndocument.querySelector('p').append('Hello');"];

/// From `stage` on, the fault strikes up to `times` requests for `path`.
fn verify_despite([find, patched]: [&str; 2], fault: Fault, path: &'static str, stage: Stage, times: usize) -> Value {
    let project = Project::new(&[]);
    let ledger = project.beside("run/events.jsonl");
    let (run_id, has_struck, chances) =
        (Arc::new(AtomicU32::new(0)), Arc::new(AtomicBool::new(false)), AtomicUsize::new(0));
    let (run, struck) = (run_id.clone(), has_struck.clone());
    let _server = install_app(&project, move |request| {
        if request.path != path || ledger_has(&ledger, stage.0) < stage.1 || chances.fetch_add(1, Relaxed) >= times {
            return "";
        }
        struck.store(true, Relaxed);
        match fault {
            Fault::Exit => "exit",
            Fault::Stall => "stall",
            Fault::FailedReset => "fail",
            Fault::RendererCrash => {
                kill_renderers(run.load(Relaxed));
                ""
            }
        }
    });
    if fault == Fault::FailedReset {
        project.write(
            "reset.js",
            "fetch(`${process.env.PROOFLOOP_URL}/reset`).then(({ ok }) => process.exit(ok ? 0 : 1));",
        );
        project.replace("proofloop.toml", "app.start", "app.reset = 'node reset.js'\napp.start");
    }
    project.replace("proofloop.toml", "repeats = 3", "repeats = 1");
    project.replace("page.js", "'p'", "'q'");
    write_patch(&project, find, patched);
    let mut child = project.command(VERIFY).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    run_id.store(child.id(), Relaxed);
    child.wait().unwrap();
    assert!(has_struck.load(Relaxed), "{fault:?} never struck at {stage:?}");
    serde_json::from_str(&project.read("../run/run_report.json")).unwrap()
}

/// Kills the renderers that descend from this run, and no others.
fn kill_renderers(run: u32) {
    let listing = Ran::from(Command::new("ps").args(["-axww", "-o", "pid=,ppid=,args="]).output().unwrap()).stdout;
    let number = |line: &str, index| line.split_whitespace().nth(index)?.parse::<u32>().ok();
    let mut parents = vec![run];
    while let Some(parent) = parents.pop() {
        for line in listing.lines().filter(|line| number(line, 1) == Some(parent)) {
            let id = number(line, 0).unwrap();
            parents.push(id);
            if line.contains("--type=renderer") {
                // It may have ended since it was listed.
                let _ = kill(Pid::from_raw(id as i32), Signal::SIGKILL);
            }
        }
    }
}

/// Once, the fault is retried away. Lasting, it lets nothing be verified and is named.
fn assert_fails_closed(fault: Fault, path: &'static str, cause: &str) {
    let fake = verify_despite(FAKE, fault, path, EXPERIMENTS, 3);
    assert!(fake["status"] != VERIFIED, "{fault:?}: {}", fake["summary"]);

    let recovered = verify_despite(TRUE_FIX, fault, path, CANDIDATE, 1);
    assert_ends(&recovered, VERIFIED, "greet");
    assert!(recovered["warnings"].to_string().contains(cause), "{}", recovered["warnings"]);

    let mut strikes = vec![(path, BASELINE), (path, CANDIDATE), (path, EXPERIMENTS)];
    if matches!(fault, Fault::Exit | Fault::Stall) {
        // The last check opens no page and runs no reset.
        strikes.push(("/ready", (PROBED, recovered["probes"].as_array().unwrap().len())));
    }
    let check = |(path, stage)| {
        let report = verify_despite(TRUE_FIX, fault, path, stage, usize::MAX);
        let (status, summary) = (&report["status"], report["summary"].as_str().unwrap());
        assert!(status != VERIFIED && summary.contains(cause), "{fault:?} at {stage:?}: {status}: {summary}");
    };
    if fault == Fault::Stall {
        // These runs do little but wait.
        std::thread::scope(|scope| strikes.into_iter().for_each(|strike| drop(scope.spawn(move || check(strike)))));
    } else {
        strikes.into_iter().for_each(check);
    }
}

#[test]
fn an_app_that_exits() {
    assert_fails_closed(Fault::Exit, "/greeting", "the app had exited");
}

#[test]
fn an_app_that_stalls() {
    assert_fails_closed(Fault::Stall, "/greeting", "the app stalled");
}

#[test]
#[ignore = "slow"]
fn a_renderer_that_is_killed() {
    assert_fails_closed(Fault::RendererCrash, "/greeting", "the page crashed");
}

#[test]
fn a_reset_that_fails() {
    assert_fails_closed(Fault::FailedReset, "/reset", "the app's reset failed");
}
