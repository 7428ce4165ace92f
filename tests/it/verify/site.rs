//! A one-page site that adds up a basket. It offers two counts only, so that a proof has few variations to make.

use serde_json::Value;

use crate::support::Project;

pub const VERIFIED: &str = "verified_awaiting_human_approval";

pub const CONFIG: &str = "app.static = \".\"\ngate.allow = [\"*.html\", \"*.js\"]\nrepair.repeats = 1\n";

pub const JOURNEYS: &str = r#"
[[journey]]
name = "two_buns"
steps = [
  { goto = "/" },
  { select = { label = "Buns" }, value = "2" },
  { click = { role = "button", name = "Add up" } },
  { expect_text = "6 coins" },
]
"#;

pub const PAGE: &str = r#"<!doctype html>
<title>Bakery</title>
<label>Buns <select id="count"><option>12<option>2</select></label>
<button id="add">Add up</button>
<output id="total"></output>
<script src="basket.js"></script>
"#;

/// It has no final line end.
pub const SCRIPT: &str = r##"const PRICE = 3;

document.querySelector("#add").addEventListener("click", () => {
  const count = Number(document.querySelector("#count").value);
  document.querySelector("#total").textContent = `${total(count)} coins`;
});

function total(count) { return count * PRICE; }"##;

/// The same journey for twelve buns, which come to "36 coins".
pub fn dozen_journey(name: &str) -> String {
    JOURNEYS.replace("two_buns", name).replace("\"2\"", "\"12\"").replace("6 coins", "36 coins")
}

/// The healthy site's files, in `folder` of the project.
pub fn site_in(folder: &str) -> Project {
    let project = Project::new(&[]);
    let files =
        [("proofloop.toml", CONFIG), ("acceptance/basket.toml", JOURNEYS), ("index.html", PAGE), ("basket.js", SCRIPT)];
    for (path, text) in files {
        project.write(&format!("{folder}/{path}"), text);
    }
    project
}

pub fn broken_site() -> Project {
    let project = site_in(".");
    project.replace("basket.js", "count * PRICE", "count + PRICE");
    project
}

/// Each attempt of a report, as `PROPOSER OUTCOME`.
pub fn attempts(report: &Value) -> Vec<String> {
    let all = report["attempts"].as_array().unwrap().iter();
    all.map(|it| ["proposer", "outcome"].map(|field| it[field].as_str().unwrap()).join(" ")).collect()
}

/// Applies the patch of the run in `../run` as its reader would.
pub fn apply_patch(project: &Project) {
    project.git(&["apply", project.beside("run/patch.diff").to_str().unwrap()]);
}
