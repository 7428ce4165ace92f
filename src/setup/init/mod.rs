//! `init`: writes a config for the app in a folder, and a first journey that is known to pass.

mod first_journey;
mod node;
mod python;
mod recipe;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use self::recipe::{Folder, Recipe};
use super::{create, journeys_folder, with_app};
use crate::base::error::usage;
use crate::base::text::nearby;
use crate::data::config::{self, Config};
use crate::data::journey::Suite;
use crate::data::settings::Settings;

/// Tells of each step through `say`, and returns the config's path. What is already there is kept.
pub async fn init(settings: &Settings, say: impl Fn(String)) -> Result<PathBuf> {
    let path = match &settings.config {
        Some(given) if given.is_dir() => given.join(config::FILE_NAME),
        Some(given) => given.clone(),
        None => config::FILE_NAME.into(),
    };
    let path = std::path::absolute(path)?;
    if path.symlink_metadata().is_ok() {
        say(format!("Kept {}, which is already there.", nearby(&path)));
    } else {
        let recipe = recognise(path.parent().unwrap_or(&path))?;
        create(&path, &recipe.to_toml())?;
        say(format!("Found {}. Wrote {}.", recipe.kind, nearby(&path)));
        recipe.advice.into_iter().for_each(&say);
    }

    let config = Config::load(&Settings { config: Some(path.clone()), ..settings.clone() })?;
    let file = journeys_folder(&config).join("home.toml");
    if file.symlink_metadata().is_ok() || !Suite::load(&config)?.journeys.is_empty() {
        say("Kept the journeys that are already there.".to_owned());
        return Ok(path);
    }
    let journey = with_app(&config, settings, first_journey::find).await;
    let journey =
        journey.with_context(|| format!("no journey was written; mend {} and run init again", nearby(&path)))?;
    create(&file, &journey.to_toml())?;
    say(format!("Wrote {}, which passes.", nearby(&file)));
    Ok(path)
}

fn recognise(path: &Path) -> Result<Recipe> {
    let folder = Folder::at(path);
    let server = python::django(&folder).or_else(|| python::flask(&folder)).or_else(|| node::app(&folder));
    let mut recipe =
        server.or_else(|| static_site(&folder)).or_else(|| node::start_script(&folder)).ok_or_else(|| {
            usage!(
                "found no static site or Vite, Next.js, Express, Flask or Django app in {}. Run init in the app's own \
             folder, or write {} with\n\n[app]\nstart = \"the command that serves your app on $PORT\"\n\nand run \
             init again for a first journey",
                path.display(),
                config::FILE_NAME
            )
        })?;
    node::add_playwright_suite(&folder, &mut recipe);
    Ok(recipe)
}

fn static_site(folder: &Folder) -> Option<Recipe> {
    let places = [".", "public", "site", "www", "docs", "src", "dist"];
    let served = places.into_iter().find(|place| folder.has(&format!("{place}/index.html")))?;
    let mut recipe = Recipe::new("a static site");
    recipe.set("static", served, "the folder to serve");
    recipe.allow = folder.globs(served, &["html", "css", "js", "mjs"]);
    if folder.has("node_modules") && folder.read(&format!("{served}/index.html")).contains("node_modules/") {
        recipe.set("include", vec!["node_modules"], "git-ignored, but the pages load it");
    }
    Some(recipe)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config_for(files: &[(&str, &str)]) -> Config {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(path, text)| create(&folder.path().join(path), text).unwrap());
        toml::from_str(&recognise(folder.path()).unwrap().to_toml()).unwrap()
    }

    #[test]
    fn next_is_set_up_with_the_projects_own_package_manager() {
        let config = config_for(&[
            ("package.json", r#"{ "dependencies": { "next": "16" } }"#),
            ("pnpm-lock.yaml", ""),
            ("app/page.tsx", ""),
            ("app/page.test.tsx", ""),
            ("next.config.js", ""),
        ]);
        assert_eq!(config.app.setup.unwrap(), "pnpm install --frozen-lockfile");
        assert!(config.app.start.unwrap().contains("next dev"));
        assert_eq!(config.gate.allow, ["app/**/*.tsx"]);
    }

    #[test]
    fn an_express_app_that_ignores_the_port_variable_keeps_its_own() {
        let package = r#"{ "main": "app.js", "dependencies": { "express": "5" } }"#;
        let config = config_for(&[("package.json", package), ("app.js", "const port = 3000;\napp.listen(port);")]);
        assert_eq!((config.app.start.as_deref(), config.app.port), (Some("node app.js"), Some(3000)));
    }

    #[test]
    fn a_playwright_suite_counts_only_if_it_takes_the_copys_address() {
        for (base_url, suites) in [("process.env.BASE_URL", 1), ("'http://localhost:3000'", 0)] {
            let playwright = format!("export default {{ use: {{ baseURL: {base_url} }} }};");
            let config = config_for(&[("index.html", ""), ("playwright.config.ts", &playwright)]);
            assert_eq!(config.journeys.command.len(), suites);
        }
    }
}
