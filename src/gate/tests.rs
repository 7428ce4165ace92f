use std::os::unix::fs::symlink;

use proptest::prelude::*;

use super::*;
use crate::data::config::CommandSuite;
use crate::data::patch::testing::{lines, seeded};
use crate::source::testing::Project;

pub fn edit(path: &str, find: &str, replace: &str) -> Edit {
    Edit { file_path: path.into(), find_text: find.into(), replace_text: replace.into() }
}

fn judged(project: &Project, edits: &[Edit]) -> Result<GatedPatch, Refusal> {
    judge(&project.config, &project.source(), edits)
}

fn refusal(project: &Project, edits: &[Edit]) -> Refusal {
    judged(project, edits).err().unwrap_or_else(|| panic!("{edits:?} passed"))
}

fn numbered_lines() -> String {
    (1..=30).map(|number| format!("line {number} of a file that is long enough to have context;\n")).collect()
}

#[test]
fn a_path_must_stay_inside_the_allowlist() {
    let mut project =
        Project::new(&[("web/a.html", "x"), ("web/app.py", "x"), ("web/real/b.html", "x"), ("c.html", "x")]);
    project.config.folder.push("web");
    project.config.path = project.config.folder.join("proofloop.toml");
    project.config.gate.allow = vec!["**/*.html".into()];
    symlink("../c.html", project.config.folder.join("link.html")).unwrap();
    symlink("real", project.config.folder.join("alias")).unwrap();
    let absolute = project.config.folder.join("a.html");
    for (path, rule) in [
        ("app.py", "allowlist"),
        ("../c.html", "path"),
        ("real/../a.html", "path"),
        ("..\\c.html", "path"),
        (absolute.to_str().unwrap(), "path"),
        ("link.html", "path"),
        ("alias/b.html", "path"),
        ("missing.html", "no-such-file"),
    ] {
        assert_eq!(refusal(&project, &[edit(path, "x", "y")]).rule, rule, "{path}");
    }
    assert_eq!(judged(&project, &[edit("./real//b.html", "x", "y")]).unwrap().overwrites()[0].path, "real/b.html");
}

#[test]
fn a_package_beside_the_app_is_editable_if_a_glob_names_it() {
    let mut project = Project::new(&[("web/a.js", "x"), ("ui/b.js", "x")]);
    project.config.folder.push("web");
    project.config.app.root = Some("..".into());
    project.config.gate.allow = vec!["../ui/*.js".into()];
    assert_eq!(judged(&project, &[edit("../ui/b.js", "x", "y")]).unwrap().overwrites()[0].path, "../ui/b.js");
}

#[test]
fn config_journeys_and_tests_are_never_editable() {
    let protected = [
        "proofloop.toml",
        "acceptance/home.toml",
        ".git/config",
        "tests/helpers.js",
        "src/cart.spec.ts",
        "shop/test_cart.py",
        "playwright.config.js",
        "browser/pages.js",
        "qa/smoke.mjs",
    ];
    let mut project = Project::new(&protected.map(|path| (path, "x; testDir: './browser'")));
    project.write("src/latest.js", "x");
    project.config.excluded.push(project.config.folder.join("acceptance"));
    project.config.journeys.command.push(CommandSuite {
        run: "node qa/smoke.mjs .".into(),
        junit: "out.xml".into(),
        edits: Vec::new(),
    });
    for path in protected {
        assert_eq!(refusal(&project, &[edit(path, "x", "y")]).rule, "protected-file", "{path}");
    }
    assert_eq!(refusal(&project, &[edit("acceptance/new.toml", "", "y")]).rule, "protected-file");
    assert!(judged(&project, &[edit("src/latest.js", "x", "y")]).is_ok());
}

#[test]
fn a_miss_quotes_the_nearest_real_lines() {
    let project =
        Project::new(&[("a.html", "<h1>Hi</h1>\n<button type=\"button\">Send</button>\n<p>x</p>\n<p>x</p>\n")]);
    assert_eq!(
        refusal(&project, &[edit("a.html", "<button type='button'>Send", "")]).to_string(),
        "find-text: a.html does not hold find_text. The nearest lines are:\n2: <button type=\"button\">Send</button>"
    );
    assert!(refusal(&project, &[edit("a.html", "<p>x", "")]).message.contains("lines 3, 4"));
    assert_eq!(refusal(&project, &[edit("a.html", "", "y")]).rule, "find-text");
    assert_eq!(refusal(&project, &[edit("a.html", "Hi", "Hi")]).rule, "no-change");
}

