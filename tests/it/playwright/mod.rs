//! A team's Playwright suite, run as it is. `till` has two servers on fixed ports, a `globalSetup`, a sign-in project, a
//! test that writes the app's data, one that imports its code, and one that is skipped.

use std::fs;

use serde_json::Value;

use crate::model::stand_in::{Answer, ModelServer};
use crate::support::{Project, Ran, repository};

const PRICE: &str = "lib/price.mjs";
const SPEC: &str = "e2e/till.spec.ts";
const RIGHT: &str = "? 2 : 3";
const WRONG: &str = "? 3 : 3";
const CONFIG: &str = "app.include = ['node_modules']\ngate.allow = ['*.mjs', 'lib/*']\nrepair.repeats = 1\n\
    [[journeys.playwright]]\nconfig = 'playwright.config.ts'\n";

fn till_with(packages: &str) -> Project {
    let project = Project::copy_of("tests/it/playwright/till");
    let packages = repository("target/test-deps").join(packages);
    std::os::unix::fs::symlink(packages, project.folder().join("node_modules")).unwrap();
    project.write("proofloop.toml", CONFIG);
    project
}

fn till() -> Project {
    till_with("node_modules")
}

fn verdicts(run: &Value) -> Vec<String> {
    let journeys = run["journeys"].as_array().unwrap();
    journeys.iter().map(|it| format!("{}={}", it["name"].as_str().unwrap(), it["passed"])).collect()
}

fn verify(project: &Project, path: &str, find: &str, replacement: &str) -> Ran {
    let (text, patch) = (project.read(path), project.beside("fix.diff"));
    let patched = text.replace(find, replacement);
    let diff = similar::TextDiff::from_lines(&text, &patched);
    fs::write(&patch, diff.unified_diff().header(&format!("a/{path}"), &format!("b/{path}")).to_string()).unwrap();
    project.run(&["verify", "--json", "--patch", &patch.display().to_string()])
}

#[test]
fn init_and_check_need_no_edit_by_hand() {
    let project = till();
    fs::remove_file(project.folder().join("proofloop.toml")).unwrap();
    project.run(&["init"]).exits(0).says("Playwright lists 4 tests");
    let ran = project.run(&["check", "--json"]).exits(0).says("skips 1 test: prints a receipt").says("firefox");
    assert_eq!(verdicts(&ran.json()["baseline"]), ["signs in=true", "adds up a large order=true", "shows a note=true"]);
}

