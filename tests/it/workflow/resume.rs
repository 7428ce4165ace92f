use super::{spawn, wait_until};
use crate::model::site::{REPAIR, VERIFIED, attempts, broken_site, events, right_edit, wrong_edit};
use crate::model::stand_in::{Answer, ModelServer};
use crate::support::Project;

/// Kills the run with SIGKILL once it has recorded such an event, and returns the whole lines of its record.
fn kill_after(project: &Project, model: &ModelServer, event: &str) -> String {
    let mut child = spawn(project.command(REPAIR).envs(model.env()));
    let ledger = || std::fs::read_to_string(project.beside("run/events.jsonl")).unwrap_or_default();
    wait_until(event, || ledger().contains(&format!("\"type\":\"{event}\"")));
    child.kill().unwrap();
    child.wait().unwrap();
    ledger().split_inclusive('\n').filter(|line| line.ends_with('\n')).collect()
}

#[test]
fn a_run_killed_at_any_stage_goes_on_from_its_record() {
    for event in ["run_started", "journeys_run", "diagnosed", "model_replied", "gate_passed", "probed", "proved"] {
        let project = broken_site("");
        let before = kill_after(&project, &ModelServer::scripted([right_edit()]), event);
        let model = ModelServer::scripted([right_edit()]);
        // The last stage is so short that the signal may come too late.
        let exit_code = if before.contains("\"type\":\"run_finished\"") { 2 } else { 0 };
        model.run(&project, &["resume", "../run"]).exits(exit_code);

        assert_eq!(events(&project, "run", "run_finished")[0]["status"], VERIFIED, "{event}");
        assert!(project.read("../run/events.jsonl").starts_with(&before), "{event}");
        assert_eq!(model.requests().len(), usize::from(!before.contains("\"type\":\"model_replied\"")), "{event}");
        assert_eq!(events(&project, "run", "proved").len(), 1, "{event}");
        if exit_code == 0 {
            project.run(&["audit", "../run"]).exits(0);
        }
    }
}

#[test]
fn a_failed_attempt_stands_and_changed_or_finished_runs_are_refused() {
    let project = broken_site("");
    kill_after(&project, &ModelServer::scripted([wrong_edit(), Answer::Hang]), "attempt_ended");
    let model = ModelServer::scripted([right_edit()]);

    project.write("new.html", "");
    model.run(&project, &["resume", "../run"]).exits(2).says("the source has changed");
    std::fs::remove_file(project.folder().join("new.html")).unwrap();

    let report = model.run(&project, &["resume", "../run", "--json"]).exits(0).json();
    assert_eq!(attempts(&report), ["model journeys_failed", "model verified"]);
    model.run(&project, &["resume", "../run"]).exits(2).says("has already finished");
}

/// The run's folder is on a small disk of its own, which lasts as long as the script.
#[cfg(target_os = "linux")]
#[test]
fn a_run_that_filled_its_disk_goes_on_once_there_is_room() {
    let script = r#"head -c $((4096 - $1))k /dev/zero > ../disk/filler
        "$0" repair --proposer builtin --out ../disk/run; echo "stopped with $?"
        rm ../disk/filler && "$0" resume ../disk/run && "$0" audit ../disk/run && cat ../disk/run/patch.diff"#;
    for free_kilobytes in ["4", "16", "40"] {
        let project = broken_site("");
        let (disk, usual) = (project.beside("disk"), project.command(&["repair"]));
        std::fs::create_dir(&disk).unwrap();
        let mut bwrap = std::process::Command::new("bwrap");
        bwrap.args(["--dev-bind", "/", "/", "--size", "4194304", "--tmpfs"]).arg(disk);
        bwrap.args(["sh", "-c", script]).arg(usual.get_program()).arg(free_kilobytes).current_dir(project.folder());
        bwrap.env_clear().envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let ran = crate::support::Ran::from(bwrap.output().unwrap());
        ran.exits(0).says("No space left").says("stopped with 3").says("+<a href=\"/help.html\">");
    }
}