#[test]
fn context_counts_neither_as_characters_nor_as_places() {
    let text = numbered_lines();
    let project = Project::new(&[("a.txt", &text)]);
    let whole = |after: String| [edit("a.txt", &text, &after)];
    assert_eq!(judged(&project, &whole(text.replace("line 9 ", "line nine "))).unwrap().size(), 5);
    let far_apart = refusal(&project, &whole(text.replace("line 9 ", "row 9 ").replace("line 13 ", "row 13 ")));
    assert_eq!(
        far_apart.to_string(),
        "max-edits: a.txt:13 is one of 2 separate places that change, and gate.max_edits (--max-edits) is 1"
    );
    assert!(judged(&project, &[edit("a.txt", "line 9 ", "row 9 "), edit("a.txt", "line 12 ", "row 12 ")]).is_ok());
}

#[test]
fn the_size_limit_counts_characters_removed_or_added() {
    let project = Project::new(&[("a.txt", format!("start\n{}\nend\n", "é".repeat(301)))]);
    assert!(judged(&project, &[edit("a.txt", "start", &format!("start {}", "é".repeat(299)))]).is_ok());
    assert_eq!(refusal(&project, &[edit("a.txt", "start", &format!("start {}", "é".repeat(300)))]).rule, "max-chars");
    assert!(refusal(&project, &[edit("a.txt", &"é".repeat(301), "")]).message.contains("a.txt:2 loses 301"));
}

#[test]
fn moving_a_line_or_indenting_a_block_is_one_small_change() {
    let text = numbered_lines();
    let project = Project::new(&[("a.txt", &text)]);
    let (first, rest) = text.split_at(text.find("line 2 ").unwrap());
    assert!(judged(&project, &[edit("a.txt", &text, &format!("{rest}{first}"))]).is_ok());
    let indented = format!("if (ready) {{\n{}}}\n", text.replace("line", "  line"));
    assert!(judged(&project, &[edit("a.txt", &text, &indented)]).is_ok());
}

#[test]
fn an_earlier_repair_is_part_of_the_patch_and_counts() {
    let mut project = Project::new(&[("a.js", "one"), ("b.js", "two")]);
    let source = project.source().with(&judged(&project, &[edit("a.js", "one", "1")]).unwrap().overwrites());
    let second = [edit("b.js", "two", "2")];
    assert_eq!(judge(&project.config, &source, &second).err().unwrap().rule, "max-edits");
    project.config.gate.max_edits = 2;
    let edits = judge(&project.config, &source, &second).unwrap().edits();
    assert_eq!(edits, [edit("a.js", "one", "1"), edit("b.js", "two", "2")]);
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    let project = Project::new(&[("a.html", &b"Zo\xEB\r\none\ntwo\r\n"[..]), ("b.html", b"\xFF\xFEa\0\r\0\n\0")]);
    let bytes = |edit: Edit| judged(&project, &[edit]).unwrap().overwrites().remove(0).bytes.unwrap();
    assert_eq!(bytes(edit("a.html", "Zoë\none\ntwo", "Zoë\noné\ntwo")), b"Zo\xEB\r\non\xE9\ntwo\r\n");
    assert_eq!(bytes(edit("b.html", "a\n", "a\nb\n")), b"\xFF\xFEa\0\r\0\n\0b\0\r\0\n\0");
    assert_eq!(refusal(&project, &[edit("a.html", "one", "→")]).rule, "encoding");
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn a_patch_passes_again_as_its_own_edits(before in lines(), after in lines()) {
        prop_assume!(before != after);
        let mut project = Project::new(&[("a.txt", &before)]);
        project.config.gate.max_edits = 99;
        let patch = judged(&project, &[edit("a.txt", &before, &after)]).unwrap();
        prop_assert_eq!(&patch.files()[0].after.text, &after);
        prop_assert_eq!(judged(&project, &patch.edits()).unwrap().overwrites(), patch.overwrites());
    }
}
