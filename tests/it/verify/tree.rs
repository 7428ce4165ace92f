//! `proofloop verify` with no patch: the working tree against a commit.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::site::{CONFIG, JOURNEYS, SCRIPT, VERIFIED, broken_site, dozen_journey, site_in};
use crate::support::{Project, Ran};

const JOURNEY_FILE: &str = "acceptance/basket.toml";
const OLD_HAZARD: &str = "if (navigator.webdriver) console.log(1);";

fn committed(project: Project) -> Project {
    project.commit("Open the bakery");
    project
}

fn judged(project: &Project, more: &[&str]) -> Value {
    project.run(&[&["verify", "--json"], more].concat()).json()
}

fn says(field: &Value, words: &str) {
    assert!(field.to_string().contains(words), "no {words:?} in {field}");
}

#[test]
fn added_deleted_and_renamed_files_are_proved_while_git_is_left_alone() {
    let project = site_in("apps/web");
    project.replace("apps/web/basket.js", "count * PRICE", "count + PRICE");
    project.replace("apps/web/basket.js", "3;", &format!("3;{OLD_HAZARD}"));
    project.write("apps/web/logo.png", b"\0old");
    project.commit("Open the bakery");
    project.git(&["mv", "apps/web/basket.js", "apps/web/sums.js"]);
    project.write("apps/web/sums.js", SCRIPT.replace("const PRICE = 3;", OLD_HAZARD));
    project.write("apps/web/prices.js", "const PRICE = 3;\n");
    project.write("apps/web/logo.png", b"\0new");
    project.replace("apps/web/index.html", "basket.js\">", "prices.js\"></script><script src=\"sums.js\">");
    let state = || {
        (
            project.git(&["--no-optional-locks", "status", "--porcelain"]),
            fs::read(project.folder().join(".git/index")).unwrap(),
        )
    };
    let before = state();

    let report = judged(&project, &["--config", "apps/web"]);
    assert_eq!(report["status"], VERIFIED, "{}", report["summary"]);
    assert_eq!(
        report["review"]["changed_files"],
        json!(["index.html", "prices.js", "sums.js", "basket.js", "logo.png"])
    );
    says(&report["warnings"], "script-element");
    assert!(state() == before);
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
    project.run(&["audit", "--config", "apps/web"]).exits(0);
    project.run(&["approve", "--apply", "--config", "apps/web"]).exits(2).says("there already");
}

#[test]
fn no_edit_of_a_journey_or_the_config_earns_a_pass_until_a_person_accepts_it() {
    let project = committed(broken_site());
    assert_eq!(judged(&project, &[])["status"], "failing");

    project.replace(JOURNEY_FILE, "6 coins", "5 coins");
    let report = judged(&project, &[]);
    assert_eq!(report["status"], "rejected");
    says(&report["summary"], "two_buns");
    assert_eq!(judged(&project, &["--accept-test-changes"])["status"], "healthy");

    fs::remove_dir_all(project.folder().join("acceptance")).unwrap();
    fs::remove_file(project.folder().join("proofloop.toml")).unwrap();
    let report = judged(&project, &[]);
    assert_eq!(report["status"], "rejected");
    assert_eq!(report["changed_tests"], json!(["proofloop.toml", "two_buns"]));

    project.write(JOURNEY_FILE, "[[journey");
    says(&judged(&project, &[])["summary"], "the journeys cannot be read");
    project.write("basket.js", format!("{SCRIPT}\nif (navigator.webdriver) total = () => 6;"));
    says(&judged(&project, &[])["summary"], "detect-test");
}

#[test]
fn a_feature_gets_nothing_got_worse_for_the_tree_as_it_was_at_the_start() {
    let project = committed(site_in("."));
    project.write("basket.js", format!("{SCRIPT}\n\nfunction tip(sum) {{\n  return sum / 10;\n}}\n"));
    project.run(&["connect", "claude"]).exits(0);
    project.write("acceptance/more.toml", JOURNEYS.replace("two_buns", "two_more_buns"));
    let mut command = project.command(&["verify", "--json"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().contains("ready")));
    project.replace("basket.js", "count * PRICE", "count + PRICE");

    let report = Ran::from(child.wait_with_output().unwrap()).exits(0).json();
    assert_eq!(report["status"], "healthy");
    assert_eq!(report["probes"][0]["name"], "compare-copies");
    for words in ["proves nothing of it: two_more_buns", "changed code at basket.js:1", "Files changed during the run"]
    {
        says(&report["warnings"], words);
    }
}

#[test]
fn a_control_that_no_journey_uses_may_not_break() {
    let project = site_in(".");
    project.replace("index.html", "<output", "<button id=\"hours\">Opening hours</button><p id=\"open\"></p><output");
    let hours = "\ndocument.querySelector('#hours').onclick = () => { document.querySelector('#open').textContent = 'All day'; };";
    // The journey's own failure must not hide this one.
    project.write("basket.js", format!("{SCRIPT}{hours}").replace("count * PRICE", "count + PRICE"));
    project.commit("Open the bakery");
    project.replace("basket.js", "'#open'", "'#opening'");
    project.run(&["verify", "--brief"]).exits(1).says("Verdict: rejected").says("Opening hours");
}

