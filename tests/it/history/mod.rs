//! The search for the last good revision, and through the changes since then.

mod release;

use serde_json::Value;

use crate::support::Project;
use crate::verify::site::{PAGE, SCRIPT, apply_patch, attempts, broken_site, site_in};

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

#[test]
#[ignore = "slow"]
fn without_a_base_the_last_good_commit_is_found_and_a_slip_is_mended_in_both_its_places() {
    let project = site_in(".");
    let spare = "function refund(count) {\n  return count * PRICE;\n}\n";
    project.write("refund.js", spare);
    let good = project.commit("Work");
    for file in ["basket.js", "refund.js"] {
        project.replace(file, "count * PRICE", "count + PRICE");
    }
    project.commit("Slip twice");
    project.replace("index.html", "Bakery", "Buns");
    project.commit("Rename the shop");
    project.replace("index.html", "<title>Buns", "<title>Rolls");
    let run = |flag: &str| project.run(&["repair", flag, "--no-memory", "--json", "--out=../run"]);

    assert!(search(&run("--no-history").json())["summary"].as_str().unwrap().contains("no reference"));
    let halved = run("--max-edits=1").json();
    assert_eq!(attempts(&halved)[0], "history gate_refused");
    let report = run("--max-edits=2").exits(0).json();
    assert!(search(&report)["summary"].as_str().unwrap().contains(&good[..7]), "{}", search(&report));
    assert!(search(&report)["trials"].as_u64() < search(&halved)["trials"].as_u64(), "the cache must save trials");
    apply_patch(&project);
    assert_eq!([project.read("basket.js"), project.read("refund.js")], [SCRIPT, spare]);
    assert_eq!(project.read("index.html"), PAGE.replace("Bakery", "Rolls"));
}

#[test]
fn verify_finds_the_reference_behind_uncommitted_changes_or_says_why_it_has_none() {
    let project = site_in(".");
    project.write(
        "../fix.diff",
        "--- a/basket.js\n+++ b/basket.js\n@@ -1,2 +1,2 @@\n-const PRICE = 4;\n+const PRICE = 3;\n \n",
    );
    let summary = |base: &[&str]| {
        let report = project.run(&[&["verify", "--patch=../fix.diff", "--json"], base].concat()).exits(0).json();
        search(&report)["summary"].as_str().unwrap().to_owned()
    };
    project.commit("Work");
    project.replace("basket.js", "PRICE = 3", "PRICE = 4");
    assert!(summary(&[]).contains("`3` became `4` at basket.js:1"));
    project.commit("Break");
    assert!(summary(&["--base=HEAD"]).contains("has not changed since"));
    project.run(&["verify", "--patch=../fix.diff", "--base=nowhere"]).exits(2).says("no revision `nowhere`");
}
