//! `--shard`, and the reports that `merge` makes of the parts.

use serde_json::json;

use crate::model::site::broken_site;
use crate::support::Project;

#[test]
fn shards_of_a_check_merge_into_one_report_that_is_never_green_with_a_part_missing() {
    let project = broken_site("");
    let green = |name| {
        format!("[[journey]]\nname = \"{name}\"\nsteps = [{{ goto = \"/\" }}, {{ expect_text = \"Bakery\" }}]\n")
    };
    project.write("acceptance/more.toml", green("one") + &green("two"));
    project.run(&["check", "--shard", "1/2", "--out", "shards/1"]).exits(1);
    project.run(&["check", "--shard", "2/2", "--out", "shards/2"]).exits(0);

    let merged = project.run(&["merge", "shards/2", "shards/1", "--json"]).exits(1).json();
    let baseline = &merged["baseline"];
    assert_eq!(json!([merged["status"], baseline["passed"], baseline["total"]]), json!(["failing", 2, 3]));
    assert!(project.read("artifacts/merged/junit.xml").contains("tests=\"3\" "));
    let picture = baseline["journeys"][0]["picture"]["file"].as_str().unwrap();
    assert!(project.folder().join("artifacts/merged").join(picture).is_file());
    assert!(project.read("artifacts/merged/report.html").contains("The page: At the failure"));

    project.run(&["merge", "shards/2"]).exits(1).says("Inconclusive").says("Missing: shard 1");
    assert!(project.read("artifacts/merged/junit.xml").contains("failures=\"1\""));
    project.run(&["merge", "shards/1", "shards/1"]).exits(2).says("give each shard of one set once");
    project.run(&["merge", "shards/1", "shards/2", "--out", "shards/1"]).exits(2).says("belongs to a run");
    project.run(&["merge", "shards"]).exits(2).says("has no run_report.json");

    project.replace("index.html", "hepl", "help");
    project.run(&["check", "--shard", "1/2", "--out", "shards/1"]).exits(0);
    project.run(&["merge", "shards/1", "shards/2"]).exits(2).says("did not run the same source");
}

#[test]
fn shards_of_a_suite_merge_into_one_index() {
    let project = Project::new(&[]);
    // Of four shards, the first has one scenario and the last has none.
    for (shard, out) in [("1/4", "a"), ("4/4", "d")] {
        project.run(&["--scenario", "all", "--shard", shard, "--out", out]).exits(0);
    }
    let merged = project.run(&["merge", "a", "d", "--out", "all", "--json"]).exits(1).json();
    assert_eq!(json!([merged["verified"], merged["total"], merged["missing_shards"]]), json!([1, 1, [2, 3]]));
    let name = merged["scenarios"][0]["name"].as_str().unwrap();
    assert!(project.read("all/index.html").contains(&format!("href=\"{name}/report.html\"")));
    project.run(&["audit", &format!("all/{name}")]).exits(0);
}
