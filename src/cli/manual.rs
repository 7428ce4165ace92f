//! Tests that the manual's examples, links and reference tables hold.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser, ValueEnum};
use regex::Regex;
use serde_json::Value;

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

fn cell(text: impl ToString) -> String {
    text.to_string().replace('|', "\\|").replace('\n', " ")
}

fn flag_rows(command: &clap::Command) -> String {
    let row = |flag: &clap::Arg| {
        let takes_value = flag.get_action().takes_values();
        let choices: Vec<String> = flag.get_possible_values().iter().map(|it| it.get_name().to_owned()).collect();
        let named = flag.get_value_names().map_or(flag.get_id().as_str().to_uppercase(), |names| names.join(" "));
        let value = takes_value.then(|| if choices.is_empty() { named } else { choices.join("|") });
        let words: Vec<String> = flag.get_long().map(|long| format!("--{long}")).into_iter().chain(value).collect();
        let default = flag.get_default_values().first().filter(|_| takes_value);
        let default = default.map(|value| format!(" [default: {}]", value.display())).unwrap_or_default();
        format!("| `{}` | {}{default} |\n", cell(words.join(" ")), cell(flag.get_help().cloned().unwrap_or_default()))
    };
    let rows: String = command.get_arguments().filter(|flag| !flag.is_hide_set()).map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn command_sections(parent: &clap::Command, words: &str) -> String {
    let section = |command: &clap::Command| {
        let (words, about) = (format!("{words}{}", command.get_name()), command.get_about().unwrap());
        format!("\n## `{words}`\n\n{about}.\n{}{}", flag_rows(command), command_sections(command, &format!("{words} ")))
    };
    parent.get_subcommands().filter(|command| !command.is_hide_set()).map(section).collect()
}

#[test]
fn the_manual_lists_the_commands() {
    let cli = Cli::command();
    let text = flag_rows(&cli) + &command_sections(&cli, "");
    crate::base::generated::assert_current("docs/commands.md", "\n## Common flags\n", &text);
}

#[test]
fn the_manual_lists_the_config_keys() {
    let schema: Value = serde_json::from_str(&schema::text(schema::Subject::Config)).unwrap();
    let mut text = String::new();
    for (name, table) in schema["properties"].as_object().unwrap() {
        let table = schema.pointer(&table["$ref"].as_str().unwrap()[1..]).unwrap();
        text += &format!("\n### `[{name}]`\n\n| Key | Default | Meaning |\n|---|---|---|\n");
        for (key, about) in table["properties"].as_object().unwrap() {
            let default = Some(&about["default"]).filter(|it| it.is_number() || it.is_boolean());
            let default = default.map(|value| format!(" `{value}`")).unwrap_or_default();
            text += &format!("| `{key}` |{default} | {} |\n", cell(about["description"].as_str().unwrap()));
        }
    }
    crate::base::generated::assert_current("docs/config.md", "\n## The keys\n", &text);
}
