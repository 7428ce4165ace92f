//! `repair --base`: the search through the changes since a good revision.

use serde_json::Value;

use crate::support::Project;
use crate::verify::site::{SCRIPT, apply_patch, attempts, broken_site, site_in};

/// Only history can repair anything in these runs: the agent that follows it does nothing.
fn repair(project: &Project, base: &str) -> crate::support::Ran {
    project.run(&["repair", "--base", base, "--proposer=command", "--agent=true", "--json", "--out", "../run"])
}

fn search(report: &Value) -> &Value {
    report["searches"].as_array().unwrap().iter().find(|search| search["proposer"] == "history").unwrap()
}

#[test]
fn a_bug_among_fifty_harmless_hunks_takes_few_trials_and_the_rest_of_its_line_stays() {
    let script = |fee: u8, offset: usize, remark: &str| {
        let setting = |number: usize| match number {
            37 => format!("const FEE = {fee}; // {remark}\n\nuse({number});\n"),
            _ => format!("const size{number} = {};\n\nuse({number});\n", 100 + number + offset),
        };
        format!("function use() {{}}\n{}", (0..51).map(setting).collect::<String>())
    };
    let project = site_in(".");
    project.replace("basket.js", "count * PRICE", "count * PRICE + FEE");
    project.replace("index.html", "<script", "<script src=\"settings.js\"></script>\n<script");
    project.write("settings.js", script(0, 0, "none"));
    project.commit("Work");
    project.write("settings.js", script(1, 100, "for each order"));
    project.commit("Change every setting");

    let report = repair(&project, "HEAD~1").exits(0).json();
    assert_eq!(attempts(&report), ["history verified"]);
    assert_eq!(search(&report)["candidates"], 51);
    assert!(search(&report)["trials"].as_u64().unwrap() <= 12, "{}", search(&report));
    assert!(report["review"]["root_cause"].as_str().unwrap().contains("`0` became `1` at settings.js:113"));
    assert!(report["review"]["remaining_risk"].to_string().contains("undoing all of the line's change"));
    apply_patch(&project);
    assert_eq!(project.read("settings.js"), script(0, 100, "for each order"));
}

#[test]
fn a_bug_in_a_renamed_file_is_undone_under_its_new_name() {
    let project = site_in(".");
    project.commit("Work");
    project.git(&["mv", "basket.js", "cart.js"]);
    project.replace("index.html", "basket.js", "cart.js");
    project.replace("cart.js", "count * PRICE", "count + PRICE");

    assert_eq!(attempts(&repair(&project, "HEAD").exits(0).json()), ["history verified"]);
    apply_patch(&project);
    assert_eq!(project.read("cart.js"), SCRIPT);
}

#[test]
fn a_shallow_clone_says_how_to_get_the_base_and_is_searched_once_it_has_it() {
    let origin = site_in(".");
    let base = origin.commit("Work");
    origin.git(&["mv", "basket.js", "cart.js"]);
    origin.commit("Rename the script, but not where it is loaded");
    let project = Project::new(&[]);
    project.git(&["clone", "-q", "--depth=1", url::Url::from_file_path(origin.folder()).unwrap().as_str(), "."]);

    repair(&project, &base).exits(2).says("git fetch --unshallow");
    project.git(&["fetch", "-q", "--depth=1", "origin", &base]);
    repair(&project, &base).exits(0).says("basket.js was renamed to cart.js");
    apply_patch(&project);
    assert!(project.read("index.html").contains("cart.js"));
}

#[test]
fn a_bug_that_is_older_than_the_base_is_not_blamed_on_the_change() {
    let project = broken_site();
    project.commit("Work");
    project.replace("index.html", "Bakery", "Buns");
    let report = repair(&project, "HEAD").exits(1).json();
    assert_eq!(report["status"], "not_fixed");
    assert!(search(&report)["summary"].as_str().unwrap().contains("the bug is older"));
    assert_eq!(search(&report)["trials"], 1);
}
