//! `--browser anchor` and `--browser cdp`.

use std::process::{Command, Stdio};
use std::time::Duration;

use nix::sys::signal::{SIGINT, kill};
use nix::unistd::Pid;

use super::anchor::{Anchor, Chromium, Fault, KEY};
use super::{assert_nowhere_in, static_site};
use crate::support::{Project, Ran};

const PAGE: &str = "<form action=sent.html><input type=file aria-label=Receipt
    onchange='files[0].text().then((text) => form.append(text))'><button type=submit>Send</button></form>";

const JOURNEYS: &str = "[[journey]]\nname = 'send'\nsteps = [{ goto = '/' },
    { upload = { label = 'Receipt' }, files = ['receipt.txt'] }, { expect_text = 'Paid 12 €' },
    { click = { role = 'button', name = 'Send' } }, { expect_text = 'Received' }]";

fn site() -> Project {
    static_site(&[("index.html", PAGE), ("sent.html", "Received"), ("acceptance/receipt.txt", "Paid 12 €")], JOURNEYS)
}

/// Runs the command with the fullest log, and asserts that the key is in no output and in no file.
#[track_caller]
fn run_discreetly(project: &Project, command: &mut Command) -> Ran {
    let ran = Ran::from(command.env("PROOFLOOP_LOG", "trace").output().unwrap());
    assert!(!ran.stdout.contains(KEY) && !ran.stderr.contains(KEY), "{}{}", ran.stdout, ran.stderr);
    assert_nowhere_in(project.beside(""), KEY);
    ran
}

#[track_caller]
fn check_despite(faults: &[Fault]) -> (Ran, Anchor) {
    let (project, anchor) = (site(), Anchor::start(faults));
    let ran = run_discreetly(&project, &mut anchor.command(&project, &["check"]));
    anchor.assert_left_clean();
    (ran, anchor)
}

#[test]
fn a_repair_is_proved_in_one_anchor_session_under_the_sdks_name_for_the_key() {
    let (project, anchor) = (site(), Anchor::start(&[]));
    project.replace("index.html", "type=submit", "type=button");
    let mut command = anchor.command(&project, &["repair", "--json"]);
    command.env_remove("ANCHOR_API_KEY").env("ANCHORBROWSER_API_KEY", KEY).env("PROOFLOOP_CHROMIUM", "false");
    let report = run_discreetly(&project, &mut command).exits(0).json();
    assert_eq!(report["status"], "verified_awaiting_human_approval");
    assert_eq!(report["browser_provider"], "anchor");
    assert_eq!(anchor.state().requests.len(), 2);
    anchor.assert_left_clean();
}

#[test]
fn passing_troubles_are_ridden_out() {
    use Fault::*;
    let starting = [CreateRefused(429), CreateRefused(503), CreateMisreported, CreateSlow, SocketRefused(503)];
    let later = [SocketDropped("Page.navigate"), EndRefused(500), EndRefused(429)];
    let (ran, anchor) = check_despite(&[&starting[..], &later].concat());
    ran.exits(0);
    assert_eq!(anchor.state().connections, 2);
}

#[test]
fn lasting_troubles_are_errors_that_leave_no_session() {
    use Fault::*;
    for (faults, words) in [
        (&[CreateRefused(503); 5][..], "Anchor could not start a browser: 503 Service Unavailable (No capacity)"),
        (&[CreateWithoutAddress], "gave no cdp_url"),
        (&[SocketRefused(401)], "cannot connect to the anchor browser: HTTP error: 401"),
        // The click may have reached the app, so the journey gets one more run on a restarted copy, and no third.
        (&[SocketDropped("Input.dispatchMouseEvent"); 2], "the connection to the browser was lost"),
    ] {
        check_despite(faults).0.exits(3).says(words);
    }
}

#[test]
fn a_session_whose_answer_was_cut_off_is_found_by_its_tag_and_ended() {
    let (_, anchor) = check_despite(&[Fault::CreateCutOff]);
    assert!(anchor.state().requests.contains(&"GET /v1/sessions/all/status".to_owned()));
}

#[test]
fn a_wrong_key_is_tried_once_and_not_echoed() {
    let (project, anchor) = (site(), Anchor::start(&[]));
    let mut command = anchor.command(&project, &["check"]);
    let ran = run_discreetly(&project, command.env("ANCHOR_API_KEY", format!("{KEY}-old")));
    ran.exits(3).says("Anchor refused the key in ANCHOR_API_KEY").says("Invalid API key [redacted]");
    assert_eq!(anchor.state().requests, ["POST /v1/sessions"]);
}

#[test]
fn an_interrupt_while_the_session_starts_still_ends_it() {
    let (project, anchor) = (site(), Anchor::start(&[Fault::CreateSlow]));
    let mut child = anchor.command(&project, &["check"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while anchor.state().requests.is_empty() {
        assert!(child.try_wait().unwrap().is_none(), "it ended without asking for a session");
        std::thread::sleep(Duration::from_millis(10));
    }
    kill(Pid::from_raw(child.id() as i32), SIGINT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    anchor.assert_left_clean();
}

#[test]
fn without_a_key_the_local_browser_is_used_and_the_report_says_so() {
    let (project, anchor) = (site(), Anchor::start(&[]));
    let ran = run_discreetly(&project, anchor.command(&project, &["check", "--json"]).env_remove("ANCHOR_API_KEY"));
    assert_eq!(ran.json()["browser_provider"], "local");
    assert!(ran.exits(0).stdout.contains("ANCHOR_API_KEY is not set"));
    assert_eq!(anchor.state().requests, [""; 0]);
}

#[test]
fn any_devtools_address_serves_and_stays_secret() {
    let (project, chromium) = (site(), Chromium::start());
    let port = url::Url::parse(&chromium.socket).unwrap().port().unwrap();
    for address in [format!("{}?token={KEY}", chromium.socket), format!("http://127.0.0.1:{port}?token={KEY}")] {
        let mut command = project.command(&["check", "--json", "--browser", "cdp", "--cdp-url", &address]);
        assert_eq!(run_discreetly(&project, &mut command).exits(0).json()["browser_provider"], "cdp");
    }
    project.run(&["check", "--browser", "cdp"]).exits(2).says("needs an address, in PROOFLOOP_CDP_URL");
}