#[test]
fn a_brief_has_the_failure_and_its_suspect_and_nothing_of_hidden_journeys() {
    let project = site_in(".");
    project.write("proofloop.toml", format!("{CONFIG}journeys.hidden = ['held']"));
    project.write("held/a.toml", dozen_journey("held_back"));
    project.commit("Open the bakery");
    project.replace("basket.js", "count * PRICE", "count + PRICE");
    let ran = project.run(&["verify", "--brief"]).exits(1);
    let (own, quoted) = ran.stdout.split_once("<untrusted-").unwrap();
    assert!(own.starts_with("Verdict: rejected") && own.contains("basket.js:") && own.contains("Next:"), "{own}");
    assert!(
        ["two_buns", "acceptance/basket.toml:8", "6 coins", "a hidden journey"].iter().all(|it| quoted.contains(it)),
        "{quoted}"
    );
    assert!(!["held_back", "36 c"].iter().any(|it| ran.stdout.contains(it) || ran.stderr.contains(it)), "{quoted}");
}

#[test]
fn a_branch_proves_its_new_journey_with_the_packages_that_it_asks_for() {
    let project = site_in(".");
    project.write("proofloop.toml", format!("{CONFIG}app.setup = 'cp package.json installed.js'"));
    project.write("package.json", "");
    project.replace("index.html", "<script", "<script src=\"installed.js\"></script><script");
    project.commit("Open the bakery");
    project.git(&["checkout", "-q", "-b", "topic"]);
    project.write("package.json", "document.title = 'Fresh bakery';");
    project.write(
        "acceptance/title.toml",
        "[[journey]]\nname = 'title'\nsteps = [{ goto = '/' }, { expect_title = 'Fresh bakery' }]",
    );
    project.commit("Install a title");
    let report = judged(&project, &["--since", "main"]);
    assert_eq!(report["status"], VERIFIED, "{}", report["summary"]);
    assert_eq!(report["review"]["behavior_fixed"], json!(["title"]));

    fs::remove_file(project.folder().join("package.json")).unwrap();
    project.run(&["verify"]).exits(1).says("packages cannot be installed");
}

#[test]
fn ignored_folders_that_lie_in_one_another_are_left_whole() {
    let project = site_in(".");
    project.write("proofloop.toml", format!("{CONFIG}app.include = ['own/a', 'own']\njourneys.hidden = ['own/held']"));
    project.write(".gitignore", "own/");
    let held = JOURNEYS.replace("two_buns", "held_back");
    let files = [("own/a/kept.txt", "kept"), ("own/held/a.toml", &held)];
    files.iter().for_each(|(path, text)| project.write(path, text));
    let project = committed(project);
    assert_eq!(judged(&project, &[])["baseline"]["passed"], 2);
    assert!(files.iter().all(|(path, text)| project.read(path) == *text));
}

#[test]
fn half_a_fix_fails_on_a_hidden_journey_whose_text_is_never_quoted() {
    let project = broken_site();
    project.write("proofloop.toml", format!("{CONFIG}journeys.hidden = ['held']"));
    project.write("acceptance/flow.toml", "[[flow]]\nname = 'open'\nsteps = [{ goto = '/' }]");
    project
        .write("held/a.toml", "[[journey]]\nname = 'held_back'\nsteps = [{ use = 'open' }, { expect_text = 'Cake' }]");
    let project = committed(project);
    project.write("basket.js", SCRIPT);
    project.run(&["verify", "--brief"]).exits(1).says("Verdict: failing");
    assert!(!project.run(&["check", "--brief", "--journey", "held"]).exits(2).stdout.contains("held_back"));
    project.replace("acceptance/flow.toml", "open", "enter");
    assert!(!project.run(&["verify", "--brief"]).exits(1).says("a hidden journey").stdout.contains("Cake"));
}

#[test]
fn a_file_that_a_suites_command_names_is_still_the_apps() {
    let project = site_in(".");
    let suite = r#"echo '<testsuite><testcase name="a"/></testsuite>' > out.xml # basket.js"#;
    project.write("proofloop.toml", format!("{CONFIG}[[journeys.command]]\nrun = {}\njunit = 'out.xml'", json!(suite)));
    let project = committed(project);
    project.replace("basket.js", "count * PRICE", "count + PRICE");
    assert_eq!(judged(&project, &[])["status"], "rejected");
}

#[test]
fn a_project_without_a_commit_or_an_unknown_revision_is_a_usage_error() {
    let project = site_in(".");
    project.run(&["verify"]).exits(2).says("no git commit");
    committed(project).run(&["verify", "--since", "nowhere"]).exits(2).says("no revision `nowhere`");
}