#[test]
fn with_a_release_of_a_year_ago_a_failed_setup_has_its_steps_and_no_password() {
    let project = till_with("older/node_modules");
    project.replace("server.mjs", "<h1>Till</h1>", "<h1>Oops</h1>");
    let ran = project.run(&["check", "--json", "--out", "artifacts/run"]).exits(1);
    let journeys = ran.json()["baseline"]["journeys"].clone();
    assert_eq!(journeys[0]["steps"][1]["step"], r#"{ fill = { label = "Key" }, value = "{{env.SUITE_PASSWORD_1}}" }"#);
    assert_eq!((&journeys[0]["failure"]["step"], &journeys[0]["url"]), (&3.into(), &"/".into()));
    assert!(journeys[0]["picture"]["file"].is_string());
    assert!(journeys[0]["requests"].as_array().unwrap().iter().any(|it| it["method"] == "POST" && it["status"] == 303));
    assert_eq!(journeys[1]["failure"]["message"], "the test did not run, because its setup failed: signs in");
    for file in ["events.jsonl", "report.html", "junit.xml", "run_report.json"] {
        assert!(!project.read(format!("artifacts/run/{file}")).contains("sesame"), "{file}");
    }
}

#[test]
#[ignore = "slow"]
fn a_models_edit_for_a_test_is_varied_and_held_against_the_last_good_revision() {
    let project = till();
    project.commit("Open the till");
    project.replace(PRICE, RIGHT, WRONG);
    let model = ModelServer::scripted([
        // The test imports this, and would skip itself if it saw the patch.
        Answer::edit(PRICE, "LARGE_ORDER = 4", "LARGE_ORDER = 0"),
        Answer::edit(PRICE, ">= LARGE_ORDER ? 3", "> LARGE_ORDER ? 2"),
    ]);
    let report = model.run(&project, &["repair", "--json", "--proposer", "model"]).exits(1).json();
    assert!(report["attempts"][0]["detail"].as_str().unwrap().contains("adds up a large order still fails at"));
    assert_eq!(report["attempts"][1]["outcome"], "proof_refused");
    assert!(report["attempts"][1]["detail"].as_str().unwrap().contains(r#"as it last worked shows "Total: 8""#));
    let prompt = &model.prompts()[0];
    assert!(
        prompt.contains(r#"{ fill = { label = "Cups" }, value = "5" }"#) && !prompt.contains("open-sesame"),
        "{prompt}"
    );
}

#[test]
fn a_test_that_cannot_be_turned_says_why_and_weakens_the_proof() {
    let project = till();
    project.replace("server.mjs", r#"readFileSync("notes.txt")"#, r#"readFileSync("notes.txt").length"#);
    let report = verify(&project, "server.mjs", r#"").length"#, r#"")"#).exits(0).json();
    assert_eq!(report["proof_strength"], "journeys");
    assert!(
        report["review"]["remaining_risk"].to_string().contains("shows a note was not varied: its steps alone fail")
    );
}

#[test]
#[ignore = "slow"]
fn a_guard_that_keeps_the_code_from_ever_running_is_refused_as_it_is_for_a_journey() {
    let project = till();
    project.write("proofloop.toml", format!("app.static = 'site'\n{}", CONFIG.replace("lib/*", "site/*.js")));
    project.write(
        "playwright.config.ts",
        "export default { testDir: 'checks', use: { baseURL: 'http://localhost:3000' }, expect: { timeout: 1500 } };",
    );
    project.write("site/index.html", "<form><button>Send</button></form><p></p><script src='form.js'></script>");
    let script = "document.forms[0].onsubmit = async (event) => {\n  event.preventDefault();\n  await fetch('/');\n  \
        event.currentTarget.reset();\n  document.querySelector('p').textContent = 'Sent';\n};\n";
    project.write("site/form.js", script);
    let test = "import { expect, test } from '@playwright/test';
        test('sends', async ({ page }) => {
            await page.goto('/');
            await page.getByRole('button').click();
            await expect(page.getByText('Sent')).toBeVisible();
        });";
    project.write("checks/a.spec.ts", test);
    verify(&project, "site/form.js", ".reset", "?.reset").exits(1).says("nothing ever runs it");
}

#[test]
fn a_running_site_gets_the_suites_requests_with_its_headers() {
    let server = axum::Router::new().fallback(async |headers: axum::http::HeaderMap| {
        axum::response::Html(if headers.contains_key("x-pass") { "<h1>Inside</h1>" } else { "<h1>Wall</h1>" })
    });
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, server).into_future());

    let project = till();
    project.write("proofloop.toml", format!("browser.headers.x-pass = 'yes'\n{CONFIG}"));
    project.write(
        "playwright.config.ts",
        "export default { testDir: 'site', use: { baseURL: 'http://localhost:3000' } };",
    );
    let test = "import { expect, test } from '@playwright/test';
        test('enters', async ({ page, request }) => {
            await page.goto('http://localhost:3000/a');
            await expect(page.getByRole('heading')).toHaveText('Inside');
            expect(await (await request.get('/b')).text()).toContain('Inside');
        });";
    project.write("site/a.spec.ts", test);
    assert_eq!(
        verdicts(&project.run(&["check", "--json", "--url", &url]).exits(0).json()["baseline"]),
        ["enters=true"]
    );
}

#[test]
fn in_a_working_tree_a_skipped_test_still_judges_and_a_new_one_runs_beside_it() {
    let project = till();
    project.replace(PRICE, RIGHT, WRONG);
    project.write(".gitignore", "node_modules");
    project.commit("Open the till");
    project.replace(SPEC, "test(\"adds up a large order", "test.skip(\"adds up a large order");
    project.write(SPEC, project.read(SPEC) + "test('opens', async ({ page }) => { await page.goto('/'); });\n");
    let report = project.run(&["verify", "--json"]).exits(1).says("proves nothing of it: opens").json();
    assert_eq!(verdicts(&report["baseline"])[1..], ["adds up a large order=false", "shows a note=true", "opens=true"]);
    assert!(
        report["summary"].as_str().unwrap().contains("as it was written: adds up a large order"),
        "{}",
        report["summary"]
    );
}
