//! Which files an edit may touch.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::error::nearest;
use crate::data::config::{self, Config};
use crate::data::record::Refusal;
use crate::source::{self, Source, SourceFile};

/// The path in its plain form, if an edit may touch it.
pub fn check(config: &Config, source: &Source, written: &str) -> Result<String, Refusal> {
    let parts: Vec<&str> = written.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let path = parts.join("/");
    let absolute = source.absolute(&path);
    let refuse = |rule, fault| Err(Refusal::of_file(rule, written, fault));

    let is_absolute = written.starts_with(['/', '\\']) || pattern!(r"^[A-Za-z]:[/\\]").is_match(written);
    if is_absolute || path.is_empty() || path.contains(char::is_control) {
        return refuse("path", "is not a path relative to the project's folder");
    }
    // Only a glob that itself begins with `..` can name a package beside the app in a monorepo.
    let is_plain = source::relative(&source.absolute(""), &absolute).as_ref() == Some(&path);
    if parts.contains(&"..") && !(is_plain && source.is_editable(&path) && absolute.starts_with(config.root())) {
        return refuse("path", "has `..` in it, which could lead out of the project");
    }
    if let Some(role) = protected_role(config, source, &path, &absolute) {
        return refuse("protected-file", &format!("is {role}, which no edit may touch"));
    }
    if !source.is_editable(&path) {
        let allowed = if config.gate.allow.is_empty() { "it is empty".into() } else { config.gate.allow.join(", ") };
        return refuse("allowlist", &format!("is not covered by gate.allow ({allowed})"));
    }
    if absolute.ancestors().take(parts.len()).any(Path::is_symlink) {
        return refuse("path", "is reached through a symbolic link; edit the file that it points to");
    }
    Ok(path)
}

/// Whether a new file could be made here.
pub fn is_free(source: &Source, path: &str) -> bool {
    let is_absent = |error: std::io::Error| error.kind() == std::io::ErrorKind::NotFound;
    !source.contains(path) && source.absolute(path).symlink_metadata().is_err_and(is_absent)
}

pub fn open(source: &Source, path: &str) -> Result<Arc<SourceFile>, Refusal> {
    source.file(path).ok_or_else(|| {
        let fault = if source.contains(path) {
            format!("is not text, or is larger than {} MB", source::MAX_FILE_BYTES / crate::base::input::MEGABYTE)
        } else if source.absolute(path).is_file() {
            "is ignored by git, so it is not part of the app's source".to_owned()
        } else {
            let editable = source.paths().iter().map(String::as_str).filter(|known| source.is_editable(known));
            nearest(path, editable).map_or("does not exist".into(), |near| format!("does not exist; {near} does"))
        };
        Refusal::of_file("no-such-file", path, &fault)
    })
}

/// Whether the file belongs to the project's own test suites.
pub fn is_test(config: &Config, source: &Source, path: &str) -> bool {
    let absolute = source.absolute(path);
    is_named_like_a_test(path)
        || suite_paths(config, source).iter().any(|other| is_under(&absolute, &source.absolute(other)))
}

/// Whether the file belongs to a suite, and the app does without it.
pub fn is_only_for_tests(config: &Config, source: &Source, path: &str) -> bool {
    is_test(config, source, path) && !source.is_editable(path) && !declares_packages(path)
}

/// Whether the file is or could be a visible journey's.
pub fn is_journey_file(config: &Config, source: &Source, path: &str) -> bool {
    let is_in = |places: &[PathBuf]| {
        places.iter().any(|place| is_under(&source.absolute(path), &source.absolute(&place.to_string_lossy())))
    };
    path.ends_with(".toml")
        && !path.ends_with(config::FILE_NAME)
        && is_in(&config.journey_paths())
        && !is_in(&config.journeys.hidden)
}

/// Whether the file tells a package manager what to install.
pub fn declares_packages(path: &str) -> bool {
    pattern!(
        r"(?x)(^|/)(
        package(-lock)?\.json | pnpm-lock\.yaml | requirements[^/]*\.txt | pyproject\.toml | Pipfile | Gemfile
        | composer\.json | go\.(mod|sum) | Cargo\.toml | [^/]+\.lockb?
        )$"
    )
    .is_match(path)
}

/// Some file systems ignore case.
fn is_under(path: &Path, folder: &Path) -> bool {
    let lower_case = |path: &Path| path.to_string_lossy().to_lowercase();
    Path::new(&lower_case(path)).starts_with(lower_case(folder))
}

fn protected_role(config: &Config, source: &Source, path: &str, absolute: &Path) -> Option<&'static str> {
    let lower_case = path.to_lowercase();
    if is_under(absolute, &config.path) || lower_case.rsplit('/').next() == Some(config::FILE_NAME) {
        Some("proofloop's config")
    } else if config.excluded.iter().any(|excluded| is_under(absolute, excluded)) {
        Some("part of the journeys or of a run's record")
    } else if lower_case.split('/').any(|part| part == ".git") {
        Some("part of the repository's own data")
    } else {
        is_test(config, source, path).then_some("part of the project's tests")
    }
}

pub fn is_named_like_a_test(path: &str) -> bool {
    pattern!(
        r"(?x)
        ^(tests?|spec|e2e)/
        | (^|/)(__tests__|__snapshots__|__mocks__|cypress|[^/]+-snapshots)/
        | \.(spec|test|cy|e2e)\.[cm]?[jt]sx?$
        | (^|/)(test_[^/]*|tests|conftest)\.py$
        | _(test|spec)\.(py|go|rb)$
        | (^|/)((playwright|cypress|jest|vitest)\.config\.[a-z]+|wdio\.conf\.[a-z]+|pytest\.ini)$"
    )
    .is_match(&path.to_lowercase())
}

/// The files and folders that the commands of `[[journeys.command]]` name, and Playwright's `testDir`.
fn suite_paths(config: &Config, source: &Source) -> Vec<String> {
    let mut paths = Vec::new();
    for suite in &config.journeys.command {
        let mut folder = String::new();
        let mut words = suite.run.split([' ', '\t', '\n', '=', ';', '"', '\'']).filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            if matches!(word, "cd" | "--prefix" | "--cwd" | "--dir" | "-C") {
                folder = format!("{}/", words.next().unwrap_or("."));
            } else {
                paths.push(format!("{folder}{word}"));
            }
        }
        paths.push(suite.junit.to_string_lossy().into_owned());
        if matches!(suite.run.split_whitespace().next(), Some("npm" | "pnpm" | "yarn")) {
            paths.push("package.json".into());
        }
    }
    let usual = ["ts", "js", "mjs", "cjs"].map(|extension| format!("playwright.config.{extension}"));
    for name in config.journeys.playwright.iter().map(|suite| suite.label()).chain(usual) {
        let Some(file) = source.file(name.trim_start_matches("./")) else { continue };
        let folders = pattern!(r#"testDir\s*:\s*["'`]([^"'`]+)"#).captures_iter(&file.text);
        paths.extend(folders.map(|found| Path::new(&name).with_file_name(&found[1]).display().to_string()));
        paths.push(name);
    }
    let project = source.absolute("");
    paths.retain(|path| !project.starts_with(source.absolute(path)));
    paths
}
