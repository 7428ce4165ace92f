//! Tests that the manual's examples and links hold.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use regex::Regex;

use super::args::Cli;
use super::schema;
use crate::data::config::Config;
use crate::data::journey;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The first group of each match of `pattern`, with the page that it is on.
fn found_in_pages(pattern: &str) -> Vec<(PathBuf, String)> {
    let pattern = Regex::new(pattern).unwrap();
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut found = Vec::new();
    for page in docs.chain([repository().join("README.md")]).filter(|page| page.extension() == Some("md".as_ref())) {
        let text = fs::read_to_string(&page).unwrap();
        found.extend(pattern.captures_iter(&text).map(|groups| (page.clone(), groups[1].to_owned())));
    }
    assert!(!found.is_empty(), "nothing matches {pattern}");
    found
}

#[test]
fn config_examples_are_valid() {
    for (page, example) in found_in_pages(r"(?s)```toml config\n(.*?)```") {
        toml::from_str::<Config>(&example).unwrap_or_else(|error| panic!("{}: {error}", page.display()));
    }
}

#[test]
fn journey_examples_are_valid() {
    let folder = tempfile::tempdir().unwrap();
    let file = Regex::new(r#"(?:files = \[|storage_state = )"([^"]+)""#).unwrap();
    for (page, example) in found_in_pages(r"(?s)```toml journeys\n(.*?)```") {
        let home = folder.path().join("project/acceptance");
        for path in file.captures_iter(&example).map(|named| home.join(&named[1])) {
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, "{}")).unwrap();
        }
        let parsed = journey::parse(&example.replace("{{env.", "{{set."), &home.join("example.toml"));
        parsed.unwrap_or_else(|error| panic!("{}: {error}", page.display()));
    }
}

#[test]
fn command_examples_are_valid() {
    let command = Regex::new(r"(?m)(?:^|\| |&& |^\$ |^(?:\w+=\S+ )+)(proofloop [^#|>&;\n]*)").unwrap();
    for (page, script) in found_in_pages(r"(?s)```(?:sh|console)\n(.*?)```") {
        for line in command.captures_iter(&script.replace("\\\n", " ")) {
            let refusal = Cli::try_parse_from(shlex::split(&line[1]).unwrap()).err().filter(clap::Error::use_stderr);
            assert!(refusal.is_none(), "{}: {}\n{}", page.display(), &line[1], refusal.unwrap());
        }
    }
}

#[test]
fn links_lead_to_files() {
    for (page, target) in found_in_pages(r"\]\(([^):#]+)(?:#[^)]*)?\)") {
        assert!(page.with_file_name(&target).exists(), "{}: {target}", page.display());
    }
}

#[test]
fn the_published_schemas_are_current() {
    for subject in schema::Subject::value_variants() {
        let name = subject.to_possible_value().unwrap().get_name().to_owned();
        let published = fs::read_to_string(repository().join(format!("schemas/{name}.json"))).unwrap();
        assert!(published.trim() == schema::text(*subject), "run `proofloop schema {name} > schemas/{name}.json`");
    }
}
