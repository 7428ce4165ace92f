//! The signals, each on a small project.

use std::path::Path;

use base64::Engine;
use serde_json::json;

use crate::data::evidence::{JourneyResult, ScriptCoverage};
use crate::data::journey;
use crate::data::record::Suspect;
use crate::diagnose::diagnose;
use crate::source::testing::Project;

const JOURNEY: &str = r#"
[[journey]]
name = "j"
steps = [{ goto = "/" }, { click = { role = "button" } }, { expect = { role = "status" } }]
"#;
const SCRIPT: &str = "function one() {\n  first();\n}\nfunction two() {\n  second();\n}\n";

fn failed(evidence: serde_json::Value) -> JourneyResult {
    let mut result: JourneyResult = serde_json::from_value(evidence).unwrap();
    result.name = "j".into();
    result.failure.get_or_insert_default().step = 2;
    result
}

fn suspects(project: &Project, results: &[JourneyResult], issue: Option<&str>) -> Vec<Suspect> {
    let suite = journey::parse(JOURNEY, Path::new("journeys.toml")).unwrap();
    diagnose(&project.source(), &suite.journeys, results, issue, None).suspects
}

#[track_caller]
fn assert_first(files: &[(&str, &str)], results: &[JourneyResult], file: &str, line: usize) {
    let suspects = suspects(&Project::new(files), results, None);
    let is_it = |first: &Suspect| first.file == file && (first.first_line..=first.last_line).contains(&line);
    assert!(suspects.first().is_some_and(is_it), "{suspects:#?}");
}

fn ran(source: &str, executed: std::ops::Range<usize>, source_map_url: Option<String>) -> Vec<ScriptCoverage> {
    vec![ScriptCoverage {
        url: "/app.js".into(),
        source: source.into(),
        executed: vec![executed],
        source_map_url,
        ..Default::default()
    }]
}

#[test]
fn a_clicked_element_is_found_in_the_template_that_fills_it_in() {
    let template = "<button id=\"other\">Back</button>\n\n\n<button id=\"buy-{{ id }}\">Buy {{ name }}</button>";
    let element = json!({ "tag": "button", "attributes": { "id": "buy-7" }, "text": "Buy oak" });
    let result = failed(json!({ "steps": [{}, { "element": element }] }));
    assert_first(&[("templates/row.html", template)], &[result], "templates/row.html", 4);
}

#[test]
fn a_listener_points_to_its_function() {
    let listener = json!({ "event": "click", "location": { "url": "/app.js", "line": 4, "column": 13 } });
    let result = failed(json!({ "steps": [{}, { "element": { "tag": "button", "listeners": [listener] } }] }));
    assert_first(&[("web/app.js", SCRIPT)], &[result], "web/app.js", 5);
}

#[test]
fn a_stack_is_followed_through_a_source_map() {
    let map = json!({ "version": 3, "sources": ["../src/main.ts"], "names": [], "mappings": "AAIE" }).to_string();
    let map = format!("data:application/json;base64,{}", base64::engine::general_purpose::STANDARD.encode(map));
    let frame = json!({ "url": "/app.js", "line": 1, "column": 1 });
    let mut result = failed(json!({ "exceptions": [{ "message": "Error: no", "stack": [frame] }] }));
    result.coverage = ran("b()", 0..3, Some(map));
    assert_first(&[("src/main.ts", SCRIPT)], &[result], "src/main.ts", 5);
}

#[test]
fn a_traceback_points_to_its_innermost_line_in_the_project() {
    let log = "File \"/copy/app.py\", line 1, in a\nFile \"/copy/db.py\", line 2, in b\n\
        File \"/venv/site-packages/app.py\", line 1, in c\nValueError: no";
    let files = [("app.py", "b()\n"), ("db.py", "def b():\n    c()\n")];
    assert_first(&files, &[failed(json!({ "server_log": log }))], "db.py", 2);
}

#[test]
fn a_lost_request_points_to_the_literal_that_spells_it() {
    let files = [("a.js", "get('/api/shelves');\n\n\nget(`/api/books/${id}`);\n")];
    let result = failed(json!({ "requests": [{ "url": "/api/books/7", "status": 404, "resource": "fetch" }] }));
    assert_first(&files, &[result], "a.js", 4);
}

