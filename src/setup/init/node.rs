//! Recognises apps that run on Node.js.

use regex::Regex;
use serde_json::Value;

use super::recipe::{Folder, Recipe};

/// Frameworks with a dev server of their own: the package, what the app is called, and the command.
const FRAMEWORKS: [(&str, &str, &str); 4] = [
    ("next", "a Next.js app", "next dev --hostname 127.0.0.1 --port $PORT"),
    ("nuxt", "a Nuxt app", "nuxt dev --host 127.0.0.1 --port $PORT"),
    ("astro", "an Astro app", "astro dev --host 127.0.0.1 --port $PORT"),
    ("@sveltejs/kit", "a SvelteKit app", "vite dev --host 127.0.0.1 --port $PORT --strictPort"),
];
pub const EXTENSIONS: &[&str] = &[
    "html", "css", "scss", "js", "mjs", "cjs", "jsx", "ts", "tsx", "vue", "svelte", "astro", "ejs", "hbs", "pug", "njk",
];

pub fn app(folder: &Folder) -> Option<Recipe> {
    let package = package(folder)?;
    let uses = |name: &str| ["dependencies", "devDependencies"].iter().any(|kind| package[kind].get(name).is_some());
    if let Some((_, kind, command)) = FRAMEWORKS.into_iter().find(|(name, ..)| uses(name)) {
        Some(dev_server(folder, kind, command, 30_000))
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

/// Whether the command, or the script of package.json that it runs, is a dev server that reloads all of the app.
pub fn is_dev_server(folder: &Folder, command: &str) -> bool {
    let package = package(folder).unwrap_or_default();
    let script = pattern!(r"^(?:npm|pnpm|yarn|bun)(?: run)? (\S+)").captures(command);
    let command = script.and_then(|found| package["scripts"][&found[1]].as_str()).unwrap_or(command);
    pattern!(r"^(npx )?((next|nuxt|nuxi|astro|vite) dev\b|vite($| -))[^&;]*$").is_match(command)
}

fn package(folder: &Folder) -> Option<Value> {
    serde_json::from_str(&folder.read("package.json")).ok()
}

fn dev_server(folder: &Folder, kind: &'static str, command: &str, timeout_ms: u64) -> Recipe {
    let mut recipe = Recipe::new(kind);
    let binaries = add_packages(folder, &mut recipe);
    recipe.set("start", format!("{binaries}/{command}"), "runs in a private copy of this folder");
    recipe.set("hot_reload", true, "the dev server takes up edits by itself");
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
pub fn add_packages(folder: &Folder, recipe: &mut Recipe) -> String {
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
    let is_pnpm = folder.has(&format!("{up}pnpm-lock.yaml"));
    let is_local = is_pnpm || folder.has("node_modules/.bin");
    let locked = [
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn install"),
        ("bun.lock", "bun install"),
        ("package-lock.json", "npm ci"),
    ];
    let install = locked.into_iter().find(|(lock, _)| folder.is_copied(&format!("{up}{lock}")));
    recipe.install(folder, installed, install.map_or("npm install", |(_, install)| install));
    recipe.installs_node_packages = true;
    format!("{}node_modules/.bin", if is_local { "" } else { &up })
}
