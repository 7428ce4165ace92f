use serde_json::{Value, json};

use super::*;

fn draft(steps: Value) -> Draft {
    let mut steps = steps.as_array().unwrap().clone();
    steps.insert(0, json!({ "type": "navigate", "url": "https://me:pw@app.example/base/start?tab=2" }));
    let recording = Recording::parse(&json!({ "title": "t", "steps": steps }).to_string()).unwrap();
    translate::translate(&recording, Site::under(Some("/base/")))
}

/// The steps after the first, as a file has them, and the warnings.
fn imported(steps: Value) -> (Vec<String>, String) {
    let draft = draft(steps);
    assert_eq!(draft.refusals, [""; 0]);
    let (journey, notes) = draft.finish("t");
    assert_eq!(journey.steps[0].action, Action::Goto("/start?tab=2".into()));
    (journey.steps[1..].iter().map(|step| step.action.to_string()).collect(), notes.join("\n"))
}

#[test]
fn the_most_robust_selector_is_chosen() {
    for (selectors, locator) in [
        (json!([["#go"], ["aria/Go on[role=\"button\"]"]]), r#"{ role = "button", name = "Go on", exact = true }"#),
        (json!([["aria/Help"], ["li:nth-of-type(2) > a"]]), r#"{ role = "link", name = "Help", exact = true }"#),
        (
            json!([["aria/SAVE", "aria/[role=\"image\"]"], ["xpath///*[@id=\"bar\"]/button[2]/svg"]]),
            r#"{ role = "button", name = "SAVE" }"#,
        ),
        (json!([["div > span"], ["[data-testid='cart']"]]), r#"{ test_id = "cart" }"#),
        (json!([["aria/Read the terms"], ["#t"], ["text/Read the"]]), r#"{ text = "Read the terms", exact = true }"#),
        (json!([["div:nth-of-type(3) > span"], ["text/More"]]), r#"{ text = "More" }"#),
        (json!([["my-menu", "#open"]]), r#"{ css = "my-menu #open" }"#),
        (json!(["xpath//html/body/div[2]"]), r#"{ css = "html > body > div:nth-of-type(2)" }"#),
    ] {
        let (steps, notes) =
            imported(json!([{ "type": "click", "selectors": selectors, "offsetX": 3.5, "offsetY": 2 }]));
        assert_eq!(steps, [format!("{{ click = {locator} }}")]);
        assert!(notes.starts_with("nothing is asserted;"), "{notes}");
    }
}

#[test]
fn typing_becomes_one_fill_and_a_password_becomes_a_variable() {
    let (user, password) = (json!([["aria/User"], ["#u"]]), json!([["aria/Mot de passe"], ["#p"]]));
    let (steps, notes) = imported(json!([
        { "type": "click", "selectors": user },
        { "type": "change", "selectors": user, "value": "zo" },
        { "type": "keyUp", "key": "o" },
        { "type": "change", "selectors": user, "value": "zoë" },
        { "type": "keyDown", "key": "Tab" },
        { "type": "change", "selectors": password, "value": "hunter" },
        { "type": "keyDown", "key": "2" },
        { "type": "change", "selectors": password, "value": "hunter2" },
        { "type": "doubleClick", "selectors": [["div > div"], ["text/hunter2"]] },
        { "type": "keyDown", "key": "Control" },
        { "type": "keyDown", "key": "Enter",
          "assertedEvents": [{ "type": "navigation", "url": "https://app.example/base/users/71?t=9", "title": "" }] },
    ]));
    let expected = [
        r#"{ fill = { label = "User", exact = true }, value = "zoë" }"#,
        r#"{ fill = { label = "Mot de passe", exact = true }, value = "{{env.PASSWORD}}" }"#,
        r#"{ dblclick = { css = "div > div" } }"#,
        r#"{ press = "Control+Enter" }"#,
        r#"{ expect_url = "/users/*" }"#,
    ];
    assert_eq!(steps, expected);
    assert_eq!(notes, "a typed secret became {{env.PASSWORD}}; set PASSWORD in the environment or in .env");
}

#[test]
fn a_wait_keeps_the_meaning_that_the_recorders_own_player_gives_it() {
    for (condition, step) in [
        (json!({}), r#"{ expect = { css = "li", nth = 0 } }"#),
        (json!({ "count": 3 }), r#"{ expect = { css = "li", nth = 2 } }"#),
        (json!({ "count": 3, "operator": "==" }), r#"{ expect = { css = "li" }, count = 3 }"#),
        (json!({ "count": 3, "operator": "<=" }), r#"{ expect = { css = "li", nth = 3 }, count = 0 }"#),
        (json!({ "visible": false }), r#"{ expect = { css = "li" }, count = 0 }"#),
        (json!({ "properties": { "disabled": true } }), r#"{ expect = { css = "li", nth = 0 }, enabled = false }"#),
    ] {
        let mut wait = json!({ "type": "waitForElement", "selectors": ["li"] });
        wait.as_object_mut().unwrap().extend(condition.as_object().unwrap().clone());
        assert_eq!(imported(json!([wait])), (vec![step.to_owned()], String::new()));
    }
}

#[test]
fn steps_in_a_new_tab_follow_the_click_that_opened_it() {
    let (steps, _) = imported(json!([
        { "type": "click", "selectors": ["#open"], "target": "main" },
        { "type": "hover", "selectors": ["#tip"], "target": "https://app.example/help", "frame": [1] },
        { "type": "close", "target": "https://app.example/help" },
    ]));
    let hover = r##"{ hover = { css = "#tip", frame = ":nth-match(iframe, 2)" } }"##;
    assert_eq!(steps, [r##"{ click = { css = "#open" }, popup = true }"##, hover]);
}

#[test]
fn each_step_that_cannot_be_carried_over_is_named() {
    for (step, words) in [
        (json!({ "type": "waitForExpression", "expression": "1" }), "(waitForExpression): a journey runs no script"),
        (json!({ "type": "customStep", "name": "x" }), "(customStep)"),
        (json!({ "type": "drag" }), "(drag): this is none"),
        (json!({ "type": "click", "selectors": ["a"], "button": "secondary" }), "not the secondary one"),
        (json!({ "type": "click", "selectors": ["xpath///a[last()]"] }), "none of its selectors"),
        (json!({ "type": "click", "selectors": ["a"], "frame": [0, 1] }), "a frame within a frame"),
        (json!({ "type": "change", "selectors": ["#f"], "value": "C:\\fakepath\\a.png" }), "`upload`"),
        (json!({ "type": "change", "selectors": ["#f"], "value": "{{env.HOME}}" }), "placeholder"),
        (json!({ "type": "change", "selectors": ["#f"] }), "no `value`"),
        (json!({ "type": "navigate", "url": "https://other.example/" }), "not on the site"),
    ] {
        let refusals = draft(json!([step])).refusals;
        assert!(refusals[0].starts_with("step 2 ") && refusals[0].contains(words), "{refusals:?}");
    }
}

#[test]
fn a_file_that_is_no_recording_says_what_it_is() {
    for (text, words) in [
        ("", "empty"),
        ("const puppeteer = require('puppeteer');", "export it as JSON"),
        ("{ \"steps\": [ }", "line 1 column 14"),
        ("{ “steps”: [] }", "curly quotes"),
        ("[]", "no list of `steps`"),
        (r#"{ "steps": [{ "type": "click", "selectors": [7] }] }"#, "step 1: a selector must be"),
    ] {
        let cause = Recording::parse(text).err().unwrap();
        assert!(cause.contains(words), "{text}: {cause}");
    }
}
