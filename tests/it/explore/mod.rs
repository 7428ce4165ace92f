//! `explore` and `review`, on a small site and on the cases.

mod journeys;
mod model;
mod review;

use serde_json::Value;

use crate::support::Project;

const PAGE: &str = r#"<!doctype html>
<title>Picnic</title>
<style>.row button { margin: 1px }</style>
<nav><a href="about.html">About</a></nav>
<h1>Packing list</h1>
<form novalidate>
  <label>Dish <input name="dish"></label>
  <button>Pack</button>
  <p role="alert"></p>
</form>
<ul></ul>
<p id="weight"></p>
<script src="list.js"></script>
"#;

const SCRIPT: &str = r#"const $ = (selector) => document.querySelector(selector);
let dishes = JSON.parse(localStorage.dishes ?? "[]");

function show() {
  localStorage.dishes = JSON.stringify(dishes);
  $("ul").replaceChildren(...dishes.map((dish) => {
    const row = Object.assign(document.createElement("li"), { className: "row" });
    row.innerHTML = `<b>${dish}</b> <button>Remove</button>`;
    row.lastChild.onclick = () => ((dishes = dishes.filter((other) => other !== dish)), show());
    return row;
  }));
  $('#weight').textContent = `Weight: ${200 + dishes.length * 150} g`;
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  const dish = event.target.dish.value.trim();
  if (!dish) return ($("[role=alert]").textContent = "Name the dish");
  $("[role=alert]").textContent = "";
  dishes.push(dish);
  event.target.reset();
  show();
};
show();
"#;

/// A committed site with a list in the browser's storage, and no journeys.
fn picnic() -> Project {
    let project = Project::new(&[
        ("proofloop.toml", "[app]\nstatic = \".\"\n[gate]\nallow = [\"*.html\", \"*.js\"]\n[repair]\nrepeats = 2\n"),
        ("index.html", PAGE),
        ("list.js", SCRIPT),
        ("about.html", "<!doctype html><h1>Who we are</h1><p>Served at <script>document.write(Date())</script>"),
    ]);
    project.commit("Base");
    project
}

/// The entries of one of the review's lists.
fn listed<'a>(report: &'a Value, list: &str) -> &'a [Value] {
    report["change_review"][list].as_array().unwrap()
}
