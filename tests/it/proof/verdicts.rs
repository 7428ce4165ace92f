//! Repeats, hidden journeys, waivers and the risks that remain.

use super::*;

/// Says "Hello" on the requests for which `GREETS` holds, and counts them in a copy's lifetime.
const MOODY: &str = "const GREETS = (count) => count < 0;
let count = 0;
require('http').createServer(({ url }, response) => {
  response.setHeader('content-type', 'text/html');
  response.end(url === '/' && GREETS(++count) ? 'Hello' : 'Go away');
}).listen(process.env.PORT);
";

fn moody(greets: &str) -> Project {
    let files = [("server.js", &*MOODY.replace("count < 0", greets))];
    let project = app("start = 'node server.js'\nready = '/ready'", &files, "{ expect_text = 'Hello' }");
    project.replace("proofloop.toml", "repeats = 1", "repeats = 2");
    project
}

#[test]
fn a_failure_that_comes_and_goes_is_inconclusive() {
    verify(&moody("count > 1"), &[("server.js", "> 1", "> 0")]).has_status("inconclusive");
}

#[test]
fn a_patch_that_is_green_only_at_first_is_rejected() {
    let report = verify(&moody("count < 0"), &[("server.js", "< 0", "< 2")]);
    assert!(report.has_status("rejected").0["summary"].as_str().unwrap().contains("run 2 of 2"));
}

#[test]
fn a_hidden_journey_refuses_a_patch_without_being_named() {
    let project = page("<h1>Hallo</h1><p>Open daily</p>", "", "{ expect_text = 'Hello' }");
    project.write("unseen/journeys.toml", journey("opening_hours", "{ expect_text = 'Open daily' }"));
    configure(&project, "[journeys]\nhidden = ['unseen']\n");
    let report = verify(&project, &[("index.html", "Hallo</h1><p>Open daily", "Hello</h1><p>")]);
    let feedback = report.has_status("rejected").0["attempts"][0]["detail"].as_str().unwrap();
    assert!(feedback.contains("hidden journey") && !feedback.contains("opening_hours"), "{feedback}");
}

#[test]
fn a_waived_probe_warns_and_a_line_that_never_ran_is_a_risk() {
    let script = "function leave() {\n  close(1);\n}";
    let project =
        page("<button>Book</button><p></p>", script, "{ click = { text = 'Book' } }, { expect_text = 'Done' }");
    configure(&project, "[proof]\nwaive = ['early-outcome']\n");
    let report = verify(&project, &[("index.html", "<p>", "<p>Done"), ("app.js", "close(1)", "stop(1)")]);
    report.is_proved().risks("`early-outcome` is waived");
    report.risks("Nothing was seen to run the changed code at app.js:3");
    report.risks("pass without the change at app.js:3");
}
