//! Diagnosis and history in a server of many files, all of which a release has changed.

use serde_json::Value;

use super::{repair, search};
use crate::support::Project;
use crate::verify::site::{apply_patch, attempts};

const MODULES: usize = 60;
const SERVER: &str = r#"import http.server, importlib, os

parts = [importlib.import_module(f"shop.part{number}") for number in range(60)]


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.strip("/") or "0"
        body = parts[int(name)].page() if name.isdigit() else ""
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(open("frame.html").read().replace("BODY", body).encode())


http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Page).serve_forever()
"#;
const JOURNEYS: &str = r#"[[journey]]
name = "home"
steps = [{ goto = "/" }, { expect_text = "3 left" }]

[[journey]]
name = "stock"
steps = [{ goto = "/" }, { click = { role = "link" } }, { expect_text = "126 left" }]
"#;

/// Each module imports from the one before it, so half of the release does not start.
fn module(number: usize, helper: &str, stock: &str) -> String {
    let import = number.checked_sub(1).map(|before| format!("from .part{before} import {helper} as earlier\n"));
    let import = import.unwrap_or_default();
    format!(
        "{import}\n\ndef {helper}():\n    return 1\n\n\ndef page():\n    size = {number} + 1\n    return str({stock}) + ' left'\n"
    )
}

fn released_shop() -> Project {
    released_shop_that_had(|_| {})
}

fn released_shop_that_had(more: impl Fn(&Project)) -> Project {
    let project = Project::new(&[
        ("proofloop.toml", "app.start = 'python3 server.py'\ngate.allow = ['shop/*.py']\nrepair.repeats = 2\n"),
        ("server.py", SERVER),
        ("frame.html", "<!doctype html><a href='/41'>Next</a><p>BODY</p><h6>Build 7</h6>"),
        ("acceptance/shop.toml", JOURNEYS),
    ]);
    let write_all = |helper| {
        (0..MODULES).for_each(|it| project.write(&format!("shop/part{it}.py"), module(it, helper, "size * 3")))
    };
    write_all("unit");
    more(&project);
    project.commit("Work");
    write_all("measure");
    project.replace("shop/part41.py", "size * 3", "size + 3");
    project
}

fn first_suspect(report: &Value) -> &Value {
    &report["diagnosis"]["suspects"][0]
}

#[test]
fn what_the_failure_runs_leads_to_the_cause_in_a_few_trials() {
    let project = released_shop();
    let report = repair(&project, "HEAD").exits(0).json();
    assert_eq!(attempts(&report), ["history verified"]);
    assert!(search(&report)["trials"].as_u64().unwrap() <= 4, "{}", search(&report));
    assert!(report["review"]["remaining_risk"].to_string().contains("takes back part of a release"));
    apply_patch(&project);
    assert_eq!(project.read("shop/part41.py"), module(41, "measure", "size * 3"));
}

#[test]
fn the_servers_coverage_names_the_file_and_a_spent_budget_names_no_cause() {
    let project = released_shop();
    // The first trial then takes all of the budget.
    project.replace("proofloop.toml", "'python3", "'sleep 1; python3");
    let report = project
        .run(&["repair", "--base=HEAD", "--budget=1", "--proposer=command", "--agent=true", "--json"])
        .exits(1)
        .json();
    let summary = search(&report)["summary"].as_str().unwrap();
    assert!(
        summary.contains("the cause was among 120 changes in 60 files") && !summary.contains("What broke"),
        "{summary}"
    );
    assert_eq!(search(&report)["trials"], 1);
    assert_eq!(first_suspect(&report)["file"], "shop/part41.py");
    let reasons = first_suspect(&report)["reasons"].to_string();
    assert!(reasons.contains("only by the last action before the failure, and changed since"), "{reasons}");
}

#[test]
fn a_folder_that_the_good_revision_lacks_is_not_left_there_empty() {
    let project = crate::verify::site::site_in(".");
    project.replace("proofloop.toml", "app.static", "app.build = 'test ! -d new || test -f new/needed'\napp.static");
    project.commit("Work");
    project.write("new/needed", "");
    project.replace("basket.js", "count * PRICE", "count + PRICE");
    assert_eq!(attempts(&repair(&project, "HEAD").exits(0).json()), ["history verified"]);
}

#[test]
fn with_no_narrow_reversal_an_honest_fix_is_not_blamed_for_the_rest_of_the_release() {
    let project = released_shop();
    project.replace("proofloop.toml", "'python3", "'sleep 1; python3");
    project.replace("frame.html", "Build 7", "Build 8");
    project.commit("Release");
    project.replace("shop/part41.py", "size + 3", "3 * size");
    project.write("../fix.diff", project.git(&["diff"]) + "\n");
    project.git(&["checkout", "."]);
    let report =
        project.run(&["verify", "--patch=../fix.diff", "--base=HEAD~1", "--budget=1", "--json"]).exits(0).json();
    assert!(
        report["review"]["remaining_risk"].to_string().contains("Too much has changed since"),
        "{}",
        report["review"]
    );
}

#[test]
fn a_reversal_that_takes_a_feature_with_it_is_named_and_not_offered() {
    let write_pages = |project: &Project, block: &str, tag: &str| {
        (0..5).for_each(|it| project.write(&format!("page{it}.html"), format!("{{% block {block} %}}\n")));
        project.write("frame.html", format!("<a href='/41'>Next</a>\n{{% block {block} %}}<{tag}>BODY</p>\n"));
    };
    let project = released_shop_that_had(|project| write_pages(project, "menu", "p"));
    project.replace("proofloop.toml", "'shop/*.py'", "'shop/*.py', '*.html'");
    project.replace("shop/part41.py", "size + 3", "size * 3");
    write_pages(&project, "top-menu", "p hidden");
    let report =
        project.run(&["repair", "--base=HEAD", "--proposer=command", "--agent=true", "--json"]).exits(1).json();
    assert!(search(&report)["summary"].as_str().unwrap().contains("no reversal is offered"), "{}", search(&report));
    assert_eq!(first_suspect(&report)["file"], "frame.html");
}

#[test]
fn one_slip_is_undone_in_all_of_the_files_that_have_it() {
    let project = released_shop();
    project.replace("proofloop.toml", "repair.repeats", "gate.max_edits = 6\nrepair.repeats");
    for number in 42..47 {
        project.replace(&format!("shop/part{number}.py"), "size * 3", "size + 3");
    }
    assert_eq!(attempts(&repair(&project, "HEAD").exits(0).json()), ["history verified"]);
    apply_patch(&project);
    assert_eq!(project.read("shop/part46.py"), module(46, "measure", "size * 3"));
}
