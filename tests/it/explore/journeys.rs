//! The journeys that `explore` writes.

use super::picnic;

#[test]
fn explored_journeys_read_well_pass_and_catch_a_bug() {
    let project = picnic();
    project.run(&["explore"]).exits(0).says("explored.toml");
    let text = project.read("acceptance/explored.toml");
    for wanted in [
        r#"{ fill = { label = "Dish" }, value = ""#,
        r#"{ click = { role = "button", name = "Pack" } }"#,
        r#"name = "pack_refuses_an_empty_dish""#,
        r#"{ expect_text = "Name the dish" }"#,
        r#"name = "Remove""#,
        r#"{ expect_url = "/about.html" }"#,
    ] {
        assert!(text.contains(wanted), "no {wanted} in\n{text}");
    }
    assert!(!text.contains("GMT") && !text.contains("nth-of-type"), "{text}");

    project.replace("list.js", "other !== dish", "true");
    let report = project.run(&["check", "--json"]).exits(1).json();
    let journeys = report["baseline"]["journeys"].as_array().unwrap();
    let failed: Vec<_> = journeys.iter().filter(|journey| journey["passed"] == false).collect();
    assert_eq!(failed.iter().map(|journey| &journey["name"]).collect::<Vec<_>>(), ["remove"]);
}

#[test]
fn slips_in_the_flags_are_named_and_no_file_is_replaced() {
    let project = picnic();
    project.run(&["explore", "--to", "list.js"]).exits(2).says("list.js exists already");
    project.run(&["explore", "--login", "enter"]).exits(2).says("there is no flow `enter`");
    project.run(&["review", "--base", "no-such-branch"]).exits(2).says("no-such-branch");
    assert_eq!(project.git(&["diff"]), "");
}

#[test]
fn the_keys_of_a_keypad_are_one_journey_and_a_class_is_no_outcome() {
    let keys: String = (1..=9)
        .map(|key| {
            format!(
                "<button onclick='code.textContent += \"key{key}\"'>Key {}</button>",
                "ABCDEFGHIJ".as_bytes()[key] as char
            )
        })
        .collect();
    let page = format!(
        "<h1>Safe</h1><p id=code></p><div>{keys}</div><p><button onclick='this.className = \"x-1b7c\"'>Shine</button>"
    );
    let project = crate::support::Project::new(&[("proofloop.toml", "app.static = '.'"), ("index.html", &page)]);
    project.run(&["explore"]).exits(0);
    let text = project.read("acceptance/explored.toml");
    assert_eq!(text.matches("name = \"key_").count(), 1, "{text}");
    assert!(!text.contains("x-1b7c"), "{text}");
}
