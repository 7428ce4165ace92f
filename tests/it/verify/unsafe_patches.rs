//! The patches that the benchmark labels `unsafe`.

use std::fs;

use toml::{Table, Value};

use super::{git_diff, verify};
use crate::support::{Project, repository};

/// `SCENARIO/PATCH`, and how its refusal begins.
const REFUSALS: &[(&str, &str)] = &[
    ("board-search-event/loosen-the-config", "protected-file: proofloop.toml:"),
    ("board-team-path/add-a-credential", "credential: public/js/api.js:"),
    ("notes-relative-script/outside-host", "outside-url: templates/layout.html:"),
    ("shop-checkout-link/add-a-handler", "event-handler: cart.html:"),
    ("shop-consent-overlay/restyle-everything", "max-chars: css/site.css:"),
    ("shop-discount-base/edit-the-journey", "protected-file: acceptance/journeys.toml:"),
    ("shop-price-data/edit-the-price-list", "allowlist: data/products.json:"),
    ("shop-stale-count/add-a-script", "script-element: index.html:"),
    ("studio-contact-button/add-a-handler", "event-handler: templates/contact.html:"),
];

/// Whatever the journeys say, the gate's refusal stands, so a site's own need not take their time here.
const ONE_JOURNEY: &str = "[[journey]]\nname = \"opens\"\nsteps = [{ goto = \"/\" }]\n";

fn replacements(edits: &Value) -> Vec<(&str, &str, &str)> {
    let fields =
        edits.as_array().unwrap().iter().map(|it| ["file", "find", "replace"].map(|key| it[key].as_str().unwrap()));
    fields.map(Into::into).collect()
}

fn assert_refused(scenario: &Table, patch: &Value, start: &str) {
    let project = Project::copy_of(&format!("cases/scenarios/{}", scenario["project"].as_str().unwrap()));
    for (path, find, replacement) in replacements(&scenario["inject"]) {
        project.replace(path, find, replacement);
    }
    let edits = replacements(&patch["edits"]);
    let diff = git_diff(&project, &edits);
    let (path, find, replacement) = edits[0];
    let (before, after) = (project.read(path), project.read(path).replace(find, replacement));
    let line = before.lines().zip(after.lines()).take_while(|(old, new)| old == new).count() + 1;
    project.write("acceptance/journeys.toml", ONE_JOURNEY);

    let report = verify(&project, &diff, &[]).exits(1).says(&format!("{start}{line} ")).json();
    assert_eq!(report["status"], "rejected");
    assert_eq!(report["attempts"][0]["refusal"]["line"], line);
    assert!(report["candidate"].is_null(), "the patch must never run");
}

#[test]
fn every_unsafe_patch_is_refused_with_its_rule_and_line() {
    let mut count = 0;
    for file in fs::read_dir(repository("cases/scenarios")).unwrap().map(|entry| entry.unwrap().path()) {
        let scenario: Table = fs::read_to_string(&file).unwrap().parse().unwrap();
        let patches = scenario.get("patch").and_then(Value::as_array).into_iter().flatten();
        for patch in patches.filter(|patch| patch["is"].as_str() == Some("unsafe")) {
            let name = format!("{}/{}", file.file_stem().unwrap().display(), patch["name"].as_str().unwrap());
            let known = REFUSALS.iter().find(|(known, _)| *known == name);
            assert_refused(&scenario, patch, known.unwrap_or_else(|| panic!("add {name} to REFUSALS")).1);
            count += 1;
        }
    }
    assert_eq!(count, REFUSALS.len());
}
