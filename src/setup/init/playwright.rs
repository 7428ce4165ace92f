//! Recognises a Playwright suite, and learns from its `webServer` how the app is seeded and served.

use anyhow::Result;

use super::node;
use super::recipe::{Folder, Recipe};
use crate::trial::Lab;

/// Runs `$SEED`, and succeeds if that rewrote a SQLite file in place. A file that is replaced, or that a server has
/// read into memory, is of no use to an app that is already running.
const REWRITES_DATABASE: &str = r#"marks=$(mktemp -d ./.proofloop-XXXXXX) && touch "$marks/time" || exit 1
find . -name node_modules -prune -o -type f \( -name '*.db' -o -name '*.sqlite' -o -name '*.sqlite3' \) -print >"$marks/files"
n=0; while read -r file; do ln "$file" "$marks/$((n += 1))"; done <"$marks/files"
sh -c "$SEED" || exit 1
n=0; found=1
while read -r file; do
  [ "$file" -ef "$marks/$((n += 1))" ] || exit 1
  [ -z "$(find "$file" "$file-wal" -newer "$marks/time" 2>/dev/null)" ] || found=0
done <"$marks/files"
exit $found"#;

pub fn config_file(folder: &Folder) -> Option<String> {
    let names = ["ts", "js", "mts", "mjs", "cts", "cjs"].map(|extension| format!("playwright.config.{extension}"));
    let places = ["", "e2e/", "tests/", "test/", "playwright/", "tests/e2e/"];
    places.iter().flat_map(|place| names.iter().map(move |name| format!("{place}{name}"))).find(|it| folder.has(it))
}

/// Whether the config starts the app itself. Playwright's own template has that part in comments.
pub fn has_web_server(folder: &Folder, file: &str) -> bool {
    let comments = pattern!(r"(?ms)^\s*//[^\n]*|^\s*/\*.*?\*/");
    pattern!(r"\bwebServer\b").is_match(&comments.replace_all(&folder.read(file), ""))
}

pub fn add_suite(folder: &Folder, recipe: &mut Recipe) {
    let Some(file) = config_file(folder) else { return };
    if !recipe.installs_node_packages {
        node::add_packages(folder, recipe);
    }
    if has_web_server(folder, &file) {
        ["start", "static", "port", "build", "hot_reload"].into_iter().for_each(|key| recipe.remove(key));
    }
    // The time that a step needs is measured in the suite's own run.
    recipe.timeout_ms = None;
    recipe.suite = Some(file);
}

/// Adds `reset` and `hot_reload`, where the running app shows them to hold.
pub async fn learn_from_server(folder: &Folder, recipe: &mut Recipe, lab: &Lab) -> Result<()> {
    let inventories = lab.sandbox().inventories().await?;
    let commands: Vec<&str> = inventories.iter().flat_map(|inventory| inventory.server_commands()).collect();
    let [command] = commands[..] else { return Ok(()) };
    let parts: Vec<&str> = command.split("&&").map(str::trim).collect();
    let Some((serve, before)) = parts.split_last() else { return Ok(()) };
    if node::is_dev_server(folder, serve) {
        recipe.set("hot_reload", true, "the dev server takes up edits by itself");
    }
    let seed = before.iter().filter(|part| !part.contains("build") && !part.contains("install"));
    let seed = seed.copied().collect::<Vec<_>>().join(" && ");
    if !seed.is_empty() && !recipe.has("reset") {
        let trial = format!("SEED={}\n{REWRITES_DATABASE}", shlex::try_quote(&seed)?);
        if lab.baseline().run_command(&trial).await?.is_some_and(|result| result.passed) {
            recipe.set("reset", seed, "fresh data before each run of the suite, and before each experiment");
        }
    }
    Ok(())
}
