//! No sandbox and no secret is left behind, however a run on Daytona ends.

use std::process::{Child, Stdio};

use nix::sys::signal::Signal;
use serde_json::json;

use super::daytona::Daytona;
use super::daytona::Fault::{BadGateway, Hold, Refuse};
use crate::sandbox::{eventually, send, site};
use crate::support::{Project, Ran};

fn start_check(daytona: &Daytona, project: &Project) -> Child {
    let run = daytona.command(project, &["check"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("the sandbox exists", || !daytona.live_sandboxes().is_empty());
    run
}

#[test]
fn a_key_that_is_missing_or_refused_is_named_but_not_shown() {
    let (daytona, project) = (Daytona::start(), site("static = '.'"));
    let with_key = |key| Ran::from(daytona.command(&project, &["check"]).env("DAYTONA_API_KEY", key).output().unwrap());
    with_key("").exits(2).says("needs DAYTONA_API_KEY");
    with_key("dtn_revoked").exits(3).says("does not accept DAYTONA_API_KEY").says("[redacted] is no API key");
}

#[test]
fn a_service_that_fails_for_good_ends_the_run_and_keeps_no_sandbox() {
    let project = site("static = '.'\nsetup = 'true'");
    for (route, faults, code, words) in [
        ("POST /sandboxes", &[Refuse(429, "LIMIT_EXCEEDED")][..], 3, "cannot create a sandbox"),
        ("POST /sandboxes", &[Refuse(400, "DEFAULT_IMAGE_NOT_CONFIGURED")], 2, "set daytona.image"),
        ("POST /sandboxes", &[BadGateway; 6], 3, "502"),
        ("POST /processes", &[Refuse(401, ""); 2], 3, "401"),
        ("PUT /network-policy", &[Refuse(403, "")], 3, "cannot close the sandbox's network"),
    ] {
        let daytona = Daytona::start();
        daytona.inject(route, faults);
        daytona.assert_clean(&project, &daytona.run(&project, &["check"]).exits(code).says(words));
    }
    let daytona = Daytona::start();
    daytona.account().next_start = vec!["booting", "failed"];
    daytona.assert_clean(&project, &daytona.run(&project, &["check"]).exits(3).says("no runner has room"));
}

#[test]
fn a_signal_deletes_the_sandbox_even_before_its_id_is_known() {
    let project = site("start = 'sleep 600'");
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        for is_id_known in [false, true] {
            let daytona = Daytona::start();
            daytona.inject("POST /sandboxes", if is_id_known { &[] } else { &[Hold] });
            let run = start_check(&daytona, &project);
            eventually("a preview is signed", || !is_id_known || daytona.account().tokens.len() > 1);
            send(&run, signal);
            daytona.release();
            let ran = Ran::from(run.wait_with_output().unwrap());
            if signal == Signal::SIGKILL {
                eventually("the sandbox is deleted", || daytona.live_sandboxes().is_empty());
            } else {
                assert_eq!(ran.code, 130);
                daytona.assert_clean(&project, &ran);
            }
        }
    }
}

#[test]
fn a_kept_sandbox_has_its_url_and_expiry_on_the_terminal_alone() {
    let (daytona, project) = (Daytona::start(), site("static = '.'"));
    let ran = daytona.run(&project, &["check", "--keep-sandbox"]).exits(0).says("expires 2100-01-01");
    let url = regex::Regex::new(r"http://(\S+\.localhost):\d+/").unwrap().captures(&ran.stderr).unwrap();
    let client = reqwest::blocking::Client::builder().no_proxy().resolve(&url[1], ([127, 0, 0, 1], 0).into());
    assert_eq!(client.build().unwrap().get(&url[0]).send().unwrap().text().unwrap(), "<h1>Hello</h1>\n");
    daytona.assert_no_file_holds_a_secret(&project);
}

#[test]
fn doctor_deletes_only_the_sandboxes_of_runs_that_are_over() {
    let (daytona, project) = (Daytona::start(), site("static = '.'"));
    daytona.inject("DELETE /sbx0", &[Refuse(500, ""); 6]);
    daytona.run(&project, &["check"]).exits(0).says("cannot delete the Daytona sandbox sbx0");
    let labels = daytona.account().sandboxes[0].body["labels"].clone();
    let relabelled = |name: &str, value: String| {
        let mut labels = labels.clone();
        labels[name] = value.into();
        labels
    };
    daytona.account().add("in-use", relabelled("proofloop-process", std::process::id().to_string()));
    daytona.account().add("elsewhere", relabelled("proofloop-machine", "another".to_owned()));
    daytona.account().add("a-strangers", json!({ "team": "data" }));
    daytona.account().add("on-the-last-page", labels.clone());

    daytona.run(&project, &["doctor"]).says("2 left behind (sbx0, on-the-last-page)");
    assert_eq!(daytona.live_sandboxes().len(), 5);
    daytona.inject("GET /sandboxes/search", &[Refuse(501, "")]);
    daytona.run(&project, &["doctor", "--fix"]).says("deleted 2");
    assert_eq!(daytona.live_sandboxes(), ["in-use", "elsewhere", "a-strangers"]);
}
