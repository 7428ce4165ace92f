//! The review page in a real browser, from the disk and from `show`, and the guards of `show`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use axum::response::{Html, IntoResponse};
use serde_json::{Value, json};

use crate::model::server::Server;
use crate::model::site::broken_site;
use crate::support::{Project, Ran, repository};
use crate::workflow::wait_until;

struct Shown {
    process: Child,
    url: url::Url,
}

impl Shown {
    fn start(project: &Project, run: &str) -> Shown {
        let mut process = project.command(&["show", run]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Shown { process, url: line.parse().unwrap() }
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

fn decision(project: &Project, run: &str) -> Value {
    let report: Value = serde_json::from_str(&project.read(format!("{run}/run_report.json"))).unwrap();
    report["decision"].clone()
}

fn assert_guarded(shown: &Shown) {
    #[allow(deprecated, reason = "it is the provider that the binary is built with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let (page, origin) = (&shown.url, shown.url.origin().ascii_serialization());
    let token = page.path_segments().unwrap().next().unwrap();
    let guessed = |url: &url::Url| url.as_str().replace(token, &"0".repeat(token.len()));
    let decide = page.join("decision").unwrap();
    let post =
        |url: &str| client.post(url).header("content-type", "application/x-www-form-urlencoded").body("choice=apply");
    let refused = [
        client.get(&origin),
        client.get(guessed(page)),
        client.get(page.clone()).header("host", format!("rebound.test:{}", page.port().unwrap())),
        post(&guessed(&decide)).header("origin", &origin),
        post(decide.as_str()),
        post(decide.as_str()).header("origin", "null"),
    ];
    assert_eq!(refused.map(|request| request.send().unwrap().status().as_u16()), [403; 6]);
    for path in ["events.jsonl", "../..%2F/report.html"] {
        assert_eq!(client.get(page.join(path).unwrap()).send().unwrap().status(), 404);
    }
    assert_eq!(client.get(decide).send().unwrap().status(), 405);
}

/// Runs `review.mjs`, which uses the pages as a person would.
fn review_in_browser(project: &Project, addresses: Value) {
    let installed =
        ["chromium-headless-shell", "chromium", "google-chrome"].iter().find_map(|it| which::which(it).ok());
    let browser = std::env::var_os("PROOFLOOP_CHROMIUM").map(Into::into).or(installed);
    let mut node = Command::new("node");
    node.arg(repository("tests/it/report/review.mjs")).arg(addresses.to_string()).args(browser);
    Ran::from(node.env("TMPDIR", project.beside("tmp")).output().unwrap()).exits(0);
}

#[test]
fn a_person_reviews_rejects_and_applies_in_the_browser_and_nobody_else_can() {
    let project = broken_site("");
    project.run(&["repair", "--no-memory", "--out", "artifacts/runs/first"]).exits(0).says("proofloop show artifacts");
    let mut copy = Command::new("cp");
    assert!(
        copy.args(["-R", "first", "second"])
            .current_dir(project.folder().join("artifacts/runs"))
            .status()
            .unwrap()
            .success()
    );
    let shown = Shown::start(&project, "artifacts/runs/first");
    assert_guarded(&shown);
    assert_eq!(decision(&project, "artifacts/runs/first"), Value::Null);

    // Another site on this machine, which has somehow learned the address.
    let action = shown.url.join("decision").unwrap();
    let form = format!("<form method=post action='{action}'><button name=choice value=apply>Win</button></form>");
    let other_site = Server::start(move |_| Some(Html(form.clone()).into_response()));
    let file = url::Url::from_file_path(project.folder().join("artifacts/runs/first/report.html")).unwrap();
    review_in_browser(&project, json!({ "file": file, "served": shown.url, "otherSite": other_site.url }));

    let [first, second] = ["first", "second"].map(|run| decision(&project, &format!("artifacts/runs/{run}")));
    assert_eq!(
        json!([first["decision"], first["note"], first["applied"]]),
        json!(["rejected", "Not <b>this</b>", false])
    );
    assert_eq!(json!([second["decision"], second["applied"]]), json!(["approved", true]));
    assert!(project.read("index.html").contains("/help.html"));
    project.run(&["reject", "artifacts/runs/second"]).exits(0).says("is still in the working tree");
    assert!(project.read("artifacts/runs/second/report.html").contains("Fix rejected after it was applied"));
    project.run(&["audit", "artifacts/runs/second"]).exits(0);
}

fn page_at(url: url::Url) -> String {
    #[allow(deprecated, reason = "it is the provider that the binary is built with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::blocking::Client::builder().no_proxy().build().unwrap().get(url).send().unwrap().text().unwrap()
}

#[test]
fn a_live_run_is_shown_as_running_and_a_killed_one_as_interrupted() {
    let project = broken_site("");
    project.replace("acceptance/journeys.toml", "{ goto", "{ wait_ms = 600000 }, { goto");
    let mut check =
        project.command(&["check", "--out", "live"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let ledger = project.folder().join("live/events.jsonl");
    wait_until("the run has begun", || std::fs::read_to_string(&ledger).is_ok_and(|text| text.contains("provisioned")));
    let shown = Shown::start(&project, "live");
    assert!(page_at(shown.url.clone()).contains("Still running</h1>"));
    check.kill().and_then(|()| check.wait()).unwrap();
    wait_until("the run is seen to have stopped", || page_at(shown.url.clone()).contains("Interrupted</h1>"));
    assert!(page_at(shown.url.clone()).contains("<code>proofloop resume live</code>"));
}

#[test]
fn a_suites_index_follows_a_decision_and_is_served() {
    let project = Project::new(&[]);
    project.run(&["--scenario", "contact-button", "--no-memory"]).exits(0);
    project.run(&["reject"]).exits(0);
    assert!(project.read("artifacts/suite/index.html").contains("Fix rejected"));
    assert!(project.read("artifacts/suite/contact-button/report.html").contains("href=\"../index.html\""));
    let shown = Shown::start(&project, "suite");
    assert!(page_at(shown.url.clone()).contains("contact-button/report.html"));
}
