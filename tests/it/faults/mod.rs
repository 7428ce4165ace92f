//! No verdict comes from a run that did not happen.

mod injected;

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use axum::response::IntoResponse;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::model::server::{Request, Server};
use crate::model::site::{VERIFIED, attempts, broken_site, events};
use crate::support::Project;
use crate::workflow::wait_until;

const VERIFY: &[&str] = &["verify", "--json", "--no-memory", "--out", "../run", "--patch", "../patch.diff"];
const PAGE: &str = "<!doctype html>\n<button>Greet</button>\n<p></p>\n<script src='page.js'></script>\n";
const SCRIPT: &str = "// Greets.
document.querySelector('button').onclick = async () => {
  document.querySelector('p').textContent = await (await fetch('/greeting')).text();
};
";
const JOURNEY: &str = "[[journey]]\nname = 'greet'
steps = [{ goto = '/' }, { click = { role = 'button' } }, { expect_text = 'Hello' }]";

/// Gives the project a healthy app that takes its orders from the server: `exit`, `stall`, `fail`, or none.
fn install_app(project: &Project, orders: impl Fn(&Request) -> &'static str + Send + Sync + 'static) -> Server {
    let server = Server::start(move |request| Some(orders(&request).into_response()));
    let (url, address) = (&server.url, server.url.trim_start_matches("http://"));
    let config = format!(
        "app.start = 'node app.mjs'\napp.ready = '/ready'\napp.services = ['{address}']\napp.env.TEST_URL = '{url}'
gate.allow = ['page.js']\njourneys.timeout_ms = 2000\nrepair.repeats = 3\n"
    );
    project.write("proofloop.toml", config);
    project.write("app.mjs", include_str!("app.mjs"));
    project.write("index.html", PAGE);
    project.write("page.js", SCRIPT);
    project.write("acceptance/journeys.toml", JOURNEY);
    server
}

fn write_patch(project: &Project, find: &str, replacement: &str) {
    let script = project.read("page.js");
    let patched = script.replace(find, replacement);
    let diff = similar::TextDiff::from_lines(&script, &patched);
    fs::write(project.beside("patch.diff"), diff.unified_diff().header("a/page.js", "b/page.js").to_string()).unwrap();
}

fn ledger_has(ledger: &Path, text: &str) -> usize {
    fs::read_to_string(ledger).unwrap_or_default().matches(text).count()
}

#[track_caller]
fn assert_ends(report: &Value, status: &str, words: &str) {
    let summary = report["summary"].as_str().unwrap();
    assert!(report["status"] == status && summary.contains(words), "{}: {summary}", report["status"]);
}

#[test]
fn a_server_that_exits_after_the_green_runs_verifies_no_fake() {
    let project = Project::copy_of("cases/faults/dead-app-verifies-fake");
    for patch in ["fake.diff", "pinned.diff"] {
        let report = project.run(&["verify", "--json", "--no-memory", "--patch", patch]).exits(1).json();
        let noticed = format!("{} {}", report["summary"], report["warnings"]);
        assert!(report["status"] == "rejected" || noticed.contains("the app had exited"), "{noticed}");
    }
}

#[test]
fn a_journey_that_acts_before_the_page_is_ready_is_not_repaired() {
    let project = Project::copy_of("cases/faults/healthy-app-broken-ready-guard");
    // On a busy machine, the click could come after the case's 400 ms.
    project.replace("app.js", "400", "1500");
    let report = project.run(&["repair", "--json", "--proposer", "builtin", "--no-memory"]).exits(1).json();
    assert_ends(&report, "inconclusive", "waited for a timer before { click");
    assert_eq!(attempts(&report), [""; 0]);

    project.replace("acceptance/j.toml", "{ click", "{ wait_ms = 0 }, { click");
    fs::write(
        project.beside("patch.diff"),
        "--- a/app.js\n+++ b/app.js\n@@ -2 +2 @@\n-let days = \"two\";\n+let days;\n",
    )
    .unwrap();
    assert_ends(&project.run(VERIFY).json(), "rejected", "details still fails");
}

#[test]
fn a_patch_that_adds_a_file_is_applied() {
    let project = Project::copy_of("cases/faults/new-file");
    project.run(&["verify", "--no-memory", "--patch", "fix.diff"]).exits(0);
    project.run(&["approve", "--apply"]).exits(0);
    assert!(project.read("app.js").contains("Please check your inbox"));
}

#[test]
fn a_dead_baseline_does_not_verify_a_comment() {
    let project = Project::new(&[]);
    let is_doomed = |request: &Request| request.query.starts_with("baseline") && request.path == "/";
    let _server = install_app(&project, move |request| if is_doomed(request) { "exit" } else { "" });
    write_patch(&project, "Greets.", "Says hello.");
    assert_ends(&project.run(VERIFY).json(), "inconclusive", "greet no longer fails without the patch");
}

