use std::process::Command;

use proptest::prelude::*;

use super::judge_diff;
use crate::base::error::exit_code;
use crate::data::patch::testing::{lines, seeded};
use crate::data::record::Refusal;
use crate::gate::tests::edit;
use crate::gate::{GatedPatch, judge};
use crate::source::testing::Project;

const TEXT: &str = "one\ntwo\nthree\n\nfive\nsix\nseven\n";
const HUNK: &str = "@@ -2,5 +2,5 @@\n two\n three\n \n-five\n+FIVE\n six\n";

fn project<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Project {
    let mut project = Project::new(files);
    project.config.gate.max_edits = 99;
    project
}

fn gated(project: &Project, diff: impl AsRef<[u8]>) -> Result<GatedPatch, Refusal> {
    judge_diff(&project.config, &project.source(), diff.as_ref()).unwrap().1
}

fn result(project: &Project, diff: impl AsRef<[u8]>) -> Vec<(String, String)> {
    let patch = gated(project, diff).unwrap();
    patch.files().iter().map(|file| (file.after.path.clone(), file.after.text.clone())).collect()
}

fn git_apply(project: &Project, patch: &GatedPatch) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, patch.diff()).unwrap();
    project.git(&["apply", file.path().to_str().unwrap()]);
    for overwrite in patch.overwrites() {
        assert_eq!(std::fs::read(project.config.folder.join(&overwrite.path)).ok(), overwrite.bytes);
    }
}

#[test]
fn a_diff_reads_the_same_however_it_was_saved_or_passed_on() {
    let project = project(&[("a.txt", TEXT)]);
    let plain = format!("--- a/a.txt\n+++ b/a.txt\n{HUNK}");
    let wide = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let texts = [
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace("\n \n", "\n\n"),
        plain.replace("-2,5 +2,5", "-40,5 +40,5"),
        plain.replace(" two", " changed since"),
        plain.trim_end().to_owned(),
        format!("\u{feff}{plain}"),
        format!("Here is the fix:\n\n```diff\n{plain}```\n- it works\n"),
        plain.lines().map(|line| format!("\x1b[1m{line}\x1b[m\n")).collect(),
        format!("--- a.txt.orig\t2026-03-01 09:00:00 +0000\n+++ a.txt\t2026-03-01 09:00:01 +0000\n{HUNK}"),
        format!("--- a.txt\n+++ /tmp/edited.txt\n{HUNK}"),
        format!("diff -ru old/a.txt new/a.txt\n--- /tmp/old/a.txt\n+++ /tmp/new/a.txt\n{HUNK}Only in new: b\n"),
        format!("--- /tmp/old/site/a.txt\n+++ /tmp/new/site/a.txt\n{HUNK}"),
        format!("diff --git a/old/a.txt b/new/a.txt\n--- a/old/a.txt\n+++ b/new/a.txt\n{HUNK}"),
        format!("Index: a.txt\n=====\n--- a.txt\t(revision 3)\n+++ a.txt\t(working copy)\n{HUNK}"),
    ];
    for diff in texts.map(String::into_bytes).into_iter().chain([wide(format!("\u{feff}{plain}")), wide(plain)]) {
        let expected = [("a.txt".to_owned(), TEXT.replace("five", "FIVE"))];
        assert_eq!(result(&project, &diff), expected, "{}", String::from_utf8_lossy(&diff));
    }
}

#[test]
fn a_recursive_diff_adds_a_file_where_both_sides_would_have_it() {
    let diff = "--- old/sub/a.txt\n+++ new/sub/a.txt\n@@ -0,0 +1 @@\n+fresh\n";
    assert_eq!(result(&project(&[("a.txt", TEXT)]), diff), [("sub/a.txt".into(), "fresh\n".into())]);
}

#[test]
fn a_diff_with_other_line_ends_than_the_file_keeps_those_of_the_file() {
    let project = project(&[("a.txt", TEXT.replace('\n', "\r\n"))]);
    let patched = result(&project, format!("--- a/a.txt\n+++ b/a.txt\n{HUNK}"));
    assert_eq!(patched[0].1, TEXT.replace("five", "FIVE").replace('\n', "\r\n"));
}

#[test]
fn a_series_from_format_patch_applies_in_order_with_odd_names_and_a_new_file() {
    let project = project(&[("my café.txt", TEXT)]);
    project.commit();
    project.write("my café.txt", TEXT.replace("two", "2"));
    project.write("new/b.txt", "fresh\n");
    project.commit();
    project.write("my café.txt", TEXT.replace("two", "II"));
    project.commit();
    let series = project.git(&["format-patch", "--stdout", "-2"]);
    project.git(&["reset", "-q", "--hard", "HEAD~2"]);
    let expected = [("my café.txt".into(), TEXT.replace("two", "II")), ("new/b.txt".into(), "fresh\n".into())];
    assert_eq!(result(&project, &series), expected);
    git_apply(&project, &gated(&project, series).unwrap());
}

