//! What a confined command cannot do, tried on files and listeners that each test makes.

use std::fs;
use std::net::TcpListener;

use super::*;

const CONFINED: [&str; 2] = ["bubblewrap", "landlock"];

fn assert_level(ran: &Ran, level: &str) {
    let isolation = ran.json()["isolation"].as_str().unwrap().to_owned();
    assert!(isolation.starts_with(level), "{isolation}");
}

#[test]
fn a_command_writes_only_to_its_copy_its_home_and_its_temp_folder() {
    // The build folder is neither hidden nor temporary, unless the repository is in the home folder.
    let elsewhere = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let script = r#"touch new "$HOME/new" "$TMPDIR/new"
        refused touch "$ELSEWHERE/new"; refused touch "$ORIGINAL/new""#;
    let project = probe("secrets = ['ELSEWHERE', 'ORIGINAL']", script);
    let original = project.folder();
    for level in CONFINED {
        let places = [("ELSEWHERE", elsewhere.path().to_str().unwrap()), ("ORIGINAL", original.to_str().unwrap())];
        let env = [places[0], places[1], ("PROOFLOOP_ISOLATION", level)];
        assert_level(&project.run_with(&["check", "--json"], &env).exits(0), level);
    }
    assert!(!original.join("new").exists() && !project.beside("tmp/new").exists());
}

#[test]
fn a_command_sees_neither_the_original_nor_the_home_folder_but_can_use_its_toolchains() {
    let project = probe("", "");
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for (file, text) in [
        ("diary.txt", "private"),
        (".cargo/credentials.toml", "private"),
        (".npmrc", "registry=https://registry.test/\n//registry.test/:_authToken=private\n"),
        (".nvm/version", "20"),
        ("tools/bin/greet", "#!/bin/sh\necho hello\n"),
    ] {
        fs::create_dir_all(home.path().join(file).parent().unwrap()).unwrap();
        fs::write(home.path().join(file), text).unwrap();
    }
    let tool = home.path().join("tools/bin/greet");
    fs::set_permissions(&tool, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let (home, original) = (home.path().to_str().unwrap(), project.folder().display().to_string());
    let script = format!(
        "refused cat '{original}/index.html'; refused cat '{home}/diary.txt'; refused cat '{home}/.cargo/credentials.toml'
        refused cat '{home}/.npmrc'; refused grep private ~/.npmrc; grep registry.test ~/.npmrc
        greet; cat ~/.nvm/version '{home}/.nvm/version'; refused touch '{home}/.nvm/new';
        touch '{home}/new' || true"
    );
    project.write("probe.sh", project.read("probe.sh") + &script);
    let path = format!("{home}/tools/bin:{}", std::env::var("PATH").unwrap());
    for level in CONFINED {
        project.run_with(&["check"], &[("HOME", home), ("PATH", &path), ("PROOFLOOP_ISOLATION", level)]).exits(0);
    }
    // Below `/tmp` the write succeeds, but in the copy's own temp folder.
    assert!(!PathBuf::from(home).join("new").exists());
}

#[test]
fn a_project_outside_the_home_and_temp_folders_is_hidden_with_its_repository() {
    let repository = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let place = repository.path().display();
    let project = probe("", &format!("refused cat '{place}/site/index.html'; refused cat '{place}/.git/HEAD'"));
    let copied = std::process::Command::new("cp").arg("-R").arg(project.folder()).arg(format!("{place}/site")).status();
    assert!(copied.unwrap().success());
    project.git(&["init", "-q", &place.to_string()]);
    for level in CONFINED {
        let config = format!("{place}/site/proofloop.toml");
        project.run_with(&["check", "--config", &config], &[("PROOFLOOP_ISOLATION", level)]).exits(0);
    }
}

#[test]
fn after_setup_only_the_named_services_can_be_reached() {
    let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [named, by_name, other] = listeners.each_ref().map(|listener| listener.local_addr().unwrap().port());
    let app =
        format!("services = ['127.0.0.1:{named}', 'localhost:{by_name}']\nsetup = 'node reach.js 127.0.0.1 {other}'");
    let script = format!(
        "node reach.js 127.0.0.1 {named}; node reach.js localhost {by_name}
        refused node reach.js 127.0.0.1 {other}"
    );
    let project = probe(&app, &script);
    project.write("reach.js", "require('net').connect(process.argv[3], process.argv[2], () => process.exit(0));");
    listeners.iter().for_each(|listener| listener.set_nonblocking(true).unwrap());
    for level in CONFINED {
        check_at(level, &project).exits(0);
        let connections = listeners.each_ref().map(|listener| listener.incoming().map_while(Result::ok).count());
        assert_eq!(connections, [1, 1, 1], "{level}");
    }
}

#[test]
fn a_command_sees_no_other_process_and_has_no_privilege() {
    let script =
        "test $(ls -d /proc/[0-9]* | wc -l) -lt 10; refused ls /proc/1/fd/0/; grep 'CapEff:.0*$' /proc/self/status";
    probe("", script).run(&["check", "--require-isolation"]).exits(0);
}

#[test]
fn an_app_with_a_fixed_port_runs_in_both_copies_while_that_port_is_taken() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let project = site("start = 'node server.js'\nreset = 'node reset.js'");
    let port = taken.local_addr().unwrap().port();
    let server = format!("require('http').createServer((_, response) => response.end('Hallo'))\n  .listen({port});\n");
    project.write("server.js", server);
    project.write("reset.js", "require('http').get(process.env.PROOFLOOP_URL, (response) => response.resume());");
    verify_greeting(&project, "server.js", &[], &[]).exits(0);

    configure(&project, &format!("start = 'node server.js'\nport = {port}"));
    check_at("process", &project).exits(3).says("is taken");
}

#[test]
fn an_app_may_listen_on_a_privileged_port_of_its_own_network() {
    let project = site("start = 'node server.js'\nport = 80");
    project.write("server.js", "require('http').createServer((_, response) => response.end('Hello')).listen(80);");
    project.run(&["check", "--require-isolation"]).exits(0);
}

#[test]
fn where_bubblewrap_is_not_permitted_the_run_says_so_once_or_refuses() {
    let project = probe("", "");
    let bwrap = project.beside("bin/bwrap");
    fs::create_dir(project.beside("bin")).unwrap();
    fs::write(&bwrap, "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n").unwrap();
    fs::set_permissions(&bwrap, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", project.beside("bin").display(), std::env::var("PATH").unwrap());

    let ran = project.run_with(&["check", "--json"], &[("PATH", &path)]).exits(0);
    assert_level(&ran, "landlock");
    assert_eq!(ran.stderr.matches("setting up uid map").count(), 1, "{}", ran.stderr);
    project.run_with(&["check", "--require-isolation"], &[("PATH", &path)]).exits(3).says("not permitted");
}
