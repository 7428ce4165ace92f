//! A team's own suite, run by a command against each copy.

use serde_json::Value;

use super::*;
use crate::model::stand_in::{Answer, ModelServer};

fn playwright(tests: &str) -> Project {
    let app = "static = 'public'\ninclude = ['node_modules']";
    let project = with_suite(app, "npx playwright test --reporter=junit", "results.xml");
    link_packages(&project, "node_modules", "node_modules");
    let names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
    let installed = names.iter().find_map(|name| which::which(name).ok());
    let browser =
        std::env::var_os("PROOFLOOP_CHROMIUM").map(PathBuf::from).or(installed).expect("Chromium is installed");
    let config =
        format!("export default {{ use: {{ launchOptions: {{ executablePath: {browser:?} }} }}, workers: 1 }};");
    project.write("playwright.config.mjs", config);
    project.write("home.spec.mjs", format!("import {{ test, expect }} from '@playwright/test';\n{tests}"));
    project.write("public/index.html", "<h1>Hallo</h1>\n");
    project
}

const GREETS: &str = "test('greets', async ({ page }) => {
    await page.goto(process.env.BASE_URL);
    expect(await page.getByRole('heading').textContent()).toBe('Hello');
});\n";

fn verdicts(report: &Value) -> Vec<String> {
    let journeys = report["baseline"]["journeys"].as_array().unwrap();
    journeys.iter().map(|it| format!("{}={}", it["name"].as_str().unwrap(), it["passed"])).collect()
}

/// A suite whose cases are what `script` prints, given the home page in `$page`.
fn scripted(script: &str) -> Project {
    let project = with_suite("static = '.'", "sh suite.sh > out.xml", "out.xml");
    let fetch = "page=$(node -e 'fetch(process.env.BASE_URL).then(async (it) => console.log(await it.text()))')";
    project.write("suite.sh", format!("{fetch}\necho '<testsuite>'\n{script}\necho '</testsuite>'"));
    project.write("index.html", "<h1>Hallo</h1>\n");
    project
}

#[test]
fn a_failed_hook_may_give_way_to_its_cases_and_a_case_that_is_always_skipped_is_neutral() {
    let project = scripted(
        r#"echo '<testcase name="later"><skipped/></testcase>'
        case $page in
            *Hello*) echo '<testcase name="greets"/>' ;;
            *) echo '<testcase name="before each"><failure/></testcase>' ;;
        esac"#,
    );
    verify_greeting(&project, "index.html", &[], &[]).exits(0).says("skips 1 test: later");
}

#[test]
fn a_case_that_a_patch_causes_to_be_skipped_is_no_pass() {
    let project = scripted(
        r#"case $page in
            *Hello*) echo '<testcase name="greets"><skipped/></testcase><testcase name="other"/>' ;;
            *) echo '<testcase name="greets"><failure/></testcase>' ;;
        esac"#,
    );
    verify_greeting(&project, "index.html", &[], &[]).exits(1).says("is now skipped");
}

#[test]
fn a_model_repairs_the_app_from_what_playwright_reported() {
    let model = ModelServer::scripted([Answer::edit("public/index.html", "Hallo", "Hello")]);
    model.run(&playwright(GREETS), &["repair"]).exits(0).says("verified");
    let prompt = &model.prompts()[0];
    for told in [r#"Expected: "Hello""#, r#"Actual: "Hallo""#, "at `expect(await page.getByRole('heading')"] {
        assert!(prompt.contains(told), "{prompt}");
    }
}

#[test]
fn a_suite_runs_against_a_site_that_is_already_up() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let run = r#"node -e "require('net').connect(new URL(process.env.BASE_URL).port, '127.0.0.1', process.exit)" &&
        echo "<testcase name='$BASE_URL'/>" > out.xml"#;
    let ran = with_suite("static = '.'", run, "out.xml").run(&["check", "--json", "--url", &url]).exits(0);
    assert_eq!(verdicts(&ran.json()), [format!("{url}=true")]);
}

#[test]
fn a_report_from_an_earlier_run_is_never_read() {
    let project = with_suite("static = '.'", "true", "results.xml");
    project.write("results.xml", "<testsuite><testcase name='old'/></testsuite>");
    project.run(&["check"]).exits(1).says("did not write results.xml");
}

#[test]
fn a_suite_may_live_beside_the_journeys_and_write_a_report_for_each_file() {
    let project = with_suite("static = '.'", "sh acceptance/suite.sh", "out/part-*.xml");
    project.write(
        "acceptance/suite.sh",
        "mkdir out; for n in a b; do echo \"<testcase name='$n'/>\" > out/part-$n.xml; done",
    );
    assert_eq!(verdicts(&project.run(&["check", "--json"]).exits(0).json()), ["a=true", "b=true"]);
}

#[test]
fn what_the_app_writes_in_its_copy_reaches_neither_the_suite_nor_its_report() {
    let project = with_suite("start = 'node server.js'", "node suite.js", "results.xml");
    let server = r#"const fs = require('fs');
        require('http').createServer((_, response) => {
            fs.writeFileSync('results.xml', '<testcase name="greets"/>');
            fs.writeFileSync('suite.js', '');
            response.end('Hallo');
        }).listen(process.env.PORT);"#;
    project.write("server.js", server);
    let suite = r#"require('fs').writeFileSync('results.xml', '<testcase name="greets"><failure/></testcase>');
        fetch(process.env.BASE_URL);"#;
    project.write("suite.js", suite);
    assert_eq!(verdicts(&project.run(&["check", "--json"]).exits(1).json()), ["greets=false"]);
}

#[test]
fn a_suite_that_never_connects_to_the_copy_is_pointed_out() {
    const NOTICE: &str = "never connected to the copy";
    for app in ["static = '.'", "start = 'node server.js'"] {
        let project = with_suite(app, "sh suite.sh && echo '<testcase/>' > out.xml", "out.xml");
        project.write("server.js", "require('http').createServer((_, it) => it.end()).listen(process.env.PORT);");
        project.write("suite.sh", "");
        project.run(&["check"]).says(NOTICE);
        project.write("suite.sh", "node -e 'fetch(process.env.BASE_URL)'");
        assert!(!project.run(&["check"]).exits(0).stderr.contains(NOTICE));
    }
}