#[test]
fn below_the_root_of_a_repository_paths_are_taken_from_either_place_and_git_applies_ours() {
    let mut project = project(&[("apps/web/a.txt", TEXT), ("a.txt", "another file")]);
    project.commit();
    project.config.folder.push("apps/web");
    project.write("a.txt", TEXT.replace("five", "FIVE"));
    let diffs = [&["diff"][..], &["diff", "--relative"], &["diff", "--no-prefix"]].map(|it| project.git(it));
    project.write("a.txt", TEXT);
    for diff in &diffs {
        assert_eq!(result(&project, diff), [("a.txt".into(), TEXT.replace("five", "FIVE"))]);
    }
    git_apply(&project, &gated(&project, &diffs[0]).unwrap());
}

#[test]
fn our_diff_of_a_file_in_any_encoding_is_taken_by_git_and_by_us() {
    let wide: Vec<u8> = "\u{feff}one\r\ntwo\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&wide[..], b"\xEF\xBB\xBFone\r\ntwo", b"one \xE9\r\ntwo\n", b"one \xE9 \xC3\xA9\ntwo\n"] {
        let project = project(&[("a.txt", bytes)]);
        let patch = judge(&project.config, &project.source(), &[edit("a.txt", "one", "é")]).unwrap();
        assert_eq!(gated(&project, patch.diff()).unwrap().overwrites(), patch.overwrites());
        git_apply(&project, &patch);
    }
}

#[test]
fn our_diff_leaves_a_secret_out_of_its_context() {
    crate::base::redact::register("kept-out-of-the-diff");
    let project = project(&[("a.txt", "top\nkept-out-of-the-diff\none\nnext\nkept-out-of-the-diff\ntwo\nend\n")]);
    let patch = judge(&project.config, &project.source(), &[edit("a.txt", "one", "1"), edit("a.txt", "two", "2")]);
    let patch = patch.unwrap();
    assert!(!String::from_utf8(patch.diff()).unwrap().contains("kept-out"));
    git_apply(&project, &patch);
}

#[test]
fn what_is_not_a_change_of_text_is_refused() {
    let changes: [(&[&str], &str); 3] = [
        (&["rm", "-q", "a.txt"], "a.txt would be deleted"),
        (&["mv", "a.txt", "b.txt"], "a.txt would be renamed"),
        (&["update-index", "--chmod=+x", "a.txt"], "a.txt would change its mode"),
    ];
    for (change, message) in changes {
        let project = project(&[("a.txt", TEXT)]);
        project.commit();
        project.git(change);
        let diff = project.git(&["diff", "--cached"]);
        project.git(&["reset", "-q", "--hard"]);
        let refusal = gated(&project, diff).err().unwrap();
        assert!(refusal.to_string().starts_with(&format!("file-operation: {message}")), "{refusal}");
    }
}

#[test]
fn a_diff_that_does_not_fit_or_leaves_the_project_is_refused() {
    let project = project(&[("a.txt", TEXT.replace("five", "FIVE")), ("b.txt", "other\n".into())]);
    for (name, message) in [
        ("a.txt", "does-not-apply: a.txt:2 already has the change"),
        ("b.txt", "does-not-apply: b.txt:2 does not have the lines"),
        ("../a.txt", "path: ../a.txt:5 has `..`"),
        ("elsewhere/b.txt", "no-such-file: elsewhere/b.txt"),
    ] {
        let refusal = gated(&project, format!("--- a/{name}\n+++ b/{name}\n{HUNK}")).err().unwrap();
        assert!(refusal.to_string().starts_with(message), "{refusal}");
    }
}

#[test]
fn a_damaged_diff_is_a_usage_error_and_never_half_applied() {
    let project = project(&[("a.txt", TEXT)]);
    let header = "--- a/a.txt\n+++ b/a.txt\n";
    for (diff, message) in [
        (String::new(), "is empty"),
        ("<html>Sign in</html>\n".into(), "not a unified diff"),
        (format!("{header}{}", HUNK.replace("+FIVE\n six\n", "")), "cut off after line 7"),
        (format!("{header}{HUNK}+uncounted\n"), "line 10 of the patch is a change beyond"),
        (format!("{header}{HUNK} seven\n+uncounted\n"), "line 11 of the patch is a change beyond"),
        (format!("{header}@@ @@\n-one\n"), "line 3 of the patch is not a hunk header"),
        (HUNK.into(), "line 1 of the patch is a hunk that follows neither"),
    ] {
        let error = judge_diff(&project.config, &project.source(), diff.as_bytes()).err().unwrap();
        assert!(exit_code(&error) == 2 && error.to_string().contains(message), "{diff}: {error}");
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn what_git_and_diff_write_is_read_exactly_and_git_applies_what_we_write(
        before in lines(),
        after in lines(),
        context in 0..4,
    ) {
        prop_assume!(before != after);
        let project = project(&[("a.txt", &before)]);
        project.commit();
        project.write("a.txt", &after);
        project.write("a.txt.orig", &before);
        let context = format!("-U{context}");
        let diff = Command::new("diff").args([&context, "a.txt.orig", "a.txt"]).current_dir(&project.config.folder).output();
        let mut diffs = vec![diff.unwrap().stdout, project.git(&["diff", &context])];
        project.git(&["commit", "-qam", "Change it\n\n--- not a header\n- nor a removal"]);
        diffs.push(project.git(&["format-patch", "--stdout", "-1"]));
        project.write("a.txt", &before);
        for diff in &diffs {
            prop_assert_eq!(result(&project, diff), [("a.txt".to_owned(), after.clone())]);
        }
        git_apply(&project, &gated(&project, &diffs[0]).unwrap());
    }
}
