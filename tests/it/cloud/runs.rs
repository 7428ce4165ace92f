//! The product's work, done on Daytona.

use super::daytona::Fault::{BadGateway, DropReply, DropRequest, Refuse};
use super::daytona::{Daytona, NETWORK_POLICY};
use crate::browser::anchor::Anchor;
use crate::browser::anchor::Fault::{CreateRefused, CreateSlow, EndRefused};
use crate::sandbox::{app_with_package, greeting_patch, site, static_site_that_checks_itself, with_suite};
use crate::support::{Project, Ran};

#[test]
#[ignore = "slow"]
fn every_scenario_is_verified_on_daytona_with_anchors_browser_despite_faults() {
    let (daytona, project) = (Daytona::start(), Project::new(&[]));
    daytona.account().next_start = vec!["queued", "a-state-of-the-future", "running"];
    daytona.inject("POST /sandboxes", &[Refuse(429, "RATE_LIMITED"), Refuse(503, ""), DropReply]);
    daytona.inject("POST /signed-preview-urls", &[Refuse(500, "")]);
    daytona.inject("POST /files/upload", &[Refuse(401, "TOKEN_EXPIRED"), DropRequest]);
    daytona.inject("POST /processes", &[DropReply, DropRequest, BadGateway, Refuse(429, "")]);
    daytona.inject("POST /processes:kill", &[Refuse(501, "UNSUPPORTED_OPERATION")]);
    daytona.inject("DELETE /sbx0", &[Refuse(503, ""), DropReply]);
    let anchor = Anchor::start(&[CreateRefused(429), CreateRefused(503), CreateSlow, EndRefused(500)]);

    let mut command = daytona.serving(anchor.command(&project, &["--scenario", "all", "--jobs", "2", "--patient"]));
    let ran = Ran::from(command.output().unwrap()).exits(0);

    anchor.assert_left_clean();
    daytona.assert_clean(&project, &ran);
    assert_eq!(daytona.account().sandboxes.len(), 3);
    assert_eq!(daytona.account().most_at_once, 2);
    for scenario in ["contact-button", "broken-nav-link", "wrong-form-action"] {
        let report = project.read(format!("artifacts/suite/{scenario}/run_report.json"));
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        assert_eq!(report["status"], "verified_awaiting_human_approval");
        assert_eq!([&report["sandbox_provider"], &report["browser_provider"]], ["daytona", "anchor"]);
    }
}

#[test]
fn a_static_site_is_served_by_the_same_rules_and_never_has_a_network() {
    let (daytona, project) = (Daytona::start(), static_site_that_checks_itself());
    let more = format!("daytona.image = 'python:3.13'\n[app]\nbuild = 'test -e {NETWORK_POLICY}'");
    project.replace("proofloop.toml", "[app]", &more);
    daytona.assert_clean(&project, &daytona.run(&project, &["check"]).exits(0));
}

#[test]
fn setup_runs_once_with_the_network_and_what_it_installs_runs_the_edit() {
    let project = app_with_package(&format!(
        "setup = 'test ! -e {NETWORK_POLICY} && sh install.sh && mkdir $HOME/once'
        build = 'grep db.example.com {NETWORK_POLICY} && test $TOKEN = named-secret && test -z $DAYTONA_API_KEY'
        services = ['db.example.com:5432']
        secrets = ['TOKEN']"
    ));
    let daytona = Daytona::start();
    daytona.inject("PUT /network-policy", &[Refuse(412, "PRECONDITION_FAILED")]);
    let mut command = daytona.command(&project, &["verify", "--patch", &greeting_patch(&project, "src/greeting.py")]);
    daytona.assert_clean(&project, &Ran::from(command.env("TOKEN", "named-secret").output().unwrap()).exits(0));
}

#[test]
fn an_app_that_will_not_start_shows_the_last_page_of_its_log() {
    let (daytona, project) = (Daytona::start(), site("start = 'seq 200; echo cannot serve $PROOFLOOP_URL; exit 7'"));
    let ran =
        daytona.run(&project, &["check"]).exits(3).says("exited with 7").says("200\n").says("-[redacted].localhost");
    daytona.assert_clean(&project, &ran);
}

#[test]
fn a_suite_is_told_how_to_pass_the_warning_page() {
    let project = with_suite("static = '.'", "node suite.js", "out.xml");
    let suite = r#"const { host, port } = new URL(process.env.BASE_URL);
        const headers = { host, "user-agent": "Mozilla", ...JSON.parse(process.env.PROOFLOOP_HEADERS) };
        require("http").get({ host: "127.0.0.1", port, headers }, async (reply) => {
            const greets = (await require("stream/consumers").text(reply)).includes("Hello");
            require("fs").writeFileSync("out.xml", `<testcase name="home">${greets ? "" : "<failure/>"}</testcase>`);
        });"#;
    project.write("suite.js", suite);
    let daytona = Daytona::start();
    daytona.assert_clean(&project, &daytona.run(&project, &["check"]).exits(0));
}
