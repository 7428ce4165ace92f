//! The diagnosis and the search without a model, in a real browser. Each rule's own examples are in `examples/`.

use serde_json::Value;

use crate::support::Project;

const CONFIG: &str = "[app]\nstatic = \".\"\n[gate]\nallow = [\"*.html\", \"**/*.js\"]\ncontext = [\"*.json\"]\n";

fn site(page: &str, script: &str, steps: &str) -> Project {
    Project::new(&[
        ("proofloop.toml", CONFIG),
        ("index.html", &format!("<!doctype html>\n{page}\n<script type=\"module\" src=\"app.js\"></script>\n")),
        ("app.js", script),
        ("acceptance/main.toml", &format!("[[journey]]\nname = \"main\"\nsteps = [{{ goto = \"/\" }}, {steps}]\n")),
    ])
}

/// The budget is far more than any of these needs, so that a slow machine changes nothing.
fn repair(project: &Project, code: i32) -> Value {
    project.run(&["repair", "--json", "--budget", "600", "--out", "../run"]).exits(code).json()
}

fn added_lines(project: &Project) -> Vec<String> {
    let diff = project.read("../run/patch.diff");
    let added = diff.lines().filter(|line| !line.starts_with("+++")).filter_map(|line| line.strip_prefix('+'));
    added.map(|line| line.trim().to_owned()).collect()
}

#[test]
fn a_form_is_repaired_whatever_its_paths_ids_and_labels_are() {
    let project = Project::copy_of("cases/sites/studio");
    let files = ["app.py", "acceptance/journeys.toml", "templates/index.html", "templates/contact.html"];
    for file in files {
        let renamed = [("\"/contact\"", "\"/anfrage\""), ("POST /contact", "POST /anfrage"), ("Send message", "Los")];
        project.write(file, renamed.iter().fold(project.read(file), |text, (old, new)| text.replace(old, new)));
    }
    project.replace("templates/contact.html", "action=\"/anfrage\"", "action=\"/xyz\"");
    repair(&project, 0);
    assert!(matches!(&added_lines(&project)[..], [line] if line.contains("action=\"/anfrage\"")));
}

#[test]
fn two_faults_that_hide_each_other_are_repaired_in_one_patch() {
    let project = site(
        "<input aria-label=\"Guests\"><button>Book</button><output></output>",
        "import { find } from \"./Dom.js\";\n\nfind(\"button\").addEventListener(\"click\", () => {\n  \
         const guests = find(\"input\").value;\n  find(\"output\").textContent = `${guests + 1} seats`;\n});\n",
        r#"{ fill = { label = "Guests" }, value = "2" }, { click = { role = "button" } }, { expect_text = "3 seats" }"#,
    );
    project.write("dom.js", "export const find = (css) => document.querySelector(css);\n");
    project.write("proofloop.toml", format!("{CONFIG}max_edits = 2\n"));
    repair(&project, 0);
    let expected = ["import { find } from \"./dom.js\";", "const guests = Number(find(\"input\").value);"];
    assert_eq!(added_lines(&project), expected);
}

#[test]
fn of_two_keys_that_disagree_the_one_that_a_third_place_shares_stays() {
    let script = "const read = (key) => Number(localStorage.getItem(key));
const write = (key, value) => localStorage.setItem(key, value);
document.querySelector(\"#book\").onclick = () => {
  write(\"places\", 2);
  document.querySelector(\"output\").textContent = `${read(\"seats\")} booked`;
};
document.querySelector(\"#undo\").onclick = () => write(\"seats\", 0);
";
    let page = "<button id=book>Book</button><button id=undo>Undo</button><output></output>";
    let project = site(page, script, r#"{ click = { text = "Book" } }, { expect_text = "2 booked" }"#);
    repair(&project, 0);
    assert_eq!(added_lines(&project), ["write(\"seats\", 2);"]);
}

#[test]
fn a_guard_that_rightly_refuses_is_left_alone_and_the_diagnosis_names_it() {
    let project = site(
        "<button>Reserve</button><output></output>",
        "const room = await (await fetch(\"room.json\")).json();\n\n\
         document.querySelector(\"button\").addEventListener(\"click\", () => {\n  \
         document.querySelector(\"output\").textContent = room.available ? \"Reserved for you\" : \"Taken\";\n});\n",
        r#"{ wait_ms = 300 }, { click = { role = "button" } }, { expect_text = "Reserved for you" }"#,
    );
    project.write("room.json", r#"{ "available": false }"#);
    let report = repair(&project, 1);
    assert_eq!(report["status"], "not_fixed");
    let first = &report["diagnosis"]["suspects"][0];
    assert!(first["excerpt"].as_str().unwrap().contains("room.available"), "{first}");
}

#[test]
fn the_fault_is_found_among_five_thousand_files() {
    let project = site(
        "<button>Count</button><output></output>",
        "import { count } from \"./lib/7/tally.js\";\n\ndocument.querySelector(\"button\").addEventListener(\"click\", \
         () => {\n  document.querySelector(\"output\").textContent = `${count([4, 5])} entries`;\n});\n",
        r#"{ click = { role = "button" } }, { expect_text = "2 entries" }"#,
    );
    project.write("lib/7/tally.js", "export const count = (list) => list.lenght;\n");
    for number in 0..5000 {
        let text = format!("export const size{number} = (list) => list.length + {number};\n");
        project.write(&format!("lib/{}/part{number}.js", number % 50), text);
    }
    let report = repair(&project, 0);
    assert_eq!(added_lines(&project), ["export const count = (list) => list.length;"]);
    let suspects = report["diagnosis"]["suspects"].as_array().unwrap();
    assert!(suspects.iter().take(3).any(|suspect| suspect["file"] == "lib/7/tally.js"), "{suspects:#?}");
}
