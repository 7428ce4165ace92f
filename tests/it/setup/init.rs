use std::process::Command;

use crate::support::{Project, repository};

const HEADING: &str = r#"{ expect = { role = "heading", name = "Orchard", exact = true } }"#;

/// Runs `init` and `check` with the test packages on the path, and returns the journey.
#[track_caller]
fn first_journey(project: &Project, kind: &str) -> String {
    let path = format!("{}:{}", repository("target/test-deps/venv/bin").display(), std::env::var("PATH").unwrap());
    project.run_with(&["init"], &[("PATH", &path)]).exits(0).says(kind);
    project.run_with(&["check"], &[("PATH", &path)]).exits(0);
    project.read("acceptance/home.toml")
}

fn with_packages(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write(".gitignore", "node_modules\n");
    let packages = repository("target/test-deps/node_modules");
    let copy = |flags| Command::new("cp").arg(flags).arg(&packages).arg(project.folder()).output().unwrap().status;
    // Hard links are much faster, where the temporary folder is on the same disk.
    assert!(copy("-al").success() || copy("-af").success());
    project
}

#[test]
fn a_static_site_gets_a_journey_without_what_changes_and_nothing_is_overwritten() {
    let page = "<h1>Orchard</h1><script>document.title = 'Visit ' + Math.random()</script>";
    let project = Project::new(&[("public/index.html", page), ("public/site.css", "")]);
    let journey = first_journey(&project, "a static site");
    assert!(journey.contains(HEADING) && !journey.contains("expect_title"), "{journey}");
    assert!(project.read("proofloop.toml").contains(r#"allow = ["public/*.{css,html}"]"#));

    project.write("proofloop.toml", "app.static = 'public'");
    project.write("acceptance/home.toml", "# mine");
    project.run(&["init"]).exits(0).says("Kept");
    assert_eq!(
        [project.read("proofloop.toml"), project.read("acceptance/home.toml")],
        ["app.static = 'public'", "# mine"]
    );
}

#[test]
fn a_flask_package_is_recognised() {
    let app = "from flask import Flask\n\ndef create_app():\n    app = Flask(__name__)\n    app.get('/')(lambda: '<h1>Orchard</h1>')\n    return app\n";
    assert!(first_journey(&Project::new(&[("farm/__init__.py", app)]), "a Flask app").contains(HEADING));
}

#[test]
fn a_new_django_project_is_recognised() {
    let project = Project::new(&[]);
    let mut create = Command::new(repository("target/test-deps/venv/bin/python"));
    create.args(["-m", "django", "startproject", "farm", "."]).current_dir(project.folder());
    assert!(create.status().unwrap().success());
    assert!(first_journey(&project, "a Django app").contains("The install worked"));
}

#[test]
fn a_vite_app_is_recognised() {
    let project = with_packages(&[
        ("package.json", r#"{ "type": "module", "devDependencies": { "vite": "*" } }"#),
        ("index.html", r#"<title>Farm</title><h1></h1><script type="module" src="/src/main.ts"></script>"#),
        ("src/main.ts", "document.querySelector('h1')!.textContent = 'Orchard';"),
    ]);
    assert!(first_journey(&project, "a Vite app").contains(HEADING));
}

#[test]
fn an_express_app_is_recognised() {
    let server = "require('express')().get('/', (_, page) => page.send('<h1>Orchard</h1>')).listen(process.env.PORT);";
    let project = with_packages(&[("package.json", r#"{ "dependencies": { "express": "*" } }"#), ("app.js", server)]);
    assert!(first_journey(&project, "an Express app").contains(HEADING));
}

#[test]
fn a_root_page_that_fails_is_told_with_the_servers_own_error() {
    let app = "<?php if ($_SERVER['REQUEST_URI'] == '/') open_the_orchard(); ?><h1>Sign in</h1>";
    let project = Project::new(&[("public/index.php", app)]);
    project.run(&["init"]).exits(3).says("a PHP app").says("undefined function open_the_orchard");
    assert!(!project.folder().join("acceptance").exists());
}

#[test]
fn an_unknown_app_is_told_what_to_write() {
    let project = Project::new(&[("main.go", "")]);
    project.run(&["init"]).exits(2).says("start = ");
    assert!(!project.folder().join("proofloop.toml").exists());
}
