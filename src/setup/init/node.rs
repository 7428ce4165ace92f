//! Recognises Vite, Next.js and Express apps, and Playwright suites.

use regex::Regex;
use serde_json::Value;

use super::recipe::{Folder, Recipe};

const EXTENSIONS: &[&str] =
    &["html", "css", "scss", "js", "mjs", "cjs", "jsx", "ts", "tsx", "vue", "svelte", "ejs", "hbs", "pug", "njk"];

pub fn app(folder: &Folder) -> Option<Recipe> {
    let package = package(folder)?;
    let uses = |name: &str| ["dependencies", "devDependencies"].iter().any(|kind| package[kind].get(name).is_some());
    if uses("next") {
        Some(dev_server(folder, "a Next.js app", "next dev --hostname 127.0.0.1 --port $PORT", 30_000))
    } else if uses("vite") && (folder.has("index.html") || !uses("express")) {
        Some(dev_server(folder, "a Vite app", "vite --host 127.0.0.1 --port $PORT --strictPort", 15_000))
    } else if uses("express") {
        server(folder, &package, "an Express app")
    } else {
        None
    }
}

/// Any other package that says how it is started.
pub fn start_script(folder: &Folder) -> Option<Recipe> {
    server(folder, &package(folder).filter(|package| package["scripts"]["start"].is_string())?, "a Node.js app")
}

pub fn add_playwright_suite(folder: &Folder, recipe: &mut Recipe) {
    let mut names =
        ["ts", "js", "mjs", "mts", "cjs"].into_iter().map(|extension| format!("playwright.config.{extension}"));
    let Some(file) = names.find(|file| folder.has(file)) else { return };
    let table = "[[journeys.command]] # each test case counts as a journey\n\
        run = \"PLAYWRIGHT_JUNIT_OUTPUT_FILE=results.xml npx playwright test --reporter=junit\"\n\
        junit = \"results.xml\"\n";
    if !recipe.has("include") && !recipe.has("setup") && folder.has("package.json") {
        add_packages(folder, recipe);
    }
    // A suite with an address of its own would test some other server than the copy.
    if folder.read(&file).contains("env.BASE_URL") {
        recipe.suite = Some(table.to_owned());
        recipe.advice.push("Your Playwright suite counts as journeys.".to_owned());
    } else {
        let change = format!("set `use.baseURL` to `process.env.BASE_URL` in {file}");
        let commented: String = table.lines().map(|line| format!("# {line}\n")).collect();
        recipe.suite = Some(format!("# To count your Playwright suite, {change} and uncomment:\n{commented}"));
        recipe.advice.push(format!("To count your Playwright suite, {change} and uncomment its table."));
    }
}

fn package(folder: &Folder) -> Option<Value> {
    serde_json::from_str(&folder.read("package.json")).ok()
}

fn dev_server(folder: &Folder, kind: &'static str, command: &str, timeout_ms: u64) -> Recipe {
    let mut recipe = Recipe::new(kind);
    let binaries = add_packages(folder, &mut recipe);
    recipe.set("start", format!("{binaries}/{command}"), "runs in a private copy of this folder");
    recipe.timeout_ms = Some(timeout_ms);
    recipe.allow = folder.globs(".", EXTENSIONS);
    recipe
}

fn server(folder: &Folder, package: &Value, kind: &'static str) -> Option<Recipe> {
    let script = package["scripts"]["start"].as_str();
    let named = script.into_iter().flat_map(str::split_whitespace).chain(package["main"].as_str());
    let entry = named.chain(["server.js", "app.js", "index.js", "src/server.js", "src/index.js"]);
    let entry = entry.into_iter().find(|file| folder.path.join(file).is_file());
    let mut recipe = Recipe::new(kind);
    add_packages(folder, &mut recipe);
    if script.is_some() && package["scripts"]["build"].is_string() {
        recipe.set("build", "npm run build", "again after every edit");
    }
    let start = match script {
        // npm itself takes longer to start than most servers, and a search restarts the app often.
        Some(script) if script.starts_with("node ") && package["scripts"].get("prestart").is_none() => {
            script.to_owned()
        }
        Some(_) => "npm start".to_owned(),
        None => format!("node {}", shlex::try_quote(entry?).ok()?),
    };
    recipe.set("start", start, "runs in a private copy of this folder");
    if let Some(port) = entry.and_then(|entry| fixed_port(&folder.read(entry))) {
        recipe.set("port", port, "the app ignores $PORT");
    }
    recipe.allow = folder.globs(".", EXTENSIONS);
    Some(recipe)
}

fn fixed_port(code: &str) -> Option<i64> {
    let port = Regex::new(r"(?i)(?:\.listen\(\s*|\bport\s*[=:]\s*)(\d{2,5})\b").ok()?.captures(code)?[1].parse().ok();
    port.filter(|_| !code.contains("env.PORT"))
}

/// Uses the packages that are installed, here or at a workspace's root, or else installs them. Returns where their
/// programs will be.
fn add_packages(folder: &Folder, recipe: &mut Recipe) -> String {
    let is_workspace = |up: &String| {
        folder.has(&format!("{up}pnpm-workspace.yaml"))
            || folder.read(&format!("{up}package.json")).contains("\"workspaces\"")
    };
    let up = (1..=3).map(|levels| "../".repeat(levels)).find(is_workspace).unwrap_or_default();
    if !up.is_empty() {
        recipe.set("root", up.trim_end_matches('/'), "the workspace, which is copied whole");
    }
    let mut installed = vec![format!("{up}node_modules"), "node_modules".to_owned()];
    installed.dedup();
    installed.retain(|packages| folder.has(packages));
    let is_pnpm = folder.has(&format!("{up}pnpm-lock.yaml"));
    let is_local = is_pnpm || folder.has("node_modules/.bin");
    if installed.is_empty() {
        let locked = [("yarn.lock", "yarn install"), ("bun.lock", "bun install"), ("package-lock.json", "npm ci")];
        let install =
            locked.into_iter().find(|(lock, _)| folder.has(&format!("{up}{lock}"))).map(|(_, install)| install);
        let install = if is_pnpm { "pnpm install --frozen-lockfile" } else { install.unwrap_or("npm install") };
        recipe.set("setup", install, "once, and cached; it may use the network");
    } else {
        recipe.set("include", installed, "git-ignored, but the app needs it");
    }
    format!("{}node_modules/.bin", if is_local { "" } else { &up })
}
