//! The patched code must be what ran, whatever the app caches or compiles.

use std::process::Command;

use super::*;
use crate::support::repository;

const GREETS: &str = "{ expect_text = 'Hello world' }";

fn link_packages(project: &Project, installed: &str, name: &str) {
    std::os::unix::fs::symlink(repository("target/test-deps").join(installed), project.folder().join(name)).unwrap();
    project.write(".gitignore", format!("{name}\nartifacts\n"));
}

#[test]
fn flask_runs_a_patched_template_and_a_same_size_edit_beside_stale_bytecode() {
    let blog = "import flask, words\napp = flask.Flask(__name__)
app.get('/')(lambda: flask.render_template('home.html', whom=words.WHOM))\n";
    let files = [("blog.py", blog), ("words.py", "WHOM = 'wrold'\n"), ("templates/home.html", "Hallo {{ whom }}\n")];
    let project = app("start = '.venv/bin/flask --app blog run --port $PORT'\ninclude = ['.venv']", &files, GREETS);
    link_packages(&project, "venv", ".venv");
    let compile = ["-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", "words.py"];
    let python = project.folder().join(".venv/bin/python");
    assert!(Command::new(python).args(compile).current_dir(project.folder()).status().unwrap().success());
    verify(&project, &[("words.py", "wrold", "world"), ("templates/home.html", "Hallo", "Hello")])
        .is_proved()
        .tried("patched-code", "words.py was compiled")
        .tried("vary-patch", "without the change at words.py:1");
}

#[test]
fn vite_shows_through_its_source_map_that_the_patched_module_ran() {
    let script = "const whom: string = 'wrold';\ndocument.body.append(`Hello ${whom}`);\n";
    let files = [("index.html", "<body><script type='module' src='/main.ts'></script>\n"), ("main.ts", script)];
    let start = "start = 'node node_modules/vite/bin/vite.js --port $PORT'\ninclude = ['node_modules']";
    let project = app(start, &files, GREETS);
    link_packages(&project, "node_modules", "node_modules");
    verify(&project, &[("main.ts", "wrold", "world")]).is_proved().tried("patched-code", "main.ts was compiled");
}

#[test]
fn a_servers_line_is_a_risk_only_if_nothing_ran_it() {
    let page = "<?php\nfunction greeting() {\n  return 'Hello wrold';\n}\nfunction farewell() {\n  return 'Bey';\n}\necho greeting();\n";
    let project = app("start = 'php -S 127.0.0.1:$PORT'", &[("index.php", page)], GREETS);
    verify(&project, &[("index.php", page, &page.replace("wrold", "world").replace("Bey", "Bye"))])
        .is_proved()
        .risks("Nothing was seen to run the changed code at index.php:6.");
}
