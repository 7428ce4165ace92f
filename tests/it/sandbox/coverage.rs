//! What a confined server ran of a patch. Each patch mends the greeting and also changes a line that no request reaches.

use super::*;

/// `path` has "Hallo" twice, and the second is at `unreached_line`.
fn names_the_unreached_line(level: &str, app: &str, files: &[(&str, &str)], unreached_line: usize) {
    let (project, path) = (site(app), files[0].0);
    let config = project.read("proofloop.toml").replace("allow = [", "max_edits = 2\nallow = ['*.php', ");
    project.write("proofloop.toml", config);
    for (path, text) in files {
        project.write(path, text);
    }
    let ran = verify_greeting(&project, path, &["--json"], &[("PROOFLOOP_ISOLATION", level)]);
    let report = ran.json();
    let told = format!("{} {}", report["probes"], report["review"]["remaining_risk"]);
    assert!(told.contains(&format!("No journey executed the changed code at {path}:{unreached_line}.")), "{told}");
}

#[test]
fn node_is_seen_behind_npm() {
    let words = "exports.home = () => {\n  return 'Hallo';\n};\n\nexports.away = () => {\n  return 'Hallo, you';\n};\n";
    let server = "require('http').createServer((_, it) => it.end(require('./words').home())).listen(process.env.PORT);";
    let files = [("words.js", words), ("server.js", server), ("package.json", "{}")];
    names_the_unreached_line("bubblewrap", "start = 'npm start'", &files, 6);
}

#[test]
fn python_is_seen_in_the_child_of_flasks_reloader() {
    let words = "def home():\n    return 'Hallo'\n\n\ndef away():\n    return 'Hallo, you'\n";
    let blog = "import flask, words\napp = flask.Flask(__name__)\napp.get('/')(words.home)\n";
    let flask = repository("target/test-deps/venv/bin/python");
    let start = format!("start = '{} -m flask --app blog run --reload --port $PORT'", flask.display());
    names_the_unreached_line("landlock", &start, &[("words.py", words), ("blog.py", blog)], 6);
}

#[test]
fn php_is_seen_behind_a_router_script() {
    let words = "<?php\nfunction home() {\n  return 'Hallo';\n}\n\nfunction away() {\n  return 'Hallo, you';\n}\n";
    let files = [("words.php", words), ("index.php", "<?php require 'words.php'; echo home();")];
    names_the_unreached_line("bubblewrap", "start = 'php -S 127.0.0.1:$PORT index.php'", &files, 7);
}

#[test]
fn a_runtime_that_may_not_read_the_collector_starts_without_it() {
    let project = site("start = 'php -d open_basedir=\"$PWD\" -S 127.0.0.1:$PORT'");
    project.write("proofloop.toml", project.read("proofloop.toml").replace("allow = [", "allow = ['*.php', "));
    project.write("index.php", "<?php echo 'Hallo';\n");
    verify_greeting(&project, "index.php", &[], &[]).exits(0);
}
