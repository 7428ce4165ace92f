//! A module may import only from the layers before its own, so the code can be read from the top down.

use std::path::Path;

use regex::Regex;

/// `docs/architecture.md` says what each is for. Modules of one layer do not import each other.
const LAYERS: &[&[&str]] = &[
    &["base"],
    &["data", "git"],
    &["source", "ledger"],
    &["gate", "sandbox", "browser", "llm", "memory", "demo"],
    &["trial", "scenario", "telemetry"],
    &["page", "coverage"],
    &["compare", "history", "diagnose"],
    &["explore"],
    &["experiment"],
    &["proof"],
    &["referee"],
    &["propose", "report"],
    &["forge", "setup"],
    &["workflow"],
    &["cli"],
    &["lib", "main"],
];

fn layer_of(module: &str) -> usize {
    let layer = LAYERS.iter().position(|layer| layer.contains(&module));
    layer.unwrap_or_else(|| panic!("`{module}` is in no layer: add it to LAYERS and to docs/architecture.md"))
}

/// The modules that the code of `module` may not name, but does. Unit tests may set themselves up with any.
fn upward_imports(module: &str, text: &str) -> Vec<String> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let paths = Regex::new(r"crate::(?:(\w+)|\{([^;]*)\};)").unwrap();
    let named = paths.captures_iter(code).flat_map(|path| {
        let group = path.get(1).or(path.get(2)).unwrap().as_str();
        group.split(',').map(|item| item.trim().split("::").next().unwrap().to_owned()).collect::<Vec<_>>()
    });
    named.filter(|other| !other.is_empty() && other != module && layer_of(other) >= layer_of(module)).collect()
}

#[test]
fn no_module_imports_from_its_own_layer_or_a_later_one() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for entry in ignore::Walk::new(&src) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs") {
            let relative = path.strip_prefix(&src).unwrap().to_str().unwrap();
            let module = relative.split(['/', '.']).next().unwrap();
            let imports = upward_imports(module, &std::fs::read_to_string(&path).unwrap());
            faults.extend(imports.iter().map(|other| format!("{relative} imports {other}")));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn proposers_reach_the_lab_the_ledger_and_the_proof_only_through_their_case() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/propose");
    let forbidden = Regex::new(r"\b(trial|ledger|proof)::|\bReferee\b").unwrap();
    let files = ignore::Walk::new(&folder).map(|entry| entry.unwrap().into_path());
    for path in files.filter(|path| path.is_file() && *path != folder.join("case.rs")) {
        assert!(!forbidden.is_match(&std::fs::read_to_string(&path).unwrap()), "{}", path.display());
    }
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    assert_eq!(upward_imports("gate", "use crate::proof::Proof;\nuse crate::base::hash;"), ["proof"]);
    assert_eq!(upward_imports("gate", "use crate::{source, report::html};"), ["report"]);
    assert_eq!(upward_imports("gate", "fn f() { crate::browser::start() }"), ["browser"]);
}
