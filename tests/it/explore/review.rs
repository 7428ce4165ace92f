//! `review` with no model.

use std::fs;

use super::{listed, picnic};
use crate::support::Project;

#[test]
fn each_regression_comes_once_with_its_journey_pictures_and_hunk() {
    let project = picnic();
    project.replace("index.html", "Packing list", "Hamper <i>contents</i>");
    project.replace("list.js", "* 150", "* 15");
    project.replace("list.js", "if (!dish)", "if (dish === null)");
    let out = project.beside("out");
    let report = project.run(&["review", "--base", "HEAD", "--json", "--out", out.to_str().unwrap()]).exits(1).json();
    let [weight, guard] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };

    assert!(weight["description"].as_str().unwrap().contains(r#""Weight: 215 g" where it showed "Weight: 350 g""#));
    assert_eq!((&weight["file"], &weight["line"]), (&"list.js".into(), &12.into()));
    assert_eq!(weight["steps"].as_array().unwrap().len(), 4, "{weight}");
    assert!(guard["description"].as_str().unwrap().contains("now accepts an empty Dish"), "{guard}");
    assert!(guard["hunk"].as_str().unwrap().contains("+  if (dish === null)"), "{guard}");
    assert!(listed(&report, "changes").iter().any(|change| change.as_str().unwrap().contains("Hamper contents")));
    let page = fs::read_to_string(out.join("report.html")).unwrap();
    for finding in [weight, guard] {
        assert!(page.contains(finding["name"].as_str().unwrap()));
        for side in ["before", "after"] {
            assert!(out.join(finding[side]["file"].as_str().unwrap()).is_file());
        }
        let file = finding["journey_file"].as_str().unwrap();
        project.write(&file.replace("findings", "acceptance"), fs::read(out.join(file)).unwrap());
    }

    assert_eq!(project.run(&["check", "--json"]).exits(1).json()["baseline"]["passed"], 0);
    project.git(&["checkout", "--", "list.js"]);
    project.run(&["check"]).exits(0);
}

#[test]
fn a_redesign_is_a_change_and_fails_nothing_even_with_one_tab() {
    let project = picnic();
    project.replace("index.html", "<button>Pack", "<button class=\"big\">Take it along");
    project.replace("index.html", "<nav><a href=\"about.html\">About</a></nav>\n", "");
    project.replace("index.html", "<ul></ul>", "<div><ul></ul></div>\n<p>Basket: 90 g</p>");
    project.replace("list.js", "200 + dishes", "290 + dishes");
    let report = project.run(&["review", "--base", "HEAD", "--json", "--jobs", "1"]).exits(0).json();
    assert!(report["summary"].as_str().unwrap().starts_with("Nothing proved"), "{}", report["summary"]);
    let changes = report["change_review"]["changes"].to_string();
    for wanted in ["Take it along", "About", "Weight: 290 g"] {
        assert!(changes.contains(wanted), "no {wanted} in {changes}");
    }
}

#[test]
fn a_login_flow_leads_to_the_pages_behind_it() {
    let project = Project::copy_of("cases/sites/notes");
    let flow = r#"[[flow]]
name = "sign_in"
steps = [
  { goto = "/login" },
  { fill = { label = "Username" }, value = "ada" },
  { fill = { label = "Password" }, value = "{{env.PHRASE}}" },
  { click = { role = "button", name = "Sign in" } },
]"#;
    project.write("acceptance/journeys.toml", flow);
    project.commit("Base");
    project.replace("server.py", "note.update(title=title, body=body)", "note.update(body=body)");
    let ran = project.run_with(&["review", "--base", "HEAD", "--json"], &[("PHRASE", "demo-ada")]).exits(1);
    assert!(!ran.stdout.contains("demo-ada") && !ran.stderr.contains("demo-ada"));
    let report = ran.json();
    let [finding] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };
    assert!(finding["description"].as_str().unwrap().contains("which the user typed"), "{finding}");
    assert!(finding["steps"].to_string().contains("{{env.PHRASE}}"), "{finding}");
}

#[test]
fn a_finding_goes_on_to_a_proved_fix() {
    let project = picnic();
    project.replace("index.html", "about.html", "about-us.html");
    let report = project.run(&["review", "--base", "HEAD", "--repair", "--json"]).exits(0).json();
    assert_eq!(report["status"], "verified_awaiting_human_approval");
    assert_eq!(listed(&report, "findings").len(), 1);
    assert_eq!(report["review"]["changed_files"][0], "index.html");
    assert!(project.read("index.html").contains("about-us.html"));
}