#[test]
fn a_hiding_rule_is_found_however_the_browser_spells_it() {
    let files = [("a.css", ".bar { color: red }\n\n.bar>[name='q'] { display: none }\n")];
    let rule = json!({ "selector": ".bar > [name=\"q\"]", "property": "display", "value": "none" });
    assert_first(&files, &[failed(json!({ "failure": { "style_rules": [rule] } }))], "a.css", 3);
}

#[test]
fn a_selector_that_matched_nothing_is_found_behind_a_helper() {
    let files = [("app.js", "const $ = (css) => document.querySelector(css);\n\n\n$('#basket').remove();\n")];
    let lookup = json!({ "selector": "#basket", "location": { "url": "/app.js", "line": 1, "column": 29 } });
    assert_first(&files, &[failed(json!({ "missed_lookups": [lookup] }))], "app.js", 4);
}

#[test]
fn a_selector_that_matches_nothing_on_a_working_page_too_is_no_evidence() {
    let project = Project::new(&[("app.js", "document.querySelector('#basket')?.remove();\n")]);
    let lookup = json!({ "selector": "#basket", "location": { "url": "/app.js", "line": 1, "column": 10 } });
    let on = |url: &str| json!({ "url": url, "missed_lookups": [lookup] });
    let is_blamed_beside = |url: &str| {
        let green = JourneyResult { passed: true, ..serde_json::from_value(on(url)).unwrap() };
        let suspects = suspects(&project, &[failed(on("/cart")), green], None);
        suspects.iter().flat_map(|suspect| &suspect.reasons).any(|reason| reason.contains("matches nothing"))
    };
    assert!(!is_blamed_beside("/about"));
    assert!(is_blamed_beside("/cart?page=2"));
}

#[test]
fn lines_that_only_the_failing_journey_runs_come_first() {
    let failing = JourneyResult { coverage: ran(SCRIPT, 0..SCRIPT.len(), None), ..failed(json!({})) };
    let passing = JourneyResult { passed: true, coverage: ran(SCRIPT, 0..29, None), ..JourneyResult::default() };
    assert_first(&[("app.js", SCRIPT)], &[failing, passing], "app.js", 5);
}

#[test]
fn lines_that_only_the_last_action_ran_come_first() {
    let mut coverage = ran(SCRIPT, 0..SCRIPT.len(), None);
    coverage[0].before_last_action.push(0..29);
    coverage[0].since_last_action.push(0..SCRIPT.len());
    assert_first(&[("app.js", SCRIPT)], &[JourneyResult { coverage, ..failed(json!({})) }], "app.js", 5);
}

#[test]
fn a_bug_report_adds_places_but_shows_no_file_that_may_not_be_read() {
    let mut project = Project::new(&[("a.js", "let rest;\nlet voucher;\n"), ("keys.js", "let voucher;\n")]);
    project.config.gate.allow = vec!["a.js".into()];
    let suspects = suspects(&project, &[failed(json!({}))], Some("The voucher is lost, see keys.js:1"));
    assert_eq!(suspects.iter().map(|it| (&*it.file, it.first_line)).collect::<Vec<_>>(), [("a.js", 2)]);
}

#[test]
fn a_template_that_only_the_last_action_reads_leads_and_one_that_is_never_read_does_not() {
    let button = "<button id=save>Save</button>\n";
    let project = Project::new(&[("done.html", "<h1>Done</h1>\n"), ("unused.html", button)]);
    let element = json!({ "tag": "button", "text": "Save", "attributes": { "id": "save" } });
    let results = [failed(json!({ "steps": [{}, { "element": element }] }))];
    let journeys = journey::parse(JOURNEY, Path::new("journeys.toml")).unwrap().journeys;
    let first = |footprint| diagnose(&project.source(), &journeys, &results, None, footprint).suspects.remove(0).file;
    assert_eq!(first(None), "unused.html");
    assert_eq!(first(Some(&crate::coverage::Footprint::of_reads(&[], &["done.html"]))), "done.html");
}
