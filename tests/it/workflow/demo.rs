use serde_json::Value;

use crate::model::site::VERIFIED;
use crate::support::Project;

#[test]
fn the_bundled_scenarios_are_verified_from_an_empty_folder_with_no_key() {
    let folder = Project::new(&[]);
    folder.run(&["--scenario", "all"]).exits(0).says("3 of 3");
    let json = |path: &str| serde_json::from_str::<Value>(&folder.read(format!("artifacts/suite/{path}"))).unwrap();
    let scenarios = json("suite_summary.json")["scenarios"].as_array().unwrap().clone();
    let fixes = [("broken-nav-link", "/contact\""), ("contact-button", "submit"), ("wrong-form-action", "/contact\"")];
    assert_eq!(scenarios.len(), fixes.len());
    for (scenario, (name, fix)) in scenarios.iter().zip(fixes) {
        assert_eq!((scenario["name"].as_str(), scenario["status"].as_str()), (Some(name), Some(VERIFIED)));
        let report = json(&format!("{name}/run_report.json"));
        assert_eq!([&report["baseline"]["passed"], &report["candidate"]["passed"]], [2, 3]);
        assert_eq!([&report["baseline_copy_modified"], &report["original_modified"]], [false, false]);
        assert_eq!(report["review"]["ready_for_human_review"], true);
        let patch = folder.read(format!("artifacts/suite/{name}/patch.diff"));
        assert!(patch.lines().any(|line| line.starts_with("+ ") && line.contains(fix)), "{patch}");
        let size = |file| image::image_dimensions(folder.folder().join(format!("artifacts/suite/{name}/{file}.png")));
        assert_eq!(size("baseline").unwrap(), size("candidate").unwrap());
        assert!(size("before_after").is_ok_and(|(width, height)| width > 2 * height));
        folder.run(&["audit", name]).exits(0);
    }
    assert_eq!(std::fs::read_dir(folder.beside("tmp")).unwrap().count(), 0);
}

#[test]
fn an_unknown_scenario_gets_the_nearest_name() {
    Project::new(&[]).run(&["--scenario", "contact-buton"]).exits(2).says("did you mean `contact-button`");
}
