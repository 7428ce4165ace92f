//! Collectors in confined servers. `src/coverage/tests.rs` has what their reports mean.

use super::*;

/// Mends the greeting in the first file. The candidate's check passes only if the collector's log then has `logged`.
fn reports(level: &str, start: &str, files: &[(&str, &str)], logged: &str) {
    let project = php_site(&format!("start = '{start}'\nchecks = ['sh check.sh']"));
    // Node reports when it is asked, which the check does as proofloop would.
    let check = format!(
        "printf 9999999999 1<>../collector/round
        for _ in $(seq 300); do grep -qF '{logged}' ../collector/log && exit; sleep 0.1; done; exit 1"
    );
    project.write("check.sh", check);
    for (path, text) in files {
        project.write(path, text);
    }
    verify_greeting(&project, files[0].0, &[], &[("PROOFLOOP_ISOLATION", level)]).exits(0);
}

/// Like [`site`], and PHP files may be edited too.
fn php_site(app: &str) -> Project {
    let project = site(app);
    project.replace("proofloop.toml", "allow = [", "allow = ['*.php', ");
    project
}

#[test]
fn node_is_seen_behind_npm() {
    let words = "exports.home = function home() {\n  return 'Hallo';\n};\n";
    let server = "require('http').createServer((_, it) => it.end(require('./words').home())).listen(process.env.PORT);";
    let files = [("words.js", words), ("server.js", server), ("package.json", "{}")];
    reports("bubblewrap", "npm start", &files, r#""functionName":"home""#);
}

#[test]
fn python_is_seen_in_the_child_of_flasks_reloader() {
    let blog = "import flask, words\napp = flask.Flask(__name__)\napp.get('/')(words.home)\n";
    let python = repository("target/test-deps/venv/bin/python");
    let start = format!("{} -m flask --app blog run --reload --port $PORT", python.display());
    let files = [("words.py", "def home():\n    return 'Hallo'\n"), ("blog.py", blog)];
    reports("landlock", &start, &files, r#""ran": [[2, 4, 2, 18]]"#);
}

#[test]
fn php_is_seen_behind_a_router_script() {
    let files = [("index.php", "<?php\necho 'Hallo';\n")];
    reports("bubblewrap", "php -S 127.0.0.1:$PORT index.php", &files, r#""ran":[[2,0,3,0]"#);
}

#[test]
fn a_runtime_that_may_not_read_the_collector_starts_without_it() {
    let project = php_site("start = 'php -d open_basedir=\"$PWD\" -S 127.0.0.1:$PORT'");
    project.write("index.php", "<?php echo 'Hallo';\n");
    verify_greeting(&project, "index.php", &[], &[]).exits(0);
}
