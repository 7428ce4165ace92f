use crate::model::site::broken_site;

#[test]
fn doctor_tries_each_part_and_says_how_to_mend_what_fails() {
    let project = broken_site("");
    project.run(&["doctor"]).exits(0).says("1 journey, 2 editable files");

    project.write("proofloop.toml", "app.static = '.'\ngate.allow = ['src/*.html']");
    let args = ["doctor", "--json", "--model", "anthropic:any"];
    let report = project.run_with(&args, &[("PROOFLOOP_CHROMIUM", "/no/such/browser")]).exits(3).json();
    let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["ok"] == false);
    let failed: Vec<String> = failed.map(|check| format!("{} {}", check["name"], check["detail"])).collect();
    assert_eq!(failed.len(), 3, "{failed:?}");
    for (found, advice) in failed.iter().zip(["no file matches", "install", "ANTHROPIC_API_KEY"]) {
        assert!(found.contains(advice), "{found}");
    }
}

#[test]
fn completions_and_help_need_no_project() {
    let folder = crate::support::Project::new(&[]);
    folder.run(&["completions", "zsh"]).exits(0).says("#compdef proofloop");
    folder.run(&["verify", "--help"]).exits(0).says("Examples:");
}
