//! What a failed step says about itself.

use super::{journey, static_site, text};

const PAGE: &str = r#"<!doctype html><title>Ticket desk</title><link rel=stylesheet href=site.css>
<style media=print>#menu { display: none }</style>
<a href="/">Send message</a>
<div id=menu class=closed><button>Archive</button></div>
<div style="position: relative"><button>Pay</button><div id=veil></div></div>
<button disabled>Merge</button>
<button id=first>Edit</button><button id=second>Edit</button>
<p id=total>Total: 12</p>
<iframe srcdoc="<button>Inside</button>"></iframe>
<form><input name=seat required><button>Reserve</button></form>
<button onclick="fetch('/missing', { method: 'POST' }); order.total">Order</button>"#;

const STYLE: &str = ".closed { display: none }\n#veil { position: absolute; inset: 0 }";

/// A journey's name, its failing step, and what its failure must say.
const CASES: &[(&str, &str, &[&str])] = &[
    ("missing", "click = { role = 'button', name = 'Send' }", &["was not found", r#"a link "Send message""#]),
    (
        "hidden",
        "click = { role = 'button', name = 'Archive' }",
        &[r#"hidden by display: none on <div id="menu" class="closed"> (.closed in /site.css)"#],
    ),
    ("covered", "click = { text = 'Pay' }", &[r#"is covered by <div id="veil">"#]),
    ("disabled", "click = { text = 'Merge' }", &["is disabled"]),
    (
        "ambiguous",
        "click = { text = 'Edit' }",
        &[r#"2 elements: <button id="first">Edit</button>, <button id="second">"#],
    ),
    ("other_text", "expect = { css = '#total' }, text = 'Total: 15'", &["Total: 15", "Total: 12"]),
    ("invalid", "click = { text = 'Reserve' } }, { expect_text = 'Yours'", &["the browser refuses the field"]),
    ("framed", "click = { text = 'Inside' }", &["a match in an iframe"]),
    (
        "refused",
        "click = { text = 'Order' } }, { expect_request = 'POST /missing', status = 201",
        &["POST /missing was answered with 405, not 201", "ReferenceError: order is not defined"],
    ),
];

#[test]
fn a_failure_gives_its_place_its_reason_and_what_was_near() {
    let written = |(name, step, _): &(&str, &str, _)| {
        format!("[[journey]]\nname = '{name}'\nsteps = [{{ goto = '/' }},\n  {{ {step} }}]\n")
    };
    let project =
        static_site(&[("index.html", PAGE), ("site.css", STYLE)], &CASES.iter().map(written).collect::<String>());
    let ran = project.run(&["check", "--out", "run"]).exits(1);
    let report = serde_json::from_str(&project.read("run/run_report.json")).unwrap();
    let shown = format!("{}{}", ran.stdout, ran.stderr);
    for (index, (name, _, phrases)) in CASES.iter().enumerate() {
        let result = journey(&report, name);
        assert_eq!(result["failure"]["position"]["line"], index * 4 + 4, "{name}");
        assert!(text(&result["failure"]["accessibility_tree"]).contains(r#"- link "Send message""#), "{name}");
        let picture = image::open(project.folder().join("run").join(text(&result["picture"]["file"]))).unwrap();
        assert_eq!((picture.width(), picture.height()), (1280, 720));
        for phrase in *phrases {
            assert!(shown.contains(phrase), "no {phrase:?} in\n{shown}");
        }
    }
    assert!(shown.contains("acceptance/journeys.toml:4"), "{shown}");
}

#[test]
fn step_pictures_show_each_step_and_no_secret() {
    let page = "<input aria-label=Token style='position: fixed; inset: 0; width: 100%; height: 100%; font-size: 60px'>";
    let journeys = "[[journey]]\nname = 'typing'\nviewport = [400, 200]\nsteps = [{ goto = '/' },\n\
        { fill = { label = 'Token' }, value = 'plain words' }, { fill = { label = 'Token' }, value = '{{env.TOKEN}}' },\n\
        { expect = { label = 'Token' }, value = '{{env.TOKEN}}' }]";
    let project = static_site(&[("index.html", page)], journeys);
    let args = ["check", "--json", "--step-pictures", "--out", "run"];
    let report = project.run_with(&args, &[("TOKEN", "tok-5d1e9a77")]).exits(0).json();
    let shades = |step: usize| {
        let file = text(&journey(&report, "typing")["steps"][step]["picture"]["file"]);
        let picture =
            image::open(project.folder().join("run").join(file)).unwrap().crop_imm(10, 10, 380, 180).to_luma8();
        picture.pixels().map(|pixel| pixel.0).collect::<std::collections::BTreeSet<_>>().len()
    };
    assert!(shades(1) > 10, "ordinary text is drawn");
    assert_eq!(shades(2), 1, "the field that holds a secret is one flat colour");
    super::assert_nowhere_in(project.folder().join("run"), "tok-5d1e9a77");
}
