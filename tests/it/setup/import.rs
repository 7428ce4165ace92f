use serde_json::json;

use crate::support::Project;

const FORM: &str = r#"<!doctype html><meta charset="utf-8"><title>Join</title>
<form action="/done.html">
  <input id="f1" placeholder="Prénom">
  <label>Plan <select id="f2"><option value="s">Small</option><option value="l">Large</option></select></label>
  <label>Magic words <input id="f3" type="password"></label>
  <button id="f4"><span>Join now</span></button>
</form>"#;

#[test]
fn a_change_of_a_checkbox_becomes_a_click() {
    let project = Project::copy_of("cases/faults/import-checkbox-change");
    project.run(&["import", "recording.json", "--no-replay", "--name", "guessed"]).exits(0);
    project.replace("index.html", "id=", "value='weekly' id=");
    project.replace("recording.json", "\"on\"", "\"weekly\"");
    project.run(&["import", "recording.json", "--name", "replayed"]).exits(0).says("which passes");
    for name in ["guessed", "replayed"] {
        assert_eq!(project.read(format!("acceptance/{name}.toml")).matches("{ click").count(), 1);
    }
    project.run(&["check"]).exits(0);
}

#[test]
fn a_recording_becomes_a_readable_journey_that_passes() {
    let navigation = |path: &str, title: &str| json!([{ "type": "navigation", "url": format!("http://localhost:1{path}"), "title": title }]);
    let field = |name: &str, id: &str| json!([[format!("aria/{name}")], [format!("#{id}")], [format!("pierce/#{id}")]]);
    let recording = json!({ "title": "Join the club", "steps": [
        { "type": "setViewport", "width": 900, "height": 700, "deviceScaleFactor": 1, "isMobile": false },
        { "type": "navigate", "url": "http://localhost:1/", "assertedEvents": navigation("/", "Join") },
        { "type": "click", "target": "main", "selectors": field("Prénom", "f1"), "offsetX": 4, "offsetY": 9.5 },
        { "type": "change", "target": "main", "selectors": field("Prénom", "f1"), "value": "Zoë" },
        { "type": "change", "target": "main", "selectors": field("Plan", "f2"), "value": "l" },
        { "type": "change", "target": "main", "selectors": field("Magic words", "f3"), "value": "open sesame" },
        { "type": "waitForExpression", "expression": "true" },
        { "type": "click", "target": "main", "offsetX": 1, "offsetY": 1, "assertedEvents": navigation("/done.html?", ""),
          "selectors": [["aria/Join now", "aria/[role=\"generic\"]"], ["span"], ["text/Join now"]] },
    ]});
    let project = Project::new(&[("proofloop.toml", "app.static = '.'"), ("index.html", FORM), ("done.html", "Done")]);
    project.write("../rec.json", format!("\u{feff}{recording:#}").replace('\n', "\r\n"));

    project.run(&["import", "../rec.json"]).exits(2).says("step 7 (waitForExpression)");
    assert!(!project.folder().join("acceptance").exists());
    project.run(&["import", "../rec.json", "--skip-unsupported"]).exits(0).says("which passes").says("set PASSWORD");
    let expected = r#"[[journey]]
name = "join_the_club"
viewport = [900, 700]
steps = [
  { goto = "/" },
  { expect_url = "/" },
  { expect_title = "Join" },
  { fill = { placeholder = "Prénom", exact = true }, value = "Zoë" },
  { select = { role = "combobox", name = "Plan", exact = true }, value = "l" },
  { fill = { label = "Magic words", exact = true }, value = "{{env.PASSWORD}}" },
  { click = { role = "button", name = "Join now", exact = true } },
  { expect_url = "/done.html" },
]
"#;
    assert_eq!(project.read("acceptance/join_the_club.toml"), expected);
    project.run_with(&["check"], &[("PASSWORD", "open sesame")]).exits(0);
    project.run(&["import", "../rec.json", "--skip-unsupported"]).exits(2).says("is already there");
}
