//! The `[app]` section, at work.

use std::fs;
use std::process::Command;

use super::*;

#[test]
fn a_static_site_is_served_as_a_static_host_would() {
    static_site_that_checks_itself().run(&["check"]).exits(0);
}

#[test]
fn a_static_folder_that_git_ignores_is_explained() {
    let project = site("static = 'dist'");
    project.write(".gitignore", "dist");
    project.write("dist/index.html", "Hello");
    project.run(&["check"]).exits(3).says("app.include");
}

#[test]
fn a_copy_holds_the_source_and_what_is_included_but_no_history_journeys_or_keys() {
    let script = "test -f data/kept && test -d uploads && test -x tool && grep -x MODE=test .env
        refused test -e data/ignored; refused test -e .git; refused test -e acceptance; refused grep API_KEY .env";
    let project = probe("include = ['data/kept', '.env']", script);
    project.write(".gitignore", "data");
    let dotenv = "\u{feff}export DAYTONA_API_KEY=not-for-the-app\nMODE=test\n";
    project.write(".env", dotenv.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for file in ["data/kept", "data/ignored", "tool"] {
        project.write(file, "");
    }
    fs::set_permissions(project.folder().join("tool"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    fs::create_dir(project.folder().join("uploads")).unwrap();
    project.commit("Begin");
    project.run(&["check"]).exits(0);
}

#[test]
fn a_path_to_include_that_is_missing_is_a_usage_error() {
    site("static = '.'\ninclude = ['node_modules']").run(&["check"]).exits(2).says("node_modules");
}

#[test]
fn commands_get_their_variables_and_no_others() {
    let script = r#"test "$MODE $TOKEN" = "test named-secret" && test -z "$OTHER_TOKEN"
        test "$PROOFLOOP_URL" = "http://127.0.0.1:$PORT" && echo "$PROOFLOOP_COPY" | grep -x 'baseline_[0-9a-f]*'
        "$PROOFLOOP_EXE" --version"#;
    let project = probe("env = { MODE = 'test' }\nsecrets = ['TOKEN']", script);
    for level in LEVELS {
        let env = [("TOKEN", "named-secret"), ("OTHER_TOKEN", "other"), ("PROOFLOOP_ISOLATION", level)];
        project.run_with(&["check"], &env).exits(0);
    }
}

#[test]
fn the_app_gets_the_browsers_own_host_and_no_added_header() {
    let project = site("start = 'node server.js'");
    let server = "require('http').createServer((request, response) => {
        const added = Object.keys(request.headers).filter((name) => /forward|via/.test(name));
        const unchanged = `http://${request.headers.host}` === process.env.PROOFLOOP_URL && !added.length;
        response.end(unchanged ? 'Hello' : 'Changed');
    }).listen(process.env.PORT, 'localhost');";
    project.write("server.js", server);
    for level in LEVELS {
        check_at(level, &project).exits(0);
    }
}

#[test]
fn an_app_that_will_not_start_shows_its_last_lines_without_its_secret() {
    let project = site("start = 'seq 500000; echo cannot use $TOKEN in $PWD/app.cfg; exit 7'\nsecrets = ['TOKEN']");
    let ran = project.run_with(&["check"], &[("TOKEN", "hunter2-hunter2")]).exits(3).says("exited with 7");
    assert!(ran.says("cannot use [redacted] in app.cfg").stdout.len() < 20_000);
    assert!(leftovers(&project).is_empty());
}

#[test]
fn an_app_that_never_answers_and_a_command_that_never_ends_are_given_up() {
    site("start = 'sleep 600'\nready_timeout_seconds = 1").run(&["check"]).exits(3).says("did not answer");
    site("static = '.'\nbuild = 'sleep 600'\ncommand_timeout_seconds = 1").run(&["check"]).exits(3).says("did not end");
}

#[test]
fn a_ready_path_is_polled_until_it_stops_saying_not_yet() {
    let project = site("start = 'node server.js'\nready = '/health'");
    let server = "let polls = 0;
    require('http').createServer((request, response) => {
        if (request.url === '/health') response.statusCode = ++polls < 3 ? 503 : 200;
        response.end(polls < 3 ? 'Warming up' : 'Hello');
    }).listen(process.env.PORT);";
    project.write("server.js", server);
    project.run(&["check"]).exits(0);
}

#[test]
fn a_teardown_that_fails_is_mentioned() {
    let project = site("static = '.'\nteardown = 'echo cannot drop $PROOFLOOP_COPY; exit 1'");
    project.run(&["check"]).exits(0).says("cannot drop baseline_");
}

#[test]
fn a_kept_sandbox_is_named_and_survives_the_next_run() {
    let project = probe("", "echo built > built.txt");
    let ran = project.run(&["check", "--keep-sandbox"]).exits(0);
    project.run(&["check"]).exits(0);
    let [kept] = &leftovers(&project)[..] else { panic!("{:?}", leftovers(&project)) };
    ran.says(kept.to_str().unwrap());
    assert!(fs::read_dir(kept).unwrap().any(|copy| copy.unwrap().path().join("app/built.txt").exists()));
}

#[test]
fn an_included_virtualenv_runs_the_edit_and_not_the_original_or_its_bytecode() {
    let project = app_with_package("include = ['.venv']");
    assert!(Command::new("sh").arg("install.sh").current_dir(project.folder()).status().unwrap().success());
    for level in ["bubblewrap", "process"] {
        verify_greeting(&project, "src/greeting.py", &[], &[("PROOFLOOP_ISOLATION", level)]).exits(0);
    }
}

#[test]
fn a_virtualenv_from_setup_runs_the_edit_whether_new_or_cached() {
    let project = app_with_package("setup = 'sh install.sh'");
    for level in ["landlock", "landlock"] {
        verify_greeting(&project, "src/greeting.py", &[], &[("PROOFLOOP_ISOLATION", level)]).exits(0);
    }
}
