//! Copies of the app on this machine.

mod coverage;
#[cfg(target_os = "linux")]
mod endings;
mod frameworks;
#[cfg(target_os = "linux")]
mod isolation;
#[cfg(target_os = "linux")]
mod services;
mod serving;
mod setup;
mod suites;

use std::fs;
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Project, Ran, repository};

/// The levels of isolation that can be asked for. Where one is not offered, the next weaker one is used.
const LEVELS: [&str; 3] = ["bubblewrap", "landlock", "process"];

/// A project with this `[app]` section, whose one journey wants "Hello" on the home page.
pub fn site(app: &str) -> Project {
    let journey = "[[journey]]\nname = 'home'\nsteps = [{ goto = '/' }, { expect_text = 'Hello' }]\n";
    let project = Project::new(&[("index.html", "<h1>Hello</h1>\n"), ("acceptance/journeys.toml", journey)]);
    configure(&project, app);
    project
}

fn configure(project: &Project, app: &str) {
    let rest = "[gate]\nallow = ['**/*.html', '**/*.py', '**/*.js']\n[repair]\nrepeats = 1\n";
    project.write("proofloop.toml", format!("[app]\n{app}\n{rest}"));
}

/// A static site that runs `script` in the sandbox, and fails at the script's first failing line.
fn probe(app: &str, script: &str) -> Project {
    let project = site(&format!("static = '.'\nbuild = 'sh probe.sh'\n{app}"));
    project.write("probe.sh", format!("set -ex\nrefused() {{ if \"$@\"; then exit 1; fi; }}\n{script}\n"));
    project
}

fn check_at(level: &str, project: &Project) -> Ran {
    project.run_with(&["check", "--json"], &[("PROOFLOOP_ISOLATION", level)])
}

#[test]
fn php_keeps_its_sessions_at_every_level() {
    let project = site("start = 'php -S 127.0.0.1:$PORT'");
    project.write("index.php", "<?php session_start(); $_SESSION['word'] = 'Hello'; header('Location: /next.php');");
    project.write("next.php", "<?php session_start(); echo $_SESSION['word'];");
    for level in LEVELS {
        check_at(level, &project).exits(0);
    }
}

/// Saves the patch that turns the file's "Hallo" into "Hello", and returns its path.
pub fn greeting_patch(project: &Project, path: &str) -> String {
    let (text, patch) = (project.read(path), project.beside("fix.diff"));
    let patched = text.replace("Hallo", "Hello");
    let diff = similar::TextDiff::from_lines(&text, &patched);
    fs::write(&patch, diff.unified_diff().header(&format!("a/{path}"), &format!("b/{path}")).to_string()).unwrap();
    patch.display().to_string()
}

fn verify_greeting(project: &Project, path: &str, flags: &[&str], env: &[(&str, &str)]) -> Ran {
    project.run_with(&[&["verify", "--patch", &greeting_patch(project, path)], flags].concat(), env)
}

/// Links one of the folders that `scripts/test` installs into the project, ignored by git.
fn link_packages(project: &Project, installed: &str, name: &str) {
    let packages = repository("target/test-deps").join(installed);
    assert!(packages.exists(), "run scripts/test to install {}", packages.display());
    std::os::unix::fs::symlink(packages, project.folder().join(name)).unwrap();
    project.write(".gitignore", format!("{name}\nartifacts\n"));
}

/// What proofloop has left in the project's temp folder.
pub fn leftovers(project: &Project) -> Vec<PathBuf> {
    let entries = fs::read_dir(project.beside("tmp")).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("proofloop")).collect()
}

pub fn send(run: &Child, signal: Signal) {
    kill(Pid::from_raw(run.id().cast_signed()), signal).unwrap();
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "never true: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A static site under a base path, whose `reset` checks the server's answers.
pub fn static_site_that_checks_itself() -> Project {
    let project = site("static = 'public'\nbase_path = '/shop'\nfallback = 'index.html'\nreset = 'python3 answers.py'");
    project.write("answers.py", include_str!("static_answers.py"));
    for file in ["index.html", "docs/index.html", "café menu.html", "app.mjs", ".secret", ".hidden/page.html"] {
        project.write(&format!("public/{file}"), format!("Hello from {file}"));
    }
    fs::write(project.beside("outside.txt"), "private").unwrap();
    for (target, link) in
        [(project.beside("outside.txt"), "out"), (".secret".into(), "plain"), ("app.mjs".into(), "in")]
    {
        std::os::unix::fs::symlink(target, project.folder().join("public").join(link)).unwrap();
    }
    project
}

/// An app whose greeting comes from a package that only an absolute path in its virtualenv leads to.
pub fn app_with_package(app: &str) -> Project {
    let project = site(&format!("start = '.venv/bin/serve'\n{app}"));
    project.write(".gitignore", ".venv\nartifacts\n");
    project.write("src/greeting.py", "TEXT = 'Hallo'\n");
    let install = r#"set -e
        python3 -m venv --without-pip .venv
        echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/app.pth"
        printf '#!/bin/sh\nexec "%s/.venv/bin/python" serve.py\n' "$PWD" > .venv/bin/serve && chmod +x .venv/bin/serve
        .venv/bin/python -m compileall -q --invalidation-mode unchecked-hash src"#;
    project.write("install.sh", install);
    let serve = "import greeting, os, wsgiref.simple_server as server
def app(_, start):
    start('200 OK', [('Content-Type', 'text/html')])
    return [greeting.TEXT.encode()]
server.make_server('127.0.0.1', int(os.environ['PORT']), app).serve_forever()\n";
    project.write("serve.py", serve);
    project
}

pub fn with_suite(app: &str, run: &str, junit: &str) -> Project {
    let project = site(&format!("{app}\n[[journeys.command]]\nrun = '''{run}'''\njunit = '{junit}'"));
    fs::remove_dir_all(project.folder().join("acceptance")).unwrap();
    project
}
