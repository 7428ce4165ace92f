//! `setup`, and the cache of its outcome.

use std::fs;

use super::*;

/// A project whose `setup` installs a file that is different each time, and whose failing `build` shows it.
fn project(app: &str) -> Project {
    let project = site(&format!("static = 'public'\nsetup = 'sh install.sh'\nbuild = 'sh show.sh'\n{app}"));
    let install = "mkdir node_modules $HOME/.tool && cat lock > node_modules/lock && rm scaffold
        od -An -N8 -tx8 /dev/urandom | tr -d ' ' > node_modules/stamp && cp node_modules/stamp $HOME/.tool/stamp";
    project.write("install.sh", install);
    let show = "test ! -e scaffold && cmp node_modules/stamp $HOME/.tool/stamp && echo \"<$(cat node_modules/stamp)>\"
        echo spoiled > node_modules/stamp; exit 1";
    project.write("show.sh", show);
    for file in ["lock", "scaffold", "public/index.html"] {
        project.write(file, "one");
    }
    project
}

fn stamp(project: &Project, env: &[(&str, &str)]) -> String {
    let said = project.run_with(&["check"], env).exits(3).stdout;
    regex::Regex::new("<[0-9a-f]{16}>").unwrap().find(&said).unwrap_or_else(|| panic!("{said}")).as_str().to_owned()
}

#[test]
fn setup_runs_again_only_when_a_file_that_it_read_has_changed() {
    for level in ["bubblewrap", "process"] {
        let (project, env) = (project(""), [("PROOFLOOP_ISOLATION", level)]);
        let first = stamp(&project, &env);
        assert_eq!(stamp(&project, &env), first);
        assert_eq!(stamp(&project, &env), first, "a copy's changes reached the cache");
        project.write("lock", "two");
        assert_ne!(stamp(&project, &env), first);
        assert!(!project.folder().join("node_modules").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_edit_to_a_file_that_setup_never_read_keeps_the_cache() {
    let project = project("");
    let first = stamp(&project, &[]);
    project.write("public/index.html", "two");
    assert_eq!(stamp(&project, &[]), first);
    assert_ne!(stamp(&project, &[("PROOFLOOP_NO_CACHE", "1")]), first);
}

#[test]
fn setup_that_may_fill_a_service_or_writes_a_secret_down_is_never_cached() {
    let service = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let with_service = project(&format!("services = ['{}']", service.local_addr().unwrap()));
    let with_secret = project("secrets = ['TOKEN']");
    with_secret.write("install.sh", with_secret.read("install.sh") + "\necho $TOKEN > .npmrc");
    for project in [with_service, with_secret] {
        stamp(&project, &[("TOKEN", "named-secret")]);
        assert_eq!(fs::read_dir(project.beside("cache/proofloop/setup")).into_iter().flatten().count(), 0);
    }
}

#[test]
fn a_failed_setup_shows_its_output_and_leaves_nothing() {
    let project = site("static = '.'\nsetup = 'touch half; echo no such $0 package; exit 3'");
    project.run(&["check"]).exits(3).says("no such /bin/sh package");
    assert!(leftovers(&project).is_empty());
    assert_eq!(fs::read_dir(project.beside("cache/proofloop/setup")).into_iter().flatten().count(), 0);
}

#[test]
fn included_packages_are_private_writable_and_without_compiled_caches() {
    let script = "grep -x original node_modules/a/index.js && test -f node_modules/added
        refused test -e node_modules/gone; refused test -e node_modules/.vite
        echo changed > node_modules/a/index.js && mkdir node_modules/.vite && rm -r node_modules/.vite";
    let project = probe("include = ['node_modules']\nsetup = 'touch node_modules/added; rm node_modules/gone'", script);
    configure_to_serve_apart(&project);
    for file in ["a/index.js", "gone", ".vite/deps.js"] {
        project.write(&format!("node_modules/{file}"), "original\n");
    }
    for level in LEVELS {
        check_at(level, &project).exits(0);
    }
    assert_eq!(project.read("node_modules/a/index.js") + &project.read("node_modules/gone"), "original\noriginal\n");
    assert!(!project.folder().join("node_modules/added").exists());
}

/// Packages below the folder that is served are copied, never overlaid.
fn configure_to_serve_apart(project: &Project) {
    project.replace("proofloop.toml", "static = '.'", "static = 'public'");
    project.write("public/index.html", "Hello");
    project.write(".gitignore", "node_modules");
}

#[cfg(target_os = "linux")]
#[test]
fn included_packages_are_overlaid_and_not_copied() {
    let project = probe("include = ['node_modules']", "test $(stat -f -c %T node_modules) = overlayfs");
    configure_to_serve_apart(&project);
    project.write("node_modules/a/index.js", "");
    project.run(&["check"]).exits(0);
}