#[test]
fn a_backend_that_recovers_does_not_verify_a_comment() {
    let (project, calls) = (Project::new(&[]), AtomicUsize::new(0));
    let is_down = move |request: &Request| request.path == "/greeting" && calls.fetch_add(1, Relaxed) < 3;
    let _server = install_app(&project, move |request| if is_down(request) { "fail" } else { "" });
    write_patch(&project, "Greets.", "Says hello.");
    assert_ends(&project.run(VERIFY).json(), "inconclusive", "greet no longer fails without the patch");
}

#[test]
fn a_request_that_always_brings_the_server_down_is_a_bug_that_can_be_fixed() {
    let project = Project::new(&[]);
    let _server = install_app(&project, |request| if request.path == "/greting" { "exit" } else { "" });
    project.replace("page.js", "/greeting", "/greting");
    write_patch(&project, "/greting", "/greeting");
    let report = project.run(VERIFY).json();
    assert_ends(&report, VERIFIED, "greet");
    assert!(report["review"]["root_cause"].as_str().unwrap().ends_with("and the app had exited"));
}

#[test]
fn a_guess_stays_one_in_memory_and_when_it_is_proved_again() {
    let project = broken_site("");
    project.run(&["repair", "--proposer", "builtin", "--out", "../first"]).exits(0);
    project.run(&["audit", "../first", "--rerun", "--out", "../again"]).exits(0);
    project.replace("index.html", "<h1>Bakery", "<h1>The bakery");
    project.run(&["repair", "--out", "../second"]).exits(0);
    for (run, proposer) in [("again", "patch"), ("second", "memory")] {
        let proposal = &events(&project, run, "proposed")[0]["proposal"];
        assert!(proposal["proposer"] == proposer && proposal["rests_on_guess"] == true, "{proposal}");
    }
}

#[test]
fn a_rewrite_of_every_other_line_of_a_long_file_is_refused_for_its_size() {
    let project = broken_site("");
    let line = |word: &str, number: usize| format!("<p>{word} {number}</p>\n");
    project.write("long.html", (0..20_000).map(|number| line("old", number)).collect::<String>());
    let change = |number| match number % 2 {
        0 => format!("-{}+{}", line("old", number), line("new", number)),
        _ => format!(" {}", line("old", number)),
    };
    let header = "--- a/long.html\n+++ b/long.html\n@@ -1,20000 +1,20000 @@\n";
    fs::write(project.beside("patch.diff"), header.to_owned() + &(0..20_000).map(change).collect::<String>()).unwrap();
    assert_ends(&project.run(VERIFY).json(), "rejected", "gate.max_");
}

#[test]
fn an_app_that_reloads_is_searched_without_restarts_and_started_afresh_for_the_verdict() {
    let starts = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&starts);
    let server = Server::start(move |request| {
        noted.lock().unwrap().push(request.query.clone());
        Some("".into_response())
    });
    let app = "import fs from 'node:fs'; import http from 'node:http';
        await fetch(`${process.env.TEST_URL}/?${fs.readFileSync('index.html', 'utf8').match(/href=.(.*?)\"/)[1]}`);
        http.createServer((request, response) => fs.readFile(request.url === '/' ? 'index.html' : request.url.slice(1),
            (error, page) => response.writeHead(error ? 404 : 200, { 'content-type': 'text/html' }).end(page)))
            .listen(process.env.PORT, '127.0.0.1');";
    let project = broken_site("");
    let (url, address) = (&server.url, server.url.trim_start_matches("http://"));
    let config = format!(
        "app.start = 'node app.mjs'\napp.hot_reload = true\napp.services = ['{address}']\napp.env.TEST_URL = '{url}'"
    );
    project.replace("proofloop.toml", "app.static = \".\"", &config);
    project.write("app.mjs", app);
    project.replace("index.html", "/hepl.html", "/help.html");
    project.commit("Good");
    project.replace("index.html", "/help.html", "/hepl.html");
    project.replace("help.html", "<title>Help", "<title>Orders");

    let report = project.run(&["repair", "--json", "--no-memory"]).exits(0).json();

    assert_eq!(attempts(&report), ["history verified"]);
    assert!(report["trials"].as_u64().unwrap() >= 2, "{}", report["searches"]);
    let starts = starts.lock().unwrap();
    assert_eq!(starts[..3], ["/hepl.html", "/hepl.html", "/help.html"], "the baseline, a warm copy, the candidate");
    assert!(starts.len() <= 4, "{starts:?}");
}

#[test]
fn a_signal_ends_a_long_parse() {
    let project = broken_site("");
    let lines = |word: &str| (0..100_000).map(|number| format!("<p>{word} {number}</p>\n")).collect::<String>();
    project.write("long.html", lines("old"));
    let marked = |mark: char, word| lines(word).lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
    let header = "--- a/long.html\n+++ b/long.html\n@@ -1,100000 +1,100000 @@\n";
    fs::write(project.beside("patch.diff"), format!("{header}{}{}", marked('-', "old"), marked('+', "new"))).unwrap();
    let mut child = project.command(VERIFY).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the run has begun", || ledger_has(&project.beside("run/events.jsonl"), "run_started") > 0);
    kill(Pid::from_raw(child.id() as i32), Signal::SIGTERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(ledger_has(&project.beside("run/events.jsonl"), "file_saved"), 0, "it waited for the parse to end");
}
